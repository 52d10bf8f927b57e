/* The BLAS wrappers. `./dev test blas` runs these on a serial and on a 64-bit OpenBLAS too. */
#include "check.h"

#include "base/threads.h"
#include "linalg/blas.h"

#include <string.h>

/* With no turns taken, the serial OpenBLAS 0.3.21 spoilt some of this many in 20 runs of 20. */
enum { SIDE = 4, CELLS = SIDE * SIDE, PRODUCTS = 2000000 };

static void square(const double *factor, double *product) {
  memcpy(product, factor, CELLS * sizeof *product);
  gkl_trmm('L', 'N', SIDE, SIDE, factor, SIDE, product, SIDE);
}

static void test_two_threads_may_call_at_once(void) {
  double factors[2][CELLS], expected[2][CELLS];
  gkl_set_blas_threads(1);
  for (size_t k = 0; k < 2; k++) {
    /* Small whole numbers, so that every order of summing gives the same bits. */
    for (size_t i = 0; i < CELLS; i++) factors[k][i] = (double)((i * (k + 2)) % 7 + k);
    square(factors[k], expected[k]);
  }
  size_t wrong = 0;
  /* Not gkl_parallel, which keeps to one thread on a busy machine. */
#pragma omp parallel for num_threads(2) schedule(static, 1) reduction(+ : wrong)
  for (size_t index = 0; index < PRODUCTS; index++) {
    double product[CELLS];
    square(factors[index % 2], product);
    for (size_t i = 0; i < CELLS; i++) wrong += product[i] != expected[index % 2][i];
  }
  CHECK(wrong == 0);
}

static void test_cholesky_reports_its_outcome(void) {
  double definite[] = {4, 2, 2, 10}, indefinite[] = {1, 2, 2, 1};
  CHECK(gkl_cholesky(2, definite));
  CHECK(definite[0] == 2 && definite[1] == 1 && definite[3] == 3);
  CHECK(!gkl_cholesky(2, indefinite));
  gkl_invert_cholesky(2, definite);
  CHECK_CLOSE(definite[0], 10.0 / 36, 1e-14);
}

/* A diagonal that rises from 0 is taken in reverse, and its rank is one short. */
static void pivot_a_diagonal(gkl_context *context, void *data) {
  const size_t n = *(const size_t *)data;
  double *a = gkl_zeros(context, n, n);
  size_t *order = gkl_alloc(context, n, sizeof *order);
  for (size_t j = 0; j < n; j++) a[j + j * n] = (double)j;
  CHECK(gkl_pivoted_cholesky(context, n, a, 1e-9, order) == n - 1);
  for (size_t j = 0; j < n; j++) CHECK(order[j] == n - 1 - j);
}

static void solve_and_decompose(gkl_context *context, void *data) {
  (void)data;
  double swapping[] = {0, 2, 4, 0}, singular[] = {1, 1, 1, 1}, b[] = {8, 6};
  CHECK(gkl_lu_solve(context, 2, 1, swapping, b) && b[0] == 3 && b[1] == 2);
  CHECK(!gkl_lu_solve(context, 2, 1, singular, b));
  double symmetric[] = {2, 1, 1, 2}, values[2], column[] = {3, 4}, length;
  gkl_eigen(context, 2, symmetric, values);
  CHECK_CLOSE(values[0], 1, 1e-14);
  CHECK_CLOSE(values[1], 3, 1e-14);
  gkl_qr_triangle(context, 2, 1, column, 2, &length);
  CHECK_CLOSE(length, 5, 1e-14);
}

int main(void) {
  test_two_threads_may_call_at_once();
  test_cholesky_reports_its_outcome();
  for (size_t n = 1; n <= 5; n++) CHECK(status_of(pivot_a_diagonal, &n, 0) == GKL_OK);
  CHECK(status_of(solve_and_decompose, NULL, 0) == GKL_OK);
  return check_report();
}
