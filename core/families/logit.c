/* y ~ Binomial(trials, 1 / (1 + exp(-eta))). */
#include "families/counts.h"
#include "families/exponential.h"
#include "families/logistic.h"
#include "quadrature/quadrature.h"

GKL_CLONES static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                          gkl_site_terms out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    gkl_logistic_terms(eta[i], rows.y[i], rows.weights[i] - rows.y[i], i, out);
}

GKL_CLONES static void taylor(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *eta, gkl_taylor *out) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    gkl_logistic_taylor(eta[i], rows.y[i], rows.weights[i] - rows.y[i], i, out);
}

/* Takes the nodes x - t and x + t together. With r = exp(-|x|) and u = exp(-t), their terms 1 +
 * odds multiply to (1 + r u)(u + r) / u, so the pair needs one exp and one log. */
GKL_CLONES static void by_nodes(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *x, const double *sd, const gkl_nodes *rule,
                                gkl_site_terms out) {
  (void)likelihood;
  _Alignas(64) double odds[GKL_SITE_BLOCK], factor[GKL_SITE_BLOCK];
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    odds[i] = gkl_exp_finite(-fabs(x[i]));
    gkl_store_terms(out, i, 0, 0, 0);
  }
  for (size_t j = 0; j < rule->count / 2; j++) {
    const double node = rule->node[j], weight = rule->weight[j];
#pragma omp simd
    for (size_t i = 0; i < rows.count; i++) factor[i] = gkl_exp_finite(sd[i] * node);
#pragma omp simd
    for (size_t i = 0; i < rows.count; i++) {
      const double r = odds[i], u = factor[i], low = 1 + r * u, high = u + r;
      const double shared = 1 / (u * low * high), p_low = shared * u * high;
      const double q_low = r * u * p_low, q_high = shared * u * low * r,
                   p_high = shared * u * low * u;
      factor[i] = r * (high + shared * low * high);
      out.slope[i] += weight * (q_low + q_high);
      out.curvature[i] += weight * (p_low * q_low + p_high * q_high);
    }
#pragma omp simd
    for (size_t i = 0; i < rows.count; i++) out.value[i] += weight * gkl_log1p(factor[i]);
  }
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double total = rows.weights[i], a = rows.y[i], b = total - a,
                 smaller = total * out.slope[i];
    gkl_store_terms(out, i, -total * out.value[i] - (x[i] > 0 ? b : a) * fabs(x[i]),
                    x[i] > 0 ? smaller - b : a - smaller, total * out.curvature[i]);
  }
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double trials) {
  (void)likelihood;
  return (gkl_landmarks){0, log((y + 0.5) / (trials - y + 0.5)), GKL_EXPONENTIAL_WIDTH};
}

GKL_CLONES static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                             double *curvature) {
  (void)likelihood;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double p = gkl_smoothed_share(rows.y[i], rows.weights[i]);
    eta[i] = log(p / (1 - p));
    curvature[i] = gkl_max(1e-8, rows.weights[i]) * p * (1 - p);
  }
}

const gkl_family gkl_logit_family = {GKL_BINOMIAL_MEMBERS("logit"),
                                     GKL_BY_QUADRATURE(at),
                                     .start = start,
                                     .taylor = taylor,
                                     .by_nodes = by_nodes,
                                     .width = GKL_LOGISTIC_WIDTH,
                                     .landmarks = landmarks,
                                     .link = &gkl_logit_link};
