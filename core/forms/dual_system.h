/* The linear algebra of a Gaussian with prior covariance K and site curvatures C = diag(c).
 *
 * With D = |C|^1/2 and J = sign(C), B = J + D K D is factored as L J L', the rows with c < 0 last.
 * That exists exactly when S = (I + K C)^-1 K is a covariance, costs one Cholesky factorisation,
 * and is the Cholesky factorisation of I + C^1/2 K C^1/2 when c >= 0. K is never inverted, and S =
 * K - K R K with R = D B^-1 D. Only the lower triangles of K and L are read or written. */
#ifndef GKL_FORMS_DUAL_SYSTEM_H
#define GKL_FORMS_DUAL_SYSTEM_H

#include "base/context.h"

typedef struct {
  size_t size, positives;
  size_t *order; /* the row of K at each place of B */
  double *scale; /* D, by place */
  double *lower; /* L */
  double jitter; /* the share of its diagonal that K gained, to outweigh its rounding errors */
} gkl_dual_system;

/* `lower` is the room for L. */
gkl_dual_system gkl_new_dual_system(gkl_context *context, size_t size, double *lower);
/* Sets all but L, for a caller who already holds that. */
void gkl_dual_arrange(gkl_dual_system *system, const double *curvature);
/* False if S is not a covariance. */
bool gkl_dual_factor(gkl_dual_system *system, const double *kernel, const double *curvature);

/* B = L^-1 D B in place, from the order of K to that of the places, for B of `size` by `count`. */
void gkl_dual_whiten(gkl_context *context, const gkl_dual_system *system, size_t count, double *b);
/* variance[j] -= b_j' R b_j, but never below rounding. Whitens B. */
void gkl_dual_explain(gkl_context *context, const gkl_dual_system *system, size_t count, double *b,
                      double *variance);

/* The diagonal of S, in the order of K. Leaves L^-1 in `inverse`. */
void gkl_dual_variances(const gkl_dual_system *system, const double *kernel, double *inverse,
                        double *variance);

#endif
