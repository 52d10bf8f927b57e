/* A sweep takes a group of draws through each strip of rows while that is in cache. */
#include "audit/check_target.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/row_products.h"

enum { GROUP = 128 };

typedef struct {
  const gkl_block *block;
  size_t count;
  const double *coefficients, *shift; /* the second is what a pending centre adds, for each draw */
  const double *aux;                  /* NULL if the block's own is known */
} job;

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

static void add_strip(const void *data, const gkl_strip *strip, double *log_density) {
  const job *work = data;
  const gkl_block *block = work->block;
  const size_t rows = strip->count;
  const gkl_response response = gkl_response_rows(block->response, strip->first, rows);
  const double *frequency = block->frequency ? block->frequency + strip->first : NULL;
  gkl_likelihood likelihood = block->likelihood;
  _Alignas(64) double eta[GKL_PANEL_ROWS], value[GKL_PANEL_ROWS];
  for (size_t s = 0; s < work->count; s++) {
    gkl_strip_apply(strip, 1, work->coefficients + s * block->design.cols, work->shift + s, eta);
    if (block->offset) gkl_axpy(rows, 1, block->offset + strip->first, eta);
    if (work->aux) likelihood.aux = work->aux[s];
    gkl_site_at(&likelihood, response, eta, (gkl_site_terms){.value = value});
    log_density[s] += weighted_sum(rows, frequency, value) +
                      (work->aux ? gkl_site_constant_sum(&likelihood, response, frequency) : 0);
  }
}

static void add_block(gkl_context *context, const gkl_block *block, size_t count,
                      const double *coefficients, const double *aux, double *log_density) {
  const gkl_design *design = gkl_stored_design(block);
  const double *centre = gkl_pending_centre(design);
  for (size_t first = 0; first < count; first += GROUP) {
    gkl_progress(context, "Weighing draw %zu of %zu", first + 1, count);
    double shift[GROUP];
    const job work = {block, count - first < GROUP ? count - first : GROUP,
                      coefficients + first * design->cols, shift, aux ? aux + first : NULL};
    for (size_t s = 0; s < work.count; s++)
      shift[s] = centre ? -gkl_dot(design->cols, centre, work.coefficients + s * design->cols) : 0;
    const gkl_mark mark = gkl_mark_now(context);
    const gkl_sweep sweep = {design, add_strip, &work, work.count,
                             .products = block->likelihood.calls_host ? 0 : 10 * work.count};
    gkl_axpy(work.count, 1, gkl_run_sweep(context, &sweep), log_density + first);
    gkl_release(context, mark);
  }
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
  const gkl_mark mark = gkl_mark_now(context);
  double *room = gkl_doubles(context, size, 1);
  for (size_t s = 0; s < count; s++, coefficients += size) {
    log_density[s] -= 0.5 * gkl_prior_distance(model, coefficients, room);
    for (size_t t = 0; t < model->term_count; t++)
      log_density[s] -= half_square(&model->terms[t].precision, coefficients, model->prior_mean);
  }
  gkl_release(context, mark);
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
    add_block(context, block, count, coefficients, is_unknown ? aux : NULL, log_density);
  }
  for (size_t s = 0; s < count; s++) log_density[s] += constant;
}
