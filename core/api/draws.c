/* Random draws from a saved fit. */
#include "predict/draws.h"
#include "api/operations.h"
#include "api/predictors.h"
#include "predict/prior_draws.h"
#include "record/rows.h"
#include "report/priors.h"
#include "request/prediction.h"

enum { MOST_DRAWS = 1000000000 };

static void read_rows(gkl_context *context, const gkl_value *arguments,
                      const gkl_posterior *posterior, gkl_draws *self) {
  const gkl_rows rows = self->rows = gkl_asked_rows(context, arguments, posterior);
  const gkl_value *y = gkl_get(arguments, "y");
  if (self->type == GKL_DRAW_LOG_LIK && rows.count > 0 &&
      (!rows.blocks->response.y || (gkl_get(arguments, "trials") && !y)))
    gkl_fail(context, GKL_ARGUMENT, "y", "The log-likelihood of new rows needs `y`.");
  const bool holds_trials = y && y->cols == 2 && y->rows == rows.count;
  self->weights = gkl_read_row_weights(context, arguments, &rows.blocks->likelihood, rows.count,
                                       self->type >= GKL_DRAW_OBSERVATION && !holds_trials);
}

const gkl_value *gkl_op_draws(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  if (posterior.layout && gkl_draws_rows(context, arguments))
    return gkl_draws_with_predictors(context, arguments, &posterior);
  const bool has_rows = gkl_get(arguments, "newdata") != NULL;
  gkl_draws self = {(gkl_drawn)gkl_read_choice(
                        context, arguments, "type", "coefficients " GKL_PREDICTED_NAMES " log_lik",
                        has_rows ? GKL_DRAW_RESPONSE : GKL_DRAW_COEFFICIENTS),
                    .count = gkl_read_count(context, arguments, "n", 1, MOST_DRAWS, 4000)};
  const bool of_rows = self.type != GKL_DRAW_COEFFICIENTS;
  if (!of_rows && has_rows)
    gkl_fail(context, GKL_ARGUMENT, "newdata", "Draws of the coefficients take no `newdata`.");
  if (of_rows) read_rows(context, arguments, &posterior, &self);
  const size_t columns = of_rows ? self.rows.count : gkl_population_size(&posterior);
  const bool with_effects = gkl_read_flag(context, arguments, "effects", false) && !of_rows;
  const size_t effects = with_effects ? gkl_effect_count(&posterior.terms) : 0;
  gkl_require_memory(context,
                     (double)self.count * (double)(columns + effects + posterior.hyper_count + 1),
                     "n", "Ask for fewer draws or rows.");
  gkl_value *result = gkl_list(context);
  self.values = gkl_set_matrix(context, result, "values", self.count, columns);
  if (with_effects) self.effects = gkl_set_matrix(context, result, "effects", self.count, effects);
  self.hyper = gkl_set_matrix(context, result, "hyper", self.count, posterior.hyper_count);
  double *aux = gkl_set_vector(context, result, "aux", posterior.aux_name ? self.count : 0);
  if (posterior.aux_name) self.aux = aux;
  if (gkl_read_flag(context, arguments, "prior", false)) {
    gkl_require_drawable_prior(context, gkl_get(arguments, "fit"), &posterior);
    self.source = gkl_draw_prior;
  }
  gkl_make_draws(context, &posterior, &self);
  return result;
}
