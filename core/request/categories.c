/* Reading what is particular to a response of categories. */
#include "request/predictors.h"
#include "request/terms.h"

const double *gkl_read_codes(gkl_context *context, const gkl_value *list, size_t rows,
                             size_t categories) {
  const double *y = gkl_read_vector(context, list, "y", &rows, GKL_FINITE);
  for (size_t i = 0; i < rows; i++)
    if (y[i] < 1 || y[i] > (double)categories || y[i] != floor(y[i]))
      gkl_fail(context, GKL_DOMAIN, "y",
               "`y` must be the number of a category, from 1 to %zu, but row %zu is %.10g.",
               categories, i + 1, y[i]);
  return y;
}

const double *gkl_read_category_offsets(gkl_context *context, const gkl_value *list, size_t rows,
                                        size_t categories, gkl_range range) {
  const gkl_value *given = gkl_get(list, "offset");
  if (!given) return NULL;
  double *offset = gkl_doubles(context, rows, categories - 1);
  if (given->rows != rows || given->cols == 1) {
    const double *shared = gkl_read_recycled(context, list, "offset", rows, range);
    for (size_t a = 0; a + 1 < categories; a++)
      memcpy(offset + a * rows, shared, rows * sizeof *offset);
    return offset;
  }
  if (given->cols != categories && given->cols + 1 != categories)
    gkl_fail(context, GKL_SHAPE, "offset",
             "`offset` must have one column, one for each of the %zu categories, or one for each "
             "but the first; not %zu.",
             categories, given->cols);
  const double *all = gkl_read_matrix(context, list, "offset", rows, given->cols, range)->real;
  const size_t skipped = given->cols == categories ? rows : 0;
  for (size_t k = 0; k < rows * (categories - 1); k++)
    offset[k] = all[k + skipped] - (skipped ? all[k % rows] : 0);
  return offset;
}

/* What is not as it should be is passed on for gkl_read_terms to refuse. */
static const gkl_value *widen_group(gkl_context *context, const gkl_value *item,
                                    const gkl_layout *layout) {
  const size_t copies = gkl_mean_copies(layout);
  const gkl_value *level = gkl_get(item, "level"), *z = gkl_get(item, "z");
  if (!level || (z && z->kind != GKL_REAL && z->kind != GKL_LOGICAL)) return item;
  const size_t rows = level->rows * level->cols, length = z ? z->rows * z->cols : rows;
  if (rows == 0 || length % rows != 0 || (z && z->rows != rows && z->rows != 1)) return item;
  gkl_value *wide = gkl_copy_list(context, item, "z terms");
  double *real = gkl_doubles(context, length, copies);
  for (size_t k = 0; k < length * copies; k++) real[k] = z ? z->real[k % length] : 1;
  gkl_set(context, wide, "z", gkl_view(context, real, rows, length / rows * copies));
  if (!gkl_get(item, "levels") || !gkl_get(item, "name")) return wide;
  const gkl_group group = gkl_read_group(context, item);
  gkl_value *columns = gkl_strings(context, group.layout.width * copies);
  for (size_t k = 0; k < columns->rows; k++)
    columns->text[k] = gkl_format(context, "%s:%s", layout->labels[1 + k / group.layout.width],
                                  group.columns[k % group.layout.width]);
  gkl_set(context, wide, "terms", columns);
  return wide;
}

const gkl_value *gkl_terms_by_category(gkl_context *context, const gkl_value *list,
                                       const gkl_layout *layout) {
  const size_t copies = gkl_mean_copies(layout);
  if (copies == 1) return list;
  gkl_value *result = gkl_copy_list(context, list, "groups smooths");
  gkl_value *groups = gkl_list(context), *smooths = gkl_list(context);
  size_t count;
  const gkl_value *const *items = gkl_read_term_list(context, list, "groups", &count);
  for (size_t g = 0; g < count; g++)
    gkl_set(context, groups, NULL, widen_group(context, items[g], layout));
  items = gkl_read_term_list(context, list, "smooths", &count);
  for (size_t s = 0; s < count * copies; s++) {
    gkl_value *copy = gkl_copy_list(context, items[s / copies], "name");
    const char *name = gkl_read_string(context, items[s / copies], "name", NULL);
    if (name)
      gkl_set_string(context, copy, "name",
                     gkl_format(context, "%s:%s", layout->labels[1 + s % copies], name));
    gkl_set(context, smooths, NULL, copy);
  }
  if (groups->rows > 0) gkl_set(context, result, "groups", groups);
  if (smooths->rows > 0) gkl_set(context, result, "smooths", smooths);
  return result;
}
