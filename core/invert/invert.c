/* The data that a classifier implies: the operation and its result. */
#include "api/operations.h"
#include "base/simd.h"
#include "invert/sampler.h"

static const double TOLERANCE = 0.003; /* the standard error, in sds, at which a class is done */
static const double TOO_ROUGH = 0.02;  /* and the one that earns a warning */
enum { LEAST_ESS = 500, MOST_POOL_ROWS = 10000, LEAST_POOL_ROWS = 1000, POOL_NUMBERS = 2000000 };

/* The result's arrays, with classes last. */
typedef struct {
  double *mean, *sd, *cov, *mean_se, *sd_se, *cov_se, *lik_mean, *lik_sd;
  double *share, *share_se, *log_share, *ess, *grid, *density, *draws;
  const char **reason;
  size_t pool_rows;
} inversion;

static double *missing_matrix(gkl_context *context, gkl_value *list, const char *name, size_t rows,
                              size_t cols) {
  double *real = gkl_set_matrix(context, list, name, rows, cols);
  const double missing = gkl_missing();
  for (size_t i = 0; i < rows * cols; i++) real[i] = missing;
  return real;
}

static inversion lay_out(gkl_context *context, gkl_value *result, size_t d, size_t classes) {
  gkl_require_memory(context, 2 * (double)(d * d) * (double)classes, "classifier",
                     "Return fewer classes at a time.");
  inversion out;
  out.share = gkl_set_vector(context, result, "share", classes);
  out.mean = missing_matrix(context, result, "mean", d, classes);
  out.sd = missing_matrix(context, result, "sd", d, classes);
  out.cov = missing_matrix(context, result, "cov", d, d * classes);
  out.lik_mean = missing_matrix(context, result, "lik_mean", d, classes);
  out.lik_sd = missing_matrix(context, result, "lik_sd", d, classes);
  gkl_value *reason = gkl_strings(context, d * classes);
  gkl_set(context, result, "reason", reason);
  out.reason = reason->text;
  out.share_se = gkl_set_vector(context, result, "share_se", classes);
  out.mean_se = missing_matrix(context, result, "mean_se", d, classes);
  out.sd_se = missing_matrix(context, result, "sd_se", d, classes);
  out.cov_se = missing_matrix(context, result, "cov_se", d, d * classes);
  out.ess = gkl_set_vector(context, result, "ess", classes);
  out.log_share = gkl_set_vector(context, result, "log_share", classes);
  out.grid = missing_matrix(context, result, "grid", GKL_BINS, d * classes);
  out.density = missing_matrix(context, result, "density", GKL_BINS, d * classes);
  out.pool_rows =
      (size_t)fmin(MOST_POOL_ROWS, fmax(LEAST_POOL_ROWS, POOL_NUMBERS / (double)(d * classes)));
  out.draws = missing_matrix(context, result, "draws", out.pool_rows * classes, d);
  return out;
}

static void record_feature(const gkl_region *region, const gkl_tally *tally, size_t c, size_t j,
                           const inversion *out) {
  const size_t d = region->features, at = j + c * d;
  const gkl_axis *axis = &region->axis[j];
  const gkl_estimate mean = gkl_tally_mean(tally, j), sd = gkl_tally_sd(tally, j);
  out->mean[at] = axis->origin + axis->unit * mean.value;
  out->mean_se[at] = axis->unit * mean.error;
  out->sd[at] = axis->unit * sd.value;
  out->sd_se[at] = axis->unit * sd.error;
  for (size_t i = 0; i < d; i++) {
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
                         const inversion *out) {
  const bool found = tally->w > 0;
  const gkl_estimate mass = found ? gkl_tally_log_mass(tally) : (gkl_estimate){-INFINITY, 0};
  out->log_share[c] = mass.value;
  out->share_se[c] = mass.error;
  out->ess[c] = gkl_tally_ess(tally);
  for (size_t j = 0; j < region->features; j++)
    if (found)
      record_feature(region, tally, c, j, out);
    else
      out->reason[j + c * region->features] = "class never found";
}

/* Classes that exhaust the prior's mass divide by their own total, so that the shares sum to 1. */
static void divide_masses(const inversion *out, size_t classes, bool exhaustive,
                          gkl_estimate whole) {
  for (size_t c = 0; c < classes; c++) out->share[c] = out->log_share[c];
  const double log_total = gkl_normalise_logs(classes, out->share);
  double variance = whole.error * whole.error;
  for (size_t c = 0; exhaustive && c < classes; c++)
    variance += pow(out->share[c] * out->share_se[c], 2);
  for (size_t c = 0; c < classes; c++) {
    out->log_share[c] = fmin(0, out->log_share[c] - (exhaustive ? log_total : whole.value));
    const double share = out->share[c] = exp(out->log_share[c]);
    const double own = pow(out->share_se[c], 2) * (exhaustive ? 1 - 2 * share : 1);
    out->share_se[c] = share * sqrt(fmax(0, own + variance));
  }
}

/* The prior's mass in the box; and, where correlation makes it matter, what the box does to each
 * feature's marginal. */
static gkl_estimate measure_prior(gkl_context *context, gkl_sampler *sampler,
                                  const gkl_region *region, gkl_tally *tally, gkl_value *result) {
  bool is_cut = false;
  for (size_t j = 0; region->correlation && j < region->features; j++) {
    const gkl_axis *axis = &region->axis[j];
    is_cut = is_cut ||
             fmin(axis->z0 + axis->rate * axis->upper, -axis->z0 - axis->rate * axis->lower) < 4;
  }
  const gkl_estimate mass = gkl_prior_log_mass(sampler, is_cut ? 0 : TOLERANCE, tally);
  if (!isfinite(mass.value))
    gkl_fail(context, GKL_NUMERIC, "prior", "`prior` has next to no mass in the box.");
  if (!is_cut) return mass;
  double *cut = gkl_set_matrix(context, result, "prior_cut", GKL_CUT_LENGTH, region->features);
  for (size_t j = 0; j < region->features; j++, cut += GKL_CUT_LENGTH) {
    gkl_measure_cut(&region->axis[j], tally, j, cut);
    region->axis[j].cut = cut;
  }
  return mass;
}

static const gkl_value *read_labels(gkl_context *context, const gkl_value *arguments,
                                    const char *name, const char *prefix, size_t first,
                                    size_t count) {
  if (gkl_get(arguments, name)) {
    const gkl_value *given = gkl_read_kind(context, arguments, name, GKL_TEXT);
    if (given->rows != count)
      gkl_fail(context, GKL_SHAPE, name, "`%s` must have length %zu, not %zu.", name, count,
               given->rows);
    return given;
  }
  gkl_value *labels = gkl_strings(context, count);
  for (size_t k = 0; k < count; k++)
    labels->text[k] = gkl_format(context, "%s%zu", prefix, first + k);
  return labels;
}

static size_t read_budget(gkl_context *context, const gkl_value *arguments, size_t features,
                          size_t classes) {
  const size_t usual = (classes > 5 ? 200000 * classes : 1000000) * (features > 25 ? 4 : 1);
  return gkl_read_count(context, arguments, "rows", 100000 * classes, 1000000000, usual);
}

const gkl_value *gkl_op_invert(gkl_context *context, const gkl_value *arguments) {
  const size_t d = gkl_count_features(context, arguments);
  gkl_classifier classifier = gkl_read_classifier(context, arguments, d);
  const double tolerance =
      gkl_read_number(context, arguments, "tolerance", GKL_NON_NEGATIVE, TOLERANCE);
  gkl_value *result = gkl_list(context);
  gkl_set_string(context, result, "kind", "inversion");
  gkl_set(context, result, "features",
          classifier.names && !gkl_get(arguments, "features")
              ? classifier.names
              : read_labels(context, arguments, "features", "x", 1, d));
  const gkl_region region = gkl_read_region(context, arguments, gkl_get(result, "features"));

  gkl_sampler *sampler = gkl_new_sampler(context, &region, &classifier);
  const size_t classes = classifier.classes, budget = read_budget(context, arguments, d, classes);
  const size_t first_class = classifier.model->kind == GKL_FUNCTION ? 1 : 0;
  gkl_set(context, result, "classes",
          read_labels(context, arguments, "classes", "", first_class, classes));
  const inversion out = lay_out(context, result, d, classes);
  gkl_tally tally = gkl_new_tally(context, d);
  const gkl_estimate prior_mass = measure_prior(context, sampler, &region, &tally, result);
  tally.pool_rows = out.pool_rows;
  tally.pool_stride = out.pool_rows * classes;
  size_t found = 0, unseen = 0, roughest = 0;
  double worst = 0;
  for (size_t c = 0; c < classes; c++) {
    tally.pool = out.draws + c * out.pool_rows;
    gkl_sample_class(sampler, c, (budget - classifier.rows) / (classes - c), tolerance, &tally);
    record_class(&region, &tally, c, &out);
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

  const char *advice = classifier.gives_logs ? "Try a smaller box, or more `rows`."
                                             : "Try a smaller box; or, if the probabilities "
                                               "underflow, return their logs and set `log`.";
  if (found == 0)
    gkl_fail(context, GKL_NUMERIC, "classifier",
             "`classifier` gave probability 0 at all of %zu points in the box. %s", classifier.rows,
             advice);
  if (found < classes)
    gkl_warn(context, "class_not_found",
             "%zu of the %zu classes had probability 0 at every point tried (column %zu, for one), "
             "so their moments are missing. %s",
             classes - found, classes, unseen + 1, advice);
  const bool converged = worst <= fmax(TOO_ROUGH, tolerance);
  if (!converged)
    gkl_warn(
        context, "not_converged",
        "The Monte Carlo error of the class in column %zu is %.2g sd, or more, after %zu rows. "
        "Try more `rows`, or a smaller box.",
        roughest + 1, worst, classifier.rows);

  divide_masses(&out, classes, classifier.exhaustive,
                classifier.exhaustive ? (gkl_estimate){0, 0} : prior_mass);
  gkl_set(context, result, "converged", gkl_flag(context, converged));
  gkl_set_number(context, result, "error", worst);
  gkl_set_number(context, result, "rows", (double)classifier.rows);
  gkl_set(context, result, "lower", gkl_view(context, gkl_get(arguments, "lower")->real, d, 1));
  gkl_set(context, result, "upper", gkl_view(context, gkl_get(arguments, "upper")->real, d, 1));
  gkl_set(context, result, "prior", gkl_get(arguments, "prior"));
  return result;
}
