/* A user's function, or a fit that predicts classes, as a classifier. */
#ifndef GKL_API_CLASSIFIER_H
#define GKL_API_CLASSIFIER_H

#include "base/arguments.h"
#include "invert/classifier.h"

/* The names that a fit gives; NULL where it gives none. */
typedef struct {
  const gkl_value *features, *classes;
} gkl_classifier_labels;

/* From the items `classifier` and `log`. */
gkl_classifier gkl_read_classifier(gkl_context *context, const gkl_value *arguments,
                                   size_t features, gkl_classifier_labels *labels);

#endif
