/* The site rules for sites with several predictors: all of them but EP's. */
#ifndef GKL_FORMS_JOINT_RULE_H
#define GKL_FORMS_JOINT_RULE_H

#include "forms/rule.h"
#include "model/predictors.h"

/* Unfolded rows go through the stack, and grow as the square of this. */
enum { GKL_MOST_UNFOLDED = 10 };

/* As gkl_apply_rule, for at most GKL_SITE_BLOCK sites from `first`. The means include the offsets,
 * and have the stride of `out`. `room` is as in cubature.h. */
void gkl_apply_joint_rule(const gkl_pass *pass, const gkl_block *block, size_t first, size_t count,
                          gkl_joint_marginals marginals, double *room, gkl_joint_terms out,
                          gkl_totals *totals);

/* gkl_apply_rule itself, for a block of unfolded rows. */
void gkl_apply_unfolded_rule(const gkl_pass *pass, const gkl_block *block, size_t first,
                             size_t count, const double *eta, const double *variance, double *slope,
                             double *curvature, gkl_totals *totals);

#endif
