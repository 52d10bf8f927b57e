/* How a response scatters about its mean. */
#ifndef GKL_PREDICT_NOISE_H
#define GKL_PREDICT_NOISE_H

#include "sites/likelihood.h"

bool gkl_is_discrete(const gkl_likelihood *likelihood);

/* Given mu, one trial has mean mu + shift and variance constant + linear mu + square mu^2. */
typedef struct {
  double shift, constant, linear, square;
} gkl_noise;
gkl_noise gkl_noise_of(const gkl_likelihood *likelihood);

/* The cdf at x of Laplace noise plus N(0, sd^2), for a positive sd. */
double gkl_blurred_laplace_cdf(const gkl_likelihood *likelihood, double x, double sd);

#endif
