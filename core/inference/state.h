/* The state of the iteration that all methods and forms share, and the words used for it.
 *
 * site       One factor of the posterior: a row's likelihood, or a prior that is not Gaussian.
 * rule       How a method turns a site's marginal into a slope and a curvature (forms/rule.h).
 * form       One way to hold the covariance S (forms/form.h). Its `curvature` vector fixes S.
 * pass       One sum of a rule over the sites. A thinned pass takes a sample of the rows.
 * step       The natural gradient: (S gradient, the curvature that the sites ask for - curvature).
 * length     Of a step, in the Fisher metric: sqrt(2 KL) between successive Gaussians, which is in
 *            posterior sds. It is the only measure of convergence.
 * noise      The rounding error of the objective.
 * inner      The iteration that optimises the mean for a fixed S. The outer one moves both.
 * coupling   The sum of c v^2 over sites with a term in exp(eta), for curvatures c and variances v.
 *            An error of one sd in the mean moves S by about its square root.
 *
 * The thresholds of this folder are rules of thumb unless a derivation is given. Judge a change to
 * one on the tests' `run_sweep(1:2000)`: all must converge, in no more iterations overall. */
#ifndef GKL_INFERENCE_STATE_H
#define GKL_INFERENCE_STATE_H

#include "forms/form.h"
#include "inference/secant.h"

typedef struct {
  gkl_iterate vectors;
  double objective; /* what guards the steps: KL's bound, or Laplace's log density */
  double evidence;  /* without the sites' constants */
  double noise, length, coupling;
  gkl_coupled_parabola *parabolas; /* only once the coupling has proved strong */
} gkl_point;

/* Room for the outer or the inner iteration. */
typedef struct {
  gkl_point here, trial;
  double *direction;
  gkl_secant secant;
} gkl_ascent_room;

enum { GKL_TRACE_SIZE = 256 };

/* A state is [EP's shifts | mean | curvature | EP's precisions]. */
typedef struct {
  gkl_form *form;
  size_t mean_at, curvature_at, precision_at, size;
  gkl_ascent_room outer, inner;
  double inner_rate; /* by how much the first inner step should shrink the next */
  size_t iterations;
  double *trace; /* the objective at each iterate of the last ascent */
  size_t trace_length;
} gkl_ascent;

/* What one ascent is asked to do. */
typedef struct {
  gkl_rule rule;
  double tolerance; /* on the distance left to the fixed point */
  size_t max_iterations;
  size_t patience; /* if not 0, give up after so many iterations with no shorter step */
  double power;    /* EP's */
  bool thinned, is_checked;
} gkl_stage;

/* One run of the outer or the inner iteration. */
typedef struct {
  gkl_ascent *ascent;
  gkl_stage stage;
  gkl_ascent_room *room;
  const double *outer_state; /* inner only: supplies EP's precisions */
  bool is_newly_factored;    /* the next pass must compute the variances */
  double least;              /* a point whose objective is below this is dropped at once */
  bool is_coupled;           /* outer only: see inner.h */
  const gkl_point *base;     /* the point that a prediction of inner.h starts from, or NULL */

  /* Of the last step: */
  double rate;     /* the new length over the old */
  double fraction; /* of the natural step that was taken */
  double stretch;  /* by how much acceleration lengthened it */

  size_t count, since_shortest; /* iterations */
  double shortest;              /* of the lengths */
} gkl_iteration;

static inline bool gkl_is_inner(const gkl_iteration *run) { return run->outer_state != NULL; }

static inline bool gkl_factor_state(const gkl_ascent *ascent, const double *state) {
  return ascent->form->factor(ascent->form, state + ascent->curvature_at);
}

#endif
