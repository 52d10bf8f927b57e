/* The functions of likelihood.h that describe a response, given eta or a normal for it. */
#include "sites/exponential.h"

GKL_CLONES static void exponentials(size_t count, const double *eta, double *response) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) response[i] = gkl_growth(eta[i]);
}

void gkl_inverse_link(const gkl_likelihood *likelihood, size_t count, const double *eta,
                      double *response) {
  if (likelihood->link_kind == GKL_LINK_BINARY)
    likelihood->family->inverse_link(count, eta, response);
  else if (likelihood->link_kind == GKL_LINK_LOG)
    exponentials(count, eta, response);
  else if (count > 0)
    memmove(response, eta, count * sizeof *eta);
}

GKL_CLONES static void lognormal_moments(size_t count, const double *mean, const double *variance,
                                         double *mu, double *spread) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) mu[i] = gkl_growth(mean[i] + 0.5 * variance[i]);
  if (!spread) return;
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    spread[i] = -expm1(-gkl_min(50, variance[i])) * gkl_growth(2 * (mean[i] + variance[i]));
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
      const double exact = -expm1(gkl_max(-50, 2 * once.value[i] - twice.value[i]));
      const double delta = gkl_min(1, variance[i] * once.slope[i] * once.slope[i]);
      const double tiny = variance[i] < 3e-8 ? 1 : 0;
      spread[i] = gkl_decay(twice.value[i]) * gkl_max(0, tiny * delta + (1 - tiny) * exact);
    }
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    mu[i] = (1 - rarer[i]) + (2 * rarer[i] - 1) * gkl_decay(once.value[i]) + 0 * mean[i];
}

void gkl_response_moments(const gkl_likelihood *likelihood, size_t count, const double *mean,
                          const double *variance, double *response_mean,
                          double *response_variance) {
  for (size_t first = 0; first < count; first += GKL_SITE_BLOCK) {
    const size_t size = count - first < GKL_SITE_BLOCK ? count - first : GKL_SITE_BLOCK;
    double mu[GKL_SITE_BLOCK], spread[GKL_SITE_BLOCK];
    const double *new_mean = mu, *new_variance = spread;
    if (likelihood->link_kind == GKL_LINK_BINARY) {
      binary_moments(likelihood, size, mean + first, variance + first, mu,
                     response_variance ? spread : NULL);
    } else if (likelihood->link_kind == GKL_LINK_LOG) {
      lognormal_moments(size, mean + first, variance + first, mu,
                        response_variance ? spread : NULL);
    } else {
      new_mean = mean + first;
      new_variance = variance + first;
    }
    memmove(response_mean + first, new_mean, size * sizeof *mu);
    if (response_variance) memmove(response_variance + first, new_variance, size * sizeof *mu);
  }
}

static double mean_given(const gkl_likelihood *likelihood, double eta) {
  double mu;
  gkl_inverse_link(likelihood, 1, &eta, &mu);
  return mu;
}

double gkl_site_draw(const gkl_likelihood *likelihood, gsl_rng *random, double eta, double trials) {
  if (likelihood->calls_host || isnan(eta)) return NAN;
  return likelihood->family->draw(likelihood, random, mean_given(likelihood, eta), trials);
}

double gkl_site_cdf(const gkl_likelihood *likelihood, double y, double eta, double trials) {
  if (likelihood->calls_host || isnan(eta) || isnan(y)) return NAN;
  if (isinf(y)) return y > 0;
  return likelihood->family->cdf(likelihood, y, mean_given(likelihood, eta), trials);
}

double gkl_site_variance(const gkl_likelihood *likelihood, double eta, double trials) {
  if (likelihood->calls_host) return NAN;
  return likelihood->family->variance(likelihood, mean_given(likelihood, eta), trials);
}
