#include "correct/joint.h"
#include "correct/proposal.h"
#include "linalg/blas.h"
#include "model/predictors.h"

#include <float.h>
#include <gsl/gsl_sort_double.h>

/* A logit's sd of 0.15, as in sites.c, over its width. Few rows are all kept. */
static const double NARROW_NEED = 0.05;
enum { FEW_SITES = 2000, TILE_COLUMNS = GKL_MOST_PREDICTORS };
/* In sds. The derivatives need only one digit, and a fourth one must stand above the rules' error.
 */
static const double STEP = 0.5;

static bool is_chosen(const gkl_predictors *all, size_t i, double least) {
  return all->need[i] >= least && (!all->frequency || all->frequency[i] > 0);
}

static size_t count_chosen(const gkl_predictors *all, double least) {
  size_t count = 0;
  for (size_t i = 0; i < all->response.count; i++) count += is_chosen(all, i, least);
  return count;
}

/* A barrier has none. */
static size_t effect_count(const gkl_predictors *all, size_t i) {
  const gkl_design *effects = all->effects.design;
  return effects && i < all->rows ? effects->row_start[i + 1] - effects->row_start[i] : 0;
}

static bool share_effects(const gkl_predictors *all, size_t i, size_t j) {
  const gkl_design *effects = all->effects.design;
  if (effect_count(all, i) != effect_count(all, j)) return false;
  for (size_t k = 0; k < effect_count(all, i); k++) {
    const size_t a = effects->row_start[i] + k, b = effects->row_start[j] + k;
    if (effects->col_index[a] != effects->col_index[b] ||
        effects->nonzero[a] != effects->nonzero[b])
      return false;
  }
  return true;
}

static bool are_alike(const gkl_predictors *all, size_t i, size_t j, double *room) {
  const gkl_response rows = all->response;
  if (rows.y[i] != rows.y[j] || (rows.weights && rows.weights[i] != rows.weights[j]) ||
      rows.censoring)
    return false;
  for (const gkl_predictor *own = all->predictor; own < all->predictor + all->likelihood.count;
       own++) {
    if (own->offset && own->offset[i] != own->offset[j]) return false;
    gkl_load_rows(own->design, i, 1, room, 2);
    gkl_load_rows(own->design, j, 1, room + 1, 2);
    for (size_t k = 0; k < own->design->cols; k++)
      if (room[2 * k] != room[2 * k + 1]) return false;
  }
  return share_effects(all, i, j);
}

/* Equal rows, which a design of factors is full of, become one. They have the same need, so only
 * neighbours in that order are compared. The others keep their order. */
static void merge_copies(gkl_context *context, const gkl_predictors *all, size_t *count,
                         size_t *site, double *frequency) {
  enum { MOST_COMPARED = 16 };
  const gkl_mark mark = gkl_mark_now(context);
  double *key = gkl_doubles(context, *count, 1), *room = gkl_doubles(context, 2, all->size);
  size_t *order = gkl_alloc(context, *count, sizeof *order), kept = 0;
  for (size_t k = 0; k < *count; k++)
    key[k] = all->need[site[k]] * (1 + 1e-3 * sin(all->response.y[site[k]]));
  gsl_sort_index(order, key, 1, *count);
  for (size_t k = 0; k < *count; k++) {
    const size_t own = order[k];
    size_t compared = 0;
    for (size_t l = k; l < *count && frequency[own] > 0 && compared < MOST_COMPARED; l++) {
      const size_t other = order[l];
      if (key[other] > key[own] * (1 + 1e-9)) break;
      if (l == k || frequency[other] == 0) continue;
      if (are_alike(all, site[own], site[other], room))
        frequency[own] += frequency[other], frequency[other] = 0;
      else
        compared++;
    }
  }
  for (size_t k = 0; k < *count; k++)
    if (frequency[k] > 0) site[kept] = site[k], frequency[kept++] = frequency[k];
  *count = kept;
  gkl_release(context, mark);
}

gkl_joint_run gkl_choose_joint_sites(gkl_context *context, const gkl_block *block,
                                     size_t most_cells, bool *is_complete) {
  const gkl_predictors *all = block->predictors;
  double least = all->response.count <= FEW_SITES ? 0 : NARROW_NEED;
  size_t count = count_chosen(all, least);
  *is_complete = count * all->likelihood.count * all->size <= most_cells;
  while (count * all->likelihood.count * all->size > most_cells)
    count = count_chosen(all, least = 1.2 * gkl_max(least, 1e-3));
  size_t *site = gkl_alloc(context, count, sizeof *site);
  double *frequency = gkl_doubles(context, count, 1);
  for (size_t i = 0, at = 0; at < count; i++) {
    if (!is_chosen(all, i, least)) continue;
    frequency[at] = all->frequency ? all->frequency[i] : 1;
    site[at++] = i;
  }
  if (count > 0) merge_copies(context, all, &count, site, frequency);
  const gkl_response response = gkl_new_response_like(context, all->response, count);
  for (size_t k = 0; k < count; k++) gkl_copy_response_row(response, k, all->response, site[k]);
  return (gkl_joint_run){block, 0, count * all->likelihood.count, site, frequency, response};
}

void gkl_load_joint_rows(gkl_context *context, const gkl_factor *factor, gkl_chosen_sites *sites) {
  const gkl_joint_run *run = &sites->joint;
  const gkl_predictors *all = run->block->predictors;
  const size_t count = run->response.count;
  for (size_t j = 0; j < sites->size; j++)
    memset(sites->rows + run->first + j * sites->count, 0, run->rows * sizeof(double));
  for (size_t a = 0; a < all->likelihood.count; a++) {
    const gkl_predictor *own = all->predictor + a;
    const size_t first = run->first + a * count;
    for (size_t i = 0, end = 1; i < count; i = end++) {
      while (end < count && run->site[end] == run->site[end - 1] + 1) end++;
      gkl_load_rows(own->design, run->site[i], end - i,
                    sites->rows + first + i + own->first * sites->count, sites->count);
    }
    for (size_t i = 0; i < count; i++) {
      sites->offset[first + i] = own->offset ? own->offset[run->site[i]] : 0;
      sites->frequency[first + i] = run->frequency[i];
      sites->least[first + i] = 0;
    }
  }
  const gkl_effect_columns effects = all->effects;
  for (size_t i = 0; i < count; i++)
    for (size_t k = 0; k < effect_count(all, run->site[i]); k++) {
      const size_t at = effects.design->row_start[run->site[i]] + k;
      const size_t j = (size_t)effects.design->col_index[at];
      sites->rows[run->first + i + (effects.predictor ? effects.predictor[j] : 0) * count +
                  j * sites->count] = all->effect_sign * effects.design->nonzero[at];
    }
  double *variance = gkl_doubles(context, sites->count, 1);
  factor->variances(context, &factor, 1,
                    &(gkl_design){sites->count, sites->size, .dense = sites->rows}, variance);
  /* The outer categories of an ordinal model have no width, and so a row of zeros. */
  for (size_t i = run->first; i < sites->count; i++)
    sites->variance[i] = gkl_max(variance[i], DBL_MIN);
}

static gkl_joint_terms new_terms(gkl_context *context, size_t predictors, size_t count) {
  double *value = gkl_doubles(context, count, 1 + predictors + gkl_pair_count(predictors));
  return (gkl_joint_terms){count, value, value + count, value + (1 + predictors) * count, 0};
}

static gkl_joint_terms terms_from(gkl_joint_terms terms, size_t first) {
  return (gkl_joint_terms){terms.stride, terms.value + first, terms.slope + first,
                           terms.curvature + first, 0};
}

static gkl_response block_from(gkl_response all, size_t first) {
  const size_t left = all.count - first;
  return gkl_response_rows(all, first, left < GKL_SITE_BLOCK ? left : GKL_SITE_BLOCK);
}

/* The run's marginals, each with the rule that suits it. */
typedef struct {
  const gkl_joint_run *run;
  gkl_joint_likelihood likelihood;
  double *covariance, *need, *room;
} averager;

/* Entry j of the loadings of the run's row i is at i * row_step + j * step. */
static averager new_averager(gkl_context *context, const gkl_joint_run *run, const double *mean,
                             const double *loadings, size_t dimension, size_t row_step,
                             size_t step) {
  const size_t count = run->response.count, predictors = run->rows / count;
  const averager self = {run, gkl_joint_likelihood_of(run->block),
                         gkl_zeros(context, count, gkl_pair_count(predictors)),
                         gkl_doubles(context, count, 1),
                         gkl_doubles(context, GKL_JOINT_ROOM(predictors), 1)};
  for (size_t a = 0; a < predictors; a++)
    for (size_t b = 0; b <= a; b++)
      for (size_t j = 0; j < dimension; j++) {
        const double *column = loadings + j * step;
        double *out = self.covariance + gkl_pair_at(a, b) * count;
        for (size_t i = 0; i < count; i++)
          out[i] += column[(i + a * count) * row_step] * column[(i + b * count) * row_step];
      }
  for (size_t first = 0; first < count; first += GKL_SITE_BLOCK)
    gkl_joint_needs(&self.likelihood, block_from(run->response, first),
                    (gkl_joint_marginals){count, mean + first, self.covariance + first}, self.room,
                    self.need + first);
  return self;
}

static void average(const averager *self, const double *mean, gkl_joint_terms out) {
  const gkl_response rows = self->run->response;
  for (size_t first = 0; first < rows.count; first += GKL_SITE_BLOCK)
    gkl_joint_expected(&self->likelihood, &self->run->block->predictors->cubature,
                       block_from(rows, first), NULL,
                       (gkl_joint_marginals){rows.count, mean + first, self->covariance + first},
                       self->need + first, self->room, terms_from(out, first));
}

struct gkl_joint_shapes {
  averager sites;
  const double *mean, *frequency;
  double *eta;
  gkl_joint_terms middle, above, below;
};

const gkl_joint_shapes *gkl_find_joint_shapes(gkl_context *context, const gkl_chosen_sites *sites,
                                              const double *mean, const double *loadings,
                                              double *pull) {
  const gkl_joint_run *run = &sites->joint;
  const size_t count = run->response.count, predictors = run->rows / count;
  gkl_joint_shapes *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_joint_shapes){new_averager(context, run, mean + run->first, loadings + run->first,
                                          sites->size, 1, sites->count),
                             mean + run->first,
                             sites->frequency + run->first,
                             gkl_doubles(context, run->rows, 1),
                             new_terms(context, predictors, count),
                             new_terms(context, predictors, count),
                             new_terms(context, predictors, count)};
  const gkl_joint_likelihood *likelihood = &self->sites.likelihood;
  average(&self->sites, self->mean, self->middle);
  for (size_t first = 0; first < count; first += GKL_SITE_BLOCK)
    likelihood->family->at(likelihood, block_from(run->response, first), self->mean + first,
                           terms_from(self->below, first));
  for (size_t i = 0; i < run->rows; i++)
    pull[i] = 2 * self->frequency[i] * (self->middle.slope[i] - self->below.slope[i]);
  return self;
}

void gkl_add_joint_shapes(const gkl_joint_shapes *self, double *change, double *skewness,
                          double *kurtosis) {
  const size_t count = self->sites.run->response.count, predictors = self->sites.likelihood.count;
  for (int side = -1; side <= 1; side += 2) {
    for (size_t i = 0; i < count * predictors; i++)
      self->eta[i] = self->mean[i] + side * STEP * change[i];
    average(&self->sites, self->eta, side > 0 ? self->above : self->below);
  }
  double fourth = 0;
  for (size_t a = 0; a < predictors; a++)
    for (size_t b = 0; b <= a; b++)
      for (size_t i = 0; i < count; i++)
        fourth += (a == b ? 1 : 2) * self->frequency[i] * change[i + a * count] *
                  change[i + b * count] * self->middle.curvature[i + gkl_pair_at(a, b) * count];
  for (size_t i = 0; i < count * predictors; i++) {
    const double up = self->above.slope[i], down = self->below.slope[i];
    const double third =
        self->frequency[i] * (up + down - 2 * self->middle.slope[i]) / (STEP * STEP);
    fourth += self->frequency[i] * change[i] * (up - down) / (2 * STEP);
    *skewness += third * change[i];
    change[i] = third;
  }
  *kurtosis += 6 * fourth / (STEP * STEP);
}

/* The sites' parabolas sum to level + slope' u - u' curvature u / 2. */
struct gkl_joint_target {
  gkl_joint_likelihood likelihood;
  gkl_response response;
  size_t dimension;
  const double *mean, *frequency;
  double *loadings; /* a column for each predictor of each site in turn */
  double level, *slope, *curvature;
};

const gkl_joint_target *gkl_new_joint_target(gkl_context *context, const gkl_chosen_sites *sites,
                                             const double *mean, const double *loadings,
                                             size_t dimension) {
  const gkl_joint_run *run = &sites->joint;
  const size_t count = run->response.count, predictors = run->rows / count;
  gkl_joint_target *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_joint_target){gkl_joint_likelihood_of(run->block),
                             run->response,
                             dimension,
                             mean + run->first,
                             sites->frequency + run->first,
                             gkl_doubles(context, dimension, run->rows),
                             0,
                             gkl_zeros(context, dimension, 1),
                             gkl_doubles(context, dimension, dimension)};
  self->likelihood.softness = NULL;
  loadings += run->first * dimension;
  const gkl_mark mark = gkl_mark_now(context);
  const gkl_joint_terms terms = new_terms(context, predictors, count);
  const averager gaussian =
      new_averager(context, run, self->mean, loadings, dimension, dimension, 1);
  average(&gaussian, self->mean, terms);
  double *bent = gkl_zeros(context, dimension, run->rows);
  for (size_t i = 0; i < count; i++) {
    self->level += self->frequency[i] * terms.value[i];
    for (size_t a = 0; a < predictors; a++) {
      const double *own = loadings + (i + a * count) * dimension;
      memcpy(self->loadings + (i * predictors + a) * dimension, own, dimension * sizeof *own);
      gkl_axpy(dimension, self->frequency[i] * terms.slope[i + a * count], own, self->slope);
      for (size_t b = 0; b < predictors; b++) {
        const size_t pair = a > b ? gkl_pair_at(a, b) : gkl_pair_at(b, a);
        gkl_axpy(dimension, self->frequency[i] * terms.curvature[i + pair * count], own,
                 bent + (i + b * count) * dimension);
      }
    }
  }
  gkl_gemm('N', 'T', dimension, dimension, run->rows, 1, bent, dimension, loadings, dimension, 0,
           self->curvature, dimension);
  for (size_t j = 0; j < dimension; j++) self->level += 0.5 * self->curvature[j + j * dimension];
  gkl_release(context, mark);
  return self;
}

GKL_CLONES static void subtract_parabola(const gkl_joint_target *self, size_t count,
                                         const double *u, size_t stride, double *bent,
                                         double *log_weight) {
  const size_t dimension = self->dimension;
  gkl_gemm('N', 'N', count, dimension, dimension, 0.5, u, stride, self->curvature, dimension, 0,
           bent, GKL_SITE_BLOCK);
  for (size_t i = 0; i < count; i++) log_weight[i] -= self->level;
  for (size_t j = 0; j < dimension; j++)
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      log_weight[i] -= u[i + j * stride] * (self->slope[j] - bent[i + j * GKL_SITE_BLOCK]);
}

/* `eta` comes in as the changes from the site's mean. */
GKL_CLONES static void add_site(const gkl_joint_target *self, size_t site, size_t count,
                                double *eta, double *log_weight) {
  _Alignas(64) double y[GKL_SITE_BLOCK], weights[GKL_SITE_BLOCK], value[GKL_SITE_BLOCK];
  gkl_censoring censoring[GKL_SITE_BLOCK];
  const gkl_response all = self->response;
  gkl_fill(y, count, all.y[site]);
  if (all.weights) gkl_fill(weights, count, all.weights[site]);
  for (size_t i = 0; all.censoring && i < count; i++) censoring[i] = all.censoring[site];
  for (size_t a = 0; a < self->likelihood.count; a++) {
    const double mean = self->mean[site + a * all.count];
#pragma omp simd
    for (size_t i = 0; i < count; i++) eta[i + a * GKL_SITE_BLOCK] += mean;
  }
  self->likelihood.family->at(
      &self->likelihood,
      (gkl_response){count, y, all.weights ? weights : NULL, all.censoring ? censoring : NULL}, eta,
      (gkl_joint_terms){GKL_SITE_BLOCK, .value = value, .period = 1});
#pragma omp simd
  for (size_t i = 0; i < count; i++) log_weight[i] += self->frequency[site] * value[i];
}

void gkl_add_joint_departure(const gkl_joint_target *self, size_t count, const double *u,
                             size_t stride, double *log_weight) {
  _Static_assert((int)GKL_MOST_DIRECTIONS <= (int)TILE_COLUMNS,
                 "the tile holds a point's parabola");
  _Alignas(64) double tile[TILE_COLUMNS * GKL_SITE_BLOCK];
  const size_t predictors = self->likelihood.count, most = TILE_COLUMNS / predictors;
  subtract_parabola(self, count, u, stride, tile, log_weight);
  for (size_t first = 0; first < self->response.count; first += most) {
    const size_t left = self->response.count - first, sites = left < most ? left : most;
    gkl_gemm('N', 'N', count, sites * predictors, self->dimension, 1, u, stride,
             self->loadings + first * predictors * self->dimension, self->dimension, 0, tile,
             GKL_SITE_BLOCK);
    for (size_t s = 0; s < sites; s++)
      add_site(self, first + s, count, tile + s * predictors * GKL_SITE_BLOCK, log_weight);
  }
}
