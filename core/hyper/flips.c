#include "hyper/flips.h"
#include "base/simd.h"

#include <gsl/gsl_poly.h>
#include <stdint.h>

/* A site of a Student prior at a peak, in its own units. */
typedef struct {
  size_t site;
  double df;
  double square, other_square; /* E x^2 here, and x^2 at the other mode */
  double gain;                 /* in log mass, by the flip; -Inf if there is no other mode */
} coefficient;

typedef struct flip {
  const gkl_joint_peak *from;
  const coefficient *coefficients;
  size_t which;    /* the number of coefficients stands for all that gain */
  uint64_t key;    /* a hash of the set of coefficients that it leaves away from their priors */
  double log_mass; /* as foreseen; -Inf once it has been tried */
  struct flip *next;
} flip;

struct gkl_flips {
  gkl_context *context;
  const gkl_model *model;
  bool is_point;
  size_t count; /* of the coefficients */
  flip *queue;
};

static bool is_student_prior(const gkl_block *block) {
  return block->is_prior && !block->likelihood.log_concave;
}

gkl_flips *gkl_new_flips(gkl_context *context, const gkl_model *model, gkl_method method) {
  gkl_flips *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_flips){context, model, method == GKL_METHOD_LAPLACE, 0, NULL};
  for (size_t b = 0; b < model->block_count; b++)
    if (is_student_prior(&model->blocks[b])) self->count += model->blocks[b].design.rows;
  return self;
}

/* Laplace's estimate, at a mode x of the prior times the cavity N(centre, 1 / precision). */
static double log_mass_at(double x, double df, double centre, double precision) {
  const double total = df + x * x;
  return -0.5 *
         (precision * (x - centre) * (x - centre) + (df + 1) * log(total) +
          log(precision + gkl_max((df + 1) * (df - x * x) / (total * total), -precision / 2)));
}

/* The stationary points of that product are the roots of a cubic. */
static coefficient examine(const gkl_flips *self, const gkl_block *block, size_t k, double mean,
                           double variance) {
  const double df = block->likelihood.shape;
  coefficient at = {block->first_site + k, df, mean * mean + variance, .gain = -INFINITY};
  double value, slope, curvature, low, middle, high;
  gkl_site_expected(&block->likelihood, gkl_response_rows(block->response, k, 1), &mean,
                    &(double){self->is_point ? 0 : variance},
                    (gkl_site_terms){&value, &slope, &curvature});
  const double precision = 1 / variance - curvature, centre = mean - slope / precision;
  if (!(precision > 0) || gsl_poly_solve_cubic(-centre, df + (df + 1) / precision, -centre * df,
                                               &low, &middle, &high) < 3)
    return at;
  const bool is_low = fabs(mean - low) < fabs(mean - high);
  const double here = is_low ? low : high, other = is_low ? high : low;
  at.other_square = other * other;
  at.gain = log_mass_at(other, df, centre, precision) - log_mass_at(here, df, centre, precision);
  return at;
}

/* Fibonacci hashing, squared so that sums of keys do not collide. */
static uint64_t key_of(size_t k) {
  const uint64_t product = (k + 1) * UINT64_C(0x9E3779B97F4A7C15);
  return (product ^ product >> 32) * product;
}

static void add(gkl_flips *self, flip wanted) {
  wanted.next = self->queue;
  self->queue = gkl_alloc(self->context, 1, sizeof wanted);
  *self->queue = wanted;
}

static void strike_out(const gkl_flips *self, uint64_t key) {
  for (flip *at = self->queue; at; at = at->next)
    if (at->key == key) at->log_mass = -INFINITY;
}

static bool was_struck_out(const gkl_flips *self, uint64_t key) {
  for (const flip *at = self->queue; at; at = at->next)
    if (at->key == key && at->log_mass == -INFINITY) return true;
  return false;
}

void gkl_propose_flips(gkl_flips *self, const gkl_joint_peak *peak) {
  const gkl_model *model = self->model;
  coefficient *all = gkl_alloc(self->context, self->count, sizeof *all), *at = all;
  double *variance = gkl_doubles(self->context, model->size, 1);
  peak->fit->factor->diagonal(peak->fit->factor, variance);
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count; block++)
    for (size_t k = 0; is_student_prior(block) && k < block->design.rows; k++) {
      const size_t j = (size_t)block->design.col_index[k];
      const double unit = block->design.nonzero[k];
      *at++ = examine(self, block, k, unit * peak->fit->mean[j] + block->offset[k],
                      unit * unit * variance[j]);
    }
  uint64_t key = 0;
  for (size_t k = 0; k < self->count; k++)
    if (all[k].square > (isfinite(all[k].gain) ? all[k].other_square : 4 * all[k].df))
      key ^= key_of(k);
  strike_out(self, key);
  add(self, (flip){.key = key, .log_mass = -INFINITY});
  flip together = {peak, all, self->count, key, .log_mass = peak->log_mass};
  for (size_t k = 0; k < self->count; k++) {
    if (!isfinite(all[k].gain)) continue;
    add(self, (flip){peak, all, k, key ^ key_of(k), .log_mass = peak->log_mass + all[k].gain});
    if (all[k].gain <= 0) continue;
    together.key ^= key_of(k);
    together.log_mass += all[k].gain;
  }
  if (together.key != key) add(self, together);
}

/* A start gives a Student site the precision (df + 1) / (df + 3). These weights make that the
 * (df + 1) / (df + x^2) of iterated least squares, whose fixed point is the mode. */
static gkl_start start_of(const gkl_flips *self, const flip *chosen) {
  const double *inherited = chosen->from->start.weights;
  double *weights = gkl_doubles(self->context, self->model->site_count, 1);
  for (size_t i = 0; i < self->model->site_count; i++) weights[i] = inherited ? inherited[i] : 1;
  for (size_t k = 0; k < self->count; k++) {
    const coefficient *at = &chosen->coefficients[k];
    const bool moves = chosen->which == self->count ? at->gain > 0 : k == chosen->which;
    weights[at->site] = (at->df + 3) / (at->df + (moves ? at->other_square : at->square));
  }
  return (gkl_start){chosen->from->t, weights};
}

gkl_start gkl_next_flip(gkl_flips *self, double least_log_mass) {
  for (;;) {
    const flip *best = NULL;
    for (const flip *at = self->queue; at; at = at->next)
      if (at->log_mass > (best ? best->log_mass : least_log_mass)) best = at;
    if (!best) return (gkl_start){0, NULL};
    const bool is_new = !was_struck_out(self, best->key);
    strike_out(self, best->key);
    if (is_new) return start_of(self, best);
  }
}
