/* The products of a pass, on a panel: a block of rows small enough to stay in cache.
 *
 * The BLAS would repack the panel for each of these thin products, and R's reference BLAS is not
 * vectorised at all, so they are written here, once, for any vector width. */
#ifndef GKL_LINALG_PANEL_H
#define GKL_LINALG_PANEL_H

#include "linalg/design.h"

enum { GKL_PANEL_ROWS = 256 }; /* the most that a panel holds */

typedef struct {
  size_t cols, capacity, stride;
  size_t rows; /* those loaded; zeros follow them up to a whole number of tiles */
  double *x;
  double *scratch;
  const double *next; /* the rows that follow in the design, to prefetch */
  size_t next_cols, next_stride;
} gkl_panel;

/* The rows per panel that split a design of this shape evenly. */
size_t gkl_panel_capacity(size_t rows, size_t cols);
gkl_panel gkl_new_panel(gkl_context *context, size_t capacity, size_t cols);
void gkl_panel_load(gkl_panel *panel, const gkl_design *design, size_t first, size_t count);

/* Each array with an entry per row needs room for GKL_PANEL_ROWS, and inputs must be finite there.
 */

/* eta = X mean */
void gkl_panel_apply(const gkl_panel *panel, const double *mean, double *eta);
/* gradient += X' slope */
void gkl_panel_gradient(const gkl_panel *panel, const double *slope, double *gradient);
/* The lower triangle of gram += X' diag(weight) X. Entries just above it receive junk. */
void gkl_panel_gram(const gkl_panel *panel, const double *weight, double *gram);
/* |W x|^2 for each row x, from the lower triangular W as gkl_pack_triangle lays it out. */
void gkl_panel_variances(const gkl_panel *panel, const double *packed, double *variance);

size_t gkl_packed_size(size_t cols);
void gkl_pack_triangle(size_t cols, const double *lower, double *packed);

#endif
