/* A sum over the rows of a design, strip by strip, on threads. Its order depends only on the thread
 * count. */
#ifndef GKL_LINALG_SWEEP_H
#define GKL_LINALG_SWEEP_H

#include "linalg/panel.h"

/* At most GKL_PANEL_ROWS consecutive rows. */
typedef struct {
  const gkl_design *design;
  size_t first, count;
  const gkl_panel *panel; /* the rows, centred; NULL if they are left sparse */
  double *scratch;
} gkl_strip;

/* Clears the numbers past the strip's rows, since the panel products read whole tiles. */
static inline double *gkl_pad_rows(const gkl_strip *strip, double *by_row) {
  for (size_t i = strip->count; i < GKL_PANEL_ROWS; i++) by_row[i] = 0;
  return by_row;
}

typedef struct {
  const gkl_design *design;
  /* Adds the strip's terms. It runs in a parallel task, with the BLAS on one thread. */
  void (*add)(const void *data, const gkl_strip *strip, double *sums);
  const void *data;
  size_t size;     /* of the sums */
  size_t products; /* roughly, for each entry of a row; 0 keeps the sweep on the calling thread */
  size_t scratch_per_row;
  bool expands;        /* sparse rows go to a panel too */
  size_t every;        /* above 1: take one strip in so many, and scale the sums up */
  size_t multiple;     /* above 1: each strip has a multiple of so many rows */
  size_t first, count; /* the rows; all of them if `count` is 0 */
} gkl_sweep;

/* The time of a sweep over all the rows as they are stored, in nanoseconds. */
double gkl_sweep_cost(const gkl_design *design, size_t products);
/* Returns the sums. The caller releases them, and the working memory with them. */
double *gkl_run_sweep(gkl_context *context, const gkl_sweep *sweep);

#endif
