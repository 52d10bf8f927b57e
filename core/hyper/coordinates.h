/* Coordinates x(theta) in which the log evidence of a balanced design is exactly quadratic, and
 * which are 0 at the mode. That evidence depends on the effects' covariance plus a floor, which is
 * the sampling covariance of one level's effects. So x is bounded where the evidence levels off. */
#ifndef GKL_HYPER_COORDINATES_H
#define GKL_HYPER_COORDINATES_H

#include "forms/form.h"

typedef struct gkl_correlated_term gkl_correlated_term;

typedef struct {
  gkl_context *context;
  size_t d, term_count;
  const double *mode;
  /* Of each sd that stands alone, over its variance at the mode. The caller may change it. It is
   * NaN for the hyperparameters of the correlated `terms`. */
  double *floor;
  const gkl_correlated_term *terms;
} gkl_hyper_coordinates;

/* The form must hold the fit at the mode. */
gkl_hyper_coordinates gkl_new_hyper_coordinates(gkl_form *form, const double *mode);
/* `theta` and `x` are count by d. */
void gkl_to_hyper_coordinates(const gkl_hyper_coordinates *self, size_t count, const double *theta,
                              double *x);
/* At one point: x, the matrix of dx_i / dtheta_j, and that of the second derivatives by theta_j. */
void gkl_differentiate_coordinates(const gkl_hyper_coordinates *self, const double *theta,
                                   double *x, double *jacobian, double *bend);
/* The same for one sd that stands alone. Returns x. */
double gkl_lone_coordinate(const gkl_hyper_coordinates *self, size_t k, double theta,
                           double *stretch);

#endif
