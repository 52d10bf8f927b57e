#include "model/smooth.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "model/prior.h"
#include "model/scaled_term.h"

#include <gsl/gsl_bspline.h>
#include <gsl/gsl_statistics_double.h>

enum { ORDER = 4 };
/* Of a second difference, over the smooth's scale. Below this, the rounding of the penalty would
 * rival the prior of the straight part. */
static const double LEAST_DIFFERENCE = 1e-6;
/* The sd's default prior is a half-Student, in units of the smooth's scale. A wave of c cycles
 * needs an sd of about c^2 times its height, so the tail must be long: an exponential of mean 1
 * flattened five cycles in 100 noisy rows, which restricted maximum likelihood finds. */
static const double SD_DF = 3, SD_SCALE = 5;

/* On even knots, every interval has the same four cubics. */
typedef struct {
  double lower, step;
  size_t intervals;
  double derivative[ORDER][ORDER]; /* of each spline, in the middle of an interval */
} splines;

static void free_workspace(void *workspace) { gsl_bspline_free(workspace); }

static splines new_splines(gkl_context *context, const gkl_smooth *smooth) {
  const size_t intervals = smooth->k - (ORDER - 1);
  splines self = {smooth->lower, (smooth->upper - smooth->lower) / (double)intervals,
                  .intervals = intervals};
  /* GSL repeats its outer knots, which leaves the middle one of seven intervals unaffected. */
  gsl_bspline_workspace *workspace = gkl_own(context, gsl_bspline_alloc(ORDER, 8), free_workspace);
  gsl_bspline_knots_uniform(-3.5, 3.5, workspace);
  gsl_matrix_view table = gsl_matrix_view_array(*self.derivative, ORDER, ORDER);
  size_t first, last;
  gsl_bspline_deriv_eval_nonzero(0, ORDER - 1, &table.matrix, &first, &last, workspace);
  return self;
}

/* The splines that are not 0 at x. Returns the first one's number. */
static size_t splines_at(const splines *self, double x, double value[ORDER]) {
  const double place = (x - self->lower) / self->step, end = (double)self->intervals;
  const double inside = gkl_min(gkl_max(place, 0), end);
  const size_t first = (size_t)gkl_min(inside, end - 1);
  const double t = inside - (double)first - 0.5;
  for (size_t j = 0; j < ORDER; j++) {
    const double *d = self->derivative[j];
    value[j] = d[0] + t * (d[1] + t * (0.5 * d[2] + t * (1.0 / 6) * d[3]));
    if (place != inside) value[j] += (place - inside) * (d[1] + t * (d[2] + t * 0.5 * d[3]));
  }
  return first;
}

static void find_range(gkl_context *context, gkl_smooth *smooth, size_t count, const double *x,
                       const double *weights) {
  smooth->lower = INFINITY, smooth->upper = -INFINITY;
  for (size_t i = 0; i < count; i++) {
    if (weights && weights[i] == 0) continue;
    smooth->lower = gkl_min(smooth->lower, x[i]);
    smooth->upper = gkl_max(smooth->upper, x[i]);
  }
  double mean;
  gkl_column_moments(context, &(gkl_design){count, 1, .dense = x}, weights, &mean, &smooth->x_sd);
  if (!(smooth->upper > smooth->lower))
    gkl_fail(context, GKL_DOMAIN, "smooths",
             "The smooth %.100s needs a variable that varies, but it has one value.", smooth->name);
  if (!(smooth->x_sd >= GKL_LEAST_SCALE && smooth->x_sd <= GKL_MOST_SCALE))
    gkl_fail(context, GKL_NUMERIC, "smooths",
             "The variable of the smooth %.100s is beyond double precision. Rescale it.",
             smooth->name);
}

void gkl_adapt_smooth(gkl_context *context, gkl_smooth *smooth, size_t count, gkl_smooth_rows rows,
                      const double *weights, double unit) {
  find_range(context, smooth, count, rows.x, weights);
  const splines all = new_splines(context, smooth);
  double *share = gkl_zeros(context, smooth->k, 1), total = 0, squares = 0;
  for (size_t i = 0; i < count; i++) {
    const double by = rows.by ? rows.by[i] : 1, weight = weights ? weights[i] : 1;
    if (by == 0 || weight == 0) continue;
    double value[ORDER];
    const size_t first = splines_at(&all, rows.x[i], value);
    for (size_t j = 0; j < ORDER; j++) share[first + j] += weight * gkl_max(value[j], 0);
    total += weight;
    squares += weight * by * by;
  }
  smooth->scale = unit / sqrt(squares / total);
  if (!(smooth->scale >= GKL_LEAST_SCALE && smooth->scale <= GKL_MOST_SCALE))
    gkl_fail(context, GKL_DOMAIN, "smooths", "The `by` of the smooth %.100s is %s.", smooth->name,
             total == 0 ? "0 in every row" : "beyond double precision");
  for (size_t j = 0; j < smooth->k; j++) share[j] /= total;
  smooth->share = smooth->is_centred ? share : NULL;
}

/* A column is its own spline less `ratio` times its partner. */
typedef struct {
  size_t own, partner;
  double ratio;
} combination;

struct gkl_spline_basis {
  splines splines;
  size_t first, size;
  const combination *columns;
  const size_t *start, *used; /* interval s has the columns in `used` from start[s] */
};

/* A partner lies towards the spline of the largest share, and has at least half the share. That
 * keeps the columns far from dependent, even where there are no data. */
static const combination *combine(gkl_context *context, const gkl_smooth *smooth) {
  combination *columns = gkl_alloc(context, smooth->k, sizeof *columns), *at = columns;
  const double *share = smooth->share;
  const size_t largest = share ? gsl_stats_max_index(share, 1, smooth->k) : smooth->k;
  for (size_t j = 0; j < smooth->k; j++) {
    if (j == largest) continue;
    size_t p = j;
    while (share && share[j] > 0 && (p == j || share[p] < share[j] / 2))
      p = j < largest ? p + 1 : p - 1;
    *at++ = (combination){j, p, p == j ? 0 : share[j] / share[p]};
  }
  return columns;
}

/* The subtraction wraps round for a spline before the first. */
static bool is_among(size_t spline, size_t first) { return spline - first < ORDER; }

const gkl_spline_basis *gkl_new_basis(gkl_context *context, const gkl_smooth *smooth) {
  gkl_spline_basis *self = gkl_alloc(context, 1, sizeof *self);
  size_t *start = gkl_alloc(context, smooth->k, sizeof *start), count = *start = 0;
  size_t *used = gkl_alloc(context, smooth->k * 2 * ORDER, sizeof *used);
  *self = (gkl_spline_basis){new_splines(context, smooth), smooth->first, gkl_smooth_size(smooth),
                             combine(context, smooth),     start,         used};
  for (size_t s = 0; s < self->splines.intervals; start[++s] = count)
    for (size_t j = 0; j < self->size; j++)
      if (is_among(self->columns[j].own, s) || is_among(self->columns[j].partner, s))
        used[count++] = j;
  return self;
}

size_t gkl_basis_row(const gkl_spline_basis *self, double x, double by, int *column,
                     double *value) {
  if (by == 0) return 0;
  double spline[ORDER];
  const size_t s = splines_at(&self->splines, x, spline);
  const size_t count = self->start[s + 1] - self->start[s], *used = self->used + self->start[s];
  for (size_t e = 0; column && e < count; e++) {
    const combination *at = &self->columns[used[e]];
    column[e] = (int)(self->first + used[e]);
    value[e] = by * ((is_among(at->own, s) ? spline[at->own - s] : 0) -
                     (is_among(at->partner, s) ? at->ratio * spline[at->partner - s] : 0));
  }
  return count;
}

/* The precision is bend / sd^2 + straight, and `bend` has the rank k - 2. */
typedef struct {
  double sd, rank, log_constant;
  double *bend, *straight; /* in the order of the entries */
} smooth_prior;

static void assemble(gkl_context *context, gkl_prior_term *term, gkl_model *model) {
  const smooth_prior *self = term->data;
  const double weight = 1 / (self->sd * self->sd);
  for (size_t e = 0; e < term->precision.count; e++)
    term->precision.value[e] = weight * self->bend[e] + self->straight[e];
  term->log_scale = self->log_constant - self->rank * log(self->sd);
  (void)context, (void)model;
}

/* The root of the mean of the b's variances, when their second differences have the sd 1: the
 * trace of the pseudo-inverse of D' D is (k^2 - 4) (k^2 + 5) / 420. */
static double bend_of_unit_differences(double k) {
  return sqrt((k * k - 4) * (k * k + 5) / (420 * k));
}

/* As many combinations of the columns as there are columns, which the prior makes independent: the
 * second differences of b, its least-squares slope for one sd of x, and unless centred its mean. */
static double *independent_parts(gkl_context *context, const gkl_smooth *smooth) {
  const size_t k = smooth->k, size = gkl_smooth_size(smooth);
  const double n = (double)k, bend = bend_of_unit_differences(n);
  const double straight = 1 / (GKL_DEFAULT_WIDTH * smooth->scale);
  const double intervals_per_sd = smooth->x_sd * (n - 3) / (smooth->upper - smooth->lower);
  double *of_splines = gkl_zeros(context, k, k), *parts = gkl_zeros(context, size, size);
  for (size_t j = 0; j < k; j++) {
    for (size_t d = 0; j + 2 < k && d < 3; d++)
      of_splines[j + (j + d) * k] = d == 1 ? -2 * bend : bend;
    of_splines[k - 2 + j * k] =
        straight * intervals_per_sd * ((double)j - (n - 1) / 2) * 12 / (n * (n * n - 1));
    of_splines[k - 1 + j * k] = straight / n;
  }
  const combination *columns = combine(context, smooth);
  for (size_t j = 0; j < size; j++) {
    gkl_axpy(size, 1, of_splines + columns[j].own * k, parts + j * size);
    gkl_axpy(size, -columns[j].ratio, of_splines + columns[j].partner * k, parts + j * size);
  }
  return parts;
}

void gkl_add_smooth(gkl_context *context, gkl_model *model, const gkl_smooth *smooth) {
  const size_t size = gkl_smooth_size(smooth), rank = smooth->k - 2;
  const gkl_entries entries = gkl_block_entries(context, smooth->first, 1, size);
  smooth_prior *self = gkl_alloc(context, 1, sizeof *self);
  *self = (smooth_prior){.rank = (double)rank,
                         .bend = gkl_doubles(context, entries.count, 1),
                         .straight = gkl_doubles(context, entries.count, 1)};
  double *parts = independent_parts(context, smooth), *root = gkl_doubles(context, size, size);
  for (size_t e = 0; e < entries.count; e++) {
    const double *a = parts + (entries.row[e] - smooth->first) * size;
    const double *b = parts + (entries.column[e] - smooth->first) * size;
    self->bend[e] = gkl_dot(rank, a, b);
    self->straight[e] = gkl_dot(size - rank, a + rank, b + rank);
  }
  gkl_qr_triangle(context, size, size, parts, size, root);
  self->log_constant = 0.5 * gkl_log_determinant(size, root) - (double)size * GKL_LOG_SQRT_2PI;
  model->terms[model->term_count++] = (gkl_prior_term){
      smooth->first,       smooth->first + size, assemble, self, model->hyper_count, 1,
      .precision = entries};
  const double usual = SD_SCALE * smooth->scale;
  const gkl_hyperprior prior =
      isnan(smooth->prior.rate) ? gkl_cut_prior(GKL_CUT_STUDENT, 0, usual, SD_DF) : smooth->prior;
  const double least = LEAST_DIFFERENCE * bend_of_unit_differences((double)smooth->k) / SD_SCALE;
  model->hyper[model->hyper_count++] =
      gkl_new_scale(smooth->name, "", prior, usual, least, &self->sd);
}
