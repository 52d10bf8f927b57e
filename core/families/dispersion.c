/* Any family with a spread, whose logarithm is a second predictor. The derivatives by that are
 * central differences, so a family need supply nothing for them. */
#include "sites/joint.h"

/* It leaves errors near 1e-6 from the third derivative, and 1e-11 |f| from rounding. */
static const double STEP = 3e-3;
/* Spreads are held within exp(+-this) of the usual one, so that their squares stay finite. */
static const double MOST_LOG_RATIO = 100;
/* Of eta under a link, and of log(spread), in which f has a term like exp(-2 log(spread)). */
static const double LINK_WIDTH = 1.3, SPREAD_WIDTH = 0.8;

/* A row of precision w has the spread / sqrt(w), so a family with precisions takes all the rows at
 * once. */
GKL_INLINE void at_spreads(const gkl_joint_likelihood *likelihood, gkl_response rows,
                           const double *eta, const double *log_spread, double shift,
                           gkl_block_terms *out) {
  gkl_likelihood base = likelihood->base;
  const double usual = log(likelihood->usual_spread);
  const bool takes_precisions = base.has_precisions || gkl_is_standardised(&base);
  const double power = takes_precisions ? -2 : base.spread_power;
  _Alignas(64) double factor[GKL_SITE_BLOCK], constants[GKL_SITE_BLOCK];
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double ratio = gkl_min(gkl_max(log_spread[i] - usual, -MOST_LOG_RATIO), MOST_LOG_RATIO);
    factor[i] = gkl_exp_finite(power * (ratio + shift));
  }
  const double usual_aux = base.aux = pow(likelihood->usual_spread, base.spread_power);
  if (takes_precisions) {
    for (size_t i = 0; rows.weights && i < rows.count; i++) factor[i] *= rows.weights[i];
    rows.weights = factor;
    gkl_site_at(&base, rows, eta, gkl_terms_in(out));
    gkl_site_constants(&base, rows, constants);
  } else if (base.family->at_auxes && !rows.censoring) {
#pragma omp simd
    for (size_t i = 0; i < rows.count; i++) factor[i] *= usual_aux;
    if (!rows.weights) rows.weights = gkl_block_of_ones();
    base.family->at_auxes(rows, eta, factor, gkl_terms_in(out));
    return;
  } else {
    for (size_t i = 0; i < rows.count; i++) {
      const gkl_response row = {1, rows.y + i, rows.weights ? rows.weights + i : NULL,
                                rows.censoring ? rows.censoring + i : NULL};
      base.aux = usual_aux * factor[i];
      gkl_site_at(&base, row, eta + i, gkl_terms_from(gkl_terms_in(out), i));
      gkl_site_constants(&base, row, constants + i);
    }
  }
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) out->value[i] += constants[i];
}

GKL_CLONES static void at(const gkl_joint_likelihood *likelihood, gkl_response rows,
                          const double *eta, gkl_joint_terms out) {
  const size_t stride = out.stride;
  gkl_block_terms middle, above, below;
  at_spreads(likelihood, rows, eta, eta + stride, 0, &middle);
  memcpy(out.value, middle.value, rows.count * sizeof(double));
  if (!out.slope) return;
  at_spreads(likelihood, rows, eta, eta + stride, STEP, &above);
  at_spreads(likelihood, rows, eta, eta + stride, -STEP, &below);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    out.slope[i] = middle.slope[i];
    out.slope[i + stride] = (above.value[i] - below.value[i]) * (0.5 / STEP);
    out.curvature[i] = middle.curvature[i];
    out.curvature[i + stride] = (below.slope[i] - above.slope[i]) * (0.5 / STEP);
    out.curvature[i + 2 * stride] =
        (2 * middle.value[i] - above.value[i] - below.value[i]) * (1 / (STEP * STEP));
  }
}

static void widths(const gkl_joint_likelihood *likelihood, gkl_response rows, const double *eta,
                   size_t stride, double *width) {
  gkl_fill(width, rows.count, LINK_WIDTH);
  gkl_fill(width + stride, rows.count, SPREAD_WIDTH);
  for (size_t i = 0; gkl_is_standardised(&likelihood->base) && i < rows.count; i++)
    width[i] *= gkl_exp(eta[i + stride]) / (rows.weights ? sqrt(rows.weights[i]) : 1);
}

static void start(const gkl_joint_likelihood *likelihood, gkl_response rows, size_t stride,
                  double *eta, double *curvature) {
  gkl_likelihood base = likelihood->base;
  base.aux = pow(likelihood->usual_spread, base.spread_power);
  gkl_site_start(&base, rows, eta, curvature);
  gkl_fill(eta + stride, rows.count, log(likelihood->usual_spread));
  gkl_fill(curvature + stride, rows.count, 2);
}

const gkl_joint_family gkl_dispersion_family = {at, widths, start};

gkl_joint_likelihood gkl_dispersion_likelihood(gkl_likelihood base, double usual_spread) {
  return (gkl_joint_likelihood){&gkl_dispersion_family, 2, base, true,
                                .usual_spread = usual_spread};
}
