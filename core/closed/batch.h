/* The contract between the driver and the batch functions of the element-wise closed forms.
 *
 * A batch function maps a batch of valid elements to its outputs by a few branch-free loops over
 * arrays that stay in the first cache. A new closed form is a batch function and a row in table.c.
 */
#ifndef GKL_CLOSED_BATCH_H
#define GKL_CLOSED_BATCH_H

#include "gausskl.h"
#include "special/normal.h"

enum { GKL_BATCH = 128, GKL_VECTOR = 8, GKL_STATE_ARRAYS = 28 };

typedef double gkl_reals[GKL_BATCH] __attribute__((aligned(64)));

/* Rounds a count from 1 to GKL_BATCH up to whole vectors, in a form from which the compiler can
 * tell that a loop runs and has no remainder. */
GKL_INLINE size_t gkl_whole_lanes(size_t count) {
  return ((count - 1) & (GKL_BATCH - GKL_VECTOR)) + GKL_VECTOR;
}

#define GKL_EACH(i, count)                                                                         \
  _Pragma("omp simd") for (size_t i = 0; (i) < gkl_whole_lanes(count); (i)++)

enum { GKL_LOG = 1, GKL_LOWER_TAIL = 2, GKL_PUBLISHED = 4 };

typedef struct {
  size_t count;
  const double *in[GKL_MAX_ARGUMENTS]; /* NULL for an argument that follows another */
  double *out[GKL_MAX_OUTPUTS];        /* all may be written, wanted or not */
  unsigned wanted, flags;              /* a bit for each output; the flags that are true */
  size_t wrt;                          /* error_rates_grad: the position of the argument */
  bool is_cut;                         /* a bound was given */

  /* A batch function may point `doubt` at `state` and leave positive numbers there. Those elements
   * come back later, packed together, with `is_careful` set. */
  const double *doubt;
  bool is_careful;

  /* If `is_repeat`, only the first argument differs from the last batch's, and `state` is as that
   * batch left it. */
  void *state;
  bool is_repeat;

  bool is_unreached; /* set by a batch function if a curve never reaches its threshold */
  bool has_overflow; /* set by gkl_note_overflow */
} gkl_batch;

typedef void gkl_batch_function(gkl_batch *batch);

gkl_batch_function gkl_posterior_moments, gkl_posterior_pdf, gkl_posterior_cdf,
    gkl_posterior_quantile, gkl_normal_cdf_grad, gkl_kl_normal, gkl_kl_normal_grad, gkl_kl_prior,
    gkl_kl_prior_grad, gkl_kl_posterior, gkl_kl_posterior_grad, gkl_threshold_points,
    gkl_error_rates, gkl_error_rates_grad;

/* How many of a padded batch's numbers lie in [least, most]. */
size_t gkl_count_between(const double *lanes, size_t count, double least, double most);

/* For a batch function whose terms can overflow and leave NaN, once its outputs are written. */
void gkl_note_overflow(gkl_batch *batch);

GKL_INLINE bool gkl_any_above(const double *lanes, size_t count, double limit) {
  return gkl_count_between(lanes, count, -INFINITY, limit) < count;
}

#endif
