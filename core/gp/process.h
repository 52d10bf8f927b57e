/* A Gaussian process with its data, as a function of its hyperparameters. */
#ifndef GKL_GP_PROCESS_H
#define GKL_GP_PROCESS_H

#include "forms/dual.h"
#include "gp/kernel.h"
#include "inference/loop.h"

/* Hyperparameters are one vector: the logarithms of the kernel's, the mean, and log(spread). */
typedef struct {
  gkl_context *context;
  gkl_model model;
  gkl_block block;
  gkl_kernel *kernel;
  gkl_points points; /* the distinct inputs */
  gkl_dual dual;
  gkl_loop *loop;
  gkl_method method;
  gkl_control control;

  size_t count, mean_at, spread_at; /* spread_at == count if the family has no `aux` */
  double *theta;                    /* of the last fit; NaN at first, where it is to be learned */
  bool *is_free;
  double given_aux, given_spread; /* NaN if they are learned */
  double *least, *most;
  double unit; /* of the latent function */

  bool is_fitted, converged;
} gkl_process;

/* Reads the arguments of gkl_gp. */
gkl_process *gkl_new_process(gkl_context *context, const gkl_value *arguments);

/* Fits at these hyperparameters, from the last fit, and returns the log evidence. */
double gkl_process_fit(gkl_process *process, const double *theta, double tolerance);
/* The same, but gives -Inf where they are beyond double precision or the fit does not converge. */
double gkl_process_try(gkl_process *process, const double *theta, double tolerance);

/* At the last fit: the gradient of the log evidence, and a positive semi-definite approximation of
 * minus its Hessian. */
void gkl_process_gradient(gkl_process *process, double *gradient, double *information);

/* Sets the bounds of the search, and writes promising starts, the best first. Returns how many. */
size_t gkl_process_starts(gkl_process *process, size_t most, double *starts);

/* Maximises the evidence over the free hyperparameters, and leaves the fit there. Returns whether
 * the search converged. */
bool gkl_process_learn(gkl_process *process);

#endif
