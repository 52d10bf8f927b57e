/* The words for a fit's priors. */
#ifndef GKL_REPORT_PRIORS_H
#define GKL_REPORT_PRIORS_H

#include "base/arguments.h"
#include "posterior/posterior.h"

/* Such as "normal(0, 2.5)", for each population-level coefficient. */
const gkl_value *gkl_prior_labels(gkl_context *context, const gkl_prior *prior);
/* Such as "sd of Days by Subject", and the prior, of a hyperparameter. */
const char *gkl_hyper_label(gkl_context *context, const gkl_hyperparameter *about);
const char *gkl_hyper_prior_label(gkl_context *context, const gkl_posterior *posterior,
                                  size_t index);
/* Appends up to four lines on how to read the coefficients' priors. */
void gkl_add_prior_notes(gkl_context *context, const gkl_posterior *posterior, gkl_value *lines);

/* Refuses a fit whose prior has parts that gkl_draw_prior does not see. */
void gkl_require_drawable_prior(gkl_context *context, const gkl_value *fit,
                                const gkl_posterior *posterior);

#endif
