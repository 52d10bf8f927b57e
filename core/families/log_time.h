/* What the families with log y = eta + aux * noise share: the accelerated failure time models. */
#ifndef GKL_FAMILIES_LOG_TIME_H
#define GKL_FAMILIES_LOG_TIME_H

#include "families/censored.h"
#include "families/links.h"

#define GKL_LOG_TIME_MEMBERS(family_name)                                                          \
  .traits = {.name = (family_name),                                                                \
             .link = "log",                                                                        \
             .aux_name = "scale",                                                                  \
             .scales = {.in_units_of_log_y = true,                                                 \
                        .is_log_rate = true,                                                       \
                        .is_bounded = true,                                                        \
                        .least_sd = 0.5,                                                           \
                        .least_spread = 1e-9},                                                     \
             .log_concave = true,                                                                  \
             .spread_power = 1},                                                                   \
  .support = {0, INFINITY, "positive"}, .link = &gkl_log_link

/* From the first two moments of exp(aux * noise), either of which may be Inf. */
GKL_INLINE gkl_noise gkl_log_time_noise(double first, double second) {
  return (gkl_noise){.excess = first - 1,
                     .dispersion = isinf(second) ? second : gkl_max(0, second - first * first),
                     .square = 1};
}

#endif
