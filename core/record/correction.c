#include "record/correction.h"
#include "record/factors.h"

#include <math.h>
#include <string.h>

static const gkl_value *write_samples(gkl_context *context, const gkl_posterior *posterior) {
  gkl_value *list = gkl_list(context);
  for (const gkl_node_sample *at = posterior->sample; at < posterior->sample + posterior->count;
       at++) {
    gkl_value *record = gkl_list(context);
    gkl_set_matrix_view(context, record, "directions", at->directions, posterior->size,
                        at->dimension);
    gkl_set_matrix_view(context, record, "points", at->points, at->count, at->dimension);
    gkl_set_view(context, record, "weight", at->weight, at->count);
    gkl_set(context, list, NULL, record);
  }
  return list;
}

void gkl_write_correction(gkl_context *context, const gkl_posterior *posterior, gkl_value *fit) {
  const gkl_correction *correction = &posterior->correction;
  gkl_value *record = gkl_list(context);
  gkl_set(context, fit, "correction", record);
  gkl_set_string(context, record, "remedy",
                 gkl_word_at(context, GKL_REMEDY_NAMES, correction->remedy));
  gkl_set_number(context, record, "error", correction->error);
  gkl_set_flag(context, record, "calibrated", correction->is_calibrated);
  if (posterior->sample) {
    gkl_set_number(context, record, "ess", correction->effective);
    gkl_set(context, record, "sample", write_samples(context, posterior));
  }
  const gkl_posterior *before = posterior->uncorrected;
  if (!before) return;
  gkl_value *mixture = gkl_list(context);
  gkl_set_view(context, mixture, "weight", before->weight, before->count);
  gkl_set_matrix_view(context, mixture, "mean", before->mean, before->size, before->count);
  gkl_write_factors(context, before->factor, before->count, mixture);
  gkl_set(context, record, "uncorrected", mixture);
}

const double *gkl_read_shares(gkl_context *context, const gkl_value *record, size_t *count) {
  const double *weight = gkl_read_vector(context, record, "weight", count, GKL_NON_NEGATIVE);
  double total = 0;
  for (size_t k = 0; k < *count; k++) total += weight[k];
  if (fabs(total - 1) > 1e-6) gkl_fail(context, GKL_DOMAIN, "", "`weight` must sum to 1.");
  return weight;
}

static void read_samples(gkl_context *context, const gkl_value *record, gkl_posterior *posterior) {
  const gkl_value *list = gkl_read_kind(context, record, "sample", GKL_LIST);
  if (list->rows != posterior->count || posterior->factor[0]->kind != GKL_FULL_FACTOR)
    gkl_fail(context, GKL_SHAPE, "", "`sample` does not match `posterior`.");
  gkl_node_sample *samples = gkl_alloc(context, list->rows, sizeof *samples);
  for (size_t k = 0; k < list->rows; k++) {
    const gkl_value *item = list->items[k];
    const gkl_value *directions =
        gkl_read_matrix(context, item, "directions", posterior->size, GKL_ANY_LENGTH, GKL_FINITE);
    gkl_node_sample *at = &samples[k];
    *at = (gkl_node_sample){directions->cols, GKL_ANY_LENGTH, .directions = directions->real};
    at->weight = gkl_read_shares(context, item, &at->count);
    at->points =
        gkl_read_matrix(context, item, "points", at->count, at->dimension, GKL_FINITE)->real;
  }
  posterior->sample = samples;
}

void gkl_read_correction(gkl_context *context, const gkl_value *fit, gkl_posterior *posterior) {
  const gkl_value *record = gkl_read_kind(context, fit, "correction", GKL_LIST);
  gkl_required(context, record, "remedy");
  const gkl_correction correction = {
      (gkl_remedy)gkl_read_choice(context, record, "remedy", GKL_REMEDY_NAMES, 0),
      gkl_read_number(context, record, "error", GKL_NOT_NAN, 0),
      gkl_read_number(context, record, "ess", GKL_POSITIVE, 0),
      gkl_read_flag(context, record, "calibrated", false)};
  posterior->correction = correction;
  if (correction.remedy == GKL_PROPAGATED) posterior->settings.control.method = GKL_METHOD_EP;
  if (correction.remedy != GKL_SAMPLED && !correction.is_calibrated) return;
  const gkl_value *mixture = gkl_read_kind(context, record, "uncorrected", GKL_LIST);
  gkl_posterior *before = memcpy(gkl_alloc(context, 1, sizeof *before), posterior, sizeof *before);
  before->weight = gkl_read_shares(context, mixture, &before->count);
  before->mean =
      gkl_read_matrix(context, mixture, "mean", before->size, before->count, GKL_FINITE)->real;
  before->factor = gkl_read_factors(context, mixture, before->count, before->size);
  posterior->uncorrected = before;
  if (correction.remedy == GKL_SAMPLED) read_samples(context, record, posterior);
}
