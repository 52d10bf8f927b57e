/* y ~ Binomial(trials, 1 - exp(-u)), u = exp(eta). Each failure adds -u. */
#include "families/counts.h"
#include "families/exponential.h"
#include "quadrature/quadrature.h"

/* log(1 - exp(-u)), its slope g = u / (exp(u) - 1), and -g' / g = u + g - 1. */
typedef struct {
  double u, value, slope, decay;
} success;

GKL_INLINE success success_at(double eta) {
  /* g = 1 - u / 2 + u^2 times this series in u^2, whose terms are Bernoulli numbers. */
  static const double series[] = {1.0 / 12,       -1.0 / 720,     1.0 / 30240,
                                  -1.0 / 1209600, 1.0 / 47900160, -691.0 / 1307674368000};
  const double u = gkl_exp(eta), held = gkl_min(800, u);
  const bool small = u < 0.25;
  const double even = held * held * gkl_polynomial(series, 5, held * held);
  const double lost = gkl_exp_finite(-held), kept = 1 - lost;
  /* For small u, 1 - exp(-u) is better found as u / (g + u). */
  const double logarithm =
      gkl_log_plus(small ? 1 + 0.5 * held + even : kept, small ? 0 : (1 - kept) - lost);
  const double slope = small ? 1 - 0.5 * held + even : held * lost / kept;
  return (success){u, small ? eta - logarithm : logarithm, slope,
                   small ? 0.5 * held + even : held + slope - 1};
}

GKL_INLINE bool has_successes(gkl_response rows) {
  double successes = 0;
#pragma omp simd reduction(+ : successes)
  for (size_t i = 0; i < rows.count; i++) successes += rows.y[i];
  return successes > 0;
}

GKL_CLONES static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                          gkl_site_terms out) {
  if (!has_successes(rows)) { /* as in the upper tails of the Weibull */
    gkl_at_zero_variance(likelihood, rows, eta, out);
    return;
  }
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const success one = success_at(eta[i]);
    const double y = rows.y[i], rate = gkl_times(rows.weights[i] - y, one.u);
    gkl_store_terms(out, i, y * one.value - rate, y * one.slope - rate,
                    y * one.slope * one.decay + rate);
  }
}

/* The series of g follows from g' = -g (u + g - 1). */
GKL_INLINE void series_row(double eta, double y, double failures, size_t i, gkl_taylor *out) {
  const success one = success_at(eta);
  double g[GKL_TAYLOR_DEGREE], decay[GKL_TAYLOR_DEGREE];
  double u = gkl_min(800, one.u), rate = gkl_times(failures, one.u);
  g[0] = one.slope;
  decay[0] = one.decay;
  out->term[0][i] = y * one.value - rate;
  out->term[1][i] = y * g[0] - rate;
#pragma GCC unroll 16
  for (int n = 1; n < GKL_TAYLOR_DEGREE; n++) {
    double sum = 0;
#pragma GCC unroll 16
    for (int k = 0; k < n; k++) sum += g[k] * decay[n - 1 - k];
    g[n] = sum * (-1.0 / n);
    u *= 1.0 / n;
    decay[n] = u + g[n];
    rate *= 1.0 / (n + 1);
    out->term[n + 1][i] = y * (1.0 / (n + 1)) * g[n] - rate;
  }
}

GKL_CLONES static void taylor(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *eta, gkl_taylor *out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    series_row(eta[i], rows.y[i], rows.weights[i] - rows.y[i], i, out);
}

/* The failures have a closed form, and grow too fast for the quadrature's range. */
GKL_CLONES static void expected(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *mean, const double *variance, gkl_site_terms out) {
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) gkl_store_terms(out, i, 0, 0, 0);
  if (has_successes(rows))
    gkl_expected_by_quadrature(likelihood, (gkl_response){rows.count, rows.y, rows.y, NULL}, mean,
                               variance, out);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double rate =
        gkl_times(rows.weights[i] - rows.y[i], gkl_exp(mean[i] + 0.5 * variance[i]));
    gkl_store_terms(out, i, out.value[i] - rate, out.slope[i] - rate, out.curvature[i] + rate);
  }
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double trials) {
  (void)likelihood;
  const double u = -log1p(-gkl_smoothed_share(y, trials));
  return (gkl_landmarks){1.8, log(u), GKL_EXPONENTIAL_WIDTH / gkl_max(1, u)};
}

GKL_CLONES static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                             double *curvature) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double p = gkl_smoothed_share(rows.y[i], rows.weights[i]), u = -log1p(-p);
    eta[i] = log(u);
    curvature[i] = gkl_max(1e-8, rows.weights[i]) * u * u * (1 - p) / p;
  }
}

const gkl_family gkl_cloglog_family = {GKL_BINOMIAL_MEMBERS("cloglog"),
                                       .exponential_sign = 1,
                                       .other_link_name = "comploglog",
                                       .at = at,
                                       .expected = expected,
                                       .tilted = gkl_tilted_by_quadrature,
                                       .start = start,
                                       .taylor = taylor,
                                       .width = 1.3,
                                       .landmarks = landmarks,
                                       .link = &gkl_cloglog_link};
