/* What a continuous family needs in order to take censored rows. */
#ifndef GKL_FAMILIES_CENSORED_H
#define GKL_FAMILIES_CENSORED_H

#include "quadrature/quadrature.h"
#include "special/extremes.h"

extern const gkl_censored_sites gkl_censored_rules;
/* The binomial families that serve as tails. */
extern const gkl_family gkl_logit_family, gkl_probit_family, gkl_loglog_family, gkl_cauchit_family;

#define GKL_CENSORED_BY(tail_family) .tail = &(tail_family), .censored = &gkl_censored_rules

/* The log of a probability, its first derivative, and minus its second. */
typedef struct {
  double value, slope, curvature;
} gkl_log_mass;

/* That of 1 - p. */
GKL_INLINE gkl_log_mass gkl_log_complement(gkl_log_mass p) {
  const double mass = gkl_exp_finite(gkl_min(p.value, 0)), near = gkl_clamp(p.value, -0.25, 0);
  const double rest = gkl_max(p.value > -0.25 ? -near - gkl_exp_excess(near) : 1 - mass, DBL_MIN);
  const double odds = mass / rest, slope = -gkl_times(odds, p.slope);
  return (gkl_log_mass){gkl_log_plus(rest, p.value > -0.25 ? 0 : (1 - rest) - mass), slope,
                        gkl_times(odds, p.slope * (p.slope - slope) - p.curvature)};
}

#endif
