#include "hyper/copula.h"
#include "linalg/blas.h"
#include "special/normal.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_interp.h>

static const double KNOT_SPACING = 0.5;
enum { MIDDLE = GKL_KNOTS / 2, POINTS_PER_DIMENSION = 384 };
/* Lighter points, as a share of the mean weight, do not widen a table. */
static const double LEAST_WEIGHT = 1e-3;

/* Roberts's sequence: coordinate k of point n is the fraction of n / g^k, where g^(d+1) = g + 1. */
GKL_CLONES static void fill_normals(size_t d, size_t count, double *z) {
  double g = 2, step = 1;
  for (int k = 0; k < 30; k++) g = pow(1 + g, 1 / (double)(d + 1));
  const size_t half = count / 2;
  for (size_t k = 0; k < d; k++, z += count) {
    step /= g;
    for (size_t n = 0; n < half; n++) {
      const double u = 0.5 + step * (double)(n + 1);
      z[n] = gsl_cdf_ugaussian_Pinv(gkl_max(u - floor(u), 1e-6));
      z[half + n] = -z[n];
    }
  }
}

double *gkl_balanced_normals(gkl_context *context, size_t d, size_t count) {
  double *z = gkl_doubles(context, count, d), *root = gkl_doubles(context, d, d);
  fill_normals(d, count, z);
  gkl_syrk('T', d, count, 1 / (double)count, z, count, 0, root, d);
  if (gkl_cholesky(d, root)) gkl_trsm('R', 'T', count, d, root, d, z, count);
  return z;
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
  const size_t count = POINTS_PER_DIMENSION * d;
  gkl_copula self = {context,
                     d,
                     gkl_doubles(context, GKL_KNOTS, d),
                     gkl_zeros(context, d, d),
                     count,
                     gkl_balanced_normals(context, d, count),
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
  for (size_t k = 0; k < self->d; k++, points += count) {
    const double *knots = self->knots + k * GKL_KNOTS;
    for (size_t n = 0; n < count; n++) {
      const double place = points[n] / KNOT_SPACING + MIDDLE;
      const int m = (int)gkl_min(gkl_max(place, 0), GKL_KNOTS - 2);
      const double rise = knots[m + 1] - knots[m];
      points[n] = knots[m] + (place - m) * rise;
      if (jacobian) jacobian[n] *= rise / KNOT_SPACING;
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

/* The proposal is wider than the copula by as much as costs it about a third of its effective
 * size. Returns the scores. */
GKL_CLONES static double *weigh_sample(gkl_copula *self, const gkl_surrogate *surrogate) {
  const size_t d = self->d, count = self->count;
  const double widening = 1 + 0.6 / sqrt((double)d);
  double *scores = gkl_doubles(self->context, count, d + 1), *jacobian = scores + count * d;
  for (size_t n = 0; n < count * d; n++) scores[n] = widening * self->normals[n];
  gkl_trmm('R', 'T', count, d, self->root, d, scores, count);
  memcpy(self->theta, scores, count * d * sizeof *scores);
  for (size_t n = 0; n < count; n++) jacobian[n] = 1;
  through_knots(self, count, self->theta, jacobian);
  double *weight = self->weight, top = -INFINITY, total = 0, squares = 0;
  gkl_surrogate_density(surrogate, count, self->theta, weight);
  for (size_t k = 0; k < d; k++)
    for (size_t n = 0; n < count; n++)
      weight[n] += 0.5 * self->normals[n + k * count] * self->normals[n + k * count];
  for (size_t n = 0; n < count; n++) top = gkl_max(weight[n], top);
#pragma omp simd reduction(+ : total, squares)
  for (size_t n = 0; n < count; n++) {
    weight[n] = jacobian[n] * gkl_exp_finite(gkl_max(weight[n] - top, -700));
    total += weight[n];
    squares += weight[n] * weight[n];
  }
  for (size_t n = 0; n < count; n++) weight[n] /= total;
  self->effective = total * total / squares;
  self->log_mass = top + log(total / (double)count) + 0.5 * gkl_log_determinant(d, self->root) +
                   (double)d * (GKL_LOG_SQRT_2PI + log(widening));
  return scores;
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

double gkl_adapt_copula(gkl_copula *self, const gkl_surrogate *surrogate) {
  const size_t d = self->d, count = self->count;
  const gkl_mark mark = gkl_mark_now(self->context);
  double *scores = weigh_sample(self, surrogate), *covariance = gkl_doubles(self->context, d, d);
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
  gkl_release(self->context, mark);
  return moved;
}
