/* Site rules: how a method turns the marginal of a site into a value, a slope and a curvature. */
#ifndef GKL_FORMS_RULE_H
#define GKL_FORMS_RULE_H

#include "model/model.h"

typedef enum {
  GKL_RULE_START,    /* a parabola that suits the response: weighted least squares */
  GKL_RULE_POINT,    /* Laplace: the derivatives at the mean */
  GKL_RULE_EXPECTED, /* KL: their expectations */
  GKL_RULE_TILTED,   /* EP: the parabola that matches the moments of cavity times site */
  GKL_RULE_SPREAD    /* nothing but the bound's derivatives in the unknown log(spread) */
} gkl_rule;

/* The expectation of a term in -exp(s eta), s = 1 or -1, depends on mean + s variance / 2. So a
 * large variance cannot change unless the mean changes with it. This is a parabola in that sum. */
typedef struct {
  double centre, slope, curvature;
} gkl_coupled_parabola;

/* What one pass over the sites is to do. */
typedef struct gkl_pass {
  gkl_rule rule;
  const double *mean;   /* in the form's own coordinates */
  bool with_curvature;  /* otherwise the value and the gradient are enough */
  bool reuse_variances; /* a costly form may use those that it last computed */
  bool thinned;         /* take only the form's sample of the rows, scaled up */
  /* EP's parabolas, shift eta - precision eta^2 / 2, for one copy of each site, and the fraction of
   * one that a cavity removes. Any rule writes its own to `next_shift` and `next_precision`, unless
   * they are NULL. A pass without curvature keeps the precisions, and matches only the means. */
  double power;
  const double *shift, *precision;
  double *next_shift, *next_precision;
  /* Under GKL_RULE_EXPECTED, one for each site, or NULL. The first stand in for the sites of
   * families with such a term, and the second receive them. */
  const gkl_coupled_parabola *parabolas;
  gkl_coupled_parabola *next_parabolas;
} gkl_pass;

typedef struct {
  double value;     /* -Inf or NaN if the Gaussian is not admissible */
  double magnitude; /* of the terms in `value`, to judge its rounding error */
  double spread_slopes[2];
  double coupling; /* the sum of c v^2 over the sites of such families */
} gkl_totals;

/* A cavity this much wider than the marginal is as good as flat, and rounding hides its width. */
#define GKL_LEAST_CAVITY_SHARE 1e-8

/* The fraction of row i's site that EP's cavity removes. A frequency below 1 is less than one copy,
 * so only that much can go. */
static inline double gkl_cavity_power(double power, const double *frequency, size_t i) {
  return frequency && frequency[i] > 0 && frequency[i] < 1 ? power * frequency[i] : power;
}

/* gkl_site_tilted, with a power for each row. */
void gkl_tilt_rows(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                   const double *variance, const double *power, gkl_site_terms out);

bool gkl_rule_needs_variances(gkl_rule rule);
void gkl_add_totals(gkl_totals *sum, const gkl_totals *term, double scale);

/* The consecutive rows that make one site of the block: see model/predictors.h. */
size_t gkl_rows_per_site(const gkl_block *block);

/* Applies the rule to `count` rows of a block from `first`. `eta` comes in as h' m and gains the
 * offset; `variance` is h' S h, if the rule needs it. The outputs carry the rows' frequencies, and
 * the value is added to `totals`. Safe in a parallel task unless the likelihood calls the host.
 * The rows must be whole sites. */
void gkl_apply_rule(const gkl_pass *pass, const gkl_block *block, size_t first, size_t count,
                    double *eta, const double *variance, double *slope, double *curvature,
                    gkl_totals *totals);

#endif
