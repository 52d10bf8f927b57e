/* The dense columns of a chevron: S = T G^-1 T' + a diagonal on the other coefficients.
 *
 * T has `rank` columns and a triangular top. For fixed c the best G is T' A T, and the best lower
 * rows of T minimise tr(G^-1 T' A T): they regress the other coefficients on the first few. That
 * takes a solve with A, just as the mean does, so the loop carries T as more of the mean, and G as
 * part of the curvature. Every matrix with `rank` columns is held as lanes, that is transposed. */
#ifndef GKL_FORMS_CHEVRON_H
#define GKL_FORMS_CHEVRON_H

#include "forms/conjugate.h"

typedef struct {
  size_t rank, size;
  double *root, *pass_root; /* R with G = R R': now, and as the last pass had it */
  double *columns;          /* F = T R^-T */
  double *product;          /* A F */
  double *top;              /* of T, at the start */
  double *square;
  double top_volume, root_volume; /* their sum is log |top of F| */
  double inflation;               /* of G; Inf if it is not positive definite */
  gkl_solver solver;
} gkl_chevron;

gkl_chevron gkl_new_chevron(gkl_context *context, gkl_precision *precision, size_t rank);
/* T = [top; 0] and G = I. */
void gkl_begin_chevron(gkl_chevron *self, double *span);
/* Factors G + shift diag(G). A failure keeps the old R. */
void gkl_factor_chevron(gkl_chevron *self, const double *gram, double shift);
/* Sets F from T, and clears the product. */
void gkl_open_chevron(gkl_chevron *self, const double *span);
/* From the product: the bound's gradient in T and, unless `gram` is NULL, the G that is asked for.
 */
void gkl_close_chevron(gkl_chevron *self, double *gradient, double *gram);
/* As gkl_solve. */
double gkl_solve_chevron(gkl_chevron *self, const double *gradient, double longest, double *step);
void gkl_weigh_chevron(const gkl_chevron *self, const double *change, double *weighed);
/* Replaces T by F, and G by I. False if G is beyond repair. */
bool gkl_recondition_chevron(gkl_chevron *self, double *span, double *gram);

#endif
