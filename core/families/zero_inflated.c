/* A count that is 0 with the probability plogis(zeta), and otherwise comes from its family. With g
 * that family's log density, f = log(e^g + e^zeta [y = 0]) - log(1 + e^zeta). */
#include "families/logistic.h"
#include "sites/joint.h"

/* A zero's f is singular where exp(eta) = -zeta +- pi i, which is nearer than any family's own. */
static const double COUNT_WIDTH = 1.3, ZERO_COUNT_WIDTH = 0.8, ZERO_WIDTH = 2.6;
/* A zero may say nothing of the counts, so it starts with this share of its weight. */
static const double ZERO_TRUST = 0.2;

GKL_INLINE void count_terms(const gkl_joint_likelihood *likelihood, gkl_response rows,
                            const double *eta, gkl_joint_terms out) {
  if (likelihood->has_spread) {
    gkl_dispersion_family.at(likelihood, rows, eta, out);
    return;
  }
  _Alignas(64) double constants[GKL_SITE_BLOCK];
  gkl_site_at(&likelihood->base, rows, eta, (gkl_site_terms){out.value, out.slope, out.curvature});
  const size_t count = rows.count;
  rows.count = out.period > 0 && out.period < count ? out.period : count;
  gkl_site_constants(&likelihood->base, rows, constants);
  for (size_t known = rows.count; known < count; known *= 2)
    memcpy(constants + known, constants,
           (count - known < known ? count - known : known) * sizeof *constants);
#pragma omp simd
  for (size_t i = 0; i < count; i++) out.value[i] += constants[i];
}

/* The values alone, which the correction wants of one row at many points. */
GKL_INLINE void add_zeros(gkl_response rows, const double *zeta, double *value) {
  size_t zeros = 0;
#pragma omp simd reduction(+ : zeros)
  for (size_t i = 0; i < rows.count; i++) zeros += rows.y[i] == 0;
  const size_t mixed = zeros > 0 ? rows.count : 0;
#pragma omp simd
  for (size_t i = 0; i < mixed; i++) {
    const double either =
        zeta[i] - gkl_logistic_at(gkl_max(value[i] - zeta[i], -1e300), 0, 1).value;
    value[i] = rows.y[i] == 0 ? either : value[i];
  }
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) value[i] += gkl_logistic_at(zeta[i], 0, 1).value;
}

GKL_CLONES static void at(const gkl_joint_likelihood *likelihood, gkl_response rows,
                          const double *eta, gkl_joint_terms out) {
  const size_t count = rows.count, stride = out.stride, last = likelihood->count - 1;
  const double *zeta = eta + last * stride;
  count_terms(likelihood, rows, eta, out);
  if (!out.slope) {
    add_zeros(rows, zeta, out.value);
    return;
  }
  /* The chance that the row came from the counts, and that times its complement. */
  _Alignas(64) double share[GKL_SITE_BLOCK], doubt[GKL_SITE_BLOCK];
  _Alignas(64) double slope[GKL_SITE_BLOCK], curvature[GKL_SITE_BLOCK];
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const bool is_zero = rows.y[i] == 0;
    const gkl_logistic prior = gkl_logistic_at(zeta[i], 0, 1);
    const gkl_logistic source = gkl_logistic_at(gkl_max(out.value[i] - zeta[i], -1e300), 0, 1);
    out.value[i] = prior.value + (is_zero ? zeta[i] - source.value : out.value[i]);
    share[i] = is_zero ? source.p : 1;
    doubt[i] = is_zero ? source.p * source.q : 0;
    slope[i] = (is_zero ? source.q : 0) - prior.p;
    curvature[i] = prior.p * prior.q - doubt[i];
  }
  memcpy(out.slope + last * stride, slope, count * sizeof *slope);
  memcpy(out.curvature + gkl_pair_at(last, last) * stride, curvature, count * sizeof *curvature);
  for (size_t a = last; a-- > 0;) {
    double *own = out.slope + a * stride, *mixed = out.curvature + gkl_pair_at(last, a) * stride;
    for (size_t b = 0; b <= a; b++) {
      double *pair = out.curvature + gkl_pair_at(a, b) * stride;
      const double *other = out.slope + b * stride;
#pragma omp simd
      for (size_t i = 0; i < count; i++)
        pair[i] = gkl_times(share[i], pair[i]) - gkl_times(doubt[i], own[i] * other[i]);
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      mixed[i] = gkl_times(doubt[i], own[i]);
      own[i] = gkl_times(share[i], own[i]);
    }
  }
}

static void widths(const gkl_joint_likelihood *likelihood, gkl_response rows, const double *eta,
                   size_t stride, double *width) {
  if (likelihood->has_spread) gkl_dispersion_family.widths(likelihood, rows, eta, stride, width);
  for (size_t i = 0; i < rows.count; i++) width[i] = rows.y[i] > 0 ? COUNT_WIDTH : ZERO_COUNT_WIDTH;
  gkl_fill(width + (likelihood->count - 1) * stride, rows.count, ZERO_WIDTH);
}

static void start(const gkl_joint_likelihood *likelihood, gkl_response rows, size_t stride,
                  double *eta, double *curvature) {
  const size_t last = (likelihood->count - 1) * stride;
  if (likelihood->has_spread)
    gkl_dispersion_family.start(likelihood, rows, stride, eta, curvature);
  else
    gkl_site_start(&likelihood->base, rows, eta, curvature);
  for (size_t i = 0; i < rows.count; i++) {
    curvature[i] *= rows.y[i] > 0 ? 1 : ZERO_TRUST;
    eta[i + last] = rows.y[i] > 0 ? -2 : 1;
    curvature[i + last] = 0.2;
  }
}

static const gkl_joint_family zero_inflated_sites = {at, widths, start};

gkl_joint_likelihood gkl_zero_inflated_likelihood(gkl_joint_likelihood counts) {
  counts.family = &zero_inflated_sites;
  counts.count++;
  return counts;
}
