/* A covariance S = F F' + B, with F a few dense columns and B a band matrix, and the variances
 * h' S h of rows under it. The band may be the whole matrix. */
#ifndef GKL_LINALG_STRUCTURE_H
#define GKL_LINALG_STRUCTURE_H

#include "linalg/row_products.h"

typedef struct {
  gkl_band band;
  const double *entries; /* of B */
  size_t rank;
  const double *columns; /* of F, as `rank` lanes */
} gkl_structure;

/* S, with what a design's pending centre adds: centre' B centre - 2 x' B centre, and -F' centre. */
typedef struct {
  const gkl_structure *covariance;
  const double *linear, *shift;
  double base;
} gkl_centred_structure;

gkl_centred_structure gkl_centre_structure(gkl_context *context, const gkl_structure *covariance,
                                           const gkl_design *design);
/* Leaves F' h in the strip's scratch, as lanes. `variance` needs room for GKL_PANEL_ROWS. */
void gkl_strip_variances(const gkl_strip *strip, const gkl_centred_structure *marginals,
                         double *variance);

void gkl_structure_variances(gkl_context *context, const gkl_structure *covariance,
                             const gkl_design *design, double *variance);

#endif
