#include "posterior/normal_mixture.h"
#include "special/elementary.h"
#include "special/normal.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

enum { BLOCK = GKL_MIXTURE_BLOCK, MOST_STEPS = 100 };

/* A step this short, on the scale of the density, leaves an error of about its fifth power. */
static const double LAST_STEP = 0.012;
static const double LEAST_VARIANCE = 1e-300;

GKL_CLONES static void pool(const gkl_normal_mixtures *self, double *mean, double *variance) {
  memset(mean, 0, self->count * sizeof *mean);
  memset(variance, 0, self->count * sizeof *variance);
  for (size_t k = 0; k < self->nodes; k++) {
    const double weight = self->weight[k], *m = self->mean + k * BLOCK;
#pragma omp simd
    for (size_t i = 0; i < self->count; i++) mean[i] += weight * m[i];
  }
  for (size_t k = 0; k < self->nodes; k++) {
    const double weight = self->weight[k], *m = self->mean + k * BLOCK;
    const double *v = self->variance + k * BLOCK;
#pragma omp simd
    for (size_t i = 0; i < self->count; i++) {
      const double gap = mean[i] < INFINITY ? m[i] - mean[i] : 0;
      variance[i] += weight * (v[i] + gap * gap);
    }
  }
}

void gkl_mixture_moments(const gkl_normal_mixtures *mixtures, double *mean, double *variance) {
  pool(mixtures, mean, variance);
}

typedef struct {
  _Alignas(64) double skew[BLOCK], excess[BLOCK];
  double farthest[BLOCK], widest[BLOCK]; /* the largest |mean| and sd among the components */
} shapes;

/* Standardises each mixture, and leaves 1 / sd in place of each variance. */
GKL_CLONES static void standardise(const gkl_normal_mixtures *self, const double *centre,
                                   const double *sd, shapes *shape) {
  double shrink[BLOCK];
  memset(shape, 0, sizeof *shape);
#pragma omp simd
  for (size_t i = 0; i < self->count; i++) shrink[i] = 1 / sd[i];
  for (size_t k = 0; k < self->nodes; k++) {
    const double weight = self->weight[k];
    double *mean = self->mean + k * BLOCK, *variance = self->variance + k * BLOCK;
#pragma omp simd
    for (size_t i = 0; i < self->count; i++) {
      const double m = (mean[i] - centre[i]) * shrink[i];
      const double v = gkl_max(variance[i], LEAST_VARIANCE) * shrink[i] * shrink[i];
      shape->skew[i] += weight * m * (m * m + 3 * v);
      shape->excess[i] += weight * (m * m * (m * m + 6 * v) + 3 * v * v - 3);
      shape->farthest[i] = gkl_max(fabs(m), shape->farthest[i]);
      shape->widest[i] = gkl_max(0.5 * (1 + v), shape->widest[i]);
      mean[i] = m;
      variance[i] = 1 / sqrt(v);
    }
  }
}

/* The cdf of side * X at x, and its first four derivatives. */
GKL_INLINE void expand(const gkl_normal_mixtures *self, double side, const double *x,
                       double f[5][BLOCK]) {
  memset(f, 0, 5 * sizeof *f);
  for (size_t k = 0; k < self->nodes; k++) {
    const double weight = self->weight[k], *mean = self->mean + k * BLOCK;
    const double *inverse_sd = self->variance + k * BLOCK;
#pragma omp simd
    for (size_t i = 0; i < self->count; i++) {
      const double r = inverse_sd[i], z = gkl_max(-37, gkl_min((x[i] - side * mean[i]) * r, 37));
      const double height = weight * GKL_INV_SQRT_2PI * gkl_exp_finite(-0.5 * z * z);
      const gkl_tail_terms terms = gkl_tail_terms_at(fabs(z));
      const double beyond = height * terms.n0 / (fabs(z) * terms.n0 + terms.n1);
      f[0][i] += (z > 0 ? weight : 0) + (z > 0 ? -1 : 1) * beyond;
      f[1][i] += height * r;
      f[2][i] -= height * r * r * z;
      f[3][i] += height * r * r * r * (z * z - 1);
      f[4][i] += height * r * r * r * r * z * (3 - z * z);
    }
  }
}

/* The lower quantile of side * X, whose normal score is z. From the Cornish-Fisher expansion, one
 * reversion of the cdf's Taylor series usually finishes; bisection guards the other cases. */
GKL_CLONES static void solve(const gkl_normal_mixtures *self, const shapes *shape, double side,
                             double tail, double z, double *x) {
  _Alignas(64) double below[BLOCK], above[BLOCK], open[BLOCK], f[5][BLOCK];
#pragma omp simd
  for (size_t i = 0; i < self->count; i++) {
    const double skew = side * shape->skew[i];
    const double shift = skew * (z * z - 1) / 6 + shape->excess[i] * z * (z * z - 3) / 24;
    above[i] = shape->farthest[i] + 1e-3;
    below[i] = z * shape->widest[i] - above[i];
    x[i] = gkl_max(below[i], gkl_min(z + gkl_max(-1, gkl_min(shift, 1)), above[i]));
    open[i] = 1;
  }
  double unfinished = 1;
  for (int step = 0; unfinished > 0 && step < MOST_STEPS; step++) {
    expand(self, side, x, f);
    unfinished = 0;
    const double trusted = step < MOST_STEPS / 4 ? 0.5 : LAST_STEP;
#pragma omp simd reduction(+ : unfinished)
    for (size_t i = 0; i < self->count; i++) {
      const double run = 1 / f[1][i], u = (tail - f[0][i]) * run;
      const double a = f[2][i] * run * u / 2, b = f[3][i] * run * u * u / 6;
      const double c = f[4][i] * run * u * u * u / 24;
      const double next = x[i] + u * (1 - a + (2 * a * a - b) + (5 * a * (b - a * a) - c));
      const double length = gkl_max(gkl_max(fabs(u), fabs(a)), sqrt(fabs(b)));
      below[i] = u > 0 ? x[i] : below[i];
      above[i] = u > 0 ? above[i] : x[i];
      const double is_sound = (length < trusted) & (next >= below[i]) & (next <= above[i]) ? 1 : 0;
      const double chosen = is_sound > 0 ? next : 0.5 * (below[i] + above[i]);
      x[i] = open[i] > 0 ? chosen : x[i];
      open[i] *= 1 - (length < LAST_STEP ? is_sound : 0);
      unfinished += open[i];
    }
  }
}

GKL_CLONES static void bounds(const gkl_normal_mixtures *self, double tail, double *lower,
                              double *upper) {
  const double z = gsl_cdf_ugaussian_Pinv(tail);
  double centre[BLOCK], sd[BLOCK];
  pool(self, centre, sd);
#pragma omp simd
  for (size_t i = 0; i < self->count; i++) {
    sd[i] = sqrt(gkl_max(sd[i], LEAST_VARIANCE));
    lower[i] = upper[i] = z;
  }
  if (self->nodes > 1) {
    shapes shape;
    standardise(self, centre, sd, &shape);
    solve(self, &shape, 1, tail, z, lower);
    solve(self, &shape, -1, tail, z, upper);
  }
#pragma omp simd
  for (size_t i = 0; i < self->count; i++) {
    const double scale = sd[i] > 1e-149 ? sd[i] : 0;
    lower[i] = centre[i] + scale * lower[i];
    upper[i] = centre[i] - scale * upper[i];
  }
}

void gkl_mixture_bounds(const gkl_normal_mixtures *mixtures, double tail, double *lower,
                        double *upper) {
  bounds(mixtures, tail, lower, upper);
}
