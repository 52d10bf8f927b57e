/* To first order, the third cumulant of a standardised coefficient is sum_n E f_n'''[b_n, b_n,
 * b_n], where b_n is its covariance with the linear predictors of row n. */
#include "correct/population.h"
#include "inference/row_sites.h"
#include "linalg/blas.h"

/* E f''' is the slope of the curvature across one sd of a predictor each way, or across this. */
static const double LEAST_STEP = 1e-6;

/* The derivatives of E f'' by predictor `a`, times the frequencies, in a run for each pair. */
static double *third_derivatives(gkl_context *context, const gkl_row_sites *sites,
                                 gkl_joint_marginals marginals, size_t a) {
  enum { RUN = GKL_SITE_BLOCK };
  const size_t m = sites->predictors, stride = sites->count;
  double *third = gkl_zeros(context, stride, sites->pairs), step[RUN];
  double *eta = gkl_doubles(context, RUN, 1 + 2 * m + sites->pairs), *value = eta + m * RUN;
  const gkl_joint_terms at = {RUN, value, value + RUN, value + (1 + m) * RUN, 0};
  for (size_t first = 0; first < stride; first += RUN) {
    const size_t count = stride - first < RUN ? stride - first : RUN;
    const double *variance = marginals.covariance + gkl_pair_at(a, a) * stride + first;
    for (int side = -1; side <= 1; side += 2) {
      for (size_t b = 0; b < m; b++)
        memcpy(eta + b * RUN, marginals.mean + b * stride + first, count * sizeof *eta);
      for (size_t i = 0; i < count; i++)
        eta[i + a * RUN] += step[i] = side * gkl_max(sqrt(fabs(variance[i])), LEAST_STEP);
      gkl_row_sites_at(sites, first, count, eta, at);
      for (size_t k = 0; k < sites->pairs; k++)
        for (size_t i = 0; i < count; i++)
          third[first + i + k * stride] -= gkl_times(gkl_site_frequency(sites, first + i),
                                                     at.curvature[i + k * RUN] / (2 * step[i]));
    }
  }
  return third;
}

static double contract(const gkl_row_sites *sites, const double *third, size_t a,
                       const double *loading) {
  const size_t count = sites->count;
  double sum = 0;
  for (size_t b = 0; b < sites->predictors; b++)
    for (size_t c = 0; c <= b; c++, third += count)
      for (size_t i = 0; i < count; i++)
        sum += (b == c ? 1 : 2) * third[i] * loading[i + a * count] * loading[i + b * count] *
               loading[i + c * count];
  return sum;
}

/* The combination of w that is reported as coefficient j, since the columns may be centred. */
static void find_direction(const gkl_posterior *posterior, size_t j, double *direction) {
  gkl_fill(direction, posterior->size, 0);
  for (size_t k = 0; k < gkl_centred_count(posterior); k++) {
    const gkl_intercept own = gkl_centred_intercept(posterior, k);
    if (own.index == j) gkl_axpy(own.count, own.sign, own.centre, direction + own.first);
  }
  direction[j] = 1;
}

double gkl_skew_population(gkl_context *context, gkl_posterior *posterior, size_t node) {
  const size_t size = posterior->size, population = gkl_population_size(posterior);
  const gkl_factor *factor = posterior->factor[node];
  const gkl_row_sites sites = gkl_row_sites_of(posterior->model->blocks);
  double *skewness = gkl_copy(context, posterior->effect_skewness, size * posterior->count);
  const gkl_mark start = gkl_mark_now(context);
  const gkl_joint_marginals marginals = gkl_row_marginals(
      context, &sites, posterior->mean + node * size, posterior->model->site_variances);
  double *direction = gkl_doubles(context, size, 2), *solved = direction + size, largest = 0;
  double *loading = gkl_doubles(context, sites.count, sites.predictors);
  double *cumulant = gkl_zeros(context, population, 1);
  for (size_t a = 0; a < sites.predictors; a++) {
    const gkl_mark mark = gkl_mark_now(context);
    const double *third = third_derivatives(context, &sites, marginals, a);
    for (size_t j = 0; j < population; j++) {
      gkl_progress(context, "Skewness of coefficient %zu of %zu", j + 1, population);
      find_direction(posterior, j, direction);
      memcpy(solved, direction, size * sizeof *solved);
      factor->solve(context, factor, 1, solved);
      gkl_site_predictors(&sites, solved, loading);
      cumulant[j] +=
          contract(&sites, third, a, loading) / pow(gkl_dot(population, direction, solved), 1.5);
    }
    gkl_release(context, mark);
  }
  for (size_t j = 0; j < population; j++) {
    for (size_t k = 0; k < posterior->count; k++) skewness[j + k * size] = cumulant[j];
    largest = gkl_max(fabs(cumulant[j]), largest);
  }
  gkl_release(context, start);
  posterior->effect_skewness = skewness;
  return largest;
}
