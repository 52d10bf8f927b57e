/* The functions of likelihood.h that describe a response, given eta or a normal for it. */
#include "families/custom.h"
#include "families/exponential.h"

GKL_CLONES static void exponentials(size_t count, const double *eta, double *response) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) response[i] = gkl_exp(eta[i]);
}

void gkl_inverse_link(const gkl_likelihood *likelihood, size_t count, const double *eta,
                      double *response) {
  if (likelihood->link_kind == GKL_LINK_BINARY)
    likelihood->family->inverse_link(count, eta, response);
  else if (likelihood->link_kind == GKL_LINK_LOG)
    exponentials(count, eta, response);
  else if (likelihood->calls_host)
    gkl_call_inverse_link(likelihood, count, eta, response);
  else if (count > 0)
    memmove(response, eta, count * sizeof *eta);
}

GKL_CLONES static void lognormal_moments(size_t count, const double *mean, const double *variance,
                                         double *mu, double *spread) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) mu[i] = gkl_exp(mean[i] + 0.5 * variance[i]);
  if (!spread) return;
#pragma omp simd
  for (size_t i = 0; i < count; i++)
    spread[i] = -expm1(-gkl_min(50, variance[i])) * gkl_exp(2 * (mean[i] + variance[i]));
}

/* The logit's moments by equal steps in z, which take the odds through a geometric series. The sums
 * are about the rarer outcome's probability at z = 0. False if a row is too wide for that. */
GKL_INLINE bool logit_moments(size_t count, const double *mean, const double *variance, double *mu,
                              double *spread) {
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

/* E p and E p^2 are the normalisers of one trial's site, tilted to the powers 1 and 2. Taking the
 * rarer outcome keeps the digits of the variance. Below a variance of 3e-8 even those cancel, and
 * the delta method is the more accurate. */
GKL_CLONES static void binary_moments(const gkl_likelihood *likelihood, size_t count,
                                      const double *mean, const double *variance, double *mu,
                                      double *spread) {
  if (likelihood->family == &gkl_logit_family && logit_moments(count, mean, variance, mu, spread))
    return;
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
    } else if (likelihood->calls_host) {
      gkl_custom_moments(likelihood, size, mean + first, variance + first, mu, spread);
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

double gkl_site_draw(const gkl_likelihood *likelihood, gsl_rng *random, double eta, double weight) {
  gkl_site_draws(likelihood, random, 1, &weight, &eta);
  return eta;
}

static double draw_one(const gkl_likelihood *likelihood, gsl_rng *random, double mu,
                       double weight) {
  if (weight == 1) return likelihood->family->draw(likelihood, random, mu, 1);
  const gkl_likelihood scaled = gkl_at_precision(likelihood, weight);
  return isnan(weight) ? NAN : likelihood->family->draw(&scaled, random, mu, weight);
}

void gkl_site_draws(const gkl_likelihood *likelihood, gsl_rng *random, size_t count,
                    const double *weights, double *eta) {
  if (likelihood->calls_host) gkl_fill(eta, count, NAN);
  for (size_t first = 0; !likelihood->calls_host && first < count; first += GKL_SITE_BLOCK) {
    const size_t size = count - first < GKL_SITE_BLOCK ? count - first : GKL_SITE_BLOCK;
    double mu[GKL_SITE_BLOCK];
    gkl_inverse_link(likelihood, size, eta + first, mu);
    for (size_t i = first; i < first + size; i++)
      if (!isnan(eta[i]))
        eta[i] = draw_one(likelihood, random, mu[i - first], weights ? weights[i] : 1);
  }
}

double gkl_site_cdf(const gkl_likelihood *likelihood, double y, double eta, double weight) {
  if (likelihood->calls_host || isnan(eta) || isnan(y)) return NAN;
  if (isinf(y)) return y > 0;
  const gkl_likelihood scaled = gkl_at_precision(likelihood, weight);
  return likelihood->family->cdf(&scaled, y, mean_given(likelihood, eta), weight);
}

double gkl_site_variance(const gkl_likelihood *likelihood, double eta, double weight) {
  if (likelihood->calls_host) return NAN;
  const gkl_likelihood scaled = gkl_at_precision(likelihood, weight);
  return likelihood->family->variance(&scaled, mean_given(likelihood, eta), weight);
}
