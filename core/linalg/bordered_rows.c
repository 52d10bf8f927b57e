#include "linalg/bordered_rows.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <string.h>

static size_t first_of_border(const gkl_bordered_rows *rows) {
  return rows->pattern->size - rows->pattern->border;
}

/* The panel kernels read whole tiles. */
static double *clear_tail(const gkl_strip *strip, double *by_row) {
  memset(by_row + strip->count, 0, (GKL_PANEL_ROWS - strip->count) * sizeof *by_row);
  return by_row;
}

void gkl_bordered_apply(const gkl_bordered_rows *rows, const gkl_strip *strip, const double *mean,
                        double *eta) {
  const size_t *start = rows->sparse.start + strip->first;
  gkl_panel_apply(strip->panel, mean + first_of_border(rows), eta);
  for (size_t i = 0; i < strip->count; i++) {
    double sum = eta[i];
    for (size_t k = start[i]; k < start[i + 1]; k++)
      sum += rows->value[k] * mean[rows->sparse.member[k]];
    eta[i] = sum;
  }
}

void gkl_bordered_gradient(const gkl_bordered_rows *rows, const gkl_strip *strip, double *slope,
                           double *gradient) {
  const size_t *start = rows->sparse.start + strip->first;
  gkl_panel_gradient(strip->panel, clear_tail(strip, slope), gradient + first_of_border(rows));
  for (size_t i = 0; i < strip->count; i++)
    for (size_t k = start[i]; k < start[i + 1]; k++)
      gradient[rows->sparse.member[k]] += slope[i] * rows->value[k];
}

GKL_CLONES static void sparse_gram(const gkl_bordered_rows *rows, const gkl_strip *strip,
                                   const double *weight, double *entries) {
  const size_t *start = rows->sparse.start + strip->first, *column = rows->pattern->start;
  const size_t border = strip->panel->cols, stride = strip->panel->stride;
  const int *pair = rows->sparse.pair + rows->sparse.pair_start[strip->first];
  for (size_t i = 0; i < strip->count; i++) {
    const double *x = strip->panel->x + i, *z = rows->value + start[i];
    const int *member = rows->sparse.member + start[i];
    for (size_t a = 0, count = start[i + 1] - start[i]; a < count; pair += a++) {
      const double weighted = weight[i] * z[a];
      double *cross = entries + column[member[a] + 1] - border;
      entries[column[member[a]]] += weighted * z[a];
      for (size_t b = 0; b < a; b++) entries[pair[b]] += weighted * z[b];
      for (size_t d = 0; d < border; d++) cross[d] += weighted * x[d * stride];
    }
  }
}

void gkl_bordered_gram(const gkl_bordered_rows *rows, const gkl_strip *strip, double *weight,
                       double *entries, double *corner) {
  gkl_panel_gram(strip->panel, clear_tail(strip, weight), corner);
  sparse_gram(rows, strip, weight, entries);
}

GKL_CLONES static void sparse_variances(const gkl_bordered_rows *rows, const gkl_strip *strip,
                                        const double *entries, double *variance) {
  const size_t *start = rows->sparse.start + strip->first, *column = rows->pattern->start;
  const size_t border = strip->panel->cols, stride = strip->panel->stride;
  const int *pair = rows->sparse.pair + rows->sparse.pair_start[strip->first];
  for (size_t i = 0; i < strip->count; i++) {
    const double *x = strip->panel->x + i, *z = rows->value + start[i];
    const int *member = rows->sparse.member + start[i];
    double total = variance[i];
    for (size_t a = 0, count = start[i + 1] - start[i]; a < count; pair += a++) {
      const double *cross = entries + column[member[a] + 1] - border;
      double sum = 0;
      for (size_t b = 0; b < a; b++) sum += entries[pair[b]] * z[b];
      for (size_t d = 0; d < border; d++) sum += cross[d] * x[d * stride];
      total += z[a] * (2 * sum + entries[column[member[a]]] * z[a]);
    }
    variance[i] = gkl_max(0, total);
  }
}

void gkl_bordered_variances(const gkl_bordered_rows *rows, const gkl_strip *strip,
                            const double *entries, const double *packed, double *variance) {
  gkl_panel_variances(strip->panel, packed, variance);
  sparse_variances(rows, strip, entries, variance);
}

double gkl_bordered_covariance(const gkl_bordered_rows *rows, const double *entries, size_t row,
                               size_t member) {
  const size_t first = rows->sparse.start[row], count = rows->sparse.start[row + 1] - first;
  const size_t *column = rows->pattern->start + rows->sparse.member[first + member];
  const int *pair = rows->sparse.pair + rows->sparse.pair_start[row];
  const double *z = rows->value + first, *cross = entries + column[1] - rows->border.cols;
  double sum = entries[column[0]] * z[member];
  for (size_t b = 0; b < member; b++) sum += entries[pair[member * (member - 1) / 2 + b]] * z[b];
  for (size_t a = member + 1; a < count; a++) sum += entries[pair[a * (a - 1) / 2 + member]] * z[a];
  for (size_t d = 0; d < rows->border.cols; d++)
    sum += cross[d] * rows->border.dense[row + d * rows->border.rows];
  return sum;
}

/* The Cholesky factor of the square in reverse order gives a lower triangle W with W' W = S. */
void gkl_pack_corner(const gkl_pattern *pattern, const double *entries, double *scratch,
                     double *packed) {
  const size_t size = pattern->border, last = size - 1;
  double *reversed = scratch, *lower = scratch + size * size;
  entries += pattern->start[pattern->size - size];
  for (size_t j = 0; j < size; j++)
    for (size_t i = j; i < size; i++) reversed[last - j + (last - i) * size] = *entries++;
  const bool is_definite = gkl_cholesky(size, reversed);
  for (size_t j = 0; j < size; j++)
    for (size_t i = j; i < size; i++)
      lower[i + j * size] = is_definite ? reversed[last - j + (last - i) * size] : NAN;
  gkl_pack_triangle(size, lower, packed);
}
