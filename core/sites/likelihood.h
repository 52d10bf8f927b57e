/* Sites: a log density f(eta) = log phi(eta) for each row, and what the inference loop needs of it.
 * This is the only header that the layers above use; family.h is the contract behind it. */
#ifndef GKL_SITES_LIKELIHOOD_H
#define GKL_SITES_LIKELIHOOD_H

#include "base/context.h"

typedef struct gkl_family gkl_family;

/* What a family says of the size of eta and of its spread, for default priors and starts. */
typedef struct {
  bool in_units_of_y; /* y = eta + aux noise, so the data set both scales; else both are near 1 */
  bool in_units_of_log_y; /* log y = eta + aux noise */
  bool has_noise_of_y;    /* y = the inverse link + aux noise, so the data set the spread's scale */
  bool is_log_rate;    /* eta is centred on the log of the mean of y; else on 0, or on that mean */
  bool is_bounded;     /* the inverse link is flat, or vast, once |eta| is a few tens */
  double least_sd;     /* of eta over the rows, however alike their responses; 0 in units of y */
  double least_spread; /* over the usual spread, or in units of y over the largest |y| */
} gkl_default_scales;

/* The functions of a custom family. Each fills `out` with `count` numbers, or fails. */
typedef struct gkl_callbacks gkl_callbacks;
struct gkl_callbacks {
  void (*log_density)(const gkl_callbacks *self, size_t count, const double *eta, const double *y,
                      const double *trials, double *out); /* `trials` is NULL if all are 1 */
  /* NULL if there is none. `out` may be `eta`. */
  void (*inverse_link)(const gkl_callbacks *self, size_t count, const double *eta, double *out);
  bool
      takes_trials; /* else the log density is that of one trial, and has no binomial coefficient */
};

/* A family with its settings. It is plain data: copy it and change `aux` freely. */
typedef struct {
  const gkl_family *family;
  const char *name, *link; /* for people to read; a custom family's link is NULL */
  const char *aux_name;    /* NULL if the family has no `aux` */
  const char *shape_name;  /* NULL if it has no `shape` */
  gkl_default_scales scales;
  bool log_concave, has_kink;
  bool is_gaussian;      /* f is a parabola, so every method is exact, and the noise is normal */
  bool is_discrete;      /* y is a count */
  bool is_ordered;       /* y is a category, and the categories have an order */
  bool has_trials;       /* y counts the successes among a row's `weights` */
  bool can_separate;     /* under a flat prior, the likelihood may have no maximum */
  bool has_step_sites;   /* exp(f) can be a smoothed step, on which KL and EP differ most */
  bool has_precisions;   /* a row of weight w has the spread / sqrt(w) */
  bool is_working_model; /* it serves to estimate eta, and is not believed to be the density */
  bool has_known_sd;   /* Gaussian rows whose sds were given as `se`: `aux` is 1, and has no name */
  bool calls_host;     /* a custom family: evaluate it from the calling thread only */
  double spread_power; /* aux = spread^spread_power: 1, or -2 for a size or a shape */
  double aux;          /* NaN while unknown */
  double shape;        /* a setting such as Student's df; NaN while unknown */
  int tail_side;       /* 0 but in gkl_tail_likelihood */
  bool
      mixes_tails; /* some rows are censored from above, so the family's term in exp(eta) is gone */
  const gkl_callbacks *callbacks; /* of a custom family */
  gkl_context *context;
} gkl_likelihood;

/* A response that is known only to lie in (lower, upper], and that would not have been seen at all
 * had it been below `entry`. Equal ends mean that it was observed. An open end is infinite, and
 * `entry` is -Inf if there is none; else it is at most `lower`. */
typedef struct {
  double lower, upper, entry;
} gkl_censoring;

/* Rows of a response. `weights` are the prior weights of a GLM: the trials of a binomial row, whose
 * y counts successes, or the precisions of a family that has them. NULL stands for all 1. */
typedef struct {
  size_t count;
  const double *y, *weights;
  /* NULL if every row was observed from the start. Otherwise a censored row's y only stands for it
   * in starts, default priors and plots: it is the finite end, or the middle of the two. */
  const gkl_censoring *censoring;
} gkl_response;

/* Room for `count` rows that carry what those of `like` do. */
gkl_response gkl_new_response_like(gkl_context *context, gkl_response like, size_t count);
/* `to` must come from gkl_new_response_like. It may be `from`. */
void gkl_copy_response_row(gkl_response to, size_t at, gkl_response from, size_t row);

/* One number per row in each array. */
typedef struct {
  double *value, *slope, *curvature;
} gkl_site_terms;

/* A built-in family with its default link. */
gkl_likelihood gkl_named_likelihood(gkl_context *context, const char *name, double shape,
                                    double aux);

/* Whether y counts independent trials, each of which succeeds with the inverse link's chance. */
static inline bool gkl_is_binary(gkl_likelihood likelihood) {
  return likelihood.has_trials && !likelihood.aux_name && !likelihood.calls_host;
}

/* Makes a Gaussian likelihood one of rows with known sds. */
void gkl_fix_sd(gkl_likelihood *likelihood);

/* Whether the family is continuous with a known cdf, so that its rows may be censored. */
bool gkl_can_be_censored(const gkl_likelihood *likelihood);
/* Makes the likelihood's traits those of these censored rows. */
void gkl_adapt_to_censoring(gkl_likelihood *likelihood, gkl_response rows);
/* The likelihood whose site is P(Y > y) if `side` is 1, or P(Y <= y) if it is -1. It serves only
 * the three site rules, and has no constant. */
gkl_likelihood gkl_tail_likelihood(const gkl_likelihood *likelihood, int side);
/* The distance in eta over which a site of weight 1 changes: `aux` or 1. */
double gkl_site_unit(const gkl_likelihood *likelihood);

/* The binomial trials of the rows, or NULL if all are 1 or the family has none. */
const double *gkl_trials(const gkl_likelihood *likelihood, gkl_response rows);
/* The likelihood under which a row of weight 1 is distributed as one of this precision. */
gkl_likelihood gkl_at_precision(const gkl_likelihood *likelihood, double precision);

/* Every `value` below leaves out the part of f that is free of eta. This gives that part for each
 * row, and its sum by `frequency`, which may be NULL. */
void gkl_site_constants(const gkl_likelihood *likelihood, gkl_response rows, double *constants);
double gkl_site_constant_sum(const gkl_likelihood *likelihood, gkl_response rows,
                             const double *frequency);

/* The three site rules. They take any number of rows. Unless `calls_host`, they allocate nothing
 * and are safe in parallel tasks. A value that overflows is -Inf, never NaN. */

/* f(eta), f'(eta) and -f''(eta). `slope` and `curvature` may both be NULL. */
void gkl_site_at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                 gkl_site_terms out);
/* E f, E f' and -E f'' under N(mean, variance), for any variance from 0 up. */
void gkl_site_expected(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                       const double *variance, gkl_site_terms out);
/* With Z = E exp(power f) under N(mean, variance): log Z, and the mean and variance of the tilted
 * distribution as `slope` = d log Z / d mean and `curvature` = 1 / tilted variance - 1 / variance.
 * Both stay accurate as the variance tends to 0, and when the site is far sharper than it. */
void gkl_site_tilted(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                     const double *variance, double power, gkl_site_terms out);

/* The first and second derivatives in log(spread) of sum frequency * (E f + constant), at fixed
 * marginals. `variance` is NULL for the derivatives of f(mean) itself. */
void gkl_site_spread_slopes(const gkl_likelihood *likelihood, gkl_response rows,
                            const double *frequency, const double *mean, const double *variance,
                            double slopes[2]);

/* The `sign`, if this row's f has a term in -exp(sign eta), and otherwise 0. */
double gkl_site_exponential_sign(const gkl_likelihood *likelihood, double y, double weight);

/* A start for the iteration: for each row, an eta that suits its y, and a positive curvature. */
void gkl_site_start(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                    double *curvature);

/* The inverse link at eta, and its mean and variance under N(mean, variance). `response_variance`
 * may be NULL. For the binomial this is a probability. A custom family needs its `linkinv`. */
void gkl_inverse_link(const gkl_likelihood *likelihood, size_t count, const double *eta,
                      double *response);
void gkl_response_moments(const gkl_likelihood *likelihood, size_t count, const double *mean,
                          const double *variance, double *response_mean, double *response_variance);

/* Whether the two functions above are defined, and whether those below are. */
bool gkl_has_response_scale(const gkl_likelihood *likelihood);
bool gkl_has_distribution(const gkl_likelihood *likelihood);

/* Given the inverse link mu, an observation of weight 1 has the mean (1 + excess) mu + shift, and
 * the variance dispersion * (constant + linear mu + square mu^2), which is Inf where it does not
 * exist. The trials of one row have this `correlation`. */
typedef struct {
  double shift, dispersion, constant, linear, square, excess, correlation;
} gkl_noise;
gkl_noise gkl_noise_of(const gkl_likelihood *likelihood);

static inline double gkl_variance_function(gkl_noise noise, double mu) {
  return noise.constant + mu * (noise.linear + noise.square * mu);
}

/* Twice the log-likelihood that an observation of weight 1 loses against a mean of y. As in glm(),
 * the dispersion is left out. */
double gkl_unit_deviance(const gkl_likelihood *likelihood, double y, double mu);

/* One observation with the given eta and weight. */
double gkl_site_draw(const gkl_likelihood *likelihood, gsl_rng *random, double eta, double weight);
/* The same for many rows, in place. `weights` is NULL if all are 1. */
void gkl_site_draws(const gkl_likelihood *likelihood, gsl_rng *random, size_t count,
                    const double *weights, double *eta);

#endif
