/* The fixed point of one Gaussian, linearised in coordinates in which that Gaussian is N(0, I).
 *
 * A change holds x, that of the mean, and then M, that of the precision. It moves the marginal of
 * a row z by z' x in mean and -z' M z in variance; the sites answer, and their answers add up to a
 * further change B (x, M). So a direct change r settles at (I - B)^-1 r. For KL and EP, B is
 * symmetric under the Fisher metric x' x + tr(M M) / 2. Gaussian sites add nothing to it. */
#ifndef GKL_AUDIT_SENSITIVITY_COUPLING_H
#define GKL_AUDIT_SENSITIVITY_COUPLING_H

#include "audit/sensitivity_sites.h"

/* The direct change for coefficient j has x = along_j u + across_j v and M = -(u v' + v u'). */
typedef struct {
  size_t size;
  const double *u; /* by columns; u_j' u_k is the covariance of coefficients j and k */
  double *v;
  double *along, *across;
} gkl_direct;

typedef struct gkl_coupling gkl_coupling;

/* For the Gaussian with that mean and the covariance root' root. */
gkl_coupling *gkl_new_coupling(gkl_context *context, const gkl_model *model, gkl_site_method method,
                               const double *mean, const double *root);

/* The rows that B sums over. */
size_t gkl_coupled_rows(const gkl_coupling *coupling);

/* out = B change */
void gkl_couple(gkl_coupling *coupling, const double *change, double *out);

/* With (x, M) = B r_j, adds u_j' x to mean[j], u_j' M u_j to precision[j] and tr(M)
 * to trace[j]; for all j, at the cost of about two gkl_couple. */
void gkl_couple_once(gkl_coupling *coupling, const gkl_direct *direct, double *mean,
                     double *precision, double *trace);

/* The same two readings of (I - B)^-1 B r_j, exactly, by a system of twice as many equations as
 * there are rows; and its cost in floating-point operations. */
void gkl_couple_fully(gkl_context *context, const gkl_coupling *coupling, const gkl_direct *direct,
                      double *mean, double *precision);
double gkl_sitewise_cost(size_t rows, size_t size);

/* A site's response, once its row is scaled to unit length. */
typedef struct {
  double slope_by_mean, slope_by_variance, curvature_by_mean, curvature_by_variance;
} gkl_unit_site;

/* Writes every site, and its scaled row to the matrix z. */
void gkl_unit_sites(const gkl_coupling *coupling, double *z, gkl_unit_site *sites);

#endif
