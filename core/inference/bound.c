#include "inference/bound.h"
#include "forms/form.h"
#include "linalg/blas.h"

double gkl_bound_at(gkl_context *context, gkl_model *model, const double *centre, double *mean,
                    double *root, double *d_mean, double *d_cov) {
  const size_t size = model->size;
  /* The model's coefficients are T w, with T = I + e_0 centre'. So its precision is R' R, where
   * R = L^-1 T^-1 and L L' = cov. */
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

  const gkl_pass pass = {GKL_RULE_EXPECTED, mean, .with_curvature = true};
  const double value = form->pass(form, &pass, d_mean, d_cov).value + form->log_volume +
                       form->trace_term + gkl_model_constant(model);
  for (size_t k = 0; k < size * size; k++) d_cov[k] = 0.5 * (precision[k] - d_cov[k]);
  for (size_t j = 1; centre && j < size; j++) {
    d_mean[j] += centre[j] * d_mean[0];
    gkl_axpy(size, centre[j], d_cov, d_cov + j * size);
  }
  for (size_t j = 0; centre && j < size; j++)
    gkl_axpy(size - 1, d_cov[j * size], centre + 1, d_cov + 1 + j * size);
  return value;
}
