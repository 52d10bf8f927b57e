#include "model/prior.h"
#include "api/operations.h"
#include "linalg/blas.h"
#include "linalg/covariance.h"

#include <math.h>
#include <string.h>

gkl_prior gkl_new_prior(gkl_context *context, size_t size) {
  const gkl_prior prior = {size,
                           gkl_alloc(context, size, sizeof *prior.kind),
                           gkl_zeros(context, size, 1),
                           gkl_doubles(context, size, 1),
                           gkl_doubles(context, size, 1),
                           NULL,
                           NULL};
  for (size_t j = 0; j < size; j++) {
    prior.kind[j] = GKL_PRIOR_FLAT;
    prior.scale[j] = prior.df[j] = INFINITY;
  }
  return prior;
}

bool gkl_is_prior(const gkl_value *value) {
  const gkl_value *distribution = gkl_get(value, "distribution");
  return distribution && distribution->kind == GKL_TEXT;
}

static void check_scales(gkl_context *context, const char *name, const double *scale, size_t count,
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
} reading;

static double *read_root(gkl_context *context, const gkl_value *record, size_t size) {
  const double *given = gkl_read_matrix(context, record, "root", size, size, GKL_FINITE)->real;
  double *root = gkl_zeros(context, size, size);
  for (size_t j = 0; j < size; j++) {
    gkl_check_range(context, "root", given + j + j * size, 1, GKL_POSITIVE);
    memcpy(root + j + j * size, given + j + j * size, (size - j) * sizeof *root);
  }
  return root;
}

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
      prior->root = read_root(context, record, size);
    else
      gkl_read_cholesky(context, record, "cov", size);
    prior->cov = gkl_read_matrix(context, record, "cov", size, size, GKL_FINITE)->real;
  }
  for (size_t j = 0; j < size; j++) {
    const char *name = names->text[names->rows == 1 ? 0 : j];
    const int kind = gkl_find_word(GKL_PRIOR_NAMES, name);
    if (kind < 0)
      gkl_fail(context, GKL_DOMAIN, "", "\"%.60s\" is not a prior for coefficients.", name);
    if (kind == GKL_PRIOR_FLAT) continue;
    const bool is_normal = kind == GKL_PRIOR_NORMAL;
    prior->scale[j] = is_normal && prior->cov ? sqrt(prior->cov[j + j * size])
                      : scale                 ? scale[j]
                                              : NAN;
    check_scales(context, "scale", prior->scale + j, 1, is_normal);
    if (isinf(prior->scale[j])) continue;
    prior->kind[j] = (gkl_prior_kind)kind;
    if (location) prior->location[j] = location[j];
    if (kind != GKL_PRIOR_STUDENT) continue;
    prior->df[j] = df ? df[j] : NAN;
    gkl_check_range(context, "df", prior->df + j, 1, GKL_POSITIVE);
  }
}

gkl_prior gkl_read_prior(gkl_context *context, const gkl_value *list, const char *name,
                         size_t size) {
  reading state = {gkl_required(context, list, name), gkl_new_prior(context, size)};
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

static double independent_variance(const gkl_prior *prior, size_t j) {
  return prior->kind[j] == GKL_PRIOR_NORMAL ? prior->scale[j] * prior->scale[j] : 1;
}

void gkl_place_prior(gkl_context *context, gkl_prior *whole, const size_t *at,
                     const gkl_prior *part) {
  const size_t size = whole->size;
  if (part->cov && !whole->cov) {
    whole->cov = gkl_zeros(context, size, size);
    for (size_t j = 0; j < size; j++) whole->cov[j + j * size] = independent_variance(whole, j);
  }
  for (size_t k = 0; k < part->size; k++) {
    const size_t j = at[k];
    whole->kind[j] = part->kind[k];
    whole->location[j] = part->location[k];
    whole->scale[j] = part->scale[k];
    whole->df[j] = part->df[k];
    if (!whole->cov) continue;
    for (size_t i = 0; i < size; i++) whole->cov[i + j * size] = whole->cov[j + i * size] = 0;
    whole->cov[j + j * size] = independent_variance(whole, j);
    for (size_t l = 0; part->cov && l <= k; l++)
      whole->cov[at[l] + j * size] = whole->cov[j + at[l] * size] = part->cov[k + l * part->size];
  }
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
  if (prior->cov) gkl_set(context, record, "cov", gkl_view(context, prior->cov, size, size));
  if (prior->root) gkl_set(context, record, "root", gkl_view(context, prior->root, size, size));
  return record;
}

double *gkl_prior_factor(gkl_context *context, const gkl_prior *prior) {
  gkl_value *list = gkl_list(context);
  gkl_set(context, list, "cov", gkl_view(context, prior->cov, prior->size, prior->size));
  return gkl_read_cholesky(context, list, "cov", prior->size);
}

double *gkl_prior_root(gkl_context *context, const gkl_prior *prior) {
  if (!prior->cov) return NULL;
  const size_t size = prior->size;
  double *root =
      prior->root ? gkl_copy(context, prior->root, size * size) : gkl_prior_factor(context, prior);
  if (!prior->root) gkl_invert_triangle(size, root);
  for (size_t j = 0; j < size; j++)
    if (prior->kind[j] != GKL_PRIOR_NORMAL) root[j + j * size] = 0;
  return root;
}

double gkl_read_spread_rate(gkl_context *context, const gkl_value *list, double fallback) {
  const gkl_value *record = gkl_get(list, "prior_spread");
  if (!record) return fallback;
  if (!gkl_is_prior(record) || !gkl_get(record, "rate"))
    gkl_fail(context, GKL_TYPE, "prior_spread", "`prior_spread` must come from prior_exponential.");
  return gkl_read_number(context, record, "rate", GKL_POSITIVE, 0);
}

const gkl_value *gkl_spread_prior_record(gkl_context *context, double rate) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "distribution", "exponential");
  gkl_set_number(context, record, "rate", rate);
  return record;
}

/* ---- The constructors ---- */

/* Copies an argument to the record. *size is the length that the vectors so far share. */
static const gkl_value *copy_field(gkl_context *context, gkl_value *record, const char *field,
                                   const gkl_value *arguments, const char *name, gkl_range range,
                                   size_t *size) {
  size_t count = GKL_ANY_LENGTH;
  const double *real = gkl_read_vector(context, arguments, name, &count, range);
  if (count == 0) gkl_fail(context, GKL_SHAPE, name, "`%s` must not be empty.", name);
  if (count != 1 && *size != 1 && count != *size)
    gkl_fail(context, GKL_SHAPE, name, "`%s` must have length 1 or %zu, not %zu.", name, *size,
             count);
  if (count != 1) *size = count;
  const gkl_value *copy = gkl_view(context, real, count, 1);
  gkl_set(context, record, field, copy);
  return copy;
}

static gkl_value *located(gkl_context *context, const char *distribution,
                          const gkl_value *arguments, const char *name, size_t *size) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "distribution", distribution);
  gkl_set_number(context, record, "location", 0);
  if (gkl_get(arguments, name))
    copy_field(context, record, "location", arguments, name, GKL_FINITE, size);
  return record;
}

static gkl_value *named(gkl_context *context, gkl_value *record, const gkl_value *arguments,
                        size_t size) {
  if (!gkl_get(arguments, "names")) return record;
  const gkl_value *names = gkl_read_kind(context, arguments, "names", GKL_TEXT);
  if (names->rows == 0 || (size != 1 && names->rows != size))
    gkl_fail(context, GKL_SHAPE, "names", "`names` must have length %zu, not %zu.", size,
             names->rows);
  gkl_set(context, record, "names", names);
  return record;
}

static gkl_value *scaled(gkl_context *context, const char *distribution, const gkl_value *arguments,
                         size_t *size) {
  const bool is_normal = strcmp(distribution, "normal") == 0;
  const char *name = is_normal ? "sd" : "scale";
  gkl_value *record =
      located(context, distribution, arguments, is_normal ? "mean" : "location", size);
  const gkl_value *scale = copy_field(context, record, "scale", arguments, name, GKL_NOT_NAN, size);
  check_scales(context, name, scale->real, scale->rows, is_normal);
  return record;
}

const gkl_value *gkl_op_prior_normal(gkl_context *context, const gkl_value *arguments) {
  if (!gkl_get(arguments, "sd") == !gkl_get(arguments, "cov"))
    gkl_fail(context, GKL_ARGUMENT, "sd", "Give either `sd` or `cov`.");
  size_t size = 1;
  if (gkl_get(arguments, "sd")) {
    gkl_value *record = scaled(context, "normal", arguments, &size);
    return named(context, record, arguments, size);
  }
  const gkl_value *cov = gkl_read_kind(context, arguments, "cov", GKL_REAL);
  size = cov->rows;
  gkl_read_cholesky(context, arguments, "cov", size);
  gkl_value *record = located(context, "normal", arguments, "mean", &size);
  gkl_set(context, record, "cov", gkl_view(context, cov->real, cov->rows, cov->cols));
  return named(context, record, arguments, size);
}

const gkl_value *gkl_op_prior_laplace(gkl_context *context, const gkl_value *arguments) {
  size_t size = 1;
  gkl_value *record = scaled(context, "laplace", arguments, &size);
  return named(context, record, arguments, size);
}

const gkl_value *gkl_op_prior_student(gkl_context *context, const gkl_value *arguments) {
  size_t size = 1;
  gkl_value *record = scaled(context, "student", arguments, &size);
  copy_field(context, record, "df", arguments, "df", GKL_POSITIVE, &size);
  return named(context, record, arguments, size);
}

const gkl_value *gkl_op_prior_flat(gkl_context *context, const gkl_value *arguments) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "distribution", "flat");
  (void)arguments;
  return record;
}

const gkl_value *gkl_op_prior_exponential(gkl_context *context, const gkl_value *arguments) {
  gkl_required(context, arguments, "rate");
  return gkl_spread_prior_record(context,
                                 gkl_read_number(context, arguments, "rate", GKL_POSITIVE, 0));
}
