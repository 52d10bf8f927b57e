#include "predict/sampling.h"
#include "linalg/blas.h"
#include "posterior/marginal.h"

#include <gsl/gsl_interp.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_randist.h>
#include <string.h>

enum { LEAST_BATCH = 64, BATCH_DOUBLES = 1 << 22 };

size_t gkl_draws_at_once(const gkl_posterior *posterior) {
  return GSL_MAX(LEAST_BATCH, BATCH_DOUBLES / posterior->size);
}

static size_t pick_node(gsl_rng *random, const gkl_posterior *posterior) {
  size_t node = 0;
  double left = posterior->count > 1 ? gsl_rng_uniform_pos(random) : 0;
  while (node + 1 < posterior->count && (left -= posterior->weight[node]) > 0) node++;
  return node;
}

/* A node stands for the part of a hyperparameter's marginal that has its rank among the nodes: the
 * probabilities from `below` to `below + within`. */
typedef struct {
  double below, within;
} stratum;

static void find_strata(const gkl_posterior *posterior, size_t node, stratum *strata) {
  for (size_t j = 0; j < posterior->hyper_count; j++) {
    const double *value = posterior->hyper[j].at_nodes;
    strata[j] = (stratum){0, 0};
    for (size_t k = 0; k < posterior->count; k++) {
      if (value[k] < value[node]) strata[j].below += posterior->weight[k];
      if (value[k] == value[node]) strata[j].within += posterior->weight[k];
    }
  }
}

/* Each has its continuous marginal. Correlations that no matrix has give way to the node's. */
static void draw_hyper(gsl_rng *random, const gkl_posterior *posterior, size_t node,
                       const stratum *strata, double *values) {
  for (size_t j = 0; j < posterior->hyper_count; j++) {
    const double probability = strata[j].below + strata[j].within * gsl_rng_uniform_pos(random);
    values[j] = gkl_hyper_quantile(&posterior->hyper[j], fmin(probability, 1));
  }
  double root[GKL_MOST_GROUP_WIDTH * GKL_MOST_GROUP_WIDTH];
  for (size_t g = 0; g < posterior->terms.group_count; g++) {
    const gkl_group *group = &posterior->terms.groups[g];
    const gkl_hyper_posterior *hyper = gkl_group_hyper(posterior, g);
    double *own = values + (hyper - posterior->hyper);
    if (gkl_group_root(group->layout.width, own, root)) continue;
    for (size_t j = group->layout.width; j < gkl_group_hyper_count(group); j++)
      own[j] = hyper[j].at_nodes[node];
  }
}

/* A sampled node has `directions` = F Q, for an orthonormal Q. A standard normal z with its part in
 * Q replaced by one of the points is then a draw of F^-1 (w - m). */
typedef struct {
  const gkl_node_sample *sample;
  const double *basis, *cdf;
} point_table;

static point_table tabulate_points(gkl_context *context, const gkl_posterior *posterior,
                                   size_t node) {
  const gkl_node_sample *sample = posterior->sample + node;
  const size_t size = posterior->size;
  double *basis = gkl_copy(context, sample->directions, size * sample->dimension);
  gkl_trsm('L', 'T', size, sample->dimension,
           ((const gkl_full_factor *)posterior->factor[node])->root, size, basis, size);
  double *cdf = gkl_zeros(context, sample->count + 1, 1);
  for (size_t i = 0; i < sample->count; i++) cdf[i + 1] = cdf[i] + sample->weight[i];
  return (point_table){sample, basis, cdf};
}

static void insert_point(gsl_rng *random, const point_table *table, size_t size, double *z) {
  const gkl_node_sample *sample = table->sample;
  const size_t point = gsl_interp_bsearch(table->cdf, gsl_rng_uniform(random), 0, sample->count);
  for (size_t j = 0; j < sample->dimension; j++) {
    const double *axis = table->basis + j * size;
    gkl_axpy(size, sample->points[point + j * sample->count] - gkl_dot(size, axis, z), axis, z);
  }
}

/* Gives normal deviations their corrected variances, and their skewness by Cornish and Fisher's
 * expansion. */
static void correct_effects(gkl_context *context, const gkl_posterior *posterior, size_t node,
                            size_t count, double *deviations) {
  const size_t size = posterior->size;
  double *own = gkl_doubles(context, size, 1);
  posterior->factor[node]->diagonal(posterior->factor[node], own);
  for (size_t j = 0; j < size; j++) {
    const double variance = posterior->effect_variance[j + node * size];
    if (isnan(variance)) continue;
    const double *skewness = posterior->effect_skewness;
    const double bend =
        skewness && !isnan(skewness[j + node * size]) ? skewness[j + node * size] / 6 : 0;
    const double to_score = 1 / sqrt(own[j]), sd = sqrt(variance / (1 + 2 * bend * bend));
    for (double *x = deviations + j; x < deviations + count * size; x += size) {
      const double score = *x * to_score;
      *x = sd * (score + bend * (score * score - 1));
    }
  }
}

/* Fills the columns of `w` that `members` lists. */
static void draw_from_node(gkl_context *context, const gkl_posterior *posterior, size_t node,
                           size_t count, const size_t *members, double *w) {
  const size_t size = posterior->size;
  gsl_rng *random = gkl_random(context);
  const gkl_mark mark = gkl_mark_now(context);
  double *z = gkl_doubles(context, size, count);
  for (size_t j = 0; j < size * count; j++) z[j] = gsl_ran_gaussian_ziggurat(random, 1);
  if (posterior->sample) {
    const point_table table = tabulate_points(context, posterior, node);
    for (size_t d = 0; d < count; d++) insert_point(random, &table, size, z + d * size);
  }
  posterior->factor[node]->multiply(context, posterior->factor[node], count, z);
  if (posterior->effect_variance) correct_effects(context, posterior, node, count, z);
  for (size_t d = 0; d < count; d++)
    for (size_t j = 0; j < size; j++)
      w[j + members[d] * size] = posterior->mean[j + node * size] + z[j + d * size];
  gkl_release(context, mark);
  gkl_progress(context, "Drawing coefficients");
}

void gkl_draw_coefficients(gkl_context *context, const gkl_posterior *posterior, size_t count,
                           double *w, double *hyper) {
  const size_t batch = gkl_draws_at_once(posterior), unknowns = posterior->hyper_count;
  gsl_rng *random = gkl_random(context);
  const gkl_mark mark = gkl_mark_now(context);
  size_t *node = gkl_alloc(context, count, 2 * sizeof *node), *members = node + count;
  stratum *strata = gkl_alloc(context, unknowns, sizeof *strata);
  for (size_t d = 0; d < count; d++) node[d] = pick_node(random, posterior);
  for (size_t k = 0; k < posterior->count; k++) {
    size_t found = 0;
    for (size_t d = 0; d < count; d++)
      if (node[d] == k) members[found++] = d;
    for (size_t first = 0; first < found; first += batch)
      draw_from_node(context, posterior, k, GSL_MIN(batch, found - first), members + first, w);
    if (hyper && found > 0) find_strata(posterior, k, strata);
    for (size_t d = 0; hyper && d < found; d++)
      draw_hyper(random, posterior, k, strata, hyper + members[d] * unknowns);
  }
  gkl_release(context, mark);
}
