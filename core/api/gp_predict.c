/* Predictions, residuals, leave-one-out estimates and draws of a Gaussian process. */
#include "api/operations.h"
#include "record/gp.h"
#include "record/rows.h"
#include "report/loo.h"
#include "request/prediction.h"

#include <limits.h>

enum { DEFAULT_DRAWS = 4000 };

/* The rows of `newdata` and their `offset`, read as a linear model's are; or the fit's own. */
static gkl_gp_rows read_rows(gkl_context *context, const gkl_value *arguments, const gkl_gp *gp) {
  const bool are_own = !gkl_get(arguments, "newdata");
  gkl_block block = gp->data;
  if (!are_own) {
    const gkl_value *x = gkl_read_kind(context, arguments, "newdata", GKL_REAL);
    const double entries = (double)x->rows * (double)x->cols;
    gkl_require_memory(context, entries + 2 * entries / (double)block.design.cols, "newdata",
                       "Predict fewer rows at a time.");
    const gkl_posterior linear = {.size = block.design.cols,
                                  .has_likelihood = true,
                                  .likelihood = block.likelihood,
                                  .has_offset = block.offset != NULL};
    block = *gkl_asked_rows(context, arguments, &linear).blocks;
  } else if (gkl_get(arguments, "offset")) {
    block.offset = gkl_read_recycled(context, arguments, "offset", block.design.rows, GKL_FINITE);
  }
  return gkl_gp_rows_of(context, gp, &block, are_own);
}

const gkl_value *gkl_op_gp_predict(gkl_context *context, const gkl_value *arguments) {
  const gkl_gp gp = gkl_read_gp(context, arguments);
  const gkl_gp_rows rows = read_rows(context, arguments, &gp);
  gkl_prediction prediction =
      gkl_new_prediction(context, arguments, &gp.data.likelihood, rows.count);
  if (rows.are_own && !prediction.weights) prediction.weights = gp.data.response.weights;
  gkl_gp_predict(context, &gp, &rows, &prediction);
  return prediction.result;
}

const gkl_value *gkl_op_gp_residuals(gkl_context *context, const gkl_value *arguments) {
  return gkl_op_residuals(context, arguments);
}

const gkl_value *gkl_op_gp_loo(gkl_context *context, const gkl_value *arguments) {
  const gkl_gp gp = gkl_read_gp(context, arguments);
  const gkl_gp_rows rows = read_rows(context, arguments, &gp);
  const gkl_loo loo = gkl_new_loo(context, rows.count, gp.method, gp.ep_power);
  gkl_gp_loo(context, &gp, &rows, &loo);
  return gkl_loo_result(context, &loo, NULL);
}

const gkl_value *gkl_op_gp_draws(gkl_context *context, const gkl_value *arguments) {
  const gkl_gp gp = gkl_read_gp(context, arguments);
  const gkl_likelihood *likelihood = &gp.data.likelihood;
  const gkl_gp_rows rows = read_rows(context, arguments, &gp);
  const size_t draws = gkl_read_count(context, arguments, "n", 1, INT_MAX, DEFAULT_DRAWS);
  const int type =
      gkl_read_choice(context, arguments, "type", GKL_PREDICTED_NAMES, GKL_PREDICT_LINK);
  if (type == GKL_PREDICT_OBSERVATION) gkl_require_observations(context, likelihood);
  const double *weights = gkl_read_row_weights(context, arguments, likelihood, rows.count,
                                               type == GKL_PREDICT_OBSERVATION);
  if (!weights && rows.are_own) weights = gp.data.response.weights;
  gkl_require_memory(context, 3 * (double)draws * (double)rows.count, "n", "Ask for fewer draws.");
  const gkl_value *result = gkl_matrix(context, draws, rows.count);
  gkl_gp_draw(context, &gp, &rows, (gkl_predicted)type, weights, draws, result->real);
  return result;
}
