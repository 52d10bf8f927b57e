/* Joint sites: log densities f(eta) of several linear predictors, and the contract of their
 * families. They give only f and its derivatives at points, and quadrature/cubature.h averages
 * those.
 *
 * An array holds one run of rows for each predictor, or for each pair a >= b of them, and the runs
 * lie `stride` apart. No function of a family gets more than GKL_SITE_BLOCK rows, and none may
 * allocate or fail. */
#ifndef GKL_SITES_JOINT_H
#define GKL_SITES_JOINT_H

#include "sites/family.h"

/* The dimensions of GSL's Sobol sequence. */
enum { GKL_MOST_PREDICTORS = 40 };

static inline size_t gkl_pair_count(size_t predictors) { return predictors * (predictors + 1) / 2; }
/* The place of the pair a >= b. */
static inline size_t gkl_pair_at(size_t a, size_t b) { return gkl_pair_count(a) + b; }

/* f with all its constants, its gradient, and minus its Hessian. The last two may both be NULL. */
typedef struct {
  size_t stride;
  double *value, *slope, *curvature;
  size_t period; /* a promise that the responses repeat after so many rows, or 0 */
} gkl_joint_terms;

typedef struct gkl_joint_family gkl_joint_family;

/* Plain data, like a gkl_likelihood. */
typedef struct {
  const gkl_joint_family *family;
  size_t count; /* of the predictors */
  /* The family of the counts or numbers, or the binomial whose link an ordinal model has. */
  gkl_likelihood base;
  bool has_spread;     /* predictor 1 is log(spread), in place of the base's `aux` */
  double usual_spread; /* where that starts */
  size_t categories;   /* 0 unless y is the number of one, from 1 */
  /* Ordinal: the thresholds at which a fit starts, and for each category the scale on which its
   * width is kept positive. Without `softness`, f is exact, and -Inf where thresholds cross. */
  const double *cuts, *softness;
} gkl_joint_likelihood;

struct gkl_joint_family {
  /* `eta` has the stride of `out`. */
  void (*at)(const gkl_joint_likelihood *likelihood, gkl_response rows, const double *eta,
             gkl_joint_terms out);
  /* For each predictor, the scale on which f is smooth about `eta`. */
  void (*widths)(const gkl_joint_likelihood *likelihood, gkl_response rows, const double *eta,
                 size_t stride, double *width);
  /* Predictors that suit each y, and a positive curvature for each. */
  void (*start)(const gkl_joint_likelihood *likelihood, gkl_response rows, size_t stride,
                double *eta, double *curvature);
};

/* The ordinal and multinomial families have no sites of one predictor. */
static inline bool gkl_is_categorical(const gkl_likelihood *likelihood) {
  return !likelihood->family->at;
}

/* families/ordinal.c. `counts` holds the observations in each category; NULL gives the exact f. */
gkl_joint_likelihood gkl_ordinal_likelihood(gkl_context *context, const char *link,
                                            size_t categories, const double *counts);
/* Whether so few observations fail to keep their category's thresholds in order. A row with minus
 * the category's number as its y then does that, and nothing else. */
bool gkl_needs_barrier(double count);

/* families/multinomial.c */
gkl_joint_likelihood gkl_multinomial_likelihood(size_t categories);
/* A run for each category, the baseline first. */
void gkl_multinomial_probabilities(size_t predictors, size_t count, const double *eta,
                                   size_t stride, double *probability);

/* families/dispersion.c */
gkl_joint_likelihood gkl_dispersion_likelihood(gkl_likelihood base, double usual_spread);
extern const gkl_joint_family gkl_dispersion_family;

/* families/zero_inflated.c. The logit of an extra zero becomes the last predictor. `counts` is from
 * gkl_dispersion_likelihood, or has only its `base` and one predictor. */
gkl_joint_likelihood gkl_zero_inflated_likelihood(gkl_joint_likelihood counts);

#endif
