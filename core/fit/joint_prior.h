/* The prior of a model with several predictors, from a GLM's prior on the columns of each part.
 *
 * Every threshold of an ordinal model has the intercept's prior, restricted to their order. In a
 * multinomial model a given prior holds for each predictor on its own. The default instead gives
 * every category, the baseline too, independent coefficients of half the usual variance. So the log
 * odds of any two have the binomial's default, and no baseline is special. */
#ifndef GKL_FIT_JOINT_PRIOR_H
#define GKL_FIT_JOINT_PRIOR_H

#include "fit/glm_prior.h"
#include "model/layout.h"

typedef struct {
  const gkl_layout *layout;
  gkl_glm_prior *part[GKL_PART_COUNT]; /* NULL where the layout has none */
} gkl_joint_prior;

gkl_prior gkl_whole_prior(gkl_context *context, const gkl_joint_prior *self);
/* The log of the factor that normalises it, once the thresholds are in order. */
double gkl_log_order_factor(const gkl_layout *layout);
/* As gkl_give_way, for each part. */
bool gkl_parts_give_way(gkl_context *context, const gkl_joint_prior *self, const double *mean);
gkl_default_prior gkl_describe_parts(gkl_context *context, const gkl_joint_prior *self);

#endif
