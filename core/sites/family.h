/* The contract between a family and the site rules.
 *
 * A family is one file that defines one gkl_family, and an entry in families/table.c. It gives f,
 * the part of its log density that depends on eta, and then either closed forms for the site rules
 * or the two things from which quadrature.h makes them: its smoothness and `landmarks`.
 *
 * Unless the family calls the host, its functions get at most GKL_SITE_BLOCK rows, and neither
 * `weights` nor any output is NULL. None may allocate or fail. The site rules of a family with
 * y = eta + aux * noise get y = 0, aux = 1 and no precision: rules.c standardises the rows, so that
 * neither a large y nor its units cost any digits. So do those with log y = eta + aux * noise. */
#ifndef GKL_SITES_FAMILY_H
#define GKL_SITES_FAMILY_H

#include "sites/likelihood.h"
#include "special/elementary.h"

enum { GKL_SITE_BLOCK = 128, GKL_TAYLOR_DEGREE = 14 };

/* The open interval of a continuous response, and what an error says that y must be. */
typedef struct {
  double above, below;
  const char *words; /* NULL if any finite number will do */
} gkl_support;

/* A residual sd below 1e-13 of |y|, which is some 500 roundings, is rounding error. */
#define GKL_SCALES_OF_Y                                                                            \
  { .in_units_of_y = true, .least_spread = 1e-13 }

/* term[k][i] is the k-th derivative of row i's f, over k!. */
typedef struct {
  _Alignas(64) double term[GKL_TAYLOR_DEGREE + 1][GKL_SITE_BLOCK];
} gkl_taylor;

/* Where a row's site changes quickly, as values of eta. */
typedef struct {
  double singularity; /* the real part of the singularity of f that is nearest to the real line */
  double decay_start; /* where exp(f) peaks, or starts to fall faster than any exponential */
  double decay_width; /* the scale of that fall */
} gkl_landmarks;

/* The scale on which all of a likelihood's sites are smooth. */
typedef struct {
  double width;      /* f is analytic, and of moderate growth, this far from the real line */
  double convexity;  /* the largest f'' */
  double tail_slope; /* unless f is concave: the limit of |f'| on both sides; NaN if it varies */
} gkl_smoothness;

typedef void gkl_point_rule(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                            gkl_site_terms out);
typedef void gkl_expected_rule(const gkl_likelihood *likelihood, gkl_response rows,
                               const double *mean, const double *variance, gkl_site_terms out);
typedef void gkl_tilted_rule(const gkl_likelihood *likelihood, gkl_response rows,
                             const double *mean, const double *variance, double power,
                             gkl_site_terms out);
typedef void gkl_spread_rule(const gkl_likelihood *likelihood, gkl_response rows,
                             const double *mean, const double *variance, double *first,
                             double *second);

typedef struct {
  gkl_tilted_rule *rule; /* as gkl_site_rule */
  gkl_spread_rule *spread_slopes;
} gkl_censored_sites;

/* As gkl_inverse_link, for any number of rows, and as gkl_response_moments, whose outputs do not
 * overlap its inputs here. */
typedef struct {
  void (*inverse)(const gkl_likelihood *likelihood, size_t count, const double *eta, double *mu);
  void (*moments)(const gkl_likelihood *likelihood, size_t count, const double *mean,
                  const double *variance, double *mu, double *spread);
  double (*forward)(double mu); /* the link itself; NULL in one that only the binomial has */
  double latent_variance;       /* of the law whose cdf is the inverse link; NaN if there is none */
} gkl_link;

/* Of the noise of a standardised row: its log density less f, and its Fisher information. */
typedef struct {
  double log_constant, information;
} gkl_standard_noise;

enum { GKL_MOST_BREAKS = 3 };

struct gkl_nodes;

struct gkl_family {
  gkl_likelihood traits;      /* what a new likelihood starts from */
  const char *other_names[2]; /* that users may give; NULL where there are fewer */
  const char *other_link_name;
  /* Set if other software defaults to a link that is not offered: its name, and why not. A link
   * must then be named, so that no model is silently read as another. */
  const char *usual_link, *usual_link_refusal;
  bool shape_is_probability; /* otherwise it is any positive number */
  gkl_support support;
  double exponential_sign; /* as in likelihood.h; of a binomial row, only if it has failures, or if
                              negative, successes */

  /* As their namesakes in likelihood.h. */
  gkl_point_rule *at;
  gkl_expected_rule *expected;
  gkl_tilted_rule *tilted;
  void (*constants)(const gkl_likelihood *likelihood, gkl_response rows, double *constants);
  void (*start)(const gkl_likelihood *likelihood, gkl_response rows, double *eta,
                double *curvature);
  /* In place of those two, where rows are standardised. */
  gkl_standard_noise (*standard)(double shape);
  /* Each row's share of gkl_site_spread_slopes. NULL if there is no `aux`. */
  gkl_spread_rule *spread_slopes;

  /* May be NULL. The value of `at` alone, where the derivatives are most of the work. Such a family
   * is not standardised. */
  void (*value)(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                double *value);
  /* May be NULL. `at` plus `constants` with an `aux` for each row, which makes a modelled spread
   * fast for a family that has no precisions. */
  void (*at_auxes)(gkl_response rows, const double *eta, const double *aux, gkl_site_terms out);

  /* For quadrature.h. `taylor` makes narrow rows faster, and may be NULL. A row whose series would
   * be inaccurate may be given a NaN top term. */
  void (*taylor)(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                 gkl_taylor *out);
  /* May be NULL. The expectations by a symmetric rule for N(0, 1), faster than `at` on every node.
   */
  void (*by_nodes)(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                   const double *sd, const struct gkl_nodes *rule, gkl_site_terms out);
  double width; /* all the smoothness of a concave f; any other has the function instead */
  gkl_smoothness (*smoothness)(const gkl_likelihood *likelihood);
  gkl_landmarks (*landmarks)(const gkl_likelihood *likelihood, double y, double weight);
  /* In place of `smoothness`, where that depends on the row. */
  gkl_smoothness (*row_smoothness)(const gkl_likelihood *likelihood, double y, double weight);
  /* May be NULL. Writes up to GKL_MOST_BREAKS further values of eta near which f changes quickly,
   * and returns their number. If the likelihood `has_kink`, f is not analytic at them. */
  size_t (*breaks)(const gkl_likelihood *likelihood, double y, double weight, double *places);

  /* Set by GKL_CENSORED_BY in a continuous family. `tail` has the site rules of
   * gkl_tail_likelihood. Where rows are standardised it is a binomial family, whose success is Y >
   * y and whose inverse link is the cdf of minus the noise. `censored` puts those sites together.
   */
  const gkl_family *tail;
  const gkl_censored_sites *censored;
  bool is_concave_after_entry; /* f stays concave when divided by an upper tail */

  const gkl_link *link; /* NULL for the identity; families/links.h has others */

  /* For one observation, whose inverse link is `mu`. Its precision is part of `aux`. All are NULL
   * if only a log density is known. */
  double (*draw)(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials);
  double (*cdf)(const gkl_likelihood *likelihood, double y, double mu, double trials);
  gkl_noise (*noise)(const gkl_likelihood *likelihood);
  /* NULL leaves it to a search for the highest f. */
  double (*deviance)(const gkl_likelihood *likelihood, double y, double mu);
  /* The mean of `cdf` when eta is normal, for a positive sd. NULL leaves it to quadrature, which
   * needs `landmarks`. */
  double (*expected_cdf)(const gkl_likelihood *likelihood, double y, double mean, double sd);
};

/* With the default `shape`, and `aux` unknown. */
gkl_likelihood gkl_new_likelihood(gkl_context *context, const gkl_family *family);

/* The rule at a point if `variance` is NULL; else the expectations, or the tilt unless `power` is
 * NaN. */
gkl_tilted_rule gkl_site_rule;
/* The `at` of a family whose expectations have a closed form. */
gkl_point_rule gkl_at_zero_variance;

/* For one block: each row's share of gkl_site_spread_slopes. */
gkl_spread_rule gkl_block_spread_slopes;
/* The same, by central differences. */
gkl_spread_rule gkl_spread_slopes_by_differences;

GKL_INLINE bool gkl_is_standardised(const gkl_likelihood *likelihood) {
  return likelihood->scales.in_units_of_y || likelihood->scales.in_units_of_log_y;
}

/* The deviance of any family in the units of y. */
double gkl_squared_error(const gkl_likelihood *likelihood, double y, double mu);

/* GKL_SITE_BLOCK of each. */
extern const double gkl_block_of_zeros[GKL_SITE_BLOCK];
const double *gkl_block_of_ones(void);

/* count * x, with 0 * Inf = 0. */
GKL_INLINE double gkl_times(double count, double x) { return count * (count > 0 ? x : 0); }

GKL_INLINE void gkl_store_terms(gkl_site_terms out, size_t i, double value, double slope,
                                double curvature) {
  out.value[i] = value;
  out.slope[i] = slope;
  out.curvature[i] = curvature;
}

GKL_INLINE void gkl_fill(double *out, size_t count, double number) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) out[i] = number;
}

GKL_INLINE gkl_site_terms gkl_terms_from(gkl_site_terms terms, size_t first) {
  return (gkl_site_terms){terms.value + first, terms.slope + first, terms.curvature + first};
}

/* Scratch space for one block of terms. */
typedef struct {
  _Alignas(64) double value[GKL_SITE_BLOCK], slope[GKL_SITE_BLOCK], curvature[GKL_SITE_BLOCK];
} gkl_block_terms;

GKL_INLINE gkl_site_terms gkl_terms_in(gkl_block_terms *block) {
  return (gkl_site_terms){block->value, block->slope, block->curvature};
}

#endif
