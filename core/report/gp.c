/* What the hosts print and plot of a Gaussian process. */
#include "record/gp.h"
#include "api/operations.h"
#include "record/record.h"
#include "report/display.h"
#include "report/hyper.h"
#include "request/kernel.h"
#include "request/prediction.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

enum { LINE_POINTS = 301, SIDE_POINTS = 61, MOST_NOTES = 6 };

typedef struct {
  const gkl_gp *gp;
  const gkl_value *fit;
  gkl_value *result;
} report;

static const gkl_value *heading(gkl_context *context, const gkl_gp *gp) {
  static const char *const methods[] = {[GKL_METHOD_KL] = "Gaussian KL",
                                        [GKL_METHOD_EP] = "expectation propagation",
                                        [GKL_METHOD_LAPLACE] = "Laplace's approximation"};
  const gkl_design *x = &gp->data.design;
  const char *distinct =
      gp->points.count < x->rows ? gkl_format(context, " (%zu distinct)", gp->points.count) : "";
  gkl_value *lines = gkl_strings(context, 4);
  lines->text[0] = gkl_format(context, "Gaussian process on %zu row%s%s and %zu input%s", x->rows,
                              x->rows == 1 ? "" : "s", distinct, x->cols, x->cols == 1 ? "" : "s");
  lines->text[1] = gkl_family_label(context, &gp->data.likelihood);
  lines->text[2] = gkl_format(context, "Kernel: %s", gkl_kernel_formula(context, gp->kernel));
  lines->text[3] = gkl_format(context, "Method: %s%s",
                              gp->data.likelihood.is_gaussian ? "exact" : methods[gp->method],
                              gp->count > 1 ? ", at each node" : "");
  return lines;
}

static double read_one(gkl_context *context, const gkl_value *fit, const char *name) {
  return *gkl_read_vector(context, fit, name, &(size_t){1}, GKL_FINITE);
}

static const char *integral_note(gkl_context *context, const gkl_gp *gp, const gkl_value *posterior,
                                 size_t learned) {
  const bool has_mean = gp->kernel->constant > 0;
  if (has_mean && learned == 1) return "The mean is integrated out exactly.";
  if (gp->count == 1)
    return gkl_format(
        context, "%s held at their mode, which barely changes an interval at the data.",
        has_mean ? "The mean is integrated out. The others are" : "Learned values are");
  const double modes = read_one(context, gkl_get(posterior, "nodes"), "modes");
  return gkl_format(context, "Learned values are integrated out at %zu nodes%s.", gp->count,
                    modes > 1 ? gkl_format(context, " about %g modes; the heaviest is shown", modes)
                              : "; their mode is shown");
}

static const char *prior_note(gkl_context *context, const gkl_gp *gp, const double *learned,
                              size_t count) {
  const size_t mean_at = gp->kernel->count;
  const char *text = "";
  bool has_kernel = false;
  for (size_t k = 0; k < mean_at && k < count; k++) has_kernel = has_kernel || learned[k] > 0;
  if (has_kernel)
    text = gp->data.likelihood.has_step_sites
               ? ", exponential for the kernel's sd, log-normal for its other settings"
               : ", log-normal for the kernel";
  if (gp->kernel->constant > 0)
    text = gkl_format(context, "%s, normal(%.3g, %.3g) for the mean", text, gp->prior_mean,
                      sqrt(gp->kernel->constant));
  if (count > mean_at + 1 && learned[mean_at + 1] > 0)
    text = gkl_format(context, "%s, exponential for the %s", text,
                      gp->data.likelihood.scales.in_units_of_y ? "noise" : "spread");
  return gkl_format(context, "Weak priors on the scale of the data:%s.", text + (*text != 0));
}

static void write_report(gkl_context *context, void *data) {
  const report *self = data;
  const gkl_gp *gp = self->gp;
  const gkl_value *table = gkl_read_kind(context, self->fit, "hyperparameters", GKL_LIST);
  const gkl_value *names = gkl_read_kind(context, table, "name", GKL_TEXT);
  size_t count = names->rows;
  const double *learned = gkl_read_vector(context, table, "learned", &count, GKL_FINITE);
  const double *at_limit = gkl_read_vector(context, table, "at_limit", &count, GKL_FINITE);
  gkl_read_vector(context, table, "value", &count, GKL_FINITE);
  gkl_value *sources = gkl_strings(context, count), *notes = gkl_strings(context, MOST_NOTES);
  size_t learned_count = 0;
  for (size_t k = 0; k < count; k++) {
    sources->text[k] = at_limit[k] > 0  ? "learned, at its limit"
                       : learned[k] > 0 ? "learned"
                                        : "fixed";
    learned_count += learned[k] > 0;
  }
  const bool is_bound = gp->method == GKL_METHOD_KL && !gp->data.likelihood.is_gaussian;
  const double jitter = read_one(context, self->fit, "jitter");
  notes->rows = 0;
  notes->text[notes->rows++] =
      gkl_format(context, "Log evidence%s: %.4f", is_bound ? " (a lower bound)" : "",
                 read_one(context, self->fit, "log_evidence"));
  notes->text[notes->rows++] = gkl_format(context, "Effective degrees of freedom: %.2f",
                                          read_one(context, self->fit, "edf"));
  const gkl_value *posterior = gkl_get(self->fit, "posterior");
  if (gkl_get(posterior, "marginals")) {
    notes->text[notes->rows++] = integral_note(context, gp, posterior, learned_count);
    notes->text[notes->rows++] = prior_note(context, gp, learned, count);
  } else if (learned_count > 0) {
    notes->text[notes->rows++] =
        "Learned values maximise the evidence, and are then taken as known.";
  }
  if (jitter > 0)
    notes->text[notes->rows++] = gkl_format(
        context, "The noise is below the kernel's rounding, so a jitter of %.1g sds was added.",
        sqrt(jitter));
  if (!gkl_read_flag(context, self->fit, "converged", false))
    notes->text[notes->rows++] = "The fit did NOT converge, so it is not to be trusted.";
  gkl_set(context, self->result, "heading", heading(context, gp));
  gkl_set(context, self->result, "names", names);
  gkl_set(context, self->result, "value", gkl_get(table, "value"));
  gkl_set(context, self->result, "source", sources);
  gkl_set(context, self->result, "notes", notes);
}

const gkl_value *gkl_op_gp_summary(gkl_context *context, const gkl_value *arguments) {
  const gkl_gp gp = gkl_read_gp(context, arguments);
  report self = {&gp, gkl_get(arguments, "fit"), gkl_list(context)};
  gkl_read_checked(context, "fit", write_report, &self);
  return self.result;
}

typedef struct {
  const gkl_gp *gp;
  const gkl_value *fit;
  gkl_hyper_posterior *hyper;
  size_t count;
} unknowns;

/* A label such as "lengthscale[age]" gives a parameter and its term. The priors give every moment
 * to all but a size or a shape, so only those keep their power. */
static gkl_hyperparameter describe(gkl_context *context, const gkl_gp *gp, const char *label,
                                   size_t k) {
  const gkl_likelihood *likelihood = &gp->data.likelihood;
  if (k > gp->kernel->count && likelihood->aux_name)
    return (gkl_hyperparameter){"", likelihood->aux_name, "",
                                .power = fmin(likelihood->spread_power, 0)};
  const int stem = (int)strcspn(label, "["), inside = (int)strlen(label) - stem - 2;
  return (gkl_hyperparameter){
      "process", gkl_format(context, "%.*s", stem, label),
      inside > 0 ? gkl_format(context, "%.*s", inside, label + stem + 1) : "", .power = 0};
}

static void read_unknowns(gkl_context *context, void *data) {
  unknowns *self = data;
  const gkl_value *table = gkl_read_kind(context, self->fit, "hyperparameters", GKL_LIST);
  const gkl_value *names = gkl_read_kind(context, table, "name", GKL_TEXT);
  const gkl_value *posterior = gkl_get(self->fit, "posterior");
  size_t count = names->rows;
  const double *learned = gkl_read_vector(context, table, "learned", &count, GKL_FINITE);
  self->hyper = gkl_alloc(context, count, sizeof *self->hyper);
  for (size_t k = 0; k < count; k++) {
    if (learned[k] == 0) continue;
    const gkl_value *marginals = gkl_read_kind(context, posterior, "marginals", GKL_LIST);
    if (self->count == marginals->rows)
      gkl_fail(context, GKL_SHAPE, "", "`marginals` is too short.");
    self->hyper[self->count] = (gkl_hyper_posterior){
        describe(context, self->gp, names->text[k], k),
        .marginal = gkl_read_cdf_table(context, marginals->items[self->count],
                                       k == self->gp->kernel->count ? GKL_FINITE : GKL_POSITIVE)};
    self->count++;
  }
}

const gkl_value *gkl_op_gp_hyper(gkl_context *context, const gkl_value *arguments) {
  const gkl_gp gp = gkl_read_gp(context, arguments);
  unknowns self = {&gp, .fit = gkl_get(arguments, "fit")};
  if (!gkl_read_control(context, self.fit).is_auto)
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "A process has a posterior for its hyperparameters only under `method` = \"auto\". "
             "Its summary gives the values that were learned.");
  gkl_read_checked(context, "fit", read_unknowns, &self);
  return gkl_hyper_table(context, self.hyper, self.count, gkl_read_tail(context, arguments));
}

/* `rows` copies of the inputs' means. */
static double *mean_rows(gkl_context *context, const gkl_design *x, size_t rows) {
  double *means = gkl_doubles(context, rows, x->cols);
  for (size_t d = 0; d < x->cols; d++) {
    const double mean = gsl_stats_mean(x->dense + d * x->rows, 1, x->rows);
    for (size_t n = 0; n < rows; n++) means[n + d * rows] = mean;
  }
  return means;
}

/* The mean response on a grid over one or two inputs, the first varying fastest, with the other
 * inputs and any offset at their means. */
const gkl_value *gkl_op_gp_plot(gkl_context *context, const gkl_value *arguments) {
  const gkl_gp gp = gkl_read_gp(context, arguments);
  const gkl_design *x = &gp.data.design;
  size_t count = x->cols > 1 ? 2 : 1;
  const size_t first_two[] = {0, 1};
  const size_t *which =
      gkl_read_which(context, arguments, gkl_get(gkl_get(arguments, "fit"), "names")->text, x->cols,
                     "an input", &count);
  if (!which) which = first_two;
  if (count > 2 || (count == 2 && which[0] == which[1]))
    gkl_fail(context, GKL_DOMAIN, "which", "`which` must give one or two different inputs.");
  const size_t side = count == 1 ? LINE_POINTS : SIDE_POINTS,
               rows = count == 1 ? side : side * side;
  gkl_value *result = gkl_list(context);
  double *positions = gkl_set_vector(context, result, "which", count);
  double *axes = gkl_set_matrix(context, result, "axes", side, count);
  double *grid = mean_rows(context, x, rows), *held = mean_rows(context, x, x->rows);
  for (size_t k = 0; k < count; k++) {
    double low, high, *axis = axes + k * side;
    gsl_stats_minmax(&low, &high, x->dense + which[k] * x->rows, 1, x->rows);
    const double margin = high > low ? 0.04 * (high - low) : 1 + 0.01 * fabs(low);
    for (size_t i = 0; i < side; i++)
      axis[i] = low - margin + (high - low + 2 * margin) * (double)i / (double)(side - 1);
    for (size_t n = 0; n < rows; n++)
      grid[n + which[k] * rows] = axis[k == 0 ? n % side : n / side];
    positions[k] = (double)which[k] + 1;
    memcpy(held + which[k] * x->rows, x->dense + which[k] * x->rows, x->rows * sizeof *held);
  }
  const gkl_band_rows band = {
      gkl_op_gp_predict, &gp.data,
      gkl_rows_of_matrix(context, gkl_view(context, grid, rows, x->cols)),
      gkl_rows_of_matrix(context, gkl_view(context, held, x->rows, x->cols))};
  const gkl_band_curves curves = gkl_draw_band(
      context, arguments, band, count == 1 && gp.data.likelihood.scales.in_units_of_y, result);
  gkl_set(context, result, "fit", curves.fit);
  gkl_set(context, result, "bounds", curves.credible);
  if (curves.predictive) gkl_set(context, result, "prediction", curves.predictive);
  const char *where = x->cols == count ? "" : "Other inputs at their means";
  if (gp.data.offset)
    where = *where ? "Other inputs and the offset at their means" : "At the mean offset";
  gkl_set_string(context, result, "held",
                 *where && *curves.points ? gkl_format(context, "%s; data adjusted to match", where)
                                          : where);
  return result;
}
