#include "predict/coefficients.h"
#include "api/operations.h"
#include "base/threads.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

enum { STRIP = 256 };

gkl_marginals gkl_coefficient_marginals(gkl_context *context, const gkl_posterior *posterior) {
  const size_t size = posterior->size, nodes = posterior->count;
  double *mean = gkl_doubles(context, size, nodes), *variance = gkl_doubles(context, size, nodes);
  for (size_t k = 0; k < nodes; k++)
    gkl_node_moments(context, posterior, k, mean + k * size, variance + k * size);
  return (gkl_marginals){
      posterior->likelihood, size, nodes, posterior->weight, NULL, mean, variance};
}

gkl_prediction gkl_describe_marginals(gkl_context *context, const gkl_marginals *marginals,
                                      double level) {
  gkl_value *request = gkl_list(context);
  gkl_set_string(context, request, "interval", "credible");
  gkl_set_number(context, request, "level", level);
  gkl_set(context, request, "se", gkl_flag(context, true));
  const gkl_prediction moments =
      gkl_new_prediction(context, request, &marginals->likelihood, marginals->rows);
  gkl_predict_rows(context, &moments, marginals, 0);
  return moments;
}

/* The lower triangle of cov += weight F F', for a strip of columns F. The intercept's row aside,
 * only a run of rows is non-zero in a triangular or structured factor. */
static void add_square(size_t size, size_t count, double weight, const double *strip, double *cov) {
  size_t top = size, end = 1;
  double intercept[STRIP];
  for (size_t j = 0; j < count; j++) {
    const double *column = strip + j * size;
    intercept[j] = column[0];
    for (size_t i = 1; i < top; i++)
      if (column[i] != 0) top = i;
    for (size_t i = size; i > end; i--)
      if (column[i - 1] != 0) end = i;
  }
  gkl_gemv('N', size, count, weight, strip, size, intercept, 1, cov);
  if (top >= end) return;
  gkl_set_blas_threads(gkl_threads_for(0.02 * (double)((end - top) * (end - top) * count)));
  gkl_syrk('N', end - top, count, weight, strip + top, size, 1, cov + top + top * size, size);
}

const gkl_value *gkl_op_vcov(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const size_t size = posterior.size;
  /* The host may copy the result. */
  gkl_require_memory(context, 2 * (double)size * (double)size, "fit",
                     "For this many coefficients, use their sds or draws.");
  gkl_value *result = gkl_matrix(context, size, size);
  double *cov = memset(result->real, 0, size * size * sizeof *cov);
  double *strip = gkl_doubles(context, size, size < STRIP ? size : STRIP);
  double *mean = gkl_zeros(context, size, 1);
  for (size_t k = 0; k < posterior.count; k++)
    gkl_axpy(size, posterior.weight[k], posterior.mean + k * size, mean);
  for (size_t k = 0; k < posterior.count; k++) {
    for (size_t first = 0; first < size; first += STRIP) {
      const size_t count = size - first < STRIP ? size - first : STRIP;
      memset(strip, 0, size * count * sizeof *strip);
      for (size_t j = 0; j < count; j++) strip[first + j + j * size] = 1;
      posterior.factor[k]->multiply(context, posterior.factor[k], count, strip);
      gkl_uncentre(&posterior, count, strip);
      add_square(size, count, posterior.weight[k], strip, cov);
      gkl_progress(context, "Column %zu of %zu", first + count, size);
    }
    for (size_t j = 0; j < size; j++) strip[j] = posterior.mean[j + k * size] - mean[j];
    gkl_uncentre(&posterior, 1, strip);
    add_square(size, 1, posterior.weight[k], strip, cov);
  }
  gkl_symmetrise(size, cov);
  return result;
}
