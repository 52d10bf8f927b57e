#include "request/prior.h"
#include "request/matrices.h"

#include <math.h>
#include <string.h>

/* In scales below 0. The log density of a cut normal is then a difference of numbers near 5e9,
 * which leaves it six decimals. */
static const double FARTHEST_LOCATION = 1e5;
/* Below the first, over 0.1% of an LKJ prior lies beyond the correlations that a fit reaches. At
 * the second, they have an sd below 0.001. */
static const double LEAST_ETA = 0.5, MOST_ETA = 1e6;

bool gkl_is_prior(const gkl_value *value) {
  const gkl_value *distribution = gkl_get(value, "distribution");
  return distribution && distribution->kind == GKL_TEXT;
}

void gkl_check_scales(gkl_context *context, const char *name, const double *scale, size_t count,
                      bool may_be_flat) {
  for (size_t j = 0; j < count; j++)
    if (!(scale[j] >= GKL_LEAST_SCALE &&
          (scale[j] <= GKL_MOST_SCALE || (may_be_flat && isinf(scale[j])))))
      gkl_fail(context, GKL_DOMAIN, name,
               "`%s` must be positive (from 1e-150 to 1e150), but element %zu is %g.", name, j + 1,
               scale[j]);
}

typedef struct {
  const gkl_value *record;
  gkl_prior prior;
  double rate; /* of an exponential prior on a hyperparameter */
} reading;

static void read_fields(gkl_context *context, void *data) {
  const gkl_value *record = ((reading *)data)->record;
  gkl_prior *prior = &((reading *)data)->prior;
  const size_t size = prior->size;
  const gkl_value *names = gkl_get(record, "distribution");
  if (names->rows != 1 && names->rows != size)
    gkl_fail(context, GKL_SHAPE, "", "`distribution` must have length 1 or %zu.", size);
  const double *location = gkl_read_recycled(context, record, "location", size, GKL_FINITE);
  const double *scale = gkl_read_recycled(context, record, "scale", size, GKL_NOT_NAN);
  const double *df = gkl_read_recycled(context, record, "df", size, GKL_NOT_NAN);
  if (gkl_get(record, "cov")) {
    if (gkl_get(record, "root"))
      prior->root = gkl_read_root(context, record, size);
    else
      gkl_read_cholesky(context, record, "cov", size);
    prior->cov = gkl_read_matrix(context, record, "cov", size, size, GKL_FINITE)->real;
  }
  const double *unknown =
      gkl_read_recycled(context, record, "unknown_scale", size, GKL_NON_NEGATIVE);
  if (unknown) prior->unknown_scale = gkl_copy(context, unknown, size);
  for (size_t j = 0; j < size; j++) {
    const char *name = names->text[names->rows == 1 ? 0 : j];
    const int kind = gkl_find_word(GKL_PRIOR_NAMES, name);
    if (kind < 0)
      gkl_fail(context, GKL_DOMAIN, "", "\"%.60s\" is not a prior for coefficients.", name);
    const bool is_unknown = gkl_has_unknown_scale(prior, j);
    if (is_unknown && (kind > GKL_PRIOR_LAPLACE || unknown[j] != floor(unknown[j]) ||
                       unknown[j] > 2 * (double)size))
      gkl_fail(context, GKL_DOMAIN, "", "`unknown_scale` must number normal or Laplace priors.");
    if (kind == GKL_PRIOR_FLAT) continue;
    const bool is_normal = kind == GKL_PRIOR_NORMAL && !is_unknown;
    prior->scale[j] = is_normal && prior->cov ? sqrt(prior->cov[j + j * size])
                      : scale                 ? scale[j]
                      : is_unknown            ? 1
                                              : NAN;
    gkl_check_scales(context, "scale", prior->scale + j, 1, is_normal);
    if (isinf(prior->scale[j])) continue;
    prior->kind[j] = (gkl_prior_kind)kind;
    if (location) prior->location[j] = location[j];
    if (kind != GKL_PRIOR_STUDENT) continue;
    prior->df[j] = df ? df[j] : NAN;
    gkl_check_range(context, "df", prior->df + j, 1, GKL_POSITIVE);
  }
}

void gkl_refuse_unknown_scale(gkl_context *context, const gkl_value *record, const char *name) {
  if (gkl_get(record, "unknown_scale"))
    gkl_fail(
        context, GKL_UNSUPPORTED, name,
        "Only the `prior` of the coefficients in gkl_glm, gkl_fit and gkl_latent may leave its "
        "scale unknown. Give the scale.");
}

gkl_prior gkl_read_prior(gkl_context *context, const gkl_value *list, const char *name,
                         size_t size) {
  reading state = {gkl_required(context, list, name), gkl_new_prior(context, size), NAN};
  if (!gkl_is_prior(state.record))
    gkl_fail(context, GKL_TYPE, name,
             "`%s` must come from prior_normal, prior_laplace, prior_student, prior_cauchy or "
             "prior_flat, but it is %s.",
             name, gkl_describe(state.record));
  const gkl_status status = gkl_guard(context, read_fields, &state);
  if (status != GKL_OK)
    gkl_fail(context, status, name, "`%s` does not suit %zu coefficient%s: %s", name, size,
             size == 1 ? "" : "s", gkl_error(context)->text);
  return state.prior;
}

size_t gkl_match_prior(gkl_context *context, const gkl_value *record, const char *name,
                       const gkl_value *names, size_t count, size_t *at) {
  if (!gkl_get(record, "names")) return count;
  const gkl_value *given = gkl_read_kind(context, record, "names", GKL_TEXT);
  for (size_t k = 0; k < given->rows; k++) {
    const char *label = given->text[k];
    size_t found = k;
    while (found < count && strcmp(names->text[at[found]], label) != 0) found++;
    if (found >= count)
      gkl_fail(context, GKL_DOMAIN, name,
               "`%s` has the name \"%.100s\", which matches nothing that it applies to (such as "
               "\"%.100s\"), or has it twice. Without names, it goes by position.",
               name, label, count ? names->text[at[0]] : "");
    const size_t position = at[found];
    at[found] = at[k];
    at[k] = position;
  }
  return given->rows;
}

gkl_prior gkl_read_matched_prior(gkl_context *context, const gkl_value *list, const char *name,
                                 const gkl_value *names) {
  const size_t size = names->rows;
  const gkl_value *record = gkl_required(context, list, name);
  if (!gkl_get(record, "names")) return gkl_read_prior(context, list, name, size);
  size_t *at = gkl_alloc(context, size, sizeof *at);
  for (size_t j = 0; j < size; j++) at[j] = j;
  const size_t count = gkl_match_prior(context, record, name, names, size, at);
  if (count < size)
    gkl_fail(context, GKL_SHAPE, name, "`%s` has names, but leaves out \"%.100s\".", name,
             names->text[at[count]]);
  gkl_prior whole = gkl_new_prior(context, size);
  const gkl_prior part = gkl_read_prior(context, list, name, size);
  gkl_place_prior(context, &whole, at, &part);
  return whole;
}

const gkl_value *gkl_prior_record(gkl_context *context, const gkl_prior *prior) {
  const size_t size = prior->size;
  const char *words[GKL_PRIOR_FLAT + 1];
  for (size_t k = 0; k <= GKL_PRIOR_FLAT; k++) words[k] = gkl_word_at(context, GKL_PRIOR_NAMES, k);
  gkl_value *record = gkl_list(context), *names = gkl_strings(context, size);
  for (size_t j = 0; j < size; j++) names->text[j] = words[prior->kind[j]];
  gkl_set(context, record, "distribution", names);
  gkl_set(context, record, "location", gkl_view(context, prior->location, size, 1));
  gkl_set(context, record, "scale", gkl_view(context, prior->scale, size, 1));
  gkl_set(context, record, "df", gkl_view(context, prior->df, size, 1));
  if (prior->unknown_scale)
    gkl_set_view(context, record, "unknown_scale", prior->unknown_scale, size);
  if (prior->cov) gkl_set(context, record, "cov", gkl_view(context, prior->cov, size, size));
  if (prior->root) gkl_set(context, record, "root", gkl_view(context, prior->root, size, size));
  return record;
}

static void read_hyperprior_fields(gkl_context *context, void *data) {
  const gkl_value *record = ((reading *)data)->record;
  const char *name = gkl_read_string(context, record, "distribution", "");
  if (strcmp(name, "exponential") != 0) {
    gkl_refuse_unknown_scale(context, record, "");
    read_fields(context, data);
    return;
  }
  gkl_required(context, record, "rate");
  ((reading *)data)->rate = gkl_read_number(context, record, "rate", GKL_POSITIVE, 0);
}

gkl_hyperprior gkl_read_hyperprior(gkl_context *context, const gkl_value *list, const char *name) {
  if (!gkl_get(list, name)) return (gkl_hyperprior){.rate = NAN};
  reading state = {gkl_get(list, name), gkl_new_prior(context, 1), NAN};
  if (!gkl_is_prior(state.record))
    gkl_fail(context, GKL_TYPE, name,
             "`%s` must come from prior_exponential, prior_normal, prior_laplace, prior_student, "
             "prior_cauchy or prior_flat, but it is %s.",
             name, gkl_describe(state.record));
  const gkl_status status = gkl_guard(context, read_hyperprior_fields, &state);
  if (status != GKL_OK)
    gkl_fail(context, status, name, "`%s` must be a prior on one number: %s", name,
             gkl_error(context)->text);
  if (!isnan(state.rate)) return (gkl_hyperprior){.rate = state.rate};
  static const gkl_hyperprior_kind kinds[] = {[GKL_PRIOR_NORMAL] = GKL_CUT_NORMAL,
                                              [GKL_PRIOR_LAPLACE] = GKL_CUT_LAPLACE,
                                              [GKL_PRIOR_STUDENT] = GKL_CUT_STUDENT,
                                              [GKL_PRIOR_FLAT] = GKL_CUT_FLAT};
  const gkl_prior *whole = &state.prior;
  const gkl_hyperprior prior =
      gkl_cut_prior(kinds[*whole->kind], *whole->location, *whole->scale, *whole->df);
  if (!(*whole->location > -FARTHEST_LOCATION * *whole->scale) || !isfinite(prior.log_constant))
    gkl_fail(context, GKL_DOMAIN, name, "`%s` has next to no mass above 0.", name);
  return prior;
}

const gkl_value *gkl_hyperprior_record(gkl_context *context, gkl_hyperprior prior) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "distribution",
                 gkl_word_at(context, GKL_HYPERPRIOR_NAMES, prior.kind));
  if (prior.kind == GKL_EXPONENTIAL) gkl_set_number(context, record, "rate", prior.rate);
  if (prior.kind == GKL_EXPONENTIAL || prior.kind == GKL_CUT_FLAT) return record;
  gkl_set_number(context, record, "location", prior.location);
  gkl_set_number(context, record, "scale", prior.scale);
  if (prior.kind == GKL_CUT_STUDENT) gkl_set_number(context, record, "df", prior.df);
  return record;
}

double gkl_read_lkj(gkl_context *context, const gkl_value *record) {
  const double eta = *gkl_read_vector(context, record, "eta", &(size_t){1}, GKL_POSITIVE);
  if (eta < LEAST_ETA || eta > MOST_ETA)
    gkl_fail(context, GKL_DOMAIN, "eta", "`eta` must be from %g to %g, not %g.", LEAST_ETA,
             MOST_ETA, eta);
  return eta;
}
