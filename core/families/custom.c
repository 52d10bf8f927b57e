/* A log density given as a host function f(eta, y).
 *
 * Each row is probed at Gauss-Hermite nodes, which fixes a polynomial. Where its last Hermite
 * coefficients are negligible, the polynomial stands in for f, and gives the terms at any variance
 * up to the probe's own, 0 included. Other rows go to custom_panels.c. */
#include "families/custom.h"
#include "families/counts.h"
#include "quadrature/quadrature.h"
#include "special/normal.h"

#include <float.h>

enum { NODES = 16, POINTS = NODES + 1, CHUNK_ROWS = 16384, MOST_PROBES = 10 };
/* The first probe of a narrower marginal. It suits a site of about unit scale. */
static const double USUAL_PROBE = 0.0625;

/* What turns values at the nodes into coefficients. */
typedef struct {
  const gkl_nodes *rule;
  double hermite[NODES][NODES]; /* of the orthonormal Hermite polynomials */
  double monomial[NODES][NODES];
} transforms;

static transforms transform;

/* The tables are filled at first use, which is always on the calling thread. */
static void fill_transforms(void) {
  const gkl_nodes *rule = transform.rule = gkl_hermite_rule_16();
  double powers[NODES][NODES] = {{1}, {0, 1}};
  for (size_t j = 0; j < NODES; j++) {
    transform.hermite[0][j] = rule->weight[j];
    transform.hermite[1][j] = rule->weight[j] * rule->node[j];
  }
  for (size_t k = 2; k < NODES; k++) {
    const double down = sqrt((double)k - 1), up = 1 / sqrt((double)k);
    for (size_t j = 0; j < NODES; j++) {
      transform.hermite[k][j] =
          up * (rule->node[j] * transform.hermite[k - 1][j] - down * transform.hermite[k - 2][j]);
      powers[k][j] = up * ((j > 0 ? powers[k - 1][j - 1] : 0) - down * powers[k - 2][j]);
    }
  }
  for (size_t k = 0; k <= GKL_TAYLOR_DEGREE; k++)
    for (size_t n = 0; n <= k; n++)
      for (size_t j = 0; j < NODES; j++)
        transform.monomial[n][j] += powers[k][n] * transform.hermite[k][j];
}

GKL_INLINE double coefficient(size_t k, const double *values) {
  return fabs(gkl_short_dot(NODES, transform.hermite[k], values));
}

typedef struct {
  double at_mean, rise[NODES]; /* f(mean), and f - f(mean) at the nodes of the best probe */
  double sd, error; /* of that probe: its width, and the size of what its polynomial misses */
  double next_sd;
  bool resolved;
} probe;

/* Keeps the new probe if it is the best so far, and chooses the next: narrower if f has detail that
 * this one missed, and wider if f hardly moved. Returns whether another is worth making. */
GKL_CLONES static bool judge(probe *best, const double *values, double marginal_sd) {
  probe now = {.at_mean = values[NODES], .sd = best->next_sd};
  for (size_t j = 0; j < NODES; j++) now.rise[j] = values[j] - now.at_mean;
  const double tail = coefficient(NODES - 1, now.rise) + coefficient(NODES - 2, now.rise);
  const double first = coefficient(1, now.rise), second = coefficient(2, now.rise);
  const double third = coefficient(3, now.rise);
  const double rounding = DBL_EPSILON * (fabs(now.at_mean) + first);
  now.resolved = tail < INFINITY && tail <= 1e-7 * (second + third) + 1e-14 + 20 * rounding;
  now.error = tail + rounding;
  const double growth = now.sd / best->sd;
  if (growth > 1 && !(now.resolved && now.error < best->error * growth * growth)) return false;
  if (growth < 1 && now.error < gkl_min(1e-6, 1e-4 * (first + second)) &&
      now.error > 4 * best->error * growth) {
    /* Detail would have shrunk with the probe: this is the function's own rounding error. */
    best->resolved = true;
    return false;
  }
  *best = now;
  if (!now.resolved) {
    best->next_sd = gkl_max(marginal_sd, now.sd / 16);
    return now.sd > marginal_sd;
  }
  best->next_sd = now.sd * 64;
  return growth >= 1 && first < 0.01 && now.error > 1e-8 * second &&
         (growth > 1 || third < 1e-3 * second + 10 * now.error);
}

static probe *probe_rows(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                         const double *variance) {
  gkl_context *context = likelihood->context;
  size_t count = rows.count;
  if (!transform.rule) fill_transforms();
  probe *probes = gkl_alloc(context, count, sizeof *probes);
  const gkl_mark mark = gkl_mark_now(context);
  size_t *open = gkl_alloc(context, count, sizeof *open);
  double *eta = gkl_doubles(context, count, POINTS), *ys = gkl_doubles(context, count, POINTS);
  double *values = gkl_doubles(context, count, POINTS);
  double *trials = rows.weights ? gkl_doubles(context, count, POINTS) : NULL;
  for (size_t i = 0; i < count; i++) {
    const double sd = gkl_max(sqrt(variance[i]), gkl_max(USUAL_PROBE, 1e-7 * fabs(mean[i])));
    probes[i] = (probe){.sd = sd, .next_sd = sd};
    open[i] = i;
  }
  for (int round = 0; round < MOST_PROBES && count > 0; round++) {
    for (size_t k = 0; k < count; k++) {
      const size_t i = open[k];
      for (size_t j = 0; j < NODES; j++)
        eta[k * POINTS + j] = mean[i] + probes[i].next_sd * transform.rule->node[j];
      eta[k * POINTS + NODES] = mean[i];
      gkl_fill(ys + k * POINTS, POINTS, rows.y[i]);
      if (trials) gkl_fill(trials + k * POINTS, POINTS, rows.weights[i]);
    }
    gkl_call_log_density(likelihood, count * POINTS, eta, ys, trials, values);
    size_t left = 0;
    for (size_t k = 0; k < count; k++)
      if (judge(&probes[open[k]], values + k * POINTS, sqrt(variance[open[k]])))
        open[left++] = open[k];
    count = left;
  }
  gkl_release(context, mark);
  return probes;
}

/* The terms of one block, from its polynomials. */
GKL_CLONES static void by_series(size_t count, const probe *probes, const double *variance,
                                 double power, gkl_site_terms out) {
  gkl_taylor taylor;
  double share[GKL_SITE_BLOCK];
  for (size_t i = 0; i < count; i++) {
    for (size_t k = 0; k <= GKL_TAYLOR_DEGREE; k++)
      taylor.term[k][i] = gkl_short_dot(NODES, transform.monomial[k], probes[i].rise);
    taylor.term[0][i] = probes[i].at_mean + (variance[i] > 0 ? taylor.term[0][i] : 0);
    share[i] = variance[i] / (probes[i].sd * probes[i].sd);
  }
  if (power > 0)
    gkl_tilted_series(count, &taylor, share, INFINITY, power, out);
  else
    gkl_expected_series(count, &taylor, share, INFINITY, out);
  for (size_t i = 0; i < count; i++) {
    out.slope[i] /= probes[i].sd;
    out.curvature[i] /= probes[i].sd * probes[i].sd;
  }
}

/* The tilted moments from the probe's own nodes, if those resolve exp(power f) too. */
GKL_CLONES static bool by_nodes(const probe *own, double power, size_t i, gkl_site_terms out) {
  double site[NODES];
#pragma omp simd
  for (size_t j = 0; j < NODES; j++)
    site[j] = exp(gkl_max(-300, gkl_min(300, power * own->rise[j])));
  const double mass = gkl_short_dot(NODES, transform.hermite[0], site);
  const double tail = coefficient(NODES - 1, site) + coefficient(NODES - 2, site);
  if (!(tail < 1e-6 * mass && mass > 0.1)) return false;
  const double centre = gkl_short_dot(NODES, transform.hermite[1], site) / mass;
  const double shrinkage =
      centre * centre - sqrt(2) * gkl_short_dot(NODES, transform.hermite[2], site) / mass;
  gkl_store_terms(out, i, power * own->at_mean + log(mass), centre / own->sd,
                  shrinkage / ((1 - shrinkage) * own->sd * own->sd));
  return true;
}

static size_t at_most(size_t count, size_t most) { return count < most ? count : most; }

static void chunk_terms(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                        const double *variance, double power, gkl_site_terms out) {
  const size_t count = rows.count;
  const probe *probes = probe_rows(likelihood, rows, mean, variance);
  for (size_t first = 0; first < count; first += GKL_SITE_BLOCK)
    by_series(at_most(count - first, GKL_SITE_BLOCK), probes + first, variance + first, power,
              gkl_terms_from(out, first));
  size_t *hard = gkl_alloc(likelihood->context, count, sizeof *hard), hard_count = 0;
  for (size_t i = 0; i < count; i++) {
    const double sd = sqrt(variance[i]);
    /* If the probes ran out before reaching the marginal, the last is the best there is. */
    const bool usable = probes[i].resolved || sd < probes[i].sd;
    if (usable && !isnan(out.curvature[i])) continue;
    if (usable && power > 0 && sd == probes[i].sd && by_nodes(&probes[i], power, i, out)) continue;
    if (sd > 0)
      hard[hard_count++] = i;
    else
      gkl_store_terms(out, i, (power > 0 ? power : 1) * probes[i].at_mean, 0, 0);
  }
  gkl_custom_by_panels(likelihood, hard_count, hard, rows, mean, variance, power, out);
}

/* `variance` is NULL for zeros. A power of 0 asks for the expectations. */
static void terms(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                  const double *variance, double power, gkl_site_terms out) {
  rows.weights = gkl_trials(likelihood, rows);
  for (size_t first = 0; first < rows.count; first += CHUNK_ROWS) {
    const gkl_mark mark = gkl_mark_now(likelihood->context);
    const size_t count = at_most(rows.count - first, CHUNK_ROWS);
    chunk_terms(
        likelihood,
        (gkl_response){count, rows.y + first, rows.weights ? rows.weights + first : NULL, NULL},
        mean + first, variance ? variance + first : gkl_zeros(likelihood->context, count, 1), power,
        gkl_terms_from(out, first));
    gkl_release(likelihood->context, mark);
  }
}

static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
               gkl_site_terms out) {
  const size_t chunk = (size_t)CHUNK_ROWS * POINTS;
  rows.weights = gkl_trials(likelihood, rows);
  if (out.slope)
    terms(likelihood, rows, eta, NULL, 0, out);
  else
    for (size_t first = 0; first < rows.count; first += chunk)
      gkl_call_log_density(likelihood, at_most(rows.count - first, chunk), eta + first,
                           rows.y + first, rows.weights ? rows.weights + first : NULL,
                           out.value + first);
}

static void expected(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                     const double *variance, gkl_site_terms out) {
  terms(likelihood, rows, mean, variance, 0, out);
}

static void constants(const gkl_likelihood *likelihood, gkl_response rows, double *out) {
  if (likelihood->has_trials && !likelihood->callbacks->takes_trials)
    gkl_binomial_constants(likelihood, rows, out);
  else
    gkl_fill(out, rows.count, 0);
}

/* Tries what a log link would need, then twice that, and then, only while f keeps rising, y itself.
 * With trials it tries multiples of the log odds. The curvature is taken over a tenth of a unit, so
 * that a kink gives a moderate one. */
static void start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                  double *curvature) {
  gkl_context *context = likelihood->context;
  const gkl_mark mark = gkl_mark_now(context);
  double *tried = gkl_doubles(context, rows.count, 3), *value = tried + rows.count,
         *best = value + rows.count;
  gkl_fill(eta, rows.count, 0);
  at(likelihood, rows, eta, (gkl_site_terms){best, NULL, NULL});
  for (int step = 1; step <= 3; step++) {
    for (size_t i = 0; i < rows.count; i++) {
      const double y = rows.y[i], unit = y == 0 ? -0.7 : copysign(log1p(fabs(y)), y);
      if (gkl_trials(likelihood, rows))
        tried[i] = 0.5 * step * log((y + 0.5) / (rows.weights[i] - y + 0.5));
      else
        tried[i] = step < 3 ? step * unit : eta[i] == 2 * unit ? y : eta[i];
    }
    at(likelihood, rows, tried, (gkl_site_terms){value, NULL, NULL});
    for (size_t i = 0; i < rows.count; i++)
      if (value[i] > best[i]) {
        best[i] = value[i];
        eta[i] = tried[i];
      }
  }
  gkl_fill(tried, rows.count, 0.01);
  expected(likelihood, rows, eta, tried, (gkl_site_terms){value, best, curvature});
  for (size_t i = 0; i < rows.count; i++)
    if (!(curvature[i] > 0)) curvature[i] = 1;
  gkl_release(context, mark);
}

static void inverse_link(const gkl_likelihood *likelihood, size_t count, const double *eta,
                         double *mu) {
  if (!gkl_has_response_scale(likelihood))
    gkl_fail(likelihood->context, GKL_UNSUPPORTED, "type",
             "This custom family has no response scale. Ask for the `type` \"link\", or fit again "
             "with the inverse link as `linkinv`.");
  if (count > 0) likelihood->callbacks->inverse_link(likelihood->callbacks, count, eta, mu);
}

/* Equal steps out to 8 sds. They integrate a logistic curve to 1e-7 while the sd is below 5. */
enum { MOMENT_NODES = 65 };
static const double MOMENT_STEP = 0.25;

static void response_moments(const gkl_likelihood *likelihood, size_t count, const double *mean,
                             const double *variance, double *response_mean,
                             double *response_variance) {
  gkl_context *context = likelihood->context;
  const gkl_mark mark = gkl_mark_now(context);
  double *values = gkl_doubles(context, MOMENT_NODES, count), weight[MOMENT_NODES];
  for (size_t k = 0; k < MOMENT_NODES; k++) {
    const double z = MOMENT_STEP * ((double)k - 0.5 * (MOMENT_NODES - 1));
    weight[k] = MOMENT_STEP * gkl_normal_pdf(z);
    for (size_t i = 0; i < count; i++)
      values[k + i * MOMENT_NODES] = mean[i] + z * sqrt(variance[i]);
  }
  inverse_link(likelihood, MOMENT_NODES * count, values, values);
  for (size_t i = 0; i < count; i++) {
    const double *at = values + i * MOMENT_NODES, middle = at[MOMENT_NODES / 2];
    double first = 0, second = 0;
    for (size_t k = 0; k < MOMENT_NODES; k++) {
      first += weight[k] * (at[k] - middle);
      second += weight[k] * (at[k] - middle) * (at[k] - middle);
    }
    response_mean[i] = isinf(middle) ? middle : middle + first;
    if (response_variance)
      response_variance[i] = isfinite(second) ? gkl_max(0, second - first * first) : INFINITY;
  }
  gkl_release(context, mark);
}

const gkl_family gkl_custom_family = {
    .traits = {.name = "custom", .scales = {.least_sd = 0.5}, .calls_host = true},
    .at = at,
    .expected = expected,
    .tilted = terms,
    .constants = constants,
    .start = start,
    .link = &(const gkl_link){inverse_link, response_moments, NULL, NAN}};
