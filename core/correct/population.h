/* The skewness of the population-level coefficients of a fit whose group effects were corrected. */
#ifndef GKL_CORRECT_POPULATION_H
#define GKL_CORRECT_POPULATION_H

#include "posterior/posterior.h"

/* Finds it at one node, where the model must be, and gives it to all. Returns the largest. */
double gkl_skew_population(gkl_context *context, gkl_posterior *posterior, size_t node);

#endif
