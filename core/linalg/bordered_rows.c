#include "linalg/bordered_rows.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <string.h>

typedef double quad __attribute__((vector_size(32), aligned(8), may_alias));
#define QUAD(address) (*(quad *)(address))
/* From entry GKL_LONGEST_RUN - n on, this keeps the first n numbers of a vector. */
static const double MASK[2 * GKL_LONGEST_RUN] = {1, 1, 1, 1, 1, 1, 1, 1};
#define KEPT(values, n, from)                                                                      \
  (QUAD((values) + (from)) * QUAD(MASK + GKL_LONGEST_RUN - (n) + (from)))

/* More entries than this do not stay in a core's own cache. */
enum { CACHED_ENTRIES = 1 << 17 };

static size_t first_of_border(const gkl_bordered_rows *rows) {
  return rows->pattern->size - rows->pattern->border;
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
  gkl_panel_gradient(strip->panel, gkl_pad_rows(strip, slope), gradient + first_of_border(rows));
  for (size_t i = 0; i < strip->count; i++)
    for (size_t k = start[i]; k < start[i + 1]; k++)
      gradient[rows->sparse.member[k]] += slope[i] * rows->value[k];
}

/* Asks for all the columns that a strip will visit, so that the waits for them overlap. */
GKL_INLINE void fetch_columns(const gkl_bordered_rows *rows, const gkl_strip *strip,
                              const double *entries) {
  const size_t *start = rows->sparse.start + strip->first, *column = rows->pattern->start;
  if (gkl_entry_count(rows->pattern) < CACHED_ENTRIES) return;
  for (size_t k = start[0]; k < start[strip->count]; k++) {
    __builtin_prefetch(entries + column[rows->sparse.member[k]]);
    __builtin_prefetch(entries + column[rows->sparse.member[k] + 1] - 1);
  }
}

/* Adds the products of a run of `length` members from `a` with itself and with earlier members. */
GKL_INLINE void add_run(const double *z, size_t a, size_t length, double weight, const int *pair,
                        const size_t *own, double *entries) {
  for (size_t from = 0; from < length; from += 4) {
    const quad weighted = weight * KEPT(z + a, length, from);
#pragma GCC unroll 4
    for (size_t b = 0; b < a; b++) QUAD(entries + pair[b] + from) += weighted * z[b];
    for (size_t k = 0; k + from < length; k++)
      QUAD(entries + own[k] + from) += weight * z[a + k] * KEPT(z + a + k, length - k, from);
  }
}

GKL_CLONES static void sparse_gram(const gkl_bordered_rows *rows, const gkl_strip *strip,
                                   const double *weight, double *entries) {
  const gkl_cliques sparse = rows->sparse;
  const size_t *start = sparse.start + strip->first, *column = rows->pattern->start;
  const size_t border = strip->panel->cols, stride = strip->panel->stride, count = strip->count;
  const int *pair = sparse.pair + sparse.pair_start[strip->first];
  const double *const panel = strip->panel->x, *const values = rows->value;
  fetch_columns(rows, strip, entries);
  for (size_t i = 0; i < count; i++) {
    const double *z = values + start[i], row_weight = weight[i];
    const int *member = sparse.member + start[i];
    const unsigned char *run = sparse.run + start[i];
    const size_t length = start[i + 1] - start[i];
    for (size_t a = 0; a < length; pair += a, a += run[a]) {
      if (run[a] > 1) {
        add_run(z, a, run[a], row_weight, pair, column + member[a], entries);
        continue;
      }
      const double weighted = row_weight * z[a];
      entries[column[member[a]]] += weighted * z[a];
      for (size_t b = 0; b < a; b++) entries[pair[b]] += weighted * z[b];
    }
    if (border == 0) continue;
    for (size_t a = 0; a < length; a++) {
      double *cross = entries + column[member[a] + 1] - border;
      const double weighted = row_weight * z[a];
      for (size_t d = 0; d < border; d++) cross[d] += weighted * panel[i + d * stride];
    }
  }
}

void gkl_bordered_gram(const gkl_bordered_rows *rows, const gkl_strip *strip, double *weight,
                       double *entries, double *corner) {
  gkl_panel_gram(strip->panel, gkl_pad_rows(strip, weight), corner);
  sparse_gram(rows, strip, weight, entries);
}

/* The run's share of the sum over the lower triangle, with the diagonal counted in full. */
GKL_INLINE double run_sum(const double *z, size_t a, size_t length, const int *pair,
                          const size_t *own, const double *entries) {
  quad total = {0};
  for (size_t from = 0; from < length; from += 4) {
    quad sum = {0}, within = {0};
#pragma GCC unroll 4
    for (size_t b = 0; b < a; b++) sum += QUAD(entries + pair[b] + from) * z[b];
    for (size_t k = 0; k + from < length; k++)
      within += QUAD(entries + own[k] + from) * (z[a + k] * KEPT(z + a + k, length - k, from));
    total += sum * KEPT(z + a, length, from) + within;
  }
  return (total[0] + total[2]) + (total[1] + total[3]);
}

GKL_CLONES static void sparse_variances(const gkl_bordered_rows *rows, const gkl_strip *strip,
                                        const double *entries, double *variance) {
  const size_t *start = rows->sparse.start + strip->first, *column = rows->pattern->start;
  const size_t border = strip->panel->cols, stride = strip->panel->stride;
  const int *pair = rows->sparse.pair + rows->sparse.pair_start[strip->first];
  fetch_columns(rows, strip, entries);
  for (size_t i = 0; i < strip->count; i++) {
    const double *x = strip->panel->x + i, *z = rows->value + start[i];
    const int *member = rows->sparse.member + start[i];
    const unsigned char *run = rows->sparse.run + start[i];
    const size_t length = start[i + 1] - start[i];
    double half = 0;
    for (size_t a = 0; a < length; pair += a, a += run[a]) {
      if (run[a] > 1) {
        half += run_sum(z, a, run[a], pair, column + member[a], entries);
        continue;
      }
      double sum = entries[column[member[a]]] * z[a];
      for (size_t b = 0; b < a; b++) sum += entries[pair[b]] * z[b];
      half += z[a] * sum;
    }
    for (size_t a = 0; a < length; a++) {
      const double *cross = entries + column[member[a] + 1] - border;
      double sum = -0.5 * entries[column[member[a]]] * z[a];
      for (size_t d = 0; d < border; d++) sum += cross[d] * x[d * stride];
      half += z[a] * sum;
    }
    variance[i] = gkl_max(0, variance[i] + 2 * half);
  }
}

void gkl_bordered_variances(const gkl_bordered_rows *rows, const gkl_strip *strip,
                            const double *entries, const double *packed, double *variance) {
  gkl_panel_variances(strip->panel, packed, variance);
  sparse_variances(rows, strip, entries, variance);
}

/* The place of the entry of a row's members a >= b. */
static size_t place_of(const gkl_bordered_rows *rows, size_t row, size_t a, size_t b) {
  const gkl_cliques *sparse = &rows->sparse;
  const unsigned char *run = sparse->run + sparse->start[row];
  size_t head = 0, pair = sparse->pair_start[row];
  for (; head + run[head] <= a; head += run[head]) pair += head;
  if (b >= head) return rows->pattern->start[sparse->member[sparse->start[row] + b]] + a - b;
  return (size_t)sparse->pair[pair + b] + a - head;
}

double gkl_bordered_covariance(const gkl_bordered_rows *rows, const double *entries, size_t row,
                               size_t member) {
  const size_t first = rows->sparse.start[row], count = rows->sparse.start[row + 1] - first;
  const double *z = rows->value + first;
  const double *cross =
      entries + rows->pattern->start[rows->sparse.member[first + member] + 1] - rows->border.cols;
  double sum = 0;
  for (size_t a = 0; a < count; a++)
    sum += z[a] *
           entries[a < member ? place_of(rows, row, member, a) : place_of(rows, row, a, member)];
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
