/* The three methods, as stages of the one ascent, for fixed values of every `aux`. */
#ifndef GKL_INFERENCE_LOOP_H
#define GKL_INFERENCE_LOOP_H

#include "inference/ascent.h"

#define GKL_METHOD_NAMES "kl ep laplace"
typedef enum { GKL_METHOD_KL, GKL_METHOD_EP, GKL_METHOD_LAPLACE } gkl_method;

typedef struct {
  gkl_method method;
  double tolerance; /* in posterior sds */
  size_t max_iterations;
} gkl_control;

typedef struct {
  gkl_ascent *ascent;
  gkl_control control;
  bool is_started, is_from_sample, has_sites;
  double power; /* the fraction of a site that EP removes */
} gkl_loop;

/* Reads `method` and `control`. */
gkl_control gkl_read_control(gkl_context *context, const gkl_value *arguments);
const gkl_value *gkl_control_record(gkl_context *context, gkl_control control);

/* Refuses Laplace's method on a kink. */
gkl_loop *gkl_new_loop(gkl_form *form, gkl_control control);

/* Fits roughly to the form's sample of the rows. Only for a form that can thin. */
void gkl_loop_sample(gkl_loop *loop);
/* Fits to all the rows, from the last fit if there is one, and returns whether it converged. The
 * model's likelihoods may change between calls. So may the prior, if the form is factored again. */
bool gkl_loop_run(gkl_loop *loop, double tolerance);

/* Of the last run, with every constant. */
double gkl_loop_evidence(const gkl_loop *loop);
/* The mean, followed by the curvature, in the form's coordinates. */
double *gkl_loop_state(const gkl_loop *loop);
void gkl_warn_unconverged(const gkl_loop *loop);

#endif
