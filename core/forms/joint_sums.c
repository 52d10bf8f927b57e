#include "forms/joint_sums.h"
#include "base/threads.h"
#include "forms/row_sums.h"
#include "linalg/blas.h"
#include "linalg/panel.h"

enum { STRIDE = GKL_PANEL_ROWS, TOTALS_SIZE = sizeof(gkl_totals) / sizeof(double) };
/* Roughly, in nanoseconds: a term of a site under its smallest rule, and a product in tiles. */
static const double PER_TERM = 25, PER_PRODUCT = 0.1;

typedef struct {
  gkl_remote remote;
  gkl_context *context;
} joint_rows;

/* A predictor's columns. In the coordinates of a basis, each has a panel as wide as w. */
typedef struct {
  size_t first, cols, panel;
} span;

/* Two predictors on one panel have a symmetric product, so the tiles of panel.h serve: `packed`
 * gives the variance of their sum. For others, `cross` is S_ab, with a column for each of b's. */
typedef struct {
  size_t a, b, gram_at;
  double *packed, *cross;
} pair;

typedef struct {
  gkl_panel panel[GKL_MOST_PREDICTORS];
  double *mean, *covariance, *terms, *room;
} workspace;

/* The sums are [totals | gradient | the Gram matrix of each pair]. */
typedef struct {
  const gkl_block *block;
  const gkl_pass *pass;
  const gkl_frame *frame;
  size_t predictors, capacity, spacing, strips, shares, size;
  span span[GKL_MOST_PREDICTORS];
  pair *pairs;
  workspace *spaces;
  double *sums;
} job;

static void load_panel(const job *work, size_t a, size_t first, size_t count, gkl_panel *panel) {
  const gkl_predictor *own = work->block->predictors->predictor + a;
  if (!work->frame->basis) {
    gkl_panel_load(panel, own->design, first, count);
    return;
  }
  memset(panel->x, 0, panel->stride * panel->cols * sizeof(double));
  gkl_load_rows(own->design, first, count, panel->x + own->first * panel->stride, panel->stride);
  panel->rows = count;
  gkl_trsm('R', 'T', count, panel->cols, work->frame->basis, panel->cols, panel->x, panel->stride);
}

GKL_CLONES static void find_covariances(const job *work, workspace *space, size_t count) {
  _Alignas(64) double product[STRIDE];
  for (size_t k = 0; k < gkl_pair_count(work->predictors); k++) {
    const pair *both = work->pairs + k;
    const gkl_panel *wide = space->panel + work->span[both->a].panel;
    const gkl_panel *narrow = space->panel + work->span[both->b].panel;
    double *out = space->covariance + k * STRIDE;
    if (both->packed) gkl_panel_variances(wide, both->packed, out);
    if (!both->packed) gkl_fill(out, count, 0);
    for (size_t j = 0; !both->packed && j < narrow->cols; j++) {
      gkl_panel_apply(wide, both->cross + j * wide->cols, product);
#pragma omp simd
      for (size_t i = 0; i < count; i++) out[i] += product[i] * narrow->x[i + j * narrow->stride];
    }
  }
  for (size_t k = 0; k < gkl_pair_count(work->predictors); k++) {
    const pair *both = work->pairs + k;
    if (!both->packed || both->a == both->b) continue;
    double *out = space->covariance + k * STRIDE;
    const double *first = space->covariance + gkl_pair_at(both->a, both->a) * STRIDE;
    const double *second = space->covariance + gkl_pair_at(both->b, both->b) * STRIDE;
#pragma omp simd
    for (size_t i = 0; i < count; i++) out[i] = 0.5 * (out[i] - first[i] - second[i]);
  }
}

GKL_CLONES static void add_grams(const job *work, const workspace *space, const double *curvature,
                                 size_t count, double *sums) {
  _Alignas(64) double weight[STRIDE] = {0};
  for (size_t k = 0; k < gkl_pair_count(work->predictors); k++, curvature += STRIDE) {
    const pair *both = work->pairs + k;
    const gkl_panel *wide = space->panel + work->span[both->a].panel;
    const gkl_panel *narrow = space->panel + work->span[both->b].panel;
    if (wide == narrow) gkl_panel_gram(wide, curvature, sums + both->gram_at);
    for (size_t j = 0; wide != narrow && j < narrow->cols; j++) {
#pragma omp simd
      for (size_t i = 0; i < count; i++)
        weight[i] = curvature[i] * narrow->x[i + j * narrow->stride];
      gkl_panel_gradient(wide, weight, sums + both->gram_at + j * wide->cols);
    }
  }
}

static void sum_strip(const job *work, workspace *space, size_t first, size_t count, double *sums) {
  const size_t predictors = work->predictors, runs = predictors + gkl_pair_count(predictors);
  for (size_t a = 0; a < predictors; a++) {
    const double *offset = work->block->predictors->predictor[a].offset;
    if (work->span[a].panel == a) load_panel(work, a, first, count, space->panel + a);
    double *mean = space->mean + a * STRIDE;
    gkl_panel_apply(space->panel + work->span[a].panel, work->pass->mean + work->span[a].first,
                    mean);
    for (size_t i = 0; offset && i < count; i++) mean[i] += offset[first + i];
  }
  if (gkl_rule_needs_variances(work->pass->rule)) find_covariances(work, space, count);
  double *slope = space->terms + STRIDE, *curvature = slope + predictors * STRIDE;
  for (size_t done = 0; done < count; done += GKL_SITE_BLOCK)
    gkl_apply_joint_rule(
        work->pass, work->block, first + done,
        count - done < GKL_SITE_BLOCK ? count - done : GKL_SITE_BLOCK,
        (gkl_joint_marginals){STRIDE, space->mean + done, space->covariance + done}, space->room,
        (gkl_joint_terms){STRIDE, space->terms + done, slope + done, curvature + done, 0},
        (gkl_totals *)sums);
  if (work->pass->rule == GKL_RULE_SPREAD) return;
  for (size_t k = 0; k < runs; k++) gkl_fill(slope + k * STRIDE + count, STRIDE - count, 0);
  for (size_t a = 0; a < predictors; a++)
    gkl_panel_gradient(space->panel + work->span[a].panel, slope + a * STRIDE,
                       sums + TOTALS_SIZE + work->span[a].first);
  if (work->pass->with_curvature) add_grams(work, space, curvature, count, sums);
}

static void sum_share(void *data, size_t share, int worker) {
  const job *work = data;
  const size_t sites = work->block->predictors->response.count;
  const size_t end = work->strips * (share + 1) / work->shares;
  for (size_t k = work->strips * share / work->shares; k < end; k++) {
    const size_t first = k * work->spacing, left = sites - first;
    sum_strip(work, work->spaces + worker, first, left < work->capacity ? left : work->capacity,
              work->sums + share * work->size);
  }
}

/* The Cholesky factor of a matrix with its rows and columns in reverse gives the lower triangular W
 * with W' W equal to it. NULL if rounding has left it no factor. */
static double *pack_sum(gkl_context *context, const double *covariance, size_t size, span a, span b,
                        bool is_one) {
  const size_t cols = a.cols, last = cols * cols - 1;
  double *packed = gkl_doubles(context, gkl_packed_size(cols), 1);
  double *turned = gkl_doubles(context, cols, 2 * cols), *root = turned + cols * cols;
  for (size_t j = 0; j < cols; j++) {
    const double *of_a = covariance + (a.first + j) * size,
                 *of_b = covariance + (b.first + j) * size;
    for (size_t i = 0; i < cols; i++)
      turned[last - i - j * cols] =
          of_a[a.first + i] +
          (is_one ? 0 : of_a[b.first + i] + of_b[a.first + i] + of_b[b.first + i]);
  }
  if (!gkl_cholesky(cols, turned)) return NULL;
  for (size_t j = 0; j < cols; j++)
    for (size_t i = 0; i < cols; i++) root[i + j * cols] = turned[last - j - i * cols];
  gkl_pack_triangle(cols, root, packed);
  return packed;
}

static void plan_pairs(gkl_context *context, job *work) {
  const size_t size = work->block->predictors->size;
  const double *covariance = work->frame->covariance;
  work->pairs = gkl_alloc(context, gkl_pair_count(work->predictors), sizeof(pair));
  work->size = TOTALS_SIZE + size;
  for (size_t a = 0; a < work->predictors; a++)
    for (size_t b = 0; b <= a; b++) {
      pair *both = work->pairs + gkl_pair_at(a, b);
      const bool is_wider = work->span[a].cols >= work->span[b].cols;
      *both = (pair){is_wider ? a : b, is_wider ? b : a, .gram_at = work->size};
      const span wide = work->span[both->a], narrow = work->span[both->b];
      if (work->pass->with_curvature) work->size += wide.cols * narrow.cols;
      if (!gkl_rule_needs_variances(work->pass->rule)) continue;
      if (wide.panel == narrow.panel)
        both->packed = pack_sum(context, covariance, size, wide, narrow, a == b);
      if (both->packed) continue;
      both->cross = gkl_doubles(context, wide.cols, narrow.cols);
      for (size_t j = 0; j < narrow.cols; j++)
        memcpy(both->cross + j * wide.cols, covariance + wide.first + (narrow.first + j) * size,
               wide.cols * sizeof(double));
    }
}

static workspace new_workspace(gkl_context *context, const job *work) {
  const size_t predictors = work->predictors, pairs = gkl_pair_count(predictors);
  workspace space = {.mean = gkl_doubles(context, STRIDE, predictors),
                     .covariance = gkl_doubles(context, STRIDE, pairs),
                     .terms = gkl_doubles(context, STRIDE, 1 + predictors + pairs),
                     .room = gkl_doubles(context, GKL_JOINT_ROOM(predictors), 1)};
  for (size_t a = 0; a < predictors; a++)
    if (work->span[a].panel == a)
      space.panel[a] = gkl_new_panel(context, work->capacity, work->span[a].cols);
  return space;
}

static void collect_grams(const job *work, double scale, double *gram) {
  const size_t size = work->block->predictors->size;
  for (const pair *both = work->pairs; both < work->pairs + gkl_pair_count(work->predictors);
       both++) {
    const span a = work->span[both->a], b = work->span[both->b];
    const double *found = work->sums + both->gram_at;
    for (size_t j = 0; j < b.cols; j++)
      for (size_t i = 0; i < a.cols; i++) {
        const double term =
            scale * (a.panel == b.panel && i < j ? found[j + i * a.cols] : found[i + j * a.cols]);
        gram[a.first + i + (b.first + j) * size] += term;
        if (both->a != both->b) gram[b.first + j + (a.first + i) * size] += term;
      }
  }
}

static void sum_sites(const gkl_block *block, const gkl_pass *pass, const gkl_frame *frame,
                      gkl_sums *sums) {
  gkl_context *context = ((const joint_rows *)block->remote)->context;
  const gkl_predictors *sites = block->predictors;
  const size_t count = sites->response.count;
  const gkl_mark mark = gkl_mark_now(context);
  job work = {block, pass, frame, .predictors = sites->likelihood.count};
  for (size_t a = 0; a < work.predictors; a++) {
    const gkl_predictor *own = sites->predictor + a;
    work.span[a] = frame->basis ? (span){0, sites->size, a}
                                : (span){own->first, own->design->cols,
                                         own->design == sites->predictor->design ? 0 : a};
  }
  plan_pairs(context, &work);
  work.capacity = gkl_panel_capacity(count, work.span->cols);
  work.spacing = work.capacity * (pass->thinned ? gkl_thinning(block) : 1);
  work.strips = (count + work.spacing - 1) / work.spacing;
  const size_t last = count - (work.strips - 1) * work.spacing;
  const double taken =
      (double)((work.strips - 1) * work.capacity + (last < work.capacity ? last : work.capacity));
  const int threads = gkl_threads_for(taken * (PER_TERM * (double)gkl_pair_count(work.predictors) +
                                               PER_PRODUCT * (double)work.size));
  work.shares = (size_t)threads < work.strips ? (size_t)threads : work.strips;
  work.spaces = gkl_alloc(context, work.shares, sizeof(workspace));
  for (size_t k = 0; k < work.shares; k++) work.spaces[k] = new_workspace(context, &work);
  work.sums = gkl_zeros(context, work.size, work.shares);
  gkl_set_blas_threads(1);
  gkl_parallel(work.shares, (int)work.shares, sum_share, &work);
  for (size_t k = 1; k < work.shares; k++)
    gkl_axpy(work.size, 1, work.sums + k * work.size, work.sums);
  const double scale = (double)count / taken;
  gkl_add_totals(&sums->totals, (const gkl_totals *)work.sums, scale);
  gkl_axpy(sites->size, scale, work.sums + TOTALS_SIZE, sums->gradient);
  if (pass->with_curvature) collect_grams(&work, scale, sums->gram);
  gkl_release(context, mark);
}

static double no_constant(const gkl_block *block) {
  (void)block;
  return 0;
}

/* A site's first row has its response and its frequency, so that the block counts as it should. */
static void unfold_block(gkl_context *context, const gkl_predictors *sites, gkl_block *block) {
  const size_t pairs = gkl_pair_count(sites->likelihood.count);
  block->design = gkl_unfold_pairs(context, sites, 0, sites->response.count);
  block->response = gkl_new_response_like(context, sites->response, block->design.rows);
  double *frequency = gkl_zeros(context, block->design.rows, 1);
  for (size_t i = 0; i < block->design.rows; i++)
    gkl_copy_response_row(block->response, i, sites->response, i / pairs);
  for (size_t i = 0; i < sites->rows; i++)
    frequency[i * pairs] = sites->frequency ? sites->frequency[i] : 1;
  block->frequency = frequency;
}

gkl_block gkl_joint_block(gkl_context *context, const gkl_predictors *sites,
                          gkl_likelihood likelihood) {
  gkl_block block = {{0, sites->size, .dense = gkl_block_of_zeros},
                     likelihood,
                     {0, gkl_block_of_zeros, NULL, NULL},
                     .predictors = sites};
  if (sites->effects.design) {
    unfold_block(context, sites, &block);
    return block;
  }
  joint_rows *rows = gkl_alloc(context, 1, sizeof *rows);
  *rows = (joint_rows){{0, sum_sites, no_constant}, context};
  for (size_t i = 0; i < sites->rows; i++)
    rows->remote.count += sites->frequency ? sites->frequency[i] : 1;
  block.remote = &rows->remote;
  return block;
}
