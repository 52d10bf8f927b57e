#include "report/display.h"

#include <math.h>

const char *gkl_family_label(gkl_context *context, const gkl_likelihood *family) {
  const char *label = gkl_format(context, "Family: %s", family->name);
  if (family->has_known_sd) return gkl_format(context, "%s, with known sds", label);
  if (family->shape_name)
    return gkl_format(context, "%s, %s %g", label, family->shape_name, family->shape);
  return family->link ? gkl_format(context, "%s, %s link", label, family->link) : label;
}

/* Returns the mean offset. */
static double write_points(gkl_context *context, const gkl_block *block, gkl_value *result) {
  const gkl_response response = block->response;
  const double *trials = gkl_trials(&block->likelihood, response);
  double *y = gkl_set_vector(context, result, "y", response.count), offset = 0;
  for (size_t i = 0; block->offset && i < response.count; i++)
    offset += block->offset[i] / (double)response.count;
  for (size_t i = 0; i < response.count; i++) {
    const double move = block->offset ? offset - block->offset[i] : 0;
    y[i] = response.y[i] / (trials ? trials[i] : 1);
    if (block->likelihood.scales.is_log_rate) y[i] *= exp(move);
    if (block->likelihood.scales.in_units_of_y) y[i] += move;
    if ((block->frequency && block->frequency[i] == 0) ||
        !gkl_has_response_scale(&block->likelihood))
      y[i] = NAN;
  }
  return offset;
}

gkl_value *gkl_band_request(gkl_context *context, const gkl_value *arguments,
                            const gkl_block *block, const gkl_value *rows, gkl_value *result) {
  const gkl_likelihood *likelihood = &block->likelihood;
  gkl_value *request = gkl_list(context);
  gkl_set(context, request, "fit", gkl_get(arguments, "fit"));
  gkl_set(context, request, "level", gkl_get(arguments, "level"));
  gkl_set(context, request, "newdata", rows);
  gkl_set_number(context, request, "offset", write_points(context, block, result));
  if (likelihood->has_precisions)
    gkl_set_number(context, request, "weights", gkl_mean_precision(block));
  gkl_set_string(context, request, "type",
                 gkl_has_response_scale(likelihood) ? "response" : "link");
  gkl_set_string(context, request, "interval", "credible");
  gkl_set_string(context, result, "scale", gkl_has_response_scale(likelihood) ? "y" : "eta");
  return request;
}
