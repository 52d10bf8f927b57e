#include "fit/defaults.h"
#include "base/simd.h"
#include "linalg/blas.h"

/* Of log(aux), beyond the data's own scale, under a flat prior. One row more than the posterior
 * needs to be proper makes its density fall by this many nats on the way. */
static const double FLAT_RANGE = 30;

static double or_one(double sd) { return sd > 0 && isfinite(sd) ? sd : 1; }

const double *gkl_row_weights(gkl_context *context, const gkl_block *block) {
  const double *weights = block->response.weights;
  if (!weights || !block->frequency) return weights ? weights : block->frequency;
  double *both = gkl_copy(context, weights, block->response.count);
  for (size_t i = 0; i < block->response.count; i++) both[i] *= block->frequency[i];
  return both;
}

const double *gkl_row_counts(gkl_context *context, const gkl_block *block) {
  const double *weights = gkl_row_weights(context, block), precision = gkl_mean_precision(block);
  if (precision == 1) return weights;
  double *scaled = gkl_zeros(context, block->design.rows, 1);
  gkl_axpy(block->design.rows, 1 / precision, weights, scaled);
  return scaled;
}

static double log_rate(const gkl_block *block, const double *weights) {
  const size_t rows = block->response.count;
  double top = block->offset ? -INFINITY : 0, total = 0, exposure = 0;
  for (size_t i = 0; block->offset && i < rows; i++)
    if (!weights || weights[i] > 0) top = gkl_max(top, block->offset[i]);
  for (size_t i = 0; i < rows; i++) {
    const double weight = weights ? weights[i] : 1;
    total += weight * block->response.y[i];
    if (weight > 0) exposure += block->offset ? weight * exp(block->offset[i] - top) : weight;
  }
  return exposure > 0 ? log(total > 0 ? total : 0.5) - log(exposure) - top : 0;
}

static double mean_precision(gkl_y_scale scale) {
  return scale.count > 0 ? scale.weight / scale.count : 1;
}

/* The sd of y, with the precisions scaled to a mean of 1. A few responses can agree by chance far
 * more closely than their known sds, and a prior that narrow would outweigh them. */
static double unit_of(gkl_y_scale scale) {
  const double variance = scale.count > 1 ? scale.squares / (scale.count - 1) : 0;
  return or_one(gkl_max(sqrt(variance), scale.known_sd) / sqrt(mean_precision(scale)));
}

gkl_y_scale gkl_response_scale(gkl_context *context, const gkl_block *block) {
  const size_t rows = block->response.count;
  const double *y = block->response.y, count = gkl_observations(block);
  gkl_y_scale scale = {.unit = 1, .count = count, .weight = count * gkl_mean_precision(block)};
  const gkl_mark mark = gkl_mark_now(context);
  const double *weights = gkl_row_weights(context, block);
  const bool is_linear = block->likelihood.scales.in_units_of_y;
  if (is_linear || block->likelihood.scales.has_noise_of_y) {
    double *left = gkl_copy(context, y, rows), sd;
    for (size_t i = 0; i < rows; i++) {
      if (block->offset && is_linear) left[i] -= block->offset[i];
      if (!weights || weights[i] > 0) scale.largest = gkl_max(scale.largest, fabs(y[i]));
    }
    gkl_column_moments(context, &(gkl_design){rows, 1, .dense = left}, weights, &scale.mean, &sd);
    for (size_t i = 0; i < rows; i++)
      scale.squares += (weights ? weights[i] : 1) * (left[i] - scale.mean) * (left[i] - scale.mean);
    scale.known_sd = isnan(block->likelihood.aux) ? 0 : block->likelihood.aux;
    if (is_linear) scale.unit = unit_of(scale);
  }
  scale.centre = block->likelihood.scales.is_log_rate ? log_rate(block, weights) : scale.mean;
  gkl_release(context, mark);
  return scale;
}

gkl_y_scale gkl_pool_scales(gkl_y_scale a, gkl_y_scale b) {
  const double weight = a.weight + b.weight, gap = b.mean - a.mean;
  const double share = weight > 0 ? b.weight / weight : 0;
  gkl_y_scale both = {.mean = a.mean + share * gap,
                      .largest = gkl_max(a.largest, b.largest),
                      .count = a.count + b.count,
                      .weight = weight,
                      .squares = a.squares + b.squares + gap * gap * a.weight * share,
                      .known_sd = gkl_max(a.known_sd, b.known_sd)};
  both.unit = unit_of(both);
  return both;
}

/* The root mean square of the rows' lengths: how much larger h' w is than the entries of w. */
static double row_length(const gkl_design *design) {
  const size_t entries =
      design->dense ? design->rows * design->cols : design->row_start[design->rows];
  const double *x = design->dense ? design->dense : design->nonzero;
  return or_one(sqrt(gkl_dot(entries, x, x) / (double)design->rows));
}

/* The size of a coefficient under these sites that moves the linear predictor by one unit, along
 * the narrowest of their columns. A wider column's would hold the narrow ones' effects near 0. A
 * constant column counts by its size. */
static gkl_y_scale coefficient_scale(gkl_context *context, const gkl_block *data,
                                     const gkl_block *sites) {
  double *mean = gkl_doubles(context, data->design.cols, 2), *sd = mean + data->design.cols;
  gkl_column_moments(context, &data->design, gkl_row_counts(context, data), mean, sd);
  double least = INFINITY;
  for (size_t k = 0; k < sites->design.rows; k++) {
    const int j = sites->design.col_index[k];
    const double size = sd[j] > 0 && isfinite(sd[j]) ? sd[j] : fabs(mean[j]);
    if (size > 0) least = gkl_min(least, size);
  }
  return (gkl_y_scale){.unit = gkl_response_scale(context, data).unit / or_one(least)};
}

/* Sites with one y for all their rows, such as the steps of a random walk, have no scale of their
 * own. They take that of the coefficients, as the other sites' responses show it. */
gkl_y_scale gkl_spread_scale(gkl_context *context, const gkl_model *model, const gkl_block *own) {
  if (own->is_prior) return coefficient_scale(context, model->blocks, own);
  gkl_y_scale scale = gkl_response_scale(context, own);
  if (scale.squares > 0 || !own->likelihood.scales.in_units_of_y) return scale;
  double unit = 0;
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count;
       block++) {
    if (block == own || !gkl_is_observed(block) || block->design.rows == 0) continue;
    const gkl_y_scale other = gkl_response_scale(context, block);
    unit = gkl_max(unit, other.unit / row_length(&block->design));
  }
  if (unit > 0) scale.unit = unit * row_length(&own->design);
  return scale;
}

void gkl_set_spread_prior(const gkl_block *block, gkl_hyperprior given, gkl_y_scale scale) {
  if (block->likelihood.scales.has_noise_of_y) scale.unit = unit_of(scale);
  const bool is_linked =
      !block->likelihood.scales.in_units_of_y && !block->likelihood.scales.has_noise_of_y;
  const double root_precision = sqrt(mean_precision(scale));
  const double usual = root_precision * (is_linked ? 1 : scale.unit);
  gkl_hyperparameter *spread = block->spread;
  spread->prior = isnan(given.rate) ? (gkl_hyperprior){.rate = 1 / usual} : given;
  spread->start = log(is_linked ? 0.5 * usual : usual);
  const double largest = is_linked ? 0 : root_precision * scale.largest;
  spread->least = log(block->likelihood.scales.least_spread * gkl_max(largest, usual));
  if (given.kind == GKL_CUT_FLAT)
    spread->most = log(gkl_max(largest, usual)) + FLAT_RANGE / fabs(spread->power);
}
