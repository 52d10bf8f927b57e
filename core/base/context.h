/* Memory, failure and the host, for one call into the core.
 *
 * All memory belongs to the context, so a failure jumps straight back to the nearest gkl_guard and
 * nothing leaks. Only the calling thread may use a context, and never inside a parallel task. */
#ifndef GKL_BASE_CONTEXT_H
#define GKL_BASE_CONTEXT_H

#include "gausskl.h"

#include <gsl/gsl_rng.h>

/* To MinGW, `printf` means Microsoft's old dialect, which lacks %zu. */
#ifdef __MINGW32__
#include <stdio.h>
#define GKL_FORMAT_STYLE __MINGW_PRINTF_FORMAT
#else
#define GKL_FORMAT_STYLE printf
#endif
#define GKL_PRINTF(format_at) __attribute__((format(GKL_FORMAT_STYLE, format_at, (format_at) + 1)))

/* `argument` is the one at fault, or "". The text names it too, in backticks. */
_Noreturn void gkl_fail(gkl_context *context, gkl_status status, const char *argument,
                        const char *format, ...) GKL_PRINTF(4);
/* Fails again with the error of an inner guard, unless its status is GKL_OK. */
void gkl_pass_on(gkl_context *context, gkl_status status);
/* gkl_guard for one operation. It starts with no warnings, unless it is part of another. */
gkl_status gkl_guard_run(gkl_context *context, void (*body)(gkl_context *context, void *data),
                         void *data);
/* Each class warns once per run. */
void gkl_warn(gkl_context *context, const char *class_name, const char *format, ...) GKL_PRINTF(3);
/* For work that may be thrown away: count the warnings before it, and then keep only that many. */
size_t gkl_warning_count(const gkl_context *context);
void gkl_keep_warnings(gkl_context *context, size_t count);

/* a * b, failing on overflow. */
size_t gkl_product(gkl_context *context, size_t a, size_t b);
bool gkl_has_memory(double bytes);
/* Refuses at once a request for more doubles than the machine holds. `advice` ends the message. */
void gkl_require_memory(gkl_context *context, double doubles, const char *argument,
                        const char *advice);

/* Huge pages are several times cheaper to fault in than small ones. */
void gkl_take_huge_pages(void *start, size_t bytes);
/* Aligned for any vector instruction. Only gkl_cleared and gkl_zeros clear their memory. */
void *gkl_alloc(gkl_context *context, size_t count, size_t size);
void *gkl_cleared(gkl_context *context, size_t count, size_t size);
double *gkl_doubles(gkl_context *context, size_t rows, size_t cols);
double *gkl_zeros(gkl_context *context, size_t rows, size_t cols);
double *gkl_copy(gkl_context *context, const double *source, size_t count);

/* Calls release(object) when the context closes: for GSL's workspaces. Fails if object is NULL. */
void *gkl_own(gkl_context *context, void *object, void (*release)(void *));

/* gkl_release frees all that was allocated or owned since the mark. */
typedef struct gkl_allocation *gkl_mark;
gkl_mark gkl_mark_now(gkl_context *context);
void gkl_release(gkl_context *context, gkl_mark mark);

/* Formats into memory of the context. */
const char *gkl_format(gkl_context *context, const char *format, ...) GKL_PRINTF(2);
/* A NaN that R shows as NA. */
double gkl_missing(void);

const gkl_host *gkl_host_of(const gkl_context *context);
/* Calls a user's function. The result lasts until the next call or release. */
const gkl_value *gkl_call(gkl_context *context, const gkl_value *function, size_t count,
                          const gkl_value *const *arguments);
/* Lets the host interrupt, and shows the line once the work has taken a while. Cheap to call. */
void gkl_progress(gkl_context *context, const char *format, ...) GKL_PRINTF(2);
/* Unless a seed was set, the host's generator gives one at first use, and is untouched till then.
 */
gsl_rng *gkl_random(gkl_context *context);

/* For tests: the allocation that many from now fails. Returns what was left of the last count. */
size_t gkl_fail_allocation(gkl_context *context, size_t countdown);

#endif
