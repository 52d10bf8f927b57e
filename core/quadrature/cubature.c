/* Rules for the standard normal in several dimensions. */
#include "quadrature/cubature.h"
#include "linalg/blas.h"
#include "quadrature/quadrature.h"
#include "special/sobol.h"

#include <gsl/gsl_cdf.h>

/* Products of rules of so many nodes: Gauss-Hermite, or equal steps out to +-`range`. A reach is
 * where the error of the logistic's curvature, by the rule's remainder, comes to 1e-4. */
static const struct {
  size_t nodes;
  double reach, range;
} PRODUCTS[] = {{5, 0.33, 0}, {8, 0.55, 0}, {16, 1, 5.2}, {28, 1.8, 5.4}, {48, 3, 5.6}};
static const double FIFTH_DEGREE_REACH = 0.15, FEW_POINTS_REACH = 0.4, USUAL_ERROR = 1e-4;
/* Points on the axes miss only products of two variances, which are then below 2e-7. */
static const double AXES_REACH = 0.02;
/* A product may have so many nodes, before those of less than this weight are dropped. */
enum { MOST_PRODUCT_NODES = 4096, MOST_NODES_PAST_THREE = 700 };
static const double LEAST_WEIGHT = 1e-9;
/* Past this dimension the fifth-degree rule has large negative weights, and no fewer nodes. */
enum { MOST_FIFTH_DEGREE = 7, FEW_POINTS = 256, MANY_POINTS = 1024 };

/* The origin, and the points at +-sqrt(3) along one axis. */
static gkl_cubature_rule axes_rule(gkl_context *context, size_t dimension) {
  const size_t count = 1 + 2 * dimension;
  double *node = gkl_zeros(context, count, dimension), *weight = gkl_doubles(context, count, 1);
  gkl_fill(weight, count, 1.0 / 6);
  weight[0] = 1 - (double)dimension / 3;
  for (size_t k = 1; k < count; k++) node[k + (k - 1) / 2 * count] = k % 2 ? sqrt(3) : -sqrt(3);
  return (gkl_cubature_rule){count, AXES_REACH, pow(AXES_REACH, 4), node, weight};
}

/* The same along one axis or two. */
static gkl_cubature_rule fifth_degree_rule(gkl_context *context, size_t dimension) {
  const double d = (double)dimension, far = sqrt(3), axis_weight = (4 - d) / 18;
  const size_t count = 1 + 2 * dimension * (dimension - (axis_weight == 0));
  double *node = gkl_zeros(context, count, dimension), *weight = gkl_doubles(context, count, 1);
  size_t at = 0;
  weight[at++] = 1 + d * (d - 7) / 18;
  for (size_t a = 0; a < dimension; a++)
    for (size_t b = 0; b < a + (axis_weight != 0); b++)
      for (int signs = 0; signs < (a == b ? 2 : 4); signs++) {
        node[at + b * count] = signs & 2 ? -far : far;
        node[at + a * count] = signs & 1 ? -far : far;
        weight[at++] = a == b ? axis_weight : 1.0 / 36;
      }
  return (gkl_cubature_rule){count, FIFTH_DEGREE_REACH, USUAL_ERROR, node, weight};
}

/* Makes the weights sum to 1 and the covariance the identity, which a rule that is cut short
 * misses.
 */
static void standardise(gkl_context *context, size_t dimension, size_t count, double *node,
                        double *weight) {
  double total = 0, *lower = gkl_doubles(context, dimension, dimension);
  double *weighted = gkl_doubles(context, count, dimension);
  for (size_t i = 0; i < count; i++) total += weight[i];
  for (size_t i = 0; i < count; i++) weight[i] /= total;
  for (size_t a = 0; a < dimension; a++)
    for (size_t i = 0; i < count; i++) weighted[i + a * count] = weight[i] * node[i + a * count];
  gkl_gemm('T', 'N', dimension, dimension, count, 1, node, count, weighted, count, 0, lower,
           dimension);
  if (gkl_cholesky(dimension, lower))
    gkl_trsm('R', 'T', count, dimension, lower, dimension, node, count);
}

static gkl_cubature_rule product_rule(gkl_context *context, size_t dimension, size_t k,
                                      bool is_thin) {
  const size_t nodes = PRODUCTS[k].nodes;
  const double range = PRODUCTS[k].range, step = 2 * range / (double)nodes;
  gkl_nodes line = {.count = nodes};
  if (range == 0) line = *gkl_short_hermite_rule(nodes);
  for (size_t j = 0; range > 0 && j < nodes; j++) {
    line.node[j] = ((double)j + 0.5) * step - range;
    line.weight[j] = step * gkl_gaussian_density(line.node[j]);
  }
  const gkl_nodes *across = is_thin ? gkl_short_hermite_rule(3) : &line;
  const size_t cells = nodes * (size_t)pow((double)across->count, (double)dimension - 1);
  double *all = gkl_doubles(context, cells, dimension), *weight = gkl_doubles(context, cells, 1);
  size_t count = 0, digit[GKL_MOST_PREDICTORS] = {0};
  for (size_t cell = 0; cell < cells; cell++) {
    weight[count] = 1;
    for (size_t a = 0; a < dimension; a++) {
      all[count + a * cells] = (a ? across : &line)->node[digit[a]];
      weight[count] *= (a ? across : &line)->weight[digit[a]];
    }
    count += weight[count] > LEAST_WEIGHT;
    for (size_t a = 0; a < dimension && ++digit[a] == (a ? across->count : nodes); a++)
      digit[a] = 0;
  }
  for (size_t a = 1; a < dimension; a++)
    memmove(all + a * count, all + a * cells, count * sizeof *all);
  standardise(context, dimension, count, all, weight);
  return (gkl_cubature_rule){count, PRODUCTS[k].reach, USUAL_ERROR, all, weight};
}

/* Moved to the middles of their cells, the first 2^k points are even along every axis. */
gkl_cubature_rule gkl_quasi_random_rule(gkl_context *context, size_t dimension, size_t count) {
  const size_t half = count / 2;
  double *node = gkl_doubles(context, count, dimension), *weight = gkl_doubles(context, count, 1);
  const gkl_mark mark = gkl_mark_now(context);
  const double *point = gkl_sobol_points(context, dimension, half);
  double *score = gkl_doubles(context, half, 1);
  for (size_t i = 0; i < half; i++)
    score[i] = gsl_cdf_ugaussian_Pinv(((double)i + 0.5) / (double)half);
  for (size_t i = 0; i < half; i++, point += dimension) {
    for (size_t a = 0; a < dimension; a++) {
      /* A digital shift, so that no point lies in a corner of the cube. */
      const size_t shift = (size_t)(fmod(0.6180339887 * (double)(a + 1), 1) * (double)half);
      node[2 * i + a * count] = score[(size_t)(point[a] * (double)half) ^ shift];
      node[2 * i + 1 + a * count] = -node[2 * i + a * count];
    }
  }
  gkl_fill(weight, count, 1);
  standardise(context, dimension, count, node, weight);
  gkl_release(context, mark);
  return (gkl_cubature_rule){count, INFINITY, USUAL_ERROR, node, weight};
}

gkl_cubature gkl_new_cubature(gkl_context *context, size_t dimension) {
  gkl_ladder self = {0}, thin = {0};
  self.rule[self.count++] = axes_rule(context, dimension);
  if (dimension <= MOST_FIFTH_DEGREE)
    self.rule[self.count++] = fifth_degree_rule(context, dimension);
  const double most = dimension <= 3 ? MOST_PRODUCT_NODES : MOST_NODES_PAST_THREE;
  for (size_t k = 0; k < sizeof PRODUCTS / sizeof *PRODUCTS; k++) {
    const double cells = pow((double)PRODUCTS[k].nodes, (double)dimension);
    if (cells <= most) self.rule[self.count++] = product_rule(context, dimension, k, false);
    if (dimension > 1 && dimension <= GKL_MOST_THIN)
      thin.rule[thin.count++] = product_rule(context, dimension, k, true);
  }
  if (dimension > 4) {
    self.rule[self.count] = gkl_quasi_random_rule(context, dimension, FEW_POINTS);
    self.rule[self.count++].reach = FEW_POINTS_REACH;
  }
  if (dimension > 3)
    self.rule[self.count++] = gkl_quasi_random_rule(context, dimension, MANY_POINTS);
  return (gkl_cubature){self, thin};
}

const gkl_cubature_rule *gkl_rule_for(const gkl_ladder *ladder, double need) {
  const gkl_cubature_rule *rule = ladder->rule;
  while (rule + 1 < ladder->rule + ladder->count && !(need <= rule->reach)) rule++;
  return rule;
}
