/* A smooth s(x): k cubic B-splines on even knots, whose coefficients b have a penalty on their
 * second differences (Eilers and Marx, 1996). Past the range of the data it is a straight line.
 *
 * The unknown sd is that of the prior's curves about their straight part, in the units of the
 * linear predictor, so it depends on neither k nor the units of x (Sorbye and Rue, 2014). The
 * straight part has a normal prior.
 *
 * A centred smooth has a mean of 0 over the data: sum_j share_j b_j = 0. Its k - 1 coefficients are
 * those of the functions B_j - (share_j / share_p) B_p, each with a neighbour p, so that a row has
 * about five entries. */
#ifndef GKL_MODEL_SMOOTH_H
#define GKL_MODEL_SMOOTH_H

#include "model/model.h"

enum { GKL_LEAST_SPLINES = 4, GKL_USUAL_SPLINES = 20, GKL_MOST_SPLINES = 500 };

typedef struct {
  const char *name;
  size_t first, k;
  bool has_by, is_centred;
  double lower, upper;
  const double *share; /* each spline's mean over the data; NULL unless centred */
  double x_sd;
  double scale;         /* the unit of its default priors */
  gkl_hyperprior prior; /* its rate is NaN for the default */
} gkl_smooth;

typedef struct {
  const double *x;
  const double *by; /* multiplies the curve; NULL for all 1 */
} gkl_smooth_rows;

static inline size_t gkl_smooth_size(const gkl_smooth *smooth) {
  return smooth->k - smooth->is_centred;
}

/* Sets the range, `share`, `x_sd` and `scale`. Row i counts weights[i] times (once, if NULL), and
 * `unit` is that of the linear predictor. */
void gkl_adapt_smooth(gkl_context *context, gkl_smooth *smooth, size_t count, gkl_smooth_rows rows,
                      const double *weights, double unit);

typedef struct gkl_spline_basis gkl_spline_basis;
const gkl_spline_basis *gkl_new_basis(gkl_context *context, const gkl_smooth *smooth);
/* Writes the entries of a row of the design, in rising columns, and returns their number. With NULL
 * for both arrays it only counts them. */
size_t gkl_basis_row(const gkl_spline_basis *basis, double x, double by, int *column,
                     double *value);

/* Appends the prior term and its sd, for which the model must have room. */
void gkl_add_smooth(gkl_context *context, gkl_model *model, const gkl_smooth *smooth);

#endif
