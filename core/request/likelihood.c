/* Choosing a family and its settings from what the user gave. */
#include "request/likelihood.h"
#include "families/custom.h"
#include "families/table.h"

#include <strings.h>

typedef struct {
  gkl_callbacks callbacks;
  gkl_context *context;
  const gkl_value *log_density, *inverse_link; /* the second may be NULL */
} host_functions;

/* `what` starts each message, and `argument` is the one at fault. */
static const double *call_on_columns(gkl_context *context, const gkl_value *function, size_t count,
                                     const double *eta, const double *y, const double *trials,
                                     const char *argument, const char *what) {
  const gkl_value *arguments[] = {gkl_view(context, eta, count, 1), gkl_view(context, y, count, 1),
                                  gkl_view(context, trials, count, 1)};
  const gkl_value *result = gkl_call(context, function, trials ? 3 : y ? 2 : 1, arguments);
  if (!result || result->kind != GKL_REAL)
    gkl_fail(context, GKL_CALLBACK, argument, "%s must return real numbers, but its result is %s.",
             what, result ? gkl_describe(result) : "empty");
  if (result->rows * result->cols != count)
    gkl_fail(context, GKL_CALLBACK, argument,
             "%s must be vectorised: given %zu values of eta, it returned %zu.", what, count,
             result->rows * result->cols);
  /* In Octave, 1 / column is a least-squares solution, and has the right length. */
  if (result->rows != count)
    gkl_fail(context, GKL_CALLBACK, argument,
             "%s must return the shape of eta, which is %zu by 1, not %zu by %zu. In Octave, write "
             "./, .* and .^ for operations on each element.",
             what, count, result->rows, result->cols);
  return result->real;
}

static const double *log_densities(const host_functions *self, size_t count, const double *eta,
                                   const double *y, const double *trials) {
  gkl_context *context = self->context;
  const double *result = call_on_columns(context, self->log_density, count, eta, y, trials,
                                         "family", "The log density in `family`");
  for (size_t i = 0; i < count; i++)
    if (!(result[i] < INFINITY))
      gkl_fail(context, GKL_CALLBACK, "family",
               "The log density in `family` returned %s at eta = %g, y = %g. It must give a number "
               "or -Inf for every real eta.",
               isnan(result[i]) ? "NaN" : "Inf", eta[i], y[i]);
  return result;
}

static const double *repeated(gkl_context *context, size_t count, double number) {
  double *all = gkl_doubles(context, count, 1);
  gkl_fill(all, count, number);
  return all;
}

static void call_log_density(const gkl_callbacks *callbacks, size_t count, const double *eta,
                             const double *y, const double *trials, double *values) {
  const host_functions *self = (const host_functions *)callbacks;
  gkl_context *context = self->context;
  const gkl_mark mark = gkl_mark_now(context);
  if (trials && !callbacks->takes_trials) {
    const double *success = log_densities(self, count, eta, repeated(context, count, 1), NULL);
    for (size_t i = 0; i < count; i++) values[i] = gkl_times(y[i], success[i]);
    const double *failure = log_densities(self, count, eta, repeated(context, count, 0), NULL);
    for (size_t i = 0; i < count; i++) values[i] += gkl_times(trials[i] - y[i], failure[i]);
  } else {
    if (callbacks->takes_trials && !trials) trials = repeated(context, count, 1);
    memcpy(values, log_densities(self, count, eta, y, trials), count * sizeof *values);
  }
  gkl_release(context, mark);
}

static void call_inverse_link(const gkl_callbacks *callbacks, size_t count, const double *eta,
                              double *response) {
  const host_functions *self = (const host_functions *)callbacks;
  gkl_context *context = self->context;
  const gkl_mark mark = gkl_mark_now(context);
  const double *result =
      call_on_columns(context, self->inverse_link, count, eta, NULL, NULL, "linkinv", "`linkinv`");
  for (size_t i = 0; i < count; i++) {
    if (isnan(result[i]) && !isnan(eta[i]))
      gkl_fail(context, GKL_CALLBACK, "linkinv",
               "`linkinv` returned NaN at eta = %g. It must give a number for every real eta.",
               eta[i]);
    response[i] = result[i];
  }
  gkl_release(context, mark);
}

/* `with_inverse` is the list that may hold `linkinv`. */
static gkl_likelihood read_custom(gkl_context *context, const gkl_value *log_density,
                                  const gkl_value *record, const gkl_value *with_inverse) {
  host_functions *self = gkl_alloc(context, 1, sizeof *self);
  *self = (host_functions){
      {call_log_density, NULL, gkl_read_flag(context, record, "takes_trials", false)},
      context,
      log_density,
      NULL};
  if (gkl_get(with_inverse, "linkinv")) {
    self->inverse_link = gkl_read_kind(context, with_inverse, "linkinv", GKL_FUNCTION);
    self->callbacks.inverse_link = call_inverse_link;
  }
  gkl_likelihood likelihood = gkl_new_likelihood(context, &gkl_custom_family);
  likelihood.callbacks = &self->callbacks;
  likelihood.has_trials =
      self->callbacks.takes_trials || gkl_read_flag(context, record, "has_trials", false);
  return likelihood;
}

/* The list that holds a setting: the arguments if they have it, and otherwise the family's own. */
static const gkl_value *holder(const gkl_value *arguments, const gkl_value *record,
                               const char *name) {
  return gkl_get(arguments, name) ? arguments : record;
}

static double read_setting(gkl_context *context, const gkl_likelihood *likelihood,
                           const gkl_value *list, const char *name, bool applies, gkl_range range,
                           double fallback) {
  if (!applies && gkl_get(list, name))
    gkl_fail(context, GKL_ARGUMENT, name, "`%s` has no meaning for the %s family.", name,
             likelihood->name);
  const gkl_value *given = gkl_get(list, name);
  if (strcmp(name, "df") == 0 && given && given->kind == GKL_TEXT && given->rows == 1 &&
      strcasecmp(gkl_read_string(context, list, name, ""), "unknown") == 0)
    return NAN;
  return gkl_read_number(context, list, name, range, fallback);
}

gkl_likelihood gkl_read_likelihood(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *given = gkl_required(context, arguments, "family"), *record = arguments;
  if (given->kind == GKL_LIST) {
    record = given;
    gkl_check_names(context, record, "family",
                    "family link linkinv df quantile aux known_sd has_trials takes_trials");
    given = gkl_required(context, record, "family");
  }
  const char *link = gkl_read_string(context, holder(arguments, record, "link"), "link", NULL);
  const gkl_value *with_inverse = holder(arguments, record, "linkinv");
  gkl_likelihood likelihood;
  if (given->kind == GKL_FUNCTION) {
    if (link)
      gkl_fail(context, GKL_ARGUMENT, "link",
               "`link` has no meaning for a custom family: its function gets eta itself.");
    likelihood = read_custom(context, given, record, with_inverse);
  } else if (given->kind == GKL_TEXT) {
    const char *name = gkl_read_string(context, record, "family", NULL);
    likelihood = gkl_new_likelihood(context, gkl_find_family(context, name, link));
    if (gkl_get(with_inverse, "linkinv"))
      gkl_fail(context, GKL_ARGUMENT, "linkinv",
               "`linkinv` is for a custom family. The %s family takes a `link`.", likelihood.name);
  } else {
    gkl_fail(context, GKL_TYPE, "family", "`family` must be a name or a function, not %s.",
             gkl_describe(given));
  }
  static const char *const shapes[] = {"df", "quantile"};
  for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++)
    likelihood.shape = read_setting(
        context, &likelihood, holder(arguments, record, shapes[k]), shapes[k],
        likelihood.shape_name && strcmp(likelihood.shape_name, shapes[k]) == 0,
        likelihood.family->shape_is_probability ? GKL_PROBABILITY : GKL_POSITIVE, likelihood.shape);
  likelihood.aux = read_setting(context, &likelihood, holder(arguments, record, "aux"), "aux",
                                likelihood.aux_name != NULL, GKL_POSITIVE, NAN);
  if (likelihood.is_gaussian && gkl_read_flag(context, record, "known_sd", false))
    gkl_fix_sd(&likelihood);
  return likelihood;
}

const gkl_value *gkl_likelihood_record(gkl_context *context, const gkl_likelihood *likelihood) {
  gkl_value *record = gkl_list(context);
  const host_functions *custom = (const host_functions *)likelihood->callbacks;
  if (custom) {
    gkl_set(context, record, "family", custom->log_density);
    if (custom->inverse_link) gkl_set(context, record, "linkinv", custom->inverse_link);
    if (likelihood->has_trials)
      gkl_set_flag(context, record, custom->callbacks.takes_trials ? "takes_trials" : "has_trials",
                   true);
    return record;
  }
  gkl_set_string(context, record, "family", likelihood->name);
  gkl_set_string(context, record, "link", likelihood->link);
  if (likelihood->has_known_sd) gkl_set(context, record, "known_sd", gkl_flag(context, true));
  if (likelihood->shape_name && isnan(likelihood->shape))
    gkl_set_string(context, record, likelihood->shape_name, "unknown");
  else if (likelihood->shape_name)
    gkl_set_number(context, record, likelihood->shape_name, likelihood->shape);
  return record;
}

gkl_likelihood gkl_saved_likelihood(gkl_context *context, const gkl_value *fit) {
  gkl_value *arguments = gkl_list(context);
  gkl_set(context, arguments, "family", gkl_required(context, fit, "likelihood"));
  return gkl_read_likelihood(context, arguments);
}
