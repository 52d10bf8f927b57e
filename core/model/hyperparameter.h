/* An unknown of a model that is not a coefficient. */
#ifndef GKL_MODEL_HYPERPARAMETER_H
#define GKL_MODEL_HYPERPARAMETER_H

#include "base/context.h"

/* A prior on exp(theta). */
typedef struct {
  double rate; /* it is exponential */
} gkl_hyperprior;

/* It is searched and integrated over as theta, which ranges over the whole line. Its value, as the
 * model and its users see it, is exp(power theta). */
typedef struct {
  const char *group, *name, *term; /* the first and last are "" for a family's own */
  double power;
  gkl_hyperprior prior;
  double start;  /* an exp(theta) on the scale of the data */
  double floor;  /* one that rounding cannot tell from 0 */
  double *value; /* where the model keeps it */
} gkl_hyperparameter;

#endif
