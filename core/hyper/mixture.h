/* Integrating out an unknown spread: the posterior is a mixture of fits at a few nodes of
 * t = log(spread), each weighted by its evidence times the prior. */
#ifndef GKL_HYPER_MIXTURE_H
#define GKL_HYPER_MIXTURE_H

#include "inference/loop.h"
#include "posterior/posterior.h"

/* Fits the form's model, and sets the posterior's nodes, hyperparameters and evidence, and its
 * account of the iteration. With no hyperparameter there is one node for each mode. */
void gkl_fit_mixture(gkl_form *form, gkl_control control, gkl_posterior *posterior);

#endif
