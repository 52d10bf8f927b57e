#include "request/prediction.h"

#include <math.h>

double gkl_read_tail(gkl_context *context, const gkl_value *arguments) {
  return 0.5 * (1 - gkl_read_number(context, arguments, "level", GKL_PROBABILITY, 0.95));
}

static _Noreturn void ask_for_weights(gkl_context *context, const gkl_likelihood *likelihood) {
  if (!likelihood->has_precisions)
    gkl_fail(context, GKL_ARGUMENT, "trials",
             "The fit's rows had trials, so new responses need their own `trials`.");
  gkl_fail(context, GKL_ARGUMENT, "weights",
           "The fit's rows had %s, so new responses need their own `weights`%s.",
           likelihood->has_known_sd ? "known sds" : "weights",
           likelihood->has_known_sd ? ", which are 1 / se^2" : "");
}

const double *gkl_read_row_weights(gkl_context *context, const gkl_value *arguments,
                                   const gkl_likelihood *likelihood, size_t rows, bool is_needed) {
  const bool has_trials = likelihood->has_trials;
  if (gkl_get(arguments, "trials") && !has_trials)
    gkl_fail(context, GKL_ARGUMENT, "trials", "`trials` has no meaning for the %s family.",
             likelihood->name);
  if (gkl_get(arguments, "weights") && !likelihood->has_precisions)
    gkl_fail(context, GKL_ARGUMENT, "weights",
             "`weights` are the precisions of new responses, which the %s family does not have.%s",
             likelihood->name, has_trials ? " Give `trials`." : "");
  const char *name = has_trials ? "trials" : "weights";
  const double *given = gkl_read_recycled(context, arguments, name, rows, GKL_ANY_NUMBER);
  if (!given && is_needed && rows > 0 && gkl_get(arguments, "newdata") &&
      gkl_read_flag(context, gkl_get(arguments, "fit"), "has_weights", false))
    ask_for_weights(context, likelihood);
  if (!given) return NULL;
  double *weights = gkl_copy(context, given, rows);
  for (size_t i = 0; i < rows; i++) {
    if (given[i] < 0 || isinf(given[i]) || (has_trials && given[i] > floor(given[i])))
      gkl_fail(context, GKL_DOMAIN, name, "`%s` must be %s and not negative, but row %zu is %g.",
               name, has_trials ? "whole numbers" : "finite", i + 1, given[i]);
    if (!has_trials && given[i] == 0) weights[i] = NAN;
  }
  return weights;
}

gkl_prediction gkl_new_prediction(gkl_context *context, const gkl_value *arguments,
                                  const gkl_likelihood *likelihood, size_t rows) {
  enum { NONE, CREDIBLE, CONFIDENCE, PREDICTION };
  const int interval =
      gkl_read_choice(context, arguments, "interval", "none credible confidence prediction", NONE);
  gkl_prediction self = {.rows = rows, .result = gkl_list(context)};
  self.type = (gkl_predicted)gkl_read_choice(context, arguments, "type", GKL_PREDICTED_NAMES,
                                             interval == PREDICTION ? GKL_PREDICT_RESPONSE
                                                                    : GKL_PREDICT_LINK);
  self.bounds_observation = interval == PREDICTION || self.type == GKL_PREDICT_OBSERVATION;
  if (self.bounds_observation) gkl_require_observations(context, likelihood);
  if (self.bounds_observation && self.type == GKL_PREDICT_LINK && !likelihood->scales.in_units_of_y)
    gkl_fail(context, GKL_UNSUPPORTED, "interval",
             "A prediction `interval` bounds a new response, so `type` cannot be \"link\".");
  self.tail = gkl_read_tail(context, arguments);
  self.weights =
      gkl_read_row_weights(context, arguments, likelihood, rows, self.bounds_observation);
  /* With no rows, this only refuses a family that has no response scale. */
  if (self.type == GKL_PREDICT_RESPONSE) gkl_inverse_link(likelihood, 0, NULL, NULL);
  self.fit = gkl_set_vector(context, self.result, "fit", rows);
  if (gkl_read_flag(context, arguments, "se", false))
    self.se = gkl_set_vector(context, self.result, "se", rows);
  if (interval != NONE) self.bounds = gkl_set_matrix(context, self.result, "bounds", rows, 2);
  return self;
}

void gkl_residuals(gkl_context *context, const gkl_value *arguments,
                   const gkl_likelihood *likelihood, gkl_response response, const double *frequency,
                   double *residual) {
  const int type = gkl_read_choice(context, arguments, "type", "deviance pearson response",
                                   GKL_DEVIANCE_RESIDUAL);
  gkl_find_residuals(context, (gkl_residual_type)type, likelihood, response, frequency, residual);
}
