/* The site rules of every family against brute force, on seeded random cases. An argument sets the
 * number of cases in each range; the worst errors are then printed. */
#include "check.h"
#include "site_families.h"
#include "site_reference.h"

#include <gsl/gsl_randist.h>

/* The middle range is where the rules change. */
static const double SD_RANGES[][2] = {{1e-6, 1e3}, {0.05, 6}, {1e3, 1e9}};

static gsl_rng *generator;
static const site *current;

static double uniform(double from, double to) { return gsl_ran_flat(generator, from, to); }
static double log_uniform(double from, double to) { return exp(uniform(log(from), log(to))); }
static bool chance(double p) { return uniform(0, 1) < p; }

static site random_site(gkl_likelihood likelihood, const double sds[2], double most) {
  site s = {likelihood, 0, 1, 0, log_uniform(sds[0], sds[1])};
  double unit = 1;
  if (likelihood.has_trials) {
    s.likelihood.aux = log_uniform(0.1, most / 10);
    s.trials = chance(0.5) ? 1 : round(log_uniform(1, most));
    s.y = round(s.trials * fmin(1, fmax(0, uniform(-0.5, 1.5))));
  } else if (is(&s, "beta")) {
    s.likelihood.aux = log_uniform(0.1, most / 10);
    s.y = 1 / (1 + exp(chance(0.7) ? uniform(-3, 3) : uniform(-20, 20)));
  } else if (is_of_log_time(&s)) {
    unit = s.likelihood.aux = log_uniform(0.02, 5);
    s.y = log_uniform(1e-3, 1e3);
    s.sd *= unit;
  } else if (is(&s, "gaussian") && is(&s, "log")) {
    s.likelihood.aux = log_uniform(0.1, 10);
    s.y = s.likelihood.aux * (chance(0.5) ? uniform(-3, 5) : log_uniform(1, 300));
  } else if (is(&s, "log")) {
    s.likelihood.aux = log_uniform(1e-2, most / 10);
    s.y = chance(0.3) ? 0 : round(log_uniform(1, chance(0.5) ? 20 : 10 * most));
    if (is(&s, "gamma")) s.y = log_uniform(1e-3, 1e3);
  } else {
    unit = s.likelihood.aux = log_uniform(1e-3, 1e3);
    s.likelihood.shape =
        is(&s, "laplace") ? uniform(0.02, 0.98) : log_uniform(0.5, chance(0.5) ? 8 : 1e3);
    s.y = uniform(-3, 3) * unit;
    s.sd *= unit;
  }
  const double reach = chance(0.5) ? 4 * unit : chance(0.4) ? 60 * unit : 12 * s.sd;
  s.mean = (is(&s, "negbin") && chance(0.5) ? log(s.y + 0.5) : (double)origin_of(&s)) +
           uniform(-reach, reach);
  return s;
}

static const gkl_value *call_current(void *data, gkl_context *context, const gkl_value *function,
                                     size_t count, const gkl_value *const *arguments) {
  (void)data, (void)function, (void)count;
  const size_t rows = arguments[0]->rows;
  double *values = gkl_doubles(context, rows, 1);
  for (size_t i = 0; i < rows; i++)
    values[i] = (double)density(current, arguments[0]->real[i] - origin_of(current)).f;
  return gkl_view(context, values, rows, 1);
}

/* The largest error of the three terms, each over its size. A term that is far too small to move a
 * fit is measured against `least`, in units of the marginal sd or the site's scale. The tilted
 * terms also carry the rounding error of f itself. */
static double error_of(const site *s, const gkl_likelihood *rule, double power, double least) {
  const reference wanted = by_brute_force(s, power);
  const double variance = s->sd * s->sd, unit = fmax(s->sd, unit_of(s));
  double found[3], worst = 0;
  const gkl_response rows = {1, &s->y, &s->trials, NULL};
  const gkl_site_terms out = {found, found + 1, found + 2};
  current = s;
  if (power > 0)
    gkl_site_tilted(rule, rows, &s->mean, &variance, power, out);
  else
    gkl_site_expected(rule, rows, &s->mean, &variance, out);
  for (int k = 0; k < 3; k++) {
    wide size = wanted.size[k] + least / pow(unit, k);
    if (k == 2 && (is(s, "laplace") || (rule->calls_host && power > 0)))
      size += fmin(least, 1e-3) / variance;
    /* Where f is not concave, E f'' comes from f' by parts, and so carries its rounding error. */
    if (k == 2 && power == 0 && !rule->log_concave && !rule->calls_host)
      size += 1e-7L * wanted.size[1] / s->sd;
    if (power > 0) size *= 1 + 3e-5L * fabsl(wanted.term[0]);
    const double error = (double)(fabsl(found[k] - wanted.term[k]) / size);
    worst = isnan(error) ? INFINITY : fmax(worst, error);
  }
  return worst;
}

/* The expectation of exp(eta) has a closed form, which the reference cannot follow this far. */
static bool overflows(const site *s) {
  const bool grows = is(s, "poisson") || is(s, "gamma") || (is(s, "cloglog") && s->y < s->trials) ||
                     (is(s, "loglog") && s->y > 0) || is(s, "weibull");
  if (is(s, "gaussian") && is(s, "log")) return s->sd > 7 || fabs(s->mean) > 100;
  return grows && (s->sd > 15 * unit_of(s) || fabs(s->mean) > 300 * unit_of(s));
}

static double worst_built_in(gkl_likelihood likelihood, bool tilted, long cases) {
  double worst = 0;
  for (long k = 0; k < 3 * cases; k++) {
    const site s = random_site(likelihood, SD_RANGES[k % 3], 1e6);
    const double least =
        is(&s, "identity") || s.sd > 6 ? 1e-12 : 1e-2 * (is(&s, "gamma") ? 1 : s.trials);
    if (tilted || !overflows(&s))
      worst = fmax(worst, error_of(&s, &s.likelihood, tilted ? (chance(0.7) ? 1 : 0.5) : 0, least));
  }
  return worst;
}

static double worst_custom(gkl_likelihood likelihood, gkl_likelihood custom, bool tilted,
                           long cases) {
  double worst = 0;
  for (long k = 0; k < cases; k++) {
    const site s = random_site(likelihood, SD_RANGES[k % 2], 100);
    if (!overflows(&s) && fabsl(density(&s, s.mean - origin_of(&s)).f) < 1e6)
      worst = fmax(worst, error_of(&s, &custom, tilted, 1));
  }
  return worst;
}

static void compare(gkl_context *context, void *data) {
  const long asked = *(const long *)data, cases = asked > 0 ? asked : 25;
  gkl_value *arguments = gkl_list(context);
  gkl_set(context, arguments, "family", gkl_new_value(context, GKL_FUNCTION, 1, 1));
  const gkl_likelihood custom = gkl_read_likelihood(context, arguments);
  for (size_t k = 0; k < FAMILY_COUNT; k++) {
    const gkl_likelihood likelihood = family_number(context, k);
    const double errors[] = {worst_built_in(likelihood, false, cases),
                             worst_built_in(likelihood, true, cases),
                             worst_custom(likelihood, custom, false, cases),
                             worst_custom(likelihood, custom, true, cases)};
    const bool passed =
        CHECK(errors[0] < 3e-9 && errors[1] < 5e-8 && errors[2] < 1e-5 && errors[3] < 1e-5);
    if (asked > 0 || !passed)
      printf("%-12s %-8s expected %.0e, tilted %.0e; as custom %.0e, %.0e\n", likelihood.name,
             likelihood.link, errors[0], errors[1], errors[2], errors[3]);
  }
}

int main(int count, char **arguments) {
  long cases = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
  generator = gsl_rng_alloc(gsl_rng_mt19937);
  gkl_context *context = gkl_open(&(gkl_host){.call = call_current});
  CHECK(gkl_guard(context, compare, &cases) == GKL_OK);
  gkl_close(context);
  gsl_rng_free(generator);
  return check_report();
}
