#include "linalg/row_products.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/sparse.h"

#include <string.h>

/* Sparse rows take k^2 scattered products, and panels p^2 in vector registers, which are about 20
 * times faster. So they break even near one entry in this many. */
static const double SPARSE_BELOW = 5;

GKL_INLINE gkl_row row_of(const gkl_strip *strip, size_t i) {
  return gkl_row_of(strip->design, strip->first + i, (gkl_row_room){0});
}

size_t gkl_band_entries(gkl_band band) { return band.width * band.size; }
size_t gkl_gram_size(gkl_band band) { return gkl_band_entries(band) + band.size + 1; }

const double *gkl_pending_centre(const gkl_design *design) {
  return design->dense ? NULL : design->centre;
}

const double *gkl_centre_shift(gkl_context *context, const gkl_design *design, size_t lanes,
                               const double *vectors) {
  const double *centre = gkl_pending_centre(design);
  if (!centre || lanes == 0) return NULL;
  double *shift = gkl_doubles(context, lanes, 1);
  if (lanes == 1)
    *shift = -gkl_dot(design->cols, vectors, centre);
  else
    gkl_gemv('N', lanes, design->cols, -1, vectors, lanes, centre, 0, shift);
  return shift;
}

/* Four running sums hide the latency of the additions. */
GKL_INLINE double gather(gkl_row row, const double *vector, bool squared) {
  double sum[4] = {0};
  size_t k = 0;
  for (; k + 4 <= row.count; k += 4)
#pragma GCC unroll 4
    for (size_t r = 0; r < 4; r++)
      sum[r] += row.value[k + r] * (squared ? row.value[k + r] : 1) * vector[row.column[k + r]];
  for (; k < row.count; k++)
    sum[0] += row.value[k] * (squared ? row.value[k] : 1) * vector[row.column[k]];
  return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

GKL_INLINE void scatter(gkl_row row, double weight, double *sums, bool squared) {
#pragma GCC unroll 4
  for (size_t k = 0; k < row.count; k++)
    sums[row.column[k]] += weight * row.value[k] * (squared ? row.value[k] : 1);
}

GKL_CLONES static void sparse_apply(const gkl_strip *strip, size_t lanes, const double *vectors,
                                    const double *shift, double *out) {
  for (size_t i = 0; lanes == 1 && i < strip->count; i++)
    out[i] = gather(row_of(strip, i), vectors, false) + (shift ? *shift : 0);
  for (size_t i = 0; lanes > 1 && i < strip->count; i++, out += lanes) {
    const gkl_row row = row_of(strip, i);
    for (size_t l = 0; l < lanes; l++) out[l] = shift ? shift[l] : 0;
    for (size_t k = 0; k < row.count; k++)
      gkl_short_axpy(lanes, row.value[k], vectors + (size_t)row.column[k] * lanes, out);
  }
}

void gkl_strip_apply(const gkl_strip *strip, size_t lanes, const double *vectors,
                     const double *shift, double *out) {
  const gkl_panel *panel = strip->panel;
  if (!panel)
    sparse_apply(strip, lanes, vectors, shift, out);
  else if (lanes == 1)
    gkl_panel_apply(panel, vectors, out);
  else
    gkl_gemm('N', 'T', lanes, panel->rows, panel->cols, 1, vectors, lanes, panel->x, panel->stride,
             0, out, lanes);
}

void gkl_scale_lanes(const gkl_strip *strip, size_t lanes, const double *weights, double *rows) {
  for (size_t i = 0; i < strip->count; i++)
#pragma omp simd
    for (size_t l = 0; l < lanes; l++) rows[l + i * lanes] *= weights[i];
}

GKL_CLONES static void sparse_sum(const gkl_strip *strip, size_t lanes, const double *weights,
                                  double *sums) {
  for (size_t i = 0; lanes == 1 && i < strip->count; i++)
    scatter(row_of(strip, i), weights[i], sums, false);
  for (size_t i = 0; lanes > 1 && i < strip->count; i++) {
    const gkl_row row = row_of(strip, i);
    for (size_t k = 0; k < row.count; k++)
      gkl_short_axpy(lanes, row.value[k], weights + i * lanes,
                     sums + (size_t)row.column[k] * lanes);
  }
  for (size_t i = 0; strip->design->centre && i < strip->count; i++)
    gkl_short_axpy(lanes, 1, weights + i * lanes, sums + strip->design->cols * lanes);
}

void gkl_strip_sum(const gkl_strip *strip, size_t lanes, double *weights, double *sums) {
  const gkl_panel *panel = strip->panel;
  if (!panel)
    sparse_sum(strip, lanes, weights, sums);
  else if (lanes == 1)
    gkl_panel_gradient(panel, gkl_pad_rows(strip, weights), sums);
  else
    gkl_gemm('N', 'N', lanes, panel->cols, panel->rows, 1, weights, lanes, panel->x, panel->stride,
             1, sums, lanes);
}

void gkl_collect_sums(const gkl_design *design, size_t lanes, const double *sums, double *total) {
  const double *centre = gkl_pending_centre(design), *weight = sums + lanes * design->cols;
  gkl_axpy(lanes * design->cols, 1, sums, total);
  if (centre && lanes == 1) gkl_axpy(design->cols, -*weight, centre, total);
  for (size_t j = 0; centre && lanes > 1 && j < design->cols; j++)
    gkl_axpy(lanes, -centre[j], weight, total + j * lanes);
}

/* The row's entries from the k-th on that lie in the band with it. *end only moves forward. */
GKL_INLINE gkl_row within_band(gkl_row row, gkl_band band, size_t k, size_t *end) {
  const size_t limit = (size_t)row.column[k] + band.width;
  if (limit >= band.size) *end = row.count;
  while (*end < row.count && (size_t)row.column[*end] < limit) ++*end;
  return (gkl_row){*end - k, row.column + k, row.value + k};
}

GKL_CLONES static void sparse_gram(const gkl_strip *strip, gkl_band band, const double *weights,
                                   double *sums) {
  for (size_t i = 0; i < strip->count; i++) {
    const gkl_row row = row_of(strip, i);
    if (band.width == 1) scatter(row, weights[i], sums, true);
    for (size_t k = 0, end = 0; band.width > 1 && k < row.count; k++)
      scatter(within_band(row, band, k, &end), weights[i] * row.value[k],
              sums + (size_t)row.column[k] * band.stride, false);
  }
}

GKL_CLONES static void dense_gram(const gkl_panel *panel, gkl_band band, const double *weights,
                                  double *sums) {
  for (size_t j = 0; j < band.size; j++)
    for (size_t k = j; k < j + gkl_band_reach(band, j); k++) {
      const double *a = panel->x + j * panel->stride, *b = panel->x + k * panel->stride;
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (size_t i = 0; i < panel->rows; i++) sum += weights[i] * a[i] * b[i];
      sums[k + j * band.stride] += sum;
    }
}

void gkl_strip_gram(const gkl_strip *strip, gkl_band band, double *weights, double *sums) {
  if (!strip->panel)
    sparse_gram(strip, band, weights, sums);
  else if (band.stride == band.size)
    gkl_panel_gram(strip->panel, gkl_pad_rows(strip, weights), sums);
  else
    dense_gram(strip->panel, band, weights, sums);
  if (!strip->panel && strip->design->centre)
    sparse_sum(strip, 1, weights, sums + gkl_band_entries(band));
}

void gkl_collect_gram(const gkl_design *design, gkl_band band, const double *sums, double *total) {
  const double *centre = gkl_pending_centre(design), *first = sums + gkl_band_entries(band);
  gkl_axpy(gkl_band_entries(band), 1, sums, total);
  for (size_t j = 0; centre && j < band.size; j++) {
    const double centred = first[j] - first[band.size] * centre[j];
    for (size_t i = j; i < j + gkl_band_reach(band, j); i++)
      total[i + j * band.stride] -= centre[i] * centred + first[i] * centre[j];
  }
}

GKL_CLONES static void sparse_quadratic(const gkl_strip *strip, gkl_band band,
                                        const double *entries, double *out) {
  for (size_t i = 0; i < strip->count; i++) {
    const gkl_row row = row_of(strip, i);
    double sum = band.width == 1 ? gather(row, entries, true) : 0;
    for (size_t k = 0, end = 0; band.width > 1 && k < row.count; k++) {
      const double *column = entries + (size_t)row.column[k] * band.stride;
      sum += row.value[k] * (2 * gather(within_band(row, band, k, &end), column, false) -
                             row.value[k] * column[row.column[k]]);
    }
    out[i] += sum;
  }
}

GKL_CLONES static void dense_quadratic(const gkl_panel *panel, gkl_band band, const double *entries,
                                       double *out) {
  for (size_t j = 0; j < band.size; j++)
    for (size_t k = j; k < j + gkl_band_reach(band, j); k++) {
      const double *a = panel->x + j * panel->stride, *b = panel->x + k * panel->stride;
      const double entry = (k == j ? 1 : 2) * entries[k + j * band.stride];
#pragma omp simd
      for (size_t i = 0; i < panel->rows; i++) out[i] += entry * a[i] * b[i];
    }
}

void gkl_strip_quadratic(const gkl_strip *strip, gkl_band band, const double *entries,
                         double *out) {
  if (strip->panel)
    dense_quadratic(strip->panel, band, entries, out);
  else
    sparse_quadratic(strip, band, entries, out);
}

size_t gkl_band_products(const gkl_design *design, size_t width) {
  return 1 + (size_t)(gkl_row_length(design) * (double)width / (double)design->cols);
}

bool gkl_stays_sparse(const gkl_design *design) {
  return !design->dense && SPARSE_BELOW * gkl_row_length(design) < (double)design->cols;
}
