#include "inference/ascent.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <string.h>

/* The relative error of a sum of quadratures. */
static const double VALUE_PRECISION = 1e-11;
/* Plain steps that shrink the step by less than this are worth accelerating. */
static const double SLOW_RATE = 0.05;
/* The mean is settled to this fraction of its first step, and at least to this many sds. */
static const double INNER_REDUCTION = 0.02, INNER_TOLERANCE = 0.01;
enum { INNER_ITERATIONS = 40, STALL_ITERATIONS = 8, MOST_RECONDITIONINGS = 6 };

/* One level's run. The inner level has an `outer_state`, which supplies S and EP's precisions. */
typedef struct {
  gkl_ascent *ascent;
  const gkl_stage *stage;
  gkl_level *level;
  const double *outer_state;
  bool fresh_factor; /* the next pass must compute the variances */
} run;

static gkl_level new_level(gkl_context *context, size_t size) {
  double *memory = gkl_doubles(context, size, 7);
  memset(memory, 0, size * sizeof *memory);
  return (gkl_level){
      .here = {.vectors = {memory, memory + size, memory + 2 * size}},
      .trial = {.vectors = {memory + 3 * size, memory + 4 * size, memory + 5 * size}},
      .direction = memory + 6 * size,
      .secant = {.room = size}};
}

gkl_ascent *gkl_new_ascent(gkl_form *form, bool with_sites) {
  gkl_ascent *ascent = gkl_alloc(form->context, 1, sizeof *ascent);
  const size_t sites = with_sites ? form->model->site_count : 0;
  const size_t curvature_at = sites + form->mean_size;
  const size_t natural_at = curvature_at + form->curvature_size;
  const size_t natural_size = form->is_precision ? form->mean_size : 0;
  const size_t precision_at = natural_at + natural_size;
  double *scratch = gkl_doubles(form->context, natural_size, 2);
  *ascent = (gkl_ascent){
      form,
      sites,
      curvature_at,
      precision_at,
      precision_at + sites,
      .chart = {natural_size, sites, curvature_at, natural_at, scratch, scratch + natural_size},
      .outer = new_level(form->context, precision_at + sites),
      .inner_rate = 0.5,
      .trace = gkl_doubles(form->context, GKL_TRACE_SIZE, 1)};
  if (form->is_costly) ascent->inner = new_level(form->context, curvature_at);
  return ascent;
}

static bool factor(const gkl_ascent *ascent, const double *state) {
  return ascent->form->factor(ascent->form, state + ascent->curvature_at);
}

static bool recondition(const gkl_ascent *ascent, double *state) {
  gkl_form *form = ascent->form;
  return form->recondition &&
         form->recondition(form, state + ascent->mean_at, state + ascent->curvature_at);
}

void gkl_ascent_start(gkl_ascent *ascent, bool thinned) {
  gkl_form *form = ascent->form;
  const gkl_iterate *at = &ascent->outer.here.vectors;
  double *mean = at->state + ascent->mean_at, *step = at->step + ascent->mean_at;
  const gkl_pass pass = {GKL_RULE_START, mean, .with_curvature = true, .thinned = thinned};
  bool factored;
  int rounds = 0;
  do {
    form->begin(form, mean);
    form->pass(form, &pass, at->gradient, at->state + ascent->curvature_at);
    factored = factor(ascent, at->state);
  } while (++rounds < MOST_RECONDITIONINGS && recondition(ascent, at->state));
  if (!factored)
    gkl_fail(form->context, GKL_NUMERIC, "",
             "The model is beyond double precision. Rescale the data, or narrow the prior.");
  form->solve(form, at->gradient, step);
  gkl_axpy(form->mean_size, 1, step, mean);
}

void gkl_ascent_retreat(gkl_ascent *ascent) {
  double *state = ascent->outer.here.vectors.state;
  for (size_t i = ascent->mean_at; i < ascent->curvature_at; i++) state[i] /= 4;
  for (size_t i = ascent->curvature_at; i < ascent->chart.natural_at; i++) state[i] *= 16;
  if (!factor(ascent, state)) gkl_ascent_start(ascent, false);
}

gkl_totals gkl_ascent_probe(gkl_ascent *ascent, gkl_pass pass, double *length) {
  gkl_form *form = ascent->form;
  const gkl_iterate *spare = &ascent->outer.trial.vectors;
  pass.mean = ascent->outer.here.vectors.state + ascent->mean_at;
  const gkl_totals totals = form->pass(form, &pass, spare->gradient, NULL);
  if (length) {
    form->solve(form, spare->gradient, spare->step);
    *length = sqrt(fabs(gkl_dot(form->mean_size, spare->gradient, spare->step)));
  }
  return totals;
}

/* One pass at a point whose S is current. False if the point is not admissible. */
static bool measure(run *self, gkl_point *point) {
  const gkl_ascent *ascent = self->ascent;
  gkl_form *form = ascent->form;
  const gkl_window window = self->level->secant.window;
  const gkl_iterate *at = &point->vectors;
  const bool is_outer = !self->outer_state, with_sites = window.first < ascent->mean_at;
  const size_t mean = ascent->mean_at, curvature = ascent->curvature_at;
  const gkl_pass pass = {self->stage->rule,
                         at->state + mean,
                         .with_curvature = is_outer,
                         .reuse_variances = !self->fresh_factor,
                         .thinned = self->stage->thinned,
                         .power = self->stage->power,
                         .shift = at->state,
                         .precision =
                             (is_outer ? at->state : self->outer_state) + ascent->precision_at,
                         .next_shift = with_sites ? at->step : NULL,
                         .next_precision = is_outer ? at->step + ascent->precision_at : NULL};
  const gkl_totals totals = form->pass(form, &pass, at->gradient + mean, at->step + curvature);
  self->fresh_factor = false;
  const bool is_bound = pass.rule == GKL_RULE_EXPECTED;
  point->evidence = totals.value + form->log_volume + (is_bound ? form->trace_term : 0);
  point->objective = is_bound ? point->evidence : totals.value;
  point->noise = VALUE_PRECISION * (totals.magnitude + fabs(form->log_volume) + 1) + form->noise;
  if (!isfinite(point->evidence)) return false;
  gkl_axpy(mean - window.first, -1, at->state + window.first, at->step + window.first);
  gkl_axpy(window.end - curvature, -1, at->state + curvature, at->step + curvature);
  form->solve(form, at->gradient + mean, at->step + mean);
  if (is_outer) form->weigh(form, at->step + curvature, at->gradient + curvature);
  if (is_outer) gkl_chart_iterate(&ascent->chart, at);
  point->length = sqrt(fabs(gkl_window_dot(window, at->gradient, at->step)));
  return isfinite(point->length);
}

static bool iterate(run *self);

/* Moves the mean to its best place for this S, with passes that skip the costly products. */
static bool settle_mean(run *self, double *state) {
  gkl_ascent *ascent = self->ascent;
  const size_t first = self->stage->rule == GKL_RULE_TILTED ? 0 : ascent->mean_at;
  const size_t end = ascent->curvature_at, bytes = (end - first) * sizeof *state;
  gkl_stage stage = *self->stage;
  stage.max_iterations = INNER_ITERATIONS;
  run inner = {ascent, &stage, &ascent->inner, state, true};
  gkl_point *here = &ascent->inner.here;
  ascent->inner.secant.window = (gkl_window){first, end, ascent->mean_at, end};
  memcpy(here->vectors.state + first, state + first, bytes);
  if (!measure(&inner, here)) return false;
  stage.tolerance =
      gkl_max(gkl_min(INNER_REDUCTION * here->length, INNER_TOLERANCE), 0.1 * stage.tolerance);
  iterate(&inner);
  memcpy(state + first, here->vectors.state + first, bytes);
  self->fresh_factor = false;
  return true;
}

static bool evaluate(run *self, gkl_point *point) {
  const bool settles = !self->outer_state && self->ascent->form->is_costly && !self->stage->thinned;
  if ((settles && !settle_mean(self, point->vectors.state)) || !measure(self, point)) {
    point->objective = -INFINITY;
    return false;
  }
  if (settles) {
    /* What the inner level left shows its rate, which the new curvature should about square. */
    gkl_ascent *ascent = self->ascent;
    const double left =
        gkl_window_dot(ascent->inner.secant.window, point->vectors.gradient, point->vectors.step);
    const double last = ascent->inner.here.length;
    ascent->inner_rate = gkl_min(fabs(left) / (last * last), 0.5);
  }
  return true;
}

/* Puts `trial` a fraction of the way along the direction, and makes its S current. The mean moves
 * by the new S times the pull, if there is one, as in Newton's method. */
static bool move(run *self, const double *direction, const double *pull, double fraction) {
  gkl_form *form = self->ascent->form;
  const gkl_window window = self->level->secant.window;
  const double *from = self->level->here.vectors.state;
  double *to = self->level->trial.vectors.state;
#pragma omp simd
  for (size_t i = window.first; i < window.end; i++) to[i] = from[i] + fraction * direction[i];
  if (self->outer_state) return true;
  self->fresh_factor = true;
  if (!factor(self->ascent, to)) return false;
  if (!pull || form->solves_by_pass) return true;
  const size_t mean = self->ascent->mean_at;
  form->solve(form, pull, to + mean);
  for (size_t i = mean; i < mean + form->mean_size; i++) to[i] = from[i] + fraction * to[i];
  return true;
}

static bool is_charted(const run *self) {
  return !self->outer_state && self->ascent->chart.size > 0;
}

static void accept(gkl_level *level) {
  const gkl_point left = level->here;
  level->here = level->trial;
  level->trial = left;
}

/* Where rounding hides the change in the objective, and for EP, which has none, the trapezoid rule
 * on the slopes at both ends stands in for it. */
static bool improves(const run *self) {
  const gkl_point *here = &self->level->here, *trial = &self->level->trial;
  const gkl_window window = self->level->secant.window;
  if (self->stage->rule != GKL_RULE_TILTED) {
    const double gain = trial->objective - here->objective;
    if (fabs(gain) > here->noise) return gain > 0;
  }
  double start_slope = 0, end_slope = 0;
  if (is_charted(self))
    gkl_chart_slopes(&self->ascent->chart, &here->vectors, &trial->vectors, &start_slope,
                     &end_slope);
  for (size_t i = window.dual_first; i < window.dual_end; i++) {
    const double change = trial->vectors.state[i] - here->vectors.state[i];
    start_slope += here->vectors.gradient[i] * change;
    end_slope += trial->vectors.gradient[i] * change;
  }
  return trial->length < here->length ||
         (end_slope > -0.8 * start_slope && trial->length < 4 * here->length);
}

static bool try_accelerated_step(run *self, double *length) {
  gkl_level *level = self->level;
  gkl_secant_step(&level->secant, &level->here.vectors, level->direction);
  const double slope =
      gkl_window_dot(level->secant.window, level->here.vectors.gradient, level->direction);
  *length = sqrt(fabs(slope));
  const double *pull = is_charted(self) ? level->direction + self->ascent->chart.natural_at : NULL;
  double fraction = 1;
  for (int tries = 0; slope > 0 && tries < 6; tries++, fraction *= 0.3)
    if (move(self, level->direction, pull, fraction) && evaluate(self, &level->trial) &&
        improves(self))
      return true;
  level->secant.count = 0;
  return false;
}

/* The natural step, damped until it improves. */
static bool try_plain_step(run *self, double *fraction) {
  gkl_level *level = self->level;
  const gkl_iterate *at = &level->here.vectors;
  *fraction = gkl_min(gkl_max(4 * *fraction, 1 / level->here.length), 1);
  for (double cut = 0.5; *fraction * level->here.length > 1e-13; *fraction *= cut, cut *= 0.8)
    if (move(self, at->step, at->gradient + self->ascent->mean_at, *fraction) &&
        evaluate(self, &level->trial) && improves(self))
      return true;
  return false;
}

/* The last step is short enough to need no pass to confirm it. */
static void take_last_step(run *self) {
  gkl_level *level = self->level;
  gkl_form *form = self->ascent->form;
  const double volume = form->log_volume;
  if (!move(self, level->here.vectors.step, NULL, 1)) {
    factor(self->ascent, level->here.vectors.state);
    return;
  }
  double *state = level->trial.vectors.state;
  level->trial.vectors.state = level->here.vectors.state;
  level->here.vectors.state = state;
  if (self->stage->rule == GKL_RULE_POINT) level->here.evidence += form->log_volume - volume;
}

/* With steps that shrink at this rate, one more leaves length * rate / (1 - rate). */
static bool is_last_step(const run *self, double length, double rate) {
  const double tolerance = self->stage->tolerance;
  /* A pass follows the inner level's last step, so that one may be longer. */
  const double longest = self->outer_state ? 0.5 : gkl_min(gkl_max(1e-3, 30 * tolerance), 1);
  return length < tolerance || (length < longest && length * rate < tolerance * (1 - rate));
}

static void note_iterate(run *self) {
  gkl_ascent *ascent = self->ascent;
  const gkl_point *here = &self->level->here;
  gkl_progress(ascent->form->context, "Iteration %zu: steps of %.2g posterior sds",
               ascent->iterations + 1, here->length);
  if (self->outer_state) return;
  ascent->iterations++;
  if (ascent->trace_length < GKL_TRACE_SIZE)
    ascent->trace[ascent->trace_length++] = here->objective;
}

/* From an evaluated point. */
static bool iterate(run *self) {
  gkl_ascent *ascent = self->ascent;
  gkl_level *level = self->level;
  gkl_point *here = &level->here;
  const bool is_inner = self->outer_state != NULL;
  double rate = is_inner ? ascent->inner_rate : 1, fraction = 1, best = INFINITY, stretch = 1;
  size_t since_best = 0;
  level->secant.count = 0;
  for (size_t done = 1;; done++) {
    note_iterate(self);
    if (is_last_step(self, here->length * stretch, rate)) {
      if (stretch < 1.5 && fraction == 1) take_last_step(self);
      return true;
    }
    /* Steps whose gain is lost in rounding, and which have stopped shrinking, are noise. */
    const bool in_noise = here->length * here->length < gkl_min(10 * here->noise, 1e-4);
    since_best = here->length < 0.7 * best ? 0 : since_best + 1;
    if (since_best == 0) best = here->length;
    if (in_noise && since_best >= STALL_ITERATIONS) return true;
    if (done >= self->stage->max_iterations) return false;
    if (self->stage->patience && since_best > self->stage->patience) return false;

    double reach = here->length;
    const bool accelerated = level->secant.count > 0 && try_accelerated_step(self, &reach);
    if (accelerated) fraction = 1;
    if (!accelerated && !try_plain_step(self, &fraction)) {
      if (!is_inner) factor(ascent, here->vectors.state);
      return in_noise;
    }
    stretch = accelerated ? gkl_max(1, reach / here->length) : 1;
    rate = level->trial.length / here->length;
    /* Newton's method needs no help, and while the gains are large, old slopes mislead. */
    const bool is_slow = self->stage->rule != GKL_RULE_POINT && rate > SLOW_RATE &&
                         (here->length < 2 || fabs(level->trial.evidence - here->evidence) < 1);
    if (is_inner || accelerated || is_slow) {
      if (is_charted(self))
        gkl_chart_follow(&ascent->chart, &here->vectors, &level->trial.vectors, &level->secant);
      gkl_secant_add(ascent->form->context, &level->secant, &here->vectors, &level->trial.vectors);
    }
    accept(level);
    if (!is_inner && recondition(ascent, here->vectors.state)) {
      level->secant.count = 0;
      self->fresh_factor = true;
      if (!evaluate(self, here)) return false;
    }
  }
}

bool gkl_ascend(gkl_ascent *ascent, const gkl_stage *stage) {
  run outer = {ascent, stage, &ascent->outer, NULL, true};
  const size_t first = stage->thinned ? ascent->mean_at : 0;
  const size_t end = stage->thinned ? ascent->precision_at : ascent->size;
  ascent->outer.secant.window =
      (gkl_window){first, end, is_charted(&outer) ? ascent->curvature_at : ascent->mean_at,
                   ascent->precision_at};
  /* A thinned stage swaps the two states without writing EP's part of either. */
  for (size_t i = 0; stage->thinned && i < first; i++)
    ascent->outer.trial.vectors.state[i] = ascent->outer.trial.vectors.state[end + i] = 0;
  ascent->trace_length = 0;
  return evaluate(&outer, &ascent->outer.here) && iterate(&outer);
}
