#include "correct/sampler.h"
#include "linalg/blas.h"
#include "special/elementary.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* With independent draws, the ends of a 95% interval have the standard error 2.7 / sqrt(count) sds,
 * so these are worth 0.035 sd. Quasi-random points do several times better in a few dimensions. */
enum { WANTED_EFFECTIVE = 6000, FEW_DIMENSIONS = 3 };
enum { TRIAL_POINTS = 1024, MOST_POINTS = 1 << 16, LEAST_NODE_POINTS = 16, MOST_ROUNDS = 12 };
/* Evaluations of a site in one round: about half a second's worth. */
static const double MOST_WORK = 3e8;
/* Each predictor of a joint site takes about as long as this many other sites. */
static const double JOINT_COST = 10;
/* Adapting stops when a round gains less than this, unless the points are worth under that share.
 */
static const double USEFUL_GAIN = 1.15, POOR_SHARE = 0.1;
/* One point of this weight, 4 sds out, adds 2% to an sd. */
static const double MOST_WEIGHT = 0.0025;
/* Nodes get points in proportion to this power of their weights, which favours the tails. */
static const double NODE_TEMPERING = 0.7;

static size_t *allot(gkl_context *context, const double *node_weight, size_t nodes, size_t count) {
  size_t *first = gkl_alloc(context, nodes + 1, sizeof *first);
  double total = 0;
  for (size_t k = 0; k < nodes; k++) total += pow(node_weight[k], NODE_TEMPERING);
  first[0] = 0;
  for (size_t k = 0; k < nodes; k++) {
    const double blocks =
        (double)count * pow(node_weight[k], NODE_TEMPERING) / total / LEAST_NODE_POINTS;
    first[k + 1] = first[k] + LEAST_NODE_POINTS * (size_t)gkl_max(1, round(blocks));
  }
  return first;
}

GKL_CLONES static double exponentiate(size_t count, double top, double *weight) {
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (size_t i = 0; i < count; i++) total += weight[i] = gkl_exp_finite(weight[i] - top);
  return total;
}

/* `allotted` decides how many points each node gets, and is replaced by its new weight. */
static gkl_weighted_points weigh(gkl_context *context, const gkl_node_target *targets,
                                 const double *node_weight, size_t nodes,
                                 const gkl_skewed_proposal *proposal, size_t wanted,
                                 double *allotted) {
  gkl_weighted_points sample = {.first = allot(context, allotted, nodes, wanted)};
  const size_t count = sample.first[nodes];
  sample.points = gkl_propose_points(context, proposal, count);
  double *weight = sample.weight = sample.points.log_ratio;
  for (size_t k = 0; k < nodes; k++) {
    gkl_progress(context, "Correcting the posterior: node %zu of %zu", k + 1, nodes);
    const size_t first = sample.first[k], own = sample.first[k + 1] - first;
    const double share = log(node_weight[k] / (double)own);
    for (size_t i = first; i < first + own; i++) weight[i] += share;
    gkl_add_departure(context, &targets[k], own, sample.points.u + first, count, weight + first);
  }
  const double top = gsl_stats_max(weight, 1, count);
  if (top == -INFINITY) return sample;
  const double total = exponentiate(count, top, weight);
  for (size_t k = 0; k < nodes; k++) {
    double mass = 0;
    for (size_t i = sample.first[k]; i < sample.first[k + 1]; i++) mass += weight[i] /= total;
    allotted[k] = 0.5 * (allotted[k] + mass);
  }
  sample.log_gain = top + log(total);
  sample.effective = 1 / gkl_dot(count, weight, weight);
  return sample;
}

static size_t power_of_two_above(double count) { return (size_t)exp2(ceil(log2(count))); }

gkl_weighted_points gkl_sample_targets(gkl_context *context, const gkl_node_target *targets,
                                       const double *node_weight, size_t nodes) {
  const size_t dimension = targets->dimension;
  gkl_skewed_proposal proposal = gkl_new_skewed_proposal(context, dimension);
  double *allotted = gkl_copy(context, node_weight, nodes), share = 0;
  const size_t trial = power_of_two_above(gkl_max(TRIAL_POINTS, 160 * (double)dimension));
  for (int round = 0; round < MOST_ROUNDS; round++) {
    const gkl_mark mark = gkl_mark_now(context);
    const gkl_weighted_points sample =
        weigh(context, targets, node_weight, nodes, &proposal, trial, allotted);
    if (sample.effective == 0) return sample;
    const double before = share;
    share = sample.effective / (double)sample.points.count;
    gkl_refit_proposal(context, &proposal, &sample.points, sample.weight);
    gkl_release(context, mark);
    if (share > 0.5 || (share > POOR_SHARE && share < USEFUL_GAIN * before)) break;
  }
  const double wanted =
      dimension + (nodes > 1) <= FEW_DIMENSIONS ? WANTED_EFFECTIVE / 3 : WANTED_EFFECTIVE;
  const double work =
      (double)targets->sites->joint.first + JOINT_COST * (double)targets->sites->joint.rows;
  const double most = gkl_min(MOST_POINTS, gkl_max(MOST_WORK / work, 4096));
  /* Costly sites are spared the rounding up to a power of two, which may double the count. */
  for (double count = wanted / share / (targets->joint ? 2 : 1);;) {
    const gkl_mark mark = gkl_mark_now(context);
    const gkl_weighted_points sample = weigh(context, targets, node_weight, nodes, &proposal,
                                             power_of_two_above(gkl_min(count, most)), allotted);
    const bool is_even = gsl_stats_max(sample.weight, 1, sample.points.count) < MOST_WEIGHT;
    if ((is_even && sample.effective > wanted / 3) || sample.effective == 0 || count >= most)
      return sample;
    /* A few heavy points have shown mass that the trials missed. */
    count = 2 * (double)power_of_two_above(count);
    gkl_refit_proposal(context, &proposal, &sample.points, sample.weight);
    gkl_release(context, mark);
  }
}
