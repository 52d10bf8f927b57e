#include "linalg/pattern.h"
#include "linalg/blas.h"

#include <limits.h>
#include <string.h>

int *gkl_filled_ints(gkl_context *context, size_t count, int value) {
  int *ints = gkl_alloc(context, count, sizeof *ints);
  for (size_t k = 0; k < count; k++) ints[k] = value;
  return ints;
}

size_t *gkl_zero_sizes(gkl_context *context, size_t count) {
  return memset(gkl_alloc(context, count, sizeof(size_t)), 0, count * sizeof(size_t));
}

/* A column's place in a clique, after `earlier` other members. */
typedef struct {
  int clique, earlier;
} membership;

typedef struct {
  const gkl_cliques *cliques;
  size_t inner; /* the columns outside the border */
  size_t *first;
  membership *members; /* those of column i are from first[i] */
  int *latest;         /* for each column, the last row that it was given */
} transposed;

static transposed transpose(gkl_context *context, const gkl_cliques *cliques, size_t inner) {
  /* Shifted by one, so that filling a column moves its start into place. */
  size_t *first = gkl_zero_sizes(context, inner + 2);
  for (size_t c = 0; c < cliques->count; c++)
    for (size_t k = cliques->start[c] + 1; k < cliques->start[c + 1]; k++)
      first[cliques->member[k] + 2]++;
  for (size_t i = 0; i < inner; i++) first[i + 2] += first[i + 1];
  membership *members = gkl_alloc(context, first[inner + 1], sizeof *members);
  for (size_t c = 0; c < cliques->count; c++)
    for (size_t k = cliques->start[c] + 1; k < cliques->start[c + 1]; k++)
      members[first[cliques->member[k] + 1]++] = (membership){(int)c, (int)(k - cliques->start[c])};
  return (transposed){cliques, inner, first, members, gkl_filled_ints(context, inner, -1)};
}

/* Gives each row in turn to the columns that it meets, so that theirs rise. `end` moves on for each
 * new entry. Without `row` and `pair`, it only counts. */
static void deal_rows(const transposed *by, size_t *end, int *row, int *pair) {
  const gkl_cliques *cliques = by->cliques;
  for (size_t j = 0; j < by->inner; j++) by->latest[j] = -1;
  for (size_t i = 0; i < by->inner; i++)
    for (const membership *in = by->members + by->first[i]; in < by->members + by->first[i + 1];
         in++) {
      const size_t earlier = (size_t)in->earlier;
      const int *member = cliques->member + cliques->start[in->clique];
      const size_t at = cliques->pair_start[in->clique] + earlier * (earlier - 1) / 2;
      for (size_t b = 0; b < earlier; b++) {
        const int j = member[b];
        end[j] += by->latest[j] != (int)i;
        by->latest[j] = (int)i;
        if (!row) continue;
        row[end[j] - 1] = (int)i;
        pair[at + b] = (int)(end[j] - 1);
      }
    }
}

static const char *const ADVICE = "Use fewer terms, or rows that involve fewer coefficients.";

static int *make_room_for_pairs(gkl_context *context, gkl_cliques *cliques) {
  size_t *start = gkl_zero_sizes(context, cliques->count + 1);
  for (size_t c = 0; c < cliques->count; c++) {
    const size_t length = cliques->start[c + 1] - cliques->start[c];
    start[c + 1] = start[c] + length * (length - 1) / 2;
  }
  gkl_require_memory(context, (double)start[cliques->count] / 2, "covariance", ADVICE);
  int *pair = gkl_alloc(context, start[cliques->count], sizeof *pair);
  cliques->pair_start = start;
  cliques->pair = pair;
  return pair;
}

gkl_pattern gkl_pattern_of(gkl_context *context, size_t size, size_t border, gkl_cliques *cliques) {
  const size_t inner = size - border;
  int *pair = make_room_for_pairs(context, cliques);
  size_t *start = gkl_zero_sizes(context, size + 1), *end = gkl_zero_sizes(context, size);
  const transposed by = transpose(context, cliques, inner);
  deal_rows(&by, end, NULL, NULL);
  for (size_t j = 0; j < size; j++) {
    start[j + 1] = start[j] + (j < inner ? 1 + end[j] + border : size - j);
    end[j] = start[j] + 1;
  }
  if (start[size] > INT_MAX || cliques->count > INT_MAX)
    gkl_fail(context, GKL_TOO_LARGE, "covariance",
             "A sparse `covariance` holds at most 2^31 rows and entries. %s", ADVICE);
  int *row = gkl_alloc(context, start[size], sizeof *row);
  deal_rows(&by, end, row, pair);
  for (size_t j = 0; j < size; j++) {
    row[start[j]] = (int)j;
    for (size_t k = end[j]; k < start[j + 1]; k++) row[k] = (int)(size - (start[j + 1] - k));
  }
  return (gkl_pattern){size, border, start, row};
}

size_t gkl_pattern_place(const gkl_pattern *pattern, size_t i, size_t j) {
  if (i < j) return gkl_pattern_place(pattern, j, i);
  size_t low = pattern->start[j], count = pattern->start[j + 1] - low;
  for (; count > 1; count -= count / 2)
    low += (size_t)pattern->row[low + count / 2] <= i ? count / 2 : 0;
  return low;
}

void gkl_pattern_apply(const gkl_pattern *pattern, double alpha, const double *a, const double *x,
                       double *y) {
  for (size_t j = 0; j < pattern->size; j++) {
    const double scaled = alpha * x[j];
    double sum = a[pattern->start[j]] * x[j];
    for (size_t k = pattern->start[j] + 1; k < pattern->start[j + 1]; k++) {
      sum += a[k] * x[pattern->row[k]];
      y[pattern->row[k]] += a[k] * scaled;
    }
    y[j] += alpha * sum;
  }
}

double gkl_pattern_trace(const gkl_pattern *pattern, const double *a, const double *b) {
  double diagonal = 0;
  for (size_t j = 0; j < pattern->size; j++)
    diagonal += a[pattern->start[j]] * b[pattern->start[j]];
  return 2 * gkl_dot(gkl_entry_count(pattern), a, b) - diagonal;
}
