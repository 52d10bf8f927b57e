/* The fused pass of the full form: each panel of rows is read once, and gives its marginals, its
 * site terms, and its share of the gradient and of the curvature while it is in cache. */
#ifndef GKL_FORMS_ROW_SUMS_H
#define GKL_FORMS_ROW_SUMS_H

#include "forms/rule.h"

/* q in the coordinates u = basis' w, in which a row h becomes basis^-1 h. */
typedef struct gkl_frame {
  const double *basis;      /* lower triangular; NULL for the identity */
  const double *packed;     /* W with S = W' W, from gkl_pack_triangle */
  double *variances;        /* one per site, kept between passes; may be NULL */
  const double *covariance; /* S itself, which lets sparse rows stay sparse; may be NULL */
  const double *whitener;   /* W itself */
} gkl_frame;

typedef struct gkl_sums {
  gkl_totals totals;
  double *gradient;
  double *gram; /* only its lower triangle has meaning */
} gkl_sums;

/* The totals lead the sums of a sweep. */
enum { GKL_TOTALS_SIZE = sizeof(gkl_totals) / sizeof(double) };

/* A thinned pass over this block takes one panel in so many. */
size_t gkl_thinning(const gkl_block *block);

/* Adds the block's terms to the sums, in an order that depends only on the thread count. */
void gkl_sum_rows(gkl_context *context, const gkl_block *block, const gkl_pass *pass,
                  const gkl_frame *frame, gkl_sums *sums);

#endif
