/* The evidence of a Gaussian process, times any priors, as the objective of the search for
 * hyperparameters. */
#include "base/simd.h"
#include "gp/mixture.h"
#include "gp/peak.h"

#include <string.h>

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
  return (gkl_evaluation){value + gkl_log_hyperpriors(&process->model, theta), status.noise,
                          status.ep_power};
}

/* The information vanishes faster than the gradient as a term of the kernel fades out. Damping in
 * proportion to the gradient keeps such steps to the usual length, and is gone at the optimum. */
static void differentiate(void *data, gkl_derivatives *at) {
  gkl_process *process = ((const evidence *)data)->process;
  gkl_process_gradient(process, at->gradient, at->information);
  for (size_t k = 0; k < process->count; k++) {
    double curvature;
    at->gradient[k] +=
        gkl_hyperprior_slope(process->model.hyper[k].prior, process->theta[k], &curvature);
    at->information[k * (process->count + 1)] += curvature;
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
  return (size_t)gkl_min(1 + START_BUDGET / gkl_process_work(process), MOST_STARTS);
}

/* A broad mode can outweigh a higher one. */
static void put_heaviest_first(const gkl_process *process, size_t count, gkl_mode *modes) {
  for (size_t m = 1; m < count; m++) {
    const gkl_mode mode = modes[m];
    if (!mode.converged ||
        gkl_new_peak(process, &mode).log_mass <= gkl_new_peak(process, modes).log_mass)
      continue;
    modes[m] = modes[0];
    modes[0] = mode;
  }
}

/* One for each start. Only the first is climbed to the end. */
static gkl_mode *find_modes(gkl_process *process, size_t start_count, const double *starts) {
  const size_t count = process->count;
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
  gkl_mode *modes = gkl_alloc(process->context, 1, sizeof *modes);
  *modes = gkl_new_mode(&objective, starts);
  modes->converged = !gkl_process_has_free(process);
  if (!modes->converged && (start_count > 1 || is_fragile))
    modes = gkl_find_modes(&objective, &rough, start_count, starts, ROUGH_GAIN);
  if (process->has_priors) put_heaviest_first(process, start_count, modes);
  if (gkl_process_has_free(process))
    gkl_climb(&objective, &(evidence){process, method}, modes, FINE_GAIN);
  /* The search may have used a larger noise than the one given. */
  for (size_t m = 0; m < start_count; m++)
    for (size_t k = 0; k < count; k++)
      if (!objective.hyper[k].is_free) modes[m].theta[k] = gkl_given_theta(&objective.hyper[k]);
  return modes;
}

static gkl_gp_mixture fit_from(gkl_process *process, size_t count, const double *starts) {
  const gkl_mode *modes = find_modes(process, count, starts);
  gkl_process_fit(process, modes->theta, process->control);
  process->converged = modes->converged;
  return gkl_mix_process(process, count, modes);
}

gkl_gp_mixture gkl_process_learn(gkl_process *process) {
  size_t count = gkl_process_has_free(process) ? affordable_starts(process) : 1;
  double *starts = gkl_doubles(process->context, process->count, count);
  if (gkl_process_has_free(process))
    count = gkl_process_starts(process, count, starts);
  else
    memcpy(starts, process->theta, process->count * sizeof *starts);
  gkl_gp_mixture mixture = fit_from(process, count, starts);
  /* Evidences under different powers of EP cannot be mixed. */
  const bool is_sound = process->is_fitted && process->converged && mixture.converged &&
                        gkl_loop_status_of(process->loop).ep_power == 1;
  if (!is_sound && process->asked.is_auto && process->control.method == GKL_METHOD_EP) {
    process->control.method = GKL_METHOD_KL;
    process->is_fitted = false;
    mixture = fit_from(process, count, starts);
  }
  if (!isfinite(gkl_loop_evidence(process->loop)))
    gkl_fail(process->context, GKL_NUMERIC, "y",
             "The likelihood of `y` is beyond double precision.");
  if (!process->is_fitted) gkl_warn_unconverged(process->loop);
  if (!process->converged)
    gkl_warn(process->context, "convergence",
             "The search for the hyperparameters did not converge, so the fit is not to be "
             "trusted. Fix some of them, or use a simpler `kernel`%s.",
             process->asked.method == GKL_METHOD_KL ? "" : " or `method` = \"kl\"");
  if (!mixture.converged)
    gkl_warn(process->context, "convergence",
             "The integral over the hyperparameters did not converge, so the fit is not to be "
             "trusted. Fix some of them, or use `method` = \"kl\".");
  process->converged = process->converged && process->is_fitted && mixture.converged;
  return mixture;
}
