/* The Gaussian-KL bound B, and its gradient, at any Gaussian. */
#include "inference/bound.h"
#include "api/operations.h"
#include "record/record.h"

const gkl_value *gkl_op_bound(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  gkl_model *model = gkl_model_of(context, gkl_get(arguments, "fit"), &posterior);
  size_t size = posterior.size;
  if (posterior.terms.size > 0 || model->hyper_count > (gkl_unknown_aux(&posterior) != NULL))
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "The bound needs a fit whose only unknown beside the coefficients is `aux`.");
  if ((model->hyper_count > 0) != (gkl_get(arguments, "aux") != NULL))
    gkl_fail(context, GKL_ARGUMENT, "aux",
             model->hyper_count ? "The fit integrated `aux` out, so the bound needs a value of it."
                                : "`aux` is given, but the fit has no unknown spread.");
  if (model->hyper_count)
    gkl_set_hyper_values(context, model,
                         &(double){gkl_read_number(context, arguments, "aux", GKL_POSITIVE, 0)});
  double *mean =
      gkl_copy(context, gkl_read_vector(context, arguments, "mean", &size, GKL_FINITE), size);
  double *root = gkl_read_cholesky(context, arguments, "cov", size);

  gkl_value *result = gkl_list(context);
  double *value = gkl_set_vector(context, result, "value", 1);
  double *d_mean = gkl_set_vector(context, result, "d_mean", size);
  double *d_cov = gkl_set_matrix(context, result, "d_cov", size, size);
  *value = gkl_bound_at(context, model, posterior.centre, mean, root, d_mean, d_cov);
  return result;
}
