#include "correct/adopt.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/covariance.h"
#include "posterior/marginal.h"
#include "posterior/rivals.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <string.h>

/* Points lighter than this share of their node's mean weight are not kept. */
static const double NEGLIGIBLE_SHARE = 1e-4;
/* A node's weight is raised to this, so that each has a distribution. */
static const double LEAST_NODE_WEIGHT = 1e-12;

static gkl_node_sample keep_points(gkl_context *context, const gkl_weighted_points *sample,
                                   size_t node, size_t dimension, double *mass) {
  const size_t first = sample->first[node], end = sample->first[node + 1];
  *mass = 0;
  for (size_t i = first; i < end; i++) *mass += sample->weight[i];
  const double least = NEGLIGIBLE_SHARE * *mass / (double)(end - first);
  size_t count = 0;
  for (size_t i = first; i < end; i++) count += sample->weight[i] >= least;
  double *points = gkl_doubles(context, count, dimension), *weight = gkl_doubles(context, count, 1);
  double total = 0;
  for (size_t i = first, at = 0; i < end; i++) {
    if (sample->weight[i] < least) continue;
    for (size_t j = 0; j < dimension; j++)
      points[at + j * count] = *mass > 0 ? sample->points.u[i + j * sample->points.count] : 0;
    total += weight[at++] = *mass > 0 ? sample->weight[i] : 1;
  }
  for (size_t i = 0; i < count; i++) weight[i] /= total;
  *mass = gkl_max(*mass, LEAST_NODE_WEIGHT);
  return (gkl_node_sample){dimension, count, NULL, points, weight};
}

/* Gives the points mean 0 and covariance I, and returns the Cholesky factor of what that was. The
 * Gaussian's own covariance counts for a hundredth of a point, since a light node may have fewer
 * points than dimensions. */
static double *standardise(gkl_context *context, const gkl_node_sample *sample, double *mean) {
  const size_t count = sample->count, dimension = sample->dimension;
  double *lower = gkl_doubles(context, dimension, dimension), *points = (double *)sample->points;
  const double effective =
      gkl_weighted_moments(context, count, dimension, points, count, sample->weight, mean, lower);
  for (size_t j = 0; j < dimension; j++) {
    lower[j + j * dimension] += 0.01 / effective;
    for (size_t i = 0; i < count; i++) points[i + j * count] -= mean[j];
  }
  if (!gkl_cholesky(dimension, lower))
    gkl_fail(context, GKL_NUMERIC, "", "The corrected posterior is beyond double precision.");
  gkl_trsm('R', 'T', count, dimension, lower, dimension, points, count);
  return lower;
}

/* With Q the basis and C = L L' the points' covariance, F + F Q (L - I) Q' is a root of the new S.
 */
static const gkl_factor *match_moments(gkl_context *context, const gkl_node_target *target,
                                       gkl_node_sample *sample, double *mean) {
  const size_t size = target->sites->size, dimension = target->dimension;
  double *shift = gkl_doubles(context, dimension, 1),
         *change = gkl_doubles(context, size, dimension);
  const double *lower = standardise(context, sample, shift);
  gkl_gemm('N', 'N', size, dimension, size, 1, target->square_root, size, target->basis, size, 0,
           change, size);
  gkl_gemv('N', size, dimension, 1, change, size, shift, 1, mean);
  double *directions = gkl_copy(context, change, size * dimension);
  gkl_trmm('R', 'N', size, dimension, lower, dimension, directions, size);
  sample->directions = directions;
  gkl_axpy(size * dimension, -1, directions, change);
  gkl_gemm('N', 'T', size, size, dimension, -1, change, size, target->basis, size, 1,
           target->square_root, size);
  return gkl_factor_from_square_root(context, size, target->square_root);
}

/* The density is multiplied by the nodes' gains, whose logs are joined by straight lines. */
static gkl_cdf_table reweigh(gkl_context *context, const gkl_hyper_posterior *hyper,
                             const gkl_posterior *before, const double *weight) {
  const gkl_cdf_table old = hyper->marginal;
  double *place = gkl_doubles(context, before->count, 1),
         *gain = gkl_zeros(context, before->count, 1);
  size_t nodes = 0;
  for (size_t k = 0; k < before->count; nodes++) {
    const gkl_rivals rivals = gkl_rivals_of(before, k);
    place[nodes] = hyper->at_nodes[k];
    while (k < rivals.end) gain[nodes] += weight[k++];
    gain[nodes] = log(gain[nodes] / rivals.weight);
  }
  if (nodes == 1) return old;
  double *cdf = gkl_zeros(context, old.count, 1);
  gsl_sort2(place, 1, gain, 1, nodes);
  for (size_t i = 1, k = 1; i < old.count; i++) {
    const double value = sqrt(old.value[i - 1]) * sqrt(old.value[i]);
    while (k + 1 < nodes && place[k] < value) k++;
    const double share =
        gkl_min(gkl_max(log(value / place[k - 1]) / log(place[k] / place[k - 1]), 0), 1);
    cdf[i] = cdf[i - 1] +
             (old.cdf[i] - old.cdf[i - 1]) * exp(gain[k - 1] + share * (gain[k] - gain[k - 1]));
  }
  for (size_t i = 0; i < old.count; i++) cdf[i] /= cdf[old.count - 1];
  return (gkl_cdf_table){old.count, old.value, cdf};
}

static double normal_score(double probability) {
  return gsl_cdf_ugaussian_Pinv(gkl_min(gkl_max(probability, 1e-9), 1 - 1e-9));
}

/* The nodes of several hyperparameters are scattered, so a node's gain says little of any one. The
 * density is multiplied by exp(b z), where z is the normal score of a value, and b the slope of the
 * gains on the nodes' scores. That moves z by as much as the new weights do. */
static gkl_cdf_table tilt(gkl_context *context, const gkl_hyper_posterior *hyper,
                          const gkl_posterior *before, const double *weight) {
  const gkl_marginal marginal = gkl_hyper_marginal(hyper);
  double mean = 0, square = 0, moved = 0;
  for (size_t k = 0; k < before->count; k++) {
    const double z = normal_score(gkl_marginal_cdf(&marginal, hyper->at_nodes[k]));
    mean += before->weight[k] * z;
    square += before->weight[k] * z * z;
    moved += weight[k] * z;
  }
  const gkl_cdf_table old = hyper->marginal;
  if (!(square - mean * mean > 1e-6)) return old;
  const double slope = (moved - mean) / (square - mean * mean);
  double *cdf = gkl_copy(context, old.cdf, old.count);
  for (size_t i = 1; i + 1 < old.count; i++)
    cdf[i] = gkl_max(cdf[i - 1], gsl_cdf_ugaussian_P(normal_score(cdf[i]) - slope));
  return (gkl_cdf_table){old.count, old.value, cdf};
}

void gkl_adopt_sample(gkl_context *context, const gkl_node_target *targets,
                      const gkl_weighted_points *sample, gkl_posterior *posterior) {
  const size_t nodes = posterior->count, size = posterior->size;
  gkl_node_sample *samples = gkl_alloc(context, nodes, sizeof *samples);
  const gkl_factor **factors = gkl_alloc(context, nodes, sizeof(const gkl_factor *));
  double *mean = gkl_copy(context, posterior->mean, size * nodes);
  double *weight = gkl_doubles(context, nodes, 1);
  for (size_t k = 0; k < nodes; k++) {
    samples[k] = keep_points(context, sample, k, targets->dimension, &weight[k]);
    factors[k] = match_moments(context, &targets[k], &samples[k], mean + k * size);
  }
  gkl_hyper_posterior *hyper = gkl_alloc(context, posterior->hyper_count, sizeof *hyper);
  for (size_t j = 0; j < posterior->hyper_count; j++) {
    hyper[j] = posterior->hyper[j];
    hyper[j].marginal =
        (posterior->hyper_count > 1 ? tilt : reweigh)(context, &hyper[j], posterior, weight);
  }
  posterior->hyper = hyper;
  posterior->weight = weight;
  posterior->mean = mean;
  posterior->factor = factors;
  posterior->sample = samples;
  if (!isnan(posterior->log_evidence)) posterior->log_evidence += sample->log_gain;
}
