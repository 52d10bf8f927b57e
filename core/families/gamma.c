/* y ~ Gamma with mean exp(eta) and shape aux times its weight. f is minus half the scaled deviance.
 */
#include "families/censored.h"
#include "families/counts.h"
#include "families/exponential.h"
#include "families/incomplete.h"
#include "families/stirling.h"
#include "quadrature/quadrature.h"

GKL_CLONES static void expected(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *mean, const double *variance, gkl_site_terms out) {
  const double shape = likelihood->aux;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    gkl_exponential_terms(gkl_log(rows.y[i]) - mean[i], variance[i], shape * rows.weights[i], -1, i,
                          out);
}

GKL_CLONES static void taylor(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *eta, gkl_taylor *out) {
  const double shape = likelihood->aux;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    gkl_exponential_taylor(gkl_log(rows.y[i]) - eta[i], shape * rows.weights[i], -1, i, out);
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double weight) {
  return (gkl_landmarks){log(y), log(y) + gkl_min(0, log(likelihood->aux * weight)),
                         GKL_EXPONENTIAL_WIDTH};
}

GKL_INLINE double shape_constant(double shape) {
  return 0.5 * gkl_log(shape) - GKL_LOG_SQRT_2PI - gkl_stirling_remainder(shape);
}

GKL_CLONES static void constants(const gkl_likelihood *likelihood, gkl_response rows, double *out) {
  const double shape = likelihood->aux;
  if (rows.weights == gkl_block_of_ones()) {
    gkl_fill(out, rows.count, shape_constant(shape));
  } else {
#pragma omp simd
    for (size_t i = 0; i < rows.count; i++) out[i] = shape_constant(shape * rows.weights[i]);
  }
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) out[i] -= gkl_log(rows.y[i]);
}

GKL_CLONES static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                             double *curvature) {
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    eta[i] = gkl_log(rows.y[i]);
    curvature[i] = likelihood->aux * rows.weights[i];
  }
}

/* f is proportional to the shape, and log(shape) = -2 log(spread). */
GKL_CLONES static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows,
                                     const double *mean, const double *variance, double *first,
                                     double *second) {
  gkl_block_terms terms;
  expected(likelihood, rows, mean, variance, gkl_terms_in(&terms));
  const size_t shapes = rows.weights == gkl_block_of_ones() ? 1 : rows.count;
#pragma omp simd
  for (size_t i = 0; i < shapes; i++) {
    const double shape = likelihood->aux * rows.weights[i];
    const gkl_stirling_terms remainder = gkl_stirling_slopes(shape);
    first[i] = 2 * shape * remainder.first - 1;
    second[i] = -4 * shape * (remainder.first + shape * remainder.second);
  }
  gkl_fill(first + shapes, rows.count - shapes, first[0]);
  gkl_fill(second + shapes, rows.count - shapes, second[0]);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    first[i] -= 2 * terms.value[i];
    second[i] += 4 * terms.value[i];
  }
}

static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  (void)trials;
  return gkl_gamma_draw(random, likelihood->aux, mu);
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  return gkl_gamma_cdf(y / mu * likelihood->aux, likelihood->aux, false);
}

static gkl_noise noise(const gkl_likelihood *likelihood) {
  return (gkl_noise){.dispersion = 1 / likelihood->aux, .square = 1};
}

static double deviance(const gkl_likelihood *likelihood, double y, double mu) {
  (void)likelihood;
  return gkl_poisson_deviance(1, y / mu);
}

static void tail_at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                    gkl_site_terms out) {
  for (size_t i = 0; i < rows.count; i++) {
    const gkl_log_mass tail = gkl_log_gamma_tail(
        likelihood->aux * rows.weights[i], log(rows.y[i]) - eta[i], likelihood->tail_side > 0);
    gkl_store_terms(out, i, tail.value, -tail.slope, tail.curvature);
  }
}

/* The cloglog's width at a shape of 1, and the probit's at a large one. */
static gkl_smoothness tail_smoothness(const gkl_likelihood *likelihood, double y, double weight) {
  (void)y;
  return (gkl_smoothness){.width = 2.4 / sqrt(3 + likelihood->aux * weight)};
}

static gkl_landmarks tail_landmarks(const gkl_likelihood *likelihood, double y, double weight) {
  const double step = landmarks(likelihood, y, weight).decay_start;
  return (gkl_landmarks){step, step, tail_smoothness(likelihood, y, weight).width};
}

static const gkl_family tail_family = {
    GKL_BY_QUADRATURE(tail_at), .row_smoothness = tail_smoothness, .landmarks = tail_landmarks};

static const char NO_INVERSE_LINK[] =
    "The gamma family's usual `link`, the inverse, needs a positive linear predictor, which a "
    "Gaussian posterior cannot promise. Ask for the log link: Gamma(\"log\") in R, or 'link', "
    "'log' "
    "in Octave.";

const gkl_family gkl_gamma_family = {.traits = {.name = "gamma",
                                                .link = "log",
                                                .aux_name = "shape",
                                                .scales = {.is_log_rate = true,
                                                           .is_bounded = true,
                                                           .least_sd = 0.5,
                                                           .least_spread = 1e-6},
                                                .can_separate = true,
                                                .log_concave = true,
                                                .has_precisions = true,
                                                .spread_power = -2},
                                     .exponential_sign = -1,
                                     .usual_link = "inverse",
                                     .usual_link_refusal = NO_INVERSE_LINK,
                                     .support = {0, INFINITY, "positive"},
                                     .at = gkl_at_zero_variance,
                                     .expected = expected,
                                     .tilted = gkl_tilted_by_quadrature,
                                     .constants = constants,
                                     .start = start,
                                     .spread_slopes = spread_slopes,
                                     .taylor = taylor,
                                     .width = GKL_EXPONENTIAL_WIDTH,
                                     .landmarks = landmarks,
                                     GKL_CENSORED_BY(tail_family),
                                     .draw = draw,
                                     .cdf = cdf,
                                     .noise = noise,
                                     .deviance = deviance,
                                     .link = &gkl_log_link};
