#include "models/display.h"

#include <math.h>

const char *gkl_family_label(gkl_context *context, const gkl_likelihood *family) {
  if (family->calls_host) return "Family: custom";
  if (family->link_kind != GKL_LINK_IDENTITY || family->is_gaussian)
    return gkl_format(context, "Family: %s, %s link", family->name, family->link);
  return gkl_format(context, "Family: %s, %s %g", family->name,
                    family->has_kink ? "quantile" : "df", family->shape);
}

double gkl_write_points(gkl_context *context, const gkl_block *block, gkl_value *result) {
  const gkl_response response = block->response;
  double *y = gkl_set_vector(context, result, "y", response.count), offset = 0;
  for (size_t i = 0; block->offset && i < response.count; i++)
    offset += block->offset[i] / (double)response.count;
  for (size_t i = 0; i < response.count; i++) {
    const double move = block->offset ? offset - block->offset[i] : 0;
    y[i] = response.y[i] / (response.trials ? response.trials[i] : 1);
    if (block->likelihood.link_kind == GKL_LINK_LOG) y[i] *= exp(move);
    if (block->likelihood.link_kind == GKL_LINK_IDENTITY) y[i] += move;
    if (block->weights && block->weights[i] == 0) y[i] = NAN;
  }
  return offset;
}
