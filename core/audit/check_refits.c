#include "audit/check_refits.h"
#include "audit/check_target.h"
#include "fit/settings.h"
#include "linalg/blas.h"
#include "model/penalty.h"

#include <math.h>

/* Any Gaussian gives valid weights. One that is this many sds out raises their variance by 10%. */
static const double TOLERANCE = 0.3;
enum { MOST_ITERATIONS = 20 };

struct gkl_refitter {
  gkl_form *form;
  gkl_loop *loop;
  double *w, log_density;
};

bool gkl_needs_refits(const gkl_posterior *posterior, const gkl_model *model) {
  const gkl_block *spread = gkl_spread_block(model);
  return posterior->hyper_count > (size_t)(spread && gkl_is_observed(spread));
}

gkl_refitter *gkl_new_refitter(gkl_context *context, const gkl_posterior *posterior,
                               gkl_model *model) {
  gkl_move_to_node(posterior, 0, model);
  gkl_refitter *self = gkl_alloc(context, 1, sizeof *self);
  self->form = gkl_new_form(context, model, &posterior->settings);
  self->loop = gkl_new_loop(self->form, GKL_METHOD_KL);
  return self;
}

static void refit(gkl_context *context, void *data) {
  gkl_refitter *self = data;
  gkl_form *form = self->form;
  gkl_loop_run(self->loop,
               (gkl_control){GKL_METHOD_KL, TOLERANCE, .max_iterations = MOST_ITERATIONS});
  const gkl_mark mark = gkl_mark_now(context);
  double *mean = gkl_doubles(context, form->model->size, 1);
  const gkl_factor *factor = form->result(form, gkl_loop_status_of(self->loop).state, mean);
  factor->multiply(context, factor, 1, self->w);
  gkl_axpy(factor->size, 1, mean, self->w);
  self->log_density = 0.5 * factor->log_determinant;
  gkl_add_log_joint(context, form->model, 1, self->w, NULL, &self->log_density);
  gkl_release(context, mark);
}

double gkl_draw_at(gkl_refitter *self, const double *theta, double *w, double *values) {
  gkl_context *context = self->form->context;
  gkl_hyper_values(self->form->model, theta, values);
  gkl_set_hyper_values(context, self->form->model, values);
  self->w = w;
  const gkl_status status = gkl_guard(context, refit, self);
  if (status == GKL_OK) return self->log_density;
  /* A theta so extreme that nothing can be fitted has no posterior mass. */
  if (status != GKL_NUMERIC) gkl_pass_on(context, status);
  gkl_loop_forget(self->loop);
  return -INFINITY;
}
