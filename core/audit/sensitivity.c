#include "audit/sensitivity.h"
#include "audit/sensitivity_response.h"
#include "base/simd.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

enum { MOST_COEFFICIENTS = 4000 }; /* a round limit: each square matrix then takes 128 MB */
/* Below this share of the precision, what the prior leaves over is rounding; or, where the prior is
 * a site, the tolerance of the fit. Both are round safety margins. */
static const double LEAST_SHARE = 1e-11, LEAST_SITE_SHARE = 1e-4;

/* Divides the prior out of the posterior's mean and sd. In a sharp conflict, an unknown spread can
 * leave the posterior as wide as the prior; the average over the spread then stands in. */
static void divide_prior(const gkl_response_row *row, bool is_unidentified_site,
                         gkl_sensitivity_row *out) {
  double slope = -row->prior_slope, curvature = 1 / row->variance - row->prior_curvature;
  if (curvature < 0.5 * row->rest_curvature || row->is_rest_summed) {
    slope = row->rest_slope;
    curvature = row->rest_curvature;
  }
  const double share = gkl_min(curvature, row->rest_curvature) * row->variance;
  const bool is_bump = share > (is_unidentified_site ? LEAST_SITE_SHARE : LEAST_SHARE);
  out->lik_mean = is_bump ? row->mean + slope / curvature : gkl_missing();
  out->lik_sd = is_bump ? 1 / sqrt(curvature) : INFINITY;
  out->kl = INFINITY;
  if (is_bump)
    gkl_closed("kl_normal", 1, 4,
               (const double *[]){&out->mean, &out->sd, &out->lik_mean, &out->lik_sd},
               (double *[]){&out->kl});
}

/* The chance of data so far from the prior. Under a heavy-tailed prior, its tail is averaged over
 * the data's normal error by the trapezium rule, out to where that has 2e-9 of its mass left. */
static double agreement(const gkl_prior *prior, size_t j, const gkl_sensitivity_row *out) {
  enum { REACH = 6, PER_SD = 16 };
  const double gap = fabs(out->lik_mean - prior->location[j]);
  if (prior->kind[j] == GKL_PRIOR_NORMAL)
    return 2 * gsl_cdf_ugaussian_Q(gap / hypot(prior->scale[j], out->lik_sd));
  double tail = 0;
  for (int k = -REACH * PER_SD; k <= REACH * PER_SD; k++) {
    const double error = (double)k / PER_SD, t = (gap - error * out->lik_sd) / prior->scale[j];
    tail += gsl_ran_ugaussian_pdf(error) / PER_SD *
            (prior->kind[j] == GKL_PRIOR_LAPLACE ? gsl_cdf_laplace_Q(t, 1)
                                                 : gsl_cdf_tdist_Q(t, prior->df[j]));
  }
  return 2 * tail;
}

/* A joint verdict replaces a milder one. The distance is that of normals, so it shows a conflict
 * only if all the priors are normal. */
static void judge_jointly(const gkl_direction *direction, const gkl_prior *prior,
                          gkl_sensitivity_row *out) {
  out->direction = NULL;
  if (!direction) return;
  bool conflicts = 2 * gsl_cdf_ugaussian_Q(direction->distance) < GKL_CONFLICT_PROBABILITY;
  for (size_t k = 0; k < direction->count; k++)
    conflicts = conflicts && prior->kind[direction->members[k]] == GKL_PRIOR_NORMAL;
  const gkl_verdict verdict = conflicts ? GKL_JOINT_CONFLICT : GKL_JOINT_DOMINANCE;
  if (verdict < out->verdict) return;
  out->verdict = verdict;
  out->direction = direction;
}

static gkl_verdict fill_row(const gkl_response_row *row, const gkl_prior *prior, size_t j,
                            gkl_sensitivity_row *out) {
  out->mean = out->lik_mean = row->mean;
  out->sd = out->lik_sd = sqrt(row->variance);
  if (prior->kind[j] == GKL_PRIOR_FLAT) {
    out->kl = out->d_mean = out->d_sd = 0;
    out->d_evidence = gkl_missing();
    return row->is_identified ? GKL_DATA_DOMINATE : GKL_UNIDENTIFIED;
  }
  out->d_mean = row->d_mean;
  out->d_sd = 0.5 * row->d_variance / out->sd;
  out->d_evidence = row->d_evidence;
  divide_prior(row, !row->is_identified && prior->kind[j] != GKL_PRIOR_NORMAL, out);
  if (!row->is_identified) return GKL_UNIDENTIFIED;
  if (isinf(out->lik_sd)) return GKL_PRIOR_DOMINATES;
  if (agreement(prior, j, out) < GKL_CONFLICT_PROBABILITY) return GKL_CONFLICT;
  /* For Gaussian sites these two shares are equal. On separated data only the second is large. */
  const double share = gkl_max(row->prior_curvature * row->variance, row->growth);
  return share > GKL_DOMINANT_SHARE || out->kl > GKL_DOMINANT_KL ? GKL_PRIOR_DOMINATES
                                                                 : GKL_DATA_DOMINATE;
}

void gkl_require_few_coefficients(gkl_context *context, size_t size) {
  if (size > MOST_COEFFICIENTS)
    gkl_fail(
        context, GKL_TOO_LARGE, "fit",
        "`fit` has %zu coefficients. Their sensitivity needs the whole covariance, so the limit "
        "is %d.",
        size, MOST_COEFFICIENTS);
}

static void require_support(gkl_context *context, const gkl_posterior *posterior,
                            const gkl_model *model) {
  const double size = (double)posterior->size;
  gkl_require_few_coefficients(context, posterior->size);
  double rows = 0;
  for (size_t b = 0; b < model->block_count; b++)
    if (!model->blocks[b].likelihood.is_gaussian) rows += (double)model->blocks[b].design.rows;
  gkl_require_memory(context, rows * (size + 5) + 25 * size * size, "fit",
                     "The sensitivity needs a dense copy of the design.");
  if (!posterior->converged)
    gkl_warn(context, "convergence", "`fit` did not converge, so its sensitivity may be wrong.");
}

gkl_sensitivity_row *gkl_sensitivity(gkl_context *context, const gkl_posterior *posterior,
                                     gkl_model *model) {
  require_support(context, posterior, model);
  const gkl_response_row *responses = gkl_prior_response(context, posterior, model);
  gkl_sensitivity_row *rows = gkl_alloc(context, posterior->size, sizeof *rows);
  for (size_t j = 0; j < posterior->size; j++) {
    rows[j].verdict = fill_row(&responses[j], &posterior->prior, j, &rows[j]);
    judge_jointly(responses[j].direction, &posterior->prior, &rows[j]);
  }
  return rows;
}
