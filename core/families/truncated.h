/* A standard normal Z given Z > a, for any a, free of branches and of cancellation. */
#ifndef GKL_FAMILIES_TRUNCATED_H
#define GKL_FAMILIES_TRUNCATED_H

#include "special/elementary.h"
#include "special/normal.h"

typedef struct {
  double log_scaled_mass; /* log P(Z > a), plus a^2 / 2 if a > 0 */
  double mean, excess;    /* E Z, and E Z - a */
  double variance;
} gkl_upper_tail;

GKL_INLINE gkl_upper_tail gkl_upper_tail_at(double a) {
  const double x = fabs(a), held = gkl_min(GKL_TAIL_LIMIT, x);
  const gkl_tail_terms t = gkl_tail_terms_at(held);
  const double inverse = 1 / t.n0, beyond = x > GKL_TAIL_LIMIT ? GKL_TAIL_LIMIT / x : 1;
  const double excess = t.n1 * inverse * beyond;
  const double variance = 2 * t.n2 * inverse * beyond * beyond - excess * excess;
  const double density = gkl_gaussian_density(x), mills = 1 / (x + excess);
  const double lost = density * mills, kept = 1 - lost, mean = density / kept;
  /* One logarithm serves both signs. Its second argument restores what rounding took from `kept`.
   */
  const double scaled = GKL_INV_SQRT_2PI * mills;
  const bool upper = a > 0;
  return (gkl_upper_tail){gkl_log_plus(upper ? scaled : kept, upper ? 0 : (1 - kept) - lost),
                          upper ? x + excess : mean, upper ? excess : mean + x,
                          upper ? variance : 1 - mean * (mean + x)};
}

#endif
