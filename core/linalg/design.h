/* A design: the rows h of a model, held as the user gave them and centred as they are read. */
#ifndef GKL_LINALG_DESIGN_H
#define GKL_LINALG_DESIGN_H

#include "base/context.h"

typedef struct {
  size_t rows, cols;    /* `cols` counts an added intercept */
  bool adds_intercept;  /* the first column is all ones, and is not stored */
  const double *centre; /* subtracted from each row; NULL for none */
  const double *dense;  /* by columns; NULL if the design is sparse */
  /* Sparse, by rows. Here the intercept is stored like any other column. */
  const size_t *row_start;
  const int *col_index; /* rising within a row */
  const double *nonzero;
} gkl_design;

/* Writes `count` rows from `first` to a panel, whose columns lie `stride` apart. */
void gkl_load_rows(const gkl_design *design, size_t first, size_t count, double *panel,
                   size_t stride);

/* The entries of a row before centring: all that a sparse design stores, and those of a dense one
 * that are not 0. `room` has space for a whole row, and is used only by a dense design. */
typedef struct {
  size_t count;
  const int *column;
  const double *value;
} gkl_row;
typedef struct {
  int *column;
  double *value;
} gkl_row_room;
gkl_row_room gkl_new_row_room(gkl_context *context, size_t cols);
gkl_row gkl_dense_row(const gkl_design *design, size_t i, gkl_row_room room);
static inline gkl_row gkl_row_of(const gkl_design *design, size_t i, gkl_row_room room) {
  if (design->dense) return gkl_dense_row(design, i, room);
  const size_t first = design->row_start[i];
  return (gkl_row){design->row_start[i + 1] - first, design->col_index + first,
                   design->nonzero + first};
}

/* The mean and sd of each column, with row i counted weights[i] times (once, if NULL). The sd is
 * 0 for a constant column, and not finite if the rows count for 1 or less. */
void gkl_column_moments(gkl_context *context, const gkl_design *design, const double *weights,
                        double *mean, double *sd);

#endif
