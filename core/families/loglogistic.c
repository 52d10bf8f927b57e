/* log y = eta + aux L, for a logistic L, whose density is that of one success and one failure. */
#include "families/log_time.h"
#include "families/logistic.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_randist.h>

GKL_CLONES static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                          gkl_site_terms out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) gkl_logistic_terms(eta[i], 1, 1, i, out);
}

GKL_CLONES static void taylor(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *eta, gkl_taylor *out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) gkl_logistic_taylor(eta[i], 1, 1, i, out);
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double weight) {
  (void)y, (void)weight;
  return (gkl_landmarks){0, 0, GKL_LOGISTIC_WIDTH / 2 * likelihood->aux};
}

static gkl_standard_noise standard(double shape) {
  (void)shape;
  return (gkl_standard_noise){0, 1.0 / 3};
}

static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  (void)trials;
  return mu * exp(gsl_ran_logistic(random, likelihood->aux));
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  return y > 0 ? 1 / (1 + pow(mu / y, 1 / likelihood->aux)) : 0;
}

/* E exp(t L) */
static double moment(double t) { return t < 1 ? M_PI * t / sin(M_PI * t) : INFINITY; }

static gkl_noise noise(const gkl_likelihood *likelihood) {
  return gkl_log_time_noise(moment(likelihood->aux), moment(2 * likelihood->aux));
}

const gkl_family gkl_loglogistic_family = {GKL_LOG_TIME_MEMBERS("loglogistic"),
                                           GKL_CENSORED_BY(gkl_logit_family),
                                           .other_names = {"log-logistic"},
                                           GKL_BY_QUADRATURE(at),
                                           .standard = standard,
                                           .spread_slopes = gkl_spread_slopes_by_differences,
                                           .taylor = taylor,
                                           .width = GKL_LOGISTIC_WIDTH,
                                           .landmarks = landmarks,
                                           .draw = draw,
                                           .cdf = cdf,
                                           .noise = noise};
