/* Predictions and leave-one-out estimates of a Gaussian process. */
#include "base/simd.h"
#include "gp/distinct.h"
#include "gp/fitted.h"
#include "linalg/blas.h"
#include "linalg/strips.h"

#include <string.h>

/* New rows are taken in runs whose cross-covariances hold about this many numbers. */
enum { RUN_DOUBLES = 1 << 20, LEAST_RUN = 512 };

static const double WHOLE = 1;

gkl_dual_system gkl_gp_system(gkl_context *context, const gkl_gp *gp) {
  const size_t size = gp->points.count;
  gkl_require_memory(context, 2 * (double)size * (double)size, "fit", "Fit fewer rows.");
  gkl_dual_system system = gkl_new_dual_system(context, size, gkl_doubles(context, size, size));
  const gkl_mark mark = gkl_mark_now(context);
  double *kernel = gkl_doubles(context, size, size);
  gkl_kernel_matrix(gp->kernel, &gp->points, &gp->points, kernel);
  if (!gkl_dual_factor(&system, kernel, gp->curvature))
    gkl_fail(context, GKL_DOMAIN, "fit", "`fit` is damaged: `curvature` gives no covariance.");
  gkl_release(context, mark);
  return system;
}

gkl_marginals gkl_gp_marginals(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows) {
  double *mean = gkl_doubles(context, rows->count, 2), *variance = mean + rows->count;
  for (size_t n = 0; n < rows->count; n++) {
    mean[n] = gp->mean[n] + (rows->base[n] - gp->prior_mean);
    variance[n] = gp->sd[n] * gp->sd[n];
  }
  return (gkl_marginals){gp->data.likelihood, rows->count, 1, &WHOLE, NULL, mean,
                         .variance = variance};
}

void gkl_gp_predict(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows,
                    const gkl_prediction *prediction) {
  if (rows->are_own) {
    const gkl_marginals marginals = gkl_gp_marginals(context, gp, rows);
    gkl_predict_rows(context, prediction, &marginals, 0);
    return;
  }
  const gkl_likelihood *likelihood = &gp->data.likelihood;
  const bool is_linear = prediction->type == GKL_PREDICT_LINK || likelihood->is_gaussian;
  const bool needs_variances = prediction->se || prediction->bounds || !is_linear;
  const gkl_dual_system system =
      needs_variances ? gkl_gp_system(context, gp) : (gkl_dual_system){0};
  const size_t size = gp->points.count, most = LEAST_RUN + RUN_DOUBLES / size;
  const size_t run = rows->count < most ? rows->count : most;
  double *cross = gkl_doubles(context, size, run);
  double *mean = gkl_zeros(context, run, 2), *variance = mean + run;
  for (size_t first = 0; first < rows->count; first += run) {
    gkl_progress(context, "Predicting row %zu of %zu", first + 1, rows->count);
    const size_t count = rows->count - first < run ? rows->count - first : run;
    const gkl_mark mark = gkl_mark_now(context);
    const gkl_points points =
        gkl_new_points(context, gp->kernel, rows->x + first, count, rows->count);
    gkl_kernel_matrix(gp->kernel, &gp->points, &points, cross);
    for (size_t n = 0; n < count; n++)
      mean[n] = rows->base[first + n] + gkl_dot(size, cross + n * size, gp->alpha);
    if (needs_variances) {
      gkl_kernel_diagonal(gp->kernel, &points, variance);
      gkl_dual_explain(context, &system, count, cross, variance);
    }
    gkl_release(context, mark);
    gkl_predict_rows(
        context, prediction,
        &(gkl_marginals){*likelihood, count, 1, &WHOLE, NULL, mean, .variance = variance}, first);
  }
}

/* A regression that interpolates a row leaves no trace of its cavity in the marginal. But the
 * others predict that row's response with precision R_ii and error alpha_i / R_ii. */
static void redo_interpolated_rows(gkl_context *context, const gkl_gp *gp, const gkl_loo *loo) {
  const size_t size = gp->points.count;
  size_t *latent = gkl_alloc(context, loo->rows, sizeof *latent);
  const gkl_dual_system system = gkl_gp_system(context, gp);
  if (gkl_distinct_points(context, gp->kernel, &gp->data.design, "fit", latent).count != size)
    gkl_fail(context, GKL_SHAPE, "fit", "`fit` is damaged: `data` does not match `posterior`.");
  double *inverse = gkl_doubles(context, size, size);
  gkl_strip_invert(size, system.lower, inverse);
  for (size_t n = 0; n < loo->rows; n++) {
    if (!loo->is_unreliable[n]) continue;
    const size_t i = latent[n];
    const double *column = inverse + i * (size + 1), curvature = gp->curvature[i];
    const double precision = curvature * gkl_dot(size - i, column, column);
    const double error = gp->alpha[i] / precision, variance = 1 / precision - 1 / curvature;
    const double weight = gp->data.response.weights ? gp->data.response.weights[n] : 1;
    const double spread = hypot(sqrt(variance), gp->data.likelihood.aux / sqrt(weight));
    loo->mean[n] = gp->data.response.y[n] - error;
    loo->sd[n] = sqrt(variance);
    loo->elpd[n] = -0.5 * pow(error / spread, 2) - log(spread) - GKL_LOG_SQRT_2PI;
    loo->is_unreliable[n] = !isfinite(loo->elpd[n]);
  }
}

void gkl_gp_loo(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows,
                const gkl_loo *loo) {
  const gkl_marginals marginals = gkl_gp_marginals(context, gp, rows);
  gkl_loo_rows(context, loo, &marginals, gp->data.response, gp->data.frequency, 0);
  if (gp->data.likelihood.is_gaussian && memchr(loo->is_unreliable, true, rows->count))
    redo_interpolated_rows(context, gp, loo);
}
