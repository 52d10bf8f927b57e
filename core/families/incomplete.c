/* The series and continued fractions are 8.7.1, 8.9.2 and 8.17.22 of the DLMF, summed by Lentz's
 * method. Near the mean they need some multiple of the root of the shape in terms. */
#include "families/incomplete.h"
#include "families/stirling.h"

enum { MOST_TERMS = 100000 };

typedef struct {
  double value, above, below;
} fraction;

/* Appends numerator / (denominator + ...), and returns whether that still mattered. */
static bool extend(fraction *self, double numerator, double denominator) {
  self->below = 1 / (denominator + numerator * self->below);
  self->above = denominator + numerator / self->above;
  const double factor = self->above * self->below;
  self->value *= factor;
  return fabs(factor - 1) > 2 * DBL_EPSILON;
}

double gkl_beta_fraction(double x, double a, double b) {
  fraction sum = {1, 1, 0};
  bool matters = true;
  for (int m = 0; matters && m < MOST_TERMS; m++) {
    const double odd = a + 2 * m + 1;
    matters = extend(&sum, -(a + m) * (a + b + m) * x / ((a + 2 * m) * odd), 1);
    matters = extend(&sum, (m + 1) * (b - m - 1) * x / (odd * (odd + 1)), 1) || matters;
  }
  return sum.value;
}

/* With x = shape exp(t), each tail is the density of t over a hazard. */
gkl_log_mass gkl_log_gamma_tail(double shape, double t, bool is_upper) {
  t = gkl_min(t, 600);
  const double x = shape * exp(t), excess = fabs(t) < 0.25 ? gkl_exp_excess(t) : expm1(t) - t;
  const double log_density =
      0.5 * log(shape) - GKL_LOG_SQRT_2PI - gkl_stirling_remainder(shape) - shape * excess;
  const bool is_above = x > shape + 1;
  gkl_log_mass tail;
  if (is_above) {
    fraction sum = {x + 3 - shape, x + 3 - shape, 0};
    for (int n = 2; n < MOST_TERMS && extend(&sum, n * (shape - n), x + 2 * n + 1 - shape);) n++;
    const double rest = 1 + (shape - 1) / sum.value, hazard = x - shape + rest;
    tail = (gkl_log_mass){log_density - log(hazard), -hazard, hazard * rest};
  } else {
    double term = 1, sum = 1; /* the whole series is 1 + x sum / (shape + 1) */
    for (int n = 2; n < MOST_TERMS && term > DBL_EPSILON * sum; n++) sum += term *= x / (shape + n);
    const double share = sum / (shape + 1), hazard = shape / (1 + x * share);
    tail = (gkl_log_mass){log_density - log(hazard), hazard, hazard * x * (1 - hazard * share)};
  }
  return is_above == is_upper ? tail : gkl_log_complement(tail);
}
