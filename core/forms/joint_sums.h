/* The full form's pass over sites with several predictors. It takes the products of each pair of
 * predictors from their own designs, which for K categories is about 4 times less work than on
 * unfolded rows, and needs no copy of them. */
#ifndef GKL_FORMS_JOINT_SUMS_H
#define GKL_FORMS_JOINT_SUMS_H

#include "forms/joint_rule.h"

/* The block of the model. Its rows are unfolded if the sites have effects; otherwise it is remote,
 * and sums them itself. `likelihood` is what the loop is to know of them. */
gkl_block gkl_joint_block(gkl_context *context, const gkl_predictors *sites,
                          gkl_likelihood likelihood);

#endif
