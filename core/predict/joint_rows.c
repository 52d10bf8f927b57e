#include "predict/joint_rows.h"
#include "posterior/parts.h"
#include "predict/group_rows.h"

/* The groups of unfolded rows, in which only the effects of a pair's predictors count. */
static gkl_rows unfold_groups(gkl_context *context, const gkl_posterior *posterior,
                              const gkl_predictors *sites, const gkl_group_rows *groups,
                              size_t first, size_t count) {
  const size_t predictors = sites->likelihood.count, rows = count * gkl_pair_count(predictors);
  const size_t copies = gkl_mean_copies(posterior->layout);
  gkl_group_rows *unfolded = gkl_alloc(context, posterior->terms.group_count, sizeof *unfolded);
  for (size_t g = 0; g < posterior->terms.group_count; g++) {
    const size_t width = posterior->terms.groups[g].layout.width;
    double *level = gkl_doubles(context, rows, 1), *z = gkl_zeros(context, rows, width);
    for (size_t site = first, row = 0; site < first + count; site++)
      for (size_t a = 0; a < predictors; a++)
        for (size_t b = 0; b <= a; b++, row++) {
          level[row] = groups[g].level[site];
          for (size_t k = 0; k < width; k++) {
            const size_t own = k * copies / width;
            if (own != a && own != b) continue;
            z[row + k * rows] = (groups[g].z ? groups[g].z[site + k * sites->rows] : 1) /
                                (a == b ? 1 : sites->predictor[own].unit);
          }
        }
    unfolded[g] = (gkl_group_rows){level, z};
  }
  return (gkl_rows){.count = rows, .groups = unfolded};
}

gkl_run_marginals gkl_marginals_of_run(gkl_context *context, const gkl_posterior *posterior,
                                       const gkl_predictors *sites, const gkl_group_rows *groups,
                                       size_t first, size_t count, bool with_covariances) {
  const size_t predictors = sites->likelihood.count, pairs = gkl_pair_count(predictors);
  const size_t nodes = posterior->count;
  gkl_joint_marginals *node = gkl_alloc(context, nodes, sizeof *node);
  double *mean = gkl_doubles(context, count * predictors, nodes);
  double *covariance = gkl_zeros(context, count * pairs, nodes);
  double *eta = gkl_doubles(context, count, nodes), **loadings = NULL;
  size_t columns = 0;
  const double *directions = NULL;
  if (posterior->sample && with_covariances) {
    directions = gkl_all_directions(context, posterior, &columns);
    loadings = gkl_alloc(context, predictors, sizeof *loadings);
  }
  for (size_t a = 0; a < predictors; a++) {
    gkl_block block = gkl_unfold_predictor(context, sites, a, first, count);
    gkl_linear_predictors(context, &block, 0, count, nodes, posterior->mean, eta);
    for (size_t k = 0; k < nodes; k++)
      memcpy(mean + (a + k * predictors) * count, eta + k * count, count * sizeof *eta);
    if (!loadings) continue;
    block.offset = NULL;
    loadings[a] = gkl_doubles(context, count, columns);
    gkl_linear_predictors(context, &block, 0, count, columns, directions, loadings[a]);
  }
  if (with_covariances) {
    const gkl_design rows = gkl_unfold_pairs(context, sites, first, count);
    double *variance = gkl_doubles(context, rows.rows, nodes);
    posterior->factor[0]->variances(context, posterior->factor, nodes, &rows, variance);
    if (groups)
      gkl_add_new_level_variances(context, posterior,
                                  unfold_groups(context, posterior, sites, groups, first, count), 0,
                                  rows.rows, variance);
    for (size_t k = 0; k < nodes; k++)
      gkl_fold_variances(sites, count, variance + k * rows.rows, count, covariance + k * rows.rows);
  }
  for (size_t k = 0; k < nodes; k++)
    node[k] =
        (gkl_joint_marginals){count, mean + k * count * predictors, covariance + k * count * pairs};
  return (gkl_run_marginals){first, count, node, (const double *const *)loadings};
}

gkl_joint_likelihood gkl_likelihood_at_node(const gkl_posterior *posterior,
                                            const gkl_predictors *sites, size_t node) {
  const gkl_hyper_posterior *aux = gkl_unknown_aux(posterior);
  return gkl_joint_likelihood_at(sites, aux ? aux->at_nodes[node] : posterior->known_aux);
}

gkl_response gkl_copies_of_row(gkl_response rows, size_t row, size_t count, gkl_copies *room) {
  gkl_fill(room->y, count, rows.y ? rows.y[row] : 0);
  if (rows.weights) gkl_fill(room->weights, count, rows.weights[row]);
  for (size_t i = 0; rows.censoring && i < count; i++) room->censoring[i] = rows.censoring[row];
  return (gkl_response){count, room->y, rows.weights ? room->weights : NULL,
                        rows.censoring ? room->censoring : NULL};
}
