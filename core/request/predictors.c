#include "request/predictors.h"
#include "forms/joint_rule.h"
#include "request/fit.h"
#include "request/terms.h"

#include <gsl/gsl_interp.h>
#include <gsl/gsl_sort_double.h>

/* A threshold is a dense column, and more distinct values than this are hardly categories. */
enum { MOST_ORDINAL_CATEGORIES = 500 };
static const char *const FORMULAS[] = {"formula", "ziformula", "dispformula"};
static const char *const PRIORS[] = {"prior", "prior_zi", "prior_disp"};

static const char *name_of(gkl_context *context, gkl_part_kind kind) {
  return gkl_word_at(context, GKL_PART_NAMES, kind);
}

bool gkl_asks_for_predictors(gkl_context *context, const gkl_value *arguments) {
  static const char *const marks[] = {"categories", "zi", "disp", "prior_zi", "prior_disp"};
  for (size_t k = 0; k < sizeof marks / sizeof *marks; k++)
    if (gkl_get(arguments, marks[k])) return true;
  const gkl_likelihood likelihood = gkl_read_likelihood(context, arguments);
  return gkl_is_categorical(&likelihood);
}

static void check_zeros(gkl_context *context, const gkl_likelihood *likelihood) {
  if (gkl_is_categorical(likelihood) || !likelihood->is_discrete || likelihood->calls_host)
    gkl_fail(context, GKL_UNSUPPORTED, "ziformula",
             "`ziformula` adds zeros to counts, so the %s family cannot take it. Use a family of "
             "counts, such as poisson or negbin.",
             likelihood->name);
}

static void check_spread(gkl_context *context, const gkl_likelihood *likelihood) {
  if (likelihood->has_known_sd)
    gkl_fail(context, GKL_UNSUPPORTED, "dispformula",
             "`se` gives every row's sd, which leaves `dispformula` nothing to model. Give "
             "`weights` = 1 / se^2 in its place.");
  if (!likelihood->aux_name)
    gkl_fail(context, GKL_UNSUPPORTED, "dispformula",
             "The %s family has no spread for `dispformula` to model.%s", likelihood->name,
             likelihood->scales.is_log_rate ? " For overdispersed counts use the negbin family."
                                            : "");
  if (likelihood->has_kink)
    gkl_fail(context, GKL_UNSUPPORTED, "dispformula",
             "`dispformula` needs a smooth density, and the %s family's has a kink. The student "
             "family is robust too.",
             likelihood->name);
  if (!isnan(likelihood->aux))
    gkl_fail(context, GKL_ARGUMENT, "aux", "`dispformula` models the %s, so `aux` cannot fix it.",
             likelihood->aux_name);
  if (likelihood->shape_name && isnan(likelihood->shape))
    gkl_fail(context, GKL_UNSUPPORTED, "dispformula",
             "With `dispformula`, the family's `%s` must be given.", likelihood->shape_name);
}

void gkl_check_pairing(gkl_context *context, const gkl_layout *layout,
                       const gkl_likelihood *likelihood) {
  if (layout->part[GKL_ZERO_PART].columns > 0) check_zeros(context, likelihood);
  if (layout->part[GKL_SPREAD_PART].columns > 0) check_spread(context, likelihood);
  if (!gkl_is_categorical(likelihood)) {
    if (layout->categories == 0) return;
    gkl_fail(context, GKL_ARGUMENT, "categories",
             "`categories` are for the ordinal and multinomial families, not the %s.",
             likelihood->name);
  }
  if (layout->categories < 2)
    gkl_fail(context, GKL_DOMAIN, "y", "The %s family needs a response of two or more categories.",
             likelihood->name);
  const size_t most = layout->is_ordinal ? MOST_ORDINAL_CATEGORIES : GKL_MOST_PREDICTORS + 1;
  if (layout->categories > most)
    gkl_fail(context, GKL_TOO_LARGE, "y",
             "The %s family takes at most %zu categories, but the response has %zu. Merge some, or "
             "model it as a number.",
             likelihood->name, most, layout->categories);
}

/* Without `categories`, they are the distinct numbers in `y`, which `data` then gets as codes. */
static void read_categories(gkl_context *context, const gkl_value *arguments, gkl_layout *layout,
                            gkl_value *data) {
  const gkl_value *labels = gkl_get(arguments, "categories");
  if (labels) {
    gkl_read_kind(context, arguments, "categories", GKL_TEXT);
    gkl_set(context, data, "y", gkl_required(context, arguments, "y"));
  } else {
    size_t rows = GKL_ANY_LENGTH, count = 0;
    const double *y = gkl_read_vector(context, arguments, "y", &rows, GKL_FINITE);
    double *values = gkl_copy(context, y, rows), *codes = gkl_set_vector(context, data, "y", rows);
    gsl_sort(values, 1, rows);
    for (size_t i = 0; i < rows; i++)
      if (i == 0 || values[i] != values[count - 1]) values[count++] = values[i];
    for (size_t i = 0; i < rows; i++)
      codes[i] = 1 + (double)gsl_interp_bsearch(values, y[i], 0, count);
    gkl_value *texts = gkl_strings(context, count);
    for (size_t k = 0; k < count && k <= MOST_ORDINAL_CATEGORIES; k++)
      texts->text[k] = gkl_format(context, "%.15g", values[k] + 0.0);
    labels = texts;
  }
  for (size_t k = 0; k < labels->rows && labels->rows <= MOST_ORDINAL_CATEGORIES; k++)
    for (size_t l = 0; l < k; l++)
      if (strcmp(labels->text[k], labels->text[l]) == 0)
        gkl_fail(context, GKL_DOMAIN, "categories", "Two `categories` are both \"%.100s\".",
                 labels->text[k]);
  layout->categories = labels->rows;
  layout->labels = labels->text;
  gkl_set(context, data, "categories", labels);
}

/* Of a part that is an intercept alone. */
static gkl_design intercept_design(size_t rows) {
  return (gkl_design){rows, 1, true, .dense = gkl_block_of_zeros};
}

void gkl_read_within(gkl_context *context, gkl_part_kind kind,
                     void (*body)(gkl_context *context, void *data), void *data) {
  const gkl_status status = gkl_guard(context, body, data);
  if (status == GKL_OK) return;
  if (kind == GKL_MEAN_PART || status == GKL_TOO_LARGE) gkl_pass_on(context, status);
  gkl_fail(context, status, FORMULAS[kind], "In `%s`: %s", FORMULAS[kind],
           gkl_format(context, "%s", gkl_error(context)->text));
}

typedef struct {
  const gkl_value *list;
  gkl_part_kind kind;
  gkl_part part; /* its columns may be GKL_ANY_LENGTH */
  size_t categories;
  gkl_joint_rows *rows;
} part_reader;

static void read_part(gkl_context *context, void *data) {
  const part_reader *self = data;
  const gkl_part *part = &self->part;
  gkl_design *design = &self->rows->design[self->kind];
  const size_t rows = self->rows->design[GKL_MEAN_PART].rows;
  const bool is_known = part->columns != GKL_ANY_LENGTH, is_mean = self->kind == GKL_MEAN_PART;
  const gkl_value *x = gkl_get(self->list, "x");
  if (!is_mean && part->adds_intercept && (!x || x->rows * x->cols == 0) &&
      (!is_known || part->columns == 1))
    *design = intercept_design(rows);
  else
    *design = gkl_read_design(context, self->list, "x",
                              is_known ? part->columns - part->adds_intercept : GKL_ANY_LENGTH,
                              part->adds_intercept);
  if (design->rows == 0 || design->cols == 0)
    gkl_fail(context, GKL_SHAPE, "x", "`x` has no %s.", design->rows ? "columns" : "rows");
  if (!is_mean && design->rows != rows)
    gkl_fail(context, GKL_SHAPE, "x", "`x` must have %zu rows, not %zu.", rows, design->rows);
  self->rows->offset[self->kind] =
      self->categories > 1
          ? gkl_read_category_offsets(context, self->list, design->rows, self->categories,
                                      GKL_FINITE)
          : gkl_read_recycled(context, self->list, "offset", design->rows, GKL_FINITE);
}

gkl_joint_rows gkl_read_joint_rows(gkl_context *context, const gkl_value *list,
                                   const gkl_layout *layout, gkl_likelihood *likelihood) {
  gkl_joint_rows rows = {0};
  for (gkl_part_kind kind = GKL_MEAN_PART; kind < GKL_PART_COUNT; kind++) {
    if (layout->part[kind].columns == 0) continue;
    part_reader reader = {
        kind == GKL_MEAN_PART ? list
                              : gkl_read_kind(context, list, name_of(context, kind), GKL_LIST),
        kind, layout->part[kind], layout->is_ordinal ? 0 : layout->categories, &rows};
    gkl_read_within(context, kind, read_part, &reader);
  }
  const size_t count = rows.design[GKL_MEAN_PART].rows;
  if (layout->categories > 0) gkl_read_codes(context, list, count, layout->categories);
  rows.response = gkl_read_response(context, likelihood, list, count, &rows.frequency);
  return rows;
}

static void refuse_settings(gkl_context *context, const gkl_joint_request *self) {
  const gkl_settings *settings = &self->request.settings;
  if (settings->control.method == GKL_METHOD_EP)
    gkl_fail(context, GKL_UNSUPPORTED, "method",
             "`method` = \"ep\" takes one linear predictor for each row, and this model has "
             "several. Use \"auto\", \"kl\" or \"laplace\".");
  if (settings->covariance != GKL_FULL)
    gkl_fail(context, GKL_UNSUPPORTED, "covariance",
             "A model with several linear predictors needs the full `covariance`.");
  const gkl_layout *layout = &self->layout;
  if (layout->is_ordinal && !self->given[GKL_MEAN_PART].has_intercept)
    gkl_fail(context, GKL_UNSUPPORTED, "intercept",
             "An ordinal model's thresholds take the place of its `intercept`, so it cannot go "
             "without one.");
  if (layout->part[GKL_ZERO_PART].columns > 0 && self->likelihood.has_trials &&
      !self->rows.response.weights)
    gkl_fail(context, GKL_UNSUPPORTED, "ziformula",
             "With one trial in each row, the extra zeros of `ziformula` cannot be told from "
             "failures.");
}

static const gkl_value *read_part_priors(gkl_context *context, const gkl_value *arguments,
                                         const gkl_value *list, gkl_part_kind kind,
                                         gkl_joint_request *self) {
  const gkl_part *part = &self->layout.part[kind];
  const size_t size = part->columns;
  gkl_part_prior *given = &self->given[kind];
  const gkl_value *names = gkl_read_names(context, list, size, part->adds_intercept);
  given->prior = gkl_new_prior(context, size);
  if (kind == GKL_MEAN_PART) {
    const gkl_value *terms = gkl_get(arguments, "terms");
    if (terms && gkl_read_kind(context, arguments, "terms", GKL_TEXT)->rows != size)
      gkl_fail(context, GKL_SHAPE, "terms", "`terms` must have length %zu.", size);
    given->is_given = gkl_place_given_priors(context, arguments, given->has_intercept, names, terms,
                                             &given->prior);
    return names;
  }
  bool *is_given = gkl_cleared(context, size, sizeof(bool));
  given->is_given = is_given;
  const gkl_value *prior = gkl_get(arguments, PRIORS[kind]);
  if (!prior) return names;
  size_t *at = gkl_alloc(context, size, sizeof *at);
  for (size_t j = 0; j < size; j++) at[j] = j;
  const size_t count = gkl_match_prior(context, prior, PRIORS[kind], names, size, at);
  const gkl_prior own = gkl_read_prior(context, arguments, PRIORS[kind], count);
  gkl_place_prior(context, &given->prior, at, &own);
  for (size_t k = 0; k < count; k++) is_given[at[k]] = true;
  return names;
}

static void add_names(gkl_context *context, const gkl_layout *layout, gkl_part_kind kind,
                      const gkl_value *own, const char **names) {
  names += gkl_part_start(layout, kind);
  for (size_t k = 1; layout->is_ordinal && k < layout->categories; k++)
    *names++ = gkl_format(context, "%s|%s", layout->labels[k - 1], layout->labels[k]);
  const bool is_multinomial = layout->categories > 0 && !layout->is_ordinal;
  for (size_t copy = 0; copy < gkl_mean_copies(layout); copy++) {
    const char *prefix = is_multinomial          ? layout->labels[copy + 1]
                         : kind == GKL_MEAN_PART ? NULL
                                                 : name_of(context, kind);
    for (size_t j = layout->is_ordinal; j < own->rows; j++)
      *names++ = prefix ? gkl_format(context, "%s:%s", prefix, own->text[j]) : own->text[j];
  }
}

/* Which parts there are, and how each has its intercept. `lists` receives their arguments. */
static void find_parts(gkl_context *context, const gkl_value *arguments, gkl_joint_request *self,
                       const gkl_value **lists) {
  enum { ADD, FIRST, NONE };
  for (gkl_part_kind kind = GKL_MEAN_PART; kind < GKL_PART_COUNT; kind++) {
    const char *name = name_of(context, kind);
    const gkl_value *list = lists[kind] =
        kind == GKL_MEAN_PART ? arguments : gkl_get(arguments, name);
    if (!list && gkl_get(arguments, PRIORS[kind]))
      gkl_fail(context, GKL_ARGUMENT, PRIORS[kind], "`%s` is given, but there is no `%s`.",
               PRIORS[kind], FORMULAS[kind]);
    if (!list) continue;
    if (kind != GKL_MEAN_PART)
      gkl_check_names(context, gkl_read_kind(context, arguments, name, GKL_LIST), name,
                      "x names offset intercept");
    const int intercept = gkl_read_choice(context, list, "intercept", "add first none", ADD);
    self->layout.part[kind] =
        (gkl_part){GKL_ANY_LENGTH, intercept == ADD, gkl_get(list, "offset") != NULL, NULL};
    self->given[kind].has_intercept = intercept != NONE;
  }
}

static void read_terms(gkl_context *context, const gkl_value *arguments, gkl_joint_request *self) {
  const gkl_value *list = gkl_terms_by_category(context, arguments, &self->layout);
  gkl_fit_request *request = &self->request;
  if (gkl_mean_copies(&self->layout) > GKL_MOST_UNFOLDED &&
      (gkl_get(list, "groups") || gkl_get(list, "smooths")))
    gkl_fail(context, GKL_TOO_LARGE, "y",
             "With groups or smooths, the multinomial family takes at most %d categories, but the "
             "response has %zu.",
             GKL_MOST_UNFOLDED + 1, self->layout.categories);
  request->terms = gkl_read_terms(context, list, gkl_part_start(&self->layout, GKL_PART_COUNT));
  request->term_rows =
      gkl_read_term_rows(context, list, &request->terms, self->rows.response.count, NULL);
}

gkl_joint_request gkl_read_joint_request(gkl_context *context, const gkl_value *arguments,
                                         gkl_value *data) {
  gkl_joint_request self = {.likelihood = gkl_read_likelihood(context, arguments)};
  gkl_layout *layout = &self.layout;
  const gkl_value *lists[GKL_PART_COUNT];
  find_parts(context, arguments, &self, lists);
  layout->is_ordinal = self.likelihood.is_ordered;
  if (gkl_is_categorical(&self.likelihood) || gkl_get(arguments, "categories"))
    read_categories(context, arguments, layout, data);
  gkl_check_pairing(context, layout, &self.likelihood);
  const gkl_value *plain = gkl_row_record(context, arguments);
  for (size_t k = 0; k < plain->rows; k++)
    if (!gkl_get(data, plain->names[k])) gkl_set(context, data, plain->names[k], plain->items[k]);
  for (gkl_part_kind kind = GKL_ZERO_PART; kind < GKL_PART_COUNT; kind++)
    if (lists[kind]) gkl_set(context, data, name_of(context, kind), lists[kind]);
  gkl_value *with_x = gkl_copy_list(context, data, "");
  gkl_set(context, with_x, "x", gkl_get(arguments, "x"));
  self.rows = gkl_read_joint_rows(context, with_x, layout, &self.likelihood);
  gkl_check_pairing(context, layout, &self.likelihood); /* which `se` may have changed */
  for (size_t kind = 0; kind < GKL_PART_COUNT; kind++)
    layout->part[kind].columns = self.rows.design[kind].cols;

  gkl_value *names = gkl_strings(context, gkl_part_start(layout, GKL_PART_COUNT));
  for (gkl_part_kind kind = GKL_MEAN_PART; kind < GKL_PART_COUNT; kind++)
    if (lists[kind])
      add_names(context, layout, kind,
                read_part_priors(context, arguments, lists[kind], kind, &self), names->text);
  self.request = gkl_read_fit_request(context, arguments, NULL, 0, names);
  refuse_settings(context, &self);
  read_terms(context, arguments, &self);
  return self;
}
