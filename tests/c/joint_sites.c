/* Sites with several predictors, against densities written out in full and summed over a grid. The
 * derivatives of the reference come from Stein's identities, so it shares no formula with them. */
#include "check.h"
#include "families/table.h"
#include "linalg/blas.h"
#include "quadrature/cubature.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

enum { MOST = 5, PAIRS = MOST * (MOST + 1) / 2, TERMS = 1 + MOST + PAIRS };

static double link_cdf(const char *link, double x) {
  if (strcmp(link, "probit") == 0) return gsl_cdf_ugaussian_P(x);
  return strcmp(link, "logit") == 0 ? 1 / (1 + exp(-x)) : -expm1(-exp(x));
}

static double link_tail(const char *link, double x) {
  return strcmp(link, "cloglog") == 0 ? exp(-exp(x)) : link_cdf(link, -x);
}

static double ordinal_density(const gkl_joint_likelihood *of, double y, const double *eta) {
  const char *link = of->base.link;
  if (y == 1) return log(link_cdf(link, eta[0]));
  if (y == (double)of->categories) return log(link_tail(link, eta[0]));
  const double s = of->softness[(size_t)fabs(y) - 1], x = eta[1] / s;
  if (y < 0) return -log1p(exp(-x));
  const double half = 0.5 * s * log1p(exp(fmax(x, -8))), low = eta[0] - half, high = eta[0] + half;
  return fmin(x + 8, 0) + log(eta[0] < 0 ? link_cdf(link, high) - link_cdf(link, low)
                                         : link_tail(link, low) - link_tail(link, high));
}

static double base_density(const char *name, double y, double eta, double spread) {
  const double k = 1 / (spread * spread), mu = exp(eta), p = mu / (1 + mu), z = (y - eta) / spread;
  if (strcmp(name, "gaussian") == 0) return -0.5 * z * z - log(spread) - GKL_LOG_SQRT_2PI;
  if (strcmp(name, "student") == 0) return log(gsl_ran_tdist_pdf(z, 4) / spread);
  if (strcmp(name, "gamma") == 0) return k * log(k * y / mu) - k * y / mu - log(y) - lgamma(k);
  if (strcmp(name, "poisson") == 0) return y * eta - mu - lgamma(y + 1);
  if (strcmp(name, "beta") == 0)
    return lgamma(k) - lgamma(k * p) - lgamma(k - k * p) + (k * p - 1) * log(y) +
           (k - k * p - 1) * log1p(-y);
  return lgamma(y + k) - lgamma(k) - lgamma(y + 1) - k * log1p(mu / k) - y * log1p(k / mu);
}

static double density(const gkl_joint_likelihood *of, double y, const double *eta) {
  if (of->softness) return ordinal_density(of, y, eta);
  if (of->categories > 0) {
    double total = 1;
    for (size_t a = 0; a < of->count; a++) total += exp(eta[a]);
    return (y > 1 ? eta[(size_t)y - 2] : 0) - log(total);
  }
  const double spread = of->has_spread ? exp(eta[1]) : 1 / sqrt(of->base.aux);
  const double own = base_density(of->base.name, y, eta[0], spread);
  if (of->count == 1 + (size_t)of->has_spread) return own;
  const double zeta = eta[of->count - 1];
  return (y == 0 ? log(exp(own) + exp(zeta)) : own) - log1p(exp(zeta));
}

/* E f, E z f and -E (z z' - I) f, where eta = mean + lower z. */
static void brute_force(const gkl_joint_likelihood *of, double y, const double *mean,
                        const double *lower, double *terms) {
  static const size_t steps[] = {0, 0, 121, 41, 21, 15};
  const size_t size = of->count, count = steps[size];
  const double step = 13 / (double)(count - 1), level = density(of, y, mean);
  size_t digit[MOST + 1] = {0};
  memset(terms, 0, TERMS * sizeof *terms);
  while (digit[size] == 0) {
    double z[MOST], eta[MOST], weight = 1;
    for (size_t a = 0; a < size; a++) {
      z[a] = step * (double)digit[a] - 6.5;
      weight *= step * gsl_ran_ugaussian_pdf(z[a]);
      eta[a] = mean[a];
      for (size_t b = 0; b <= a; b++) eta[a] += lower[a + b * size] * z[b];
    }
    const double f = weight > 1e-13 ? weight * (density(of, y, eta) - level) : 0;
    terms[0] += f;
    for (size_t a = 0; f != 0 && a < size; a++) {
      terms[1 + a] += z[a] * f;
      for (size_t b = 0; b <= a; b++)
        terms[1 + size + gkl_pair_at(a, b)] -= (z[a] * z[b] - (a == b)) * f;
    }
    for (size_t a = 0; ++digit[a] == count && a < size; a++) digit[a] = 0;
  }
  terms[0] += level;
}

/* The largest error, with the derivatives in units of the sds and relative to their sizes. */
static double error_of(gkl_context *context, const gkl_joint_likelihood *of, double y,
                       const double *mean, const double *lower) {
  const size_t size = of->count;
  double covariance[PAIRS] = {0}, found[TERMS], wanted[TERMS], curvature[MOST * MOST], need;
  for (size_t a = 0; a < size; a++)
    for (size_t b = 0; b <= a; b++)
      for (size_t k = 0; k <= b; k++)
        covariance[gkl_pair_at(a, b)] += lower[a + k * size] * lower[b + k * size];
  const gkl_cubature cubature = gkl_new_cubature(context, size);
  const gkl_joint_marginals marginals = {1, mean, covariance};
  const gkl_response row = {1, &y, NULL, NULL};
  double *room = gkl_doubles(context, GKL_JOINT_ROOM(size), 1), *pairs = found + 1 + size;
  gkl_joint_needs(of, row, marginals, room, &need);
  gkl_joint_expected(of, &cubature, row, NULL, marginals, &need, room,
                     (gkl_joint_terms){1, found, found + 1, pairs, 0});
  for (size_t a = 0; a < size; a++)
    for (size_t b = 0; b <= a; b++)
      curvature[a + b * size] = curvature[b + a * size] = pairs[gkl_pair_at(a, b)];
  gkl_trmm('L', 'T', size, 1, lower, size, found + 1, size);
  gkl_trmm('L', 'T', size, size, lower, size, curvature, size);
  gkl_trmm('R', 'N', size, size, lower, size, curvature, size);
  for (size_t a = 0; a < size; a++)
    for (size_t b = 0; b <= a; b++) pairs[gkl_pair_at(a, b)] = curvature[a + b * size];
  brute_force(of, y, mean, lower, wanted);
  double scale = 0, error = 0;
  for (size_t k = 0; k < 1 + size + gkl_pair_count(size); k++) {
    if (k > 0) scale = fmax(scale, fabs(wanted[k]));
    if (!(fabs(found[k] - wanted[k]) <= error)) error = fabs(found[k] - wanted[k]);
  }
  return error / scale;
}

typedef struct {
  gkl_joint_likelihood likelihood;
  double y[3], centre[MOST], widest[MOST], tolerance;
} trial;

/* Each response at sds from a hundredth of the widest up to it, which passes through every rule. */
static void check_trial(gkl_context *context, gsl_rng *random, trial of) {
  static const double shares[] = {0.01, 0.06, 0.12, 0.25, 0.5, 1};
  const size_t size = of.likelihood.count;
  double worst = 0;
  for (size_t k = 0; k<18; k += size> 3 ? 2 : 1) {
    const gkl_mark mark = gkl_mark_now(context);
    double mean[MOST], lower[MOST * MOST] = {0};
    for (size_t a = 0; a < size; a++) {
      const double sd = shares[k / 3] * of.widest[a] * (k % 4 == a ? 0.1 : 1);
      mean[a] = of.centre[a] + 0.5 * of.widest[a] * gsl_ran_flat(random, -1, 1);
      for (size_t b = 0; b <= a; b++)
        lower[a + b * size] = sd * (a == b ? 0.85 : gsl_ran_flat(random, -0.5, 0.5));
    }
    const double error = error_of(context, &of.likelihood, of.y[k % 3], mean, lower);
    if (!(error <= worst)) worst = error;
    gkl_release(context, mark);
  }
  if (!CHECK(worst < of.tolerance))
    printf("%s with %zu predictors: error %.2g\n",
           of.likelihood.base.name ? of.likelihood.base.name : "multinomial", size, worst);
}

static void check_all(gkl_context *context, void *random) {
  static const char *const links[] = {"logit", "probit", "cloglog"};
  static const double counts[] = {30, 6, 0, 9};
  for (size_t k = 0; k < 3; k++) {
    const gkl_joint_likelihood ordinal = gkl_ordinal_likelihood(context, links[k], 4, counts);
    const double width = ordinal.cuts[1] - ordinal.cuts[0], widest = k == 2 ? 0.7 : 2;
    check_trial(context, random,
                (trial){ordinal, {1, 2, 4}, {0, width}, {widest, 0.4 * width}, 1e-3});
    const double s = ordinal.softness[2];
    check_trial(context, random, (trial){ordinal, {-3, -3, -3}, {0, 3 * s}, {widest, 3 * s}, 1e-3});
  }
  for (size_t categories = 3; categories <= 6; categories++)
    check_trial(context, random,
                (trial){gkl_multinomial_likelihood(categories),
                        {1, 2, 3},
                        {1, -1, 0, 2, 0},
                        {2, 2, 2, 2, 2},
                        categories > 4 ? 2e-2 : 1e-3});
  static const char *const spread[] = {"gaussian", "student", "gamma", "beta"};
  for (size_t k = 0; k < 4; k++) {
    const gkl_likelihood base =
        gkl_new_likelihood(context, gkl_find_family(context, spread[k], k == 2 ? "log" : NULL));
    check_trial(
        context, random,
        (trial){
            gkl_dispersion_likelihood(base, 0.5), {0.1, 0.5, 0.8}, {0, -0.5}, {0.6, 0.4}, 1e-3});
  }
  const gkl_likelihood negbin = gkl_named_likelihood(context, "negbin", NAN, 3);
  const gkl_joint_likelihood of_counts[] = {
      {.count = 1, .base = gkl_named_likelihood(context, "poisson", NAN, NAN)},
      {.count = 1, .base = negbin},
      gkl_dispersion_likelihood(negbin, 1)};
  check_trial(context, random, (trial){of_counts[2], {0, 2, 40}, {1, -0.5}, {1, 0.6}, 1e-3});
  for (size_t k = 0; k < 3; k++)
    check_trial(context, random,
                (trial){gkl_zero_inflated_likelihood(of_counts[k]),
                        {0, 0, 7},
                        {1, -0.5, 0},
                        {0.7, k < 2 ? 2 : 0.5, 2},
                        1e-3});
}

int main(void) {
  gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
  CHECK(status_of(check_all, random, 0) == GKL_OK);
  gsl_rng_free(random);
  return check_report();
}
