/* An unknown of a model that is not a coefficient. */
#ifndef GKL_MODEL_HYPERPARAMETER_H
#define GKL_MODEL_HYPERPARAMETER_H

#include "base/context.h"

#define GKL_HYPERPRIOR_NAMES "exponential normal laplace student flat"
typedef enum {
  GKL_EXPONENTIAL,
  GKL_CUT_NORMAL,
  GKL_CUT_LAPLACE,
  GKL_CUT_STUDENT,
  GKL_CUT_FLAT,
  GKL_PARTIAL_CORRELATION,
  GKL_LOG_NORMAL /* normal in theta; flat in theta if its rate is 0 */
} gkl_hyperprior_kind;

/* A prior on exp(theta), cut to the positive half. An exponential one needs only its rate. */
typedef struct {
  double rate; /* of the other kinds, 1 / scale */
  gkl_hyperprior_kind kind;
  double location, scale, df;
  double log_constant; /* which normalises the half; 0 if it is flat */
} gkl_hyperprior;

/* For theta = atanh(r), where r has a density in proportion to (1 - r^2)^(shape - 1). Under
 * LKJ(eta) in d dimensions, the partial correlations given k others are independent, with
 * shape = eta + (d - 2 - k) / 2 (Lewandowski, Kurowicka and Joe, 2009). It is kept in `df`. */
gkl_hyperprior gkl_partial_correlation_prior(double shape);
/* Of the kinds that are cut. */
gkl_hyperprior gkl_cut_prior(gkl_hyperprior_kind kind, double location, double scale, double df);
/* The log density of theta. */
double gkl_log_hyperprior(gkl_hyperprior prior, double theta);
/* Its slope. `curvature` gets minus its second derivative, or a positive stand-in where that is not
 * positive or does not exist. */
double gkl_hyperprior_slope(gkl_hyperprior prior, double theta, double *curvature);
/* Such as "half-cauchy(0, 2.5)", "normal(3, 1) cut at 0" or "exponential(rate 2)". */
const char *gkl_hyperprior_label(gkl_context *context, gkl_hyperprior prior);

/* It is searched and integrated over as theta, which ranges over the whole line. Its value, as the
 * model and its users see it, is exp(power theta), or theta itself if the power is 0. */
typedef struct {
  const char *group, *name, *term; /* the first and last are "" for a family's own */
  double power;
  gkl_hyperprior prior;
  double start, least, most; /* of theta */
  double *value;             /* where the model keeps it */
  bool is_free;
  double given; /* its value, unless it is free */
} gkl_hyperparameter;

/* Without bounds. It is free if `value` holds NaN. */
gkl_hyperparameter gkl_new_hyperparameter(const char *group, const char *name, double power,
                                          double *value);
double gkl_given_theta(const gkl_hyperparameter *hyper);
/* Exact at the given theta. */
double gkl_hyper_value(const gkl_hyperparameter *hyper, double theta);

#endif
