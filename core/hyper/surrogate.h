/* A cheap stand-in for the log evidence as a function of theta: a quadratic about the mode, plus a
 * Gaussian process through the values and slopes of the fits made so far. */
#ifndef GKL_HYPER_SURROGATE_H
#define GKL_HYPER_SURROGATE_H

#include "hyper/coordinates.h"

/* The log evidence at one theta, without the hyperpriors. */
typedef struct {
  const double *theta, *slope;
  double value, error; /* by how much the value may disagree with the slopes */
} gkl_evidence_at;

typedef struct gkl_surrogate gkl_surrogate;

/* `at` holds the mode, a point beside it along each axis, and then one on the other side along
 * each. `covariance` gets that of theta under the quadratic and the hyperpriors. */
gkl_surrogate *gkl_new_surrogate(gkl_hyper_coordinates coordinates, const gkl_hyperparameter *hyper,
                                 const gkl_evidence_at *at, double *covariance);
/* Makes it pass through these points. */
void gkl_train_surrogate(gkl_surrogate *surrogate, size_t count, const gkl_evidence_at *at);
/* The log posterior density, up to the evidence, at the rows of `theta`, which is count by d. */
void gkl_surrogate_density(void *surrogate, size_t count, const double *theta, double *log_density);
/* Writes the `wanted` rows of a weighted sample at which fits would teach it most: those that are
 * heavy, and far from its points and from each other. */
void gkl_least_known(const gkl_surrogate *surrogate, size_t count, const double *theta,
                     const double *weight, size_t wanted, double *chosen);

#endif
