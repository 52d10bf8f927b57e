/* y ~ N(eta, aux). */
#include "families/censored.h"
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

static void constants(const gkl_likelihood *likelihood, gkl_response rows, double *out) {
  gkl_fill(out, rows.count, -log(likelihood->aux) - GKL_LOG_SQRT_2PI);
}

static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                  double *curvature) {
  gkl_start_at_response(rows, 1 / (likelihood->aux * likelihood->aux), eta, curvature);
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

static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  (void)trials;
  return mu + gsl_ran_gaussian_ziggurat(random, likelihood->aux);
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  return gkl_normal_cdf((y - mu) / likelihood->aux);
}

static double expected_cdf(const gkl_likelihood *likelihood, double y, double mean, double sd) {
  return gkl_normal_cdf((y - mean) / hypot(sd, likelihood->aux));
}

static gkl_noise noise(const gkl_likelihood *likelihood) {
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
                                        .constants = constants,
                                        .start = start,
                                        .spread_slopes = spread_slopes,
                                        GKL_CENSORED_BY(gkl_probit_family),
                                        .is_concave_after_entry = true,
                                        .expected_cdf = expected_cdf,
                                        .draw = draw,
                                        .cdf = cdf,
                                        .noise = noise,
                                        .deviance = gkl_squared_error};
