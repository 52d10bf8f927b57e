/* The operations on a family alone: describing it, and showing its site under a normal. */
#include "api/operations.h"
#include "base/threads.h"
#include "request/likelihood.h"
#include "sites/family.h"

enum { TASK_ROWS = 1024 };

/* An argument of one number, or of one for each row. */
typedef struct {
  const double *real;
  size_t length;
} column;

typedef struct {
  gkl_likelihood likelihood;
  size_t count;
  column y, trials, mean, sd;
  const gkl_censoring *censoring;
  gkl_site_terms out; /* `curvature` ends as d_sd */
} job;

static const double *rows_of(column given, size_t first, size_t count, double *scratch) {
  if (given.length != 1 || !given.real) return given.real ? given.real + first : NULL;
  gkl_fill(scratch, count, given.real[0]);
  return scratch;
}

GKL_CLONES static void evaluate(const job *work, size_t first, size_t count) {
  double scratch[5][TASK_ROWS];
  gkl_censoring censoring[TASK_ROWS];
  for (size_t i = 0; work->censoring && i < count; i++)
    censoring[i] = work->censoring[work->y.length == 1 ? 0 : first + i];
  const gkl_response rows = {count, rows_of(work->y, first, count, scratch[0]),
                             rows_of(work->trials, first, count, scratch[1]),
                             work->censoring ? censoring : NULL};
  const double *mean = rows_of(work->mean, first, count, scratch[2]);
  const double *sd = rows_of(work->sd, first, count, scratch[3]);
  double *variance = scratch[4], *constants = scratch[4];
  const gkl_site_terms out = gkl_terms_from(work->out, first);
#pragma omp simd
  for (size_t i = 0; i < count; i++) variance[i] = sd[i] * sd[i];
  gkl_site_expected(&work->likelihood, rows, mean, variance, out);
  gkl_site_constants(&work->likelihood, rows, constants);
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    out.value[i] += constants[i];
    out.curvature[i] = 0 - gkl_times(sd[i], out.curvature[i]);
  }
}

static void run_task(void *data, size_t index, int worker) {
  (void)worker;
  const job *work = data;
  const size_t first = index * TASK_ROWS, left = work->count - first;
  evaluate(work, first, left < TASK_ROWS ? left : TASK_ROWS);
}

static column read_column(gkl_context *context, const gkl_value *arguments, const char *name,
                          gkl_range range) {
  column given = {NULL, GKL_ANY_LENGTH};
  given.real = gkl_read_vector(context, arguments, name, &given.length, range);
  return given;
}

static size_t common_length(gkl_context *context, const job *work) {
  const size_t lengths[] = {work->y.length, work->mean.length, work->sd.length};
  const char *const names[] = {"y", "mean", "sd"};
  size_t count = 1;
  for (size_t k = 0; k < 3; k++) {
    if (count == 1) count = lengths[k];
    if (lengths[k] != 1 && lengths[k] != count)
      gkl_fail(context, GKL_SHAPE, names[k], "`%s` must have length 1 or %zu, not %zu.", names[k],
               count, lengths[k]);
  }
  return count;
}

const gkl_value *gkl_op_expected_loglik(gkl_context *context, const gkl_value *arguments) {
  job work = {.likelihood = gkl_read_likelihood(context, arguments)};
  if (work.likelihood.aux_name && isnan(work.likelihood.aux))
    gkl_fail(context, GKL_ARGUMENT, "aux", "`aux` is required: the %s of the %s family.",
             work.likelihood.aux_name, work.likelihood.name);
  if (isnan(work.likelihood.shape))
    gkl_fail(context, GKL_ARGUMENT, "df", "`df` must be a number here: only a fit can learn it.");
  const gkl_response response =
      gkl_read_response(context, &work.likelihood, arguments, GKL_ANY_LENGTH, NULL);
  work.y = (column){response.y, response.count};
  work.trials = (column){response.weights, response.count};
  work.censoring = response.censoring;
  work.mean = read_column(context, arguments, "mean", GKL_FINITE);
  work.sd = read_column(context, arguments, "sd", GKL_NON_NEGATIVE);
  work.count = common_length(context, &work);
  gkl_value *result = gkl_list(context);
  work.out.value = gkl_set_vector(context, result, "value", work.count);
  work.out.slope = gkl_set_vector(context, result, "d_mean", work.count);
  work.out.curvature = gkl_set_vector(context, result, "d_sd", work.count);
  const int threads = work.likelihood.calls_host ? 1 : gkl_threads_for(10.0 * (double)work.count);
  gkl_parallel((work.count + TASK_ROWS - 1) / TASK_ROWS, threads, run_task, &work);
  return result;
}

/* Checks a family and describes it, for the hosts' constructors and printing. */
const gkl_value *gkl_op_family(gkl_context *context, const gkl_value *arguments) {
  const gkl_likelihood likelihood = gkl_read_likelihood(context, arguments);
  gkl_value *result = gkl_list(context);
  gkl_set_string(context, result, "name", likelihood.name);
  if (likelihood.link) gkl_set_string(context, result, "link", likelihood.link);
  if (likelihood.aux_name) gkl_set_string(context, result, "aux_name", likelihood.aux_name);
  gkl_set_flag(context, result, "has_trials", likelihood.has_trials);
  return result;
}
