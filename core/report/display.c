#include "report/display.h"

#include <math.h>
#include <string.h>

/* Two values of eta that differ by less than this share of the largest differ by rounding. */
static const double ROUNDING = 1e-9;

const char *gkl_family_label(gkl_context *context, const gkl_likelihood *family) {
  const char *label = gkl_format(context, "Family: %s", family->name);
  if (family->has_known_sd) return gkl_format(context, "%s, with known sds", label);
  if (family->shape_name && isnan(family->shape))
    return gkl_format(context, "%s, %s unknown", label, family->shape_name);
  if (family->shape_name)
    return gkl_format(context, "%s, %s %g", label, family->shape_name, family->shape);
  return family->link ? gkl_format(context, "%s, %s link", label, family->link) : label;
}

const char *gkl_ratio_name(const gkl_posterior *posterior) {
  const gkl_likelihood *family = &posterior->likelihood;
  if (!posterior->has_likelihood || !family->link ||
      (posterior->layout && posterior->layout->categories == 0))
    return "ratio";
  if (family->scales.in_units_of_log_y) return "time ratio";
  if (strcmp(family->link, "logit") == 0) return "odds ratio";
  if (strcmp(family->link, "cloglog") == 0) return "hazard ratio";
  return strcmp(family->link, "log") == 0 && family->is_discrete ? "rate ratio" : "ratio";
}

const gkl_value *gkl_rows_of_matrix(gkl_context *context, const gkl_value *matrix) {
  gkl_value *rows = gkl_list(context);
  gkl_set(context, rows, "newdata", matrix);
  return rows;
}

/* For the link at the mean offset, or at the fit's own rows if `rows` is NULL. */
static gkl_value *new_request(gkl_context *context, const gkl_value *arguments,
                              const gkl_block *block, const gkl_value *rows) {
  gkl_value *request = gkl_list(context);
  for (size_t k = 0; rows && rows->names && k < rows->rows; k++)
    gkl_set(context, request, rows->names[k], rows->items[k]);
  gkl_set(context, request, "fit", gkl_get(arguments, "fit"));
  gkl_set(context, request, "level", gkl_get(arguments, "level"));
  gkl_set_string(context, request, "type", "link");
  if (!rows) return request;
  gkl_required(context, request, "newdata");
  double offset = 0;
  for (size_t i = 0; block->offset && i < block->response.count; i++)
    offset += block->offset[i] / (double)block->response.count;
  gkl_set_number(context, request, "offset", offset);
  return request;
}

/* NULL if no row moves. */
static const double *find_moves(gkl_context *context, const gkl_value *arguments,
                                gkl_band_rows rows) {
  const size_t count = rows.block->response.count;
  const gkl_value *held =
      gkl_get(rows.predict(context, new_request(context, arguments, rows.block, rows.held)), "fit");
  if (held->rows != count)
    gkl_fail(context, GKL_SHAPE, "held", "`held` must have the %zu rows of the fit.", count);
  const double *own =
      gkl_get(rows.predict(context, new_request(context, arguments, rows.block, NULL)), "fit")
          ->real;
  double *move = gkl_doubles(context, count, 1), largest = 0, furthest = 0;
  for (size_t i = 0; i < count; i++) {
    move[i] = held->real[i] - own[i];
    largest = fmax(largest, fabs(own[i]));
    furthest = fmax(furthest, fabs(move[i]));
  }
  return furthest > ROUNDING * largest ? move : NULL;
}

static void write_points(gkl_context *context, const gkl_block *block, bool has_points,
                         const double *move, gkl_value *result) {
  const gkl_response response = block->response;
  const double *trials = gkl_trials(&block->likelihood, response);
  double *y = gkl_set_vector(context, result, "y", response.count);
  double *censored =
      response.censoring ? gkl_set_vector(context, result, "censored", response.count) : NULL;
  for (size_t i = 0; i < response.count; i++) {
    y[i] = response.y[i] / (trials ? trials[i] : 1);
    if (move) y[i] = block->likelihood.scales.is_log_rate ? y[i] * exp(move[i]) : y[i] + move[i];
    if (!has_points || (block->frequency && block->frequency[i] == 0)) y[i] = NAN;
    if (censored) censored[i] = response.censoring[i].lower < response.censoring[i].upper;
  }
}

/* A count that has been rescaled has its curve's mean, but not its distribution. */
gkl_band_curves gkl_draw_band(gkl_context *context, const gkl_value *arguments, gkl_band_rows rows,
                              bool wants_predictive, gkl_value *result) {
  const gkl_likelihood *likelihood = &rows.block->likelihood;
  const bool has_scale = gkl_has_response_scale(likelihood);
  gkl_value *request = new_request(context, arguments, rows.block, rows.grid);
  if (likelihood->has_precisions)
    gkl_set_number(context, request, "weights", gkl_mean_precision(rows.block));
  if (has_scale) gkl_set_string(context, request, "type", "response");
  gkl_set_string(context, request, "interval", "credible");
  gkl_set_string(context, result, "scale", has_scale ? "y" : "eta");
  const gkl_value *band = rows.predict(context, request);
  const double *move = has_scale && rows.held ? find_moves(context, arguments, rows) : NULL;
  const bool can_move = likelihood->scales.is_log_rate || likelihood->scales.in_units_of_y;
  const bool has_points = has_scale && rows.held && (!move || can_move);
  write_points(context, rows.block, has_points, move, result);
  gkl_band_curves curves = {gkl_get(band, "fit"), gkl_get(band, "bounds"), NULL,
                            !has_points ? ""
                            : move      ? "Data, adjusted"
                                        : "Data"};
  if (!wants_predictive || likelihood->has_trials || !gkl_has_distribution(likelihood) ||
      (move && likelihood->is_discrete))
    return curves;
  gkl_set_string(context, request, "interval", "prediction");
  curves.predictive = gkl_get(rows.predict(context, request), "bounds");
  return curves;
}
