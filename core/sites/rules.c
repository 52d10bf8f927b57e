/* The functions of likelihood.h that evaluate sites: they hand blocks of rows to the family. */
#include "sites/exponential.h"

const double gkl_block_of_zeros[GKL_SITE_BLOCK] = {0};
static double ones[GKL_SITE_BLOCK];

__attribute__((constructor)) static void fill_ones(void) { gkl_fill(ones, GKL_SITE_BLOCK, 1); }

const double *gkl_block_of_ones(void) { return ones; }

/* The block that starts at `first`; empty past the end. */
static gkl_response block_at(gkl_response rows, size_t first) {
  if (first >= rows.count) return (gkl_response){0, NULL, NULL};
  const size_t left = rows.count - first;
  return (gkl_response){left < GKL_SITE_BLOCK ? left : GKL_SITE_BLOCK, rows.y + first,
                        rows.trials ? rows.trials + first : ones};
}

/* Runs the statement that follows for each `block` of the rows, which starts at row `first`. */
#define EACH_BLOCK(rows)                                                                           \
  gkl_response block;                                                                              \
  for (size_t first = 0; (block = block_at(rows, first)).count > 0; first += GKL_SITE_BLOCK)

void gkl_site_at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                 gkl_site_terms out) {
  if (likelihood->calls_host) {
    likelihood->family->at(likelihood, rows, eta, out);
    return;
  }
  gkl_block_terms unused;
  EACH_BLOCK(rows) {
    const gkl_site_terms terms =
        out.slope ? gkl_terms_from(out, first)
                  : (gkl_site_terms){out.value + first, unused.slope, unused.curvature};
    likelihood->family->at(likelihood, block, eta + first, terms);
  }
}

void gkl_site_expected(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                       const double *variance, gkl_site_terms out) {
  if (likelihood->calls_host) {
    likelihood->family->expected(likelihood, rows, mean, variance, out);
    return;
  }
  EACH_BLOCK(rows) {
    likelihood->family->expected(likelihood, block, mean + first, variance + first,
                                 gkl_terms_from(out, first));
  }
}

void gkl_site_tilted(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                     const double *variance, double power, gkl_site_terms out) {
  if (likelihood->calls_host) {
    likelihood->family->tilted(likelihood, rows, mean, variance, power, out);
    return;
  }
  EACH_BLOCK(rows) {
    likelihood->family->tilted(likelihood, block, mean + first, variance + first, power,
                               gkl_terms_from(out, first));
  }
}

void gkl_site_start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                    double *curvature) {
  if (likelihood->calls_host) {
    likelihood->family->start(likelihood, rows, eta, curvature);
    return;
  }
  EACH_BLOCK(rows) { likelihood->family->start(likelihood, block, eta + first, curvature + first); }
}

void gkl_site_constants(const gkl_likelihood *likelihood, gkl_response rows, double *constants) {
  EACH_BLOCK(rows) { likelihood->family->constants(likelihood, block, constants + first); }
}

GKL_CLONES static double weighted_sum(size_t count, const double *weights, const double *terms) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < count; i++) sum += gkl_times(weights[i], terms[i]);
  return sum;
}

double gkl_site_constant_sum(const gkl_likelihood *likelihood, gkl_response rows,
                             const double *weights) {
  double constants[GKL_SITE_BLOCK], sum = 0;
  EACH_BLOCK(rows) {
    likelihood->family->constants(likelihood, block, constants);
    sum += weighted_sum(block.count, weights ? weights + first : ones, constants);
  }
  return sum;
}

void gkl_site_spread_slopes(const gkl_likelihood *likelihood, gkl_response rows,
                            const double *weights, const double *mean, const double *variance,
                            double slopes[2]) {
  double terms[2][GKL_SITE_BLOCK];
  slopes[0] = slopes[1] = 0;
  if (!likelihood->family->spread_slopes) return;
  EACH_BLOCK(rows) {
    likelihood->family->spread_slopes(likelihood, block, mean + first,
                                      variance ? variance + first : gkl_block_of_zeros, terms[0],
                                      terms[1]);
    for (size_t k = 0; k < 2; k++)
      slopes[k] += weighted_sum(block.count, weights ? weights + first : ones, terms[k]);
  }
}

double gkl_site_wall(const gkl_likelihood *likelihood) { return likelihood->family->wall; }
