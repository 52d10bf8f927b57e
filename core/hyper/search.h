/* The search for modes of the hyperparameters: a quasi-Newton ascent within bounds. The model
 * gives an approximate curvature, and recent secants correct it. */
#ifndef GKL_HYPER_SEARCH_H
#define GKL_HYPER_SEARCH_H

#include "model/hyperparameter.h"

typedef struct {
  /* -Inf where the model cannot be fitted. NaN if it is not known: a step is then judged by the
   * trapezoid rule on the gradients. */
  double log_density;
  double noise;   /* its rounding error */
  double variant; /* of the approximation, such as EP's power. Only equal ones can be compared. */
} gkl_evaluation;

typedef struct {
  double *gradient;
  double *information;  /* about minus the Hessian, and positive semi-definite */
  double *damping;      /* added to its diagonal for a step; near 0 at a mode */
  double *longest_step; /* in each hyperparameter */
  double sure_gain;     /* a step that promises less is the last, and need not be checked */
} gkl_derivatives;

typedef struct {
  gkl_context *context;
  size_t count;
  const gkl_hyperparameter *hyper; /* which of them are free, and their bounds */
  /* Fits the model at theta. An error of `tolerance` posterior sds will do. */
  gkl_evaluation (*evaluate)(void *data, const double *theta, double tolerance);
  void (*differentiate)(void *data, gkl_derivatives *at); /* at the last evaluation */
  void (*restart)(void *data); /* the next theta is far from the last; may be NULL */
  bool overstates_curvature;   /* so a secant is used only if it shows less */
  size_t most_steps;
} gkl_objective;

typedef struct {
  double *theta;       /* the best point evaluated */
  double *step;        /* from there to the mode, as predicted; 0 unless the search ended by that */
  double *information; /* the model's, scaled down if it overstates the last secant's */
  double log_density;
  double gain; /* that may be left, in nats */
  bool converged;
} gkl_mode;

/* A start, not yet climbed. */
gkl_mode gkl_new_mode(const gkl_objective *objective, const double *theta);
/* Moves it until a step promises less than `least_gain` nats. */
void gkl_climb(const gkl_objective *objective, void *data, gkl_mode *mode, double least_gain);
/* Climbs from each column of `starts`, and returns the ends, the highest first. They may coincide.
 */
gkl_mode *gkl_find_modes(const gkl_objective *objective, void *data, size_t count,
                         const double *starts, double least_gain);

#endif
