#include "families/links.h"
#include "families/logistic.h"
#include "special/normal.h"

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
  const gkl_response rows = {count, rarer, NULL};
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

/* The family need not be the binomial, whose sites the moments come from. */
static void logistic_moments(const gkl_likelihood *likelihood, size_t count, const double *mean,
                             const double *variance, double *mu, double *spread) {
  const gkl_likelihood logit = gkl_new_likelihood(likelihood->context, &gkl_logit_family);
  binary_moments(&logit, count, mean, variance, mu, spread);
}

const gkl_link gkl_log_link = {exponentials, lognormal_moments};
const gkl_link gkl_logit_link = {logistics, logistic_moments};
const gkl_link gkl_probit_link = {normal_cdfs, binary_moments};
const gkl_link gkl_cloglog_link = {gumbel_cdfs, binary_moments};
