/* Extrapolating in natural parameters, for a form whose curvature is the precision matrix A.
 *
 * Under a wide prior, a site such as -exp(eta) holds mean + variance / 2 nearly fixed. That valley
 * is narrow and bent in (m, A), but straight in (nu, A) with nu = A (m - origin). Each iterate has
 * its own mean as the origin, so that nu is 0, its step is the gradient in m, and its gradient is
 * the step in m. */
#ifndef GKL_INFERENCE_NATURAL_H
#define GKL_INFERENCE_NATURAL_H

#include "inference/secant.h"

/* Where m, A and nu lie in a vector. `size` is 0 for a form that has no nu. */
typedef struct {
  size_t size, mean_at, matrix_at, natural_at;
  double *move, *pull; /* scratch */
} gkl_chart;

/* Fills in nu, its step and its gradient, from those of m. */
void gkl_chart_iterate(const gkl_chart *chart, const gkl_iterate *at);

/* The slopes at both ends of the straight line between two iterates, from nu's part alone. */
void gkl_chart_slopes(const gkl_chart *chart, const gkl_iterate *from, const gkl_iterate *to,
                      double *start_slope, double *end_slope);

/* Gives `from`, and the moves that the secant remembers, the origin of `to`. */
void gkl_chart_follow(const gkl_chart *chart, const gkl_iterate *from, const gkl_iterate *to,
                      const gkl_secant *secant);

#endif
