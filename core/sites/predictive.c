/* The functions of likelihood.h that describe a response, given eta or a normal for it. */
#include "sites/family.h"

bool gkl_has_response_scale(const gkl_likelihood *likelihood) {
  return !likelihood->callbacks || likelihood->callbacks->inverse_link;
}

bool gkl_has_distribution(const gkl_likelihood *likelihood) { return likelihood->family->cdf; }

void gkl_inverse_link(const gkl_likelihood *likelihood, size_t count, const double *eta,
                      double *response) {
  if (likelihood->family->link)
    likelihood->family->link->inverse(likelihood, count, eta, response);
  else if (count > 0)
    memmove(response, eta, count * sizeof *eta);
}

void gkl_response_moments(const gkl_likelihood *likelihood, size_t count, const double *mean,
                          const double *variance, double *response_mean,
                          double *response_variance) {
  const gkl_link *link = likelihood->family->link;
  for (size_t first = 0; first < count; first += GKL_SITE_BLOCK) {
    const size_t size = count - first < GKL_SITE_BLOCK ? count - first : GKL_SITE_BLOCK;
    double mu[GKL_SITE_BLOCK], spread[GKL_SITE_BLOCK];
    if (link)
      link->moments(likelihood, size, mean + first, variance + first, mu,
                    response_variance ? spread : NULL);
    memmove(response_mean + first, link ? mu : mean + first, size * sizeof *mu);
    if (response_variance)
      memmove(response_variance + first, link ? spread : variance + first, size * sizeof *mu);
  }
}

gkl_likelihood gkl_at_precision(const gkl_likelihood *likelihood, double precision) {
  gkl_likelihood scaled = *likelihood;
  if (scaled.has_precisions && precision != 1)
    scaled.aux *= pow(precision, -0.5 * scaled.spread_power);
  return scaled;
}

gkl_noise gkl_noise_of(const gkl_likelihood *likelihood) {
  return likelihood->family->noise(likelihood);
}

double gkl_unit_deviance(const gkl_likelihood *likelihood, double y, double mu) {
  return likelihood->family->deviance(likelihood, y, mu);
}

double gkl_squared_error(const gkl_likelihood *likelihood, double y, double mu) {
  (void)likelihood;
  return (y - mu) * (y - mu);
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
  for (size_t first = 0; first < count; first += GKL_SITE_BLOCK) {
    const size_t size = count - first < GKL_SITE_BLOCK ? count - first : GKL_SITE_BLOCK;
    double mu[GKL_SITE_BLOCK];
    gkl_inverse_link(likelihood, size, eta + first, mu);
    for (size_t i = first; i < first + size; i++)
      if (!isnan(eta[i]))
        eta[i] = draw_one(likelihood, random, mu[i - first], weights ? weights[i] : 1);
  }
}
