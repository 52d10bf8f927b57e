/* E f, E f' and -E f'' of joint sites. Rows that share a rule go side by side in vector lanes. */
#include "quadrature/cubature.h"

enum { LANES = 8, SLICE_DOUBLES = 8192 };
/* The rules that reach past this are judged by Stein's identity too. */
static const double JUDGED_REACH = 0.2;
/* A predictor with less of its variance than this left is a combination of those before it. */
static const double LEAST_SHARE = 1e-12;

GKL_INLINE void factor_lanes(size_t predictors, size_t lanes, size_t stride, double *lower) {
  for (size_t a = 0; a < predictors; a++)
    for (size_t b = 0; b <= a; b++) {
      double *entry = lower + gkl_pair_at(a, b) * stride, left[LANES];
      const double *pivot = lower + gkl_pair_at(b, b) * stride;
      memcpy(left, entry, lanes * sizeof *left);
      for (size_t k = 0; k < b; k++) {
#pragma omp simd
        for (size_t l = 0; l < lanes; l++)
          left[l] -= lower[l + gkl_pair_at(a, k) * stride] * lower[l + gkl_pair_at(b, k) * stride];
      }
#pragma omp simd
      for (size_t l = 0; l < lanes; l++)
        entry[l] = a == b         ? sqrt(left[l] > LEAST_SHARE * entry[l] ? fabs(left[l]) : 0)
                   : pivot[l] > 0 ? left[l] / pivot[l]
                                  : 0;
    }
}

void gkl_factor_row(size_t predictors, gkl_joint_marginals marginals, size_t row, size_t stride,
                    double *lower) {
  for (size_t k = 0; k < gkl_pair_count(predictors); k++)
    lower[k * stride] = marginals.covariance[row + k * marginals.stride];
  factor_lanes(predictors, 1, stride, lower);
}

GKL_CLONES static void find_needs(size_t predictors, size_t count, gkl_joint_marginals marginals,
                                  const double *width, double *need) {
  gkl_fill(need, count, 0);
  for (size_t a = 0; a < predictors; a++) {
    const double *variance = marginals.covariance + gkl_pair_at(a, a) * marginals.stride;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      need[i] = gkl_max(sqrt(fabs(variance[i])) / width[i + a * GKL_SITE_BLOCK], need[i]);
  }
}

static const double *find_widths(const gkl_joint_likelihood *likelihood, gkl_response rows,
                                 gkl_joint_marginals marginals, double *room) {
  double *mean = room, *width = room + likelihood->count * GKL_SITE_BLOCK;
  for (size_t a = 0; a < likelihood->count; a++)
    memcpy(mean + a * GKL_SITE_BLOCK, marginals.mean + a * marginals.stride,
           rows.count * sizeof *mean);
  likelihood->family->widths(likelihood, rows, mean, GKL_SITE_BLOCK, width);
  return width;
}

void gkl_joint_needs(const gkl_joint_likelihood *likelihood, gkl_response rows,
                     gkl_joint_marginals marginals, double *room, double *need) {
  find_needs(likelihood->count, rows.count, marginals,
             find_widths(likelihood, rows, marginals, room), need);
}

/* In a slice, node j of lane l is at j * LANES + l. The terms follow each other, and so do their
 * sums. */
typedef struct {
  const gkl_joint_likelihood *likelihood;
  size_t terms, slice_nodes;
  size_t lead; /* the predictor that has changed places with the first, in `lower` */
  double *mean, *lower, *sums, *eta;
  gkl_joint_terms slice;
  gkl_response response;
  /* E (eta - mean)' f', which by Stein's identity is -tr(curvature covariance). */
  double stein[LANES];
} workspace;

GKL_INLINE size_t predictor_at(const workspace *work, size_t place) {
  return place == 0 ? work->lead : place == work->lead ? 0 : place;
}

GKL_INLINE void place_nodes(workspace *work, const gkl_cubature_rule *rule, size_t first,
                            size_t nodes) {
  for (size_t a = 0; a < work->likelihood->count; a++)
    for (size_t j = 0; j < nodes; j++) {
      double sum[LANES];
      memcpy(sum, work->mean + predictor_at(work, a) * LANES, sizeof sum);
      for (size_t b = 0; b <= a; b++) {
        const double z = rule->node[first + j + b * rule->count];
        const double *lower = work->lower + gkl_pair_at(a, b) * LANES;
#pragma omp simd simdlen(LANES)
        for (size_t l = 0; l < LANES; l++) sum[l] += lower[l] * z;
      }
      memcpy(work->eta + predictor_at(work, a) * work->slice.stride + j * LANES, sum, sizeof sum);
    }
}

GKL_INLINE void add_slice(workspace *work, const double *weight, size_t nodes) {
  const size_t stride = work->slice.stride;
  for (size_t k = 0; k < work->terms; k++) {
    const double *term = work->slice.value + k * stride;
    double sum[LANES];
    memcpy(sum, work->sums + k * LANES, sizeof sum);
    for (size_t j = 0; j < nodes; j++)
#pragma omp simd simdlen(LANES)
      for (size_t l = 0; l < LANES; l++) sum[l] += weight[j] * term[j * LANES + l];
    memcpy(work->sums + k * LANES, sum, sizeof sum);
  }
}

GKL_INLINE void add_stein(workspace *work, const double *weight, size_t nodes) {
  const size_t stride = work->slice.stride;
  for (size_t a = 0; a < work->likelihood->count; a++)
    for (size_t j = 0; j < nodes; j++) {
      const double *eta = work->eta + a * stride + j * LANES, *mean = work->mean + a * LANES;
      const double *slope = work->slice.slope + a * stride + j * LANES;
#pragma omp simd
      for (size_t l = 0; l < LANES; l++)
        work->stein[l] += weight[j] * (eta[l] - mean[l]) * slope[l];
    }
}

/* Spare lanes repeat the first row. */
GKL_INLINE void load_lanes(workspace *work, gkl_response rows, gkl_joint_marginals marginals,
                           const size_t *row, size_t nodes) {
  const size_t predictors = work->likelihood->count;
  for (size_t a = 0; a < predictors; a++)
    for (size_t l = 0; l < LANES; l++)
      work->mean[a * LANES + l] = marginals.mean[row[l] + a * marginals.stride];
  for (size_t a = 0; a < predictors; a++)
    for (size_t b = 0; b <= a; b++) {
      const size_t one = predictor_at(work, a), other = predictor_at(work, b);
      const size_t pair = one > other ? gkl_pair_at(one, other) : gkl_pair_at(other, one);
      for (size_t l = 0; l < LANES; l++)
        work->lower[gkl_pair_at(a, b) * LANES + l] =
            marginals.covariance[row[l] + pair * marginals.stride];
    }
  factor_lanes(predictors, LANES, LANES, work->lower);
  double *y = (double *)work->response.y, *weights = (double *)work->response.weights;
  for (size_t l = 0; l < LANES; l++) y[l] = rows.y[row[l]];
  for (size_t j = 1; j < nodes; j++) memcpy(y + j * LANES, y, LANES * sizeof *y);
  for (size_t i = 0; weights && i < nodes * LANES; i++) weights[i] = rows.weights[row[i % LANES]];
  for (size_t i = 0; rows.censoring && i < nodes * LANES; i++)
    ((gkl_censoring *)work->response.censoring)[i] = rows.censoring[row[i % LANES]];
}

GKL_CLONES static void integrate_lanes(workspace *work, const gkl_cubature_rule *rule,
                                       gkl_response rows, gkl_joint_marginals marginals,
                                       const size_t *row, bool with_stein) {
  load_lanes(work, rows, marginals, row,
             rule->count < work->slice_nodes ? rule->count : work->slice_nodes);
  memset(work->sums, 0, work->terms * LANES * sizeof(double));
  memset(work->stein, 0, sizeof work->stein);
  for (size_t first = 0; first < rule->count; first += work->slice_nodes) {
    const size_t left = rule->count - first;
    const size_t nodes = left < work->slice_nodes ? left : work->slice_nodes;
    place_nodes(work, rule, first, nodes);
    work->response.count = nodes * LANES;
    work->likelihood->family->at(work->likelihood, work->response, work->eta, work->slice);
    add_slice(work, rule->weight + first, nodes);
    if (with_stein) add_stein(work, rule->weight + first, nodes);
  }
}

/* Returns the gap in Stein's identity. */
static double store_lane(const workspace *work, gkl_joint_marginals marginals, size_t lane,
                         size_t row, bool with_stein, gkl_joint_terms out) {
  const size_t predictors = work->likelihood->count;
  const double *slope = work->sums + LANES + lane, *curvature = slope + predictors * LANES;
  /* Under negative weights, infinite values may sum to anything. */
  out.value[row] = work->sums[lane] < INFINITY ? work->sums[lane] : -INFINITY;
  if (!out.slope) return 0;
  for (size_t a = 0; a < predictors; a++) out.slope[row + a * out.stride] = slope[a * LANES];
  for (size_t k = 0; k < gkl_pair_count(predictors); k++)
    out.curvature[row + k * out.stride] = curvature[k * LANES];
  double gap = work->stein[lane];
  for (size_t a = 0; with_stein && a < predictors; a++)
    for (size_t b = 0; b <= a; b++)
      gap += (a == b ? 1 : 2) * curvature[gkl_pair_at(a, b) * LANES] *
             marginals.covariance[row + gkl_pair_at(a, b) * marginals.stride];
  return fabs(gap);
}

/* For each row: 1 + the predictor that alone is wide, if a thin rule will do; else 0. */
static void find_kinds(const gkl_joint_likelihood *likelihood, const gkl_cubature *cubature,
                       gkl_response rows, gkl_joint_marginals marginals, const double *need,
                       double *room, size_t *kind) {
  bool has_wide = false;
  for (size_t i = 0; i < rows.count; i++) kind[i] = 0, has_wide |= need[i] > GKL_THIN_REACH;
  if (!has_wide || cubature->thin.count == 0) return;
  const double *width = find_widths(likelihood, rows, marginals, room);
  for (size_t i = 0; i < rows.count; i++) {
    size_t wide = 0;
    for (size_t a = 0; a < likelihood->count; a++)
      if (!(marginals.covariance[i + gkl_pair_at(a, a) * marginals.stride] <=
            pow(GKL_THIN_REACH * width[i + a * GKL_SITE_BLOCK], 2)))
        wide++, kind[i] = a + 1;
    if (wide > 1) kind[i] = 0;
  }
}

static const gkl_ladder *ladder_of(const gkl_cubature *cubature, size_t kind) {
  return kind > 0 ? &cubature->thin : &cubature->round;
}

/* By their kinds, and then from the widest rule to the narrowest. */
static void sort_rows(const gkl_cubature *cubature, size_t count, const double *need,
                      const size_t *kind, size_t *sorted) {
  enum { RANKS = (1 + GKL_MOST_THIN) * GKL_MOST_RULES };
  size_t place[RANKS + 1] = {0}, rank[GKL_SITE_BLOCK];
  for (size_t i = 0; i < count; i++) {
    const gkl_ladder *ladder = ladder_of(cubature, kind[i]);
    rank[i] =
        (kind[i] + 1) * GKL_MOST_RULES - 1 - (size_t)(gkl_rule_for(ladder, need[i]) - ladder->rule);
    place[rank[i] + 1]++;
  }
  for (size_t k = 1; k < RANKS; k++) place[k] += place[k - 1];
  for (size_t i = 0; i < count; i++) sorted[place[rank[i]]++] = i;
}

static workspace lay_out(const gkl_joint_likelihood *likelihood, bool with_slopes, double *room) {
  const size_t predictors = likelihood->count, pairs = gkl_pair_count(predictors);
  const size_t terms = 1 + predictors + pairs, fitting = SLICE_DOUBLES / (terms + predictors);
  const size_t nodes = (fitting < GKL_SITE_BLOCK ? fitting : GKL_SITE_BLOCK) / LANES;
  workspace work = {likelihood, with_slopes ? terms : 1, nodes, .mean = room};
  work.lower = work.mean + predictors * LANES;
  work.sums = work.lower + pairs * LANES;
  work.eta = work.sums + terms * LANES;
  const size_t stride = nodes * LANES;
  double *value = work.eta + predictors * stride;
  work.slice = (gkl_joint_terms){stride, value, with_slopes ? value + stride : NULL,
                                 with_slopes ? value + (1 + predictors) * stride : NULL, LANES};
  return work;
}

double gkl_joint_expected(const gkl_joint_likelihood *likelihood, const gkl_cubature *cubature,
                          gkl_response rows, const double *frequency, gkl_joint_marginals marginals,
                          const double *need, double *room, gkl_joint_terms out) {
  _Alignas(64) double y[GKL_SITE_BLOCK], weights[GKL_SITE_BLOCK];
  gkl_censoring censoring[GKL_SITE_BLOCK];
  workspace work = lay_out(likelihood, out.slope != NULL, room);
  work.response =
      (gkl_response){0, y, rows.weights ? weights : NULL, rows.censoring ? censoring : NULL};
  size_t sorted[GKL_SITE_BLOCK], kind[GKL_SITE_BLOCK], lanes[LANES];
  find_kinds(likelihood, cubature, rows, marginals, need, room, kind);
  sort_rows(cubature, rows.count, need, kind, sorted);
  double error = 0;
  for (size_t first = 0, used; first < rows.count; first += used) {
    const size_t widest = sorted[first];
    for (used = 0;
         used < LANES && first + used < rows.count && kind[sorted[first + used]] == kind[widest];)
      used++;
    for (size_t l = 0; l < LANES; l++) lanes[l] = l < used ? sorted[first + l] : widest;
    const gkl_cubature_rule *rule = gkl_rule_for(ladder_of(cubature, kind[widest]), need[widest]);
    const bool with_stein = out.slope && rule->reach > JUDGED_REACH;
    work.lead = kind[widest] > 0 ? kind[widest] - 1 : 0;
    integrate_lanes(&work, rule, rows, marginals, lanes, with_stein);
    for (size_t l = 0; l < used; l++) {
      const size_t row = lanes[l];
      const double gap = store_lane(&work, marginals, l, row, with_stein, out);
      const double share = gkl_min(need[row] / rule->reach, 1), square = share * share;
      error += gkl_times(frequency ? frequency[row] : 1, gap + rule->error * square * square);
    }
  }
  return error;
}
