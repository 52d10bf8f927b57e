#include "correct/calibrate.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/gram.h"
#include "predict/rows.h"

#include <string.h>

/* The sites' curvature is a kernel estimate of the residuals' density at the kink, with the
 * posterior sd as its bandwidth. That rests on too few rows. In simulations at the 0.9 quantile,
 * bandwidths of 1, 2, 3 and 4 sds covered 90% to 93%, with the best at 3 and a bias in the far
 * tails at 4. */
static const double BANDWIDTH = 3;
/* An estimated variance widens an interval as Student's t does: by (1 + 1.96^2) / the effective
 * rows. */
static const double STUDENT_WIDENING = 4.84;
/* Below this, no sd would change by 1%. */
static const double LEAST_POWER = 0.02;

typedef struct {
  double *wide_excess;  /* H with the wider bandwidth, less H */
  double *slope_excess; /* J - H */
  double effective;     /* the number of rows behind the wider H */
  double score; /* how many standard errors that lies from what the family's density implies */
} comparison;

static comparison compare(gkl_context *context, const gkl_block *block,
                          const gkl_posterior *gaussian, size_t node) {
  const gkl_likelihood *likelihood = &block->likelihood;
  const size_t rows = block->design.rows;
  double *mean = gkl_doubles(context, rows, 8), *variance = mean + rows, *own = mean + 2 * rows;
  double *wide = mean + 3 * rows, *information = mean + 4 * rows, *log_height = mean + 5 * rows;
  double *spare = mean + 6 * rows;
  gkl_linear_predictors(context, block, 0, rows, 1, gaussian->mean + node * gaussian->size, mean);
  gaussian->factor[node]->variances(context, gaussian->factor + node, 1, &block->design, variance);
  gkl_site_expected(likelihood, block->response, mean, variance,
                    (gkl_site_terms){spare, spare + rows, own});
  for (size_t i = 0; i < rows; i++) variance[i] *= BANDWIDTH * BANDWIDTH;
  gkl_site_expected(likelihood, block->response, mean, variance,
                    (gkl_site_terms){spare, spare + rows, wide});
  /* Under the family's density, the kernel expects the information times E exp(f) about the peak.
   */
  gkl_site_start(likelihood, block->response, mean, information);
  gkl_site_tilted(likelihood, block->response, mean, variance, 1,
                  (gkl_site_terms){log_height, spare, spare + rows});
  double found = 1e-300, implied = 1e-300, squares = 1e-300;
  for (size_t i = 0; i < rows; i++) {
    const double frequency = block->frequency ? block->frequency[i] : 1,
                 term = wide[i] * variance[i];
    found += frequency * term;
    squares += frequency * term * term;
    implied += frequency * information[i] * exp(log_height[i]) * variance[i];
    wide[i] = frequency * (wide[i] - own[i]);
    information[i] = frequency * (information[i] - own[i]);
  }
  const double effective = gkl_max(found * found / squares, 1);
  return (comparison){gkl_gram(context, &block->design, wide),
                      gkl_gram(context, &block->design, information), effective,
                      log(found / implied) * sqrt(effective)};
}

/* A = I + F' A F */
static void whiten(gkl_context *context, size_t size, const double *root, double *a) {
  double *half = gkl_doubles(context, size, size);
  gkl_gemm('N', 'N', size, size, size, 1, a, size, root, size, 0, half, size);
  gkl_gemm('T', 'N', size, size, size, 1, root, size, half, size, 0, a, size);
  for (size_t j = 0; j < size; j++) a[j + j * size] += 1;
}

static void apply(gkl_context *context, const double *map, gkl_posterior *posterior) {
  const size_t size = posterior->size, nodes = posterior->count;
  const double *middle = gkl_mixture_mean(context, posterior);
  double *mean = gkl_doubles(context, size, nodes), *root = gkl_doubles(context, size, size);
  const gkl_factor **factors = gkl_alloc(context, nodes, sizeof(const gkl_factor *));
  gkl_node_sample *samples = posterior->sample ? gkl_alloc(context, nodes, sizeof *samples) : NULL;
  for (size_t k = 0; k < nodes; k++) {
    for (size_t j = 0; j < size; j++) root[j] = posterior->mean[j + k * size] - middle[j];
    gkl_gemv('N', size, size, 1, map, size, root, 1,
             memcpy(mean + k * size, middle, size * sizeof *mean));
    gkl_gemm('N', 'N', size, size, size, 1, map, size,
             gkl_square_root(context, posterior->factor[k]), size, 0, root, size);
    factors[k] = gkl_factor_from_square_root(context, size, root);
    if (!samples) continue;
    samples[k] = posterior->sample[k];
    double *directions = gkl_doubles(context, size, samples[k].dimension);
    gkl_gemm('N', 'N', size, samples[k].dimension, size, 1, map, size, samples[k].directions, size,
             0, directions, size);
    samples[k].directions = directions;
  }
  posterior->mean = mean;
  posterior->factor = factors;
  posterior->sample = samples;
}

/* With S = F F', and V D V' the sandwich in the coordinates of F, the map is (F V) D^1/2 (F V)^-1.
 * It is raised to a power that goes from 0 to 1 as the data speak against the family's density, so
 * that a true density keeps its exact posterior. */
bool gkl_calibrate(gkl_context *context, const gkl_model *model, const gkl_posterior *gaussian,
                   size_t node, gkl_posterior *posterior) {
  const size_t size = model->size;
  const comparison found = compare(context, model->blocks, gaussian, node);
  const double doubt = pow(found.score, 4), power = doubt / (1 + doubt);
  if (!(power > LEAST_POWER)) return false;
  const double *root = gkl_square_root(context, gaussian->factor[node]);
  double *bread = found.wide_excess, *sandwich = found.slope_excess;
  whiten(context, size, root, bread);
  whiten(context, size, root, sandwich);
  for (int side = 0; side < 2; side++) {
    if (!gkl_lu_solve(context, size, size, gkl_copy(context, bread, size * size), sandwich))
      return false;
    gkl_transpose(size, sandwich);
  }
  double *ratio = gkl_doubles(context, size, 1), *axes = bread, *map = sandwich;
  gkl_eigen(context, size, sandwich, ratio);
  if (!(ratio[0] > 0)) return false;
  gkl_gemm('T', 'T', size, size, size, 1, sandwich, size, root, size, 0, axes, size);
  for (size_t i = 0; i < size; i++) {
    const double stretch = pow(ratio[i] * (1 + STUDENT_WIDENING / found.effective), power / 2);
    for (size_t j = 0; j < size; j++) map[i + j * size] = stretch * axes[i + j * size];
  }
  if (!gkl_lu_solve(context, size, size, axes, map)) return false;
  gkl_transpose(size, map);
  apply(context, map, posterior);
  return true;
}
