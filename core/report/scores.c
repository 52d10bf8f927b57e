/* The parts of a sandwich covariance, bread (scores' scores) bread. Both are taken at the heaviest
 * node of the method's own Gaussian, so that an unknown noise sd cancels. */
#include "api/operations.h"
#include "predict/covariance.h"
#include "report/fitted.h"

#include <gsl/gsl_statistics_double.h>

typedef struct {
  gkl_likelihood likelihood;
  bool is_at_mean;
  gkl_site_terms terms;
} row_slopes;

static void find_slopes(gkl_context *context, void *data, const gkl_block *block, size_t first,
                        const gkl_marginals *marginals) {
  const row_slopes *self = data;
  const gkl_response rows = gkl_response_rows(block->response, first, marginals->rows);
  const gkl_site_terms out = {self->terms.value + first, self->terms.slope + first,
                              self->terms.curvature + first};
  if (self->is_at_mean)
    gkl_site_at(&self->likelihood, rows, marginals->mean, out);
  else
    gkl_site_expected(&self->likelihood, rows, marginals->mean, marginals->variance, out);
  for (size_t i = 0; block->frequency && i < rows.count; i++) {
    const double copies = block->frequency[first + i];
    out.slope[i] = copies > 0 ? copies * out.slope[i] : 0;
    out.curvature[i] = copies > 0 ? copies * out.curvature[i] : 0;
  }
  (void)context;
}

/* `scores` has a row for each row of the data, with all its copies. `curvature` is each row's. */
const gkl_value *gkl_op_scores(gkl_context *context, const gkl_value *arguments) {
  static const double WHOLE = 1;
  const gkl_fitted fitted = gkl_read_fitted(context, arguments);
  if (gkl_learns_prior(&fitted) || fitted.rows.block_count > 1 || !gkl_has_influence(&fitted))
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "A sandwich covariance needs one linear predictor, a full `covariance`, and no group "
             "terms, smooths or learned priors. Use the posterior's own intervals.");
  gkl_posterior node = *gkl_uncorrected(fitted.posterior);
  const size_t k = gsl_stats_max_index(node.weight, 1, node.count);
  const size_t size = node.size, rows = fitted.rows.count;
  gkl_require_memory(context, 2 * (double)size * (double)(size + rows), "fit",
                     "Its scores are a dense matrix the size of its design.");
  const gkl_block *block = fitted.rows.blocks;
  gkl_value *result = gkl_list(context);
  row_slopes slopes = {block->likelihood,
                       node.settings.control.method == GKL_METHOD_LAPLACE,
                       {gkl_doubles(context, rows, 1), gkl_doubles(context, rows, 1),
                        gkl_set_vector(context, result, "curvature", rows)}};
  const gkl_hyper_posterior *aux = gkl_aux_of(&node, block), *shape = gkl_shape_of(&node, block);
  if (aux) slopes.likelihood.aux = aux->at_nodes[k];
  if (shape) slopes.likelihood.shape = shape->at_nodes[k];
  node.count = 1;
  node.weight = &WHOLE;
  node.mean += k * size;
  node.factor += k;
  node.sample = NULL;
  gkl_visit_marginals(context, &node, fitted.rows, !slopes.is_at_mean, find_slopes, &slopes);
  gkl_coefficient_covariance(context, &node, gkl_set_matrix(context, result, "bread", size, size));
  gkl_design design = block->design;
  design.centre = NULL;
  double *scores = gkl_set_matrix(context, result, "scores", rows, size);
  gkl_load_rows(&design, 0, rows, scores, rows);
  for (size_t j = 0; j < size; j++)
    for (size_t i = 0; i < rows; i++) scores[i + j * rows] *= slopes.terms.slope[i];
  return result;
}
