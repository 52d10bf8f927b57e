#include "correct/proposal.h"
#include "linalg/blas.h"
#include "linalg/covariance.h"
#include "special/elementary.h"
#include "special/sobol.h"

#include <gsl/gsl_math.h>

#include <string.h>

/* The wide scales cost a twelfth of the points, and reach the 0.5% quantiles of a Cauchy. The
 * second serves in ten dimensions and more, where a wider one has too little density to help. */
enum { SCALE_COUNT = 5 };
static const double SCALES[SCALE_COUNT] = {1, 1.5, 3, 9, 40};
static const double SHARES[SCALE_COUNT] = {0.7, 0.22, 0.05, 0.02, 0.01};
static const double LOGISTIC_SCALE = 0.5513288954217921; /* sqrt(3) / pi, for a variance of 1 */
static const double FIRST_WIDTH = 1.1;
/* skew(z) = (z + a (sqrt(1 + z^2) - ROOT_MEAN)) / sqrt(1 + a^2 ROOT_VARIANCE) has mean 0 and
 * variance 1, and a skewness of about SKEWNESS_PER_UNIT a. All three are by quadrature. */
static const double ROOT_MEAN = 1.3402, ROOT_VARIANCE = 0.2038, SKEWNESS_PER_UNIT = 2.2;
static const double MOST_SKEW = 0.85;

gkl_skewed_proposal gkl_new_skewed_proposal(gkl_context *context, size_t dimension) {
  const gkl_skewed_proposal proposal = {dimension, gkl_zeros(context, dimension, 1),
                                        gkl_zeros(context, dimension, dimension),
                                        gkl_zeros(context, dimension, 1)};
  for (size_t j = 0; j < dimension; j++) proposal.lower[j + j * dimension] = FIRST_WIDTH;
  return proposal;
}

/* The sequence starts at the origin's neighbour and runs over dyadic fractions. A fixed irrational
 * shift of each coordinate, modulo 1, keeps its evenness, and lets its first points reach the
 * tails. */
static void fill_uniforms(gkl_context *context, size_t dimension, size_t count, double *uniform,
                          double *scale) {
  double *point = gkl_sobol_points(context, dimension + 1, count), shift[GKL_MOST_DIRECTIONS + 1];
  for (size_t j = 0; j <= dimension; j++) shift[j] = fmod(M_SQRT2 * (double)((j + 1) * (j + 1)), 1);
  for (size_t i = 0; i < count; i++, point += dimension + 1) {
    for (size_t j = 0; j <= dimension; j++) point[j] += shift[j] - (point[j] + shift[j] >= 1);
    size_t s = 0;
    for (double below = SHARES[0]; s + 1 < SCALE_COUNT && point[0] > below;) below += SHARES[++s];
    scale[i] = SCALES[s];
    for (size_t j = 0; j < dimension; j++) uniform[i + j * count] = point[j + 1];
  }
}

GKL_CLONES static void to_logistic(size_t count, const double *scale, double *z) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) z[i] = LOGISTIC_SCALE * scale[i] * gkl_log(z[i] / (1 - z[i]));
}

/* Adds the density of one coordinate, as exp(-sum) / product^2. */
GKL_CLONES static void add_logistic(size_t count, const double *z, double inverse_scale,
                                    double *sum, double *product) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double distance = fabs(z[i]) * inverse_scale;
    sum[i] += distance;
    product[i] *= 1 + gkl_exp_finite(-distance);
  }
}

/* Sets minus the log density of each z, and its damping. `terms` has a column for each scale. */
GKL_CLONES static void mix_scales(const double *terms, const gkl_proposed *points) {
  const size_t count = points->count;
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    double top = -INFINITY, total = 0, damping = 0;
#pragma GCC unroll 5
    for (size_t s = 0; s < SCALE_COUNT; s++) top = gkl_max(top, terms[i + s * count]);
#pragma GCC unroll 5
    for (size_t s = 0; s < SCALE_COUNT; s++) {
      const double density = gkl_exp_finite(terms[i + s * count] - top);
      total += density;
      damping += density / (SCALES[s] * SCALES[s]);
    }
    points->log_ratio[i] = -top - gkl_log(total);
    points->damping[i] = damping / total;
  }
}

GKL_CLONES static void finish_scale(size_t count, double constant, const double *product,
                                    double *sum) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) sum[i] = constant - sum[i] - 2 * gkl_log(product[i]);
}

static void weigh_logistics(gkl_context *context, size_t dimension, const gkl_proposed *points) {
  const size_t count = points->count;
  double *terms = gkl_zeros(context, count, SCALE_COUNT), *product = gkl_doubles(context, count, 1);
  for (size_t s = 0; s < SCALE_COUNT; s++) {
    const double scale = LOGISTIC_SCALE * SCALES[s];
    for (size_t i = 0; i < count; i++) product[i] = 1;
    for (size_t j = 0; j < dimension; j++)
      add_logistic(count, points->u + j * count, 1 / scale, terms + s * count, product);
    finish_scale(count, log(SHARES[s]) - (double)dimension * log(scale), product,
                 terms + s * count);
  }
  mix_scales(terms, points);
}

GKL_CLONES static void apply_skew(size_t count, double skew, double *z, double *log_ratio) {
  const double unit = 1 / sqrt(1 + skew * skew * ROOT_VARIANCE);
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double root = sqrt(1 + z[i] * z[i]);
    log_ratio[i] += gkl_log(unit * (1 + skew * z[i] / root));
    z[i] = unit * (z[i] + skew * (root - ROOT_MEAN));
  }
}

gkl_proposed gkl_propose_points(gkl_context *context, const gkl_skewed_proposal *proposal,
                                size_t count) {
  const size_t dimension = proposal->dimension;
  const gkl_proposed points = {count, gkl_doubles(context, count, dimension),
                               gkl_doubles(context, count, 1), gkl_doubles(context, count, 1)};
  const gkl_mark mark = gkl_mark_now(context);
  fill_uniforms(context, dimension, count, points.u, points.damping);
  for (size_t j = 0; j < dimension; j++) to_logistic(count, points.damping, points.u + j * count);
  weigh_logistics(context, dimension, &points);
  gkl_release(context, mark);
  for (size_t j = 0; j < dimension; j++)
    apply_skew(count, proposal->skew[j], points.u + j * count, points.log_ratio);
  gkl_trmm('R', 'T', count, dimension, proposal->lower, dimension, points.u, count);
  for (size_t j = 0; j < dimension; j++) {
    const double constant = log(proposal->lower[j + j * dimension]) - GKL_LOG_SQRT_2PI;
    double *u = points.u + j * count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      u[i] += proposal->centre[j];
      points.log_ratio[i] += constant - 0.5 * u[i] * u[i];
    }
  }
  return points;
}

static void refit_skews(gkl_context *context, gkl_skewed_proposal *proposal,
                        const gkl_proposed *points, const double *weight, double trust) {
  const size_t count = points->count, dimension = proposal->dimension;
  double *z = gkl_copy(context, points->u, count * dimension);
  for (size_t j = 0; j < dimension; j++)
    for (size_t i = 0; i < count; i++) z[i + j * count] -= proposal->centre[j];
  gkl_trsm('R', 'T', count, dimension, proposal->lower, dimension, z, count);
  for (size_t j = 0; j < dimension; j++, z += count) {
    double skewness = 0;
#pragma omp simd reduction(+ : skewness)
    for (size_t i = 0; i < count; i++) {
      const double damped = z[i] * sqrt(points->damping[i]);
      skewness += weight[i] * damped * damped * damped;
    }
    const double skew = gkl_max(-MOST_SKEW, gkl_min(skewness / SKEWNESS_PER_UNIT, MOST_SKEW));
    proposal->skew[j] += trust * (skew - proposal->skew[j]);
  }
}

/* The old covariance counts for as many points as there are dimensions, twice over. That keeps the
 * new one positive definite when a few points hold all the weight. */
void gkl_refit_proposal(gkl_context *context, gkl_skewed_proposal *proposal,
                        const gkl_proposed *points, const double *weight) {
  const size_t count = points->count, dimension = proposal->dimension;
  const gkl_mark mark = gkl_mark_now(context);
  double *damped = gkl_doubles(context, count, 1), *mean = gkl_doubles(context, dimension, 1);
  double *cov = gkl_doubles(context, dimension, dimension), total = 0;
  for (size_t i = 0; i < count; i++) total += damped[i] = weight[i] * points->damping[i];
  gkl_weighted_moments(context, count, dimension, points->u, count, damped, mean, cov);
  const double effective = 1 / gkl_dot(count, weight, weight);
  const double trust = effective / (effective + 2 * (double)dimension);
  gkl_syrk('N', dimension, dimension, 1 - trust, proposal->lower, dimension, trust * total, cov,
           dimension);
  if (gkl_cholesky(dimension, cov))
    memcpy(proposal->lower, cov, dimension * dimension * sizeof *cov);
  for (size_t j = 0; j < dimension; j++)
    proposal->centre[j] += sqrt(trust) * (mean[j] - proposal->centre[j]);
  refit_skews(context, proposal, points, weight, trust);
  gkl_release(context, mark);
}
