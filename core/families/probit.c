/* y ~ Binomial(trials, Phi(eta)). Successes add log Phi(eta) each, and failures log Phi(-eta).
 * Most rows have only one of the two, so the second loop of each function seldom runs. */
#include "families/counts.h"
#include "families/truncated.h"
#include "quadrature/quadrature.h"

#include <gsl/gsl_cdf.h>

/* The nearest zeros of Phi are at 1.916 +- 2.816i. */
static const double WIDTH = 2.6;
/* Further than this on the wrong side, the recurrence for the series magnifies rounding error. */
static const double SERIES_LIMIT = 25;

GKL_INLINE bool has_both_outcomes(gkl_response rows) {
  size_t both = 0;
#pragma omp simd reduction(+ : both)
  for (size_t i = 0; i < rows.count; i++)
    both += (size_t)((rows.y[i] > 0) & (rows.y[i] < rows.weights[i]));
  return both > 0;
}

/* The row's successes if it has any, and otherwise its failures; or, for `second`, what remains. */
typedef struct {
  double count, sign;
} outcome;

GKL_INLINE outcome outcome_of(double y, double trials, bool second) {
  const double failures = trials - y;
  if (second) return (outcome){y > 0 ? failures : 0, -1};
  return (outcome){y > 0 ? y : trials, y > 0 ? 1 : -1};
}

GKL_INLINE double log_mass(gkl_upper_tail tail, double a) {
  const double wrong = gkl_max(0, a);
  return tail.log_scaled_mass - 0.5 * wrong * wrong;
}

GKL_INLINE void add_terms(outcome seen, double eta, bool second, size_t i, gkl_site_terms out) {
  const double a = -seen.sign * eta;
  const gkl_upper_tail tail = gkl_upper_tail_at(a);
  gkl_store_terms(out, i, (second ? out.value[i] : 0) + gkl_times(seen.count, log_mass(tail, a)),
                  (second ? out.slope[i] : 0) + seen.count * seen.sign * tail.mean,
                  (second ? out.curvature[i] : 0) + seen.count * (tail.mean * tail.excess));
}

GKL_CLONES static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                          gkl_site_terms out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    add_terms(outcome_of(rows.y[i], rows.weights[i], false), eta[i], false, i, out);
  if (!has_both_outcomes(rows)) return;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    add_terms(outcome_of(rows.y[i], rows.weights[i], true), eta[i], true, i, out);
}

/* The slope g of log Phi(sign eta) obeys g' = -g (eta + g). */
GKL_INLINE void add_series(outcome seen, double eta, bool second, size_t i, gkl_taylor *out) {
  const double a = -seen.sign * eta;
  const gkl_upper_tail tail = gkl_upper_tail_at(a);
  const double sum = seen.sign * tail.excess;
  double g[GKL_TAYLOR_DEGREE];
  g[0] = seen.sign * tail.mean;
  g[1] = -g[0] * sum;
#pragma GCC unroll 16
  for (int n = 1; n + 1 < GKL_TAYLOR_DEGREE; n++) {
    double half = 0.5 * ((g[0] + sum) * g[n] + g[n - 1]);
#pragma GCC unroll 16
    for (int k = 1; 2 * k < n; k++) half += g[k] * g[n - k];
    if (n % 2 == 0) half += 0.5 * g[n / 2] * g[n / 2];
    g[n + 1] = half * (-2.0 / (n + 1));
  }
  g[GKL_TAYLOR_DEGREE - 1] += (a > SERIES_LIMIT) & (seen.count > 0) ? NAN : 0;
  out->term[0][i] = (second ? out->term[0][i] : 0) + gkl_times(seen.count, log_mass(tail, a));
#pragma GCC unroll 16
  for (int k = 1; k <= GKL_TAYLOR_DEGREE; k++)
    out->term[k][i] = (second ? out->term[k][i] : 0) + seen.count * (1.0 / k) * g[k - 1];
}

GKL_CLONES static void taylor(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *eta, gkl_taylor *out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    add_series(outcome_of(rows.y[i], rows.weights[i], false), eta[i], false, i, out);
  if (!has_both_outcomes(rows)) return;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    add_series(outcome_of(rows.y[i], rows.weights[i], true), eta[i], true, i, out);
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double trials) {
  (void)likelihood;
  if (trials == 1) return (gkl_landmarks){4 * y - 2, 0, WIDTH};
  const double decay_start = gsl_cdf_ugaussian_Pinv(gkl_smoothed_share(y, trials));
  return (gkl_landmarks){0, decay_start, WIDTH / (1 + fabs(decay_start))};
}

/* Tukey's lambda distribution gives the normal quantile to about 1%. */
GKL_CLONES static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                             double *curvature) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double p = gkl_smoothed_share(rows.y[i], rows.weights[i]);
    eta[i] = 4.91 * (exp(0.14 * log(p)) - exp(0.14 * log(1 - p)));
    const double density = gkl_gaussian_density(eta[i]);
    curvature[i] = gkl_max(1e-8, rows.weights[i]) * density * density / (p * (1 - p));
  }
}

const gkl_family gkl_probit_family = {GKL_BINOMIAL_MEMBERS("probit"),
                                      GKL_BY_QUADRATURE(at),
                                      .start = start,
                                      .taylor = taylor,
                                      .width = WIDTH,
                                      .landmarks = landmarks,
                                      .link = &gkl_probit_link};
