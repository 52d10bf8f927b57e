#include "linalg/gram.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "linalg/row_products.h"
#include "linalg/sparse.h"

#include <float.h>
#include <string.h>

/* Centring by subtraction may cost a variance this factor before the rows are summed again. */
static const double MOST_CANCELLATION = 1e3;
/* A pivot of the scaled G below this has lost six digits, and is found again from the rows. */
static const double LEAST_SAFE_PIVOT = 1e-6;
/* A column is in the span of others if it lies this near it, for its length. That is 100 times
 * finer than lm(), and keeps the fifth power of a calendar year. */
static const double LEAST_DISTANCE = 1e-9;
/* A stored column is taken to carry up to this many roundings. */
static const double ROUNDINGS = 1e3;

typedef struct {
  const double *weights;
  size_t lanes;
  const double *vectors, *shift;
} job;

static double *load_weights(const job *work, const gkl_strip *strip, double *weights) {
  for (size_t i = 0; i < strip->count; i++)
    weights[i] = work->weights ? work->weights[strip->first + i] : 1;
  return weights;
}

static gkl_band whole(size_t size) { return (gkl_band){size, size, size}; }

static void add_gram(const void *work, const gkl_strip *strip, double *sums) {
  _Alignas(64) double weights[GKL_PANEL_ROWS];
  gkl_strip_gram(strip, whole(strip->design->cols), load_weights(work, strip, weights), sums);
}

double *gkl_gram(gkl_context *context, const gkl_design *design, const double *weights) {
  const size_t size = design->cols;
  double *gram = gkl_zeros(context, size, size);
  const gkl_mark mark = gkl_mark_now(context);
  const bool expands = !gkl_stays_sparse(design);
  gkl_design rows =
      !expands && gkl_pending_centre(design) ? gkl_fill_full_columns(context, design) : *design;
  const double *sums = gkl_run_sweep(
      context, &(gkl_sweep){&rows, add_gram, &(job){.weights = weights}, gkl_gram_size(whole(size)),
                            expands ? size : gkl_band_products(design, size), .expands = expands});
  gkl_collect_gram(&rows, whole(size), sums, gram);
  gkl_release(context, mark);
  gkl_symmetrise(size, gram);
  return gram;
}

/* Moves the centre to the means. False if that cancelled too many digits. */
static bool recentre(size_t size, double *gram, double *centre) {
  bool is_accurate = true;
  for (size_t j = 1; j < size; j++) {
    const double shift = gram[j] / gram[0], before = gram[j + j * size];
    gkl_axpy(size - j, -shift, gram + j, gram + j + j * size);
    is_accurate = is_accurate && before <= MOST_CANCELLATION * gram[j + j * size];
    centre[j] += shift;
  }
  memset(gram + 1, 0, (size - 1) * sizeof *gram);
  gkl_symmetrise(size, gram);
  return is_accurate;
}

/* Dense rows are summed about one of themselves, which saves a pass for the means, and leaves a
 * constant column exactly 0. */
double *gkl_centred_gram(gkl_context *context, const gkl_design *design, const double *weights,
                         double *centre) {
  size_t row = 0;
  while (weights && weights[row] == 0) row++;
  if (design->dense)
    gkl_load_rows(design, row, 1, centre, 1);
  else
    gkl_column_moments(context, design, weights, centre, gkl_doubles(context, design->cols, 1));
  centre[0] = 0;
  gkl_design centred = *design;
  centred.centre = centre;
  double *gram = gkl_gram(context, &centred, weights);
  if (!recentre(design->cols, gram, centre))
    recentre(design->cols, gram = gkl_gram(context, &centred, weights), centre);
  return gram;
}

static void add_product(const void *data, const gkl_strip *strip, double *sums) {
  const job *work = data;
  double weights[GKL_PANEL_ROWS];
  gkl_strip_apply(strip, work->lanes, work->vectors, work->shift, strip->scratch);
  gkl_scale_lanes(strip, work->lanes, load_weights(work, strip, weights), strip->scratch);
  gkl_strip_sum(strip, work->lanes, strip->scratch, sums);
}

void gkl_add_gram_times(gkl_context *context, const gkl_design *rows, const double *weights,
                        size_t lanes, const double *vectors, double *sum) {
  const gkl_mark mark = gkl_mark_now(context);
  const job work = {weights, lanes, vectors, gkl_centre_shift(context, rows, lanes, vectors)};
  const gkl_sweep sweep = {
      rows, add_product, &work, lanes * (rows->cols + 1), 2 * lanes, .scratch_per_row = lanes};
  gkl_collect_sums(rows, lanes, gkl_run_sweep(context, &sweep), sum);
  gkl_release(context, mark);
}

void gkl_gram_times(gkl_context *context, const gkl_design *design, const double *weights,
                    size_t lanes, const double *vectors, double *product) {
  const gkl_mark mark = gkl_mark_now(context);
  const gkl_design rows = gkl_fill_full_columns(context, design);
  gkl_add_gram_times(context, &rows, weights, lanes, vectors,
                     memset(product, 0, lanes * rows.cols * sizeof *product));
  gkl_release(context, mark);
}

/* A pivoted Cholesky factor of the scaled G: its row k belongs to columns[order[k]]. */
typedef struct {
  gkl_context *context;
  size_t size, rank;
  const size_t *columns;
  size_t *order;
  double *length; /* of each listed column */
  double *lower;
} pivoted;

/* The combinations that take from each column past the rank its projection on those before it. They
 * are the rows of the result: [-L21 L11^-1 | I]. */
static double *residual_directions(const pivoted *self) {
  const size_t size = self->size, rank = self->rank, rest = size - rank;
  double *directions = gkl_zeros(self->context, rest, size);
  for (size_t j = 0; j < rank; j++)
    for (size_t i = 0; i < rest; i++) directions[i + j * rest] = -self->lower[rank + i + j * size];
  gkl_trsm('R', 'N', rest, rank, self->lower, size, directions, rest);
  for (size_t i = 0; i < rest; i++) directions[i + (rank + i) * rest] = 1;
  return directions;
}

/* The scaled G times those directions, from the rows of the design. */
static double *times_directions(const pivoted *self, const gkl_design *design,
                                const double *weights, const double *directions) {
  const size_t rest = self->size - self->rank;
  double *vectors = gkl_zeros(self->context, rest, design->cols);
  double *product = gkl_doubles(self->context, rest, design->cols);
  double *scaled = gkl_zeros(self->context, rest, self->size);
  for (size_t k = 0; k < self->size; k++)
    gkl_axpy(rest, 1 / self->length[self->order[k]], directions + k * rest,
             vectors + self->columns[self->order[k]] * rest);
  gkl_gram_times(self->context, design, weights, rest, vectors, product);
  for (size_t k = 0; k < self->size; k++)
    gkl_axpy(rest, 1 / self->length[self->order[k]], product + self->columns[self->order[k]] * rest,
             scaled + k * rest);
  return scaled;
}

/* Continues the factor past its small pivots. With Z the residuals of the remaining columns and Q
 * the orthonormal basis so far, their rows gain B = Z' Q, and Z' Z - B B' is left to factor. */
static void refine(pivoted *self, const gkl_design *design, const double *weights,
                   double least_distance) {
  gkl_context *context = self->context;
  const size_t size = self->size, rank = self->rank, rest = size - rank;
  const double *directions = residual_directions(self);
  double *b = times_directions(self, design, weights, directions);
  double *left = gkl_doubles(context, rest, rest);
  gkl_gemm('N', 'T', rest, rest, size, 1, b, rest, directions, rest, 0, left, rest);
  gkl_trsm('R', 'T', rest, rank, self->lower, size, b, rest);
  gkl_syrk('N', rest, rank, -1, b, rest, 1, left, rest);
  const double least_pivot = least_distance * least_distance;
  /* LAPACK takes the first pivot however small it is. */
  bool has_pivot = false;
  for (size_t i = 0; i < rest; i++) has_pivot = has_pivot || left[i + i * rest] > least_pivot;
  size_t *order = gkl_alloc(context, 2 * rest, sizeof *order), *before = order + rest;
  for (size_t i = 0; i < rest; i++) order[i] = i, before[i] = self->order[rank + i];
  if (has_pivot) self->rank += gkl_pivoted_cholesky(context, rest, left, least_pivot, order);
  for (size_t j = 0; j < rank; j++) {
    double *column = self->lower + rank + j * size;
    gkl_axpy(rest, 1, column, b + j * rest);
    for (size_t i = 0; i < rest; i++) column[i] = b[order[i] + j * rest];
  }
  for (size_t j = rank; j < self->rank; j++)
    memcpy(self->lower + j + j * size, left + (j - rank) * (rest + 1), (size - j) * sizeof *left);
  for (size_t i = 0; i < rest; i++) self->order[rank + i] = before[order[i]];
}

/* The rows of L' and of N' make a square root. A QR factorisation of it, with the columns in
 * reverse, gives the one that is lower triangular. */
static void triangulate(const pivoted *self, double *root) {
  gkl_context *context = self->context;
  const size_t size = self->size, rank = self->rank, rest = size - rank;
  double *null = residual_directions(self), *square = gkl_doubles(context, rest, rest);
  gkl_syrk('N', rest, size, 1, null, rest, 0, square, rest);
  gkl_cholesky(rest, square);
  gkl_trsm('L', 'N', rest, size, square, rest, null, rest);
  double *stacked = gkl_zeros(context, size, size), *lower = gkl_doubles(context, size, size);
  for (size_t k = 0; k < size; k++) {
    double *column = stacked + (size - 1 - self->order[k]) * size;
    for (size_t i = 0; i < rank && i <= k; i++) column[i] = self->lower[k + i * size];
    memcpy(column + rank, null + k * rest, rest * sizeof *column);
  }
  gkl_qr_triangle(context, size, size, stacked, size, lower);
  for (size_t j = 0; j < size; j++)
    for (size_t i = j; i < size; i++)
      root[i + j * size] = self->length[j] * lower[size - 1 - j + (size - 1 - i) * size];
}

gkl_gram_root gkl_root_of_gram(gkl_context *context, const gkl_design *design,
                               const double *weights, const double *gram, size_t count,
                               const size_t *columns, double unit_length) {
  double *root = gkl_zeros(context, count, count);
  const gkl_mark mark = gkl_mark_now(context);
  pivoted self = {context,
                  count,
                  0,
                  columns,
                  gkl_alloc(context, count, sizeof(size_t)),
                  gkl_doubles(context, count, 1),
                  gkl_doubles(context, count, count)};
  double least_distance = LEAST_DISTANCE;
  for (size_t j = 0; j < count; j++) {
    const double length = sqrt(gram[columns[j] * (design->cols + 1)]);
    self.length[j] = length > 0 ? length : unit_length;
    /* Centring shortens a column, but not its rounding errors. */
    if (design->centre && length > 0)
      least_distance = gkl_max(least_distance, ROUNDINGS * DBL_EPSILON * unit_length *
                                                   fabs(design->centre[columns[j]]) / length);
  }
  for (size_t j = 0; j < count; j++)
    for (size_t i = j; i < count; i++)
      self.lower[i + j * count] =
          gram[columns[i] + columns[j] * design->cols] / self.length[i] / self.length[j];
  gkl_set_blas_threads(gkl_threads_for(0.01 * (double)count * (double)count * (double)count));
  self.rank = gkl_pivoted_cholesky(context, count, self.lower, LEAST_SAFE_PIVOT, self.order);
  if (self.rank < count) refine(&self, design, weights, least_distance);
  triangulate(&self, root);
  gkl_set_blas_threads(1);
  gkl_release(context, mark);
  return (gkl_gram_root){self.rank, root};
}
