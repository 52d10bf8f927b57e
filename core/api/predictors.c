#include "api/predictors.h"
#include "correct/correct.h"
#include "predict/predictors.h"
#include "record/predictors.h"
#include "record/record.h"
#include "record/terms.h"
#include "report/loo.h"
#include "request/prediction.h"

#include <strings.h>

enum { MOST_DRAWS = 1000000000 };

const gkl_value *gkl_glm_with_predictors(gkl_context *context, const gkl_value *arguments) {
  gkl_value *data = gkl_list(context);
  gkl_posterior posterior =
      gkl_fit_predictors(context, gkl_read_joint_request(context, arguments, data));
  gkl_correct(context, &posterior);
  gkl_value *fit = gkl_write_fit(context, &posterior);
  gkl_write_term_rows(context, arguments, data);
  gkl_set(context, fit, "data", data);
  return fit;
}

/* One more `type` follows the quantities. */
static int read_type(gkl_context *context, const gkl_value *arguments, const gkl_layout *layout,
                     const char *last, gkl_quantity fallback) {
  const int type =
      gkl_read_choice(context, arguments, "type",
                      gkl_format(context, GKL_QUANTITY_NAMES " %s", last), (int)fallback);
  const bool of_zeros = type == GKL_OF_ZERO || type == GKL_OF_CONDITIONAL;
  if ((of_zeros || type == GKL_OF_SPREAD) &&
      layout->part[of_zeros ? GKL_ZERO_PART : GKL_SPREAD_PART].columns == 0)
    gkl_fail(context, GKL_ARGUMENT, "type", "`type` = \"%s\" needs a fit with a `%s`.",
             gkl_word_at(context, GKL_QUANTITY_NAMES, (size_t)type),
             of_zeros ? "ziformula" : "dispformula");
  return type;
}

static void label_columns(gkl_context *context, const gkl_layout *layout, gkl_quantity quantity,
                          gkl_value *result) {
  const bool is_link = quantity == GKL_OF_LINK;
  if (layout->categories > 0 && (is_link ? !layout->is_ordinal : quantity == GKL_OF_RESPONSE))
    gkl_set(context, result, "columns",
            gkl_texts(context, layout->labels + is_link, layout->categories - is_link));
}

static void read_weights(gkl_context *context, const gkl_value *arguments,
                         const gkl_posterior *posterior, bool are_needed, gkl_joint_query *query) {
  const double *weights =
      gkl_read_row_weights(context, arguments, &posterior->likelihood, query->count, are_needed);
  if (weights) query->rows.response.weights = weights;
}

static double *set_columns(gkl_context *context, gkl_value *result, const char *name, size_t rows,
                           size_t columns) {
  return gkl_get(result, "columns") ? gkl_set_matrix(context, result, name, rows, columns)
                                    : gkl_set_vector(context, result, name, rows);
}

static double *mean_of(gkl_context *context, const gkl_posterior *posterior,
                       const gkl_joint_query *query, gkl_quantity quantity) {
  double *mean =
      gkl_doubles(context, query->count, gkl_quantity_columns(posterior->layout, quantity));
  gkl_predict_joint(context, posterior, query, (gkl_joint_prediction){quantity, .mean = mean});
  return mean;
}

/* The most probable category of each row. */
static const gkl_value *classify(gkl_context *context, const gkl_posterior *posterior,
                                 const gkl_joint_query *query) {
  const double *chance = mean_of(context, posterior, query, GKL_OF_RESPONSE);
  gkl_value *result = gkl_list(context);
  double *codes = gkl_set_vector(context, result, "fit", query->count);
  for (size_t i = 0; i < query->count; i++) {
    size_t best = 0;
    for (size_t k = 1; k < posterior->layout->categories; k++)
      if (chance[i + k * query->count] > chance[i + best * query->count]) best = k;
    codes[i] = isnan(chance[i]) ? gkl_missing() : (double)best + 1;
  }
  return result;
}

const gkl_value *gkl_predict_with_predictors(gkl_context *context, const gkl_value *arguments,
                                             const gkl_posterior *posterior) {
  enum { NONE, CREDIBLE, CONFIDENCE, PREDICTION, CLASS = GKL_OF_SPREAD + 1 };
  const gkl_layout *layout = posterior->layout;
  const int interval =
      gkl_read_choice(context, arguments, "interval", "none credible confidence prediction", NONE);
  const int type = read_type(context, arguments, layout, "class",
                             interval == PREDICTION ? GKL_OF_RESPONSE : GKL_OF_LINK);
  const bool with_se = gkl_read_flag(context, arguments, "se", false);
  const bool of_observation = interval == PREDICTION || type == GKL_OF_OBSERVATION;
  if (layout->categories > 0 && of_observation)
    gkl_fail(context, GKL_UNSUPPORTED, interval == PREDICTION ? "interval" : "type",
             "A new response is a category, which has no mean and no prediction `interval`. Ask "
             "for `type` = \"response\", the probability of each.");
  if (type == CLASS && (layout->categories == 0 || with_se || interval != NONE))
    gkl_fail(context, GKL_ARGUMENT, "type",
             "`type` = \"class\" is for the ordinal and multinomial families, and has no "
             "interval or standard error.");
  if (of_observation && type != GKL_OF_RESPONSE && type != GKL_OF_OBSERVATION)
    gkl_fail(context, GKL_UNSUPPORTED, "interval",
             "A prediction `interval` bounds a new response, so `type` must be \"response\" or "
             "\"observation\".");
  gkl_joint_query query = gkl_asked_joint_rows(context, arguments, posterior);
  read_weights(context, arguments, posterior, of_observation, &query);
  if (type == CLASS) return classify(context, posterior, &query);
  gkl_joint_prediction asked = {(gkl_quantity)type, gkl_read_tail(context, arguments),
                                .bounds_observation = of_observation};
  const size_t rows = query.count, columns = gkl_quantity_columns(layout, asked.quantity);
  gkl_value *result = gkl_list(context);
  label_columns(context, layout, asked.quantity, result);
  asked.mean = set_columns(context, result, "fit", rows, columns);
  if (with_se) asked.sd = set_columns(context, result, "se", rows, columns);
  if (interval != NONE) {
    asked.lower = gkl_set_matrix(context, result, "bounds", rows, 2 * columns);
    asked.upper = asked.lower + rows * columns;
  }
  gkl_predict_joint(context, posterior, &query, asked);
  return result;
}

/* A category's residual is its indicator less its probability, so a row has one for each. */
const gkl_value *gkl_residuals_with_predictors(gkl_context *context, const gkl_value *arguments,
                                               const gkl_posterior *posterior,
                                               const gkl_joint_query *own) {
  enum { DEVIANCE, PEARSON, RESPONSE };
  const int type =
      gkl_read_choice(context, arguments, "type", "deviance pearson response", PEARSON);
  if (type == DEVIANCE)
    gkl_fail(context, GKL_UNSUPPORTED, "type",
             "A model with several linear predictors has no saturated one to give a deviance. Ask "
             "for another `type` of residual, such as \"pearson\".");
  const gkl_joint_query query = *own;
  const size_t rows = query.count, categories = posterior->layout->categories;
  const gkl_response response = query.rows.response;
  const double *mean =
      mean_of(context, posterior, &query, categories ? GKL_OF_RESPONSE : GKL_OF_OBSERVATION);
  const double *noise =
      !categories && type == PEARSON ? mean_of(context, posterior, &query, GKL_OF_NOISE) : NULL;
  const double *trials = gkl_trials(&posterior->likelihood, response);
  gkl_value *result =
      categories ? gkl_matrix(context, rows, categories) : gkl_vector(context, rows);
  for (size_t k = 0; k < (categories ? categories : 1); k++)
    for (size_t i = 0; i < rows; i++) {
      const double mu = mean[i + k * rows];
      const double gap = (categories ? response.y[i] == (double)k + 1 : response.y[i]) - mu;
      const double copies = query.rows.frequency ? query.rows.frequency[i] : 1;
      const double unit = type == RESPONSE ? (trials ? trials[i] : 1)
                                           : sqrt((noise ? noise[i] : mu * (1 - mu)) / copies);
      result->real[i + k * rows] = gap == 0 ? 0 : gap / unit;
    }
  return result;
}

const gkl_value *gkl_loo_with_predictors(gkl_context *context, const gkl_value *arguments,
                                         const gkl_posterior *posterior) {
  if (gkl_get(arguments, "group"))
    gkl_fail(context, GKL_UNSUPPORTED, "group",
             "A model with several linear predictors can leave out rows, but not a whole `group`.");
  const gkl_joint_query query = gkl_own_joint_rows(context, gkl_get(arguments, "fit"), posterior);
  const gkl_loo loo = gkl_joint_loo(context, posterior, &query);
  return gkl_loo_result(context, &loo, NULL);
}

bool gkl_draws_rows(gkl_context *context, const gkl_value *arguments) {
  const char *usual = gkl_get(arguments, "newdata") ? "response" : "coefficients";
  const char *type = gkl_read_string(context, arguments, "type", usual);
  return strcasecmp(type, "coefficients") != 0;
}

const gkl_value *gkl_draws_with_predictors(gkl_context *context, const gkl_value *arguments,
                                           const gkl_posterior *posterior) {
  const int type =
      read_type(context, arguments, posterior->layout, "log_lik coefficients", GKL_OF_RESPONSE);
  gkl_joint_draws draws = {type > GKL_OF_SPREAD ? GKL_OF_LOG_LIK : (gkl_quantity)type,
                           .count = gkl_read_count(context, arguments, "n", 1, MOST_DRAWS, 4000),
                           .of_prior = gkl_read_flag(context, arguments, "prior", false)};
  gkl_joint_query query = gkl_asked_joint_rows(context, arguments, posterior);
  const gkl_value *y = gkl_get(arguments, "y");
  const bool is_log_lik = draws.quantity == GKL_OF_LOG_LIK;
  if (is_log_lik && query.count > 0 &&
      (!query.rows.response.y || (gkl_get(arguments, "trials") && !y)))
    gkl_fail(context, GKL_ARGUMENT, "y", "The log-likelihood of new rows needs `y`.");
  const bool holds_trials = y && y->cols == 2 && y->rows == query.count;
  read_weights(context, arguments, posterior,
               (is_log_lik || type == GKL_OF_OBSERVATION) && !holds_trials, &query);
  const size_t unknowns = posterior->hyper_count;
  const size_t columns = query.count * gkl_quantity_columns(posterior->layout, draws.quantity);
  gkl_require_memory(context, (double)draws.count * (double)(columns + 2 * unknowns + 1), "n",
                     "Ask for fewer draws or rows.");
  gkl_value *result = gkl_list(context);
  label_columns(context, posterior->layout, draws.quantity, result);
  draws.values = gkl_set_matrix(context, result, "values", draws.count, columns);
  draws.hyper = gkl_doubles(context, unknowns, draws.count);
  gkl_make_joint_draws(context, posterior, &query, draws);
  double *hyper = gkl_set_matrix(context, result, "hyper", draws.count, unknowns);
  for (size_t k = 0; k < draws.count * unknowns; k++)
    hyper[k / unknowns + k % unknowns * draws.count] = draws.hyper[k];
  const gkl_hyper_posterior *unknown = gkl_unknown_aux(posterior);
  double *aux = gkl_set_vector(context, result, "aux", posterior->aux_name ? draws.count : 0);
  for (size_t d = 0; posterior->aux_name && d < draws.count; d++)
    aux[d] =
        unknown ? (draws.hyper + d * unknowns)[unknown - posterior->hyper] : posterior->known_aux;
  return result;
}
