#include "base/simd.h"
#include "inference/run.h"
#include "linalg/blas.h"

#include <string.h>

/* Plain steps that shrink the step by less than this are worth accelerating. */
static const double SLOW_RATE = 0.05, INEXACT_RATE = 0.3;
enum { STALL_ITERATIONS = 8, STIFF_ITERATIONS = 8, MOST_RECONDITIONINGS = 6 };

gkl_level gkl_new_level(gkl_context *context, size_t size) {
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
      .outer = gkl_new_level(form->context, precision_at + sites),
      .inner_rate = 0.5,
      .trace = gkl_doubles(form->context, GKL_TRACE_SIZE, 1)};
  if (form->is_costly) ascent->inner = gkl_new_level(form->context, curvature_at);
  return ascent;
}

bool gkl_factor_state(const gkl_ascent *ascent, const double *state) {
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
    factored = gkl_factor_state(ascent, at->state);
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
  if (!gkl_factor_state(ascent, state)) gkl_ascent_start(ascent, false);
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

static void accept(gkl_level *level) {
  const gkl_point left = level->here;
  level->here = level->trial;
  level->trial = left;
}

/* With steps that shrink at this rate, one more leaves length * rate / (1 - rate). */
static bool is_last_step(const gkl_ascent_run *run, double length, double rate) {
  const double tolerance = run->stage->tolerance;
  /* A pass follows the inner level's last step, so that one may be longer. */
  const double longest = run->outer_state ? 0.5 : gkl_min(gkl_max(1e-3, 30 * tolerance), 1);
  return length < tolerance || (length < longest && length * rate < tolerance * (1 - rate));
}

static void note_iterate(gkl_ascent_run *run) {
  gkl_ascent *ascent = run->ascent;
  const gkl_point *here = &run->level->here;
  gkl_progress(ascent->form->context, "Iteration %zu: steps of %.2g posterior sds",
               ascent->iterations + 1, here->length);
  if (run->outer_state) return;
  ascent->iterations++;
  if (ascent->trace_length < GKL_TRACE_SIZE)
    ascent->trace[ascent->trace_length++] = here->objective;
}

bool gkl_iterate_run(gkl_ascent_run *run) {
  gkl_ascent *ascent = run->ascent;
  gkl_level *level = run->level;
  gkl_point *here = &level->here;
  const bool is_inner = run->outer_state != NULL;
  double rate = is_inner ? ascent->inner_rate : 1, fraction = 1, best = INFINITY, stretch = 1;
  size_t since_best = 0, stiff_from = STIFF_ITERATIONS;
  level->secant.count = 0;
  for (size_t done = 1;; done++) {
    note_iterate(run);
    if (is_last_step(run, here->length * stretch, rate)) {
      if (stretch < 1.5 && fraction == 1 && !run->is_stiff) gkl_take_last_step(run);
      return true;
    }
    /* Steps whose gain is lost in rounding, and which have stopped shrinking, are noise. */
    const bool in_noise = here->length * here->length < gkl_min(10 * here->noise, 1e-4);
    since_best = here->length < 0.7 * best ? 0 : since_best + 1;
    if (since_best == 0) best = here->length;
    if (in_noise && since_best >= STALL_ITERATIONS) return true;
    if (done >= run->stage->max_iterations) return false;
    if (run->stage->patience && since_best > run->stage->patience) return false;

    if (run->stage->rule != GKL_RULE_TILTED) run->least = here->objective - here->noise;
    double reach = here->length;
    const bool accelerated = level->secant.count > 0 && gkl_try_accelerated_step(run, &reach);
    if (accelerated) fraction = 1;
    if (!accelerated && !gkl_try_plain_step(run, &fraction)) {
      if (!is_inner) gkl_factor_state(ascent, here->vectors.state);
      if (!run->is_stiff || in_noise) return in_noise;
      /* Settling has failed, so go without it for a while. */
      run->is_stiff = false;
      run->anchor = NULL;
      stiff_from = 2 * done;
      fraction = 1;
      continue;
    }
    stretch = accelerated ? gkl_max(1, reach / here->length) : 1;
    rate = level->trial.length / here->length;
    /* One lucky inexact solve says nothing of the next. */
    if (ascent->form->solves_by_pass) rate = gkl_max(rate, INEXACT_RATE);
    /* Newton's method needs no help, and while the gains are large, old slopes mislead. */
    const bool is_slow = run->stage->rule != GKL_RULE_POINT && rate > SLOW_RATE &&
                         (here->length < 2 || fabs(level->trial.evidence - here->evidence) < 1);
    if (is_inner || accelerated || is_slow) {
      if (gkl_is_charted(run))
        gkl_chart_follow(&ascent->chart, &here->vectors, &level->trial.vectors, &level->secant);
      gkl_secant_add(ascent->form->context, &level->secant, &here->vectors, &level->trial.vectors);
    }
    accept(level);
    if (is_inner) continue;
    run->anchor = NULL;
    run->least = -INFINITY;
    if (recondition(ascent, here->vectors.state) || (done >= stiff_from && gkl_stiffen(run))) {
      level->secant.count = 0;
      run->fresh_factor = true;
      if (!gkl_evaluate(run, here)) return false;
    }
    if (run->is_stiff) run->anchor = here;
  }
}

bool gkl_ascend(gkl_ascent *ascent, const gkl_stage *stage) {
  gkl_ascent_run outer = {ascent, stage, &ascent->outer, NULL, true, .least = -INFINITY};
  const size_t first = stage->thinned ? ascent->mean_at : 0;
  const size_t end = stage->thinned ? ascent->precision_at : ascent->size;
  ascent->outer.secant.window =
      (gkl_window){first, end, gkl_is_charted(&outer) ? ascent->curvature_at : ascent->mean_at,
                   ascent->precision_at};
  /* A thinned stage swaps the two states without writing EP's part of either. */
  for (size_t i = 0; stage->thinned && i < first; i++)
    ascent->outer.trial.vectors.state[i] = ascent->outer.trial.vectors.state[end + i] = 0;
  ascent->trace_length = 0;
  return gkl_evaluate(&outer, &ascent->outer.here) && gkl_iterate_run(&outer);
}
