/* A linear model or a Gaussian process with its own rows, as the diagnostics read both. */
#ifndef GKL_REPORT_FITTED_H
#define GKL_REPORT_FITTED_H

#include "base/arguments.h"
#include "gp/fitted.h"
#include "predict/draws.h"
#include "predict/joint_rows.h"

typedef struct {
  const gkl_value *fit;
  const gkl_posterior *posterior; /* one of these two is NULL */
  const gkl_gp *gp;
  gkl_rows rows;
  size_t family_unknowns; /* the hyperparameters of the rows, such as `aux` */
  /* NULL unless the rows have several linear predictors. Their one block then has no design. */
  const gkl_joint_query *joint;
} gkl_fitted;

/* From the argument `fit`. */
gkl_fitted gkl_read_fitted(gkl_context *context, const gkl_value *arguments);

/* Whether it has other hyperparameters, as group terms, smooths and kernels do. */
bool gkl_learns_prior(const gkl_fitted *fitted);

/* A block of the rows, with its unknowns at their medians. */
gkl_block gkl_fitted_block(const gkl_fitted *fitted, size_t index);

/* For each row: the posterior mean of eta, that of the response, and a residual about the latter.
 */
const double *gkl_fitted_eta(gkl_context *context, const gkl_fitted *fitted);
const double *gkl_fitted_response(gkl_context *context, const gkl_fitted *fitted);
const double *gkl_fitted_residuals(gkl_context *context, const gkl_fitted *fitted,
                                   const char *type);

/* For each of the `joint` rows, with the coefficients at their posterior mean. */
const double *gkl_joint_at_mean(gkl_context *context, const gkl_fitted *fitted,
                                gkl_quantity quantity);

/* What follows from leaving out a row with all its copies. */
typedef struct {
  double *leverage; /* its share of the precision of its own eta */
  double *shift;    /* the squared change in the posterior mean, in posterior sds */
  double edf;       /* the sum of the leverages */
} gkl_influence;
bool gkl_has_influence(const gkl_fitted *fitted);
gkl_influence gkl_find_influence(gkl_context *context, const gkl_fitted *fitted);

/* Shows `visit` draws of the mean responses or the log-likelihoods, a batch at a time, so that
 * memory stays small. `values` has a row for each draw. A process's log-likelihoods are right for
 * each row alone, but independent between rows. */
typedef void gkl_draw_visitor(gkl_context *context, void *data, size_t first, size_t draws,
                              const double *values);
void gkl_visit_draws(gkl_context *context, const gkl_fitted *fitted, gkl_drawn type, size_t count,
                     gkl_draw_visitor *visit, void *data);

#endif
