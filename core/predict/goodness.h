/* How well a block of rows is described at given values of eta, for any kind of model. */
#ifndef GKL_PREDICT_GOODNESS_H
#define GKL_PREDICT_GOODNESS_H

#include "model/model.h"

/* The sum by frequency. If `is_profiled`, the block's `aux` is only a start, and the sum is at the
 * value that maximises it. */
double gkl_log_likelihood(gkl_context *context, const gkl_block *block, const double *eta,
                          bool is_profiled);

/* Of a probability drawn uniformly between these two. */
double gkl_normal_score(gkl_context *context, double below, double up_to);
/* The normal score of a row's response under its family's cdf. That of a count or a censored row is
 * drawn at random from its range of the cdf (Dunn and Smyth, 1996). */
double gkl_quantile_residual(gkl_context *context, const gkl_block *block, size_t row, double eta);

/* Pearson's statistic for Poisson or binomial counts, and its variance if that family is right.
 * Rows of one trial say nothing of dispersion, and are left out. */
typedef struct {
  double statistic, variance, count;
} gkl_pearson;
gkl_pearson gkl_pearson_statistic(const gkl_block *block, const double *eta);

/* For each of `draws` sets of mean responses, the rows of `mean`: the variance of those means, over
 * that plus the variance of their residuals (Gelman, Goodrich, Gabry and Vehtari, 2019). */
void gkl_bayes_r2(gkl_context *context, const gkl_block *block, size_t draws, const double *mean,
                  double *r2);
/* 1 - RSS / TSS, or NaN if the responses are all equal. `rmse` gets the root mean square residual.
 */
double gkl_explained_share(const gkl_block *block, const double *mean, double *rmse);

/* Running sums over draws of each row's log-likelihood, for WAIC (Watanabe, 2010). */
typedef struct {
  size_t rows, draws;
  double *top, *scaled;   /* the sum of the likelihoods is exp(top) scaled */
  double *mean, *squares; /* of their logarithms, and about that mean */
} gkl_waic_sums;
gkl_waic_sums gkl_new_waic_sums(gkl_context *context, size_t rows);
/* `log_lik` has a row for each draw. */
void gkl_add_waic_draws(gkl_waic_sums *sums, size_t draws, const double *log_lik);
void gkl_waic_terms(const gkl_waic_sums *sums, double *elpd, double *penalty);

#endif
