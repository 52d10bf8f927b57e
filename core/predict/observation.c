#include "base/simd.h"
#include "predict/large_counts.h"
#include "predict/noise.h"
#include "predict/quantile_search.h"

#include <string.h>

enum { BLOCK = GKL_MIXTURE_BLOCK, LANES = GKL_COUNT_LANES };

typedef struct {
  size_t first, count;
  const double *weights;
  const gkl_normal_mixtures *eta;
  double *bounds[2];
  double centre[BLOCK], sd[BLOCK]; /* of eta, over all nodes */
  double expanded[2][BLOCK];       /* bounds of counts, or NaN where the short cut fails */
  bool is_wanted[BLOCK];
} block;

static const gkl_cdf_patches *patches_of(const gkl_quantile_search *self, int bound) {
  const gkl_noise_tables *tables = self->tables;
  return tables && tables->is_filled && tables->patches[bound].count > 0 ? tables->patches + bound
                                                                         : NULL;
}

/* Rows beyond the surfaces are searched for. Standardised, one's quantile starts the next one's. */
static void bound_continuous(gkl_quantile_search *self, const block *at) {
  const gkl_likelihood *typical = &self->typical;
  for (int k = 0; k < 2; k++) {
    const gkl_cdf_patches *patches = patches_of(self, k);
    if (patches)
      gkl_surface_quantiles(patches, at->eta, k ? 1 - self->tail : self->tail, self->room,
                            at->bounds[k]);
    double score = (2 * k - 1) * self->score, standard_run = 1;
    for (size_t i = 0; i < at->count; i++) {
      if (!at->is_wanted[i] || (patches && !isnan(at->bounds[k][i]))) continue;
      const gkl_likelihood own = gkl_at_precision(typical, at->weights[i]);
      const double spread = hypot(at->sd[i], 1.2 * gkl_noise_scale(&own));
      self->precision = at->weights[i];
      self->steepness = gkl_noise_steepness(&own);
      double run = standard_run * spread;
      self->row = at->first + i;
      at->bounds[k][i] = gkl_find_quantile(self, 2 * k - 1, at->centre[i] + score * spread, &run);
      if (!isfinite(at->bounds[k][i])) continue;
      score = (at->bounds[k][i] - at->centre[i]) / spread;
      standard_run = run / spread;
    }
    gkl_inverse_link(typical, at->count, at->bounds[k], at->bounds[k]);
  }
}

static void sum_rows(const gkl_quantile_search *self, const block *at, size_t rule,
                     const size_t *rows, size_t count) {
  for (size_t done = 0; done < count; done += LANES) {
    gkl_count_lanes lanes;
    for (size_t l = 0; l < LANES; l++) {
      const size_t i = rows[done + l < count ? done + l : done];
      lanes.row[l] = at->first + i;
      lanes.trials[l] = at->weights[i];
      lanes.top[l] = isnan(at->expanded[1][i]) ? 1 - self->tail : self->tail;
    }
    gkl_sum_counts(self->marginals, &self->rules[rule], self->tail, self->room, &lanes);
    for (size_t l = 0; l < LANES; l++) {
      const size_t i = lanes.row[l] - at->first;
      const bool is_summed = isnan(lanes.upper[l]) || isnan(at->expanded[1][i]);
      at->bounds[0][i] = lanes.lower[l];
      at->bounds[1][i] = is_summed ? lanes.upper[l] : at->expanded[1][i];
    }
  }
}

static void expand_counts(const gkl_quantile_search *self, block *at) {
  for (size_t i = 0; i < at->count; i++) at->expanded[0][i] = at->expanded[1][i] = NAN;
  const bool is_binomial = self->typical.link_kind == GKL_LINK_BINARY;
  const bool is_negbin = self->typical.aux_name != NULL;
  if (is_binomial ? strcmp(self->typical.link, "logit") != 0
                  : !gkl_has_large_counts(at->centre, at->count))
    return;
  if (is_negbin ? !patches_of(self, 0) || !patches_of(self, 1) : at->eta->nodes > 1) return;
  for (int k = 0; k < 2; k++) {
    const double score = (2 * k - 1) * self->score;
    if (is_negbin)
      gkl_negbin_quantiles(patches_of(self, k), at->eta, k ? 1 - self->tail : self->tail, score,
                           self->room, at->expanded[k]);
    else
      gkl_expand_counts(at->eta, is_binomial ? at->weights : NULL, score, at->expanded[k]);
  }
}

/* Large counts are expanded, and small ones summed in groups that share a rule. The rest are
 * searched for. */
static void bound_counts(gkl_quantile_search *self, block *at) {
  const bool is_binomial = self->typical.link_kind == GKL_LINK_BINARY;
  const gkl_noise noise = gkl_noise_of(&self->typical);
  double mu[2][BLOCK], steepness[BLOCK];
  expand_counts(self, at);
  for (int k = 0; k < 2; k++) {
    for (size_t i = 0; i < at->count; i++)
      mu[k][i] = at->centre[i] + (2 * k - 1) * self->score * at->sd[i];
    gkl_inverse_link(&self->typical, at->count, mu[k], mu[k]);
  }
#pragma omp simd
  for (size_t i = 0; i < at->count; i++)
    steepness[i] = sqrt(1 + (is_binomial ? at->weights[i] : 1 / (1 / mu[1][i] + noise.square)));
  size_t groups[GKL_CDF_RULES][BLOCK], sizes[GKL_CDF_RULES] = {0};
  for (size_t i = 0; i < at->count; i++) {
    if (!at->is_wanted[i]) continue;
    if (!isnan(at->expanded[0][i] + at->expanded[1][i])) {
      for (int k = 0; k < 2; k++) at->bounds[k][i] = at->expanded[k][i];
      continue;
    }
    const size_t rule = gkl_rule_for(self, at->sd[i] * steepness[i]);
    at->bounds[1][i] = NAN;
    const bool needs_lower_only = self->typical.aux_name && !isnan(at->expanded[1][i]);
    if (rule < GKL_CDF_RULES && (needs_lower_only || at->weights[i] * mu[1][i] < GKL_LONGEST_SUM))
      groups[rule][sizes[rule]++] = i;
  }
  for (size_t rule = 0; rule < GKL_CDF_RULES; rule++)
    sum_rows(self, at, rule, groups[rule], sizes[rule]);
  for (size_t i = 0; i < at->count; i++) {
    if (!isnan(at->bounds[1][i])) continue;
    self->row = at->first + i;
    self->trials = at->weights[i];
    self->steepness = steepness[i];
    for (int k = 0; k < 2; k++) {
      const double mean = at->weights[i] * mu[k][i];
      const double sd = sqrt(mean * (noise.linear + noise.square * mu[k][i]));
      double run = 1 + sd + mean * gkl_min(at->sd[i], 1);
      at->bounds[k][i] = !isnan(at->expanded[k][i])
                             ? at->expanded[k][i]
                             : gkl_find_quantile(self, 2 * k - 1, mean + (2 * k - 1) * sd, &run);
    }
  }
}

void gkl_observation_bounds(gkl_quantile_search *self, size_t first, const gkl_normal_mixtures *eta,
                            const double *weights, double *lower, double *upper) {
  const bool is_binomial = self->typical.link_kind == GKL_LINK_BINARY;
  block at = {first, eta->count, weights, eta, .bounds = {lower, upper}};
  bool has_work = false;
  for (size_t i = 0; i < at.count; i++) {
    const double size = self->marginals->mean[first + i] + self->marginals->variance[first + i];
    at.is_wanted[i] = isfinite(size) && !(is_binomial && weights[i] == 1);
    has_work |= at.is_wanted[i];
  }
  if (!has_work) return;
  gkl_mixture_moments(eta, at.centre, at.sd);
#pragma omp simd
  for (size_t i = 0; i < at.count; i++) at.sd[i] = sqrt(at.sd[i]);
  if (self->is_discrete)
    bound_counts(self, &at);
  else
    bound_continuous(self, &at);
}
