/* Calling the user's classifier, and checking what it returns. */
#ifndef GKL_INVERT_CLASSIFIER_H
#define GKL_INVERT_CLASSIFIER_H

#include "invert/proposal.h"

typedef struct {
  const gkl_value *model; /* a function or a binomial fit */
  size_t features;
  size_t ones;            /* the column of ones that a fit's rows need, or SIZE_MAX */
  const gkl_value *names; /* a fit's features, or NULL */
  bool gives_logs;
  size_t classes;  /* 0 until the first call */
  bool exhaustive; /* every row so far has summed to 1 */
  size_t rows;     /* scored so far */
} gkl_classifier;

/* From the items `classifier` and `log`. */
gkl_classifier gkl_read_classifier(gkl_context *context, const gkl_value *arguments,
                                   size_t features);

/* The batch's checked scores, a column for each class. They last until the next call or release. */
const double *gkl_classify(gkl_context *context, gkl_classifier *classifier,
                           const gkl_scored_points *batch);
void gkl_log_scores(const gkl_classifier *classifier, size_t count, const double *scores,
                    double *logs);

#endif
