/* The site rules of any smooth family. Each row takes the cheapest of three methods that is
 * accurate for it: a series in the variance, a fixed rule for the normal, or Gauss-Legendre panels
 * that are graded towards the places where the integrand changes quickly. */
#ifndef GKL_QUADRATURE_QUADRATURE_H
#define GKL_QUADRATURE_QUADRATURE_H

#include "sites/family.h"

gkl_expected_rule gkl_expected_by_quadrature;
gkl_tilted_rule gkl_tilted_by_quadrature;

/* The three rules of a family that has no closed form. */
#define GKL_BY_QUADRATURE(point_rule)                                                              \
  .at = (point_rule), .expected = gkl_expected_by_quadrature, .tilted = gkl_tilted_by_quadrature

GKL_INLINE gkl_smoothness gkl_smoothness_of(const gkl_likelihood *likelihood) {
  const gkl_family *family = likelihood->family;
  return family->smoothness ? family->smoothness(likelihood)
                            : (gkl_smoothness){.width = family->width};
}

/* What holds for all of these rows. */
GKL_INLINE gkl_smoothness gkl_block_smoothness(const gkl_likelihood *likelihood,
                                               gkl_response rows) {
  if (!likelihood->family->row_smoothness) return gkl_smoothness_of(likelihood);
  gkl_smoothness all = {INFINITY, 0, 0};
  for (size_t i = 0; i < rows.count; i++) {
    const gkl_smoothness row =
        likelihood->family->row_smoothness(likelihood, rows.y[i], rows.weights[i]);
    all = (gkl_smoothness){gkl_min(all.width, row.width), gkl_max(all.convexity, row.convexity),
                           row.tail_slope};
  }
  return all;
}

GKL_INLINE size_t gkl_breaks_of(const gkl_likelihood *likelihood, gkl_response rows, size_t row,
                                double places[GKL_MOST_BREAKS]) {
  const gkl_family *family = likelihood->family;
  return family->breaks ? family->breaks(likelihood, rows.y[row], rows.weights[row], places) : 0;
}

/* ---- Series (series.c) ---- */

/* The series serve while sd / width is below this; their error is then under 1e-9. */
#define GKL_SERIES_REACH 0.073

/* Both give a NaN curvature to the rows that they cannot serve, and return their number. */
size_t gkl_expected_series(size_t count, const gkl_taylor *taylor, const double *variance,
                           double most_variance, gkl_site_terms out);
size_t gkl_tilted_series(size_t count, const gkl_taylor *taylor, const double *variance,
                         double most_variance, double power, gkl_site_terms out);

/* ---- Nodes (nodes.c) ---- */

enum { GKL_LANES = 8, GKL_PANEL_NODES = 16, GKL_MOST_RULE_NODES = 128, GKL_MOST_PANELS = 200 };

/* The normal density is negligible this many sds out, and underflows at the second distance. */
#define GKL_NORMAL_REACH 9.0
#define GKL_NORMAL_END 38.0

typedef struct gkl_nodes {
  size_t count;
  double node[GKL_MOST_RULE_NODES], weight[GKL_MOST_RULE_NODES];
  double plain_weight[GKL_MOST_RULE_NODES]; /* for an integrand that includes the density */
} gkl_nodes;

/* Up to this sd / width the rules for N(0, 1) are Gauss-Hermite, and then trapezoid rules. */
#define GKL_SMALLEST_RULE_REACH 0.118
#define GKL_HERMITE_REACH 0.315
#define GKL_TRAPEZOID_REACH 1.65

/* Orders rows from the widest to the narrowest, so that neighbours can share a rule, and gives each
 * the smallest rule for N(0, 1) that suits it. `need` is sd / width, at most the trapezoid's reach.
 */
void gkl_sort_by_rule(size_t count, const size_t *rows, const double *need, size_t *sorted,
                      const gkl_nodes **rules);
const gkl_nodes *gkl_smallest_rule(void);
const gkl_nodes *gkl_hermite_rule_16(void);
enum { GKL_LONGEST_SHORT_RULE = 8 };
const gkl_nodes *gkl_short_hermite_rule(size_t count);
/* GKL_PANEL_NODES nodes on [0, 1]. */
const gkl_nodes *gkl_panel_rule(void);

/* Panels near `place` are at most `length` long, and grow in proportion to their distance. */
typedef struct {
  double place, length;
} gkl_refinement;

/* Writes the edges of panels that cover [from, to], and returns the number of panels. A panel ends
 * at each of the `breaks` refinements that follow the first `count`. */
size_t gkl_broken_panels(const gkl_refinement *refinements, size_t count, size_t breaks,
                         double from, double to, double edges[GKL_MOST_PANELS + 1]);

/* Several integrals that share a rule, side by side in vector lanes. Each belongs to a row, and has
 * its nodes at eta = origin + shift + scale * node. */
typedef struct {
  _Alignas(64) double origin[GKL_LANES], shift[GKL_LANES], scale[GKL_LANES];
  size_t row[GKL_LANES], count;
  const gkl_nodes *rule;
} gkl_lanes;

/* The first integral chooses the rule. Returns whether the lanes are now full. */
GKL_INLINE bool gkl_add_lane(gkl_lanes *lanes, const gkl_nodes *rule, size_t row, double origin,
                             double shift, double scale) {
  const size_t at = lanes->count++;
  if (at == 0) lanes->rule = rule;
  lanes->row[at] = row;
  lanes->origin[at] = origin;
  lanes->shift[at] = shift;
  lanes->scale[at] = scale;
  return lanes->count == GKL_LANES;
}

/* The site at some of the nodes: node j of lane l is at [j * GKL_LANES + l]. */
enum { GKL_SLICE_NODES = GKL_SITE_BLOCK / GKL_LANES };
typedef struct {
  gkl_block_terms terms;
  double y[GKL_SITE_BLOCK], weights[GKL_SITE_BLOCK], eta[GKL_SITE_BLOCK];
} gkl_slice;

/* Fills the spare lanes with copies of the first, and the slice with their responses. */
GKL_INLINE void gkl_prepare_lanes(gkl_lanes *lanes, gkl_response rows, gkl_slice *slice) {
  const size_t count = lanes->count;
  while (lanes->count < GKL_LANES)
    gkl_add_lane(lanes, NULL, lanes->row[0], lanes->origin[0], lanes->shift[0], lanes->scale[0]);
  lanes->count = count;
#pragma omp simd
  for (size_t l = 0; l < GKL_LANES; l++) {
    const double y = rows.y[lanes->row[l]], weights = rows.weights[lanes->row[l]];
#pragma GCC unroll 16
    for (size_t j = 0; j < GKL_SLICE_NODES; j++) {
      slice->y[j * GKL_LANES + l] = y;
      slice->weights[j * GKL_LANES + l] = weights;
    }
  }
}

/* Evaluates the site from node `first` on, and returns how many nodes that covered. */
GKL_INLINE size_t gkl_evaluate_slice(const gkl_likelihood *likelihood, const gkl_lanes *lanes,
                                     size_t first, gkl_slice *slice) {
  const size_t left = lanes->rule->count - first;
  const size_t nodes = left < GKL_SLICE_NODES ? left : GKL_SLICE_NODES;
  for (size_t j = 0; j < nodes; j++) {
    const double node = lanes->rule->node[first + j];
#pragma omp simd
    for (size_t l = 0; l < GKL_LANES; l++)
      slice->eta[j * GKL_LANES + l] = lanes->origin[l] + (lanes->shift[l] + lanes->scale[l] * node);
  }
  likelihood->family->at(likelihood,
                         (gkl_response){nodes * GKL_LANES, slice->y, slice->weights, NULL},
                         slice->eta, gkl_terms_in(&slice->terms));
  return nodes;
}

/* Lists the rows whose curvature is NaN. */
GKL_INLINE size_t gkl_list_unserved(size_t count, const double *curvature, size_t *rows) {
  size_t listed = 0;
  for (size_t i = 0; i < count; i++) {
    rows[listed] = i;
    listed += isnan(curvature[i]) != 0;
  }
  return listed;
}

#endif
