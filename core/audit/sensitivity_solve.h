/* Settling the direct changes of all the coefficients. */
#ifndef GKL_AUDIT_SENSITIVITY_SOLVE_H
#define GKL_AUDIT_SENSITIVITY_SOLVE_H

#include "audit/sensitivity_coupling.h"

/* With (x, M) = (I - B)^-1 r_j, writes u_j' x to mean[j] and u_j' M u_j to precision[j]. Under
 * Laplace's method, whose evidence needs it, also writes tr(M) to trace[j]. */
void gkl_settle(gkl_context *context, gkl_coupling *coupling, gkl_method method,
                const gkl_direct *direct, double *mean, double *precision, double *trace);

#endif
