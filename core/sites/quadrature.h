/* The site rules of any smooth family. Each row takes the cheapest of three methods that is
 * accurate for it: a series in the variance, a Gauss-Hermite rule, or Gauss-Legendre panels that
 * are graded towards the places where the integrand changes quickly. */
#ifndef GKL_SITES_QUADRATURE_H
#define GKL_SITES_QUADRATURE_H

#include "sites/family.h"

gkl_expected_rule gkl_expected_by_quadrature;
gkl_tilted_rule gkl_tilted_by_quadrature;

/* ---- Series (series.c) ---- */

/* The series serve while sd / width is below this; their error is then under 3e-10. */
#define GKL_SERIES_REACH 0.073

/* Both give a NaN curvature to the rows that they cannot serve, and return their number. */
size_t gkl_expected_series(size_t count, const gkl_taylor *taylor, const double *variance,
                           double most_variance, gkl_site_terms out);
size_t gkl_tilted_series(size_t count, const gkl_taylor *taylor, const double *variance,
                         double most_variance, double power, gkl_site_terms out);

/* ---- Nodes (nodes.c) ---- */

enum { GKL_LANES = 8, GKL_PANEL_NODES = 16, GKL_MOST_NODES = 64, GKL_MOST_PANELS = 200 };

/* The normal density is negligible this many sds out, and underflows at the second distance. */
#define GKL_NORMAL_REACH 9.0
#define GKL_NORMAL_END 38.0

typedef struct {
  size_t count; /* a multiple of GKL_LANES */
  _Alignas(64) double node[GKL_MOST_NODES], weight[GKL_MOST_NODES];
  double plain_weight[GKL_MOST_NODES]; /* for an integrand that includes the density */
} gkl_rule;

/* The smallest rule for N(0, 1) that is accurate at this sd / width; NULL if there is none. */
const gkl_rule *gkl_hermite_rule(double relative_sd);
const gkl_rule *gkl_hermite_rule_of(size_t count);
/* GKL_PANEL_NODES nodes on [0, 1]. */
const gkl_rule *gkl_panel_rule(void);

/* Panels near `place` are at most `length` long, and grow in proportion to their distance. */
typedef struct {
  double place, length;
} gkl_anchor;

/* Writes the edges of panels that cover [from, to], and returns the number of panels. */
size_t gkl_graded_panels(const gkl_anchor *anchors, size_t count, double from, double to,
                         double edges[GKL_MOST_PANELS + 1]);

/* The nodes of many rows, gathered so that the family evaluates them in one vector loop. Each run
 * of GKL_LANES nodes belongs to one row. */
enum { GKL_BATCH_NODES = 256 };
typedef struct {
  _Alignas(64) double eta[GKL_BATCH_NODES], y[GKL_BATCH_NODES], trials[GKL_BATCH_NODES];
  double offset[GKL_BATCH_NODES], weight[GKL_BATCH_NODES];
  double value[GKL_BATCH_NODES], slope[GKL_BATCH_NODES], curvature[GKL_BATCH_NODES];
  size_t count, row[GKL_BATCH_NODES / GKL_LANES];
} gkl_batch;

/* Adds the nodes eta = origin + offset, offset = shift + scale * node, with weights scale *
 * weights. There must be room. */
GKL_INLINE void gkl_batch_add(gkl_batch *batch, size_t row, double y, double trials,
                              const gkl_rule *rule, const double *weights, double origin,
                              double shift, double scale) {
  for (size_t first = 0; first < rule->count; first += GKL_LANES) {
    const size_t at = batch->count + first;
    batch->row[at / GKL_LANES] = row;
#pragma omp simd
    for (size_t j = 0; j < GKL_LANES; j++) {
      batch->offset[at + j] = shift + scale * rule->node[first + j];
      batch->eta[at + j] = origin + batch->offset[at + j];
      batch->weight[at + j] = scale * weights[first + j];
      batch->y[at + j] = y;
      batch->trials[at + j] = trials;
    }
  }
  batch->count += rule->count;
}

GKL_INLINE void gkl_batch_evaluate(gkl_batch *batch, const gkl_likelihood *likelihood) {
  likelihood->family->at(likelihood, (gkl_response){batch->count, batch->y, batch->trials},
                         batch->eta,
                         (gkl_site_terms){batch->value, batch->slope, batch->curvature});
}

GKL_INLINE double gkl_lane_sum(const double *lanes) {
  return ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
         ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
}

#endif
