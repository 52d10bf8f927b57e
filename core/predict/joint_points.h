/* Weighted points that stand for the posterior of a site's predictors. None is random. */
#ifndef GKL_PREDICT_JOINT_POINTS_H
#define GKL_PREDICT_JOINT_POINTS_H

#include "predict/joint_rows.h"

/* Under one node, eta = mean + loadings u + L z, where L L' is the covariance that is left. */
typedef struct {
  size_t count, dimension, first_column; /* of u, and of its loadings among all the nodes' */
  const double *u;                       /* count by dimension */
  const double *z;                       /* a column for each predictor, `stride` apart */
  size_t stride;
  const double *weight; /* NULL if they are equal */
} gkl_node_points;

enum { GKL_QUANTILE_POINTS = 8192 };

/* For each node, its share of `total` equal points. With `for_moments` they have its first two
 * moments exactly, and a node gets none if a rule for the normal serves it better. */
const gkl_node_points *gkl_allot_points(gkl_context *context, const gkl_posterior *posterior,
                                        size_t predictors, size_t total, bool for_moments);
gkl_node_points gkl_points_of_rule(const gkl_cubature_rule *rule);

/* Shows `visit` the points of one site, at most GKL_SITE_BLOCK at a time and laid out as for
 * gkl_quantity_at. `site` counts within the run. */
typedef void gkl_point_visitor(void *data, size_t first, size_t count, const double *eta);
void gkl_visit_points(const gkl_run_marginals *run, size_t predictors, size_t site, size_t node,
                      const gkl_node_points *points, gkl_point_visitor *visit, void *data);

#endif
