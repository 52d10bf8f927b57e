/* A penalty: a block of sites that is part of the prior, such as the differences of a signal.
 *
 * With m rows of rank r, its product falls as aux^-m, though it confines only r directions. So the
 * density of a row at its centre is divided out m - r times. */
#ifndef GKL_MODEL_PENALTY_H
#define GKL_MODEL_PENALTY_H

#include "model/model.h"

#include <math.h>

typedef struct gkl_penalty {
  double rank;
  gkl_hyperprior prior_spread; /* its rate is NaN unless the penalty has its own */
} gkl_penalty;

static inline bool gkl_is_observed(const gkl_block *block) {
  return !block->is_prior && !block->penalty;
}

static inline bool gkl_has_unknown_spread(const gkl_block *block) {
  return block->likelihood.aux_name && isnan(block->likelihood.aux);
}

/* Appends the term that normalises the block, whose hyperparameters are the model's from `first`.
 */
void gkl_add_penalty(gkl_model *model, gkl_block *block, size_t first);

#endif
