/* The derivatives are differences of the site rules, in steps set by each marginal's sd. */
#include "audit/sensitivity_sites.h"
#include "base/simd.h"

#include <string.h>

enum { ROWS = GKL_PANEL_ROWS, MOST_NEWTON_STEPS = 50 };
/* Round values near eps^(1/4) = 1.2e-4, where a second difference balances truncation against
 * rounding. A forward difference errs by about its step, far below the 1% that is asked. */
static const double EXPECTED_STEP = 5e-4, POINT_STEP = 2e-4, FORWARD_STEP = 2e-4, SETTLED = 1e-4;
/* Round safeguards for Newton's method: its step, the share of the precision that a site may start
 * with, and the share of the cavity that one step may use up. */
static const double LONGEST_STEP = 0.25, MOST_FIRST_SHARE = 0.99, TO_BOUNDARY = 0.9;

typedef struct {
  const gkl_likelihood *likelihood;
  gkl_response rows;
  const double *mean, *variance, *frequency;
  double sd[ROWS];
} marginals;

static void apply_rule(const marginals *at, bool is_point, double shift, double *slope,
                       double *curvature) {
  double mean[ROWS], value[ROWS];
  for (size_t i = 0; i < at->rows.count; i++) mean[i] = at->mean[i] + shift * at->sd[i];
  const gkl_site_terms out = {value, slope, curvature};
  if (is_point)
    gkl_site_at(at->likelihood, at->rows, mean, out);
  else
    gkl_site_expected(at->likelihood, at->rows, mean, at->variance, out);
}

/* An expectation under a normal obeys the heat equation, d / d variance = d^2 / d mean^2 / 2. */
static void difference_rule(const marginals *at, bool is_point, gkl_site_response *out) {
  double slope[ROWS], above[ROWS], below[ROWS];
  const double step = is_point ? POINT_STEP : EXPECTED_STEP;
  apply_rule(at, is_point, 0, out->slope, out->curvature);
  apply_rule(at, is_point, step, slope, above);
  apply_rule(at, is_point, -step, slope, below);
  for (size_t i = 0; i < at->rows.count; i++) {
    const double per_step = 1 / (step * at->sd[i]);
    out->curvature_by_mean[i] = 0.5 * per_step * (above[i] - below[i]);
    if (is_point) continue;
    out->slope_by_variance[i] = -0.5 * out->curvature_by_mean[i];
    out->curvature_by_variance[i] =
        0.5 * per_step * per_step * (above[i] - 2 * out->curvature[i] + below[i]);
  }
}

/* Natural parameters in units of the marginal, whose own are then 0 and 1. */
typedef struct {
  double shift[ROWS], precision[ROWS];
} parabolas;

/* EP's update, from the cavity that `site` leaves, once a nudge is added to that. */
static void update_sites(const marginals *at, const double *power, const parabolas *site,
                         double shift_nudge, double precision_nudge, parabolas *next) {
  const size_t count = at->rows.count;
  if (count == 0) return;
  double mean[ROWS], variance[ROWS], offset[ROWS], value[ROWS];
  for (size_t i = 0; i < count; i++) {
    const double widening = 1 / (1 - site->precision[i] + precision_nudge);
    offset[i] = at->sd[i] * (shift_nudge - site->shift[i]) * widening;
    mean[i] = at->mean[i] + offset[i];
    variance[i] = at->sd[i] * at->sd[i] * widening;
  }
  gkl_tilt_rows(at->likelihood, at->rows, mean, variance, power,
                (gkl_site_terms){value, next->shift, next->precision});
  for (size_t i = 0; i < count; i++) {
    const double slope = next->shift[i], curvature = next->precision[i];
    next->shift[i] = at->sd[i] * (slope + curvature * (offset[i] + variance[i] * slope));
    next->precision[i] = at->sd[i] * at->sd[i] * curvature;
  }
}

/* A fit keeps no parabolas, so Newton's method finds them again, site by site. With J the
 * update's Jacobian in the cavity, a site answers its marginal by (I + J)^-1 J. */
static void tilted_response(const marginals *at, const double *power, gkl_site_response *out) {
  const size_t count = at->rows.count;
  parabolas site, next = {{0}, {0}}, by_shift, by_precision;
  update_sites(at, power, &next, 0, 0, &site);
  for (size_t i = 0; i < count; i++)
    site.precision[i] = gkl_min(site.precision[i], MOST_FIRST_SHARE);
  double change = INFINITY;
  for (int step = 0; step < MOST_NEWTON_STEPS && change > SETTLED; step++) {
    update_sites(at, power, &site, 0, 0, &next);
    update_sites(at, power, &site, FORWARD_STEP, 0, &by_shift);
    update_sites(at, power, &site, 0, FORWARD_STEP, &by_precision);
    change = 0;
    for (size_t i = 0; i < count; i++) {
      /* A row that counts for nothing may lie where it has no cavity. */
      if (at->frequency && at->frequency[i] == 0) continue;
      const double a = (by_shift.shift[i] - next.shift[i]) / FORWARD_STEP;
      const double b = (by_precision.shift[i] - next.shift[i]) / FORWARD_STEP;
      const double c = (by_shift.precision[i] - next.precision[i]) / FORWARD_STEP;
      const double d = (by_precision.precision[i] - next.precision[i]) / FORWARD_STEP;
      const double cross = a * d - b * c, inverse = 1 / (1 + a + d + cross);
      const double shift_gap = next.shift[i] - site.shift[i];
      const double precision_gap = next.precision[i] - site.precision[i];
      const double rise = inverse * ((1 + a) * precision_gap - c * shift_gap);
      const double move = inverse * ((1 + d) * shift_gap - b * precision_gap);
      const double room = TO_BOUNDARY * gkl_max(1 - site.precision[i] - GKL_LEAST_CAVITY_SHARE, 0);
      const double taken = gkl_min(rise, room);
      const double wanted = rise > room ? (shift_gap - b * taken) / (1 + a) : move;
      const double damping =
          gkl_min(1, LONGEST_STEP * (1 + fabs(site.shift[i])) / hypot(wanted, taken));
      site.shift[i] += damping * wanted;
      site.precision[i] += damping * taken;
      change = gkl_max(fabs(shift_gap) + fabs(taken), change);

      const double per_sd = 1 / at->sd[i], unit = per_sd * per_sd / power[i];
      out->slope[i] = site.shift[i] * per_sd / power[i];
      out->curvature[i] = site.precision[i] * unit;
      out->slope_by_mean[i] = inverse * (a + cross) * unit;
      out->curvature_by_mean[i] = inverse * c * unit * per_sd;
      out->slope_by_variance[i] = -0.5 * out->curvature_by_mean[i];
      out->curvature_by_variance[i] = -inverse * (d + cross) * unit * per_sd * per_sd;
    }
  }
  out->is_unsettled = change > SETTLED;
}

void gkl_respond(gkl_site_method method, const gkl_block *block, size_t first, size_t count,
                 const double *mean, const double *variance, gkl_site_response *out) {
  const double *frequency = block->frequency ? block->frequency + first : NULL;
  marginals at = {&block->likelihood,
                  gkl_response_rows(block->response, first, count),
                  mean,
                  variance,
                  frequency,
                  {0}};
  double power[ROWS];
  for (size_t i = 0; i < count; i++) {
    at.sd[i] = variance[i] > 0 ? sqrt(variance[i]) : 1;
    power[i] = gkl_cavity_power(method.power, frequency, i);
  }
  memset(out, 0, sizeof *out);
  if (method.method == GKL_METHOD_EP)
    tilted_response(&at, power, out);
  else
    difference_rule(&at, method.method == GKL_METHOD_LAPLACE, out);
  double *const all[] = {out->slope,
                         out->curvature,
                         out->slope_by_mean,
                         out->slope_by_variance,
                         out->curvature_by_mean,
                         out->curvature_by_variance};
  for (size_t k = 0; frequency && k < sizeof all / sizeof *all; k++)
    for (size_t i = 0; i < count; i++) all[k][i] = frequency[i] > 0 ? frequency[i] * all[k][i] : 0;
}
