/* Fitting data that is never in one place.
 *
 * For each pass, `fit_shards` hands the host's function `gather` a request. The host folds its
 * shards into a tally with `add_shard`, wherever they are, and returns a list of tallies: one from
 * each worker. The first request has no mean, and only surveys the shards. */
#include "fit/shards.h"
#include "api/operations.h"
#include "correct/correct.h"
#include "record/record.h"
#include "request/fit.h"

#include <math.h>
#include <string.h>

enum { SUMMARY_SIZE = sizeof(gkl_shard_summary) / sizeof(double) };

static void add_record(gkl_context *context, gkl_shard_sums *sum, const gkl_value *expected,
                       const gkl_value *record) {
  const gkl_value *names = gkl_read_kind(context, record, "names", GKL_TEXT);
  size_t size = expected->rows, length = SUMMARY_SIZE;
  if (names->rows != size)
    gkl_fail(context, GKL_SHAPE, "x", "`x` has %zu columns in one shard, and %zu in another.", size,
             names->rows);
  for (size_t j = 0; j < size; j++)
    if (strcmp(names->text[j], expected->text[j]) != 0)
      gkl_fail(context, GKL_SHAPE, "x",
               "Column %zu of `x` is \"%.100s\" in one shard, and \"%.100s\" in another.", j + 1,
               expected->text[j], names->text[j]);
  gkl_shard_summary part;
  memcpy(&part, gkl_read_vector(context, record, "summary", &length, GKL_ANY_NUMBER), sizeof part);
  gkl_add_shard_sums(
      sum, &part, gkl_read_vector(context, record, "gradient", &size, GKL_ANY_NUMBER),
      sum->gram ? gkl_read_matrix(context, record, "gram", size, size, GKL_ANY_NUMBER)->real
                : NULL);
}

/* ---- Where the shards are ---- */

static const double *read_square(gkl_context *context, const gkl_value *request, const char *name,
                                 size_t size) {
  if (!gkl_get(request, name)) return NULL;
  return gkl_read_matrix(context, request, name, size, size, GKL_ANY_NUMBER)->real;
}

static void sum_shard(gkl_context *context, const gkl_block *block, const gkl_value *request,
                      gkl_shard_sums *sum) {
  size_t size = block->design.cols;
  const gkl_value *mean = gkl_required(context, request, "mean");
  if (mean->rows != size)
    gkl_fail(context, GKL_SHAPE, "x", "`x` has %zu columns, but had %zu at first.", size,
             mean->rows);
  const gkl_pass pass = {(gkl_rule)gkl_read_count(context, request, "rule", 0, GKL_RULE_SPREAD, 0),
                         gkl_read_vector(context, request, "mean", &size, GKL_ANY_NUMBER),
                         .with_curvature = sum->gram != NULL};
  if (gkl_rule_needs_variances(pass.rule)) gkl_required(context, request, "whitener");
  gkl_sum_shard(context, block, &pass, read_square(context, request, "basis", size),
                read_square(context, request, "whitener", size), sum);
}

const gkl_value *gkl_op_add_shard(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *request = gkl_read_kind(context, arguments, "request", GKL_LIST);
  const gkl_design design = gkl_read_design(context, arguments, "x", GKL_ANY_LENGTH, false);
  if (design.cols == 0) gkl_fail(context, GKL_SHAPE, "x", "`x` has no columns.");
  const gkl_block block =
      gkl_read_block(context, arguments, design, gkl_read_likelihood(context, request));
  const size_t size = design.cols;
  const gkl_value *names = gkl_read_names(context, arguments, size, false);
  gkl_shard_sums sum =
      gkl_new_shard_sums(context, size, gkl_read_flag(context, request, "with_curvature", false));
  gkl_describe_shard(&block, &sum.summary);
  if (gkl_get(request, "mean"))
    sum_shard(context, &block, request, &sum);
  else
    sum.summary.scale = gkl_response_scale(context, &block);
  if (gkl_get(arguments, "tally")) add_record(context, &sum, names, gkl_get(arguments, "tally"));

  gkl_value *record = gkl_list(context);
  gkl_set(context, record, "names", names);
  memcpy(gkl_set_vector(context, record, "summary", SUMMARY_SIZE), &sum.summary,
         sizeof sum.summary);
  gkl_set(context, record, "gradient", gkl_view(context, sum.gradient, size, 1));
  if (sum.gram) gkl_set(context, record, "gram", gkl_view(context, sum.gram, size, size));
  return record;
}

/* ---- Where the fit is ---- */

typedef struct {
  gkl_shards base;
  const gkl_value *gather, *names;
} shards;

static gkl_shard_sums gather(shards *self, const gkl_likelihood *likelihood, gkl_value *request,
                             bool with_gram) {
  gkl_context *context = self->base.context;
  gkl_set(context, request, "family", gkl_likelihood_record(context, likelihood));
  if (likelihood->aux_name && !isnan(likelihood->aux))
    gkl_set_number(context, request, "aux", likelihood->aux);
  gkl_set(context, request, "with_curvature", gkl_flag(context, with_gram));
  const gkl_value *tallies = gkl_call(context, self->gather, 1, (const gkl_value *[]){request});
  if (tallies->kind != GKL_LIST || tallies->rows == 0)
    gkl_fail(context, GKL_SHAPE, "shards", "`shards` must not be empty.");
  if (!self->names) {
    const gkl_value *first = gkl_read_kind(context, tallies->items[0], "names", GKL_TEXT);
    gkl_value *names = gkl_strings(context, first->rows);
    for (size_t j = 0; j < first->rows; j++)
      names->text[j] = gkl_format(context, "%s", first->text[j]);
    self->names = names;
  }
  gkl_shard_sums sum = gkl_new_shard_sums(context, self->names->rows, with_gram);
  for (size_t k = 0; k < tallies->rows; k++)
    add_record(context, &sum, self->names, tallies->items[k]);
  return sum;
}

static gkl_shard_sums request_pass(const gkl_block *block, const gkl_pass *pass,
                                   const gkl_frame *frame) {
  shards *self = (shards *)block->remote;
  gkl_context *context = self->base.context;
  const size_t size = block->design.cols;
  gkl_value *request = gkl_list(context);
  gkl_set_number(context, request, "rule", pass->rule);
  gkl_set(context, request, "mean", gkl_view(context, pass->mean, size, 1));
  if (frame->basis) gkl_set(context, request, "basis", gkl_view(context, frame->basis, size, size));
  if (gkl_rule_needs_variances(pass->rule))
    gkl_set(context, request, "whitener", gkl_view(context, frame->whitener, size, size));
  return gather(self, &block->likelihood, request, pass->with_curvature);
}

const gkl_value *gkl_op_fit_shards(gkl_context *context, const gkl_value *arguments) {
  const gkl_settings settings = gkl_read_settings(context, arguments);
  if (settings.control.method == GKL_METHOD_EP)
    gkl_fail(context, GKL_UNSUPPORTED, "method",
             "`method` = \"ep\" keeps two numbers for every row, which shards cannot. Use \"kl\".");
  if (settings.covariance != GKL_FULL)
    gkl_fail(context, GKL_UNSUPPORTED, "covariance", "Shards need the full `covariance`.");
  gkl_required(context, arguments, "prior");
  shards self = {gkl_new_shards(context, request_pass),
                 .gather = gkl_read_kind(context, arguments, "gather", GKL_FUNCTION)};
  gkl_block block = {.likelihood = gkl_read_likelihood(context, arguments),
                     .remote = &self.base.remote};
  const gkl_shard_summary survey =
      gather(&self, &block.likelihood, gkl_list(context), false).summary;
  self.base.remote.count = survey.observations;
  if (survey.known_sds > 0) gkl_fix_sd(&block.likelihood);
  block.likelihood.has_trials = survey.trials > 0;
  block.likelihood.log_concave = survey.not_concave == 0;
  if (survey.censored > 0) gkl_adapt_to_censoring(&block.likelihood, block.response);
  block.design = (gkl_design){0, self.names->rows, .dense = gkl_doubles(context, 1, 1)};
  const gkl_value *names = gkl_get(arguments, "names")
                               ? gkl_read_names(context, arguments, block.design.cols, false)
                               : self.names;
  gkl_fit_request request = gkl_read_fit_request(context, arguments, &block, 1, names);
  gkl_require_known_shape(context, &block.likelihood, "A fit on shards");
  gkl_refuse_unknown_scale(context, gkl_get(arguments, "prior"), "prior");
  request.prior = gkl_read_matched_prior(context, arguments, "prior", names);
  request.scale = &survey.scale;
  gkl_posterior posterior = gkl_fit(context, &request);
  posterior.has_likelihood = true;
  gkl_correct(context, &posterior);
  posterior.has_offset = survey.offsets > 0;
  posterior.has_weights = survey.weights > 0;
  return gkl_write_fit(context, &posterior);
}
