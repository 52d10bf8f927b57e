#include "gp/hyperprior.h"
#include "base/simd.h"

#include <gsl/gsl_math.h>

/* The sds of normal priors on logarithms. With 95% probability an sd or a lengthscale is within a
 * factor of 19 of its typical value, and a period within 360. */
static const double LOG_SD = 1.5, PERIOD_LOG_SD = 3;
/* In units of the latent function, as for the intercept of a GLM. */
static const double MEAN_SD = 2.5;

/* The spread is exponential, as in a linear model. So is a kernel's sd under step-like sites, whose
 * likelihood levels off as it grows and would leave the whole of a log-normal's tail. */
static gkl_hyperprior prior_about(const gkl_process *process, size_t k, double typical) {
  const gkl_kernel_role role = k < process->mean_at ? gkl_role_of(process->kernel, k) : GKL_ROLE_SD;
  if (k == process->spread_at || (process->block.likelihood.has_step_sites && role == GKL_ROLE_SD))
    return (gkl_hyperprior){.rate = exp(-typical)};
  const double sd = role == GKL_ROLE_PERIOD ? PERIOD_LOG_SD : LOG_SD;
  return (gkl_hyperprior){1 / sd, GKL_LOG_NORMAL, typical,
                          .log_constant = -log(sd) - GKL_LOG_SQRT_2PI};
}

void gkl_set_process_priors(gkl_process *process, const double *typical) {
  gkl_hyperparameter *hyper = process->model.hyper, *mean = &hyper[process->mean_at];
  process->has_priors = true;
  if (mean->is_free) {
    mean->is_free = false;
    mean->given = typical[process->mean_at];
    process->kernel->constant = gsl_pow_2(MEAN_SD * process->unit);
  }
  for (size_t k = 0; k < process->count; k++)
    if (hyper[k].is_free) hyper[k].prior = prior_about(process, k, typical[k]);
}
