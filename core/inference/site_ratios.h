/* The ratio e_n of each site to its KL parabola, averaged over its predictors given the t of its
 * level, at the nodes of a rule for t. */
#ifndef GKL_INFERENCE_SITE_RATIOS_H
#define GKL_INFERENCE_SITE_RATIOS_H

#include "inference/level_sums.h"

enum { GKL_MOST_LEVEL_NODES = 512 };

typedef struct {
  gkl_context *context;
  const gkl_row_sites *sites;
  gkl_joint_marginals marginals;
  gkl_joint_terms terms; /* about the marginals' means */
} gkl_parabolas;

gkl_parabolas gkl_find_parabolas(gkl_context *context, const gkl_row_sites *sites,
                                 gkl_joint_marginals marginals);

/* Equal weights on a lattice for t, and a rule for the predictors given t. */
typedef struct {
  size_t sums, nodes;    /* it may use fewer sums than it was offered */
  const double *t;       /* a run of the nodes for each sum */
  const double *loading; /* of the sites, as in gkl_loadings */
  gkl_cubature_rule inner;
} gkl_nested_rule;

/* With no sums it has one node, and gives each site's own mean ratio. */
gkl_nested_rule gkl_choose_nested_rule(const gkl_parabolas *parabolas, size_t sums,
                                       const double *loading);

/* For each of `count` sites from `first`, writes a run of the nodes for log E(e_n | t), and one for
 * its slope in each predictor. These are small differences, so single precision does. */
void gkl_find_ratios(const gkl_parabolas *parabolas, const gkl_nested_rule *rule, size_t first,
                     size_t count, float *ratios);

#endif
