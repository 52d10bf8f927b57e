#include "forms/rule.h"
#include "base/simd.h"
#include "forms/joint_rule.h"

enum { CHUNK = 256 };
/* A cavity's share of the marginal's precision is 0 or less only by rounding, down to these.
 * Further down it is improper, which log-concave sites cannot cause, so they get the wider margin.
 */
static const double CONCAVE_ROUNDING = -1e-3, OTHER_ROUNDING = -1e-6;
/* The relative error of eta, a few epsilon, over that of a quadrature, 1e-11. */
static const double ETA_PRECISION = 1e-4;

void gkl_tilt_rows(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                   const double *variance, const double *power, gkl_site_terms out) {
  for (size_t first = 0, end = 1; first < rows.count; first = end++) {
    while (end < rows.count && power[end] == power[first]) end++;
    gkl_site_tilted(likelihood, gkl_response_rows(rows, first, end - first), mean + first,
                    variance + first, power[first],
                    (gkl_site_terms){out.value + first, out.slope + first, out.curvature + first});
  }
}

bool gkl_rule_needs_variances(gkl_rule rule) {
  return rule != GKL_RULE_START && rule != GKL_RULE_POINT;
}

void gkl_add_totals(gkl_totals *sum, const gkl_totals *term, double scale) {
  sum->value += scale * term->value;
  sum->magnitude += scale * term->magnitude;
  sum->coupling += scale * term->coupling;
  for (int k = 0; k < 2; k++) sum->spread_slopes[k] += scale * term->spread_slopes[k];
}

typedef struct {
  const gkl_likelihood *likelihood;
  gkl_response rows;
  const double *frequency, *eta, *variance;
  size_t site;
  gkl_site_terms out;
} chunk;

static void start_rule(const chunk *at) {
  gkl_site_start(at->likelihood, at->rows, at->out.slope, at->out.curvature);
  for (size_t i = 0; i < at->rows.count; i++) {
    at->out.slope[i] = at->out.curvature[i] * (at->out.slope[i] - at->eta[i]);
    at->out.value[i] = 0;
  }
}

/* With t the site's parabola, made 0 at the marginal mean, and a the power, the value is
 * (log E_cavity phi^a - log E_cavity t^a) / a. The values and Laplace's formula sum to EP's
 * evidence. */
GKL_CLONES static void tilted_rule(const gkl_pass *pass, const chunk *at) {
  const size_t count = at->rows.count;
  const double *shift = pass->shift + at->site, *precision = pass->precision + at->site;
  const double *eta = at->eta, *marginal = at->variance;
  const gkl_site_terms out = at->out;
  const double least = at->likelihood->log_concave ? CONCAVE_ROUNDING : OTHER_ROUNDING;
  if (count == 0) return;
  double power[CHUNK], mean[CHUNK], variance[CHUNK], removed[CHUNK];
  for (size_t i = 0; i < count; i++) power[i] = gkl_cavity_power(pass->power, at->frequency, i);
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double share = 1 - power[i] * precision[i] * marginal[i];
    const double kept = gkl_max(share, GKL_LEAST_CAVITY_SHARE);
    const double slope = power[i] * (shift[i] - precision[i] * eta[i]);
    variance[i] = marginal[i] / kept;
    mean[i] = eta[i] - variance[i] * slope;
    removed[i] = 0.5 * (log(kept) - variance[i] * slope * slope) + (share > least ? 0 : INFINITY);
  }
  gkl_tilt_rows(at->likelihood, at->rows, mean, variance, power, out);
  const double *kept_precision = pass->with_curvature ? out.curvature : precision;
  const double matching = pass->with_curvature;
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double share = 1 / power[i], tilted_mean = mean[i] + variance[i] * out.slope[i];
    const double curvature = kept_precision[i] * (matching > 0 ? share : 1);
    out.value[i] = share * (out.value[i] - removed[i]);
    out.slope[i] = share * out.slope[i] - curvature * (eta[i] - tilted_mean);
    out.curvature[i] = curvature;
  }
}

/* The mean plus sign * variance / 2, on which a term in -exp(sign eta) depends. */
static double exponent_of(const chunk *at, size_t i) {
  const double weight = at->rows.weights ? at->rows.weights[i] : 1;
  return at->eta[i] +
         0.5 * gkl_site_exponential_sign(at->likelihood, at->rows.y[i], weight) * at->variance[i];
}

static void parabola_rule(const gkl_pass *pass, const chunk *at) {
  for (size_t i = 0; i < at->rows.count; i++) {
    const gkl_coupled_parabola line = pass->parabolas[at->site + i];
    const double gap = exponent_of(at, i) - line.centre;
    at->out.value[i] = gap * (line.slope - 0.5 * line.curvature * gap);
    at->out.slope[i] = line.slope - line.curvature * gap;
    at->out.curvature[i] = line.curvature;
  }
}

GKL_CLONES static void note_coupling(const gkl_pass *pass, const chunk *at, gkl_totals *totals) {
  double coupling = 0;
#pragma omp simd reduction(+ : coupling)
  for (size_t i = 0; i < at->rows.count; i++)
    coupling += at->out.curvature[i] * at->variance[i] * at->variance[i];
  totals->coupling += coupling;
  for (size_t i = 0; pass->next_parabolas && i < at->rows.count; i++)
    pass->next_parabolas[at->site + i] =
        (gkl_coupled_parabola){exponent_of(at, i), at->out.slope[i], at->out.curvature[i]};
}

GKL_CLONES static void weigh(const gkl_pass *pass, const chunk *at, gkl_totals *totals) {
  const size_t count = at->rows.count;
  const double *frequency = at->frequency, *eta = at->eta;
  const gkl_site_terms out = at->out;
  if (frequency)
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      const double value = out.value[i], slope = out.slope[i], curvature = out.curvature[i];
      out.value[i] = frequency[i] > 0 ? value : 0;
      out.slope[i] = frequency[i] > 0 ? slope : 0;
      out.curvature[i] = frequency[i] > 0 ? curvature : 0;
    }
  if (pass->next_shift) {
    const bool moves = pass->with_curvature;
    double *shift = pass->next_shift + at->site;
    const double *precision = moves ? out.curvature : pass->precision + at->site;
#pragma omp simd
    for (size_t i = 0; i < count; i++) shift[i] = out.slope[i] + precision[i] * eta[i];
    for (size_t i = 0; moves && i < count; i++) pass->next_precision[at->site + i] = precision[i];
  }
  if (frequency)
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      out.value[i] *= frequency[i];
      out.slope[i] *= frequency[i];
      out.curvature[i] *= frequency[i];
    }
  double value = 0, magnitude = 0;
#pragma omp simd reduction(+ : value, magnitude)
  for (size_t i = 0; i < count; i++) {
    value += out.value[i];
    magnitude += fabs(out.value[i]) + ETA_PRECISION * fabs(out.slope[i] * eta[i]);
  }
  totals->value += value;
  totals->magnitude += magnitude;
}

static void apply_to_chunk(const gkl_pass *pass, const chunk *at, gkl_totals *totals) {
  if (pass->rule == GKL_RULE_SPREAD) {
    gkl_totals term = {0};
    gkl_site_spread_slopes(at->likelihood, at->rows, at->frequency, at->eta, at->variance,
                           term.spread_slopes);
    gkl_add_totals(totals, &term, 1);
    return;
  }
  /* A family that has such a term at all has it in a row with no events, or with one. */
  const bool has_exponential =
      pass->rule == GKL_RULE_EXPECTED && (gkl_site_exponential_sign(at->likelihood, 0, 1) != 0 ||
                                          gkl_site_exponential_sign(at->likelihood, 1, 1) != 0);
  if (pass->rule == GKL_RULE_START)
    start_rule(at);
  else if (has_exponential && pass->parabolas)
    parabola_rule(pass, at);
  else if (pass->rule == GKL_RULE_EXPECTED)
    gkl_site_expected(at->likelihood, at->rows, at->eta, at->variance, at->out);
  else if (pass->rule == GKL_RULE_TILTED && !at->likelihood->is_gaussian)
    tilted_rule(pass, at);
  else /* EP's parabola for a Gaussian site is the site itself. */
    gkl_site_at(at->likelihood, at->rows, at->eta, at->out);
  if (has_exponential && pass->with_curvature) note_coupling(pass, at, totals);
  weigh(pass, at, totals);
}

size_t gkl_rows_per_site(const gkl_block *block) {
  return block->predictors ? gkl_pair_count(block->predictors->likelihood.count) : 1;
}

void gkl_apply_rule(const gkl_pass *pass, const gkl_block *block, size_t first, size_t count,
                    double *eta, const double *variance, double *slope, double *curvature,
                    gkl_totals *totals) {
  if (block->predictors) {
    gkl_apply_unfolded_rule(pass, block, first, count, eta, variance, slope, curvature, totals);
    return;
  }
  if (block->offset)
#pragma omp simd
    for (size_t i = 0; i < count; i++) eta[i] += block->offset[first + i];
  for (size_t done = 0; done < count; done += CHUNK) {
    double value[CHUNK];
    const size_t row = first + done, size = count - done < CHUNK ? count - done : CHUNK;
    const chunk at = {&block->likelihood,
                      gkl_response_rows(block->response, row, size),
                      block->frequency ? block->frequency + row : NULL,
                      eta + done,
                      variance ? variance + done : NULL,
                      block->first_site + row,
                      {value, slope + done, curvature + done}};
    apply_to_chunk(pass, &at, totals);
  }
}
