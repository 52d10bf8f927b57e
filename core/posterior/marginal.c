#include "posterior/marginal.h"
#include "posterior/parts.h"
#include "posterior/quantile.h"
#include "special/normal.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_interp.h>
#include <string.h>

/* In sds. It is far below the error of any fit, and Brent's method gains it in one more step. */
static const double QUANTILE_TOLERANCE = 1e-10;

/* Two equal normals with the means -d and d and the variances 1 - d^2 -+ e have the skewness 3 d e.
 * With d this share of its cube root they also have the kurtosis of a skew-normal, whose skewness
 * is at most the second figure. */
static const double SKEW_SHIFT = 0.558, MOST_SKEWNESS = 0.995;

/* Splits each node of the rows in two, to give them the skewness, whose columns are `stride` apart.
 */
static gkl_marginals skewed(gkl_context *context, const gkl_marginals *nodes,
                            const double *skewness, size_t stride) {
  const size_t rows = nodes->rows, count = 2 * nodes->nodes;
  double *weight = gkl_doubles(context, count, 1), *mean = gkl_doubles(context, rows, count);
  double *variance = gkl_doubles(context, rows, count);
  for (size_t k = 0; k < nodes->nodes; k++) {
    weight[2 * k] = weight[2 * k + 1] = nodes->weight[k] / 2;
    for (size_t j = 0; j < rows; j++) {
      const double given = isnan(skewness[j + k * stride]) ? 0 : skewness[j + k * stride];
      const double root = given == 0 ? 0 : cbrt(gkl_min(fabs(given), MOST_SKEWNESS));
      const double d = copysign(SKEW_SHIFT * root, given), e = root * root / (3 * SKEW_SHIFT);
      const double m = nodes->mean[j + k * rows], v = nodes->variance[j + k * rows];
      const size_t at = j + 2 * k * rows;
      mean[at] = m - d * sqrt(v), variance[at] = v * (1 - d * d - e);
      mean[at + rows] = m + d * sqrt(v), variance[at + rows] = v * (1 - d * d + e);
    }
  }
  return (gkl_marginals){
      .rows = rows, .nodes = count, .weight = weight, .mean = mean, .variance = variance};
}

/* Moves the rows from `first` of each column to the front of a matrix of `size` rows. */
static void keep_rows(double *matrix, size_t size, size_t columns, size_t first, size_t rows) {
  for (size_t k = 0; k < columns; k++)
    memmove(matrix + k * rows, matrix + first + k * size, rows * sizeof *matrix);
}

const gkl_marginal *gkl_marginals_between(gkl_context *context, const gkl_posterior *posterior,
                                          size_t first, size_t end) {
  const size_t size = posterior->size, nodes = posterior->count, rows = end - first;
  double *mean = gkl_doubles(context, rows * nodes + size, 1);
  double *variance = gkl_doubles(context, rows * nodes + size, 1);
  for (size_t k = 0; rows > 0 && k < nodes; k++) {
    gkl_node_moments(context, posterior, k, mean + k * rows, variance + k * rows);
    keep_rows(mean + k * rows, size, 1, first, rows);
    keep_rows(variance + k * rows, size, 1, first, rows);
  }
  gkl_marginals mixtures = {.rows = rows,
                            .nodes = nodes,
                            .weight = posterior->weight,
                            .mean = mean,
                            .variance = variance};
  if (posterior->sample) {
    size_t columns;
    double *loadings = gkl_all_directions(context, posterior, &columns);
    gkl_uncentre(posterior, columns, loadings);
    keep_rows(loadings, size, columns, first, rows);
    mixtures = gkl_cut_into_parts(context, posterior, &mixtures, loadings, false);
  } else if (posterior->effect_skewness) {
    mixtures = skewed(context, &mixtures, posterior->effect_skewness + first, size);
  }
  gkl_marginal *all = gkl_alloc(context, rows, sizeof *all);
  for (size_t j = 0; j < rows; j++) all[j] = gkl_row_marginal(&mixtures, j);
  return all;
}

const gkl_marginal *gkl_coefficient_marginals(gkl_context *context,
                                              const gkl_posterior *posterior) {
  return gkl_marginals_between(context, posterior, 0, gkl_population_size(posterior));
}

gkl_marginal gkl_hyper_marginal(const gkl_hyper_posterior *hyper) {
  return (gkl_marginal){.table = hyper->marginal, .is_logarithmic = hyper->about.power != 0};
}

/* The width of a table's cell k up to x, on the scale on which its mass is even. */
static double width_to(const gkl_marginal *self, size_t k, double x) {
  return self->is_logarithmic ? log(x / self->table.value[k]) : x - self->table.value[k];
}

/* The mass of component k, or of cell k, and the moments within it. */
static double part_of(const gkl_marginal *self, size_t k, gkl_marginal_moments *part) {
  const gkl_normal_mixture *mixture = &self->mixture;
  if (!self->table.count) {
    *part = (gkl_marginal_moments){mixture->mean[k * mixture->stride],
                                   mixture->variance[k * mixture->stride]};
    return mixture->weight[k];
  }
  const double from = self->table.value[k], to = self->table.value[k + 1], middle = (from + to) / 2;
  *part = (gkl_marginal_moments){middle, (to - from) * (to - from) / 12};
  if (self->is_logarithmic && to > from) {
    part->mean = (to - from) / width_to(self, k, to);
    part->variance = gkl_max(0, part->mean * (middle - part->mean));
  }
  return self->table.cdf[k + 1] - self->table.cdf[k];
}

gkl_marginal_moments gkl_moments_of(const gkl_marginal *self) {
  const size_t parts = self->table.count ? self->table.count - 1 : self->mixture.count;
  gkl_marginal_moments whole = {0, 0}, part;
  for (size_t k = 0; k < parts; k++) {
    const double mass = part_of(self, k, &part);
    whole.mean += mass * part.mean;
  }
  for (size_t k = 0; k < parts; k++) {
    const double mass = part_of(self, k, &part), gap = part.mean - whole.mean;
    whole.variance += mass * (part.variance + gap * gap);
  }
  return whole;
}

/* The cdf of side * X, for a side of 1 or -1. */
typedef struct {
  const gkl_normal_mixture *mixture;
  double side;
} reflection;

GKL_CLONES static double mixture_cdf(double x, void *data) {
  const reflection *self = data;
  const gkl_normal_mixture m = *self->mixture;
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (size_t k = 0; k < m.count; k++)
    total += m.weight[k] * gkl_normal_cdf((x - self->side * m.mean[k * m.stride]) /
                                          sqrt(gkl_max(m.variance[k * m.stride], DBL_MIN)));
  return total;
}

static size_t cell_of(const gkl_cdf_table *table, const double *column, double x) {
  return gsl_interp_bsearch(column, x, 0, table->count - 1);
}

double gkl_marginal_cdf(const gkl_marginal *self, double x) {
  const gkl_cdf_table *table = &self->table;
  if (!table->count) return mixture_cdf(x, &(reflection){&self->mixture, 1});
  if (x < table->value[0] || x >= table->value[table->count - 1]) return x >= table->value[0];
  const size_t k = cell_of(table, table->value, x);
  const double share = width_to(self, k, x) / width_to(self, k, table->value[k + 1]);
  return table->cdf[k] + share * (table->cdf[k + 1] - table->cdf[k]);
}

double gkl_marginal_density(const gkl_marginal *self, double x) {
  const gkl_cdf_table *table = &self->table;
  if (table->count) {
    if (x < table->value[0] || x >= table->value[table->count - 1]) return 0;
    const size_t k = cell_of(table, table->value, x);
    const double width = width_to(self, k, table->value[k + 1]) * (self->is_logarithmic ? x : 1);
    return (table->cdf[k + 1] - table->cdf[k]) / width;
  }
  double total = 0;
  for (size_t k = 0; k < self->mixture.count; k++) {
    gkl_marginal_moments part;
    const double mass = part_of(self, k, &part), sd = sqrt(part.variance);
    total += mass * gkl_normal_pdf((x - part.mean) / sd) / sd;
  }
  return total;
}

/* The quantile with `tail` below it if `side` is 1, and above it if that is -1. */
static double tail_quantile(const gkl_marginal *self, double tail, double side) {
  const gkl_cdf_table *table = &self->table;
  if (table->count) {
    const double probability = side > 0 ? tail : 1 - tail, *value = table->value, *cdf = table->cdf;
    const size_t k = cell_of(table, cdf, probability);
    const double share = cdf[k + 1] > cdf[k] ? (probability - cdf[k]) / (cdf[k + 1] - cdf[k]) : 0;
    return self->is_logarithmic ? value[k] * pow(value[k + 1] / value[k], share)
                                : value[k] + share * (value[k + 1] - value[k]);
  }
  const gkl_marginal_moments moments = gkl_moments_of(self);
  const double sd = sqrt(moments.variance),
               start = side * moments.mean + sd * gsl_cdf_ugaussian_Pinv(tail);
  if (self->mixture.count == 1 || sd == 0 || !isfinite(start)) return side * start;
  double scale = sd;
  reflection reflected = {&self->mixture, side};
  return side *
         gkl_find_quantile((gkl_distribution){{mixture_cdf, &reflected}, false, QUANTILE_TOLERANCE},
                           tail, start, &scale);
}

double gkl_marginal_quantile(const gkl_marginal *self, double probability) {
  return probability > 0.5 ? tail_quantile(self, 1 - probability, -1)
                           : tail_quantile(self, probability, 1);
}

void gkl_marginal_interval(const gkl_marginal *self, double tail, double *lower, double *upper) {
  *lower = tail_quantile(self, tail, 1);
  *upper = tail_quantile(self, tail, -1);
}

double gkl_hyper_quantile(const gkl_hyper_posterior *hyper, double probability) {
  const gkl_marginal marginal = gkl_hyper_marginal(hyper);
  return gkl_marginal_quantile(&marginal, probability);
}
