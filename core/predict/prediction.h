/* From marginals to predictions, for any kind of model. */
#ifndef GKL_PREDICT_PREDICTION_H
#define GKL_PREDICT_PREDICTION_H

#include "base/arguments.h"
#include "predict/observation.h"

typedef enum { GKL_PREDICT_LINK, GKL_PREDICT_RESPONSE, GKL_PREDICT_OBSERVATION } gkl_predicted;
#define GKL_PREDICTED_NAMES "link response observation"

typedef struct {
  gkl_predicted type;
  bool bounds_observation; /* the interval is for a new observation */
  double tail;             /* the probability beyond each bound */
  const double *weights;   /* trials or precisions, per row; NULL if all are 1 */
  size_t rows;
  double *fit, *se, *bounds; /* the last two are NULL unless asked for */
  gkl_value *result;         /* a list of those three; `bounds` is rows by 2 */
  gkl_noise_tables *tables;
} gkl_prediction;

/* Reads `type`, `interval`, `level`, `se`, `trials` and `weights`, and makes room for the results.
 */
gkl_prediction gkl_new_prediction(gkl_context *context, const gkl_value *arguments,
                                  const gkl_likelihood *likelihood, size_t rows);

/* Fills the rows from `first`. Call it once for all rows, or for one run of them after another. A
 * row whose mean is NaN gets missing results. */
void gkl_predict_rows(gkl_context *context, const gkl_prediction *prediction,
                      const gkl_marginals *marginals, size_t first);

/* Turns the mean responses in `residual` into residuals of the argument `type`. */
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
/* Refuses a family that does not say how its responses are distributed. */
void gkl_require_observations(gkl_context *context, const gkl_likelihood *likelihood);

#endif
