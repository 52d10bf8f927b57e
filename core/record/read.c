/* Reading the record of a fit. */
#include "model/assemble.h"
#include "record/correction.h"
#include "record/factors.h"
#include "record/predictors.h"
#include "record/record.h"
#include "record/terms.h"

#include <math.h>
#include <string.h>

typedef struct {
  const gkl_value *fit;
  gkl_posterior posterior;
  gkl_model *model;
} reading;

gkl_cdf_table gkl_read_cdf_table(gkl_context *context, const gkl_value *record, gkl_range range) {
  gkl_cdf_table table = {GKL_ANY_LENGTH, NULL, NULL};
  table.value = gkl_read_vector(context, record, "value", &table.count, range);
  table.cdf = gkl_read_vector(context, record, "cdf", &table.count, GKL_NON_NEGATIVE);
  bool rises = table.count > 1 && table.cdf[0] == 0 && table.cdf[table.count - 1] == 1;
  for (size_t k = 1; k < table.count; k++)
    rises = rises && table.value[k] > table.value[k - 1] && table.cdf[k] >= table.cdf[k - 1];
  if (!rises)
    gkl_fail(context, GKL_DOMAIN, "", "A `cdf` must rise from 0 to 1 as its `value` rises.");
  return table;
}

static gkl_hyper_posterior read_hyper(gkl_context *context, const gkl_value *record, size_t nodes) {
  gkl_required(context, record, "parameter");
  gkl_required(context, record, "power");
  gkl_hyperparameter about = {gkl_read_string(context, record, "group", ""),
                              gkl_read_string(context, record, "parameter", ""),
                              gkl_read_string(context, record, "term", ""),
                              gkl_read_number(context, record, "power", GKL_FINITE, 0),
                              .prior = gkl_read_hyperprior(context, record, "prior")};
  const bool is_correlation = strcmp(about.name, "cor") == 0;
  if ((about.power == 0) != is_correlation || isnan(about.prior.rate) != is_correlation)
    gkl_fail(context, GKL_DOMAIN, "", "An item of `hyper` lacks its `power` or `prior`.");
  if (is_correlation) about.prior = (gkl_hyperprior){.kind = GKL_PARTIAL_CORRELATION};
  const gkl_range range = is_correlation ? GKL_FINITE : GKL_POSITIVE;
  return (gkl_hyper_posterior){
      about, gkl_read_vector(context, record, "nodes", &nodes, range),
      gkl_read_cdf_table(context, gkl_read_kind(context, record, "marginal", GKL_LIST), range)};
}

/* The record numbers them from 1. */
static const size_t *read_modes(gkl_context *context, const gkl_value *record, size_t count) {
  if (!gkl_get(record, "mode")) return NULL;
  const double *saved = gkl_read_vector(context, record, "mode", &count, GKL_POSITIVE);
  size_t *mode = gkl_alloc(context, count, sizeof *mode);
  for (size_t k = 0; k < count; k++) {
    if (saved[k] != floor(saved[k]) || saved[k] > (double)count)
      gkl_fail(context, GKL_DOMAIN, "", "`mode` must hold whole numbers from 1 to %zu.", count);
    mode[k] = (size_t)saved[k] - 1;
  }
  return mode;
}

/* Like `mean`, with NaN where the correction of group effects gave nothing. */
static const double *read_corrected(gkl_context *context, const gkl_value *record, const char *name,
                                    const gkl_posterior *posterior, gkl_range range) {
  if (!gkl_get(record, name)) return NULL;
  const double *real =
      gkl_read_matrix(context, record, name, posterior->size, posterior->count, GKL_ANY_NUMBER)
          ->real;
  for (size_t k = 0; k < posterior->size * posterior->count; k++)
    if (!isnan(real[k]) && (isinf(real[k]) || (range == GKL_NON_NEGATIVE && real[k] < 0)))
      gkl_check_range(context, name, real + k, 1, range);
  return real;
}

/* The groups' hyperparameters are the last, each with its sds before its correlations. */
static void check_group_hyper(gkl_context *context, const gkl_posterior *posterior) {
  const gkl_terms *terms = &posterior->terms;
  bool matches = posterior->hyper_count >= gkl_terms_hyper_count(terms);
  for (size_t g = 0; matches && g < terms->group_count; g++) {
    const gkl_group *group = &terms->groups[g];
    const gkl_hyper_posterior *hyper = gkl_group_hyper(posterior, g);
    for (size_t k = 0; k < gkl_group_hyper_count(group); k++) {
      const bool is_sd = k < group->layout.width;
      matches = matches && hyper[k].about.power == is_sd && *hyper[k].about.group;
      for (size_t node = 0; !is_sd && node < posterior->count; node++)
        matches = matches && fabs(hyper[k].at_nodes[node]) <= 1;
    }
  }
  if (!matches) gkl_fail(context, GKL_DOMAIN, "", "`hyper` does not match `groups` and `smooths`.");
}

static void read_mixture(gkl_context *context, const gkl_value *record, gkl_posterior *posterior) {
  size_t count = GKL_ANY_LENGTH;
  posterior->weight = gkl_read_shares(context, record, &count);
  posterior->count = count;
  posterior->mode = read_modes(context, record, count);
  posterior->mean =
      gkl_read_matrix(context, record, "mean", posterior->size, count, GKL_FINITE)->real;
  posterior->factor = gkl_read_factors(context, record, count, posterior->size);
  posterior->effect_variance =
      read_corrected(context, record, "effect_variance", posterior, GKL_NON_NEGATIVE);
  posterior->effect_skewness =
      read_corrected(context, record, "effect_skewness", posterior, GKL_FINITE);
  size_t columns = gkl_population_size(posterior);
  if (gkl_get(record, "centre")) {
    const double *centre = gkl_read_vector(context, record, "centre", &columns, GKL_FINITE);
    posterior->centre = gkl_padded(context, centre, columns, posterior->size, 0);
  }
  posterior->adds_intercept = gkl_read_flag(context, record, "adds_intercept", false);
  if (!gkl_get(record, "hyper")) return;
  const gkl_value *items = gkl_read_kind(context, record, "hyper", GKL_LIST);
  gkl_hyper_posterior *hyper = gkl_alloc(context, items->rows, sizeof *hyper);
  for (size_t j = 0; j < items->rows; j++) hyper[j] = read_hyper(context, items->items[j], count);
  posterior->hyper = hyper;
  posterior->hyper_count = items->rows;
}

/* The reported means repeat the mixture's, which shows up a lost `centre` or an edited field. */
static void check_means(gkl_context *context, const gkl_posterior *posterior) {
  double *mean = gkl_mixture_mean(context, posterior), terms = fabs(mean[0]);
  for (size_t j = 1; posterior->centre && j < posterior->size; j++)
    terms += fabs(posterior->centre[j] * mean[j]);
  gkl_uncentre(posterior, 1, mean);
  for (size_t j = 0; j < gkl_population_size(posterior); j++)
    if (fabs(mean[j] - posterior->overall_mean[j]) >
        1e-6 * (posterior->overall_sd[j] + (j ? fabs(mean[j]) : terms)))
      gkl_fail(context, GKL_DOMAIN, "", "`mean` does not match `posterior`.");
}

static void read_family(gkl_context *context, const gkl_value *fit, gkl_posterior *posterior) {
  posterior->aux_name = gkl_read_string(context, fit, "aux_name", NULL);
  const gkl_hyper_posterior *aux = gkl_unknown_aux(posterior);
  posterior->known_aux = aux ? NAN : gkl_read_number(context, fit, "aux", GKL_POSITIVE, NAN);
  posterior->has_likelihood = gkl_get(fit, "likelihood") != NULL;
  gkl_likelihood *likelihood = &posterior->likelihood;
  if (posterior->has_likelihood) {
    *likelihood = gkl_saved_likelihood(context, fit);
    if (likelihood->aux_name) likelihood->aux = posterior->known_aux;
  }
  gkl_read_layout(context, fit, posterior);
  const gkl_block rows = {.likelihood = *likelihood};
  if (!aux != !gkl_get(fit, "prior_spread") ||
      (likelihood->aux_name && isnan(likelihood->aux) && !gkl_aux_of(posterior, &rows)) ||
      (likelihood->shape_name && isnan(likelihood->shape) && !gkl_shape_of(posterior, &rows)))
    gkl_fail(context, GKL_DOMAIN, "", "`aux_name` or `prior_spread` does not match `posterior`.");
}

/* Only its description is read: the prior itself is in `prior`. */
static gkl_default_prior read_default(gkl_context *context, const gkl_value *record) {
  gkl_default_prior prior = {GKL_ANY_LENGTH,
                             NULL,
                             gkl_read_flag(context, record, "joint", false),
                             gkl_read_number(context, record, "centre", GKL_FINITE, NAN),
                             gkl_read_number(context, record, "sd", GKL_POSITIVE, NAN),
                             gkl_read_number(context, record, "widening", GKL_POSITIVE, 1)};
  gkl_read_vector(context, record, "columns", &prior.count, GKL_POSITIVE);
  return prior;
}

/* The fields at the top have been checked. */
static void read_posterior(gkl_context *context, void *data) {
  const gkl_value *fit = ((reading *)data)->fit, *names = gkl_get(fit, "names");
  gkl_posterior *posterior = &((reading *)data)->posterior;
  *posterior =
      (gkl_posterior){.size = names->rows,
                      .names = names->text,
                      .overall_mean = gkl_get(fit, "mean")->real,
                      .overall_sd = gkl_get(fit, "sd")->real,
                      .log_evidence = gkl_get(fit, "log_evidence")->real[0],
                      .converged = gkl_read_flag(context, fit, "converged", false),
                      .iterations = gkl_read_count(context, fit, "iterations", 0, 1000000000, 0),
                      .ep_power = gkl_read_number(context, fit, "ep_power", GKL_PROBABILITY, 1),
                      .observations = gkl_get(fit, "nobs")->real[0],
                      .settings = gkl_read_settings(context, fit),
                      .prior = gkl_read_prior(context, fit, "prior", names->rows),
                      .has_offset = gkl_read_flag(context, fit, "has_offset", false),
                      .has_weights = gkl_read_flag(context, fit, "has_weights", false)};
  posterior->terms = gkl_terms_of(context, fit, names->rows);
  posterior->size += posterior->terms.size;
  if (gkl_get(fit, "default_prior"))
    posterior->default_prior = read_default(context, gkl_get(fit, "default_prior"));
  read_mixture(context, gkl_read_kind(context, fit, "posterior", GKL_LIST), posterior);
  check_group_hyper(context, posterior);
  read_family(context, fit, posterior);
  check_means(context, posterior);
  if (posterior->settings.control.is_auto) gkl_read_correction(context, fit, posterior);
  if (!posterior->effect_variance || posterior->uncorrected) return;
  gkl_posterior *plain = memcpy(gkl_alloc(context, 1, sizeof *plain), posterior, sizeof *plain);
  plain->effect_variance = plain->effect_skewness = NULL;
  posterior->uncorrected = plain;
}

void gkl_check_fit_kind(gkl_context *context, const gkl_value *fit, const char *wanted,
                        const char *makers) {
  const gkl_value *kind = gkl_get(fit, "kind");
  if (!kind || kind->kind != GKL_TEXT || kind->rows != 1 || strcmp(kind->text[0], wanted) != 0)
    gkl_fail(context, GKL_TYPE, "fit", "`fit` must come from %s.", makers);
  const double format = gkl_read_number(context, fit, "format", GKL_ANY_NUMBER, NAN);
  if (format != GKL_FORMAT)
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "`fit` has format %g, but this version of gausskl reads formats 1 to %d.", format,
             GKL_FORMAT);
  gkl_check_fields(context, fit, wanted, "fit");
}

gkl_posterior gkl_read_posterior(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *fit = gkl_required(context, arguments, "fit");
  gkl_check_fit_kind(context, fit, "fit", "gkl_fit, gkl_glm, gkl_latent or gkl_fit_shards");
  reading state = {.fit = fit};
  gkl_read_checked(context, "fit", read_posterior, &state);
  return state.posterior;
}

gkl_design gkl_read_fit_design(gkl_context *context, const gkl_value *list, const char *name,
                               const gkl_posterior *posterior) {
  const bool added = posterior->adds_intercept;
  gkl_design design =
      gkl_read_design(context, list, name, gkl_population_size(posterior) - added, added);
  design.centre = posterior->centre;
  return design;
}

static void adopt_hyperpriors(gkl_context *context, const gkl_posterior *posterior,
                              gkl_model *model) {
  bool matches = model->hyper_count == posterior->hyper_count;
  for (size_t j = 0; matches && j < model->hyper_count; j++) {
    const gkl_hyperparameter *saved = &posterior->hyper[j].about;
    gkl_hyperparameter *own = &model->hyper[j];
    matches = strcmp(saved->group, own->group) == 0 && strcmp(saved->name, own->name) == 0;
    if (own->power != 0) own->prior = saved->prior;
  }
  if (!matches) gkl_fail(context, GKL_DOMAIN, "", "`hyper` does not match the model's unknowns.");
}

static void read_model(gkl_context *context, void *data) {
  reading *state = data;
  const gkl_posterior *posterior = &state->posterior;
  const gkl_value *record = gkl_read_kind(context, state->fit, "data", GKL_LIST);
  size_t count = 1;
  gkl_block one, *blocks = &one;
  if (posterior->has_likelihood)
    one = gkl_read_block(context, record, gkl_read_fit_design(context, record, "x", posterior),
                         posterior->likelihood);
  else
    blocks = gkl_read_sites(context, record, &count);
  const gkl_terms *terms = &posterior->terms;
  blocks->design =
      gkl_join_design(context, &blocks->design, terms,
                      gkl_read_term_rows(context, record, terms, blocks->design.rows, NULL));
  if (blocks->design.cols != posterior->size)
    gkl_fail(context, GKL_SHAPE, "", "`h` must have %zu columns.", posterior->size);
  state->model = gkl_new_model_with_terms(context, blocks, count, &posterior->prior, terms);
  adopt_hyperpriors(context, posterior, state->model);
  double observations = 0;
  for (size_t b = 0; b < count && gkl_is_observed(&blocks[b]); b++)
    observations += gkl_observations(&blocks[b]);
  if (fabs(observations - posterior->observations) > 1e-6 * observations)
    gkl_fail(context, GKL_SHAPE, "", "`nobs` does not match the rows and frequencies of `data`.");
}

gkl_model *gkl_model_of(gkl_context *context, const gkl_value *fit,
                        const gkl_posterior *posterior) {
  if (posterior->layout)
    gkl_fail(
        context, GKL_UNSUPPORTED, "fit",
        "This needs one linear predictor for each row, and `fit` has several: it is ordinal or "
        "multinomial, or has a `ziformula` or a `dispformula`.");
  if (!gkl_get(fit, "data"))
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "This needs the data, and `fit` holds none. A fit from gkl_fit_shards never does.");
  reading state = {fit, *posterior, NULL};
  gkl_read_checked(context, "fit", read_model, &state);
  return state.model;
}
