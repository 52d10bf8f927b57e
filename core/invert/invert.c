#include "invert/invert.h"
#include "base/simd.h"

/* Conventions. A normal has 3e-5 of its mass beyond UNCUT sds, where a box leaves it whole. */
static const double UNCUT = 4;
static const double TOO_ROUGH = 0.02; /* the standard error, in sds, that earns a warning */
enum { LEAST_ESS = 500, MOST_POOL_ROWS = 10000, LEAST_POOL_ROWS = 1000, POOL_NUMBERS = 2000000 };

static double *missing(gkl_context *context, size_t rows, size_t cols) {
  double *real = gkl_doubles(context, rows, cols);
  const double value = gkl_missing();
  for (size_t i = 0; i < rows * cols; i++) real[i] = value;
  return real;
}

size_t gkl_usual_budget(size_t features, size_t classes) {
  return (classes > 5 ? 200000 * classes : 1000000) * (features > 25 ? 4 : 1);
}

static gkl_inversion lay_out(gkl_context *context, const gkl_region *region, size_t classes) {
  const size_t d = region->features;
  /* Two arrays of covariances, and the caller's copies. */
  gkl_require_memory(context, 4 * (double)(d * d) * (double)classes, "classifier",
                     "Return fewer classes at a time.");
  const size_t pool_rows =
      (size_t)fmin(MOST_POOL_ROWS, fmax(LEAST_POOL_ROWS, POOL_NUMBERS / (double)(d * classes)));
  return (gkl_inversion){.mean = missing(context, d, classes),
                         .sd = missing(context, d, classes),
                         .mean_se = missing(context, d, classes),
                         .sd_se = missing(context, d, classes),
                         .lik_mean = missing(context, d, classes),
                         .lik_sd = missing(context, d, classes),
                         .cov = missing(context, d, d * classes),
                         .cov_se = missing(context, d, d * classes),
                         .share = missing(context, classes, 1),
                         .share_se = missing(context, classes, 1),
                         .log_share = missing(context, classes, 1),
                         .ess = missing(context, classes, 1),
                         .level_share = missing(context, region->levels, classes),
                         .level_share_se = missing(context, region->levels, classes),
                         .grid = missing(context, GKL_BINS, d * classes),
                         .density = missing(context, GKL_BINS, d * classes),
                         .draws = missing(context, pool_rows * classes, d),
                         .reason = gkl_alloc(context, d * classes, sizeof(const char *)),
                         .pool_rows = pool_rows};
}

static void record_feature(const gkl_region *region, const gkl_tally *tally, size_t c, size_t j,
                           const gkl_inversion *out) {
  const size_t d = region->features, at = j + c * d;
  const gkl_axis *axis = &region->axis[j];
  const gkl_estimate mean = gkl_tally_mean(tally, j), sd = gkl_tally_sd(tally, j);
  out->mean[at] = axis->origin + axis->unit * mean.value;
  out->mean_se[at] = axis->unit * mean.error;
  out->sd[at] = axis->unit * sd.value;
  out->sd_se[at] = axis->unit * sd.error;
  for (size_t i = 0; i < d; i++) {
    if (region->axis[i].levels) continue;
    const gkl_estimate cov = gkl_tally_cov(tally, i, j);
    out->cov[i + at * d] = axis->unit * region->axis[i].unit * cov.value;
    out->cov_se[i + at * d] = axis->unit * region->axis[i].unit * cov.error;
  }
  double peak, width;
  out->reason[at] = gkl_find_bump(axis, tally, j, &peak, &width);
  if (!*out->reason[at]) {
    out->lik_mean[at] = axis->origin + axis->unit * peak;
    out->lik_sd[at] = axis->unit * width;
  }
  const gkl_histogram *histogram = &tally->histogram[j];
  const double bin_width = axis->unit * (histogram->to - histogram->from) / GKL_BINS;
  gkl_midpoints(axis->origin + axis->unit * histogram->from,
                axis->origin + axis->unit * histogram->to, GKL_BINS, out->grid + at * GKL_BINS);
  for (size_t b = 0; b < GKL_BINS; b++)
    out->density[b + at * GKL_BINS] = histogram->weight[b] / tally->w / bin_width;
}

/* Leaves the class's mass, and the error of its log, where the shares will go. */
static void record_class(const gkl_region *region, const gkl_tally *tally, size_t c,
                         const gkl_inversion *out) {
  const bool found = tally->w > 0;
  const gkl_estimate mass = found ? gkl_tally_log_mass(tally) : (gkl_estimate){-INFINITY, 0};
  out->log_share[c] = mass.value;
  out->share_se[c] = mass.error;
  out->ess[c] = gkl_tally_ess(tally);
  for (size_t j = 0; j < region->features; j++)
    if (region->axis[j].levels)
      out->reason[j + c * region->features] = "a factor";
    else if (found)
      record_feature(region, tally, c, j, out);
    else
      out->reason[j + c * region->features] = "class never found";
  for (size_t k = 0; found && k < region->levels; k++) {
    const gkl_estimate share = gkl_tally_level(tally, k);
    out->level_share[k + c * region->levels] = share.value;
    out->level_share_se[k + c * region->levels] = share.error;
  }
}

/* Classes that exhaust the prior's mass divide by their own total, so that the shares sum to 1. */
static void divide_masses(const gkl_inversion *out, const gkl_classifier *classifier,
                          gkl_estimate whole) {
  const size_t classes = classifier->classes;
  const bool exhaustive = classifier->exhaustive;
  for (size_t c = 0; c < classes; c++) out->share[c] = out->log_share[c];
  const double log_total = gkl_normalise_logs(classes, out->share);
  double variance = exhaustive ? 0 : whole.error * whole.error;
  for (size_t c = 0; exhaustive && c < classes; c++)
    variance += pow(out->share[c] * out->share_se[c], 2);
  for (size_t c = 0; c < classes; c++) {
    out->log_share[c] =
        fmin(classifier->log_excess, out->log_share[c] - (exhaustive ? log_total : whole.value));
    const double share = out->share[c] = exp(out->log_share[c]);
    const double own = pow(out->share_se[c], 2) * (exhaustive ? 1 - 2 * share : 1);
    out->share_se[c] = share * sqrt(fmax(0, own + variance));
  }
}

/* The prior's mass in the box; and, where correlation makes it matter, what the box does to each
 * feature's marginal. */
static gkl_estimate measure_prior(gkl_context *context, gkl_sampler *sampler,
                                  const gkl_region *region, gkl_tally *tally) {
  bool is_cut = false;
  for (size_t j = 0; region->correlation && j < region->features; j++) {
    const gkl_axis *axis = &region->axis[j];
    if (axis->levels) continue;
    is_cut = is_cut || fmin(axis->z0 + axis->rate * axis->upper,
                            -axis->z0 - axis->rate * axis->lower) < UNCUT;
  }
  const gkl_estimate mass =
      gkl_prior_log_mass(sampler, is_cut ? 0 : GKL_INVERSION_TOLERANCE, tally);
  if (!isfinite(mass.value))
    gkl_fail(context, GKL_NUMERIC, "prior", "`prior` has next to no mass in the box.");
  if (!is_cut) return mass;
  double *cut = gkl_doubles(context, GKL_CUT_LENGTH, region->features);
  for (size_t j = 0; j < region->features; j++, cut += GKL_CUT_LENGTH) {
    gkl_measure_cut(&region->axis[j], tally, j, cut);
    region->axis[j].cut = cut;
  }
  return mass;
}

gkl_inversion gkl_invert(gkl_context *context, gkl_sampler *sampler, const gkl_region *region,
                         const gkl_classifier *classifier, size_t budget, double tolerance) {
  const size_t classes = classifier->classes;
  gkl_inversion out = lay_out(context, region, classes);
  gkl_tally tally = gkl_new_tally(context, region);
  const gkl_estimate prior_mass = measure_prior(context, sampler, region, &tally);
  tally.pool_rows = out.pool_rows;
  tally.pool_stride = out.pool_rows * classes;
  size_t found = 0, unseen = 0, roughest = 0, unsearched = classes;
  double worst = 0;
  for (size_t c = 0; c < classes; c++) {
    tally.pool = out.draws + c * out.pool_rows;
    const size_t rows = (budget - classifier->rows) / (classes - c);
    if (!gkl_sample_class(sampler, c, rows, tolerance, &tally)) unsearched = c;
    record_class(region, &tally, c, &out);
    if (tally.w == 0) {
      unseen = c;
      continue;
    }
    found++;
    /* The replicates cannot show the error of weights that a few rows dominate. */
    const double error =
        fmax(gkl_tally_worst_error(&tally), out.ess[c] < LEAST_ESS ? 1 / sqrt(out.ess[c]) : 0);
    if (error > worst) roughest = c;
    worst = fmax(worst, error);
  }

  const char *advice = classifier->gives_logs ? "Try a smaller box, or more `rows`."
                                              : "Try a smaller box; or, if the probabilities "
                                                "underflow, return their logs and set `log`.";
  if (found == 0)
    gkl_fail(context, GKL_NUMERIC, "classifier",
             "`classifier` gave probability 0 at all of %zu points in the box. %s",
             classifier->rows, advice);
  if (found < classes)
    gkl_warn(context, "class_not_found",
             "%zu of the %zu classes had probability 0 at every point tried (column %zu, for one), "
             "so their moments are missing. %s",
             classes - found, classes, unseen + 1, advice);
  out.error = worst;
  out.converged = worst <= fmax(TOO_ROUGH, tolerance);
  if (!out.converged)
    gkl_warn(
        context, "not_converged",
        "The Monte Carlo error of the class in column %zu is %.2g sd, or more, after %zu rows. "
        "Try more `rows`, or a smaller box.",
        roughest + 1, worst, classifier->rows);
  if (unsearched < classes) {
    out.converged = false;
    gkl_warn(context, "not_converged",
             "Rows of `data` lie on more separate peaks of the class in column %zu than could be "
             "searched, so part of it may be missing. Try more `rows`, or a smaller box.",
             unsearched + 1);
  }

  divide_masses(&out, classifier, prior_mass);
  return out;
}
