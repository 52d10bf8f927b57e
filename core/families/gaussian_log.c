/* y ~ N(exp(eta), aux). The response may be 0 or negative, and f is convex where exp(eta) < y / 2.
 */
#include "families/censored.h"
#include "families/links.h"
#include "special/normal.h"

static double sd_of(const gkl_likelihood *likelihood, double weight) {
  return likelihood->aux / sqrt(weight);
}

/* In units of the row's sd, exp(eta) has the mean `mu` and the variance `spread`. Both are held
 * where f is already below -1e130. */
GKL_CLONES static void expected(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *mean, const double *variance, gkl_site_terms out) {
  const double unit = 1 / likelihood->aux;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double root = unit * sqrt(rows.weights[i]), y = rows.y[i] * root,
                 log_root = gkl_log(root);
    const double mu = gkl_exp_finite(gkl_min(150, mean[i] + log_root + 0.5 * variance[i]));
    const double square = gkl_exp_finite(gkl_min(600, 2 * (mean[i] + log_root + variance[i])));
    const double spread = -square * expm1(-gkl_min(50, variance[i])),
                 slope = mu * (y - mu) - spread;
    gkl_store_terms(out, i, -0.5 * ((y - mu) * (y - mu) + spread), slope, square - slope);
  }
}

/* f peaks at log y, or for a y within the noise starts to fall where exp(eta) leaves the noise. */
static double peak_of(double y, double sd) { return y > sd ? y : sd * sd / (sd - gkl_min(0, y)); }

/* exp(f) stops decaying at pi / 4 from the real line. */
static gkl_smoothness smoothness(const gkl_likelihood *likelihood, double y, double weight) {
  const double z = gkl_max(0, y) / sd_of(likelihood, weight);
  return (gkl_smoothness){0.7, z * z / 8, 0};
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double weight) {
  const double sd = sd_of(likelihood, weight), peak = peak_of(y, sd);
  return (gkl_landmarks){log(peak), log(peak), gkl_min(0.7, 3 * sd / peak)};
}

static void constants(const gkl_likelihood *likelihood, gkl_response rows, double *out) {
  const double shared = -log(likelihood->aux) - GKL_LOG_SQRT_2PI;
  for (size_t i = 0; i < rows.count; i++)
    out[i] = shared + (rows.weights[i] == 1 ? 0 : 0.5 * log(rows.weights[i]));
}

/* As glm() starts, at mu = y, but no lower than a tenth of the noise. */
static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                  double *curvature) {
  for (size_t i = 0; i < rows.count; i++) {
    const double sd = sd_of(likelihood, rows.weights[i]), mu = gkl_max(rows.y[i], 0.1 * sd);
    eta[i] = log(mu);
    curvature[i] = mu * mu / (sd * sd);
  }
}

static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                          const double *variance, double *first, double *second) {
  gkl_block_terms terms;
  expected(likelihood, rows, mean, variance, gkl_terms_in(&terms));
  for (size_t i = 0; i < rows.count; i++) {
    first[i] = -2 * terms.value[i] - 1;
    second[i] = 4 * terms.value[i];
  }
}

/* A probit site in (exp(eta) - y) / sd, by the chain rule. */
static void tail_at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                    gkl_site_terms out) {
  double mu[GKL_SITE_BLOCK], gap[GKL_SITE_BLOCK];
  const double *ones = gkl_block_of_ones();
  for (size_t i = 0; i < rows.count; i++) {
    const double sd = sd_of(likelihood, rows.weights[i]);
    mu[i] = gkl_min(1e100, exp(eta[i]) / sd);
    gap[i] = mu[i] - rows.y[i] / sd;
  }
  gkl_probit_family.at(
      likelihood,
      (gkl_response){rows.count, likelihood->tail_side > 0 ? ones : gkl_block_of_zeros, ones, NULL},
      gap, out);
  for (size_t i = 0; i < rows.count; i++) {
    out.slope[i] *= mu[i];
    out.curvature[i] = out.curvature[i] * mu[i] * mu[i] - out.slope[i];
  }
}

/* The probit's width, over the rate at which the gap moves where it passes 0. */
static gkl_smoothness tail_smoothness(const gkl_likelihood *likelihood, double y, double weight) {
  const double z = gkl_max(0, y) / sd_of(likelihood, weight);
  return (gkl_smoothness){2.4 / (4 + z), 1 + z * z / 8, 0};
}

static const gkl_family tail_family = {GKL_BY_QUADRATURE(tail_at),
                                       .row_smoothness = tail_smoothness, .landmarks = landmarks};

const gkl_family gkl_gaussian_log_family = {.traits = {.name = "gaussian",
                                                       .link = "log",
                                                       .aux_name = "sd",
                                                       .scales = {.has_noise_of_y = true,
                                                                  .is_log_rate = true,
                                                                  .is_bounded = true,
                                                                  .least_sd = 0.5,
                                                                  .least_spread = 1e-10},
                                                       .has_precisions = true,
                                                       .spread_power = 1},
                                            .other_names = {"normal"},
                                            GKL_CENSORED_BY(tail_family),
                                            .at = gkl_at_zero_variance,
                                            .expected = expected,
                                            .tilted = gkl_tilted_by_quadrature,
                                            .constants = constants,
                                            .start = start,
                                            .spread_slopes = spread_slopes,
                                            .row_smoothness = smoothness,
                                            .landmarks = landmarks,
                                            .link = &gkl_log_link,
                                            .draw = gkl_gaussian_draw,
                                            .cdf = gkl_gaussian_cdf,
                                            .noise = gkl_gaussian_noise,
                                            .deviance = gkl_squared_error};
