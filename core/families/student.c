/* y = eta + aux t, with t on `shape` degrees of freedom. With width = aux sqrt(df) and
 * x = (eta - y) / width, f = -(df + 1) / 2 log(1 + x^2), whose poles are at x = +-i. */
#include "families/censored.h"
#include "families/stirling.h"
#include "quadrature/quadrature.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

static double width_of(const gkl_likelihood *likelihood) {
  return likelihood->aux * sqrt(likelihood->shape);
}

/* log(1 + x^2), and the parts of 1 / (x - i). */
typedef struct {
  double log_total, real, imaginary;
} pole;

GKL_INLINE pole pole_at(double x) {
  const double held = gkl_max(-1e150, gkl_min(1e150, x)), square = held * held;
  const double inverse = 1 / (1 + square);
  return (pole){gkl_log1p(square), held * inverse, inverse};
}

GKL_CLONES static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                          gkl_site_terms out) {
  const double unit = 1 / width_of(likelihood), strength = likelihood->shape + 1;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const pole p = pole_at((eta[i] - rows.y[i]) * unit);
    gkl_store_terms(out, i, -0.5 * strength * p.log_total, -strength * unit * p.real,
                    strength * unit * unit * p.imaginary * (2 * p.imaginary - 1));
  }
}

/* Term k is (df + 1) / k times the real part of (-1 / (width (x - i)))^k. */
GKL_INLINE void series_row(double x, double unit, double strength, size_t i, gkl_taylor *out) {
  const pole p = pole_at(x);
  const double twice_real = -2 * unit * p.real, modulus = unit * unit * p.imaginary;
  double before = strength, power = 0.5 * strength * twice_real;
  out->term[0][i] = -0.5 * strength * p.log_total;
#pragma GCC unroll 16
  for (int k = 1; k <= GKL_TAYLOR_DEGREE; k++) {
    out->term[k][i] = power * (1.0 / k);
    const double next = twice_real * power - modulus * before;
    before = power;
    power = next;
  }
}

GKL_CLONES static void taylor(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *eta, gkl_taylor *out) {
  const double unit = 1 / width_of(likelihood), strength = likelihood->shape + 1;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    series_row((eta[i] - rows.y[i]) * unit, unit, strength, i, out);
}

static gkl_smoothness smoothness(const gkl_likelihood *likelihood) {
  const double width = width_of(likelihood);
  return (gkl_smoothness){0.95 * width, (likelihood->shape + 1) / (8 * width * width), 0};
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double trials) {
  (void)trials;
  return (gkl_landmarks){y, y, gkl_min(width_of(likelihood), 3 * likelihood->aux)};
}

static gkl_standard_noise standard(double df) {
  return (gkl_standard_noise){gkl_log_student_peak(df), (df + 1) / (df + 3)};
}

/* With w = 1 / (1 + x^2), the derivatives of f in log(scale) are (df + 1) (1 - w) = (y - eta) f'
 * and -2 (df + 1) w (1 - w), while f'' is a multiple of w (1 - 2w). */
GKL_CLONES static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows,
                                     const double *mean, const double *variance, double *first,
                                     double *second) {
  const double width = width_of(likelihood), strength = likelihood->shape + 1;
  gkl_block_terms terms;
  gkl_expected_by_quadrature(likelihood, rows, mean, variance, gkl_terms_in(&terms));
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double by_scale =
        (rows.y[i] - mean[i]) * terms.slope[i] + variance[i] * terms.curvature[i];
    first[i] = by_scale - 1;
    second[i] = by_scale - strength + width * width * terms.curvature[i];
  }
}

static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  (void)trials;
  return mu + likelihood->aux * gsl_ran_tdist(random, likelihood->shape);
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  return gsl_cdf_tdist_P((y - mu) / likelihood->aux, likelihood->shape);
}

static gkl_noise noise(const gkl_likelihood *likelihood) {
  const double df = likelihood->shape, inflation = df > 2 ? df / (df - 2) : INFINITY;
  return (gkl_noise){.dispersion = likelihood->aux * likelihood->aux * inflation, .constant = 1};
}

const gkl_family gkl_student_family = {.traits = {.name = "student",
                                                  .link = "identity",
                                                  .aux_name = "scale",
                                                  .shape_name = "df",
                                                  .scales = GKL_SCALES_OF_Y,
                                                  .has_precisions = true,
                                                  .spread_power = 1,
                                                  .shape = 4},
                                       .other_names = {"student_t", "t"},
                                       GKL_BY_QUADRATURE(at),
                                       .standard = standard,
                                       .spread_slopes = spread_slopes,
                                       .taylor = taylor,
                                       .smoothness = smoothness,
                                       .landmarks = landmarks,
                                       GKL_CENSORED_BY(gkl_cauchit_family),
                                       .draw = draw,
                                       .cdf = cdf,
                                       .noise = noise,
                                       .deviance = gkl_squared_error};
