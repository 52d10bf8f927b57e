/* Censored sites against brute force: a row's probability against an integral of its family's
 * density over y, and its expectations and tilted moments against integrals over eta. An argument
 * sets the number of cases; the worst errors are then printed. */
#include "check.h"
#include "site_families.h"
#include "sites/family.h"

#include <gsl/gsl_integration.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort.h>

enum { NODES = 10, MOST_EDGES = 3000 };

static gsl_rng *generator;
static double node[NODES], node_weight[NODES];

static double uniform(double from, double to) { return gsl_ran_flat(generator, from, to); }
static double log_uniform(double from, double to) { return exp(uniform(log(from), log(to))); }
static bool chance(double p) { return uniform(0, 1) < p; }

/* The ends are also kept on a scale x that runs over the whole line. */
typedef struct {
  gkl_likelihood likelihood;
  gkl_censoring ends, x;
  double y, weight, mean, sd;
  double unit, x_unit; /* the scales of the site in eta, and of the density in x */
} site;

static bool is_share(const site *s) { return s->likelihood.family->support.below == 1; }
static bool is_positive(const site *s) { return s->likelihood.family->support.words; }

static double y_at(const site *s, double x) {
  if (isinf(x) || !is_positive(s)) return x;
  return is_share(s) ? 1 / (1 + exp(-x)) : exp(x);
}

static double eta_at(const site *s, double x) {
  return s->likelihood.scales.has_noise_of_y ? log(fmax(x, s->x_unit)) : x;
}

static gkl_response row_of(const site *s) { return (gkl_response){1, &s->y, &s->weight, &s->ends}; }

static site random_site(gkl_likelihood likelihood) {
  site s = {likelihood,
            .weight = likelihood.has_precisions && chance(0.5) ? log_uniform(0.3, 3) : 1};
  const double spread = log_uniform(0.05, is_share(&s) ? 0.3 : 1.5);
  s.likelihood.aux = pow(spread, likelihood.spread_power);
  if (likelihood.shape_name)
    s.likelihood.shape = likelihood.has_kink ? uniform(0.1, 0.9) : log_uniform(1, 300);
  s.unit = s.x_unit = spread / sqrt(s.weight);
  const double x = uniform(-1, 2), kind = uniform(0, 4);
  s.x = (gkl_censoring){x, x,
                        chance(0.4) || kind < 0.5 ? x - s.unit * log_uniform(0.01, 5) : -INFINITY};
  if (kind > 0.5)
    s.x.upper = kind < 1.7
                    ? INFINITY
                    : x + s.unit * (chance(0.2) ? log_uniform(1e-7, 1e-3) : log_uniform(0.01, 12));
  if (kind > 3.2) s.x = (gkl_censoring){-INFINITY, x, -INFINITY};
  s.ends = (gkl_censoring){y_at(&s, s.x.lower), y_at(&s, s.x.upper), y_at(&s, s.x.entry)};
  s.y = isfinite(s.ends.upper - s.ends.lower) ? (s.ends.lower + s.ends.upper) / 2 : y_at(&s, x);
  if (likelihood.scales.has_noise_of_y) s.unit = fmin(0.3, s.unit / fmax(x, s.unit));
  s.mean = eta_at(&s, x) + s.unit * uniform(-1, 1) * (chance(0.7) || is_share(&s) ? 4 : 12);
  s.sd = s.unit * log_uniform(1e-3, gkl_is_standardised(&likelihood) ? 5 : 2);
  gkl_adapt_to_censoring(&s.likelihood, row_of(&s));
  return s;
}

typedef struct {
  double edge[MOST_EDGES];
  size_t count;
} mesh;

static void refine(mesh *grid, double centre, double shortest, double from, double to) {
  if (!isfinite(centre)) return;
  grid->edge[grid->count++] = fmin(to, fmax(from, centre));
  for (int k = 0; k < 200; k++)
    for (int side = -1; side <= 1; side += 2) {
      const double edge = centre + side * shortest * pow(1.3, k);
      if (edge > from && edge < to) grid->edge[grid->count++] = edge;
    }
  gsl_sort(grid->edge, 1, grid->count);
}

static double log_density_of_x(const site *s, double x, double eta) {
  const double y = y_at(s, x);
  const gkl_response row = {1, &y, &s->weight, NULL};
  double value, constant;
  gkl_site_at(&s->likelihood, row, &eta, (gkl_site_terms){&value, NULL, NULL});
  gkl_site_constants(&s->likelihood, row, &constant);
  return value + constant + (is_share(s) ? log(y * (1 - y)) : is_positive(s) ? x : 0);
}

static double log_mass(const site *s, double from, double to, double eta) {
  const double reach = is_positive(s) ? 600 : 1e14;
  from = fmax(from, -reach), to = fmin(to, is_share(s) ? 36 : reach);
  static mesh grid;
  grid.count = 0;
  const double centres[] = {from, to, s->likelihood.scales.has_noise_of_y ? exp(eta) : eta};
  for (int k = 0; k < 3; k++) refine(&grid, centres[k], 1e-6 * s->x_unit, from, to);
  double top = -INFINITY, sum = 0;
  for (size_t k = 0; k < grid.count; k++) top = fmax(top, log_density_of_x(s, grid.edge[k], eta));
  for (size_t k = 0; k + 1 < grid.count; k++)
    for (size_t j = 0; j < NODES; j++) {
      const double length = grid.edge[k + 1] - grid.edge[k];
      sum += length * node_weight[j] *
             exp(log_density_of_x(s, grid.edge[k] + length * node[j], eta) - top);
    }
  return top + log(sum);
}

static void at(const site *s, double eta, double terms[3]) {
  gkl_site_at(&s->likelihood, row_of(s), &eta, (gkl_site_terms){terms, terms + 1, terms + 2});
}

static double worse(double worst, double found, double wanted, double size) {
  const double error = fabs(found - wanted) / (fabs(wanted) + size);
  return isnan(error) ? INFINITY : fmax(worst, error);
}

/* The value, and each derivative against a difference of the one before. A beta's mass within
 * rounding of 1 cannot be integrated over y, so its upper tails are taken as complements. */
static double point_error(const site *s) {
  double terms[3], up[3], down[3], constant;
  const double eta = s->mean, step = 1e-4 * s->unit;
  at(s, eta, terms), at(s, eta + step, up), at(s, eta - step, down);
  gkl_site_constants(&s->likelihood, row_of(s), &constant);
  double wanted = s->x.lower < s->x.upper
                      ? log_mass(s, s->x.lower, s->x.upper, eta)
                      : log_density_of_x(s, s->x.lower, eta) - (is_share(s) ? log(s->y * (1 - s->y))
                                                                : is_positive(s) ? s->x.lower
                                                                                 : 0);
  if (s->x.entry > -INFINITY) wanted -= log_mass(s, s->x.entry, INFINITY, eta);
  const bool is_resolved = !is_share(s) || s->likelihood.aux / (1 + exp(eta)) > 0.7;
  double worst = is_resolved ? worse(0, terms[0] + constant, wanted, 1) : 0;
  worst = worse(worst, terms[1], (up[0] - down[0]) / (2 * step), 10 / s->unit);
  return worse(worst, terms[2], (down[1] - up[1]) / (2 * step), 100 / (s->unit * s->unit));
}

/* By Stein's identities, from the values alone. A power of 0 asks for the expectations. */
static double rule_error(const site *s, double power) {
  double found[3], terms[3];
  const double variance = s->sd * s->sd;
  const gkl_site_terms out = {found, found + 1, found + 2};
  if (power > 0)
    gkl_site_tilted(&s->likelihood, row_of(s), &s->mean, &variance, power, out);
  else
    gkl_site_expected(&s->likelihood, row_of(s), &s->mean, &variance, out);
  static mesh grid;
  grid.count = 0;
  for (int k = -80; k <= 80; k++) grid.edge[grid.count++] = s->mean + 0.25 * k * s->sd;
  const double from = grid.edge[0], to = grid.edge[160],
               ends[] = {s->x.lower, s->x.upper, s->x.entry};
  for (int k = 0; k < 3; k++)
    if (isfinite(ends[k])) refine(&grid, eta_at(s, ends[k]), s->unit / 8, from, to);
  at(s, s->mean, terms);
  if (power > 0 && fabs(terms[1]) * s->sd > 8) return 0; /* the mesh would miss the mode */
  const double level = terms[0];
  long double sums[3] = {0};
  for (size_t k = 0; k + 1 < grid.count; k++)
    for (size_t j = 0; j < NODES; j++) {
      const double length = grid.edge[k + 1] - grid.edge[k], eta = grid.edge[k] + length * node[j],
                   z = (eta - s->mean) / s->sd;
      at(s, eta, terms);
      const double term = length / s->sd * node_weight[j] * GKL_INV_SQRT_2PI *
                          (power > 0 ? exp(power * (terms[0] - level) - z * z / 2)
                                     : (terms[0] - level) * exp(-z * z / 2));
      sums[0] += term, sums[1] += term * z, sums[2] += term * (z * z - 1);
    }
  const double mass = (double)sums[0], first = (double)sums[1], second = (double)sums[2];
  double wanted[] = {level + mass, first / s->sd, -second / variance};
  if (power > 0) {
    const double centre = first / mass, growth = second / mass - centre * centre;
    wanted[0] = power * level + log(mass), wanted[1] = centre / s->sd,
    wanted[2] = -growth / (1 + growth) / variance;
  }
  /* The last term allows for the rounding of f, which the identities divide by the sd. */
  double worst = 0;
  for (int k = 0; k < 3; k++)
    worst = worse(worst, found[k], wanted[k],
                  pow(fmax(s->unit, s->sd), -k) + 1e-4 * (1 + fabs(level)) * pow(s->sd, -k));
  return worst;
}

static double total(site s, double log_step) {
  double terms[3];
  const double variance = s.sd * s.sd;
  s.likelihood.aux *= exp(s.likelihood.spread_power * log_step);
  gkl_site_expected(&s.likelihood, row_of(&s), &s.mean, &variance,
                    (gkl_site_terms){terms, terms + 1, terms + 2});
  return terms[0] + gkl_site_constant_sum(&s.likelihood, row_of(&s), NULL);
}

static double spread_error(site s) {
  double slopes[2];
  s.sd = fmin(s.sd, s.unit);
  const double variance = s.sd * s.sd, h = 1e-3, up = total(s, h), down = total(s, -h);
  gkl_site_spread_slopes(&s.likelihood, row_of(&s), NULL, &s.mean, &variance, slopes);
  return worse(worse(0, slopes[0], (up - down) / (2 * h), 1), slopes[1],
               (up + down - 2 * total(s, 0)) / (h * h), 10);
}

/* However far the mean or wide the marginal, no rule gives NaN. */
static bool is_sound(site s) {
  static const double sizes[] = {0, 1e-30, 1e-3, 30, 700, 1e9, 1e60};
  enum { SIZES = sizeof sizes / sizeof *sizes };
  for (size_t k = 0; k < (size_t)2 * SIZES * SIZES; k++) {
    const double mean = sizes[k % SIZES] * (k < (size_t)SIZES * SIZES ? 1 : -1),
                 variance = sizes[k / SIZES % SIZES];
    double t[9];
    at(&s, mean, t);
    gkl_site_expected(&s.likelihood, row_of(&s), &mean, &variance,
                      (gkl_site_terms){t + 3, t + 4, t + 5});
    gkl_site_tilted(&s.likelihood, row_of(&s), &mean, &variance, 1,
                    (gkl_site_terms){t + 6, t + 7, t + 8});
    for (size_t n = 0; n < 9; n++)
      if (isnan(t[n]) || (n % 3 == 0 && t[n] == INFINITY)) {
        printf("%s: (%g, %g] after %g, mean %g, variance %g, term %zu\n", s.likelihood.name,
               s.ends.lower, s.ends.upper, s.ends.entry, mean, variance, n);
        return false;
      }
  }
  return true;
}

static void compare(gkl_context *context, void *data) {
  const long asked = *(const long *)data, cases = asked > 0 ? asked : 30;
  for (size_t k = 0; k < FAMILY_COUNT; k++) {
    const gkl_likelihood likelihood = family_number(context, k);
    if (!gkl_can_be_censored(&likelihood)) continue;
    double errors[4] = {0};
    for (long n = 0; n < cases; n++) {
      const site s = random_site(likelihood);
      const double own[] = {point_error(&s), rule_error(&s, 0),
                            rule_error(&s, chance(0.7) ? 1 : 0.5), spread_error(s)};
      for (int e = 0; e < 4; e++) errors[e] = fmax(errors[e], own[e]);
      if (n < 8) CHECK(is_sound(s));
    }
    const bool passed =
        CHECK(errors[0] < 1e-6 && errors[1] < 1e-6 && errors[2] < 1e-6 && errors[3] < 1e-3);
    if (asked > 0 || !passed)
      printf("%-12s %-8s at %.0e, expected %.0e, tilted %.0e, spread %.0e\n", likelihood.name,
             likelihood.link, errors[0], errors[1], errors[2], errors[3]);
  }
}

int main(int count, char **arguments) {
  long cases = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
  generator = gsl_rng_alloc(gsl_rng_mt19937);
  gsl_integration_glfixed_table *table = gsl_integration_glfixed_table_alloc(NODES);
  for (size_t j = 0; j < NODES; j++)
    gsl_integration_glfixed_point(0, 1, j, node + j, node_weight + j, table);
  gsl_integration_glfixed_table_free(table);
  CHECK(status_of(compare, &cases, 0) == GKL_OK);
  gsl_rng_free(generator);
  return check_report();
}
