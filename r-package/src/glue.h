/* What the package's entry points share. */
#ifndef GKL_R_GLUE_H
#define GKL_R_GLUE_H

#include "base/value.h"

#include <R_ext/Rdynload.h>
#include <Rinternals.h>

/* ---- session.c ---- */

/* Runs `body` under a guard in a new context, which closes however the body ends. The core's error
 * and warnings are then raised as conditions. */
SEXP glue_run(SEXP (*body)(gkl_context *context, void *data), void *data);
/* R's abort() and warn(). Either may jump, so hold no open context outside glue_run. */
_Noreturn void glue_abort(gkl_status status, const char *argument, const char *text);
void glue_warn(const char *topic, const char *text);

SEXP call_core(SEXP operation, SEXP arguments);

/* ---- closed.c ---- */

/* An element-wise closed form, with its arguments in order and then NULLs. Byte code passes a fixed
 * number of arguments without building a list. */
SEXP closed_form(SEXP name, SEXP a1, SEXP a2, SEXP a3, SEXP a4, SEXP a5, SEXP a6, SEXP a7, SEXP a8,
                 SEXP a9);

/* ---- columns.c ---- */

void glue_register_views(DllInfo *library);
/* A column of a double matrix, counted from 1, without a copy. */
SEXP column_view(SEXP matrix, SEXP number);

/* ---- convert.c ---- */

/* Fills `value` with a view of `object`, which must stay protected while the view is in use. */
void glue_read(gkl_context *context, SEXP object, gkl_value *value);
/* The R object for a value, unprotected. */
SEXP glue_write(const gkl_value *value);
/* An uninitialised vector or matrix of the value's shape, unprotected. */
SEXP glue_allocate(SEXPTYPE type, const gkl_value *shape);
/* A double vector's own elements, or a converted copy of an integer or logical one. */
const double *glue_doubles(gkl_context *context, SEXP vector);

#endif
