/* y ~ Beta(a, b), with a = aux mu, b = aux (1 - mu) and mu = 1 / (1 + exp(-eta)). With R the
 * remainder of Stirling's formula, and KL the divergence between two Bernoulli laws,
 *   f = -aux KL(mu || y) + log(mu (1 - mu)) / 2 - R(a) - R(b),
 * whose terms do not cancel however large `aux` is. */
#include "families/censored.h"
#include "families/counts.h"
#include "families/incomplete.h"
#include "families/logistic.h"
#include "families/stirling.h"

#include <float.h>
#include <gsl/gsl_randist.h>

/* Past this |eta|, f is the line -|eta| to rounding; past 350, R''(a) would overflow. */
static const double LINEAR_FROM = 200;

typedef struct {
  double mu, rest, a, b; /* rest = 1 - mu */
  double gap;            /* eta - logit y */
  double divergence, log_product;
} shapes;

GKL_INLINE shapes shapes_at(double precision, double y, double eta) {
  const gkl_logistic at = gkl_logistic_at(eta, eta > 0 ? 1 : 0, eta > 0 ? 0 : 1);
  const double log_mu = at.value + gkl_min(eta, 0), log_rest = at.value - gkl_max(eta, 0);
  const double up = log_mu - gkl_log(gkl_max(y, DBL_MIN)), down = log_rest - gkl_log1p(-y);
  return (shapes){at.p,
                  at.q,
                  precision * at.p,
                  precision * at.q,
                  up - down,
                  at.p * up + at.q * down,
                  log_mu + log_rest};
}

GKL_INLINE double held(double eta) { return gkl_clamp(eta, -LINEAR_FROM, LINEAR_FROM); }

GKL_INLINE double value_of(double precision, shapes s, double eta) {
  return 0.5 * s.log_product - precision * s.divergence - gkl_stirling_remainder(s.a) -
         gkl_stirling_remainder(s.b) - fabs(eta - held(eta));
}

GKL_INLINE void store_value(double precision, double y, double eta, double *value) {
  *value = value_of(precision, shapes_at(precision, y, held(eta)), eta);
}

GKL_CLONES static void values(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *eta, double *value) {
  const double precision = likelihood->aux;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) store_value(precision, rows.y[i], eta[i], value + i);
}

GKL_INLINE void store_row(double precision, double y, double eta, size_t i, gkl_site_terms out) {
  const shapes s = shapes_at(precision, y, held(eta));
  const gkl_stirling_terms of_a = gkl_stirling_slopes(s.a), of_b = gkl_stirling_slopes(s.b);
  const double rate = s.a * s.rest; /* of a, in eta */
  const double misfit = rate * (s.gap + of_a.first - of_b.first), skew = s.rest - s.mu;
  gkl_store_terms(out, i, value_of(precision, s, eta), 0.5 * skew - misfit,
                  skew * misfit + rate * (1 + rate * (of_a.second + of_b.second)) + s.mu * s.rest);
}

GKL_CLONES static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                          gkl_site_terms out) {
  const double precision = likelihood->aux;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) store_row(precision, rows.y[i], eta[i], i, out);
}

GKL_CLONES static void at_auxes(gkl_response rows, const double *eta, const double *precision,
                                gkl_site_terms out) {
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    store_row(precision[i], rows.y[i], eta[i], i, out);
    out.value[i] += 0.5 * gkl_log(precision[i]) - GKL_LOG_SQRT_2PI +
                    gkl_stirling_remainder(precision[i]) - gkl_log(rows.y[i] * (1 - rows.y[i]));
  }
}

/* The poles of mu, and of the gamma functions, lie pi from the real line. Beside them f grows
 * faster than the logit's, so the width is less: this one meets the tolerances of tests/c/sites.c.
 * f'' is about aux mu (1 - mu) (1 - 2 mu) (logit y - eta) at most, which is under 4 aux while y and
 * 1 - y exceed 1e-16. */
static gkl_smoothness smoothness(const gkl_likelihood *likelihood) {
  return (gkl_smoothness){2.4, 4 * likelihood->aux, NAN};
}

/* f peaks where digamma(a) - digamma(b) = logit y. This inverts digamma(a) = log(x) roughly: a is
 * x + 1 / 2 when large, and -1 / log(x) when small. */
static double peak_shape(double x) { return x + 1 / (2 - log(gkl_clamp(x, DBL_MIN, 1))); }

static double peak_of(double precision, double y) {
  return log(peak_shape(precision * y) / peak_shape(precision * (1 - y)));
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double weight) {
  (void)weight;
  return (gkl_landmarks){0, peak_of(likelihood->aux, y), GKL_LOGISTIC_WIDTH / 2};
}

static void constants(const gkl_likelihood *likelihood, gkl_response rows, double *out) {
  const double shared =
      0.5 * log(likelihood->aux) - GKL_LOG_SQRT_2PI + gkl_stirling_remainder(likelihood->aux);
  for (size_t i = 0; i < rows.count; i++) out[i] = shared - log(rows.y[i] * (1 - rows.y[i]));
}

/* The curvature is Fisher's information, with trigamma(a) taken as 1 / a + 1 / a^2. */
static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                  double *curvature) {
  for (size_t i = 0; i < rows.count; i++) {
    eta[i] = peak_of(likelihood->aux, rows.y[i]);
    const double product = 0.5 / (1 + cosh(eta[i])); /* mu (1 - mu) */
    curvature[i] = (likelihood->aux - 2) * product + 1;
  }
}

/* As a value and a slope: the first two derivatives of f in log(aux). */
GKL_CLONES static void by_log_precision(const gkl_likelihood *likelihood, gkl_response rows,
                                        const double *eta, gkl_site_terms out) {
  const double precision = likelihood->aux;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const shapes s = shapes_at(precision, rows.y[i], held(eta[i]));
    const gkl_stirling_terms of_a = gkl_stirling_slopes(s.a), of_b = gkl_stirling_slopes(s.b);
    const double first = -precision * s.divergence - s.a * of_a.first - s.b * of_b.first;
    gkl_store_terms(out, i, first, first - s.a * s.a * of_a.second - s.b * s.b * of_b.second, 0);
  }
}

/* Those derivatives are as smooth as f, so the same quadrature averages them. The constant adds its
 * own, and log(aux) = -2 log(spread). */
static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                          const double *variance, double *first, double *second) {
  static const gkl_family derivatives = {
      .at = by_log_precision, .smoothness = smoothness, .landmarks = landmarks};
  gkl_likelihood integrand = *likelihood;
  integrand.family = &derivatives;
  double unused[GKL_SITE_BLOCK];
  gkl_expected_by_quadrature(&integrand, rows, mean, variance,
                             (gkl_site_terms){first, second, unused});
  const double precision = likelihood->aux;
  const gkl_stirling_terms whole = gkl_stirling_slopes(precision);
  for (size_t i = 0; i < rows.count; i++) {
    first[i] = -2 * (first[i] + 0.5 + precision * whole.first);
    second[i] = 4 * (second[i] + precision * (whole.first + precision * whole.second));
  }
}

/* A draw that rounds to 0 or 1 is kept inside the support. */
static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  (void)trials;
  const double a = likelihood->aux * mu, b = likelihood->aux * (1 - mu);
  return gkl_clamp(a > 0 && b > 0 ? gsl_ran_beta(random, a, b) : mu, DBL_MIN, 1 - DBL_EPSILON / 2);
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  const double a = likelihood->aux * mu, b = likelihood->aux * (1 - mu);
  return a > 0 && b > 0 ? gkl_beta_cdf(y, 1 - y, a, b) : y >= mu;
}

static gkl_noise noise(const gkl_likelihood *likelihood) {
  const double share = 1 / (1 + likelihood->aux);
  return (gkl_noise){.dispersion = 1, .linear = share, .square = -share};
}

/* A mean of y is near the best, but not at it, so the loss can be slightly negative. */
static double deviance(const gkl_likelihood *likelihood, double y, double mu) {
  const double ys[] = {y, y}, eta[] = {log(y / (1 - y)), log(mu / (1 - mu))};
  double value[2];
  gkl_site_at(likelihood, (gkl_response){2, ys, NULL, NULL}, eta,
              (gkl_site_terms){value, NULL, NULL});
  return 2 * fabs(value[0] - value[1]);
}

/* A step as sharp as a probit's on the scale of the sd of logit y, which is at least 2 / sqrt(aux).
 */
static gkl_smoothness tail_smoothness(const gkl_likelihood *likelihood) {
  return (gkl_smoothness){4 / sqrt(4 + likelihood->aux), 4 * likelihood->aux, 0};
}

static gkl_landmarks tail_landmarks(const gkl_likelihood *likelihood, double y, double weight) {
  (void)weight;
  return (gkl_landmarks){peak_of(likelihood->aux, y), 0, GKL_LOGISTIC_WIDTH / 2};
}

/* The tail beyond y, away from the mean, is the density times y (1 - y) / (a K), where a is the
 * shape on that side and K a continued fraction. log(a K) is slow and smooth, so five points give
 * its derivatives. */
static gkl_log_mass tail_of(const gkl_likelihood *likelihood, double y, double eta) {
  const double precision = likelihood->aux, step = 0.004 * tail_smoothness(likelihood).width;
  const bool is_upper = y * (precision + 2) > precision / (1 + exp(-eta)) + 1;
  double k[5], constant;
  for (int j = 0; j < 5; j++) {
    const double odds = exp((is_upper ? 1 : -1) * (eta + (j - 2) * step)),
                 a = precision / (1 + odds);
    k[j] = log(a * gkl_beta_fraction(is_upper ? 1 - y : y, a, a * odds));
  }
  const gkl_response row = {1, &y, NULL, NULL};
  gkl_log_mass tail;
  at(likelihood, row, &eta, (gkl_site_terms){&tail.value, &tail.slope, &tail.curvature});
  constants(likelihood, row, &constant);
  tail.value += constant + log(y * (1 - y)) - k[2];
  tail.slope -= (8 * (k[3] - k[1]) - (k[4] - k[0])) / (12 * step);
  tail.curvature += (16 * (k[3] + k[1] - 2 * k[2]) - (k[4] + k[0] - 2 * k[2])) / (12 * step * step);
  return is_upper == (likelihood->tail_side > 0) ? tail : gkl_log_complement(tail);
}

/* Once a shape is below 1e-4, the tail away from the mean is in proportion to it within 0.1%, and
 * as a complement it would have no digits left for its derivatives. So it is continued as a line.
 */
static void tail_at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                    gkl_site_terms out) {
  const double limit = log1p(1e4 * gkl_max(1, likelihood->aux));
  for (size_t i = 0; i < rows.count; i++) {
    const double inside = gkl_clamp(eta[i], -limit, limit), beyond = eta[i] - inside;
    gkl_likelihood away = *likelihood;
    if (beyond != 0) away.tail_side = beyond > 0 ? -1 : 1;
    gkl_log_mass tail = tail_of(&away, rows.y[i], inside);
    if (beyond != 0) { /* Its gap from that line decays as the shape does. */
      const double gap = tail.slope - away.tail_side, left = exp(-fabs(beyond));
      tail = (gkl_log_mass){tail.value - fabs(beyond) - away.tail_side * gap * (1 - left),
                            away.tail_side + gap * left, -away.tail_side * gap * left};
    }
    if (away.tail_side != likelihood->tail_side) tail = gkl_log_complement(tail);
    gkl_store_terms(out, i, tail.value, tail.slope, tail.curvature);
  }
}

static const gkl_family tail_family = {GKL_BY_QUADRATURE(tail_at), .smoothness = tail_smoothness,
                                       .landmarks = tail_landmarks};

const gkl_family gkl_beta_family = {
    .traits = {.name = "beta",
               .link = "logit",
               .aux_name = "precision",
               .scales = {.is_bounded = true, .least_sd = 0.5, .least_spread = 1e-6},
               .spread_power = -2},
    .support = {0, 1, "strictly between 0 and 1"},
    GKL_BY_QUADRATURE(at),
    .constants = constants,
    .start = start,
    .spread_slopes = spread_slopes,
    .value = values,
    .at_auxes = at_auxes,
    .smoothness = smoothness,
    .landmarks = landmarks,
    .link = &gkl_logit_link,
    GKL_CENSORED_BY(tail_family),
    .draw = draw,
    .cdf = cdf,
    .noise = noise,
    .deviance = deviance};
