/* The moments of cavity times site, for any smooth family.
 *
 * With g = power f', Stein's identity gives slope = E g and curvature = -Cov(eta, g) / Var(eta)
 * under the tilted distribution. Neither cancels, however weak or sharp the site. */
#include "quadrature/quadrature.h"

enum { MOST_STEPS = 200 };
enum { MASS, T, TT, G, TG, SUMS };

/* A point of high tilted density, from which t and g are measured. */
typedef struct {
  double eta, value, slope; /* of power f */
  double sd;                /* of the normal that fits there */
} peak;

typedef struct {
  const gkl_likelihood *likelihood;
  gkl_response rows;
  const double *mean, *variance;
  double power;
  gkl_smoothness smoothness;
  gkl_lanes lanes;
  peak peaks[GKL_SITE_BLOCK];
  double sums[GKL_SITE_BLOCK][SUMS];
} workspace;

/* Adds the lanes' integrals to their rows' sums, and empties the lanes. */
GKL_CLONES static void integrate_lanes(workspace *work) {
  gkl_lanes *lanes = &work->lanes;
  if (lanes->count == 0) return;
  gkl_slice slice;
  gkl_prepare_lanes(lanes, work->rows, &slice);
  double moved[GKL_LANES], gap[GKL_LANES], precision[GKL_LANES], level[GKL_LANES], tilt[GKL_LANES];
  for (size_t l = 0; l < GKL_LANES; l++) {
    const peak *top = &work->peaks[lanes->row[l]];
    moved[l] = lanes->origin[l] - top->eta;
    gap[l] = top->eta - work->mean[lanes->row[l]];
    precision[l] = 1 / work->variance[lanes->row[l]];
    level[l] = top->value;
    tilt[l] = top->slope;
  }
  const double power = work->power;
  double sums[SUMS][GKL_LANES] = {{0}};
  for (size_t first = 0; first < lanes->rule->count; first += GKL_SLICE_NODES) {
    const size_t nodes = gkl_evaluate_slice(work->likelihood, lanes, first, &slice);
    for (size_t j = 0; j < nodes; j++) {
      const double node = lanes->rule->node[first + j],
                   share = lanes->rule->plain_weight[first + j];
#pragma omp simd
      for (size_t l = 0; l < GKL_LANES; l++) {
        const size_t at = j * GKL_LANES + l;
        const double t = moved[l] + (lanes->shift[l] + lanes->scale[l] * node);
        const double rise =
            power * slice.terms.value[at] - level[l] - t * (0.5 * t + gap[l]) * precision[l];
        const double weight = share * gkl_exp_finite(gkl_min(600, rise));
        const double weighted_g = gkl_times(weight, power * slice.terms.slope[at] - tilt[l]);
        sums[MASS][l] += weight;
        sums[T][l] += weight * t;
        sums[TT][l] += weight * t * t;
        sums[G][l] += weighted_g;
        sums[TG][l] += weighted_g * t;
      }
    }
  }
  for (size_t l = 0; l < lanes->count; l++)
    for (size_t k = 0; k < SUMS; k++) work->sums[lanes->row[l]][k] += lanes->scale[l] * sums[k][l];
  lanes->count = 0;
}

/* Writes the listed rows' terms. `flaw` is how far their sums are from two identities that any
 * density satisfies: its score has mean 0, and covariance -1 with eta. */
GKL_CLONES static void finish(const workspace *work, size_t count, const size_t *rows, double *flaw,
                              gkl_site_terms out) {
  const double least = work->likelihood->log_concave ? 0 : -INFINITY;
  double sums[SUMS][GKL_SITE_BLOCK], gap[GKL_SITE_BLOCK], variance[GKL_SITE_BLOCK];
  gkl_block_terms terms;
  for (size_t k = 0; k < count; k++) {
    const peak *top = &work->peaks[rows[k]];
    for (size_t n = 0; n < SUMS; n++) sums[n][k] = work->sums[rows[k]][n];
    gap[k] = top->eta - work->mean[rows[k]];
    variance[k] = work->variance[rows[k]];
    gkl_store_terms(gkl_terms_in(&terms), k, top->value, top->slope, 0);
  }
#pragma omp simd
  for (size_t k = 0; k < count; k++) {
    const double inverse = 1 / sums[MASS][k], p = 1 / variance[k];
    const double t = sums[T][k] * inverse, g = sums[G][k] * inverse;
    const double spread = sums[TT][k] * inverse - t * t, covariance = sums[TG][k] * inverse - t * g;
    const double by_mean = (gap[k] + t) * p, by_score = terms.slope[k] + g;
    /* Where the site changes the variance this much, the moments themselves do not cancel. */
    const bool sharp = fabs(spread * p - 1) > 0.5;
    terms.value[k] +=
        gkl_log(sums[MASS][k] * GKL_INV_SQRT_2PI * sqrt(p)) - 0.5 * gap[k] * gap[k] * p;
    terms.slope[k] = sharp ? by_mean : by_score;
    terms.curvature[k] = gkl_max(least, (sharp ? 1 - spread * p : -covariance) / spread);
    flaw[k] = fabs(by_score - by_mean) * sqrt(spread) + fabs(1 + covariance - spread * p);
  }
  for (size_t k = 0; k < count; k++)
    gkl_store_terms(out, rows[k], terms.value[k], terms.slope[k], terms.curvature[k]);
}

/* ---- Nearly normal rows: a fixed rule, centred one Newton step from the cavity's mean ---- */

/* Integrates the listed rows, and keeps in the list those that fail. The first try is a
 * Gauss-Hermite rule for the peak. The second has equal steps, as fine as the peak needs, over the
 * cavity's whole width: it suits a skewed distribution. */
static size_t try_rules(workspace *work, size_t count, size_t *rows, bool second_try,
                        gkl_site_terms out) {
  const double margin = 1.2 / work->smoothness.width;
  size_t chosen[GKL_SITE_BLOCK], sorted[GKL_SITE_BLOCK], tried = 0, left = 0;
  double need[GKL_SITE_BLOCK], sd[GKL_SITE_BLOCK], flaw[GKL_SITE_BLOCK];
  for (size_t k = 0; k < count; k++) {
    const size_t i = rows[k];
    sd[i] = second_try ? sqrt(work->variance[i]) : work->peaks[i].sd;
    need[tried] = second_try ? gkl_max(1.1 * GKL_HERMITE_REACH,
                                       sd[i] * gkl_max(margin, 0.4 / work->peaks[i].sd))
                             : margin * sd[i];
    if (need[tried] <= (second_try ? GKL_TRAPEZOID_REACH : GKL_HERMITE_REACH))
      chosen[tried++] = i;
    else
      rows[left++] = i;
  }
  if (tried == 0) return left;
  const gkl_nodes *rules[GKL_SITE_BLOCK];
  gkl_sort_by_rule(tried, chosen, need, sorted, rules);
  for (size_t k = 0; k < tried; k++) {
    const size_t i = sorted[k];
    gkl_fill(work->sums[i], SUMS, 0);
    if (gkl_add_lane(&work->lanes, rules[k], i, work->peaks[i].eta, 0, sd[i]))
      integrate_lanes(work);
  }
  integrate_lanes(work);
  finish(work, tried, sorted, flaw, out);
  for (size_t k = 0; k < tried; k++)
    if (!(flaw[k] < 1e-9)) {
      out.curvature[sorted[k]] = NAN;
      rows[left++] = sorted[k];
    }
  return left;
}

GKL_CLONES static void try_near_the_mean(workspace *work, const gkl_taylor *taylor,
                                         double most_variance, gkl_site_terms out) {
  const double power = work->power, *variance = work->variance;
  double eta[GKL_SITE_BLOCK], sd[GKL_SITE_BLOCK];
  gkl_block_terms terms;
#pragma omp simd
  for (size_t i = 0; i < work->rows.count; i++) {
    const double v = variance[i] * power;
    eta[i] = work->mean[i] + v * taylor->term[1][i] / (1 - 2 * v * taylor->term[2][i]);
  }
  work->likelihood->family->at(work->likelihood, work->rows, eta, gkl_terms_in(&terms));
#pragma omp simd
  for (size_t i = 0; i < work->rows.count; i++)
    sd[i] = sqrt(variance[i] / (1 + variance[i] * power * terms.curvature[i]));
  size_t rows[GKL_SITE_BLOCK], kept = 0;
  const size_t count = gkl_list_unserved(work->rows.count, out.curvature, rows);
  for (size_t k = 0; k < count; k++) {
    const size_t i = rows[k];
    const double curvature = power * terms.curvature[i], gain = variance[i] * curvature;
    work->peaks[i] = (peak){eta[i], power * terms.value[i], power * terms.slope[i], sd[i]};
    if (sd[i] < 1e-6 * work->smoothness.width && fabs(gain) < 1e-3 &&
        fabs(eta[i] - work->mean[i]) < 1e-3 * work->smoothness.width) {
      /* Differences of f' would be rounding error, and Laplace's method is exact. */
      const double scaled_slope = power * taylor->term[1][i] * sd[i];
      gkl_store_terms(
          out, i, power * taylor->term[0][i] + 0.5 * (scaled_slope * scaled_slope - log1p(gain)),
          work->peaks[i].slope, curvature);
    } else if (sd[i] > 0 && variance[i] <= most_variance) {
      rows[kept++] = i;
    }
  }
  try_rules(work, try_rules(work, kept, rows, false, out), rows, true, out);
}

/* ---- Other rows: panels graded towards the modes and the site's landmarks ---- */

/* Climbs from `eta` by Newton's method inside a bracket, which is halved on the scale
 * asinh((eta - singularity) / width) whenever Newton's steps leave it or stop shrinking. */
static peak climb(const workspace *work, size_t row, double eta, double low, double high,
                  double singularity) {
  const double mean = work->mean[row], precision = 1 / work->variance[row];
  const double power = work->power, width = work->smoothness.width;
  const gkl_response one = {1, work->rows.y + row, work->rows.weights + row, NULL};
  double last = INFINITY;
  for (int step = 0;; step++) {
    double value, slope, curvature;
    work->likelihood->family->at(work->likelihood, one, &eta,
                                 (gkl_site_terms){&value, &slope, &curvature});
    const double score = power * slope - (eta - mean) * precision;
    const double sharpness = precision + gkl_max(0, power * curvature);
    const double move = score / sharpness, sd = 1 / sqrt(sharpness);
    if (score > 0) low = eta;
    if (score < 0) high = eta;
    const double near = 0.2 * gkl_min(sd, gkl_max(width, 0.25 * fabs(eta - singularity)));
    if (fabs(move) < near || high - low <= 1e-15 * fabs(eta) || step == MOST_STEPS)
      return (peak){eta, power * value, power * slope, sd};
    eta += move;
    if (!(eta > low && eta < high && fabs(move) < 0.5 * last)) {
      eta = singularity + width * sinh(0.5 * (asinh((low - singularity) / width) +
                                              asinh((high - singularity) / width)));
      if (!(eta > low && eta < high)) eta = 0.5 * (low + high);
    }
    last = fabs(move);
  }
}

static double height(const workspace *work, size_t row, peak top) {
  const double gap = top.eta - work->mean[row];
  return top.value - 0.5 * gap * gap / work->variance[row];
}

static void add_panels(workspace *work, size_t row) {
  const gkl_likelihood *likelihood = work->likelihood;
  const gkl_landmarks marks =
      likelihood->family->landmarks(likelihood, work->rows.y[row], work->rows.weights[row]);
  const double mean = work->mean[row], sd = sqrt(work->variance[row]);
  const double width = work->smoothness.width;
  /* Every mode lies between the cavity's mean and the site's peak. A site with no peak is flat
   * within 1500 units of its singularity, or too gentle to move the mode by ten sds. */
  const double flat = 1500 * gkl_max(1, width) + 10 * sd;
  const double low = gkl_min(mean, marks.singularity) - flat,
               high = gkl_max(mean, marks.singularity) + flat;
  peak top = climb(work, row, mean, low, high, marks.singularity), other = top;
  if (!likelihood->log_concave) {
    other = climb(work, row, marks.decay_start, low, high, marks.singularity);
    /* From a flat peak Newton's step can leap over the mode, so climb from where f is steep too. */
    if (marks.singularity != marks.decay_start) {
      const peak third = climb(work, row, marks.singularity, low, high, marks.singularity);
      const bool is_new = fabs(third.eta - top.eta) > top.sd;
      const bool has_other = fabs(other.eta - top.eta) > top.sd;
      if (is_new && (!has_other || height(work, row, third) > height(work, row, other)))
        other = third;
    }
    if (height(work, row, other) > height(work, row, top)) {
      const peak lower = top;
      top = other;
      other = lower;
    }
    if (height(work, row, other) < height(work, row, top) - 100) other = top;
  }
  work->peaks[row] = top;
  gkl_fill(work->sums[row], SUMS, 0);

  const double reach = GKL_NORMAL_REACH * sd;
  double from = gkl_min(top.eta, other.eta) - reach, to = gkl_max(top.eta, other.eta) + reach;
  const bool in_reach = fabs(marks.singularity - top.eta) < GKL_NORMAL_END * sd;
  if (in_reach) {
    from = gkl_min(from, marks.singularity - 4 * sd);
    to = gkl_max(to, marks.singularity + 4 * sd);
  }
  const double origin = in_reach && top.sd > width ? marks.singularity : top.eta;
  gkl_refinement refinements[4 + GKL_MOST_BREAKS] = {
      {top.eta - origin, 4 * top.sd},
      {other.eta - origin, 4 * other.sd},
      {marks.singularity - origin, width},
      {marks.decay_start - origin, marks.decay_width}};
  double edges[GKL_MOST_PANELS + 1], places[GKL_MOST_BREAKS];
  const size_t breaks = gkl_breaks_of(likelihood, work->rows, row, places);
  for (size_t k = 0; k < breaks; k++)
    refinements[4 + k] = (gkl_refinement){places[k] - origin, width};
  const size_t panels =
      gkl_broken_panels(refinements, 4, breaks, from - origin, to - origin, edges);
  for (size_t k = 0; k < panels; k++)
    if (gkl_add_lane(&work->lanes, gkl_panel_rule(), row, origin, edges[k],
                     edges[k + 1] - edges[k]))
      integrate_lanes(work);
}

static void integrate_the_rest(workspace *work, gkl_site_terms out) {
  size_t rows[GKL_SITE_BLOCK], kept = 0;
  const size_t count = gkl_list_unserved(work->rows.count, out.curvature, rows);
  for (size_t k = 0; k < count; k++) {
    const size_t i = rows[k];
    gkl_store_terms(out, i, -INFINITY, 0, 0);
    if (!(work->variance[i] > 0 && isfinite(work->mean[i] + work->variance[i]))) continue;
    add_panels(work, i);
    rows[kept++] = i;
  }
  if (kept == 0) return;
  integrate_lanes(work);
  double flaw[GKL_SITE_BLOCK];
  finish(work, kept, rows, flaw, out);
  for (size_t k = 0; k < kept; k++)
    if (isnan(out.value[rows[k]] + out.slope[rows[k]] + out.curvature[rows[k]]))
      gkl_store_terms(out, rows[k], -INFINITY, 0, 0);
}

void gkl_tilted_by_quadrature(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *mean, const double *variance, double power,
                              gkl_site_terms out) {
  const gkl_smoothness smoothness = gkl_block_smoothness(likelihood, rows);
  /* Below this variance the tilted distribution is log-concave, with room to spare. */
  const double one_mode = 0.5 / (power * smoothness.convexity);
  const double reach = 1.5 * GKL_SERIES_REACH * smoothness.width;
  gkl_taylor taylor;
  if (likelihood->family->taylor) {
    likelihood->family->taylor(likelihood, rows, mean, &taylor);
    if (gkl_tilted_series(rows.count, &taylor, variance, gkl_min(one_mode, reach * reach), power,
                          out) == 0)
      return;
  } else { /* The other rules need only the first three terms. */
    likelihood->family->at(likelihood, rows, mean,
                           (gkl_site_terms){taylor.term[0], taylor.term[1], taylor.term[2]});
    for (size_t i = 0; i < rows.count; i++) taylor.term[2][i] *= -0.5;
    gkl_fill(out.curvature, rows.count, NAN);
  }
  workspace work = {likelihood, rows, mean, variance, power, .smoothness = smoothness};
  try_near_the_mean(&work, &taylor, one_mode, out);
  integrate_the_rest(&work, out);
}
