#include "audit/check_estimates.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <gsl/gsl_sort.h>

/* `influence` holds each draw's share of an estimate's error, and `control` its share of an error
 * whose expectation is 0. Returns the correction, and leaves the influence that remains. */
GKL_CLONES static double regress(size_t count, double *influence, const double *control) {
  double sum = 0, squares = 0, products = 0;
#pragma omp simd reduction(+ : sum, squares, products)
  for (size_t s = 0; s < count; s++) {
    sum += control[s];
    squares += control[s] * control[s];
    products += control[s] * influence[s];
  }
  const double centre = sum / (double)count, spread = squares - sum * centre;
  const double slope = spread > 0 ? products / spread : 0;
#pragma omp simd
  for (size_t s = 0; s < count; s++) influence[s] -= slope * (control[s] - centre);
  return -slope * sum;
}

static double norm(size_t count, const double *x) { return sqrt(gkl_dot(count, x, x)); }

void gkl_estimate_evidence(gkl_context *context, const gkl_weighing *weighing,
                           const double *log_fit_ratio, gkl_estimate *log_evidence,
                           gkl_estimate *kl) {
  const size_t count = weighing->count;
  const double *ratio = weighing->fit_ratio;
  double *influence = gkl_doubles(context, count, 2), *other = influence + count, total = 0;
  for (size_t s = 0; s < count; s++) {
    influence[s] = weighing->smoothed.weight[s] - 1 / (double)count;
    other[s] = ratio[s] - 1;
    total += ratio[s];
  }
  const double change = gkl_max(regress(count, influence, other), -0.5);
  /* Smoothing moves the total by up to about one draw, which shows when the fit is exact. */
  *log_evidence = (gkl_estimate){weighing->smoothed.log_mean + log1p(change),
                                 hypot(norm(count, influence), 1 / (double)count)};

  double divergence = 0;
  for (size_t s = 0; s < count; s++) {
    other[s] = ratio[s] > 0 ? log_fit_ratio[s] - weighing->log_weight[s] + log_evidence->value : 0;
    divergence += ratio[s] / total * other[s];
  }
  for (size_t s = 0; s < count; s++) influence[s] += ratio[s] / total * (other[s] - divergence);
  *kl = (gkl_estimate){gkl_max(0, divergence), norm(count, influence)};
}

/* The expectation of the values in the first half of `scratch`, given that under the fit. */
GKL_CLONES static gkl_estimate expectation(const gkl_weighing *weighing, double under_fit,
                                           double *scratch) {
  const size_t count = weighing->count;
  const double *weight = weighing->smoothed.weight, *ratio = weighing->fit_ratio;
  const double plain = gkl_dot(count, weight, scratch);
  double *control = scratch + count;
#pragma omp simd
  for (size_t s = 0; s < count; s++) {
    control[s] = ratio[s] * (scratch[s] - under_fit);
    scratch[s] = weight[s] * (scratch[s] - plain);
  }
  const double change = regress(count, scratch, control);
  return (gkl_estimate){plain + change, norm(count, scratch)};
}

void gkl_estimate_moments(const gkl_weighing *weighing, const double *draws, double fit_mean,
                          double fit_sd, double *scratch, gkl_estimate *mean, gkl_estimate *sd) {
  const size_t count = weighing->count;
  const double unit = 1 / fit_sd;
  for (size_t s = 0; s < count; s++) scratch[s] = (draws[s] - fit_mean) * unit;
  const gkl_estimate shift = expectation(weighing, 0, scratch);
  for (size_t s = 0; s < count; s++) {
    const double gap = (draws[s] - fit_mean) * unit - shift.value;
    scratch[s] = gap * gap;
  }
  const double plain = gkl_dot(count, weighing->smoothed.weight, scratch);
  const gkl_estimate variance = expectation(weighing, 1 + shift.value * shift.value, scratch);
  const double ratio = sqrt(gkl_max(variance.value, 0.5 * plain));
  *mean = (gkl_estimate){fit_mean + fit_sd * shift.value, fit_sd * shift.error};
  *sd = (gkl_estimate){fit_sd * ratio, 0.5 * fit_sd * variance.error / ratio};
}

/* Interpolates between rising values, each placed at the middle of its weight. */
static double value_at(size_t count, const double *value, const double *weight, double mass) {
  double reached = 0.5 * weight[0];
  if (mass <= reached) return value[0];
  for (size_t k = 1; k < count; k++) {
    const double step = 0.5 * (weight[k - 1] + weight[k]);
    if (reached + step > mass)
      return value[k - 1] + (value[k] - value[k - 1]) * (mass - reached) / step;
    reached += step;
  }
  return value[count - 1];
}

gkl_estimate gkl_estimate_quantile(const gkl_weighing *weighing, const double *draws, double mass,
                                   double side, double guess, double *scratch) {
  const double *all = weighing->smoothed.weight;
  double *value = scratch, *weight = scratch + weighing->count, held = 0;
  size_t count = 0;
  for (size_t s = 0; s < weighing->count; s++) {
    if (side * draws[s] < side * guess) continue;
    value[count] = -side * draws[s];
    held += weight[count++] = all[s];
  }
  if (held < 1.5 * mass && count < weighing->count)
    return gkl_estimate_quantile(weighing, draws, mass, side, -side * INFINITY, scratch);
  gsl_sort2(value, 1, weight, 1, count);

  /* The error of the mass beyond the quantile, carried through the quantile function. */
  double beyond = 0, squares = 0;
  for (size_t k = 0; k < count && beyond < mass; beyond += weight[k++])
    squares += weight[k] * weight[k];
  const double error = sqrt((1 - 2 * mass) * squares + mass * mass / weighing->smoothed.effective);
  return (gkl_estimate){-side * value_at(count, value, weight, mass),
                        0.5 * (value_at(count, value, weight, mass + error) -
                               value_at(count, value, weight, mass - error))};
}
