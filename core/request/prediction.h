/* Reading what is to be predicted, for any kind of model. */
#ifndef GKL_REQUEST_PREDICTION_H
#define GKL_REQUEST_PREDICTION_H

#include "base/arguments.h"
#include "predict/prediction.h"

/* Reads `type`, `interval`, `level`, `se`, `trials` and `weights`, and makes room for the results
 * in `result`, a list of `fit`, `se` and `bounds`. */
gkl_prediction gkl_new_prediction(gkl_context *context, const gkl_value *arguments,
                                  const gkl_likelihood *likelihood, size_t rows);

/* gkl_find_residuals, of the argument `type`. */
void gkl_residuals(gkl_context *context, const gkl_value *arguments,
                   const gkl_likelihood *likelihood, gkl_response response, const double *frequency,
                   double *residual);

/* The probability beyond each end of a central interval, from the argument `level`. */
double gkl_read_tail(gkl_context *context, const gkl_value *arguments);
/* The argument `trials` of the binomial, or `weights` of a family with precisions. NULL if it is
 * absent, which is an error if it `is_needed` for the `newdata` of a `fit` that had them. A missing
 * value, or a precision of 0, becomes NaN. */
const double *gkl_read_row_weights(gkl_context *context, const gkl_value *arguments,
                                   const gkl_likelihood *likelihood, size_t rows, bool is_needed);

#endif
