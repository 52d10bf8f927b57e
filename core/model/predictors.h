/* Sites with several linear predictors, each of which has a design and a range of the coefficients.
 *
 * The full form sums them from those designs (forms/joint_sums.h), and their block then holds no
 * rows. For any other form they are unfolded into ordinary rows, one for each pair of predictors:
 * h_a, and h_a / u_a + h_b / u_b in units u. The variances of those give a site's covariance, and
 * its matrix of curvatures is a sum of numbers on them. So only the rule sees that they are one. */
#ifndef GKL_MODEL_PREDICTORS_H
#define GKL_MODEL_PREDICTORS_H

#include "model/layout.h"
#include "model/model.h"
#include "quadrature/cubature.h"

/* The columns of smooths and group effects, whose coefficients follow those of the layout. */
typedef struct {
  const gkl_design *design; /* sparse, and as wide as w; NULL if there are none */
  const size_t *predictor;  /* the one that each column belongs to; NULL for the first */
} gkl_effect_columns;

/* Rows as they were given, for each part of a layout. */
typedef struct {
  gkl_design design[GKL_PART_COUNT];
  const double *offset[GKL_PART_COUNT]; /* a multinomial's has a column for each predictor */
  gkl_effect_columns effects;
  gkl_response response;
  const double *frequency;
} gkl_joint_rows;

typedef struct {
  const gkl_design *design; /* predictors with the same columns share it */
  size_t first;             /* of its coefficients */
  const double *offset;     /* NULL for all 0 */
  double unit;
} gkl_predictor;

typedef struct gkl_predictors {
  gkl_joint_likelihood likelihood;
  const gkl_predictor *predictor;
  size_t size; /* of w */
  /* For each site. An ordinal model's barriers follow its rows. */
  gkl_response response;
  const double *frequency;
  size_t rows;
  gkl_effect_columns effects;
  double effect_sign;
  gkl_cubature cubature;
  double *need; /* of each site, as of the latest pass by expectation */
} gkl_predictors;

/* `likelihood` is the family that the user named. Unless they are `for_fitting`, an ordinal model's
 * sites are exact, and it has no barriers; and if they have no y, its first predictor is eta. */
gkl_predictors *gkl_new_predictors(gkl_context *context, const gkl_layout *layout,
                                   gkl_likelihood likelihood, const gkl_joint_rows *rows,
                                   bool for_fitting);

/* With the `aux` that the block has now. */
gkl_joint_likelihood gkl_joint_likelihood_of(const gkl_block *block);
/* The same with `aux`, if the family has one that is not a predictor. */
gkl_joint_likelihood gkl_joint_likelihood_at(const gkl_predictors *self, double aux);

/* The unfolded rows of `count` sites from `first`, site by site. They are sparse. */
gkl_design gkl_unfold_pairs(gkl_context *context, const gkl_predictors *self, size_t first,
                            size_t count);
/* Only the rows h_a of one predictor, with their offset. */
gkl_block gkl_unfold_predictor(gkl_context *context, const gkl_predictors *self, size_t a,
                               size_t first, size_t count);
/* From the variances of unfolded rows to the covariances of `count` sites, `stride` apart. */
void gkl_fold_variances(const gkl_predictors *self, size_t count, const double *variance,
                        size_t stride, double *covariance);

#endif
