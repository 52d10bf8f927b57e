/* The search for one quantile of a new observation, which observation.c and noise_tables.c share.
 */
#ifndef GKL_PREDICT_QUANTILE_SEARCH_H
#define GKL_PREDICT_QUANTILE_SEARCH_H

#include "predict/cdf_surface.h"
#include "predict/count_sums.h"
#include "predict/observation.h"

#include <gsl/gsl_integration.h>

enum { GKL_CDF_RULES = 6, GKL_NOISE_POINTS = 1025 };

struct gkl_noise_tables {
  bool is_filled;
  gkl_cdf_patches patches[2]; /* for each bound */
  double cdf[GKL_PATCH_NODES][GKL_NOISE_POINTS];
};

struct gkl_quantile_search {
  const gkl_marginals *marginals;
  gkl_likelihood typical; /* at the middle node */
  bool is_discrete;
  double tail, score;
  gkl_normal_rule rules[GKL_CDF_RULES];
  gsl_integration_workspace *workspace;
  double *room; /* for sums of counts, or for surfaces */
  const gkl_noise_tables *tables;
  /* The row at hand. */
  size_t row;
  double trials, precision, steepness;
  /* The integrand at hand. */
  gkl_likelihood likelihood;
  const double *table;
  double x, mean, sd, noise, weight;
};

double gkl_noise_scale(const gkl_likelihood *likelihood);
double gkl_noise_steepness(const gkl_likelihood *likelihood);
void gkl_tabulate_noise(const gkl_likelihood *likelihood, double *table);

size_t gkl_rule_for(const gkl_quantile_search *self, double reach);
void gkl_choose_node(gkl_quantile_search *self, size_t node);
double gkl_node_cdf(gkl_quantile_search *self, double x, double mean, double variance);
double gkl_find_quantile(gkl_quantile_search *self, double side, double x, double *run);

#endif
