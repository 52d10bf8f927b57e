#include "request/censoring.h"
#include "sites/family.h"

static void read_ends(gkl_context *context, const gkl_value *y, size_t *count, const double **lower,
                      const double **upper) {
  gkl_check_names(context, y, "y", "lower upper time event entry");
  const bool has_times = gkl_get(y, "time") && gkl_get(y, "event");
  const size_t given = (size_t) !!gkl_get(y, "time") + !!gkl_get(y, "event") +
                       !!gkl_get(y, "lower") + !!gkl_get(y, "upper");
  if (given != 2 || !(has_times || (gkl_get(y, "lower") && gkl_get(y, "upper"))))
    gkl_fail(context, GKL_TYPE, "y",
             "A censored `y` must hold either `time` and `event`, or `lower` and `upper`.");
  if (!has_times) {
    *lower = gkl_read_vector(context, y, "lower", count, GKL_NOT_NAN);
    *upper = gkl_read_vector(context, y, "upper", count, GKL_NOT_NAN);
    return;
  }
  *lower = gkl_read_vector(context, y, "time", count, GKL_FINITE);
  const double *event = gkl_read_vector(context, y, "event", count, GKL_FINITE);
  double *end = gkl_doubles(context, *count, 1);
  for (size_t i = 0; i < *count; i++) {
    if (event[i] != 0 && event[i] != 1)
      gkl_fail(
          context, GKL_DOMAIN, "y",
          "`event` in `y` must be 1 for an event or 0 for a censored time, but row %zu is %.10g.",
          i + 1, event[i]);
    end[i] = event[i] == 1 ? (*lower)[i] : INFINITY;
  }
  *upper = end;
}

/* An end at the edge of the support is open, and an entry there is none. What is left-censored
 * after an entry lies between the two. */
static gkl_censoring check_row(gkl_context *context, const gkl_likelihood *likelihood,
                               gkl_censoring row, size_t i) {
  gkl_support support = likelihood->family->support;
  if (!support.words) support = (gkl_support){-INFINITY, INFINITY, "finite"};
  if (row.lower > row.upper)
    gkl_fail(
        context, GKL_DOMAIN, "y",
        "The lower end of `y` cannot be above its upper end, but row %zu is from %.10g to %.10g.",
        i + 1, row.lower, row.upper);
  const bool is_lower_wrong =
      row.lower >= support.below || (row.lower < support.above && isfinite(row.lower));
  if (is_lower_wrong || row.upper <= support.above ||
      (row.upper > support.below && isfinite(row.upper)))
    gkl_fail(context, GKL_DOMAIN, "y", "`y` must be %s for the %s family, but row %zu has %.10g.",
             support.words, likelihood->name, i + 1, is_lower_wrong ? row.lower : row.upper);
  if (row.lower == support.above) row.lower = -INFINITY;
  if (row.upper == support.below) row.upper = INFINITY;
  if (row.entry <= support.above) row.entry = -INFINITY;
  if (row.lower == -INFINITY && row.entry < gkl_min(row.upper, support.below))
    row.lower = row.entry;
  if (row.entry > row.lower)
    gkl_fail(context, GKL_DOMAIN, "y",
             "`y` cannot come before its entry, but row %zu has %.10g and enters at %.10g.", i + 1,
             isfinite(row.lower) ? row.lower : row.upper, row.entry);
  return row;
}

gkl_response gkl_read_censored(gkl_context *context, gkl_likelihood *likelihood, const gkl_value *y,
                               size_t rows) {
  if (likelihood->calls_host)
    gkl_fail(context, GKL_UNSUPPORTED, "y",
             "A censored `y` needs the family's distribution function, and a custom family has "
             "only a log density.");
  if (!gkl_can_be_censored(likelihood))
    gkl_fail(context, GKL_UNSUPPORTED, "y",
             "A censored `y` needs a continuous family, such as weibull, lognormal or gaussian, "
             "not the %s.",
             likelihood->name);
  const double *lower, *upper;
  read_ends(context, y, &rows, &lower, &upper);
  const double *entry = gkl_read_recycled(context, y, "entry", rows, GKL_NOT_NAN);
  gkl_censoring *censoring = gkl_alloc(context, rows, sizeof *censoring);
  double *stand_in = gkl_doubles(context, rows, 1), any = NAN;
  bool is_plain = true;
  for (size_t i = 0; i < rows; i++) {
    const gkl_censoring row = censoring[i] = check_row(
        context, likelihood, (gkl_censoring){lower[i], upper[i], entry ? entry[i] : -INFINITY}, i);
    stand_in[i] = row.lower == -INFINITY  ? row.upper
                  : row.upper == INFINITY ? row.lower
                                          : row.lower + (0.5 * row.upper - 0.5 * row.lower);
    if (isfinite(stand_in[i])) any = stand_in[i];
    is_plain = is_plain && row.lower == row.upper && row.entry == -INFINITY;
  }
  if (rows > 0 && isnan(any))
    gkl_fail(context, GKL_DOMAIN, "y", "`y` says nothing: every row is open at both ends.");
  for (size_t i = 0; i < rows; i++)
    if (!isfinite(stand_in[i])) stand_in[i] = any;
  const gkl_response response = {rows, stand_in, NULL, is_plain ? NULL : censoring};
  if (!is_plain) gkl_adapt_to_censoring(likelihood, response);
  return response;
}
