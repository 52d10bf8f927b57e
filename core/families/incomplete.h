/* The incomplete gamma and beta functions, in forms that keep their digits far into the tails. */
#ifndef GKL_FAMILIES_INCOMPLETE_H
#define GKL_FAMILIES_INCOMPLETE_H

#include "families/censored.h"

/* A tail of the gamma distribution with mean 1, at exp(t), with derivatives in t. */
gkl_log_mass gkl_log_gamma_tail(double shape, double t, bool is_upper);

/* K in I_x(a, b) = x^a (1 - x)^b / (a B(a, b) K). It converges quickly for x < (a + 1) / (a + b +
 * 2). */
double gkl_beta_fraction(double x, double a, double b);

#endif
