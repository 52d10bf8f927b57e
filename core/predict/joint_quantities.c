/* What given values of a site's predictors imply. */
#include "predict/joint_rows.h"

enum { RUN = GKL_SITE_BLOCK };

size_t gkl_quantity_columns(const gkl_layout *layout, gkl_quantity quantity) {
  if (quantity == GKL_OF_LINK) return gkl_mean_copies(layout);
  return quantity == GKL_OF_RESPONSE && layout->categories > 0 ? layout->categories : 1;
}

static double zero_chance(const gkl_joint_likelihood *likelihood, const double *eta, size_t i) {
  const bool has_zeros = likelihood->count > 1 + (size_t)likelihood->has_spread;
  return has_zeros ? 1 / (1 + exp(-eta[i + (likelihood->count - 1) * RUN])) : 0;
}

/* The family of a row of weight 1 that is distributed as this one. */
static gkl_likelihood own_family(const gkl_joint_likelihood *likelihood, double weight,
                                 const double *eta, size_t i) {
  gkl_likelihood base = likelihood->base;
  if (likelihood->has_spread) base.aux = exp(base.spread_power * eta[i + RUN]);
  return gkl_at_precision(&base, weight);
}

double gkl_joint_cdf(const gkl_joint_likelihood *likelihood, double y, double weight,
                     const double *eta, size_t i) {
  const gkl_likelihood own = own_family(likelihood, weight, eta, i);
  const double zero = zero_chance(likelihood, eta, i);
  double mu;
  gkl_inverse_link(&own, 1, eta + i, &mu);
  return (y >= 0 ? zero : 0) + (1 - zero) * own.family->cdf(&own, y, mu, weight);
}

double gkl_joint_draw(const gkl_joint_likelihood *likelihood, gsl_rng *random, double weight,
                      const double *eta, size_t i) {
  const double zero = zero_chance(likelihood, eta, i);
  if (zero > 0 && gsl_rng_uniform(random) < zero) return 0;
  const gkl_likelihood own = own_family(likelihood, 1, eta, i);
  return gkl_site_draw(&own, random, eta[i], weight);
}

/* The mean or the variance of an observation, whose inverse link is `mu`. */
static double moment(const gkl_joint_likelihood *likelihood, bool is_variance, double weight,
                     double mu, const double *eta, size_t i) {
  const gkl_likelihood own = own_family(likelihood, weight, eta, i);
  const gkl_noise noise = gkl_noise_of(&own);
  const double zero = zero_chance(likelihood, eta, i), trials = own.has_trials ? weight : 1;
  const double mean = trials * ((1 + noise.excess) * mu + noise.shift);
  if (!is_variance) return (1 - zero) * mean;
  return (1 - zero) * (trials * (1 + (trials - 1) * noise.correlation) * noise.dispersion *
                           gkl_variance_function(noise, mu) +
                       zero * mean * mean);
}

static void of_number(const gkl_joint_likelihood *likelihood, gkl_quantity quantity,
                      gkl_response rows, const double *eta, double *out) {
  gkl_inverse_link(&likelihood->base, rows.count, eta, out);
  for (size_t i = 0; quantity != GKL_OF_CONDITIONAL && i < rows.count; i++) {
    const double weight = rows.weights ? rows.weights[i] : 1;
    if (quantity == GKL_OF_RESPONSE)
      out[i] *= 1 - zero_chance(likelihood, eta, i);
    else if (quantity == GKL_OF_ZERO)
      out[i] = zero_chance(likelihood, eta, i);
    else if (quantity == GKL_OF_SPREAD)
      out[i] = exp(eta[i + RUN]);
    else if (quantity == GKL_OF_OBSERVATION || quantity == GKL_OF_NOISE)
      out[i] = moment(likelihood, quantity == GKL_OF_NOISE, weight, out[i], eta, i);
    else
      out[i] = gkl_joint_cdf(likelihood,
                             rows.y[i] - (quantity == GKL_OF_BELOW && likelihood->base.is_discrete),
                             weight, eta, i);
  }
}

void gkl_quantity_at(const gkl_joint_likelihood *likelihood, gkl_quantity quantity,
                     gkl_response rows, const double *eta, double *out) {
  const bool is_multinomial = likelihood->categories > 0 && !likelihood->base.family;
  if (quantity == GKL_OF_LINK) {
    for (size_t a = 0; a < (is_multinomial ? likelihood->count : 1); a++)
      memcpy(out + a * RUN, eta + a * RUN, rows.count * sizeof *out);
  } else if (quantity == GKL_OF_LOG_LIK) {
    likelihood->family->at(likelihood, rows, eta, (gkl_joint_terms){RUN, .value = out});
  } else if (is_multinomial) {
    gkl_multinomial_probabilities(likelihood->count, rows.count, eta, RUN, out);
  } else if (likelihood->categories > 0) {
    likelihood->family->at(likelihood, rows, eta, (gkl_joint_terms){RUN, .value = out});

#pragma omp simd
    for (size_t i = 0; i < rows.count; i++) out[i] = gkl_exp_finite(out[i]);
  } else {
    of_number(likelihood, quantity, rows, eta, out);
  }
}
