#include "model/layout.h"
#include "linalg/blas.h"

size_t gkl_mean_copies(const gkl_layout *layout) {
  return layout->categories > 0 && !layout->is_ordinal ? layout->categories - 1 : 1;
}

size_t gkl_part_start(const gkl_layout *layout, gkl_part_kind kind) {
  if (kind == GKL_MEAN_PART) return 0;
  const size_t columns = layout->part[GKL_MEAN_PART].columns;
  size_t start =
      layout->is_ordinal ? layout->categories - 2 + columns : gkl_mean_copies(layout) * columns;
  for (size_t before = GKL_ZERO_PART; before < kind; before++)
    start += layout->part[before].columns;
  return start;
}

static size_t mean_intercepts(const gkl_layout *layout) {
  if (!layout->part[GKL_MEAN_PART].centre) return 0;
  return layout->categories > 0 ? layout->categories - 1 : 1;
}

size_t gkl_intercept_count(const gkl_layout *layout) {
  return mean_intercepts(layout) + (layout->part[GKL_ZERO_PART].centre != NULL) +
         (layout->part[GKL_SPREAD_PART].centre != NULL);
}

gkl_intercept gkl_intercept_at(const gkl_layout *layout, size_t k) {
  const size_t own = mean_intercepts(layout);
  const gkl_part_kind kind = k < own                                          ? GKL_MEAN_PART
                             : k == own && layout->part[GKL_ZERO_PART].centre ? GKL_ZERO_PART
                                                                              : GKL_SPREAD_PART;
  const gkl_part *part = &layout->part[kind];
  if (layout->is_ordinal) return (gkl_intercept){k, own, part->columns - 1, 1, part->centre + 1};
  const size_t index = k < own ? k * part->columns : gkl_part_start(layout, kind);
  return (gkl_intercept){index, index + 1, part->columns - 1, -1, part->centre + 1};
}
