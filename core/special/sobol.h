/* Quasi-random points, which fill the unit cube more evenly than random ones. */
#ifndef GKL_SPECIAL_SOBOL_H
#define GKL_SPECIAL_SOBOL_H

#include "base/context.h"

enum { GKL_SOBOL_DIMENSIONS = 40 }; /* all that GSL has */

/* The first `count` of Sobol's points, one in each column. The very first is the origin. */
double *gkl_sobol_points(gkl_context *context, size_t dimension, size_t count);

#endif
