/* From marginals to predictions and residuals, for any kind of model. */
#ifndef GKL_PREDICT_PREDICTION_H
#define GKL_PREDICT_PREDICTION_H

#include "posterior/marginals.h"

typedef enum { GKL_PREDICT_LINK, GKL_PREDICT_RESPONSE, GKL_PREDICT_OBSERVATION } gkl_predicted;
#define GKL_PREDICTED_NAMES "link response observation"

typedef struct {
  gkl_predicted type;
  bool bounds_observation; /* the interval is for a new observation */
  double tail;             /* the probability beyond each bound */
  const double *weights;   /* trials or precisions, per row; NULL if all are 1 */
  size_t rows;
  double *fit, *se, *bounds; /* the last two are NULL unless asked for; `bounds` is rows by 2 */
  void *result;              /* whatever the caller holds those three in */
} gkl_prediction;

/* Fills the rows from `first`. Call it once for all rows, or for one run of them after another. A
 * row whose mean is NaN gets missing results. */
void gkl_predict_rows(gkl_context *context, const gkl_prediction *prediction,
                      const gkl_marginals *marginals, size_t first);

typedef enum {
  GKL_DEVIANCE_RESIDUAL,
  GKL_PEARSON_RESIDUAL,
  GKL_RESPONSE_RESIDUAL
} gkl_residual_type;

/* Turns the mean responses in `residual` into residuals. */
void gkl_find_residuals(gkl_context *context, gkl_residual_type type,
                        const gkl_likelihood *likelihood, gkl_response response,
                        const double *frequency, double *residual);

/* Refuses a family that does not say how its responses are distributed. */
void gkl_require_observations(gkl_context *context, const gkl_likelihood *likelihood);

#endif
