/* Random draws from a posterior: of the coefficients, and of what they imply for rows. */
#ifndef GKL_PREDICT_DRAWS_H
#define GKL_PREDICT_DRAWS_H

#include "predict/rows.h"
#include "predict/sampling.h"

typedef enum {
  GKL_DRAW_COEFFICIENTS,
  GKL_DRAW_LINK,
  GKL_DRAW_RESPONSE,
  GKL_DRAW_OBSERVATION,
  GKL_DRAW_LOG_LIK
} gkl_drawn;

typedef struct {
  gkl_drawn type;
  size_t count;
  gkl_rows rows;
  const double *weights; /* trials or precisions of the rows; NULL for their own */
  double *values;        /* a row for each draw, and a column for each coefficient or row */
  double *aux;           /* per draw, if the posterior has an `aux_name` */
  /* Like `values`, or NULL: the hyperparameters, and with the coefficients the group effects, in
   * the order of their table. */
  double *hyper, *effects;
  /* Stands in for gkl_draw_coefficients, unless NULL. */
  void (*source)(gkl_context *context, const gkl_posterior *posterior, size_t count, double *w,
                 double *hyper);
} gkl_draws;

void gkl_make_draws(gkl_context *context, const gkl_posterior *posterior, const gkl_draws *draws);

#endif
