#include "hyper/copula.h"
#include "linalg/blas.h"
#include "special/elementary.h"
#include "special/sobol.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_interp.h>
#include <gsl/gsl_randist.h>

static const double KNOT_SPACING = 0.5;
/* A proposal's scores are logistic, with an sd of 1.09, and wider where few dimensions allow it. */
static const double LOGISTIC_SCALE = 0.6, EXTRA_SCALE = 0.15;
/* Its left tail is stretched quadratically, to find the long tail of a log sd that may be 0. */
static const double LEFT_BEND = 0.5;
enum { MIDDLE = GKL_KNOTS / 2, POINTS_PER_DIMENSION = 512 };
/* Lighter points, as a share of the mean weight, do not widen a table. */
static const double LEAST_WEIGHT = 1e-3;

static void free_generator(void *random) { gsl_rng_free(random); }

/* Sobol's points, as rows, moved to the centres of their cells; `count` is a power of 2. Beyond his
 * last dimension the columns recur, in other orders. */
static double *uniform_points(gkl_context *context, size_t d, size_t count) {
  const size_t known = d < GKL_SOBOL_DIMENSIONS ? d : GKL_SOBOL_DIMENSIONS;
  const double *points = gkl_sobol_points(context, known, count);
  double *u = gkl_doubles(context, count, d);
  for (size_t k = 0; k < d; k++) {
    const size_t stride = 1 + 2 * (k / known) * (size_t)(0.309 * (double)count);
    for (size_t n = 0; n < count; n++)
      u[n + k * count] =
          points[k % known + (n * stride & (count - 1)) * known] + 0.5 / (double)count;
  }
  return u;
}

/* Each coordinate takes the same evenly spread values, before they are made uncorrelated. */
double *gkl_balanced_normals(gkl_context *context, size_t d, size_t count) {
  double *z = gkl_doubles(context, count, d), *root = gkl_doubles(context, d, d);
  const size_t half = count / 2;
  gsl_rng *random = gkl_own(context, gsl_rng_alloc(gsl_rng_taus2), free_generator);
  for (double *column = z; column < z + count * d; column += count) {
    for (size_t n = 0; n < half; n++)
      column[n] = gsl_cdf_ugaussian_Pinv(((double)(2 * n) + 0.5) / (double)count);
    gsl_ran_shuffle(random, column, half, sizeof *column);
    for (size_t n = 0; n < half; n++) column[half + n] = -column[n];
  }
  gkl_syrk('T', d, count, 1 / (double)count, z, count, 0, root, d);
  if (gkl_cholesky(d, root)) gkl_trsm('R', 'T', count, d, root, d, z, count);
  return z;
}

/* Turns uniform points into logistic ones, and writes the log of their density. */
GKL_CLONES static void to_logistic(size_t d, size_t count, double *u, double *log_density) {
  const double scale = LOGISTIC_SCALE + EXTRA_SCALE / (double)d;
  for (size_t n = 0; n < count; n++) log_density[n] = -(double)d * log(scale);
  for (size_t k = 0; k < d; k++, u += count)
#pragma omp simd
    for (size_t n = 0; n < count; n++) {
      const double below = gkl_log(u[n]), above = gkl_log(1 - u[n]);
      u[n] = scale * (below - above);
      log_density[n] += below + above;
    }
}

/* `covariance` is destroyed. One that is singular leaves the correlations as they were. */
static void set_correlations(gkl_copula *self, double *covariance) {
  const size_t d = self->d;
  if (!gkl_cholesky(d, covariance)) return;
  for (size_t i = 0; i < d; i++) {
    double squares = 0;
    for (size_t j = 0; j <= i; j++) squares += covariance[i + j * d] * covariance[i + j * d];
    for (size_t j = 0; j < d; j++) self->root[i + j * d] = covariance[i + j * d] / sqrt(squares);
  }
}

gkl_copula gkl_new_copula(gkl_context *context, size_t d, const double *mean,
                          const double *covariance) {
  size_t count = 1;
  while (count < POINTS_PER_DIMENSION * d) count *= 2;
  double *points = uniform_points(context, d, count), *density = gkl_doubles(context, count, 1);
  to_logistic(d, count, points, density);
  gkl_copula self = {context,
                     d,
                     gkl_doubles(context, GKL_KNOTS, d),
                     gkl_zeros(context, d, d),
                     count,
                     points,
                     density,
                     gkl_doubles(context, count, d + 1),
                     gkl_doubles(context, count, d),
                     .weight = gkl_doubles(context, count, 1)};
  for (size_t k = 0; k < d; k++) {
    self.root[k + k * d] = 1;
    for (int m = 0; m < GKL_KNOTS; m++)
      self.knots[k * GKL_KNOTS + (size_t)m] =
          mean[k] + KNOT_SPACING * (m - MIDDLE) * sqrt(covariance[k + k * d]);
  }
  set_correlations(&self, gkl_copy(context, covariance, d * d));
  return self;
}

/* Turns scores into thetas in place, and multiplies any `jacobian` by dtheta / dscore. */
static void through_knots(const gkl_copula *self, size_t count, double *points, double *jacobian) {
  const double bend = jacobian ? LEFT_BEND : 0;
  for (size_t k = 0; k < self->d; k++, points += count) {
    const double *knots = self->knots + k * GKL_KNOTS;
    for (size_t n = 0; n < count; n++) {
      const double place = points[n] / KNOT_SPACING + MIDDLE;
      const int m = (int)gkl_min(gkl_max(place, 0), GKL_KNOTS - 2);
      const double rise = knots[m + 1] - knots[m];
      const double beyond = bend * gkl_max(1 - place, 0);
      points[n] = knots[m] + (place - m - 0.5 * beyond * (1 - place)) * rise;
      if (jacobian) jacobian[n] *= (1 + beyond) * rise / KNOT_SPACING;
    }
  }
}

void gkl_apply_copula(const gkl_copula *self, size_t count, double *points) {
  gkl_trmm('R', 'T', count, self->d, self->root, self->d, points, count);
  through_knots(self, count, points, NULL);
}

double gkl_copula_sd(const gkl_copula *self, size_t k) {
  const double *middle = self->knots + k * GKL_KNOTS + MIDDLE;
  return (middle[4] - middle[-4]) / (8 * KNOT_SPACING);
}

void gkl_tabulate_sample(const gkl_copula *self, const double *x, double *edges, double *cdf) {
  double low = INFINITY, high = -INFINITY;
  for (size_t n = 0; n < self->count; n++) {
    if (self->weight[n] * (double)self->count < LEAST_WEIGHT) continue;
    low = gkl_min(x[n], low);
    high = gkl_max(x[n], high);
  }
  /* Each point is shared between two cells, which keeps the mean and smooths the density. */
  const double width = gkl_max(high - low, 1e-9) / (GKL_EDGES - 3);
  memset(cdf, 0, GKL_EDGES * sizeof *cdf);
  for (size_t n = 0; n < self->count; n++) {
    const double place = 0.5 + gkl_min(gkl_max((x[n] - low) / width, 0), GKL_EDGES - 3);
    const int cell = (int)place;
    cdf[cell + 1] += self->weight[n] * (cell + 1 - place);
    cdf[cell + 2] += self->weight[n] * (place - cell);
  }
  for (int m = 0; m < GKL_EDGES; m++) {
    edges[m] = low + (m - 1) * width;
    if (m > 0) cdf[m] += cdf[m - 1];
  }
  for (int m = 0; m < GKL_EDGES; m++) cdf[m] /= cdf[GKL_EDGES - 1];
}

GKL_CLONES static void weigh_sample(gkl_copula *self, gkl_density *density, void *data) {
  const size_t d = self->d, count = self->count;
  double *scores = self->scores, *jacobian = scores + count * d;
  memcpy(scores, self->points, count * d * sizeof *scores);
  gkl_trmm('R', 'T', count, d, self->root, d, scores, count);
  memcpy(self->theta, scores, count * d * sizeof *scores);
  for (size_t n = 0; n < count; n++) jacobian[n] = 1;
  through_knots(self, count, self->theta, jacobian);
  double *weight = self->weight, top = -INFINITY, total = 0, squares = 0;
  density(data, count, self->theta, weight);
  gkl_axpy(count, -1, self->log_density, weight);
  for (size_t n = 0; n < count; n++) top = gkl_max(weight[n], top);
#pragma omp simd reduction(+ : total)
  for (size_t n = 0; n < count; n++) {
    weight[n] = jacobian[n] * gkl_exp_finite(gkl_max(weight[n] - top, -700));
    total += weight[n];
  }
  /* Truncated, as by Ionides (2008), since a surrogate is least sure where points are fewest. */
  const double cap = cbrt((double)count) * total / (double)count;
  total = 0;
  for (size_t n = 0; n < count; n++) {
    total += weight[n] = gkl_min(weight[n], cap);
    squares += weight[n] * weight[n];
  }
  for (size_t n = 0; n < count; n++) weight[n] /= total;
  self->effective = total * total / squares;
  self->log_mass = top + log(total / (double)count) + 0.5 * gkl_log_determinant(d, self->root);
}

/* A few points that hold all the weight would shrink the copula to nothing, so then it keeps most
 * of its width. */
static double move_knots(gkl_copula *self, size_t k, double trust) {
  double edges[GKL_EDGES], cdf[GKL_EDGES], found[GKL_KNOTS], moved = 0;
  double *knots = self->knots + k * GKL_KNOTS;
  gkl_tabulate_sample(self, self->theta + k * self->count, edges, cdf);
  for (int m = 0; m < GKL_KNOTS; m++) {
    const double p = gsl_cdf_ugaussian_P(KNOT_SPACING * (m - MIDDLE));
    const size_t at = gsl_interp_bsearch(cdf, p, 0, GKL_EDGES - 1);
    found[m] = edges[at] + (edges[1] - edges[0]) * (p - cdf[at]) / (cdf[at + 1] - cdf[at]);
  }
  for (int m = MIDDLE - 3; m <= MIDDLE + 3; m += 3)
    moved = gkl_max(fabs(found[m] - knots[m]) / (knots[m + 1] - knots[m - 1]), moved);
  const double shift = found[MIDDLE] - knots[MIDDLE];
  for (int m = 0; m < GKL_KNOTS; m++)
    knots[m] = trust * found[m] + (1 - trust) * (knots[m] + shift);
  return moved;
}

double gkl_adapt_copula(gkl_copula *self, gkl_density *density, void *data) {
  const size_t d = self->d, count = self->count;
  weigh_sample(self, density, data);
  double *scores = self->scores, *covariance = gkl_doubles(self->context, d, d);
  const double trust = self->effective / (self->effective + 4 * (double)d);
  double moved = 0, *root_weight = scores + count * d;
  for (size_t n = 0; n < count; n++) root_weight[n] = sqrt(self->weight[n]);
  for (size_t k = 0; k < d; k++) {
    double *column = scores + k * count;
    const double mean = gkl_dot(count, column, self->weight);
    for (size_t n = 0; n < count; n++) column[n] = (column[n] - mean) * root_weight[n];
    moved = gkl_max(moved, move_knots(self, k, trust));
  }
  gkl_syrk('N', d, d, 1 - trust, self->root, d, 0, covariance, d);
  gkl_syrk('T', d, count, trust, scores, count, 1, covariance, d);
  set_correlations(self, covariance);
  return moved;
}
