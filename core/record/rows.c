#include "record/rows.h"
#include "request/terms.h"

#include <math.h>
#include <string.h>

gkl_rows gkl_own_rows(gkl_context *context, const gkl_value *fit, const gkl_posterior *posterior) {
  const gkl_model *model = gkl_model_of(context, fit, posterior);
  gkl_rows rows = {.blocks = model->blocks};
  for (; rows.block_count < model->block_count; rows.block_count++) {
    if (!gkl_is_observed(&model->blocks[rows.block_count])) break;
    rows.count += model->blocks[rows.block_count].design.rows;
  }
  return rows;
}

typedef struct {
  const gkl_value *arguments;
  const gkl_posterior *posterior;
  gkl_design *design;
} reading;

static void read_design(gkl_context *context, void *data) {
  const reading *state = data;
  *state->design = gkl_read_fit_design(context, state->arguments, "newdata", state->posterior);
}

/* A copy of the matrix with 0 for each NaN, whose rows get a NaN offset. */
static const gkl_value *without_missing(gkl_context *context, const gkl_value *x, double *offset) {
  const bool is_sparse = x->kind == GKL_SPARSE;
  const size_t count = is_sparse ? (size_t)x->col_start[x->cols] : x->rows * x->cols;
  gkl_value *copy = gkl_new_value(context, x->kind, 0, 0);
  *copy = *x;
  copy->real = gkl_copy(context, x->real, count);
  for (size_t k = 0; k < count; k++)
    if (isnan(x->real[k])) {
      copy->real[k] = 0;
      offset[is_sparse ? (size_t)x->row_index[k] : k % x->rows] = NAN;
    }
  return copy;
}

static void read_new_design(gkl_context *context, const gkl_value *arguments,
                            const gkl_posterior *posterior, gkl_block *block) {
  const gkl_value *x = gkl_get(arguments, "newdata");
  reading state = {arguments, posterior, &block->design};
  /* For a model with one column, a row holds one value for each case. */
  const bool is_turned = x->kind != GKL_SPARSE && x->real && x->rows == 1 &&
                         gkl_population_size(posterior) - posterior->adds_intercept == 1;
  gkl_value *holder = gkl_list(context);
  if (is_turned) x = gkl_view(context, x->real, x->cols, 1);
  gkl_set(context, holder, "newdata", x);
  state.arguments = holder;
  const gkl_status status = gkl_guard(context, read_design, &state);
  if (status != GKL_DOMAIN) gkl_pass_on(context, status);
  block->offset = gkl_read_recycled(context, arguments, "offset", x->rows, GKL_ANY_NUMBER);
  for (size_t i = 0; block->offset && i < x->rows; i++)
    if (isinf(block->offset[i]))
      gkl_fail(context, GKL_DOMAIN, "offset", "`offset` must be finite, but row %zu is not.",
               i + 1);
  if (status == GKL_OK) return;
  double *offset =
      block->offset ? gkl_copy(context, block->offset, x->rows) : gkl_zeros(context, x->rows, 1);
  gkl_set(context, holder, "newdata", without_missing(context, x, offset));
  read_design(context, &state);
  block->offset = offset;
}

/* `trials` beside a binomial `y` make it a proportion. Precisions are left to the caller. */
static gkl_response read_new_response(gkl_context *context, const gkl_value *arguments,
                                      const gkl_block *block) {
  const size_t count = block->design.rows;
  gkl_likelihood likelihood = block->likelihood;
  likelihood.has_known_sd = false;
  gkl_value *data = gkl_list(context);
  const gkl_value *y = gkl_get(arguments, "y");
  const double *trials = gkl_read_recycled(context, arguments, "trials", count, GKL_NON_NEGATIVE);
  if (trials && likelihood.has_trials) {
    double *pairs = gkl_doubles(context, count, 2);
    const double *share = gkl_read_vector(context, arguments, "y", &(size_t){count}, GKL_FINITE);
    for (size_t i = 0; i < count; i++) pairs[i] = share[i] * (pairs[count + i] = trials[i]);
    y = gkl_view(context, pairs, count, 2);
  }
  gkl_set(context, data, "y", y);
  return gkl_read_response(context, &likelihood, data, count, NULL);
}

/* Adds the columns of the smooths and groups in `list` to a block of population-level columns. */
static gkl_rows with_terms(gkl_context *context, const gkl_value *list, const gkl_terms *terms,
                           gkl_block *block) {
  const size_t count = block->design.rows;
  bool *is_missing = gkl_cleared(context, count, sizeof(bool));
  const gkl_term_rows rows = gkl_read_term_rows(context, list, terms, count, is_missing);
  block->design = gkl_join_design(context, &block->design, terms, rows);
  if (memchr(is_missing, true, count)) {
    double *offset =
        block->offset ? gkl_copy(context, block->offset, count) : gkl_zeros(context, count, 1);
    for (size_t i = 0; i < count; i++)
      if (is_missing[i]) offset[i] = NAN;
    block->offset = offset;
  }
  return (gkl_rows){block, 1, count, terms->group_count ? rows.groups : NULL};
}

/* The fit's own rows, with the `groups` or the `smooths` that the arguments give in their place. */
static gkl_rows own_rows_as_asked(gkl_context *context, const gkl_value *arguments,
                                  const gkl_posterior *posterior) {
  const gkl_value *fit = gkl_get(arguments, "fit"), *data = gkl_get(fit, "data");
  const gkl_rows own = gkl_own_rows(context, fit, posterior);
  const gkl_value *groups = gkl_get(arguments, "groups"), *smooths = gkl_get(arguments, "smooths");
  if (!groups && !smooths) return own;
  gkl_value *list = gkl_list(context);
  gkl_set(context, list, "groups", groups ? groups : gkl_get(data, "groups"));
  gkl_set(context, list, "smooths", smooths ? smooths : gkl_get(data, "smooths"));
  gkl_block *block = memcpy(gkl_alloc(context, 1, sizeof *block), own.blocks, sizeof *block);
  if (posterior->terms.size > 0) block->design = gkl_read_fit_design(context, data, "x", posterior);
  block->filled = NULL;
  const gkl_rows rows = with_terms(context, list, &posterior->terms, block);
  return posterior->terms.size > 0 ? rows : own;
}

gkl_rows gkl_asked_rows(gkl_context *context, const gkl_value *arguments,
                        const gkl_posterior *posterior) {
  const gkl_value *fit = gkl_get(arguments, "fit");
  if (posterior->layout) gkl_model_of(context, fit, posterior); /* which refuses it */
  if (!gkl_get(arguments, "newdata")) {
    if (gkl_get(arguments, "offset") || gkl_get(arguments, "y"))
      gkl_fail(context, GKL_ARGUMENT, "newdata",
               "`offset` and `y` describe new rows, so they need `newdata`.");
    return own_rows_as_asked(context, arguments, posterior);
  }
  gkl_block *block = gkl_alloc(context, 1, sizeof *block);
  *block =
      (gkl_block){.likelihood = posterior->has_likelihood
                                    ? posterior->likelihood
                                    : gkl_model_of(context, fit, posterior)->blocks->likelihood};
  read_new_design(context, arguments, posterior, block);
  const size_t count = block->design.rows;
  if (posterior->has_offset && !gkl_get(arguments, "offset") && count > 0)
    gkl_fail(context, GKL_ARGUMENT, "offset",
             "The fit has an offset, so new rows need their own `offset`. Give 0 for none.");
  if (gkl_get(arguments, "y")) block->response = read_new_response(context, arguments, block);
  return with_terms(context, arguments, &posterior->terms, block);
}
