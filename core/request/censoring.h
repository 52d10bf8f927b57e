/* Reading a censored response. */
#ifndef GKL_REQUEST_CENSORING_H
#define GKL_REQUEST_CENSORING_H

#include "base/arguments.h"
#include "sites/likelihood.h"

/* `y` is a list of `lower` and `upper`, or of `time` and `event`, and optionally `entry`. If no row
 * turns out to be censored or to enter late, the response is a plain one. `rows` may be
 * GKL_ANY_LENGTH. */
gkl_response gkl_read_censored(gkl_context *context, gkl_likelihood *likelihood, const gkl_value *y,
                               size_t rows);

#endif
