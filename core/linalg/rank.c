/* Gaussian elimination with partial pivoting, on sparse rows that are filed by their first column.
 * Differences keep their few entries throughout, whatever the graph. */
#include "linalg/rank.h"

#include <math.h>
#include <string.h>

/* A difference this small beside its terms is rounding. */
static const double CANCELLED = 1e-9;
/* In entries visited, at about 3 ns each. */
static const double MOST_WORK = 1e9;

typedef struct {
  size_t column;
  double value;
} entry;

typedef struct sparse_row {
  entry *entries;
  size_t count, room;
  struct sparse_row *next; /* with the same first column */
} sparse_row;

/* Scales the entries to a largest of 1, and files the row unless there are none. */
static bool file_row(gkl_context *context, sparse_row *row, const entry *entries, size_t count,
                     sparse_row **by_column) {
  if (count == 0) return false;
  if (count > row->room) {
    row->room = row->room ? 2 * count : count;
    row->entries = gkl_alloc(context, row->room, sizeof *entries);
  }
  double largest = 0;
  for (size_t k = 0; k < count; k++)
    if (fabs(entries[k].value) > largest) largest = fabs(entries[k].value);
  for (size_t k = 0; k < count; k++)
    row->entries[k] = (entry){entries[k].column, entries[k].value / largest};
  row->count = count;
  row->next = by_column[entries->column];
  by_column[entries->column] = row;
  return true;
}

static size_t load_row(const gkl_design *design, size_t i, entry *out) {
  const size_t added = design->adds_intercept;
  const size_t stored =
      design->dense ? design->cols : design->row_start[i + 1] - design->row_start[i];
  size_t count = 0;
  for (size_t k = 0; k < stored; k++) {
    const size_t at = design->dense ? 0 : design->row_start[i] + k;
    out[count] = !design->dense ? (entry){(size_t)design->col_index[at], design->nonzero[at]}
                 : k < added    ? (entry){k, 1}
                                : (entry){k, design->dense[i + (k - added) * design->rows]};
    count += out[count].value != 0;
  }
  return count;
}

/* The row less the multiple of the pivot that clears its first entry. */
static size_t eliminate(const sparse_row *row, const sparse_row *pivot, entry *out) {
  const double factor = row->entries->value / pivot->entries->value;
  const entry *a = row->entries + 1, *a_end = row->entries + row->count;
  const entry *b = pivot->entries + 1, *b_end = pivot->entries + pivot->count;
  size_t count = 0;
  while (a < a_end || b < b_end) {
    const size_t column =
        b == b_end || (a < a_end && a->column < b->column) ? a->column : b->column;
    const double own = a < a_end && a->column == column ? a++->value : 0;
    const double taken = b < b_end && b->column == column ? factor * b++->value : 0;
    if (fabs(own - taken) > CANCELLED * fabs(own)) out[count++] = (entry){column, own - taken};
  }
  return count;
}

size_t gkl_rank(gkl_context *context, size_t count, const gkl_weighted_design *parts,
                bool *is_exact) {
  const gkl_mark mark = gkl_mark_now(context);
  const size_t cols = parts->design->cols;
  sparse_row **by_column = gkl_cleared(context, cols, sizeof(sparse_row *));
  entry *scratch = gkl_alloc(context, cols + 1, sizeof *scratch);
  size_t left = 0, rank = 0, j = 0;
  for (const gkl_weighted_design *part = parts; part < parts + count; part++) {
    sparse_row *rows = gkl_alloc(context, part->design->rows, sizeof *rows);
    for (size_t i = 0; i < part->design->rows; i++) {
      rows[i] = (sparse_row){.room = 0};
      if (!part->weights || part->weights[i] > 0)
        left += file_row(context, rows + i, scratch, load_row(part->design, i, scratch), by_column);
    }
  }
  for (double work = 0; j < cols && work < MOST_WORK; j++) {
    const sparse_row *pivot = by_column[j];
    if (!pivot) continue;
    for (const sparse_row *row = pivot; row; row = row->next)
      if (fabs(row->entries->value) >= fabs(pivot->entries->value)) pivot = row;
    for (sparse_row *row = by_column[j], *next; row; row = next) {
      next = row->next;
      work += (double)(row->count + pivot->count);
      if (row == pivot) continue;
      left -= !file_row(context, row, scratch, eliminate(row, pivot, scratch), by_column);
    }
    rank++, left--;
    gkl_progress(context, "Finding a rank: column %zu of %zu", j + 1, cols);
  }
  *is_exact = left == 0;
  gkl_release(context, mark);
  return rank + (left < cols - j ? left : cols - j);
}
