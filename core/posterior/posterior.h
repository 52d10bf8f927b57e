/* A fitted linear model: a mixture of Gaussians, one for each node of the hyperparameters and each
 * mode, over the coefficients of the centred design. With one hyperparameter the nodes are in
 * rising theta, whatever their modes; with more they have no order. */
#ifndef GKL_POSTERIOR_POSTERIOR_H
#define GKL_POSTERIOR_POSTERIOR_H

#include "forms/factor.h"
#include "inference/control.h"
#include "model/layout.h"
#include "model/prior.h"
#include "model/terms.h"
#include "posterior/sample.h"

/* A distribution by its cdf at `count` rising values. */
typedef struct {
  size_t count;
  const double *value, *cdf;
} gkl_cdf_table;

typedef struct {
  gkl_hyperparameter about; /* its names, `power` and `prior` */
  const double *at_nodes;
  gkl_cdf_table marginal;
} gkl_hyper_posterior;

/* The coefficients that have the default prior of a GLM, which glm_prior.h describes. */
typedef struct {
  size_t count, *columns;
  bool is_joint;
  double centre, sd, widening;
} gkl_default_prior;

/* What the method "auto" did about the shape of the posterior. */
#define GKL_REMEDY_NAMES "unjudged exact gaussian sample ep failed factorised"
typedef enum {
  GKL_NOT_JUDGED,
  GKL_GAUSSIAN_EXACT,
  GKL_GAUSSIAN_ENOUGH,
  GKL_SAMPLED,
  GKL_PROPAGATED,
  GKL_NO_REMEDY,
  GKL_FACTORISED
} gkl_remedy;

typedef struct {
  gkl_remedy remedy;
  double error;     /* of the Gaussian's interval ends, in sds, as it was foreseen */
  double effective; /* the size of the sample */
  bool is_calibrated;
} gkl_correction;

typedef struct gkl_posterior {
  size_t size, count;
  const double *weight;          /* per node */
  const double *mean;            /* size by count */
  const gkl_factor **factor;     /* per node */
  const gkl_node_sample *sample; /* per node; NULL if they are Gaussian */
  /* Per node: the mode of the coefficients that it belongs to, from 0 for the heaviest. NULL if
   * there is one. Modes on disjoint ranges of theta count as one. */
  const size_t *mode;
  /* Like `mean`, or NULL: each coefficient's variance and skewness after the correction of group
   * effects, which has already moved `mean`. A variance is NaN where the factor's own stands. */
  const double *effect_variance, *effect_skewness;
  gkl_correction correction;
  const struct gkl_posterior *uncorrected; /* NULL unless the nodes were changed */
  gkl_model *model;                        /* NULL in a fit that was read from its record */
  /* The columns' means, or NULL. The intercept that users see is w_0 - centre' w. */
  const double *centre;
  bool adds_intercept;
  /* NULL unless the rows have several linear predictors. Its parts then hold their own centres. */
  const gkl_layout *layout;
  size_t hyper_count;
  const gkl_hyper_posterior *hyper; /* in the order of the model's */

  gkl_terms terms;
  /* These three, and `prior`, cover the population-level coefficients. */
  const char *const *names;
  const double *overall_mean, *overall_sd; /* of the coefficients that users see */
  double log_evidence;                     /* NaN under a flat prior */
  bool converged;
  size_t iterations, trace_length;
  const double *trace; /* the bound at each iteration; NULL unless by KL with one node */
  double ep_power, observations;

  gkl_settings settings;
  gkl_prior prior;
  gkl_default_prior default_prior;
  bool has_likelihood;       /* false for gkl_latent */
  gkl_likelihood likelihood; /* its `aux` is NaN if that was integrated out */
  const char *aux_name;      /* that of the unknown spread, or else of the first block; or NULL */
  double known_aux;          /* NaN unless that `aux` is known */
  bool has_offset, has_weights; /* whether new rows need them */
} gkl_posterior;

/* The number of coefficients before those of the smooths and the groups. */
static inline size_t gkl_population_size(const gkl_posterior *posterior) {
  return posterior->size - posterior->terms.size;
}

/* The fit that the method itself gave, whose nodes are the ones that match the sites. */
static inline const gkl_posterior *gkl_uncorrected(const gkl_posterior *posterior) {
  return posterior->uncorrected ? posterior->uncorrected : posterior;
}

/* All of F, with S = F F'; and the full factor that has such a root. */
double *gkl_square_root(gkl_context *context, const gkl_factor *factor);
const gkl_factor *gkl_factor_from_square_root(gkl_context *context, size_t size,
                                              const double *root);
/* The Gaussians without their smooths and effects, but with all the hyperparameters. NULL unless
 * their factors are sparse, and give that covariance a Cholesky factor. */
const gkl_posterior *gkl_population_marginal(gkl_context *context, const gkl_posterior *posterior);

/* The family's `aux`, if it was integrated out; otherwise NULL. */
const gkl_hyper_posterior *gkl_unknown_aux(const gkl_posterior *posterior);
/* The same for the `aux` and for the `shape` of a block of rows. */
const gkl_hyper_posterior *gkl_aux_of(const gkl_posterior *posterior, const gkl_block *block);
const gkl_hyper_posterior *gkl_shape_of(const gkl_posterior *posterior, const gkl_block *block);
/* The sds and correlations of a group term. */
const gkl_hyper_posterior *gkl_group_hyper(const gkl_posterior *posterior, size_t group);
/* The Cholesky factor of its covariance at a node. */
void gkl_node_group_root(const gkl_posterior *posterior, size_t group, size_t node, double *root);
/* Flags each node at which some hyperparameter is at its least or its most. */
const bool *gkl_outer_nodes(gkl_context *context, const gkl_posterior *posterior);
/* Gives the model's hyperparameters their values at a node, and assembles its prior. */
void gkl_move_to_node(const gkl_posterior *posterior, size_t node, gkl_model *model);

/* The mean and variance of each coefficient as users see it, under one node. */
void gkl_node_moments(gkl_context *context, const gkl_posterior *posterior, size_t node,
                      double *mean, double *variance);
/* The mixture's mean of the coefficients of the centred design. */
double *gkl_mixture_mean(gkl_context *context, const gkl_posterior *posterior);
/* Sets `overall_mean` and `overall_sd`. */
void gkl_find_overall_moments(gkl_context *context, gkl_posterior *posterior);
/* Turns `count` vectors of coefficients into those that users see. */
void gkl_uncentre(const gkl_posterior *posterior, size_t count, double *coefficients);
/* The intercepts that this changes, and their entries in the variances of all the coefficients. */
size_t gkl_centred_count(const gkl_posterior *posterior);
gkl_intercept gkl_centred_intercept(const gkl_posterior *posterior, size_t k);
void gkl_intercept_variances(gkl_context *context, const gkl_posterior *posterior,
                             const gkl_factor *factor, double *variance);

#endif
