#include "forms/band_columns.h"
#include "base/simd.h"

#include <string.h>

gkl_band_columns gkl_new_band_columns(gkl_context *context, gkl_band band, size_t first) {
  return (gkl_band_columns){band, first, .root = gkl_zeros(context, band.width, band.size),
                            .window = gkl_doubles(context, band.width, band.width),
                            .scratch = gkl_doubles(context, band.width, 2)};
}

/* The window holds A[J, J] = U D U' for `count` rows: U is unit lower triangular, and 1 / D takes
 * the place of its diagonal. */
GKL_INLINE void solve_forward(const gkl_band_columns *self, size_t count, double *v) {
  for (size_t k = 0; k < count; k++) {
    const double *column = self->window + k + k * self->band.width;
    gkl_short_axpy(count - k - 1, -v[k], column + 1, v + k + 1);
  }
}

GKL_INLINE void solve_window(const gkl_band_columns *self, size_t count, double *v) {
  solve_forward(self, count, v);
  for (size_t k = count; k-- > 0;) {
    const double *column = self->window + k + k * self->band.width;
    v[k] = v[k] * column[0] - gkl_short_dot(count - k - 1, column + 1, v + k + 1);
  }
}

/* Drops the first row and column, whose part of the others returns as a rank-one update. */
GKL_INLINE void drop_first(const gkl_band_columns *self, size_t count) {
  const size_t width = self->band.width;
  double *u = memcpy(self->scratch, self->window + 1, (count - 1) * sizeof *u);
  double weight = 1 / self->window[0];
  for (size_t k = 0; k + 1 < count; k++) {
    double *to = self->window + k * width;
    const double *from = to + width + 1;
    const double pivot = u[k], kept = 1 / (1 + weight * pivot * pivot * from[k]);
    to[k] = from[k] * kept;
    const double gain = weight * pivot * to[k];
    weight *= kept;
#pragma omp simd
    for (size_t i = k + 1; i < count - 1; i++) {
      to[i] = kept * from[i] + gain * u[i];
      u[i] -= pivot * from[i];
    }
  }
}

/* Adds row j + count. */
GKL_INLINE bool append(const gkl_band_columns *self, size_t j, size_t count) {
  const size_t width = self->band.width;
  double *row = self->scratch, pivot = self->precision[(j + count) * width];
  for (size_t k = 0; k < count; k++) row[k] = self->precision[(j + k) * width + count - k];
  solve_forward(self, count, row);
  for (size_t k = 0; k < count; k++) {
    self->window[count + k * width] = row[k] * self->window[k + k * width];
    pivot -= row[k] * self->window[count + k * width];
  }
  self->window[count + count * width] = 1 / pivot;
  return pivot > 0;
}

/* Moves the window to column j, from the one before. */
GKL_INLINE bool slide(const gkl_band_columns *self, size_t j) {
  size_t count = j > self->first ? gkl_band_reach(self->band, j - 1) : 0;
  if (count > 0) drop_first(self, count--);
  for (; count < gkl_band_reach(self->band, j); count++)
    if (!append(self, j, count)) return false;
  return true;
}

GKL_CLONES static void factor_band(gkl_band_columns *self) {
  const size_t width = self->band.width;
  self->log_volume = 0;
  self->inflation = 1;
  for (size_t j = self->first; j < self->band.size && isfinite(self->inflation); j++) {
    const size_t count = gkl_band_reach(self->band, j);
    double *column = self->root + j * width, inflation = INFINITY;
    if (slide(self, j)) {
      for (size_t i = 0; i < count; i++) column[i] = i == 0;
      solve_window(self, count, column);
      if (column[0] > 0) inflation = column[0] * self->precision[j * width];
      const double scale = 1 / sqrt(column[0]);
      for (size_t i = 0; i < count; i++) column[i] *= scale;
      self->log_volume += log(column[0]);
    }
    if (inflation > self->inflation) self->worst = j;
    self->inflation = gkl_max(self->inflation, inflation);
  }
}

void gkl_factor_band(gkl_band_columns *columns, const double *precision) {
  columns->precision = precision;
  factor_band(columns);
}

/* A change dA moves l by -z, where z = A[J, J]^-1 dA l - l (l' dA l) / 2, and twice the divergence
 * that this causes is z' dA l. */
GKL_CLONES static void weigh_band(const gkl_band_columns *self, const double *change,
                                  double *weighed) {
  const size_t width = self->band.width;
  double *z = self->scratch + width;
  for (size_t j = self->first; j < self->band.size; j++) {
    const size_t count = gkl_band_reach(self->band, j);
    const double *l = self->root + j * width;
    slide(self, j);
    memset(z, 0, count * sizeof *z);
    for (size_t k = 0; k < count; k++) {
      const double *column = change + (j + k) * width;
      z[k] += gkl_short_dot(count - k, column, l + k);
      gkl_short_axpy(count - k - 1, l[k], column + 1, z + k + 1);
    }
    const double along = gkl_short_dot(count, l, z);
    solve_window(self, count, z);
    gkl_short_axpy(count, -0.5 * along, l, z);
    for (size_t k = 0; k < count; k++) {
      double *column = weighed + (j + k) * width;
      gkl_short_axpy(count - k, l[k], z + k, column);
      gkl_short_axpy(count - k - 1, z[k], l + k + 1, column + 1);
    }
  }
}

void gkl_weigh_band(const gkl_band_columns *columns, const double *change, double *weighed) {
  memset(weighed, 0, gkl_band_entries(columns->band) * sizeof *weighed);
  weigh_band(columns, change, weighed);
}

GKL_CLONES static void band_square(gkl_band band, const double *root, double *square) {
  for (size_t j = 0; j < band.size; j++) {
    const size_t count = gkl_band_reach(band, j);
    const double *l = root + j * band.width;
    for (size_t k = 0; k < count; k++)
      gkl_short_axpy(count - k, l[k], l + k, square + (j + k) * band.width);
  }
}

void gkl_band_square(gkl_band band, const double *root, double *square) {
  band_square(band, root, memset(square, 0, gkl_band_entries(band) * sizeof *square));
}
