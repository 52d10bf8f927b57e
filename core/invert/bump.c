/* Is a class's likelihood, along one feature, a bump? That likelihood is the ratio of the
 * posterior's histogram to the prior's. Moments alone cannot tell: a step has a best-matching bump
 * too. */
#include "base/simd.h"
#include "invert/tally.h"

/* Conventions. CLEAR is high because every run of bins is tested; chance passes MISFIT with
 * probability exp(-9 / 2), or 1%. */
static const double CLEAR = 5;         /* standard errors, for a difference to count */
static const double DEEP = 0.75;       /* a dip is below this share of both its sides */
static const double LEAST_SIDE = 0.01; /* of the posterior, on each side of a dip */
static const double MISFIT = 9;        /* a chi-squared on 2 degrees of freedom */
static const double TILT_REACH = 12;   /* in sds */
static const double CUT_ERROR = 0.05;  /* allowed for, in a prior that was measured */

/* Running totals over the bins. */
typedef struct {
  double posterior, variance, prior;
} totals;

typedef struct {
  double ess;
  totals bin[GKL_BINS];
} profile;

static double bin_edge(const gkl_axis *axis, const gkl_histogram *histogram, size_t b) {
  if (b == 0) return axis->lower;
  if (b == GKL_BINS) return axis->upper;
  return histogram->from + (histogram->to - histogram->from) * (double)b / GKL_BINS;
}

static profile make_profile(const gkl_axis *axis, const gkl_tally *tally, size_t j) {
  const gkl_histogram *histogram = &tally->histogram[j];
  double prior[GKL_BINS], edges[GKL_AXIS_CELLS + 1], cells[GKL_AXIS_CELLS];
  for (size_t b = 0; b < GKL_BINS; b++)
    prior[b] = gkl_prior_cells(axis, bin_edge(axis, histogram, b), bin_edge(axis, histogram, b + 1),
                               edges, cells);
  gkl_normalise_logs(GKL_BINS, prior);
  profile made = {.ess = gkl_tally_ess(tally)};
  for (size_t b = 0; b < GKL_BINS; b++)
    made.bin[b] = (totals){histogram->weight[b] / tally->w,
                           histogram->square[b] / (tally->w * tally->w), prior[b]};
  return made;
}

void gkl_measure_cut(const gkl_axis *axis, const gkl_tally *tally, size_t j, double *cut) {
  const profile shape = make_profile(axis, tally, j);
  int top = 0;
  for (int b = 0; b < GKL_BINS; b++)
    if (shape.bin[b].posterior > shape.bin[top].posterior) top = b;
  /* Working outwards, a bin with too few points keeps its neighbour's value. */
  for (int step = -1; step <= 1; step += 2)
    for (int b = top; b >= 0 && b < GKL_BINS; b += step) {
      const totals bin = shape.bin[b];
      const bool is_known =
          b == top || bin.posterior * bin.posterior > CLEAR * CLEAR * bin.variance;
      cut[b] = is_known ? log(bin.posterior / fmax(bin.prior, 1e-300)) : cut[b - step];
    }
  cut[GKL_BINS] = tally->histogram[j].from;
  cut[GKL_BINS + 1] = tally->histogram[j].to;
}

static totals joined(totals a, totals b) {
  return (totals){a.posterior + b.posterior, a.variance + b.variance, a.prior + b.prior};
}

/* Is the mean likelihood over `low` clearly below `ratio` times that over `high`? */
static bool is_below(totals low, totals high, double ratio, double ess) {
  const double deficit = ratio * high.posterior * low.prior - low.posterior * high.prior;
  if (!(deficit > 0)) return false;
  /* A run that drew few points understates its own variance, so take at least the expected one. */
  const double common = (low.posterior + high.posterior) / (low.prior + high.prior) / ess;
  const double variance = fmax(low.variance, common * low.prior) * high.prior * high.prior +
                          fmax(high.variance, common * high.prior) * low.prior * low.prior;
  return deficit * deficit > CLEAR * CLEAR * variance;
}

/* Does some run of bins, from `start` in the direction `step`, stand clearly above `low`? */
static bool climbs(const profile *shape, totals low, int start, int step, double ratio) {
  totals run = {0, 0, 0};
  for (int b = start; b >= 0 && b < GKL_BINS; b += step) {
    run = joined(run, shape->bin[b]);
    if (run.posterior > LEAST_SIDE && is_below(low, run, ratio, shape->ess)) return true;
  }
  return false;
}

typedef struct {
  bool rises, falls, dips;
} trends;

static trends find_trends(const profile *shape, double ratio) {
  trends found = {false, false, false};
  for (int first = 0; first < GKL_BINS; first++) {
    totals run = {0, 0, 0};
    for (int last = first; last < GKL_BINS; last++) {
      run = joined(run, shape->bin[last]);
      found.rises = found.rises || (first == 0 && climbs(shape, run, last + 1, 1, ratio));
      found.falls =
          found.falls || (last == GKL_BINS - 1 && climbs(shape, run, first - 1, -1, ratio));
      found.dips = found.dips || (climbs(shape, run, first - 1, -1, DEEP) &&
                                  climbs(shape, run, last + 1, 1, DEEP));
    }
  }
  return found;
}

/* Neyman's smooth test of the histogram against the prior times the bump. The mean and variance
 * match already, so it looks along the orthogonal polynomials of degree 3 and 4. */
static bool fits_bump(const gkl_axis *axis, const gkl_histogram *histogram, const profile *shape,
                      double mean, double sd) {
  enum { PER_BIN = 8, BEYOND = GKL_BINS / 2, POINTS = (GKL_BINS + 2 * BEYOND) * PER_BIN };
  const double margin = (histogram->to - histogram->from) * BEYOND / GKL_BINS;
  double t[POINTS], mass[POINTS], expected[GKL_BINS] = {0};
  gkl_midpoints(histogram->from - margin, histogram->to + margin, POINTS, t);
  for (size_t k = 0; k < POINTS; k++)
    mass[k] =
        t[k] < axis->lower || t[k] > axis->upper ? -INFINITY : -pow((t[k] - mean) / sd, 2) / 2;
  gkl_add_axis_prior(axis, POINTS, t, mass);
  gkl_normalise_logs(POINTS, mass);
  for (int k = 0; k < POINTS; k++) {
    const int b = k / PER_BIN - BEYOND;
    expected[b < 0 ? 0 : b < GKL_BINS ? b : GKL_BINS - 1] += mass[k];
  }

  double before[GKL_BINS] = {0}, now[GKL_BINS], norm = 1, norm_before = 1, misfit = 0;
  for (int b = 0; b < GKL_BINS; b++) now[b] = 1;
  for (int degree = 1; degree <= 4; degree++) {
    double centre = 0, next_norm = 0, residual = 0, variance = 0;
    for (int b = 0; b < GKL_BINS; b++) centre += expected[b] * b * now[b] * now[b] / norm;
    for (int b = 0; b < GKL_BINS; b++) {
      const double next = (b - centre) * now[b] - norm / norm_before * before[b];
      before[b] = now[b];
      now[b] = next;
      next_norm += expected[b] * next * next;
      residual += (shape->bin[b].posterior - expected[b]) * next;
      variance += shape->bin[b].variance * next * next;
    }
    norm_before = norm;
    norm = next_norm;
    if (degree > 2) misfit += residual * residual / variance;
  }
  return misfit < MISFIT;
}

static gkl_tilt match_moments(const gkl_axis *axis, double mean, double sd) {
  double t[GKL_AXIS_CELLS], z[GKL_AXIS_CELLS], base[GKL_AXIS_CELLS] = {0}, mass[GKL_AXIS_CELLS];
  gkl_midpoints(fmax(axis->lower, mean - TILT_REACH * sd),
                fmin(axis->upper, mean + TILT_REACH * sd), GKL_AXIS_CELLS, t);
  gkl_add_axis_prior(axis, GKL_AXIS_CELLS, t, base);
  for (size_t k = 0; k < GKL_AXIS_CELLS; k++) z[k] = (t[k] - mean) / sd;
  /* For a normal prior this start is the answer, unless the box cuts the posterior. */
  const double rate = axis->kind == GKL_PRIOR_NORMAL ? axis->rate * sd : 0;
  const gkl_tilt start = {rate * (axis->z0 + axis->rate * mean), 1 - rate * rate};
  return gkl_match_tilt(z, base, start, mass);
}

const char *gkl_find_bump(const gkl_axis *axis, const gkl_tally *tally, size_t j, double *mean,
                          double *sd) {
  const profile shape = make_profile(axis, tally, j);
  const trends trend = find_trends(&shape, axis->cut ? 1 - CUT_ERROR : 1);
  if (trend.dips) return "more than one peak";
  if (!trend.rises && !trend.falls) return "flat, within Monte Carlo error";

  const double centre = gkl_tally_mean(tally, j).value, spread = gkl_tally_sd(tally, j).value;
  const gkl_tilt tilt = match_moments(axis, centre, spread);
  const double peak = centre + spread * tilt.slope / tilt.curvature;
  const double width = spread / sqrt(tilt.curvature);
  bool bump = tilt.curvature > 0 && peak > axis->lower && peak < axis->upper;
  if (trend.rises != trend.falls) {
    /* The box or the prior can hide one side. Believe in it if the peak itself is in view, and
     * all that shows is Gaussian. */
    bump = bump && fabs(peak - centre) < 2 * spread && width < (axis->upper - axis->lower) / 3 &&
           fits_bump(axis, &tally->histogram[j], &shape, peak, width);
    if (!bump) return trend.rises ? "monotone, rising" : "monotone, falling";
  }
  if (!bump) return "no Gaussian peak inside the box";
  *mean = peak;
  *sd = width;
  return "";
}
