#include "families/links.h"
#include "families/logistic.h"
#include "special/normal.h"

#include <gsl/gsl_math.h>

extern const gkl_family gkl_logit_family;

GKL_CLONES static void exponentials(const gkl_likelihood *likelihood, size_t count,
                                    const double *eta, double *mu) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < count; i++) mu[i] = gkl_exp(eta[i]);
}

GKL_CLONES static void lognormal_moments(const gkl_likelihood *likelihood, size_t count,
                                         const double *mean, const double *variance, double *mu,
                                         double *spread) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < count; i++) mu[i] = gkl_exp(mean[i] + 0.5 * variance[i]);
  if (!spread) return;
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    spread[i] = -expm1(-gkl_min(50, variance[i])) * gkl_exp(2 * (mean[i] + variance[i]));
}

GKL_CLONES static void logistics(const gkl_likelihood *likelihood, size_t count, const double *eta,
                                 double *mu) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < count; i++) mu[i] = gkl_logistic_at(eta[i], 0, 0).p;
}

GKL_CLONES static void normal_cdfs(const gkl_likelihood *likelihood, size_t count,
                                   const double *eta, double *probability) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < count; i++) probability[i] = gkl_normal_cdf(eta[i]);
}

GKL_CLONES static void gumbel_cdfs(const gkl_likelihood *likelihood, size_t count,
                                   const double *eta, double *probability) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < count; i++) probability[i] = -expm1(-gkl_exp_finite(gkl_min(4, eta[i])));
}

GKL_CLONES static void mirrored_gumbel_cdfs(const gkl_likelihood *likelihood, size_t count,
                                            const double *eta, double *probability) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    probability[i] = gkl_exp_finite(-gkl_exp_finite(gkl_min(7, -eta[i])));
}

static void cauchy_cdfs(const gkl_likelihood *likelihood, size_t count, const double *eta,
                        double *probability) {
  (void)likelihood;
  for (size_t i = 0; i < count; i++) probability[i] = atan2(1, -eta[i]) / M_PI;
}

/* E p and E p^2 are the normalisers of one trial's site, tilted to the powers 1 and 2. Taking the
 * rarer outcome keeps the digits of the variance. Below a variance of 3e-8 even those cancel, and
 * the delta method is the more accurate. */
GKL_CLONES static void binary_moments(const gkl_likelihood *likelihood, size_t count,
                                      const double *mean, const double *variance, double *mu,
                                      double *spread) {
  double rarer[GKL_SITE_BLOCK];
  gkl_block_terms once, twice;
#pragma omp simd
  for (size_t i = 0; i < count; i++) rarer[i] = mean[i] > 0 ? 0 : 1;
  const gkl_response rows = {count, rarer, NULL, NULL};
  gkl_site_tilted(likelihood, rows, mean, variance, 1, gkl_terms_in(&once));
  if (spread) {
    gkl_site_tilted(likelihood, rows, mean, variance, 2, gkl_terms_in(&twice));
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      const double exact = -expm1(gkl_min(gkl_max(-50, 2 * once.value[i] - twice.value[i]), 0));
      const double delta = gkl_min(variance[i] * once.slope[i] * once.slope[i], 1);
      const double tiny = variance[i] < 3e-8 ? 1 : 0;
      spread[i] = gkl_exp_finite(twice.value[i]) * gkl_max(0, tiny * delta + (1 - tiny) * exact);
    }
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    mu[i] = (1 - rarer[i]) + (2 * rarer[i] - 1) * gkl_exp_finite(once.value[i]) + 0 * mean[i];
}

/* The logit's moments by equal steps in z, which take the odds through a geometric series. The sums
 * are about the rarer outcome's probability at z = 0. False if a row is too wide for that. It
 * makes predictions 2 to 6 times faster on the Pima data, and on 30 of its rows. */
GKL_CLONES static bool logit_moments(size_t count, const double *mean, const double *variance,
                                     double *mu, double *spread) {
  double widest = 0, narrowest = INFINITY;
#pragma omp simd reduction(max : widest) reduction(min : narrowest)
  for (size_t i = 0; i < count; i++) {
    widest = gkl_max(fabs(mean[i]) < 500 ? variance[i] : INFINITY, widest);
    narrowest = gkl_min(variance[i], narrowest);
  }
  if (!(widest < 25 && narrowest > 1e-12)) return false;
  const double sd = sqrt(widest), step = 1 / sqrt(1.4 + 1.3 * widest);
  const int half = (int)ceil((6.3 + (spread ? 2 : 1) * sd) / step);
  double odds[GKL_SITE_BLOCK], factor[GKL_SITE_BLOCK], middle[GKL_SITE_BLOCK];
  double first[GKL_SITE_BLOCK], second[GKL_SITE_BLOCK];
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double stride = step * sqrt(variance[i]), centre = gkl_exp_finite(-fabs(mean[i]));
    odds[i] = gkl_exp_finite(-fabs(mean[i]) - half * stride);
    factor[i] = gkl_exp_finite(stride);
    middle[i] = centre / (1 + centre);
    first[i] = second[i] = 0;
  }
  for (int k = -half; k <= half; k++) {
    const double weight = step * GKL_INV_SQRT_2PI * gkl_exp_finite(-0.5 * step * step * k * k);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      const double gap = odds[i] / (1 + odds[i]) - middle[i];
      first[i] += weight * gap;
      second[i] += weight * gap * gap;
      odds[i] *= factor[i];
    }
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    mu[i] = (mean[i] > 0 ? 1 : 0) + (mean[i] > 0 ? -1 : 1) * (middle[i] + first[i]);
  for (size_t i = 0; spread && i < count; i++) spread[i] = second[i] - first[i] * first[i];
  return true;
}

/* The family need not be the binomial, whose sites the moments come from. */
static void logistic_moments(const gkl_likelihood *likelihood, size_t count, const double *mean,
                             const double *variance, double *mu, double *spread) {
  if (logit_moments(count, mean, variance, mu, spread)) return;
  const gkl_likelihood logit = gkl_new_likelihood(likelihood->context, &gkl_logit_family);
  binary_moments(&logit, count, mean, variance, mu, spread);
}

static double logit(double p) { return log(p / (1 - p)); }

const gkl_link gkl_log_link = {exponentials, lognormal_moments, log, NAN};
const gkl_link gkl_logit_link = {logistics, logistic_moments, logit, M_PI / 3 * M_PI};
const gkl_link gkl_probit_link = {normal_cdfs, binary_moments, NULL, 1};
const gkl_link gkl_cloglog_link = {gumbel_cdfs, binary_moments, NULL, M_PI / 6 * M_PI};
const gkl_link gkl_loglog_link = {mirrored_gumbel_cdfs, binary_moments, NULL, M_PI / 6 * M_PI};
const gkl_link gkl_cauchit_link = {cauchy_cdfs, binary_moments, NULL, INFINITY};
