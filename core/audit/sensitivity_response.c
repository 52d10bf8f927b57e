#include "audit/sensitivity_response.h"
#include "audit/sensitivity_solve.h"
#include "base/simd.h"
#include "base/threads.h"
#include "forms/row_sums.h"
#include "linalg/blas.h"
#include "posterior/marginal.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_matrix_double.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* A direction is not identified if the data hold less than this share of its precision. A prior
 * that is a site is known only to the tolerance of the fit. All three are round safety margins. */
static const double LEAST_DATA_SHARE = 1e-11, LEAST_SHARE_BESIDE_SITES = 1e-5;
/* Nor is a coefficient that owes this much of its variance to such directions. */
static const double MOST_UNIDENTIFIED_SHARE = 1e-3;
/* Also round margins: the most that the first two may grow to, and the least share that a
 * difference gives to 1% when the fit is good to 1e-4. */
static const double MOST_RIDGE = 2e-4, LEAST_SHARE_BY_DIFFERENCE = 1e-2;
/* A central difference in log(spread) errs by about the square of this. */
static const double SPREAD_STEP = 1e-3;

/* One Gaussian of the mixture. */
typedef struct {
  gkl_context *context;
  const gkl_model *model;
  const gkl_prior *prior;
  gkl_site_method method;
  const double *prior_precision; /* of a correlated normal prior; otherwise NULL */
  const double *mean;
  gkl_direct direct;
  double *prior_image; /* u times the precision of all the priors, as the fit sees them */
  double *data;        /* see sum_data */
  gkl_response_row *rows;
} node;

static const double *correlated_precision(gkl_context *context, const gkl_model *model) {
  if (!model->prior_root) return NULL;
  double *precision = gkl_copy(context, model->prior_root, model->size * model->size);
  gkl_triangle_square(model->size, precision);
  return precision;
}

/* The lower triangular u with S = u' u. */
static const double *whitener(gkl_context *context, const gkl_factor *factor) {
  if (factor->kind != GKL_FULL_FACTOR)
    factor = gkl_factor_from_square_root(context, factor->size, gkl_square_root(context, factor));
  return ((const gkl_full_factor *)factor)->root;
}

/* Scaling row and column j of the covariance changes the precision P by -(e_j e_j' P + P e_j e_j').
 * The evidence is stationary in the fit, so it changes as the expected log prior does. */
static void scale_normal_priors(const node *self) {
  const gkl_model *model = self->model;
  const gkl_direct *direct = &self->direct;
  const size_t size = model->size;
  const double *precision = self->prior_precision;
  for (size_t j = 0; j < size; j++) direct->across[j] = self->mean[j] - model->prior_mean[j];
  if (precision) {
    gkl_gemv('N', size, size, 1, precision, size, direct->across, 0, direct->along);
    gkl_gemm('N', 'N', size, size, size, 1, direct->u, size, precision, size, 0, direct->v, size);
  }
  for (size_t j = 0; j < size; j++) {
    gkl_response_row *row = &self->rows[j];
    const double *u = direct->u + j * size, gap = direct->across[j];
    double *v = direct->v + j * size;
    row->prior_curvature = 1 / (model->prior_sd[j] * model->prior_sd[j]);
    row->prior_slope = -row->prior_curvature * gap;
    if (!precision) {
      direct->along[j] = -row->prior_slope;
      for (size_t i = 0; i < size; i++) v[i] = row->prior_curvature * u[i];
    }
    row->d_evidence = gap * direct->along[j] + gkl_dot(size, u, v) - 1;
  }
  memcpy(self->prior_image, direct->v, size * size * sizeof(double));
}

/* The site sees (w - location) / scale, so a wider scale shrinks its mean, its sd and its row. */
static void scale_site_prior(const node *self, const gkl_block *block, size_t k) {
  const gkl_direct *direct = &self->direct;
  const size_t size = direct->size, j = (size_t)block->design.col_index[k];
  gkl_response_row *row = &self->rows[j];
  const double h = block->design.nonzero[k], mean = h * row->mean + block->offset[k];
  const double variance = h * h * row->variance;
  gkl_site_response site;
  gkl_respond(self->method, block, k, 1, &mean, &variance, &site);
  const double g = site.slope[0], c = site.curvature[0];
  const double ratio =
      h * h *
      (c + 0.5 * mean * site.curvature_by_mean[0] + variance * site.curvature_by_variance[0]);
  direct->along[j] =
      -h * (g + mean * (site.slope_by_mean[0] - c) + 2 * variance * site.slope_by_variance[0]);
  direct->across[j] = 0;
  row->prior_slope = h * g;
  row->prior_curvature = h * h * c;
  row->d_evidence = variance * c - mean * g - 1;
  for (size_t i = j * size; i < (j + 1) * size; i++) {
    direct->v[i] = ratio * direct->u[i];
    self->prior_image[i] = row->prior_curvature * direct->u[i];
  }
}

static void respond(node *self, const gkl_factor *factor) {
  gkl_context *context = self->context;
  const gkl_model *model = self->model;
  const size_t size = model->size;
  gkl_direct *direct = &self->direct;
  *direct = (gkl_direct){size, whitener(context, factor), gkl_doubles(context, size, size),
                         gkl_doubles(context, size, 1), gkl_doubles(context, size, 1)};
  self->prior_image = gkl_doubles(context, size, size);
  for (size_t j = 0; j < size; j++)
    self->rows[j] =
        (gkl_response_row){.mean = self->mean[j],
                           .variance = gkl_dot(size, direct->u + j * size, direct->u + j * size)};
  scale_normal_priors(self);
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count; block++)
    for (size_t k = 0; block->is_prior && k < block->design.rows; k++)
      scale_site_prior(self, block, k);

  const gkl_settled *settled = gkl_settle(context, model, self->method, self->mean, direct);
  for (size_t j = 0; j < size; j++) {
    gkl_response_row *row = &self->rows[j];
    row->d_mean = settled[j].mean;
    row->d_variance = -settled[j].precision;
    /* Laplace's evidence is stationary in the mode, but for its determinant. */
    if (self->method.method == GKL_METHOD_LAPLACE)
      row->d_evidence = (self->prior->location[j] - row->mean) *
                            (isfinite(model->prior_sd[j]) ? -direct->along[j] : row->prior_slope) -
                        1 - 0.5 * settled[j].trace;
  }
}

/* The slope of all the priors in coefficient j. */
static double prior_slope(const node *self, size_t j) {
  return isfinite(self->model->prior_sd[j]) ? -self->direct.along[j] : self->rows[j].prior_slope;
}

/* Adds a block's slope, and then the lower triangle of its precision, to `out`. */
static void sum_block(const node *self, const gkl_block *block, double *out) {
  const size_t size = self->direct.size;
  double *packed = gkl_doubles(self->context, gkl_packed_size(size), 1);
  gkl_pack_triangle(size, self->direct.u, packed);
  const bool is_point = self->method.method == GKL_METHOD_LAPLACE;
  const gkl_pass pass = {is_point ? GKL_RULE_POINT : GKL_RULE_EXPECTED, self->mean,
                         .with_curvature = true};
  gkl_sum_rows(self->context, block, &pass,
               &(gkl_frame){.packed = packed, .whitener = self->direct.u},
               &(gkl_sums){.gradient = out, .gram = out + size});
}

/* The data's slope and precision, summed when first asked for. */
static const double *sum_data(node *self) {
  if (self->data) return self->data;
  const size_t size = self->direct.size;
  self->data = gkl_zeros(self->context, size, size + 1);
  for (size_t b = 0; b < self->model->block_count; b++)
    if (!self->model->blocks[b].is_prior) sum_block(self, &self->model->blocks[b], self->data);
  gkl_symmetrise(size, self->data + size);
  return self->data;
}

/* All but a coefficient's own prior is the posterior less that prior. If the prior is a site and
 * holds nearly all the precision, the tolerance of the fit swamps that difference. The data and the
 * other priors are then summed along s, the regression of the coefficients on this one. */
static void find_rest(node *self, size_t j) {
  const size_t size = self->direct.size;
  gkl_response_row *row = &self->rows[j];
  row->rest_slope = -row->prior_slope;
  row->rest_curvature = 1 / row->variance - row->prior_curvature;
  row->is_rest_summed = !isfinite(self->model->prior_sd[j]) &&
                        fabs(row->rest_curvature) * row->variance < LEAST_SHARE_BY_DIFFERENCE;
  if (!row->is_rest_summed) return;
  const double *data = sum_data(self), *u = self->direct.u;
  double *s = gkl_doubles(self->context, size, 3), *pull = s + size, *image = pull + size;
  gkl_gemv('T', size, size, 1 / row->variance, u, size, u + j * size, 0, s);
  gkl_gemv('T', size, size, 1 / row->variance, self->prior_image, size, u + j * size, 0, pull);
  gkl_symv(size, data + size, s, image);
  row->rest_slope = gkl_dot(size, s, data);
  row->rest_curvature = gkl_dot(size, s, image);
  for (size_t k = 0; k < size; k++) {
    if (k == j) continue;
    row->rest_slope += s[k] * prior_slope(self, k);
    row->rest_curvature += s[k] * pull[k];
  }
}

/* With D the data's precision, e (D + e I)^-1 keeps only the directions that the data miss. Marks
 * the coefficients whose columns of `axes` lie outside those. Rounding can call for a larger e. If
 * none will do, the data are not log-concave, and are informative. */
static void mark_identified(const node *self, const double *data, const double *axes, double least,
                            gkl_response_row *rows) {
  const size_t size = self->direct.size, cells = size * size;
  double *lower = gkl_doubles(self->context, size, size);
  double *missed = gkl_zeros(self->context, size, size);
  while (least <= MOST_RIDGE) {
    memcpy(lower, data, cells * sizeof *lower);
    for (size_t j = 0; j < size; j++) lower[j + j * size] += least;
    if (!gkl_cholesky(size, lower)) {
      least *= 10;
      continue;
    }
    gkl_axpy(cells, least, axes, missed);
    gkl_solve_factored(size, size, lower, missed);
    break;
  }
  for (size_t j = 0, at = 0; j < size; j++, at += size)
    rows[j].is_identified |= gkl_dot(size, missed + at, missed + at) <
                             MOST_UNIDENTIFIED_SHARE * gkl_dot(size, axes + at, axes + at);
}

/* Returns how many coefficients are identified. D is first what the priors leave, whitened. Weak
 * data can hide in the tolerance of priors that are sites, so there D is also taken from the rows,
 * and scaled to a unit diagonal. */
static size_t identify(node *self, gkl_response_row *rows) {
  const size_t size = self->direct.size;
  const bool has_sites = self->model->blocks[self->model->block_count - 1].is_prior;
  double *data = gkl_doubles(self->context, size, size);
  gkl_set_blas_threads(gkl_threads_for(1e-2 * pow((double)size, 3)));
  gkl_gemm('N', 'T', size, size, size, -1, self->prior_image, size, self->direct.u, size, 0, data,
           size);
  for (size_t j = 0; j < size; j++) data[j + j * size] += 1;
  mark_identified(self, data, self->direct.u,
                  has_sites ? LEAST_SHARE_BESIDE_SITES : LEAST_DATA_SHARE, rows);
  if (has_sites) {
    const double *gram = sum_data(self) + size;
    double *unit = gkl_doubles(self->context, size, 1);
    double *axes = gkl_zeros(self->context, size, size);
    for (size_t j = 0; j < size; j++) {
      axes[j + j * size] = 1;
      unit[j] = gram[j + j * size] != 0 ? 1 / sqrt(fabs(gram[j + j * size])) : 0;
    }
    for (size_t k = 0; k < size * size; k++) data[k] = gram[k] * unit[k % size] * unit[k / size];
    mark_identified(self, data, axes, LEAST_DATA_SHARE, rows);
  }
  size_t count = 0;
  for (size_t j = 0; j < size; j++) count += rows[j].is_identified;
  return count;
}

static void find_directions(const node *self, gkl_response_row *rows) {
  const size_t size = self->direct.size;
  double *slope = gkl_zeros(self->context, size, 1);
  for (size_t j = 0; j < size; j++)
    gkl_axpy(size, prior_slope(self, j), self->direct.u + j * size, slope);
  const gkl_direction **through =
      gkl_find_directions(self->context, size, self->direct.u, self->prior_image, slope);
  for (size_t j = 0; j < size; j++) rows[j].direction = through[j];
}

/* The direct change per unit of t = log(spread), whitened. */
static double *spread_change(const node *self, const gkl_block *own) {
  gkl_context *context = self->context;
  const size_t size = self->direct.size;
  const double *u = self->direct.u;
  double *sums = gkl_zeros(context, size, size + 1), *change = gkl_doubles(context, size, size + 1);
  gkl_block block = *own;
  for (int side = -1; side <= 1; side += 2) {
    block.likelihood.aux = own->likelihood.aux * exp(side * SPREAD_STEP * own->spread->power);
    sum_block(self, &block, memset(change, 0, size * (size + 1) * sizeof *change));
    gkl_axpy(size * (size + 1), side / (2 * SPREAD_STEP), change, sums);
  }
  double *half = gkl_doubles(context, size, size);
  gkl_symmetrise(size, sums + size);
  gkl_gemm('N', 'N', size, size, size, 1, u, size, sums + size, size, 0, half, size);
  gkl_gemm('N', 'T', size, size, size, 1, half, size, u, size, 0, change + size, size);
  gkl_gemv('N', size, size, 1, u, size, sums, 0, change);
  return change;
}

/* With many rows the mixture has one node, at the mode of t. A prior moves that mode by
 * Var(t) d^2 evidence / dt d log(scale), and the fit follows. */
static void follow_spread(const node *self, const gkl_block *block,
                          const gkl_hyper_posterior *aux) {
  gkl_context *context = self->context;
  const gkl_direct *direct = &self->direct;
  const size_t size = direct->size;
  const double sd = log(gkl_hyper_quantile(aux, gsl_cdf_ugaussian_P(1)) /
                        gkl_hyper_quantile(aux, gsl_cdf_ugaussian_P(-1))) /
                    (2 * aux->about.power);
  const double *change = spread_change(self, block);
  double *image = gkl_doubles(context, size, size);
  gkl_gemm('N', 'N', size, size, size, 1, change + size, size, direct->u, size, 0, image, size);
  for (size_t j = 0; j < size; j++) {
    const double *u = direct->u + j * size, *v = direct->v + j * size;
    const double drift = gkl_dot(size, u, change);
    const double move = sd * sd *
                        (direct->along[j] * drift + direct->across[j] * gkl_dot(size, v, change) -
                         gkl_dot(size, v, image + j * size));
    self->rows[j].d_mean += move * drift;
    self->rows[j].d_variance -= move * gkl_dot(size, u, image + j * size);
  }
}

/* A node's weight changes in proportion to how far its d_evidence is from the average. */
static void mix(size_t count, const double *weight, const gkl_response_row *nodes, size_t stride,
                gkl_response_row *row) {
  for (size_t k = 0; k < count; k++) {
    row->mean += weight[k] * nodes[k * stride].mean;
    row->d_evidence += weight[k] * nodes[k * stride].d_evidence;
  }
  for (size_t k = 0; k < count; k++) {
    const gkl_response_row *at = &nodes[k * stride];
    const double gap = at->mean - row->mean, gain = at->d_evidence - row->d_evidence;
    const double square = at->variance + gap * gap;
    row->variance += weight[k] * square;
    row->d_mean += weight[k] * (at->d_mean + gain * gap);
    row->d_variance += weight[k] * (at->d_variance + 2 * gap * at->d_mean + gain * square);
    row->prior_slope += weight[k] * (at->prior_slope + at->prior_curvature * gap);
    row->prior_curvature += weight[k] * at->prior_curvature;
    row->rest_slope += weight[k] * (at->rest_slope + at->rest_curvature * gap);
    row->rest_curvature += weight[k] * at->rest_curvature;
    row->is_rest_summed |= at->is_rest_summed;
  }
}

/* A wider scale also turns a correlated prior. With collinear columns that moves the fit far,
 * however weak the prior is. So a large growth counts only as far as widening the marginal prior
 * gives it too. Overwrites the node's direct changes. */
static void find_growth(const node *self, gkl_response_row *rows) {
  const gkl_direct *direct = &self->direct;
  const size_t size = direct->size;
  bool is_large = false;
  for (size_t j = 0; j < size; j++) {
    rows[j].growth = 0.5 * rows[j].d_variance / rows[j].variance;
    is_large = is_large || rows[j].growth > GKL_DOMINANT_SHARE;
  }
  if (!is_large || !self->prior_precision) return;
  for (size_t j = 0; j < size; j++) {
    if (!isfinite(self->model->prior_sd[j])) continue;
    direct->along[j] = -self->rows[j].prior_slope;
    for (size_t i = j * size; i < (j + 1) * size; i++)
      direct->v[i] = self->rows[j].prior_curvature * direct->u[i];
  }
  const gkl_settled *marginal =
      gkl_settle(self->context, self->model, self->method, self->mean, direct);
  for (size_t j = 0; j < size; j++)
    rows[j].growth = gkl_min(rows[j].growth, -0.5 * marginal[j].precision / self->rows[j].variance);
}

gkl_response_row *gkl_prior_response(gkl_context *context, const gkl_posterior *posterior,
                                     gkl_model *model) {
  const size_t size = posterior->size, count = posterior->count;
  gkl_response_row *rows = gkl_cleared(context, size * (count + 1), sizeof *rows);
  node self = {context,
               model,
               &posterior->prior,
               {posterior->settings.control.method, posterior->ep_power},
               .prior_precision = correlated_precision(context, model)};
  const size_t heaviest = gsl_stats_max_index(posterior->weight, 1, count);
  /* The heaviest node comes last, and stays for the judgements that need only one. */
  for (size_t done = 1; done <= count; done++) {
    const size_t k = (heaviest + done) % count;
    const gkl_mark mark = gkl_mark_now(context);
    gkl_progress(context, "Sensitivity at node %zu of %zu", done, count);
    gkl_move_to_node(posterior, k, model);
    self.mean = posterior->mean + k * size;
    self.rows = rows + (k + 1) * size;
    self.data = NULL;
    respond(&self, posterior->factor[k]);
    for (size_t j = 0; j < size; j++) find_rest(&self, j);
    for (size_t b = 0; count == 1 && b < model->block_count; b++) {
      const gkl_block *block = &model->blocks[b];
      if (block->spread)
        follow_spread(&self, block, &posterior->hyper[block->spread - model->hyper]);
    }
    if (k != heaviest) gkl_release(context, mark);
  }
  if (identify(&self, rows) > 0) find_directions(&self, rows);
  for (size_t j = 0; j < size; j++) mix(count, posterior->weight, rows + size + j, size, rows + j);
  find_growth(&self, rows);
  return rows;
}
