#include "forms/chevron.h"
#include "base/simd.h"
#include "base/threads.h"
#include "forms/form.h"
#include "linalg/blas.h"

#include <string.h>

static double *set_identity(size_t rank, double *square) {
  for (size_t k = 0; k < rank * rank; k++) square[k] = k % (rank + 1) == 0;
  return square;
}

gkl_chevron gkl_new_chevron(gkl_context *context, gkl_precision *precision, size_t rank) {
  const size_t size = precision->size;
  return (gkl_chevron){rank,
                       size,
                       gkl_doubles(context, rank, rank),
                       gkl_doubles(context, rank, rank),
                       gkl_doubles(context, rank, size),
                       gkl_doubles(context, rank, size),
                       set_identity(rank, gkl_doubles(context, rank, rank)),
                       gkl_doubles(context, rank, rank),
                       .solver = gkl_new_solver(context, precision, rank, rank)};
}

void gkl_begin_chevron(gkl_chevron *self, double *span) {
  memset(span, 0, self->rank * self->size * sizeof *span);
  memcpy(span, self->top, self->rank * self->rank * sizeof *span);
  set_identity(self->rank, self->root);
}

void gkl_factor_chevron(gkl_chevron *self, const double *gram, double shift) {
  const size_t rank = self->rank, bytes = rank * rank * sizeof *gram;
  double *square = memcpy(self->square, gram, bytes);
  for (size_t j = 0; j < rank; j++) square[j + j * rank] *= 1 + shift;
  self->inflation = INFINITY;
  if (!gkl_cholesky(rank, square)) return;
  memcpy(self->root, square, bytes);
  self->root_volume = -0.5 * gkl_log_determinant(rank, self->root);
  gkl_invert_triangle(rank, square);
  self->inflation = 1;
  for (size_t j = 0; j < rank; j++) {
    const double *column = square + j * rank;
    self->inflation = gkl_max(self->inflation, gram[j + j * rank] * gkl_dot(rank, column, column));
  }
}

void gkl_open_chevron(gkl_chevron *self, const double *span) {
  const size_t rank = self->rank, bytes = rank * self->size * sizeof *span;
  gkl_set_blas_threads(1); /* its threads would fight those of the sweeps in between */
  memcpy(self->pass_root, self->root, rank * rank * sizeof *self->root);
  gkl_trsm('L', 'N', rank, self->size, self->root, rank, memcpy(self->columns, span, bytes), rank);
  self->top_volume = 0.5 * gkl_log_determinant(rank, span);
  memset(self->product, 0, bytes);
}

void gkl_close_chevron(gkl_chevron *self, double *gradient, double *gram) {
  const size_t rank = self->rank, top = rank * rank;
  memset(gradient, 0, top * sizeof *gradient);
  for (size_t k = top; k < rank * self->size; k++) gradient[k] = -self->product[k];
  gkl_trsm('L', 'T', rank, self->size - rank, self->root, rank, gradient + top, rank);
  if (!gram) return;
  gkl_gemm('N', 'T', rank, rank, self->size, 1, self->columns, rank, self->product, rank, 0, gram,
           rank);
  gkl_trmm('L', 'N', rank, rank, self->root, rank, gram, rank);
  gkl_trmm('R', 'T', rank, rank, self->root, rank, gram, rank);
  gkl_symmetrise(rank, gram);
}

/* The step in F is solved for, since its length is in posterior sds. */
double gkl_solve_chevron(gkl_chevron *self, const double *gradient, double longest, double *step) {
  const size_t rank = self->rank;
  double *right = memcpy(self->product, gradient, rank * self->size * sizeof *gradient);
  gkl_trmm('L', 'T', rank, self->size, self->pass_root, rank, right, rank);
  const double length = gkl_solve(&self->solver, right, longest, step);
  gkl_trmm('L', 'N', rank, self->size, self->pass_root, rank, step, rank);
  return length;
}

void gkl_weigh_chevron(const gkl_chevron *self, const double *change, double *weighed) {
  const size_t rank = self->rank;
  for (size_t k = 0; k < rank * rank; k++) weighed[k] = 0.5 * change[k];
  gkl_solve_factored(rank, rank, self->root, weighed);
  gkl_solve_lanes(rank, rank, self->root, weighed);
}

bool gkl_recondition_chevron(gkl_chevron *self, double *span, double *gram) {
  for (double shift = 1 / GKL_USELESS_INFLATION; !(self->inflation < 2 * GKL_USELESS_INFLATION);
       shift *= 10) {
    if (shift > 1) return false;
    gkl_factor_chevron(self, gram, shift);
  }
  gkl_trsm('L', 'N', self->rank, self->size, self->root, self->rank, span, self->rank);
  memcpy(self->top, span, self->rank * self->rank * sizeof *span);
  set_identity(self->rank, gram);
  return true;
}
