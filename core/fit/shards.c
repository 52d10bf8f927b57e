#include "fit/shards.h"
#include "linalg/blas.h"
#include "linalg/panel.h"

#include <math.h>

/* A count of observations may differ by this share when the shards are added in another order. */
static const double COUNT_ROUNDING = 1e-12;

gkl_shard_sums gkl_new_shard_sums(gkl_context *context, size_t size, bool with_gram) {
  return (gkl_shard_sums){size, .gradient = gkl_zeros(context, size, 1),
                          .gram = with_gram ? gkl_zeros(context, size, size) : NULL};
}

void gkl_add_shard_sums(gkl_shard_sums *sum, const gkl_shard_summary *summary,
                        const double *gradient, const double *gram) {
  sum->summary.observations += summary->observations;
  sum->summary.constant += summary->constant;
  sum->summary.offsets += summary->offsets;
  sum->summary.weights += summary->weights;
  sum->summary.known_sds += summary->known_sds;
  sum->summary.trials += summary->trials;
  sum->summary.censored += summary->censored;
  sum->summary.not_concave += summary->not_concave;
  sum->summary.scale = gkl_pool_scales(sum->summary.scale, summary->scale);
  gkl_add_totals(&sum->summary.totals, &summary->totals, 1);
  gkl_axpy(sum->size, 1, gradient, sum->gradient);
  if (gram) gkl_axpy(sum->size * sum->size, 1, gram, sum->gram);
}

void gkl_describe_shard(const gkl_block *block, gkl_shard_summary *summary) {
  summary->observations = gkl_observations(block);
  summary->offsets = block->offset != NULL;
  summary->weights = block->response.weights != NULL;
  summary->known_sds = block->likelihood.has_known_sd;
  summary->trials = block->likelihood.has_trials;
  summary->censored = block->response.censoring != NULL;
  summary->not_concave = !block->likelihood.log_concave;
}

void gkl_sum_shard(gkl_context *context, const gkl_block *block, const gkl_pass *pass,
                   const double *basis, const double *whitener, gkl_shard_sums *sum) {
  const size_t size = sum->size;
  double *packed = whitener ? gkl_doubles(context, gkl_packed_size(size), 1) : NULL;
  if (whitener) gkl_pack_triangle(size, whitener, packed);
  gkl_frame frame = {basis, packed, .whitener = whitener};
  if (!block->design.dense) {
    double *covariance =
        whitener ? gkl_copy(context, whitener, size * size) : gkl_zeros(context, size, size);
    if (whitener) gkl_triangle_square(size, covariance);
    frame.covariance = covariance;
  }
  gkl_sums sums = {.gradient = sum->gradient, .gram = sum->gram};
  gkl_sum_rows(context, block, pass, &frame, &sums);
  sum->summary.totals = sums.totals;
  sum->summary.constant =
      gkl_site_constant_sum(&block->likelihood, block->response, block->frequency);
}

static void sum_shards(const gkl_block *block, const gkl_pass *pass, const gkl_frame *frame,
                       gkl_sums *sums) {
  gkl_shards *self = (gkl_shards *)block->remote;
  const gkl_mark mark = gkl_mark_now(self->context);
  const gkl_shard_sums sum = self->gather(block, pass, frame);
  if (fabs(sum.summary.observations - self->remote.count) > COUNT_ROUNDING * self->remote.count)
    gkl_fail(self->context, GKL_CALLBACK, "read",
             "`read` must give the same rows each time it is called.");
  gkl_add_totals(&sums->totals, &sum.summary.totals, 1);
  gkl_axpy(sum.size, 1, sum.gradient, sums->gradient);
  if (sum.gram) gkl_axpy(sum.size * sum.size, 1, sum.gram, sums->gram);
  self->last_aux = block->likelihood.aux;
  self->last_constant = sum.summary.constant;
  gkl_release(self->context, mark);
}

/* A fit ends with a pass at its own `aux`, unless it is Gaussian. That constant is linear in
 * log(aux), since the rows were summed once. */
static double constant_of_shards(const gkl_block *block) {
  const gkl_shards *self = (const gkl_shards *)block->remote;
  if (!block->likelihood.is_gaussian) return self->last_constant;
  return self->last_constant - self->remote.count * log(block->likelihood.aux / self->last_aux);
}

gkl_shards gkl_new_shards(gkl_context *context, gkl_gather *gather) {
  return (gkl_shards){
      {.sum = sum_shards, .constant = constant_of_shards}, context, .gather = gather};
}
