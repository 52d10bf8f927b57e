#include "predict/covariance.h"
#include "base/threads.h"
#include "linalg/blas.h"

#include <gsl/gsl_matrix_double.h>
#include <string.h>

enum { STRIP = 256 };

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

/* cov += weight U S U', where S is the factor's corner and U turns coefficients into the users'. */
static void add_corner(gkl_context *context, const gkl_posterior *posterior, size_t node,
                       double *cov) {
  const size_t size = gkl_population_size(posterior);
  const gkl_mark mark = gkl_mark_now(context);
  double *corner = gkl_doubles(context, size, size);
  posterior->factor[node]->corner(context, posterior->factor[node], size, corner);
  for (size_t j = 0; j < size; j++) gkl_uncentre(posterior, 1, corner + j * size);
  gkl_transpose(size, corner);
  for (size_t j = 0; j < size; j++) gkl_uncentre(posterior, 1, corner + j * size);
  gkl_axpy(size * size, posterior->weight[node], corner, cov);
  gkl_release(context, mark);
}

/* The same from the columns of F, a strip at a time. */
static void add_by_strips(gkl_context *context, const gkl_posterior *posterior, size_t node,
                          double *strip, double *cov) {
  const size_t whole = posterior->size, size = gkl_population_size(posterior);
  for (size_t first = 0; first < whole; first += STRIP) {
    const size_t count = whole - first < STRIP ? whole - first : STRIP;
    memset(strip, 0, whole * count * sizeof *strip);
    for (size_t j = 0; j < count; j++) strip[first + j + j * whole] = 1;
    posterior->factor[node]->multiply(context, posterior->factor[node], count, strip);
    gkl_uncentre(posterior, count, strip);
    for (size_t j = 1; size < whole && j < count; j++)
      memmove(strip + j * size, strip + j * whole, size * sizeof *strip);
    add_square(size, count, posterior->weight[node], strip, cov);
    gkl_progress(context, "Column %zu of %zu", first + count, whole);
  }
}

void gkl_coefficient_covariance(gkl_context *context, const gkl_posterior *posterior, double *cov) {
  const size_t whole = posterior->size, size = gkl_population_size(posterior);
  const bool has_corner = posterior->factor[0]->corner != NULL;
  memset(cov, 0, size * size * sizeof *cov);
  double *strip = gkl_doubles(context, whole, has_corner ? 1 : whole < STRIP ? whole : STRIP);
  const double *mean = gkl_mixture_mean(context, posterior);
  for (size_t k = 0; k < posterior->count; k++) {
    if (has_corner)
      add_corner(context, posterior, k, cov);
    else
      add_by_strips(context, posterior, k, strip, cov);
    for (size_t j = 0; j < size; j++) strip[j] = posterior->mean[j + k * whole] - mean[j];
    gkl_uncentre(posterior, 1, strip);
    add_square(size, 1, posterior->weight[k], strip, cov);
  }
  gkl_symmetrise(size, cov);
}
