/* Each answer is b' (I - B)^-1 r = b' r + b' B r + (B b)' (I - B)^-1 (B r), where b reads off one
 * coefficient's mean or precision. One pass gives the first two terms for all coefficients, and
 * under Laplace's method that is all, as B B = 0.
 *
 * With many rows B is small, but for a few directions in which all sites move together. The last
 * term is taken in a short Krylov space that holds those. What that misses is about the product of
 * the residuals for b and for r, whose lengths a few random probes estimate for all coefficients at
 * once. Only where it matters, as for a rare column, does a coefficient get a solve of its own.
 * With few rows, or many such coefficients, it is cheaper to solve for the sites. */
#include "audit/sensitivity_solve.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <gsl/gsl_randist.h>
#include <string.h>

enum { SHARED = 4, PROBES = 5, USUAL_STEPS = 7, MOST_STEPS = 200, MOST_SITEWISE_ROWS = 5000 };
/* The product of the residuals to accept, as a share of the largest answer. For a mean it is close
 * to the error. For a precision the two are nearly orthogonal, and it is 10 to 100 times that. */
static const double ACCEPTED[2] = {1e-3, 8e-3};
/* Neither holds past this squared length of the residuals for b, in posterior sds. */
static const double WEAK_COUPLING = 3e-3;
static const double SETTLED = 3e-5; /* the relative residual of a solve */
/* Floating-point operations that take no time to speak of, and that would take many minutes. */
static const double CHEAP = 1e8, TOO_COSTLY = 2e13;

enum { MEAN, PRECISION, DIRECT, READINGS };

typedef struct {
  gkl_context *context;
  gkl_coupling *coupling;
  const gkl_direct *direct;
  size_t size, length; /* of the mean, and of a change */
  double *answer[2];   /* MEAN and PRECISION */
  double *square;
} solver;

static double inner(const solver *self, const double *a, const double *b) {
  const size_t size = self->size;
  return gkl_dot(size, a, b) + 0.5 * gkl_dot(size * size, a + size, b + size);
}

/* The inner products of a change with both b and with r, for coefficients from `first`. */
static void read_change(const solver *self, const double *change, size_t first, size_t count,
                        double (*reading)[READINGS]) {
  const gkl_direct *direct = self->direct;
  const size_t size = self->size;
  gkl_gemm('N', 'N', size, count, size, 1, change + size, size, direct->u + first * size, size, 0,
           self->square, size);
  for (size_t k = 0, j = first; k < count; k++, j++) {
    const double *u = direct->u + j * size, *v = direct->v + j * size;
    reading[k][MEAN] = gkl_dot(size, u, change);
    reading[k][PRECISION] = gkl_dot(size, u, self->square + k * size);
    reading[k][DIRECT] = direct->along[j] * reading[k][MEAN] +
                         direct->across[j] * gkl_dot(size, v, change) -
                         gkl_dot(size, v, self->square + k * size);
  }
}

/* Conjugate gradients. */
static void solve_alone(const solver *self, size_t j) {
  const size_t size = self->size, length = self->length;
  const double *u = self->direct->u + j * size, *v = self->direct->v + j * size;
  const gkl_mark mark = gkl_mark_now(self->context);
  double *change = gkl_zeros(self->context, length, 4), *residual = change + length;
  double *step = residual + length, *image = step + length;
  for (size_t k = 0; k < size; k++) {
    residual[k] = self->direct->along[j] * u[k] + self->direct->across[j] * v[k];
    for (size_t i = 0; i < size; i++) residual[size + i + k * size] = -u[i] * v[k] - v[i] * u[k];
  }
  const double start = inner(self, residual, residual);
  double squares = start, kept = 0;
  for (int steps = 0; squares > SETTLED * SETTLED * start; steps++) {
    if (steps == MOST_STEPS) {
      gkl_warn(self->context, "convergence",
               "The derivatives for coefficient %zu did not settle: the fit is close to unstable.",
               j + 1);
      break;
    }
    gkl_progress(self->context, "Sensitivity of coefficient %zu of %zu", j + 1, size);
    for (size_t k = 0; k < length; k++) step[k] = residual[k] + kept * step[k];
    gkl_couple(self->coupling, step, image);
    for (size_t k = 0; k < length; k++) image[k] = step[k] - image[k];
    const double stride = squares / inner(self, step, image), before = squares;
    gkl_axpy(length, stride, step, change);
    gkl_axpy(length, -stride, image, residual);
    squares = inner(self, residual, residual);
    kept = squares / before;
  }
  double reading[1][READINGS];
  read_change(self, change, j, 1, reading);
  for (int k = MEAN; k <= PRECISION; k++) self->answer[k][j] = reading[0][k];
  gkl_release(self->context, mark);
}

/* Directions d that are orthonormal under I - B, with their images B d. */
typedef struct {
  size_t count;
  double *direction[SHARED], *image[SHARED];
  double (*reading[SHARED])[READINGS]; /* of the images */
} shared_space;

/* It starts from M = I, which narrows every marginal alike. */
static shared_space share_directions(const solver *self) {
  const size_t size = self->size, length = self->length;
  shared_space space = {0};
  double *next = gkl_zeros(self->context, length, 1);
  for (size_t j = 0; j < size; j++) next[size + j + j * size] = 1;
  for (size_t k = 0; k < SHARED; k++) {
    const double before = inner(self, next, next);
    for (size_t l = 0; l < k; l++)
      gkl_axpy(length, inner(self, space.image[l], next) - inner(self, space.direction[l], next),
               space.direction[l], next);
    double *image = gkl_doubles(self->context, length, 1);
    gkl_couple(self->coupling, next, image);
    const double squares = inner(self, next, next) - inner(self, next, image);
    if (!(squares > 1e-12 * before)) break;
    const double scale = 1 / sqrt(squares);
    for (size_t i = 0; i < length; i++) next[i] *= scale, image[i] *= scale;
    space.direction[k] = next;
    space.image[k] = image;
    space.reading[k] = gkl_alloc(self->context, size, sizeof *space.reading[k]);
    read_change(self, image, 0, size, space.reading[k]);
    space.count++;
    next = gkl_copy(self->context, image, length);
  }
  return space;
}

static void free_generator(void *generator) { gsl_rng_free(generator); }

/* The squared lengths of the residuals. The probes are the same at every call. */
static void probe_residuals(const solver *self, const shared_space *space,
                            double (*squares)[READINGS]) {
  const size_t size = self->size;
  gsl_rng *random = gkl_own(self->context, gsl_rng_alloc(gsl_rng_taus2), free_generator);
  double *probe = gkl_doubles(self->context, self->length, 2), *image = probe + self->length;
  double(*reading)[READINGS] = gkl_alloc(self->context, size, sizeof *reading);
  memset(squares, 0, size * sizeof *squares);
  for (int round = 0; round < PROBES; round++) {
    for (size_t j = 0; j < size; j++) {
      probe[j] = gsl_ran_gaussian_ziggurat(random, 1);
      for (size_t i = j; i < size; i++)
        probe[size + i + j * size] = gsl_ran_gaussian_ziggurat(random, i == j ? sqrt(2) : 1);
    }
    gkl_symmetrise(size, probe + size);
    gkl_couple(self->coupling, probe, image);
    for (size_t k = 0; k < space->count; k++)
      gkl_axpy(self->length,
               inner(self, probe, space->image[k]) - inner(self, probe, space->direction[k]),
               space->image[k], image);
    read_change(self, image, 0, size, reading);
    for (size_t j = 0; j < size; j++)
      for (int k = 0; k < READINGS; k++) squares[j][k] += reading[j][k] * reading[j][k] / PROBES;
  }
}

/* Lists the coefficients that this leaves too rough, and returns how many. Errors are held against
 * the largest answer both in the user's units and in posterior sds. */
static size_t solve_together(const solver *self, size_t *rough) {
  const size_t size = self->size;
  const shared_space space = share_directions(self);
  double(*squares)[READINGS] = gkl_alloc(self->context, size, sizeof *squares);
  probe_residuals(self, &space, squares);
  double *sd = gkl_doubles(self->context, size, 1), largest[2] = {0}, largest_in_sds[2] = {0};
  for (size_t j = 0; j < size; j++) {
    sd[j] = sqrt(gkl_dot(size, self->direct->u + j * size, self->direct->u + j * size));
    for (int k = MEAN; k <= PRECISION; k++) {
      for (size_t l = 0; l < space.count; l++)
        self->answer[k][j] += space.reading[l][j][k] * space.reading[l][j][DIRECT];
      const double sure = fabs(self->answer[k][j]) - sqrt(squares[j][k] * squares[j][DIRECT]);
      largest[k] = gkl_max(largest[k], sure / (k == MEAN ? 1 : sd[j]));
      largest_in_sds[k] = gkl_max(largest_in_sds[k], sure / (k == MEAN ? 1 : sd[j]) / sd[j]);
    }
  }
  size_t count = 0;
  for (size_t j = 0; j < size; j++) {
    const double variance = sd[j] * sd[j];
    bool is_close =
        squares[j][MEAN] / variance + squares[j][PRECISION] / variance / variance < WEAK_COUPLING;
    for (int k = MEAN; k <= PRECISION; k++) {
      const double error = sqrt(squares[j][k] * squares[j][DIRECT]) / (k == MEAN ? 1 : sd[j]);
      is_close = is_close && error <= ACCEPTED[k] * gkl_min(largest[k], largest_in_sds[k] * sd[j]);
    }
    if (!is_close) rough[count++] = j;
  }
  return count;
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
  const solver self = {context,
                       coupling,
                       direct,
                       size,
                       size * (size + 1),
                       {mean, precision},
                       gkl_doubles(context, size, size)};
  const double pass = (2 * (double)rows + (double)size) * (double)size * (double)size;
  const double sitewise = rows > MOST_SITEWISE_ROWS ? INFINITY : gkl_sitewise_cost(rows, size);
  size_t count = size, *rough = gkl_alloc(context, size, sizeof *rough);
  for (size_t j = 0; j < size; j++) rough[j] = j;
  if (gkl_min(sitewise, USUAL_STEPS * pass * (double)size) >
      gkl_max(CHEAP, 3 * (SHARED + PROBES) * pass)) {
    gkl_couple_once(coupling, direct, mean, precision, trace);
    count = solve_together(&self, rough);
  }
  const double alone = USUAL_STEPS * pass * (double)count;
  if (gkl_min(sitewise, alone) > TOO_COSTLY)
    gkl_fail(context, GKL_TOO_LARGE, "fit",
             "In `fit`, %zu coefficients rest on so few rows that each needs a solve of its own, "
             "and those would take too long. A fit with `method` = \"laplace\" needs none.",
             count);
  if (sitewise < alone) {
    read_direct(direct, mean, precision, trace);
    gkl_couple_fully(context, coupling, direct, mean, precision);
  } else {
    for (size_t k = 0; k < count; k++) solve_alone(&self, rough[k]);
  }
}
