/* Each hyperparameter's marginal is taken along the line of the others' conditional means. For one,
 * that is the whole integral. For more, those marginals and the correlations at the mode make a
 * Gaussian copula q, and p / q is integrated over q by a central composite design. The copula gives
 * the design the skew of each marginal. */
#include "hyper/integral.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <gsl/gsl_cdf.h>

/* The design's radius, in units of sqrt(d). Any value above 1 gives the centre a positive weight.
 */
static const double RADIUS = 1.1;

/* Whether some three or fewer of the columns multiply to this one. */
static bool is_aliased(const size_t *columns, size_t count, size_t column) {
  for (size_t a = 0; a < count; a++)
    for (size_t b = 0; b <= a; b++) {
      if ((columns[a] ^ columns[b]) == column) return true;
      for (size_t c = 0; c <= b; c++)
        if ((columns[a] ^ columns[b] ^ columns[c]) == column) return true;
    }
  return false;
}

/* Standard normal points: the centre, two on each axis, and the corners of a fractional factorial
 * of resolution V, whose columns are Walsh functions. */
static double *composite_design(gkl_context *context, size_t d, size_t *count) {
  size_t *columns = gkl_alloc(context, d, sizeof *columns), corners = 1;
  for (size_t k = 0, column = 1; k < d; k++) {
    while (is_aliased(columns, k, column)) column++;
    columns[k] = column;
    while (corners <= column) corners *= 2;
  }
  double *z = gkl_zeros(context, d, *count = 1 + 2 * d + corners);
  for (size_t k = 0; k < d; k++) {
    z[k + (1 + 2 * k) * d] = RADIUS * sqrt((double)d);
    z[k + (2 + 2 * k) * d] = -RADIUS * sqrt((double)d);
    for (size_t c = 0; c < corners; c++)
      z[k + (1 + 2 * d + c) * d] = __builtin_parityll(c & columns[k]) ? -RADIUS : RADIUS;
  }
  return z;
}

/* `root` is the Cholesky factor of the correlations. */
static void fit_design(const gkl_line *lines, const double *root, gkl_integral *integral) {
  const gkl_integrand *integrand = lines->integrand;
  const size_t d = integrand->count;
  const double *z = composite_design(integrand->context, d, &integral->count),
               shell = 1 / (RADIUS * RADIUS);
  integral->nodes = gkl_alloc(integrand->context, integral->count, sizeof *integral->nodes);
  for (size_t n = 0; n < integral->count; n++, z += d) {
    gkl_node *node = &integral->nodes[n];
    *node = (gkl_node){gkl_copy(integrand->context, z, d),
                       .weight = n == 0 ? 1 - shell : shell / (double)(integral->count - 1)};
    gkl_trmm('L', 'N', d, 1, root, d, node->theta, d);
    double log_q = 0.5 * (gkl_dot(d, node->theta, node->theta) - gkl_dot(d, z, z) -
                          gkl_log_determinant(d, root));
    for (size_t k = 0; k < d; k++) {
      const double rising = integrand->hyper[k].power < 0 ? -node->theta[k] : node->theta[k];
      double log_marginal;
      node->theta[k] = gkl_line_quantile(&lines[k], gsl_cdf_ugaussian_P(rising), &log_marginal);
      log_q += log_marginal;
    }
    integrand->fit(lines->data, node, 1);
    node->log_density -= log_q;
    integral->converged = integral->converged && node->converged;
  }
  integral->log_mass = gkl_weigh_nodes(integral->count, integral->nodes);
}

gkl_integral gkl_integrate(const gkl_integrand *integrand, void *data, const double *mode,
                           const double *information) {
  gkl_context *context = integrand->context;
  const size_t d = integrand->count;
  double *cov = gkl_copy(context, information, d * d), *directions = gkl_zeros(context, d, d);
  const bool is_definite = gkl_cholesky(d, cov);
  if (is_definite) gkl_invert_cholesky(d, cov);
  for (size_t k = 0; !is_definite && k < d * d; k++)
    cov[k] = k % (d + 1) ? 0 : GKL_WIDEST_SD * GKL_WIDEST_SD;
  gkl_line *lines = gkl_alloc(context, d, sizeof *lines);
  gkl_integral integral = {.converged = true,
                           .marginals = gkl_alloc(context, d, sizeof(gkl_cdf_table))};
  double *root = gkl_doubles(context, d, d);
  for (size_t j = 0; j < d; j++) {
    const double variance = cov[j + j * d];
    for (size_t i = 0; i < d; i++) {
      directions[i + j * d] = cov[i + j * d] / variance;
      root[i + j * d] = cov[i + j * d] / sqrt(variance * cov[i + i * d]);
    }
    lines[j] = (gkl_line){integrand,
                          data,
                          j,
                          mode,
                          directions + j * d,
                          mode[j],
                          .sd = gkl_min(sqrt(variance), GKL_WIDEST_SD)};
    gkl_integrate_line(&lines[j]);
    integral.marginals[j] = (gkl_cdf_table){GKL_LINE_TABLE, lines[j].values, lines[j].cdf};
    integral.converged = integral.converged && lines[j].converged;
  }
  if (d == 1)
    return (gkl_integral){lines->count, lines->nodes, lines->log_mass, lines->converged,
                          integral.marginals};
  if (!gkl_cholesky(d, root))
    gkl_fail(context, GKL_NUMERIC, "", "The data cannot tell the hyperparameters apart.");
  fit_design(lines, root, &integral);
  return integral;
}
