/* Quadrature nodes, and the layout of graded panels. */
#include "quadrature/quadrature.h"

#include <gsl/gsl_integration.h>

/* Each rule with the largest sd / width at which its error stays under 1e-9 for every family. From
 * 32 nodes on, equal steps out to +-`range` do better than Gauss-Hermite nodes. */
static const struct {
  size_t count;
  double reach, range;
} LADDER[] = {{4, 0.015, 0},
              {8, GKL_SMALLEST_RULE_REACH, 0},
              {16, 0.232, 0},
              {24, GKL_HERMITE_REACH, 0},
              {32, 0.44, 7.9},
              {48, 0.66, 8.4},
              {64, 0.87, 8.8},
              {96, 1.27, 9.2},
              {128, GKL_TRAPEZOID_REACH, 9.6}};
enum { RUNGS = sizeof LADDER / sizeof *LADDER };

_Static_assert(GKL_SITE_BLOCK <= 256, "rows are sorted as bytes");

static gkl_nodes ladder[RUNGS], short_rules[GKL_LONGEST_SHORT_RULE], legendre;

static void fill_gauss(gkl_nodes *rule, const gsl_integration_fixed_type *type, size_t count,
                       double b) {
  gsl_integration_fixed_workspace *space = gsl_integration_fixed_alloc(type, count, 0, b, 0, 0);
  rule->count = count;
  memcpy(rule->node, gsl_integration_fixed_nodes(space), count * sizeof(double));
  memcpy(rule->weight, gsl_integration_fixed_weights(space), count * sizeof(double));
  memcpy(rule->plain_weight, rule->weight, count * sizeof(double));
  gsl_integration_fixed_free(space);
}

static void fill_normal_rule(gkl_nodes *rule, size_t count, double range) {
  const double step = 2 * range / (double)count;
  rule->count = count;
  if (range == 0) fill_gauss(rule, gsl_integration_fixed_hermite, count, 0.5);
  for (size_t j = 0; j < count; j++) {
    if (range > 0) rule->node[j] = ((double)j + 0.5) * step - range;
    const double density = gkl_gaussian_density(rule->node[j]);
    rule->weight[j] = range > 0 ? step * density : rule->weight[j] * GKL_INV_SQRT_2PI;
    rule->plain_weight[j] = rule->weight[j] / density;
  }
}

__attribute__((constructor)) static void fill_rules(void) {
  for (size_t k = 0; k < RUNGS; k++) fill_normal_rule(&ladder[k], LADDER[k].count, LADDER[k].range);
  for (size_t k = 0; k < GKL_LONGEST_SHORT_RULE; k++) fill_normal_rule(&short_rules[k], k + 1, 0);
  fill_gauss(&legendre, gsl_integration_fixed_legendre, GKL_PANEL_NODES, 1);
}

void gkl_sort_by_rule(size_t count, const size_t *rows, const double *need, size_t *sorted,
                      const gkl_nodes **rules) {
  unsigned char members[RUNGS][GKL_SITE_BLOCK];
  size_t sizes[RUNGS] = {0}, placed = 0;
  for (size_t k = 0; k < count; k++) {
    size_t rung = 0;
#pragma GCC unroll 8
    for (size_t below = 0; below + 1 < RUNGS; below++) rung += need[k] > LADDER[below].reach;
    members[rung][sizes[rung]++] = (unsigned char)rows[k];
  }
  for (size_t rung = RUNGS; rung-- > 0;)
    for (size_t k = 0; k < sizes[rung]; k++) {
      rules[placed] = &ladder[rung];
      sorted[placed++] = members[rung][k];
    }
}

const gkl_nodes *gkl_smallest_rule(void) { return &ladder[1]; }
const gkl_nodes *gkl_hermite_rule_16(void) { return &ladder[2]; }
const gkl_nodes *gkl_short_hermite_rule(size_t count) { return &short_rules[count - 1]; }

const gkl_nodes *gkl_panel_rule(void) { return &legendre; }

/* A panel is at most twice as long as its distance from each place. Sixteen nodes then integrate
 * a pole at that place, or decay from it at any rate, to rounding. */
size_t gkl_broken_panels(const gkl_refinement *refinements, size_t count, size_t breaks,
                         double from, double to, double edges[GKL_MOST_PANELS + 1]) {
  const double shortest = 1e-18 * (to - from);
  size_t panels = 0;
  edges[0] = from;
  for (double edge = from; edge < to && panels < GKL_MOST_PANELS;) {
    double length = INFINITY, stop = to;
    for (size_t k = 0; k < count + breaks; k++) {
      const double ahead = refinements[k].place - edge;
      length =
          gkl_min(length, gkl_max(refinements[k].length, ahead > 0 ? ahead * 2 / 3 : -2 * ahead));
      if (k >= count && ahead > 0) stop = gkl_min(stop, refinements[k].place);
    }
    edge = gkl_min(stop, edge + gkl_max(length, gkl_max(shortest, 1e-14 * fabs(edge))));
    edges[++panels] = edge;
  }
  return panels;
}
