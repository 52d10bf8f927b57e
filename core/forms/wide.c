#include "forms/wide.h"
#include "base/simd.h"
#include "forms/dual.h"
#include "linalg/blas.h"
#include "linalg/threaded.h"

#include <float.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* K squares the scales of the columns. Its inflation B_ii (B^-1)_ii is judged before the fit, with
 * an unknown noise at this share of the sd of y. */
static const double TRIAL_NOISE = 0.1;

typedef struct {
  gkl_dual dual;
  gkl_columns columns;
} wide_form;

/* g' R g for each column g. */
static void explained_shares(wide_form *self, double *share) {
  gkl_context *context = self->dual.form.context;
  const gkl_columns *g = &self->columns;
  const gkl_dual_system *system = &self->dual.system;
  const size_t size = g->rows;
  double *square = gkl_doubles(context, size, size);
  if (!g->start && system->positives == size) {
    gkl_threaded_invert(size, system->lower, square);
    for (size_t j = 0; j < size; j++)
      for (size_t i = j; i < size; i++) square[i + j * size] *= system->scale[j];
    const gkl_factor *root = gkl_new_full_factor(context, size, square);
    root->variances(context, &root, 1, &(gkl_design){g->cols, size, .dense = g->values}, share);
    return;
  }
  const double *inverse = gkl_dual_inverse(&self->dual);
  for (size_t b = 0; b < size; b++)
    for (size_t a = 0; a < size; a++)
      square[system->order[a] + system->order[b] * size] =
          system->scale[a] * inverse[a > b ? a + b * size : b + a * size] * system->scale[b];
  gkl_columns_quadratics(context, g, square, share);
}

static const gkl_factor *result(gkl_form *form, const double *mean, double *coefficients) {
  wide_form *self = (wide_form *)form;
  gkl_context *context = form->context;
  const gkl_columns *g = &self->columns;
  const size_t size = g->rows;
  memset(coefficients, 0, g->cols * sizeof *coefficients);
  gkl_columns_add_back(g, 1, 1, mean + size, coefficients);
  for (size_t j = 0; j < g->cols; j++)
    coefficients[j] = form->model->prior_mean[j] + g->scale[j] * coefficients[j];

  double *root = gkl_doubles(context, size, size);
  for (size_t j = 0; j < size; j++)
    for (size_t i = 0; i < size; i++)
      root[i + j * size] = i < j ? 0 : self->dual.system.lower[i + j * size];
  double *at_rows = gkl_doubles(context, size, 2);
  for (size_t i = 0; i < size; i++) at_rows[i] = self->dual.kernel[i + i * size];
  memcpy(at_rows + size, gkl_dual_marginals(&self->dual), size * sizeof *at_rows);
  double *variance = gkl_doubles(context, g->cols, 1);
  const gkl_mark mark = gkl_mark_now(context);
  explained_shares(self, variance);
  gkl_release(context, mark);
  for (size_t j = 0; j < g->cols; j++)
    variance[j] = g->scale[j] * gkl_max(1 - variance[j], DBL_EPSILON) * g->scale[j];
  const double *curvature = gkl_copy(context, self->dual.curvature, size);
  return gkl_new_wide_factor(context,
                             (gkl_wide_factor){.columns = *g, curvature, root, variance, at_rows});
}

double gkl_trial_aux(gkl_context *context, const gkl_block *block) {
  if (!block->likelihood.scales.in_units_of_y) return 1 / gkl_mean_precision(block);
  double mean, sd;
  gkl_column_moments(context, &(gkl_design){block->response.count, 1, .dense = block->response.y},
                     NULL, &mean, &sd);
  return TRIAL_NOISE * (sd > 0 ? sd : 1) * sqrt(gkl_mean_precision(block));
}

/* At the curvatures that the fit will start from. A column that only one row uses leaves B well
 * conditioned however large it is, but its variance is then a small difference. */
static bool is_accurate(wide_form *self, double limit) {
  gkl_dual *dual = &self->dual;
  gkl_form *form = &dual->form;
  const size_t size = dual->size;
  gkl_likelihood *likelihood = &form->model->blocks->likelihood;
  double *mean = gkl_zeros(form->context, size, 5), *gradient = mean + 2 * size;
  double *curvature = gradient + 2 * size, worst = 1;
  const double aux = likelihood->aux;
  if (form->model->blocks->spread)
    likelihood->aux = gkl_trial_aux(form->context, form->model->blocks);
  form->pass(form, &(gkl_pass){GKL_RULE_START, mean, .with_curvature = true}, gradient, curvature);
  likelihood->aux = aux;
  if (!form->factor(form, curvature) || dual->system.jitter > 0) return false;
  const double *inverse = gkl_dual_inverse(dual);
  double total_load = 0;
  for (size_t i = 0; i < size; i++) {
    const double load = 1 + curvature[i] * dual->kernel[i + i * size];
    worst = gkl_max(worst, load * inverse[i + i * size]);
    total_load += load;
  }
  if (total_load < limit || worst >= limit) return worst < limit;
  double *share = gkl_doubles(form->context, self->columns.cols, 1);
  explained_shares(self, share);
  return (1 - gsl_stats_max(share, 1, self->columns.cols)) * limit > 1;
}

static bool has_plain_prior(const gkl_model *model) {
  for (size_t j = 0; j < model->size; j++)
    if (!isfinite(model->prior_sd[j])) return false;
  return !model->prior_root;
}

/* If the full form will not fit in memory, says what would make it needless. */
static gkl_form *leave_to_full_form(gkl_context *context, const gkl_model *model) {
  gkl_require_memory(context, GKL_FULL_SQUARES * (double)model->size * (double)model->size,
                     "covariance",
                     "The rows-by-rows form would fit, but it needs independent normal priors, "
                     "under which the columns are on comparable scales. Or choose `covariance` = "
                     "\"diagonal\", \"banded\" or \"chevron\".");
  return NULL;
}

gkl_form *gkl_new_wide_form(gkl_context *context, gkl_model *model) {
  const bool has_one_block = model->block_count == 1 || model->blocks[1].is_prior;
  const size_t rows = model->blocks->design.rows;
  if (!has_one_block || model->size <= GKL_FEW_COLUMNS || rows == 0 || rows >= model->size)
    return NULL;
  if (model->block_count > 1 || !has_plain_prior(model)) return leave_to_full_form(context, model);
  gkl_require_memory(context, (GKL_DUAL_SQUARES + 2) * (double)rows * (double)rows, "covariance",
                     "Choose `covariance` = \"diagonal\", \"banded\" or \"chevron\".");
  wide_form *self = gkl_alloc(context, 1, sizeof *self);
  self->columns = gkl_scale_columns(context, gkl_stored_design(model->blocks), model->prior_sd);
  gkl_init_dual(&self->dual, context, model, rows, NULL);
  self->dual.form.result = result;
  gkl_columns_gram(context, &self->columns, self->dual.kernel);
  double *standard = gkl_doubles(context, model->size, 1);
  for (size_t j = 0; j < model->size; j++) standard[j] = model->prior_mean[j] / model->prior_sd[j];
  if (gkl_dot(model->size, standard, standard) > 0)
    gkl_columns_apply(&self->columns, 1, standard, self->dual.prior_mean);
  const double limit = gkl_most_inflation(model->size);
  return is_accurate(self, limit) ? &self->dual.form : leave_to_full_form(context, model);
}
