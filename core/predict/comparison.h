/* Comparing fits of any kind, by evidence and by leave-one-out. */
#ifndef GKL_PREDICT_COMPARISON_H
#define GKL_PREDICT_COMPARISON_H

#include "inference/control.h"
#include "model/model.h"

typedef struct {
  const char *name;
  double evidence;
  gkl_settings settings;
  const gkl_block *blocks; /* only their likelihoods, responses and frequencies */
  size_t block_count, rows, dropped_count;
  const double *dropped; /* the rows left out for missing values, or NULL */
} gkl_candidate;

/* Fails, saying why, unless both were fitted to the same responses in the same way. */
void gkl_require_comparable(gkl_context *context, const gkl_candidate *a, const gkl_candidate *b);

/* Each fit's Bayes factor against the best, and its probability under equal prior odds. */
void gkl_compare_evidence(gkl_context *context, const gkl_candidate *all, size_t count,
                          double *factor, double *probability);

#endif
