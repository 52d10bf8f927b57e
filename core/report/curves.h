/* What the closed forms' pictures share. The core gives their numbers and wording, and the hosts
 * only draw them. */
#ifndef GKL_REPORT_CURVES_H
#define GKL_REPORT_CURVES_H

#include "base/arguments.h"

typedef struct {
  double mean, sd;
} gkl_bell;

/* The arguments of kl_posterior and error_rates, with their defaults filled in. */
typedef struct {
  gkl_bell prior, lik, assumed, population;
  double shift, lower, upper, threshold;
} gkl_scene;

gkl_scene gkl_read_scene(gkl_context *context, const gkl_value *arguments, double usual_shift,
                         double usual_bound);
double gkl_scene_divergence(const gkl_scene *at);
/* FP, FN, TP and TN. */
void gkl_scene_errors(const gkl_scene *at, double rates[4]);

gkl_value *gkl_new_picture(gkl_context *context, const gkl_value *arguments, const char *title,
                           const char *x_label);
void gkl_set_labels(gkl_context *context, gkl_value *picture, const char *name, size_t count,
                    const char *const *labels);
/* Returns the picture, unless its `x` and `y` are beyond the hosts' axes. */
const gkl_value *gkl_drawable(gkl_context *context, const gkl_value *picture);

/* The error rates against one of their arguments. */
const gkl_value *gkl_error_sweep(gkl_context *context, const gkl_value *arguments);

#endif
