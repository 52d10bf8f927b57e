/* The Gaussian-KL bound B, and its gradient, at any Gaussian. */
#include "api/operations.h"
#include "forms/form.h"
#include "linalg/blas.h"
#include "record/record.h"

#include <math.h>

const gkl_value *gkl_op_bound(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  gkl_model *model = gkl_model_of(context, gkl_get(arguments, "fit"), &posterior);
  size_t size = posterior.size;
  if ((model->hyper_count > 0) != (gkl_get(arguments, "aux") != NULL))
    gkl_fail(context, GKL_ARGUMENT, "aux",
             model->hyper_count ? "The fit integrated `aux` out, so the bound needs a value of it."
                                : "`aux` is given, but the fit has no unknown spread.");
  if (model->hyper_count)
    *model->hyper->value = gkl_read_number(context, arguments, "aux", GKL_POSITIVE, 0);
  double *mean =
      gkl_copy(context, gkl_read_vector(context, arguments, "mean", &size, GKL_FINITE), size);
  double *root = gkl_read_cholesky(context, arguments, "cov", size);

  /* The model's coefficients are T w, with T = I + e_0 centre'. So its precision is R' R, where
   * R = L^-1 T^-1 and L L' = cov. */
  const double *centre = posterior.centre;
  gkl_invert_triangle(size, root);
  for (size_t j = 1; centre && j < size; j++) {
    mean[0] += centre[j] * mean[j];
    gkl_axpy(size, -centre[j], root, root + j * size);
  }
  double *precision = gkl_doubles(context, size, size);
  gkl_syrk('T', size, size, 1, root, size, 0, precision, size);
  gkl_symmetrise(size, precision);
  gkl_form *form = gkl_new_full_form(context, model);
  if (!form->factor(form, precision))
    gkl_fail(context, GKL_NUMERIC, "cov", "`cov` is singular to working precision.");

  gkl_value *result = gkl_list(context);
  double *value = gkl_set_vector(context, result, "value", 1);
  double *d_mean = gkl_set_vector(context, result, "d_mean", size);
  double *d_cov = gkl_set_matrix(context, result, "d_cov", size, size);
  const gkl_pass pass = {GKL_RULE_EXPECTED, mean, .with_curvature = true};
  *value = form->pass(form, &pass, d_mean, d_cov).value + form->log_volume + form->trace_term +
           gkl_model_constant(model);
  for (size_t k = 0; k < size * size; k++) d_cov[k] = 0.5 * (precision[k] - d_cov[k]);
  for (size_t j = 1; centre && j < size; j++) {
    d_mean[j] += centre[j] * d_mean[0];
    gkl_axpy(size, centre[j], d_cov, d_cov + j * size);
  }
  for (size_t j = 0; centre && j < size; j++)
    gkl_axpy(size - 1, d_cov[j * size], centre + 1, d_cov + 1 + j * size);
  return result;
}
