/* The search for the hyperparameters: a quasi-Newton ascent within bounds, from a few starts. Its
 * natural step comes from the average information, and recent secants correct that. */
#include "base/simd.h"
#include "gp/process.h"
#include "inference/secant.h"
#include "linalg/blas.h"

#include <string.h>

/* In nats. A start is climbed roughly, and the best one finely. A search that rounding stops has
 * converged if it could gain no more than the last of these. */
static const double ROUGH_GAIN = 0.01, FINE_GAIN = 1e-6, NEGLIGIBLE_GAIN = 0.01;
/* In the logarithm of a hyperparameter. */
static const double USUAL_STEP = 1.5, LONGEST_STEP = 2.5;
enum { MOST_STEPS = 200, MOST_CUTS = 7, MEMORY = 6, MOST_STARTS = 6 };
/* Further starts are climbed while their operations stay below this. */
static const double START_BUDGET = 6e7;

typedef struct {
  gkl_iterate at;
  double evidence;
} point;

typedef struct {
  gkl_process *process;
  point here, trial;
  gkl_secant secant;
  double *information, *metric, *direction;
  bool *moves;
} search;

/* A long step in a hyperparameter. The mean is as uncertain as the function is wide. */
static double reach(const gkl_process *process, size_t k) {
  return k == process->mean_at ? gkl_max(sqrt(process->dual.kernel[0]), process->unit) : 1;
}

static void apply_metric(const search *self, const double *gradient, double *step) {
  const size_t count = self->process->count;
  for (size_t k = 0; k < count; k++) step[k] = self->moves[k] ? gradient[k] : 0;
  gkl_trsv('N', count, self->metric, step);
  gkl_trsv('T', count, self->metric, step);
}

/* The information vanishes faster than the gradient as a term of the kernel fades out. A ridge in
 * proportion to the gradient keeps such steps to the usual length, and is gone at the optimum. */
static bool set_metric(search *self) {
  const gkl_process *process = self->process;
  const size_t count = process->count;
  const double *theta = self->here.at.state;
  double *gradient = self->here.at.gradient;
  for (size_t k = 0; k < count; k++) {
    const bool is_held =
        gradient[k] > 0 ? theta[k] >= process->most[k] : theta[k] <= process->least[k];
    self->moves[k] = process->is_free[k] && !is_held;
    if (!self->moves[k]) gradient[k] = 0;
  }
  for (size_t j = 0; j < count; j++) {
    double *column = self->metric + j * count;
    const double unit = reach(process, j);
    for (size_t i = 0; i < count; i++)
      column[i] = self->moves[i] && self->moves[j] ? self->information[i + j * count] : 0;
    column[j] += 1e-9 * (column[j] + 1 / (unit * unit)) + fabs(gradient[j]) / (USUAL_STEP * unit);
  }
  return gkl_cholesky(count, self->metric);
}

/* Returns the slope along the direction, which is twice the gain that it promises. */
static double choose_direction(search *self) {
  const size_t count = self->process->count;
  gkl_secant *secant = &self->secant;
  const gkl_iterate *at = &self->here.at;
  apply_metric(self, at->gradient, at->step);
  for (size_t k = 0; k < secant->count; k++)
    apply_metric(self, secant->changes[k].gradient, secant->changes[k].step);
  if (secant->count > 0) gkl_secant_step(secant, at, self->direction);
  for (size_t k = 0; k < count; k++)
    if (secant->count == 0 || !self->moves[k]) self->direction[k] = at->step[k];
  return gkl_dot(count, at->gradient, self->direction);
}

/* A fit's error, in posterior sds, is about that of the gradient in the hyperparameters' sds. */
static double tolerance_for(const search *self, double slope) {
  return gkl_max(self->process->control.tolerance,
                 gkl_min(gkl_min(0.01 * sqrt(slope), 0.1 * slope), 0.02));
}

static bool try_direction(search *self, double slope) {
  gkl_process *process = self->process;
  const double *from = self->here.at.state;
  double *to = self->trial.at.state, fraction = 1;
  for (size_t k = 0; k < process->count; k++)
    fraction = gkl_min(LONGEST_STEP * reach(process, k) / fabs(self->direction[k]), fraction);
  const double power = gkl_loop_status_of(process->loop).ep_power;
  for (int cuts = 0; cuts < MOST_CUTS; cuts++) {
    for (size_t k = 0; k < process->count; k++)
      to[k] = !self->moves[k]
                  ? from[k]
                  : gkl_max(process->least[k],
                            gkl_min(from[k] + fraction * self->direction[k], process->most[k]));
    self->trial.evidence = gkl_process_try(process, to, tolerance_for(self, slope));
    const double gain = self->trial.evidence - self->here.evidence, hoped = fraction * slope;
    if (gkl_loop_status_of(process->loop).ep_power != power)
      break; /* EP fell back, which changes its evidence */
    if (gain > 0) return true;
    if (hoped < gkl_loop_status_of(process->loop).noise) break;
    fraction *= gkl_max(0.5 * hoped / (hoped - gain), 0.15); /* to the top of a parabola */
  }
  return false;
}

static void accept(search *self) {
  const size_t count = self->process->count;
  gkl_iterate *next = &self->trial.at;
  gkl_process_gradient(self->process, next->gradient, self->information);
  double *kept = self->direction;
  memcpy(kept, next->gradient, count * sizeof *kept);
  for (size_t k = 0; k < count; k++)
    if (!self->moves[k]) next->gradient[k] = 0;
  apply_metric(self, next->gradient, next->step);
  if (self->secant.count == MEMORY) self->secant.count--;
  gkl_secant_add(self->process->context, &self->secant, &self->here.at, next);
  memcpy(next->gradient, kept, count * sizeof *kept);
  const point left = self->here;
  self->here = self->trial;
  self->trial = left;
}

static bool begin(search *self, const double *theta, double tolerance) {
  gkl_process *process = self->process;
  memmove(self->here.at.state, theta, process->count * sizeof *theta);
  self->here.evidence = gkl_process_try(process, theta, tolerance);
  if (!isfinite(self->here.evidence)) return false;
  gkl_process_gradient(process, self->here.at.gradient, self->information);
  self->secant.count = 0;
  return true;
}

/* From a point whose gradient is known. */
static bool climb(search *self, double least_gain) {
  gkl_process *process = self->process;
  const size_t most = process->control.max_iterations;
  bool is_refitted = false;
  for (size_t steps = 0; steps < most && steps < MOST_STEPS + 10 * process->count; steps++) {
    gkl_progress(process->context, "Hyperparameters, step %zu: log evidence %.3f", steps + 1,
                 self->here.evidence);
    if (!set_metric(self)) return false;
    const double slope = choose_direction(self);
    if (slope >= 0 && slope < 2 * least_gain) return true;
    const double power = gkl_loop_status_of(process->loop).ep_power;
    if (slope > 0 && try_direction(self, slope)) {
      accept(self);
      is_refitted = false;
      continue;
    }
    const double noise = gkl_loop_status_of(process->loop).noise;
    if (slope > 0 && slope < 10 * noise) return true;
    if (is_refitted && gkl_loop_status_of(process->loop).ep_power == power)
      return slope < 2 * NEGLIGIBLE_GAIN + 100 * noise;
    /* The secants, or a loose fit here, may have misled. */
    is_refitted = true;
    if (!begin(self, self->here.at.state, process->control.tolerance)) return false;
  }
  return false;
}

static point new_point(gkl_context *context, size_t count) {
  double *memory = gkl_zeros(context, count, 3);
  return (point){{memory, memory + count, memory + 2 * count}, -INFINITY};
}

static size_t affordable_starts(const gkl_process *process) {
  const double size = (double)process->dual.size;
  const double work =
      size * size * (size + 30 * (double)process->count) + 1000 * (double)process->model.site_count;
  const double passes = process->block.likelihood.is_gaussian ? 1 : 5;
  return (size_t)gkl_min(1 + START_BUDGET / (work * passes), MOST_STARTS);
}

bool gkl_process_learn(gkl_process *process) {
  gkl_context *context = process->context;
  const size_t count = process->count, most = affordable_starts(process);
  search self = {process,
                 new_point(context, count),
                 new_point(context, count),
                 {.window = {0, count, 0, count}, .room = count},
                 gkl_doubles(context, count, count),
                 gkl_doubles(context, count, count),
                 gkl_doubles(context, count, 1),
                 gkl_alloc(context, count, sizeof(bool))};
  double *starts = gkl_doubles(context, count, most), *best = starts, highest = -INFINITY;
  const size_t start_count = gkl_process_starts(process, most, starts);
  /* Far from the optimum, only KL is safe on sites that are not log-concave. It is also far
   * quicker there than EP, and differs little from it unless the response is binary. */
  const gkl_method method = process->control.method;
  const bool is_fragile = method != GKL_METHOD_KL && !process->block.likelihood.log_concave;
  const bool starts_roughly = start_count > 1 || is_fragile;
  const bool is_binary = process->block.likelihood.link_kind == GKL_LINK_BINARY;
  if (is_fragile || (method == GKL_METHOD_EP && !is_binary))
    process->control.method = GKL_METHOD_KL;
  for (double *start = starts; starts_roughly && start < starts + count * start_count;
       start += count) {
    process->is_fitted = false;
    if (!begin(&self, start, tolerance_for(&self, 1))) continue;
    climb(&self, ROUGH_GAIN);
    memcpy(start, self.here.at.state, count * sizeof *start);
    if (self.here.evidence > highest) best = start;
    highest = gkl_max(highest, self.here.evidence);
  }
  process->control.method = method;
  const bool converged =
      begin(&self, best, tolerance_for(&self, starts_roughly ? ROUGH_GAIN : 1)) &&
      climb(&self, FINE_GAIN);
  if (process->spread_at < count && !process->is_free[process->spread_at])
    self.here.at.state[process->spread_at] = process->given_spread;
  gkl_process_fit(process, self.here.at.state, process->control.tolerance);
  return converged;
}
