#include "closed/screen.h"
#include "base/context.h"

#include <stdio.h>

/* Subnormal scales have lost their digits, and their reciprocals overflow. */
static const struct {
  double least, most;
  const char *wording;
} DOMAINS[] = {
    [GKL_IS_POINT] = {-INFINITY, INFINITY, "a number"},
    [GKL_IS_MEAN] = {-DBL_MAX, DBL_MAX, "finite"},
    [GKL_IS_POSITIVE] = {DBL_MIN, DBL_MAX, "finite and positive"},
    [GKL_IS_PRIOR_SD] = {DBL_MIN, INFINITY, "positive"},
    [GKL_IS_PROBABILITY] = {0, 1, "between 0 and 1"},
    [GKL_IS_LOG_PROBABILITY] = {-INFINITY, 0, "at most 0, as it is a logarithm"},
    [GKL_IS_LOWER] = {-INFINITY, INFINITY, "a number"},
    [GKL_IS_UPPER] = {-INFINITY, INFINITY, "a number"},
    [GKL_IS_FINITE_LOWER] = {-DBL_MAX / 2, DBL_MAX / 2, "finite, for a uniform prior to exist"},
    [GKL_IS_FINITE_UPPER] = {-DBL_MAX / 2, DBL_MAX / 2, "finite, for a uniform prior to exist"}};

static const double LEAST_WIDTH = 2 * DBL_MIN;

static gkl_role role_of(const gkl_parameter *parameter, unsigned flags) {
  return parameter->role == GKL_IS_PROBABILITY && flags & GKL_LOG ? GKL_IS_LOG_PROBABILITY
                                                                  : parameter->role;
}

static bool is_lower(gkl_role role) { return role == GKL_IS_LOWER || role == GKL_IS_FINITE_LOWER; }

GKL_CLONES static size_t count_between(const double *lanes, size_t count, double least,
                                       double most) {
  size_t inside = 0;
#pragma omp simd reduction(+ : inside)
  for (size_t i = 0; i < gkl_whole_lanes(count); i++)
    inside += (size_t)((lanes[i] >= least) & (lanes[i] <= most));
  return inside;
}

size_t gkl_count_between(const double *lanes, size_t count, double least, double most) {
  return count_between(lanes, count, least, most);
}

void gkl_note_overflow(gkl_batch *batch) {
  for (size_t slot = 0; batch->wanted >> slot && !batch->has_overflow; slot++) {
    const double *out = batch->out[slot];
    if (!(batch->wanted >> slot & 1) ||
        count_between(out, batch->count, -INFINITY, INFINITY) == batch->count)
      continue;
    /* A doubted element is judged when it comes back. */
    for (size_t i = 0; i < batch->count; i++)
      if (isnan(out[i]) && !(batch->doubt && batch->doubt[i] > 0)) batch->has_overflow = true;
  }
}

GKL_CLONES static size_t count_ranges(const double *lower, const double *upper, size_t count) {
  size_t ordered = 0;
#pragma omp simd reduction(+ : ordered)
  for (size_t i = 0; i < gkl_whole_lanes(count); i++)
    ordered += (size_t)(upper[i] - lower[i] >= LEAST_WIDTH);
  return ordered;
}

bool gkl_all_valid(const gkl_formula *formula, const gkl_batch *batch, unsigned arguments) {
  const size_t count = batch->count;
  for (size_t k = 0; arguments >> k; k++) {
    const gkl_role role = role_of(&formula->parameters[k], batch->flags);
    if (arguments >> k & 1 &&
        count_between(batch->in[k], count, DOMAINS[role].least, DOMAINS[role].most) < count)
      return false;
    if (is_lower(role) && arguments >> k & 3 &&
        count_ranges(batch->in[k], batch->in[k + 1], count) < count)
      return false;
  }
  return true;
}

/* R tells its NA from other NaNs by the low half of the bits. */
GKL_INLINE double merge_missing(double so_far, double x, uint64_t missing) {
  const double first = so_far == so_far ? x : so_far;
  const double chosen = (gkl_bits_of(x) & UINT32_MAX) == missing ? x : first;
  return x == x ? so_far : chosen;
}

GKL_CLONES static unsigned judge(const gkl_formula *formula, const gkl_batch *batch,
                                 double *verdict) {
  const size_t count = batch->count;
  const uint64_t missing = gkl_bits_of(gkl_missing()) & UINT32_MAX;
  gkl_reals absent, wrong;
  GKL_EACH (i, count) absent[i] = 0;
  for (size_t k = 0; gkl_is_number(&formula->parameters[k]); k++)
    if (batch->in[k])
      GKL_EACH (i, count) absent[i] = merge_missing(absent[i], batch->in[k][i], missing);
  GKL_EACH (i, count) verdict[i] = absent[i];

  unsigned faults = 0;
  for (size_t k = 0; gkl_is_number(&formula->parameters[k]); k++) {
    const gkl_role role = role_of(&formula->parameters[k], batch->flags);
    const double *x = batch->in[k], least = DOMAINS[role].least, most = DOMAINS[role].most;
    for (int of_range = 0; x && of_range <= is_lower(role); of_range++) {
      if (of_range) {
        GKL_EACH (i, count)
          wrong[i] = (batch->in[k + 1][i] - x[i] >= LEAST_WIDTH ? 0 : 1) + absent[i];
      } else {
        GKL_EACH (i, count) wrong[i] = (gkl_clamp(x[i], least, most) == x[i] ? 0 : 1) + absent[i];
      }
      if (count_between(wrong, count, 1, 1) == 0) continue;
      faults |= of_range ? GKL_EMPTY_RANGE : 1U << k;
      GKL_EACH (i, count) {
        const double before = verdict[i];
        verdict[i] = wrong[i] == 1 ? NAN : before;
      }
    }
  }
  return faults;
}

unsigned gkl_judge(const gkl_formula *formula, const gkl_batch *batch, double *verdict) {
  return judge(formula, batch, verdict);
}

void gkl_word_warnings(gkl_closed_call *call, unsigned faults) {
  const gkl_parameter *parameters = call->formula->parameters;
  call->warning_count = 0;
  /* As with Octave's own distributions, a NaN there is warning enough. */
  if (faults & (GKL_UNREACHED - 1) && call->convention == GKL_RECYCLE) {
    gkl_message *warning = &call->warnings[call->warning_count++];
    char *at = warning->text, *const end = at + sizeof warning->text;
    snprintf(warning->topic, sizeof warning->topic, "domain");
    at += snprintf(at, (size_t)(end - at), "NaNs produced:");
    for (size_t k = 0; gkl_is_number(&parameters[k]); k++)
      if (faults >> k & 1)
        at += snprintf(at, (size_t)(end - at), " `%s` must be %s;", parameters[k].name,
                       DOMAINS[role_of(&parameters[k], call->flags)].wording);
    if (faults & GKL_EMPTY_RANGE)
      at += snprintf(at, (size_t)(end - at), " `lower` must be below `upper`;");
    at[-1] = '.';
  }
  if (faults & GKL_UNREACHED)
    call->warnings[call->warning_count++] = (gkl_message){
        "threshold", "A likelihood never reaches `threshold`, so its positive region is empty. The "
                     "threshold is a height of the density, which peaks at 0.3989 / sd: "
                     "standardise the feature, or lower the threshold."};
  if (faults & GKL_OVERFLOW)
    call->warnings[call->warning_count++] = (gkl_message){
        "overflow", "NaNs produced: the terms of a derivative are too large for double precision, "
                    "as the means and sds differ by too many orders of magnitude."};
}
