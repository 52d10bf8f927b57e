/* The data that a classifier implies. */
#ifndef GKL_INVERT_INVERT_H
#define GKL_INVERT_INVERT_H

#include "invert/sampler.h"

/* The standard error, in sds, at which a class is done by default. */
#define GKL_INVERSION_TOLERANCE 0.003

/* The fields that docs/inversion.md describes. Classes are the last index. */
typedef struct {
  double *mean, *sd, *cov, *mean_se, *sd_se, *cov_se, *lik_mean, *lik_sd;
  double *share, *share_se, *log_share, *ess, *grid, *density;
  double *level_share, *level_share_se; /* a row for each level of each factor */
  const char **reason;
  double *draws; /* `pool_rows` rows for each class in turn */
  size_t pool_rows;
  double error;
  bool converged;
} gkl_inversion;

/* The most rows to score, by default. */
size_t gkl_usual_budget(size_t features, size_t classes);

/* For a new sampler of this region and classifier, which may score `budget` rows in all. */
gkl_inversion gkl_invert(gkl_context *context, gkl_sampler *sampler, const gkl_region *region,
                         const gkl_classifier *classifier, size_t budget, double tolerance);

#endif
