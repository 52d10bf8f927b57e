/* The quadratic is in the coordinates x of coordinates.h.
 *
 * The process works in z = root' x, where the posterior has unit covariance, with the kernel
 * 1 / (1 + |z - z'|^2 / LENGTH^2). */
#include "hyper/surrogate.h"
#include "hyper/line.h"
#include "linalg/blas.h"
#include "special/elementary.h"

#include <gsl/gsl_statistics_double.h>

/* The floors that are tried halve from here. */
static const double MOST_FLOOR = 4;
enum { FLOORS = 12 };
/* Of the process, in sds and in nats. */
static const double LENGTH = 6, AMPLITUDE = 30;
/* The error of a slope, in nats an sd. A fit far below the mode is trusted less, by this times the
 * square of its drop, so that it does not bend the surrogate where the mass is. */
static const double SLOPE_ERROR = 0.02, FAR_ERROR = 0.003;
/* And in nats a unit of theta, which counts where x has levelled off. */
static const double THETA_SLOPE_ERROR = 0.01;
/* A thousand times the rounding error of a square. */
static const double RIDGE = 2e-13;

struct gkl_surrogate {
  gkl_context *context;
  size_t d, count;
  const gkl_hyperparameter *hyper;
  gkl_hyper_coordinates coordinates;
  double value, *slope, *information; /* of the quadratic, in x */
  double *root;                       /* with the length divided out */
  double *points, *weights;           /* z, and d + 1 weights, for each point */
};

/* The one under which the slope in x is most nearly linear over three fits along the axis. */
static void choose_floor(const gkl_hyper_coordinates *coordinates, size_t k,
                         const gkl_evidence_at *const at[3]) {
  double best = 1, least_bend = INFINITY, x[3], slope[3], stretch;
  for (int step = 0; step < FLOORS; step++) {
    coordinates->floor[k] = ldexp(MOST_FLOOR, -step);
    for (size_t n = 0; n < 3; n++) {
      x[n] = gkl_lone_coordinate(coordinates, k, at[n]->theta[k], &stretch);
      slope[n] = at[n]->slope[k] / stretch;
    }
    const double near = (slope[1] - slope[0]) / x[1], far = (slope[2] - slope[0]) / x[2];
    const double bend = fabs(near - far) / (fabs(near) + fabs(far) + fabs(slope[0]));
    if (!(bend < least_bend)) continue;
    least_bend = bend;
    best = coordinates->floor[k];
  }
  coordinates->floor[k] = best;
}

/* A square matrix J, which is singular where x has levelled off. */
typedef struct {
  double *matrix, *root; /* root root' = J J', with a slight ridge */
  double *spare;
} linear_map;

static linear_map new_map(gkl_context *context, size_t d) {
  double *room = gkl_zeros(context, d * d, 3);
  return (linear_map){room, room + d * d, room + 2 * d * d};
}

static void factor_map(size_t d, linear_map map) {
  gkl_syrk('N', d, d, 1, map.matrix, d, 0, map.root, d);
  for (size_t k = 0; k < d; k++) map.root[k + k * d] = (1 + RIDGE) * map.root[k + k * d] + RIDGE;
  gkl_cholesky(d, map.root);
}

/* Multiplies the columns by the inverse of J'. */
static void pull_back(size_t d, linear_map map, size_t count, double *columns) {
  memcpy(map.spare, columns, d * count * sizeof *columns);
  gkl_gemm('N', 'N', d, count, d, 1, map.matrix, d, map.spare, d, 0, columns, d);
  gkl_solve_factored(d, count, map.root, columns);
}

/* Turns a symmetric J' A J into A. */
static void pull_back_form(size_t d, linear_map map, double *form) {
  pull_back(d, map, d, form);
  gkl_transpose(d, form);
  pull_back(d, map, d, form);
}

/* Writes x, the slopes in x, and dx / dtheta. `bend` may be NULL. */
static void read_point(const gkl_surrogate *self, const gkl_evidence_at *at, double *x,
                       double *slope, linear_map jacobian, double *bend) {
  gkl_differentiate_coordinates(&self->coordinates, at->theta, x, jacobian.matrix, bend);
  factor_map(self->d, jacobian);
  pull_back(self->d, jacobian, 1, memcpy(slope, at->slope, self->d * sizeof *slope));
}

/* From the changes of the slope over one step along each axis, less any negative curvature. */
static void find_information(const gkl_surrogate *self, const gkl_evidence_at *beside) {
  const size_t d = self->d;
  const linear_map steps = new_map(self->context, d), unused = new_map(self->context, d);
  double *falls = gkl_doubles(self->context, d, d + 1), *values = falls + d * d;
  for (size_t j = 0; j < d; j++) {
    read_point(self, beside + j, steps.matrix + j * d, falls + j * d, unused, NULL);
    for (size_t i = 0; i < d; i++) falls[i + j * d] = self->slope[i] - falls[i + j * d];
  }
  double *vectors = unused.matrix;
  gkl_gemm('T', 'N', d, d, d, 0.5, steps.matrix, d, falls, d, 0, vectors, d);
  gkl_gemm('T', 'N', d, d, d, 0.5, falls, d, steps.matrix, d, 1, vectors, d);
  gkl_eigen(self->context, d, vectors, values);
  for (size_t k = 0; k < d * d; k++) vectors[k] *= sqrt(gkl_max(values[k / d], 0));
  factor_map(d, steps);
  pull_back(d, steps, d, vectors);
  gkl_syrk('N', d, d, 1, vectors, d, 0, self->information, d);
  gkl_symmetrise(d, self->information);
}

gkl_surrogate *gkl_new_surrogate(gkl_hyper_coordinates coordinates, const gkl_hyperparameter *hyper,
                                 const gkl_evidence_at *at, double *covariance) {
  gkl_context *context = coordinates.context;
  const size_t d = coordinates.d;
  double *matrices = gkl_zeros(context, d, 3 * d + 2), *bend = matrices + 2 * d * d;
  double *slope = bend + d * d, *x = slope + d;
  gkl_surrogate *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_surrogate){
      context, d, 0, hyper, coordinates, at->value, slope, matrices, .root = matrices + d * d};
  for (size_t k = 0; k < d; k++)
    if (!isnan(coordinates.floor[k]))
      choose_floor(&coordinates, k, (const gkl_evidence_at *[]){at, at + 1 + k, at + 1 + d + k});
  const linear_map jacobian = new_map(context, d);
  read_point(self, at, x, slope, jacobian, bend);
  find_information(self, at + 1);
  gkl_gemm('N', 'N', d, d, d, 1, self->information, d, jacobian.matrix, d, 0, self->root, d);
  gkl_gemm('T', 'N', d, d, d, 1, jacobian.matrix, d, self->root, d, 0, covariance, d);
  for (size_t j = 0; j < d; j++) {
    double curvature;
    gkl_hyperprior_slope(hyper[j].prior, at->theta[j], &curvature);
    /* With the bend of x itself, for a slope that the hyperprior balances. */
    covariance[j + j * d] +=
        gkl_max(curvature - gkl_dot(d, slope, bend + j * d), 1 / (GKL_WIDEST_SD * GKL_WIDEST_SD));
  }
  for (size_t k = 0; k < d * d; k++) self->root[k] = covariance[k] / (LENGTH * LENGTH);
  pull_back_form(d, jacobian, self->root);
  if (!gkl_cholesky(d, self->root) || !gkl_cholesky(d, covariance)) return NULL;
  gkl_invert_cholesky(d, covariance);
  return self;
}

/* The block of the kernel between the value and slopes at `a` and those at `b`. */
static void kernel_block(size_t d, const double *a, const double *b, double *out, size_t stride) {
  double squares = 0;
  for (size_t i = 0; i < d; i++) squares += (a[i] - b[i]) * (a[i] - b[i]);
  const double k = 1 / (1 + squares), twice_square = 2 * k * k;
  out[0] = k;
  for (size_t j = 0; j < d; j++) {
    double *column = out + (1 + j) * stride;
    column[0] = twice_square * (a[j] - b[j]);
    out[1 + j] = -column[0];
    for (size_t i = 0; i < d; i++)
      column[1 + i] = (i == j) * twice_square - 4 * k * column[0] * (a[i] - b[i]);
  }
}

void gkl_train_surrogate(gkl_surrogate *self, size_t count, const gkl_evidence_at *at) {
  const size_t d = self->d, width = d + 1, size = count * width;
  self->points = gkl_doubles(self->context, d, count);
  self->weights = gkl_doubles(self->context, width, count);
  const gkl_mark mark = gkl_mark_now(self->context);
  double *kernel = gkl_zeros(self->context, size, size),
         *bent = gkl_doubles(self->context, d, d + 1);
  double *noise = bent + d;
  const linear_map jacobian = new_map(self->context, d);
  for (size_t n = 0; n < count; n++) {
    double *z = self->points + n * d, *residual = self->weights + n * width;
    read_point(self, at + n, z, residual + 1, jacobian, NULL);
    memset(noise, 0, d * d * sizeof *noise);
    for (size_t k = 0; k < d; k++) noise[k + k * d] = THETA_SLOPE_ERROR / AMPLITUDE;
    gkl_trsm('L', 'T', d, d, jacobian.root, d, noise, d);
    gkl_trsm('L', 'N', d, d, self->root, d, noise, d);
    gkl_symv(d, self->information, z, bent);
    *residual = at[n].value - self->value - gkl_dot(d, self->slope, z) + 0.5 * gkl_dot(d, bent, z);
    for (size_t k = 0; k < d; k++) residual[1 + k] += bent[k] - self->slope[k];
    gkl_trsv('N', d, self->root, residual + 1);
    gkl_trmm('L', 'T', d, 1, self->root, d, z, d);
    for (size_t m = 0; m <= n; m++)
      kernel_block(d, z, self->points + m * d, kernel + (n + m * size) * width, size);
    gkl_syrk('N', d, d, 1, noise, d, 1, kernel + (n * width + 1) * (size + 1), size);
    for (size_t k = 0; k < width; k++) {
      const double drop = gkl_max(self->value - at[n].value - (double)d, 0);
      const double doubt = FAR_ERROR * drop * drop;
      const double error =
          (k == 0 ? at[n].error + doubt : (SLOPE_ERROR + doubt) * LENGTH) / AMPLITUDE;
      kernel[(n * width + k) * (size + 1)] += error * error;
    }
  }
  self->count = gkl_cholesky_block(size, kernel, size) ? count : 0;
  gkl_solve_lanes(size, 1, kernel, self->weights);
  gkl_release(self->context, mark);
}

GKL_CLONES static void add_process(const gkl_surrogate *self, size_t count, const double *z,
                                   double *squares, double *along, double *sum) {
  for (size_t m = 0; m < self->count; m++) {
    const double *weight = self->weights + m * (self->d + 1);
    memset(squares, 0, count * sizeof *squares);
    memset(along, 0, count * sizeof *along);
    for (size_t k = 0; k < self->d; k++) {
      const double centre = self->points[k + m * self->d], twice = 2 * weight[1 + k];
#pragma omp simd
      for (size_t n = 0; n < count; n++) {
        const double gap = z[n + k * count] - centre;
        squares[n] += gap * gap;
        along[n] += gap * twice;
      }
    }
#pragma omp simd
    for (size_t n = 0; n < count; n++) {
      const double k = 1 / (1 + squares[n]);
      sum[n] += k * (weight[0] + k * along[n]);
    }
  }
}

void gkl_surrogate_density(void *surrogate, size_t count, const double *theta,
                           double *log_density) {
  const gkl_surrogate *self = surrogate;
  const size_t d = self->d;
  const gkl_mark mark = gkl_mark_now(self->context);
  double *x = gkl_doubles(self->context, count, 2 * d + 1), *spare = x + count * d;
  gkl_to_hyper_coordinates(&self->coordinates, count, theta, x);
  gkl_gemm('N', 'N', count, d, d, 1, x, count, self->information, d, 0, spare, count);
  for (size_t n = 0; n < count; n++) log_density[n] = self->value;
  for (size_t k = 0; k < d; k++) {
    const gkl_hyperparameter *hyper = &self->hyper[k];
    for (size_t n = 0, at = k * count; n < count; n++, at++)
      log_density[n] += theta[at] < hyper->least || theta[at] > hyper->most
                            ? -INFINITY
                            : x[at] * (self->slope[k] - 0.5 * spare[at]) +
                                  gkl_log_hyperprior(hyper->prior, theta[at]);
  }
  gkl_trmm('R', 'N', count, d, self->root, d, x, count);
  add_process(self, count, x, spare, spare + count, log_density);
  gkl_release(self->context, mark);
}

GKL_CLONES static void bring_nearer(size_t d, size_t count, const double *z, const double *point,
                                    size_t stride, double *squares, double *nearest) {
  memset(squares, 0, count * sizeof *squares);
  for (size_t k = 0; k < d; k++) {
    const double centre = point[k * stride];
#pragma omp simd
    for (size_t n = 0; n < count; n++)
      squares[n] += (z[n + k * count] - centre) * (z[n + k * count] - centre);
  }
#pragma omp simd
  for (size_t n = 0; n < count; n++) nearest[n] = gkl_min(squares[n], nearest[n]);
}

void gkl_least_known(const gkl_surrogate *self, size_t count, const double *theta,
                     const double *weight, size_t wanted, double *chosen) {
  const size_t d = self->d;
  const gkl_mark mark = gkl_mark_now(self->context);
  double *z = gkl_doubles(self->context, count, d + 2), *spare = z + count * d;
  double *nearest = spare + count;
  gkl_to_hyper_coordinates(&self->coordinates, count, theta, z);
  gkl_trmm('R', 'N', count, d, self->root, d, z, count);
  for (size_t n = 0; n < count; n++) nearest[n] = INFINITY;
  for (size_t m = 0; m < self->count; m++)
    bring_nearer(d, count, z, self->points + m * d, 1, spare, nearest);
  for (size_t m = 0; m < wanted; m++) {
    for (size_t n = 0; n < count; n++) spare[n] = weight[n] * nearest[n] * nearest[n];
    const size_t best = gsl_stats_max_index(spare, 1, count);
    for (size_t k = 0; k < d; k++) chosen[m + k * wanted] = theta[best + k * count];
    bring_nearer(d, count, z, z + best, count, spare, nearest);
  }
  gkl_release(self->context, mark);
}
