/* The factorised correction of group effects (Cseke and Heskes, 2011), for fixed hyperparameters.
 *
 * The posterior is q(w) prod_n e_n(eta_n), where e_n is the ratio of site n to its parabola. The
 * rows of a level are nearly independent given t, a few sums of their predictors, so E prod_n e_n
 * is a sum over t of prod_n E(e_n | t). That gives the evidence and the shape of t. By Stein's
 * identity the mean of w moves by S times the expected gradient of log prod_n e_n. */
#ifndef GKL_INFERENCE_EFFECTS_H
#define GKL_INFERENCE_EFFECTS_H

#include "inference/loop.h"

typedef struct {
  double log_evidence; /* what the evidence gains; NaN if the correction failed */
  double *shift;       /* of the mean */
  double *cumulant;    /* the third, of each coefficient; 0 unless it is an effect */
  /* For each of the model's terms, what S gains at the places of its `precision`; or NULL. */
  double **excess;
} gkl_effect_shapes;

typedef struct gkl_effects gkl_effects;

/* NULL if the model has no group effects, or they are exactly Gaussian. */
gkl_effects *gkl_new_effects(gkl_form *form);
/* Of the loop's last fit, which was by KL. The arrays last until the next call. */
gkl_effect_shapes gkl_correct_effects(gkl_effects *effects, const gkl_loop *loop);

#endif
