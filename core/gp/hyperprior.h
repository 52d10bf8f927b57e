/* The weak priors of the method "auto", on the scale of the data. The named methods have none. */
#ifndef GKL_GP_HYPERPRIOR_H
#define GKL_GP_HYPERPRIOR_H

#include "gp/process.h"

/* Gives each free hyperparameter a prior about its `typical` theta. A free mean has a normal one,
 * so it joins the kernel as a constant and is no longer free. */
void gkl_set_process_priors(gkl_process *process, const double *typical);

#endif
