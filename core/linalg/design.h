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

/* The mean and sd of each column, with row i counted weights[i] times (once, if NULL). The sd is
 * 0 for a constant column, and not finite if the rows count for 1 or less. */
void gkl_column_moments(gkl_context *context, const gkl_design *design, const double *weights,
                        double *mean, double *sd);

#endif
