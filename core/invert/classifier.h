/* Calling the user's classifier, and checking what it returns. */
#ifndef GKL_INVERT_CLASSIFIER_H
#define GKL_INVERT_CLASSIFIER_H

#include "invert/proposal.h"

/* A column for each class. */
typedef struct {
  size_t rows, classes;
  const double *value;
} gkl_scores;

typedef struct {
  /* Scores the points in the rows of `x`. The result need only last until the next call. */
  gkl_scores (*score)(gkl_context *context, const void *data, size_t rows, const double *x);
  const void *data;
  size_t features;
  bool gives_logs;
  bool is_trusted;   /* the core's own, whose scores need no check */
  size_t classes;    /* 0 until the first call */
  bool exhaustive;   /* every row so far has summed to 1 */
  double log_excess; /* of the greatest score so far, if a lone likelihood has exceeded 1; else 0 */
  size_t rows;       /* scored so far */
} gkl_classifier;

/* The batch's checked scores, a column for each class. They last until the next call or release. */
const double *gkl_classify(gkl_context *context, gkl_classifier *classifier,
                           const gkl_scored_points *batch);
void gkl_log_scores(const gkl_classifier *classifier, size_t count, const double *scores,
                    double *logs);

#endif
