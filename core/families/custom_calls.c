/* Calling the functions of a custom family, and checking what they return. */
#include "base/arguments.h"
#include "families/custom.h"
#include "special/normal.h"

/* Equal steps out to 8 sds. They integrate a logistic curve to 1e-7 while the sd is below 5. */
enum { MOMENT_NODES = 65 };
static const double MOMENT_STEP = 0.25;

/* `what` starts each message, and `argument` is the one at fault. */
static const double *call_on_columns(gkl_context *context, const gkl_value *function, size_t count,
                                     const double *eta, const double *y, const char *argument,
                                     const char *what) {
  const gkl_value *arguments[] = {gkl_view(context, eta, count, 1), gkl_view(context, y, count, 1)};
  const gkl_value *result = gkl_call(context, function, y ? 2 : 1, arguments);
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

void gkl_call_log_density(const gkl_likelihood *likelihood, size_t count, const double *eta,
                          const double *y, double *values) {
  gkl_context *context = likelihood->context;
  if (count == 0) return;
  const gkl_mark mark = gkl_mark_now(context);
  const double *result = call_on_columns(context, likelihood->log_density, count, eta, y, "family",
                                         "The log density in `family`");
  for (size_t i = 0; i < count; i++) {
    values[i] = result[i];
    if (!(values[i] < INFINITY))
      gkl_fail(context, GKL_CALLBACK, "family",
               "The log density in `family` returned %s at eta = %g, y = %g. It must give a number "
               "or -Inf for every real eta.",
               isnan(values[i]) ? "NaN" : "Inf", eta[i], y[i]);
  }
  gkl_release(context, mark);
}

void gkl_call_inverse_link(const gkl_likelihood *likelihood, size_t count, const double *eta,
                           double *response) {
  gkl_context *context = likelihood->context;
  if (!likelihood->inverse_link)
    gkl_fail(context, GKL_UNSUPPORTED, "type",
             "This custom family has no response scale. Ask for the `type` \"link\", or fit again "
             "with the inverse link as `linkinv`.");
  if (count == 0) return;
  const gkl_mark mark = gkl_mark_now(context);
  const double *result =
      call_on_columns(context, likelihood->inverse_link, count, eta, NULL, "linkinv", "`linkinv`");
  for (size_t i = 0; i < count; i++) {
    if (isnan(result[i]) && !isnan(eta[i]))
      gkl_fail(context, GKL_CALLBACK, "linkinv",
               "`linkinv` returned NaN at eta = %g. It must give a number for every real eta.",
               eta[i]);
    response[i] = result[i];
  }
  gkl_release(context, mark);
}

void gkl_custom_moments(const gkl_likelihood *likelihood, size_t count, const double *mean,
                        const double *variance, double *response_mean, double *response_variance) {
  gkl_context *context = likelihood->context;
  const gkl_mark mark = gkl_mark_now(context);
  double *values = gkl_doubles(context, MOMENT_NODES, count), weight[MOMENT_NODES];
  for (size_t k = 0; k < MOMENT_NODES; k++) {
    const double z = MOMENT_STEP * ((double)k - 0.5 * (MOMENT_NODES - 1));
    weight[k] = MOMENT_STEP * gkl_normal_pdf(z);
    for (size_t i = 0; i < count; i++)
      values[k + i * MOMENT_NODES] = mean[i] + z * sqrt(variance[i]);
  }
  gkl_call_inverse_link(likelihood, MOMENT_NODES * count, values, values);
  for (size_t i = 0; i < count; i++) {
    const double *at = values + i * MOMENT_NODES, middle = at[MOMENT_NODES / 2];
    double first = 0, second = 0;
    for (size_t k = 0; k < MOMENT_NODES; k++) {
      first += weight[k] * (at[k] - middle);
      second += weight[k] * (at[k] - middle) * (at[k] - middle);
    }
    response_mean[i] = middle + first;
    response_variance[i] = gkl_max(0, second - first * first);
  }
  gkl_release(context, mark);
}
