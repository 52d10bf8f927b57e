#include "hyper/spread.h"
#include "base/simd.h"

#include <gsl/gsl_poly.h>
#include <string.h>

/* By the sd of t: below the first, one node may do; below the second, three Gauss-Hermite nodes;
 * above the third, the posterior is skewed enough to need a finer grid. */
static const double ONE_NODE_SD = 0.012, THREE_NODE_SD = 0.04, SKEWED_SD = 0.16, WIDEST_SD = 1.5;
/* One node ignores how the mean drifts with t, in sds per sd, and the share of the rows that the
 * coefficients use up. */
static const double MOST_DRIFT = 0.05, MOST_USED_SHARE = 0.005;
/* The grid is t = mode + sd STRETCH sinh(place / STRETCH), which shortens exponential tails. */
static const double STRETCH = 3, NEGLIGIBLE_LOG_WEIGHT = -9;
static const double SEARCH_TOLERANCE = 0.02, MANY_ROWS_TOLERANCE = 0.7, LONGEST_STEP = 3,
                    GAUSSIAN_REACH = 5;
enum { SEARCH_STEPS = 80, SAMPLE_STEPS = 10, RECENTRINGS = 4 };

static const double NEGLIGIBLE_WEIGHT = 1e-8;

typedef struct {
  double place, t;    /* t is a smooth function of the evenly spaced `place` */
  double log_density; /* of `place`, up to the evidence */
  double weight, aux;
  double *mean;
  const gkl_factor *factor;
} gkl_node;

enum { GKL_MOST_NODES = 64, GKL_AUX_POINTS = 129 };

typedef struct {
  size_t count;
  gkl_node nodes[GKL_MOST_NODES]; /* in rising t */
  double log_evidence;
  bool converged;
  double aux_grid[GKL_AUX_POINTS], aux_cdf[GKL_AUX_POINTS];
} gkl_mixture;

typedef struct {
  gkl_loop *loop;
  gkl_form *form;
  gkl_control control;
  const gkl_hyperparameter *hyper;
  double mode, sd;
  bool is_stretched;
  gkl_mixture *mixture;
} integral;

double gkl_log_hyperprior(gkl_hyperprior prior, double theta) {
  return log(prior.rate) + theta - prior.rate * exp(theta);
}

static _Noreturn void refuse_exact_fit(const integral *self) {
  gkl_fail(
      self->form->context, GKL_IMPROPER, "aux",
      "The model fits the data exactly, so the posterior of the %s is improper. Give its value "
      "in `aux`.",
      self->hyper->name);
}

static void set_spread(const integral *self, double t) {
  if (t < log(self->hyper->floor)) refuse_exact_fit(self);
  *self->hyper->value = exp(self->hyper->power * t);
}

/* The derivatives in t at fixed marginals. At the best Gaussian, the first is that of the bound. */
static void slopes_at(const integral *self, double t, bool thinned, double *slope, double *bend) {
  const gkl_pass pass = {GKL_RULE_SPREAD, .reuse_variances = true, .thinned = thinned};
  const gkl_totals totals = gkl_loop_probe(self->loop, pass, NULL);
  const double pull = self->hyper->prior.rate * exp(t);
  *slope = totals.spread_slopes[0] + 1 - pull;
  *bend = gkl_max(pull - totals.spread_slopes[1], 1 / (WIDEST_SD * WIDEST_SD));
}

/* The root of a slope of the form a + b exp(-2 t), as a Gaussian's is. */
static double newton_step(double slope, double bend) {
  const double step = 2 * slope < bend ? -0.5 * log1p(-2 * slope / bend) : 1;
  return gkl_max(-LONGEST_STEP, gkl_min(step, LONGEST_STEP));
}

/* Always by KL, whose slope is exact. The nodes then correct this for the method in use. */
static void find_mode(integral *self) {
  gkl_control control = self->control;
  control.method = GKL_METHOD_KL;
  control.tolerance = self->form->can_thin ? MANY_ROWS_TOLERANCE : SEARCH_TOLERANCE;
  const double least = log(self->hyper->floor) + 1;
  double t = gkl_max(log(self->hyper->start), least), slope, bend;
  for (int k = 0; self->form->can_thin && k < SAMPLE_STEPS; k++) {
    set_spread(self, t);
    gkl_loop_sample(self->loop, GKL_METHOD_KL);
    slopes_at(self, t, true, &slope, &bend);
    const double step = newton_step(slope, bend);
    if (!isfinite(slope) || t + step < least) break;
    t += step;
    if (fabs(step) < 0.05) break;
  }
  double below = -INFINITY, above = INFINITY, last_t = NAN, last_slope = NAN;
  for (int k = 0; k < SEARCH_STEPS; k++) {
    set_spread(self, t);
    gkl_loop_run(self->loop, control);
    slopes_at(self, t, false, &slope, &bend);
    *(slope > 0 ? &below : &above) = t;
    double step = newton_step(slope, bend);
    /* Fixed marginals overstate the bend; two slopes show how the fit gives way. */
    const double secant = (last_slope - slope) / (t - last_t);
    if (secant < 0.8 * bend) {
      bend = gkl_max(secant, 1 / (WIDEST_SD * WIDEST_SD));
      step =
          copysign(gkl_min(fabs(slope) / bend, gkl_min(4 * fabs(t - last_t), LONGEST_STEP)), slope);
    }
    if (t + step < below || t + step > above) step = 0.5 * (below + above) - t;
    self->sd = 1 / sqrt(bend);
    last_t = t;
    last_slope = slope;
    self->mode = t += step;
    if (fabs(step) < (self->sd < ONE_NODE_SD ? 10 : 0.25) * self->sd) break;
  }
}

static double t_at(const integral *self, double place) {
  return self->mode + self->sd * (self->is_stretched ? STRETCH * sinh(place / STRETCH) : place);
}

static gkl_node fit_node(const integral *self, double tolerance, bool *converged) {
  gkl_form *form = self->form;
  gkl_loop *loop = self->loop;
  *converged = gkl_loop_run(loop, gkl_with_tolerance(self->control, tolerance)) == GKL_CONVERGED;
  gkl_node node = {.log_density = gkl_loop_evidence(loop),
                   .weight = 1,
                   .aux = form->model->blocks[0].likelihood.aux,
                   .mean = gkl_doubles(form->context, form->model->size, 1)};
  node.factor = form->result(form, gkl_loop_status_of(loop).state, node.mean);
  return node;
}

static double peak(const gkl_mixture *mixture) {
  double highest = -INFINITY;
  for (size_t k = 0; k < mixture->count; k++)
    highest = gkl_max(mixture->nodes[k].log_density, highest);
  return highest;
}

/* Adds a node at either end. The less it will weigh, the more loosely it may be fitted. */
static void add_node(integral *self, double place, double relative_weight) {
  gkl_mixture *mixture = self->mixture;
  const double t = t_at(self, place), tolerance = self->control.tolerance;
  set_spread(self, t);
  bool converged;
  gkl_node node =
      fit_node(self, gkl_max(tolerance, gkl_min(tolerance / relative_weight, 1e-3)), &converged);
  node.place = place;
  node.t = t;
  node.aux = *self->hyper->value;
  node.log_density += gkl_log_hyperprior(self->hyper->prior, t) +
                      log(self->sd * (self->is_stretched ? cosh(place / STRETCH) : 1));
  if (!converged && !(node.log_density < peak(mixture) + 0.5 * NEGLIGIBLE_LOG_WEIGHT))
    mixture->converged = false;
  if (place < 0) memmove(mixture->nodes + 1, mixture->nodes, mixture->count * sizeof node);
  mixture->nodes[place < 0 ? 0 : mixture->count] = node;
  mixture->count++;
}

static bool one_node_is_enough(integral *self) {
  const double used_share = 2 * self->sd * self->sd * (double)self->form->model->size;
  if (self->sd > ONE_NODE_SD || used_share > MOST_USED_SHARE) return false;
  const bool is_point = self->control.method == GKL_METHOD_LAPLACE;
  const gkl_pass pass = {is_point ? GKL_RULE_POINT : GKL_RULE_EXPECTED, .reuse_variances = true};
  double drift;
  set_spread(self, self->mode + self->sd);
  gkl_loop_probe(self->loop, pass, &drift);
  return drift < MOST_DRIFT;
}

/* Whether the first three nodes confirm the mode and the sd. If not, it corrects them. */
static bool confirm(integral *self, double spacing) {
  const gkl_node *node = self->mixture->nodes;
  const double bend =
      (2 * node[1].log_density - node[0].log_density - node[2].log_density) / (spacing * spacing);
  const double slope = (node[2].log_density - node[0].log_density) / (2 * spacing);
  const double slack = self->is_stretched ? 2 : 1.2;
  if (bend < slack && (bend > 1 / slack || self->sd >= WIDEST_SD) && fabs(slope) < slack - 0.8)
    return true;
  const double kept_bend = gkl_max(bend, 0.1);
  self->mode += self->sd * gkl_max(-4, gkl_min(slope / kept_bend, 4));
  self->sd = gkl_min(self->sd / sqrt(kept_bend), WIDEST_SD);
  return false;
}

static void extend(integral *self, double spacing) {
  gkl_mixture *mixture = self->mixture;
  for (;;) {
    const gkl_node *end = &mixture->nodes[spacing < 0 ? 0 : mixture->count - 1];
    const double drop = end->log_density - peak(mixture), place = end->place + spacing;
    if (drop < NEGLIGIBLE_LOG_WEIGHT) return;
    if (t_at(self, place) < log(self->hyper->floor) && drop < 0.5 * NEGLIGIBLE_LOG_WEIGHT) return;
    if (mixture->count == GKL_MOST_NODES) break;
    add_node(self, place, exp(drop));
  }
  mixture->converged = false;
}

static void place_nodes(integral *self) {
  gkl_mixture *mixture = self->mixture;
  double spacing = 1;
  for (int round = 0; round <= RECENTRINGS; round++) {
    *mixture = (gkl_mixture){.converged = true};
    self->is_stretched = self->sd > THREE_NODE_SD || round == RECENTRINGS;
    spacing = !self->is_stretched ? sqrt(3) : gkl_max(0.35, gkl_min(SKEWED_SD / self->sd, 1));
    add_node(self, 0, 1);
    if (round == 0 && one_node_is_enough(self)) break;
    add_node(self, spacing, 0.25);
    add_node(self, -spacing, 0.25);
    if (round == RECENTRINGS || confirm(self, spacing)) break;
  }
  if (self->is_stretched) {
    extend(self, spacing);
    extend(self, -spacing);
  }
  const double highest = peak(mixture);
  double total = 0;
  for (gkl_node *node = mixture->nodes; node < mixture->nodes + mixture->count; node++) {
    const double hermite = mixture->count == 1 ? 1 : node->place == 0 ? 2.0 / 3 : exp(1.5) / 6;
    node->weight = exp(node->log_density - highest) *
                   (self->is_stretched ? spacing : hermite / GKL_INV_SQRT_2PI);
    total += node->weight;
  }
  for (size_t k = 0; k < mixture->count; k++) mixture->nodes[k].weight /= total;
  mixture->log_evidence = highest + log(total);
}

/* Too few nodes cannot show the skew, so it is taken to be that of a Gaussian's log sd. */
static double usual_shape(const integral *self, double place) {
  const double twice = 2 * self->sd;
  return self->is_stretched ? 0 : -(expm1(-twice * place) + twice * place) / (twice * twice);
}

/* By the polynomial through the nearest nodes. */
static double interpolate(const integral *self, double place) {
  const gkl_mixture *mixture = self->mixture;
  enum { ORDER = 4 };
  const size_t order = mixture->count < ORDER ? mixture->count : ORDER;
  size_t first = 0;
  while (first + order < mixture->count && mixture->nodes[first + order / 2].place < place) first++;
  double places[ORDER], values[ORDER], differences[ORDER];
  for (size_t k = 0; k < order; k++) {
    places[k] = mixture->nodes[first + k].place;
    values[k] = gkl_max(mixture->nodes[first + k].log_density, peak(mixture) - 40) -
                usual_shape(self, places[k]);
  }
  gsl_poly_dd_init(differences, places, values, order);
  return gsl_poly_dd_eval(differences, places, order, place) + usual_shape(self, place);
}

static void tabulate_aux(const integral *self) {
  gkl_mixture *mixture = self->mixture;
  const double power = self->hyper->power, highest = peak(mixture);
  const double low = self->is_stretched ? mixture->nodes[0].place : -GAUSSIAN_REACH;
  const double high =
      self->is_stretched ? mixture->nodes[mixture->count - 1].place : GAUSSIAN_REACH;
  const double step = copysign(high - low, power) / (GKL_AUX_POINTS - 1);
  double mass = 0;
  for (size_t k = 0; k < GKL_AUX_POINTS; k++) {
    const double place = (power > 0 ? low : high) + step * (double)k;
    if (k > 0) mass += exp(interpolate(self, place - step / 2) - highest);
    mixture->aux_grid[k] = exp(power * t_at(self, place));
    mixture->aux_cdf[k] = mass;
  }
  for (size_t k = 0; k < GKL_AUX_POINTS; k++) mixture->aux_cdf[k] /= mass;
}

static void keep_nodes(const integral *self, gkl_posterior *posterior) {
  gkl_context *context = self->form->context;
  const gkl_mixture *mixture = self->mixture;
  const size_t size = posterior->size;
  double *weight = gkl_doubles(context, mixture->count, 2), *aux = weight + mixture->count;
  double *mean = gkl_doubles(context, size, mixture->count), total = 0;
  posterior->factor = gkl_alloc(context, mixture->count, sizeof(const gkl_factor *));
  size_t count = 0;
  for (const gkl_node *node = mixture->nodes; node < mixture->nodes + mixture->count; node++) {
    if (node->weight < NEGLIGIBLE_WEIGHT) continue;
    total += weight[count] = node->weight;
    aux[count] = node->aux;
    memcpy(mean + count * size, node->mean, size * sizeof *mean);
    posterior->factor[count++] = node->factor;
  }
  for (size_t k = 0; k < count; k++) weight[k] /= total;
  posterior->count = count;
  posterior->weight = weight;
  posterior->mean = mean;
  if (!self->hyper) return;
  gkl_hyper_posterior *hyper = gkl_alloc(context, 1, sizeof *hyper);
  *hyper = (gkl_hyper_posterior){
      *self->hyper, aux, {GKL_AUX_POINTS, mixture->aux_grid, mixture->aux_cdf}};
  posterior->hyper = hyper;
  posterior->hyper_count = 1;
}

void gkl_fit_mixture(gkl_form *form, gkl_control control, gkl_posterior *posterior) {
  gkl_loop *loop = gkl_new_loop(form, control.method);
  gkl_mixture *mixture = gkl_alloc(form->context, 1, sizeof *mixture);
  integral self = {loop, form, control, form->model->hyper, .mixture = mixture};
  if (self.hyper) {
    find_mode(&self);
    /* Evidences under different fractions of EP cannot be weighed against each other. */
    for (double power = 0; power != gkl_loop_status_of(loop).ep_power;) {
      power = gkl_loop_status_of(loop).ep_power;
      place_nodes(&self);
    }
    tabulate_aux(&self);
  } else {
    mixture->count = 1;
    mixture->nodes[0] = fit_node(&self, control.tolerance, &mixture->converged);
    mixture->log_evidence = mixture->nodes[0].log_density;
  }
  if (!mixture->converged) gkl_warn_unconverged(loop);
  keep_nodes(&self, posterior);
  posterior->log_evidence = mixture->log_evidence;
  posterior->converged = mixture->converged;
  posterior->iterations = gkl_loop_status_of(loop).iterations;
  posterior->ep_power = gkl_loop_status_of(loop).ep_power;
  if (!self.hyper && control.method == GKL_METHOD_KL)
    posterior->trace = gkl_loop_trace(loop, &posterior->trace_length);
}
