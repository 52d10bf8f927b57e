/* Fits of a linear model at values of t = log(spread), and the climb from a start to a mode. */
#ifndef GKL_HYPER_FITTER_H
#define GKL_HYPER_FITTER_H

#include "hyper/line.h"
#include "inference/loop.h"

#include <math.h>

typedef struct {
  gkl_loop *loop;
  gkl_form *form;
  gkl_control control;
  bool is_sample; /* of the rows */
} gkl_fitter;

/* What a node keeps. */
typedef struct {
  double *mean;
  const gkl_factor *factor;
  double *variance, *skewness; /* as a posterior has them for its effects; or NULL */
  size_t mode;
  const double *trace; /* NULL unless by KL with a known spread */
  size_t trace_length;
} gkl_node_fit;

/* A fit starts by least squares, in which the sites that are not log-concave have these weights. */
typedef struct {
  double t;
  const double *weights; /* one for each site of the model; NULL for all 1 */
} gkl_start;

/* A mode of the coefficients and of t together. The same start always leads back to it. */
typedef struct {
  gkl_start start;
  double t, information; /* 0 if the spread is known */
  double log_mass;       /* roughly */
  const gkl_node_fit *fit;
} gkl_joint_peak;

enum { GKL_MOST_PEAKS = 64 };

typedef struct {
  size_t count;
  const gkl_joint_peak *peak; /* the heaviest first */
  bool is_drawn_out;          /* the density of t has a shelf far from them */
} gkl_peaks;

static inline double gkl_peak_sd(const gkl_joint_peak *peak) {
  return fmin(1 / sqrt(peak->information), GKL_WIDEST_SD);
}

/* Leaves the loop near the peak, whose `log_mass` and `fit` are not yet set. */
gkl_joint_peak gkl_climb_to_peak(gkl_fitter *fitter, gkl_start start);
/* For a slope of the form a + b exp(-2 t), as a Gaussian's is. */
double gkl_step_to_root(double slope, double curvature);
/* Fits roughly at t, and returns the step towards a mode. */
double gkl_step_from(gkl_fitter *fitter, double t);
/* The two functions of a gkl_integrand. A node's `theta` is NULL if the spread is known. */
void gkl_fit_node(void *fitter, gkl_node *node, double share);
bool gkl_one_node_is_enough(void *fitter, double mode, double sd);

/* Mahalanobis's; or the largest of any one coefficient, if the covariance is not a full matrix. */
double gkl_squared_distance(gkl_context *context, const gkl_node_fit *from, const double *to);
/* Whether each mean is within so many sds of the other fit. */
bool gkl_are_within(gkl_context *context, const gkl_node_fit *a, const gkl_node_fit *b, double sds);

_Noreturn void gkl_refuse_flat_spread(gkl_context *context, const gkl_hyperparameter *hyper);

#endif
