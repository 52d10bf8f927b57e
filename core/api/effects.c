/* The group effects and the smooths of a saved fit. */
#include "api/operations.h"
#include "base/threads.h"
#include "posterior/marginal.h"
#include "record/record.h"
#include "request/prediction.h"

#include <math.h>

enum { TASK_ROWS = 256 };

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
  const size_t first = terms->group_count ? terms->groups->layout.first : posterior.size;
  const size_t count = posterior.size - first;
  const gkl_marginal *all = gkl_marginals_between(context, &posterior, first, posterior.size);
  gkl_marginal *listed = gkl_alloc(context, count, sizeof *listed);
  gkl_value *result = gkl_list(context), *group = gkl_strings(context, count),
            *term = gkl_strings(context, count), *level = gkl_strings(context, count);
  size_t row = 0;
  for (const gkl_group *at = terms->groups; at < terms->groups + terms->group_count; at++)
    for (size_t k = 0; k < at->layout.width; k++)
      for (size_t l = 0; l < at->layout.levels; l++, row++) {
        group->text[row] = at->name;
        term->text[row] = at->columns[k];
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
