/* The priors judged together. Where the data leave a direction loose and two priors each pin it,
 * removing either alone changes little. */
#ifndef GKL_AUDIT_SENSITIVITY_JOINT_H
#define GKL_AUDIT_SENSITIVITY_JOINT_H

#include "base/context.h"

/* Conventions. Priors dominate if they hold this share of the precision, or change the posterior by
 * as much as a shift of one sd would. They conflict with the data if the two differ by what would
 * be three sds under a normal prior. */
#define GKL_DOMINANT_SHARE 0.5
#define GKL_DOMINANT_KL 0.5
#define GKL_CONFLICT_PROBABILITY 0.0027

/* A direction that several priors dominate. */
typedef struct {
  double share;    /* of its precision that they hold */
  double shift;    /* that they cause along it, in posterior sds; Inf if nothing else is known */
  double distance; /* between them and the data, in combined sds; 0 if that cannot be told */
  size_t count, *members; /* the coefficients whose priors take part */
  double *step;           /* how far each member moves along it */
} gkl_direction;

/* In the coordinates of sensitivity_solve.h, the priors have the precision v u' and the slope
 * `slope`. Returns, for each coefficient, the direction through which they dominate it, or NULL. */
const gkl_direction **gkl_find_directions(gkl_context *context, size_t size, const double *u,
                                          const double *v, const double *slope);

#endif
