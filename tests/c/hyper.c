/* The search and the integral over hyperparameters, on densities whose integrals are known. */
#include "check.h"
#include "hyper/integral.h"
#include "hyper/search.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_interp.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_poly.h>
#include <gsl/gsl_sf_psi.h>

enum { MOST = 20 };

/* With u_k = theta_k - coupling theta_(k-1), each exp(-2 u_k) is gamma with this shape, or else
 * each u_k is normal with that precision. The Jacobian is 1. */
typedef struct {
  size_t count;
  double shape, coupling;
  bool is_normal;
  double theta[MOST];
} chain;

static double innovation(const chain *self, const double *theta, size_t k) {
  return theta[k] - (k > 0 ? self->coupling * theta[k - 1] : 0);
}

static double chain_density(const chain *self, const double *theta) {
  double sum = 0;
  for (size_t k = 0; k < self->count; k++) {
    const double u = innovation(self, theta, k), a = self->shape;
    sum += self->is_normal ? 0.5 * (log(a / (2 * M_PI)) - a * u * u)
                           : a * (log(a) - 2 * u - exp(-2 * u)) - lgamma(a) + M_LN2;
  }
  return sum;
}

static gkl_evaluation evaluate_chain(void *data, const double *theta, double tolerance) {
  chain *self = data;
  for (size_t k = 0; k < self->count; k++) self->theta[k] = theta[k];
  (void)tolerance;
  return (gkl_evaluation){.log_density = chain_density(self, theta), .noise = 1e-13};
}

/* The information is that at the mode, so elsewhere the secants must correct it. */
static void differentiate_chain(void *data, gkl_derivatives *at) {
  const chain *self = data;
  const size_t d = self->count;
  for (size_t k = 0; k < d; k++) {
    const double u = innovation(self, self->theta, k), a = self->shape, c = self->coupling;
    at->gradient[k] = self->is_normal ? -a * u : 2 * a * expm1(-2 * u);
    const double h = self->is_normal ? a : 4 * a;
    at->information[k + k * d] = h;
    at->longest_step[k] = 2;
    if (k == 0) continue;
    at->gradient[k - 1] -= c * at->gradient[k];
    at->information[(k - 1) * (d + 1)] += h * c * c;
    at->information[k + (k - 1) * d] = at->information[k - 1 + k * d] = -h * c;
  }
}

static void fit_chain(void *data, gkl_node *node, double share) {
  node->log_density = chain_density(data, node->theta);
  node->converged = true;
  (void)share;
}

static void list_free(size_t count, double power, gkl_hyperparameter *hyper) {
  static double unknown = NAN;
  for (size_t k = 0; k < count; k++) hyper[k] = gkl_new_hyperparameter("", "", power, &unknown);
}

static gkl_integral integrate_chain(gkl_context *context, chain *self, double power) {
  gkl_hyperparameter hyper[MOST];
  double start[MOST];
  list_free(self->count, power, hyper);
  for (size_t k = 0; k < self->count; k++) start[k] = k % 2 ? -1 : 1;
  const gkl_objective objective = {context,        self->count,         hyper,
                                   evaluate_chain, differentiate_chain, .most_steps = 100};
  const gkl_mode *mode = gkl_find_modes(&objective, self, 1, start, 1e-10);
  CHECK(mode->converged);
  for (size_t k = 0; k < self->count; k++) CHECK(fabs(mode->theta[k]) < 1e-4);
  const gkl_integral integral =
      gkl_integrate(&(gkl_integrand){context, self->count, hyper, fit_chain, NULL}, self,
                    mode->theta, mode->information);
  CHECK(integral.converged);
  return integral;
}

static double cdf_at(gkl_cdf_table table, double value) {
  const size_t k = gsl_interp_bsearch(table.value, value, 0, table.count - 1);
  return table.cdf[k] + (table.cdf[k + 1] - table.cdf[k]) * (value - table.value[k]) /
                            (table.value[k + 1] - table.value[k]);
}

/* The largest errors in the log mass, and in each theta's mean and sd, in sds. `mean` and
 * `variance` are those of one u. */
static void check_moments(const chain *self, const gkl_integral *integral, double mean,
                          double variance, double tolerance) {
  double worst = fabs(integral->log_mass) / (double)self->count, exact_mean = 0, exact_variance = 0;
  for (size_t k = 0; k < self->count; k++) {
    exact_mean = mean + self->coupling * exact_mean;
    exact_variance = variance + gsl_pow_2(self->coupling) * exact_variance;
    double first = 0, second = 0;
    for (const gkl_node *node = integral->nodes; node < integral->nodes + integral->count; node++) {
      const double z = (node->theta[k] - exact_mean) / sqrt(exact_variance);
      first += node->weight * z;
      second += node->weight * z * z;
    }
    worst = fmax(worst, fmax(fabs(first), fabs(sqrt(second) - 1)));
  }
  if (!CHECK(worst < tolerance))
    printf("%zu dimensions, shape %g: %g\n", self->count, self->shape, worst);
}

static const size_t DIMENSIONS[] = {1, 2, 3, 6, MOST}, DESIGN_SIZES[] = {0, 9, 15, 45, 553};
static const double PROBABILITIES[] = {0.025, 0.5, 0.975};

static void check_normals(gkl_context *context, void *data) {
  for (size_t i = 0; i < 5; i++) {
    chain self = {DIMENSIONS[i], 4, 0.8, .is_normal = true};
    const gkl_integral integral = integrate_chain(context, &self, 0);
    CHECK(i == 0 || integral.count == DESIGN_SIZES[i]);
    check_moments(&self, &integral, 0, 0.25, 0.002);
    const double last_sd = sqrt(0.25 * (1 - pow(0.64, (double)self.count)) / 0.36);
    for (const double *p = PROBABILITIES; p < PROBABILITIES + 3; p++)
      CHECK(fabs(cdf_at(integral.marginals[self.count - 1], gsl_cdf_gaussian_Pinv(*p, last_sd)) -
                 *p) < 1e-3);
  }
  (void)data;
}

/* A shape of a is the posterior of a log sd from 2a rows. The design's error falls with the skew,
 * and the tolerances are its largest measured errors, rounded up. Twenty coupled log sds from four
 * rows each are beyond it. */
static void check_gammas(gkl_context *context, void *data) {
  static const struct {
    double shape, apart, coupled;
  } cases[] = {{2, 0.03, 0.07}, {20, 0.01, 0.08}, {200, 0.003, 0.03}, {2000, 0.002, 0.002}};
  for (size_t i = 0; i < 5; i++)
    for (size_t c = 0; c < 4; c++) {
      const double shape = cases[c].shape;
      const double mean = (log(shape) - gsl_sf_psi(shape)) / 2, variance = gsl_sf_psi_1(shape) / 4;
      chain self = {DIMENSIONS[i], .shape = shape};
      gkl_integral integral = integrate_chain(context, &self, -2);
      check_moments(&self, &integral, mean, variance, i == 0 ? 0.002 : cases[c].apart);
      for (const double *p = PROBABILITIES; p < PROBABILITIES + 3; p++)
        CHECK(fabs(cdf_at(integral.marginals[self.count - 1],
                          gsl_cdf_gamma_Pinv(*p, shape, 1 / shape)) -
                   *p) < 3e-3);
      if (self.count == MOST && c == 0) continue;
      self.coupling = 0.5;
      integral = integrate_chain(context, &self, 1);
      check_moments(&self, &integral, mean, variance, cases[c].coupled);
    }
  (void)data;
}

/* -(x^2 - 1)^2 + x / 4 - (y - x)^2 / 2 has modes near x = y = -1 and, higher, near 1. */
static gkl_evaluation evaluate_wells(void *data, const double *theta, double tolerance) {
  double *at = data;
  const double x = at[0] = theta[0], y = at[1] = theta[1];
  (void)tolerance;
  return (gkl_evaluation){.log_density = -gsl_pow_2(x * x - 1) + x / 4 - gsl_pow_2(y - x) / 2};
}

static void differentiate_wells(void *data, gkl_derivatives *at) {
  const double x = ((const double *)data)[0], y = ((const double *)data)[1];
  at->gradient[0] = -4 * x * (x * x - 1) + 0.25 + y - x;
  at->gradient[1] = x - y;
  at->information[0] = 9;
  at->information[3] = at->longest_step[0] = at->longest_step[1] = 1;
}

static void check_wells(gkl_context *context, void *data) {
  gkl_hyperparameter hyper[2];
  double at[2];
  list_free(2, 0, hyper);
  const gkl_objective objective = {context,          2, hyper, evaluate_wells, differentiate_wells,
                                   .most_steps = 100};
  const double starts[] = {-2, -2, 1.5, 0.5};
  double roots[3];
  gsl_poly_solve_cubic(0, -1, -1.0 / 16, roots, roots + 1, roots + 2);
  const gkl_mode *modes = gkl_find_modes(&objective, at, 2, starts, 1e-12);
  CHECK_CLOSE(modes[0].theta[1], roots[2], 1e-5);
  CHECK_CLOSE(modes[1].theta[1], roots[0], 1e-5);

  hyper[0].least = 1.25;
  modes = gkl_find_modes(&objective, at, 1, starts + 2, 1e-12);
  CHECK(modes->converged && modes->theta[0] == 1.25);
  CHECK_CLOSE(modes->theta[1], 1.25, 1e-5);

  hyper[0].is_free = false;
  modes = gkl_find_modes(&objective, at, 1, starts + 2, 1e-12);
  CHECK(modes->converged && modes->theta[0] == 1.5);
  CHECK_CLOSE(modes->theta[1], 1.5, 1e-5);
  (void)data;
}

int main(void) {
  CHECK(status_of(check_normals, NULL, 0) == GKL_OK);
  CHECK(status_of(check_gammas, NULL, 0) == GKL_OK);
  CHECK(status_of(check_wells, NULL, 0) == GKL_OK);
  return check_report();
}
