#include "gp/distinct.h"
#include "forms/dual.h"

#include <stdlib.h>

/* The three matrices of that size which a fit needs fill 9.6 GB. */
enum { MOST_POINTS = 20000 };

typedef struct {
  const gkl_design *x;
  size_t row;
} row_key;

static int compare_inputs(const row_key *a, const row_key *b) {
  const gkl_design *x = a->x;
  for (const double *column = x->dense; column < x->dense + x->rows * x->cols; column += x->rows)
    if (column[a->row] != column[b->row]) return column[a->row] < column[b->row] ? -1 : 1;
  return 0;
}

static int compare_rows(const void *first, const void *second) {
  const row_key *a = first, *b = second;
  const int order = compare_inputs(a, b);
  return order ? order : a->row < b->row ? -1 : 1;
}

/* Numbers the distinct rows in their order of appearance, and returns their count. */
static size_t merge_rows(gkl_context *context, const gkl_design *x, size_t *latent) {
  const gkl_mark mark = gkl_mark_now(context);
  row_key *keys = gkl_alloc(context, x->rows, sizeof *keys);
  for (size_t n = 0; n < x->rows; n++) keys[n] = (row_key){x, n};
  qsort(keys, x->rows, sizeof *keys, compare_rows);
  for (size_t k = 0, first = 0; k < x->rows; k++) {
    if (compare_inputs(&keys[first], &keys[k]) != 0) first = k;
    latent[keys[k].row] = keys[first].row;
  }
  gkl_release(context, mark);
  size_t count = 0;
  for (size_t n = 0; n < x->rows; n++) latent[n] = latent[n] == n ? count++ : latent[latent[n]];
  return count;
}

gkl_points gkl_distinct_points(gkl_context *context, const gkl_kernel *kernel, const gkl_design *x,
                               const char *name, size_t *latent) {
  static const char advice[] = "Take a subset, round the inputs so that they repeat, or use "
                               "gkl_glm with basis functions.";
  const size_t size = merge_rows(context, x, latent);
  if (size > MOST_POINTS)
    gkl_fail(context, GKL_TOO_LARGE, name,
             "`%s` has %zu distinct rows, but a Gaussian process takes at most %d. %s", name, size,
             MOST_POINTS, advice);
  gkl_require_memory(context, GKL_DUAL_SQUARES * (double)size * (double)size, name, advice);
  double *distinct = gkl_doubles(context, size, x->cols);
  for (size_t d = 0; d < x->cols; d++)
    for (size_t n = 0; n < x->rows; n++) distinct[latent[n] + d * size] = x->dense[n + d * x->rows];
  return gkl_new_points(context, kernel, distinct, size, size);
}
