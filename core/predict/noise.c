#include "predict/noise.h"
#include "sites/family.h"
#include "special/normal.h"

bool gkl_is_discrete(const gkl_likelihood *likelihood) {
  return likelihood->family->support == GKL_COUNTS || likelihood->family->support == GKL_SUCCESSES;
}

gkl_noise gkl_noise_of(const gkl_likelihood *likelihood) {
  if (likelihood->link_kind == GKL_LINK_BINARY) return (gkl_noise){.linear = 1, .square = -1};
  if (likelihood->link_kind == GKL_LINK_LOG)
    return (gkl_noise){.linear = gkl_is_discrete(likelihood),
                       .square = likelihood->aux_name ? 1 / likelihood->aux : 0};
  const double variance = gkl_site_variance(likelihood, 0, 1), q = likelihood->shape;
  return (gkl_noise){likelihood->has_kink ? (1 - 2 * q) * sqrt(variance) / hypot(q, 1 - q) : 0,
                     .constant = variance};
}

/* E[exp(-rate (z - Z)); Z < z], for a standard normal Z. */
static double blurred_decay(double rate, double z) {
  return rate > z ? gkl_normal_pdf(z) * gkl_mills(rate - z)
                  : gkl_exp_finite(rate * (0.5 * rate - z)) * gkl_normal_cdf(z - rate);
}

double gkl_blurred_laplace_cdf(const gkl_likelihood *likelihood, double x, double sd) {
  const double q = likelihood->shape, unit = 2 * sd / likelihood->aux, z = x / sd;
  return gkl_normal_cdf(z) - (1 - q) * blurred_decay(q * unit, z) +
         q * blurred_decay((1 - q) * unit, -z);
}
