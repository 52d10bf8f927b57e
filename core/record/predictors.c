#include "record/predictors.h"
#include "record/rows.h"
#include "request/predictors.h"
#include "request/terms.h"

const gkl_value *gkl_write_layout(gkl_context *context, const gkl_layout *layout) {
  gkl_value *record = gkl_list(context);
  if (layout->categories > 0)
    gkl_set(context, record, "categories", gkl_texts(context, layout->labels, layout->categories));
  for (size_t kind = 0; kind < GKL_PART_COUNT; kind++) {
    const gkl_part *part = &layout->part[kind];
    if (part->columns == 0) continue;
    gkl_value *item = gkl_list(context);
    gkl_set_number(context, item, "columns", (double)part->columns);
    gkl_set_flag(context, item, "adds_intercept", part->adds_intercept);
    gkl_set_flag(context, item, "has_offset", part->has_offset);
    if (part->centre) gkl_set_view(context, item, "centre", part->centre, part->columns);
    if (kind == GKL_SPREAD_PART) gkl_set_number(context, item, "usual", layout->usual_spread);
    gkl_set(context, record, gkl_word_at(context, GKL_PART_NAMES, kind), item);
  }
  return record;
}

static gkl_part read_part(gkl_context *context, const gkl_value *item, size_t most) {
  gkl_required(context, item, "columns");
  gkl_part part = {gkl_read_count(context, item, "columns", 1, most, 0),
                   gkl_read_flag(context, item, "adds_intercept", false),
                   gkl_read_flag(context, item, "has_offset", false), NULL};
  if (gkl_get(item, "centre"))
    part.centre = gkl_read_vector(context, item, "centre", &part.columns, GKL_FINITE);
  return part;
}

void gkl_read_layout(gkl_context *context, const gkl_value *fit, gkl_posterior *posterior) {
  gkl_likelihood *likelihood = &posterior->likelihood;
  if (!gkl_get(fit, "predictors") && !(posterior->has_likelihood && gkl_is_categorical(likelihood)))
    return;
  gkl_required(context, fit, "likelihood");
  const gkl_value *record = gkl_read_kind(context, fit, "predictors", GKL_LIST);
  gkl_layout *layout = gkl_alloc(context, 1, sizeof *layout);
  *layout = (gkl_layout){.is_ordinal = likelihood->is_ordered};
  if (gkl_get(record, "categories")) {
    const gkl_value *labels = gkl_read_kind(context, record, "categories", GKL_TEXT);
    layout->categories = labels->rows;
    layout->labels = labels->text;
  }
  for (size_t kind = 0; kind < GKL_PART_COUNT; kind++) {
    const char *name = gkl_word_at(context, GKL_PART_NAMES, kind);
    if (kind != GKL_MEAN_PART && !gkl_get(record, name)) continue;
    const gkl_value *item = gkl_read_kind(context, record, name, GKL_LIST);
    layout->part[kind] = read_part(context, item, posterior->size);
    if (kind == GKL_SPREAD_PART)
      layout->usual_spread = *gkl_read_vector(context, item, "usual", &(size_t){1}, GKL_POSITIVE);
  }
  gkl_check_pairing(context, layout, likelihood);
  const bool has_parts = gkl_part_start(layout, GKL_PART_COUNT) > layout->part->columns;
  if (gkl_part_start(layout, GKL_PART_COUNT) != gkl_population_size(posterior) ||
      (layout->categories == 0 && !has_parts) || (layout->is_ordinal && !layout->part->centre) ||
      posterior->terms.smooth_count % gkl_mean_copies(layout) != 0 || posterior->centre)
    gkl_fail(context, GKL_SHAPE, "", "`predictors` does not match the coefficients.");
  if (layout->part[GKL_SPREAD_PART].columns > 0) likelihood->aux_name = NULL;
  posterior->layout = layout;
}

/* With `is_missing`, they are read as new rows. */
static void read_effects(gkl_context *context, const gkl_value *list,
                         const gkl_posterior *posterior, bool *is_missing, gkl_joint_query *query) {
  const gkl_terms *terms = &posterior->terms;
  const gkl_term_rows rows =
      gkl_read_term_rows(context, gkl_terms_by_category(context, list, posterior->layout), terms,
                         query->count, is_missing);
  query->rows.effects = gkl_effects_of_rows(context, posterior->layout, terms, rows, query->count);
  query->groups = is_missing && terms->group_count > 0 ? rows.groups : NULL;
  query->is_missing = is_missing;
}

typedef struct {
  const gkl_value *list;
  const gkl_posterior *posterior;
  gkl_joint_query query;
  gkl_part_kind kind;
  bool *is_missing;
} reading;

static void read_own_rows(gkl_context *context, void *data) {
  reading *state = data;
  const gkl_value *list = gkl_read_kind(context, state->list, "data", GKL_LIST);
  gkl_likelihood likelihood = state->posterior->likelihood;
  gkl_joint_query *query = &state->query;
  query->rows = gkl_read_joint_rows(context, list, state->posterior->layout, &likelihood);
  query->count = query->rows.response.count;
  read_effects(context, list, state->posterior, NULL, query);
  const double observations =
      gkl_observations(&(gkl_block){*query->rows.design, .frequency = query->rows.frequency});
  if (fabs(observations - state->posterior->observations) > 1e-6 * observations)
    gkl_fail(context, GKL_SHAPE, "", "`nobs` does not match the rows and frequencies of `data`.");
}

gkl_joint_query gkl_own_joint_rows(gkl_context *context, const gkl_value *fit,
                                   const gkl_posterior *posterior) {
  reading state = {fit, .posterior = posterior};
  gkl_read_checked(context, "fit", read_own_rows, &state);
  return state.query;
}

/* A copy with 0 for each NaN, whose row is then missing. */
static const double *without_missing(gkl_context *context, const double *offset, size_t rows,
                                     size_t columns, bool *is_missing) {
  double *copy = offset ? gkl_copy(context, offset, rows * columns) : NULL;
  for (size_t k = 0; copy && k < rows * columns; k++) {
    if (isinf(copy[k]))
      gkl_fail(context, GKL_DOMAIN, "offset", "`offset` must be finite, but row %zu is not.",
               k % rows + 1);
    if (isnan(copy[k])) copy[k] = 0, is_missing[k % rows] = true;
  }
  return copy;
}

/* A part's new rows are read as those of a GLM of its columns. */
static void read_new_part(gkl_context *context, void *data) {
  reading *state = data;
  const gkl_layout *layout = state->posterior->layout;
  const gkl_part *part = &layout->part[state->kind];
  const bool is_mean = state->kind == GKL_MEAN_PART, has_columns = gkl_mean_copies(layout) > 1;
  gkl_joint_query *query = &state->query;
  const gkl_value *x = gkl_get(state->list, is_mean ? "newdata" : "x");
  if (!x && (part->columns > 1 || !part->centre))
    gkl_fail(context, GKL_ARGUMENT, "newdata", "New rows need their own columns.");
  gkl_value *list = gkl_list(context);
  const bool is_intercept =
      !is_mean && part->columns == 1 && part->centre && (!x || x->rows * x->cols == 0);
  gkl_set(context, list, "newdata",
          is_intercept ? gkl_view(context, gkl_block_of_zeros, query->count, 0) : x);
  if (!has_columns) gkl_set(context, list, "offset", gkl_get(state->list, "offset"));
  if (is_mean && layout->categories == 0) {
    gkl_set(context, list, "y", gkl_get(state->list, "y"));
    gkl_set(context, list, "trials", gkl_get(state->list, "trials"));
  }
  const gkl_posterior glm = {.size = part->columns,
                             .adds_intercept = part->adds_intercept || is_intercept,
                             .has_likelihood = true,
                             .likelihood = state->posterior->likelihood,
                             .has_offset = part->has_offset &&
                                           !(has_columns && gkl_get(state->list, "offset"))};
  const gkl_block *block = gkl_asked_rows(context, list, &glm).blocks;
  if (is_mean) {
    query->count = block->design.rows;
    query->rows.response = block->response;
    state->is_missing = gkl_cleared(context, query->count, sizeof(bool));
  } else if (block->design.rows != query->count) {
    gkl_fail(context, GKL_SHAPE, "newdata", "There must be %zu new rows, not %zu.", query->count,
             block->design.rows);
  }
  query->rows.design[state->kind] = block->design;
  const double *offset =
      without_missing(context, block->offset, query->count, 1, state->is_missing);
  if (has_columns)
    offset = without_missing(context,
                             gkl_read_category_offsets(context, state->list, query->count,
                                                       layout->categories, GKL_ANY_NUMBER),
                             query->count, layout->categories - 1, state->is_missing);
  query->rows.offset[state->kind] = offset;
}

/* The fit's own rows, with the `groups` or the `smooths` that the arguments give in their place. */
static gkl_joint_query own_rows_as_asked(gkl_context *context, const gkl_value *arguments,
                                         const gkl_posterior *posterior) {
  static const char *const of_new_rows[] = {"offset", "y", "zi", "disp"};
  for (size_t k = 0; k < sizeof of_new_rows / sizeof *of_new_rows; k++)
    if (gkl_get(arguments, of_new_rows[k]))
      gkl_fail(context, GKL_ARGUMENT, "newdata", "`%s` describes new rows, so it needs `newdata`.",
               of_new_rows[k]);
  const gkl_value *fit = gkl_get(arguments, "fit"), *data = gkl_get(fit, "data");
  gkl_joint_query query = gkl_own_joint_rows(context, fit, posterior);
  const gkl_value *groups = gkl_get(arguments, "groups"), *smooths = gkl_get(arguments, "smooths");
  if (!groups && !smooths) return query;
  gkl_value *list = gkl_list(context);
  gkl_set(context, list, "groups", groups ? groups : gkl_get(data, "groups"));
  gkl_set(context, list, "smooths", smooths ? smooths : gkl_get(data, "smooths"));
  read_effects(context, list, posterior, gkl_cleared(context, query.count, sizeof(bool)), &query);
  return query;
}

gkl_joint_query gkl_asked_joint_rows(gkl_context *context, const gkl_value *arguments,
                                     const gkl_posterior *posterior) {
  if (!gkl_get(arguments, "newdata")) return own_rows_as_asked(context, arguments, posterior);
  const gkl_layout *layout = posterior->layout;
  reading state = {.posterior = posterior};
  for (state.kind = GKL_MEAN_PART; state.kind < GKL_PART_COUNT; state.kind++) {
    const char *name = gkl_word_at(context, GKL_PART_NAMES, state.kind);
    const bool is_given = gkl_get(arguments, name) != NULL;
    if (layout->part[state.kind].columns == 0 && is_given)
      gkl_fail(context, GKL_ARGUMENT, name, "`%s` is given, but the fit has no such part.", name);
    if (layout->part[state.kind].columns == 0) continue;
    state.list = state.kind == GKL_MEAN_PART ? arguments
                 : is_given                  ? gkl_read_kind(context, arguments, name, GKL_LIST)
                                             : gkl_list(context);
    gkl_read_within(context, state.kind, read_new_part, &state);
  }
  gkl_joint_query *query = &state.query;
  if (layout->categories > 0 && gkl_get(arguments, "y"))
    query->rows.response.y = gkl_read_codes(context, arguments, query->count, layout->categories);
  query->rows.response.count = query->count;
  read_effects(context, arguments, posterior, state.is_missing, query);
  return *query;
}
