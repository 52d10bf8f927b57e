/* Expectations of joint sites under normals of several dimensions.
 *
 * A row's `need` is its largest ratio of a predictor's sd to the site's width, and it takes the
 * smallest rule that reaches so far. Within their reach the rules give a curvature to about 1e-4 of
 * itself, and far better for narrow rows. Quasi-random rules serve wide rows of four or more
 * predictors, to about 1e-2. */
#ifndef GKL_QUADRATURE_CUBATURE_H
#define GKL_QUADRATURE_CUBATURE_H

#include "sites/joint.h"

/* A rule for the standard normal, exact up to the third degree at least. */
typedef struct {
  size_t count;
  double reach, error; /* of a value at that reach; it falls at least as the fourth power */
  const double *node;  /* count by dimension */
  const double *weight;
} gkl_cubature_rule;

enum { GKL_MOST_RULES = 9 };
typedef struct {
  size_t count;
  gkl_cubature_rule rule[GKL_MOST_RULES]; /* in rising reach; the last has no limit */
} gkl_ladder;

/* Often one predictor is far wider than the rest. The `thin` rules, which exist up to this many
 * dimensions, reach far along their first axis, and only this far along the others. */
enum { GKL_MOST_THIN = 3 };
#define GKL_THIN_REACH 0.15
typedef struct {
  gkl_ladder round, thin;
} gkl_cubature;

gkl_cubature gkl_new_cubature(gkl_context *context, size_t dimension);
/* `count` of Sobol's points, in mirrored pairs, with exactly the normal's covariance. */
gkl_cubature_rule gkl_quasi_random_rule(gkl_context *context, size_t dimension, size_t count);
const gkl_cubature_rule *gkl_rule_for(const gkl_ladder *ladder, double need);

/* The marginals of the predictors of some rows, laid out as in sites/joint.h. */
typedef struct {
  size_t stride;
  const double *mean, *covariance;
} gkl_joint_marginals;

/* The Cholesky factor of one row's covariance, which may be singular. Its pairs lie `stride` apart.
 */
void gkl_factor_row(size_t predictors, gkl_joint_marginals marginals, size_t row, size_t stride,
                    double *lower);

/* The doubles of scratch space that the functions below need. */
#define GKL_JOINT_ROOM(predictors) (8192 + 32 * (predictors) * ((predictors) + 5))

/* These take at most GKL_SITE_BLOCK rows, and are safe in parallel tasks. */
void gkl_joint_needs(const gkl_joint_likelihood *likelihood, gkl_response rows,
                     gkl_joint_marginals marginals, double *room, double *need);
/* Returns the rough error of the sum of the values, by `frequency`, which may be NULL. */
double gkl_joint_expected(const gkl_joint_likelihood *likelihood, const gkl_cubature *cubature,
                          gkl_response rows, const double *frequency, gkl_joint_marginals marginals,
                          const double *need, double *room, gkl_joint_terms out);

#endif
