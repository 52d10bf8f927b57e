#include "families/counts.h"
#include "families/stirling.h"
#include "special/extremes.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

/* GSL draws counts as unsigned integers. Past this size a rounded normal serves. */
static const double LARGEST_EXACT_DRAW = 2e9;
/* GSL's incomplete gamma and beta functions lose their way past these sizes. */
static const double LARGEST_GAMMA_SHAPE = 1e5, LARGEST_BETA_SHAPE = 1e4;

double gkl_gamma_draw(gsl_rng *random, double shape, double mu) {
  return gkl_scale(gsl_ran_gamma(random, shape, 1 / shape), mu);
}

double gkl_poisson_draw(gsl_rng *random, double mu) {
  if (mu < LARGEST_EXACT_DRAW) return gsl_ran_poisson(random, mu);
  return isfinite(mu) ? round(mu + gsl_ran_gaussian_ziggurat(random, sqrt(mu))) : mu;
}

/* x - log(1 + x) */
static double log_gap(double x) { return gkl_max(0, x - log1p(x)); }

/* The saddlepoint approximation Phi(w) + phi(w) (1 / w - 1 / u) of Lugannani and Rice. `centre` is
 * the limit of 1 / w - 1 / u at w = 0. */
static double saddlepoint_cdf(double deviance, double u, double centre) {
  const double w = copysign(sqrt(2 * deviance), u);
  return gkl_normal_cdf(w) + gkl_normal_pdf(w) * (fabs(u) < 0.05 ? centre : 1 / w - 1 / u);
}

double gkl_gamma_cdf(double x, double shape, bool upper) {
  if (x <= 0 || x == INFINITY) return (x > 0) != upper;
  if (shape < LARGEST_GAMMA_SHAPE)
    return upper ? gsl_cdf_gamma_Q(x, shape, 1) : gsl_cdf_gamma_P(x, shape, 1);
  const double gap = x / shape - 1, root = upper ? -sqrt(shape) : sqrt(shape);
  return saddlepoint_cdf(shape * log_gap(gap), gap * root, 1 / (3 * root));
}

double gkl_beta_cdf(double x, double rest, double a, double b) {
  if (x <= 0 || rest <= 0) return x > 0;
  if (gkl_min(a, b) > LARGEST_BETA_SHAPE) {
    const double gap = b * x - a * rest, root = sqrt(a * b / (a + b));
    return saddlepoint_cdf(a * log_gap(gap / a) + b * log_gap(-gap / b), gap / root,
                           (b - a) / (3 * (a + b) * root));
  }
  /* With one shape far the larger, -log(1 - x) or -log(x) is nearly a gamma variable. */
  if (b > 1e3 * (a + 10)) return gkl_gamma_cdf(log1p(x / rest) * (b + (a - 1) / 2), a, false);
  if (a > 1e3 * (b + 10)) return gkl_gamma_cdf(log1p(rest / x) * (a + (b - 1) / 2), b, true);
  return x < 0.5 ? gsl_cdf_beta_P(x, a, b) : gsl_cdf_beta_Q(rest, b, a);
}

GKL_CLONES static void log_choose_rows(gkl_response rows, double *constants) {
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    constants[i] = gkl_log_choose(rows.y[i], rows.weights[i] - rows.y[i]);
}

void gkl_binomial_constants(const gkl_likelihood *likelihood, gkl_response rows,
                            double *constants) {
  (void)likelihood;
  if (rows.weights != gkl_block_of_ones())
    log_choose_rows(rows, constants);
  else
    gkl_fill(constants, rows.count, 0);
}

double gkl_binomial_draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu,
                         double trials) {
  if (trials == 1) return gsl_rng_uniform(random) < mu;
  if (trials < LARGEST_EXACT_DRAW) return gsl_ran_binomial(random, mu, (unsigned)trials);
  if (mu > 0.5) return trials - gkl_binomial_draw(likelihood, random, 1 - mu, trials);
  if (mu < 1e-5) return gkl_poisson_draw(random, trials * mu);
  return round(trials * mu + gsl_ran_gaussian_ziggurat(random, sqrt(trials * mu * (1 - mu))));
}

double gkl_binomial_cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)likelihood;
  if (y < 0 || y >= trials) return y >= trials;
  return trials == 1 ? 1 - mu : gkl_beta_cdf(1 - mu, mu, trials - floor(y), floor(y) + 1);
}

gkl_noise gkl_binomial_noise(const gkl_likelihood *likelihood) {
  (void)likelihood;
  return (gkl_noise){.dispersion = 1, .linear = 1, .square = -1};
}

double gkl_poisson_deviance(double y, double mu) {
  return 2 * (y > 0 ? y * log(y / mu) - (y - mu) : mu);
}

double gkl_binomial_deviance(const gkl_likelihood *likelihood, double y, double mu) {
  (void)likelihood;
  return gkl_poisson_deviance(y, mu) + gkl_poisson_deviance(1 - y, 1 - mu);
}
