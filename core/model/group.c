#include "model/group.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "model/scaled_term.h"

#include <float.h>
#include <string.h>

/* These only keep the arithmetic finite: an sd stays above this share of its scale, and a partial
 * correlation 2e-6 from -1 and 1. */
static const double LEAST_SD = 1e-10, MOST_CORRELATION_THETA = 7;

typedef struct {
  size_t width;
  double *values, *square;
} group_prior;

bool gkl_is_intercept(const gkl_group *group) {
  return group->layout.width == 1 && strcmp(*group->columns, "(Intercept)") == 0;
}

const char *gkl_effect_name(gkl_context *context, const gkl_group *group, size_t k) {
  const double origin = group->origin ? group->origin[k] : 0;
  if (origin == 0) return group->columns[k];
  return gkl_format(context, "%s %c %.15g", group->columns[k], origin > 0 ? '-' : '+',
                    fabs(origin));
}

/* The first column is the intercept's, which a prediction may have set to 0. */
const double *gkl_from_origin(gkl_context *context, const gkl_group *group, size_t count,
                              const double *z) {
  if (!group->origin) return z;
  double *moved = gkl_copy(context, z, count * group->layout.width);
  for (size_t k = 1; k < group->layout.width; k++)
    gkl_axpy(count, -group->origin[k], z, moved + k * count);
  return moved;
}

size_t gkl_group_hyper_count(const gkl_group *group) {
  return group->layout.width * (group->layout.width + 1) / 2;
}

/* Cholesky's recurrence, in which a pivot that rounding has used up counts as that rounding. */
bool gkl_group_root(size_t width, const double *values, double *root) {
  const double *correlation = values + width;
  bool is_definite = true;
  memset(root, 0, width * width * sizeof *root);
  for (size_t j = 0; j < width; j++)
    for (size_t i = j; i < width; i++) {
      double left = i == j ? 1 : *correlation++;
      for (size_t k = 0; k < j; k++) left -= root[i + k * width] * root[j + k * width];
      is_definite = is_definite && (i > j || left > DBL_EPSILON);
      root[i + j * width] = i == j ? sqrt(gkl_max(left, DBL_EPSILON)) : left / root[j + j * width];
    }
  for (size_t j = 0; j < width; j++)
    for (size_t i = j; i < width; i++) root[i + j * width] *= values[i];
  return is_definite;
}

/* tanh(theta) is the partial correlation of effects i and j, given those before j. It takes that
 * share of what is left of row i of the correlations' Cholesky factor. */
static void constrain(const gkl_prior_term *term, const double *theta, double *values) {
  const group_prior *self = term->data;
  const size_t width = self->width;
  double *root = self->square, left[GKL_MOST_GROUP_WIDTH];
  for (size_t i = 0; i < width; i++) left[i] = 1;
  for (size_t j = 0, at = width; j < width; j++)
    for (size_t i = j + 1; i < width; i++, at++) {
      root[i + j * width] = tanh(theta[at]) * left[i];
      left[i] /= cosh(theta[at]);
      values[at] = root[i + j * width] * left[j];
      for (size_t k = 0; k < j; k++) values[at] += root[i + k * width] * root[j + k * width];
    }
}

static void assemble(gkl_context *context, gkl_prior_term *term, gkl_model *model) {
  const group_prior *self = term->data;
  const size_t width = self->width, count = term->end - term->first;
  gkl_group_root(width, self->values, self->square);
  term->log_scale =
      -(double)count *
      (0.5 * gkl_log_determinant(width, self->square) / (double)width + GKL_LOG_SQRT_2PI);
  gkl_invert_cholesky(width, self->square);
  double *value = term->precision.value;
  size_t each = 0;
  for (size_t j = 0; j < width; j++)
    for (size_t i = j; i < width; i++) value[each++] = self->square[i + j * width];
  for (double *level = value + each; level < value + term->precision.count; level += each)
    for (size_t k = 0; k < each; k++) level[k] = value[k];
  (void)context, (void)model;
}

static void add_hyperparameters(gkl_context *context, gkl_model *model, const gkl_group *group,
                                double *value) {
  const size_t width = group->layout.width;
  gkl_hyperparameter *hyper = model->hyper + model->hyper_count;
  for (size_t j = 0; j < width; j++)
    *hyper++ = gkl_new_scale(group->name, gkl_effect_name(context, group, j), group->prior,
                             group->scale[j], LEAST_SD, value++);
  for (size_t j = 0; j < width; j++)
    for (size_t i = j + 1; i < width; i++, hyper++) {
      *value = NAN;
      *hyper = gkl_new_hyperparameter(group->name, "cor", 0, value);
      *value++ = 0;
      hyper->term = gkl_format(context, "%s, %s", gkl_effect_name(context, group, j),
                               gkl_effect_name(context, group, i));
      hyper->prior = gkl_partial_correlation_prior(group->eta + 0.5 * (double)(width - 2 - j));
      hyper->least = -(hyper->most = MOST_CORRELATION_THETA);
    }
}

void gkl_add_group(gkl_context *context, gkl_model *model, const gkl_group *group) {
  const gkl_group_layout layout = group->layout;
  const size_t width = layout.width, unknowns = gkl_group_hyper_count(group);
  group_prior *self = gkl_alloc(context, 1, sizeof *self);
  *self =
      (group_prior){width, gkl_doubles(context, unknowns, 1), gkl_doubles(context, width, width)};
  model->terms[model->term_count++] =
      (gkl_prior_term){layout.first,
                       layout.first + layout.levels * width,
                       assemble,
                       self,
                       model->hyper_count,
                       unknowns,
                       .precision = gkl_block_entries(context, layout.first, layout.levels, width),
                       .constrain = width > 1 ? constrain : NULL};
  add_hyperparameters(context, model, group, self->values);
  model->hyper_count += unknowns;
}
