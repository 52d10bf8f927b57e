/* What the parts of the MEX file share. */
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

/* An array of doubles or singles, to be filled and returned. */
mxArray *glue_new_array(size_t rank, const size_t *dims, bool is_single);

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
/* An array that the caller owns. Those in `pool`, which may be NULL, are taken and not copied. */
mxArray *glue_write(glue_pool *pool, const gkl_value *value);
/* The stored elements of a real numeric or logical array: its own if double, else a copy. */
const double *glue_doubles(gkl_context *context, const mxArray *array);

#endif
