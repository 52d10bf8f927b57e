/* The full form: the curvature is the precision matrix A itself.
 *
 * Forming A squares the condition number of the design. When its factor shows that, the form moves
 * to coordinates in which A is the identity, and sums the rows again there. Repeated, that is the
 * shifted Cholesky QR factorisation of the weighted design, and it needs only the ordinary pass. */
#include "base/simd.h"
#include "base/threads.h"
#include "forms/factor.h"
#include "forms/form.h"
#include "forms/gaussian_sums.h"
#include "linalg/blas.h"
#include "linalg/row_products.h"

#include <float.h>
#include <string.h>

/* Bounds on the inflation A_jj S_jj. The relative error of a variance is about epsilon times the
 * inflation in the working coordinates, plus epsilon^2 times that in the user's. */
static const double FLAT_INFLATION = 1e25, HOPELESS_INFLATION = 1e30;
/* A row's variance and curvature take p times the products of its gradient. By rule of thumb, they
 * outweigh its quadrature from this many columns, and matter from this many products in a pass. */
enum { COSTLY_COLUMNS = 40, COSTLY_PRODUCTS = 10000000 };

typedef struct {
  gkl_form form;
  size_t size;
  gkl_frame frame;
  gkl_gaussian_sums **gaussian; /* per block, where that pays */
  /* The prior's term is -|root u - target|^2 / 2. */
  double *root, *target, *prior_precision, *gap;
  double prior_volume;
  double *basis, *lower, *whitener, *packed, *covariance, *scratch;
  double inflation; /* Inf if the last factorisation failed */
} full_form;

static void set_prior(full_form *self) {
  const gkl_model *model = self->form.model;
  const size_t size = self->size;
  for (size_t k = 0; k < size * size; k++)
    self->root[k] = model->prior_root ? model->prior_root[k] : 0;
  for (size_t j = 0; !model->prior_root && j < size; j++)
    self->root[j + j * size] = 1 / model->prior_sd[j];
  gkl_gemv('N', size, size, 1, self->root, size, model->prior_mean, 0, self->target);
  self->prior_volume = gkl_prior_volume(model);
  if (self->frame.basis) {
    gkl_trsm('R', 'T', size, size, self->basis, size, self->root, size);
    self->prior_volume -= 0.5 * gkl_log_determinant(size, self->basis);
  }
  gkl_syrk('T', size, size, 1, self->root, size, 0, self->prior_precision, size);
  gkl_symmetrise(size, self->prior_precision);
}

static void begin(gkl_form *form, double *mean) {
  const full_form *self = (const full_form *)form;
  memcpy(mean, form->model->prior_mean, self->size * sizeof *mean);
  if (self->frame.basis)
    gkl_trmm('L', 'T', self->size, 1, self->basis, self->size, mean, self->size);
}

/* Factors A + shift diag(A). */
static bool factor_shifted(full_form *self, const double *precision, double shift) {
  const size_t size = self->size, bytes = size * size * sizeof(double);
  self->inflation = INFINITY;
  memcpy(self->lower, precision, bytes);
  for (size_t j = 0; j < size; j++) self->lower[j + j * size] *= 1 + shift;
  gkl_set_blas_threads_for_square(size);
  if (!gkl_cholesky(size, self->lower)) return false;
  gkl_invert_triangle(size, memcpy(self->whitener, self->lower, bytes));
  gkl_pack_triangle(size, self->whitener, self->packed);
  gkl_triangle_square(size, memcpy(self->covariance, self->whitener, bytes));
  self->inflation = 1;
  for (size_t j = 0; j < size; j++)
    self->inflation =
        gkl_max(self->inflation, precision[j + j * size] * self->covariance[j + j * size]);
  self->form.log_volume = self->prior_volume - 0.5 * gkl_log_determinant(size, self->lower);
  self->form.trace_term =
      0.5 * ((double)size - gkl_dot(size * size, self->prior_precision, self->covariance));
  self->form.noise = 4 * DBL_EPSILON * self->inflation * (double)size;
  return isfinite(self->inflation);
}

static bool factor(gkl_form *form, const double *precision) {
  full_form *self = (full_form *)form;
  return factor_shifted(self, precision, 0) && self->inflation < GKL_USELESS_INFLATION;
}

static gkl_totals pass_rows(gkl_form *form, const gkl_pass *pass, double *gradient,
                            double *precision) {
  full_form *self = (full_form *)form;
  const gkl_model *model = form->model;
  const size_t size = self->size;
  memcpy(self->gap, self->target, size * sizeof *self->gap);
  gkl_gemv('N', size, size, -1, self->root, size, pass->mean, 1, self->gap);
  gkl_gemv('T', size, size, 1, self->root, size, self->gap, 0, gradient);
  const double distance = 0.5 * gkl_dot(size, self->gap, self->gap);
  gkl_sums sums = {{.value = -distance, .magnitude = distance}, gradient, precision};
  if (pass->with_curvature) memcpy(precision, self->prior_precision, size * size * sizeof(double));
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_block *block = &model->blocks[b];
    if (pass->rule == GKL_RULE_SPREAD && !block->spread) continue;
    if (self->gaussian[b])
      gkl_sum_gaussian_rows(form->context, self->gaussian[b], block, pass, &self->frame, &sums);
    else
      gkl_sum_rows(form->context, block, pass, &self->frame, &sums);
  }
  if (pass->with_curvature) gkl_symmetrise(size, precision);
  return sums.totals;
}

static void solve(gkl_form *form, const double *gradient, double *step) {
  const full_form *self = (const full_form *)form;
  gkl_gemv('N', self->size, self->size, 1, self->whitener, self->size, gradient, 0, self->gap);
  gkl_gemv('T', self->size, self->size, 1, self->whitener, self->size, self->gap, 0, step);
}

static void weigh(gkl_form *form, const double *change, double *weighed) {
  const full_form *self = (const full_form *)form;
  const size_t size = self->size;
  gkl_set_blas_threads_for_square(size);
  gkl_gemm('N', 'N', size, size, size, 0.5, change, size, self->covariance, size, 0, self->scratch,
           size);
  gkl_gemm('N', 'N', size, size, size, 1, self->covariance, size, self->scratch, size, 0, weighed,
           size);
  gkl_symmetrise(self->size, weighed);
}

static _Noreturn void refuse_column(const full_form *self, size_t j) {
  const gkl_model *model = self->form.model;
  if (model->is_flat && model->is_flat[j])
    gkl_fail(self->form.context, GKL_IMPROPER, "prior",
             "The posterior is improper: coefficient %zu has a flat `prior`, and the data do not "
             "identify it, since its column is zero or collinear with others. Give it a proper "
             "prior, or drop the column.",
             j + 1);
  gkl_fail(
      self->form.context, GKL_NUMERIC, "x",
      "Column %zu of `x` is beyond double precision: its numbers are too large or too small, "
      "or it is collinear with others under a prior far too wide for its scale. Rescale it, or "
      "narrow the prior.",
      j + 1);
}

/* The basis is the factor of A in the user's coordinates: its diagonal shows what each column adds
 * to those before it. */
static void check_basis(const full_form *self) {
  const size_t size = self->size;
  const bool *is_flat = self->form.model->is_flat;
  for (size_t j = 0; j < size; j++) {
    double inflation = 0;
    for (size_t k = 0; k <= j; k++) {
      const double ratio = self->basis[j + k * size] / self->basis[j + j * size];
      inflation += ratio * ratio;
    }
    if (!(inflation < (is_flat && is_flat[j] ? FLAT_INFLATION : HOPELESS_INFLATION)))
      refuse_column(self, j);
  }
}

static bool recondition(gkl_form *form, double *mean, double *precision) {
  full_form *self = (full_form *)form;
  const size_t size = self->size;
  /* After a shift, an exactly collinear column shows only as a vanishing diagonal. */
  bool has_vanished = false;
  for (size_t j = 0; self->frame.basis && form->model->is_flat && j < size; j++)
    has_vanished = has_vanished || precision[j + j * size] < 1 / GKL_POOR_INFLATION;
  if (self->inflation < GKL_POOR_INFLATION && !has_vanished) return false;
  for (size_t j = 0; j < size; j++)
    if (!(precision[j + j * size] > DBL_MIN && precision[j + j * size] < DBL_MAX))
      refuse_column(self, j);
  for (double shift = 1 / GKL_USELESS_INFLATION; !(self->inflation < 2 * GKL_USELESS_INFLATION);
       shift *= 10)
    if (!factor_shifted(self, precision, shift) && shift > 1) refuse_column(self, 0);
  gkl_trmm('L', 'T', size, 1, self->lower, size, mean, size);
  if (self->frame.basis)
    gkl_trmm('R', 'N', size, size, self->lower, size, self->basis, size);
  else
    self->frame.basis = memcpy(self->basis, self->lower, size * size * sizeof(double));
  check_basis(self);
  set_prior(self);
  for (size_t b = 0; b < form->model->block_count; b++)
    if (self->gaussian[b]) self->gaussian[b]->is_current = false;
  for (size_t k = 0; k < size * size; k++) precision[k] = k % (size + 1) == 0;
  return factor(form, precision);
}

static const gkl_factor *result(gkl_form *form, const double *mean, double *coefficients) {
  const full_form *self = (const full_form *)form;
  const size_t size = self->size;
  double *root = gkl_copy(form->context, self->whitener, size * size);
  memcpy(coefficients, mean, size * sizeof *mean);
  if (self->frame.basis) {
    gkl_trsm('R', 'N', size, size, self->basis, size, root, size);
    gkl_trsm('L', 'T', size, 1, self->basis, size, coefficients, size);
  }
  return gkl_new_full_factor(form->context, size, root);
}

gkl_form *gkl_new_full_form(gkl_context *context, gkl_model *model) {
  const size_t size = model->size;
  gkl_require_memory(context, GKL_FULL_SQUARES * (double)size * (double)size, "covariance",
                     "Choose `covariance` = \"diagonal\", \"banded\" or \"chevron\".");
  full_form *self = gkl_alloc(context, 1, sizeof *self);
  *self = (full_form){.form = {.context = context,
                               .model = model,
                               .mean_size = size,
                               .curvature_size = size * size,
                               .begin = begin,
                               .factor = factor,
                               .pass = pass_rows,
                               .solve = solve,
                               .weigh = weigh,
                               .recondition = recondition,
                               .result = result},
                      .size = size,
                      .gaussian = gkl_alloc(context, model->block_count, sizeof(void *)),
                      .target = gkl_doubles(context, size, 1),
                      .gap = gkl_doubles(context, size, 1),
                      .packed = gkl_doubles(context, gkl_packed_size(size), 1)};
  double **const squares[] = {&self->root,     &self->prior_precision, &self->basis,  &self->lower,
                              &self->whitener, &self->covariance,      &self->scratch};
  for (size_t k = 0; k < sizeof squares / sizeof *squares; k++)
    *squares[k] = gkl_doubles(context, size, size);
  double summed_rows = 0;
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_block *block = &model->blocks[b];
    const bool kept =
        block->likelihood.is_gaussian && (block->remote || block->design.rows >= size);
    self->gaussian[b] = kept ? gkl_new_gaussian_sums(context, block, NULL) : NULL;
    if (!kept && !gkl_stays_sparse(&block->design)) summed_rows += (double)block->design.rows;
    if (!kept && gkl_thinning(block) > 1) self->form.can_thin = true;
  }
  self->form.is_costly =
      size >= COSTLY_COLUMNS && summed_rows * (double)(size * size) > COSTLY_PRODUCTS;
  self->frame.packed = self->packed;
  self->frame.covariance = self->covariance;
  self->frame.whitener = self->whitener;
  if (self->form.is_costly) self->frame.variances = gkl_doubles(context, model->site_count, 1);
  model->site_variances = self->frame.variances;
  set_prior(self);
  return &self->form;
}
