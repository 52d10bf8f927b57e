/* P(y = k) is proportional to exp(eta_k). The first category is the baseline, whose eta is 0, and
 * each of the others has a predictor. */
#include "sites/joint.h"

/* Differences of two predictors are smooth within pi, and may be wider than either. */
static const double WIDTH = 2.6;

/* Writes exp(eta - top) for each predictor, unless `scaled` is NULL; and `top`, and their sum with
 * the baseline's. */
GKL_INLINE void exponentiate(size_t predictors, size_t count, const double *eta, size_t stride,
                             double *scaled, double *top, double *total) {
  gkl_fill(top, count, 0);
  for (size_t a = 0; a < predictors; a++) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) top[i] = gkl_max(eta[i + a * stride], top[i]);
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++) total[i] = gkl_exp_finite(-top[i]);
  for (size_t a = 0; a < predictors; a++) {
    _Alignas(64) double unused[GKL_SITE_BLOCK];
    double *term = scaled ? scaled + a * stride : unused;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      total[i] += term[i] = gkl_exp_finite(eta[i + a * stride] - top[i]);
  }
}

GKL_CLONES static void at(const gkl_joint_likelihood *likelihood, gkl_response rows,
                          const double *eta, gkl_joint_terms out) {
  const size_t count = rows.count, stride = out.stride, predictors = likelihood->count;
  _Alignas(64) double top[GKL_SITE_BLOCK], total[GKL_SITE_BLOCK];
  exponentiate(predictors, count, eta, stride, out.slope, top, total);
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    out.value[i] = -top[i] - gkl_log(total[i]);
    total[i] = 1 / total[i];
  }
  for (size_t a = 0; a < predictors; a++) {
    const double category = (double)a + 2;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      out.value[i] += rows.y[i] == category ? eta[i + a * stride] : 0;
  }
  for (size_t a = 0; out.slope && a < predictors; a++) {
    double *p = out.slope + a * stride;
#pragma omp simd
    for (size_t i = 0; i < count; i++) p[i] *= total[i];
    for (size_t b = 0; b <= a; b++) {
      double *curvature = out.curvature + gkl_pair_at(a, b) * stride;
      const double own = a == b, *other = out.slope + b * stride;
#pragma omp simd
      for (size_t i = 0; i < count; i++) curvature[i] = p[i] * (own - other[i]);
    }
  }
  for (size_t a = 0; out.slope && a < predictors; a++) {
    const double category = (double)a + 2;
    double *p = out.slope + a * stride;
#pragma omp simd
    for (size_t i = 0; i < count; i++) p[i] = (rows.y[i] == category ? 1 : 0) - p[i];
  }
}

GKL_CLONES static void probabilities(size_t predictors, size_t count, const double *eta,
                                     size_t stride, double *probability) {
  _Alignas(64) double top[GKL_SITE_BLOCK], total[GKL_SITE_BLOCK];
  exponentiate(predictors, count, eta, stride, probability + stride, top, total);
#pragma omp simd
  for (size_t i = 0; i < count; i++) probability[i] = gkl_exp_finite(-top[i]);
  for (size_t k = 0; k <= predictors; k++)
#pragma omp simd
    for (size_t i = 0; i < count; i++) probability[i + k * stride] /= total[i];
}

void gkl_multinomial_probabilities(size_t predictors, size_t count, const double *eta,
                                   size_t stride, double *probability) {
  probabilities(predictors, count, eta, stride, probability);
}

static void widths(const gkl_joint_likelihood *likelihood, gkl_response rows, const double *eta,
                   size_t stride, double *width) {
  (void)eta;
  for (size_t a = 0; a < likelihood->count; a++) gkl_fill(width + a * stride, rows.count, WIDTH);
}

/* Newton's first step from equal probabilities, but no longer than 3. */
static void start(const gkl_joint_likelihood *likelihood, gkl_response rows, size_t stride,
                  double *eta, double *curvature) {
  const double categories = (double)likelihood->categories, step = gkl_min(categories, 3);
  for (size_t a = 0; a < likelihood->count; a++) {
    gkl_fill(curvature + a * stride, rows.count, (categories - 1) / (categories * categories));
    for (size_t i = 0; i < rows.count; i++)
      eta[i + a * stride] = rows.y[i] == (double)a + 2 ? step : rows.y[i] == 1 ? -step : 0;
  }
}

static const gkl_joint_family multinomial_sites = {at, widths, start};

gkl_joint_likelihood gkl_multinomial_likelihood(size_t categories) {
  return (gkl_joint_likelihood){&multinomial_sites, categories - 1, .categories = categories};
}

/* This only names the family: its sites are the joint ones above. */
const gkl_family gkl_multinomial_family = {.traits = {.name = "multinomial",
                                                      .link = "logit",
                                                      .scales = {.is_bounded = true},
                                                      .can_separate = true,
                                                      .log_concave = true,
                                                      .is_discrete = true},
                                           .other_names = {"categorical", "nominal"}};
