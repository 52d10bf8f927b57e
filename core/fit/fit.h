/* Fitting a linear model. */
#ifndef GKL_FIT_FIT_H
#define GKL_FIT_FIT_H

#include "fit/defaults.h"
#include "forms/form.h"
#include "model/assemble.h"
#include "posterior/posterior.h"

typedef struct {
  const gkl_block *blocks;
  size_t block_count;
  gkl_prior prior;
  gkl_terms terms; /* beside the columns of the one block */
  gkl_term_rows term_rows;
  gkl_hyperprior prior_spread; /* its rate is NaN for the default */
  const gkl_y_scale *scale;    /* of the response; NULL to take it from the rows */
  gkl_settings settings;
  const char *const *names;
  /* NULL unless the rows have several predictors: their layout, and their block with the terms. */
  const gkl_layout *layout;
  const gkl_block *joined;
} gkl_fit_request;

gkl_posterior gkl_fit(gkl_context *context, const gkl_fit_request *request);

/* The same under the default prior of a GLM, on each coefficient that `is_given` does not flag. If
 * the one block's first column is the intercept, the others are centred. */
gkl_posterior gkl_fit_glm(gkl_context *context, gkl_fit_request request, const bool *is_given,
                          bool has_intercept);

#endif
