#include "posterior/posterior.h"
#include "linalg/blas.h"

#include <gsl/gsl_interp.h>
#include <math.h>
#include <string.h>

typedef struct {
  const gkl_value *fit;
  gkl_posterior posterior;
  gkl_model *model;
} reading;

static void read_nodes(gkl_context *context, const gkl_value *record, gkl_posterior *posterior) {
  posterior->count = GKL_ANY_LENGTH;
  posterior->weight =
      gkl_read_vector(context, record, "weight", &posterior->count, GKL_NON_NEGATIVE);
  const size_t count = posterior->count;
  double total = 0;
  for (size_t k = 0; k < count; k++) total += posterior->weight[k];
  if (fabs(total - 1) > 1e-6) gkl_fail(context, GKL_DOMAIN, "", "`weight` must sum to 1.");
  const bool has_aux = posterior->is_spread_unknown || posterior->likelihood.aux_name;
  posterior->aux = gkl_read_vector(context, record, "aux", &posterior->count,
                                   has_aux ? GKL_POSITIVE : GKL_ANY_NUMBER);
  posterior->mean =
      gkl_read_matrix(context, record, "mean", posterior->size, count, GKL_FINITE)->real;
  const gkl_value *factors = gkl_read_kind(context, record, "factor", GKL_LIST);
  if (factors->rows != count)
    gkl_fail(context, GKL_SHAPE, "", "`factor` must have %zu items.", count);
  posterior->factor = gkl_read_factors(context, record, posterior->size);
}

/* The reported means repeat the mixture's, which shows up a lost `centre` or an edited field. */
static void check_means(gkl_context *context, const gkl_value *fit,
                        const gkl_posterior *posterior) {
  const size_t size = posterior->size;
  const double *reported = gkl_get(fit, "mean")->real, *sd = gkl_get(fit, "sd")->real;
  double *mean = gkl_zeros(context, size, 1);
  for (size_t k = 0; k < posterior->count; k++)
    gkl_axpy(size, posterior->weight[k], posterior->mean + k * size, mean);
  double terms = fabs(mean[0]);
  for (size_t j = 1; posterior->centre && j < size; j++)
    terms += fabs(posterior->centre[j] * mean[j]);
  gkl_uncentre(posterior, 1, mean);
  for (size_t j = 0; j < size; j++)
    if (fabs(mean[j] - reported[j]) > 1e-6 * (sd[j] + (j ? fabs(mean[j]) : terms)))
      gkl_fail(context, GKL_DOMAIN, "", "`mean` does not match `posterior`.");
}

static void read_posterior(gkl_context *context, void *data) {
  const gkl_value *fit = ((reading *)data)->fit;
  gkl_posterior *posterior = &((reading *)data)->posterior;
  posterior->names = gkl_read_kind(context, fit, "names", GKL_TEXT);
  posterior->size = posterior->names->rows;
  const gkl_value *record = gkl_read_kind(context, fit, "posterior", GKL_LIST);
  if (gkl_get(fit, "prior_spread")) gkl_required(context, fit, "aux_name");
  if (gkl_get(record, "centre"))
    posterior->centre = gkl_read_vector(context, record, "centre", &posterior->size, GKL_FINITE);
  posterior->adds_intercept = gkl_read_flag(context, record, "adds_intercept", false);
  posterior->is_spread_unknown = gkl_get(fit, "prior_spread") != NULL;
  posterior->spread_rate = gkl_read_spread_rate(context, fit, NAN);
  posterior->settings = gkl_read_settings(context, fit);
  posterior->prior = gkl_read_prior(context, fit, "prior", posterior->size);
  posterior->has_likelihood = gkl_get(fit, "likelihood") != NULL;
  if (posterior->has_likelihood) {
    gkl_value *family = gkl_list(context);
    gkl_set(context, family, "family", gkl_get(fit, "likelihood"));
    posterior->likelihood = gkl_read_likelihood(context, family);
  }
  read_nodes(context, record, posterior);
  check_means(context, fit, posterior);
  if (!posterior->is_spread_unknown) posterior->likelihood.aux = posterior->aux[0];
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
  gkl_check_layout(context, fit, wanted, "fit");
}

gkl_posterior gkl_posterior_of(gkl_context *context, const gkl_value *fit) {
  gkl_check_fit_kind(context, fit, "fit", "gkl_fit, gkl_glm, gkl_latent or gkl_fit_shards");
  reading state = {.fit = fit};
  gkl_read_checked(context, "fit", read_posterior, &state);
  return state.posterior;
}

gkl_posterior gkl_read_posterior(gkl_context *context, const gkl_value *arguments) {
  return gkl_posterior_of(context, gkl_required(context, arguments, "fit"));
}

gkl_design gkl_read_rows(gkl_context *context, const gkl_value *list, const char *name,
                         const gkl_posterior *posterior) {
  gkl_design design = gkl_read_design(
      context, list, name, posterior->size - posterior->adds_intercept, posterior->adds_intercept);
  design.centre = posterior->centre;
  return design;
}

static void read_model(gkl_context *context, void *data) {
  reading *state = data;
  const gkl_posterior *posterior = &state->posterior;
  const gkl_value *record = gkl_read_kind(context, state->fit, "data", GKL_LIST);
  size_t count = 1;
  gkl_block one, *blocks = &one;
  if (posterior->has_likelihood)
    one = gkl_read_block(context, record, gkl_read_rows(context, record, "x", posterior),
                         posterior->likelihood);
  else
    blocks = gkl_read_sites(context, record, &count);
  if (blocks->design.cols != posterior->size)
    gkl_fail(context, GKL_SHAPE, "", "`h` must have %zu columns.", posterior->size);
  state->model = gkl_new_model(context, blocks, count, &posterior->prior);
  if ((state->model->spread_block != NULL) != posterior->is_spread_unknown)
    gkl_fail(context, GKL_DOMAIN, "", "`prior_spread` does not match the family.");
  double observations = 0;
  for (size_t b = 0; b < count; b++) observations += gkl_observations(&blocks[b]);
  if (fabs(observations - *gkl_get(state->fit, "nobs")->real) > 1e-6 * observations)
    gkl_fail(context, GKL_SHAPE, "", "`nobs` does not match the rows and frequencies of `data`.");
}

gkl_model *gkl_model_of(gkl_context *context, const gkl_value *fit,
                        const gkl_posterior *posterior) {
  if (!gkl_get(fit, "data"))
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "This needs the data, and `fit` holds none. A fit from gkl_fit_shards never does.");
  reading state = {fit, *posterior, NULL};
  gkl_read_checked(context, "fit", read_model, &state);
  return state.model;
}

void gkl_uncentre(const gkl_posterior *posterior, size_t count, double *coefficients) {
  const size_t size = posterior->size;
  for (double *w = coefficients; posterior->centre && w < coefficients + size * count; w += size)
    w[0] -= gkl_dot(size - 1, posterior->centre + 1, w + 1);
}

void gkl_node_moments(gkl_context *context, const gkl_posterior *posterior, size_t node,
                      double *mean, double *variance) {
  const size_t size = posterior->size;
  const gkl_factor *factor = posterior->factor[node];
  gkl_uncentre(posterior, 1, memcpy(mean, posterior->mean + node * size, size * sizeof *mean));
  factor->diagonal(factor, variance);
  if (!posterior->centre) return;
  const gkl_mark mark = gkl_mark_now(context);
  const gkl_design origin = {1, size, true, posterior->centre,
                             .dense = gkl_zeros(context, size, 1)};
  factor->variances(context, factor, &origin, variance);
  gkl_release(context, mark);
}

double gkl_aux_quantile(gkl_context *context, const gkl_value *fit, double probability) {
  const gkl_value *record = gkl_read_kind(context, fit, "aux_posterior", GKL_LIST);
  size_t count = GKL_AUX_POINTS;
  const double *grid = gkl_read_vector(context, record, "value", &count, GKL_POSITIVE);
  const double *cdf = gkl_read_vector(context, record, "cdf", &count, GKL_NON_NEGATIVE);
  const size_t k = gsl_interp_bsearch(cdf, probability, 0, count - 1);
  const double share = cdf[k + 1] > cdf[k] ? (probability - cdf[k]) / (cdf[k + 1] - cdf[k]) : 0;
  return grid[k] * pow(grid[k + 1] / grid[k], share);
}
