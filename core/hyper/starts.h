/* Warm starts: the loop's state at a new theta, interpolated from its states at others. */
#ifndef GKL_HYPER_STARTS_H
#define GKL_HYPER_STARTS_H

#include "inference/loop.h"

enum { GKL_KEPT_STATES = 24 };

typedef struct {
  gkl_context *context;
  gkl_loop *loop;
  size_t d, count; /* `count` states have been noted, and the newest are kept */
  const double *theta[GKL_KEPT_STATES];
  double *state[GKL_KEPT_STATES];
} gkl_warm_starts;

/* Notes the loop's state. `theta` must last. */
void gkl_note_state(gkl_warm_starts *starts, const double *theta);
/* Moves the loop to its likely state. The model must be at theta. */
void gkl_start_warm(const gkl_warm_starts *starts, const double *theta);

#endif
