#include "forms/joint_rule.h"

/* The loop takes 1e-11 of the totals' magnitude as their error. A cubature's is far larger, and its
 * curvature is the derivative of its value only to within that. */
static const double MAGNITUDE_PER_ERROR = 1e11;
/* In log(spread), for central differences of the values. */
static const double SPREAD_STEP = 1e-3;

enum { RUN = 32, MOST_PAIRS = GKL_MOST_UNFOLDED * (GKL_MOST_UNFOLDED + 1) / 2 };

static void start_rule(const gkl_joint_likelihood *likelihood, gkl_response rows,
                       const double *mean, double *room, gkl_joint_terms out) {
  double *start = room, *curvature = room + likelihood->count * GKL_SITE_BLOCK;
  likelihood->family->start(likelihood, rows, GKL_SITE_BLOCK, start, curvature);
  gkl_fill(out.value, rows.count, 0);
  for (size_t a = 0; a < likelihood->count; a++) {
    for (size_t b = 0; b < a; b++)
      gkl_fill(out.curvature + gkl_pair_at(a, b) * out.stride, rows.count, 0);
    for (size_t i = 0; i < rows.count; i++) {
      const double c = out.curvature[i + gkl_pair_at(a, a) * out.stride] =
          curvature[i + a * GKL_SITE_BLOCK];
      out.slope[i + a * out.stride] =
          c * (start[i + a * GKL_SITE_BLOCK] - mean[i + a * out.stride]);
    }
  }
}

GKL_CLONES static void weigh(size_t count, const double *frequency, size_t runs, size_t stride,
                             double *terms) {
  for (size_t k = 0; frequency && k < runs; k++)
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      terms[i + k * stride] = gkl_times(frequency[i], terms[i + k * stride]);
}

static gkl_totals add_values(size_t count, const double *frequency, double *value) {
  gkl_totals totals = {0};
  weigh(count, frequency, 1, 0, value);
  for (size_t i = 0; i < count; i++) totals.value += value[i], totals.magnitude += fabs(value[i]);
  return totals;
}

void gkl_apply_joint_rule(const gkl_pass *pass, const gkl_block *block, size_t first, size_t count,
                          gkl_joint_marginals marginals, double *room, gkl_joint_terms out,
                          gkl_totals *totals) {
  const gkl_predictors *sites = block->predictors;
  gkl_joint_likelihood likelihood = gkl_joint_likelihood_of(block);
  const gkl_response rows = gkl_response_rows(sites->response, first, count);
  const double *frequency = sites->frequency ? sites->frequency + first : NULL;
  double *need = sites->need + first, error = 0;
  if (gkl_rule_needs_variances(pass->rule))
    gkl_joint_needs(&likelihood, rows, marginals, room, need);
  if (pass->rule == GKL_RULE_SPREAD) {
    double sum[3];
    for (int k = 0; k < 3; k++) {
      likelihood.base.aux =
          block->likelihood.aux * exp((k - 1) * SPREAD_STEP * likelihood.base.spread_power);
      gkl_joint_expected(&likelihood, &sites->cubature, rows, frequency, marginals, need, room,
                         (gkl_joint_terms){.value = out.value});
      sum[k] = add_values(count, frequency, out.value).value;
    }
    totals->spread_slopes[0] += (sum[2] - sum[0]) / (2 * SPREAD_STEP);
    totals->spread_slopes[1] += (sum[2] - 2 * sum[1] + sum[0]) / (SPREAD_STEP * SPREAD_STEP);
    return;
  }
  if (pass->rule == GKL_RULE_START)
    start_rule(&likelihood, rows, marginals.mean, room, out);
  else if (pass->rule == GKL_RULE_POINT)
    likelihood.family->at(&likelihood, rows, marginals.mean, out);
  else
    error = gkl_joint_expected(&likelihood, &sites->cubature, rows, frequency, marginals, need,
                               room, out);
  weigh(count, frequency, likelihood.count, out.stride, out.slope);
  weigh(count, frequency, gkl_pair_count(likelihood.count), out.stride, out.curvature);
  gkl_totals sum = add_values(count, frequency, out.value);
  sum.magnitude += MAGNITUDE_PER_ERROR * error;
  gkl_add_totals(totals, &sum, 1);
}

/* c_ab (h_a h_b' + h_b h_a') is a multiple of the square of their sum, less those of their own. */
static void unfold_terms(const gkl_predictors *sites, size_t count, gkl_joint_terms terms,
                         double *slope, double *curvature) {
  const size_t pairs = gkl_pair_count(sites->likelihood.count);
  for (size_t i = 0; i < count; i++, slope += pairs, curvature += pairs)
    for (size_t a = 0; a < sites->likelihood.count; a++) {
      slope[gkl_pair_at(a, a)] = terms.slope[i + a * RUN];
      curvature[gkl_pair_at(a, a)] = terms.curvature[i + gkl_pair_at(a, a) * RUN];
      for (size_t b = 0; b < a; b++) {
        const double u = sites->predictor[a].unit, v = sites->predictor[b].unit;
        const double c = terms.curvature[i + gkl_pair_at(a, b) * RUN];
        slope[gkl_pair_at(a, b)] = 0;
        curvature[gkl_pair_at(a, b)] = c * u * v;
        curvature[gkl_pair_at(a, a)] -= c * v / u;
        curvature[gkl_pair_at(b, b)] -= c * u / v;
      }
    }
}

void gkl_apply_unfolded_rule(const gkl_pass *pass, const gkl_block *block, size_t first,
                             size_t count, const double *eta, const double *variance, double *slope,
                             double *curvature, gkl_totals *totals) {
  const gkl_predictors *sites = block->predictors;
  const size_t predictors = sites->likelihood.count, pairs = gkl_pair_count(predictors);
  _Alignas(64) double mean[GKL_MOST_UNFOLDED * RUN], covariance[MOST_PAIRS * RUN];
  _Alignas(64) double value[RUN], slopes[GKL_MOST_UNFOLDED * RUN], curvatures[MOST_PAIRS * RUN];
  _Alignas(64) double room[GKL_JOINT_ROOM(GKL_MOST_UNFOLDED)];
  const gkl_joint_terms terms = {RUN, value, slopes, curvatures, 0};
  for (size_t done = 0; done < count; done += RUN * pairs) {
    const size_t site = (first + done) / pairs, left = (count - done) / pairs;
    const size_t run = left < RUN ? left : RUN;
    for (size_t a = 0; a < predictors; a++) {
      const double *offset = sites->predictor[a].offset;
      for (size_t i = 0; i < run; i++)
        mean[i + a * RUN] =
            eta[done + i * pairs + gkl_pair_at(a, a)] + (offset ? offset[site + i] : 0);
    }
    if (gkl_rule_needs_variances(pass->rule))
      gkl_fold_variances(sites, run, variance + done, RUN, covariance);
    gkl_apply_joint_rule(pass, block, site, run, (gkl_joint_marginals){RUN, mean, covariance}, room,
                         terms, totals);
    if (pass->rule != GKL_RULE_SPREAD)
      unfold_terms(sites, run, terms, slope + done, curvature + done);
  }
}
