/* The product of a normal prior, covariance P, and a normal likelihood, covariance L; and how far
 * it lies from the answer that takes one feature at a time. */
#include "base/simd.h"
#include "closed/mvnormal.h"
#include "linalg/blas.h"

#include <float.h>
#include <string.h>

/* A pivot below this share of its column's norm has cost the sum of precisions four digits. */
static const double POOR_PIVOT = 1e-2;

/* The lower R with R R' = U (P^-1 + L^-1) U, for U = diag(unit). Overwrites both factors. */
static double *precision_factor(gkl_context *context, const gkl_mvnormal *prior,
                                const gkl_mvnormal *lik, const double *unit) {
  const size_t n = prior->n;
  double *const roots[] = {prior->factor, lik->factor};
  for (size_t k = 0; k < 2; k++) {
    gkl_invert_triangle(n, roots[k]);
    for (size_t j = 0; j < n; j++)
      for (size_t i = j; i < n; i++) roots[k][i + j * n] *= unit[j];
  }
  double *r = gkl_copy(context, roots[0], n * n), *other = gkl_copy(context, roots[1], n * n);
  double *norm = gkl_doubles(context, n, 1);
  gkl_triangle_square(n, r);
  gkl_triangle_square(n, other);
  gkl_axpy(n * n, 1, other, r);
  for (size_t j = 0; j < n; j++) norm[j] = sqrt(r[j + j * n]);
  bool sound = gkl_cholesky(n, r);
  for (size_t j = 0; sound && j < n; j++) sound = r[j + j * n] > POOR_PIVOT * norm[j];
  if (sound) return r;
  double *stack = gkl_doubles(context, 2 * n, n);
  for (size_t j = 0; j < 2 * n; j++) memcpy(stack + j * n, roots[j % 2] + j / 2 * n, n * sizeof *r);
  gkl_qr_triangle(context, 2 * n, n, stack, 2 * n, r);
  return r;
}

static double dot_off_diagonal(size_t n, const double *a, size_t j, const double *x) {
  return gkl_dot(j, a + j * n, x) + gkl_dot(n - j - 1, a + j * n + j + 1, x + j + 1);
}

/* The mean is ml + L z and also mp - P z, for z = (P + L)^-1 (mp - ml); each feature starts from
 * its tighter side. With z = z0 + dz, z0 being the answer for diagonal covariances, `moved`
 * receives what the correlations add. */
static void posterior_mean(gkl_context *context, const gkl_mvnormal *prior, const gkl_mvnormal *lik,
                           double *mean, double *moved) {
  const size_t n = prior->n;
  double *half_sum = gkl_doubles(context, n, n);
  double *z0 = gkl_doubles(context, n, 1), *dz = gkl_doubles(context, n, 1);
  for (size_t i = 0; i < n * n; i++) half_sum[i] = prior->cov[i] / 2 + lik->cov[i] / 2;
  for (size_t j = 0; j < n; j++)
    z0[j] = (prior->mean[j] / 2 - lik->mean[j] / 2) / half_sum[j + j * n];
  for (size_t j = 0; j < n; j++) dz[j] = -dot_off_diagonal(n, half_sum, j, z0);
  const bool definite = gkl_cholesky(n, half_sum);
  gkl_solve_factored(n, 1, half_sum, dz);
  for (size_t j = 0; j < n; j++) {
    const gkl_mvnormal *side = prior->cov[j + j * n] < lik->cov[j + j * n] ? prior : lik;
    const double sign = side == prior ? -1 : 1;
    moved[j] = sign * (dot_off_diagonal(n, side->cov, j, z0) + gkl_dot(n, side->cov + j * n, dz));
    mean[j] = side->mean[j] + (sign * side->cov[j + j * n] * z0[j] + moved[j]);
    if (!definite || !isfinite(mean[j]))
      gkl_fail(context, GKL_NUMERIC, "prior_cov",
               "`prior_cov` and `lik_cov` are too extreme for double precision.");
  }
}

double gkl_posterior_mvnormal(gkl_context *context, const gkl_mvnormal *prior,
                              const gkl_mvnormal *lik, double *mean, double *cov) {
  const size_t n = prior->n;
  double *moved = gkl_doubles(context, n, 1), *unit = gkl_doubles(context, n, 1);
  posterior_mean(context, prior, lik, mean, moved);

  /* In units of its own sds, the diagonal answer is the standard normal. */
  for (size_t j = 0; j < n; j++)
    unit[j] = 1 / hypot(1 / sqrt(prior->cov[j + j * n]), 1 / sqrt(lik->cov[j + j * n]));
  double *root = precision_factor(context, prior, lik, unit);
  gkl_invert_triangle(n, root);
  memcpy(cov, root, n * n * sizeof *cov);
  gkl_triangle_square(n, cov);
  for (size_t j = 0; j < n; j++)
    for (size_t i = j; i < n; i++) cov[i + j * n] *= unit[i] * unit[j];
  gkl_symmetrise(n, cov);

  double twice = gkl_squares_below(n, root);
  for (size_t j = 0; j < n; j++) {
    const double ratio = root[j + j * n], distance = moved[j] / unit[j];
    /* A ratio within rounding of 1 is 1, so that diagonal covariances cost exactly nothing. */
    if (fabs(ratio - 1) > 8 * DBL_EPSILON) twice += gkl_ratio_divergence(ratio);
    twice += distance * distance;
  }
  return twice / 2;
}
