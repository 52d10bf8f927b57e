/* Reading a saved fit. Everything is checked, since a user may have changed it. */
#ifndef GKL_POSTERIOR_POSTERIOR_H
#define GKL_POSTERIOR_POSTERIOR_H

#include "forms/factor.h"
#include "fit/fit.h"
#include "record/layout.h"

/* A mixture of Gaussians, one for each node of `aux`, over the coefficients of the centred design.
 */
typedef struct {
  size_t size, count;
  const double *weight, *aux; /* per node */
  const double *mean;         /* size by count */
  const gkl_factor **factor;  /* per node */
  /* The columns' means, or NULL. The intercept that users see is w_0 - centre' w. */
  const double *centre;
  bool adds_intercept;
  bool has_likelihood;       /* false for gkl_latent */
  gkl_likelihood likelihood; /* its `aux` is NaN if that was integrated out */
  bool is_spread_unknown;
  double spread_rate;
  gkl_settings settings;
  gkl_prior prior;
  const gkl_value *names;
} gkl_posterior;

/* For any kind of fit: checks its `kind`, its `format` and its layout. */
void gkl_check_fit_kind(gkl_context *context, const gkl_value *fit, const char *wanted,
                        const char *makers);

/* From the argument `fit`. */
gkl_posterior gkl_read_posterior(gkl_context *context, const gkl_value *arguments);
/* From a fit that is already at hand. */
gkl_posterior gkl_posterior_of(gkl_context *context, const gkl_value *fit);

/* The model that was fitted, from the data that the fit holds. Fails if it holds none. */
gkl_model *gkl_model_of(gkl_context *context, const gkl_value *fit, const gkl_posterior *posterior);

/* New rows for the fit, as the columns were given to it; centred like them. */
gkl_design gkl_read_rows(gkl_context *context, const gkl_value *list, const char *name,
                         const gkl_posterior *posterior);

/* The mean and variance of each coefficient as users see it, under one node. */
void gkl_node_moments(gkl_context *context, const gkl_posterior *posterior, size_t node,
                      double *mean, double *variance);
/* Turns `count` vectors of coefficients into those that users see. */
void gkl_uncentre(const gkl_posterior *posterior, size_t count, double *coefficients);

/* A quantile of `aux`, from the fit's `aux_posterior`. */
double gkl_aux_quantile(gkl_context *context, const gkl_value *fit, double probability);

#endif
