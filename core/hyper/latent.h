/* The search and the integral for a model whose prior has unknowns of its own, such as the sds of
 * group effects, or whose likelihood has several. */
#ifndef GKL_HYPER_LATENT_H
#define GKL_HYPER_LATENT_H

#include "hyper/fitter.h"
#include "hyper/integral.h"

/* Whether its unknowns are more than the spread of one block of data. */
bool gkl_has_latent_unknowns(const gkl_model *model);
/* Under the method "auto" it corrects any group effects, and says so in `correction`. */
gkl_integral gkl_integrate_latent(const gkl_fitter *fitter, gkl_correction *correction);

#endif
