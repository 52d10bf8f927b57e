/* A standard normal Z given Z > a, for any a, free of branches and of cancellation. */
#ifndef GKL_SITES_TRUNCATED_H
#define GKL_SITES_TRUNCATED_H

#include "special/normal.h"

typedef struct {
  double log_scaled_mass; /* log P(Z > a), plus a^2 / 2 if a > 0 */
  double mean, excess;    /* E Z, and E Z - a */
  double variance;
} gkl_upper_tail;

GKL_INLINE gkl_upper_tail gkl_upper_tail_at(double a) {
  const double x = fabs(a), held = gkl_min(GKL_TAIL_LIMIT, x);
  const gkl_tail_terms t = gkl_tail_terms_at(held);
  const double shrink = held / gkl_max(1e-300, x), inverse = 1 / t.n0;
  const double beyond = x > GKL_TAIL_LIMIT ? shrink : 1;
  const double excess = t.n1 * inverse * beyond;
  const double variance = 2 * t.n2 * inverse * beyond * beyond - excess * excess;
  const double density = gkl_normal_pdf(x), mills = 1 / (x + excess);
  const double lost = density * mills, kept = 1 - lost, mean = density / kept;
  /* One logarithm serves both signs; the last term restores what rounding took from `kept`. */
  const double scaled = GKL_INV_SQRT_2PI * mills, restored = (1 - kept) - lost;
  const double upper = a > 0 ? 1 : 0, lower = 1 - upper;
  return (gkl_upper_tail){log(upper * scaled + lower * kept) + lower * restored,
                          upper * (x + excess) + lower * mean, upper * excess + lower * (mean + x),
                          upper * variance + lower * (1 - mean * (mean + x))};
}

#endif
