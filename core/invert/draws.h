/* A synthetic data set from the draws that an inversion stores. */
#ifndef GKL_INVERT_DRAWS_H
#define GKL_INVERT_DRAWS_H

#include "base/context.h"

typedef struct {
  size_t classes, rows, cols;
  const double *share; /* per class */
  const double *draws; /* equally many rows for each class in turn */
} gkl_draw_pool;

/* Writes n rows, and their classes from 1. Each class deals its draws like a pack of cards, so none
 * repeats until all have appeared. */
void gkl_deal_draws(gkl_context *context, const gkl_draw_pool *pool, size_t n, double *x,
                    double *label);

#endif
