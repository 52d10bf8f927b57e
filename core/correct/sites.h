/* The sites that can make a posterior differ from its Gaussian, as one node of the fit sees them.
 *
 * With S = F F', the node's Gaussian is w = m + F z for a standard normal z, and a site's eta is
 * its mean plus loadings' z. */
#ifndef GKL_CORRECT_SITES_H
#define GKL_CORRECT_SITES_H

#include "posterior/posterior.h"

/* A run of the chosen sites that share a family. */
typedef struct {
  const gkl_block *block;
  size_t first;
  gkl_response response;
} gkl_site_run;

typedef struct {
  size_t count, size, run_count;
  gkl_site_run *runs;
  double *rows; /* count by size */
  double *offset, *frequency;
  bool is_complete; /* false if there were too many to take all that may matter */
} gkl_chosen_sites;

/* Leaves out Gaussian sites and, among many rows, those whose marginals are so narrow that they are
 * parabolas across them. The model must be at that node. */
gkl_chosen_sites gkl_choose_sites(gkl_context *context, const gkl_model *model,
                                  const gkl_factor *factor);

typedef struct {
  double *square_root;     /* F */
  double *loadings;        /* count by size: the rows times F */
  double *mean, *variance; /* of each eta */
} gkl_node_sites;

gkl_node_sites gkl_see_sites(gkl_context *context, const gkl_chosen_sites *sites,
                             const gkl_posterior *posterior, size_t node);

/* E f, E f' and -E f'' of one copy of each site, with each mean moved by `shift` of its sds. */
gkl_site_terms gkl_expect_sites(gkl_context *context, const gkl_chosen_sites *sites,
                                const gkl_node_sites *node, double shift);

#endif
