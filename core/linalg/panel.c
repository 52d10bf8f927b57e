#include "linalg/panel.h"
#include "base/simd.h"

#include <string.h>

/* Tiles overrun the rows and columns by less than these, into zeros. */
enum { ROW_MULTIPLE = 32, SPARE_COLS = 6, CACHE_DOUBLES = 140000 };

typedef void product(const gkl_panel *panel, const double *in, double *out);
typedef struct {
  size_t width;
  product *apply, *gradient, *gram, *variances;
} tiles;

/* Each tile fetches a column of the next panel, so that memory and arithmetic overlap. */
GKL_INLINE const double *column_ahead(const gkl_panel *panel, size_t j) {
  return j < panel->next_cols ? panel->next + j * panel->next_stride : panel->x;
}

#define NAME(name) name##_plain
#define TARGET
#define LANES 2
#define TILE 3
#define GRAM_TILE 3
#define STREAMS 4
#include "linalg/panel_tiles.h"

/* On Windows, GCC cannot align the stack for AVX registers. */
#if defined(__x86_64__) && !defined(_WIN32)
#define HAS_AVX_TILES
#define NAME(name) name##_avx2
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 4
#define TILE 5
#define GRAM_TILE 5
#define STREAMS 2
#include "linalg/panel_tiles.h"

#ifndef GKL_NO_AVX512
#define NAME(name) name##_avx512
#define TARGET __attribute__((target("avx512f,fma")))
#define LANES 8
#define TILE 6
#define GRAM_TILE 4
#define STREAMS 4
#include "linalg/panel_tiles.h"
#endif
#endif

static const tiles *widest(void) {
#ifdef HAS_AVX_TILES
#ifndef GKL_NO_AVX512
  if (__builtin_cpu_supports("avx512f")) return &tiles_avx512;
#endif
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &tiles_avx2;
#endif
  return &tiles_plain;
}

static size_t whole_tiles(size_t rows) {
  return (rows + ROW_MULTIPLE - 1) / ROW_MULTIPLE * ROW_MULTIPLE;
}

size_t gkl_panel_capacity(size_t rows, size_t cols) {
  const size_t most = cols * GKL_PANEL_ROWS <= CACHE_DOUBLES ? GKL_PANEL_ROWS : GKL_PANEL_ROWS / 2;
  const size_t panels = (rows + most - 1) / most;
  return panels ? whole_tiles((rows + panels - 1) / panels) : ROW_MULTIPLE;
}

gkl_panel gkl_new_panel(gkl_context *context, size_t capacity, size_t cols) {
  /* An odd number of cache lines between columns spreads them over the cache's sets. */
  const size_t stride = capacity + 8;
  gkl_panel panel = {cols,
                     capacity,
                     stride,
                     0,
                     gkl_doubles(context, stride, cols + SPARE_COLS),
                     .scratch = gkl_doubles(context, capacity, SPARE_COLS)};
  memset(panel.x + cols * stride, 0, SPARE_COLS * stride * sizeof *panel.x);
  return panel;
}

void gkl_panel_load(gkl_panel *panel, const gkl_design *design, size_t first, size_t count) {
  gkl_load_rows(design, first, count, panel->x, panel->stride);
  panel->rows = count;
  const bool has_next = design->dense && first + 2 * count <= design->rows;
  panel->next = has_next ? design->dense + first + count : NULL;
  panel->next_cols = has_next ? design->cols - design->adds_intercept : 0;
  panel->next_stride = design->rows;
  const size_t padding = whole_tiles(count) - count;
  for (size_t j = 0; padding && j < panel->cols; j++)
    memset(panel->x + j * panel->stride + count, 0, padding * sizeof *panel->x);
}

void gkl_panel_apply(const gkl_panel *panel, const double *mean, double *eta) {
  widest()->apply(panel, mean, eta);
}

void gkl_panel_gradient(const gkl_panel *panel, const double *slope, double *gradient) {
  widest()->gradient(panel, slope, gradient);
}

void gkl_panel_gram(const gkl_panel *panel, const double *weight, double *gram) {
  widest()->gram(panel, weight, gram);
}

void gkl_panel_variances(const gkl_panel *panel, const double *packed, double *variance) {
  widest()->variances(panel, packed, variance);
}

size_t gkl_packed_size(size_t cols) {
  return (cols + 2 * SPARE_COLS) * (cols + 2 * SPARE_COLS) / 2;
}

/* Tiles of rows from the bottom up, so that the one partial tile is the shortest. */
void gkl_pack_triangle(size_t cols, const double *lower, double *packed) {
  const size_t width = widest()->width;
  for (size_t end = cols; end > 0; end -= end < width ? end : width)
    for (size_t k = 0; k < end; k++)
      for (size_t t = 0; t < width; t++)
        *packed++ = k + t < end ? lower[end - 1 - t + k * cols] : 0;
}
