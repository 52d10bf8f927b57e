#include "predict/group_loo.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "predict/level_parts.h"
#include "predict/rows.h"
#include "special/log_sum.h"
#include "special/sobol.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_randist.h>
#include <string.h>

enum { POINTS = 256 };
/* A site that levels off leaves an effect its prior's tail, so the points of one effect are spread
 * this much more widely than the fit. Those of k effects get a share 1 / sqrt(k) of it. */
static const double EXTRA_SPREAD = 0.5;
/* Of the shared coefficients, in the cavity's sds. Past it, the other levels' parabolas were
 * matched in a place where the cavity has little mass. */
static const double MOST_SHIFT = 2;

typedef struct {
  gkl_context *context;
  const gkl_posterior *posterior;
  const gkl_block *block;
  const double *scores; /* standard normal: POINTS columns of `most` */
  size_t most;
  /* Of the node in hand. */
  gkl_likelihood likelihood;
  const double *mean;
  double *roots;                   /* of each group's covariance, GKL_MOST_GROUP_WIDTH^2 apart */
  double *eta, *slope, *curvature; /* per row */
} setting;

static void free_generator(void *generator) { gsl_rng_free(generator); }

/* The dimensions past Sobol's take pseudo-random numbers, which are the same in every call. */
static const double *normal_scores(gkl_context *context, size_t dimension) {
  const size_t even = GSL_MIN(dimension, GKL_SOBOL_DIMENSIONS);
  const double *points = gkl_sobol_points(context, even, POINTS);
  gsl_rng *generator = gkl_own(context, gsl_rng_alloc(gsl_rng_mt19937), free_generator);
  double *scores = gkl_doubles(context, dimension, POINTS);
  for (size_t p = 0; p < POINTS; p++)
    for (size_t k = 0; k < dimension; k++)
      scores[k + p * dimension] = k < even
                                      ? gsl_cdf_ugaussian_Pinv(points[k + p * even] + 0.5 / POINTS)
                                      : gsl_ran_gaussian_ziggurat(generator, 1);
  return scores;
}

static double *root_of(const setting *self, size_t group) {
  return self->roots + group * GKL_MOST_GROUP_WIDTH * GKL_MOST_GROUP_WIDTH;
}

static void move_to_node(setting *self, const gkl_loo *loo, size_t node) {
  const gkl_posterior *posterior = self->posterior;
  const gkl_block *block = self->block;
  const gkl_hyper_posterior *aux = gkl_aux_of(posterior, block),
                            *shape = gkl_shape_of(posterior, block);
  self->likelihood = block->likelihood;
  if (aux) self->likelihood.aux = aux->at_nodes[node];
  if (shape) self->likelihood.shape = shape->at_nodes[node];
  self->mean = posterior->mean + node * posterior->size;
  for (size_t g = 0; g < posterior->terms.group_count; g++)
    gkl_node_group_root(posterior, g, node, root_of(self, g));
  const size_t rows = block->design.rows;
  double *variance = gkl_zeros(self->context, rows, 1);
  gkl_linear_predictors(self->context, block, 0, rows, 1, self->mean, self->eta);
  if (!block->likelihood.is_gaussian)
    posterior->factor[node]->variances(self->context, posterior->factor + node, 1, &block->design,
                                       variance);
  gkl_recover_parabolas(loo, &self->likelihood, block->response, self->eta, variance, self->slope,
                        self->curvature);
}

/* A level's rows as eta = origin + loadings y. The first coordinates of y are the own effects in
 * units of their prior, and the others the shared coefficients in units of their posterior. */
typedef struct {
  size_t rows, size, own;
  gkl_response response;
  double *frequency, *origin, *loadings;
  double *linear, *square; /* the rows' parabolas sum to linear' y - y' square y / 2 */
} level;

static bool standardise(const setting *self, const gkl_level_part *part, level *out) {
  const size_t rows = part->rows, shared = part->size - part->own;
  for (size_t k = 0, g = 0; k < part->own; k += self->posterior->terms.groups[g].layout.width) {
    const gkl_terms *terms = &self->posterior->terms;
    while (g + 1 < terms->group_count && part->coefficient[k] >= terms->groups[g + 1].layout.first)
      g++;
    const size_t width = terms->groups[g].layout.width;
    gkl_trmm('R', 'N', rows, width, root_of(self, g), width, out->loadings + k * rows, rows);
  }
  if (shared == 0) return true;
  if (!gkl_cholesky(shared, part->covariance)) return false;
  gkl_trmm('R', 'N', rows, shared, part->covariance, shared, out->loadings + part->own * rows,
           rows);
  return true;
}

/* `place` is room for each coefficient's position in the part. */
static bool gather(const setting *self, const gkl_level_part *part, size_t *place, level *out) {
  gkl_context *context = self->context;
  const gkl_block *block = self->block;
  const gkl_design *design = gkl_stored_design(block);
  const size_t rows = part->rows, size = part->size;
  double *room = gkl_zeros(context, rows * (2 * size + 3) + size * (size + 1), 1);
  *out = (level){rows,
                 size,
                 part->own,
                 gkl_new_response_like(context, block->response, rows),
                 room,
                 room + rows,
                 room + 2 * rows,
                 room + rows * (2 * size + 3),
                 .square = NULL};
  out->square = out->linear + size;
  double *slope = out->loadings + rows * size, *weighted = slope + rows;
  for (size_t k = 0; k < size; k++) place[part->coefficient[k]] = k;
  for (size_t r = 0; r < rows; r++) {
    const size_t i = part->row[r];
    gkl_copy_response_row(out->response, r, block->response, i);
    out->frequency[r] = block->frequency ? block->frequency[i] : 1;
    double own = 0;
    for (size_t k = design->row_start[i]; k < design->row_start[i + 1]; k++) {
      const int j = design->col_index[k];
      out->loadings[r + place[j] * rows] = design->nonzero[k];
      if (place[j] < part->own) own += design->nonzero[k] * self->mean[j];
    }
    out->origin[r] = self->eta[i] - own;
    slope[r] = out->frequency[r] * (self->slope[i] + self->curvature[i] * own);
  }
  if (!standardise(self, part, out)) return false;
  for (size_t k = 0; k < size; k++)
    for (size_t r = 0; r < rows; r++)
      weighted[r + k * rows] =
          out->frequency[r] * self->curvature[part->row[r]] * out->loadings[r + k * rows];
  gkl_gemv('T', rows, size, 1, out->loadings, rows, slope, 0, out->linear);
  gkl_gemm('T', 'N', size, size, rows, 1, out->loadings, rows, weighted, rows, 0, out->square,
           size);
  return true;
}

/* The log of E exp(sign (linear' x - x' square x / 2)) for a standard normal x; NaN if that is
 * infinite. `distance` gets the length of the tilted mean, in the tilted sds. */
static double log_expected(gkl_context *context, size_t size, const double *linear,
                           const double *square, double sign, double *distance) {
  double *root = gkl_zeros(context, size, size), *half = gkl_copy(context, linear, size);
  gkl_axpy(size * size, sign, square, root);
  for (size_t k = 0; k < size; k++) root[k * (size + 1)] += 1;
  *distance = 0;
  if (size == 0) return 0;
  if (!gkl_cholesky(size, root)) return NAN;
  gkl_trsv('N', size, root, half);
  *distance = sqrt(gkl_dot(size, half, half));
  return 0.5 * (*distance * *distance - gkl_log_determinant(size, root));
}

/* The log of the likelihood over the parabolas, averaged under the fit. That is the rows' own
 * effects given the shared coordinates x, as y_own = L^-T (pull - coupling x + z) with L L' = I +
 * square_own.
 */
static double log_mean_ratio(const setting *self, const level *at, const double *root,
                             const double *pull, const double *coupling) {
  gkl_context *context = self->context;
  const size_t rows = at->rows, size = at->size, own = at->own;
  const size_t count = self->likelihood.is_gaussian ? 1 : POINTS;
  double *y = gkl_doubles(context, size, 2 * count), *bent = y + size * count;
  double *eta = gkl_doubles(context, rows, count + 1), *value = eta + rows * count;
  double log_weight[POINTS];
  gkl_log_sum weights = {0}, terms = {0};
  const double spread = 1 + EXTRA_SPREAD / sqrt((double)own);
  for (size_t p = 0; p < count; p++) {
    double *point = y + p * size;
    for (size_t k = 0; k < size; k++) point[k] = count > 1 ? self->scores[k + p * self->most] : 0;
    log_weight[p] = 0.5 * (1 - spread * spread) * gkl_dot(own, point, point);
    for (size_t k = 0; k < own; k++) point[k] = pull[k] + spread * point[k];
    memcpy(eta + p * rows, at->origin, rows * sizeof *eta);
  }
  if (size > own)
    gkl_gemm('N', 'N', own, count, size - own, -1, coupling, own, y + own, size, 1, y, size);
  gkl_trsm('L', 'T', own, count, root, own, y, size);
  gkl_gemm('N', 'N', rows, count, size, 1, at->loadings, rows, y, size, 1, eta, rows);
  gkl_gemm('N', 'N', size, count, size, 1, at->square, size, y, size, 0, bent, size);
  for (size_t p = 0; p < count; p++) {
    gkl_site_at(&self->likelihood, at->response, eta + p * rows, (gkl_site_terms){.value = value});
    double log_term = log_weight[p] - gkl_dot(size, at->linear, y + p * size) +
                      0.5 * gkl_dot(size, bent + p * size, y + p * size);
    for (size_t r = 0; r < rows; r++)
      if (at->frequency[r] > 0) log_term += at->frequency[r] * value[r];
    gkl_add_exp(&weights, 1, log_weight[p]);
    gkl_add_exp(&terms, 1, log_term);
  }
  return gkl_log_of(terms) - gkl_log_of(weights) +
         gkl_site_constant_sum(&self->likelihood, at->response, at->frequency);
}

/* Its densities are those of the level's rows, with their own effects integrated out. */
static gkl_cavity leave_level_out(const setting *self, const gkl_level_part *part, size_t *place) {
  gkl_context *context = self->context;
  const size_t size = part->size, own = part->own, shared = size - own;
  gkl_cavity found = {NAN, NAN, .loss = NAN};
  level at;
  if (!gather(self, part, place, &at)) return found;
  double *root = gkl_doubles(context, own, size), *coupling = root + own * own;
  for (size_t j = 0; j < size; j++)
    for (size_t k = 0; k < own; k++) root[k + j * own] = at.square[k + j * size] + (k == j);
  if (!gkl_cholesky(own, root)) return found;
  double *pull = gkl_copy(context, at.linear, size), *linear = pull + own;
  double *square = gkl_doubles(context, shared, shared), unused;
  gkl_trsv('N', own, root, pull);
  for (size_t j = 0; j < shared; j++) {
    gkl_trsv('N', own, root, coupling + j * own);
    linear[j] -= gkl_dot(own, coupling + j * own, pull);
    for (size_t k = 0; k <= j; k++)
      square[k + j * shared] = square[j + k * shared] =
          at.square[own + k + (own + j) * size] -
          gkl_dot(own, coupling + k * own, coupling + j * own);
    found.leverage += square[j * (shared + 1)];
  }
  const double density = log_mean_ratio(self, &at, root, pull, coupling) +
                         0.5 * (gkl_dot(own, pull, pull) - gkl_log_determinant(own, root));
  found.loss = found.left_out =
      density - log_expected(context, shared, linear, square, -1, &found.shift);
  found.kept = density + log_expected(context, shared, linear, square, 1, &unused);
  return found;
}

gkl_loo gkl_group_loo(gkl_context *context, const gkl_posterior *posterior, const gkl_block *block,
                      size_t group) {
  const size_t levels = posterior->terms.groups[group].layout.levels, nodes = posterior->count;
  const gkl_design *design = gkl_stored_design(block);
  gkl_loo loo =
      gkl_new_loo(context, levels, posterior->settings.control.method, posterior->ep_power);
  const gkl_level_part *parts = gkl_split_by_level(context, posterior, design, group);
  setting self = {context,
                  posterior,
                  block,
                  .roots = gkl_doubles(context, GKL_MOST_GROUP_WIDTH * GKL_MOST_GROUP_WIDTH,
                                       posterior->terms.group_count),
                  gkl_doubles(context, design->rows, 1),
                  gkl_doubles(context, design->rows, 1),
                  gkl_doubles(context, design->rows, 1)};
  for (size_t l = 0; l < levels; l++) {
    self.most = GSL_MAX(self.most, parts[l].size);
    loo.weights[l] = 0;
    for (size_t r = 0; r < parts[l].rows; r++)
      if (!block->frequency || block->frequency[parts[l].row[r]] > 0) loo.weights[l] = 1;
  }
  self.scores = normal_scores(context, self.most);
  gkl_cavity *cavities = gkl_alloc(context, levels, nodes * sizeof *cavities);
  size_t *place = gkl_alloc(context, design->cols, sizeof *place);
  for (size_t k = 0; k < nodes; k++) {
    const gkl_mark before_node = gkl_mark_now(context);
    move_to_node(&self, &loo, k);
    gkl_find_shared_covariances(context, posterior->factor[k], design->centre, levels, parts);
    for (size_t l = 0; l < levels; l++) {
      const gkl_mark mark = gkl_mark_now(context);
      cavities[k + l * nodes] =
          loo.weights[l] > 0 ? leave_level_out(&self, &parts[l], place) : (gkl_cavity){0};
      gkl_release(context, mark);
      gkl_progress(context, "Level %zu of %zu, at node %zu of %zu", l + 1, levels, k + 1, nodes);
    }
    gkl_release(context, before_node);
  }
  const gkl_marginals mixture = {
      .nodes = nodes, posterior->weight, .is_outer = gkl_outer_nodes(context, posterior)};
  for (size_t l = 0; l < levels; l++) {
    const double shift = gkl_mix_cavities(&loo, l, &mixture, cavities + l * nodes).shift;
    if (!block->likelihood.is_gaussian && shift > MOST_SHIFT) loo.is_unreliable[l] = true;
  }
  return loo;
}
