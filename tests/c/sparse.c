/* The sparse form against the full one, on random models with crossed terms, under each method. */
#include "check.h"
#include "inference/loop.h"
#include "linalg/blas.h"
#include "model/assemble.h"
#include "record/factors.h"

#include <gsl/gsl_randist.h>

typedef struct {
  const char *family;
  gkl_method method;
  size_t rows, levels, other_levels;
  bool is_centred, has_site_prior;
  size_t splines;
} shape;

enum { DENSE = 3, WIDTH = 2, SPLINE = 14, MOST_LENGTH = 40 };

/* An intercept and two covariates, a run of columns of each spline, a level of the other term, and
 * then a level's intercept and slope. */
static gkl_block random_block(gkl_context *context, gsl_rng *random, shape of) {
  const size_t others = DENSE + SPLINE * of.splines, first = others + of.other_levels;
  const size_t size = first + WIDTH * of.levels;
  size_t *start = gkl_zero_sizes(context, of.rows + 1), at = 0;
  int *column = gkl_alloc(context, of.rows * MOST_LENGTH, sizeof *column);
  double *value = gkl_doubles(context, of.rows, MOST_LENGTH), *y = gkl_doubles(context, of.rows, 1);
  double *centre = gkl_zeros(context, size, 1);
  for (size_t i = 0; i < of.rows; start[++i] = at) {
    for (int j = 0; j < DENSE; j++) column[at++] = j;
    for (size_t s = 0; s < of.splines; s++) {
      const size_t knot = DENSE + SPLINE * s + gsl_rng_uniform_int(random, SPLINE - 9);
      for (size_t k = 0; k <= (i + s) % 10; k++) column[at++] = (int)(knot + k);
    }
    const size_t other = others + gsl_rng_uniform_int(random, of.other_levels);
    const size_t level = first + WIDTH * gsl_rng_uniform_int(random, of.levels);
    column[at++] = (int)other;
    for (size_t k = 0; k < WIDTH; k++) column[at++] = (int)(level + k);
    for (size_t k = start[i]; k < at; k++)
      value[k] = k == start[i] || k == at - 3 || k == at - 2 ? 1 : gsl_ran_gaussian(random, 0.7);
    centre[1] += value[start[i] + 1] / (double)of.rows;
    centre[other] += 1 / (double)of.rows;
    y[i] = value[start[i] + 1] + sin((double)level) + gsl_ran_ugaussian(random) > 0;
  }
  return (gkl_block){{of.rows, size, true, of.is_centred ? centre : NULL, .row_start = start,
                      .col_index = column, .nonzero = value},
                     gkl_named_likelihood(context, of.family, NAN, 0.7),
                     .response = {.count = of.rows, .y = y}};
}

/* Each level's two effects have the covariance [1 0.5; 0.5 0.5]. */
static const double COVARIANCE[] = {1, 0.5, 0.5}, PRECISION[] = {2, -2, 4},
                    LOG_DETERMINANT = -1.3862943611198906;

static gkl_model *new_model(gkl_context *context, const gkl_block *block, shape of,
                            bool is_sparse) {
  const size_t size = block->design.cols, first = size - WIDTH * of.levels, count = 3 * of.levels;
  gkl_prior prior = gkl_new_prior(context, size);
  if (!is_sparse) prior.cov = gkl_zeros(context, size, size);
  for (size_t j = 0; j < (is_sparse ? first : size); j++) {
    prior.kind[j] = of.has_site_prior && j <= DENSE ? GKL_PRIOR_STUDENT : GKL_PRIOR_NORMAL;
    prior.df[j] = prior.kind[j] == GKL_PRIOR_STUDENT ? 7 : INFINITY;
    prior.location[j] = j < first ? 0.1 : 0;
    prior.scale[j] = j < first ? 1 : sqrt(COVARIANCE[(j - first) % 2 * 2]);
    if (prior.cov) prior.cov[j + j * size] = 1;
  }
  size_t *row = gkl_alloc(context, count, sizeof *row),
         *col = gkl_alloc(context, count, sizeof *col);
  double *value = gkl_doubles(context, count, 1);
  for (size_t k = 0; k < count; k++) {
    row[k] = first + k / 3 * WIDTH + (k % 3 > 0);
    col[k] = first + k / 3 * WIDTH + (k % 3 > 1);
    value[k] = PRECISION[k % 3];
    if (prior.cov)
      prior.cov[row[k] + col[k] * size] = prior.cov[col[k] + row[k] * size] = COVARIANCE[k % 3];
  }
  gkl_model *model = gkl_new_model(context, block, 1, &prior);
  if (!is_sparse) return model;
  model->terms->precision = (gkl_entries){count, row, col, value};
  model->log_scale -= (double)of.levels * (log(2 * M_PI) + 0.5 * LOG_DETERMINANT);
  gkl_group_layout *group = gkl_alloc(context, 1, sizeof *group);
  *group = (gkl_group_layout){first, of.levels, WIDTH};
  model->groups = group;
  model->group_count = 1;
  return model;
}

typedef struct {
  gkl_form *form;
  gkl_loop *loop;
  const gkl_factor *factor;
  double *mean, *covariance;
} fitted;

static fitted run(gkl_context *context, gkl_form *form, gkl_loop *loop, gkl_method method) {
  const size_t size = form->model->size;
  fitted fit = {form, loop ? loop : gkl_new_loop(form, method), NULL, gkl_doubles(context, size, 1),
                gkl_doubles(context, size, size)};
  CHECK(gkl_loop_run(fit.loop, (gkl_control){method, 1e-9, .max_iterations = 200}) ==
        GKL_CONVERGED);
  fit.factor = form->result(form, gkl_loop_status_of(fit.loop).state, fit.mean);
  double *root = gkl_zeros(context, size, size);
  for (size_t j = 0; j < size; j++) root[j + j * size] = 1;
  fit.factor->multiply(context, fit.factor, size, root);
  gkl_gemm('N', 'T', size, size, size, 1, root, size, root, size, 0, fit.covariance, size);
  return fit;
}

static bool agree(size_t count, const double *found, const double *wanted) {
  for (size_t k = 0; k < count; k++)
    if (!(fabs(found[k] - wanted[k]) < 1e-6 * (1 + fabs(wanted[k]))))
      return is_close(found[k], wanted[k], 0);
  return true;
}

static void check_variances(gkl_context *context, const gkl_factor *sparse, const gkl_factor *full,
                            const gkl_design *design) {
  double *found = gkl_doubles(context, design->rows, 2), *wanted = found + design->rows;
  sparse->variances(context, &sparse, 1, design, found);
  full->variances(context, &full, 1, design, wanted);
  CHECK(agree(design->rows, found, wanted));
}

static void check_factor(gkl_context *context, const gkl_factor *factor, const fitted *full,
                         const gkl_design *new_rows) {
  const size_t size = factor->size;
  double *found = gkl_zeros(context, size, size), *wanted = gkl_doubles(context, size, 1);
  CHECK_CLOSE(factor->log_determinant, full->factor->log_determinant, 1e-7);
  for (size_t j = 0; j < size; j++) found[j + j * size] = 1;
  check_variances(context, factor, full->factor, &(gkl_design){size, size, .dense = found});
  factor->solve(context, factor, size, found);
  CHECK(agree(size * size, found, full->covariance));
  check_variances(context, factor, full->factor, &(gkl_design){size, size, .dense = found});
  check_variances(context, factor, full->factor, &full->form->model->blocks->design);
  check_variances(context, factor, full->factor, new_rows);
  factor->diagonal(factor, found);
  full->factor->diagonal(full->factor, wanted);
  CHECK(agree(size, found, wanted));
  for (size_t count = DENSE; count <= DENSE + 2; count += 2) {
    factor->corner(context, factor, count, found);
    for (size_t j = 0; j < count; j++)
      CHECK(agree(count, found + j * count, full->covariance + j * size));
  }
}

static void check_selected(gkl_context *context, gkl_form *form, const double *covariance) {
  const gkl_model *model = form->model;
  const gkl_design *design = &model->blocks->design;
  const gkl_entries *entries = &model->terms->precision;
  const size_t size = model->size, room = entries->count + WIDTH * design->rows;
  double *found = gkl_doubles(context, room, 1), *wanted = gkl_doubles(context, room, 1);
  form->covariances(form, model->terms, found);
  for (size_t k = 0; k < entries->count; k++)
    wanted[k] = covariance[entries->row[k] + entries->column[k] * size];
  CHECK(agree(entries->count, found, wanted));
  form->effect_covariances(form, model->groups, found);
  double *h = gkl_doubles(context, size, 1);
  for (size_t i = 0; i < design->rows; i++) {
    gkl_load_rows(design, i, 1, h, 1);
    const size_t level = (size_t)design->col_index[design->row_start[i + 1] - WIDTH];
    for (size_t k = 0; k < WIDTH; k++)
      wanted[i * WIDTH + k] = gkl_dot(size, h, covariance + (level + k) * size);
  }
  CHECK(agree(WIDTH * design->rows, found, wanted));
}

static void compare(gkl_context *context, void *data) {
  const shape of = *(const shape *)data;
  gkl_set_seed(context, (unsigned)of.rows);
  const gkl_block block = random_block(context, gkl_random(context), of);
  gkl_design new_rows = random_block(context, gkl_random(context), of).design;
  new_rows.centre = block.design.centre;
  gkl_form *forms[] = {
      gkl_new_full_form(context, new_model(context, &block, of, false)),
      gkl_new_sparse_form(context, new_model(context, &block, of, true), INFINITY)};
  fitted full = {0}, sparse = {0};
  const size_t size = block.design.cols;
  for (int round = 0; round < 2; round++) { /* the second starts warm, at another `aux` */
    full = run(context, forms[0], full.loop, of.method);
    sparse = run(context, forms[1], sparse.loop, of.method);
    CHECK_CLOSE(gkl_loop_evidence(sparse.loop), gkl_loop_evidence(full.loop), 1e-8);
    CHECK(agree(size, sparse.mean, full.mean));
    CHECK(agree(size * size, sparse.covariance, full.covariance));
    CHECK(gkl_loop_status_of(sparse.loop).iterations <=
          2 * gkl_loop_status_of(full.loop).iterations);
    for (int k = 0; k < 2; k++) forms[k]->model->blocks->likelihood.aux = 0.4;
  }
  check_selected(context, sparse.form, full.covariance);
  check_factor(context, sparse.factor, &full, &new_rows);
  gkl_value *record = gkl_list(context);
  gkl_write_factors(context, &sparse.factor, 1, record);
  check_factor(context, *gkl_read_factors(context, record, 1, size), &full, &new_rows);
}

static void fit_once(gkl_context *context, void *data) {
  const shape of = *(const shape *)data;
  gkl_set_seed(context, 1);
  const gkl_block block = random_block(context, gkl_random(context), of);
  run(context, gkl_new_sparse_form(context, new_model(context, &block, of, true), INFINITY), NULL,
      of.method);
}

int main(void) {
  const size_t sizes[][3] = {{5, 1, 1}, {60, 8, 4}, {150, 40, 50}, {700, 50, 90}};
  const char *families[] = {"gaussian", "binomial", "poisson"};
  for (size_t s = 0; s < 4; s++)
    for (size_t k = 0; k < 9; k++) {
      shape of = {families[k % 3],
                  (gkl_method)(k / 3),
                  sizes[s][0],
                  sizes[s][1],
                  sizes[s][2],
                  .is_centred = (k + s) % 2,
                  .has_site_prior = (k + s) % 4 > 1,
                  .splines = (k / 2 + s) % 4};
      if (!CHECK(status_of(compare, &of, 0) == GKL_OK)) printf("size %zu, case %zu\n", s, k);
    }
  check_each_allocation(fit_once, &(shape){"gaussian", GKL_METHOD_KL, 40, 5, 30, true, false, 1});
  return check_report();
}
