#include "audit/sensitivity_terms.h"
#include "linalg/blas.h"
#include "model/assemble.h"
#include "posterior/marginal.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

gkl_sensitivity_row *gkl_population_sensitivity(gkl_context *context,
                                                const gkl_posterior *posterior) {
  const size_t size = gkl_population_size(posterior);
  gkl_require_few_coefficients(context, size);
  const gkl_posterior *part = gkl_population_marginal(context, posterior);
  if (!part) gkl_fail(context, GKL_NUMERIC, "fit", "The covariance of `fit` is singular.");
  const gkl_posterior marginal = {.size = size,
                                  .count = part->count,
                                  .weight = part->weight,
                                  .mean = part->mean,
                                  .factor = part->factor,
                                  .converged = part->converged,
                                  .ep_power = part->ep_power,
                                  .settings = part->settings,
                                  .prior = part->prior};
  /* Gaussian sites answer no change, so the analysis needs none of their rows. */
  const gkl_block none = {{0, size, .dense = part->mean},
                          .likelihood = gkl_named_likelihood(context, "gaussian", NAN, 1)};
  return gkl_sensitivity(context, &marginal, gkl_new_model(context, &none, 1, &posterior->prior));
}

/* The prior's mass above theta, by the midpoint rule. A Cauchy tail has e^-20 of it further out. */
static double prior_mass_above(gkl_hyperprior prior, double theta) {
  enum { REACH = 20, PER_UNIT = 50 };
  double mass = 0;
  for (int k = 0; k < REACH * PER_UNIT; k++)
    mass += exp(gkl_log_hyperprior(prior, theta + (k + 0.5) / PER_UNIT)) / PER_UNIT;
  return mass;
}

/* Stretching a prior shifts it in theta, so the change in any expectation is its covariance with
 * minus the prior's slope. The sums are over even normal scores. */
gkl_sensitivity_row gkl_sd_sensitivity(gkl_context *context, const gkl_hyper_posterior *sd) {
  enum { REACH = 5, PER_SD = 20, COUNT = 2 * REACH * PER_SD + 1 };
  const gkl_hyperprior prior = sd->about.prior;
  const bool is_flat = prior.kind == GKL_CUT_FLAT;
  double *value = gkl_doubles(context, COUNT, 3), *weight = value + COUNT, *gain = weight + COUNT;
  for (int k = 0; k < COUNT; k++) {
    const double score = (double)k / PER_SD - REACH;
    double curvature;
    weight[k] = gsl_ran_ugaussian_pdf(score) / PER_SD;
    value[k] = gkl_hyper_quantile(sd, gsl_cdf_ugaussian_P(score));
    gain[k] = is_flat ? 0 : -gkl_hyperprior_slope(prior, log(value[k]), &curvature);
  }
  gkl_sensitivity_row row = {gkl_missing(), gkl_missing(), gkl_missing(),
                             .d_evidence = gkl_dot(COUNT, weight, gain),
                             .mean = gkl_dot(COUNT, weight, value)};
  double variance = 0, d_variance = 0;
  for (int k = 0; k < COUNT; k++) {
    const double gap = value[k] - row.mean, change = weight[k] * (gain[k] - row.d_evidence);
    variance += weight[k] * gap * gap;
    row.d_mean += change * gap;
    d_variance += change * gap * gap;
  }
  row.sd = sqrt(variance);
  row.d_sd = 0.5 * d_variance / row.sd;
  if (is_flat)
    row.d_evidence = gkl_missing();
  else if (prior_mass_above(prior, log(value[COUNT / 2])) < GKL_CONFLICT_PROBABILITY)
    row.verdict = GKL_CONFLICT;
  else if (row.d_sd > GKL_DOMINANT_SHARE * row.sd ||
           0.5 * row.d_mean * row.d_mean > GKL_DOMINANT_KL * variance)
    row.verdict = GKL_PRIOR_DOMINATES;
  return row;
}
