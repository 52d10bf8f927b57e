/* The fused pass: each strip of rows is read once, and gives its marginals, its
 * site terms, and its share of the gradient and of the curvature while it is in cache. */
#ifndef GKL_FORMS_ROW_SUMS_H
#define GKL_FORMS_ROW_SUMS_H

#include "forms/rule.h"
#include "linalg/structure.h"

/* A full covariance, in the coordinates u = basis' w, in which a row h becomes basis^-1 h. */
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

/* A thinned pass over this block takes one panel in so many. */
size_t gkl_thinning(const gkl_block *block);

/* Adds the block's terms to the sums, in an order that depends only on the thread count. */
void gkl_sum_rows(gkl_context *context, const gkl_block *block, const gkl_pass *pass,
                  const gkl_frame *frame, gkl_sums *sums);

typedef struct {
  gkl_structure covariance;
  size_t every;       /* as in gkl_sweep */
  double *variances;  /* one per site, kept between passes; may be NULL */
  double *curvatures; /* receives c for each site; may be NULL */
  double *cautious;   /* and a positive curvature that is safe far from the optimum; may be NULL */
  double *product;    /* H' C H F is added here, as lanes, in a pass with curvature */
  const gkl_frame *panels; /* unless NULL, sparse rows go to panels too, and this gives S */
} gkl_structure_pass;

/* As gkl_sum_rows, but `gram` is a band like that of the covariance. */
void gkl_sum_structured_rows(gkl_context *context, const gkl_block *block, const gkl_pass *pass,
                             const gkl_structure_pass *frame, gkl_sums *sums);

#endif
