/* The columns are fitted centred, so the intercepts that users see are combinations of w. */
#include "linalg/blas.h"
#include "posterior/posterior.h"

size_t gkl_centred_count(const gkl_posterior *posterior) {
  return posterior->layout ? gkl_intercept_count(posterior->layout) : posterior->centre != NULL;
}

gkl_intercept gkl_centred_intercept(const gkl_posterior *posterior, size_t k) {
  return posterior->layout
             ? gkl_intercept_at(posterior->layout, k)
             : (gkl_intercept){0, 1, gkl_population_size(posterior) - 1, -1, posterior->centre + 1};
}

void gkl_uncentre(const gkl_posterior *posterior, size_t count, double *coefficients) {
  for (size_t k = 0; k < gkl_centred_count(posterior); k++) {
    const gkl_intercept at = gkl_centred_intercept(posterior, k);
    for (double *w = coefficients; w < coefficients + posterior->size * count; w += posterior->size)
      w[at.index] += at.sign * gkl_dot(at.count, at.centre, w + at.first);
  }
}

void gkl_intercept_variances(gkl_context *context, const gkl_posterior *posterior,
                             const gkl_factor *factor, double *variance) {
  const size_t count = gkl_centred_count(posterior);
  if (count == 0) return;
  const gkl_mark mark = gkl_mark_now(context);
  size_t *start = gkl_alloc(context, count + 1, sizeof *start);
  start[0] = 0;
  for (size_t k = 0; k < count; k++)
    start[k + 1] = start[k] + 1 + gkl_centred_intercept(posterior, k).count;
  int *index = gkl_alloc(context, start[count], sizeof *index);
  double *entry = gkl_doubles(context, start[count], 1), *found = gkl_doubles(context, count, 1);
  for (size_t k = 0; k < count; k++) {
    const gkl_intercept own = gkl_centred_intercept(posterior, k);
    index[start[k]] = (int)own.index;
    entry[start[k]] = 1;
    for (size_t j = 0; j < own.count; j++) {
      index[start[k] + 1 + j] = (int)(own.first + j);
      entry[start[k] + 1 + j] = own.sign * own.centre[j];
    }
  }
  const gkl_design rows = {count, factor->size, .row_start = start, .col_index = index,
                           .nonzero = entry};
  factor->variances(context, &factor, 1, &rows, found);
  for (size_t k = 0; k < count; k++) variance[gkl_centred_intercept(posterior, k).index] = found[k];
  gkl_release(context, mark);
}
