#include "inference/ascent.h"
#include "inference/accelerate.h"
#include "inference/inner.h"
#include "inference/step.h"
#include "inference/stop.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

/* A coupling is strong above this. */
static const double STRONG_COUPLING = 30;
/* It is left alone for this many iterations, in which most fits end. */
static const size_t UNCOUPLED_ITERATIONS = 8;
/* It is given up once steps below this many sds have not shrunk for so many iterations. */
static const double SHORT_STEP = 0.01;
static const size_t IDLE_ITERATIONS = 4;
/* Each change of coordinates divides the inflation by up to 1e13, so three reach the limit of 1e30.
 * This is twice that. */
enum { MOST_RECONDITIONINGS = 6 };
/* A retreat divides the mean and the sds by this. Any factor above 1 would serve. */
static const double RETREAT = 4;

static gkl_ascent_room new_level(gkl_context *context, size_t size) {
  double *memory = gkl_doubles(context, size, 7);
  memset(memory, 0, size * sizeof *memory);
  return (gkl_ascent_room){
      .here = {.vectors = {memory, memory + size, memory + 2 * size}},
      .trial = {.vectors = {memory + 3 * size, memory + 4 * size, memory + 5 * size}},
      .direction = memory + 6 * size,
      .secant = {.room = size}};
}

gkl_ascent *gkl_new_ascent(gkl_form *form, bool with_sites) {
  gkl_ascent *self = gkl_alloc(form->context, 1, sizeof *self);
  const size_t sites = with_sites ? form->model->site_count : 0;
  *self = (gkl_ascent){form, .mean_at = sites, .curvature_at = sites + form->mean_size,
                       .inner_rate = GKL_UNKNOWN_RATE,
                       .trace = gkl_doubles(form->context, GKL_TRACE_SIZE, 1)};
  self->precision_at = self->curvature_at + form->curvature_size;
  self->size = self->precision_at + sites;
  self->outer = new_level(form->context, self->size);
  if (form->is_costly) self->inner = new_level(form->context, self->curvature_at);
  return self;
}

static bool recondition(const gkl_ascent *ascent) {
  gkl_form *form = ascent->form;
  double *state = ascent->outer.here.vectors.state;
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
    factored = gkl_factor_state(ascent, at->state);
  } while (++rounds < MOST_RECONDITIONINGS && recondition(ascent));
  if (!factored)
    gkl_fail(form->context, GKL_NUMERIC, "",
             "The model is beyond double precision. Rescale the data, or narrow the prior.");
  form->solve(form, at->gradient, step);
  gkl_axpy(form->mean_size, 1, step, mean);
}

void gkl_ascent_retreat(gkl_ascent *ascent) {
  double *state = ascent->outer.here.vectors.state;
  for (size_t i = ascent->mean_at; i < ascent->curvature_at; i++) state[i] /= RETREAT;
  for (size_t i = ascent->curvature_at; i < ascent->precision_at; i++)
    state[i] *= RETREAT * RETREAT;
  if (!gkl_factor_state(ascent, state)) gkl_ascent_start(ascent, false);
}

/* Whether the run has now become coupled. Shards cannot keep a parabola for each site. */
static bool becomes_coupled(gkl_iteration *run) {
  gkl_ascent *ascent = run->ascent;
  gkl_context *context = ascent->form->context;
  const gkl_model *model = ascent->form->model;
  gkl_ascent_room *room = run->room;
  if (run->is_coupled || run->stage.thinned || model->blocks->remote ||
      !(room->here.coupling > STRONG_COUPLING))
    return false;
  if (!ascent->inner.direction) ascent->inner = new_level(context, ascent->curvature_at);
  if (!room->here.parabolas) {
    room->here.parabolas = gkl_alloc(context, model->site_count, sizeof(gkl_coupled_parabola));
    room->trial.parabolas = gkl_alloc(context, model->site_count, sizeof(gkl_coupled_parabola));
  }
  return run->is_coupled = true;
}

/* Evaluates `here` with no memory of the way there. False if it is not admissible. */
static bool restart(gkl_iteration *run) {
  run->room->secant.count = 0;
  run->is_newly_factored = true;
  return gkl_evaluate_at_best_mean(run, &run->room->here);
}

/* Moves to a better point, if the line search finds one. */
static bool step(gkl_iteration *run) {
  gkl_line_search search = gkl_begin_search(run, gkl_accelerate(run));
  bool is_better = false;
  while (!is_better && gkl_next_trial(run, &search))
    is_better = gkl_evaluate_at_best_mean(run, &run->room->trial) && gkl_improves(run);
  if (is_better) {
    gkl_remember_move(run, gkl_trial_rate(run));
    gkl_accept(run, &search);
  } else {
    gkl_factor_state(run->ascent, run->room->here.vectors.state);
  }
  run->base = NULL;
  run->least = -INFINITY;
  return is_better;
}

/* Near the end, a predicted mean can undo the very step that it follows, as in a chevron. */
static bool is_held_back(const gkl_iteration *run) {
  return run->is_coupled && run->since_shortest >= IDLE_ITERATIONS &&
         run->room->here.length < SHORT_STEP;
}

static void note_iterate(gkl_ascent *ascent) {
  gkl_progress(ascent->form->context, "Iteration %zu: steps of %.2g posterior sds",
               ++ascent->iterations, ascent->outer.here.length);
  if (ascent->trace_length < GKL_TRACE_SIZE)
    ascent->trace[ascent->trace_length++] = ascent->outer.here.objective;
}

static gkl_iteration begin_run(gkl_ascent *ascent, gkl_stage stage) {
  const size_t first = stage.thinned ? ascent->mean_at : 0;
  const size_t end = stage.thinned ? ascent->precision_at : ascent->size;
  ascent->outer.secant.window = (gkl_window){first, end, ascent->mean_at, ascent->precision_at};
  /* A thinned stage swaps the two states without writing EP's part of either. */
  for (size_t i = 0; i < first; i++)
    ascent->outer.trial.vectors.state[i] = ascent->outer.trial.vectors.state[end + i] = 0;
  ascent->trace_length = 0;
  return (gkl_iteration){ascent,    stage,         &ascent->outer, .least = -INFINITY,
                         .rate = 1, .fraction = 1, .stretch = 1};
}

gkl_stop gkl_ascend(gkl_ascent *ascent, gkl_stage stage) {
  gkl_iteration run = begin_run(ascent, stage);
  size_t coupled_from = UNCOUPLED_ITERATIONS;
  if (!restart(&run)) return GKL_INADMISSIBLE;
  for (note_iterate(ascent); !gkl_is_within_tolerance(&run); note_iterate(ascent)) {
    gkl_stop stop;
    if (gkl_must_stop(&run, &stop)) return stop;
    if (!is_held_back(&run) && step(&run)) {
      const bool has_changed =
          recondition(ascent) || (run.count >= coupled_from && becomes_coupled(&run));
      if (has_changed && !restart(&run)) return GKL_INADMISSIBLE;
      if (run.is_coupled) run.base = &ascent->outer.here;
    } else if (gkl_is_in_noise(&run)) {
      return GKL_CONVERGED;
    } else if (!run.is_coupled) {
      return GKL_STALLED;
    } else { /* The inner iteration has failed, so go without it for as long again. */
      run.is_coupled = false;
      run.base = NULL;
      run.fraction = 1;
      coupled_from = 2 * run.count;
    }
  }
  if (!stage.is_checked) gkl_take_last_step(&run);
  return GKL_CONVERGED;
}
