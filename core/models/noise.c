#include "models/noise.h"
#include "sites/family.h"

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
