#include "inference/natural.h"
#include "linalg/blas.h"

#include <string.h>

void gkl_set_natural(const gkl_ascent *ascent, const gkl_iterate *at) {
  for (size_t j = 0; j < ascent->form->mean_size; j++) {
    at->state[ascent->natural_at + j] = 0;
    at->step[ascent->natural_at + j] = at->gradient[ascent->mean_at + j];
    at->gradient[ascent->natural_at + j] = at->step[ascent->mean_at + j];
  }
}

static const double *mean_change(const gkl_ascent *ascent) {
  const double *from = ascent->outer.here.vectors.state, *to = ascent->outer.trial.vectors.state;
  for (size_t j = 0; j < ascent->form->mean_size; j++)
    ascent->scratch[j] = to[ascent->mean_at + j] - from[ascent->mean_at + j];
  return ascent->scratch;
}

/* About one end's mean, nu changes by the other end's A times the change in the mean. */
static double slope_at(const gkl_ascent *ascent, const gkl_point *end, const gkl_point *other) {
  const gkl_form *form = ascent->form;
  double *product = memset(ascent->scratch + form->mean_size, 0, form->mean_size * sizeof(double));
  form->add_product(form, 1, other->vectors.state + ascent->curvature_at, mean_change(ascent),
                    product);
  return gkl_dot(form->mean_size, end->vectors.gradient + ascent->natural_at, product);
}

void gkl_natural_slopes(const gkl_ascent *ascent, double *start_slope, double *end_slope) {
  *start_slope = slope_at(ascent, &ascent->outer.here, &ascent->outer.trial);
  *end_slope = slope_at(ascent, &ascent->outer.trial, &ascent->outer.here);
}

static void shift_origin(const gkl_ascent *ascent, const double *change, const gkl_iterate *at) {
  const gkl_form *form = ascent->form;
  const size_t matrix = ascent->curvature_at, natural = ascent->natural_at;
  form->add_product(form, -1, at->state + matrix, change, at->state + natural);
  form->add_product(form, -1, at->step + matrix, change, at->step + natural);
  form->add_outer(form, at->gradient + natural, change, at->gradient + matrix);
}

void gkl_move_origin(const gkl_ascent *ascent) {
  const double *change = mean_change(ascent);
  const gkl_secant *secant = &ascent->outer.secant;
  shift_origin(ascent, change, &ascent->outer.here.vectors);
  for (size_t k = 0; k < secant->count; k++) shift_origin(ascent, change, &secant->changes[k]);
}
