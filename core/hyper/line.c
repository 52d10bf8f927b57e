#include "hyper/line.h"
#include "base/simd.h"

#include <gsl/gsl_interp.h>
#include <gsl/gsl_poly.h>
#include <string.h>

/* By the sd of t, which is 1 / sqrt(2 n) for the log sd of n normal rows, with a skewness of twice
 * that. Below the first (n > 310), three Gauss-Hermite nodes do. Above the second (n < 20), the
 * trapezoid rule needs nodes closer than one sd. */
static const double THREE_NODE_SD = 0.04, SKEWED_SD = 0.16;
/* The grid is t = mode + sd STRETCH sinh(place / STRETCH), which shortens exponential tails. It
 * ends at a weight of 1e-4, beyond which a normal has 1e-5 of its mass. */
static const double STRETCH = 3, NEGLIGIBLE_LOG_WEIGHT = -9;
static const double GAUSSIAN_REACH = 5; /* in sds: beyond it lies 3e-7 */
enum { RECENTRINGS = 4 };

static double t_at(const gkl_line *self, double place) {
  return self->mode + self->sd * (self->is_stretched ? STRETCH * sinh(place / STRETCH) : place);
}

static double log_jacobian(const gkl_line *self, double place) {
  return log(self->sd * (self->is_stretched ? cosh(place / STRETCH) : 1));
}

static double peak(const gkl_line *self) {
  double highest = -INFINITY;
  for (size_t k = 0; k < self->count; k++) highest = gkl_max(self->nodes[k].log_density, highest);
  return highest;
}

/* At either end. */
static void add_node(gkl_line *self, double place, double share) {
  const gkl_integrand *integrand = self->integrand;
  const double t = t_at(self, place);
  gkl_node node = {.theta = gkl_doubles(integrand->context, integrand->count, 1)};
  for (size_t k = 0; k < integrand->count; k++)
    node.theta[k] = self->origin[k] + (t - self->origin[self->axis]) * self->direction[k];
  integrand->fit(self->data, &node, integrand->count == 1 ? share : 0);
  node.log_density += log_jacobian(self, place);
  if (!node.converged && !(node.log_density < peak(self) + 0.5 * NEGLIGIBLE_LOG_WEIGHT))
    self->converged = false;
  const size_t at = place < 0 ? 0 : self->count, later = self->count++ - at;
  memmove(self->nodes + 1, self->nodes, later * sizeof node);
  memmove(self->places + 1, self->places, later * sizeof place);
  self->nodes[at] = node;
  self->places[at] = place;
}

/* Whether the first three nodes confirm the mode and the sd. If not, it corrects them. */
static bool confirm(gkl_line *self, double spacing) {
  const gkl_node *node = self->nodes;
  const double curvature =
      (2 * node[1].log_density - node[0].log_density - node[2].log_density) / (spacing * spacing);
  const double slope = (node[2].log_density - node[0].log_density) / (2 * spacing);
  const double slack = self->is_stretched ? 2 : 1.2;
  if (curvature < slack && (curvature > 1 / slack || self->sd >= GKL_WIDEST_SD) &&
      fabs(slope) < slack - 0.8)
    return true;
  const double kept = gkl_max(curvature, 0.1);
  self->mode += self->sd * gkl_max(-4, gkl_min(slope / kept, 4));
  self->sd = gkl_min(self->sd / sqrt(kept), GKL_WIDEST_SD);
  return false;
}

static void extend(gkl_line *self, double spacing) {
  const gkl_hyperparameter *hyper = &self->integrand->hyper[self->axis];
  for (;;) {
    const size_t end = spacing < 0 ? 0 : self->count - 1;
    const double drop = self->nodes[end].log_density - peak(self),
                 place = self->places[end] + spacing;
    const bool is_outside = t_at(self, place) < hyper->least || t_at(self, place) > hyper->most;
    if (drop < (is_outside ? 0.5 : 1) * NEGLIGIBLE_LOG_WEIGHT) return;
    if (self->count == GKL_LINE_NODES) break;
    add_node(self, place, exp(drop));
  }
  self->converged = false;
}

static void place_nodes(gkl_line *self) {
  const gkl_integrand *integrand = self->integrand;
  const bool may_stop = integrand->count == 1 && integrand->is_enough;
  double spacing = 1;
  for (int round = 0; round <= RECENTRINGS; round++) {
    self->count = 0;
    self->converged = true;
    self->is_stretched = self->sd > THREE_NODE_SD || round == RECENTRINGS;
    spacing = !self->is_stretched ? sqrt(3) : gkl_max(0.35, gkl_min(SKEWED_SD / self->sd, 1));
    add_node(self, 0, 1);
    if (round == 0 && may_stop && integrand->is_enough(self->data, self->mode, self->sd)) break;
    add_node(self, spacing, 0.25);
    add_node(self, -spacing, 0.25);
    if (round == RECENTRINGS || confirm(self, spacing)) break;
  }
  if (self->is_stretched) {
    extend(self, spacing);
    extend(self, -spacing);
  }
  for (size_t k = 0; k < self->count; k++) {
    const double hermite = self->count == 1 ? 1 : self->places[k] == 0 ? 2.0 / 3 : exp(1.5) / 6;
    self->nodes[k].weight = self->is_stretched ? spacing : hermite / GKL_INV_SQRT_2PI;
  }
  self->log_mass = gkl_weigh_nodes(self->count, self->nodes);
}

double gkl_weigh_nodes(size_t count, gkl_node *nodes) {
  double highest = -INFINITY, total = 0;
  for (size_t k = 0; k < count; k++) highest = gkl_max(nodes[k].log_density, highest);
  for (size_t k = 0; k < count; k++)
    total += nodes[k].weight *= exp(nodes[k].log_density - highest);
  for (size_t k = 0; k < count; k++) nodes[k].weight /= total;
  return highest + log(total);
}

/* Too few nodes cannot show the skew, so it is taken to be that of a Gaussian's log sd. */
static double usual_shape(const gkl_line *self, double place) {
  const double twice = 2 * self->sd;
  if (self->is_stretched || self->integrand->hyper[self->axis].power == 0) return 0;
  return -(expm1(-twice * place) + twice * place) / (twice * twice);
}

/* By the polynomial through the nearest nodes. */
static double interpolate(const gkl_line *self, double place) {
  enum { ORDER = 4 };
  const size_t order = self->count < ORDER ? self->count : ORDER;
  size_t first = 0;
  while (first + order < self->count && self->places[first + order / 2] < place) first++;
  double places[ORDER], values[ORDER], differences[ORDER];
  for (size_t k = 0; k < order; k++) {
    places[k] = self->places[first + k];
    values[k] =
        gkl_max(self->nodes[first + k].log_density, peak(self) - 40) - usual_shape(self, places[k]);
  }
  gsl_poly_dd_init(differences, places, values, order);
  return gsl_poly_dd_eval(differences, places, order, place) + usual_shape(self, place);
}

void gkl_integrate_line(gkl_line *self) {
  place_nodes(self);
  const gkl_hyperparameter *hyper = &self->integrand->hyper[self->axis];
  const double low = self->is_stretched ? self->places[0] : -GAUSSIAN_REACH;
  const double high = self->is_stretched ? self->places[self->count - 1] : GAUSSIAN_REACH;
  const double step = copysign(high - low, hyper->power) / (GKL_LINE_TABLE - 1),
               highest = peak(self);
  double mass = 0;
  for (size_t k = 0; k < GKL_LINE_TABLE; k++) {
    const double place = self->table_places[k] = (step > 0 ? low : high) + step * (double)k;
    if (k > 0) mass += exp(interpolate(self, place - step / 2) - highest);
    self->values[k] = gkl_hyper_value(hyper, t_at(self, place));
    self->cdf[k] = mass;
  }
  for (size_t k = 0; k < GKL_LINE_TABLE; k++) self->cdf[k] /= mass;
  self->table_log_mass = highest + log(mass * fabs(step));
}

double gkl_line_quantile(const gkl_line *self, double probability, double *log_density) {
  const double *cdf = self->cdf, *places = self->table_places;
  const size_t k = gsl_interp_bsearch(cdf, probability, 0, GKL_LINE_TABLE - 1);
  const double share = gkl_min((probability - cdf[k]) / (cdf[k + 1] - cdf[k]), 1);
  const double place = places[k] + share * (places[k + 1] - places[k]);
  *log_density = interpolate(self, place) - self->table_log_mass - log_jacobian(self, place);
  return t_at(self, place);
}
