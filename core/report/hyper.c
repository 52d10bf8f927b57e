#include "report/hyper.h"
#include "api/operations.h"
#include "posterior/marginal.h"
#include "predict/prediction.h"
#include "record/record.h"
#include "request/prediction.h"

#include <math.h>

/* If a moment does not exist, no part of the table's upper half gives less of it than the part
 * before. The last sixteenth then gives over 6%; a moment is withheld at half of that. */
static const double LAST_PART = 1.0 / 16, MOST_IN_LAST_PART = 0.03;

/* Whether the last part of the table gives too much of `whole`, which is E (value - centre)^order.
 */
static bool rests_on_tail(const gkl_hyper_posterior *hyper, double centre, int order,
                          double whole) {
  const gkl_hyperprior prior = hyper->about.prior;
  const bool prior_has_it =
      prior.kind == GKL_CUT_STUDENT ? prior.df > order : prior.kind != GKL_CUT_FLAT;
  if (prior_has_it) return false;
  const gkl_cdf_table table = hyper->marginal;
  double last = 0;
  for (size_t k = (size_t)ceil((1 - LAST_PART) * (double)table.count); k < table.count; k++)
    last += (table.cdf[k] - table.cdf[k - 1]) *
            pow(0.5 * (table.value[k - 1] + table.value[k]) - centre, order);
  return !(last <= MOST_IN_LAST_PART * whole);
}

const gkl_value *gkl_hyper_table(gkl_context *context, const gkl_hyper_posterior *hyper,
                                 size_t count, double tail) {
  gkl_value *table = gkl_list(context), *group = gkl_strings(context, count),
            *parameter = gkl_strings(context, count), *term = gkl_strings(context, count);
  gkl_set(context, table, "group", group);
  gkl_set(context, table, "parameter", parameter);
  gkl_set(context, table, "term", term);
  double *mean = gkl_set_vector(context, table, "mean", count);
  double *sd = gkl_set_vector(context, table, "sd", count);
  double *median = gkl_set_vector(context, table, "median", count);
  double *lower = gkl_set_vector(context, table, "lower", count);
  double *upper = gkl_set_vector(context, table, "upper", count);
  for (size_t j = 0; j < count; j++) {
    const gkl_hyper_posterior *at = &hyper[j];
    group->text[j] = at->about.group;
    parameter->text[j] = at->about.name;
    term->text[j] = at->about.term;
    /* The prior of a size or a shape has no mean, and no table reaches far enough to show whether
     * the data have given it one. They never do for a size. */
    const gkl_marginal marginal = gkl_hyper_marginal(at);
    const gkl_marginal_moments moments = gkl_moments_of(&marginal);
    const bool has_mean = at->about.power >= 0 && !rests_on_tail(at, 0, 1, moments.mean);
    const bool has_sd = has_mean && !rests_on_tail(at, moments.mean, 2, moments.variance);
    mean[j] = has_mean ? moments.mean : gkl_missing();
    sd[j] = has_sd ? sqrt(moments.variance) : gkl_missing();
    median[j] = gkl_hyper_quantile(at, 0.5);
    lower[j] = gkl_hyper_quantile(at, tail);
    upper[j] = gkl_hyper_quantile(at, 1 - tail);
  }
  return table;
}

const gkl_value *gkl_op_hyper(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  return gkl_hyper_table(context, posterior.hyper, posterior.hyper_count,
                         gkl_read_tail(context, arguments));
}
