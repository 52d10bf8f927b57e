/* Site rules for a log density that the host evaluates, and of which nothing else is known. Calls
 * are dear, so every row's nodes go into the same one. */
#ifndef GKL_FAMILIES_CUSTOM_H
#define GKL_FAMILIES_CUSTOM_H

#include "sites/family.h"

extern const gkl_family gkl_custom_family;

static inline void gkl_call_log_density(const gkl_likelihood *likelihood, size_t count,
                                        const double *eta, const double *y, const double *trials,
                                        double *values) {
  if (count > 0)
    likelihood->callbacks->log_density(likelihood->callbacks, count, eta, y, trials, values);
}

/* Adaptive quadrature of the listed rows, whose variances must be positive. A power of 0 asks for
 * the expectations, and any other for the tilted moments. */
void gkl_custom_by_panels(const gkl_likelihood *likelihood, size_t count, const size_t *listed,
                          gkl_response response, const double *mean, const double *variance,
                          double power, gkl_site_terms out);

#endif
