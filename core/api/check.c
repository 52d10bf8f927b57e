/* The importance check of a fit, with its report and verdict in words. */
#include "audit/check.h"
#include "api/operations.h"
#include "audit/check_refits.h"
#include "posterior/marginal.h"
#include "record/record.h"
#include "report/priors.h"

#include <math.h>

enum { DEFAULT_DRAWS = 4000, LEAST_DRAWS = 100, MOST_DRAWS = 100000000 };
/* A round limit on the rows and coefficients of a model that is fitted again for each draw. */
enum { MOST_REFITTED = 5000 };
static const char *const GRADES[][2] = {
    {"good", "The Gaussian is close to the true posterior"},
    {"fair", "The Gaussian is a fair summary of the true posterior"},
    {"poor", "The Gaussian is poor, so use the corrected values"}};

/* Sets `name`, and the standard errors as `name`_se. */
static void set_estimates(gkl_context *context, gkl_value *result, const char *name,
                          const gkl_estimate *estimates, size_t count) {
  double *value = gkl_set_vector(context, result, name, count);
  double *error = gkl_set_vector(context, result, gkl_format(context, "%s_se", name), count);
  for (size_t j = 0; j < count; j++) {
    value[j] = estimates[j].value;
    error[j] = estimates[j].error;
  }
}

/* These two return a line of the report. */
static const char *set_aux(gkl_context *context, gkl_value *result, const char *name,
                           const gkl_checked_hyper *aux, size_t count, double level) {
  gkl_set_string(context, result, "aux_name", name);
  set_estimates(context, result, "aux", &aux->median, 1);
  set_estimates(context, result, "aux_interval", (gkl_estimate[]){aux->lower, aux->upper}, 2);
  gkl_set_view(context, result, "aux_draws", aux->draws, count);
  return gkl_format(context, "Corrected %s: median %.4g (se %.2g), %g%% interval %.4g to %.4g.",
                    name, aux->median.value, aux->median.error, 100 * level, aux->lower.value,
                    aux->upper.value);
}

/* The hyperparameters other than the family's own, with a line for each. */
static const char **set_hypers(gkl_context *context, gkl_value *result,
                               const gkl_posterior *posterior, const gkl_checked *check,
                               double level, const char **line) {
  const gkl_hyper_posterior *aux = gkl_unknown_aux(posterior);
  const size_t count = posterior->hyper_count - (aux != NULL);
  if (count == 0) return line;
  gkl_value *table = gkl_list(context), *names = gkl_strings(context, count);
  gkl_estimate *median = gkl_alloc(context, 3 * count, sizeof *median), *lower = median + count,
               *upper = lower + count;
  gkl_set(context, table, "name", names);
  double *fitted = gkl_set_vector(context, table, "fit_median", count);
  for (size_t h = 0, k = 0; h < posterior->hyper_count; h++) {
    if (posterior->hyper + h == aux) continue;
    names->text[k] = gkl_hyper_label(context, &posterior->hyper[h].about);
    fitted[k] = gkl_hyper_quantile(posterior->hyper + h, 0.5);
    median[k] = check->hyper[h].median;
    lower[k] = check->hyper[h].lower;
    upper[k] = check->hyper[h].upper;
    *line++ = gkl_format(
        context,
        "Corrected %s: median %.4g (se %.2g; the fit has %.4g), %g%% interval %.4g to %.4g.",
        names->text[k], median[k].value, median[k].error, fitted[k], 100 * level, lower[k].value,
        upper[k].value);
    k++;
  }
  set_estimates(context, table, "median", median, count);
  set_estimates(context, table, "lower", lower, count);
  set_estimates(context, table, "upper", upper, count);
  gkl_set(context, result, "hyper", table);
  return line;
}

static const char *set_evidence(gkl_context *context, gkl_value *result, const gkl_checked *check,
                                double fitted, bool is_flat) {
  const gkl_estimate evidence =
      is_flat ? (gkl_estimate){gkl_missing(), gkl_missing()} : check->log_evidence;
  set_estimates(context, result, "log_evidence", &evidence, 1);
  set_estimates(context, result, "kl", &check->kl, 1);
  const char *line = is_flat
                         ? "A flat prior leaves no evidence."
                         : gkl_format(context, "Log evidence: %.4f (se %.2g); the fit has %.4f.",
                                      evidence.value, evidence.error, fitted);
  if (isnan(check->kl.value)) return line;
  return gkl_format(context, "%s KL from the fit to the truth: %.3g (se %.2g).", line,
                    check->kl.value, check->kl.error);
}

static const char *word_verdict(gkl_context *context, const gkl_checked *check,
                                const gkl_posterior *posterior) {
  const char *const *names = posterior->names;
  const gkl_worst_error mean = check->worst_mean, sd = check->worst_sd;
  if (check->distrust == GKL_TRUSTED)
    return gkl_format(
        context,
        "%s: at worst, a mean is off by %.2g sd (%.60s) and an sd is %.1f%% too %s (%.60s).",
        GRADES[check->grade][1], fabs(mean.error), names[mean.coefficient], 100 * fabs(sd.error),
        sd.error < 0 ? "small" : "large", names[sd.coefficient]);
  if (check->distrust == GKL_HEAVY_TAIL)
    return gkl_format(
        context,
        "The corrected means and sds cannot be trusted: the true posterior of %.60s has far "
        "heavier "
        "tails than the Gaussian, and may have no variance. The corrected intervals are safer.",
        names[check->heavy]);
  const gkl_smoothed *smoothed = &check->weighing.smoothed;
  const char *cause =
      check->distrust == GKL_FEW_EFFECTIVE
          ? gkl_format(context, "only %.0f draws are effective", smoothed->effective)
          : gkl_format(context,
                       "a few draws hold most of the weight (Pareto k is %.2f, above %.2f)",
                       smoothed->shape, gkl_pareto_limit(check->weighing.count));
  return gkl_format(context,
                    "The correction cannot be trusted, nor can its standard errors: %s. The "
                    "Gaussian may be far from the true posterior. Try more `draws`, %s, or MCMC.",
                    cause,
                    posterior->factor[0]->has_exact_variances ? "a narrower prior"
                                                              : "a full `covariance`");
}

const gkl_value *gkl_op_check(gkl_context *context, const gkl_value *arguments) {
  gkl_posterior posterior = gkl_read_posterior(context, arguments);
  /* A calibrated posterior departs from the model's on purpose. */
  if (posterior.correction.is_calibrated) {
    posterior = *posterior.uncorrected;
    gkl_find_overall_moments(context, &posterior);
  }
  const gkl_value *fit = gkl_get(arguments, "fit");
  const size_t count =
      gkl_read_count(context, arguments, "draws", LEAST_DRAWS, MOST_DRAWS, DEFAULT_DRAWS);
  const double level = gkl_read_number(context, arguments, "level", GKL_PROBABILITY, 0.95);
  const size_t size = gkl_population_size(&posterior);
  gkl_require_memory(context, (double)count * (4 * (double)posterior.size + 25), "draws",
                     "Ask for fewer `draws`.");
  gkl_model *model = gkl_model_of(context, fit, &posterior);
  if (gkl_needs_refits(&posterior, model) && model->size + model->site_count > MOST_REFITTED)
    gkl_fail(context, GKL_TOO_LARGE, "fit",
             "The check fits this model again for each draw of its hyperparameters, so `fit` may "
             "have %d rows and coefficients in all, not %zu. Check a part of the data.",
             MOST_REFITTED, model->size + model->site_count);
  gkl_check_range(context, "sd", posterior.overall_sd, size, GKL_POSITIVE);
  const gkl_value *draws = gkl_matrix(context, count, size);
  const gkl_checked check = gkl_check(context, &posterior, model, count, level, draws->real);
  const gkl_smoothed *smoothed = &check.weighing.smoothed;
  const gkl_hyper_posterior *aux = gkl_unknown_aux(&posterior);

  gkl_value *result = gkl_list(context), *report = gkl_strings(context, posterior.hyper_count + 2);
  gkl_set_string(context, result, "kind", "check");
  gkl_set(context, result, "names", gkl_get(fit, "names"));
  gkl_set_number(context, result, "pareto_k", smoothed->shape);
  gkl_set_number(context, result, "ess", smoothed->effective);
  gkl_set_number(context, result, "adaptations", (double)check.adaptations);
  gkl_set_number(context, result, "level", level);
  gkl_set(context, result, "draws", draws);
  gkl_set_view(context, result, "weights", smoothed->weight, count);
  gkl_set_view(context, result, "log_weights", check.weighing.log_weight, count);
  set_estimates(context, result, "mean", check.mean, size);
  set_estimates(context, result, "sd", check.sd, size);
  set_estimates(context, result, "lower", check.lower, size);
  set_estimates(context, result, "upper", check.upper, size);
  gkl_set_view(context, result, "fit_mean", posterior.overall_mean, size);
  gkl_set_view(context, result, "fit_sd", posterior.overall_sd, size);
  const char **line = report->text;
  if (aux)
    *line++ = set_aux(context, result, aux->about.name, &check.hyper[aux - posterior.hyper], count,
                      level);
  line = set_hypers(context, result, &posterior, &check, level, line);
  *line++ =
      set_evidence(context, result, &check, posterior.log_evidence, isnan(posterior.log_evidence));
  *line = gkl_format(context, "Pareto k: %.2f. Effective draws: %.0f of %zu.", smoothed->shape,
                     smoothed->effective, count);
  gkl_set(context, result, "report", report);

  const bool is_trusted = check.distrust == GKL_TRUSTED;
  const char *verdict = word_verdict(context, &check, &posterior);
  gkl_set_flag(context, result, "reliable", is_trusted);
  gkl_set_string(context, result, "grade", is_trusted ? GRADES[check.grade][0] : "unknown");
  gkl_set_string(context, result, "verdict", verdict);
  if (!is_trusted) gkl_warn(context, "unreliable", "%s", verdict);
  return result;
}
