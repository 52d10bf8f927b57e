/* The posterior of one number. Summaries, intervals and plots read it through these functions
 * alone. Those that take no context are safe in parallel tasks. */
#ifndef GKL_POSTERIOR_MARGINAL_H
#define GKL_POSTERIOR_MARGINAL_H

#include "posterior/posterior.h"

typedef struct {
  size_t count, stride; /* component k has mean[k * stride] and variance[k * stride] */
  const double *weight, *mean, *variance;
} gkl_normal_mixture;

/* A mixture of normals, unless its table has a count. Between a table's values the cdf is linear in
 * x, or in log x if it `is_logarithmic`. */
typedef struct {
  gkl_normal_mixture mixture;
  gkl_cdf_table table;
  bool is_logarithmic;
} gkl_marginal;

/* One for each coefficient from `first` up to `end`, as users see it; and for the population's. */
const gkl_marginal *gkl_marginals_between(gkl_context *context, const gkl_posterior *posterior,
                                          size_t first, size_t end);
const gkl_marginal *gkl_coefficient_marginals(gkl_context *context, const gkl_posterior *posterior);
gkl_marginal gkl_hyper_marginal(const gkl_hyper_posterior *hyper);

typedef struct {
  double mean, variance;
} gkl_marginal_moments;

gkl_marginal_moments gkl_moments_of(const gkl_marginal *marginal);
double gkl_marginal_density(const gkl_marginal *marginal, double x);
double gkl_marginal_cdf(const gkl_marginal *marginal, double x);
double gkl_marginal_quantile(const gkl_marginal *marginal, double probability);
/* The quantiles that leave `tail` below and above, both to full accuracy however small it is. */
void gkl_marginal_interval(const gkl_marginal *marginal, double tail, double *lower, double *upper);
/* That of gkl_hyper_marginal. */
double gkl_hyper_quantile(const gkl_hyper_posterior *hyper, double probability);

#endif
