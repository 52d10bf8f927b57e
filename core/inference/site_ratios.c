#include "inference/site_ratios.h"
#include "base/threads.h"
#include "quadrature/quadrature.h"
#include "special/extremes.h"

#include <gsl/gsl_math.h>

enum { RUN = GKL_SITE_BLOCK };

/* Bounds that keep a site's logarithm within single precision, and its ratios within double. */
static const double VAST = 1e30, MOST_RISE = 300;
static const double MOST_MISSED = 0.05; /* in nats, over all the rows */
/* A sum after the first is used if it has this much of a predictor's variance, on average. */
static const double LEAST_VARIANCE = 0.03;
/* Beside slopes, a few far rows would set the whole lattice, so a loading counts only up to this
 * many times the root mean square. */
static const double OUTLYING = 1.7;
enum { MOST_LINE_NODES = 41, MOST_POINTS = 2600 };

typedef struct {
  const gkl_parabolas *parabolas;
  const gkl_nested_rule *rule;
  size_t first, count, room_size;
  double *room;
  float *ratios;
} sweep;

static void run_in_parts(sweep *self, size_t points, void (*task)(void *, size_t, int)) {
  const gkl_row_sites *sites = self->parabolas->sites;
  const int threads = sites->block->likelihood.calls_host
                          ? 1
                          : gkl_threads_for(10 * (double)(self->count * points * sites->pairs));
  const gkl_mark mark = gkl_mark_now(self->parabolas->context);
  self->room = gkl_doubles(self->parabolas->context, self->room_size, (size_t)threads);
  gkl_parallel((self->count + RUN - 1) / RUN, threads, task, self);
  gkl_release(self->parabolas->context, mark);
}

static size_t part_size(const sweep *self, size_t part) {
  return self->count - part * RUN < RUN ? self->count - part * RUN : RUN;
}

/* KL's parabola has the site's expected value, slope and curvature. */
static void find_parabolas(void *data, size_t part, int worker) {
  const sweep *self = data;
  const gkl_row_sites *sites = self->parabolas->sites;
  const gkl_joint_marginals all = self->parabolas->marginals;
  const gkl_joint_terms terms = self->parabolas->terms;
  const size_t first = part * RUN, count = part_size(self, part), stride = sites->count;
  gkl_row_sites_expected(sites, first, count,
                         (gkl_joint_marginals){stride, all.mean + first, all.covariance + first},
                         self->room + (size_t)worker * self->room_size,
                         (gkl_joint_terms){stride, terms.value + first, terms.slope + first,
                                           terms.curvature + first, 0});
  for (size_t a = 0; a < sites->predictors; a++)
    for (size_t b = 0; b <= a; b++)
      for (size_t i = first, at = gkl_pair_at(a, b) * stride; i < first + count; i++)
        terms.value[i] += (a == b ? 0.5 : 1) * terms.curvature[at + i] * all.covariance[at + i];
}

gkl_parabolas gkl_find_parabolas(gkl_context *context, const gkl_row_sites *sites,
                                 gkl_joint_marginals marginals) {
  const size_t count = sites->count;
  double *value = gkl_doubles(context, count, 1 + sites->predictors + sites->pairs);
  const gkl_parabolas self = {
      context,
      sites,
      marginals,
      {count, value, value + count, value + (1 + sites->predictors) * count, 0}};
  const size_t room_size = sites->block->predictors ? GKL_JOINT_ROOM(sites->predictors) : 1;
  run_in_parts(&(sweep){&self, .count = count, .room_size = room_size}, 16, find_parabolas);
  return self;
}

/* Writes the points of a lattice that lie within an ellipsoid, unless they are too many. */
static size_t lay_lattice(size_t sums, const double *reach, const double *spacing, double *t) {
  size_t side[GKL_MOST_SUMS], cells = 1, nodes = 0;
  for (size_t s = 0; s < sums; s++)
    cells *= side[s] = 1 + 2 * (size_t)(reach[s] / spacing[s] + 0.5);
  for (size_t cell = 0; cell < cells && nodes <= GKL_MOST_LEVEL_NODES; cell++) {
    double point[GKL_MOST_SUMS], square = 0;
    for (size_t s = 0, rest = cell; s < sums; rest /= side[s++]) {
      point[s] = spacing[s] * ((double)(rest % side[s]) - 0.5 * (double)(side[s] - 1));
      square += gsl_pow_2(point[s] / (reach[s] + 0.5 * spacing[s]));
    }
    if (square > 1) continue;
    for (size_t s = 0; s < sums && nodes < GKL_MOST_LEVEL_NODES; s++)
      t[nodes + s * GKL_MOST_LEVEL_NODES] = point[s];
    nodes++;
  }
  return nodes;
}

/* A site bends within about 1.6 of eta, and the more it does so within an sd of t, the farther the
 * prior's tail reaches on its flat side. On a normal, steps of 1.1 err by 2e-7, and of 1.4 by 1e-4.
 */
static void choose_lattice(const gkl_parabolas *parabolas, gkl_nested_rule *rule) {
  const gkl_row_sites *sites = parabolas->sites;
  const gkl_predictors *joint = sites->block->predictors;
  /* Only a multinomial has effects in every predictor. */
  const size_t moved = sites->count * (joint && joint->effects.predictor ? sites->predictors : 1);
  double widest[GKL_MOST_SUMS] = {0}, reach[GKL_MOST_SUMS], spacing[GKL_MOST_SUMS];
  const size_t offered = rule->sums;
  for (size_t s = 0; s < offered; s++) {
    const double *loading = rule->loading + s * sites->predictors * sites->count;
    double squares = 0;
    for (size_t i = 0; i < moved; i++) {
      widest[s] = gkl_max(fabs(loading[i]), widest[s]);
      squares += loading[i] * loading[i];
    }
    if (offered > 1)
      widest[s] = gkl_min(widest[s], OUTLYING * sqrt(squares / (double)sites->count));
    if (s == 0 || squares > LEAST_VARIANCE * (double)sites->count) rule->sums = s + 1;
  }
  const double longest = rule->sums > 1 ? 1.4 : 1.1;
  for (size_t s = 0; s < rule->sums; s++) {
    reach[s] = 3.8 + gkl_min(widest[s], 2.5);
    spacing[s] = gkl_max(gkl_min(1.6 / widest[s], longest), 2 * reach[s] / (MOST_LINE_NODES - 1));
  }
  double *t = gkl_doubles(parabolas->context, GKL_MOST_LEVEL_NODES, GKL_MOST_SUMS);
  while ((rule->nodes = lay_lattice(rule->sums, reach, spacing, t)) > GKL_MOST_LEVEL_NODES)
    for (size_t s = 0; s < rule->sums; s++) spacing[s] = gkl_min(1.1 * spacing[s], 1.7);
  for (size_t s = 1; s < rule->sums; s++)
    memmove(t + s * rule->nodes, t + s * GKL_MOST_LEVEL_NODES, rule->nodes * sizeof *t);
  rule->t = t;
}

static double variance_left(const gkl_parabolas *parabolas, const gkl_nested_rule *rule, size_t i,
                            size_t a) {
  const size_t count = parabolas->sites->count, run = count * parabolas->sites->predictors;
  double left = parabolas->marginals.covariance[i + gkl_pair_at(a, a) * count];
  for (size_t s = 0; s < rule->sums; s++) left -= gsl_pow_2(rule->loading[i + a * count + s * run]);
  return left;
}

/* Two nodes miss a term of about c v^2 / 12 a row, and four are the fewest that see the square of a
 * site's cubic term. */
static gkl_cubature_rule choose_line(const gkl_parabolas *parabolas, const gkl_nested_rule *rule) {
  const size_t count = parabolas->sites->count;
  double missed = 0, squares = 0;
  for (size_t i = 0; i < count; i++) {
    const double square = gsl_pow_2(variance_left(parabolas, rule, i, 0));
    missed += fabs(parabolas->terms.curvature[i]) * square / 12;
    squares += square;
  }
  const gkl_nodes *line = gkl_short_hermite_rule(missed < MOST_MISSED            ? 2
                                                 : squares < 0.5 * (double)count ? 4
                                                                                 : 8);
  return (gkl_cubature_rule){line->count, .node = line->node, .weight = line->weight};
}

/* The same measure in any units: with a logit's usual c of 0.15, c v^2 / 12 is about (c v)^2 / 2,
 * and a cubature's need is about the root of c v. */
static gkl_cubature_rule choose_cubature(const gkl_parabolas *parabolas,
                                         const gkl_nested_rule *rule) {
  const gkl_row_sites *sites = parabolas->sites;
  const gkl_predictors *joint = sites->block->predictors;
  double squares = 0;
  for (size_t i = 0; i < sites->count; i++) {
    double sum = 0;
    for (size_t a = 0; a < sites->predictors; a++)
      sum += fabs(parabolas->terms.curvature[i + gkl_pair_at(a, a) * sites->count]) *
             variance_left(parabolas, rule, i, a);
    squares += sum * sum;
  }
  const double need = squares / 2 < MOST_MISSED ? 0 : sqrt(sqrt(squares / (double)sites->count));
  const bool is_thin = need > GKL_THIN_REACH && !joint->effects.predictor;
  const gkl_ladder *ladder =
      is_thin && joint->cubature.thin.count > 0 ? &joint->cubature.thin : &joint->cubature.round;
  const gkl_cubature_rule *chosen = gkl_rule_for(ladder, need);
  while (chosen > ladder->rule && chosen->count * rule->nodes > MOST_POINTS) chosen--;
  return *chosen;
}

gkl_nested_rule gkl_choose_nested_rule(const gkl_parabolas *parabolas, size_t sums,
                                       const double *loading) {
  gkl_nested_rule rule = {sums, .loading = loading};
  choose_lattice(parabolas, &rule);
  rule.inner = parabolas->sites->block->predictors ? choose_cubature(parabolas, &rule)
                                                   : choose_line(parabolas, &rule);
  return rule;
}

/* Some sites, in runs of RUN. The terms are a value and a slope for each predictor. */
typedef struct {
  size_t first, count, predictors;
  double *lower;        /* the Cholesky factor of the predictors' covariance given t */
  double *gap, *eta;    /* at one point: from the mean, and whole */
  gkl_joint_terms site; /* there, less the parabola */
  double *top, *sums;   /* the first log ratio, and the weighted terms over it */
} part;

static size_t part_room(size_t predictors) {
  return RUN * (3 + 4 * predictors + 2 * gkl_pair_count(predictors));
}

GKL_INLINE part lay_out(size_t first, size_t count, size_t predictors, double *room) {
  part self = {first, count, predictors, .lower = room};
  self.gap = self.lower + gkl_pair_count(predictors) * RUN;
  self.eta = self.gap + predictors * RUN;
  self.top = self.eta + predictors * RUN;
  self.sums = self.top + RUN;
  double *value = self.sums + (1 + predictors) * RUN;
  self.site = (gkl_joint_terms){RUN, value, value + RUN, value + (1 + predictors) * RUN, 0};
  return self;
}

GKL_INLINE void factor_what_is_left(const sweep *at, const part *self) {
  const size_t stride = at->parabolas->sites->count, count = self->count;
  for (size_t a = 0; a < self->predictors; a++)
    for (size_t b = 0; b <= a; b++) {
      double *left = self->lower + gkl_pair_at(a, b) * RUN;
      memcpy(left, at->parabolas->marginals.covariance + gkl_pair_at(a, b) * stride + self->first,
             count * sizeof *left);
      for (size_t s = 0; s < at->rule->sums; s++) {
        const double *loading = at->rule->loading + s * self->predictors * stride + self->first;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
          left[i] -= loading[i + a * stride] * loading[i + b * stride];
      }
    }
  if (self->predictors == 1)
#pragma omp simd
    for (size_t i = 0; i < count; i++) self->lower[i] = sqrt(gkl_max(self->lower[i], 0));
  else
    for (size_t i = 0; i < count; i++)
      gkl_factor_row(self->predictors, (gkl_joint_marginals){RUN, NULL, self->lower}, i, RUN,
                     self->lower + i);
}

GKL_INLINE void place_point(const sweep *at, const part *self, size_t node, size_t point) {
  const gkl_nested_rule *rule = at->rule;
  const size_t stride = at->parabolas->sites->count, count = self->count;
  for (size_t a = 0; a < self->predictors; a++) {
    double *gap = self->gap + a * RUN;
    for (size_t b = 0; b <= a; b++) {
      const double z = rule->inner.node[point + b * rule->inner.count];
      const double *lower = self->lower + gkl_pair_at(a, b) * RUN;
#pragma omp simd
      for (size_t i = 0; i < count; i++) gap[i] = (b == 0 ? 0 : gap[i]) + lower[i] * z;
    }
    for (size_t s = 0; s < rule->sums; s++) {
      const double t = rule->t[node + s * rule->nodes];
      const double *loading = rule->loading + (s * self->predictors + a) * stride + self->first;
#pragma omp simd
      for (size_t i = 0; i < count; i++) gap[i] += loading[i] * t;
    }
    const double *mean = at->parabolas->marginals.mean + a * stride + self->first;
#pragma omp simd
    for (size_t i = 0; i < count; i++) self->eta[i + a * RUN] = mean[i] + gap[i];
  }
}

GKL_INLINE void subtract_parabola(const sweep *at, const part *self) {
  const gkl_joint_terms terms = at->parabolas->terms;
  const size_t first = self->first, count = self->count;
  double *value = self->site.value;
  for (size_t a = 0; a < self->predictors; a++) {
    const double *slope = terms.slope + a * terms.stride + first, *gap = self->gap + a * RUN;
    double *own = self->site.slope + a * RUN;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      double pull = 0;
      for (size_t b = 0; b < self->predictors; b++)
        pull += terms.curvature[(a > b ? gkl_pair_at(a, b) : gkl_pair_at(b, a)) * terms.stride +
                                first + i] *
                self->gap[i + b * RUN];
      const double level = a == 0 ? terms.value[first + i] : 0;
      value[i] = gkl_max(value[i] - level - gap[i] * (slope[i] - 0.5 * pull), -VAST);
      own[i] = gkl_clamp(own[i] - slope[i] + pull, -VAST, VAST);
    }
  }
}

GKL_INLINE void add_point(const part *self, double weight, bool is_first) {
  const size_t count = self->count;
  double *share = self->site.value;
  if (is_first) {
    memcpy(self->top, share, count * sizeof *share);
    gkl_fill(share, count, weight);
  } else {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      share[i] = weight * gkl_exp_finite(gkl_min(share[i] - self->top[i], MOST_RISE));
  }
  for (size_t k = 0; k <= self->predictors; k++)
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      self->sums[i + k * RUN] = (is_first ? 0 : self->sums[i + k * RUN]) +
                                share[i] * (k == 0 ? 1 : self->site.value[i + k * RUN]);
}

/* A rule with negative weights may leave no mass where e_n is steep, and so negligible. */
GKL_INLINE void store_node(const sweep *at, const part *self, size_t node) {
  const size_t terms = 1 + self->predictors, nodes = at->rule->nodes, count = self->count;
  double *mass = self->sums;
  for (size_t k = 1; k < terms; k++) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      self->sums[i + k * RUN] = mass[i] > 0 ? self->sums[i + k * RUN] / mass[i] : 0;
  }
#pragma omp simd
  for (size_t i = 0; i < count; i++) mass[i] = self->top[i] + gkl_log(mass[i] > 0 ? mass[i] : 1);
  float *out = at->ratios + (self->first - at->first) * terms * nodes + node;
  for (size_t i = 0; i < count; i++)
    for (size_t k = 0; k < terms; k++)
      out[(i * terms + k) * nodes] = (float)self->sums[i + k * RUN];
}

GKL_INLINE void condition(const sweep *at, part self) {
  const gkl_cubature_rule *inner = &at->rule->inner;
  factor_what_is_left(at, &self);
  for (size_t node = 0; node < at->rule->nodes; node++) {
    for (size_t k = 0; k < inner->count; k++) {
      const size_t from_middle = (k + inner->count / 2) % inner->count;
      place_point(at, &self, node, from_middle);
      gkl_row_sites_at(at->parabolas->sites, self.first, self.count, self.eta, self.site);
      subtract_parabola(at, &self);
      add_point(&self, inner->weight[from_middle], k == 0);
    }
    store_node(at, &self, node);
  }
}

/* The usual numbers of predictors are constants, so that the loops over them unroll. */
GKL_CLONES static void condition_part(void *data, size_t index, int worker) {
  const sweep *at = data;
  const size_t first = at->first + index * RUN, count = part_size(at, index);
  const size_t predictors = at->parabolas->sites->predictors;
  double *room = at->room + (size_t)worker * at->room_size;
  if (predictors == 1)
    condition(at, lay_out(first, count, 1, room));
  else if (predictors == 2)
    condition(at, lay_out(first, count, 2, room));
  else
    condition(at, lay_out(first, count, predictors, room));
}

void gkl_find_ratios(const gkl_parabolas *parabolas, const gkl_nested_rule *rule, size_t first,
                     size_t count, float *ratios) {
  sweep self = {parabolas,       rule, first, count, part_room(parabolas->sites->predictors),
                .ratios = ratios};
  run_in_parts(&self, rule->nodes * rule->inner.count, condition_part);
}
