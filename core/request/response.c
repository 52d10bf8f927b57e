/* Reading a response, and checking it against its family's support. */
#include "request/censoring.h"
#include "request/likelihood.h"
#include "sites/joint.h"

/* Counts must be below 2^52, where doubles still tell whole numbers from the rest. */
static const double COUNT_LIMIT = 4503599627370496.0;

GKL_CLONES static bool all_whole(const double *x, size_t count, double most) {
  size_t whole = 0;
#pragma omp simd reduction(+ : whole)
  for (size_t i = 0; i < count; i++)
    whole += (size_t)((x[i] >= 0) & (x[i] <= most) & ((x[i] + COUNT_LIMIT) - COUNT_LIMIT == x[i]));
  return whole == count;
}

static bool nearly_whole(double x) {
  return x > -1e-7 && x <= COUNT_LIMIT && fabs(x - round(x)) <= 1e-7 + 1e-14 * x;
}

/* The counts, with any rounding error removed. `what` says what they count. */
static const double *read_counts(gkl_context *context, const char *name, const char *what,
                                 const double *x, size_t count) {
  if (all_whole(x, count, COUNT_LIMIT)) return x;
  double *rounded = gkl_doubles(context, count, 1);
  for (size_t i = 0; i < count; i++) {
    if (!nearly_whole(x[i]))
      gkl_fail(context, GKL_DOMAIN, name,
               "`%s` must hold %s, which are whole numbers from 0 to 2^52, but row %zu has %.10g.",
               name, what, i + 1, x[i]);
    rounded[i] = fabs(round(x[i]));
  }
  return rounded;
}

static gkl_response read_two_columns(gkl_context *context, const gkl_value *arguments,
                                     size_t rows) {
  const gkl_value *y = gkl_read_matrix(context, arguments, "y", rows, 2, GKL_FINITE);
  const double *successes = read_counts(context, "y", "successes", y->real, y->rows);
  const double *trials = y->real + y->rows;
  for (size_t i = 0; i < y->rows; i++)
    if (successes[i] > trials[i] + 0.25)
      gkl_fail(context, GKL_DOMAIN, "y",
               "`y` cannot have more successes than trials, but row %zu has %.10g of %.10g.", i + 1,
               successes[i], trials[i]);
  trials = read_counts(context, "y", "trials", trials, y->rows);
  return (gkl_response){y->rows, successes, trials, NULL};
}

/* Proportions are often stored to about seven digits. */
static gkl_response read_proportions(gkl_context *context, gkl_response rows,
                                     const double *weights) {
  for (size_t i = 0; i < rows.count; i++)
    if (rows.y[i] < 0 || rows.y[i] > 1 || (!weights && rows.y[i] != 0 && rows.y[i] != 1))
      gkl_fail(context, GKL_DOMAIN, "y",
               "A binomial `y` must be 0 or 1, a proportion with its trials in `weights`, or two "
               "columns of counts, but row %zu is %.10g.",
               i + 1, rows.y[i]);
  const double *trials = read_counts(context, "weights", "trials", weights, rows.count);
  double *successes = gkl_doubles(context, rows.count, 1);
  for (size_t i = 0; i < rows.count; i++) {
    const double product = rows.y[i] * trials[i];
    successes[i] = round(product);
    if (fabs(product - successes[i]) > 1e-3 + 1e-7 * trials[i])
      gkl_fail(context, GKL_DOMAIN, "y",
               "`y` times `weights` must be a whole number of successes, but row %zu has %.10g of "
               "%.10g trials.",
               i + 1, product, trials[i]);
  }
  return (gkl_response){rows.count, successes, trials, NULL};
}

static bool all_one(const double *x, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (x[i] != 1) return false;
  return true;
}

/* Either may be NULL, for all 1. */
static const double *product(gkl_context *context, size_t count, const double *a, const double *b) {
  if (!a || !b) return a ? a : b;
  double *both = gkl_doubles(context, count, 1);
  for (size_t i = 0; i < count; i++) both[i] = a[i] * b[i];
  return both;
}

static const double *read_known_precisions(gkl_context *context, gkl_likelihood *likelihood,
                                           const gkl_value *arguments, size_t count) {
  if (likelihood->scales.has_noise_of_y)
    gkl_fail(context, GKL_ARGUMENT, "se",
             "`se` needs the identity link. With the log link, give `weights` of 1 / se^2 and an "
             "`aux` of 1.");
  if (!likelihood->family->traits.is_gaussian)
    gkl_fail(context, GKL_ARGUMENT, "se",
             "`se` gives the known sds of a gaussian response, so the %s family cannot take it.",
             likelihood->name);
  if (gkl_get(arguments, "weights"))
    gkl_fail(context, GKL_ARGUMENT, "se",
             "`se` and `weights` both say how precise a row is. Give one of them; copies of a row "
             "go in `frequency`.");
  if (!likelihood->has_known_sd && !isnan(likelihood->aux))
    gkl_fail(context, GKL_ARGUMENT, "aux", "`aux` has no meaning once `se` gives every row's sd.");
  const double *se = gkl_read_recycled(context, arguments, "se", count, GKL_POSITIVE);
  double *precision = gkl_doubles(context, count, 1);
  for (size_t i = 0; i < count; i++) {
    precision[i] = 1 / (se[i] * se[i]);
    if (!isnormal(precision[i]))
      gkl_fail(context, GKL_DOMAIN, "se", "`se` must be from 1e-150 to 1e150, but row %zu is %g.",
               i + 1, se[i]);
  }
  gkl_fix_sd(likelihood);
  return precision;
}

/* As in lm(), a row of precision 0 is no observation: it gets the frequency 0. It also gets the
 * mean of the other precisions, so that what is predicted for it is on the right scale. */
static void set_aside_unweighted(gkl_context *context, gkl_response *rows,
                                 const double **frequency) {
  const size_t count = rows->count;
  double total = 0, positives = 0;
  for (size_t i = 0; i < count; i++) total += rows->weights[i], positives += rows->weights[i] > 0;
  if (!isfinite(total))
    gkl_fail(context, GKL_NUMERIC, "weights", "`weights` are too large to add up. Rescale them.");
  if (positives == (double)count) return;
  double *precision = gkl_copy(context, rows->weights, count);
  double *kept = gkl_doubles(context, count, 1);
  for (size_t i = 0; i < count; i++) {
    kept[i] = precision[i] > 0;
    if (precision[i] == 0) precision[i] = positives > 0 ? total / positives : 1;
  }
  rows->weights = precision;
  *frequency = product(context, count, *frequency, kept);
}

static void check_support(gkl_context *context, const gkl_likelihood *likelihood,
                          gkl_response rows) {
  const gkl_support support = likelihood->family->support;
  for (size_t i = 0; support.words && i < rows.count; i++)
    if (!(rows.y[i] > support.above && rows.y[i] < support.below))
      gkl_fail(context, GKL_DOMAIN, "y", "`y` must be %s for the %s family, but row %zu is %.10g.",
               support.words, likelihood->name, i + 1, rows.y[i]);
}

/* Refuses responses that cannot show an unknown `aux`, whatever their values. */
static void require_spread_shown(gkl_context *context, const gkl_likelihood *likelihood,
                                 gkl_response rows) {
  if (rows.count == 0 || !likelihood->aux_name || !isnan(likelihood->aux)) return;
  if (likelihood->has_trials && (!rows.weights || all_whole(rows.weights, rows.count, 1)))
    gkl_fail(context, GKL_UNSUPPORTED, "family",
             "No row has more than one trial, so nothing can show the %s of the %s `family`. Use "
             "the binomial, or add up the trials of each unit.",
             likelihood->aux_name, likelihood->name);
  if (!rows.censoring) return;
  size_t open_above = 0, open_below = 0;
  for (size_t i = 0; i < rows.count; i++) {
    open_above += rows.censoring[i].upper == INFINITY;
    open_below += rows.censoring[i].lower == -INFINITY;
  }
  if (open_above == rows.count || open_below == rows.count)
    gkl_fail(context, GKL_UNSUPPORTED, "y",
             "Every row of `y` is censored on the %s, so nothing can show the %s. Check how the "
             "events are coded, or give `aux`.",
             open_above == rows.count ? "right" : "left", likelihood->aux_name);
}

gkl_response gkl_read_response(gkl_context *context, gkl_likelihood *likelihood,
                               const gkl_value *arguments, size_t rows, const double **frequency) {
  if (gkl_is_categorical(likelihood) && !gkl_get(arguments, "categories"))
    gkl_fail(context, GKL_UNSUPPORTED, "family",
             "The %s `family` has several linear predictors, so only gkl_glm can fit it.",
             likelihood->name);
  const gkl_value *y = gkl_required(context, arguments, "y");
  const bool is_censored = y->kind == GKL_LIST;
  if (!is_censored) y = gkl_read_kind(context, arguments, "y", GKL_REAL);
  /* One row of two numbers is a pair of 0-1 responses only where two rows are wanted. */
  const bool has_two_columns =
      !is_censored && y->cols == 2 &&
      (y->rows != 1 || (rows != 2 && (likelihood->has_trials || rows == 1)));
  if (has_two_columns && likelihood->calls_host) likelihood->has_trials = true;
  if (has_two_columns && likelihood->scales.in_units_of_log_y)
    gkl_fail(context, GKL_SHAPE, "y",
             "`y` has two columns. Give censored times as Surv(time, event) in R, or as "
             "struct('time', time, 'event', event) in Octave.");
  const bool paired = likelihood->has_trials && has_two_columns;
  gkl_response response = {rows, NULL, NULL, NULL};
  if (is_censored)
    response = gkl_read_censored(context, likelihood, y, rows);
  else if (paired)
    response = read_two_columns(context, arguments, rows);
  else
    response.y = gkl_read_vector(context, arguments, "y", &response.count, GKL_FINITE);
  const size_t count = response.count;
  check_support(context, likelihood, response);
  if (likelihood->is_discrete && !likelihood->has_trials)
    response.y = read_counts(context, "y", "counts", response.y, count);

  const double *weights = gkl_read_recycled(context, arguments, "weights", count, GKL_NON_NEGATIVE);
  const double *copies =
      gkl_read_recycled(context, arguments, "frequency", count, GKL_NON_NEGATIVE);
  if (gkl_get(arguments, "se")) {
    response.weights = read_known_precisions(context, likelihood, arguments, count);
  } else if (likelihood->has_known_sd) {
    gkl_fail(context, GKL_ARGUMENT, "se", "`se` must be given for all the rows, or for none.");
  } else if (likelihood->has_precisions) {
    response.weights = weights;
    if (weights) set_aside_unweighted(context, &response, &copies);
  } else if (likelihood->has_trials && !paired && !all_whole(response.y, count, 1)) {
    response = read_proportions(context, response, weights);
  } else {
    copies = product(context, count, copies, weights);
  }
  if (response.weights && all_one(response.weights, count)) response.weights = NULL;
  /* New rows have no `frequency`, and a shard, which comes with a `request`, is not the whole
   * sample. */
  if (frequency && !gkl_get(arguments, "request"))
    require_spread_shown(context, likelihood, response);
  if (frequency) *frequency = copies && !all_one(copies, count) ? copies : NULL;
  return response;
}
