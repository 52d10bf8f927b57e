#include "linalg/sparse.h"

#include <math.h>
#include <string.h>

void gkl_store_by_rows(gkl_context *context, const gkl_compressed_columns *matrix,
                       gkl_design *design) {
  const size_t rows = matrix->rows, given = (size_t)matrix->col_start[matrix->cols];
  const size_t added = design->adds_intercept, count = given + added * rows;
  /* Shifted by one, so that filling a row moves its start into place. */
  size_t *start = gkl_cleared(context, rows + 2, sizeof *start);
  int *col_index = gkl_alloc(context, count, sizeof *col_index);
  double *nonzero = gkl_doubles(context, count, 1);
  for (size_t k = 0; k < given; k++) start[matrix->row_index[k] + 2]++;
  for (size_t i = 0; i < rows; i++) start[i + 2] += start[i + 1] + added;
  size_t *next = start + 1;
  for (size_t i = 0; added && i < rows; i++) {
    col_index[next[i]] = 0;
    nonzero[next[i]++] = 1;
  }
  for (size_t j = 0; j < matrix->cols; j++)
    for (int k = matrix->col_start[j]; k < matrix->col_start[j + 1]; k++) {
      const size_t at = next[matrix->row_index[k]]++;
      col_index[at] = (int)(j + added);
      nonzero[at] = matrix->real[k];
    }
  design->row_start = start;
  design->col_index = col_index;
  design->nonzero = nonzero;
}

void gkl_load_sparse_rows(const gkl_design *design, size_t first, size_t count, double *panel,
                          size_t stride) {
  for (size_t j = 0; j < design->cols; j++) {
    const double background = design->centre ? -design->centre[j] : 0;
    for (size_t i = 0; i < count; i++) panel[i + j * stride] = background;
  }
  for (size_t i = 0; i < count; i++)
    for (size_t k = design->row_start[first + i]; k < design->row_start[first + i + 1]; k++)
      panel[i + (size_t)design->col_index[k] * stride] += design->nonzero[k];
}

void gkl_sparse_moments(gkl_context *context, const gkl_design *design, const double *weights,
                        double total, size_t counted_row, double *mean, double *sd) {
  double *origin = gkl_zeros(context, design->cols, 1),
         *sum = gkl_doubles(context, design->cols, 3);
  double *squares = sum + design->cols, *filled = squares + design->cols;
  for (size_t k = design->row_start[counted_row]; k < design->row_start[counted_row + 1]; k++)
    origin[design->col_index[k]] = design->nonzero[k];
  for (int round = 0; round < 2; round++) {
    memset(sum, 0, 3 * design->cols * sizeof *sum);
    for (size_t i = 0; i < design->rows; i++)
      for (size_t k = design->row_start[i]; k < design->row_start[i + 1]; k++) {
        const int j = design->col_index[k];
        const double weight = weights ? weights[i] : 1;
        const double gap = design->nonzero[k] - origin[j];
        sum[j] += weight * gap;
        squares[j] += weight * gap * gap;
        filled[j] += weight;
      }
    for (size_t j = 0; j < design->cols; j++) {
      const double zeros = total - filled[j];
      sd[j] = sqrt((squares[j] + zeros * origin[j] * origin[j]) / (total - 1));
      mean[j] = origin[j] += (sum[j] - zeros * origin[j]) / total;
    }
  }
}

gkl_design gkl_fill_full_columns(gkl_context *context, const gkl_design *design) {
  if (design->dense || !design->centre || design->rows == 0) return *design;
  const size_t rows = design->rows, cols = design->cols, stored = design->row_start[rows];
  size_t *filled = gkl_cleared(context, cols, sizeof *filled);
  for (size_t k = 0; k < stored; k++) filled[design->col_index[k]]++;
  double *centre = gkl_copy(context, design->centre, cols);
  int *full = gkl_alloc(context, cols + 1, sizeof *full);
  size_t full_count = 0, count = stored;
  for (size_t j = 0; j < cols; j++) {
    if (2 * filled[j] <= rows || centre[j] == 0) continue;
    full[full_count++] = (int)j;
    count += rows - filled[j];
    centre[j] = 0;
  }
  if (full_count == 0) return *design;
  full[full_count] = (int)cols;

  size_t *start = gkl_alloc(context, rows + 1, sizeof *start), at = start[0] = 0;
  int *col_index = gkl_alloc(context, count, sizeof *col_index);
  double *nonzero = gkl_doubles(context, count, 1);
  for (size_t i = 0; i < rows; start[++i] = at) {
    const size_t end = design->row_start[i + 1];
    const int *next_full = full;
    for (size_t k = design->row_start[i]; k < end || *next_full < (int)cols; at++) {
      const bool is_stored = k < end && design->col_index[k] <= *next_full;
      col_index[at] = is_stored ? design->col_index[k] : *next_full;
      nonzero[at] = is_stored ? design->nonzero[k++] : 0;
      if (col_index[at] == *next_full) nonzero[at] -= design->centre[*next_full++];
    }
  }
  return (gkl_design){rows,
                      cols,
                      design->adds_intercept,
                      centre,
                      .row_start = start,
                      .col_index = col_index,
                      .nonzero = nonzero};
}

void gkl_select_columns(gkl_context *context, const gkl_design *design, const int *place,
                        gkl_design *part) {
  size_t count = 0;
  for (size_t k = 0; k < design->row_start[design->rows]; k++)
    count += place[design->col_index[k]] >= 0;
  size_t *start = gkl_alloc(context, design->rows + 1, sizeof *start), at = start[0] = 0;
  int *col_index = gkl_alloc(context, count, sizeof *col_index);
  double *nonzero = gkl_doubles(context, count, 1);
  for (size_t i = 0; i < design->rows; start[++i] = at)
    for (size_t k = design->row_start[i]; k < design->row_start[i + 1]; k++) {
      if (place[design->col_index[k]] < 0) continue;
      col_index[at] = place[design->col_index[k]];
      nonzero[at++] = design->nonzero[k];
    }
  part->row_start = start;
  part->col_index = col_index;
  part->nonzero = nonzero;
}

double gkl_row_length(const gkl_design *design) {
  if (design->dense || design->rows == 0) return (double)design->cols;
  return (double)(design->row_start[design->rows] - design->row_start[0]) / (double)design->rows;
}
