/* Entropy, cross-entropy, divergence and its gradient, for multivariate normals. */
#include "closed/mvnormal.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <gsl/gsl_sf_log.h>

/* Below this divergence between the covariances, work from their difference, which is exact. At
 * it, the ratios are 1 +- 0.03, so the plain route loses under two digits. */
static const double NEAR = 1e-3;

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

/* Two normals, and the first as the second sees it. */
typedef struct {
  size_t n;
  gkl_mvnormal p, q;
  double *gap;   /* Lq^-1 (mean p - mean q) */
  double *ratio; /* Lq^-1 Lp, lower triangular */
} pair;

static pair make_pair(gkl_context *context, const gkl_mvnormal *p, const gkl_mvnormal *q) {
  const size_t n = p->n;
  pair both = {n, .p = *p, .q = *q};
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
static double sum_or_infinity(double sum) { return isnan(sum) ? INFINITY : sum; }

double gkl_kl_mvnormal(gkl_context *context, const gkl_mvnormal *p, const gkl_mvnormal *q) {
  const pair both = make_pair(context, p, q);
  double divergence = cov_divergence(&both);
  if (divergence < NEAR) divergence = near_cov_divergence(context, &both);
  return sum_or_infinity(divergence + gkl_dot(both.n, both.gap, both.gap) / 2);
}

static double log_normaliser(const gkl_mvnormal *q) {
  return (double)q->n * GKL_LOG_SQRT_2PI + gkl_log_determinant(q->n, q->factor) / 2;
}

double gkl_mvnormal_entropy(const gkl_mvnormal *q) { return log_normaliser(q) + (double)q->n / 2; }

double gkl_mvnormal_cross_entropy(gkl_context *context, const gkl_mvnormal *p,
                                  const gkl_mvnormal *q) {
  const pair both = make_pair(context, p, q);
  const double squares =
      gkl_dot(both.n * both.n, both.ratio, both.ratio) + gkl_dot(both.n, both.gap, both.gap);
  return sum_or_infinity(log_normaliser(&both.q) + squares / 2);
}

static void half_of_symmetric(size_t n, double sign, const double *a, double *half) {
  for (size_t j = 0; j < n; j++)
    for (size_t i = j; i < n; i++) half[i + j * n] = sign * a[i + j * n] / 2;
  gkl_symmetrise(n, half);
}

/* A = Q^-1 A (L L')^-1 */
static void sandwich(const pair *both, const double *l, double *a) {
  const size_t n = both->n;
  gkl_solve_factored(n, n, both->q.factor, a);
  gkl_trsm('R', 'T', n, n, l, n, a, n);
  gkl_trsm('R', 'N', n, n, l, n, a, n);
}

/* (Q^-1 - P^-1) / 2, which is Q^-1 (P - Q) P^-1 / 2. */
static void slope_in_cov1(gkl_context *context, const pair *both, double *slope) {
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
  half_of_symmetric(n, 1, twice, slope);
}

/* -(Q^-1 (P - Q) Q^-1 + v v') / 2, where v is the slope in mean1. */
static void slope_in_cov2(gkl_context *context, const pair *both, const double *v, double *slope) {
  double *twice = cov_difference(context, both);
  sandwich(both, both->q.factor, twice);
  gkl_syrk('N', both->n, 1, 1, v, both->n, 1, twice, both->n);
  half_of_symmetric(both->n, -1, twice, slope);
}

void gkl_kl_mvnormal_grad(gkl_context *context, const gkl_mvnormal *p, const gkl_mvnormal *q,
                          const gkl_mvnormal_gradient *out) {
  const pair both = make_pair(context, p, q);
  double *v = both.gap;
  gkl_trsm('L', 'T', both.n, 1, q->factor, both.n, v, both.n);
  for (size_t j = 0; out->mean1 && j < both.n; j++) out->mean1[j] = v[j];
  for (size_t j = 0; out->mean2 && j < both.n; j++) out->mean2[j] = -v[j];
  if (out->cov1) slope_in_cov1(context, &both, out->cov1);
  if (out->cov2) slope_in_cov2(context, &both, v, out->cov2);
}
