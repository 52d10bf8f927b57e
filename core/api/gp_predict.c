/* Predictions, residuals, leave-one-out estimates and draws of a Gaussian process. */
#include "api/operations.h"
#include "record/gp.h"
#include "report/loo.h"
#include "request/prediction.h"

#include <limits.h>
#include <math.h>

enum { DEFAULT_DRAWS = 4000 };

static void read_new_inputs(gkl_context *context, const gkl_value *arguments, size_t inputs,
                            gkl_gp_rows *rows) {
  const gkl_value *x = gkl_read_matrix(context, arguments, "newdata", GKL_ANY_LENGTH,
                                       GKL_ANY_LENGTH, GKL_ANY_NUMBER);
  /* One input may come as a row. */
  rows->count = inputs == 1 && x->rows == 1 ? x->cols : x->rows;
  if (rows->count * inputs != x->rows * x->cols)
    gkl_fail(context, GKL_SHAPE, "newdata", "`newdata` must have %zu column%s, not %zu.", inputs,
             inputs == 1 ? "" : "s", x->cols);
  gkl_require_memory(context, (double)rows->count * (double)(inputs + 2), "newdata",
                     "Predict fewer rows at a time.");
  double *values = gkl_copy(context, x->real, rows->count * inputs);
  rows->base = gkl_zeros(context, rows->count, 1);
  for (size_t k = 0; k < rows->count * inputs; k++) {
    if (isfinite(values[k])) continue;
    if (isinf(values[k]))
      gkl_fail(context, GKL_DOMAIN, "newdata", "`newdata` must be finite, but row %zu is not.",
               k % rows->count + 1);
    rows->base[k % rows->count] = NAN;
    values[k] = 0;
  }
  rows->x = values;
}

/* The rows of `newdata` and their `offset`, or the fit's own. */
static gkl_gp_rows read_rows(gkl_context *context, const gkl_value *arguments, const gkl_gp *gp) {
  const gkl_design *own = &gp->data.design;
  gkl_gp_rows rows = {own->rows, own->dense, .are_own = !gkl_get(arguments, "newdata")};
  if (rows.are_own)
    rows.base = gkl_zeros(context, rows.count, 1);
  else
    read_new_inputs(context, arguments, own->cols, &rows);
  const double *offset =
      gkl_read_recycled(context, arguments, "offset", rows.count, GKL_ANY_NUMBER);
  if (!offset && rows.are_own) offset = gp->data.offset;
  if (!gkl_get(arguments, "offset") && !offset && gp->data.offset)
    gkl_fail(context, GKL_ARGUMENT, "offset",
             "The fit has an offset, so new rows need an `offset` too.");
  for (size_t n = 0; n < rows.count; n++) {
    if (offset && isinf(offset[n])) gkl_check_range(context, "offset", offset + n, 1, GKL_FINITE);
    rows.base[n] += gp->prior_mean + (offset ? offset[n] : 0);
  }
  return rows;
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
