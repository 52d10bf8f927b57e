/* The fixed point of one Gaussian, linearised in coordinates in which that Gaussian is N(0, I).
 *
 * A change holds x, that of the mean, and M, that of the precision. It moves the marginal of a row
 * z by z' x in mean and -z' M z in variance; the sites answer, and their answers add up to a
 * further change B (x, M). So a direct change r settles at (I - B)^-1 r. Gaussian sites add nothing
 * to B. */
#ifndef GKL_AUDIT_SENSITIVITY_SOLVE_H
#define GKL_AUDIT_SENSITIVITY_SOLVE_H

#include "audit/sensitivity_sites.h"

/* The direct change for coefficient j has x = along_j u + across_j v and M = -(u v' + v u'). */
typedef struct {
  size_t size;
  const double *u; /* by columns; u_j' u_k is the covariance of coefficients j and k */
  double *v;
  double *along, *across;
} gkl_direct;

typedef struct {
  double mean, precision, trace; /* u_j' x, u_j' M u_j and tr(M) */
} gkl_settled;

/* (I - B)^-1 r_j for each coefficient, about the Gaussian with that mean. */
gkl_settled *gkl_settle(gkl_context *context, const gkl_model *model, gkl_site_method method,
                        const double *mean, const gkl_direct *direct);

#endif
