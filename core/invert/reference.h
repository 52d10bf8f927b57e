/* The classifier that labelled data imply, when Gaussians describe them.
 *
 * By Bayes' rule p(class | x) = p(class) p(x | class) / p(x). Each class is one Gaussian. The whole
 * population is either one too, as when a class is a bump within it, or the mixture of the classes,
 * as in a quadratic discriminant. Each class takes the one that better predicts its own labels. */
#ifndef GKL_INVERT_REFERENCE_H
#define GKL_INVERT_REFERENCE_H

#include "invert/classifier.h"

/* Beside a class's index, a row can have these. */
#define GKL_UNLABELLED SIZE_MAX
#define GKL_OTHER_CLASS (SIZE_MAX - 1)

typedef struct {
  size_t rows, classes;
  const double *x;     /* a column for each feature; NaN where missing */
  const size_t *index; /* each row's class */
} gkl_labelled_rows;

/* Sets `known` for each class. One with a singular covariance is not, and gets a constant score. */
gkl_classifier gkl_reference_classifier(gkl_context *context, const gkl_region *region,
                                        const gkl_labelled_rows *data, bool *known);

#endif
