/* Leave-one-out for sites with several predictors. A row's cavity is its marginal q over its
 * parabola t, so its density there is E_q exp(f - t) / E_q exp(-t). The first is a cubature of a
 * nearly constant function, and the second has a closed form. */
#include "linalg/blas.h"
#include "predict/joint_points.h"
#include "predict/predictors.h"
#include "special/log_sum.h"

enum { RUN = GKL_SITE_BLOCK };
/* exp(f) varies faster than f, so it takes the rule of a row this much wider. */
static const double WIDENING = 2;

/* One site under one node. With eta = mean + L z, its parabola is slope' z - z' curvature z / 2. */
typedef struct {
  size_t predictors, row;
  gkl_joint_likelihood exact;
  gkl_response response;
  const gkl_cubature_rule *rule;
  double *lower, *slope, *curvature, *scratch, *shift;
  gkl_log_sum kept, left_out;
} site;

static void whiten_parabola(site *self, gkl_joint_marginals marginals, gkl_joint_terms terms,
                            size_t i, double removed) {
  const size_t size = self->predictors;
  gkl_factor_row(size, marginals, i, 1, self->scratch);
  for (size_t a = 0; a < size; a++) {
    self->slope[a] = removed * terms.slope[i + a * RUN];
    for (size_t b = 0; b < size; b++) {
      const size_t pair = a > b ? gkl_pair_at(a, b) : gkl_pair_at(b, a);
      self->lower[a + b * size] = b <= a ? self->scratch[pair] : 0;
      self->curvature[a + b * size] = removed * terms.curvature[i + pair * RUN];
    }
  }
  gkl_trmm('L', 'T', size, 1, self->lower, size, self->slope, size);
  gkl_trmm('L', 'T', size, size, self->lower, size, self->curvature, size);
  gkl_trmm('R', 'N', size, size, self->lower, size, self->curvature, size);
}

/* Leaves the Cholesky factor of the cavity's precision in `scratch`. If the row supplies nearly all
 * the precision of some direction, only part of it is removed, and this returns false. */
static bool factor_cavity(site *self) {
  const size_t size = self->predictors;
  for (int halvings = 0;; halvings++) {
    for (size_t k = 0; k < size * size; k++)
      self->scratch[k] = (k % (size + 1) == 0) - self->curvature[k];
    bool is_proper = gkl_cholesky(size, self->scratch);
    for (size_t a = 0; is_proper && a < size; a++)
      is_proper = pow(self->scratch[a + a * size], 2) > 1 - GKL_MOST_LEVERAGE;
    if (is_proper) return halvings == 0;
    const double factor = halvings < 60 ? 0.5 : 0;
    for (size_t k = 0; k < size * size; k++)
      self->curvature[k] = gkl_times(factor, self->curvature[k]);
    for (size_t a = 0; a < size; a++) self->slope[a] = gkl_times(factor, self->slope[a]);
  }
}

static void add_points(void *data, size_t first, size_t count, const double *eta) {
  site *self = data;
  const gkl_cubature_rule *rule = self->rule;
  _Alignas(64) double value[RUN], parabola[RUN] = {0};
  gkl_copies room;
  gkl_quantity_at(&self->exact, GKL_OF_LOG_LIK,
                  gkl_copies_of_row(self->response, self->row, count, &room), eta, value);
  for (size_t a = 0; a < self->predictors; a++)
    for (size_t b = 0; b <= a; b++) {
      const double *x = rule->node + first + a * rule->count,
                   *z = rule->node + first + b * rule->count;
      const double slope = a == b ? self->slope[a] : 0;
      const double bend = (a == b ? 0.5 : 1) * self->curvature[a + b * self->predictors];
#pragma omp simd
      for (size_t i = 0; i < count; i++) parabola[i] += x[i] * (slope - bend * z[i]);
    }
  for (size_t i = 0; i < count; i++) {
    gkl_add_exp(&self->kept, rule->weight[first + i], value[i]);
    gkl_add_exp(&self->left_out, rule->weight[first + i], value[i] - parabola[i]);
  }
}

static gkl_cavity find_cavity(site *self, const gkl_run_marginals *run, size_t i, size_t node) {
  const size_t size = self->predictors;
  gkl_cavity found = {.mean = run->node[node].mean[i]};
  for (size_t a = 0; a < size; a++) found.leverage += self->curvature[a + a * size];
  const bool is_whole = factor_cavity(self);
  self->kept = self->left_out = (gkl_log_sum){0};
  const gkl_node_points points = gkl_points_of_rule(self->rule);
  gkl_visit_points(run, size, i, node, &points, add_points, self);
  gkl_trsv('N', size, self->scratch, self->slope);
  const double square = gkl_dot(size, self->slope, self->slope);
  found.kept = gkl_log_of(self->kept);
  found.left_out =
      gkl_log_of(self->left_out) + 0.5 * (gkl_log_determinant(size, self->scratch) - square);
  found.shift = is_whole ? sqrt(square) : 1e3 * GKL_MOST_CAVITY_SHIFT;
  for (size_t a = 0; a < size; a++) self->shift[a] = a == 0 ? *self->lower : 0;
  gkl_trsv('N', size, self->scratch, self->shift);
  found.mean -= gkl_dot(size, self->shift, self->slope);
  found.variance = gkl_dot(size, self->shift, self->shift);
  return found;
}

static void find_parabolas(const gkl_predictors *sites, const gkl_joint_likelihood *likelihood,
                           gkl_method method, gkl_response rows, gkl_joint_marginals marginals,
                           double *room, double *need, gkl_joint_terms terms) {
  gkl_joint_needs(likelihood, rows, marginals, room, need);
  if (method != GKL_METHOD_LAPLACE) {
    gkl_joint_expected(likelihood, &sites->cubature, rows, NULL, marginals, need, room, terms);
    return;
  }
  for (size_t a = 0; a < likelihood->count; a++)
    memcpy(room + a * RUN, marginals.mean + a * marginals.stride, rows.count * sizeof *room);
  likelihood->family->at(likelihood, rows, room, terms);
}

gkl_loo gkl_joint_loo(gkl_context *context, const gkl_posterior *posterior,
                      const gkl_joint_query *query) {
  posterior = gkl_uncorrected(posterior);
  const gkl_method method = posterior->settings.control.method;
  gkl_loo loo = gkl_new_loo(context, query->count, method, 1);
  const gkl_predictors *sites =
      gkl_new_predictors(context, posterior->layout, posterior->likelihood, &query->rows, true);
  const size_t size = sites->likelihood.count;
  double *squares = gkl_doubles(context, size * size, 5), need[RUN];
  site self = {size,
               .response = sites->response,
               .lower = squares,
               squares + size * size,
               squares + 2 * size * size,
               squares + 3 * size * size,
               squares + 4 * size * size};
  double *room = gkl_doubles(context, GKL_JOINT_ROOM(size), 1);
  double *value = gkl_doubles(context, RUN, 1 + size + gkl_pair_count(size));
  const gkl_joint_terms terms = {RUN, value, value + RUN, value + (1 + size) * RUN, 0};
  const gkl_marginals nodes = {.nodes = posterior->count,
                               posterior->weight,
                               .is_outer = gkl_outer_nodes(context, posterior)};
  gkl_cavity *cavities = gkl_alloc(context, RUN * posterior->count, sizeof *cavities);
  for (size_t i = 0; i < query->count; i++)
    loo.weights[i] = sites->frequency ? sites->frequency[i] : 1;
  for (size_t first = 0; first < query->count; first += RUN) {
    const size_t count = query->count - first < RUN ? query->count - first : RUN;
    const gkl_mark mark = gkl_mark_now(context);
    const gkl_run_marginals run =
        gkl_marginals_of_run(context, posterior, sites, NULL, first, count, true);
    for (size_t k = 0; k < posterior->count; k++) {
      self.exact = gkl_likelihood_at_node(posterior, sites, k);
      find_parabolas(sites, &self.exact, method, gkl_response_rows(sites->response, first, count),
                     run.node[k], room, need, terms);
      self.exact.softness = NULL;
      for (size_t i = 0; i < count; i++) {
        self.row = first + i;
        self.rule = gkl_rule_for(&sites->cubature.round, WIDENING * need[i]);
        const double removed = gkl_min(loo.weights[self.row], 1);
        whiten_parabola(&self, run.node[k], terms, i, removed);
        gkl_cavity *cavity = cavities + k + i * nodes.nodes;
        *cavity = find_cavity(&self, &run, i, k);
        cavity->loss = gkl_times(removed, cavity->left_out);
      }
    }
    for (size_t i = 0; i < count; i++)
      if (gkl_mix_cavities(&loo, first + i, &nodes, cavities + i * nodes.nodes).shift >
          GKL_MOST_CAVITY_SHIFT)
        loo.is_unreliable[first + i] = true;
    gkl_release(context, mark);
    gkl_progress(context, "Row %zu of %zu", first + count, query->count);
  }
  return loo;
}
