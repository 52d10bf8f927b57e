#include "hyper/search.h"
#include "base/simd.h"
#include "inference/secant.h"
#include "linalg/blas.h"

#include <string.h>

/* A search that rounding stops has converged if it could gain no more than 1% of the density. */
static const double NEGLIGIBLE_GAIN = 0.01;
/* A curvature that is too high by less than this factor is left alone: its sd is within 12%. */
static const double SAME_CURVATURE = 0.8;
/* Over a longer step the curvature of a log sd changes more than e-fold, so a secant misleads. */
static const double LOCAL_STEP = 0.5;
/* A cut at least halves a step, so the last is under 2% of the first. */
enum { MOST_CUTS = 7, MEMORY = 6 };

typedef struct {
  double *theta, *step;
  gkl_derivatives derivatives;
  double log_density;
} point;

typedef struct {
  const gkl_objective *objective;
  void *data;
  size_t count;
  point here, trial;
  gkl_evaluation last;
  gkl_secant secant;
  double *metric, *direction, *gradient; /* the last is that of `here`, where it moves */
  bool *moves;
  double secant_share; /* of the model's curvature, along the last step */
} search;

static void evaluate(search *self, point *at, double tolerance) {
  self->last = self->objective->evaluate(self->data, at->theta, tolerance);
  at->log_density = self->last.log_density;
}

/* A fit's error, in posterior sds, is about that of the gradient in the hyperparameters' sds. That
 * gradient is sqrt(slope), and 1% of it is allowed; less near the mode. */
static double tolerance_for(double slope) {
  return gkl_min(gkl_min(0.01 * sqrt(slope), 0.1 * slope), 0.02);
}

static void apply_metric(const search *self, const double *gradient, double *step) {
  for (size_t k = 0; k < self->count; k++) step[k] = self->moves[k] ? gradient[k] : 0;
  gkl_solve_lanes(self->count, 1, self->metric, step);
}

/* Factors the damped information of the hyperparameters that no bound holds. */
static bool set_metric(search *self) {
  const size_t count = self->count;
  const gkl_derivatives *at = &self->here.derivatives;
  for (size_t k = 0; k < count; k++) {
    const gkl_hyperparameter *hyper = &self->objective->hyper[k];
    const double theta = self->here.theta[k];
    self->moves[k] =
        hyper->is_free && !(at->gradient[k] > 0 ? theta >= hyper->most : theta <= hyper->least);
    self->gradient[k] = self->moves[k] ? at->gradient[k] : 0;
  }
  for (size_t j = 0; j < count; j++) {
    double *column = self->metric + j * count;
    for (size_t i = 0; i < count; i++)
      column[i] = self->moves[i] && self->moves[j] ? at->information[i + j * count] : 0;
    column[j] += self->moves[j] ? at->damping[j] : 1;
  }
  return gkl_cholesky(count, self->metric);
}

/* Returns the slope along the direction, which is twice the gain that it promises. */
static double choose_direction(search *self) {
  gkl_secant *secant = &self->secant;
  const gkl_iterate at = {self->here.theta, self->here.step, self->gradient};
  apply_metric(self, at.gradient, at.step);
  for (size_t k = 0; k < secant->count; k++)
    apply_metric(self, secant->changes[k].gradient, secant->changes[k].step);
  if (secant->count > 0) gkl_secant_step(secant, &at, self->direction);
  for (size_t k = 0; k < self->count; k++)
    if (secant->count == 0 || !self->moves[k]) self->direction[k] = at.step[k];
  return gkl_dot(self->count, at.gradient, self->direction);
}

/* Fits the trial point and returns its gain. Its derivatives are known if that is positive. */
static double try_point(search *self, double tolerance) {
  point *from = &self->here, *to = &self->trial;
  const double variant = self->last.variant;
  evaluate(self, to, tolerance);
  double gain = to->log_density - from->log_density;
  if (gain <= 0 || to->log_density == -INFINITY || self->last.variant != variant) return gain;
  self->objective->differentiate(self->data, &to->derivatives);
  if (!isnan(gain)) return gain;
  gain = 0;
  for (size_t k = 0; k < self->count; k++)
    gain +=
        0.5 * (self->gradient[k] + to->derivatives.gradient[k]) * (to->theta[k] - from->theta[k]);
  return gain;
}

static bool backtrack(search *self, double slope) {
  const gkl_hyperparameter *hyper = self->objective->hyper;
  const double *from = self->here.theta, variant = self->last.variant;
  double fraction = 1;
  for (size_t k = 0; k < self->count; k++)
    fraction = gkl_min(self->here.derivatives.longest_step[k] / fabs(self->direction[k]), fraction);
  for (int cuts = 0; cuts < MOST_CUTS; cuts++) {
    for (size_t k = 0; k < self->count; k++) {
      const double to = gkl_min(from[k] + fraction * self->direction[k], hyper[k].most);
      self->trial.theta[k] = self->moves[k] ? gkl_max(hyper[k].least, to) : from[k];
    }
    const double gain = try_point(self, tolerance_for(slope)), hoped = fraction * slope;
    if (self->last.variant != variant) break;
    if (gain > 0) return true;
    if (hoped < self->last.noise) break;
    fraction *= gkl_max(0.5 * hoped / (hoped - gain), 0.15); /* to the top of a parabola */
  }
  return false;
}

/* The damped information along a step. */
static double curvature_along(size_t count, const gkl_derivatives *at, const double *step) {
  double sum = 0;
  for (size_t k = 0; k < count; k++)
    sum += step[k] * (gkl_dot(count, at->information + k * count, step) + at->damping[k] * step[k]);
  return sum;
}

static void accept(search *self) {
  const size_t count = self->count;
  gkl_secant *secant = &self->secant;
  const point left = self->here, next = self->trial;
  double *gradient = self->direction;
  for (size_t k = 0; k < count; k++)
    gradient[k] = self->moves[k] ? next.derivatives.gradient[k] : 0;
  apply_metric(self, gradient, next.step);
  if (secant->count == MEMORY) secant->count--;
  if (self->objective->overstates_curvature) secant->count = 0;
  gkl_secant_add(self->objective->context, secant,
                 &(gkl_iterate){left.theta, left.step, self->gradient},
                 &(gkl_iterate){next.theta, next.step, gradient});
  self->secant_share = 1;
  if (self->objective->overstates_curvature && secant->count > 0) {
    const double *step = secant->changes->state;
    const double share =
        secant->curvature[0] / gkl_min(curvature_along(count, &left.derivatives, step),
                                       curvature_along(count, &next.derivatives, step));
    if (share < SAME_CURVATURE && gkl_dot(count, step, step) < LOCAL_STEP * LOCAL_STEP)
      self->secant_share = share;
    else
      secant->count = 0;
  }
  self->here = next;
  self->trial = left;
}

static bool begin(search *self, double tolerance) {
  evaluate(self, &self->here, tolerance);
  if (self->here.log_density == -INFINITY) return false;
  self->objective->differentiate(self->data, &self->here.derivatives);
  self->secant.count = 0;
  return true;
}

/* Returns whether it converged. Writes the step that is left, if that is why it stopped. */
static bool ascend(search *self, double least_gain, double *last_step) {
  bool is_refitted = false;
  for (size_t steps = 0; steps < self->objective->most_steps; steps++) {
    if (!isnan(self->here.log_density))
      gkl_progress(self->objective->context, "Hyperparameters, step %zu: log evidence %.3f",
                   steps + 1, self->here.log_density);
    if (!set_metric(self)) return false;
    const double slope = choose_direction(self), variant = self->last.variant;
    if (slope >= 0 && slope < 2 * gkl_max(least_gain, self->here.derivatives.sure_gain)) {
      memcpy(last_step, self->direction, self->count * sizeof *last_step);
      return true;
    }
    if (slope > 0 && backtrack(self, slope)) {
      accept(self);
      is_refitted = false;
      continue;
    }
    if (slope > 0 && slope < 10 * self->last.noise) return true;
    if (is_refitted && self->last.variant == variant)
      return slope < 2 * NEGLIGIBLE_GAIN + 100 * self->last.noise;
    /* The secants, or a loose fit here, may have misled. */
    is_refitted = true;
    if (!begin(self, 0)) return false;
  }
  return false;
}

static point new_point(gkl_context *context, size_t count, const double *theta) {
  double *room = gkl_zeros(context, count, 4 + count);
  return (point){gkl_copy(context, theta, count),
                 room,
                 {room + count, room + 4 * count, room + 2 * count, room + 3 * count, 0},
                 -INFINITY};
}

gkl_mode gkl_new_mode(const gkl_objective *objective, const double *theta) {
  return (gkl_mode){gkl_copy(objective->context, theta, objective->count), .log_density = -INFINITY,
                    .gain = 1};
}

void gkl_climb(const gkl_objective *objective, void *data, gkl_mode *mode, double least_gain) {
  gkl_context *context = objective->context;
  const size_t count = objective->count;
  double *room = gkl_zeros(context, count, 3 + count);
  search self = {objective,
                 data,
                 count,
                 new_point(context, count, mode->theta),
                 new_point(context, count, mode->theta),
                 .secant = {.window = {0, count, 0, count}, .room = count},
                 .metric = room + 3 * count,
                 .direction = room + count,
                 .gradient = room + 2 * count,
                 .moves = gkl_alloc(context, count, sizeof(bool)),
                 .secant_share = 1};
  const bool converged = begin(&self, tolerance_for(mode->gain)) && ascend(&self, least_gain, room);
  *mode = (gkl_mode){self.here.theta,       room,       self.here.derivatives.information,
                     self.here.log_density, least_gain, converged};
  for (size_t k = 0; k < count * count; k++) mode->information[k] *= self.secant_share;
}

gkl_mode *gkl_find_modes(const gkl_objective *objective, void *data, size_t count,
                         const double *starts, double least_gain) {
  gkl_mode *modes = gkl_alloc(objective->context, count, sizeof *modes);
  for (size_t s = 0; s < count; s++) {
    gkl_mode mode = gkl_new_mode(objective, starts + s * objective->count);
    if (objective->restart) objective->restart(data);
    gkl_climb(objective, data, &mode, least_gain);
    size_t place = s;
    for (; place > 0 && modes[place - 1].log_density < mode.log_density; place--)
      modes[place] = modes[place - 1];
    modes[place] = mode;
  }
  return modes;
}
