/* Reading a response, and checking it against its family's support. */
#include "sites/family.h"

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
  return (gkl_response){y->rows, successes, trials};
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
  return (gkl_response){rows.count, successes, trials};
}

static bool all_one(const double *x, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (x[i] != 1) return false;
  return true;
}

gkl_response gkl_read_response(gkl_context *context, const gkl_likelihood *likelihood,
                               const gkl_value *arguments, size_t rows, const double **weights) {
  const gkl_support support = likelihood->family->support;
  const gkl_value *y = gkl_read_kind(context, arguments, "y", GKL_REAL);
  /* One row of two numbers is a pair of 0-1 responses only where two rows are wanted. */
  const bool paired = support == GKL_SUCCESSES && y->cols == 2 && (y->rows != 1 || rows != 2);
  gkl_response response = {rows, NULL, NULL};
  if (paired)
    response = read_two_columns(context, arguments, rows);
  else
    response.y = gkl_read_vector(context, arguments, "y", &response.count,
                                 support == GKL_POSITIVE_REALS ? GKL_POSITIVE : GKL_FINITE);
  const double *frequencies =
      gkl_read_recycled(context, arguments, "weights", response.count, GKL_NON_NEGATIVE);
  if (support == GKL_COUNTS)
    response.y = read_counts(context, "y", "counts", response.y, response.count);
  if (support == GKL_SUCCESSES && !paired && !all_whole(response.y, response.count, 1)) {
    response = read_proportions(context, response, frequencies);
    frequencies = NULL;
  }
  if (response.trials && all_one(response.trials, response.count)) response.trials = NULL;
  if (weights) *weights = frequencies && !all_one(frequencies, response.count) ? frequencies : NULL;
  return response;
}
