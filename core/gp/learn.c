/* The evidence of a Gaussian process as the objective of the search for hyperparameters. */
#include "base/simd.h"
#include "gp/process.h"
#include "hyper/search.h"

/* In nats. Each start is climbed until it is within 1% of its mode's density, which is enough to
 * rank them. The best is then climbed to sqrt(2e-6), or 0.0014, sds. */
static const double ROUGH_GAIN = 0.01, FINE_GAIN = 1e-6;
/* In the logarithm of a hyperparameter: factors of 4.5 and 12. */
static const double USUAL_STEP = 1.5, LONGEST_STEP = 2.5;
enum { MOST_STEPS = 200, MOST_STARTS = 6 };
/* Further starts are climbed while their operations stay below this, which a regression on about
 * 350 points reaches. */
static const double START_BUDGET = 6e7;

typedef struct {
  gkl_process *process;
  gkl_method method;
} evidence;

static gkl_evaluation evaluate(void *data, const double *theta, double tolerance) {
  const evidence *self = data;
  gkl_process *process = self->process;
  const double value =
      gkl_process_try(process, theta, self->method, gkl_max(process->control.tolerance, tolerance));
  const gkl_loop_status status = gkl_loop_status_of(process->loop);
  return (gkl_evaluation){value, status.noise, status.ep_power};
}

/* The information vanishes faster than the gradient as a term of the kernel fades out. Damping in
 * proportion to the gradient keeps such steps to the usual length, and is gone at the optimum. */
static void differentiate(void *data, gkl_derivatives *at) {
  gkl_process *process = ((const evidence *)data)->process;
  gkl_process_gradient(process, at->gradient, at->information);
  for (size_t k = 0; k < process->count; k++) {
    /* The mean is as uncertain as the function is wide. */
    const double unit =
        k == process->mean_at ? gkl_max(sqrt(process->dual.kernel[0]), process->unit) : 1;
    at->damping[k] = 1e-9 * (at->information[k * (process->count + 1)] + 1 / (unit * unit)) +
                     fabs(at->gradient[k]) / (USUAL_STEP * unit);
    at->longest_step[k] = LONGEST_STEP * unit;
  }
}

static void restart(void *data) { ((const evidence *)data)->process->is_fitted = false; }

static size_t affordable_starts(const gkl_process *process) {
  const double size = (double)process->dual.size;
  const double work =
      size * size * (size + 30 * (double)process->count) + 1000 * (double)process->model.site_count;
  const double passes = process->block.likelihood.is_gaussian ? 1 : 5;
  return (size_t)gkl_min(1 + START_BUDGET / (work * passes), MOST_STARTS);
}

static gkl_mode find_mode(gkl_process *process) {
  const size_t count = process->count, most = affordable_starts(process);
  double *starts = gkl_doubles(process->context, count, most);
  const size_t start_count = gkl_process_starts(process, most, starts);
  /* Far from the optimum, only KL is safe on sites that are not log-concave. It is also far
   * quicker there than EP, and differs little from it unless the response is binary. */
  const gkl_method method = process->control.method;
  const bool is_fragile = method != GKL_METHOD_KL && !process->block.likelihood.log_concave;
  const bool starts_by_kl =
      is_fragile || (method == GKL_METHOD_EP && !process->block.likelihood.has_step_sites);
  const size_t steps = MOST_STEPS + 10 * count, asked = process->control.max_iterations;
  const gkl_objective objective = {process->context,
                                   count,
                                   process->model.hyper,
                                   evaluate,
                                   differentiate,
                                   restart,
                                   .most_steps = asked < steps ? asked : steps};
  evidence rough = {process, starts_by_kl ? GKL_METHOD_KL : method};
  gkl_mode mode = start_count > 1 || is_fragile
                      ? *gkl_find_modes(&objective, &rough, start_count, starts, ROUGH_GAIN)
                      : gkl_new_mode(&objective, starts);
  gkl_climb(&objective, &(evidence){process, method}, &mode, FINE_GAIN);
  /* The search may have used a larger noise than the one given. */
  for (size_t k = 0; k < count; k++)
    if (!objective.hyper[k].is_free) mode.theta[k] = gkl_given_theta(&objective.hyper[k]);
  return mode;
}

void gkl_process_learn(gkl_process *process) {
  bool has_free = false;
  for (size_t k = 0; k < process->count; k++)
    has_free = has_free || process->model.hyper[k].is_free;
  const gkl_mode mode =
      has_free ? find_mode(process) : (gkl_mode){process->theta, .converged = true};
  gkl_process_fit(process, mode.theta, process->control);
  process->converged = mode.converged && process->is_fitted;
  if (!isfinite(gkl_loop_evidence(process->loop)))
    gkl_fail(process->context, GKL_NUMERIC, "y",
             "The likelihood of `y` is beyond double precision.");
  if (!process->is_fitted) gkl_warn_unconverged(process->loop);
  if (!mode.converged)
    gkl_warn(process->context, "convergence",
             "The search for the hyperparameters did not converge, so the fit is not to be "
             "trusted. Fix some of them, or use a simpler `kernel`%s.",
             process->method == GKL_METHOD_KL ? "" : " or `method` = \"kl\"");
}
