/* The posterior of a process as a mixture over nodes of its hyperparameters. */
#ifndef GKL_GP_MIXTURE_H
#define GKL_GP_MIXTURE_H

#include "gp/fitted.h"
#include "gp/process.h"
#include "hyper/search.h"
#include "posterior/posterior.h"

typedef struct {
  size_t count, mode_count;
  gkl_gp_node *nodes;
  gkl_cdf_table *marginals; /* per hyperparameter: empty if it was given. NULL without priors. */
  double log_evidence, edf;
  bool converged;
} gkl_gp_mixture;

/* The process must be fitted at the first of the modes, and is left there. Without priors, that fit
 * is the one node. */
gkl_gp_mixture gkl_mix_process(gkl_process *process, size_t count, const gkl_mode *modes);

/* Finds the modes of the free hyperparameters and mixes them. Leaves the fit at the heaviest, and
 * warns if anything failed. */
gkl_gp_mixture gkl_process_learn(gkl_process *process);

#endif
