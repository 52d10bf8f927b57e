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

GKL_CLONES static void by_nodes(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *mean, const double *sd, const gkl_nodes *rule,
                                gkl_site_terms out) {
  (void)likelihood;
  double failures[GKL_SITE_BLOCK];
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) failures[i] = rows.weights[i] - rows.y[i];
  gkl_logistic_by_nodes(rows.count, mean, sd, rows.y, failures, rule, out);
}

static gkl_smoothness smoothness(const gkl_likelihood *likelihood) {
  (void)likelihood;
  return (gkl_smoothness){.width = GKL_LOGISTIC_WIDTH};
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
                                     .at = at,
                                     .expected = gkl_expected_by_quadrature,
                                     .tilted = gkl_tilted_by_quadrature,
                                     .start = start,
                                     .taylor = taylor,
                                     .by_nodes = by_nodes,
                                     .smoothness = smoothness,
                                     .landmarks = landmarks,
                                     .inverse_link = gkl_inverse_logit,
                                     .response_moments = gkl_logit_normal_moments};
