/* In a balanced design the evidence for a variance v is that of a gamma in v + floor, where the
 * floor is the sampling variance of one effect. With t = log(v + floor) / 2, measured from the
 * mode, it is quadratic in x = sign(t) sqrt(t + (exp(-2 t) - 1) / 2). A correlation r has x =
 * atanh(r / (1 + floor)). Both are bounded where the evidence levels off, and only the hyperprior
 * falls.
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

struct gkl_surrogate {
  gkl_context *context;
  size_t d, count;
  const gkl_hyperparameter *hyper;
  const double *mode;
  double value, *floor, *slope, *information; /* of the quadratic, in x */
  double *root;                               /* with the length divided out */
  double *points, *weights;                   /* z, and d + 1 weights, for each point */
};

static bool is_correlation(const gkl_hyperparameter *hyper) {
  return hyper->prior.kind == GKL_PARTIAL_CORRELATION;
}

/* The evidence is smooth in a variance, unless a correlation brings in the sd itself. */
static double power_of(const gkl_hyperparameter *hyper, size_t d, size_t k) {
  for (size_t j = 0; j < d; j++)
    if (is_correlation(&hyper[j]) && hyper[j].group == hyper[k].group) return 1;
  return 2;
}

/* x for one hyperparameter, and dx / dtheta. */
GKL_CLONES static void to_coordinates(const gkl_surrogate *self, size_t k, size_t count,
                                      const double *theta, double *x, double *stretch) {
  const double mode = self->mode[k], least = self->floor[k], share = 1 / (1 + least);
  const double power = power_of(self->hyper, self->d, k), origin = atanh(share * tanh(mode));
  if (is_correlation(&self->hyper[k]))
#pragma omp simd
    for (size_t n = 0; n < count; n++) {
      const double r = 1 - 2 / (1 + gkl_exp_finite(gkl_min(2 * theta[n], 700))), less = share * r;
      x[n] = 0.5 * gkl_log((1 + less) / (1 - less)) - origin;
      stretch[n] = share * (1 - r * r) / (1 - less * less);
    }
  else
#pragma omp simd
    for (size_t n = 0; n < count; n++) {
      const double ratio = gkl_exp_finite(gkl_min(power * (theta[n] - mode), 700));
      const double t = gkl_log(share * (ratio + least)) / power, fall = gkl_exp_finite(-2 * t) - 1;
      const bool is_near = fabs(t) < 1e-4;
      x[n] = is_near ? t * (1 - t / 3) : copysign(sqrt(fabs(0.5 * fall + t)), t);
      stretch[n] = (is_near ? 1 - 2 * t / 3 : -0.5 * fall / x[n]) * ratio / (ratio + least);
    }
}

/* The one under which the slope in x is most nearly linear over three fits along the axis. */
static void choose_floor(gkl_surrogate *self, size_t k, const gkl_evidence_at *const at[3]) {
  const double theta[] = {at[0]->theta[k], at[1]->theta[k], at[2]->theta[k]};
  double best = 1, least_bend = INFINITY, x[3], stretch[3];
  for (int step = 0; step < FLOORS; step++) {
    self->floor[k] = ldexp(MOST_FLOOR, -step);
    to_coordinates(self, k, 3, theta, x, stretch);
    const double centre = at[0]->slope[k] / stretch[0];
    const double near = (at[1]->slope[k] / stretch[1] - centre) / x[1];
    const double far = (at[2]->slope[k] / stretch[2] - centre) / x[2];
    const double bend = fabs(near - far) / (fabs(near) + fabs(far) + fabs(centre));
    if (!(bend < least_bend)) continue;
    least_bend = bend;
    best = self->floor[k];
  }
  self->floor[k] = best;
}

/* Writes x - origin, and the slopes in x. */
static void read_point(const gkl_surrogate *self, const gkl_evidence_at *at, double *x,
                       double *slope, double *stretch) {
  for (size_t k = 0; k < self->d; k++) {
    to_coordinates(self, k, 1, at->theta + k, x + k, stretch + k);
    slope[k] = at->slope[k] / stretch[k];
  }
}

/* Scaled by `sd`, so that the eigenvalues can be compared. Those below `least` are raised to it. */
static void raise_eigenvalues(gkl_context *context, size_t d, const double *sd, double least,
                              double *matrix) {
  double *vectors = gkl_doubles(context, d, d + 1), *values = vectors + d * d;
  for (size_t j = 0; j < d; j++)
    for (size_t i = 0; i < d; i++)
      vectors[i + j * d] = 0.5 * (matrix[i + j * d] + matrix[j + i * d]) * sd[i] * sd[j];
  gkl_eigen(context, d, vectors, values);
  for (size_t j = 0; j < d; j++)
    for (size_t i = 0; i < d; i++) vectors[i + j * d] *= sqrt(gkl_max(values[j], least)) / sd[i];
  gkl_syrk('N', d, d, 1, vectors, d, 0, matrix, d);
  gkl_symmetrise(d, matrix);
}

gkl_surrogate *gkl_new_surrogate(gkl_context *context, size_t d, const gkl_hyperparameter *hyper,
                                 const gkl_evidence_at *at, double *covariance) {
  double *room = gkl_zeros(context, d, 2 * d + 7), *x = room + 2 * d, *slope = x + d;
  double *stretch = slope + d, *unused = stretch + d, *step = unused + d, *matrices = step + d;
  gkl_surrogate *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_surrogate){context,   d,    0,        hyper,    at->theta,
                          at->value, room, room + d, matrices, .root = matrices + d * d};
  for (size_t k = 0; k < d; k++)
    choose_floor(self, k, (const gkl_evidence_at *[]){at, at + 1 + k, at + 1 + d + k});
  read_point(self, at, x, self->slope, stretch);
  for (size_t j = 0; j < d; j++) {
    read_point(self, at + 1 + j, x, slope, unused);
    step[j] = fabs(x[j]);
    for (size_t i = 0; i < d; i++)
      self->information[i + j * d] = (self->slope[i] - slope[i]) / x[j];
  }
  raise_eigenvalues(context, d, step, 0, self->information);
  for (size_t j = 0; j < d; j++) {
    double curvature;
    gkl_hyperprior_slope(hyper[j].prior, at->theta[j], &curvature);
    for (size_t i = 0; i < d; i++)
      covariance[i + j * d] = self->information[i + j * d] * stretch[i] * stretch[j];
    /* With the bend of x itself, for a slope that the hyperprior balances. */
    const double bend =
        is_correlation(&hyper[j])
            ? 0
            : -at->slope[j] * (power_of(hyper, d, j) * (1 - stretch[j]) - 2 * stretch[j] / 3);
    covariance[j + j * d] += gkl_max(curvature + bend, 1 / (GKL_WIDEST_SD * GKL_WIDEST_SD));
    for (size_t i = 0; i < d; i++)
      self->root[i + j * d] = covariance[i + j * d] / (stretch[i] * stretch[j] * LENGTH * LENGTH);
  }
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
  for (size_t n = 0; n < count; n++) {
    double *z = self->points + n * d, *residual = self->weights + n * width;
    read_point(self, at + n, z, residual + 1, bent);
    memset(noise, 0, d * d * sizeof *noise);
    for (size_t k = 0; k < d; k++) noise[k + k * d] = THETA_SLOPE_ERROR / (AMPLITUDE * bent[k]);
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
  gkl_trsv('N', size, kernel, self->weights);
  gkl_trsv('T', size, kernel, self->weights);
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
  for (size_t k = 0; k < d; k++)
    to_coordinates(self, k, count, theta + k * count, x + k * count, spare);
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
  for (size_t k = 0; k < d; k++)
    to_coordinates(self, k, count, theta + k * count, z + k * count, spare);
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
