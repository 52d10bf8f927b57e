/* The eigenvectors of the priors' whitened precision are independent with and without the priors.
 * Along one with eigenvalue s, where the priors' slope is g, the data alone have the variance
 * 1 / (1 - s) and the mean -g / (1 - s), and the priors alone 1 / s and g / s. */
#include "audit/sensitivity_joint.h"
#include "linalg/blas.h"

#include <math.h>

/* A prior takes part if it gives this much of what the largest part gives: a convention. */
static const double LEAST_PART = 0.1;
/* A round margin: below this share, the data's mean is lost in the tolerance of the fit. */
static const double LEAST_DATA_SHARE = 1e-6;

/* Whether N(0, 1) is far from N(shift, variance), which is what is left without the priors. */
static bool is_dominated(double shift, double variance) {
  const double kl = 0.5 * ((1 + shift * shift) / variance - 1 + log(variance));
  return 1 - 1 / variance > GKL_DOMINANT_SHARE || kl > GKL_DOMINANT_KL;
}

/* Prior j gives step_j pull_j of the eigenvalue. NULL unless two or more take part. */
static gkl_direction *find_members(gkl_context *context, size_t size, const double *step,
                                   const double *pull) {
  double largest = 0;
  for (size_t j = 0; j < size; j++) largest = fmax(largest, fabs(step[j] * pull[j]));
  gkl_direction *found = gkl_alloc(context, 1, sizeof *found);
  *found = (gkl_direction){.members = gkl_alloc(context, size, sizeof(size_t)),
                           .step = gkl_doubles(context, size, 1)};
  for (size_t j = 0; j < size; j++) {
    if (!(fabs(step[j] * pull[j]) > LEAST_PART * largest)) continue;
    found->step[found->count] = step[j];
    found->members[found->count++] = j;
  }
  return found->count > 1 ? found : NULL;
}

const gkl_direction **gkl_find_directions(gkl_context *context, size_t size, const double *u,
                                          const double *v, const double *slope) {
  const gkl_direction **through = gkl_cleared(context, size, sizeof(const gkl_direction *));
  double *axes = gkl_doubles(context, size, size), *share = gkl_doubles(context, size, 1);
  gkl_gemm('N', 'T', size, size, size, 1, v, size, u, size, 0, axes, size);
  gkl_eigen(context, size, axes, share);

  /* Each coefficient without any prior, and the most that one direction adds to its mean square. */
  double *shift = gkl_zeros(context, size, 3), *variance = shift + size, *best = variance + size;
  double *step = gkl_doubles(context, size, 2), *pull = step + size;
  for (size_t k = 0; k < size; k++) {
    const double *axis = axes + k * size, g = gkl_dot(size, axis, slope);
    const double rest = fmax(1 - share[k], LEAST_DATA_SHARE);
    gkl_gemv('T', size, size, 1, u, size, axis, 0, step);
    gkl_axpy(size, -g / rest, step, shift);
    for (size_t j = 0; j < size; j++) variance[j] += step[j] * step[j] / rest;
    if (!(share[k] > 0) || !is_dominated(g / rest, 1 / rest)) continue;
    gkl_gemv('T', size, size, 1, v, size, axis, 0, pull);
    gkl_direction *found = find_members(context, size, step, pull);
    if (!found) continue;
    const bool is_known = rest > LEAST_DATA_SHARE;
    found->share = share[k];
    found->shift = is_known ? fabs(g) / rest : INFINITY;
    found->distance = is_known ? fabs(g) / sqrt(share[k] * rest) : 0;
    for (const size_t *j = found->members; j < found->members + found->count; j++) {
      const double added = step[*j] * step[*j] * (share[k] + g * g / rest) / rest;
      if (added > best[*j]) through[*j] = found;
      best[*j] = fmax(best[*j], added);
    }
  }
  for (size_t j = 0; j < size; j++) {
    const double own = gkl_dot(size, u + j * size, u + j * size);
    if (!is_dominated(shift[j] / sqrt(own), variance[j] / own)) through[j] = NULL;
  }
  return through;
}
