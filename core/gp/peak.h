/* The normal approximation about a mode of the hyperparameters, and which of them need nodes. */
#ifndef GKL_GP_PEAK_H
#define GKL_GP_PEAK_H

#include "gp/process.h"
#include "hyper/search.h"

typedef struct {
  const gkl_mode *mode;
  /* The hyperparameters that are free and off their bounds. The last `integrated` get nodes, and
   * the others follow their conditional means. */
  size_t count, integrated, *order;
  double *root, *cov; /* the Cholesky factor of their information, and its inverse */
  double log_mass;    /* by Laplace's method */
} gkl_peak;

/* With none integrated. */
gkl_peak gkl_new_peak(const gkl_process *process, const gkl_mode *mode);
/* The process must be fitted at the mode, and its last gradient taken there. */
void gkl_choose_integrated(gkl_process *process, gkl_peak *peak);

/* The squared distance from the mode, in sds. */
double gkl_peak_distance(const gkl_peak *peak, const double *theta);
/* All of theta, from the integrated part. */
double *gkl_peak_theta(const gkl_process *process, const gkl_peak *peak, const double *part);
/* The information of the integrated part, and the log volume of the rest given that part. */
double *gkl_peak_information(gkl_context *context, const gkl_peak *peak);
double gkl_peak_log_volume(const gkl_peak *peak);

#endif
