/* A fit as a linear model in its population-level columns and its smooths' splines, for tools that
 * form their own contrasts. */
#include "api/operations.h"
#include "predict/covariance.h"
#include "record/rows.h"

/* The splines' columns `x` in new rows, and the `mean` and `cov` of the population-level
 * coefficients followed by theirs. */
const gkl_value *gkl_op_smooth_basis(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  gkl_required(context, arguments, "newdata");
  const gkl_block *block = gkl_asked_rows(context, arguments, &posterior).blocks;
  if (posterior.terms.smooth_count == 0 || block->predictors)
    gkl_fail(context, GKL_UNSUPPORTED, "fit", "`fit` must have smooths and one linear predictor.");
  const size_t first = gkl_population_size(&posterior), rows = block->design.rows;
  gkl_posterior wider = posterior;
  wider.terms.size = gkl_effect_count(&posterior.terms);
  const size_t size = gkl_population_size(&wider);
  wider.centre = gkl_padded(context, posterior.centre, first, size, 0);
  gkl_require_memory(context, 2 * (double)size * (double)(size + rows), "newdata",
                     "Give fewer rows.");
  gkl_value *result = gkl_list(context);
  double *x = gkl_set_matrix(context, result, "x", rows, size - first);
  for (size_t k = 0; k < rows * (size - first); k++) x[k] = 0;
  const gkl_design *design = &block->design;
  for (size_t i = 0; i < rows; i++)
    for (size_t k = design->row_start[i]; k < design->row_start[i + 1]; k++) {
      const size_t j = (size_t)design->col_index[k];
      if (j >= first && j < size) x[i + (j - first) * rows] = design->nonzero[k];
    }
  double *mean = gkl_mixture_mean(context, &posterior);
  gkl_uncentre(&posterior, 1, mean);
  gkl_set_view(context, result, "mean", mean, size);
  gkl_coefficient_covariance(context, &wider, gkl_set_matrix(context, result, "cov", size, size));
  return result;
}
