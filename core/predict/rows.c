#include "predict/rows.h"
#include "linalg/blas.h"
#include "linalg/row_products.h"
#include "posterior/parts.h"
#include "predict/group_rows.h"

#include <string.h>

/* A run is long enough to repay threads and a factor's set-up, and short enough for the cache. */
enum { RUN_ROWS = 1 << 15, RUN_DOUBLES = 1 << 21, SAMPLED_ROWS = 1024 };

typedef struct {
  const double *offset, *coefficients, *shift; /* the last is -centre' w, for sparse rows */
  size_t first, count, vectors;
  double *eta;
} product;

static void multiply_strip(const void *data, const gkl_strip *strip, double *no_sums) {
  const product *job = data;
  _Alignas(64) double part[GKL_PANEL_ROWS];
  for (size_t v = 0; v < job->vectors; v++) {
    gkl_strip_apply(strip, 1, job->coefficients + v * strip->design->cols, job->shift + v, part);
    if (job->offset) gkl_axpy(strip->count, 1, job->offset + strip->first, part);
    memcpy(job->eta + strip->first - job->first + v * job->count, part,
           strip->count * sizeof *part);
  }
  (void)no_sums;
}

void gkl_linear_predictors(gkl_context *context, const gkl_block *block, size_t first, size_t count,
                           size_t vectors, const double *coefficients, double *eta) {
  if (count == 0) return;
  const gkl_design *design = gkl_stored_design(block);
  const double *centre = gkl_pending_centre(design);
  const gkl_mark mark = gkl_mark_now(context);
  double *shift = gkl_zeros(context, vectors, 1);
  for (size_t v = 0; centre && v < vectors; v++)
    shift[v] = -gkl_dot(design->cols, centre, coefficients + v * design->cols);
  const product job = {block->offset, coefficients, shift, first, count, vectors, eta};
  gkl_run_sweep(context, &(gkl_sweep){design, multiply_strip, &job, .products = 4 * vectors,
                                      .first = first, count});
  gkl_release(context, mark);
}

/* Part of a design, as a design of its own. Dense rows are copied into `room`, which is NULL if
 * they are all there are. */
static gkl_design slice(const gkl_design *design, size_t first, size_t count, double *room) {
  gkl_design part = *design;
  part.rows = count;
  if (!design->dense) part.row_start += first;
  if (!room) return part;
  for (size_t j = 0; j < design->cols - design->adds_intercept; j++)
    memcpy(room + j * count, design->dense + first + j * design->rows, count * sizeof *room);
  part.dense = room;
  return part;
}

static size_t run_length(const gkl_design *design, const gkl_posterior *posterior,
                         bool with_variances) {
  const size_t nodes = posterior->count;
  size_t length = RUN_ROWS;
  /* Sparse rows are cheap beside the set-up of a factor with many columns. */
  if (!design->dense && design->cols > RUN_ROWS / 256) length *= 8;
  /* With one node the marginals are no larger than the results, and one run saves the copying. */
  if (nodes == 1 && with_variances && design->cols > 8) length = design->rows;
  while (nodes > 1 && design->dense && length > 1024 && length * design->cols > RUN_DOUBLES)
    length /= 2;
  if (posterior->sample && with_variances) length = SAMPLED_ROWS;
  return length < design->rows ? length : design->rows;
}

static gkl_marginals sampled_marginals(gkl_context *context, const gkl_posterior *posterior,
                                       gkl_block block, size_t first, const gkl_marginals *nodes) {
  size_t columns;
  const double *directions = gkl_all_directions(context, posterior, &columns);
  double *loadings = gkl_doubles(context, nodes->rows, columns);
  block.offset = NULL;
  gkl_linear_predictors(context, &block, first, nodes->rows, columns, directions, loadings);
  return gkl_cut_into_parts(context, posterior, nodes, loadings,
                            gkl_has_response_scale(&block.likelihood) &&
                                !block.likelihood.scales.in_units_of_y);
}

void gkl_visit_marginals(gkl_context *context, const gkl_posterior *posterior, gkl_rows rows,
                         bool with_variances, gkl_marginal_visitor *visit, void *data) {
  const size_t nodes = posterior->count;
  for (const gkl_block *block = rows.blocks; block < rows.blocks + rows.block_count; block++) {
    const gkl_design *design = &block->design;
    const size_t length = run_length(design, posterior, with_variances);
    const gkl_mark mark = gkl_mark_now(context);
    double *mean = gkl_doubles(context, length, nodes);
    double *variance = (with_variances ? gkl_doubles : gkl_zeros)(context, length, nodes);
    const bool copies = with_variances && design->dense && length < design->rows;
    double *room = copies ? gkl_doubles(context, length, design->cols) : NULL;
    const gkl_hyper_posterior *aux = gkl_aux_of(posterior, block),
                              *shape = gkl_shape_of(posterior, block);
    gkl_marginals marginals = {block->likelihood,
                               0,
                               nodes,
                               posterior->weight,
                               aux ? aux->at_nodes : NULL,
                               mean,
                               .variance = variance,
                               .shape = shape ? shape->at_nodes : NULL,
                               gkl_outer_nodes(context, posterior)};
    for (size_t first = 0; first < design->rows; first += length) {
      const size_t count = design->rows - first < length ? design->rows - first : length;
      marginals.rows = count;
      gkl_linear_predictors(context, block, first, count, nodes, posterior->mean, mean);
      const gkl_mark before_parts = gkl_mark_now(context);
      if (with_variances) {
        const gkl_design part = slice(design, first, count, room);
        posterior->factor[0]->variances(context, posterior->factor, nodes, &part, variance);
        gkl_add_corrected_variances(context, posterior, &part, variance);
        gkl_add_new_level_variances(context, posterior, rows, first, count, variance);
      }
      const gkl_marginals shown =
          posterior->sample && with_variances
              ? sampled_marginals(context, posterior, *block, first, &marginals)
              : marginals;
      visit(context, data, block, first, &shown);
      gkl_release(context, before_parts);
      gkl_progress(context, "Row %zu of %zu", block->first_site + first + count, rows.count);
    }
    gkl_release(context, mark);
  }
}
