/* The operations on multivariate normals. */
#include "closed/mvnormal.h"
#include "api/operations.h"
#include "base/threads.h"
#include "linalg/covariance.h"
#include "request/matrices.h"

#include <math.h>

/* `n` may be GKL_ANY_LENGTH, and `mean_name` NULL. Also sets the BLAS threads for that size. */
static gkl_mvnormal read_normal(gkl_context *context, const gkl_value *arguments,
                                const char *mean_name, const char *cov_name, size_t n) {
  const gkl_value *cov = gkl_read_kind(context, arguments, cov_name, GKL_REAL);
  if (cov->rows != cov->cols || cov->rows == 0)
    gkl_fail(context, GKL_SHAPE, cov_name, "`%s` must be a square matrix, not %zu by %zu.",
             cov_name, cov->rows, cov->cols);
  gkl_mvnormal read = {.n = n == GKL_ANY_LENGTH ? cov->rows : n, .cov = cov->real};
  gkl_set_blas_threads(gkl_threads_for(pow((double)read.n, 3) / 100));
  read.factor = gkl_read_cholesky(context, arguments, cov_name, read.n);
  if (mean_name) read.mean = gkl_read_vector(context, arguments, mean_name, &read.n, GKL_FINITE);
  return read;
}

const gkl_value *gkl_op_mvnormal_entropy(gkl_context *context, const gkl_value *arguments) {
  const gkl_mvnormal q = read_normal(context, arguments, NULL, "cov", GKL_ANY_LENGTH);
  return gkl_number(context, gkl_mvnormal_entropy(&q));
}

const gkl_value *gkl_op_mvnormal_cross_entropy(gkl_context *context, const gkl_value *arguments) {
  const gkl_mvnormal p = read_normal(context, arguments, "mean1", "cov1", GKL_ANY_LENGTH);
  const gkl_mvnormal q = read_normal(context, arguments, "mean2", "cov2", p.n);
  return gkl_number(context, gkl_mvnormal_cross_entropy(context, &p, &q));
}

const gkl_value *gkl_op_kl_mvnormal(gkl_context *context, const gkl_value *arguments) {
  const gkl_mvnormal p = read_normal(context, arguments, "mean1", "cov1", GKL_ANY_LENGTH);
  const gkl_mvnormal q = read_normal(context, arguments, "mean2", "cov2", p.n);
  return gkl_number(context, gkl_kl_mvnormal(context, &p, &q));
}

const gkl_value *gkl_op_kl_mvnormal_grad(gkl_context *context, const gkl_value *arguments) {
  static const char ALL[] = "mean1 cov1 mean2 cov2";
  const gkl_mvnormal p = read_normal(context, arguments, "mean1", "cov1", GKL_ANY_LENGTH);
  const gkl_mvnormal q = read_normal(context, arguments, "mean2", "cov2", p.n);
  const gkl_value *wrt = gkl_get(arguments, "wrt");
  if (wrt) gkl_read_kind(context, arguments, "wrt", GKL_TEXT);
  gkl_value *slopes = gkl_list(context), *asked = gkl_list(context);
  double *out[4] = {NULL};
  for (size_t at = 0; at < (wrt ? wrt->rows : 4); at++) {
    if (wrt) gkl_set_string(context, asked, "wrt", wrt->text[at]);
    const int which = gkl_read_choice(context, asked, "wrt", ALL, (int)at);
    const char *name = gkl_word_at(context, ALL, (size_t)which);
    out[which] = which % 2 ? gkl_set_matrix(context, slopes, name, p.n, p.n)
                           : gkl_set_vector(context, slopes, name, p.n);
  }
  gkl_kl_mvnormal_grad(context, &p, &q, &(gkl_mvnormal_gradient){out[0], out[1], out[2], out[3]});
  return slopes->rows == 1 ? slopes->items[0] : slopes;
}

const gkl_value *gkl_op_posterior_mvnormal(gkl_context *context, const gkl_value *arguments) {
  const gkl_mvnormal prior =
      read_normal(context, arguments, "prior_mean", "prior_cov", GKL_ANY_LENGTH);
  const gkl_mvnormal lik = read_normal(context, arguments, "lik_mean", "lik_cov", prior.n);
  gkl_value *posterior = gkl_list(context);
  double *mean = gkl_set_vector(context, posterior, "mean", prior.n);
  double *cov = gkl_set_matrix(context, posterior, "cov", prior.n, prior.n);
  gkl_set_number(context, posterior, "kl_diagonal",
                 gkl_posterior_mvnormal(context, &prior, &lik, mean, cov));
  return posterior;
}

const gkl_value *gkl_op_mvnormal_fit(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *draws = gkl_read_kind(context, arguments, "draws", GKL_REAL);
  size_t count = draws->rows;
  const size_t n = draws->cols;
  if (count == 0 || n == 0) gkl_fail(context, GKL_SHAPE, "draws", "`draws` must not be empty.");
  const double *weights = NULL;
  if (gkl_get(arguments, "weights")) {
    weights = gkl_read_vector(context, arguments, "weights", &count, GKL_NON_NEGATIVE);
    size_t first = 0;
    while (first < count && weights[first] == 0) first++;
    if (first == count) gkl_fail(context, GKL_DOMAIN, "weights", "`weights` must not all be zero.");
  }
  gkl_value *fit = gkl_list(context);
  double *mean = gkl_set_vector(context, fit, "mean", n);
  double *cov = gkl_set_matrix(context, fit, "cov", n, n);
  gkl_weighted_moments(context, count, n, draws->real, count, weights, mean, cov);
  /* A draw that is not finite shows in its variance, which spares a pass to look for one. */
  for (size_t j = 0; j < n; j++)
    if (!isfinite(cov[j + j * n])) {
      gkl_read_matrix(context, arguments, "draws", count, n, GKL_FINITE);
      gkl_fail(context, GKL_NUMERIC, "draws",
               "The variance of column %zu of `draws` is too large for double precision.", j + 1);
    }
  return fit;
}
