/* The marginal posterior of each coefficient. */
#ifndef GKL_PREDICT_COEFFICIENTS_H
#define GKL_PREDICT_COEFFICIENTS_H

#include "predict/prediction.h"
#include "record/record.h"

/* A row for each coefficient, as users see it. */
gkl_marginals gkl_coefficient_marginals(gkl_context *context, const gkl_posterior *posterior);

/* Their means, sds and central intervals at this level. */
gkl_prediction gkl_describe_marginals(gkl_context *context, const gkl_marginals *marginals,
                                      double level);

#endif
