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

/* The chosen sites of a block that has several predictors. Their rows come last, those of one
 * predictor after another's. */
typedef struct {
  const gkl_block *block;
  size_t first, rows;
  const size_t *site;
  const double *frequency; /* of each, with all the rows that equal it */
  gkl_response response;
} gkl_joint_run;

typedef struct {
  size_t count, size, run_count;
  gkl_site_run *runs;
  double *rows; /* count by size */
  double *offset, *frequency;
  double *variance; /* of each eta, at the node for which they were chosen */
  double *least;    /* the variance below which each is a parabola */
  bool is_complete; /* false if there were too many to take all that may matter */
  gkl_joint_run joint;
} gkl_chosen_sites;

/* Leaves out Gaussian sites and, among many rows, those whose marginals are so narrow that they are
 * parabolas across them. The model must be at that node. */
gkl_chosen_sites gkl_choose_sites(gkl_context *context, const gkl_model *model,
                                  const gkl_posterior *posterior, size_t node);

/* Keeps those whose variance, less the share `outside`, is still above their least. `count` places
 * in the list are renumbered. */
void gkl_narrow_sites(gkl_context *context, gkl_chosen_sites *sites, const double *outside,
                      size_t count, size_t *places);

/* The mean of each eta. */
double *gkl_site_means(gkl_context *context, const gkl_chosen_sites *sites,
                       const gkl_posterior *posterior, size_t node);
/* The rows times F. */
double *gkl_site_loadings(gkl_context *context, const gkl_chosen_sites *sites,
                          const double *square_root);
/* The squared length of each row of loadings. */
void gkl_squared_lengths(const gkl_chosen_sites *sites, const double *loadings, double *squares);

/* E f, E f' and -E f'' of one copy of each site of the runs, with each mean moved by `shift` of its
 * sds. */
gkl_site_terms gkl_expect_sites(gkl_context *context, const gkl_chosen_sites *sites,
                                const double *centre, const double *variance, double shift);

#endif
