#include "model/hyperparameter.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_sf_erf.h>
#include <gsl/gsl_sf_gamma.h>

gkl_hyperprior gkl_cut_prior(gkl_hyperprior_kind kind, double location, double scale, double df) {
  if (kind == GKL_CUT_FLAT) return (gkl_hyperprior){0, kind, .scale = INFINITY};
  const double z = location / scale;
  double log_area;
  if (kind == GKL_CUT_NORMAL)
    log_area = 0.5 * log(M_PI_2) + gsl_sf_log_erfc(-fmin(z, 40) * M_SQRT1_2);
  else if (kind == GKL_CUT_LAPLACE)
    log_area = z < 0 ? z : log(2 - exp(-z));
  else
    log_area = 0.5 * log(df) + gsl_sf_lnbeta(0.5 * df, 0.5) + log(gsl_cdf_tdist_P(z, df));
  return (gkl_hyperprior){1 / scale, kind, location, scale, df, -log(scale) - log_area};
}

gkl_hyperprior gkl_partial_correlation_prior(double shape) {
  return (gkl_hyperprior){
      .kind = GKL_PARTIAL_CORRELATION, .df = shape, .log_constant = -gsl_sf_lnbeta(0.5, shape)};
}

double gkl_log_hyperprior(gkl_hyperprior prior, double theta) {
  if (prior.kind == GKL_PARTIAL_CORRELATION)
    return prior.log_constant - 2 * prior.df * log(cosh(theta));
  if (prior.kind == GKL_LOG_NORMAL)
    return prior.log_constant - 0.5 * gsl_pow_2(prior.rate * (theta - prior.location));
  if (prior.kind == GKL_EXPONENTIAL) return log(prior.rate) + theta - prior.rate * exp(theta);
  if (prior.kind == GKL_CUT_FLAT) return theta;
  const double z = (exp(theta) - prior.location) / prior.scale;
  const double fall = prior.kind == GKL_CUT_NORMAL ? 0.5 * z * z
                      : prior.kind == GKL_CUT_LAPLACE
                          ? fabs(z)
                          : 0.5 * (prior.df + 1) * log1p(z * z / prior.df);
  return prior.log_constant + theta - fall;
}

/* With x = exp(theta) / scale, and r(z) the fall of the log density, the slope is 1 - x r' and the
 * curvature is x r' + x^2 r''. */
double gkl_hyperprior_slope(gkl_hyperprior prior, double theta, double *curvature) {
  if (prior.kind == GKL_PARTIAL_CORRELATION) {
    *curvature = 2 * prior.df / gsl_pow_2(cosh(theta));
    return -2 * prior.df * tanh(theta);
  }
  if (prior.kind == GKL_LOG_NORMAL) {
    *curvature = prior.rate * prior.rate;
    return *curvature * (prior.location - theta);
  }
  const double x = prior.rate * exp(theta), z = x - prior.rate * prior.location;
  double first = 1, second = 0;
  if (prior.kind == GKL_CUT_NORMAL) {
    first = z;
    second = 1;
  } else if (prior.kind == GKL_CUT_LAPLACE && prior.location > 0) {
    first = copysign(1, z);
    second = exp(-fabs(z)); /* the kink, spread over one scale */
  } else if (prior.kind == GKL_CUT_STUDENT) {
    const double weight = (prior.df + 1) / (prior.df + z * z);
    first = weight * z;
    second = weight * (prior.df - z * z) / (prior.df + z * z);
  }
  *curvature = fabs(x * first + x * x * second);
  return 1 - x * first;
}

const char *gkl_hyperprior_label(gkl_context *context, gkl_hyperprior prior) {
  if (prior.kind == GKL_EXPONENTIAL)
    return gkl_format(context, "exponential(rate %.4g)", prior.rate);
  if (prior.kind == GKL_CUT_FLAT) return "flat";
  const char *opening = prior.kind == GKL_CUT_NORMAL    ? "normal("
                        : prior.kind == GKL_CUT_LAPLACE ? "laplace("
                        : prior.df == 1                 ? "cauchy("
                                        : gkl_format(context, "student(%g, ", prior.df);
  const bool is_half = prior.location == 0;
  return gkl_format(context, "%s%s%.4g, %.4g)%s", is_half ? "half-" : "", opening, prior.location,
                    prior.scale, is_half ? "" : " cut at 0");
}

gkl_hyperparameter gkl_new_hyperparameter(const char *group, const char *name, double power,
                                          double *value) {
  return (gkl_hyperparameter){group,
                              name,
                              "",
                              power,
                              .least = -INFINITY,
                              .most = INFINITY,
                              .value = value,
                              .is_free = isnan(*value),
                              .given = *value};
}

double gkl_given_theta(const gkl_hyperparameter *hyper) {
  return hyper->power == 0 ? hyper->given : log(hyper->given) / hyper->power;
}

double gkl_hyper_value(const gkl_hyperparameter *hyper, double theta) {
  if (hyper->power == 0) return theta;
  return theta == gkl_given_theta(hyper) ? hyper->given : exp(hyper->power * theta);
}
