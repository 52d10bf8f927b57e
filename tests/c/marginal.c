/* Both kinds of marginal: their moments, density, cdf and quantiles against one another. */
#include "posterior/marginal.h"
#include "check.h"

#include <math.h>

static void check_marginal(const gkl_marginal *marginal, double from, double to) {
  enum { STEPS = 60000 };
  const double step = (to - from) / STEPS;
  const gkl_marginal_moments moments = gkl_moments_of(marginal);
  double mass = 0, mean = 0, variance = 0;
  for (int k = 0; k < STEPS; k++) {
    const double x = from + (k + 0.5) * step, share = step * gkl_marginal_density(marginal, x);
    mass += share;
    mean += share * x;
    variance += share * pow(x - moments.mean, 2);
    if (k % 5000 == 4999) CHECK(fabs(gkl_marginal_cdf(marginal, x + step / 2) - mass) < 1e-7);
  }
  CHECK_CLOSE(moments.mean, mean, 1e-7);
  CHECK_CLOSE(moments.variance, variance, 1e-7);
  static const double tails[] = {1e-5, 0.025, 0.3, 0.5};
  for (size_t k = 0; k < sizeof tails / sizeof *tails; k++) {
    double lower, upper;
    gkl_marginal_interval(marginal, tails[k], &lower, &upper);
    CHECK_CLOSE(gkl_marginal_cdf(marginal, lower), tails[k], 1e-8);
    CHECK_CLOSE(1 - gkl_marginal_cdf(marginal, upper), tails[k], 1e-8);
    CHECK_CLOSE(gkl_marginal_quantile(marginal, 1 - tails[k]), upper, 1e-8);
  }
}

int main(void) {
  enum { COUNT = 64 };
  double weight[COUNT], mean[COUNT], variance[COUNT];
  for (int k = 0; k < COUNT; k++) {
    weight[k] = 1.0 / COUNT;
    mean[k] = k < 50 ? 0.05 * k : 0.2 * k;
    variance[k] = 0.01 + 0.03 * k;
  }
  check_marginal(&(gkl_marginal){.mixture = {COUNT, 1, weight, mean, variance}}, -12, 30);
  check_marginal(&(gkl_marginal){.mixture = {1, 1, (double[]){1}, mean + 9, variance + 9}}, -6, 6);
  const gkl_cdf_table table = {4, (double[]){1, 2, 2.5, 6}, (double[]){0, 0.2, 0.9, 1}};
  check_marginal(&(gkl_marginal){.table = table}, 0.5, 6.5);
  check_marginal(&(gkl_marginal){.table = table, .is_logarithmic = true}, 0.5, 6.5);
  return check_report();
}
