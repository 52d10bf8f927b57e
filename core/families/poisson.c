/* y ~ Poisson(exp(eta)). f is minus half the deviance. */
#include "families/counts.h"
#include "families/exponential.h"
#include "families/stirling.h"
#include "quadrature/quadrature.h"

GKL_INLINE double from_peak(double y, double eta) { return eta - gkl_log(gkl_max(1, y)); }

GKL_CLONES static void expected(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *mean, const double *variance, gkl_site_terms out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    gkl_exponential_terms(from_peak(rows.y[i], mean[i]), variance[i], rows.y[i], 1, i, out);
}

GKL_CLONES static void taylor(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *eta, gkl_taylor *out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    gkl_exponential_taylor(from_peak(rows.y[i], eta[i]), rows.y[i], 1, i, out);
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double trials) {
  (void)likelihood, (void)trials;
  return (gkl_landmarks){log(y + 1), log(y + 1), GKL_EXPONENTIAL_WIDTH};
}

/* y log y - y - log y! */
GKL_CLONES static void constants(const gkl_likelihood *likelihood, gkl_response rows, double *out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double y = gkl_max(1, rows.y[i]);
    out[i] = (rows.y[i] > 0 ? -1 : 0) *
             (0.5 * gkl_log(y) + GKL_LOG_SQRT_2PI + gkl_stirling_remainder(y));
  }
}

GKL_CLONES static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                             double *curvature) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    curvature[i] = rows.y[i] + 0.5;
    eta[i] = gkl_log(curvature[i]);
  }
}

static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  (void)likelihood, (void)trials;
  return gkl_poisson_draw(random, mu);
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)likelihood, (void)trials;
  return y < 0 ? 0 : gkl_gamma_cdf(mu, floor(y) + 1, true);
}

static gkl_noise noise(const gkl_likelihood *likelihood) {
  (void)likelihood;
  return (gkl_noise){.dispersion = 1, .linear = 1};
}

static double deviance(const gkl_likelihood *likelihood, double y, double mu) {
  (void)likelihood;
  return gkl_poisson_deviance(y, mu);
}

const gkl_family gkl_poisson_family = {
    .traits = {.name = "poisson",
               .link = "log",
               .scales = {.is_log_rate = true, .is_bounded = true, .least_sd = 0.5},
               .can_separate = true,
               .log_concave = true,
               .is_discrete = true},
    .exponential_sign = 1,
    .at = gkl_at_zero_variance,
    .expected = expected,
    .tilted = gkl_tilted_by_quadrature,
    .constants = constants,
    .start = start,
    .taylor = taylor,
    .width = GKL_EXPONENTIAL_WIDTH,
    .landmarks = landmarks,
    .draw = draw,
    .cdf = cdf,
    .noise = noise,
    .deviance = deviance,
    .link = &gkl_log_link};
