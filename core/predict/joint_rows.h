/* Rows of a model with several predictors: their marginals, and what can be asked of them. */
#ifndef GKL_PREDICT_JOINT_ROWS_H
#define GKL_PREDICT_JOINT_ROWS_H

#include "model/predictors.h"
#include "posterior/posterior.h"

typedef struct {
  gkl_joint_rows rows; /* `y` may be NULL; a weight may be NaN, if it is missing */
  size_t count;
  const gkl_group_rows *groups; /* for each term, if some levels may be new; or NULL */
  const bool *is_missing;       /* NULL if no row has a missing value */
} gkl_joint_query;

#define GKL_QUANTITY_NAMES "link response observation conditional zero spread"
typedef enum {
  GKL_OF_LINK,
  GKL_OF_RESPONSE,
  GKL_OF_OBSERVATION,
  GKL_OF_CONDITIONAL, /* the mean of a row that is not an extra zero */
  GKL_OF_ZERO,
  GKL_OF_SPREAD,
  GKL_OF_NOISE, /* the variance of an observation */
  GKL_OF_LOG_LIK,
  GKL_OF_BELOW, /* P(Y < y) */
  GKL_OF_UP_TO  /* P(Y <= y) */
} gkl_quantity;

/* How many numbers a row has of it. */
size_t gkl_quantity_columns(const gkl_layout *layout, gkl_quantity quantity);

/* At most GKL_SITE_BLOCK values of the predictors, whose runs lie that far apart, as do those of
 * `out`. An observation stands for its mean. An ordinal model's response is the probability of y.
 */
void gkl_quantity_at(const gkl_joint_likelihood *likelihood, gkl_quantity quantity,
                     gkl_response rows, const double *eta, double *out);
/* Of a count or a number: P(Y <= y), and a draw, at the i-th of those values. */
double gkl_joint_cdf(const gkl_joint_likelihood *likelihood, double y, double weight,
                     const double *eta, size_t i);
double gkl_joint_draw(const gkl_joint_likelihood *likelihood, gsl_rng *random, double weight,
                      const double *eta, size_t i);

/* The marginals of a run of sites, under each node. */
typedef struct {
  size_t first, count;
  const gkl_joint_marginals *node;
  /* Of a sampled posterior: each predictor's product with gkl_all_directions, sites by columns. */
  const double *const *loadings;
} gkl_run_marginals;
/* The covariances are 0 unless asked for. The caller releases the memory. */
gkl_run_marginals gkl_marginals_of_run(gkl_context *context, const gkl_posterior *posterior,
                                       const gkl_predictors *sites, const gkl_group_rows *groups,
                                       size_t first, size_t count, bool with_covariances);
gkl_joint_likelihood gkl_likelihood_at_node(const gkl_posterior *posterior,
                                            const gkl_predictors *sites, size_t node);

/* Arrays for `count` copies of one row. */
typedef struct {
  _Alignas(64) double y[GKL_SITE_BLOCK], weights[GKL_SITE_BLOCK];
  gkl_censoring censoring[GKL_SITE_BLOCK];
} gkl_copies;
gkl_response gkl_copies_of_row(gkl_response rows, size_t row, size_t count, gkl_copies *room);

#endif
