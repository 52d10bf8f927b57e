/* Predictions, draws and leave-one-out for a model with several predictors. */
#ifndef GKL_PREDICT_PREDICTORS_H
#define GKL_PREDICT_PREDICTORS_H

#include "predict/joint_rows.h"
#include "predict/loo.h"

/* Each result is rows by gkl_quantity_columns, and NULL unless it is wanted. */
typedef struct {
  gkl_quantity quantity;
  double tail;             /* the probability beyond each bound */
  bool bounds_observation; /* the bounds are those of a new count or number */
  double *mean, *sd, *lower, *upper;
} gkl_joint_prediction;
void gkl_predict_joint(gkl_context *context, const gkl_posterior *posterior,
                       const gkl_joint_query *query, gkl_joint_prediction prediction);

/* `values` has a row for each draw, and for each of gkl_quantity_columns in turn a column for each
 * row. `hyper` has a column for each draw. Here an observation is drawn. With `at_mean` the one
 * draw is the posterior mean, and the hyperparameters are at their medians. */
typedef struct {
  gkl_quantity quantity;
  size_t count;
  bool at_mean;
  double *values, *hyper;
  bool of_prior;
} gkl_joint_draws;
void gkl_make_joint_draws(gkl_context *context, const gkl_posterior *posterior,
                          const gkl_joint_query *query, gkl_joint_draws draws);

/* For the fit's own rows. A cavity's `mean` and `sd` are those of the first predictor. */
gkl_loo gkl_joint_loo(gkl_context *context, const gkl_posterior *posterior,
                      const gkl_joint_query *query);

#endif
