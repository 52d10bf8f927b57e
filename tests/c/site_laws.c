/* What each family says beside its site rules, held against those rules and against each other. */
#include "check.h"
#include "site_families.h"
#include "sites/family.h"

#include <gsl/gsl_randist.h>
#include <string.h>

enum { ROWS = 300, DRAWS = 40000 };

static gsl_rng *generator;

static double mean_at(const gkl_likelihood *likelihood, double eta) {
  gkl_inverse_link(likelihood, 1, &eta, &eta);
  return eta;
}

static double cdf(const gkl_likelihood *likelihood, double y, double eta, double trials) {
  return likelihood->family->cdf(likelihood, y, mean_at(likelihood, eta), trials);
}

static double variance_at(const gkl_likelihood *likelihood, double eta, double trials) {
  const gkl_noise noise = gkl_noise_of(likelihood);
  return trials * noise.dispersion * gkl_variance_function(noise, mean_at(likelihood, eta)) *
         (1 + (trials - 1) * noise.correlation);
}

static double density(const gkl_likelihood *likelihood, double y, double eta, double trials) {
  double value, constant;
  const gkl_response row = {1, &y, &trials, NULL};
  gkl_site_at(likelihood, row, &eta, (gkl_site_terms){&value, NULL, NULL});
  gkl_site_constants(likelihood, row, &constant);
  return exp(value + constant);
}

/* The density is the step, or the slope, of the distribution function, near the mean and off it. */
static void check_cdf(const gkl_likelihood *likelihood, double eta, double trials,
                      double tolerance) {
  const double sd = sqrt(variance_at(likelihood, eta, trials));
  double mu;
  gkl_inverse_link(likelihood, 1, &eta, &mu);
  for (int k = -1; k <= 2; k++) {
    const bool discrete = likelihood->is_discrete;
    const double place = mu * trials + (0.4 * k + 0.1) * sd, y = discrete ? floor(place) : place;
    const double step = discrete ? 0.5 : 1e-4 * sd;
    const double mass =
        cdf(likelihood, y + step, eta, trials) - cdf(likelihood, y - step, eta, trials);
    if (!CHECK_CLOSE(mass / (2 * step), density(likelihood, y, eta, trials), tolerance))
      printf("%s, aux %g, eta %g, trials %g\n", likelihood->name, likelihood->aux, eta, trials);
  }
}

static void check_draws(const gkl_likelihood *likelihood, double eta, double trials) {
  const double cut = gkl_site_draw(likelihood, generator, eta, trials);
  double below = 0, sum = 0, squares = 0;
  for (int k = 0; k < DRAWS; k++) {
    const double y = gkl_site_draw(likelihood, generator, eta, trials);
    below += y <= cut;
    sum += y - cut;
    squares += (y - cut) * (y - cut);
  }
  CHECK(fabs(below / DRAWS - cdf(likelihood, cut, eta, trials)) < 0.01);
  CHECK_CLOSE((squares - sum * sum / DRAWS) / DRAWS, variance_at(likelihood, eta, trials), 0.06);
}

typedef struct {
  double y[ROWS], trials[ROWS], mean[ROWS], variance[ROWS], weights[ROWS];
  double terms[3][ROWS];
} sample;

static gkl_site_terms terms_of(sample *s) {
  return (gkl_site_terms){s->terms[0], s->terms[1], s->terms[2]};
}

static double total(gkl_likelihood likelihood, sample *s, double log_step) {
  const gkl_response rows = {ROWS, s->y, s->trials, NULL};
  likelihood.aux *= exp(likelihood.spread_power * log_step);
  gkl_site_expected(&likelihood, rows, s->mean, s->variance, terms_of(s));
  double sum = gkl_site_constant_sum(&likelihood, rows, s->weights);
  for (size_t i = 0; i < ROWS; i++) sum += s->weights[i] * s->terms[0][i];
  return sum;
}

static void check_spread_slopes(const gkl_likelihood *likelihood, sample *s) {
  double slopes[2];
  gkl_site_spread_slopes(likelihood, (gkl_response){ROWS, s->y, s->trials, NULL}, s->weights,
                         s->mean, s->variance, slopes);
  const double h = 1e-3, up = total(*likelihood, s, h), down = total(*likelihood, s, -h);
  CHECK_CLOSE(slopes[0], (up - down) / (2 * h), 1e-4);
  CHECK_CLOSE(slopes[1], (up + down - 2 * total(*likelihood, s, 0)) / (h * h), 1e-4);
}

/* A row gets the same terms among others, in any vector lane, as it does alone. */
static void check_rows_alone(const gkl_likelihood *likelihood, sample *s) {
  for (int tilted = 0; tilted < 2; tilted++) {
    double worst = 0;
    for (size_t i = 0; i <= ROWS; i++) {
      const size_t first = i == 0 ? 0 : i - 1;
      double one[3];
      const gkl_response rows = {i == 0 ? ROWS : 1, s->y + first, s->trials + first, NULL};
      const gkl_site_terms out = i == 0 ? terms_of(s) : (gkl_site_terms){one, one + 1, one + 2};
      if (tilted)
        gkl_site_tilted(likelihood, rows, s->mean + first, s->variance + first, 1, out);
      else
        gkl_site_expected(likelihood, rows, s->mean + first, s->variance + first, out);
      for (size_t k = 0; k < 3 && i > 0; k++)
        worst = fmax(worst, fabs(one[k] - s->terms[k][first]) / (1 + fabs(one[k])));
    }
    CHECK(worst < 1e-8);
  }
}

static void check_response_moments(const gkl_likelihood *likelihood, double mean, double sd) {
  double first = 0, second = 0, centre, found[2];
  gkl_inverse_link(likelihood, 1, &mean, &centre);
  for (int k = -600; k <= 600; k++) {
    const double z = k / 40.0, eta = mean + sd * z, weight = gsl_ran_ugaussian_pdf(z) / 40;
    double mu;
    gkl_inverse_link(likelihood, 1, &eta, &mu);
    first += weight * (mu - centre);
    second += weight * (mu - centre) * (mu - centre);
  }
  gkl_response_moments(likelihood, 1, &mean, (const double[]){sd * sd}, found, found + 1);
  CHECK_CLOSE(found[0], centre + first, 1e-9);
  CHECK_CLOSE(found[1], second - first * first, 1e-6);
}

/* No input gives NaN, and with no variance the three rules agree. */
static void check_extremes(const gkl_likelihood *likelihood, double y) {
  static const double sizes[] = {0, 1e-300, 1e-30, 1e-12, 1e-3, 1, 30, 700, 1e4, 1e9, 1e18, 1e60};
  enum { SIZES = sizeof sizes / sizeof *sizes };
  const gkl_response row = {1, &y, NULL, NULL};
  for (size_t k = 0; k < (size_t)2 * SIZES * SIZES; k++) {
    const double mean = sizes[k % SIZES] * (k < (size_t)SIZES * SIZES ? 1 : -1) + 0.25,
                 variance = sizes[k / SIZES % SIZES];
    double t[3][3];
    gkl_site_at(likelihood, row, &mean, (gkl_site_terms){t[0], t[0] + 1, t[0] + 2});
    gkl_site_expected(likelihood, row, &mean, &variance,
                      (gkl_site_terms){t[1], t[1] + 1, t[1] + 2});
    gkl_site_tilted(likelihood, row, &mean, &variance, 1,
                    (gkl_site_terms){t[2], t[2] + 1, t[2] + 2});
    bool sound = true;
    for (size_t n = 0; n < 9; n++) {
      const double found = t[n / 3][n % 3], plain = t[0][n % 3];
      sound = sound && !isnan(found) && (n % 3 > 0 || found < 1e-9);
      if (variance == 0 && fabs(t[0][0]) < 1e100)
        sound = sound && fabs(found - plain) <= 1e-9 * fabs(plain);
    }
    if (!CHECK(sound))
      printf("%s %s: y %g, mean %g, variance %g\n", likelihood->name, likelihood->link, y, mean,
             variance);
  }
}

static void check_family(gkl_likelihood likelihood) {
  const bool binary = likelihood.has_trials;
  const bool is_share = likelihood.family->support.below == 1;
  const double far = binary || is_share ? -0.3 : 15;
  likelihood.aux = is_share ? 9 : likelihood.scales.in_units_of_log_y ? 0.15 : 2.5;
  if (likelihood.shape_name) likelihood.shape = likelihood.has_kink ? 0.3 : 9;
  static sample s;
  for (size_t i = 0; i < ROWS; i++) {
    s.mean[i] = gsl_ran_flat(generator, -2, 3);
    s.trials[i] = binary ? (double)(1 + i % 7) : 1;
    s.y[i] = gkl_site_draw(&likelihood, generator, s.mean[i], s.trials[i]);
    s.variance[i] = exp(gsl_ran_flat(generator, -8, likelihood.scales.is_log_rate ? 3 : 7));
    if (likelihood.scales.in_units_of_log_y) s.variance[i] *= 0.01;
    s.weights[i] = (double)(i % 3);
  }
  check_rows_alone(&likelihood, &s);
  if (likelihood.aux_name) check_spread_slopes(&likelihood, &s);
  check_cdf(&likelihood, 0.7, binary ? 12 : 1, 1e-7);
  check_cdf(&likelihood, far, binary ? 1e7 : 1, 1e-4);
  check_draws(&likelihood, 0.7, binary ? 12 : 1);
  check_draws(&likelihood, far < 0 ? far : 25, binary ? 1e10 : 1);
  for (int k = -5; k <= 0; k++)
    check_response_moments(&likelihood, k % 2 ? 1.2 : -3, 2 * pow(10, k));
  check_extremes(&likelihood, is_share ? 0.5 : 1);
  check_extremes(&likelihood, likelihood.is_discrete ? 0 : is_share ? 1e-9 : 1e6);
  for (int k = 0; k < 3 && likelihood.spread_power < 0; k++) {
    likelihood.aux = 3e3 * pow(300, k);
    check_cdf(&likelihood, 1, binary ? 50 : 1, 1e-4);
    check_cdf(&likelihood, far, binary ? 50 : 1, 1e-4);
  }
}

static void check_all(gkl_context *context, void *data) {
  (void)data;
  for (size_t k = 0; k < FAMILY_COUNT; k++) check_family(family_number(context, k));
}

int main(void) {
  generator = gsl_rng_alloc(gsl_rng_mt19937);
  CHECK(status_of(check_all, NULL, 0) == GKL_OK);
  gsl_rng_free(generator);
  return check_report();
}
