/* The fused pass for a covariance held as a gkl_structure. It serves the structured forms, and the
 * sparse rows of the full form, whose band is the whole matrix. */
#ifndef GKL_FORMS_STRUCTURE_SUMS_H
#define GKL_FORMS_STRUCTURE_SUMS_H

#include "forms/row_sums.h"
#include "linalg/structure.h"

typedef struct {
  gkl_structure covariance;
  size_t every;       /* as in gkl_sweep */
  double *variances;  /* one per site, kept between passes; may be NULL */
  double *curvatures; /* receives c for each site; may be NULL */
  double *cautious;   /* and a positive curvature that is safe far from the optimum; may be NULL */
  double *product;    /* H' C H F is added here, as lanes, in a pass with curvature */
} gkl_structure_pass;

/* As gkl_sum_rows, but `gram` is a band like that of the covariance. */
void gkl_sum_structured_rows(gkl_context *context, const gkl_block *block, const gkl_pass *pass,
                             const gkl_structure_pass *frame, gkl_sums *sums);

#endif
