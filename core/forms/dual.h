/* The dual form: a Gaussian over latent values f with prior covariance K, for one block of sites.
 *
 * The mean is [f | alpha], with f = K alpha measured from the prior mean. Its gradient is
 * [g - alpha | 0], and the curvature is c itself. Rows may share a latent value. */
#ifndef GKL_FORMS_DUAL_H
#define GKL_FORMS_DUAL_H

#include "forms/dual_system.h"
#include "forms/form.h"

typedef struct {
  gkl_form form;
  size_t size;
  /* The owner fills these, and calls gkl_dual_renew after changing the kernel. */
  double *kernel; /* its lower triangle */
  double *prior_mean;
  const size_t *latent; /* of each row; NULL if each has its own */

  gkl_dual_system system;
  enum { GKL_DUAL_STALE, GKL_DUAL_FACTORED, GKL_DUAL_VARIANCES, GKL_DUAL_INVERTED } known;
  double *curvature, *variance, *inverse;
  double *by_latent, *by_row; /* scratch */
} gkl_dual;

/* The squares of that size which the form holds. */
enum { GKL_DUAL_SQUARES = 3 };

/* `result` is left for the owner to set. */
void gkl_init_dual(gkl_dual *dual, gkl_context *context, gkl_model *model, size_t size,
                   const size_t *latent);
void gkl_dual_renew(gkl_dual *dual);
/* Keeps the sites' parabolas that the mean implies, and combines them afresh with the current
 * prior, whose mean may have risen by `mean_change`. */
void gkl_dual_recombine(gkl_dual *dual, double mean_change, double *mean);

/* For the current S: its diagonal, and the lower triangle of B^-1. Each is computed once. */
const double *gkl_dual_marginals(gkl_dual *dual);
const double *gkl_dual_inverse(gkl_dual *dual);

#endif
