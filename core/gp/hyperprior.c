#include "gp/hyperprior.h"
#include "base/simd.h"

#include <gsl/gsl_math.h>

/* The sds of normal priors on logarithms. With 95% probability an sd or a lengthscale is within a
 * factor of 19 of its typical value, and a period within 360. */
static const double LOG_SD = 1.5, PERIOD_LOG_SD = 3;
/* In units of the latent function, as for the intercept of a GLM. */
static const double MEAN_SD = 2.5;

void gkl_set_process_priors(gkl_process *process, const double *typical) {
  process->typical = gkl_copy(process->context, typical, process->count);
  gkl_hyperparameter *mean = &process->model.hyper[process->mean_at];
  if (!mean->is_free) return;
  mean->is_free = false;
  mean->given = typical[process->mean_at];
  process->kernel->constant = gsl_pow_2(MEAN_SD * process->unit);
}

/* The spread is exponential, as in a linear model. So is a kernel's sd under step-like sites, whose
 * likelihood levels off as it grows and would leave the whole of a log-normal's tail. */
static bool is_exponential(const gkl_process *process, size_t k) {
  return k == process->spread_at || (process->block.likelihood.has_step_sites &&
                                     gkl_role_of(process->kernel, k) == GKL_ROLE_SD);
}

double gkl_prior_variance(const gkl_process *process, size_t k) {
  if (is_exponential(process, k)) return M_PI * M_PI / 6;
  return gsl_pow_2(gkl_role_of(process->kernel, k) == GKL_ROLE_PERIOD ? PERIOD_LOG_SD : LOG_SD);
}

typedef struct {
  double value, slope, curvature;
} log_density;

static log_density prior_of(const gkl_process *process, size_t k, double theta) {
  if (!process->typical || !process->model.hyper[k].is_free) return (log_density){0};
  const double gap = theta - process->typical[k];
  if (is_exponential(process, k)) return (log_density){gap - exp(gap), 1 - exp(gap), exp(gap)};
  const double sd = sqrt(gkl_prior_variance(process, k));
  const double z = gap / sd;
  return (log_density){-0.5 * z * z - log(sd) - GKL_LOG_SQRT_2PI, -z / sd, 1 / (sd * sd)};
}

double gkl_process_log_prior(const gkl_process *process, const double *theta) {
  double sum = 0;
  for (size_t k = 0; k < process->count; k++) sum += prior_of(process, k, theta[k]).value;
  return sum;
}

void gkl_add_prior_slopes(const gkl_process *process, double *gradient, double *information) {
  for (size_t k = 0; k < process->count; k++) {
    const log_density prior = prior_of(process, k, process->theta[k]);
    gradient[k] += prior.slope;
    information[k * (process->count + 1)] += prior.curvature;
  }
}
