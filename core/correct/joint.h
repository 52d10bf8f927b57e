/* The correction's view of sites with several predictors. Their third derivatives are tensors, so
 * they are taken along one direction at a time, by differences of the expected slopes. */
#ifndef GKL_CORRECT_JOINT_H
#define GKL_CORRECT_JOINT_H

#include "correct/sites.h"

/* Those of the block's sites that are wide enough to matter, as many as have `most_cells` entries.
 * Their `first` is left to the caller. */
gkl_joint_run gkl_choose_joint_sites(gkl_context *context, const gkl_block *block,
                                     size_t most_cells, bool *is_complete);
/* Fills in their rows, and what goes with those. */
void gkl_load_joint_rows(gkl_context *context, const gkl_factor *factor, gkl_chosen_sites *sites);

typedef struct gkl_joint_shapes gkl_joint_shapes;
/* `mean` and `loadings` cover all the chosen rows. `pull` receives, for each of the run's, the
 * third derivative contracted with the site's covariance. */
const gkl_joint_shapes *gkl_find_joint_shapes(gkl_context *context, const gkl_chosen_sites *sites,
                                              const double *mean, const double *loadings,
                                              double *pull);
/* `change` has that of each of the run's rows along a direction of unit sd. This adds to the
 * skewness and kurtosis, and replaces it by the third derivative contracted with it twice. */
void gkl_add_joint_shapes(const gkl_joint_shapes *shapes, double *change, double *skewness,
                          double *kurtosis);

typedef struct gkl_joint_target gkl_joint_target;
/* `loadings` has a column of `dimension` for each chosen row. What lies outside those directions is
 * left as the Gaussian has it. */
const gkl_joint_target *gkl_new_joint_target(gkl_context *context, const gkl_chosen_sites *sites,
                                             const double *mean, const double *loadings,
                                             size_t dimension);
/* As gkl_add_departure, for at most GKL_SITE_BLOCK points. Safe in a parallel task. */
void gkl_add_joint_departure(const gkl_joint_target *target, size_t count, const double *u,
                             size_t stride, double *log_weight);

#endif
