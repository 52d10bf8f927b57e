#include "request/terms.h"
#include "request/prior.h"

#include <math.h>
#include <string.h>

static const double USUAL_ETA = 2;

const gkl_value *const *gkl_read_term_list(gkl_context *context, const gkl_value *list,
                                           const char *name, size_t *count) {
  const gkl_value *terms = gkl_get(list, name);
  *count = 0;
  if (!terms || terms->rows * terms->cols == 0) return NULL;
  gkl_read_kind(context, list, name, GKL_LIST);
  if (terms->names && terms->items[0]->kind != GKL_LIST) {
    gkl_value *holder = gkl_list(context);
    gkl_set(context, holder, NULL, terms);
    terms = holder;
  }
  for (size_t t = 0; t < terms->rows; t++)
    if (terms->items[t]->kind != GKL_LIST)
      gkl_fail(context, GKL_TYPE, name, "Item %zu of `%s` must be a list, not %s.", t + 1, name,
               gkl_describe(terms->items[t]));
  *count = terms->rows;
  return terms->items;
}

static const char *read_name(gkl_context *context, const gkl_value *item) {
  const char *name = gkl_read_string(context, item, "name", "");
  if (!*name) gkl_fail(context, GKL_ARGUMENT, "name", "Each group and smooth needs a `name`.");
  return name;
}

gkl_group gkl_read_group(gkl_context *context, const gkl_value *item) {
  const gkl_value *labels = gkl_read_kind(context, item, "levels", GKL_TEXT);
  const gkl_value *z = gkl_get(item, "z"), *columns = gkl_get(item, "terms");
  if (columns) gkl_read_kind(context, item, "terms", GKL_TEXT);
  const size_t width = columns ? columns->rows : z ? z->cols : 1;
  gkl_group group = {read_name(context, item),
                     {0, labels->rows, width},
                     .labels = labels->text,
                     .prior.rate = NAN,
                     .eta = USUAL_ETA};
  if (width == 0 || width > GKL_MOST_GROUP_WIDTH)
    gkl_fail(context, width ? GKL_TOO_LARGE : GKL_SHAPE, "groups",
             "A term of the group %.100s must have from 1 to %d effects in each level, not %zu.",
             group.name, GKL_MOST_GROUP_WIDTH, width);
  gkl_value *usual = gkl_strings(context, width);
  for (size_t k = 0; k < width; k++)
    usual->text[k] = z ? gkl_format(context, "z%zu", k + 1) : "(Intercept)";
  group.columns = (columns ? columns : usual)->text;
  return group;
}

/* As in mgcv, the smooth of one level of a factor is centred, and a varying coefficient is not. */
static gkl_smooth read_smooth(gkl_context *context, const gkl_value *item) {
  gkl_check_names(context, item, "smooths", "name x k by centred");
  const gkl_value *by = gkl_get(item, "by");
  bool is_indicator = true;
  for (size_t i = 0; by && by->kind != GKL_SPARSE && by->real && i < by->rows * by->cols; i++)
    is_indicator = is_indicator && (by->real[i] == 0 || by->real[i] == 1);
  return (gkl_smooth){read_name(context, item),
                      .k = gkl_read_count(context, item, "k", GKL_LEAST_SPLINES, GKL_MOST_SPLINES,
                                          GKL_USUAL_SPLINES),
                      .has_by = by != NULL,
                      .is_centred = gkl_read_flag(context, item, "centred", is_indicator),
                      .prior.rate = NAN};
}

/* Gives the prior to each term of that name, or with NULL to each group. */
static void place_group_prior(gkl_context *context, const gkl_terms *terms, const char *name,
                              const gkl_value *given) {
  gkl_value *holder = gkl_list(context);
  gkl_set(context, holder, "prior_group", given);
  const gkl_hyperprior prior = gkl_read_hyperprior(context, holder, "prior_group");
  size_t found = 0;
  for (gkl_group *at = terms->groups; at < terms->groups + terms->group_count; at++)
    if (!name || strcmp(at->name, name) == 0) at->prior = prior, found++;
  for (gkl_smooth *at = terms->smooths; at < terms->smooths + terms->smooth_count; at++)
    if (name && strcmp(at->name, name) == 0) at->prior = prior, found++;
  if (!found && name)
    gkl_fail(context, GKL_DOMAIN, "prior_group",
             "`prior_group` names \"%.100s\", which is neither a group nor a smooth of the model.",
             name);
  if (!found)
    gkl_fail(context, GKL_ARGUMENT, "prior_group",
             "`prior_group` is given, but the model has no group term.");
}

static void read_group_priors(gkl_context *context, const gkl_value *arguments,
                              const gkl_terms *terms) {
  const gkl_value *given = gkl_get(arguments, "prior_group");
  if (!given) return;
  if (given->kind != GKL_LIST || gkl_is_prior(given)) {
    place_group_prior(context, terms, NULL, given);
    return;
  }
  const gkl_value *named = gkl_priors_by_name(context, given, "prior_group", "a group");
  for (size_t k = 0; k < named->rows; k++)
    place_group_prior(context, terms, named->names[k], named->items[k]);
}

static void read_correlation_prior(gkl_context *context, const gkl_value *arguments,
                                   const gkl_terms *terms) {
  const gkl_value *given = gkl_get(arguments, "prior_cor");
  if (!given) return;
  if (!gkl_is_prior(given) ||
      strcmp(gkl_read_string(context, given, "distribution", ""), "lkj") != 0)
    gkl_fail(context, GKL_TYPE, "prior_cor", "`prior_cor` must come from prior_lkj.");
  bool is_needed = false;
  for (gkl_group *at = terms->groups; at < terms->groups + terms->group_count; at++) {
    at->eta = gkl_read_lkj(context, given);
    is_needed = is_needed || at->layout.width > 1;
  }
  if (!is_needed)
    gkl_fail(context, GKL_ARGUMENT, "prior_cor",
             "`prior_cor` is given, but no group term has correlated effects.");
}

static void refuse_repeats(gkl_context *context, const gkl_terms *terms) {
  for (const gkl_group *a = terms->groups; a < terms->groups + terms->group_count; a++)
    for (const gkl_group *b = terms->groups; b < a; b++)
      for (size_t k = 0; k < a->layout.width * b->layout.width; k++) {
        const char *column = a->columns[k % a->layout.width];
        if (strcmp(a->name, b->name) == 0 && strcmp(column, b->columns[k / a->layout.width]) == 0)
          gkl_fail(
              context, GKL_DOMAIN, "groups",
              "The group %.100s has the effect %.100s in two terms, which the data cannot tell "
              "apart. Leave it out of one, as in (1 | g) + (0 + x | g).",
              a->name, column);
      }
  for (const gkl_smooth *a = terms->smooths; a < terms->smooths + terms->smooth_count; a++)
    for (const gkl_smooth *b = terms->smooths; b < a; b++)
      if (strcmp(a->name, b->name) == 0)
        gkl_fail(context, GKL_DOMAIN, "smooths", "The smooth %.100s is given twice.", a->name);
}

gkl_terms gkl_read_terms(gkl_context *context, const gkl_value *arguments, size_t population) {
  gkl_terms terms = {0};
  const gkl_value *const *items =
      gkl_read_term_list(context, arguments, "smooths", &terms.smooth_count);
  terms.smooths = gkl_alloc(context, terms.smooth_count, sizeof *terms.smooths);
  for (size_t s = 0; s < terms.smooth_count; s++) terms.smooths[s] = read_smooth(context, items[s]);
  items = gkl_read_term_list(context, arguments, "groups", &terms.group_count);
  terms.groups = gkl_alloc(context, terms.group_count, sizeof *terms.groups);
  for (size_t g = 0; g < terms.group_count; g++) {
    gkl_check_names(context, items[g], "groups", "name level levels z terms");
    terms.groups[g] = gkl_read_group(context, items[g]);
  }
  refuse_repeats(context, &terms);
  read_group_priors(context, arguments, &terms);
  read_correlation_prior(context, arguments, &terms);
  gkl_place_terms(context, &terms, population);
  return terms;
}

typedef struct {
  gkl_context *context;
  size_t count;
  bool *is_missing;
  const char *argument, *name; /* of the term in hand */
} row_reader;

/* `width` columns of finite numbers. In new rows a missing one becomes 0. */
static const double *read_columns(const row_reader *self, const gkl_value *item, const char *field,
                                  const char *wording, size_t width) {
  gkl_context *context = self->context;
  const gkl_value *given = gkl_get(item, field);
  const bool is_numeric = given && (given->kind == GKL_REAL || given->kind == GKL_LOGICAL);
  const size_t length = self->count * width;
  if (!is_numeric || given->rows * given->cols != length ||
      (given->rows != self->count && given->rows != 1 && given->cols != 1))
    gkl_fail(context, is_numeric ? GKL_SHAPE : GKL_TYPE, self->argument,
             "%s of %.100s must be %zu by %zu numbers.", wording, self->name, self->count, width);
  double *real = given->real;
  for (size_t k = 0; k < length; k++) {
    if (isfinite(real[k])) continue;
    if (!self->is_missing || isinf(real[k]))
      gkl_fail(context, GKL_DOMAIN, self->argument, "%s of %.100s is %s in row %zu.", wording,
               self->name, isinf(real[k]) ? "infinite" : "missing", k % self->count + 1);
    if (real == given->real) real = gkl_copy(context, real, length);
    real[k] = 0;
    self->is_missing[k % self->count] = true;
  }
  return real;
}

static gkl_group_rows read_group_rows(const row_reader *self, const gkl_value *item,
                                      const gkl_group *group) {
  const double *level = read_columns(self, item, "level", "The level", 1);
  const double least = self->is_missing ? 0 : 1;
  const double most = self->is_missing ? INFINITY : (double)group->layout.levels;
  bool is_used = false;
  for (size_t i = 0; i < self->count; i++) {
    if (level[i] < least || level[i] > most || level[i] != floor(level[i]))
      gkl_fail(self->context, GKL_DOMAIN, "groups",
               "The level of %.100s must be a whole number from %g to %g, but row %zu is %g.",
               self->name, least, most, i + 1, level[i]);
    is_used = is_used || level[i] > 0;
  }
  if (!is_used || (gkl_is_intercept(group) && !gkl_get(item, "z")))
    return (gkl_group_rows){level, NULL};
  const double *z = read_columns(self, item, "z", "The `z`", group->layout.width);
  return (gkl_group_rows){level, gkl_from_origin(self->context, group, self->count, z)};
}

static const gkl_value *const *read_items(gkl_context *context, const gkl_value *list,
                                          const char *name, size_t wanted) {
  size_t count;
  const gkl_value *const *items = gkl_read_term_list(context, list, name, &count);
  if (count != wanted)
    gkl_fail(context, GKL_SHAPE, name, "`%s` must have %zu term%s, as the fit has, not %zu.", name,
             wanted, wanted == 1 ? "" : "s", count);
  return items;
}

gkl_term_rows gkl_read_term_rows(gkl_context *context, const gkl_value *list,
                                 const gkl_terms *terms, size_t count, bool *is_missing) {
  gkl_smooth_rows *smooths = gkl_alloc(context, terms->smooth_count, sizeof *smooths);
  gkl_group_rows *groups = gkl_alloc(context, terms->group_count, sizeof *groups);
  const gkl_value *const *items = read_items(context, list, "smooths", terms->smooth_count);
  for (size_t s = 0; s < terms->smooth_count; s++) {
    const row_reader self = {context, count, is_missing, "smooths", terms->smooths[s].name};
    smooths[s] = (gkl_smooth_rows){read_columns(&self, items[s], "x", "The variable", 1), NULL};
    if (terms->smooths[s].has_by || (is_missing && gkl_get(items[s], "by")))
      smooths[s].by = read_columns(&self, items[s], "by", "The `by`", 1);
  }
  items = read_items(context, list, "groups", terms->group_count);
  for (size_t g = 0; g < terms->group_count; g++) {
    const row_reader self = {context, count, is_missing, "groups", terms->groups[g].name};
    groups[g] = read_group_rows(&self, items[g], &terms->groups[g]);
  }
  return (gkl_term_rows){smooths, groups};
}
