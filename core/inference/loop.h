/* The three methods, as stages of the one ascent, for fixed hyperparameters. */
#ifndef GKL_INFERENCE_LOOP_H
#define GKL_INFERENCE_LOOP_H

#include "forms/form.h"
#include "inference/control.h"

typedef struct gkl_loop gkl_loop;

/* Only a loop made for EP can run it, and any loop can run the others. Refuses Laplace's method on
 * a kink. */
gkl_loop *gkl_new_loop(gkl_form *form, gkl_method method);

/* Fits roughly to the form's sample of the rows, if it has one. Returns whether it has. */
bool gkl_loop_sample(gkl_loop *loop, gkl_method method);
/* Fits to all the rows, from the last fit if there is one. The model's likelihoods may change
 * between calls. So may the prior, if the form is factored again. */
gkl_stop gkl_loop_run(gkl_loop *loop, gkl_control control);
/* Makes the next run start afresh. */
void gkl_loop_forget(gkl_loop *loop);
/* The whole state, which the next run starts from. After a change to it, gkl_loop_resume must be
 * called, and must say that it gives a covariance. */
double *gkl_loop_state(const gkl_loop *loop, size_t *size);
bool gkl_loop_resume(gkl_loop *loop);

/* Of the last run. */
typedef struct {
  gkl_method method; /* KL stands in for EP on Gaussian sites, where both are exact */
  double noise;      /* the rounding error of the evidence */
  double ep_power;   /* the fraction of a site that EP removes */
  size_t iterations; /* of all the runs */
  double *state;     /* the mean, followed by the curvature, in the form's coordinates */
  gkl_pass pass;     /* the method's rule, at that mean and with EP's sites */
} gkl_loop_status;
gkl_loop_status gkl_loop_status_of(const gkl_loop *loop);
/* With every constant. */
double gkl_loop_evidence(const gkl_loop *loop);
/* The bound at each iterate of the last run by KL. */
const double *gkl_loop_trace(const gkl_loop *loop, size_t *length);

/* One pass at the current state with no curvature. `length`, unless NULL, gets that of the step in
 * the mean. */
gkl_totals gkl_loop_probe(gkl_loop *loop, gkl_pass pass, double *length);
/* Gives the reason of the last run that did not converge. */
void gkl_warn_unconverged(const gkl_loop *loop);

#endif
