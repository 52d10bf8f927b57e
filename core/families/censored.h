/* What a continuous family needs in order to take censored rows. */
#ifndef GKL_FAMILIES_CENSORED_H
#define GKL_FAMILIES_CENSORED_H

#include "quadrature/quadrature.h"

extern const gkl_family gkl_censored_rules;
/* The binomial families that serve as tails. */
extern const gkl_family gkl_logit_family, gkl_probit_family, gkl_loglog_family, gkl_cauchit_family;

#define GKL_CENSORED_BY(tail_family) .tail = &(tail_family), .censored = &gkl_censored_rules

/* The log of a probability, its first derivative, and minus its second. */
typedef struct {
  double value, slope, curvature;
} gkl_log_mass;

/* That of 1 - p. */
static inline gkl_log_mass gkl_log_complement(gkl_log_mass p) {
  if (p.value < -700) return (gkl_log_mass){0, 0, 0};
  const double rest = -expm1(p.value), mass = exp(p.value), slope = -p.slope * mass / rest;
  return (gkl_log_mass){mass < 0.5 ? log1p(-mass) : log(rest), slope,
                        slope * (slope - p.slope) - p.curvature * mass / rest};
}

#endif
