/* The diagonal, banded and chevron forms. S is a band, or a diagonal and a few dense columns.
 *
 * The mean is [m | T] and the curvature is [the band of A | G]; chevron.h explains T and G. Steps
 * come from conjugate gradients with all of A, never from S, which can be far narrower than A^-1.
 * The Gaussian prior is one more block of sites, so it needs no code of its own in any product. */
#include "base/simd.h"
#include "forms/band_columns.h"
#include "forms/chevron.h"
#include "forms/factor.h"
#include "forms/form.h"
#include "forms/row_sums.h"
#include "linalg/blas.h"

#include <float.h>
#include <string.h>

/* A band has no better coordinates to move to. Past this inflation its variances lose digits. */
static const double MOST_BAND_INFLATION = 1e11;
/* The preconditioner's diagonal is at least this share of the one behind S. */
static const double LEAST_SHARE = 0.1;
/* With a kink, or sites that are not log-concave, A can be singular or worse. A step then moves c
 * towards its cautious value, by a share that falls with the length of the last step. If the step
 * comes out more than GROWTH times as long as that suits, it is solved again with more caution. */
static const double CAUTION_PER_SD = 0.1, LEAST_CAUTION = 1e-6, GROWTH = 30;
/* See keep_admissible. Any factor a little above 1 would serve. */
static const double NARROWING = 1.1;

typedef struct {
  gkl_form form;
  size_t size, rank, gram_at;
  gkl_block gaussian_prior;
  double prior_volume;
  gkl_band_columns band;
  gkl_chevron chevron;
  gkl_structure_pass frame;
  double *curvature; /* behind the current S */
  double *covariance, *right;
  double *asked_diagonal; /* of A, by the last pass with curvature */
  double last_length;
  gkl_precision precision;
  gkl_solver solver;
} structured_form;

static void begin(gkl_form *form, double *mean) {
  structured_form *self = (structured_form *)form;
  memcpy(mean, form->model->prior_mean, self->size * sizeof *mean);
  if (self->rank) gkl_begin_chevron(&self->chevron, mean + self->size);
}

static void set_volume(structured_form *self) {
  self->form.log_volume = self->prior_volume + self->band.log_volume + self->chevron.top_volume +
                          self->chevron.root_volume;
}

static bool set_covariance(structured_form *self, const double *curvature) {
  gkl_factor_band(&self->band, curvature);
  if (self->rank) gkl_factor_chevron(&self->chevron, curvature + self->gram_at, 0);
  const double inflation = gkl_max(self->band.inflation, self->chevron.inflation);
  if (isfinite(self->band.inflation))
    gkl_band_square(self->band.band, self->band.root, self->covariance);
  set_volume(self);
  self->form.noise = 4 * DBL_EPSILON * inflation * (double)self->size;
  return inflation < GKL_USELESS_INFLATION;
}

static bool factor(gkl_form *form, const double *curvature) {
  structured_form *self = (structured_form *)form;
  return set_covariance(
      self, memcpy(self->curvature, curvature, form->curvature_size * sizeof *curvature));
}

/* Laplace's objective does not guard S, so a curvature that gives none would hold the mean back for
 * good. S narrows a little instead, which also keeps such a point from passing for the mode. */
static void keep_admissible(structured_form *self, double *asked) {
  const bool is_admissible = set_covariance(self, asked);
  set_covariance(self, self->curvature);
  for (size_t k = 0; !is_admissible && k < self->form.curvature_size; k++)
    asked[k] = NARROWING * self->curvature[k];
}

static gkl_totals pass_rows(gkl_form *form, const gkl_pass *pass, double *gradient,
                            double *curvature) {
  structured_form *self = (structured_form *)form;
  const size_t size = self->size;
  gkl_sums sums = {.gradient = memset(gradient, 0, size * sizeof *gradient), .gram = curvature};
  if (pass->with_curvature) memset(curvature, 0, self->gram_at * sizeof *curvature);
  if (self->rank) gkl_open_chevron(&self->chevron, pass->mean + size);
  set_volume(self);
  for (size_t b = 0; b < self->precision.block_count; b++) {
    const gkl_block *block = self->precision.blocks[b];
    if (pass->rule != GKL_RULE_SPREAD || block->spread)
      gkl_sum_structured_rows(form->context, block, pass, &self->frame, &sums);
  }
  if (self->rank)
    gkl_close_chevron(&self->chevron, gradient + size,
                      pass->with_curvature ? curvature + self->gram_at : NULL);
  for (size_t j = 0; pass->with_curvature && j < size; j++)
    self->asked_diagonal[j] = curvature[j * self->band.band.width];
  if (pass->with_curvature && pass->rule == GKL_RULE_POINT && self->frame.cautious)
    keep_admissible(self, curvature);
  return sums.totals;
}

/* Each site of an independent prior has one entry, so together they are a diagonal. */
static void set_precision(const structured_form *self, double caution) {
  const gkl_precision *precision = &self->precision;
  const double *asked = self->frame.curvatures, *cautious = self->frame.cautious;
  for (size_t n = 0; cautious && n < self->form.model->site_count + self->size; n++)
    precision->curvatures[n] = asked[n] + caution * (cautious[n] - asked[n]);
  memset(precision->ridge, 0, self->size * sizeof(double));
  for (size_t b = 0; b < precision->block_count; b++) {
    const gkl_block *block = precision->blocks[b];
    const double *x = block->design.nonzero, *c = precision->curvatures + block->first_site;
    for (size_t i = 0; block->is_prior && i < block->design.rows; i++)
      precision->ridge[block->design.col_index[i]] += c[i] * x[i] * x[i];
  }
  for (size_t j = 0; j < self->size; j++)
    precision->diagonal[j] =
        gkl_max(gkl_max(self->asked_diagonal[j], precision->ridge[j]),
                LEAST_SHARE * fabs(self->curvature[j * self->band.band.width]));
}

static void solve(gkl_form *form, const double *gradient, double *step) {
  structured_form *self = (structured_form *)form;
  const size_t size = self->size;
  double caution = self->frame.cautious ? CAUTION_PER_SD * self->last_length : 1;
  for (;; caution *= GROWTH) {
    caution = gkl_min(gkl_max(caution, LEAST_CAUTION), 1);
    set_precision(self, caution);
    const double longest = caution < 1 ? GROWTH * caution / CAUTION_PER_SD : INFINITY;
    memcpy(self->right, gradient, size * sizeof *gradient);
    double length = gkl_solve(&self->solver, self->right, longest, step);
    if (self->rank && (isfinite(length) || caution == 1))
      length =
          hypot(length, gkl_solve_chevron(&self->chevron, gradient + size, longest, step + size));
    self->last_length = length;
    if (isfinite(length) || caution == 1) return;
  }
}

static void weigh(gkl_form *form, const double *change, double *weighed) {
  const structured_form *self = (const structured_form *)form;
  gkl_weigh_band(&self->band, change, weighed);
  if (self->rank)
    gkl_weigh_chevron(&self->chevron, change + self->gram_at, weighed + self->gram_at);
}

static bool recondition(gkl_form *form, double *mean, double *curvature) {
  structured_form *self = (structured_form *)form;
  const size_t width = self->band.band.width;
  if (width > 1 && !(self->band.inflation < MOST_BAND_INFLATION))
    gkl_fail(form->context, GKL_NUMERIC, "covariance",
             "Columns %zu to %zu of `x` are too nearly collinear for a banded `covariance` in "
             "double precision. Centre any that lie far from zero, or choose another covariance.",
             self->band.worst + 1,
             self->band.worst + gkl_band_reach(self->band.band, self->band.worst));
  return !(self->chevron.inflation < GKL_POOR_INFLATION) &&
         gkl_recondition_chevron(&self->chevron, mean + self->size, curvature + self->gram_at) &&
         factor(form, curvature);
}

static const gkl_factor *result(gkl_form *form, const double *mean, double *coefficients) {
  structured_form *self = (structured_form *)form;
  memcpy(coefficients, mean, self->size * sizeof *mean);
  if (self->rank) gkl_open_chevron(&self->chevron, mean + self->size);
  const gkl_band band = self->band.band;
  double *root = gkl_copy(form->context, self->band.root, band.width * self->size);
  memset(root, 0, self->rank * band.width * sizeof *root);
  return gkl_new_structured_factor(
      form->context, band, root, self->rank,
      gkl_copy(form->context, self->chevron.columns, self->rank * self->size));
}

/* The sites N(0 | root (w - mu), 1), where root' root = Sigma^-1. */
static void set_gaussian_prior(structured_form *self) {
  gkl_context *context = self->form.context;
  const gkl_model *model = self->form.model;
  const size_t size = self->size;
  const double *root = model->prior_root;
  self->gaussian_prior = gkl_prior_sites(context, gkl_named_likelihood(context, "gaussian", 0, 1),
                                         size, model->prior_mean, model->prior_sd, 0, size);
  self->gaussian_prior.first_site = model->site_count;
  self->prior_volume = gkl_prior_volume(model);
  if (!root) return;
  double *offset = gkl_doubles(context, size, 1);
  gkl_gemv('N', size, size, -1, root, size, model->prior_mean, 0, offset);
  self->gaussian_prior.design = (gkl_design){size, size, .dense = root};
  self->gaussian_prior.offset = offset;
  self->gaussian_prior.is_prior = false;
}

gkl_form *gkl_new_structured_form(gkl_context *context, gkl_model *model, size_t width,
                                  size_t rank) {
  const size_t size = model->size, count = model->block_count;
  const gkl_band band = {size, width, width - 1};
  gkl_require_memory(context, 32 * (double)size * (double)(width + rank), "width",
                     "Choose a smaller one.");
  structured_form *self = gkl_alloc(context, 1, sizeof *self);
  *self = (structured_form){
      .form = {.context = context,
               .model = model,
               .mean_size = size * (1 + rank),
               .curvature_size = size * width + rank * rank,
               .trace_term = 0.5 * (double)size,
               .solves_iteratively = true,
               .begin = begin,
               .factor = factor,
               .pass = pass_rows,
               .solve = solve,
               .weigh = weigh,
               .recondition = recondition,
               .result = result},
      .size = size,
      .rank = rank,
      .gram_at = size * width,
      .band = gkl_new_band_columns(context, band, rank),
      .curvature = gkl_doubles(context, size * width + rank * rank, 1),
      .covariance = gkl_zeros(context, width, size),
      .right = gkl_doubles(context, size, 1),
      .asked_diagonal = gkl_doubles(context, size, 1),
      .precision = {size, count + 1, gkl_alloc(context, count + 1, sizeof(const gkl_block *)),
                    gkl_doubles(context, model->site_count + size, 1),
                    gkl_doubles(context, size, 1), gkl_doubles(context, size, 1)}};
  set_gaussian_prior(self);
  for (size_t b = 0; b < count; b++) self->precision.blocks[b] = &model->blocks[b];
  self->precision.blocks[count] = &self->gaussian_prior;
  self->solver = gkl_new_solver(context, &self->precision, 0, 1);
  if (rank) self->chevron = gkl_new_chevron(context, &self->precision, rank);
  self->frame = (gkl_structure_pass){{band, self->covariance, rank, self->chevron.columns},
                                     .curvatures = self->precision.curvatures,
                                     .product = self->chevron.product};
  if (!gkl_is_smooth(model)) {
    self->frame.curvatures = gkl_doubles(context, model->site_count + size, 1);
    self->frame.cautious = gkl_doubles(context, model->site_count + size, 1);
  }
  return &self->form;
}
