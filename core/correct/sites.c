#include "correct/sites.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <string.h>

/* A site's third derivative is at most about its second over its own scale. So sites whose sds are
 * below this share of that scale add at most that much skewness, and in logistic regressions of 1e4
 * rows they added a tenth of it. A block with few rows keeps them all. */
static const double NARROW_SD = 0.15;
enum { FEW_ROWS = 2000, MOST_CELLS = 30000000 /* 240 MB */ };

/* Each row's sd over the scale on which its site departs from a parabola; NULL to keep all. */
static double *relative_sds(gkl_context *context, const gkl_block *block,
                            const gkl_factor *factor) {
  const gkl_likelihood *likelihood = &block->likelihood;
  const size_t rows = block->design.rows;
  if (rows <= FEW_ROWS && rows * factor->size <= MOST_CELLS) return NULL;
  double *sd = gkl_doubles(context, rows, 1);
  factor->variances(context, &factor, 1, &block->design, sd);
  const bool has_units = likelihood->scales.in_units_of_y;
  const double *precision = has_units ? block->response.weights : NULL;
  /* Nothing is known of a custom family's scale, so only memory limits its rows. */
  const double unit = likelihood->calls_host ? 1e-3 : has_units ? likelihood->aux : 1;
  for (size_t i = 0; i < rows; i++) sd[i] = sqrt(sd[i] * (precision ? precision[i] : 1)) / unit;
  return sd;
}

static bool is_chosen(const gkl_block *block, const double *sd, size_t i, double least) {
  return (!sd || sd[i] > least) && (!block->frequency || block->frequency[i] > 0) &&
         (!block->response.weights || block->response.weights[i] > 0);
}

static size_t count_chosen(const gkl_model *model, double *const *sds, double least) {
  size_t count = 0;
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_block *block = &model->blocks[b];
    for (size_t i = 0; !block->likelihood.is_gaussian && i < block->design.rows; i++)
      count += is_chosen(block, sds[b], i, least);
  }
  return count;
}

static void add_run(gkl_context *context, const gkl_block *block, const double *sd, double least,
                    size_t *filled, gkl_chosen_sites *sites) {
  const size_t first = *filled, rows = block->design.rows;
  double *y = gkl_doubles(context, sites->count - first, 2), *weights = y + sites->count - first;
  size_t at = first;
  for (size_t i = 0; i < rows; i++) {
    size_t end = i;
    while (end < rows && is_chosen(block, sd, end, least)) end++;
    if (end > i) gkl_load_rows(&block->design, i, end - i, sites->rows + at, sites->count);
    for (; i < end; i++, at++) {
      y[at - first] = block->response.y[i];
      weights[at - first] = block->response.weights ? block->response.weights[i] : 1;
      sites->offset[at] = block->offset ? block->offset[i] : 0;
      sites->frequency[at] = block->frequency ? block->frequency[i] : 1;
    }
  }
  sites->runs[sites->run_count] =
      (gkl_site_run){block, first, {at - first, y, block->response.weights ? weights : NULL}};
  sites->run_count += at > first;
  *filled = at;
}

gkl_chosen_sites gkl_choose_sites(gkl_context *context, const gkl_model *model,
                                  const gkl_factor *factor) {
  double **sds = gkl_alloc(context, model->block_count, sizeof *sds), least = NARROW_SD;
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_block *block = &model->blocks[b];
    sds[b] = block->likelihood.is_gaussian ? NULL : relative_sds(context, block, factor);
  }
  size_t count = count_chosen(model, sds, least);
  while (count * model->size > MOST_CELLS && isfinite(least))
    count = count_chosen(model, sds, least *= 1.5);
  gkl_chosen_sites sites = {count,
                            model->size,
                            0,
                            gkl_alloc(context, model->block_count, sizeof(gkl_site_run)),
                            gkl_doubles(context, count, model->size),
                            gkl_doubles(context, count, 1),
                            gkl_doubles(context, count, 1),
                            .is_complete = least == NARROW_SD};
  for (size_t b = 0, filled = 0; b < model->block_count && filled < count; b++)
    if (!model->blocks[b].likelihood.is_gaussian)
      add_run(context, &model->blocks[b], sds[b], least, &filled, &sites);
  return sites;
}

gkl_node_sites gkl_see_sites(gkl_context *context, const gkl_chosen_sites *sites,
                             const gkl_posterior *posterior, size_t node) {
  const size_t count = sites->count, size = sites->size;
  const gkl_node_sites seen = {
      gkl_square_root(context, posterior->factor[node]), gkl_doubles(context, count, size),
      gkl_copy(context, sites->offset, count), gkl_zeros(context, count, 1)};
  gkl_gemm('N', 'N', count, size, size, 1, sites->rows, count, seen.square_root, size, 0,
           seen.loadings, count);
  gkl_gemv('N', count, size, 1, sites->rows, count, posterior->mean + node * size, 1, seen.mean);
  for (const double *column = seen.loadings; column < seen.loadings + count * size; column += count)
#pragma omp simd
    for (size_t i = 0; i < count; i++) seen.variance[i] += column[i] * column[i];
  return seen;
}

gkl_site_terms gkl_expect_sites(gkl_context *context, const gkl_chosen_sites *sites,
                                const gkl_node_sites *node, double shift) {
  const size_t count = sites->count;
  double *mean = gkl_doubles(context, count, 4);
  const gkl_site_terms terms = {mean + count, mean + 2 * count, mean + 3 * count};
#pragma omp simd
  for (size_t i = 0; i < count; i++) mean[i] = node->mean[i] + shift * sqrt(node->variance[i]);
  for (const gkl_site_run *run = sites->runs; run < sites->runs + sites->run_count; run++) {
    const size_t at = run->first;
    gkl_site_expected(&run->block->likelihood, run->response, mean + at, node->variance + at,
                      (gkl_site_terms){terms.value + at, terms.slope + at, terms.curvature + at});
  }
  return terms;
}
