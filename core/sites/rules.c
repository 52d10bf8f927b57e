/* The functions of likelihood.h that evaluate sites: they hand blocks of rows to the family. */
#include "sites/family.h"

const double gkl_block_of_zeros[GKL_SITE_BLOCK] = {0};
static double ones[GKL_SITE_BLOCK];

__attribute__((constructor)) static void fill_ones(void) { gkl_fill(ones, GKL_SITE_BLOCK, 1); }

const double *gkl_block_of_ones(void) { return ones; }

/* The block that starts at `first`; empty past the end. */
static gkl_response block_at(gkl_response rows, size_t first) {
  if (first >= rows.count) return (gkl_response){0, NULL, NULL, NULL};
  const size_t left = rows.count - first;
  return (gkl_response){left < GKL_SITE_BLOCK ? left : GKL_SITE_BLOCK, rows.y + first,
                        rows.weights ? rows.weights + first : ones,
                        rows.censoring ? rows.censoring + first : NULL};
}

/* Runs the statement that follows for each `block` of the rows, which starts at row `first`. */
#define EACH_BLOCK(rows)                                                                           \
  gkl_response block;                                                                              \
  for (size_t first = 0; (block = block_at(rows, first)).count > 0; first += GKL_SITE_BLOCK)

/* A block of rows as the family is to see them. */
typedef struct {
  gkl_likelihood likelihood;
  gkl_response rows;
  const double *mean, *variance;
  _Alignas(64) double root[GKL_SITE_BLOCK], gap[GKL_SITE_BLOCK], spread[GKL_SITE_BLOCK];
} marginal_block;

/* `variance` is NULL for all 0. With y = eta + aux noise / sqrt(w), the residual times
 * sqrt(w) / aux is a row of weight 1 and spread 1. */
GKL_CLONES static void load_block(const gkl_likelihood *likelihood, gkl_response block,
                                  size_t first, const double *mean, const double *variance,
                                  marginal_block *at) {
  at->likelihood = *likelihood;
  at->rows = block;
  at->mean = mean + first;
  at->variance = variance ? variance + first : gkl_block_of_zeros;
  if (!gkl_is_standardised(likelihood)) return;
  const double unit = 1 / likelihood->aux, *y = block.y;
  if (likelihood->scales.in_units_of_log_y) {
#pragma omp simd
    for (size_t i = 0; i < block.count; i++) at->gap[i] = gkl_log(block.y[i]);
    y = at->gap;
  }
#pragma omp simd
  for (size_t i = 0; i < block.count; i++) {
    at->root[i] = sqrt(block.weights[i]) * unit;
    at->gap[i] = (at->mean[i] - y[i]) * at->root[i];
    at->spread[i] = at->variance[i] * at->root[i] * at->root[i];
  }
  at->likelihood.aux = 1;
  at->likelihood.scales = (gkl_default_scales){.in_units_of_y = true};
  at->rows = (gkl_response){block.count, likelihood->tail_side > 0 ? ones : gkl_block_of_zeros,
                            ones, NULL};
  at->mean = at->gap;
  at->variance = at->spread;
}

GKL_CLONES static void restore_units(const marginal_block *at, gkl_site_terms out) {
#pragma omp simd
  for (size_t i = 0; i < at->rows.count; i++) {
    out.slope[i] *= at->root[i];
    out.curvature[i] *= at->root[i] * at->root[i];
  }
}

static void call_rule(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                      const double *variance, double power, gkl_site_terms out) {
  const gkl_family *rules = likelihood->family;
  if (!variance)
    rules->at(likelihood, rows, mean, out);
  else if (isnan(power))
    rules->expected(likelihood, rows, mean, variance, out);
  else
    rules->tilted(likelihood, rows, mean, variance, power, out);
}

void gkl_site_rule(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                   const double *variance, double power, gkl_site_terms out) {
  if (likelihood->calls_host) {
    call_rule(likelihood, rows, mean, variance, power, out);
    return;
  }
  gkl_block_terms unused;
  marginal_block at;
  EACH_BLOCK(rows) {
    const gkl_site_terms terms =
        out.slope ? gkl_terms_from(out, first)
                  : (gkl_site_terms){out.value + first, unused.slope, unused.curvature};
    if (block.censoring) { /* Its parts come back here, and are standardised then. */
      likelihood->family->censored->rule(likelihood, block, mean + first,
                                         variance ? variance + first : NULL, power, terms);
      continue;
    }
    if (!out.slope && likelihood->family->value) {
      likelihood->family->value(likelihood, block, mean + first, terms.value);
      continue;
    }
    load_block(likelihood, block, first, mean, variance, &at);
    call_rule(&at.likelihood, at.rows, at.mean, variance ? at.variance : NULL, power, terms);
    if (gkl_is_standardised(likelihood)) restore_units(&at, terms);
  }
}

void gkl_site_at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                 gkl_site_terms out) {
  gkl_site_rule(likelihood, rows, eta, NULL, NAN, out);
}

void gkl_at_zero_variance(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                          gkl_site_terms out) {
  likelihood->family->expected(likelihood, rows, eta, gkl_block_of_zeros, out);
}

void gkl_site_expected(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                       const double *variance, gkl_site_terms out) {
  gkl_site_rule(likelihood, rows, mean, variance, NAN, out);
}

void gkl_site_tilted(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                     const double *variance, double power, gkl_site_terms out) {
  gkl_site_rule(likelihood, rows, mean, variance, power, out);
}

GKL_CLONES static void standard_start(const gkl_likelihood *likelihood, gkl_response rows,
                                      double *eta, double *curvature) {
  const double information = likelihood->family->standard(likelihood->shape).information /
                             (likelihood->aux * likelihood->aux);
  const bool is_log = likelihood->scales.in_units_of_log_y;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    eta[i] = is_log ? gkl_log(rows.y[i]) : rows.y[i];
    curvature[i] = information * rows.weights[i];
  }
}

void gkl_site_start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                    double *curvature) {
  const gkl_family *family = likelihood->family;
  if (likelihood->calls_host) {
    family->start(likelihood, rows, eta, curvature);
    return;
  }
  EACH_BLOCK(rows) {
    (family->standard ? standard_start : family->start)(likelihood, block, eta + first,
                                                        curvature + first);
  }
}

/* The density is that of y itself, and so compares with any other family's: it has the Jacobians of
 * the precision and of the logarithm. */
GKL_CLONES static void standard_constants(const gkl_likelihood *likelihood, gkl_response rows,
                                          double *out) {
  gkl_fill(out, rows.count,
           likelihood->family->standard(likelihood->shape).log_constant - log(likelihood->aux));
  const size_t weighted = rows.weights == ones ? 0 : rows.count;
  const size_t logged = likelihood->scales.in_units_of_log_y ? rows.count : 0;
#pragma omp simd
  for (size_t i = 0; i < weighted; i++) out[i] += 0.5 * gkl_log(rows.weights[i]);
#pragma omp simd
  for (size_t i = 0; i < logged; i++) out[i] -= gkl_log(rows.y[i]);
}

void gkl_site_constants(const gkl_likelihood *likelihood, gkl_response rows, double *constants) {
  const gkl_family *family = likelihood->family;
  EACH_BLOCK(rows) {
    (family->standard ? standard_constants : family->constants)(likelihood, block,
                                                                constants + first);
  }
  for (size_t i = 0; rows.censoring && i < rows.count; i++)
    constants[i] = rows.censoring[i].lower == rows.censoring[i].upper ? constants[i] : 0;
}

GKL_CLONES static double weighted_sum(size_t count, const double *weights, const double *terms) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < count; i++) sum += gkl_times(weights[i], terms[i]);
  return sum;
}

double gkl_site_constant_sum(const gkl_likelihood *likelihood, gkl_response rows,
                             const double *frequency) {
  double constants[GKL_SITE_BLOCK], sum = 0;
  EACH_BLOCK(rows) {
    gkl_site_constants(likelihood, block, constants);
    sum += weighted_sum(block.count, frequency ? frequency + first : ones, constants);
  }
  return sum;
}

void gkl_block_spread_slopes(const gkl_likelihood *likelihood, gkl_response rows,
                             const double *mean, const double *variance, double *first,
                             double *second) {
  if (rows.censoring) {
    likelihood->family->censored->spread_slopes(likelihood, rows, mean, variance, first, second);
    return;
  }
  marginal_block at;
  load_block(likelihood, rows, 0, mean, variance, &at);
  likelihood->family->spread_slopes(&at.likelihood, at.rows, at.mean, at.variance, first, second);
}

/* The step leaves an error near 1e-6 a row in the first, and lets a quadrature's 1e-9 reach 1e-3 in
 * the second. */
void gkl_spread_slopes_by_differences(const gkl_likelihood *likelihood, gkl_response rows,
                                      const double *mean, const double *variance, double *first,
                                      double *second) {
  const double step = 0x1p-9;
  gkl_block_terms at[3];
  for (int k = 0; k < 3; k++) {
    gkl_likelihood moved = *likelihood;
    moved.aux *= exp(moved.spread_power * step * (k - 1));
    gkl_site_expected(&moved, rows, mean, variance, gkl_terms_in(&at[k]));
    gkl_site_constants(&moved, rows, first);
    for (size_t i = 0; i < rows.count; i++) at[k].value[i] += first[i];
  }
  for (size_t i = 0; i < rows.count; i++) {
    first[i] = (at[2].value[i] - at[0].value[i]) * (0.5 / step);
    second[i] = (at[2].value[i] - 2 * at[1].value[i] + at[0].value[i]) * (1 / (step * step));
  }
}

void gkl_site_spread_slopes(const gkl_likelihood *likelihood, gkl_response rows,
                            const double *frequency, const double *mean, const double *variance,
                            double slopes[2]) {
  double terms[2][GKL_SITE_BLOCK];
  slopes[0] = slopes[1] = 0;
  if (!likelihood->family->spread_slopes) return;
  EACH_BLOCK(rows) {
    gkl_block_spread_slopes(likelihood, block, mean + first,
                            variance ? variance + first : gkl_block_of_zeros, terms[0], terms[1]);
    for (size_t k = 0; k < 2; k++)
      slopes[k] += weighted_sum(block.count, frequency ? frequency + first : ones, terms[k]);
  }
}

double gkl_site_exponential_sign(const gkl_likelihood *likelihood, double y, double weight) {
  const double sign = likelihood->family->exponential_sign;
  if (likelihood->mixes_tails || (likelihood->has_trials && (sign > 0 ? y >= weight : y == 0)))
    return 0;
  return likelihood->scales.in_units_of_log_y ? sign / likelihood->aux : sign;
}

double gkl_site_unit(const gkl_likelihood *likelihood) {
  return gkl_is_standardised(likelihood) ? likelihood->aux : 1;
}

void gkl_fix_sd(gkl_likelihood *likelihood) {
  likelihood->has_known_sd = true;
  likelihood->aux_name = NULL;
  likelihood->aux = 1;
}

const double *gkl_trials(const gkl_likelihood *likelihood, gkl_response rows) {
  return likelihood->has_trials ? rows.weights : NULL;
}

gkl_likelihood gkl_new_likelihood(gkl_context *context, const gkl_family *family) {
  gkl_likelihood likelihood = family->traits;
  likelihood.family = family;
  likelihood.context = context;
  likelihood.aux = NAN;
  return likelihood;
}
