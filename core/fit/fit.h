/* Fitting a model, and the record that a fit is saved as. docs/fit-format.md lists its fields. */
#ifndef GKL_FIT_FIT_H
#define GKL_FIT_FIT_H

#include "model/assemble.h"
#include "fit/defaults.h"

enum { GKL_FORMAT = 2 };

#define GKL_COVARIANCE_NAMES "full diagonal banded chevron"
typedef enum { GKL_FULL, GKL_DIAGONAL, GKL_BANDED, GKL_CHEVRON } gkl_covariance;

typedef struct {
  gkl_control control;
  gkl_covariance covariance;
  size_t width; /* 0 unless banded or chevron */
} gkl_settings;

/* Reads `method`, `control`, `covariance` and `width`. */
gkl_settings gkl_read_settings(gkl_context *context, const gkl_value *arguments);

/* Refuses, before any long work, a `covariance` that would be wrong for these data, or would not
 * fit in memory. */
void gkl_require_form(gkl_context *context, const gkl_block *data, size_t count,
                      const gkl_settings *settings);
/* The best form for this model under these settings. */
gkl_form *gkl_new_form(gkl_context *context, gkl_model *model, const gkl_settings *settings);

/* Refuses a model whose flat priors leave the posterior improper. `form` is a spare one for the
 * model of gkl_flat_check_model, which is NULL if there is nothing to check. */
gkl_model *gkl_flat_check_model(gkl_context *context, const gkl_model *model,
                                const gkl_prior *prior);
void gkl_check_proper(gkl_form *form);
/* The same for a structured covariance, collinear columns included. */
void gkl_check_flat_columns(gkl_context *context, const gkl_model *model);

/* The names of the coefficients: the argument `names`, or x1, x2 and so on, after any added
 * intercept. */
const gkl_value *gkl_read_names(gkl_context *context, const gkl_value *arguments, size_t size,
                                bool adds_intercept);

/* Fits the form's model, and returns the record, less the data. */
gkl_value *gkl_fit_form(gkl_form *form, const gkl_settings *settings, const gkl_prior *prior,
                        gkl_spread_prior spread_prior, const gkl_value *names);

/* The whole job, with the settings and `prior_spread` read from the arguments. `scale` is that of
 * the response, or NULL to take it from the rows. */
gkl_value *gkl_fit_blocks(gkl_context *context, const gkl_value *arguments, const gkl_block *blocks,
                          size_t count, const gkl_prior *prior, const gkl_value *names,
                          const gkl_y_scale *scale);

#endif
