/* The integral over any number of hyperparameters, from the values and slopes of a few fits. */
#ifndef GKL_HYPER_JOINT_H
#define GKL_HYPER_JOINT_H

#include "hyper/integral.h"
#include "hyper/surrogate.h"

/* Below this sd of every theta, a few nodes on the axes serve the mixture. */
#define GKL_NARROW_SD 0.42

typedef struct {
  gkl_context *context;
  const gkl_model *model;
  gkl_hyper_coordinates coordinates;
  /* As a gkl_integrand's. Its `share` is 1 or 0. */
  void (*fit)(void *data, gkl_node *node, double share);
  gkl_evidence_at (*differentiate)(void *data); /* at the last fit */
} gkl_joint_integrand;

/* `sd` is a guess at each theta's, given the others. `rival` is another mode that matters, or NULL.
 */
gkl_integral gkl_integrate_jointly(const gkl_joint_integrand *integrand, void *data,
                                   gkl_evidence_at mode, const double *sd, const double *rival);

#endif
