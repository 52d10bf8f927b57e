/* Quadrature nodes, and the layout of graded panels. */
#include "sites/quadrature.h"

#include <gsl/gsl_integration.h>

/* Each rule with the largest sd / width at which its error stays under 3e-10 for every family.
 * tests/site_accuracy.c measures that. */
static const struct {
  size_t count;
  double reach;
} LADDER[] = {{8, 0.11}, {16, 0.21}, {24, 0.29}, {32, 0.35}, {48, 0.45}, {64, 0.53}};
enum { RUNGS = sizeof LADDER / sizeof *LADDER };

static gkl_rule hermite[RUNGS], legendre;

static void fill_rule(gkl_rule *rule, const gsl_integration_fixed_type *type, size_t count,
                      double b, double scale) {
  gsl_integration_fixed_workspace *space = gsl_integration_fixed_alloc(type, count, 0, b, 0, 0);
  rule->count = count;
  for (size_t j = 0; j < count; j++) {
    const double node = gsl_integration_fixed_nodes(space)[j];
    const double weight = gsl_integration_fixed_weights(space)[j];
    rule->node[j] = node;
    rule->weight[j] = weight * scale;
    rule->plain_weight[j] = rule == &legendre ? weight : weight * exp(b * node * node);
  }
  gsl_integration_fixed_free(space);
}

__attribute__((constructor)) static void fill_rules(void) {
  for (size_t k = 0; k < RUNGS; k++)
    fill_rule(&hermite[k], gsl_integration_fixed_hermite, LADDER[k].count, 0.5, GKL_INV_SQRT_2PI);
  fill_rule(&legendre, gsl_integration_fixed_legendre, GKL_PANEL_NODES, 1, 1);
}

const gkl_rule *gkl_hermite_rule(double relative_sd) {
  for (size_t k = 0; k < RUNGS; k++)
    if (relative_sd <= LADDER[k].reach) return &hermite[k];
  return NULL;
}

const gkl_rule *gkl_hermite_rule_of(size_t count) {
  size_t k = 0;
  while (k + 1 < RUNGS && LADDER[k].count < count) k++;
  return &hermite[k];
}

const gkl_rule *gkl_panel_rule(void) { return &legendre; }

/* A panel is at most twice as long as its distance from each anchor. Sixteen nodes then integrate
 * a pole at the anchor, or decay from it at any rate, to rounding. */
size_t gkl_graded_panels(const gkl_anchor *anchors, size_t count, double from, double to,
                         double edges[GKL_MOST_PANELS + 1]) {
  const double shortest = 1e-18 * (to - from);
  size_t panels = 0;
  edges[0] = from;
  for (double edge = from; edge < to && panels < GKL_MOST_PANELS;) {
    double length = INFINITY;
    for (size_t k = 0; k < count; k++) {
      const double ahead = anchors[k].place - edge;
      length = gkl_min(length, gkl_max(anchors[k].length, ahead > 0 ? ahead * 2 / 3 : -2 * ahead));
    }
    edge = gkl_min(to, edge + gkl_max(length, gkl_max(shortest, 1e-14 * fabs(edge))));
    edges[++panels] = edge;
  }
  return panels;
}
