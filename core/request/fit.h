/* Reading what all the operations that fit a linear model share. */
#ifndef GKL_REQUEST_FIT_H
#define GKL_REQUEST_FIT_H

#include "fit/fit.h"
#include "request/blocks.h"
#include "request/prior.h"
#include "request/settings.h"

/* Reads the settings and `prior_spread`. The prior is left to the caller. */
gkl_fit_request gkl_read_fit_request(gkl_context *context, const gkl_value *arguments,
                                     const gkl_block *blocks, size_t count, const gkl_value *names);

#endif
