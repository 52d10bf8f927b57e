#include "models/defaults.h"
#include "base/simd.h"

#include <string.h>

static const double PRIOR_WIDTH = 2.5; /* in units of the linear predictor */
/* A residual sd below this share of |y| is rounding. A size or a shape is the spread^-2, so its
 * floor is far higher. Counts are never fitted exactly: as their spread vanishes they are Poisson.
 */
static const double ROUNDING_SHARE = 1e-13, LEAST_RELATIVE_SPREAD = 1e-6,
                    LEAST_COUNT_SPREAD = 1e-12;

static double or_one(double sd) { return sd > 0 && isfinite(sd) ? sd : 1; }

static double log_rate(const gkl_block *block) {
  const size_t rows = block->response.count;
  double top = block->offset ? -INFINITY : 0, total = 0, exposure = 0;
  for (size_t i = 0; block->offset && i < rows; i++)
    if (!block->weights || block->weights[i] > 0) top = gkl_max(top, block->offset[i]);
  for (size_t i = 0; i < rows; i++) {
    const double weight = block->weights ? block->weights[i] : 1;
    total += weight * block->response.y[i];
    if (weight > 0) exposure += block->offset ? weight * exp(block->offset[i] - top) : weight;
  }
  return exposure > 0 ? log(total > 0 ? total : 0.5) - log(exposure) - top : 0;
}

gkl_y_scale gkl_response_scale(gkl_context *context, const gkl_block *block) {
  const size_t rows = block->response.count;
  const double *y = block->response.y;
  gkl_y_scale scale = {.unit = 1};
  if (block->likelihood.link_kind == GKL_LINK_LOG) scale.centre = log_rate(block);
  if (block->likelihood.link_kind != GKL_LINK_IDENTITY) return scale;
  const gkl_mark mark = gkl_mark_now(context);
  double *left = gkl_copy(context, y, rows);
  for (size_t i = 0; i < rows; i++) {
    if (block->offset) left[i] -= block->offset[i];
    if (!block->weights || block->weights[i] > 0)
      scale.largest = gkl_max(scale.largest, fabs(y[i]));
  }
  gkl_column_moments(context, &(gkl_design){rows, 1, .dense = left}, block->weights, &scale.centre,
                     &scale.unit);
  for (size_t i = 0; i < rows; i++)
    scale.squares += (block->weights ? block->weights[i] : 1) * (left[i] - scale.centre) *
                     (left[i] - scale.centre);
  gkl_release(context, mark);
  scale.count = gkl_observations(block);
  scale.unit = or_one(scale.unit);
  return scale;
}

gkl_y_scale gkl_pool_scales(gkl_y_scale a, gkl_y_scale b) {
  const double count = a.count + b.count, gap = b.centre - a.centre;
  const double share = count > 0 ? b.count / count : 0;
  const double squares = a.squares + b.squares + gap * gap * a.count * share;
  return (gkl_y_scale){a.centre + share * gap, or_one(sqrt(squares / (count - 1))),
                       gkl_max(a.largest, b.largest), count, squares};
}

gkl_spread_prior gkl_read_spread_prior(gkl_context *context, const gkl_value *arguments,
                                       const gkl_likelihood *likelihood, gkl_y_scale scale) {
  const double rate = gkl_read_spread_rate(context, arguments, 1 / scale.unit);
  if (likelihood->link_kind != GKL_LINK_IDENTITY)
    return (gkl_spread_prior){rate, 0.5,
                              strcmp(likelihood->name, "negbin") == 0 ? LEAST_COUNT_SPREAD
                                                                      : LEAST_RELATIVE_SPREAD};
  return (gkl_spread_prior){rate, scale.unit, ROUNDING_SHARE * gkl_max(scale.largest, scale.unit)};
}

/* How many observations each row stands for. */
static const double *row_counts(gkl_context *context, const gkl_block *block) {
  const double *trials = block->response.trials;
  if (!trials || !block->weights) return trials ? trials : block->weights;
  double *counts = gkl_copy(context, trials, block->response.count);
  for (size_t i = 0; i < block->response.count; i++) counts[i] *= block->weights[i];
  return counts;
}

typedef struct {
  gkl_context *context;
  gkl_prior *prior;
  const gkl_value *names, *terms;
  size_t *at;
} placing;

static void place(const placing *self, const char *name, const gkl_value *given, size_t count) {
  gkl_value *holder = gkl_list(self->context);
  gkl_set(self->context, holder, name, given);
  const gkl_prior part = gkl_read_prior(self->context, holder, name, count);
  gkl_place_prior(self->context, self->prior, self->at, &part);
}

static size_t find_columns(const placing *self, const gkl_value *labels, const char *name) {
  size_t count = 0;
  for (size_t j = 0; labels && j < labels->rows; j++)
    if (strcmp(labels->text[j], name) == 0) self->at[count++] = j;
  return count;
}

/* A named list, or names and priors in turn. Terms go first, so that a coefficient can override
 * its term. */
static void place_by_name(const placing *self, const gkl_value *list) {
  gkl_context *context = self->context;
  const size_t stride = list->names ? 1 : 2;
  for (int by_term = 1; by_term >= 0; by_term--)
    for (size_t k = 0; k < list->rows; k += stride) {
      const gkl_value *key = list->items[k];
      if (!list->names && (key->kind != GKL_TEXT || key->rows != 1 || k + 1 == list->rows))
        gkl_fail(context, GKL_TYPE, "prior",
                 "`prior` must be one prior, or priors that each follow the name of a coefficient "
                 "or a term.");
      const char *name = list->names ? list->names[k] : key->text[0];
      for (size_t l = 0; l < k; l += stride)
        if (strcmp(name, list->names ? list->names[l] : list->items[l]->text[0]) == 0)
          gkl_fail(context, GKL_ARGUMENT, "prior", "`prior` names \"%.100s\" twice.", name);
      size_t count = find_columns(self, self->names, name);
      if ((count == 0) != by_term) continue;
      if (count == 0) count = find_columns(self, self->terms, name);
      if (count == 0)
        gkl_fail(
            context, GKL_DOMAIN, "prior",
            "`prior` names \"%.100s\", which is neither a coefficient nor a term of the model.",
            name);
      place(self, "prior", list->items[k + stride - 1], count);
    }
}

gkl_prior gkl_glm_prior(gkl_context *context, const gkl_value *arguments, gkl_block *block,
                        bool has_intercept, const gkl_value *names, const gkl_value *terms) {
  const size_t size = block->design.cols, first_slope = has_intercept;
  const gkl_y_scale scale = gkl_response_scale(context, block);
  double *centre = gkl_doubles(context, size, 1);
  gkl_prior prior = gkl_new_prior(context, size);
  gkl_column_moments(context, &block->design, row_counts(context, block), centre, prior.scale);
  for (size_t j = 0; j < size; j++) {
    prior.kind[j] = GKL_PRIOR_NORMAL;
    prior.scale[j] = PRIOR_WIDTH * scale.unit / or_one(prior.scale[j]);
  }
  if (has_intercept) {
    prior.location[0] = scale.centre;
    centre[0] = 0;
    block->design.centre = centre;
  }

  const placing self = {context, &prior, names, terms, gkl_alloc(context, size, sizeof(size_t))};
  const gkl_value *slopes = gkl_get(arguments, "prior");
  const gkl_value *intercept = gkl_get(arguments, "prior_intercept");
  if (slopes && slopes->kind == GKL_LIST && !gkl_is_prior(slopes)) {
    place_by_name(&self, slopes);
  } else if (slopes) {
    for (size_t j = first_slope; j < size; j++) self.at[j - first_slope] = j;
    place(&self, "prior", slopes, size - first_slope);
  }
  if (intercept && !has_intercept)
    gkl_fail(context, GKL_ARGUMENT, "prior_intercept",
             "`prior_intercept` is given, but the model has no intercept.");
  self.at[0] = 0;
  if (intercept) place(&self, "prior_intercept", intercept, 1);
  return prior;
}
