#include "request/blocks.h"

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

/* In a site, one `y` serves all the rows. */
gkl_block gkl_read_site(gkl_context *context, const gkl_value *site) {
  const gkl_design design = gkl_read_design(context, site, "h", GKL_ANY_LENGTH, false);
  const gkl_value *y = gkl_required(context, site, "y");
  if (y->rows * y->cols == 1)
    y = gkl_view(context, gkl_read_recycled(context, site, "y", design.rows, GKL_FINITE),
                 design.rows, 1);
  gkl_value *data = gkl_row_record(context, site);
  gkl_set(context, data, "y", y);
  return gkl_read_block(context, data, design, gkl_read_likelihood(context, site));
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
      gkl_fail(context, GKL_TYPE, "sites", "Item %zu of `sites` must come from gkl_site.", b + 1);
    if (b > 0 && h->cols != blocks->design.cols)
      gkl_fail(context, GKL_SHAPE, "sites",
               "Item %zu of `sites` has %zu columns in `h`, but the first has %zu.", b + 1, h->cols,
               blocks->design.cols);
    blocks[b] = gkl_read_site(context, site);
  }
  return blocks;
}
