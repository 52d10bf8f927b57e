/* Entropy, cross-entropy, divergence and its gradient, for multivariate normals. */
#include "closed/mvnormal.h"
#include "api/operations.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "linalg/covariance.h"
#include "request/matrices.h"

#include <gsl/gsl_sf_log.h>

/* Below this divergence between the covariances, work from their difference, which is exact. */
static const double NEAR = 1e-3;

gkl_mvnormal gkl_read_mvnormal(gkl_context *context, const gkl_value *arguments,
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

double gkl_ratio_divergence(double ratio) {
  const double excess = (ratio - 1) * (ratio + 1);
  if (isinf(excess)) return excess;
  return fabs(excess) < 0.5 ? -gsl_sf_log_1plusx_mx(excess) : excess - 2 * log(ratio);
}

double gkl_squares_below(size_t n, const double *a) {
  double sum = 0;
  for (size_t j = 0; j < n; j++) sum += gkl_dot(n - j - 1, a + j * n + j + 1, a + j * n + j + 1);
  return sum;
}

void gkl_solve_factored(size_t n, size_t cols, const double *l, double *b) {
  gkl_trsm('L', 'N', n, cols, l, n, b, n);
  gkl_trsm('L', 'T', n, cols, l, n, b, n);
}

/* Two normals, and the first as the second sees it. */
typedef struct {
  size_t n;
  gkl_mvnormal p, q;
  double *gap;   /* Lq^-1 (mean p - mean q) */
  double *ratio; /* Lq^-1 Lp, lower triangular */
} pair;

static pair read_pair(gkl_context *context, const gkl_value *arguments) {
  pair both = {.p = gkl_read_mvnormal(context, arguments, "mean1", "cov1", GKL_ANY_LENGTH)};
  const size_t n = both.n = both.p.n;
  both.q = gkl_read_mvnormal(context, arguments, "mean2", "cov2", n);
  both.gap = gkl_copy(context, both.p.mean, n);
  gkl_axpy(n, -1, both.q.mean, both.gap);
  gkl_trsm('L', 'N', n, 1, both.q.factor, n, both.gap, n);
  both.ratio = gkl_copy(context, both.p.factor, n * n);
  /* By panels of columns, to skip the zeros above the diagonal. */
  for (size_t j = 0, panel = 128; j < n; j += panel)
    gkl_trsm('L', 'N', n - j, n - j < panel ? n - j : panel, both.q.factor + j * (n + 1), n,
             both.ratio + j * (n + 1), n);
  return both;
}

static double *cov_difference(gkl_context *context, const pair *both) {
  const size_t n = both->n;
  const double *p = both->p.cov, *q = both->q.cov;
  double *difference = gkl_doubles(context, n, n);
  for (size_t j = 0; j < n; j++)
    for (size_t i = j; i < n; i++)
      difference[i + j * n] = (p[i + j * n] - q[i + j * n]) / 2 + (p[j + i * n] - q[j + i * n]) / 2;
  gkl_symmetrise(n, difference);
  return difference;
}

/* The divergence at equal means, as a sum of terms that are never negative. */
static double cov_divergence(const pair *both) {
  double sum = gkl_squares_below(both->n, both->ratio);
  for (size_t j = 0; j < both->n; j++) sum += gkl_ratio_divergence(both->ratio[j * (both->n + 1)]);
  return sum / 2;
}

/* The same sum for nearly equal covariances. The ratio is the factor G of I + E, where
 * E = Lq^-1 (P - Q) Lq^-T, and G_jj^2 - 1 = E_jj - sum_k<j G_jk^2 needs no subtraction of 1. */
static double near_cov_divergence(gkl_context *context, const pair *both) {
  const size_t n = both->n;
  double *g = cov_difference(context, both), *excess = gkl_doubles(context, n, 1);
  gkl_trsm('L', 'N', n, n, both->q.factor, n, g, n);
  gkl_trsm('R', 'T', n, n, both->q.factor, n, g, n);
  for (size_t j = 0; j < n; j++) {
    excess[j] = g[j + j * n];
    g[j + j * n] += 1;
  }
  if (!gkl_cholesky(n, g)) return cov_divergence(both);
  double sum = gkl_squares_below(n, g);
  for (size_t j = 0; j < n; j++) {
    sum -= gsl_sf_log_1plusx_mx(excess[j]);
    for (size_t i = j + 1; i < n; i++) excess[i] -= g[i + j * n] * g[i + j * n];
  }
  return sum / 2;
}

/* In a sum of squares, NaN can only come from an overflow on the way. */
static const gkl_value *sum_or_infinity(gkl_context *context, double sum) {
  return gkl_number(context, isnan(sum) ? INFINITY : sum);
}

const gkl_value *gkl_op_kl_mvnormal(gkl_context *context, const gkl_value *arguments) {
  const pair both = read_pair(context, arguments);
  double divergence = cov_divergence(&both);
  if (divergence < NEAR) divergence = near_cov_divergence(context, &both);
  return sum_or_infinity(context, divergence + gkl_dot(both.n, both.gap, both.gap) / 2);
}

static double log_normaliser(const gkl_mvnormal *q) {
  return (double)q->n * GKL_LOG_SQRT_2PI + gkl_log_determinant(q->n, q->factor) / 2;
}

const gkl_value *gkl_op_mvnormal_entropy(gkl_context *context, const gkl_value *arguments) {
  const gkl_mvnormal q = gkl_read_mvnormal(context, arguments, NULL, "cov", GKL_ANY_LENGTH);
  return gkl_number(context, log_normaliser(&q) + (double)q.n / 2);
}

const gkl_value *gkl_op_mvnormal_cross_entropy(gkl_context *context, const gkl_value *arguments) {
  const pair both = read_pair(context, arguments);
  const double squares =
      gkl_dot(both.n * both.n, both.ratio, both.ratio) + gkl_dot(both.n, both.gap, both.gap);
  return sum_or_infinity(context, log_normaliser(&both.q) + squares / 2);
}

static const gkl_value *half_of_symmetric(gkl_context *context, size_t n, double sign,
                                          const double *a) {
  const gkl_value *half = gkl_matrix(context, n, n);
  for (size_t j = 0; j < n; j++)
    for (size_t i = j; i < n; i++) half->real[i + j * n] = sign * a[i + j * n] / 2;
  gkl_symmetrise(n, half->real);
  return half;
}

/* A = Q^-1 A (L L')^-1 */
static void sandwich(const pair *both, const double *l, double *a) {
  const size_t n = both->n;
  gkl_solve_factored(n, n, both->q.factor, a);
  gkl_trsm('R', 'T', n, n, l, n, a, n);
  gkl_trsm('R', 'N', n, n, l, n, a, n);
}

/* (Q^-1 - P^-1) / 2, which is Q^-1 (P - Q) P^-1 / 2. */
static const gkl_value *slope_in_cov1(gkl_context *context, const pair *both) {
  const size_t n = both->n;
  double *twice;
  if (cov_divergence(both) < NEAR) {
    twice = cov_difference(context, both);
    sandwich(both, both->p.factor, twice);
  } else {
    double *precision = gkl_copy(context, both->p.factor, n * n);
    twice = gkl_copy(context, both->q.factor, n * n);
    gkl_invert_cholesky(n, precision);
    gkl_invert_cholesky(n, twice);
    gkl_axpy(n * n, -1, precision, twice);
  }
  return half_of_symmetric(context, n, 1, twice);
}

/* -(Q^-1 (P - Q) Q^-1 + v v') / 2, where v is the slope in mean1. */
static const gkl_value *slope_in_cov2(gkl_context *context, const pair *both, const double *v) {
  double *twice = cov_difference(context, both);
  sandwich(both, both->q.factor, twice);
  gkl_syrk('N', both->n, 1, 1, v, both->n, 1, twice, both->n);
  return half_of_symmetric(context, both->n, -1, twice);
}

const gkl_value *gkl_op_kl_mvnormal_grad(gkl_context *context, const gkl_value *arguments) {
  enum { MEAN1, COV1, MEAN2, COV2 };
  static const char ALL[] = "mean1 cov1 mean2 cov2";
  const pair both = read_pair(context, arguments);
  const size_t n = both.n;
  double *v = gkl_copy(context, both.gap, n);
  gkl_trsm('L', 'T', n, 1, both.q.factor, n, v, n);

  const gkl_value *wrt = gkl_get(arguments, "wrt");
  if (wrt) gkl_read_kind(context, arguments, "wrt", GKL_TEXT);
  gkl_value *slopes = gkl_list(context), *asked = gkl_list(context);
  for (size_t at = 0; at < (wrt ? wrt->rows : 4); at++) {
    if (wrt) gkl_set_string(context, asked, "wrt", wrt->text[at]);
    const int which = gkl_read_choice(context, asked, "wrt", ALL, (int)at);
    const char *name = gkl_word_at(context, ALL, (size_t)which);
    if (which == COV1) {
      gkl_set(context, slopes, name, slope_in_cov1(context, &both));
    } else if (which == COV2) {
      gkl_set(context, slopes, name, slope_in_cov2(context, &both, v));
    } else {
      double *slope = gkl_set_vector(context, slopes, name, n);
      for (size_t j = 0; j < n; j++) slope[j] = which == MEAN1 ? v[j] : -v[j];
    }
  }
  return slopes->rows == 1 ? slopes->items[0] : slopes;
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
