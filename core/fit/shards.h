/* The sums of a pass over rows that are held in shards, and the block that stands for those rows.
 */
#ifndef GKL_FIT_SHARDS_H
#define GKL_FIT_SHARDS_H

#include "fit/defaults.h"
#include "forms/row_sums.h"

/* All doubles, so that it travels as a vector. */
typedef struct {
  double observations, constant;
  double offsets, weights, known_sds; /* how many shards have each */
  double trials, censored, not_concave;
  gkl_y_scale scale;
  gkl_totals totals;
} gkl_shard_summary;

typedef struct {
  size_t size;
  gkl_shard_summary summary;
  double *gradient, *gram; /* the second is NULL in a pass without curvature */
} gkl_shard_sums;

gkl_shard_sums gkl_new_shard_sums(gkl_context *context, size_t size, bool with_gram);
void gkl_add_shard_sums(gkl_shard_sums *sum, const gkl_shard_summary *summary,
                        const double *gradient, const double *gram);
/* Sets the counts. */
void gkl_describe_shard(const gkl_block *block, gkl_shard_summary *summary);
/* One shard's pass, into new sums. `basis` and `whitener` are those of gkl_frame, or NULL. */
void gkl_sum_shard(gkl_context *context, const gkl_block *block, const gkl_pass *pass,
                   const double *basis, const double *whitener, gkl_shard_sums *sum);

/* Has every shard make the pass, and adds their sums. */
typedef gkl_shard_sums gkl_gather(const gkl_block *block, const gkl_pass *pass,
                                  const gkl_frame *frame);
typedef struct {
  gkl_remote remote;
  gkl_context *context;
  gkl_gather *gather;
  double last_aux, last_constant;
} gkl_shards;
gkl_shards gkl_new_shards(gkl_context *context, gkl_gather *gather);

#endif
