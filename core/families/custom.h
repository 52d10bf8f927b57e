/* Site rules for a log density that the host evaluates, and of which nothing else is known. Calls
 * are dear, so every row's nodes go into the same one. */
#ifndef GKL_FAMILIES_CUSTOM_H
#define GKL_FAMILIES_CUSTOM_H

#include "sites/family.h"

/* Writes f(eta, y) to `values`, after checking it. */
void gkl_call_log_density(const gkl_likelihood *likelihood, size_t count, const double *eta,
                          const double *y, double *values);

/* Adaptive quadrature of the listed rows, whose variances must be positive. A power of 0 asks for
 * the expectations, and any other for the tilted moments. */
void gkl_custom_by_panels(const gkl_likelihood *likelihood, size_t count, const size_t *listed,
                          const double *y, const double *mean, const double *variance, double power,
                          gkl_site_terms out);

/* `linkinv` at each eta, which `response` may overwrite. Fails if the family has none. */
void gkl_call_inverse_link(const gkl_likelihood *likelihood, size_t count, const double *eta,
                           double *response);
/* The moments of `linkinv` under normals. */
void gkl_custom_moments(const gkl_likelihood *likelihood, size_t count, const double *mean,
                        const double *variance, double *response_mean, double *response_variance);

#endif
