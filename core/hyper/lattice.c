/* The trapezoid rule on the whole values of a smooth rising function u(t), which is steep at each
 * mode. Each mode is followed along this one lattice in both directions. Where two have merged they
 * give the same Gaussian at the same point, so it is counted once. */
#include "hyper/lattice.h"
#include "base/simd.h"

#include <gsl/gsl_roots.h>
#include <stdlib.h>
#include <string.h>

/* As on a line: near a mode, t = mode + STRETCH sd sinh(u spacing / STRETCH), and the spacing falls
 * from 1 to CLOSEST as the sd grows past SKEWED_SD. No step is longer than STRETCH sds. */
static const double STRETCH = 3, SKEWED_SD = 0.16, CLOSEST = 0.35;
/* Of t, which 50 normal rows reach. With more, no prior's tail matters. */
static const double FEW_ROWS_SD = 0.1;
/* Nodes per scale at a prior's peak. At a kink the rule errs by 1 / (12 nodes^2). */
static const double NODES_PER_SCALE = 5;
/* A walk ends this far below its top. Upwards, the density times spread^2 must have fallen by
 * VARIANCE_DROP too, since a variance may grow so; but nodes below LAST_DROP are not kept. */
static const double DROP = 9, VARIANCE_DROP = 7, LAST_DROP = 18;
/* In sds. Two normals make two modes only if they are over 2 apart; fits at one mode agree to
 * 0.001.
 */
static const double SAME_FIT = 0.5, LOST_FIT = 4;
enum { MOST_STEPS = 400, CELLS = 8 };

typedef struct {
  double t, sd, spacing;
} knot;

typedef struct {
  int u;
  gkl_node node;
} point;

typedef struct {
  gkl_fitter *fitter;
  gkl_context *context;
  const gkl_hyperparameter *hyper;
  const gkl_joint_peak *peaks;
  knot knots[GKL_MOST_PEAKS + 1];
  size_t knot_count, count, room;
  double longest_step, wanted_u, top;
  gsl_root_fsolver *solver;
  point *points;
  bool converged;
} lattice;

static bool has_sharp_peak(gkl_hyperprior prior) {
  return prior.location > 0 && prior.kind != GKL_CUT_NORMAL;
}

bool gkl_prior_needs_lattice(gkl_hyperprior prior, const gkl_joint_peak *peak) {
  const double sd = gkl_peak_sd(peak);
  return (prior.kind != GKL_EXPONENTIAL && sd > FEW_ROWS_SD) ||
         (has_sharp_peak(prior) && fabs(peak->t - log(prior.location)) < DROP * sd);
}

static double u_at(const lattice *self, double t) {
  double u = (t - self->peaks->t) / self->longest_step;
  for (const knot *at = self->knots; at < self->knots + self->knot_count; at++)
    u += STRETCH / at->spacing * asinh((t - at->t) / (STRETCH * at->sd));
  return u;
}

static double points_per_unit(const lattice *self, double t) {
  double slope = 1 / self->longest_step;
  for (const knot *at = self->knots; at < self->knots + self->knot_count; at++)
    slope += 1 / (at->spacing * hypot(at->sd, (t - at->t) / STRETCH));
  return slope;
}

static double miss(double t, void *data) {
  const lattice *self = data;
  return u_at(self, t) - self->wanted_u;
}

static double t_at(lattice *self, double u) {
  const double from = self->peaks->t, reach = (fabs(u - u_at(self, from)) + 1) * self->longest_step;
  gsl_function function = {miss, self};
  self->wanted_u = u;
  gsl_root_fsolver_set(self->solver, &function, from - reach, from + reach);
  for (int k = 0; k < 100 && fabs(miss(gsl_root_fsolver_root(self->solver), self)) > 1e-9; k++)
    gsl_root_fsolver_iterate(self->solver);
  return gsl_root_fsolver_root(self->solver);
}

/* Unless the lattice is already about that fine there. */
static void add_knot(lattice *self, knot wanted) {
  if (points_per_unit(self, wanted.t) * wanted.sd * wanted.spacing < 0.9)
    self->knots[self->knot_count++] = wanted;
}

static void free_solver(void *solver) { gsl_root_fsolver_free(solver); }

static void lay_out(lattice *self, size_t count) {
  self->solver =
      gkl_own(self->context, gsl_root_fsolver_alloc(gsl_root_fsolver_brent), free_solver);
  for (size_t k = 0; k < count; k++)
    self->longest_step = gkl_max(self->longest_step, STRETCH * gkl_peak_sd(&self->peaks[k]));
  for (size_t k = 0; k < count; k++) {
    const double sd = gkl_peak_sd(&self->peaks[k]);
    add_knot(self, (knot){self->peaks[k].t, sd, gkl_max(CLOSEST, gkl_min(SKEWED_SD / sd, 1))});
  }
  const gkl_hyperprior prior = self->hyper->prior;
  if (!has_sharp_peak(prior)) return;
  const double sd = gkl_min(prior.scale / prior.location, gkl_peak_sd(self->peaks));
  add_knot(self, (knot){log(prior.location), sd / STRETCH, STRETCH / NODES_PER_SCALE});
}

/* A node that two peaks reach belongs to the nearer. */
static bool is_counted(const lattice *self, int u, const gkl_node *node, size_t peak) {
  for (const point *at = self->points; at < self->points + self->count; at++) {
    gkl_node_fit *fit = at->node.fit;
    if (at->u != u || !gkl_are_within(self->context, fit, node->fit, SAME_FIT)) continue;
    if (self->hyper &&
        gkl_squared_distance(self->context, fit, self->peaks[peak].fit->mean) <
            gkl_squared_distance(self->context, fit, self->peaks[fit->mode].fit->mean))
      fit->mode = peak;
    return true;
  }
  return false;
}

/* EP can wander off to another mode, and then this one's mass is lost. */
static bool is_lost(const lattice *self, const gkl_joint_peak *peak, const gkl_node_fit *fit) {
  return peak->fit && peak->log_mass > self->peaks->log_mass - 0.5 * DROP &&
         gkl_squared_distance(self->context, fit, peak->fit->mean) > LOST_FIT * LOST_FIT;
}

/* Returns the log density of u. */
static double visit(lattice *self, size_t peak, int u, double t, double share) {
  gkl_node node = {self->hyper ? gkl_copy(self->context, &t, 1) : NULL, .weight = 1};
  gkl_fit_node(self->fitter, &node, share);
  /* Where a mode has just vanished, the fit creeps through the place where it was. */
  if (!node.converged && self->count > 0 && self->hyper) gkl_fit_node(self->fitter, &node, share);
  if (self->hyper) node.log_density -= log(points_per_unit(self, t));
  if (!self->hyper && is_lost(self, &self->peaks[peak], node.fit)) self->converged = false;
  const bool is_light = node.log_density < self->top - 0.5 * DROP;
  if (!node.converged && !is_light) self->converged = false;
  if (self->count > 0 && ((!node.converged && is_light) || is_counted(self, u, &node, peak)))
    return node.log_density;
  self->top = gkl_max(self->top, node.log_density);
  if (self->count == self->room) {
    point *more = gkl_alloc(self->context, self->room *= 2, sizeof *more);
    memcpy(more, self->points, self->count * sizeof *more);
    self->points = more;
  }
  ((gkl_node_fit *)node.fit)->mode = peak;
  self->points[self->count++] = (point){u, node};
  return node.log_density;
}

/* Returns the highest log density so far. */
static double walk(lattice *self, size_t peak, int u, int direction, double top) {
  double drop = 0;
  for (int steps = 0; steps < MOST_STEPS; steps++, u += direction) {
    const double t = t_at(self, u);
    if ((t < self->hyper->least || t > self->hyper->most) && drop > 0.5 * DROP) return top;
    if (t > self->hyper->most) gkl_refuse_flat_spread(self->context, self->hyper);
    const double height = visit(self, peak, u, t, exp(-drop));
    top = gkl_max(top, height);
    drop = top - height;
    const double growth = self->hyper->power > 0 ? 2 * (t - self->peaks[peak].t) : 0;
    if (!(drop < LAST_DROP) || (drop > DROP && drop > VARIANCE_DROP + growth)) return top;
  }
  self->converged = false;
  return top;
}

static int compare_points(const void *left, const void *right) {
  const point *a = left, *b = right;
  if (a->u != b->u) return a->u < b->u ? -1 : 1;
  return (a->node.log_density < b->node.log_density) - (a->node.log_density > b->node.log_density);
}

/* The second difference of the log weights about point k, or about its neighbour at an end. Where a
 * mode comes to an end it means nothing, so it is bounded. */
static double bend_at(const double *height, size_t count, size_t k) {
  if (count < 3) return 0;
  k = k == 0 ? 1 : k + 1 == count ? k - 1 : k;
  return gkl_max(-4, gkl_min(height[k - 1] - 2 * height[k] + height[k + 1], 4));
}

/* For `count` adjacent points from u: writes the ends of the cells between them, and their cdf,
 * which rises by the points' weight. Returns the number of ends. */
static size_t tabulate_run(lattice *self, int u, const double *weight, size_t count, double below,
                           double *t, double *cdf) {
  double *height = gkl_doubles(self->context, count, 1), mass = 0;
  for (size_t k = 0; k < count; k++) mass += weight[k], height[k] = log(weight[k] + 1e-30);
  const size_t cells = count > 1 ? CELLS * (count - 1) : 1;
  const double width = 1.0 / CELLS;
  cdf[0] = 0;
  for (size_t c = 0; c <= cells; c++) t[c] = t_at(self, u + width * (double)c);
  for (size_t c = 0; c < cells; c++) {
    const size_t k = c / CELLS, next = k + (count > 1);
    const double s = width * ((double)(c % CELLS) + 0.5);
    const double bend =
        ((2 - s) * bend_at(height, count, k) + (1 + s) * bend_at(height, count, next)) / 3;
    cdf[c + 1] =
        cdf[c] + exp(height[k] + s * (height[next] - height[k]) - 0.5 * s * (1 - s) * bend);
  }
  const double scale = mass / cdf[cells];
  for (size_t c = 0; c <= cells; c++) cdf[c] = below + scale * cdf[c];
  return cells + 1;
}

static gkl_cdf_table *tabulate(lattice *self, const gkl_node *nodes) {
  const size_t room = CELLS * self->count;
  double *t = gkl_doubles(self->context, room, 5), *cdf = t + room, *weight = cdf + room;
  size_t ends = 0;
  for (size_t k = 0; k < self->count;) {
    const int first = self->points[k].u;
    size_t run = 0;
    for (; k < self->count && self->points[k].u <= first + (int)run; k++) {
      if (self->points[k].u == first + (int)run) weight[run++] = 0;
      weight[run - 1] += nodes[k].weight;
    }
    ends += tabulate_run(self, first, weight, run, ends ? cdf[ends - 1] : 0, t + ends, cdf + ends);
  }
  double *value = weight + room, *share = value + room;
  const bool rises = self->hyper->power > 0;
  for (size_t k = 0; k < ends; k++) {
    const size_t from = rises ? k : ends - 1 - k;
    value[k] = gkl_hyper_value(self->hyper, t[from]);
    share[k] = rises ? cdf[from] / cdf[ends - 1] : 1 - cdf[from] / cdf[ends - 1];
  }
  gkl_cdf_table *table = gkl_alloc(self->context, 1, sizeof *table);
  *table = (gkl_cdf_table){ends, value, share};
  return table;
}

gkl_integral gkl_integrate_lattice(gkl_fitter *fitter, const gkl_peaks *peaks, bool is_at_peak) {
  const gkl_model *model = fitter->form->model;
  lattice self = {fitter,      fitter->form->context, model->hyper_count ? model->hyper : NULL,
                  peaks->peak, .top = -INFINITY,      .converged = true};
  self.points = gkl_alloc(self.context, self.room = 1, sizeof *self.points);
  if (self.hyper) lay_out(&self, peaks->count);
  for (size_t k = 0; k < peaks->count; k++) {
    if (k > 0 || !is_at_peak) gkl_climb_to_peak(fitter, self.peaks[k].start);
    if (!self.hyper) {
      visit(&self, k, 0, 0, 1);
      continue;
    }
    const int u = (int)lround(u_at(&self, self.peaks[k].t));
    const double top = walk(&self, k, u, 1, -INFINITY);
    /* The walk may have left this mode of the coefficients for another. */
    if (!gkl_is_log_concave(model)) gkl_climb_to_peak(fitter, self.peaks[k].start);
    walk(&self, k, u - 1, -1, top);
  }
  qsort(self.points, self.count, sizeof *self.points, compare_points);
  gkl_node *nodes = gkl_alloc(self.context, self.count, sizeof *nodes);
  for (size_t k = 0; k < self.count; k++) nodes[k] = self.points[k].node;
  const double log_mass = self.count > 1 ? gkl_weigh_nodes(self.count, nodes) : nodes->log_density;
  return (gkl_integral){self.count, nodes, log_mass, self.converged,
                        self.hyper ? tabulate(&self, nodes) : NULL};
}
