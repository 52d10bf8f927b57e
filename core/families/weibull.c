/* log y = eta + aux log E, for an exponential E: a Weibull time of scale exp(eta) and shape 1 /
 * aux. With x = (log y - eta) / aux, f = x + 1 - exp(x). */
#include "families/exponential.h"
#include "families/log_time.h"

#include <gsl/gsl_randist.h>

GKL_CLONES static void expected(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *mean, const double *variance, gkl_site_terms out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    gkl_exponential_terms(-mean[i], variance[i], 1, -1, i, out);
}

GKL_CLONES static void taylor(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *eta, gkl_taylor *out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) gkl_exponential_taylor(-eta[i], 1, -1, i, out);
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double weight) {
  (void)y, (void)weight;
  return (gkl_landmarks){0, 0, GKL_EXPONENTIAL_WIDTH * likelihood->aux};
}

static gkl_standard_noise standard(double shape) {
  (void)shape;
  return (gkl_standard_noise){-1, 1};
}

/* The derivatives of f in log(aux) are x (exp(x) - 1) and x - x (1 + x) exp(x). Weighing by exp(x)
 * moves the mean of x by its variance. */
GKL_CLONES static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows,
                                     const double *mean, const double *variance, double *first,
                                     double *second) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double x = -mean[i], moved = x + variance[i], rate = gkl_exp(x + 0.5 * variance[i]);
    first[i] = moved * rate - x - 1;
    second[i] = x - (moved * (1 + moved) + variance[i]) * rate;
  }
}

static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  (void)trials;
  return mu * pow(-log(gsl_rng_uniform_pos(random)), likelihood->aux);
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  return y > 0 ? -expm1(-pow(y / mu, 1 / likelihood->aux)) : 0;
}

static gkl_noise noise(const gkl_likelihood *likelihood) {
  return gkl_log_time_noise(tgamma(1 + likelihood->aux), tgamma(1 + 2 * likelihood->aux));
}

const gkl_family gkl_weibull_family = {GKL_LOG_TIME_MEMBERS("weibull"),
                                       GKL_CENSORED_BY(gkl_loglog_family),
                                       .is_concave_after_entry = true,
                                       .exponential_sign = -1,
                                       .at = gkl_at_zero_variance,
                                       .expected = expected,
                                       .tilted = gkl_tilted_by_quadrature,
                                       .standard = standard,
                                       .spread_slopes = spread_slopes,
                                       .taylor = taylor,
                                       .width = GKL_EXPONENTIAL_WIDTH,
                                       .landmarks = landmarks,
                                       .draw = draw,
                                       .cdf = cdf,
                                       .noise = noise};
