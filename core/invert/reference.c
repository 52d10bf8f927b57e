#include "invert/reference.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/covariance.h"

#include <string.h>

/* A round margin over rounding, for the share of a feature's variance that the others leave. */
static const double COLLINEAR = 1e-10;

/* Factors are independent, and shift the Gaussian's mean: Olkin and Tate's location model, without
 * interactions. So a group has moments for the levels' indicators and then the numbers, and the
 * last rows of their Cholesky factor give the numbers' density for any levels. */
typedef struct {
  double *mean, *factor; /* `factor` is NULL if the covariance is singular */
  double count;
} group;

typedef struct {
  const gkl_region *region;
  size_t width, classes;
  group *groups; /* the classes; then the rows of no known class; then all the rows */
  bool *in_mixture;
} reference;

static double *with_indicators(gkl_context *context, const reference *self, size_t rows,
                               const double *x) {
  double *wide = gkl_zeros(context, rows, self->width);
  for (size_t j = 0, number = self->region->levels; j < self->region->features; j++, x += rows) {
    const gkl_axis *axis = &self->region->axis[j];
    if (!axis->levels) memcpy(wide + number++ * rows, x, rows * sizeof *x);
    for (size_t i = 0; axis->levels && i < rows; i++)
      wide[i + (axis->first_level + (size_t)x[i] - 1) * rows] = 1;
  }
  return wide;
}

static group fit_group(gkl_context *context, const reference *self, size_t rows, const double *wide,
                       const double *member) {
  const size_t width = self->width, levels = self->region->levels;
  group made = {gkl_doubles(context, width, 1), NULL, gkl_dot(rows, member, member)};
  if (made.count < 2 || made.count <= (double)(width - levels)) return made;
  double *cov = gkl_doubles(context, width, width), *variance = gkl_doubles(context, width, 1);
  gkl_weighted_moments(context, rows, width, wide, rows, member, made.mean, cov);
  for (size_t k = 0; k < width * width; k++) cov[k] *= made.count / (made.count - 1);
  /* One row's worth of ridge keeps an absent level from making the indicators singular. */
  for (size_t k = 0; k < width; k++)
    variance[k] = cov[k + k * width] += k < levels ? 1 / made.count : 0;
  if (!gkl_cholesky(width, cov)) return made;
  for (size_t k = levels; k < width; k++)
    if (pow(cov[k + k * width], 2) < COLLINEAR * variance[k]) return made;
  made.factor = cov;
  return made;
}

/* The log of the group's count times its density, up to a constant. */
static void log_frequency(const reference *self, const group *part, size_t rows, const double *wide,
                          double *scratch, double *logs) {
  const size_t width = self->width, levels = self->region->levels;
  double constant = part->factor ? log(part->count) : -INFINITY;
  for (size_t k = levels; part->factor && k < width; k++)
    constant -= log(part->factor[k + k * width]);
  for (size_t i = 0; i < rows; i++) logs[i] = constant;
  if (!part->factor) return;
  for (size_t j = 0; j < self->region->features; j++) {
    /* Each level gets half a row more, as under Jeffreys's prior. */
    const gkl_axis *axis = &self->region->axis[j];
    for (size_t k = axis->first_level; k < axis->first_level + axis->levels; k++)
      gkl_axpy(
          rows,
          log((part->mean[k] * part->count + 0.5) / (part->count + 0.5 * (double)axis->levels)),
          wide + k * rows, logs);
  }
  for (size_t k = 0; k < width; k++)
    for (size_t i = 0; i < rows; i++) scratch[i + k * rows] = wide[i + k * rows] - part->mean[k];
  gkl_trsm('R', 'T', rows, width, part->factor, width, scratch, rows);
  for (size_t k = levels; k < width; k++)
    for (size_t i = 0; i < rows; i++) logs[i] -= scratch[i + k * rows] * scratch[i + k * rows] / 2;
}

static gkl_scores score(gkl_context *context, const void *data, size_t rows, const double *x) {
  const reference *self = data;
  const size_t classes = self->classes;
  const double *wide = with_indicators(context, self, rows, x);
  double *logs = gkl_doubles(context, rows, classes + 2),
         *parts = gkl_doubles(context, classes + 1, 1);
  double *scratch = gkl_doubles(context, rows, self->width);
  for (size_t g = 0; g < classes + 2; g++)
    log_frequency(self, &self->groups[g], rows, wide, scratch, logs + g * rows);
  for (size_t i = 0; i < rows; i++) {
    for (size_t g = 0; g <= classes; g++) parts[g] = logs[i + g * rows];
    const double mixture = gkl_normalise_logs(classes + 1, parts),
                 whole = logs[i + (classes + 1) * rows];
    for (size_t c = 0; c < classes; c++) {
      double *own = &logs[i + c * rows];
      *own = self->groups[c].factor ? fmin(0, *own - (self->in_mixture[c] ? mixture : whole)) : 0;
    }
  }
  return (gkl_scores){rows, classes, logs};
}

/* Adds to each class's entry `sign` times its Brier score. */
static void add_brier(gkl_context *context, const reference *self, const gkl_labelled_rows *data,
                      double sign, double *sums) {
  const gkl_mark mark = gkl_mark_now(context);
  const double *logs = score(context, self, data->rows, data->x).value;
  for (size_t c = 0; c < self->classes; c++)
    for (size_t i = 0; i < data->rows; i++)
      sums[c] += sign * pow(exp(logs[i + c * data->rows]) - (data->index[i] == c), 2);
  gkl_release(context, mark);
}

static gkl_labelled_rows complete_rows(gkl_context *context, size_t d,
                                       const gkl_labelled_rows *data) {
  size_t *kept = gkl_alloc(context, data->rows, sizeof *kept), rows = 0;
  for (size_t i = 0; i < data->rows; i++) {
    size_t j = 0;
    while (j < d && !isnan(data->x[i + j * data->rows])) j++;
    if (j == d && data->index[i] != GKL_UNLABELLED) kept[rows++] = i;
  }
  double *x = gkl_doubles(context, rows, d);
  for (size_t j = 0; j < d; j++)
    for (size_t i = 0; i < rows; i++) x[i + j * rows] = data->x[kept[i] + j * data->rows];
  for (size_t i = 0; i < rows; i++) kept[i] = data->index[kept[i]];
  return (gkl_labelled_rows){rows, data->classes, x, kept};
}

gkl_classifier gkl_reference_classifier(gkl_context *context, const gkl_region *region,
                                        const gkl_labelled_rows *all, bool *known) {
  const gkl_labelled_rows data = complete_rows(context, region->features, all);
  const size_t rows = data.rows, classes = data.classes;
  reference *self = gkl_alloc(context, 1, sizeof *self);
  *self =
      (reference){region, region->levels, classes, gkl_alloc(context, classes + 2, sizeof(group)),
                  gkl_alloc(context, classes, sizeof(bool))};
  for (size_t j = 0; j < region->features; j++) self->width += region->axis[j].levels == 0;
  const double *wide = with_indicators(context, self, rows, data.x);
  double *member = gkl_doubles(context, rows, 1);
  for (size_t g = 0; g < classes + 2; g++) {
    for (size_t i = 0; i < rows; i++) {
      const size_t c = data.index[i];
      member[i] = g == classes ? c >= classes || !known[c] : g == c || g > classes;
    }
    self->groups[g] = fit_group(context, self, rows, wide, member);
    if (g < classes) known[g] = self->groups[g].factor != NULL;
  }

  double *advantage = gkl_zeros(context, classes, 1); /* of the mixture */
  for (int is_mixture = 0; rows > 0 && is_mixture < 2; is_mixture++) {
    for (size_t c = 0; c < classes; c++) self->in_mixture[c] = is_mixture;
    add_brier(context, self, &data, is_mixture ? -1 : 1, advantage);
  }
  for (size_t c = 0; c < classes; c++) self->in_mixture[c] = advantage[c] > 0;
  return (gkl_classifier){score, self, region->features, .gives_logs = true, .is_trusted = true};
}
