/* A user's function, or a binomial fit, as a classifier. */
#ifndef GKL_API_CLASSIFIER_H
#define GKL_API_CLASSIFIER_H

#include "base/arguments.h"
#include "invert/classifier.h"

/* From the items `classifier` and `log`. If a fit names its features, sets `names` to those. */
gkl_classifier gkl_read_classifier(gkl_context *context, const gkl_value *arguments,
                                   size_t features, const gkl_value **names);

#endif
