/* Inverse links that several families share, and their moments under a normal. */
#ifndef GKL_FAMILIES_LINKS_H
#define GKL_FAMILIES_LINKS_H

#include "sites/family.h"

gkl_link_rule gkl_inverse_log, gkl_inverse_logit;
gkl_moments_rule gkl_lognormal_moments, gkl_logit_normal_moments;
/* For any link of the binomial. */
gkl_moments_rule gkl_binary_moments;

#endif
