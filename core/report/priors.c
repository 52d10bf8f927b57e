#include "report/priors.h"
#include "api/operations.h"
#include "record/record.h"

#include <string.h>

static const char *prior_label(gkl_context *context, const gkl_prior *prior, size_t j) {
  const char *kind = gkl_word_at(context, GKL_PRIOR_NAMES, prior->kind[j]);
  if (prior->kind[j] == GKL_PRIOR_FLAT) return kind;
  if (gkl_has_unknown_scale(prior, j))
    return gkl_format(context, "%s(%.4g, learned)", kind, prior->location[j]);
  const char *df =
      prior->kind[j] == GKL_PRIOR_STUDENT ? gkl_format(context, "%g, ", prior->df[j]) : "";
  return gkl_format(context, "%s(%s%.4g, %.4g)", kind, df, prior->location[j], prior->scale[j]);
}

const gkl_value *gkl_prior_labels(gkl_context *context, const gkl_prior *prior) {
  gkl_value *labels = gkl_strings(context, prior->size);
  for (size_t j = 0; j < prior->size; j++) {
    const bool repeats = j > 0 && !prior->unknown_scale && prior->kind[j] == prior->kind[j - 1] &&
                         prior->location[j] == prior->location[j - 1] &&
                         prior->scale[j] == prior->scale[j - 1] && prior->df[j] == prior->df[j - 1];
    labels->text[j] = repeats ? labels->text[j - 1] : prior_label(context, prior, j);
  }
  return labels;
}

const char *gkl_hyper_label(gkl_context *context, const gkl_hyperparameter *about) {
  if (!*about->group) return about->name;
  if (!*about->term) return gkl_format(context, "%s of %s", about->name, about->group);
  return gkl_format(context, "%s of %s by %s", about->name, about->term, about->group);
}

const char *gkl_hyper_prior_label(gkl_context *context, const gkl_posterior *posterior,
                                  size_t index) {
  const gkl_hyper_posterior *hyper = posterior->hyper + index;
  size_t g = posterior->terms.group_count;
  while (g > 0 && gkl_group_hyper(posterior, g - 1) > hyper) g--;
  if (g > 0 && hyper->about.power == 0)
    return gkl_format(context, "lkj(%g)", posterior->terms.groups[g - 1].eta);
  const char *label = gkl_hyperprior_label(context, hyper->about.prior);
  return hyper->about.power < 0 ? gkl_format(context, "%s on 1/sqrt(%s)", label, hyper->about.name)
                                : label;
}

static const char *describe_default(gkl_context *context, const gkl_default_prior *prior) {
  return gkl_format(
      context, "Default prior: sd %.4g per %s, about a predictor of %.4g%s.", prior->sd,
      prior->is_joint ? "orthonormal column" : "standardised column", prior->centre,
      prior->widening > 1 ? gkl_format(context, "; widened %.3g times, as the data contradicted it",
                                       prior->widening)
                          : "");
}

void gkl_add_prior_notes(gkl_context *context, const gkl_posterior *posterior, gkl_value *lines) {
  if (posterior->default_prior.count > 0)
    lines->text[lines->rows++] = describe_default(context, &posterior->default_prior);
  if (posterior->centre)
    lines->text[lines->rows++] = "The intercept's prior applies at the columns' means.";
  if (posterior->layout && gkl_intercept_count(posterior->layout) > 0)
    lines->text[lines->rows++] =
        posterior->layout->is_ordinal
            ? "The thresholds' priors apply at the columns' means, and in order."
            : "The intercepts' priors apply at the columns' means.";
  if (posterior->prior.cov)
    lines->text[lines->rows++] = "The priors are correlated; their marginals are shown.";
}

void gkl_require_drawable_prior(gkl_context *context, const gkl_value *fit,
                                const gkl_posterior *posterior) {
  if (posterior->has_likelihood) return;
  const gkl_model *model = gkl_model_of(context, fit, posterior);
  for (size_t b = 0; b < model->block_count; b++)
    if (model->blocks[b].penalty)
      gkl_fail(context, GKL_UNSUPPORTED, "prior",
               "A prior with a penalty has no direct draws. For a curve whose prior can be drawn "
               "from, use s() in gkl_glm.");
}

/* A `table` with a row for each coefficient and hyperparameter, and `notes`. */
const gkl_value *gkl_op_prior_summary(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const size_t size = posterior.prior.size, count = size + posterior.hyper_count;
  gkl_value *names = gkl_strings(context, count), *priors = gkl_strings(context, count);
  memcpy(names->text, posterior.names, size * sizeof *names->text);
  memcpy(priors->text, gkl_prior_labels(context, &posterior.prior)->text,
         size * sizeof *priors->text);
  for (size_t j = 0; j < posterior.hyper_count; j++) {
    names->text[size + j] = gkl_hyper_label(context, &posterior.hyper[j].about);
    priors->text[size + j] = gkl_hyper_prior_label(context, &posterior, j);
  }
  gkl_value *result = gkl_list(context), *table = gkl_list(context),
            *notes = gkl_strings(context, 4);
  gkl_set(context, table, "parameter", names);
  gkl_set(context, table, "prior", priors);
  notes->rows = 0;
  gkl_add_prior_notes(context, &posterior, notes);
  gkl_set(context, result, "table", table);
  gkl_set(context, result, "notes", notes);
  return result;
}
