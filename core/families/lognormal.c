/* log y ~ N(eta, aux). Once standardised, its sites are the Gaussian's. */
#include "families/log_time.h"
#include "special/normal.h"

#include <gsl/gsl_randist.h>

extern const gkl_family gkl_gaussian_family;

static void expected(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                     const double *variance, gkl_site_terms out) {
  gkl_gaussian_family.expected(likelihood, rows, mean, variance, out);
}

static void tilted(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                   const double *variance, double power, gkl_site_terms out) {
  gkl_gaussian_family.tilted(likelihood, rows, mean, variance, power, out);
}

static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                          const double *variance, double *first, double *second) {
  gkl_gaussian_family.spread_slopes(likelihood, rows, mean, variance, first, second);
}

GKL_CLONES static void constants(const gkl_likelihood *likelihood, gkl_response rows, double *out) {
  gkl_log_time_constants(likelihood, rows, -GKL_LOG_SQRT_2PI, out);
}

GKL_CLONES static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                             double *curvature) {
  gkl_start_at_log_time(likelihood, rows, 1, eta, curvature);
}

static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  (void)trials;
  return mu * exp(gsl_ran_gaussian_ziggurat(random, likelihood->aux));
}

static double expected_cdf(const gkl_likelihood *likelihood, double y, double mean, double sd) {
  return y > 0 ? gkl_normal_cdf((log(y) - mean) / hypot(sd, likelihood->aux)) : 0;
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  return expected_cdf(likelihood, y, log(mu), 0);
}

static gkl_noise noise(const gkl_likelihood *likelihood) {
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
                                         .constants = constants,
                                         .start = start,
                                         .spread_slopes = spread_slopes,
                                         .draw = draw,
                                         .cdf = cdf,
                                         .noise = noise,
                                         .expected_cdf = expected_cdf};
