/* Solves (I - B) change = r for each coefficient. Under Laplace's method B B = 0, so one round of
 * feedback is exact. Otherwise I - B is symmetric and, at a stable fit, positive definite, which
 * suits conjugate gradients. Wide data have fewer sites than a change has entries, and then it is
 * cheaper to solve for the sites. */
#include "audit/sensitivity_solve.h"
#include "linalg/blas.h"

#include <math.h>

/* The dense system for that many sites takes 1 GB. The step counts serve only to choose a method,
 * and to give up. */
enum { MOST_SITEWISE_ROWS = 5000, USUAL_STEPS = 7, MOST_STEPS = 200 };
/* The relative residual to accept: far below the 1% to which derivatives are held. */
static const double SETTLED = 3e-5;
/* Floating-point operations that take half an hour at 10 GFLOPS. */
static const double TOO_COSTLY = 2e13;

/* The Fisher metric. */
static double inner(size_t size, const double *a, const double *b) {
  return gkl_dot(size, a, b) + 0.5 * gkl_dot(size * size, a + size, b + size);
}

static void solve_one(gkl_context *context, gkl_coupling *coupling, const gkl_direct *direct,
                      size_t j, double *mean, double *precision) {
  const size_t size = direct->size, length = size * (size + 1);
  const double *u = direct->u + j * size, *v = direct->v + j * size;
  const gkl_mark mark = gkl_mark_now(context);
  double *change = gkl_zeros(context, length, 4), *residual = change + length;
  double *step = residual + length, *image = step + length;
  for (size_t k = 0; k < size; k++) {
    residual[k] = direct->along[j] * u[k] + direct->across[j] * v[k];
    for (size_t i = 0; i < size; i++) residual[size + i + k * size] = -u[i] * v[k] - v[i] * u[k];
  }
  const double start = inner(size, residual, residual);
  double squares = start, kept = 0;
  for (int steps = 0; squares > SETTLED * SETTLED * start; steps++) {
    if (steps == MOST_STEPS) {
      gkl_warn(context, "convergence",
               "The derivatives for coefficient %zu did not settle: the fit is close to unstable.",
               j + 1);
      break;
    }
    gkl_progress(context, "Sensitivity of coefficient %zu of %zu", j + 1, size);
    for (size_t k = 0; k < length; k++) step[k] = residual[k] + kept * step[k];
    gkl_couple(coupling, step, image);
    for (size_t k = 0; k < length; k++) image[k] = step[k] - image[k];
    const double stride = squares / inner(size, step, image), before = squares;
    gkl_axpy(length, stride, step, change);
    gkl_axpy(length, -stride, image, residual);
    squares = inner(size, residual, residual);
    kept = squares / before;
  }
  gkl_gemv('N', size, size, 1, change + size, size, u, 0, image);
  mean[j] = gkl_dot(size, u, change);
  precision[j] = gkl_dot(size, u, image);
  gkl_release(context, mark);
}

static void read_direct(const gkl_direct *direct, double *mean, double *precision, double *trace) {
  const size_t size = direct->size;
  for (size_t j = 0; j < size; j++) {
    const double *u = direct->u + j * size;
    const double own = gkl_dot(size, u, u), mixed = gkl_dot(size, u, direct->v + j * size);
    mean[j] = direct->along[j] * own + direct->across[j] * mixed;
    precision[j] = -2 * own * mixed;
    trace[j] = -2 * mixed;
  }
}

void gkl_settle(gkl_context *context, gkl_coupling *coupling, gkl_method method,
                const gkl_direct *direct, double *mean, double *precision, double *trace) {
  const size_t size = direct->size, rows = gkl_coupled_rows(coupling);
  read_direct(direct, mean, precision, trace);
  if (rows == 0) return;
  if (method == GKL_METHOD_LAPLACE) {
    gkl_couple_once(coupling, direct, mean, precision, trace);
    return;
  }
  const double p = (double)size, iterative = USUAL_STEPS * (2 * (double)rows + p) * p * p * p;
  const double sitewise = rows > MOST_SITEWISE_ROWS ? INFINITY : gkl_sitewise_cost(rows, size);
  if (fmin(sitewise, iterative) > TOO_COSTLY)
    gkl_fail(context, GKL_TOO_LARGE, "fit",
             "Each of the %zu coefficients in `fit` needs a solve of its own, and those would take "
             "too long. A fit with `method` = \"laplace\" needs none.",
             size);
  if (sitewise < iterative)
    gkl_couple_fully(context, coupling, direct, mean, precision);
  else
    for (size_t j = 0; j < size; j++) solve_one(context, coupling, direct, j, mean, precision);
}
