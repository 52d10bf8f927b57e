#include "gp/saved.h"
#include "record/record.h"

#include <math.h>

static void check_complete(gkl_context *context, const gkl_kernel *kernel) {
  bool is_complete = true;
  for (size_t k = 0; k < kernel->count; k++) is_complete = is_complete && kernel->values[k] > 0;
  for (size_t l = 0; l < kernel->leaf_count; l++)
    if (kernel->leaves[l]->kind == GKL_KERNEL_LINEAR && !kernel->leaves[l]->centre)
      is_complete = false;
  if (!is_complete) gkl_fail(context, GKL_ARGUMENT, "", "`kernel` lacks a hyperparameter.");
}

static void read_gp(gkl_context *context, void *data) {
  gkl_saved_gp *gp = data;
  const gkl_value *fit = gp->fit, *posterior = gkl_read_kind(context, fit, "posterior", GKL_LIST);
  gp->names = gkl_read_kind(context, fit, "names", GKL_TEXT);
  const size_t inputs = gp->names->rows;
  const gkl_value *x = gkl_read_matrix(context, posterior, "x", GKL_ANY_LENGTH, inputs, GKL_FINITE);
  size_t size = x->rows, one = 1;
  if (size == 0 || inputs == 0) gkl_fail(context, GKL_SHAPE, "", "`x` is empty.");
  gp->alpha = gkl_read_vector(context, posterior, "alpha", &size, GKL_FINITE);
  gp->curvature = gkl_read_vector(context, posterior, "curvature", &size, GKL_FINITE);
  gp->prior_mean = *gkl_read_vector(context, fit, "prior_mean", &one, GKL_FINITE);
  gp->kernel = gkl_read_kernel(context, fit, "kernel", inputs);
  check_complete(context, gp->kernel);
  gp->points = gkl_new_points(context, gp->kernel, x->real, size, size);
  gp->method = gkl_read_control(context, fit).method;
  gp->ep_power = gkl_read_number(context, fit, "ep_power", GKL_PROBABILITY, 1);

  gkl_value *family = gkl_list(context);
  gkl_set(context, family, "family", gkl_required(context, fit, "likelihood"));
  gkl_likelihood likelihood = gkl_read_likelihood(context, family);
  if (likelihood.aux_name)
    likelihood.aux = *gkl_read_vector(context, fit, "aux", &one, GKL_POSITIVE);
  const gkl_value *rows = gkl_read_kind(context, fit, "data", GKL_LIST);
  x = gkl_read_matrix(context, rows, "x", GKL_ANY_LENGTH, inputs, GKL_FINITE);
  size_t count = x->rows;
  if (count < size) gkl_fail(context, GKL_SHAPE, "", "`data` has too few rows.");
  gp->data =
      gkl_read_block(context, rows, (gkl_design){count, inputs, .dense = x->real}, likelihood);
  gp->mean = gkl_read_vector(context, fit, "mean", &count, GKL_FINITE);
  gp->sd = gkl_read_vector(context, fit, "sd", &count, GKL_NON_NEGATIVE);
}

gkl_saved_gp gkl_read_gp(gkl_context *context, const gkl_value *arguments) {
  gkl_saved_gp gp = {.fit = gkl_required(context, arguments, "fit")};
  gkl_check_fit_kind(context, gp.fit, "gp", "gkl_gp");
  gkl_read_checked(context, "fit", read_gp, &gp);
  return gp;
}

gkl_dual_system gkl_gp_system(gkl_context *context, const gkl_saved_gp *gp) {
  const size_t size = gp->points.count;
  gkl_require_memory(context, 2 * (double)size * (double)size, "fit", "Fit fewer rows.");
  gkl_dual_system system = gkl_new_dual_system(context, size, gkl_doubles(context, size, size));
  const gkl_mark mark = gkl_mark_now(context);
  double *kernel = gkl_doubles(context, size, size);
  gkl_kernel_matrix(gp->kernel, &gp->points, &gp->points, kernel);
  if (!gkl_dual_factor(&system, kernel, gp->curvature))
    gkl_fail(context, GKL_DOMAIN, "fit", "`fit` is damaged: `curvature` gives no covariance.");
  gkl_release(context, mark);
  return system;
}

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

gkl_gp_rows gkl_read_gp_rows(gkl_context *context, const gkl_value *arguments,
                             const gkl_saved_gp *gp) {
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
