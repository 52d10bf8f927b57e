/* Fitting data that is never in one place.
 *
 * For each pass, `fit_shards` hands the host's function `gather` a request. The host folds its
 * shards into a tally with `add_shard`, wherever they are, and returns a list of tallies: one from
 * each worker. The first request has no mean, and only surveys the shards. */
#include "api/operations.h"
#include "forms/row_sums.h"
#include "linalg/blas.h"
#include "linalg/panel.h"
#include "record/record.h"
#include "request/fit.h"

#include <math.h>
#include <string.h>

typedef struct {
  double observations, constant;
  double offsets, weights, known_sds; /* how many shards have each */
  gkl_y_scale scale;
  gkl_totals totals;
} summary;

enum { SUMMARY_SIZE = sizeof(summary) / sizeof(double) };

typedef struct {
  const gkl_value *names;
  summary summary;
  double *gradient, *gram;
} tally;

static tally new_tally(gkl_context *context, const gkl_value *names, bool with_gram) {
  const size_t size = names->rows;
  return (tally){names, .gradient = gkl_zeros(context, size, 1),
                 .gram = with_gram ? gkl_zeros(context, size, size) : NULL};
}

static void add_record(gkl_context *context, tally *sum, const gkl_value *record) {
  const gkl_value *names = gkl_read_kind(context, record, "names", GKL_TEXT);
  size_t size = sum->names->rows, length = SUMMARY_SIZE;
  if (names->rows != size)
    gkl_fail(context, GKL_SHAPE, "x", "`x` has %zu columns in one shard, and %zu in another.", size,
             names->rows);
  for (size_t j = 0; j < size; j++)
    if (strcmp(names->text[j], sum->names->text[j]) != 0)
      gkl_fail(context, GKL_SHAPE, "x",
               "Column %zu of `x` is \"%.100s\" in one shard, and \"%.100s\" in another.", j + 1,
               sum->names->text[j], names->text[j]);
  summary part;
  memcpy(&part, gkl_read_vector(context, record, "summary", &length, GKL_ANY_NUMBER), sizeof part);
  sum->summary.observations += part.observations;
  sum->summary.constant += part.constant;
  sum->summary.offsets += part.offsets;
  sum->summary.weights += part.weights;
  sum->summary.known_sds += part.known_sds;
  sum->summary.scale = gkl_pool_scales(sum->summary.scale, part.scale);
  gkl_add_totals(&sum->summary.totals, &part.totals, 1);
  gkl_axpy(size, 1, gkl_read_vector(context, record, "gradient", &size, GKL_ANY_NUMBER),
           sum->gradient);
  if (sum->gram)
    gkl_axpy(size * size, 1,
             gkl_read_matrix(context, record, "gram", size, size, GKL_ANY_NUMBER)->real, sum->gram);
}

/* ---- Where the shards are ---- */

static const double *read_square(gkl_context *context, const gkl_value *request, const char *name,
                                 size_t size) {
  if (!gkl_get(request, name)) return NULL;
  return gkl_read_matrix(context, request, name, size, size, GKL_ANY_NUMBER)->real;
}

static void sum_shard(gkl_context *context, const gkl_block *block, const gkl_value *request,
                      tally *sum) {
  size_t size = block->design.cols;
  const gkl_value *mean = gkl_required(context, request, "mean");
  if (mean->rows != size)
    gkl_fail(context, GKL_SHAPE, "x", "`x` has %zu columns, but had %zu at first.", size,
             mean->rows);
  const gkl_pass pass = {(gkl_rule)gkl_read_count(context, request, "rule", 0, GKL_RULE_SPREAD, 0),
                         gkl_read_vector(context, request, "mean", &size, GKL_ANY_NUMBER),
                         .with_curvature = sum->gram != NULL};
  gkl_frame frame = {.basis = read_square(context, request, "basis", size)};
  if (gkl_rule_needs_variances(pass.rule)) {
    gkl_required(context, request, "whitener");
    frame.whitener = read_square(context, request, "whitener", size);
    double *packed = gkl_doubles(context, gkl_packed_size(size), 1);
    gkl_pack_triangle(size, frame.whitener, packed);
    frame.packed = packed;
  }
  if (!block->design.dense) {
    double *covariance = frame.whitener ? gkl_copy(context, frame.whitener, size * size)
                                        : gkl_zeros(context, size, size);
    if (frame.whitener) gkl_triangle_square(size, covariance);
    frame.covariance = covariance;
  }
  gkl_sums sums = {.gradient = sum->gradient, .gram = sum->gram};
  gkl_sum_rows(context, block, &pass, &frame, &sums);
  sum->summary.totals = sums.totals;
  sum->summary.constant =
      gkl_site_constant_sum(&block->likelihood, block->response, block->frequency);
}

const gkl_value *gkl_op_add_shard(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *request = gkl_read_kind(context, arguments, "request", GKL_LIST);
  const gkl_design design = gkl_read_design(context, arguments, "x", GKL_ANY_LENGTH, false);
  if (design.cols == 0) gkl_fail(context, GKL_SHAPE, "x", "`x` has no columns.");
  const gkl_block block =
      gkl_read_block(context, arguments, design, gkl_read_likelihood(context, request));
  const size_t size = design.cols;
  tally sum = new_tally(context, gkl_read_names(context, arguments, size, false),
                        gkl_read_flag(context, request, "with_curvature", false));
  if (gkl_get(request, "mean"))
    sum_shard(context, &block, request, &sum);
  else
    sum.summary.scale = gkl_response_scale(context, &block);
  sum.summary.observations = gkl_observations(&block);
  sum.summary.offsets = block.offset != NULL;
  sum.summary.weights = block.response.weights != NULL;
  sum.summary.known_sds = block.likelihood.has_known_sd;
  if (gkl_get(arguments, "tally")) add_record(context, &sum, gkl_get(arguments, "tally"));

  gkl_value *record = gkl_list(context);
  gkl_set(context, record, "names", sum.names);
  memcpy(gkl_set_vector(context, record, "summary", SUMMARY_SIZE), &sum.summary,
         sizeof sum.summary);
  gkl_set(context, record, "gradient", gkl_view(context, sum.gradient, size, 1));
  if (sum.gram) gkl_set(context, record, "gram", gkl_view(context, sum.gram, size, size));
  return record;
}

/* ---- Where the fit is ---- */

typedef struct {
  gkl_remote remote;
  gkl_context *context;
  const gkl_value *gather, *names;
  double last_aux, last_constant;
} shards;

static tally gather(shards *self, const gkl_likelihood *likelihood, gkl_value *request,
                    bool with_gram) {
  gkl_context *context = self->context;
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
  tally sum = new_tally(context, self->names, with_gram);
  for (size_t k = 0; k < tallies->rows; k++) add_record(context, &sum, tallies->items[k]);
  return sum;
}

static void sum_shards(const gkl_block *block, const gkl_pass *pass, const gkl_frame *frame,
                       gkl_sums *sums) {
  shards *self = (shards *)block->remote;
  gkl_context *context = self->context;
  const size_t size = block->design.cols;
  const gkl_mark mark = gkl_mark_now(context);
  gkl_value *request = gkl_list(context);
  gkl_set_number(context, request, "rule", pass->rule);
  gkl_set(context, request, "mean", gkl_view(context, pass->mean, size, 1));
  if (frame->basis) gkl_set(context, request, "basis", gkl_view(context, frame->basis, size, size));
  if (gkl_rule_needs_variances(pass->rule))
    gkl_set(context, request, "whitener", gkl_view(context, frame->whitener, size, size));
  const tally sum = gather(self, &block->likelihood, request, pass->with_curvature);
  if (fabs(sum.summary.observations - self->remote.count) > 1e-12 * self->remote.count)
    gkl_fail(context, GKL_CALLBACK, "read",
             "`read` must give the same rows each time it is called.");
  gkl_add_totals(&sums->totals, &sum.summary.totals, 1);
  gkl_axpy(size, 1, sum.gradient, sums->gradient);
  if (sum.gram) gkl_axpy(size * size, 1, sum.gram, sums->gram);
  self->last_aux = block->likelihood.aux;
  self->last_constant = sum.summary.constant;
  gkl_release(context, mark);
}

/* A fit ends with a pass at its own `aux`, unless it is Gaussian. That constant is linear in
 * log(aux), since the rows were summed once. */
static double constant_of_shards(const gkl_block *block) {
  const shards *self = (const shards *)block->remote;
  if (!block->likelihood.is_gaussian) return self->last_constant;
  return self->last_constant - self->remote.count * log(block->likelihood.aux / self->last_aux);
}

const gkl_value *gkl_op_fit_shards(gkl_context *context, const gkl_value *arguments) {
  const gkl_settings settings = gkl_read_settings(context, arguments);
  if (settings.control.method == GKL_METHOD_EP)
    gkl_fail(context, GKL_UNSUPPORTED, "method",
             "`method` = \"ep\" keeps two numbers for every row, which shards cannot. Use \"kl\".");
  if (settings.covariance != GKL_FULL)
    gkl_fail(context, GKL_UNSUPPORTED, "covariance", "Shards need the full `covariance`.");
  gkl_required(context, arguments, "prior");
  shards self = {{.sum = sum_shards, .constant = constant_of_shards},
                 context,
                 .gather = gkl_read_kind(context, arguments, "gather", GKL_FUNCTION)};
  gkl_block block = {.likelihood = gkl_read_likelihood(context, arguments), .remote = &self.remote};
  const summary survey = gather(&self, &block.likelihood, gkl_list(context), false).summary;
  self.remote.count = survey.observations;
  if (survey.known_sds > 0) gkl_fix_sd(&block.likelihood);
  block.design = (gkl_design){0, self.names->rows, .dense = gkl_doubles(context, 1, 1)};
  const gkl_value *names = gkl_get(arguments, "names")
                               ? gkl_read_names(context, arguments, block.design.cols, false)
                               : self.names;
  gkl_fit_request request = gkl_read_fit_request(context, arguments, &block, 1, names);
  request.prior = gkl_read_matched_prior(context, arguments, "prior", names);
  request.scale = &survey.scale;
  gkl_posterior posterior = gkl_fit(context, &request);
  posterior.has_likelihood = true;
  posterior.has_offset = survey.offsets > 0;
  posterior.has_weights = survey.weights > 0;
  return gkl_write_fit(context, &posterior);
}
