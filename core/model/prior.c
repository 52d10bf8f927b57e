#include "model/prior.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

gkl_prior gkl_new_prior(gkl_context *context, size_t size) {
  const gkl_prior prior = {size,
                           gkl_alloc(context, size, sizeof *prior.kind),
                           gkl_zeros(context, size, 1),
                           gkl_doubles(context, size, 1),
                           gkl_doubles(context, size, 1),
                           .cov = NULL};
  for (size_t j = 0; j < size; j++) {
    prior.kind[j] = GKL_PRIOR_FLAT;
    prior.scale[j] = prior.df[j] = INFINITY;
  }
  return prior;
}

size_t gkl_unknown_scale_count(const gkl_prior *prior) {
  double most = 0;
  for (size_t j = 0; prior->unknown_scale && j < prior->size; j++)
    most = fmax(most, prior->unknown_scale[j]);
  return (size_t)most;
}

static double independent_variance(const gkl_prior *prior, size_t j) {
  return gkl_is_fixed_normal(prior, j) ? prior->scale[j] * prior->scale[j] : 1;
}

void gkl_place_prior(gkl_context *context, gkl_prior *whole, const size_t *at,
                     const gkl_prior *part) {
  const size_t size = whole->size;
  const double earlier = (double)gkl_unknown_scale_count(whole);
  if (part->unknown_scale && !whole->unknown_scale)
    whole->unknown_scale = gkl_zeros(context, size, 1);
  if (part->cov && !whole->cov) {
    whole->cov = gkl_zeros(context, size, size);
    for (size_t j = 0; j < size; j++) whole->cov[j + j * size] = independent_variance(whole, j);
  }
  for (size_t k = 0; k < part->size; k++) {
    const size_t j = at[k];
    whole->kind[j] = part->kind[k];
    whole->location[j] = part->location[k];
    whole->scale[j] = part->scale[k];
    whole->df[j] = part->df[k];
    if (whole->unknown_scale)
      whole->unknown_scale[j] =
          gkl_has_unknown_scale(part, k) ? earlier + part->unknown_scale[k] : 0;
    if (!whole->cov) continue;
    for (size_t i = 0; i < size; i++) whole->cov[i + j * size] = whole->cov[j + i * size] = 0;
    whole->cov[j + j * size] = independent_variance(whole, j);
    for (size_t l = 0; part->cov && l <= k; l++)
      whole->cov[at[l] + j * size] = whole->cov[j + at[l] * size] = part->cov[k + l * part->size];
  }
}

double *gkl_prior_factor(gkl_context *context, const gkl_prior *prior) {
  double *factor = gkl_copy(context, prior->cov, prior->size * prior->size);
  if (!gkl_cholesky(prior->size, factor))
    gkl_fail(context, GKL_DOMAIN, "prior", "The covariance of `prior` must be positive definite.");
  return factor;
}

double *gkl_prior_root(gkl_context *context, const gkl_prior *prior) {
  if (!prior->cov) return NULL;
  const size_t size = prior->size;
  double *root =
      prior->root ? gkl_copy(context, prior->root, size * size) : gkl_prior_factor(context, prior);
  if (!prior->root) gkl_invert_triangle(size, root);
  for (size_t j = 0; j < size; j++)
    memset(root + j * size, 0, (j + !gkl_is_fixed_normal(prior, j)) * sizeof *root);
  return root;
}
