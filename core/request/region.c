#include "request/region.h"
#include "request/prior.h"

#include <math.h>

enum { MOST_FEATURES = 1000, MOST_LEVELS = 1000 };

size_t gkl_count_features(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *lower = gkl_get(arguments, "lower"), *data = gkl_get(arguments, "data");
  const char *name = data ? "data" : "lower";
  size_t d = GKL_ANY_LENGTH;
  if (data) {
    d = gkl_read_kind(context, arguments, name, GKL_REAL)->cols;
    /* A row is many values of one feature, unless the box says otherwise. */
    if (data->rows == 1 && !(lower && lower->rows * lower->cols == d) &&
        !gkl_get(arguments, "features"))
      d = 1;
  } else if (lower && gkl_get(arguments, "upper")) {
    gkl_read_vector(context, arguments, name, &d, GKL_NOT_NAN);
  } else {
    name = lower ? "upper" : "lower";
    gkl_fail(context, GKL_ARGUMENT, name, "`%s` is required, unless `data` gives the box.", name);
  }
  if (d == 0 || d > MOST_FEATURES)
    gkl_fail(context, d ? GKL_TOO_LARGE : GKL_SHAPE, name,
             "`%s` must give 1 to %d features, not %zu.", name, MOST_FEATURES, d);
  return d;
}

typedef struct {
  size_t count, numbers, total_levels;
  const char *const *names;
  size_t *levels; /* of each feature; 0 for a number */
} feature_set;

static feature_set read_features(gkl_context *context, const gkl_value *record) {
  const gkl_value *names = gkl_read_kind(context, record, "features", GKL_TEXT);
  feature_set set = {.count = names->rows,
                     .names = names->text,
                     .levels = gkl_alloc(context, names->rows, sizeof(size_t))};
  if (set.count == 0) gkl_fail(context, GKL_SHAPE, "features", "`features` is empty.");
  const double *counts =
      gkl_read_recycled(context, record, "level_count", set.count, GKL_NON_NEGATIVE);
  for (size_t j = 0; j < set.count; j++) {
    if (counts && counts[j] + (double)set.total_levels > MOST_LEVELS)
      gkl_fail(
          context, GKL_TOO_LARGE, "data",
          "The factors of `data` may have %d levels in all, but \"%.60s\" takes them past that.",
          MOST_LEVELS, set.names[j]);
    set.total_levels += set.levels[j] = counts ? (size_t)counts[j] : 0;
    set.numbers += set.levels[j] == 0;
  }
  if (set.total_levels &&
      gkl_read_kind(context, record, "levels", GKL_TEXT)->rows != set.total_levels)
    gkl_fail(context, GKL_SHAPE, "levels", "`levels` must have length %zu.", set.total_levels);
  return set;
}

const gkl_value *gkl_read_points(gkl_context *context, const gkl_value *arguments, const char *name,
                                 const gkl_value *record) {
  const feature_set set = read_features(context, record);
  const gkl_value *x = gkl_read_kind(context, arguments, name, GKL_REAL);
  if (set.count == 1 && x->rows == 1)
    x = gkl_view(context, x->real, x->cols, 1);
  else
    gkl_read_matrix(context, arguments, name, GKL_ANY_LENGTH, set.count, GKL_ANY_NUMBER);
  for (size_t j = 0; j < set.count; j++)
    for (size_t i = 0; i < x->rows; i++) {
      const double value = x->real[i + j * x->rows], levels = (double)set.levels[j];
      if (isinf(value) || (levels > 0 && (value < 1 || value > levels || value > floor(value))))
        gkl_fail(context, GKL_DOMAIN, name,
                 "Feature \"%.60s\" of `%s` is %g in row %zu, but must be %s.", set.names[j], name,
                 value, i + 1, levels > 0 ? "the number of one of its levels" : "finite");
    }
  return x;
}

/* An end of the box. It may skip the factors, and a missing entry is the end of the data. */
static double *read_end(gkl_context *context, const gkl_value *arguments, const char *name,
                        const feature_set *set, const gkl_value *data,
                        double (*outer)(double, double)) {
  const gkl_value *item = gkl_get(arguments, name);
  size_t length = item && item->rows * item->cols == set->count ? set->count : set->numbers;
  const double *given =
      item ? gkl_read_vector(context, arguments, name, &length, data ? GKL_ANY_NUMBER : GKL_NOT_NAN)
           : NULL;
  double *end = gkl_doubles(context, set->count, 1);
  for (size_t j = 0, at = 0; j < set->count; j++) {
    end[j] = given && !set->levels[j] ? given[at] : gkl_missing();
    at += length == set->count || !set->levels[j];
    if (set->levels[j] || !isnan(end[j])) continue;
    end[j] = NAN;
    for (size_t i = 0; i < data->rows; i++) {
      const double value = data->real[i + j * data->rows];
      if (!isnan(value)) end[j] = outer(end[j], value);
    }
  }
  return end;
}

/* A flat prior makes the levels equally likely, and any other takes their shares in the data. */
static void record_level_prior(gkl_context *context, const gkl_value *arguments,
                               const feature_set *set, const gkl_value *data, gkl_value *record) {
  const gkl_value *given = gkl_get(arguments, "prior_levels");
  const gkl_value *kinds = gkl_get(gkl_get(record, "prior"), "distribution");
  bool is_equal = kinds && kinds->kind == GKL_TEXT;
  for (size_t k = 0; is_equal && k < kinds->rows; k++)
    is_equal = gkl_find_word(GKL_PRIOR_NAMES, kinds->text[k]) == GKL_PRIOR_FLAT;
  const bool is_list = given && given->kind == GKL_LIST;
  if (!is_list)
    is_equal = gkl_read_choice(context, arguments, "prior_levels", "data equal", is_equal);
  double *share = gkl_set_vector(context, record, "level_prior", set->total_levels);
  size_t matched = 0;
  for (size_t j = 0; j < set->count; share += set->levels[j++]) {
    size_t levels = set->levels[j];
    if (levels == 0) continue;
    const double *own = NULL;
    if (is_list && gkl_get(given, set->names[j])) {
      own = gkl_read_vector(context, given, set->names[j], &levels, GKL_NON_NEGATIVE);
      matched++;
    }
    for (size_t k = 0; k < levels; k++) share[k] = own ? own[k] : is_equal;
    for (size_t i = 0; !own && !is_equal && i < data->rows; i++)
      if (!isnan(data->real[i + j * data->rows]))
        share[(size_t)data->real[i + j * data->rows] - 1]++;
    for (size_t k = 0; k < levels; k++) share[k] = log(share[k]);
    if (gkl_normalise_logs(levels, share) == -INFINITY)
      gkl_fail(context, GKL_DOMAIN, "prior_levels",
               "`prior_levels` leaves no share for any level of \"%.60s\".", set->names[j]);
  }
  if (is_list && matched != given->rows)
    gkl_fail(context, GKL_ARGUMENT, "prior_levels",
             "Each item of `prior_levels` must be named after a factor among the features.");
}

const gkl_value *gkl_record_region(gkl_context *context, const gkl_value *arguments,
                                   gkl_value *record) {
  if (!gkl_get(arguments, "prior"))
    gkl_fail(context, GKL_ARGUMENT, "prior",
             "`prior` is required, because it decides the answer. Use prior_flat() for a uniform "
             "prior on the box, or prior_normal().");
  gkl_refuse_unknown_scale(context, gkl_get(arguments, "prior"), "prior");
  gkl_set(context, record, "prior", gkl_get(arguments, "prior"));
  if (gkl_get(arguments, "level_count")) {
    gkl_required(context, arguments, "data");
    gkl_set(context, record, "level_count", gkl_get(arguments, "level_count"));
    gkl_set(context, record, "levels", gkl_required(context, arguments, "levels"));
  }
  const feature_set set = read_features(context, record);
  const gkl_value *data =
      gkl_get(arguments, "data") ? gkl_read_points(context, arguments, "data", record) : NULL;
  const double *lower = read_end(context, arguments, "lower", &set, data, fmin);
  const double *upper = read_end(context, arguments, "upper", &set, data, fmax);
  for (size_t j = 0; data && j < set.count; j++)
    if (!set.levels[j] && (isnan(lower[j]) || isnan(upper[j]) || lower[j] == upper[j]))
      gkl_fail(
          context, GKL_DOMAIN, "data",
          "Feature \"%.60s\" has no range. It must vary in `data`, or have its own `lower` and "
          "`upper`.",
          set.names[j]);
  gkl_set_view(context, record, "lower", lower, set.count);
  gkl_set_view(context, record, "upper", upper, set.count);
  if (set.total_levels)
    record_level_prior(context, arguments, &set, data, record);
  else if (gkl_get(arguments, "prior_levels"))
    gkl_fail(context, GKL_ARGUMENT, "prior_levels",
             "`prior_levels` is for factors, but no feature is one.");
  return data;
}

/* The user's prior covers the features that are numbers. */
static gkl_prior read_whole_prior(gkl_context *context, const gkl_value *record,
                                  const feature_set *set) {
  gkl_value *names = gkl_strings(context, set->numbers);
  size_t *at = gkl_alloc(context, set->numbers, sizeof *at);
  for (size_t j = 0, k = 0; j < set->count; j++) {
    if (set->levels[j]) continue;
    names->text[k] = set->names[j];
    at[k++] = j;
  }
  gkl_prior whole = gkl_new_prior(context, set->count);
  const gkl_prior part = set->numbers ? gkl_read_matched_prior(context, record, "prior", names)
                                      : gkl_read_prior(context, record, "prior", 1);
  if (set->numbers) gkl_place_prior(context, &whole, at, &part);
  return whole;
}

gkl_region gkl_read_region(gkl_context *context, const gkl_value *record) {
  feature_set set = read_features(context, record);
  size_t d = set.count;
  double *lower =
      gkl_copy(context, gkl_read_vector(context, record, "lower", &d, GKL_ANY_NUMBER), d);
  double *upper =
      gkl_copy(context, gkl_read_vector(context, record, "upper", &d, GKL_ANY_NUMBER), d);
  for (size_t j = 0; j < d; j++) {
    if (!set.levels[j]) continue;
    lower[j] = 0;
    upper[j] = 1;
  }
  const gkl_prior prior = read_whole_prior(context, record, &set);
  gkl_region region = gkl_new_region(context, &prior, d, lower, upper);
  if (set.total_levels == 0) return region;
  const double *share =
      gkl_read_vector(context, record, "level_prior", &set.total_levels, GKL_NON_NEGATIVE);
  for (size_t j = 0; j < d; j++)
    if (set.levels[j]) gkl_make_factor(context, &region, j, set.levels[j], share + region.levels);
  return region;
}
