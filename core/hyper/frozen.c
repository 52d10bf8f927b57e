#include "hyper/frozen.h"
#include "linalg/blas.h"

#include <string.h>

/* Of the root mean square of the rows' variances. A logit's or a Poisson's curvature changes by at
 * most its own size for a unit of eta, so by 14% for one sd, and that averages out over the nodes.
 */
static const double MOST_VARIANCE = 0.02;

bool gkl_can_freeze(const gkl_fitter *fitter) {
  const gkl_model *model = fitter->form->model;
  const gkl_block *block = model->blocks;
  if (fitter->control.method != GKL_METHOD_KL || model->block_count > 1 || block->predictors ||
      block->likelihood.scales.in_units_of_y || !block->likelihood.log_concave ||
      !model->site_variances)
    return false;
  size_t covered = 0;
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++)
    if (term->precision.count > 0) covered += term->hyper_count;
  const double squares = gkl_dot(model->site_count, model->site_variances, model->site_variances);
  return covered == model->hyper_count &&
         squares < MOST_VARIANCE * MOST_VARIANCE * (double)model->site_count;
}

/* Writes -P m for the terms that have unknowns, and returns the part of the evidence that they and
 * the volume make at m. */
static double prior_part(const gkl_form *form, const double *mean, double *gradient) {
  const gkl_model *model = form->model;
  memset(gradient, 0, model->size * sizeof *gradient);
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++)
    if (term->hyper_count > 0) gkl_apply_entries(&term->precision, -1, mean, gradient);
  return form->log_volume + model->log_scale + 0.5 * gkl_dot(model->size, gradient, mean);
}

gkl_frozen gkl_freeze(const gkl_fitter *fitter) {
  gkl_context *context = fitter->form->context;
  const size_t size = fitter->form->model->size;
  gkl_frozen self = {gkl_copy(context, gkl_loop_status_of(fitter->loop).state, size),
                     .prior_gradient = gkl_doubles(context, size, 2)};
  self.constant =
      gkl_loop_evidence(fitter->loop) - prior_part(fitter->form, self.mean, self.prior_gradient);
  return self;
}

/* The log joint density is quadratic, so one Newton step finds its mode and its integral. */
double gkl_refit_frozen(const gkl_fitter *fitter, const gkl_frozen *self) {
  gkl_form *form = fitter->form;
  const size_t size = form->model->size;
  if (!gkl_loop_resume(fitter->loop)) return -INFINITY;
  double *gradient = self->prior_gradient + size, *mean = gkl_loop_status_of(fitter->loop).state;
  const double at_old_mean = self->constant + prior_part(form, self->mean, gradient);
  gkl_axpy(size, -1, self->prior_gradient, gradient);
  form->solve(form, gradient, mean);
  const double gain = 0.5 * gkl_dot(size, gradient, mean);
  gkl_axpy(size, 1, self->mean, mean);
  return at_old_mean + gain;
}
