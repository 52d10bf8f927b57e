/* A group term, such as (1 + x | school): for each level, `width` effects that are jointly normal
 * about 0, with unknown sds and correlations. */
#ifndef GKL_MODEL_GROUP_H
#define GKL_MODEL_GROUP_H

#include "model/model.h"

enum { GKL_MOST_GROUP_WIDTH = 50 };

typedef struct {
  const char *name;
  gkl_group_layout layout;
  const char *const *labels, *const *columns; /* of the levels, and of the effects in one */
  const double *scale;                        /* the mean of each sd under its default prior */
  gkl_hyperprior prior;                       /* of the sds; its rate is NaN for the default */
  const double *origin; /* of each column, where the intercept applies; NULL for all 0 */
  double eta;           /* of the LKJ prior of the correlations */
} gkl_group;

/* A level is a code from 1. In new rows, 0 leaves the term out, and a code past the last is a new
 * level. */
typedef struct {
  const double *level;
  const double *z; /* rows by width; NULL for an intercept */
} gkl_group_rows;

bool gkl_is_intercept(const gkl_group *group);
/* The name under which effect k is reported, such as "year - 2010". */
const char *gkl_effect_name(gkl_context *context, const gkl_group *group, size_t k);
/* `count` rows of z, measured from the origin. */
const double *gkl_from_origin(gkl_context *context, const gkl_group *group, size_t count,
                              const double *z);
/* Its hyperparameters are the sds, then the lower triangle of the correlations by columns. */
size_t gkl_group_hyper_count(const gkl_group *group);
/* Appends the prior term and its hyperparameters, for which the model must have room. */
void gkl_add_group(gkl_context *context, gkl_model *model, const gkl_group *group);
/* The Cholesky factor of one level's covariance, from the values of the hyperparameters. False if
 * the correlations are singular to rounding, or worse. */
bool gkl_group_root(size_t width, const double *values, double *root);

#endif
