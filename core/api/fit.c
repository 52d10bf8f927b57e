/* The operations that fit a model held in memory. */
#include "fit/fit.h"
#include "api/operations.h"
#include "fit/glm_prior.h"

#include <math.h>

enum { NAME_ROOM = 12 }; /* "x", ten digits and the end */

/* Written backwards from `end`. For many columns, printf would be a large part of the fit. */
static const char *numbered_name(size_t number, char *end) {
  *--end = '\0';
  for (; number > 0; number /= 10) *--end = (char)('0' + number % 10);
  *--end = 'x';
  return end;
}

const gkl_value *gkl_read_names(gkl_context *context, const gkl_value *arguments, size_t size,
                                bool adds_intercept) {
  const size_t added = adds_intercept;
  const gkl_value *given = gkl_get(arguments, "names");
  if (given && given->rows == 0) given = NULL;
  if (given && gkl_read_kind(context, arguments, "names", GKL_TEXT)->rows != size - added)
    gkl_fail(context, GKL_SHAPE, "names", "`names` must name %zu columns, not %zu.", size - added,
             given->rows);
  gkl_value *names = gkl_strings(context, size);
  char *room = gkl_alloc(context, size, NAME_ROOM);
  if (adds_intercept) names->text[0] = "(Intercept)";
  for (size_t k = 0; k < size - added; k++)
    names->text[k + added] = given && *given->text[k]
                                 ? given->text[k]
                                 : numbered_name(k + 1, room + (k + 1) * NAME_ROOM);
  return names;
}

gkl_value *gkl_fit_blocks(gkl_context *context, const gkl_value *arguments, const gkl_block *blocks,
                          size_t count, const gkl_prior *prior, const gkl_value *names,
                          const gkl_y_scale *scale) {
  const gkl_settings settings = gkl_read_settings(context, arguments);
  gkl_require_form(context, blocks, count, &settings);
  gkl_model *model = gkl_new_model(context, blocks, count, prior);
  gkl_spread_prior spread_prior = {0};
  if (model->spread_block)
    spread_prior = gkl_read_spread_prior(context, arguments, &model->spread_block->likelihood,
                                         scale ? *scale : gkl_spread_scale(context, model));
  else if (gkl_get(arguments, "prior_spread"))
    gkl_fail(context, GKL_ARGUMENT, "prior_spread",
             "`prior_spread` is given, but the model has no unknown spread.");

  const gkl_mark mark = gkl_mark_now(context);
  const bool is_full = settings.covariance == GKL_FULL;
  if (!is_full) gkl_check_flat_columns(context, model);
  gkl_model *check = is_full ? gkl_flat_check_model(context, model, prior) : NULL;
  if (check) gkl_check_proper(gkl_new_form(context, check, &settings));
  gkl_release(context, mark);

  return gkl_fit_form(gkl_new_form(context, model, &settings), &settings, prior, spread_prior,
                      names);
}

static gkl_block read_data(gkl_context *context, const gkl_value *arguments, bool adds_intercept) {
  const gkl_design design =
      gkl_read_design(context, arguments, "x", GKL_ANY_LENGTH, adds_intercept);
  if (design.rows == 0 || design.cols == 0)
    gkl_fail(context, GKL_SHAPE, "x", "`x` has no %s.", design.rows ? "columns" : "rows");
  return gkl_read_block(context, arguments, design, gkl_read_likelihood(context, arguments));
}

/* The host adds `x` to the data, since Octave would copy it here. */
static gkl_value *fit_data(gkl_context *context, const gkl_value *arguments, const gkl_block *block,
                           const gkl_prior *prior, const gkl_value *names,
                           const gkl_y_scale *scale) {
  gkl_value *fit = gkl_fit_blocks(context, arguments, block, 1, prior, names, scale);
  gkl_set(context, fit, "likelihood", gkl_likelihood_record(context, &block->likelihood));
  gkl_set(context, fit, "data", gkl_row_record(context, arguments));
  return fit;
}

const gkl_value *gkl_op_fit(gkl_context *context, const gkl_value *arguments) {
  const gkl_block block = read_data(context, arguments, false);
  const gkl_value *names = gkl_read_names(context, arguments, block.design.cols, false);
  const gkl_prior prior = gkl_read_matched_prior(context, arguments, "prior", names);
  return fit_data(context, arguments, &block, &prior, names, NULL);
}

/* `intercept` is "add", "none", or "first" if `x` already starts with a column of ones. */
const gkl_value *gkl_op_glm(gkl_context *context, const gkl_value *arguments) {
  enum { ADD, FIRST, NONE };
  const int intercept = gkl_read_choice(context, arguments, "intercept", "add first none", ADD);
  gkl_block block = read_data(context, arguments, intercept == ADD);
  const size_t size = block.design.cols;
  const gkl_value *names = gkl_read_names(context, arguments, size, intercept == ADD);
  const gkl_value *terms = gkl_get(arguments, "terms");
  if (terms && gkl_read_kind(context, arguments, "terms", GKL_TEXT)->rows != size)
    gkl_fail(context, GKL_SHAPE, "terms", "`terms` must have length %zu.", size);
  const gkl_settings settings = gkl_read_settings(context, arguments);
  gkl_require_form(context, &block, 1, &settings);
  gkl_glm_prior *prior =
      gkl_read_glm_prior(context, arguments, &block, intercept != NONE, names, terms);
  for (;;) {
    const gkl_mark mark = gkl_mark_now(context);
    gkl_value *fit = fit_data(context, arguments, &block, &prior->whole, names, &prior->scale);
    if (!gkl_read_flag(context, fit, "converged", false) || !gkl_give_way(prior, fit)) {
      gkl_record_default_prior(prior, fit);
      return fit;
    }
    gkl_release(context, mark);
  }
}

/* The host adds `data`, a list of `sites`. */
const gkl_value *gkl_op_latent(gkl_context *context, const gkl_value *arguments) {
  size_t count;
  const gkl_block *blocks = gkl_read_sites(context, arguments, &count);
  if (blocks->design.cols == 0) gkl_fail(context, GKL_SHAPE, "h", "`h` has no columns.");
  const gkl_value *names = gkl_read_names(context, arguments, blocks->design.cols, false);
  const gkl_prior prior = gkl_read_matched_prior(context, arguments, "prior", names);
  return gkl_fit_blocks(context, arguments, blocks, count, &prior, names, NULL);
}
