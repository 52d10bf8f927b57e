/* An unknown of a model that is not a coefficient. */
#ifndef GKL_MODEL_HYPERPARAMETER_H
#define GKL_MODEL_HYPERPARAMETER_H

#include "base/context.h"

/* A prior on exp(theta). */
typedef struct {
  double rate; /* it is exponential */
} gkl_hyperprior;

/* It is searched and integrated over as theta, which ranges over the whole line. Its value, as the
 * model and its users see it, is exp(power theta), or theta itself if the power is 0. */
typedef struct {
  const char *group, *name, *term; /* the first and last are "" for a family's own */
  double power;
  gkl_hyperprior prior;
  double start, least, most; /* of theta */
  double *value;             /* where the model keeps it */
  bool is_free;
  double given; /* its value, unless it is free */
} gkl_hyperparameter;

/* Without bounds. It is free if `value` holds NaN. */
gkl_hyperparameter gkl_new_hyperparameter(const char *group, const char *name, double power,
                                          double *value);
double gkl_given_theta(const gkl_hyperparameter *hyper);
/* Exact at the given theta. */
double gkl_hyper_value(const gkl_hyperparameter *hyper, double theta);

#endif
