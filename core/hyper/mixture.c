#include "hyper/mixture.h"
#include "hyper/latent.h"
#include "hyper/lattice.h"
#include "hyper/modes.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

static const double NEGLIGIBLE_WEIGHT = 1e-8;
/* A climb on many rows may stop this far from its mode, and no farther. */
static const double STRAY_SDS = 10;

static gkl_integral integrate_once(gkl_fitter *self, const gkl_peaks *peaks, bool is_at_peak) {
  const gkl_model *model = self->form->model;
  const gkl_joint_peak *peak = peaks->peak;
  if (model->hyper_count == 0 || peaks->count > 1 || peaks->is_drawn_out ||
      gkl_prior_needs_lattice(model->hyper->prior, peak))
    return gkl_integrate_lattice(self, peaks, is_at_peak);
  if (!is_at_peak) gkl_climb_to_peak(self, peak->start);
  const gkl_integrand integrand = {self->form->context, 1, model->hyper, gkl_fit_node,
                                   gkl_one_node_is_enough};
  return gkl_integrate(&integrand, self, &peak->t, &peak->information);
}

/* Evidences under different fractions of EP cannot be weighed against each other. */
static gkl_integral integrate(gkl_fitter *self, const gkl_peaks *peaks, bool is_at_peak) {
  for (;; is_at_peak = false) {
    const double power = gkl_loop_status_of(self->loop).ep_power;
    const gkl_integral integral = integrate_once(self, peaks, is_at_peak);
    const bool is_lone = self->form->model->hyper_count == 0 && peaks->count == 1;
    if (is_lone || gkl_loop_status_of(self->loop).ep_power == power) return integral;
  }
}

/* A climb can stop on a shelf, from which the nodes stride to a mode that they are too coarse for.
 * Returns the t of their heaviest if so. With few rows to spare, the climb's sd is no measure. */
static const double *strayed_to(const gkl_model *model, const gkl_joint_peak *peak,
                                const gkl_integral *integral) {
  if (integral->count == 1 || gkl_observations(gkl_spread_block(model)) < 2 * (double)model->size)
    return NULL;
  const gkl_node *heaviest = integral->nodes;
  for (const gkl_node *node = heaviest; node < integral->nodes + integral->count; node++)
    if (node->weight > heaviest->weight) heaviest = node;
  return fabs(*heaviest->theta - peak->t) > STRAY_SDS * gkl_peak_sd(peak) ? heaviest->theta : NULL;
}

/* Whether two nodes share a value of theta. */
static bool has_rivals(const gkl_model *model, size_t count, const double *values) {
  for (size_t k = 1; k < count; k++)
    if (model->hyper_count == 0 || (model->hyper_count == 1 && values[k] == values[k - 1]))
      return true;
  return false;
}

/* Numbers the modes from 0, the heaviest first. */
static const size_t *by_weight(gkl_context *context, size_t count, const double *weight,
                               const size_t *mode) {
  size_t *rank = gkl_alloc(context, count, sizeof *rank);
  double mass[GKL_MOST_PEAKS] = {0};
  for (size_t k = 0; k < count; k++) mass[mode[k]] += weight[k];
  for (size_t place = 0; gsl_stats_max(mass, 1, GKL_MOST_PEAKS) > 0; place++) {
    const size_t heaviest = gsl_stats_max_index(mass, 1, GKL_MOST_PEAKS);
    for (size_t k = 0; k < count; k++)
      if (mode[k] == heaviest) rank[k] = place;
    mass[heaviest] = 0;
  }
  return rank;
}

static void keep_nodes(gkl_context *context, const gkl_model *model, const gkl_integral *integral,
                       gkl_posterior *posterior) {
  const size_t size = posterior->size, room = integral->count;
  double *weight = gkl_doubles(context, room, 1),
         *values = gkl_doubles(context, room, model->hyper_count);
  double *mean = gkl_doubles(context, size, room), total = 0;
  posterior->factor = gkl_alloc(context, room, sizeof(const gkl_factor *));
  size_t count = 0, *mode = gkl_alloc(context, room, sizeof *mode);
  const bool has_shapes = ((const gkl_node_fit *)integral->nodes->fit)->variance;
  double *variance = has_shapes ? gkl_doubles(context, size, room) : NULL;
  double *skewness = has_shapes ? gkl_doubles(context, size, room) : NULL;
  double *at_node = gkl_doubles(context, model->hyper_count, 1);
  for (const gkl_node *node = integral->nodes; node < integral->nodes + room; node++) {
    if (node->weight < NEGLIGIBLE_WEIGHT) continue;
    const gkl_node_fit *fit = node->fit;
    total += weight[count] = node->weight;
    gkl_hyper_values(model, node->theta, at_node);
    for (size_t j = 0; j < model->hyper_count; j++) values[count + j * room] = at_node[j];
    if (has_shapes) {
      memcpy(variance + count * size, fit->variance, size * sizeof *variance);
      memcpy(skewness + count * size, fit->skewness, size * sizeof *skewness);
    }
    memcpy(mean + count * size, fit->mean, size * sizeof *mean);
    mode[count] = fit->mode;
    posterior->factor[count++] = fit->factor;
  }
  for (size_t k = 0; k < count; k++) weight[k] /= total;
  posterior->count = count;
  posterior->weight = weight;
  posterior->mean = mean;
  posterior->effect_variance = variance;
  posterior->effect_skewness = skewness;
  posterior->mode =
      has_rivals(model, count, values) ? by_weight(context, count, weight, mode) : NULL;
  if (model->hyper_count == 0) return;
  gkl_hyper_posterior *hyper = gkl_alloc(context, model->hyper_count, sizeof *hyper);
  for (size_t j = 0; j < model->hyper_count; j++)
    hyper[j] = (gkl_hyper_posterior){model->hyper[j], values + j * room, integral->marginals[j]};
  posterior->hyper = hyper;
  posterior->hyper_count = model->hyper_count;
}

static gkl_integral integrate_spread(gkl_fitter self) {
  const gkl_form *form = self.form;
  const gkl_start usual = {form->model->hyper_count ? form->model->hyper->start : 0, NULL};
  gkl_joint_peak first = gkl_climb_to_peak(&self, usual);
  gkl_integral integral = integrate(&self, &(gkl_peaks){1, &first, false}, true);
  const double *stray = strayed_to(form->model, &first, &integral);
  if (stray) {
    first = gkl_climb_to_peak(&self, (gkl_start){*stray, NULL});
    integral = integrate(&self, &(gkl_peaks){1, &first, false}, true);
  }
  /* EP may have failed only because it began at a negligible mode. */
  const bool may_be_misled =
      self.control.method == GKL_METHOD_EP && !gkl_is_log_concave(form->model);
  if ((integral.converged || may_be_misled) && isfinite(integral.log_mass)) {
    const gkl_peaks peaks = gkl_find_peaks(&self, first, &integral);
    if (peaks.count > 0) integral = integrate(&self, &peaks, false);
  }
  return integral;
}

void gkl_fit_mixture(gkl_form *form, gkl_control control, gkl_posterior *posterior) {
  gkl_loop *loop = gkl_new_loop(form, control.method);
  const gkl_fitter self = {loop, form, control, false};
  const gkl_integral integral = gkl_has_latent_unknowns(form->model)
                                    ? gkl_integrate_latent(&self, &posterior->correction)
                                    : integrate_spread(self);
  if (!integral.converged) gkl_warn_unconverged(loop);
  keep_nodes(form->context, form->model, &integral, posterior);
  posterior->log_evidence = integral.log_mass;
  posterior->converged = integral.converged;
  posterior->iterations = gkl_loop_status_of(loop).iterations;
  posterior->ep_power = gkl_loop_status_of(loop).ep_power;
  if (integral.count > 1) return;
  const gkl_node_fit *only = integral.nodes->fit;
  posterior->trace = only->trace;
  posterior->trace_length = only->trace_length;
}
