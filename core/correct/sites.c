#include "correct/sites.h"
#include "base/simd.h"
#include "correct/joint.h"
#include "linalg/blas.h"

#include <float.h>
#include <string.h>

/* A site's third derivative is at most about its second over its own scale. So sites whose sds are
 * below this share of that scale add at most that much skewness, and in logistic regressions of 1e4
 * rows they added a tenth of it. A block with few rows keeps them all. */
static const double NARROW_SD = 0.15;
enum { FEW_ROWS = 2000, MOST_CELLS = 30000000 /* 240 MB */ };

/* The variance of each row's eta, and the one above which a row of weight 1 is chosen. */
typedef struct {
  const double *variance, *precision;
  double least;
} screen;

static screen new_screen(gkl_context *context, const gkl_block *block, const gkl_factor *factor,
                         const double *known) {
  const gkl_likelihood *likelihood = &block->likelihood;
  const size_t rows = block->design.rows;
  double *variance = known ? NULL : gkl_doubles(context, rows, 1);
  if (variance) factor->variances(context, &factor, 1, &block->design, variance);
  const bool has_units = likelihood->scales.in_units_of_y,
             is_few = rows <= FEW_ROWS && rows * factor->size <= MOST_CELLS;
  /* Nothing is known of a custom family's scale, so only memory limits its rows. */
  const double unit = likelihood->calls_host ? 1e-3 : has_units ? likelihood->aux : 1;
  return (screen){known ? known + block->first_site : variance,
                  has_units ? block->response.weights : NULL,
                  is_few ? 0 : pow(NARROW_SD * unit, 2)};
}

static bool has_own_rows(const gkl_block *block) {
  return !block->likelihood.is_gaussian && !block->predictors;
}

static bool is_chosen(const gkl_block *block, const screen *by, size_t i) {
  return by->variance[i] * (by->precision ? by->precision[i] : 1) > by->least &&
         (!block->frequency || block->frequency[i] > 0) &&
         (!block->response.weights || block->response.weights[i] > 0);
}

static size_t count_chosen(const gkl_model *model, const screen *screens) {
  size_t count = 0;
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_block *block = &model->blocks[b];
    for (size_t i = 0; has_own_rows(block) && i < block->design.rows; i++)
      count += is_chosen(block, screens + b, i);
  }
  return count;
}

static void add_run(gkl_context *context, const gkl_block *block, const screen *by, size_t *filled,
                    gkl_chosen_sites *sites) {
  const size_t first = *filled, rows = block->design.rows;
  gkl_response response = gkl_new_response_like(context, block->response, sites->count - first);
  size_t at = first;
  for (size_t i = 0; i < rows; i++) {
    size_t end = i;
    while (end < rows && is_chosen(block, by, end)) end++;
    if (end > i) gkl_load_rows(&block->design, i, end - i, sites->rows + at, sites->count);
    for (; i < end; i++, at++) {
      gkl_copy_response_row(response, at - first, block->response, i);
      sites->variance[at] = by->variance[i];
      sites->least[at] = by->least / (by->precision ? by->precision[i] : 1);
      sites->offset[at] = block->offset ? block->offset[i] : 0;
      sites->frequency[at] = block->frequency ? block->frequency[i] : 1;
    }
  }
  response.count = at - first;
  sites->runs[sites->run_count] = (gkl_site_run){block, first, response};
  sites->run_count += at > first;
  *filled = at;
}

gkl_chosen_sites gkl_choose_sites(gkl_context *context, const gkl_model *model,
                                  const gkl_posterior *posterior, size_t node) {
  const double *known = posterior->count == 1 ? model->site_variances : NULL;
  screen *screens = gkl_alloc(context, model->block_count, sizeof *screens);
  for (size_t b = 0; b < model->block_count; b++)
    screens[b] = !has_own_rows(model->blocks + b)
                     ? (screen){.least = 0}
                     : new_screen(context, model->blocks + b, posterior->factor[node], known);
  const size_t wanted = count_chosen(model, screens);
  size_t count = wanted;
  while (count * model->size > MOST_CELLS) {
    for (size_t b = 0; b < model->block_count; b++)
      screens[b].least = gkl_max(2 * screens[b].least, DBL_MIN);
    count = count_chosen(model, screens);
  }
  bool is_complete = true;
  gkl_joint_run joint = {0};
  if (model->blocks->predictors)
    joint = gkl_choose_joint_sites(context, model->blocks, MOST_CELLS, &is_complete);
  joint.first = count;
  count += joint.rows;
  gkl_chosen_sites sites = {count,
                            model->size,
                            0,
                            gkl_alloc(context, model->block_count, sizeof(gkl_site_run)),
                            gkl_doubles(context, count, model->size),
                            gkl_doubles(context, count, 1),
                            gkl_doubles(context, count, 1),
                            gkl_doubles(context, count, 1),
                            gkl_doubles(context, count, 1),
                            is_complete && joint.first == wanted,
                            joint};
  for (size_t b = 0, filled = 0; b < model->block_count && filled < joint.first; b++)
    if (has_own_rows(model->blocks + b))
      add_run(context, &model->blocks[b], screens + b, &filled, &sites);
  if (joint.rows > 0) gkl_load_joint_rows(context, posterior->factor[node], &sites);
  return sites;
}

/* Moves the kept entries, from `first` up to `end`, to the front of `to`. */
static void compact(const size_t *place, size_t first, size_t end, const double *from, double *to) {
  for (size_t i = first; i < end; i++)
    if (place[i + 1] > place[i]) *to++ = from[i - first];
}

void gkl_narrow_sites(gkl_context *context, gkl_chosen_sites *sites, const double *outside,
                      size_t count, size_t *places) {
  const size_t before = sites->count;
  size_t *place = gkl_alloc(context, before + 1, sizeof *place);
  place[0] = 0;
  for (size_t i = 0; i < before; i++)
    place[i + 1] = place[i] + (sites->variance[i] * gkl_max(1 - outside[i], 0) >= sites->least[i]);
  sites->count = place[before];
  sites->joint.first = place[sites->joint.first];
  for (size_t j = 0; j < sites->size; j++)
    compact(place, 0, before, sites->rows + j * before, sites->rows + j * sites->count);
  double *const columns[] = {sites->offset, sites->frequency, sites->variance, sites->least};
  for (size_t k = 0; k < 4; k++) compact(place, 0, before, columns[k], columns[k]);
  for (gkl_site_run *run = sites->runs; run < sites->runs + sites->run_count; run++) {
    const size_t first = run->first, end = first + run->response.count;
    for (size_t i = first; i < end; i++)
      if (place[i + 1] > place[i])
        gkl_copy_response_row(run->response, place[i] - place[first], run->response, i - first);
    run->first = place[first];
    run->response.count = place[end] - place[first];
  }
  for (size_t k = 0; k < count; k++) places[k] = place[places[k]];
}

double *gkl_site_means(gkl_context *context, const gkl_chosen_sites *sites,
                       const gkl_posterior *posterior, size_t node) {
  double *mean = gkl_copy(context, sites->offset, sites->count);
  gkl_gemv('N', sites->count, sites->size, 1, sites->rows, sites->count,
           posterior->mean + node * sites->size, 1, mean);
  return mean;
}

double *gkl_site_loadings(gkl_context *context, const gkl_chosen_sites *sites,
                          const double *square_root) {
  const size_t count = sites->count, size = sites->size;
  double *loadings = gkl_doubles(context, count, size);
  gkl_gemm('N', 'N', count, size, size, 1, sites->rows, count, square_root, size, 0, loadings,
           count);
  return loadings;
}

void gkl_squared_lengths(const gkl_chosen_sites *sites, const double *loadings, double *squares) {
  memset(squares, 0, sites->count * sizeof *squares);
  for (size_t j = 0; j < sites->size; j++) {
    const double *column = loadings + j * sites->count;
#pragma omp simd
    for (size_t i = 0; i < sites->count; i++) squares[i] += column[i] * column[i];
  }
}

gkl_site_terms gkl_expect_sites(gkl_context *context, const gkl_chosen_sites *sites,
                                const double *centre, const double *variance, double shift) {
  const size_t count = sites->count;
  double *mean = gkl_doubles(context, count, 4);
  const gkl_site_terms terms = {mean + count, mean + 2 * count, mean + 3 * count};
#pragma omp simd
  for (size_t i = 0; i < count; i++) mean[i] = centre[i] + shift * sqrt(variance[i]);
  for (const gkl_site_run *run = sites->runs; run < sites->runs + sites->run_count; run++) {
    const size_t at = run->first;
    gkl_site_expected(&run->block->likelihood, run->response, mean + at, variance + at,
                      (gkl_site_terms){terms.value + at, terms.slope + at, terms.curvature + at});
  }
  return terms;
}
