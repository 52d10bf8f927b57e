#include "linalg/pattern.h"
#include "linalg/blas.h"

#include <limits.h>
#include <string.h>

/* A shorter run would leave half of a vector unused, so its members stand alone. */
enum { SHORTEST_RUN = 3 };

int *gkl_filled_ints(gkl_context *context, size_t count, int value) {
  int *ints = gkl_alloc(context, count, sizeof *ints);
  for (size_t k = 0; k < count; k++) ints[k] = value;
  return ints;
}

size_t *gkl_zero_sizes(gkl_context *context, size_t count) {
  return gkl_cleared(context, count, sizeof(size_t));
}

/* A run, after `earlier` other members of its clique. */
typedef struct {
  size_t member, pair; /* where those members and its pairs start */
  int earlier, length;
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
  membership *members = NULL;
  for (int is_filling = 0; is_filling < 2; is_filling++) {
    for (size_t c = 0; c < cliques->count; c++) {
      const size_t start = cliques->start[c];
      size_t pair = cliques->pair_start[c];
      for (size_t k = start; k < cliques->start[c + 1]; pair += k - start, k += cliques->run[k]) {
        if (k == start && cliques->run[k] == 1) continue;
        if (is_filling)
          members[first[cliques->member[k] + 1]++] =
              (membership){start, pair, (int)(k - start), cliques->run[k]};
        else
          first[cliques->member[k] + 2]++;
      }
    }
    if (is_filling) break;
    for (size_t i = 0; i < inner; i++) first[i + 2] += first[i + 1];
    members = gkl_alloc(context, first[inner + 1], sizeof *members);
  }
  return (transposed){cliques, inner, first, members, gkl_filled_ints(context, inner, -1)};
}

/* Gives each row in turn to the columns that it meets, so that theirs rise. `end` moves on for each
 * new entry. Without `row` and `pair`, it only counts. */
static void deal_rows(const transposed *by, size_t *end, int *row, int *pair) {
  for (size_t j = 0; j < by->inner; j++) by->latest[j] = (int)j;
  for (int i = 0; (size_t)i < by->inner; i++)
    for (size_t k = by->first[i]; k < by->first[i + 1]; k++) {
      const membership run = by->members[k];
      const int *member = by->cliques->member + run.member, last = i + run.length - 1;
      for (int b = 0; b < run.earlier + run.length - 1; b++) {
        const int j = member[b];
        for (int *latest = by->latest + j; *latest < last; end[j]++) {
          *latest = *latest < i ? i : *latest + 1;
          if (row) row[end[j]] = *latest;
        }
        if (pair && b < run.earlier)
          pair[run.pair + (size_t)b] = (int)end[j] - 1 - (by->latest[j] - i);
      }
    }
}

static const char *const ADVICE = "Use fewer terms, or rows that involve fewer coefficients.";

static int *make_room_for_pairs(gkl_context *context, gkl_cliques *cliques) {
  size_t *start = gkl_zero_sizes(context, cliques->count + 1);
  unsigned char *run = gkl_alloc(context, cliques->start[cliques->count], sizeof *run);
  for (size_t c = 0; c < cliques->count; c++) {
    const size_t first = cliques->start[c], end = cliques->start[c + 1];
    start[c + 1] = start[c];
    for (size_t k = first; k < end; k += run[k]) {
      unsigned char length = 1;
      while (length < GKL_LONGEST_RUN && k + length < end &&
             cliques->member[k + length] == cliques->member[k] + length)
        length++;
      run[k] = length < SHORTEST_RUN ? 1 : length;
      start[c + 1] += k - first;
    }
  }
  cliques->run = run;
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
