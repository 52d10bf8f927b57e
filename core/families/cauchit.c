/* y ~ Binomial(trials, T(eta)), where T is Student's cdf on `shape` degrees of freedom. With 1 that
 * is the cauchit link. With the Student family's own, these sites are its tails. */
#include "families/counts.h"
#include "families/incomplete.h"
#include "families/stirling.h"

#include <gsl/gsl_math.h>

/* log T(-t) for t >= 0, with derivatives in -t. */
static gkl_log_mass lower_tail(double df, double log_peak, double t) {
  const double square = t * t, total = df + square;
  const double log_density = log_peak - 0.5 * (df + 1) * log1p(square / df);
  double value, hazard;
  if (df == 1) {
    const double angle = atan2(1, t);
    value = log(angle / M_PI);
    hazard = 1 / (total * angle);
  } else if (square * (df + 2) > 3 * df) {
    hazard = df * gkl_beta_fraction(df / total, df / 2, 0.5) / t;
    value = log_density - log(hazard);
  } else {
    const double density = exp(log_density),
                 tail = 0.5 - t * density / gkl_beta_fraction(square / total, 0.5, df / 2);
    value = log(tail);
    hazard = density / tail;
  }
  return (gkl_log_mass){value, hazard, hazard * (hazard - (df + 1) * t / total)};
}

static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
               gkl_site_terms out) {
  const double df = likelihood->shape, log_peak = gkl_log_student_peak(df);
  for (size_t i = 0; i < rows.count; i++) {
    const double rare = eta[i] > 0 ? rows.weights[i] - rows.y[i] : rows.y[i],
                 common = rows.weights[i] - rare;
    const gkl_log_mass tail = lower_tail(df, log_peak, gkl_min(1e100, fabs(eta[i])));
    const gkl_log_mass rest = common > 0 ? gkl_log_complement(tail) : tail;
    gkl_store_terms(out, i, rare * tail.value + common * rest.value,
                    (eta[i] > 0 ? -1 : 1) * (rare * tail.slope + common * rest.slope),
                    rare * tail.curvature + common * rest.curvature);
  }
}

/* The width joins the density's poles, at i sqrt(df), to the probit's as df grows. f'' is at most
 * about that of the log density. */
static gkl_smoothness smoothness(const gkl_likelihood *likelihood, double y, double trials) {
  (void)y;
  const double df = likelihood->shape;
  return (gkl_smoothness){1 / sqrt(1.1 / df + 0.15), trials * (df + 1) / (8 * df), 0};
}

static double peak_of(double y, double trials) {
  return tan(M_PI * (gkl_smoothed_share(y, trials) - 0.5));
}

static gkl_landmarks landmarks(const gkl_likelihood *likelihood, double y, double trials) {
  return (gkl_landmarks){0, peak_of(y, trials), smoothness(likelihood, y, trials).width};
}

/* Shares near 0 or 1 would start far out in the tails, where f is convex, so they are drawn in. */
static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                  double *curvature) {
  (void)likelihood;
  for (size_t i = 0; i < rows.count; i++) {
    eta[i] = gkl_clamp(peak_of(rows.y[i], rows.weights[i]), -10, 10);
    const double p = atan2(1, -eta[i]) / M_PI, density = 1 / (M_PI * (1 + eta[i] * eta[i]));
    curvature[i] = gkl_max(1e-8, rows.weights[i]) * density * density / (p * (1 - p));
  }
}

const gkl_family gkl_cauchit_family = {GKL_BINOMIAL_WITH("cauchit", .shape = 1),
                                       GKL_BY_QUADRATURE(at),
                                       .start = start,
                                       .row_smoothness = smoothness,
                                       .landmarks = landmarks,
                                       .link = &gkl_cauchit_link};
