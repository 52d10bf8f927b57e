#include "posterior/intercepts.h"

void gkl_intercept_variances(gkl_context *context, const gkl_layout *layout,
                             const gkl_factor *factor, double *variance) {
  const size_t count = gkl_intercept_count(layout);
  if (count == 0) return;
  const gkl_mark mark = gkl_mark_now(context);
  size_t *start = gkl_alloc(context, count + 1, sizeof *start);
  start[0] = 0;
  for (size_t k = 0; k < count; k++)
    start[k + 1] = start[k] + 1 + gkl_intercept_at(layout, k).count;
  int *index = gkl_alloc(context, start[count], sizeof *index);
  double *entry = gkl_doubles(context, start[count], 1), *found = gkl_doubles(context, count, 1);
  for (size_t k = 0; k < count; k++) {
    const gkl_intercept own = gkl_intercept_at(layout, k);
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
  for (size_t k = 0; k < count; k++) variance[gkl_intercept_at(layout, k).index] = found[k];
  gkl_release(context, mark);
}
