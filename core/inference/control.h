/* What a fit is asked to do. */
#ifndef GKL_INFERENCE_CONTROL_H
#define GKL_INFERENCE_CONTROL_H

#include "base/context.h"

#define GKL_METHOD_NAMES "kl ep laplace"
typedef enum { GKL_METHOD_KL, GKL_METHOD_EP, GKL_METHOD_LAPLACE } gkl_method;

typedef struct {
  gkl_method method;
  double tolerance; /* in posterior sds */
  size_t max_iterations;
  bool is_auto; /* the fit by that method is then to be corrected */
  /* No last step is taken unseen, so the evidence and the sites' variances are the fit's own. */
  bool is_checked;
} gkl_control;

static inline gkl_control gkl_with_tolerance(gkl_control control, double tolerance) {
  control.tolerance = tolerance;
  return control;
}

#define GKL_COVARIANCE_NAMES "full diagonal banded chevron"
typedef enum { GKL_FULL, GKL_DIAGONAL, GKL_BANDED, GKL_CHEVRON } gkl_covariance;

typedef struct {
  gkl_control control;
  gkl_covariance covariance;
  size_t width; /* 0 unless banded or chevron */
} gkl_settings;

/* Why an iteration stopped. */
typedef enum {
  GKL_CONVERGED,
  GKL_OUT_OF_ITERATIONS,
  GKL_STALLED,     /* no step made progress */
  GKL_INADMISSIBLE /* the objective is not finite, or a cavity is improper */
} gkl_stop;

#endif
