/* What the families of counts share. */
#ifndef GKL_FAMILIES_COUNTS_H
#define GKL_FAMILIES_COUNTS_H

#include "families/links.h"

double gkl_poisson_draw(gsl_rng *random, double mu);
double gkl_poisson_deviance(double y, double mu);
double gkl_gamma_draw(gsl_rng *random, double shape, double mu);
/* The regularised incomplete beta function I_x(a, b), given both x and 1 - x. */
double gkl_beta_cdf(double x, double rest, double a, double b);
/* P(Gamma(shape) <= x), or the upper tail. */
double gkl_gamma_cdf(double x, double shape, bool upper);

void gkl_binomial_constants(const gkl_likelihood *likelihood, gkl_response rows, double *constants);
double gkl_binomial_draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu,
                         double trials);
double gkl_binomial_cdf(const gkl_likelihood *likelihood, double y, double mu, double trials);
gkl_noise gkl_binomial_noise(const gkl_likelihood *likelihood);
double gkl_binomial_deviance(const gkl_likelihood *likelihood, double y, double mu);

/* The members that all links of the binomial have in common. The rest are further traits. */
#define GKL_BINOMIAL_MEMBERS(link_name) GKL_BINOMIAL_WITH(link_name, .log_concave = true)
#define GKL_BINOMIAL_WITH(link_name, ...)                                                          \
  .traits = {.name = "binomial",                                                                   \
             .link = (link_name),                                                                  \
             .scales = {.is_bounded = true, .least_sd = 2},                                        \
             .can_separate = true,                                                                 \
             .has_step_sites = true,                                                               \
             __VA_ARGS__,                                                                          \
             .is_discrete = true,                                                                  \
             .has_trials = true},                                                                  \
  .other_names = {"bernoulli"}, .constants = gkl_binomial_constants, .draw = gkl_binomial_draw,    \
  .cdf = gkl_binomial_cdf, .noise = gkl_binomial_noise, .deviance = gkl_binomial_deviance

/* The share of successes, kept away from 0 and 1. */
GKL_INLINE double gkl_smoothed_share(double y, double trials) { return (y + 0.5) / (trials + 1); }

#endif
