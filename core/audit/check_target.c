/* A task takes a group of draws through all the rows of a block, a tile at a time, so memory does
 * not grow with the rows and no sum depends on the thread count. */
#include "audit/check_target.h"
#include "base/simd.h"
#include "base/threads.h"
#include "forms/rule.h"
#include "linalg/blas.h"

#include <string.h>

enum { TILE_ROWS = 256, GROUP = 128, TILE = TILE_ROWS * GROUP };
/* Below this share of non-zeros, a round guess, a sparse product replaces the BLAS. */
static const double SPARSE_SHARE = 0.03;
static const double NANOSECONDS_PER_POLL = 1e8;

typedef struct {
  double *panel; /* NULL for a sparse product */
  double *eta;   /* a tile: rows by draws */
  double *value;
} workspace;

typedef struct {
  const gkl_block *block;
  size_t count, first_group;
  const double *coefficients;
  const double *aux; /* NULL if the block's own is known */
  double *log_density;
  workspace *spaces;
} job;

static void sparse_product(const gkl_design *design, size_t first, size_t rows, size_t draws,
                           const double *w, double *eta) {
  for (size_t s = 0; s < draws; s++, w += design->cols) {
    const double background = design->centre ? -gkl_dot(design->cols, design->centre, w) : 0;
    for (size_t i = 0; i < rows; i++) {
      double sum = background;
      for (size_t k = design->row_start[first + i]; k < design->row_start[first + i + 1]; k++)
        sum += design->nonzero[k] * w[design->col_index[k]];
      eta[i + s * rows] = sum;
    }
  }
}

GKL_CLONES static double weighted_sum(size_t count, const double *frequency, const double *value) {
  double sum = 0;
  if (frequency) {
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) sum += frequency[i] * (frequency[i] > 0 ? value[i] : 0);
  } else {
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) sum += value[i];
  }
  return sum;
}

static void add_tile(const job *work, const workspace *space, size_t first, size_t rows,
                     size_t first_draw, size_t draws) {
  const gkl_block *block = work->block;
  const size_t cols = block->design.cols;
  const double *w = work->coefficients + first_draw * cols;
  if (space->panel) {
    gkl_load_rows(&block->design, first, rows, space->panel, rows);
    gkl_gemm('N', 'N', rows, draws, cols, 1, space->panel, rows, w, cols, 0, space->eta, rows);
  } else {
    sparse_product(&block->design, first, rows, draws, w, space->eta);
  }
  for (size_t s = 0; block->offset && s < draws; s++)
    gkl_axpy(rows, 1, block->offset + first, space->eta + s * rows);

  const gkl_response response = gkl_response_rows(block->response, first, rows);
  const double *frequency = block->frequency ? block->frequency + first : NULL;
  gkl_likelihood likelihood = block->likelihood;
  if (likelihood.calls_host) {
    const gkl_mark mark = gkl_mark_now(likelihood.context);
    const gkl_response copies = gkl_new_response_like(likelihood.context, response, rows * draws);
    for (size_t k = 0; k < copies.count; k++) gkl_copy_response_row(copies, k, response, k % rows);
    gkl_site_at(&likelihood, copies, space->eta, (gkl_site_terms){.value = space->value});
    gkl_release(likelihood.context, mark);
  }
  for (size_t s = 0; s < draws; s++) {
    double *value = space->value + (likelihood.calls_host ? s * rows : 0);
    if (work->aux) likelihood.aux = work->aux[first_draw + s];
    if (!likelihood.calls_host)
      gkl_site_at(&likelihood, response, space->eta + s * rows, (gkl_site_terms){.value = value});
    work->log_density[first_draw + s] +=
        weighted_sum(rows, frequency, value) +
        (work->aux ? gkl_site_constant_sum(&likelihood, response, frequency) : 0);
  }
}

static void add_group(void *data, size_t index, int worker) {
  const job *work = data;
  const size_t first_draw = (work->first_group + index) * GROUP, rows = work->block->design.rows;
  const size_t draws = work->count - first_draw < GROUP ? work->count - first_draw : GROUP;
  for (size_t first = 0; first < rows; first += TILE_ROWS)
    add_tile(work, &work->spaces[worker], first,
             rows - first < TILE_ROWS ? rows - first : TILE_ROWS, first_draw, draws);
}

static void add_block(gkl_context *context, job work) {
  const gkl_design *design = &work.block->design;
  const bool calls_host = work.block->likelihood.calls_host;
  const double rows = (double)design->rows, cells = rows * (double)design->cols;
  const double stored = design->dense ? cells : (double)design->row_start[design->rows];
  const bool is_sparse = stored < SPARSE_SHARE * cells;
  const double per_group =
      GROUP * ((calls_host ? 50 : 3) * rows + (is_sparse ? stored : cells / 20));
  const size_t groups = (work.count + GROUP - 1) / GROUP;
  const int threads = calls_host ? 1 : gkl_threads_for(per_group * (double)groups);
  const size_t wave = (size_t)threads * (1 + (size_t)(NANOSECONDS_PER_POLL / (per_group + 1)));

  const gkl_mark mark = gkl_mark_now(context);
  work.spaces = gkl_alloc(context, (size_t)threads, sizeof(workspace));
  for (int t = 0; t < threads; t++)
    work.spaces[t] = (workspace){is_sparse ? NULL : gkl_doubles(context, TILE_ROWS, design->cols),
                                 gkl_doubles(context, TILE, 1),
                                 gkl_doubles(context, calls_host ? TILE : TILE_ROWS, 1)};
  gkl_set_blas_threads(1);
  for (; work.first_group < groups; work.first_group += wave) {
    const size_t left = groups - work.first_group;
    gkl_progress(context, "Weighing draw %zu of %zu", work.first_group * GROUP + 1, work.count);
    gkl_parallel(left < wave ? left : wave, threads, add_group, &work);
  }
  gkl_release(context, mark);
}

static double half_square(const gkl_entries *precision, const double *w, const double *mean) {
  double sum = 0;
  for (size_t k = 0; k < precision->count; k++) {
    const size_t i = precision->row[k], j = precision->column[k];
    sum += (i == j ? 0.5 : 1) * precision->value[k] * (w[i] - mean[i]) * (w[j] - mean[j]);
  }
  return sum;
}

/* The Gaussian factor, less its constant, which is returned. */
static double add_gaussian_prior(gkl_context *context, const gkl_model *model, size_t count,
                                 const double *coefficients, double *log_density) {
  const size_t size = model->size;
  const double *root = model->prior_root;
  const gkl_mark mark = gkl_mark_now(context);
  double *scale = gkl_doubles(context, size, 1), *gap = gkl_doubles(context, size, GROUP);
  for (size_t j = 0; j < size; j++) scale[j] = root ? 1 : 1 / model->prior_sd[j];
  for (size_t first = 0; first < count; first += GROUP) {
    const size_t draws = count - first < GROUP ? count - first : GROUP;
    for (size_t s = 0; s < draws; s++)
      for (size_t j = 0; j < size; j++)
        gap[j + s * size] =
            scale[j] * (coefficients[j + (first + s) * size] - model->prior_mean[j]);
    if (root) gkl_trmm('L', 'N', size, draws, root, size, gap, size);
    for (size_t s = 0; s < draws; s++)
      log_density[first + s] -= 0.5 * gkl_dot(size, gap + s * size, gap + s * size);
  }
  gkl_release(context, mark);
  for (size_t t = 0; t < model->term_count; t++)
    for (size_t s = 0; s < count; s++)
      log_density[s] -=
          half_square(&model->terms[t].precision, coefficients + s * size, model->prior_mean);
  return gkl_prior_volume(model) - (double)size * GKL_LOG_SQRT_2PI;
}

void gkl_add_log_joint(gkl_context *context, const gkl_model *model, size_t count,
                       const double *coefficients, const double *aux, double *log_density) {
  double constant =
      model->log_scale + add_gaussian_prior(context, model, count, coefficients, log_density);
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count;
       block++) {
    const bool is_unknown = aux && block->spread;
    if (!is_unknown)
      constant += gkl_site_constant_sum(&block->likelihood, block->response, block->frequency);
    add_block(context,
              (job){block, count, 0, coefficients, is_unknown ? aux : NULL, log_density, NULL});
  }
  for (size_t s = 0; s < count; s++) log_density[s] += constant;
}
