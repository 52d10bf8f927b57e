#include "hyper/slopes.h"
#include "base/simd.h"

/* Of the central differences. Their error is its square, and the error of a sum of quadratures,
 * 1e-11, is divided by its square in a curvature. */
static const double STEP = 1e-3;

typedef struct {
  gkl_form *form;
  gkl_loop *loop;
  double *theta;
  /* The expected log joint density, or the part of it that moves. */
  const gkl_prior_term *term; /* with a precision; or NULL for the sites */
  const double *moments;      /* E w_i w_j at the term's entries, twice off the diagonal */
  gkl_pass pass;
} expectation;

static double evaluate(const expectation *self) {
  gkl_set_hyperparameters(self->form->context, self->form->model, self->theta);
  if (!self->term)
    return gkl_loop_probe(self->loop, self->pass, NULL).value +
           gkl_model_constant(self->form->model);
  double sum = 0;
  for (size_t e = 0; e < self->term->precision.count; e++)
    sum += self->term->precision.value[e] * self->moments[e];
  return self->term->log_scale - 0.5 * sum;
}

/* Returns the slope of the model's `log_scale`. */
static double differentiate(const expectation *self, size_t k, double *slope, double *curvature) {
  const double theta = self->theta[k];
  double value[3], log_scale[3];
  for (int side = 0; side < 3; side++) {
    self->theta[k] = side == 2 ? theta : side ? theta + STEP : theta - STEP;
    value[side] = evaluate(self);
    log_scale[side] = self->form->model->log_scale;
  }
  slope[k] = (value[1] - value[0]) / (2 * STEP);
  curvature[k] = (2 * value[2] - value[0] - value[1]) / (STEP * STEP);
  return (log_scale[1] - log_scale[0]) / (2 * STEP);
}

/* Returns tr(precision S). */
static double find_moments(const expectation *self, const gkl_effect_shapes *shapes,
                           double *moments) {
  const gkl_entries *entries = &self->term->precision;
  const double *mean = gkl_loop_status_of(self->loop).state;
  const double *excess = shapes ? shapes->excess[self->term - self->form->model->terms] : NULL;
  double trace = 0;
  self->form->covariances(self->form, self->term, moments);
  for (size_t e = 0; e < entries->count; e++) {
    const size_t i = entries->row[e], j = entries->column[e];
    const double copies = i == j ? 1 : 2;
    trace += copies * entries->value[e] * moments[e];
    moments[e] +=
        shapes ? (mean[i] + shapes->shift[i]) * (mean[j] + shapes->shift[j]) : mean[i] * mean[j];
    if (excess) moments[e] += excess[e];
    moments[e] *= copies;
  }
  return trace;
}

/* The curvature at a fixed Gaussian is that of known effects. If the data settle a share r of each,
 * the evidence has about r^2 of it; and r of it if some are settled wholly, as in a smooth. */
static void differentiate_term(expectation self, const gkl_effect_shapes *shapes, double *slope,
                               double *curvature) {
  const size_t first = self.term->first_hyper, end = first + self.term->hyper_count;
  double *moments = gkl_doubles(self.form->context, self.term->precision.count, 1), rank = 0;
  const double trace = find_moments(&self, shapes, moments);
  self.moments = moments;
  for (size_t k = first; k < end; k++) {
    const double fall = -differentiate(&self, k, slope, curvature);
    if (self.form->model->hyper[k].power != 0) rank += fall;
  }
  const double share = rank > 0 ? gkl_max(1 - trace / rank, 0) : 1;
  for (size_t k = first; k < end; k++) curvature[k] *= share * sqrt(share);
}

static const gkl_prior_term *term_with_precision(const gkl_model *model, size_t k) {
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++)
    if (term->precision.count > 0 && k >= term->first_hyper &&
        k < term->first_hyper + term->hyper_count)
      return term;
  return NULL;
}

/* EP's value for a Gaussian site is taken at the mean, so it is no expectation. */
static gkl_pass pass_for(const gkl_model *model, const gkl_loop *loop, size_t k) {
  gkl_pass pass = gkl_loop_status_of(loop).pass;
  pass.reuse_variances = true;
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count; block++)
    if (block->spread == &model->hyper[k] && block->likelihood.is_gaussian)
      pass.rule = GKL_RULE_EXPECTED;
  if (pass.rule == GKL_RULE_POINT) pass.rule = GKL_RULE_EXPECTED;
  return pass;
}

void gkl_evidence_slopes(gkl_form *form, gkl_loop *loop, const gkl_effect_shapes *shapes,
                         const double *theta, double *slope, double *curvature) {
  const gkl_model *model = form->model;
  expectation self = {form, loop, .theta = gkl_copy(form->context, theta, model->hyper_count)};
  for (size_t k = 0; k < model->hyper_count; k++) {
    self.term = term_with_precision(model, k);
    if (!self.term) {
      self.pass = pass_for(model, loop, k);
      differentiate(&self, k, slope, curvature);
    } else if (k == self.term->first_hyper) {
      const gkl_mark mark = gkl_mark_now(form->context);
      differentiate_term(self, shapes, slope, curvature);
      gkl_release(form->context, mark);
    }
  }
}
