/* Predictions and leave-one-out estimates of a Gaussian process. */
#include "base/simd.h"
#include "gp/distinct.h"
#include "gp/fitted.h"
#include "linalg/blas.h"

#include <gsl/gsl_math.h>
#include <string.h>

/* New rows are taken in runs whose cross-covariances hold about this many numbers. */
enum { RUN_DOUBLES = 1 << 20, LEAST_RUN = 512 };
/* The marginals of a block of new rows, under all the nodes, hold at most this many means. */
enum { BLOCK_DOUBLES = 1 << 22 };
/* At this leverage, a cavity has lost half its digits. */
static const double INTERPOLATED = 1 - 1e-8;

gkl_gp_rows gkl_gp_rows_of(gkl_context *context, const gkl_gp *gp, const gkl_block *block,
                           bool are_own) {
  double *base = gkl_doubles(context, block->design.rows, 1);
  for (size_t i = 0; i < block->design.rows; i++)
    base[i] = gp->prior_mean + (block->offset ? block->offset[i] : 0);
  return (gkl_gp_rows){block->design.rows, block->design.dense, base, are_own};
}

void gkl_gp_move(const gkl_gp *gp, const gkl_gp_node *node) {
  memcpy(gp->kernel->values, node->values, gp->kernel->count * sizeof *node->values);
  gkl_place_points(gp->kernel, &gp->points);
}

gkl_dual_system gkl_gp_system(gkl_context *context, const gkl_gp *gp, const gkl_gp_node *node) {
  const size_t size = gp->points.count;
  gkl_require_memory(context, 2 * (double)size * (double)size, "fit", "Fit fewer rows.");
  gkl_dual_system system = gkl_new_dual_system(context, size, gkl_doubles(context, size, size));
  const gkl_mark mark = gkl_mark_now(context);
  double *kernel = gkl_doubles(context, size, size);
  gkl_kernel_matrix(gp->kernel, &gp->points, &gp->points, kernel);
  if (!gkl_dual_factor(&system, kernel, node->curvature))
    gkl_fail(context, GKL_DOMAIN, "fit", "`fit` is damaged: `curvature` gives no covariance.");
  gkl_release(context, mark);
  return system;
}

/* With `mean` followed by the variances. */
static gkl_marginals mixture_of(gkl_context *context, const gkl_gp *gp, size_t rows,
                                const double *mean) {
  double *weight = gkl_doubles(context, gp->count, 2), *aux = weight + gp->count;
  for (size_t k = 0; k < gp->count; k++) {
    weight[k] = gp->nodes[k].weight;
    aux[k] = gp->nodes[k].aux;
  }
  const bool has_aux = gp->count > 1 && gp->data.likelihood.aux_name;
  return (gkl_marginals){gp->data.likelihood,
                         rows,
                         gp->count,
                         weight,
                         has_aux ? aux : NULL,
                         .mean = mean,
                         .variance = mean + rows * gp->count};
}

/* The point of each of the fit's own rows. */
static const size_t *find_points(gkl_context *context, const gkl_gp *gp) {
  size_t *latent = gkl_alloc(context, gp->data.design.rows, sizeof *latent);
  if (gkl_distinct_points(context, gp->kernel, &gp->data.design, "fit", latent).count !=
      gp->points.count)
    gkl_fail(context, GKL_SHAPE, "fit", "`fit` is damaged: `data` does not match `posterior`.");
  return latent;
}

gkl_marginals gkl_gp_marginals(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows) {
  const size_t *latent = gp->count > 1 ? find_points(context, gp) : NULL;
  double *mean = gkl_doubles(context, rows->count, 2 * gp->count);
  double *variance = mean + rows->count * gp->count;
  for (size_t k = 0, at = 0; k < gp->count; k++)
    for (size_t n = 0; n < rows->count; n++, at++) {
      const double sd = latent ? gp->nodes[k].sd[latent[n]] : gp->sd[n];
      mean[at] =
          (latent ? gp->nodes[k].mean[latent[n]] : gp->mean[n]) + (rows->base[n] - gp->prior_mean);
      variance[at] = sd * sd;
    }
  return mixture_of(context, gp, rows->count, mean);
}

/* For the new rows from `begin` up to `end`. `variance` may be NULL. */
static void predict_node(gkl_context *context, const gkl_gp *gp, const gkl_gp_node *node,
                         const gkl_gp_rows *rows, size_t begin, size_t end, double *mean,
                         double *variance) {
  const gkl_mark start = gkl_mark_now(context);
  gkl_gp_move(gp, node);
  const gkl_dual_system system = variance ? gkl_gp_system(context, gp, node) : (gkl_dual_system){0};
  const size_t size = gp->points.count, run = GSL_MIN(end - begin, LEAST_RUN + RUN_DOUBLES / size);
  double *cross = gkl_doubles(context, size, run);
  for (size_t first = begin; first < end; first += run) {
    gkl_progress(context, "Predicting row %zu of %zu", first + 1, rows->count);
    const size_t count = GSL_MIN(end - first, run), at = first - begin;
    const gkl_mark mark = gkl_mark_now(context);
    const gkl_points points =
        gkl_new_points(context, gp->kernel, rows->x + first, count, rows->count);
    gkl_kernel_matrix(gp->kernel, &gp->points, &points, cross);
    for (size_t n = 0; n < count; n++)
      mean[at + n] = rows->base[first + n] + gkl_dot(size, cross + n * size, node->alpha);
    if (variance) {
      gkl_kernel_diagonal(gp->kernel, &points, variance + at);
      gkl_dual_explain(context, &system, count, cross, variance + at);
    }
    gkl_release(context, mark);
  }
  gkl_release(context, start);
}

void gkl_gp_predict(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows,
                    const gkl_prediction *prediction) {
  if (rows->are_own) {
    const gkl_marginals marginals = gkl_gp_marginals(context, gp, rows);
    gkl_predict_rows(context, prediction, &marginals, 0);
    return;
  }
  const bool is_linear = prediction->type == GKL_PREDICT_LINK || gp->data.likelihood.is_gaussian;
  const bool needs_variances = prediction->se || prediction->bounds || !is_linear;
  const size_t block = GSL_MIN(rows->count, 1 + BLOCK_DOUBLES / gp->count);
  double *mean = gkl_doubles(context, block, 2 * gp->count);
  for (size_t first = 0; first < rows->count; first += block) {
    const size_t count = GSL_MIN(rows->count - first, block);
    double *variance = memset(mean + count * gp->count, 0, count * gp->count * sizeof *mean);
    for (size_t k = 0; k < gp->count; k++)
      predict_node(context, gp, &gp->nodes[k], rows, first, first + count, mean + k * count,
                   needs_variances ? variance + k * count : NULL);
    const gkl_marginals marginals = mixture_of(context, gp, count, mean);
    gkl_predict_rows(context, prediction, &marginals, first);
  }
}

/* A regression that interpolates a row leaves no trace of its cavity in the marginal. But the
 * others predict that row's response with precision R_ii and error alpha_i / R_ii. Writes the error
 * and the variance of the function, at each point. */
static void leave_points_out(gkl_context *context, const gkl_gp *gp, const gkl_gp_node *node,
                             double *error, double *variance) {
  const size_t size = gp->points.count;
  const gkl_mark mark = gkl_mark_now(context);
  gkl_gp_move(gp, node);
  const gkl_dual_system system = gkl_gp_system(context, gp, node);
  double *inverse = gkl_copy(context, system.lower, size * size);
  gkl_invert_triangle(size, inverse);
  for (size_t i = 0; i < size; i++) {
    const double *column = inverse + i * (size + 1), curvature = node->curvature[i];
    const double precision = curvature * gkl_dot(size - i, column, column);
    error[i] = node->alpha[i] / precision;
    variance[i] = 1 / precision - 1 / curvature;
  }
  gkl_release(context, mark);
}

static void redo_interpolated_rows(gkl_context *context, const gkl_gp *gp, const gkl_loo *loo) {
  const size_t size = gp->points.count, count = gp->count, *latent = find_points(context, gp);
  double *error = gkl_doubles(context, size, 2 * count), *variance = error + size * count;
  for (size_t k = 0; k < count; k++)
    leave_points_out(context, gp, &gp->nodes[k], error + k * size, variance + k * size);
  gkl_cavity *cavities = gkl_alloc(context, count, sizeof *cavities);
  gkl_marginals nodes = mixture_of(context, gp, 0, error);
  nodes.is_outer = gkl_cleared(context, count, sizeof(bool));
  for (size_t n = 0; n < loo->rows; n++) {
    if (!loo->is_unreliable[n] || (count > 1 && loo->leverage[n] < INTERPOLATED)) continue;
    const double weight = gp->data.response.weights ? gp->data.response.weights[n] : 1;
    for (size_t k = 0, i = latent[n]; k < count; k++, i += size) {
      const double spread = hypot(sqrt(variance[i]), gp->nodes[k].aux / sqrt(weight));
      const double density = -0.5 * pow(error[i] / spread, 2) - log(spread) - GKL_LOG_SQRT_2PI;
      cavities[k] = (gkl_cavity){density,
                                 loo->fitted_density[n],
                                 density,
                                 loo->leverage[n],
                                 .mean = gp->data.response.y[n] - error[i],
                                 variance[i]};
    }
    gkl_mix_cavities(loo, n, &nodes, cavities);
  }
}

void gkl_gp_loo(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows,
                const gkl_loo *loo) {
  const gkl_marginals marginals = gkl_gp_marginals(context, gp, rows);
  gkl_loo_rows(context, loo, &marginals, gp->data.response, gp->data.frequency, 0);
  if (gp->data.likelihood.is_gaussian && memchr(loo->is_unreliable, true, rows->count))
    redo_interpolated_rows(context, gp, loo);
}
