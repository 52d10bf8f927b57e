/* Fitting a model with several linear predictors. */
#ifndef GKL_FIT_PREDICTORS_H
#define GKL_FIT_PREDICTORS_H

#include "fit/fit.h"
#include "model/predictors.h"

/* What the user said of the coefficients of a part's columns. */
typedef struct {
  gkl_prior prior;
  const bool *is_given;
  bool has_intercept;
} gkl_part_prior;

typedef struct {
  gkl_fit_request request; /* without blocks or prior */
  gkl_layout layout;       /* without centres or usual spread */
  gkl_likelihood likelihood;
  gkl_joint_rows rows; /* without effects */
  gkl_part_prior given[GKL_PART_COUNT];
} gkl_joint_request;

/* Each part has the default prior of a GLM wherever it was given none. */
gkl_posterior gkl_fit_predictors(gkl_context *context, gkl_joint_request request);

/* The columns of the terms, for `count` rows. A multinomial model has each smooth once for each
 * predictor, and each group's effects too, side by side in one term. */
gkl_effect_columns gkl_effects_of_rows(gkl_context *context, const gkl_layout *layout,
                                       const gkl_terms *terms, gkl_term_rows rows, size_t count);

#endif
