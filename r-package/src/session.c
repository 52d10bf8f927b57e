/* One call into the core: the services that R gives it, and its outcome as conditions. */
#include "glue.h"

#include <R_ext/Random.h>
#include <R_ext/Utils.h>
#include <stdio.h>

typedef struct {
  SEXP (*body)(gkl_context *context, void *data);
  void *data;
  gkl_context *context;
  /* A protected cell. Its head holds the latest result, and its tail every array made so far. */
  SEXP kept;
  gkl_value returned;
  gkl_status status;
  gkl_message error, warnings[GKL_MAX_WARNINGS];
  size_t warning_count;
} session;

static void call_package(const char *function, size_t count, const char *const *words) {
  const SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("gausskl"))));
  const SEXP name = Rf_install(function);
  const SEXP call = PROTECT(Rf_lcons(name, Rf_allocList((int)count)));
  SEXP cell = CDR(call);
  for (size_t i = 0; i < count; i++, cell = CDR(cell))
    SETCAR(cell, Rf_ScalarString(Rf_mkCharCE(words[i], CE_UTF8)));
  Rf_eval(call, package);
  UNPROTECT(3);
}

void glue_abort(gkl_status status, const char *argument, const char *text) {
  call_package("abort", 3, (const char *[]){gkl_status_name(status), argument, text});
  __builtin_unreachable();
}

void glue_warn(const char *topic, const char *text) {
  call_package("warn", 2, (const char *[]){topic, text});
}

static void allocate(void *data, gkl_value *result) {
  const session *self = data;
  const SEXP array = glue_allocate(REALSXP, result);
  SETCDR(self->kept, Rf_cons(array, CDR(self->kept)));
  result->handle = array;
  result->real = REAL(array);
}

/* The call is made of symbols, so that an error or a traceback does not print the data. */
static const gkl_value *call_back(void *data, gkl_context *context, const gkl_value *function,
                                  size_t count, const gkl_value *const *arguments) {
  session *self = data;
  const SEXP frame = PROTECT(R_NewEnv(R_BaseEnv, FALSE, 0));
  const SEXP name = Rf_install("user_function");
  Rf_defineVar(name, function->handle, frame);
  const SEXP call = PROTECT(Rf_lcons(name, Rf_allocList((int)count)));
  SEXP cell = CDR(call);
  for (size_t i = 0; i < count; i++, cell = CDR(cell)) {
    char symbol[32];
    snprintf(symbol, sizeof symbol, "argument%zu", i + 1);
    SETCAR(cell, Rf_install(symbol));
    Rf_defineVar(CAR(cell), PROTECT(glue_write(arguments[i])), frame);
    UNPROTECT(1);
  }
  SETCAR(self->kept, R_NilValue);
  SETCAR(self->kept, Rf_eval(call, frame));
  UNPROTECT(2);
  glue_read(context, CAR(self->kept), &self->returned);
  return &self->returned;
}

static void poll(void *data, const char *progress) {
  (void)data;
  if (progress) call_package("show_progress", 1, &progress);
  R_CheckUserInterrupt();
}

static double uniform(void *data) {
  (void)data;
  GetRNGstate();
  const double draw = unif_rand();
  PutRNGstate();
  return draw;
}

static void run_body(gkl_context *context, void *data) {
  const session *self = data;
  SETCAR(self->kept, self->body(context, self->data));
}

static SEXP run_guarded(void *data) {
  session *self = data;
  self->status = gkl_guard(self->context, run_body, self);
  if (self->status != GKL_OK) self->error = *gkl_error(self->context);
  for (const gkl_message *next; (next = gkl_warning(self->context, self->warning_count));)
    self->warnings[self->warning_count++] = *next;
  return R_NilValue;
}

static void close_context(void *context) { gkl_close(context); }

SEXP glue_run(SEXP (*body)(gkl_context *context, void *data), void *data) {
  session self = {.body = body, .data = data, .kept = PROTECT(Rf_cons(R_NilValue, R_NilValue))};
  self.context = gkl_open(&(gkl_host){&self, allocate, call_back, poll, uniform});
  if (!self.context) glue_abort(GKL_TOO_LARGE, "", "There is not enough memory.");
  R_ExecWithCleanup(run_guarded, &self, close_context, self.context);
  if (self.status != GKL_OK) glue_abort(self.status, self.error.topic, self.error.text);
  for (size_t i = 0; i < self.warning_count; i++)
    glue_warn(self.warnings[i].topic, self.warnings[i].text);
  /* Letting go keeps R from copying the result when it is first modified. */
  const SEXP result = CAR(self.kept);
  SETCAR(self.kept, R_NilValue);
  for (SEXP cell = CDR(self.kept); cell != R_NilValue; cell = CDR(cell)) SETCAR(cell, R_NilValue);
  UNPROTECT(1);
  return result;
}

static SEXP run_operation(gkl_context *context, void *data) {
  const SEXP *given = data;
  gkl_value arguments;
  glue_read(context, given[1], &arguments);
  const gkl_value *result = NULL;
  gkl_pass_on(context, gkl_run(context, CHAR(Rf_asChar(given[0])), &arguments, &result));
  return glue_write(result);
}

SEXP call_core(SEXP operation, SEXP arguments) {
  return glue_run(run_operation, (SEXP[]){operation, arguments});
}
