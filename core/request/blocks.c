#include "request/blocks.h"
#include "model/overlap.h"
#include "request/prior.h"

#include <math.h>
#include <string.h>

gkl_block gkl_read_block(gkl_context *context, const gkl_value *data, gkl_design design,
                         gkl_likelihood likelihood) {
  gkl_block block = {design, likelihood, .is_prior = false};
  block.response =
      gkl_read_response(context, &block.likelihood, data, design.rows, &block.frequency);
  block.offset = gkl_read_recycled(context, data, "offset", design.rows, GKL_FINITE);
  return block;
}

gkl_value *gkl_row_record(gkl_context *context, const gkl_value *arguments) {
  static const char *const fields[] = {"y", "weights", "frequency", "se", "offset"};
  gkl_value *record = gkl_list(context);
  for (size_t k = 0; k < sizeof fields / sizeof *fields; k++)
    gkl_set(context, record, fields[k], gkl_get(arguments, fields[k]));
  return record;
}

void gkl_record_row_inputs(gkl_context *context, bool has_offset, bool has_weights,
                           gkl_value *fit) {
  gkl_set(context, fit, "has_offset", gkl_flag(context, has_offset));
  gkl_set(context, fit, "has_weights", gkl_flag(context, has_weights));
}

void gkl_require_known_shape(gkl_context *context, const gkl_likelihood *likelihood,
                             const char *owner) {
  if (likelihood->shape_name && isnan(likelihood->shape))
    gkl_fail(context, GKL_UNSUPPORTED, likelihood->shape_name, "%s cannot learn `%s`. Give it.",
             owner, likelihood->shape_name);
}

/* In a site, one `y` serves all the rows. */
gkl_block gkl_read_site(gkl_context *context, const gkl_value *site) {
  const gkl_design design = gkl_read_design(context, site, "h", GKL_ANY_LENGTH, false);
  const gkl_value *y = gkl_required(context, site, "y");
  if (y->kind != GKL_LIST && y->rows * y->cols == 1)
    y = gkl_view(context, gkl_read_recycled(context, site, "y", design.rows, GKL_FINITE),
                 design.rows, 1);
  gkl_value *data = gkl_row_record(context, site);
  gkl_set(context, data, "y", y);
  gkl_block block = gkl_read_block(context, data, design, gkl_read_likelihood(context, site));
  if (!gkl_get(site, "rank")) return block;
  gkl_penalty *penalty = gkl_alloc(context, 1, sizeof *penalty);
  const size_t most = design.rows < design.cols ? design.rows : design.cols;
  *penalty = (gkl_penalty){(double)gkl_read_count(context, site, "rank", 0, most, 0),
                           gkl_read_hyperprior(context, site, "prior_spread")};
  if (!isnan(penalty->prior_spread.rate) && !gkl_has_unknown_spread(&block))
    gkl_fail(context, GKL_ARGUMENT, "prior_spread",
             "`prior_spread` is given, but the penalty has no unknown spread.");
  block.penalty = penalty;
  return block;
}

/* Its name in the list, if no earlier block has that, and otherwise its kind and its place. */
static const char *name_site(gkl_context *context, const char *given, const gkl_block *blocks,
                             size_t b) {
  bool is_free = given && *given;
  for (size_t earlier = 0; is_free && earlier < b; earlier++)
    is_free = strcmp(blocks[earlier].name, given) != 0;
  return is_free ? given
                 : gkl_format(context, "%s %zu", blocks[b].penalty ? "penalty" : "site", b + 1);
}

/* If there are no observations beside them, the sites with one `y` are the observations. */
static gkl_block *observations_first(gkl_context *context, gkl_block *blocks, size_t count) {
  gkl_block *sorted = gkl_alloc(context, count, sizeof *sorted), *next = sorted;
  for (size_t b = 0; b < count; b++)
    if (!blocks[b].penalty) *next++ = blocks[b];
  const bool has_observations = next > sorted;
  for (size_t b = 0; b < count; b++) {
    if (!blocks[b].penalty) continue;
    if (!has_observations) blocks[b].penalty = NULL;
    *next++ = blocks[b];
  }
  gkl_share_ranks(context, sorted, count);
  return sorted;
}

gkl_block *gkl_read_sites(gkl_context *context, const gkl_value *arguments, size_t *count) {
  const gkl_value *sites = gkl_read_kind(context, arguments, "sites", GKL_LIST);
  const gkl_value *alone = gkl_get(sites, "h");
  const bool is_one_site = alone && alone->kind != GKL_LIST;
  *count = is_one_site ? 1 : sites->rows;
  if (*count == 0) gkl_fail(context, GKL_SHAPE, "sites", "`sites` must not be empty.");
  gkl_block *blocks = gkl_alloc(context, *count, sizeof *blocks);
  for (size_t b = 0; b < *count; b++) {
    const gkl_value *site = is_one_site ? sites : sites->items[b], *h = gkl_get(site, "h");
    if (!h)
      gkl_fail(context, GKL_TYPE, "sites",
               "Item %zu of `sites` must come from gkl_site or gkl_penalty.", b + 1);
    if (b > 0 && h->cols != blocks->design.cols)
      gkl_fail(context, GKL_SHAPE, "sites",
               "Item %zu of `sites` has %zu columns in `h`, but the first has %zu.", b + 1, h->cols,
               blocks->design.cols);
    blocks[b] = gkl_read_site(context, site);
    blocks[b].name =
        name_site(context, sites->names && !is_one_site ? sites->names[b] : NULL, blocks, b);
  }
  return observations_first(context, blocks, *count);
}
