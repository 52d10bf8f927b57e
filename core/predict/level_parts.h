/* The rows of each level of a group, and the coefficients that they touch. */
#ifndef GKL_PREDICT_LEVEL_PARTS_H
#define GKL_PREDICT_LEVEL_PARTS_H

#include "posterior/posterior.h"

/* The first `own` coefficients are group effects that no other level's rows touch. The others are
 * shared. Each kind is in rising order. */
typedef struct {
  size_t rows, size, own;
  size_t *row, *coefficient;
  double *covariance; /* of the shared ones, once it has been found */
} gkl_level_part;

/* One for each level of the posterior's group term. */
gkl_level_part *gkl_split_by_level(gkl_context *context, const gkl_posterior *posterior,
                                   const gkl_design *design, size_t group);

/* Fills each part's `covariance` under a sparse factor. The design's `centre`, which may be NULL,
 * is taken with the intercept: coefficient 0 stands for w_0 - centre' w. */
void gkl_find_shared_covariances(gkl_context *context, const gkl_factor *factor,
                                 const double *centre, size_t count, const gkl_level_part *parts);

#endif
