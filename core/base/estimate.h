/* A Monte Carlo estimate and its standard error. */
#ifndef GKL_BASE_ESTIMATE_H
#define GKL_BASE_ESTIMATE_H

typedef struct {
  double value, error;
} gkl_estimate;

#endif
