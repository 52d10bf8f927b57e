/* Random draws from a posterior: of the coefficients, and of what they imply for rows. */
#ifndef GKL_PREDICT_DRAWS_H
#define GKL_PREDICT_DRAWS_H

#include "predict/rows.h"

/* `count` draws for the centred design, as the columns of `w`. `aux` receives the family's own with
 * each, if that was integrated out. */
void gkl_draw_coefficients(gkl_context *context, const gkl_posterior *posterior, size_t count,
                           double *w, double *aux);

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
} gkl_draws;

void gkl_make_draws(gkl_context *context, const gkl_posterior *posterior, const gkl_draws *draws);

#endif
