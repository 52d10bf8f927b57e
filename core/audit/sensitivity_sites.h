/* How a site's slope g and curvature c, at the method's fixed point, answer a change in the mean
 * and the variance of its marginal. */
#ifndef GKL_AUDIT_SENSITIVITY_SITES_H
#define GKL_AUDIT_SENSITIVITY_SITES_H

#include "inference/loop.h"
#include "linalg/panel.h"

typedef struct {
  gkl_method method;
  double power; /* the fraction of a site that EP removes */
} gkl_site_method;

/* For a panel of rows, with their weights. */
typedef struct {
  double slope[GKL_PANEL_ROWS], curvature[GKL_PANEL_ROWS];
  double slope_by_mean[GKL_PANEL_ROWS]; /* dg / d mean + c, which only EP has */
  double slope_by_variance[GKL_PANEL_ROWS];
  double curvature_by_mean[GKL_PANEL_ROWS], curvature_by_variance[GKL_PANEL_ROWS];
  bool is_unsettled; /* EP's parabolas were not found again */
} gkl_site_response;

/* For `count` rows of a block from `first`; `mean` includes the offset. Entries past `count` are 0.
 * Safe in a parallel task unless the likelihood calls the host. */
void gkl_respond(gkl_site_method method, const gkl_block *block, size_t first, size_t count,
                 const double *mean, const double *variance, gkl_site_response *out);

#endif
