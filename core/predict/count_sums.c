/* The three count families share P(y + 1) = P(y) (ratio + growth y) / (y + 1): the binomial is a
 * negative binomial whose size is minus its trials, and the Poisson has no growth. */
#include "predict/count_sums.h"
#include "special/elementary.h"

enum { LANES = GKL_COUNT_LANES };

/* Below this log P(0) the recursion cannot start. But such a point is so narrow, for its mean, that
 * it has no mass below the given share of that mean. */
static const double LEAST_LOG_MASS = -650, EMPTY_SHARE = 0.6;

typedef struct {
  double mass[LANES], ratio[LANES], growth[LANES];
} recursion;

/* `reach` falls to the largest count for which the sums stay right. */
GKL_INLINE void start_node(const gkl_marginals *marginals, size_t node, const gkl_normal_rule *rule,
                           const gkl_count_lanes *lanes, recursion *points, double *reach) {
  const gkl_likelihood likelihood = gkl_node_likelihood(marginals, node);
  const bool is_binomial = likelihood.link_kind == GKL_LINK_BINARY;
  const bool is_poisson = !is_binomial && !likelihood.aux_name;
  const double scale = is_binomial ? 1e-15 - 1 : 1 / likelihood.aux;
  double mean[LANES], sd[LANES], size[LANES], means[GKL_MOST_POINTS * LANES];
  for (size_t l = 0; l < LANES; l++) {
    mean[l] = marginals->mean[lanes->row[l] + node * marginals->rows];
    sd[l] = marginals->variance[lanes->row[l] + node * marginals->rows];
    size[l] = is_binomial ? -lanes->trials[l] : likelihood.aux;
  }
#pragma omp simd
  for (size_t l = 0; l < LANES; l++) sd[l] = sqrt(sd[l]);
  for (size_t j = 0; j < rule->count; j++)
#pragma omp simd
    for (size_t l = 0; l < LANES; l++)
      means[l + j * LANES] = gkl_min(mean[l] + sd[l] * rule->point[j], 600);
  gkl_inverse_link(&likelihood, rule->count * LANES, means, means);
  for (size_t j = 0; j < rule->count; j++) {
    const double *mu = means + j * LANES, weight = marginals->weight[node] * rule->weight[j];
    recursion *at = points + j;
    if (is_poisson) {
#pragma omp simd
      for (size_t l = 0; l < LANES; l++)
        at->ratio[l] = mu[l], at->growth[l] = 0, at->mass[l] = -mu[l];
    } else {
#pragma omp simd
      for (size_t l = 0; l < LANES; l++) {
        const double odds = scale * mu[l], total = 1 + odds;
        at->growth[l] = odds / total;
        at->ratio[l] = size[l] * at->growth[l];
        at->mass[l] = -size[l] * gkl_log_plus(total, odds - (total - 1));
      }
    }
#pragma omp simd
    for (size_t l = 0; l < LANES; l++) {
      const double empty = gkl_min(EMPTY_SHARE * lanes->trials[l] * mu[l], reach[l]);
      const double log_mass = at->mass[l];
      reach[l] = log_mass < LEAST_LOG_MASS ? empty : reach[l];
      at->mass[l] = (log_mass < LEAST_LOG_MASS ? 0 : weight) * gkl_exp_finite(log_mass);
    }
  }
}

GKL_CLONES static void sum_counts(const gkl_marginals *marginals, const gkl_normal_rule *rule,
                                  double tail, recursion *points, gkl_count_lanes *lanes) {
  const size_t count = rule->count * marginals->nodes;
  double reach[LANES], cdf[LANES] = {0}, lower[LANES] = {0}, upper[LANES] = {0};
  for (size_t l = 0; l < LANES; l++) reach[l] = GKL_LONGEST_SUM - 1;
  for (size_t k = 0; k < marginals->nodes; k++)
    start_node(marginals, k, rule, lanes, points + k * rule->count, reach);
  /* Two counts at a time, which halves the traffic to `points`. */
  for (int done = 0, open = 1; open && done < GKL_LONGEST_SUM; done += 2) {
    const double y = done, share = 1 / (y + 1), next_share = 1 / (y + 2);
    double even[LANES] = {0}, odd[LANES] = {0};
    for (recursion *at = points; at < points + count; at++)
#pragma omp simd
      for (size_t l = 0; l < LANES; l++) {
        const double ratio = at->ratio[l] + at->growth[l] * y, next = at->mass[l] * (ratio * share);
        even[l] += at->mass[l];
        odd[l] += next;
        /* A point that has run out is dropped before it turns subnormal and slow. */
        at->mass[l] = (next < 1e-295 ? 0 : next) * ((ratio + at->growth[l]) * next_share);
      }
    double unfinished = 0;
#pragma omp simd reduction(+ : unfinished)
    for (size_t l = 0; l < LANES; l++) {
      const double first = cdf[l] + even[l];
      cdf[l] = first + odd[l];
      lower[l] += (first < tail ? 1 : 0) + (cdf[l] < tail ? 1.0 : 0);
      upper[l] += (first < lanes->top[l] ? 1 : 0) + (cdf[l] < lanes->top[l] ? 1.0 : 0);
      unfinished += cdf[l] < lanes->top[l] ? 1 : 0;
    }
    open = unfinished > 0;
  }
  for (size_t l = 0; l < LANES; l++) {
    lanes->lower[l] = lower[l];
    lanes->upper[l] = upper[l] < reach[l] ? upper[l] : NAN;
  }
}

void gkl_sum_counts(const gkl_marginals *marginals, const gkl_normal_rule *rule, double tail,
                    double *room, gkl_count_lanes *lanes) {
  sum_counts(marginals, rule, tail, (recursion *)room, lanes);
}
