/* The scale of the data, which default priors follow, and the default prior of a spread. */
#ifndef GKL_FIT_DEFAULTS_H
#define GKL_FIT_DEFAULTS_H

#include "model/penalty.h"
#include "model/prior.h"

/* Where the linear predictor lies, and how far it ranges. */
typedef struct {
  double centre, unit;
  double largest;       /* |y| */
  double count, weight; /* of the observations, and the sum of their precisions */
  double mean, squares; /* of y less any offset in its units, by precision, if its noise is added */
  double known_sd;      /* of a row of precision 1; 0 if it is unknown */
} gkl_y_scale;

gkl_y_scale gkl_response_scale(gkl_context *context, const gkl_block *block);
/* The scale of two sets of rows together, for the prior of a spread: it has no `centre`. */
gkl_y_scale gkl_pool_scales(gkl_y_scale a, gkl_y_scale b);
/* The scale of one of the model's blocks, whose spread is unknown. */
gkl_y_scale gkl_spread_scale(gkl_context *context, const gkl_model *model, const gkl_block *own);

/* Each row's frequency times its trials or its precision; NULL if all are 1. */
const double *gkl_row_weights(gkl_context *context, const gkl_block *block);
/* The same, with the precisions scaled to a mean of 1. */
const double *gkl_row_counts(gkl_context *context, const gkl_block *block);

/* Sets the prior and the range of the block's unknown spread. By default, that of a row of mean
 * precision is exponential with mean `unit`. */
void gkl_set_spread_prior(const gkl_block *block, gkl_hyperprior given, gkl_y_scale scale);

#endif
