/* E f, E f' and -E f'' under a normal, for any smooth family. */
#include "quadrature/quadrature.h"

typedef struct {
  const gkl_likelihood *likelihood;
  gkl_response rows;
  gkl_site_terms out;
  double width, tail_slope;
  gkl_lanes lanes;
  /* For each lane that holds a panel: the mean's offset from the origin, and 1 / sd. */
  double centre[GKL_LANES], inverse_sd[GKL_LANES];
  /* Where f'' changes sign, its parts cancel under a wide normal. Such lanes have a 1 here, and use
   * Stein's identity E f'' = E z (f' - c) / sd, where c is the limit of f' on the mean's side. */
  double by_parts[GKL_LANES], far_slope[GKL_LANES];
} workspace;

/* Adds the lanes' integrals to their rows, and empties the lanes. */
GKL_INLINE void integrate_lanes(workspace *work, bool panels) {
  gkl_lanes *lanes = &work->lanes;
  if (lanes->count == 0) return;
  gkl_slice slice;
  gkl_prepare_lanes(lanes, work->rows, &slice);
  double value[GKL_LANES] = {0}, slope[GKL_LANES] = {0}, curvature[GKL_LANES] = {0};
  for (size_t first = 0; first < lanes->rule->count; first += GKL_SLICE_NODES) {
    const size_t nodes = gkl_evaluate_slice(work->likelihood, lanes, first, &slice);
    for (size_t j = 0; j < nodes; j++) {
      const double node = lanes->rule->node[first + j], share = lanes->rule->weight[first + j];
#pragma omp simd
      for (size_t l = 0; l < GKL_LANES; l++) {
        const size_t at = j * GKL_LANES + l;
        const double g = slice.terms.slope[at];
        double weight = share, c = slice.terms.curvature[at];
        if (panels) {
          const double unit = work->inverse_sd[l];
          const double z = (lanes->shift[l] + lanes->scale[l] * node - work->centre[l]) * unit;
          weight *= gkl_gaussian_density(z) * lanes->scale[l] * unit;
          c = work->by_parts[l] > 0 ? -z * unit * (g - work->far_slope[l]) : c;
        }
        value[l] += gkl_times(weight, slice.terms.value[at]);
        slope[l] += weight * g;
        curvature[l] += weight * c;
      }
    }
  }
  for (size_t l = 0; l < lanes->count; l++) {
    work->out.value[lanes->row[l]] += value[l];
    work->out.slope[lanes->row[l]] += slope[l];
    work->out.curvature[lanes->row[l]] += curvature[l];
  }
  lanes->count = 0;
}

GKL_CLONES static void integrate_rules(workspace *work) { integrate_lanes(work, false); }
GKL_CLONES static void integrate_panels(workspace *work) { integrate_lanes(work, true); }

static double slope_at(const workspace *work, size_t row, double eta) {
  double value, slope, curvature;
  work->likelihood->family->at(
      work->likelihood, (gkl_response){1, work->rows.y + row, work->rows.weights + row, NULL}, &eta,
      (gkl_site_terms){&value, &slope, &curvature});
  return slope;
}

/* The panels reach out to the singularity even where the normal is tiny, since the slope and
 * curvature may have all their weight there. They are laid out from the singularity, to keep its
 * digits. */
static void add_panels(workspace *work, size_t row, double mean, double sd) {
  const gkl_likelihood *likelihood = work->likelihood;
  const double singularity =
      likelihood->family->landmarks(likelihood, work->rows.y[row], work->rows.weights[row])
          .singularity;
  const bool in_reach = fabs(singularity - mean) < GKL_NORMAL_END * sd;
  const double origin = in_reach ? singularity : mean, centre = mean - origin, beyond = 4 * sd;
  gkl_refinement refinements[2 + GKL_MOST_BREAKS] = {{centre, 4.5 * sd},
                                                     {singularity - origin, 1.5 * work->width}};
  double edges[GKL_MOST_PANELS + 1], places[GKL_MOST_BREAKS];
  const size_t breaks = gkl_breaks_of(likelihood, work->rows, row, places);
  for (size_t k = 0; k < breaks; k++)
    refinements[2 + k] = (gkl_refinement){places[k] - origin, 1.5 * work->width};
  /* The log of a tail can grow exponentially, which moves the integrand's peak out by about sd /
   * width. */
  const bool may_grow = likelihood->tail_side != 0 || breaks > 0;
  const double reach = sd * (GKL_NORMAL_REACH + (may_grow ? gkl_min(sd / work->width, 20) : 0));
  const size_t panels = gkl_broken_panels(refinements, 2, breaks, gkl_min(centre - reach, -beyond),
                                          gkl_max(centre + reach, beyond), edges);
  const double far_slope = isnan(work->tail_slope)
                               ? slope_at(work, row, origin + copysign(1e3, centre))
                               : copysign(work->tail_slope, -centre);
  for (size_t k = 0; k < panels; k++) {
    const size_t lane = work->lanes.count;
    work->centre[lane] = centre;
    work->inverse_sd[lane] = 1 / sd;
    work->by_parts[lane] = in_reach && (!likelihood->log_concave || likelihood->has_kink);
    work->far_slope[lane] = far_slope;
    if (gkl_add_lane(&work->lanes, gkl_panel_rule(), row, origin, edges[k],
                     edges[k + 1] - edges[k]))
      integrate_panels(work);
  }
}

/* Packs the rows that share a rule, in whole vectors, for the family's own `by_nodes`. */
static void integrate_packed(const workspace *work, size_t count, const size_t *rows,
                             const gkl_nodes *const *rules, const double *mean, const double *sd) {
  _Alignas(64) double y[GKL_SITE_BLOCK], weights[GKL_SITE_BLOCK], centre[GKL_SITE_BLOCK],
      spread[GKL_SITE_BLOCK];
  gkl_block_terms terms;
  for (size_t first = 0, size; first < count; first += size) {
    for (size = GKL_LANES; first + size < count && rules[first + size] == rules[first];)
      size += GKL_LANES;
    for (size_t k = 0; k < size; k++) {
      const size_t i = rows[first + k < count ? first + k : first];
      y[k] = work->rows.y[i];
      weights[k] = work->rows.weights[i];
      centre[k] = mean[i];
      spread[k] = sd[i];
    }
    work->likelihood->family->by_nodes(work->likelihood, (gkl_response){size, y, weights, NULL},
                                       centre, spread, rules[first], gkl_terms_in(&terms));
    for (size_t k = 0; k < size && first + k < count; k++)
      gkl_store_terms(work->out, rows[first + k], terms.value[k], terms.slope[k],
                      terms.curvature[k]);
  }
}

/* No fixed rule is accurate across a kink. */
static bool spans_kink(const workspace *work, size_t row, double mean, double sd) {
  double places[GKL_MOST_BREAKS];
  const size_t breaks =
      work->likelihood->has_kink ? gkl_breaks_of(work->likelihood, work->rows, row, places) : 0;
  for (size_t k = 0; k < breaks; k++)
    if (fabs(places[k] - mean) < GKL_NORMAL_REACH * sd) return true;
  return false;
}

static void integrate_the_rest(workspace *work, const double *mean, const double *variance) {
  size_t rows[GKL_SITE_BLOCK], sorted[GKL_SITE_BLOCK], narrow = 0;
  double need[GKL_SITE_BLOCK], sd[GKL_SITE_BLOCK];
  const size_t count = gkl_list_unserved(work->rows.count, work->out.curvature, rows);
  const double inverse_width = 1 / work->width;
  for (size_t k = 0; k < count; k++) {
    const size_t i = rows[k];
    sd[i] = sqrt(variance[i]);
    need[narrow] = sd[i] * inverse_width;
    gkl_store_terms(work->out, i, 0, 0, 0);
    if (!isfinite(mean[i] + sd[i]))
      work->out.value[i] = -INFINITY;
    else if (need[narrow] <= GKL_TRAPEZOID_REACH && !spans_kink(work, i, mean[i], sd[i]))
      rows[narrow++] = i;
    else
      add_panels(work, i, mean[i], sd[i]);
  }
  integrate_panels(work);
  const gkl_nodes *rules[GKL_SITE_BLOCK];
  gkl_sort_by_rule(narrow, rows, need, sorted, rules);
  if (work->likelihood->family->by_nodes) {
    integrate_packed(work, narrow, sorted, rules, mean, sd);
    return;
  }
  for (size_t k = 0; k < narrow; k++)
    if (gkl_add_lane(&work->lanes, rules[k], sorted[k], mean[sorted[k]], 0, sd[sorted[k]]))
      integrate_rules(work);
  integrate_rules(work);
}

/* Serves all the rows that it can in place, by the series or the smallest rule, whichever leaves
 * less to do. Gives the others a NaN curvature, and returns 0 if it knows that there are none. */
GKL_CLONES static size_t serve_narrow_rows(const gkl_likelihood *likelihood, gkl_response rows,
                                           const double *mean, const double *variance, double width,
                                           gkl_site_terms out) {
  const double series_most = pow(GKL_SERIES_REACH * width, 2),
               rule_most = pow(GKL_SMALLEST_RULE_REACH * width, 2);
  size_t for_series = 0, for_rule = 0;
#pragma omp simd reduction(+ : for_series, for_rule)
  for (size_t i = 0; i < rows.count; i++) {
    for_series += variance[i] <= series_most;
    for_rule += variance[i] <= rule_most;
  }
  if (likelihood->family->by_nodes && 3 * (for_rule - for_series) > rows.count) {
    double sd[GKL_SITE_BLOCK];
#pragma omp simd
    for (size_t i = 0; i < rows.count; i++) sd[i] = sqrt(gkl_min(variance[i], rule_most));
    likelihood->family->by_nodes(likelihood, rows, mean, sd, gkl_smallest_rule(), out);
#pragma omp simd
    for (size_t i = 0; i < rows.count; i++)
      out.curvature[i] =
          (variance[i] <= rule_most) & (fabs(mean[i]) < INFINITY) ? out.curvature[i] : NAN;
    return rows.count;
  }
  if (for_series == 0 || !likelihood->family->taylor) {
    gkl_fill(out.curvature, rows.count, NAN);
    return rows.count;
  }
  gkl_taylor taylor;
  likelihood->family->taylor(likelihood, rows, mean, &taylor);
  return gkl_expected_series(rows.count, &taylor, variance, series_most, out);
}

void gkl_expected_by_quadrature(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *mean, const double *variance, gkl_site_terms out) {
  const gkl_smoothness smoothness = gkl_block_smoothness(likelihood, rows);
  if (serve_narrow_rows(likelihood, rows, mean, variance, smoothness.width, out) == 0) return;
  workspace work = {likelihood, rows, out, smoothness.width, .tail_slope = smoothness.tail_slope};
  integrate_the_rest(&work, mean, variance);
}
