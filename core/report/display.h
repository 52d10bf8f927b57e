/* What the summaries and plots of every kind of fit share. */
#ifndef GKL_REPORT_DISPLAY_H
#define GKL_REPORT_DISPLAY_H

#include "base/arguments.h"
#include "posterior/posterior.h"

const char *gkl_family_label(gkl_context *context, const gkl_likelihood *family);
/* What an exponentiated coefficient is called, such as "odds ratio". */
const char *gkl_ratio_name(const gkl_posterior *posterior);

/* Rows are a list of the arguments that describe them to `predict`. */
typedef struct {
  const gkl_value *(*predict)(gkl_context *context, const gkl_value *arguments);
  const gkl_block *block;
  const gkl_value *grid; /* the rows of the curve */
  const gkl_value *held; /* the fit's own rows, with their other variables as on the curve */
} gkl_band_rows;
/* The list for rows that are only a matrix. */
const gkl_value *gkl_rows_of_matrix(gkl_context *context, const gkl_value *matrix);

/* A curve with its band, at the mean offset and precision, and the data that it describes.
 *
 * `y` has the responses, as shares of their trials. Each is moved by the change in eta from its own
 * row to its held one, or is missing if its family's responses cannot be moved. Without held rows,
 * all are missing. `scale` is "y", or "eta" for a family with no response scale. */
typedef struct {
  const gkl_value *fit, *credible, *predictive; /* the last may be NULL */
  const char *points;                           /* their legend; "" if there are none */
} gkl_band_curves;
gkl_band_curves gkl_draw_band(gkl_context *context, const gkl_value *arguments, gkl_band_rows rows,
                              bool wants_predictive, gkl_value *result);

#endif
