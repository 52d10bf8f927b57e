/* The storage of a sparse design. The products on its rows are in row_products.h. */
#ifndef GKL_LINALG_SPARSE_H
#define GKL_LINALG_SPARSE_H

#include "linalg/design.h"

/* A sparse matrix as the hosts hold it. */
typedef struct {
  size_t rows, cols;
  const int *col_start, *row_index;
  const double *real;
} gkl_compressed_columns;

/* Fills the design's sparse fields from the host's matrix, which is stored by columns. */
void gkl_store_by_rows(gkl_context *context, const gkl_compressed_columns *matrix,
                       gkl_design *design);

/* The sparse halves of gkl_load_rows and gkl_column_moments. `counted_row` has a positive weight.
 */
void gkl_load_sparse_rows(const gkl_design *design, size_t first, size_t count, double *panel,
                          size_t stride);
void gkl_sparse_moments(gkl_context *context, const gkl_design *design, const double *weights,
                        double total, size_t counted_row, double *mean, double *sd);

/* The same rows, with each column that is more than half full stored centred. The mean of any other
 * column is at most its sd, so it can be taken off after a product without cancellation. */
gkl_design gkl_fill_full_columns(gkl_context *context, const gkl_design *design);

/* Fills the sparse fields of `part` with each column j whose new place[j] is not negative. */
void gkl_select_columns(gkl_context *context, const gkl_design *design, const int *place,
                        gkl_design *part);

/* The mean number of entries that a row stores, dense or sparse. */
double gkl_row_length(const gkl_design *design);

#endif
