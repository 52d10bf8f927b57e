/* Survival curves and quantiles of a continuous response, with their credible intervals. */
#ifndef GKL_PREDICT_SURVIVAL_H
#define GKL_PREDICT_SURVIVAL_H

#include "posterior/marginals.h"
#include "predict/joint_rows.h"

typedef struct {
  bool of_quantiles;
  size_t rows, count;
  const double *at; /* `count` times, or probabilities */
  double tail;
  /* The variance of log(aux) that the nodes do not show, as when there is only one. */
  double unseen_variance;
  /* Rows by `count`. The estimate is the posterior mean of P(Y > time), or the posterior median of
   * a quantile. */
  double *fit, *lower, *upper;
} gkl_survival;

/* Fills the rows from `first`. `weights` are the precisions of the marginals' rows, or NULL. */
void gkl_survival_rows(gkl_context *context, const gkl_survival *survival,
                       const gkl_marginals *marginals, const double *weights, size_t first);

/* The posterior mean of P(Y > time) for `count` rows from `first`, at most GKL_SURVIVAL_ROWS. It is
 * NaN for a missing row. */
enum { GKL_SURVIVAL_ROWS = 128 };
void gkl_mean_survival(const gkl_marginals *marginals, const double *weights, size_t first,
                       size_t count, double time, double *out);

/* All the rows of a model whose spread has a predictor. */
void gkl_joint_survival(gkl_context *context, const gkl_survival *survival,
                        const gkl_posterior *posterior, const gkl_joint_query *query);
/* P(Y > at), or the quantile at that probability, for `count` known values of eta and `aux`. */
void gkl_survival_at_points(gkl_likelihood likelihood, bool of_quantiles, double at, size_t count,
                            const double *eta, const double *aux, double *out);

#endif
