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

void gkl_site_predictors(const gkl_row_sites *self, const double *w, double *products) {
  const gkl_design *design = &self->block->design;
  const double shift = design->centre ? -gkl_dot(design->cols, design->centre, w) : 0;
  for (size_t a = 0; a < self->predictors; a++)
    for (size_t i = 0; i < self->count; i++) {
      const size_t *start = design->row_start + gkl_design_row(self, i, a);
      double sum = shift;
      for (size_t e = start[0]; e < start[1]; e++)
        sum += design->nonzero[e] * w[design->col_index[e]];
      *products++ = sum;
    }
}

gkl_joint_marginals gkl_row_marginals(gkl_context *context, const gkl_row_sites *self,
                                      const double *w, const double *variances) {
  const gkl_predictors *joint = self->block->predictors;
  double *mean = gkl_doubles(context, self->count, self->predictors);
  gkl_site_predictors(self, w, mean);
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
