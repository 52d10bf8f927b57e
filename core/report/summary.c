/* The table and the wording of a fit's summary. */
#include "api/operations.h"
#include "base/simd.h"
#include "record/record.h"
#include "report/cautions.h"
#include "report/display.h"
#include "report/fitted.h"
#include "report/priors.h"
#include "request/prediction.h"

#include <string.h>

enum { MOST_LINES = 16, LONGEST_TABLE = 60, SHORTENED_TABLE = 30 };

static void add_line(gkl_value *lines, const char *line) { lines->text[lines->rows++] = line; }

static gkl_value *new_lines(gkl_context *context, gkl_value *summary, const char *name) {
  gkl_value *lines = gkl_strings(context, MOST_LINES);
  lines->rows = 0;
  gkl_set(context, summary, name, lines);
  return lines;
}

static void write_table(gkl_context *context, const gkl_posterior *posterior, double level,
                        gkl_value *summary) {
  const size_t size = gkl_population_size(posterior);
  const gkl_marginal *marginals = gkl_coefficient_marginals(context, posterior);
  double *mean = gkl_set_vector(context, summary, "mean", size);
  double *sd = gkl_set_vector(context, summary, "sd", size);
  double *lower = gkl_set_vector(context, summary, "lower", size);
  double *upper = gkl_set_vector(context, summary, "upper", size);
  double *p_sign = gkl_set_vector(context, summary, "p_sign", size);
  for (size_t j = 0; j < size; j++) {
    const gkl_marginal_moments moments = gkl_moments_of(marginals + j);
    const double negative = gkl_marginal_cdf(marginals + j, 0);
    mean[j] = moments.mean;
    sd[j] = sqrt(moments.variance);
    gkl_marginal_interval(marginals + j, (1 - level) / 2, lower + j, upper + j);
    p_sign[j] = gkl_min(gkl_max(negative, 1 - negative), 1);
  }
}

static const char *describe_remedy(gkl_context *context, const gkl_correction *correction) {
  static const char *const words[] = {
      [GKL_NOT_JUDGED] = "not judged, for a fit of this size or form",
      [GKL_GAUSSIAN_EXACT] = "exact, as the model is Gaussian",
      [GKL_GAUSSIAN_ENOUGH] = "close to Gaussian, so no correction was needed",
      [GKL_SAMPLED] = "skewed, and corrected by importance sampling",
      [GKL_PROPAGATED] = "skewed; EP has corrected the means and sds only",
      [GKL_NO_REMEDY] = "skewed, and NOT corrected",
      [GKL_FACTORISED] = "skewed in the group effects, and corrected level by level"};
  return gkl_format(context, "Shape: %s%s", words[correction->remedy],
                    correction->remedy == GKL_SAMPLED
                        ? gkl_format(context, " (%.0f effective points)", correction->effective)
                        : "");
}

/* Terms that share a group name it once. */
static void write_terms(gkl_context *context, const gkl_terms *terms, gkl_value *lines) {
  const char *groups = NULL, *smooths = NULL;
  for (const gkl_group *at = terms->groups; at < terms->groups + terms->group_count; at++) {
    const gkl_group *earlier = terms->groups;
    while (strcmp(earlier->name, at->name) != 0) earlier++;
    if (earlier == at)
      groups = gkl_format(context, "%s%s %s, %zu level%s",
                          groups ? groups : "Groups:", groups ? ";" : "", at->name,
                          at->layout.levels, at->layout.levels == 1 ? "" : "s");
  }
  for (const gkl_smooth *at = terms->smooths; at < terms->smooths + terms->smooth_count; at++)
    smooths = gkl_format(context, "%s%s %s, %zu splines",
                         smooths ? smooths : "Smooths:", smooths ? ";" : "", at->name, at->k);
  if (groups) add_line(lines, groups);
  if (smooths) add_line(lines, smooths);
}

static const char *describe_nodes(gkl_context *context, const gkl_posterior *posterior) {
  const size_t count = posterior->hyper_count;
  return gkl_format(context, "Hyperparameters: %zu, integrated over at %zu point%s", count,
                    posterior->count, posterior->count == 1 ? "" : "s");
}

static void write_censoring(gkl_context *context, const gkl_value *fit, gkl_value *lines) {
  const gkl_value *data = gkl_get(fit, "data"), *y = gkl_get(data, "y");
  if (!y || y->kind != GKL_LIST || !gkl_get(data, "x")) return;
  gkl_value *request = gkl_list(context);
  gkl_set(context, request, "fit", fit);
  const gkl_block *block = gkl_read_fitted(context, request).rows.blocks;
  double censored = 0, delayed = 0;
  for (size_t i = 0; block->response.censoring && i < block->response.count; i++) {
    const gkl_censoring row = block->response.censoring[i];
    const double copies = block->frequency ? block->frequency[i] : 1;
    censored += row.lower < row.upper ? copies : 0;
    delayed += row.entry > -INFINITY ? copies : 0;
  }
  add_line(
      lines,
      gkl_format(context, "Censored: %.10g%s", censored,
                 delayed > 0 ? gkl_format(context, "; with delayed entry: %.10g", delayed) : ""));
}

static void write_layout(gkl_context *context, const gkl_layout *layout, gkl_value *lines) {
  if (layout->is_ordinal)
    add_line(lines,
             gkl_format(context,
                        "Categories: %zu in order, with P(y <= k) = F(threshold k - predictor)",
                        layout->categories));
  else if (layout->categories > 0)
    add_line(lines, gkl_format(context, "Categories: %zu, each against \"%s\"", layout->categories,
                               layout->labels[0]));
  if (layout->part[GKL_ZERO_PART].columns > 0) add_line(lines, "zi: the log odds of an extra zero");
  if (layout->part[GKL_SPREAD_PART].columns > 0) add_line(lines, "disp: the log of the spread");
}

static void write_heading(gkl_context *context, const gkl_value *fit,
                          const gkl_posterior *posterior, gkl_value *lines) {
  static const char *const methods[] = {"KL minimisation", "expectation propagation",
                                        "Laplace's method"};
  const gkl_settings *settings = &posterior->settings;
  const gkl_value *dropped = gkl_get(fit, "dropped");
  const size_t lost = dropped ? dropped->rows * dropped->cols : 0;
  add_line(lines, posterior->has_likelihood ? gkl_family_label(context, &posterior->likelihood)
                                            : "Latent linear model");
  add_line(lines, gkl_format(context, "Observations: %.10g%s",
                             gkl_read_number(context, fit, "nobs", GKL_ANY_NUMBER, NAN),
                             lost ? gkl_format(context, " (%zu %s with missing values dropped)",
                                               lost, lost > 1 ? "rows" : "row")
                                  : ""));
  write_censoring(context, fit, lines);
  if (posterior->layout) write_layout(context, posterior->layout, lines);
  write_terms(context, &posterior->terms, lines);
  add_line(
      lines,
      gkl_format(context, "Posterior: %s, %s covariance%s", methods[settings->control.method],
                 gkl_word_at(context, GKL_COVARIANCE_NAMES, settings->covariance),
                 settings->width ? gkl_format(context, " of width %zu", settings->width) : ""));
  if (posterior->hyper_count > (gkl_unknown_aux(posterior) != NULL))
    add_line(lines, describe_nodes(context, posterior));
  size_t modes = 1;
  for (size_t k = 0; posterior->mode && k < posterior->count; k++)
    if (posterior->mode[k] >= modes) modes = posterior->mode[k] + 1;
  if (modes > 1) add_line(lines, gkl_format(context, "Modes: %zu, mixed by their mass", modes));
  if (settings->control.is_auto) add_line(lines, describe_remedy(context, &posterior->correction));
  if (posterior->correction.is_calibrated)
    add_line(lines, "Intervals: calibrated, as the residuals do not have the family's density");
}

static void write_aux(gkl_context *context, const gkl_value *fit, const gkl_posterior *posterior,
                      double level, gkl_value *summary, gkl_value *lines) {
  const char *name = gkl_read_string(context, fit, "aux_name", NULL);
  if (!name) return;
  double *aux = gkl_set_vector(context, summary, "aux", 3);
  aux[0] = aux[1] = aux[2] = posterior->known_aux;
  if (gkl_unknown_aux(posterior)) {
    const gkl_marginal marginal = gkl_hyper_marginal(gkl_unknown_aux(posterior));
    aux[0] = gkl_marginal_quantile(&marginal, 0.5);
    gkl_marginal_interval(&marginal, (1 - level) / 2, aux + 1, aux + 2);
  }
  add_line(lines, gkl_unknown_aux(posterior)
                      ? gkl_format(context, "aux (%.20s): median %.4g, %g%% interval %.4g to %.4g",
                                   name, aux[0], 100 * level, aux[1], aux[2])
                      : gkl_format(context, "aux (%.20s): fixed at %.6g", name, aux[0]));
}

/* The table of every hyperparameter but `aux`, which has a line of its own. */
static void write_hyper(gkl_context *context, const gkl_posterior *posterior, double level,
                        gkl_value *summary, gkl_value *legend) {
  const gkl_hyper_posterior *aux = gkl_unknown_aux(posterior);
  const size_t count = posterior->hyper_count - (aux != NULL);
  if (count == 0) return;
  gkl_value *table = gkl_list(context), *names = gkl_strings(context, count);
  gkl_value *priors = gkl_strings(context, count);
  gkl_set(context, table, "names", names);
  double *median = gkl_set_vector(context, table, "median", count);
  double *lower = gkl_set_vector(context, table, "lower", count);
  double *upper = gkl_set_vector(context, table, "upper", count);
  gkl_set(context, table, "prior", priors);
  for (size_t j = 0, row = 0; j < posterior->hyper_count; j++) {
    const gkl_hyper_posterior *at = posterior->hyper + j;
    if (at == aux) continue;
    names->text[row] = gkl_hyper_label(context, &at->about);
    priors->text[row] = gkl_hyper_prior_label(context, posterior, j);
    median[row] = gkl_hyper_quantile(at, 0.5);
    lower[row] = gkl_hyper_quantile(at, (1 - level) / 2);
    upper[row++] = gkl_hyper_quantile(at, (1 + level) / 2);
  }
  gkl_set(context, summary, "hyper", table);
  if (posterior->terms.smooth_count > 0)
    add_line(legend, "The sd of a smooth measures its roughness; near 0 it is a straight line.");
}

static void write_notes(gkl_context *context, const gkl_value *fit, const gkl_posterior *posterior,
                        gkl_value *lines) {
  const double evidence = gkl_read_number(context, fit, "log_evidence", GKL_ANY_NUMBER, NAN);
  const double iterations = gkl_read_number(context, fit, "iterations", GKL_ANY_NUMBER, NAN);
  add_line(lines, isnan(evidence) ? "Log evidence: not defined under a flat prior"
                                  : gkl_format(context, "Log evidence: %.2f", evidence));
  add_line(lines, gkl_read_flag(context, fit, "converged", false)
                      ? gkl_format(context, "Converged in %.0f iterations.", iterations)
                      : gkl_format(context, "NOT converged after %.0f iterations.", iterations));
  if (!posterior->factor[0]->has_exact_variances)
    add_line(lines, "A structured covariance leaves out correlations, so the sds run low and the "
                    "intervals are too narrow.");
  if (!posterior->factor[0]->has_exact_variances && gkl_unknown_aux(posterior))
    add_line(lines, "Where columns are correlated, it also overstates the spread.");
}

static void write_legend(gkl_context *context, const gkl_value *fit, const gkl_posterior *posterior,
                         double level, gkl_value *lines) {
  add_line(lines,
           gkl_format(context, "lower, upper: the central %g%% credible interval.", 100 * level));
  add_line(lines, "p_sign: the probability of the more likely sign.");
  gkl_add_prior_notes(context, posterior, lines);
  if (!gkl_unknown_aux(posterior)) return;
  const char *name = gkl_read_string(context, fit, "aux_name", "spread");
  const bool is_inverse = gkl_unknown_aux(posterior)->about.power < 0;
  add_line(lines,
           gkl_format(context, "The prior of %s%.20s%s is %s.", is_inverse ? "1/sqrt(" : "the ",
                      name, is_inverse ? ")" : "",
                      gkl_hyperprior_label(context, gkl_unknown_aux(posterior)->about.prior)));
}

static void exponentiate(gkl_context *context, const gkl_posterior *posterior, gkl_value *summary,
                         gkl_value *legend) {
  const size_t size = gkl_get(summary, "mean")->rows;
  const double *mean = gkl_get(summary, "mean")->real;
  double *lower = gkl_get(summary, "lower")->real, *upper = gkl_get(summary, "upper")->real;
  double *ratio = gkl_set_vector(context, summary, "ratio", size);
  for (size_t j = 0; j < size; j++) {
    ratio[j] = exp(mean[j]);
    lower[j] = exp(lower[j]);
    upper[j] = exp(upper[j]);
  }
  gkl_set_string(context, summary, "ratio_name", gkl_ratio_name(posterior));
  add_line(legend, gkl_format(context,
                              "exp(mean): the %s for one unit of a column. The interval is on that "
                              "scale, and the prior is not.",
                              gkl_ratio_name(posterior)));
}

/* `labels` are the names as printed, with a star on those that are `prior_alone`. */
static void mark_coefficients(gkl_context *context, const gkl_posterior *posterior, size_t shown,
                              gkl_value *summary, gkl_value *notes) {
  const size_t size = gkl_get(summary, "mean")->rows;
  const bool *rests = gkl_rests_on_prior(context, posterior, size);
  gkl_value *labels = gkl_strings(context, shown);
  gkl_value *flags = gkl_view(context, gkl_doubles(context, size, 1), size, 1);
  flags->kind = GKL_LOGICAL;
  flags->is_matrix = false;
  size_t count = 0;
  for (size_t j = 0; j < size; j++) {
    flags->real[j] = rests[j];
    count += rests[j];
    if (j < shown)
      labels->text[j] =
          rests[j] ? gkl_format(context, "%s *", posterior->names[j]) : posterior->names[j];
  }
  gkl_set(context, summary, "prior_alone", flags);
  gkl_set(context, summary, "labels", labels);
  if (count == 0) return;
  add_line(notes, gkl_format(context,
                             "* %s on the prior alone: the data say almost nothing, as for an "
                             "empty cell, a column that repeats others, or a very narrow prior.",
                             count == 1 ? "This coefficient rests"
                                        : gkl_format(context, "%zu coefficients rest", count)));
}

static void write_dispersion(gkl_context *context, const gkl_value *arguments,
                             const gkl_posterior *posterior, gkl_value *summary, gkl_value *notes) {
  double ratio;
  const char *note =
      posterior->has_likelihood
          ? gkl_overdispersion_note(context, arguments, &posterior->likelihood, &ratio)
          : NULL;
  if (!note) return;
  gkl_set_number(context, summary, "overdispersion", ratio);
  add_line(notes, note);
}

/* The hosts print `heading`, the first `shown` rows of the table, any `omitted` and `hyper`,
 * `legend` and `notes`. Those that want only the numbers save time by turning `cautions` off. */
const gkl_value *gkl_op_summary(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_value *fit = gkl_get(arguments, "fit");
  const size_t size = gkl_population_size(&posterior),
               shown = size > LONGEST_TABLE ? SHORTENED_TABLE : size;
  const double level = 1 - 2 * gkl_read_tail(context, arguments);
  gkl_value *summary = gkl_list(context);
  gkl_set(context, summary, "names", gkl_get(fit, "names"));
  write_table(context, &posterior, level, summary);
  gkl_set(context, summary, "prior", gkl_prior_labels(context, &posterior.prior));
  gkl_set_number(context, summary, "level", level);
  static const char *const copied[] = {"log_evidence", "converged", "iterations", "nobs"};
  for (size_t k = 0; k < sizeof copied / sizeof *copied; k++)
    gkl_set(context, summary, copied[k], gkl_get(fit, copied[k]));
  gkl_set_number(context, summary, "shown", (double)shown);
  if (shown < size)
    gkl_set_string(context, summary, "omitted",
                   gkl_format(context, "... and %zu more coefficients", size - shown));
  write_heading(context, fit, &posterior, new_lines(context, summary, "heading"));
  gkl_value *legend = new_lines(context, summary, "legend");
  if (gkl_read_flag(context, arguments, "exponentiate", false))
    exponentiate(context, &posterior, summary, legend);
  write_legend(context, fit, &posterior, level, legend);
  write_hyper(context, &posterior, level, summary, legend);
  gkl_value *notes = new_lines(context, summary, "notes");
  const bool has_cautions = gkl_read_flag(context, arguments, "cautions", true);
  if (has_cautions) mark_coefficients(context, &posterior, shown, summary, notes);
  write_aux(context, fit, &posterior, level, summary, notes);
  write_notes(context, fit, &posterior, notes);
  if (has_cautions) write_dispersion(context, arguments, &posterior, summary, notes);
  return summary;
}
