/* y ~ N(eta, aux), and log y ~ N(eta, aux). Once standardised, they have the same sites. */
#include "families/log_time.h"
#include "special/normal.h"

#include <gsl/gsl_randist.h>

GKL_CLONES static void expected(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *mean, const double *variance, gkl_site_terms out) {
  const double precision = 1 / (likelihood->aux * likelihood->aux);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double r = rows.y[i] - mean[i];
    gkl_store_terms(out, i, -0.5 * precision * (r * r + variance[i]), precision * r, precision);
  }
}

GKL_CLONES static void tilted(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *mean, const double *variance, double power,
                              gkl_site_terms out) {
  const double precision = power / (likelihood->aux * likelihood->aux);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double r = rows.y[i] - mean[i], slope = precision * r / (1 + precision * variance[i]);
    gkl_store_terms(out, i, -0.5 * (slope * r + log1p(precision * variance[i])), slope, precision);
  }
}

static gkl_standard_noise standard(double shape) {
  (void)shape;
  return (gkl_standard_noise){-GKL_LOG_SQRT_2PI, 1};
}

GKL_CLONES static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows,
                                     const double *mean, const double *variance, double *first,
                                     double *second) {
  const double precision = 1 / (likelihood->aux * likelihood->aux);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double r = rows.y[i] - mean[i], squares = precision * (r * r + variance[i]);
    first[i] = squares - 1;
    second[i] = -2 * squares;
  }
}

double gkl_gaussian_draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu,
                         double trials) {
  (void)trials;
  return mu + gsl_ran_gaussian_ziggurat(random, likelihood->aux);
}

double gkl_gaussian_cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  return gkl_normal_cdf((y - mu) / likelihood->aux);
}

static double expected_cdf(const gkl_likelihood *likelihood, double y, double mean, double sd) {
  return gkl_normal_cdf((y - mean) / hypot(sd, likelihood->aux));
}

gkl_noise gkl_gaussian_noise(const gkl_likelihood *likelihood) {
  return (gkl_noise){.dispersion = likelihood->aux * likelihood->aux, .constant = 1};
}

const gkl_family gkl_gaussian_family = {.traits = {.name = "gaussian",
                                                   .link = "identity",
                                                   .aux_name = "sd",
                                                   .scales = GKL_SCALES_OF_Y,
                                                   .log_concave = true,
                                                   .is_gaussian = true,
                                                   .has_precisions = true,
                                                   .spread_power = 1},
                                        .other_names = {"normal"},
                                        .at = gkl_at_zero_variance,
                                        .expected = expected,
                                        .tilted = tilted,
                                        .standard = standard,
                                        .spread_slopes = spread_slopes,
                                        GKL_CENSORED_BY(gkl_probit_family),
                                        .is_concave_after_entry = true,
                                        .expected_cdf = expected_cdf,
                                        .draw = gkl_gaussian_draw,
                                        .cdf = gkl_gaussian_cdf,
                                        .noise = gkl_gaussian_noise,
                                        .deviance = gkl_squared_error};

static double log_draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu,
                       double trials) {
  (void)trials;
  return mu * exp(gsl_ran_gaussian_ziggurat(random, likelihood->aux));
}

static double log_expected_cdf(const gkl_likelihood *likelihood, double y, double mean, double sd) {
  return y > 0 ? gkl_normal_cdf((log(y) - mean) / hypot(sd, likelihood->aux)) : 0;
}

static double log_cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  return log_expected_cdf(likelihood, y, log(mu), 0);
}

static gkl_noise log_noise(const gkl_likelihood *likelihood) {
  const double variance = likelihood->aux * likelihood->aux;
  return gkl_log_time_noise(exp(variance / 2), exp(2 * variance));
}

const gkl_family gkl_lognormal_family = {GKL_LOG_TIME_MEMBERS("lognormal"),
                                         GKL_CENSORED_BY(gkl_probit_family),
                                         .is_concave_after_entry = true,
                                         .other_names = {"log-normal"},
                                         .at = gkl_at_zero_variance,
                                         .expected = expected,
                                         .tilted = tilted,
                                         .standard = standard,
                                         .spread_slopes = spread_slopes,
                                         .draw = log_draw,
                                         .cdf = log_cdf,
                                         .noise = log_noise,
                                         .expected_cdf = log_expected_cdf};
