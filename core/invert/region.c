#include "invert/region.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <float.h>

enum { NEWTON_STEPS = 60, HALVINGS = 40 };
/* Where a normal prior's open side ends, in sds. Its density underflows before that. */
static const double OPEN_END = 40;
/* A log density of z^2 / 2 is rounded by 1e-6 at FARTHEST_Z. The square of WIDEST is finite. */
static const double FARTHEST_Z = 1e5, WIDEST = 1e100;
/* Round margins for the match of moments: far below any Monte Carlo error, and above rounding. */
static const double MATCHED = 1e-6, RIDGE = 1e-9;

static gkl_axis make_axis(gkl_context *context, const gkl_prior *prior, size_t j, double least,
                          double most) {
  const bool flat = prior->kind[j] == GKL_PRIOR_FLAT;
  const double location = prior->location[j], scale = flat ? INFINITY : prior->scale[j];
  if (!(least < most))
    gkl_fail(context, GKL_DOMAIN, "lower",
             "`lower` must be below `upper`, but feature %zu runs from %g to %g.", j + 1, least,
             most);
  if (prior->kind[j] == GKL_PRIOR_NORMAL) {
    if (isinf(least)) least = fmin(most, location) - OPEN_END * scale;
    if (isinf(most)) most = fmax(least, location) + OPEN_END * scale;
  }
  if (isinf(least) || isinf(most)) {
    const char *name = isinf(least) ? "lower" : "upper";
    gkl_fail(context, GKL_DOMAIN, name,
             "`%s` must be finite unless the prior is normal, but for feature %zu it is not.", name,
             j + 1);
  }
  gkl_axis axis = {.least = least,
                   .most = most,
                   .kind = flat ? GKL_PRIOR_NORMAL : prior->kind[j],
                   .df = prior->df[j],
                   .origin = flat ? least / 2 + most / 2 : fmin(most, fmax(least, location))};
  axis.z0 = flat ? 0 : (axis.origin - location) / scale;
  const double steepness = axis.kind == GKL_PRIOR_NORMAL ? 1 + fabs(axis.z0) : 1;
  axis.unit = fmin(most / 2 - least / 2, scale / steepness);
  axis.rate = axis.unit / scale;
  axis.lower = (least - axis.origin) / axis.unit;
  axis.upper = (most - axis.origin) / axis.unit;
  if (!(fabs(axis.z0) < FARTHEST_Z && axis.upper - axis.lower < WIDEST))
    gkl_fail(context, GKL_NUMERIC, "prior",
             "`prior` is too narrow for the box, or too far from it, in feature %zu.", j + 1);
  return axis;
}

gkl_region gkl_new_region(gkl_context *context, const gkl_prior *prior, size_t d,
                          const double *lower, const double *upper) {
  gkl_region region = {.features = d, .axis = gkl_alloc(context, d, sizeof *region.axis)};
  for (size_t j = 0; j < d; j++) region.axis[j] = make_axis(context, prior, j, lower[j], upper[j]);
  if (prior->cov) {
    region.correlation = gkl_prior_factor(context, prior);
    for (size_t j = 0; j < d; j++)
      for (size_t i = j; i < d; i++) region.correlation[i + j * d] /= sqrt(prior->cov[i + i * d]);
  }
  return region;
}

void gkl_make_factor(gkl_context *context, gkl_region *region, size_t j, size_t levels,
                     const double *share) {
  double *ends = gkl_zeros(context, levels + 1, 1);
  for (size_t k = 0; k < levels; k++) ends[k + 1] = ends[k] + share[k];
  for (size_t k = 1; k <= levels; k++) ends[k] /= ends[levels];
  region->axis[j].levels = levels;
  region->axis[j].first_level = region->levels;
  region->axis[j].level_ends = ends;
  region->levels += levels;
}

GKL_CLONES static void add_axis_prior(const gkl_axis *axis, size_t count, const double *t,
                                      double *sum) {
  const double z0 = axis->z0, rate = axis->rate, df = axis->df;
  if (axis->kind == GKL_PRIOR_STUDENT) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      sum[i] -= (df + 1) / 2 * log1p((z0 + rate * t[i]) * (z0 + rate * t[i]) / df);
  } else if (rate > 0) {
    const bool normal = axis->kind == GKL_PRIOR_NORMAL;
    const double square = normal ? 0.5 : 0, absolute = normal ? 0 : 1;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      const double z = fabs(z0 + rate * t[i]);
      sum[i] -= z * (square * z + absolute);
    }
  }
}

void gkl_add_axis_prior(const gkl_axis *axis, size_t count, const double *t, double *sum) {
  add_axis_prior(axis, count, t, sum);
  const double *cut = axis->cut;
  for (size_t i = 0; cut && i < count; i++) {
    const double place = GKL_BINS * (t[i] - cut[GKL_BINS]) / (cut[GKL_BINS + 1] - cut[GKL_BINS]);
    const double inside = fmin(GKL_BINS, fmax(0, place)) - 0.5;
    const int b = (int)fmin(GKL_BINS - 2, fmax(0, inside));
    sum[i] += cut[b] + (inside - b) * (cut[b + 1] - cut[b]);
  }
}

void gkl_add_joint_prior(const gkl_region *region, size_t count, const double *t, size_t stride,
                         double *scratch, double *sum) {
  const size_t d = region->features;
  for (size_t j = 0; j < d; j++) {
    const gkl_axis *axis = &region->axis[j];
    const bool tied = region->correlation && axis->kind == GKL_PRIOR_NORMAL;
    if (!tied) add_axis_prior(axis, count, t + j * stride, sum);
    for (size_t i = 0; region->correlation && i < count; i++)
      scratch[i + j * count] = tied ? axis->z0 + axis->rate * t[i + j * stride] : 0;
  }
  if (!region->correlation) return;
  gkl_trsm('R', 'T', count, d, region->correlation, d, scratch, count);
  for (size_t j = 0; j < d; j++)
    add_axis_prior(&(gkl_axis){.kind = GKL_PRIOR_NORMAL, .rate = 1}, count, scratch + j * count,
                   sum);
}

void gkl_equal_edges(double from, double to, double *edges) {
  for (size_t k = 0; k < GKL_AXIS_CELLS; k++)
    edges[k] = from + (to - from) * (double)k / GKL_AXIS_CELLS;
  edges[GKL_AXIS_CELLS] = to;
}

void gkl_midpoints(double from, double to, size_t count, double *middles) {
  const double width = (to - from) / (double)count;
  for (size_t i = 0; i < count; i++) middles[i] = from + ((double)i + 0.5) * width;
}

GKL_CLONES static double normalise_logs(size_t count, double *values) {
  double top = -DBL_MAX, total = 0;
#pragma omp simd reduction(max : top)
  for (size_t i = 0; i < count; i++) top = gkl_max(values[i], top);
#pragma omp simd reduction(+ : total)
  for (size_t i = 0; i < count; i++) {
    /* Leaving out shares below e^-300 keeps their squares clear of the slow subnormals. */
    values[i] = (values[i] - top > -300 ? 1 : 0) * exp(gkl_max(values[i] - top, -300));
    total += values[i];
  }
  const double inverse = total > 0 ? 1 / total : 0;
#pragma omp simd
  for (size_t i = 0; i < count; i++) values[i] *= inverse;
  return top + log(total);
}

double gkl_normalise_logs(size_t count, double *values) { return normalise_logs(count, values); }

/* The midpoint rule in s = asinh(t), which resolves both a narrow peak and a long tail. */
GKL_CLONES static void lay_cells(double first, double step, double *edges, double *middles,
                                 double *log_widths) {
#pragma omp simd
  for (int k = 0; k < GKL_AXIS_CELLS; k++) {
    const double edge = exp(first + k * step), middle = exp(first + (k + 0.5) * step);
    edges[k] = (edge - 1 / edge) / 2;
    middles[k] = (middle - 1 / middle) / 2;
    log_widths[k] = log(step * (middle + 1 / middle) / 2);
  }
}

double gkl_prior_cells(const gkl_axis *axis, double from, double to, double *edges, double *mass) {
  double middles[GKL_AXIS_CELLS];
  lay_cells(asinh(from), (asinh(to) - asinh(from)) / GKL_AXIS_CELLS, edges, middles, mass);
  edges[0] = from;
  edges[GKL_AXIS_CELLS] = to;
  gkl_add_axis_prior(axis, GKL_AXIS_CELLS, middles, mass);
  return normalise_logs(GKL_AXIS_CELLS, mass);
}

/* log sum exp(base + slope z - curvature (z^2 - 1) / 2), which is convex and least at the match. */
static double tilt_objective(const double *z, const double *base, gkl_tilt tilt, double *mass) {
#pragma omp simd
  for (size_t k = 0; k < GKL_AXIS_CELLS; k++)
    mass[k] = base[k] + tilt.slope * z[k] - tilt.curvature * (z[k] * z[k] - 1) / 2;
  return normalise_logs(GKL_AXIS_CELLS, mass);
}

gkl_tilt gkl_match_tilt(const double *z, const double *base, gkl_tilt start, double *mass) {
  gkl_tilt tilt = start;
  double objective = tilt_objective(z, base, tilt, mass);
  for (int iteration = 0; iteration < NEWTON_STEPS; iteration++) {
    double a = 0, b = 0, aa = 0, ab = 0, bb = 0;
#pragma omp simd reduction(+ : a, b, aa, ab, bb)
    for (size_t k = 0; k < GKL_AXIS_CELLS; k++) {
      const double second = (1 - z[k] * z[k]) / 2;
      a += mass[k] * z[k];
      b += mass[k] * second;
      aa += mass[k] * z[k] * z[k];
      ab += mass[k] * z[k] * second;
      bb += mass[k] * second * second;
    }
    if (fabs(a) + fabs(b) < MATCHED) break;
    aa += RIDGE - a * a;
    ab -= a * b;
    bb += RIDGE - b * b;
    const double determinant = aa * bb - ab * ab;
    gkl_tilt step = {(ab * b - bb * a) / determinant, (ab * a - aa * b) / determinant};
    int halvings = 0;
    for (; halvings < HALVINGS; halvings++) {
      const gkl_tilt tried = {tilt.slope + step.slope, tilt.curvature + step.curvature};
      const double reached = tilt_objective(z, base, tried, mass);
      if (reached < objective) {
        tilt = tried;
        objective = reached;
        break;
      }
      step = (gkl_tilt){step.slope / 2, step.curvature / 2};
    }
    if (halvings == HALVINGS) break;
  }
  tilt_objective(z, base, tilt, mass);
  return tilt;
}
