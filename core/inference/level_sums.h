/* The sums t on which the rows of a level are conditioned. The first is the sum of their linear
 * predictors, and each further one weights them by a column of the group's term. They are made
 * standard and independent under the fit. */
#ifndef GKL_INFERENCE_LEVEL_SUMS_H
#define GKL_INFERENCE_LEVEL_SUMS_H

#include "forms/form.h"
#include "inference/row_sites.h"

enum { GKL_MOST_SUMS = 3 };

typedef struct {
  const gkl_group_layout *layout;
  const gkl_prior_term *prior;
  size_t *level;            /* of each site */
  size_t count, columns;    /* of the sums; and of the population's columns that they keep */
  double *own, *population; /* for each level and each sum, its weights on those coefficients */
} gkl_level_sums;

gkl_level_sums gkl_new_level_sums(gkl_context *context, const gkl_model *model,
                                  const gkl_row_sites *sites, const gkl_group_layout *layout);

/* Covariances with a level's t. */
typedef struct {
  double *of_effects; /* for each level and each sum, those of its effects */
  double *of_sites;   /* for each sum and each predictor, a run of the sites */
} gkl_loadings;

gkl_loadings gkl_find_loadings(gkl_form *form, const gkl_row_sites *sites,
                               const gkl_level_sums *sums);

#endif
