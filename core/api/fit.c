/* The operations that fit a model held in memory, and that check a result. */
#include "request/fit.h"
#include "api/operations.h"
#include "api/predictors.h"
#include "correct/correct.h"
#include "linalg/rank.h"
#include "model/overlap.h"
#include "record/record.h"
#include "record/terms.h"

static gkl_block read_data(gkl_context *context, const gkl_value *arguments, bool adds_intercept) {
  const gkl_design design =
      gkl_read_design(context, arguments, "x", GKL_ANY_LENGTH, adds_intercept);
  if (design.cols == 0 && (gkl_get(arguments, "groups") || gkl_get(arguments, "smooths")))
    gkl_fail(context, GKL_SHAPE, "x",
             "Groups and smooths need a population-level column beside them, such as an intercept. "
             "To hold that near 0, give it a narrow prior.");
  if (design.rows == 0 || design.cols == 0)
    gkl_fail(context, GKL_SHAPE, "x", "`x` has no %s.", design.rows ? "columns" : "rows");
  return gkl_read_block(context, arguments, design, gkl_read_likelihood(context, arguments));
}

/* The host adds `x` to the data, since Octave would copy it here. */
static const gkl_value *write_with_data(gkl_context *context, gkl_posterior posterior,
                                        const gkl_value *arguments) {
  posterior.has_likelihood = true;
  gkl_correct(context, &posterior);
  gkl_value *fit = gkl_write_fit(context, &posterior);
  gkl_value *data = gkl_row_record(context, arguments);
  gkl_write_term_rows(context, arguments, data);
  gkl_set(context, fit, "data", data);
  return fit;
}

static gkl_posterior fit_blocks(gkl_context *context, const gkl_value *arguments,
                                const gkl_block *blocks, size_t count) {
  const gkl_value *names = gkl_read_names(context, arguments, blocks->design.cols, false);
  gkl_fit_request request = gkl_read_fit_request(context, arguments, blocks, count, names);
  request.prior = gkl_read_matched_prior(context, arguments, "prior", names);
  gkl_refuse_overlap(context, blocks, count, &request.prior);
  return gkl_fit(context, &request);
}

const gkl_value *gkl_op_fit(gkl_context *context, const gkl_value *arguments) {
  const gkl_block block = read_data(context, arguments, false);
  return write_with_data(context, fit_blocks(context, arguments, &block, 1), arguments);
}

/* `intercept` is "add", "none", or "first" if `x` already starts with a column of ones. */
const gkl_value *gkl_op_glm(gkl_context *context, const gkl_value *arguments) {
  if (gkl_asks_for_predictors(context, arguments))
    return gkl_glm_with_predictors(context, arguments);
  enum { ADD, FIRST, NONE };
  const int intercept = gkl_read_choice(context, arguments, "intercept", "add first none", ADD);
  const gkl_block block = read_data(context, arguments, intercept == ADD);
  const size_t size = block.design.cols;
  const gkl_value *names = gkl_read_names(context, arguments, size, intercept == ADD);
  const gkl_value *terms = gkl_get(arguments, "terms");
  if (terms && gkl_read_kind(context, arguments, "terms", GKL_TEXT)->rows != size)
    gkl_fail(context, GKL_SHAPE, "terms", "`terms` must have length %zu.", size);
  gkl_fit_request request = gkl_read_fit_request(context, arguments, &block, 1, names);
  request.terms = gkl_read_terms(context, arguments, size);
  request.term_rows =
      gkl_read_term_rows(context, arguments, &request.terms, block.design.rows, NULL);
  request.prior = gkl_new_prior(context, size);
  const bool *is_given =
      gkl_place_given_priors(context, arguments, intercept != NONE, names, terms, &request.prior);
  return write_with_data(context, gkl_fit_glm(context, request, is_given, intercept != NONE),
                         arguments);
}

static double find_rank(gkl_context *context, const gkl_block *block) {
  bool is_exact;
  const size_t rank =
      gkl_rank(context, 1, &(gkl_weighted_design){&block->design, block->frequency}, &is_exact);
  if (!is_exact)
    gkl_warn(context, "rank",
             "The rank of `h` would take long to find, so it is taken as %zu, which may be too "
             "high. Give gkl_penalty its `rank`.",
             rank);
  return (double)rank;
}

/* Checks a block of sites, and returns it under the names that gkl_read_sites expects. */
static gkl_value *write_site(gkl_context *context, const gkl_value *arguments, bool is_penalty) {
  const gkl_block block = gkl_read_site(context, arguments);
  gkl_value *site = gkl_row_record(context, arguments);
  gkl_set(context, site, "h", gkl_get(arguments, "h"));
  gkl_set(context, site, "aux", gkl_get(arguments, "aux"));
  const gkl_likelihood likelihood = gkl_read_likelihood(context, arguments);
  gkl_set(context, site, "family", gkl_likelihood_record(context, &likelihood));
  const gkl_value *y = gkl_get(arguments, "y");
  if (is_penalty || (y->kind != GKL_LIST && y->rows * y->cols == 1 && block.design.rows > 1))
    gkl_set_number(context, site, "rank",
                   block.penalty ? block.penalty->rank : find_rank(context, &block));
  return site;
}

const gkl_value *gkl_op_site(gkl_context *context, const gkl_value *arguments) {
  return write_site(context, arguments, false);
}

const gkl_value *gkl_op_penalty(gkl_context *context, const gkl_value *arguments) {
  gkl_value *request = gkl_copy_list(context, arguments, "");
  gkl_set_number(context, request, "y", 0);
  if (!gkl_get(request, "family")) gkl_set_string(context, request, "family", "gaussian");
  gkl_value *site = write_site(context, request, true);
  if (gkl_get(request, "prior_spread"))
    gkl_set(context, site, "prior_spread", gkl_get(request, "prior_spread"));
  gkl_read_site(context, site);
  return site;
}

/* The host adds `data`, a list of `sites`. */
const gkl_value *gkl_op_latent(gkl_context *context, const gkl_value *arguments) {
  size_t count;
  const gkl_block *blocks = gkl_read_sites(context, arguments, &count);
  if (blocks->design.cols == 0) gkl_fail(context, GKL_SHAPE, "h", "`h` has no columns.");
  gkl_posterior posterior = fit_blocks(context, arguments, blocks, count);
  gkl_correct(context, &posterior);
  return gkl_write_fit(context, &posterior);
}

/* For the hosts, before they print or draw a result's own fields. */
const gkl_value *gkl_op_intact(gkl_context *context, const gkl_value *arguments) {
  gkl_check_fields(context, gkl_required(context, arguments, "result"),
                   gkl_read_string(context, arguments, "of", ""),
                   gkl_read_string(context, arguments, "name", "result"));
  return gkl_flag(context, true);
}
