/* The sensitivity of a fit with group terms or smooths. */
#ifndef GKL_AUDIT_SENSITIVITY_TERMS_H
#define GKL_AUDIT_SENSITIVITY_TERMS_H

#include "audit/sensitivity.h"

/* A row for each population-level coefficient. With the effects integrated out, the likelihood of
 * those at each node is taken to be Gaussian, as it is for Gaussian data. */
gkl_sensitivity_row *gkl_population_sensitivity(gkl_context *context,
                                                const gkl_posterior *posterior);

/* The row of a term's sd. It has no `lik_mean`, `lik_sd` or `kl`: the likelihood of an sd does not
 * vanish at 0, and is far from normal. */
gkl_sensitivity_row gkl_sd_sensitivity(gkl_context *context, const gkl_hyper_posterior *sd);

#endif
