#include "predict/loo.h"
#include "base/simd.h"
#include "base/threads.h"
#include "forms/rule.h"

#include <string.h>

enum { BLOCK = 128, MOST_EP_ROUNDS = 50 };

static const double LEAST_CAVITY_SHARE = 1e-10;
/* A cavity keeps the other sites' parabolas, which were matched near the full posterior. They stop
 * holding once a row supplies this much of the precision, or moves eta by this many of the cavity's
 * sds. Against refits of small data sets, a tenth of the rows at that shift are off by over 0.3. */
static const double MOST_LEVERAGE = 0.98, MOST_SHIFT = 1;
/* Of an outer node's weight, beyond a doubling. */
static const double MOST_EDGE_GAIN = 0.2;

gkl_loo gkl_new_loo(gkl_context *context, size_t rows, gkl_method method, double ep_power) {
  gkl_loo loo = {method, ep_power, .rows = rows};
  double **const arrays[] = {&loo.weights,  &loo.elpd, &loo.fitted_density,
                             &loo.leverage, &loo.mean, &loo.sd};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
    *arrays[k] = gkl_doubles(context, rows, 1);
  loo.is_unreliable = gkl_alloc(context, rows, sizeof(bool));
  return loo;
}

/* What one node says of a block of rows. */
typedef struct {
  double mean[BLOCK], variance[BLOCK]; /* of the cavity */
  double leverage[BLOCK], shift[BLOCK];
  double left_out[BLOCK], kept[BLOCK]; /* log predictive densities */
  double log_weight[BLOCK];            /* of the node, once the row is removed */
} cavities;

typedef struct {
  const gkl_loo *loo;
  const gkl_marginals *marginals;
  gkl_response response;
  const double *frequency;
  size_t first;
  cavities *rooms; /* per thread and node */
} job;

/* The slope at the marginal mean and the curvature of each site's parabola. EP's is the one that
 * turns its own cavity into the marginal, and KL's is a close start for it. */
static void recover_parabolas(const gkl_loo *loo, const gkl_block *block, const double *mean,
                              const double *variance, double *slope, double *curvature) {
  const size_t count = block->response.count;
  double eta[BLOCK], shift[BLOCK], precision[BLOCK], unused[2][BLOCK];
  gkl_totals totals = {0};
  gkl_pass pass = {loo->method == GKL_METHOD_LAPLACE ? GKL_RULE_POINT : GKL_RULE_EXPECTED,
                   .with_curvature = true,
                   .power = loo->ep_power,
                   .shift = shift,
                   .precision = precision,
                   .next_shift = slope,
                   .next_precision = curvature};
  memcpy(eta, mean, count * sizeof *eta);
  gkl_apply_rule(&pass, block, 0, count, eta, variance, unused[0], unused[1], &totals);
  pass.rule = GKL_RULE_TILTED;
  double change = loo->method == GKL_METHOD_EP && !block->likelihood.is_gaussian;
  for (int round = 0; change > 1e-7 && round < MOST_EP_ROUNDS; round++) {
    for (size_t i = 0; i < count; i++) {
      precision[i] = gkl_min(curvature[i], (1 - 1e-6) / variance[i]);
      shift[i] = slope[i] + (precision[i] - curvature[i]) * mean[i];
    }
    gkl_apply_rule(&pass, block, 0, count, eta, variance, unused[0], unused[1], &totals);
    change = 0;
    for (size_t i = 0; i < count; i++) {
      const double in_curvature = curvature[i] - precision[i];
      const double in_slope = slope[i] - shift[i] - in_curvature * mean[i];
      change =
          gkl_max(fabs(in_curvature) * variance[i] + fabs(in_slope) * sqrt(variance[i]), change);
    }
  }
  for (size_t i = 0; i < count; i++) slope[i] -= curvature[i] * mean[i];
}

void gkl_recover_parabolas(const gkl_loo *loo, const gkl_likelihood *likelihood,
                           gkl_response response, const double *mean, const double *variance,
                           double *slope, double *curvature) {
  for (size_t i = 0; i < response.count; i += BLOCK) {
    const size_t left = response.count - i;
    const gkl_block block = {.likelihood = *likelihood,
                             .response =
                                 gkl_response_rows(response, i, left < BLOCK ? left : BLOCK)};
    recover_parabolas(loo, &block, mean + i, variance + i, slope + i, curvature + i);
  }
}

bool gkl_has_run_to_edge(double before, double after) {
  return after > 2 * before + MOST_EDGE_GAIN;
}

GKL_CLONES static void find_cavities(const job *work, size_t row, size_t count, size_t node,
                                     const double *removed, cavities *out) {
  const gkl_marginals *marginals = work->marginals;
  const double *mean = marginals->mean + row + node * marginals->rows;
  const double *variance = marginals->variance + row + node * marginals->rows;
  const gkl_block block = {.likelihood = gkl_node_likelihood(marginals, node),
                           .response = gkl_response_rows(work->response, row, count),
                           .frequency = work->frequency ? work->frequency + row : NULL};
  const gkl_likelihood *likelihood = &block.likelihood;
  double slope[BLOCK], curvature[BLOCK], constants[BLOCK];
  recover_parabolas(work->loo, &block, mean, variance, slope, curvature);
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    out->leverage[i] = removed[i] * curvature[i] * variance[i];
    out->variance[i] = variance[i] / gkl_max(1 - out->leverage[i], LEAST_CAVITY_SHARE);
    out->mean[i] = mean[i] - out->variance[i] * removed[i] * slope[i];
    out->shift[i] = sqrt(out->variance[i]) * removed[i] * fabs(slope[i]);
  }
  gkl_site_constants(likelihood, block.response, constants);
  gkl_site_tilted(likelihood, block.response, mean, variance, 1,
                  (gkl_site_terms){out->kept, slope, curvature});
  gkl_site_tilted(likelihood, block.response, out->mean, out->variance, 1,
                  (gkl_site_terms){out->left_out, slope, curvature});
  /* Removing a site divides the node's evidence by the site's expectation under the cavity. */
  const double log_weight = log(marginals->weight[node]);
  for (size_t i = 0; i < count; i++) {
    double expected = removed[i] > 0 ? out->left_out[i] : 0;
    if (removed[i] > 0 && removed[i] < 1 && marginals->nodes > 1)
      gkl_site_tilted(likelihood, gkl_response_rows(block.response, i, 1), out->mean + i,
                      out->variance + i, removed[i], (gkl_site_terms){&expected, slope, curvature});
    out->log_weight[i] = log_weight - gkl_max(expected + removed[i] * constants[i], -1e300);
    out->left_out[i] += constants[i];
    out->kept[i] += constants[i] + log_weight;
  }
}

/* Adds exp(term) to a sum that is held as exp(top) * scaled. */
static void add_exponential(double term, double *top, double *scaled) {
  if (term > *top) *scaled *= exp(*top - term), *top = term;
  *scaled += term > -INFINITY ? exp(term - *top) : 0;
}

static void mix_nodes(const job *work, const cavities *nodes, size_t i, size_t at) {
  const gkl_loo *loo = work->loo;
  const size_t count = work->marginals->nodes;
  double top[3] = {-INFINITY, -INFINITY, -INFINITY}, sum[3] = {0}, moments[4] = {0};
  for (size_t k = 0; count > 1 && k < count; k++) {
    add_exponential(nodes[k].log_weight[i], top, sum);
    add_exponential(nodes[k].log_weight[i] + nodes[k].left_out[i], top + 1, sum + 1);
    add_exponential(nodes[k].kept[i], top + 2, sum + 2);
  }
  bool is_at_edge = false;
  for (size_t k = 0; k < count; k++) {
    const double weight = count > 1 ? exp(nodes[k].log_weight[i] - top[0]) / sum[0] : 1;
    const double gap = nodes[k].mean[i] - nodes->mean[i];
    moments[0] += weight * gap;
    moments[1] += weight * (nodes[k].variance[i] + gap * gap);
    moments[2] += weight * nodes[k].leverage[i];
    moments[3] += weight * nodes[k].shift[i];
    if (work->marginals->is_outer ? work->marginals->is_outer[k] : k == 0 || k + 1 == count)
      is_at_edge = is_at_edge || gkl_has_run_to_edge(work->marginals->weight[k], weight);
  }
  loo->elpd[at] = count > 1 ? top[1] - top[0] + log(sum[1] / sum[0]) : nodes->left_out[i];
  loo->fitted_density[at] = count > 1 ? top[2] + log(sum[2]) : nodes->kept[i];
  loo->mean[at] = nodes->mean[i] + moments[0];
  loo->sd[at] = sqrt(moments[1] - moments[0] * moments[0]);
  loo->leverage[at] = moments[2];
  const bool is_swayed = work->marginals->likelihood.is_gaussian
                             ? moments[2] > 1 - 100 * LEAST_CAVITY_SHARE
                             : fabs(moments[2]) > MOST_LEVERAGE || moments[3] > MOST_SHIFT;
  loo->is_unreliable[at] = is_swayed || is_at_edge || !isfinite(loo->elpd[at]);
}

static void leave_block_out(void *data, size_t index, int worker) {
  const job *work = data;
  const size_t row = index * BLOCK, left = work->marginals->rows - row;
  const size_t count = left < BLOCK ? left : BLOCK, nodes = work->marginals->nodes;
  cavities *room = work->rooms + (size_t)worker * nodes;
  double *weights = work->loo->weights + work->first + row, removed[BLOCK];
  for (size_t i = 0; i < count; i++) {
    weights[i] = work->frequency ? work->frequency[row + i] : 1;
    removed[i] = gkl_min(weights[i], 1);
  }
  for (size_t k = 0; k < nodes; k++) find_cavities(work, row, count, k, removed, room + k);
  for (size_t i = 0; i < count; i++) mix_nodes(work, room, i, work->first + row + i);
}

void gkl_loo_rows(gkl_context *context, const gkl_loo *loo, const gkl_marginals *marginals,
                  gkl_response response, const double *frequency, size_t first) {
  const int threads = marginals->likelihood.calls_host
                          ? 1
                          : gkl_threads_for(80 * (double)(marginals->rows * marginals->nodes));
  const gkl_mark mark = gkl_mark_now(context);
  job work = {loo,      marginals,
              response, frequency,
              first,    gkl_alloc(context, (size_t)threads * marginals->nodes, sizeof(cavities))};
  gkl_parallel((marginals->rows + BLOCK - 1) / BLOCK, threads, leave_block_out, &work);
  gkl_release(context, mark);
}

void gkl_total_and_error(size_t rows, const double *terms, const double *weights, double *total,
                         double *error) {
  double count = 0, sum = 0, squares = 0;
  for (size_t i = 0; i < rows; i++) {
    count += weights[i];
    if (weights[i] > 0) sum += weights[i] * terms[i];
  }
  for (size_t i = 0; i < rows; i++)
    if (weights[i] > 0) squares += weights[i] * (terms[i] - sum / count) * (terms[i] - sum / count);
  *total = sum;
  *error = count > 1 ? sqrt(squares * count / (count - 1)) : gkl_missing();
}
