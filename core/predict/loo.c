#include "predict/loo.h"
#include "base/simd.h"
#include "base/threads.h"
#include "forms/rule.h"
#include "special/log_sum.h"

#include <string.h>

enum { BLOCK = 128, MOST_EP_ROUNDS = 50 };

static const double LEAST_CAVITY_SHARE = 1e-10;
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

typedef struct {
  const gkl_loo *loo;
  const gkl_marginals *marginals;
  gkl_response response;
  const double *frequency;
  size_t first;
  gkl_cavity *rooms; /* per thread, row of a block and node */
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

GKL_CLONES static void find_cavities(const job *work, size_t row, size_t count, size_t node,
                                     const double *removed, gkl_cavity *out) {
  const gkl_marginals *marginals = work->marginals;
  const double *mean = marginals->mean + row + node * marginals->rows;
  const double *variance = marginals->variance + row + node * marginals->rows;
  const gkl_block block = {.likelihood = gkl_node_likelihood(marginals, node),
                           .response = gkl_response_rows(work->response, row, count),
                           .frequency = work->frequency ? work->frequency + row : NULL};
  const gkl_likelihood *likelihood = &block.likelihood;
  double slope[BLOCK], curvature[BLOCK], constants[BLOCK], kept[BLOCK], left_out[BLOCK];
  double centre[BLOCK], spread[BLOCK], leverage[BLOCK], shift[BLOCK];
  recover_parabolas(work->loo, &block, mean, variance, slope, curvature);
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    leverage[i] = removed[i] * curvature[i] * variance[i];
    spread[i] = variance[i] / gkl_max(1 - leverage[i], LEAST_CAVITY_SHARE);
    centre[i] = mean[i] - spread[i] * removed[i] * slope[i];
    shift[i] = sqrt(spread[i]) * removed[i] * fabs(slope[i]);
  }
  gkl_site_constants(likelihood, block.response, constants);
  gkl_site_tilted(likelihood, block.response, mean, variance, 1,
                  (gkl_site_terms){kept, slope, curvature});
  gkl_site_tilted(likelihood, block.response, centre, spread, 1,
                  (gkl_site_terms){left_out, slope, curvature});
  /* Removing a site divides the node's evidence by the site's expectation under the cavity. */
  for (size_t i = 0; i < count; i++) {
    double expected = removed[i] > 0 ? left_out[i] : 0;
    if (removed[i] > 0 && removed[i] < 1 && marginals->nodes > 1)
      gkl_site_tilted(likelihood, gkl_response_rows(block.response, i, 1), centre + i, spread + i,
                      removed[i], (gkl_site_terms){&expected, slope, curvature});
    out[i * marginals->nodes] = (gkl_cavity){left_out[i] + constants[i],
                                             kept[i] + constants[i],
                                             expected + removed[i] * constants[i],
                                             leverage[i],
                                             shift[i],
                                             centre[i],
                                             spread[i]};
  }
}

static gkl_cavity mix(const gkl_marginals *marginals, const gkl_cavity *nodes, bool *is_at_edge) {
  const size_t count = marginals->nodes;
  const double *weight = marginals->weight;
  gkl_log_sum total = {0}, left_out = {0}, kept = {0};
  for (size_t k = 0; k < count; k++) {
    const double gain = -gkl_max(-1e300, nodes[k].loss);
    gkl_add_exp(&total, weight[k], gain);
    gkl_add_exp(&left_out, weight[k], gain + nodes[k].left_out);
    gkl_add_exp(&kept, weight[k], nodes[k].kept);
  }
  gkl_cavity mixed = {gkl_log_of(left_out) - gkl_log_of(total), .kept = gkl_log_of(kept)};
  for (size_t k = 0; k < count; k++) {
    const double share =
        weight[k] * exp(-gkl_max(-1e300, nodes[k].loss) - total.top) / total.scaled;
    const double gap = nodes[k].mean - nodes->mean;
    mixed.mean += share * gap;
    mixed.variance += share * (nodes[k].variance + gap * gap);
    mixed.leverage += share * nodes[k].leverage;
    mixed.shift += share * nodes[k].shift;
    const bool is_outer = marginals->is_outer ? marginals->is_outer[k] : k == 0 || k + 1 == count;
    if (is_outer && share > 2 * weight[k] + MOST_EDGE_GAIN) *is_at_edge = true;
  }
  mixed.variance -= mixed.mean * mixed.mean;
  mixed.mean += nodes->mean;
  return mixed;
}

gkl_cavity gkl_mix_cavities(const gkl_loo *loo, size_t at, const gkl_marginals *marginals,
                            const gkl_cavity *cavities) {
  bool is_at_edge = false;
  const gkl_cavity mixed = marginals->nodes > 1 ? mix(marginals, cavities, &is_at_edge) : *cavities;
  loo->elpd[at] = mixed.left_out;
  loo->fitted_density[at] = mixed.kept;
  loo->mean[at] = mixed.mean;
  loo->sd[at] = sqrt(mixed.variance);
  loo->leverage[at] = mixed.leverage;
  loo->is_unreliable[at] = is_at_edge || !isfinite(mixed.left_out);
  return mixed;
}

static void leave_block_out(void *data, size_t index, int worker) {
  const job *work = data;
  const size_t row = index * BLOCK, left = work->marginals->rows - row;
  const size_t count = left < BLOCK ? left : BLOCK, nodes = work->marginals->nodes;
  gkl_cavity *room = work->rooms + (size_t)worker * BLOCK * nodes;
  double *weights = work->loo->weights + work->first + row, removed[BLOCK];
  for (size_t i = 0; i < count; i++) {
    weights[i] = work->frequency ? work->frequency[row + i] : 1;
    removed[i] = gkl_min(weights[i], 1);
  }
  for (size_t k = 0; k < nodes; k++) find_cavities(work, row, count, k, removed, room + k);
  for (size_t i = 0, at = work->first + row; i < count; i++, at++) {
    const gkl_cavity mixed = gkl_mix_cavities(work->loo, at, work->marginals, room + i * nodes);
    if (work->marginals->likelihood.is_gaussian
            ? mixed.leverage > 1 - 100 * LEAST_CAVITY_SHARE
            : fabs(mixed.leverage) > GKL_MOST_LEVERAGE || mixed.shift > GKL_MOST_CAVITY_SHIFT)
      work->loo->is_unreliable[at] = true;
  }
}

void gkl_loo_rows(gkl_context *context, const gkl_loo *loo, const gkl_marginals *marginals,
                  gkl_response response, const double *frequency, size_t first) {
  const int threads = marginals->likelihood.calls_host
                          ? 1
                          : gkl_threads_for(80 * (double)(marginals->rows * marginals->nodes));
  const gkl_mark mark = gkl_mark_now(context);
  job work = {
      loo,      marginals,
      response, frequency,
      first,    gkl_alloc(context, (size_t)threads * BLOCK * marginals->nodes, sizeof(gkl_cavity))};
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
