/* The constructors of priors. */
#include "api/operations.h"
#include "request/matrices.h"
#include "request/prior.h"

#include <string.h>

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

/* An argument that is there, but empty. */
static bool is_left_unknown(const gkl_value *arguments, const char *name) {
  for (size_t k = 0; k < arguments->rows; k++)
    if (gkl_find_word(name, arguments->names[k]) == 0) return arguments->items[k]->kind == GKL_NULL;
  return false;
}

static gkl_value *scaled(gkl_context *context, const char *distribution, const gkl_value *arguments,
                         size_t *size) {
  const bool is_normal = strcmp(distribution, "normal") == 0;
  const char *name = is_normal ? "sd" : "scale";
  gkl_value *record =
      located(context, distribution, arguments, is_normal ? "mean" : "location", size);
  if (is_left_unknown(arguments, name) && strcmp(distribution, "student") != 0) {
    gkl_set_number(context, record, "unknown_scale", 1);
    return record;
  }
  const gkl_value *scale = copy_field(context, record, "scale", arguments, name, GKL_NOT_NAN, size);
  gkl_check_scales(context, name, scale->real, scale->rows, is_normal);
  return record;
}

const gkl_value *gkl_op_prior_normal(gkl_context *context, const gkl_value *arguments) {
  const bool has_cov = gkl_get(arguments, "cov") != NULL;
  if (gkl_get(arguments, "sd") ? has_cov : !has_cov && !is_left_unknown(arguments, "sd"))
    gkl_fail(context, GKL_ARGUMENT, "sd",
             "Give either `sd` or `cov`. An `sd` that is given empty is learned from the data.");
  size_t size = 1;
  if (!has_cov) {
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
  const double rate = gkl_read_number(context, arguments, "rate", GKL_POSITIVE, 0);
  return gkl_hyperprior_record(context, (gkl_hyperprior){.rate = rate});
}

const gkl_value *gkl_op_prior_lkj(gkl_context *context, const gkl_value *arguments) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "distribution", "lkj");
  gkl_set_number(context, record, "eta", gkl_read_lkj(context, arguments));
  return record;
}
