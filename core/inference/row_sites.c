#include "inference/row_sites.h"
#include "linalg/blas.h"

gkl_row_sites gkl_row_sites_of(const gkl_block *block) {
  const gkl_predictors *joint = block->predictors;
  if (!joint)
    return (gkl_row_sites){block, block->design.rows, 1, 1, block->response, block->frequency};
  const size_t predictors = joint->likelihood.count;
  return (gkl_row_sites){block,           joint->rows,     predictors, gkl_pair_count(predictors),
                         joint->response, joint->frequency};
}

void gkl_row_products(const gkl_row_sites *self, const double *w, double *products) {
  gkl_block rows = *self->block;
  rows.offset = NULL;
  if (self->predictors == 1) {
    gkl_sparse_predictors(&rows, w, 0, self->count, products);
    return;
  }
  for (size_t i = 0; i < self->count; i++)
    for (size_t a = 0; a < self->predictors; a++)
      gkl_sparse_predictors(&rows, w, gkl_design_row(self, i, a), 1,
                            products + i + a * self->count);
}

gkl_joint_marginals gkl_row_marginals(gkl_context *context, const gkl_row_sites *self,
                                      const double *w, const double *variances) {
  const gkl_predictors *joint = self->block->predictors;
  double *mean = gkl_doubles(context, self->count, self->predictors);
  gkl_row_products(self, w, mean);
  for (size_t a = 0; a < self->predictors; a++) {
    const double *offset = joint ? joint->predictor[a].offset : self->block->offset;
    if (offset) gkl_axpy(self->count, 1, offset, mean + a * self->count);
  }
  if (!joint) return (gkl_joint_marginals){self->count, mean, variances};
  double *covariance = gkl_doubles(context, self->count, self->pairs);
  gkl_fold_variances(joint, self->count, variances, self->count, covariance);
  return (gkl_joint_marginals){self->count, mean, covariance};
}

void gkl_row_sites_at(const gkl_row_sites *self, size_t first, size_t count, const double *eta,
                      gkl_joint_terms out) {
  const gkl_response rows = gkl_response_rows(self->response, first, count);
  if (!self->block->predictors) {
    gkl_site_at(&self->block->likelihood, rows, eta,
                (gkl_site_terms){out.value, out.slope, out.curvature});
    return;
  }
  const gkl_joint_likelihood likelihood = gkl_joint_likelihood_of(self->block);
  likelihood.family->at(&likelihood, rows, eta, out);
}

void gkl_row_sites_expected(const gkl_row_sites *self, size_t first, size_t count,
                            gkl_joint_marginals marginals, double *room, gkl_joint_terms out) {
  const gkl_response rows = gkl_response_rows(self->response, first, count);
  const gkl_predictors *joint = self->block->predictors;
  if (!joint) {
    gkl_site_expected(&self->block->likelihood, rows, marginals.mean, marginals.covariance,
                      (gkl_site_terms){out.value, out.slope, out.curvature});
    return;
  }
  const gkl_joint_likelihood likelihood = gkl_joint_likelihood_of(self->block);
  gkl_joint_expected(&likelihood, &joint->cubature, rows, NULL, marginals, joint->need + first,
                     room, out);
}
