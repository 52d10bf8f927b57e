/* y ~ Binomial(trials, p), where p ~ Beta(a, b), a = aux mu, b = aux (1 - mu), and mu = 1 / (1 +
 * exp(-eta)). With (a)_k the rising factorial, f = log[(a)_y (b)_(trials - y) / (aux)_trials]. */
#include "families/counts.h"
#include "families/logistic.h"
#include "families/stirling.h"

#include <gsl/gsl_randist.h>

/* Past this |eta|, f is a line to rounding. */
static const double LINEAR_FROM = 100;
/* The cdf sums at most this many terms. Further from both ends, a beta of the same variance serves.
 */
enum { MOST_TERMS = 5000 };

/* log (a)_k - k log(total / e), which keeps its digits as a grows, and its derivatives in log a. */
typedef struct {
  double value, first, second;
} rising;

GKL_INLINE rising rising_at(double a, double k, double total) {
  const double end = a + k, growth = gkl_log1p(k / a), share = k / end;
  const gkl_stirling_terms from = gkl_stirling_slopes(a), to = gkl_stirling_slopes(end);
  const double first = a * (growth + to.first - from.first) + 0.5 * share;
  const double second =
      first + a * (a * (to.second - from.second) - share) - share * (1 - 0.5 * share);
  const double value = (a - 0.5) * growth + k * gkl_log(end / total) + gkl_stirling_remainder(end) -
                       gkl_stirling_remainder(a);
  const double is_present = k > 0 ? 1 : 0;
  return (rising){is_present * value, is_present * first, is_present * second};
}

GKL_INLINE double held(double eta) { return gkl_clamp(eta, -LINEAR_FROM, LINEAR_FROM); }

/* Where every trial had the outcome that is all but certain, the terms of f cancel, and it is of
 * first order in the chance of the other. */
GKL_CLONES static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                          gkl_site_terms out) {
  const double precision = likelihood->aux, least = exp(-LINEAR_FROM);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const gkl_logistic mu = gkl_logistic_at(eta[i], 0, 0);
    const double y = rows.y[i], trials = rows.weights[i], total = precision + trials;
    const rising a = rising_at(precision * gkl_max(least, mu.p), y, total),
                 b = rising_at(precision * gkl_max(least, mu.q), trials - y, total),
                 whole = rising_at(precision, trials, total);
    const double value = a.value + b.value - whole.value - fabs(eta[i] - held(eta[i])),
                 rare = gkl_min(mu.p, mu.q);
    const bool is_certain = (rare < 1e-8) & ((eta[i] > 0 ? trials - y : y) == 0);
    gkl_store_terms(
        out, i, is_certain ? -rare * whole.first : value, a.first * mu.q - b.first * mu.p,
        (a.first + b.first) * mu.p * mu.q - a.second * mu.q * mu.q - b.second * mu.p * mu.p);
  }
}

/* The width is the beta's. f'' is at most about the lesser of the trials and the precision, times a
 * logarithm. */
static gkl_smoothness smoothness(const gkl_likelihood *likelihood, double y, double trials) {
  (void)y;
  return (gkl_smoothness){2.4, gkl_min(trials, 4 * likelihood->aux), NAN};
}

/* The zeros of (a)_y lie pi from the real line, all the way from a = 1 to a = y, and so for b. */
static size_t breaks(const gkl_likelihood *likelihood, double y, double trials, double *places) {
  (void)y, (void)trials;
  places[0] = log1p(likelihood->aux);
  places[1] = -places[0];
  return 2;
}

/* The share of successes, drawn in by about half an effective trial. */
static double peak_share(double precision, double y, double trials) {
  const double effective = trials * (precision + 1) / (precision + gkl_max(1, trials));
  return gkl_smoothed_share(y * effective / gkl_max(1, trials), effective);
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double trials) {
  const double p = peak_share(likelihood->aux, y, trials);
  return (gkl_landmarks){0, log(p / (1 - p)), GKL_LOGISTIC_WIDTH / 2};
}

static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                  double *curvature) {
  const double precision = likelihood->aux;
  for (size_t i = 0; i < rows.count; i++) {
    const double trials = gkl_max(1e-8, rows.weights[i]),
                 p = peak_share(precision, rows.y[i], rows.weights[i]);
    eta[i] = log(p / (1 - p));
    curvature[i] = p * (1 - p) * trials * (precision + 1) / (precision + trials);
  }
}

/* As a value and a slope: the first two derivatives of f in log(spread) = -log(aux) / 2. */
GKL_CLONES static void by_log_spread(const gkl_likelihood *likelihood, gkl_response rows,
                                     const double *eta, gkl_site_terms out) {
  const double precision = likelihood->aux;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const gkl_logistic mu = gkl_logistic_at(held(eta[i]), 0, 0);
    const rising a = rising_at(precision * mu.p, rows.y[i], 1),
                 b = rising_at(precision * mu.q, rows.weights[i] - rows.y[i], 1),
                 whole = rising_at(precision, rows.weights[i], 1);
    gkl_store_terms(out, i, -2 * (a.first + b.first - whole.first),
                    4 * (a.second + b.second - whole.second), 0);
  }
}

static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                          const double *variance, double *first, double *second) {
  static const gkl_family derivatives = {
      .at = by_log_spread, .row_smoothness = smoothness, .landmarks = landmarks, .breaks = breaks};
  gkl_likelihood integrand = *likelihood;
  integrand.family = &derivatives;
  double unused[GKL_SITE_BLOCK];
  gkl_expected_by_quadrature(&integrand, rows, mean, variance,
                             (gkl_site_terms){first, second, unused});
}

static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  const double a = likelihood->aux * mu, b = likelihood->aux * (1 - mu);
  return gkl_binomial_draw(likelihood, random, a > 0 && b > 0 ? gsl_ran_beta(random, a, b) : mu,
                           trials);
}

/* P(Y <= y), from P(Y = 0) upwards. The terms are rescaled whenever they near overflow. */
static double summed_cdf(double y, double trials, double a, double b) {
  double log_scale =
      rising_at(b, trials, a + b + trials).value - rising_at(a + b, trials, a + b + trials).value;
  double term = 1, sum = 1;
  for (int k = 0; k < y; k++) {
    sum += term *= (trials - k) * (a + k) / ((k + 1) * (b + trials - k - 1));
    if (sum < 1e100) continue;
    log_scale += log(sum);
    term /= sum;
    sum = 1;
  }
  return gkl_min(1, exp(log_scale + log(sum)));
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  if (y < 0 || y >= trials) return y >= trials;
  const double precision = likelihood->aux, a = precision * mu, b = precision * (1 - mu);
  if (!(a > 1e-100 && b > 1e-100)) return mu < 0.5;
  const double below = floor(y), above = trials - below - 1;
  if (gkl_min(below, above) < MOST_TERMS)
    return below <= above ? summed_cdf(below, trials, a, b) : 1 - summed_cdf(above, trials, b, a);
  const double matched = precision * (trials - 1) / (precision + trials);
  return gkl_beta_cdf((below + 0.5) / trials, (above + 0.5) / trials, matched * mu,
                      matched * (1 - mu));
}

static gkl_noise noise(const gkl_likelihood *likelihood) {
  return (gkl_noise){
      .dispersion = 1, .linear = 1, .square = -1, .correlation = 1 / (1 + likelihood->aux)};
}

const gkl_family gkl_betabinomial_family = {
    .traits = {.name = "betabinomial",
               .link = "logit",
               .aux_name = "precision",
               .scales = {.is_bounded = true, .least_sd = 2, .least_spread = 1e-12},
               .can_separate = true,
               .is_discrete = true,
               .has_trials = true,
               .spread_power = -2},
    .other_names = {"beta_binomial", "beta-binomial"},
    GKL_BY_QUADRATURE(at),
    .constants = gkl_binomial_constants,
    .start = start,
    .spread_slopes = spread_slopes,
    .row_smoothness = smoothness,
    .breaks = breaks,
    .landmarks = landmarks,
    .link = &gkl_logit_link,
    .draw = draw,
    .cdf = cdf,
    .noise = noise};
