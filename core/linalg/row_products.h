/* Products on a strip of rows h, dense or sparse, in time that goes by the entries stored.
 *
 * A sparse row is held as x, with h = x - centre. The centre is dealt with once per sweep: before
 * it by gkl_centre_shift, and after it by gkl_collect_sums and gkl_collect_gram. A panel is
 * centred as it is loaded, and leaves them nothing to take off.
 *
 * Several vectors are interleaved as `lanes`: entry j of vector l is at l + j * lanes. */
#ifndef GKL_LINALG_ROW_PRODUCTS_H
#define GKL_LINALG_ROW_PRODUCTS_H

#include "linalg/sweep.h"

/* The layout of a symmetric band matrix: entry (i, j), j <= i < j + width, is at i + j * stride.
 * A whole matrix has width = stride = size, and a packed band has stride = width - 1. */
typedef struct {
  size_t size, width, stride;
} gkl_band;

size_t gkl_band_entries(gkl_band band);
/* The number of entries in column j. */
static inline size_t gkl_band_reach(gkl_band band, size_t j) {
  return band.size - j < band.width ? band.size - j : band.width;
}

/* The centre that the products leave for later, or NULL. */
const double *gkl_pending_centre(const gkl_design *design);

/* -centre' v for each vector, or NULL if that is not needed. */
const double *gkl_centre_shift(gkl_context *context, const gkl_design *design, size_t lanes,
                               const double *vectors);
/* h' v for each row and vector. `out` needs room for GKL_PANEL_ROWS rows. */
void gkl_strip_apply(const gkl_strip *strip, size_t lanes, const double *vectors,
                     const double *shift, double *out);

/* Multiplies the lanes of each row by that row's weight. */
void gkl_scale_lanes(const gkl_strip *strip, size_t lanes, const double *weights, double *rows);

/* Adds sum weight * h, for each lane of weights, to `lanes` by cols + 1 sums. Here and below,
 * `weights` needs room for GKL_PANEL_ROWS rows, and those past the strip may be cleared. */
void gkl_strip_sum(const gkl_strip *strip, size_t lanes, double *weights, double *sums);
void gkl_collect_sums(const gkl_design *design, size_t lanes, const double *sums, double *total);

/* Adds the band of sum weight * h h' to gkl_gram_size sums. */
size_t gkl_gram_size(gkl_band band);
void gkl_strip_gram(const gkl_strip *strip, gkl_band band, double *weights, double *sums);
void gkl_collect_gram(const gkl_design *design, gkl_band band, const double *sums, double *total);

/* Adds x' S x for each row, with S a band matrix, and any pending centre left out. */
void gkl_strip_quadratic(const gkl_strip *strip, gkl_band band, const double *entries, double *out);

/* The products that each entry of a row takes with a band of this width, for gkl_sweep. */
size_t gkl_band_products(const gkl_design *design, size_t width);
/* Whether the design's products with a whole matrix are faster on sparse rows than on panels. */
bool gkl_stays_sparse(const gkl_design *design);

#endif
