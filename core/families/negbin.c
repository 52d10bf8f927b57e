/* y ~ negative binomial with mean exp(eta) and size aux: a logistic site in eta - log(size), with y
 * successes and `size` failures. */
#include "families/counts.h"
#include "families/exponential.h"
#include "families/logistic.h"
#include "families/stirling.h"
#include "quadrature/quadrature.h"

GKL_CLONES static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                          gkl_site_terms out) {
  const double size = likelihood->aux, log_size = log(size);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    gkl_logistic_terms(eta[i] - log_size, rows.y[i], size, i, out);
}

GKL_CLONES static void taylor(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *eta, gkl_taylor *out) {
  const double size = likelihood->aux, log_size = log(size);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    gkl_logistic_taylor(eta[i] - log_size, rows.y[i], size, i, out);
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double trials) {
  (void)trials;
  const double size = likelihood->aux;
  return (gkl_landmarks){log(size), log((y + 1) * gkl_min(1, size)), GKL_EXPONENTIAL_WIDTH};
}

/* log Gamma(y + size) - log Gamma(size) - log y! */
GKL_INLINE double constant(double y, double size) {
  return gkl_log_choose(y, size) - gkl_log1p(y / size);
}

GKL_CLONES static void constants(const gkl_likelihood *likelihood, gkl_response rows, double *out) {
  const double size = likelihood->aux;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) out[i] = constant(rows.y[i], size);
}

GKL_CLONES static void at_auxes(gkl_response rows, const double *eta, const double *size,
                                gkl_site_terms out) {
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (size_t i = 0; i < rows.count; i++) {
    gkl_logistic_terms(eta[i] - gkl_log(size[i]), rows.y[i], size[i], i, out);
    total += rows.y[i];
  }
  if (total == 0) return;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) out.value[i] += constant(rows.y[i], size[i]);
}

GKL_CLONES static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                             double *curvature) {
  const double size = likelihood->aux;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double mu = rows.y[i] + 0.5;
    eta[i] = log(mu);
    curvature[i] = mu / (1 + mu / size);
  }
}

/* All follows from the site of y = 0, whose f is size log(1 - p). The derivatives are taken in
 * log(size) = -2 log(spread). */
GKL_CLONES static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows,
                                     const double *mean, const double *variance, double *first,
                                     double *second) {
  const double size = likelihood->aux, inverse_size = 1 / size;
  const gkl_stirling_terms at_size = gkl_stirling_slopes(size);
  gkl_block_terms zero;
  gkl_expected_by_quadrature(likelihood,
                             (gkl_response){rows.count, gkl_block_of_zeros, rows.weights, NULL},
                             mean, variance, gkl_terms_in(&zero));
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double y = rows.y[i], total = y + size, share = y / total;
    const gkl_stirling_terms at_total = gkl_stirling_slopes(total);
    const double digammas =
        size * (gkl_log1p(y * inverse_size) + at_total.first - at_size.first) + 0.5 * share;
    const double trigammas =
        size * (size * (at_total.second - at_size.second) - share) - share * (1 - 0.5 * share);
    const double slope = y + total * inverse_size * zero.slope[i];
    first[i] = -2 * (zero.value[i] - slope + digammas);
    second[i] = 4 * (zero.value[i] - 2 * zero.slope[i] - total * inverse_size * zero.curvature[i] +
                     digammas + trigammas);
  }
}

static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  (void)trials;
  return gkl_poisson_draw(random, gkl_gamma_draw(random, likelihood->aux, mu));
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  const double size = likelihood->aux;
  return y < 0 ? 0 : gkl_beta_cdf(1 / (1 + mu / size), 1 / (1 + size / mu), size, floor(y) + 1);
}

static gkl_noise noise(const gkl_likelihood *likelihood) {
  return (gkl_noise){.dispersion = 1, .linear = 1, .square = 1 / likelihood->aux};
}

static double deviance(const gkl_likelihood *likelihood, double y, double mu) {
  const double size = likelihood->aux;
  return gkl_poisson_deviance(y, mu) + 2 * ((y - mu) - (y + size) * log1p((y - mu) / (mu + size)));
}

const gkl_family gkl_negbin_family = {.traits = {.name = "negbin",
                                                 .link = "log",
                                                 .aux_name = "size",
                                                 .scales = {.is_log_rate = true,
                                                            .is_bounded = true,
                                                            .least_sd = 0.5,
                                                            .least_spread = 1e-12},
                                                 .can_separate = true,
                                                 .log_concave = true,
                                                 .is_discrete = true,
                                                 .spread_power = -2},
                                      .other_names = {"negative binomial", "negative_binomial"},
                                      GKL_BY_QUADRATURE(at),
                                      .constants = constants,
                                      .start = start,
                                      .spread_slopes = spread_slopes,
                                      .at_auxes = at_auxes,
                                      .taylor = taylor,
                                      .width = GKL_LOGISTIC_WIDTH,
                                      .landmarks = landmarks,
                                      .draw = draw,
                                      .cdf = cdf,
                                      .noise = noise,
                                      .deviance = deviance,
                                      .link = &gkl_log_link};
