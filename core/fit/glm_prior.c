#include "fit/glm_prior.h"
#include "base/simd.h"
#include "forms/conjugate.h"
#include "linalg/blas.h"
#include "linalg/gram.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>

static const double CENTRAL_SHARE = 0.99;
/* Past this, X' W X would cost far more than the sparse fit. */
enum { MOST_JOINT_SPARSE_COLUMNS = 2000, JOINT_SQUARES = 8 };
/* Each solve gains about a digit. The ridge is a share of the diagonal of X' W X. */
enum { CENTRING_SOLVES = 12 };
static const double CENTRING_RIDGE = 1e-6;

/* The rows, as the default sees them. */
typedef struct {
  const gkl_block *block;
  const double *weights; /* NULL for all 1 */
  double total;          /* of the weights */
  double observations;   /* trials included */
} weighted_rows;

static weighted_rows weigh_rows(gkl_context *context, const gkl_block *block) {
  weighted_rows rows = {block, gkl_row_weights(context, block), (double)block->design.rows, 0};
  if (rows.weights) rows.total = 0;
  for (size_t i = 0; rows.weights && i < block->design.rows; i++) rows.total += rows.weights[i];
  rows.observations = rows.total / gkl_mean_precision(block);
  return rows;
}

static double default_sd(const gkl_glm_prior *self) { return GKL_DEFAULT_WIDTH * self->scale.unit; }

/* centre X' W 1, for the columns under the default. `mean` holds those of all the columns. */
static double *toward_centre(const gkl_glm_prior *self, const double *mean) {
  double *right = gkl_doubles(self->context, self->count, 1);
  for (size_t k = 0; k < self->count; k++) right[k] = self->scale.centre * mean[self->columns[k]];
  return right;
}

/* Least squares for X w0 = centre, by conjugate gradients. A huge ridge holds the other
 * coefficients at 0. */
static void centre_independent_default(gkl_glm_prior *self, weighted_rows rows, const double *mean,
                                       const double *sd) {
  gkl_context *context = self->context;
  const size_t size = self->whole.size, count = rows.block->design.rows;
  const gkl_mark mark = gkl_mark_now(context);
  gkl_precision precision = {size,
                             1,
                             &rows.block,
                             gkl_doubles(context, count, 1),
                             gkl_doubles(context, size, 1),
                             gkl_doubles(context, size, 1)};
  for (size_t i = 0; i < count; i++)
    precision.curvatures[i] = (rows.weights ? rows.weights[i] : 1) / rows.total;
  for (size_t j = 0, k = 0; j < size; j++) {
    const double square = mean[j] * mean[j] + (isfinite(sd[j]) ? sd[j] * sd[j] : 0);
    const bool is_default = k < self->count && self->columns[k] == j;
    precision.ridge[j] = square > 0 ? square * (is_default ? CENTRING_RIDGE : 1 / DBL_EPSILON) : 1;
    precision.diagonal[j] = square + precision.ridge[j];
    k += is_default;
  }
  gkl_solver solver = gkl_new_solver(context, &precision, 0, 1);
  double *location = gkl_zeros(context, size, 3), *right = location + size, *step = right + size;
  for (int round = 0; round < CENTRING_SOLVES; round++) {
    gkl_gram_times(context, &rows.block->design, precision.curvatures, 1, location, right);
    for (size_t j = 0; j < size; j++) right[j] = self->scale.centre * mean[j] - right[j];
    const double length = gkl_solve(&solver, right, INFINITY, step);
    gkl_axpy(size, 1, step, location);
    if (!(length > 1e-6 * self->scale.unit)) break;
  }
  for (size_t k = 0; k < self->count; k++)
    self->whole.location[self->columns[k]] = location[self->columns[k]];
  gkl_release(context, mark);
}

static void set_independent_default(gkl_glm_prior *self, weighted_rows rows, double *centre) {
  gkl_context *context = self->context;
  const size_t size = self->whole.size;
  double *mean = centre ? centre : gkl_doubles(context, size, 1);
  double *sd = gkl_doubles(context, size, 1);
  gkl_column_moments(context, &rows.block->design, gkl_row_counts(context, rows.block), mean, sd);
  for (const size_t *j = self->columns; j < self->columns + self->count; j++)
    self->whole.scale[*j] = default_sd(self) / (sd[*j] > 0 && isfinite(sd[*j]) ? sd[*j] : 1);
  if (centre)
    centre[0] = 0;
  else if (self->count > 0 && self->scale.centre != 0 && rows.total > 0)
    centre_independent_default(self, rows, mean, sd);
}

static bool are_orthogonal(const gkl_glm_prior *self, const double *gram) {
  for (size_t k = 0; k < self->count; k++) {
    const double *column = gram + self->columns[k] * self->whole.size;
    for (size_t l = 0; l <= k; l++)
      if ((column[self->columns[l]] != 0) != (l == k)) return false;
  }
  return true;
}

/* `root` is that of the default's precision. It is independent of the priors that were given. */
static void place_root(gkl_glm_prior *self, const double *root) {
  gkl_context *context = self->context;
  gkl_prior *whole = &self->whole;
  const size_t size = whole->size, count = self->count;
  double *given_root = gkl_prior_root(context, whole);
  whole->root = given_root ? given_root : gkl_zeros(context, size, size);
  if (!whole->cov) whole->cov = gkl_zeros(context, size, size);
  for (size_t j = 0; j < size; j++) {
    const double sd = gkl_is_fixed_normal(whole, j) ? whole->scale[j] : 1;
    whole->cov[j + j * size] = sd * sd;
    if (whole->root[j + j * size] == 0) whole->root[j + j * size] = 1 / sd;
  }
  const gkl_mark mark = gkl_mark_now(context);
  double *factor = gkl_copy(context, root, count * count),
         *cov = gkl_doubles(context, count, count);
  gkl_invert_triangle(count, factor);
  gkl_syrk('N', count, count, 1, factor, count, 0, cov, count);
  gkl_symmetrise(count, cov);
  for (size_t k = 0; k < count; k++) {
    whole->scale[self->columns[k]] = sqrt(cov[k + k * count]);
    for (size_t l = 0; l < count; l++) {
      const size_t at = self->columns[l] + self->columns[k] * size;
      whole->root[at] = root[l + k * count];
      whole->cov[at] = cov[l + k * count];
    }
  }
  gkl_release(context, mark);
}

static _Noreturn void refuse_column(gkl_context *context, size_t j) {
  gkl_fail(context, GKL_NUMERIC, "x",
           "Coefficient %zu is beyond double precision. Rescale its column of `x`.", j + 1);
}

static void set_joint_default(gkl_glm_prior *self, weighted_rows rows, gkl_block *block,
                              double *centre) {
  gkl_context *context = self->context;
  const size_t size = self->whole.size, count = self->count;
  gkl_require_memory(context, JOINT_SQUARES * (double)size * (double)size, "prior",
                     "Give a `prior` in place of the default.");
  double *mean = gkl_zeros(context, size, 2);
  if (!centre && self->scale.centre != 0)
    gkl_column_moments(context, &block->design, rows.weights, mean, mean + size);
  const double *gram = block->gram =
      centre ? gkl_centred_gram(context, &block->design, rows.weights, centre)
             : gkl_gram(context, &block->design, rows.weights);
  block->design.centre = centre;
  for (size_t j = 0; j < size; j++)
    if (!isfinite(gram[j + j * size])) refuse_column(context, j);
  double *location = toward_centre(self, mean);
  const double unit_length = sqrt(rows.total), sd = default_sd(self);
  if (are_orthogonal(self, gram)) {
    for (size_t k = 0; k < count; k++) {
      const double square = gram[self->columns[k] * (size + 1)] / rows.total;
      self->whole.scale[self->columns[k]] = sd / sqrt(square);
      location[k] /= square;
    }
  } else {
    const gkl_gram_root found = gkl_root_of_gram(context, &block->design, rows.weights, gram, count,
                                                 self->columns, unit_length);
    self->rank = found.rank;
    for (size_t k = 0; k < count * count; k++) found.root[k] /= unit_length;
    gkl_trsv('T', count, found.root, location);
    gkl_trsv('N', count, found.root, location);
    for (size_t k = 0; k < count * count; k++) found.root[k] /= sd;
    place_root(self, found.root);
  }
  for (size_t k = 0; k < count; k++) self->whole.location[self->columns[k]] = location[k];
}

static void widen(gkl_glm_prior *self, double factor) {
  gkl_prior *whole = &self->whole;
  const size_t *end = self->columns + self->count;
  self->widening *= factor;
  for (const size_t *j = self->columns; j < end; j++) {
    whole->scale[*j] *= factor;
    if (!(whole->scale[*j] >= GKL_LEAST_SCALE && whole->scale[*j] <= GKL_MOST_SCALE))
      refuse_column(self->context, *j);
    for (const size_t *i = self->columns; whole->cov && i < end; i++) {
      whole->cov[*i + *j * whole->size] *= factor * factor;
      if (whole->root) whole->root[*i + *j * whole->size] /= factor;
    }
  }
}

/* The factor by which the default must widen, for a point this many of its sds from its centre. */
static double widening_for(const gkl_glm_prior *self, double distance) {
  const double dimensions = (double)self->rank, square = distance * distance;
  /* A chi-square has more than 1% of its mass above its mean, which spares most fits the rest. */
  if (!(square > dimensions) || gsl_cdf_chisq_P(square, dimensions) <= CENTRAL_SHARE) return 1;
  return distance / sqrt(gsl_cdf_chisq_Pinv(0.5, dimensions));
}

/* A custom family has no known centre or unit. If its tails are heavy, a prior far from the data
 * keeps the fit near itself and is never seen to be contradicted. So the first fit is tried under a
 * prior that reaches the values of eta which suit the responses. */
static void reach_responses(gkl_glm_prior *self, const gkl_block *block) {
  const size_t rows = block->design.rows;
  const gkl_mark mark = gkl_mark_now(self->context);
  double *eta = gkl_doubles(self->context, rows, 2);
  gkl_site_start(&block->likelihood, block->response, eta, eta + rows);
  for (size_t i = 0; i < rows; i++) eta[i] = fabs(eta[i] - (block->offset ? block->offset[i] : 0));
  const double distance = gsl_stats_median(eta, 1, rows) / default_sd(self);
  gkl_release(self->context, mark);
  widen(self, widening_for(self, distance));
  self->is_trial = self->widening > 1;
}

gkl_glm_prior *gkl_new_glm_prior(gkl_context *context, gkl_block *block, gkl_prior given,
                                 const bool *is_given, bool has_intercept) {
  const size_t size = block->design.cols;
  gkl_glm_prior *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_glm_prior){context, given, gkl_response_scale(context, block),
                          .columns = gkl_alloc(context, size, sizeof(size_t)), .widening = 1};
  for (size_t j = 0; j < size; j++) {
    if (is_given[j]) continue;
    self->columns[self->count++] = j;
    self->whole.kind[j] = GKL_PRIOR_NORMAL;
    self->whole.scale[j] = 1;
  }
  self->rank = self->count;
  const weighted_rows rows = weigh_rows(context, block);
  const bool has_slopes = self->count > (size_t)(has_intercept && !is_given[0]);
  /* The margin is for the rounding of a sum of weights. */
  self->is_joint = 2 * (double)self->count <= rows.observations * (1 + 1e-9) &&
                   (block->design.dense || self->count <= MOST_JOINT_SPARSE_COLUMNS);
  double *centre = has_intercept ? gkl_doubles(context, size, 1) : NULL;
  if (self->is_joint && has_slopes)
    set_joint_default(self, rows, block, centre);
  else
    set_independent_default(self, rows, centre);
  block->design.centre = centre;
  if (has_intercept && !is_given[0]) self->whole.location[0] = self->scale.centre;
  for (size_t k = 0; self->whole.cov && !self->whole.root && k < self->count; k++)
    self->whole.cov[self->columns[k] * (size + 1)] = pow(self->whole.scale[self->columns[k]], 2);
  widen(self, 1); /* which checks the scales */
  if (block->likelihood.calls_host && self->rank > 0) reach_responses(self, block);
  return self;
}

/* Mahalanobis's, of the posterior mean from the default's. */
static double distance_of(const gkl_glm_prior *self, const double *mean) {
  gkl_context *context = self->context;
  const gkl_prior *whole = &self->whole;
  const size_t size = whole->size;
  double *gap = gkl_zeros(context, size, 1);
  for (const size_t *j = self->columns; j < self->columns + self->count; j++)
    gap[*j] = (mean[*j] - whole->location[*j]) / (whole->root ? 1 : whole->scale[*j]);
  if (whole->root) gkl_trmm('L', 'N', size, 1, whole->root, size, gap, size);
  return sqrt(gkl_dot(size, gap, gap));
}

bool gkl_give_way(gkl_glm_prior *self, const double *mean) {
  if (self->rank == 0) return false;
  const double distance = distance_of(self, mean);
  /* After a trial, the usual default is judged by the mean that the trial found. */
  const double factor = self->is_trial
                            ? widening_for(self, distance * self->widening) / self->widening
                            : widening_for(self, distance);
  self->is_trial = false;
  if (factor != 1) widen(self, factor);
  return factor != 1;
}

gkl_default_prior gkl_describe_default(const gkl_glm_prior *self) {
  const double widening = fabs(self->widening - 1) < 1e-12 ? 1 : self->widening; /* after a trial */
  return (gkl_default_prior){
      self->count, self->columns, self->is_joint, self->scale.centre, default_sd(self) * widening,
      widening};
}
