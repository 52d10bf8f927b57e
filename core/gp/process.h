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
  gkl_prior_term terms[2]; /* the kernel, and the constant mean */
  gkl_kernel *kernel;
  double mean;
  gkl_points points; /* the distinct inputs */
  gkl_dual dual;
  gkl_loop *loop;
  gkl_control asked, control; /* the second has the method that is run */

  size_t count, mean_at, spread_at; /* spread_at == count if the family has no `aux` */
  double *theta;                    /* of the last fit; NaN at first, where it is to be learned */
  double unit;                      /* of the latent function */
  double *kernel_slopes;            /* dK alpha for each of the kernel's, at the last gradient */

  bool has_priors; /* or they are flat in theta */
  bool is_fitted;  /* the last fit converged, so the next may start from it */
  bool converged;  /* so did the search and the integral */
} gkl_process;

/* What is NaN among the kernel's values, the mean and the family's `aux` is to be learned. */
gkl_process *gkl_new_process(gkl_context *context, gkl_block block, gkl_kernel *kernel, double mean,
                             gkl_control control);

bool gkl_process_has_free(const gkl_process *process);
/* A rough count of the operations in one fit and its gradient. */
double gkl_process_work(const gkl_process *process);

/* Fits at these hyperparameters, from the last fit. */
void gkl_process_fit(gkl_process *process, const double *theta, gkl_control control);
/* The same, but gives the log evidence: -Inf where they are beyond double precision or the fit does
 * not converge. */
double gkl_process_try(gkl_process *process, const double *theta, gkl_method method,
                       double tolerance);

/* At the last fit: the gradient of the log evidence, and a positive semi-definite approximation of
 * minus its Hessian. */
void gkl_process_gradient(gkl_process *process, double *gradient, double *information);

/* Sets the bounds of the search and any priors, and writes promising starts, the best first.
 * Returns how many. */
size_t gkl_process_starts(gkl_process *process, size_t most, double *starts);

#endif
