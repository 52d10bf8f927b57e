/* The sites of a sparse block, read alike whether each has one linear predictor or several. Arrays
 * are laid out as in sites/joint.h. */
#ifndef GKL_INFERENCE_ROW_SITES_H
#define GKL_INFERENCE_ROW_SITES_H

#include "model/predictors.h"

typedef struct {
  const gkl_block *block;
  size_t count, predictors, pairs;
  gkl_response response;
  const double *frequency;
} gkl_row_sites;

/* An ordinal model's barriers are left out. */
gkl_row_sites gkl_row_sites_of(const gkl_block *block);

/* The row of the block's design that gives predictor `a` of a site. */
static inline size_t gkl_design_row(const gkl_row_sites *self, size_t site, size_t a) {
  return site * self->pairs + gkl_pair_at(a, a);
}

static inline double gkl_site_frequency(const gkl_row_sites *self, size_t site) {
  return self->frequency ? self->frequency[site] : 1;
}

/* The predictors at the coefficients w, less any offsets. */
void gkl_site_predictors(const gkl_row_sites *self, const double *w, double *products);
/* For the mean w, and the variances of the design's rows. The stride is the number of sites. */
gkl_joint_marginals gkl_row_marginals(gkl_context *context, const gkl_row_sites *self,
                                      const double *w, const double *variances);

/* These take at most GKL_SITE_BLOCK sites from `first`, and their arrays start at that site. They
 * are safe in parallel tasks, unless the family calls its host. `room` is as in cubature.h. */
void gkl_row_sites_at(const gkl_row_sites *self, size_t first, size_t count, const double *eta,
                      gkl_joint_terms out);
void gkl_row_sites_expected(const gkl_row_sites *self, size_t first, size_t count,
                            gkl_joint_marginals marginals, double *room, gkl_joint_terms out);

#endif
