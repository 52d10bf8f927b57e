#include "hyper/fitter.h"
#include "base/simd.h"
#include "hyper/search.h"
#include "linalg/blas.h"

/* One node may do below this sd of t = log(spread), which 3,500 normal rows reach. It ignores how
 * the mean drifts with t, in sds per sd, and the share of the rows that the coefficients use up. At
 * these limits the first leaves out 0.25% of a variance, and the second 0.5%. */
static const double ONE_NODE_SD = 0.012, MOST_DRIFT = 0.05, MOST_USED_SHARE = 0.005;
/* Of the search's fits, in posterior sds. An error of e sds moves a Gaussian's slope by e^2, which
 * is small beside the slope's own sd, sqrt(2 n). */
static const double SEARCH_TOLERANCE = 0.02, MANY_ROWS_TOLERANCE = 0.7;
/* The search ends within a quarter of an sd, since the nodes correct the rest; within 10 sds if one
 * node may do, since that step is below 0.12; and within 5% on a sample of the rows. */
static const double LAST_SDS = 0.25, NARROW_LAST_SDS = 10, SAMPLE_LAST_STEP = 0.05;
static const double LONGEST_STEP = 3;
enum { SEARCH_STEPS = 80, SAMPLE_STEPS = 10 };

void gkl_refuse_flat_spread(gkl_context *context, const gkl_hyperparameter *hyper) {
  gkl_fail(context, GKL_IMPROPER, "prior_spread",
           "The posterior of the %s is improper under a flat `prior_spread`, since too few rows "
           "inform it. Use a proper prior.",
           hyper->name);
}

static _Noreturn void refuse_exact_fit(const gkl_form *form) {
  gkl_fail(
      form->context, GKL_IMPROPER, "aux",
      "The model fits the data exactly, so the posterior of the %s is improper. Give its value "
      "in `aux`.",
      form->model->hyper->name);
}

static void set_spread(const gkl_fitter *self, double t) {
  if (t < self->form->model->hyper->least) refuse_exact_fit(self->form);
  gkl_set_hyperparameters(self->form->context, self->form->model, &t);
}

/* Always by KL, whose slope is exact, so that the search needs no evidence. The nodes then correct
 * the mode for the method in use. */
static gkl_evaluation evaluate(void *data, const double *t, double tolerance) {
  const gkl_fitter *self = data;
  set_spread(self, *t);
  tolerance = self->form->can_thin ? MANY_ROWS_TOLERANCE : SEARCH_TOLERANCE;
  if (self->is_sample)
    gkl_loop_sample(self->loop, GKL_METHOD_KL);
  else
    gkl_loop_run(self->loop, (gkl_control){GKL_METHOD_KL, tolerance,
                                           .max_iterations = self->control.max_iterations});
  return (gkl_evaluation){.log_density = NAN};
}

double gkl_step_to_root(double slope, double curvature) {
  return 2 * slope < curvature ? -0.5 * log1p(-2 * slope / curvature) : 1;
}

/* At fixed marginals. At the best Gaussian the slope is that of the bound, but the curvature is too
 * high, since the fit gives way as t moves. */
static void differentiate(void *data, gkl_derivatives *at) {
  const gkl_fitter *self = data;
  const gkl_hyperparameter *hyper = self->form->model->hyper;
  const gkl_pass pass = {GKL_RULE_SPREAD, .reuse_variances = true, .thinned = self->is_sample};
  const gkl_totals totals = gkl_loop_probe(self->loop, pass, NULL);
  double prior_curvature;
  const double slope = *at->gradient =
      totals.spread_slopes[0] +
      gkl_hyperprior_slope(hyper->prior, log(*hyper->value) / hyper->power, &prior_curvature);
  const double curvature = *at->information =
      gkl_max(prior_curvature - totals.spread_slopes[1], 1 / (GKL_WIDEST_SD * GKL_WIDEST_SD));
  const double step =
      gkl_max(-LONGEST_STEP, gkl_min(gkl_step_to_root(slope, curvature), LONGEST_STEP));
  *at->damping = slope == 0 ? 0 : slope / step - curvature;
  *at->longest_step = LONGEST_STEP;
  const double sd = 1 / sqrt(curvature);
  const double sds = self->is_sample    ? SAMPLE_LAST_STEP / sd
                     : sd < ONE_NODE_SD ? NARROW_LAST_SDS
                                        : 0;
  at->sure_gain = 0.5 * sds * sds;
}

double gkl_step_from(gkl_fitter *self, double t) {
  double slope, curvature, damping, longest;
  evaluate(self, &t, 0);
  differentiate(self, &(gkl_derivatives){&slope, &curvature, &damping, &longest, 0});
  return gkl_step_to_root(slope, curvature);
}

/* The mode includes the last, unchecked step. */
static gkl_mode climb_from(gkl_fitter self, double t, bool is_sample) {
  const gkl_hyperparameter *hyper = self.form->model->hyper;
  const gkl_objective objective = {self.form->context,
                                   1,
                                   hyper,
                                   evaluate,
                                   differentiate,
                                   .overstates_curvature = true,
                                   .most_steps = is_sample ? SAMPLE_STEPS : SEARCH_STEPS};
  gkl_mode mode = gkl_new_mode(&objective, &(double){gkl_max(t, hyper->least + 1)});
  self.is_sample = is_sample;
  gkl_climb(&objective, &self, &mode, 0.5 * LAST_SDS * LAST_SDS);
  if (!is_sample && *mode.theta <= hyper->least) refuse_exact_fit(self.form);
  if (!is_sample && *mode.theta >= hyper->most) gkl_refuse_flat_spread(self.form->context, hyper);
  *mode.theta += *mode.step;
  /* One node cannot correct the curvature, which on Gaussian sites falls as exp(-2 t). */
  if (gkl_spread_block(self.form->model)->likelihood.is_gaussian &&
      *mode.information * ONE_NODE_SD * ONE_NODE_SD > 1)
    *mode.information *= exp(-2 * *mode.step);
  return mode;
}

/* The loop starts by weighted least squares, and a run of one iteration leaves it there. */
static void start_with_weights(gkl_context *context, void *data) {
  gkl_loop_run(((gkl_fitter *)data)->loop, (gkl_control){GKL_METHOD_KL, 1, .max_iterations = 1});
  (void)context;
}

static void weigh_sites(gkl_fitter *self, const double *weights) {
  gkl_context *context = self->form->context;
  gkl_model *model = self->form->model;
  const double **kept = gkl_alloc(context, model->block_count, sizeof *kept);
  double *frequency = gkl_copy(context, weights, model->site_count);
  for (size_t b = 0; b < model->block_count; b++) {
    gkl_block *block = &model->blocks[b];
    kept[b] = block->frequency;
    if (block->likelihood.log_concave || block->remote) continue;
    block->frequency = frequency + block->first_site;
    for (size_t i = 0; kept[b] && i < block->design.rows; i++)
      frequency[block->first_site + i] *= kept[b][i];
  }
  const gkl_status status = gkl_guard(context, start_with_weights, self);
  for (size_t b = 0; b < model->block_count; b++) model->blocks[b].frequency = kept[b];
  gkl_pass_on(context, status);
}

gkl_joint_peak gkl_climb_to_peak(gkl_fitter *self, gkl_start start) {
  const bool is_known = self->form->model->hyper_count == 0;
  gkl_loop_forget(self->loop);
  if (start.weights && !is_known) set_spread(self, start.t);
  if (start.weights) weigh_sites(self, start.weights);
  if (is_known) return (gkl_joint_peak){.start = start};
  const double t = self->form->can_thin ? *climb_from(*self, start.t, true).theta : start.t;
  const gkl_mode mode = climb_from(*self, t, false);
  return (gkl_joint_peak){start, *mode.theta, .information = *mode.information};
}

/* The less a node will weigh, the more loosely it may be fitted. */
void gkl_fit_node(void *data, gkl_node *node, double share) {
  const gkl_fitter *self = data;
  gkl_form *form = self->form;
  const double asked = self->control.tolerance,
               tolerance = gkl_max(asked, gkl_min(asked / share, 1e-3));
  if (node->theta) set_spread(self, *node->theta);
  node->converged =
      gkl_loop_run(self->loop, gkl_with_tolerance(self->control, tolerance)) == GKL_CONVERGED;
  node->log_density = gkl_loop_evidence(self->loop);
  if (node->theta) node->log_density += gkl_log_hyperprior(form->model->hyper->prior, *node->theta);
  gkl_node_fit *fit = node->fit = gkl_alloc(form->context, 1, sizeof *fit);
  *fit = (gkl_node_fit){.mean = gkl_doubles(form->context, form->model->size, 1)};
  if (!node->theta && self->control.method == GKL_METHOD_KL)
    fit->trace = gkl_loop_trace(self->loop, &fit->trace_length);
  fit->factor = form->result(form, gkl_loop_status_of(self->loop).state, fit->mean);
}

bool gkl_one_node_is_enough(void *data, double mode, double sd) {
  const gkl_fitter *self = data;
  const double used_share = 2 * sd * sd * (double)self->form->model->size;
  if (sd > ONE_NODE_SD || used_share > MOST_USED_SHARE) return false;
  const bool is_point = self->control.method == GKL_METHOD_LAPLACE;
  const gkl_pass pass = {is_point ? GKL_RULE_POINT : GKL_RULE_EXPECTED, .reuse_variances = true};
  double drift;
  set_spread(self, mode + sd);
  gkl_loop_probe(self->loop, pass, &drift);
  return drift < MOST_DRIFT;
}

double gkl_squared_distance(gkl_context *context, const gkl_node_fit *from, const double *to) {
  const gkl_factor *factor = from->factor;
  const size_t size = factor->size;
  const gkl_mark mark = gkl_mark_now(context);
  double *gap = gkl_copy(context, to, size), distance = 0;
  gkl_axpy(size, -1, from->mean, gap);
  if (factor->kind == GKL_FULL_FACTOR) {
    gkl_trsv('T', size, ((const gkl_full_factor *)factor)->root, gap);
    distance = gkl_dot(size, gap, gap);
  } else {
    double *variance = gkl_doubles(context, size, 1);
    factor->diagonal(factor, variance);
    for (size_t j = 0; j < size; j++) distance = gkl_max(distance, gap[j] * gap[j] / variance[j]);
  }
  gkl_release(context, mark);
  return distance;
}

bool gkl_are_within(gkl_context *context, const gkl_node_fit *a, const gkl_node_fit *b,
                    double sds) {
  return gkl_squared_distance(context, a, b->mean) < sds * sds &&
         gkl_squared_distance(context, b, a->mean) < sds * sds;
}
