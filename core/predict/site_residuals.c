#include "predict/site_residuals.h"
#include "sites/family.h"

enum { MOST_STEPS = 100 };

typedef struct {
  double value, slope, curvature;
} point;

static point site_at(const gkl_likelihood *likelihood, gkl_response row, double eta) {
  point at;
  gkl_site_at(likelihood, row, &eta, (gkl_site_terms){&at.value, &at.slope, &at.curvature});
  return at;
}

/* The highest f. A row that is open on one side can be made certain; any other is climbed by
 * Newton's method, with steps that halve while they fail. */
static double saturated(const gkl_likelihood *likelihood, gkl_response row) {
  if (row.censoring && !isfinite(row.censoring->upper - row.censoring->lower)) return 0;
  double eta, information, share = 1;
  gkl_site_start(likelihood, row, &eta, &information);
  point best = site_at(likelihood, row, eta);
  for (int k = 0; k < MOST_STEPS; k++) {
    const double step = share * best.slope / (best.curvature > 0 ? best.curvature : information);
    if (!(step * best.slope > 1e-13)) break;
    const point next = site_at(likelihood, row, eta + step);
    const bool is_higher = next.value > best.value;
    if (is_higher) best = next, eta += step;
    share = is_higher ? 1 : share / 2;
  }
  return best.value;
}

/* As survreg's, with the spread in it, and the sign of the way that the row pulls eta. */
static double deviance_residual(const gkl_likelihood *likelihood, gkl_response row, double mu) {
  const gkl_link *link = likelihood->family->link;
  const point at = site_at(likelihood, row, link ? link->forward(mu) : mu);
  return copysign(sqrt(2 * gkl_max(0, saturated(likelihood, row) - at.value)), at.slope);
}

static double pearson_residual(const gkl_likelihood *likelihood, gkl_response row, double mu) {
  const gkl_noise noise = gkl_noise_of(likelihood);
  const double trials = row.weights ? *row.weights : 1;
  const double variance = trials * noise.dispersion * gkl_variance_function(noise, mu) *
                          (1 + (trials - 1) * noise.correlation);
  return variance > 0 && isfinite(variance)
             ? (*row.y - trials * (1 + noise.excess) * mu) / sqrt(variance)
             : 0;
}

bool gkl_find_site_residuals(gkl_context *context, gkl_residual_type type,
                             const gkl_likelihood *likelihood, gkl_response response,
                             const double *frequency, double *residual) {
  if (type == GKL_RESPONSE_RESIDUAL || !gkl_has_distribution(likelihood) ||
      (likelihood->family->deviance && !response.censoring))
    return false;
  if (type == GKL_PEARSON_RESIDUAL && response.censoring)
    gkl_fail(context, GKL_UNSUPPORTED, "type",
             "A censored response has no Pearson residuals. Ask for the `type` \"deviance\".");
  for (size_t i = 0; i < response.count; i++) {
    const double copies = frequency ? frequency[i] : 1;
    const double own = (type == GKL_PEARSON_RESIDUAL ? pearson_residual : deviance_residual)(
        likelihood, gkl_response_rows(response, i, 1), residual[i]);
    residual[i] = copies > 0 ? sqrt(copies) * own : 0;
  }
  return true;
}
