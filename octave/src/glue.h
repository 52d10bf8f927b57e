/* What the parts of the MEX file share.
 *
 * Octave may lend an array's memory where it seems to copy it, in either direction. So:
 * - write only to an array from mxCreate*, and only before it is handed over;
 * - return only arrays made here, each once, and never one that has been passed to mexCallMATLAB;
 * - keep the arguments of mexCallMATLAB for as long as its result. */
#ifndef GKL_OCTAVE_GLUE_H
#define GKL_OCTAVE_GLUE_H

#include "base/value.h"

/* The host's functions, and mexFunction, must stay visible. */
#pragma GCC visibility push(default)
#include <mex.h>
#pragma GCC visibility pop

/* ---- session.c ---- */

/* Runs `body` under a guard in a new context, which closes however the body ends. The core's error
 * and warnings are then raised with their identifiers. */
void glue_run(void (*body)(gkl_context *context, void *data), void *data);
/* Either may throw, so hold no open context outside glue_run. */
_Noreturn void glue_abort(gkl_status status, const char *text);
void glue_warn(const char *topic, const char *text);

/* ---- closed.c ---- */

/* Runs an element-wise closed form. */
void closed_form(const char *name, size_t output_count, mxArray *outputs[], size_t input_count,
                 const mxArray *inputs[]);

/* ---- convert.c ---- */

/* The arrays made for the core that no result holds yet. */
typedef struct {
  mxArray **arrays;
  size_t count;
} glue_pool;

/* The pool of a context that glue_run opened. */
glue_pool *glue_pool_of(const gkl_context *context);
void glue_allocate(glue_pool *pool, gkl_value *result);

/* Fills `value` with a view of `array`, which must outlive it. */
void glue_read(gkl_context *context, const mxArray *array, gkl_value *value);
/* An array that the caller owns. It shares no memory with any other: those in `pool`, which may be
 * NULL, are taken, and the rest are copied. */
mxArray *glue_write(glue_pool *pool, const gkl_value *value);

#endif
