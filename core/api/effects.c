/* The group effects and the smooths of a saved fit. */
#include "api/operations.h"
#include "base/threads.h"
#include "predict/rows.h"
#include "record/record.h"
#include "request/prediction.h"

#include <math.h>

enum { TASK_ROWS = 256, CURVE_POINTS = 200 };

typedef struct {
  const gkl_marginal *marginals;
  size_t count;
  double tail;
  double *mean, *sd, *lower, *upper;
} table;

static void summarise(void *data, size_t task, int worker) {
  const table *self = data;
  for (size_t i = task * TASK_ROWS; i < self->count && i < (task + 1) * TASK_ROWS; i++) {
    const gkl_marginal_moments moments = gkl_moments_of(&self->marginals[i]);
    self->mean[i] = moments.mean;
    self->sd[i] = sqrt(moments.variance);
    if (self->lower)
      gkl_marginal_interval(&self->marginals[i], self->tail, self->lower + i, self->upper + i);
  }
  (void)worker;
}

/* By group term, then by effect, then by level, as lme4 lists them. */
const gkl_value *gkl_op_effects(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_terms *terms = &posterior.terms;
  const size_t count = gkl_effect_count(terms), first = posterior.size - count;
  const gkl_marginal *all = gkl_marginals_between(context, &posterior, first, posterior.size);
  gkl_marginal *listed = gkl_alloc(context, count, sizeof *listed);
  gkl_value *result = gkl_list(context), *group = gkl_strings(context, count),
            *term = gkl_strings(context, count), *level = gkl_strings(context, count);
  size_t row = 0;
  for (const gkl_group *at = terms->groups; at < terms->groups + terms->group_count; at++)
    for (size_t k = 0; k < at->layout.width; k++)
      for (size_t l = 0; l < at->layout.levels; l++, row++) {
        group->text[row] = at->name;
        term->text[row] = l == 0 ? gkl_effect_name(context, at, k) : term->text[row - 1];
        level->text[row] = at->labels[l];
        listed[row] = all[at->layout.first - first + l * at->layout.width + k];
      }
  gkl_set(context, result, "group", group);
  gkl_set(context, result, "term", term);
  gkl_set(context, result, "level", level);
  table job = {listed, count, .tail = gkl_read_tail(context, arguments)};
  job.mean = gkl_set_vector(context, result, "mean", count);
  job.sd = gkl_set_vector(context, result, "sd", count);
  if (gkl_read_flag(context, arguments, "intervals", true)) {
    job.lower = gkl_set_vector(context, result, "lower", count);
    job.upper = gkl_set_vector(context, result, "upper", count);
  }
  gkl_parallel((count + TASK_ROWS - 1) / TASK_ROWS,
               gkl_threads_for((job.lower ? 200 : 10) * (double)(count * posterior.count)),
               summarise, &job);
  return result;
}

static const gkl_smooth *chosen_smooth(gkl_context *context, const gkl_value *arguments,
                                       const gkl_terms *terms) {
  if (terms->smooth_count == 0) gkl_fail(context, GKL_UNSUPPORTED, "fit", "`fit` has no smooth.");
  const char **names = gkl_alloc(context, terms->smooth_count, sizeof *names);
  for (size_t s = 0; s < terms->smooth_count; s++) names[s] = terms->smooths[s].name;
  size_t count = 1;
  const size_t *which =
      gkl_read_which(context, arguments, names, terms->smooth_count, "a smooth", &count);
  if (count > 1) gkl_fail(context, GKL_SHAPE, "which", "`which` must give one smooth.");
  return terms->smooths + (which ? *which : 0);
}

static void summarise_curve(gkl_context *context, void *data, const gkl_block *block, size_t first,
                            const gkl_marginals *marginals) {
  const table *self = data;
  gkl_row_moments(marginals, self->mean + first, self->sd + first);
  for (size_t i = first; i < first + marginals->rows; i++) self->sd[i] = sqrt(self->sd[i]);
  gkl_row_intervals(marginals, self->tail, self->lower + first, self->upper + first);
  (void)context, (void)block;
}

/* One smooth's own curve, for a `by` of 1, at `x` or else over the range of its data. */
const gkl_value *gkl_op_smooth(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_smooth *smooth = chosen_smooth(context, arguments, &posterior.terms);
  size_t count = gkl_get(arguments, "x") ? GKL_ANY_LENGTH : CURVE_POINTS;
  const double *given =
      gkl_get(arguments, "x") ? gkl_read_vector(context, arguments, "x", &count, GKL_FINITE) : NULL;
  gkl_value *result = gkl_list(context);
  gkl_set_string(context, result, "name", smooth->name);
  double *x = gkl_set_vector(context, result, "x", count);
  for (size_t i = 0; i < count; i++)
    x[i] = given ? given[i]
                 : smooth->lower + (smooth->upper - smooth->lower) * (double)i / (CURVE_POINTS - 1);
  const gkl_design none = {count, 0, .dense = x};
  const gkl_terms alone = {posterior.size, 1, .smooths = &(gkl_smooth){0}};
  *alone.smooths = *smooth;
  const gkl_block block = {
      gkl_join_design(context, &none, &alone, (gkl_term_rows){&(gkl_smooth_rows){x, NULL}, NULL}),
      .likelihood = gkl_named_likelihood(context, "gaussian", 0, 1)};
  table curve = {.tail = gkl_read_tail(context, arguments)};
  curve.mean = gkl_set_vector(context, result, "mean", count);
  curve.sd = gkl_set_vector(context, result, "sd", count);
  curve.lower = gkl_set_vector(context, result, "lower", count);
  curve.upper = gkl_set_vector(context, result, "upper", count);
  gkl_visit_marginals(context, &posterior, (gkl_rows){&block, 1, .count = count}, true,
                      summarise_curve, &curve);
  return result;
}
