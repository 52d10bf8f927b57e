/* The linear response with the sites' answers as its unknowns: one dense system for all the
 * coefficients. Two rows of unit length and correlation g pass a slope to each other's mean by g,
 * and a curvature to each other's variance by -g^2. */
#include "audit/sensitivity_coupling.h"
#include "base/threads.h"
#include "linalg/blas.h"

/* The slope and the curvature, one above the other, with which a site answers these changes. */
static void answer(const gkl_unit_site *site, double mean, double variance, double *out,
                   size_t rows) {
  out[0] = site->slope_by_mean * mean + site->slope_by_variance * variance;
  out[rows] = site->curvature_by_mean * mean + site->curvature_by_variance * variance;
}

double gkl_sitewise_cost(size_t rows, size_t size) {
  const double n = (double)rows, p = (double)size;
  return n * (5.3 * n * n + 9 * n * p + 4 * p * p);
}

void gkl_couple_fully(gkl_context *context, const gkl_coupling *coupling, const gkl_direct *direct,
                      double *mean, double *precision) {
  const size_t rows = gkl_coupled_rows(coupling), size = direct->size, both = 2 * rows;
  double *z = gkl_doubles(context, rows, size), *correlation = gkl_doubles(context, rows, rows);
  double *on_u = gkl_doubles(context, rows, size), *on_v = gkl_doubles(context, rows, size);
  double *system = gkl_doubles(context, both, both), *answers = gkl_doubles(context, both, size);
  gkl_unit_site *sites = gkl_alloc(context, rows, sizeof *sites);
  gkl_unit_sites(coupling, z, sites);
  gkl_set_blas_threads(gkl_threads_for(1e-2 * gkl_sitewise_cost(rows, size)));
  gkl_syrk('N', rows, size, 1, z, rows, 0, correlation, rows);
  gkl_symmetrise(rows, correlation);
  gkl_gemm('N', 'N', rows, size, size, 1, z, rows, direct->u, size, 0, on_u, rows);
  gkl_gemm('N', 'N', rows, size, size, 1, z, rows, direct->v, size, 0, on_v, rows);
  for (size_t k = 0; k < rows; k++)
    for (size_t i = 0; i < rows; i++) {
      const double g = correlation[i + k * rows];
      answer(&sites[i], -g, 0, system + i + k * both, rows);
      answer(&sites[i], 0, g * g, system + i + (rows + k) * both, rows);
    }
  for (size_t k = 0; k < both; k++) system[k + k * both] += 1;
  for (size_t j = 0; j < size; j++)
    for (size_t i = 0; i < rows; i++) {
      const double u = on_u[i + j * rows], v = on_v[i + j * rows];
      answer(&sites[i], direct->along[j] * u + direct->across[j] * v, 2 * u * v,
             answers + i + j * both, rows);
    }
  if (!gkl_lu_solve(context, both, size, system, answers))
    gkl_fail(context, GKL_NUMERIC, "fit",
             "`fit` is on the edge of stability, so it has no derivatives.");
  for (size_t j = 0; j < size; j++)
    for (size_t i = 0; i < rows; i++) {
      const double u = on_u[i + j * rows];
      mean[j] += u * answers[i + j * both];
      precision[j] += u * u * answers[rows + i + j * both];
    }
}
