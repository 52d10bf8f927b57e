/* One call into the core: the services that Octave gives it, and its errors and warnings.
 *
 * Errors and interrupts leave as exceptions, and Octave then frees the arrays made here. */
#include "glue.h"

#include <stdio.h>

typedef struct {
  glue_pool pool;
  /* The latest call of a user's function. `inputs` holds the function, then its arguments. */
  mxArray **inputs, *output;
  size_t argument_count;
  gkl_value returned;
} session;

/* The MEX versions of error and warning would prefix this file's name. */
static void report(const char *function, const char *kind, const char *text) {
  mxArray *arguments[] = {mxCreateString(kind), mxCreateString("%s"), mxCreateString(text)};
  mexCallMATLAB(0, NULL, 3, arguments, function);
}

void glue_abort(gkl_status status, const char *text) {
  report("refuse", gkl_status_name(status), text);
  __builtin_unreachable();
}

void glue_warn(const char *topic, const char *text) { report("caution", topic, text); }

glue_pool *glue_pool_of(const gkl_context *context) {
  return &((session *)gkl_host_of(context)->data)->pool;
}

static void allocate(void *data, gkl_value *result) {
  glue_allocate(&((session *)data)->pool, result);
}

/* A user's function may keep the numbers that it is given, in a global for example, long after our
 * arrays are gone. So it gets the result of arithmetic, whose memory is the interpreter's. */
static mxArray *write_argument(const gkl_value *value) {
  mxArray *ours = glue_write(NULL, value);
  if (value->kind != GKL_REAL) return ours;
  mxArray *factors[] = {ours, mxCreateDoubleScalar(1)}, *product = NULL;
  mexCallMATLAB(1, &product, 2, factors, "times");
  mxDestroyArray(factors[0]);
  mxDestroyArray(factors[1]);
  return product;
}

static void forget_latest_call(session *self) {
  if (self->output) mxDestroyArray(self->output);
  for (size_t i = 0; i < self->argument_count; i++) mxDestroyArray(self->inputs[i + 1]);
  mxFree(self->inputs);
  self->output = NULL;
}

static const gkl_value *call_back(void *data, gkl_context *context, const gkl_value *function,
                                  size_t count, const gkl_value *const *arguments) {
  session *self = data;
  /* The new arguments may be views of the latest result, so they are written first. */
  mxArray **inputs = mxCalloc(count + 1, sizeof(mxArray *));
  inputs[0] = function->handle;
  for (size_t i = 0; i < count; i++) inputs[i + 1] = write_argument(arguments[i]);
  forget_latest_call(self);
  self->inputs = inputs;
  self->argument_count = count;
  mexCallMATLAB(1, &self->output, (int)count + 1, inputs, "feval");
  glue_read(context, self->output, &self->returned);
  return &self->returned;
}

static void poll(void *data, const char *progress) {
  (void)data;
  if (progress) {
    mxArray *line = mxCreateString(progress);
    mexCallMATLAB(0, NULL, 1, &line, "show_progress");
    mxDestroyArray(line);
  }
  /* The interpreter notices Ctrl-C whenever it runs. */
  mexEvalString(";");
}

static double uniform(void *data) {
  (void)data;
  mxArray *draw = NULL;
  mexCallMATLAB(1, &draw, 0, NULL, "rand");
  return mxGetScalar(draw);
}

static void close_context(gkl_context **context) { gkl_close(*context); }

void glue_run(void (*body)(gkl_context *context, void *data), void *data) {
  session self = {0};
  gkl_message warnings[GKL_MAX_WARNINGS];
  size_t warning_count = 0;
  {
    gkl_context *context __attribute__((cleanup(close_context))) =
        gkl_open(&(gkl_host){&self, allocate, call_back, poll, uniform});
    if (!context) glue_abort(GKL_TOO_LARGE, "There is not enough memory.");
    const gkl_status status = gkl_guard(context, body, data);
    if (status != GKL_OK) glue_abort(status, gkl_error(context)->text);
    for (const gkl_message *next; (next = gkl_warning(context, warning_count));)
      warnings[warning_count++] = *next;
  }
  for (size_t i = 0; i < warning_count; i++) glue_warn(warnings[i].topic, warnings[i].text);
}
