/* y ~ Binomial(trials, exp(-exp(-eta))): the cloglog of the failures, at -eta. It is the increasing
 * link of R's packages; glmfit's "loglog" has eta with the other sign. */
#include "families/counts.h"

extern const gkl_family gkl_cloglog_family;

typedef struct {
  gkl_likelihood likelihood;
  gkl_response rows;
  _Alignas(64) double failures[GKL_SITE_BLOCK], eta[GKL_SITE_BLOCK];
} mirror;

GKL_CLONES static void reflect(const gkl_likelihood *likelihood, gkl_response rows,
                               const double *eta, mirror *out) {
  out->likelihood = *likelihood;
  out->likelihood.family = &gkl_cloglog_family;
  out->rows = (gkl_response){rows.count, out->failures, rows.weights, NULL};
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    out->failures[i] = rows.weights[i] - rows.y[i];
    out->eta[i] = -eta[i];
  }
}

GKL_CLONES static void negate(size_t count, double *x) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) x[i] = -x[i];
}

static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
               gkl_site_terms out) {
  mirror other;
  reflect(likelihood, rows, eta, &other);
  gkl_cloglog_family.at(&other.likelihood, other.rows, other.eta, out);
  negate(rows.count, out.slope);
}

static void expected(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                     const double *variance, gkl_site_terms out) {
  mirror other;
  reflect(likelihood, rows, mean, &other);
  gkl_cloglog_family.expected(&other.likelihood, other.rows, other.eta, variance, out);
  negate(rows.count, out.slope);
}

static void tilted(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                   const double *variance, double power, gkl_site_terms out) {
  mirror other;
  reflect(likelihood, rows, mean, &other);
  gkl_cloglog_family.tilted(&other.likelihood, other.rows, other.eta, variance, power, out);
  negate(rows.count, out.slope);
}

static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                  double *curvature) {
  mirror other;
  reflect(likelihood, rows, gkl_block_of_zeros, &other);
  gkl_cloglog_family.start(&other.likelihood, other.rows, eta, curvature);
  negate(rows.count, eta);
}

static gkl_smoothness smoothness(const gkl_likelihood *likelihood) {
  (void)likelihood;
  return (gkl_smoothness){.width = gkl_cloglog_family.width};
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double trials) {
  const gkl_landmarks other = gkl_cloglog_family.landmarks(likelihood, trials - y, trials);
  return (gkl_landmarks){-other.singularity, -other.decay_start, other.decay_width};
}

const gkl_family gkl_loglog_family = {
    GKL_BINOMIAL_MEMBERS("loglog"), .exponential_sign = -1, .at = at,
    .expected = expected,           .tilted = tilted,       .start = start,
    .smoothness = smoothness,       .landmarks = landmarks, .link = &gkl_loglog_link};
