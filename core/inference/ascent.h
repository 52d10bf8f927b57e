/* The iteration that all methods and forms share: a safeguarded natural-gradient ascent.
 *
 * A state is [EP's shifts | mean | curvature | nu of natural.h | EP's precisions]. A pass gives the
 * natural step (S gradient, asked curvature - curvature), whose squared length in the Fisher metric
 * is twice the KL divergence between successive Gaussians. That length, in posterior sds, is the
 * only measure of convergence. */
#ifndef GKL_INFERENCE_ASCENT_H
#define GKL_INFERENCE_ASCENT_H

#include "forms/form.h"
#include "inference/natural.h"

typedef struct {
  gkl_iterate vectors;
  double objective; /* what guards the steps: KL's bound, or Laplace's log density */
  double evidence;  /* without the sites' constants */
  double noise;     /* the rounding error of `objective` */
  double length;    /* of the natural step */
  double stiffness;
  gkl_wall *walls; /* only once the ascent has found them stiff */
} gkl_point;

/* Room for one level of the iteration. */
typedef struct {
  gkl_point here, trial;
  double *direction;
  gkl_secant secant;
} gkl_level;

typedef struct {
  gkl_form *form;
  size_t mean_at, curvature_at, precision_at, size; /* the layout of a state */
  gkl_chart chart;
  gkl_level outer, inner; /* the inner one moves the mean alone, for a costly form */
  double inner_rate;      /* by how much its first step should shrink the next */
  size_t iterations;
  double *trace; /* the objective at each iterate of the last ascent */
  size_t trace_length;
} gkl_ascent;

typedef struct {
  gkl_rule rule;
  double power; /* EP's */
  bool thinned;
  double tolerance; /* on the distance left to the fixed point */
  size_t max_iterations;
  size_t patience; /* if not 0, give up after so many iterations with no shorter step */
} gkl_stage;

enum { GKL_TRACE_SIZE = 256 };

gkl_ascent *gkl_new_ascent(gkl_form *form, bool with_sites);

/* Sets the state by weighted least squares. */
void gkl_ascent_start(gkl_ascent *ascent, bool thinned);

/* Iterates from the current state, whose S is current before and after. Returns whether it
 * converged. `outer.here.objective` is not finite if that state was not admissible. */
bool gkl_ascend(gkl_ascent *ascent, const gkl_stage *stage);

/* Narrows the Gaussian, and draws it towards w = 0, where most sites are finite. */
void gkl_ascent_retreat(gkl_ascent *ascent);

/* One pass at the current state with no curvature. Gives the length of the step in the mean. */
gkl_totals gkl_ascent_probe(gkl_ascent *ascent, gkl_pass pass, double *length);

#endif
