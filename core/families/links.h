/* The built-in inverse links, and their moments under a normal. */
#ifndef GKL_FAMILIES_LINKS_H
#define GKL_FAMILIES_LINKS_H

#include "sites/family.h"

/* The last four serve only the binomial. */
extern const gkl_link gkl_log_link, gkl_logit_link, gkl_probit_link, gkl_cloglog_link,
    gkl_loglog_link, gkl_cauchit_link;

/* Of Gaussian noise, about the inverse of any link. */
double gkl_gaussian_draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu,
                         double trials);
double gkl_gaussian_cdf(const gkl_likelihood *likelihood, double y, double mu, double trials);
gkl_noise gkl_gaussian_noise(const gkl_likelihood *likelihood);

#endif
