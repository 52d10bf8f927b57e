#include "audit/pareto.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>

/* The shape is shrunk towards 1/2, as if by this many more observations. That, the tail's length
 * and the limit on the shape are from Vehtari et al., "Pareto smoothed importance sampling". */
static const double PRIOR_COUNT = 10, MOST_TAIL_SHARE = 0.2, TAIL_PER_ROOT = 3, MOST_SHAPE = 0.7;

/* The most likely shape of a generalised Pareto, given theta = -shape / scale. */
GKL_CLONES static double shape_given(size_t count, const double *excess, double theta) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < count; i++) sum += log1p(-theta * excess[i]);
  return sum / (double)count;
}

/* Zhang and Stephens' estimate: the mean of theta over a grid, weighted by its profile likelihood.
 * The excesses rise. */
static double fit_theta(size_t count, const double *excess) {
  const size_t points = 30 + (size_t)sqrt((double)count);
  const double quartile = excess[(count + 2) / 4 - 1];
  double highest = -INFINITY, total = 0, sum = 0;
  for (size_t k = 0; k < points; k++) {
    const double theta =
        1 / excess[count - 1] + (1 - sqrt((double)points / ((double)k + 0.5))) / (3 * quartile);
    const double shape = shape_given(count, excess, theta);
    const double profile = (double)count * (log(-theta / shape) - shape - 1);
    const double top = gkl_max(highest, profile), kept = exp(highest - top);
    total = kept * total + exp(profile - top);
    sum = kept * sum + exp(profile - top) * theta;
    highest = top;
  }
  return sum / total;
}

/* Replaces the largest weights by the quantiles of their fit, none above 1. Returns the shape. */
static double smooth_tail(gkl_context *context, size_t count, double *weight) {
  const size_t tail =
      (size_t)ceil(gkl_min(MOST_TAIL_SHARE * (double)count, TAIL_PER_ROOT * sqrt((double)count)));
  const double cutoff =
      gsl_stats_select(gkl_copy(context, weight, count), 1, count, count - tail - 1);
  double *excess = gkl_doubles(context, tail, 2), *draw = excess + tail;
  size_t found = 0;
  for (size_t i = 0; i < count; i++)
    if (weight[i] > cutoff) excess[found] = weight[i] - cutoff, draw[found++] = (double)i;
  for (size_t i = 0; found < tail; i++)
    if (weight[i] == cutoff) excess[found] = 0, draw[found++] = (double)i;
  gsl_sort2(excess, 1, draw, 1, tail);

  const double theta = fit_theta(tail, excess), fitted = shape_given(tail, excess, theta);
  const double shape = (fitted * (double)tail + 0.5 * PRIOR_COUNT) / ((double)tail + PRIOR_COUNT);
  if (!isfinite(shape)) return INFINITY;
  for (size_t k = 0; k < tail; k++) {
    const double depth = -log1p(-((double)k + 0.5) / (double)tail);
    weight[(size_t)draw[k]] = gkl_min(cutoff - fitted / theta * expm1(shape * depth) / shape, 1);
  }
  return shape;
}

gkl_smoothed gkl_pareto_smooth(gkl_context *context, size_t count, const double *log_weight) {
  double *weight = gkl_doubles(context, count, 1), total = 0;
  const double highest = gsl_stats_max(log_weight, 1, count);
  for (size_t i = 0; i < count; i++) weight[i] = exp(log_weight[i] - highest);
  const gkl_mark mark = gkl_mark_now(context);
  const double shape = smooth_tail(context, count, weight);
  gkl_release(context, mark);
  for (size_t i = 0; i < count; i++) total += weight[i];
  for (size_t i = 0; i < count; i++) weight[i] /= total;
  return (gkl_smoothed){weight, shape, 1 / gkl_dot(count, weight, weight),
                        highest + log(total / (double)count)};
}

double gkl_pareto_limit(size_t count) { return gkl_min(1 - 1 / log10((double)count), MOST_SHAPE); }
