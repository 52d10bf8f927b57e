/* A covariance form: one way to hold q = N(m, S), to get its marginals, and to solve with it.
 *
 * The loop sees q as two vectors in the form's own coordinates, and only ever adds and scales them:
 * - the mean;
 * - the curvature, which fixes S, and is an affine function of the sites' curvatures c. It may be
 *   A = Sigma^-1 + H' C H, some of its entries, or c itself.
 * The loop never looks inside them, so A may be dense or sparse, and a site's c a number or a
 * matrix. A form is a struct that starts with gkl_form. */
#ifndef GKL_FORMS_FORM_H
#define GKL_FORMS_FORM_H

#include "forms/factor.h"
#include "forms/rule.h"

/* Bounds on the inflation A_jj S_jj: past the first a form changes its coordinates, and past the
 * second a factor is lost in rounding. A variance has a relative error of about epsilon times the
 * inflation, so these leave it nine digits and three. */
#define GKL_POOR_INFLATION 1e7
#define GKL_USELESS_INFLATION 1e13

/* Up to the first number of columns the full form takes no time, and it copes with any scaling. Up
 * to the second it is affordable, so another form must be as accurate. Beyond, that may keep only
 * four digits. */
enum { GKL_FEW_COLUMNS = 100, GKL_AFFORDABLE_COLUMNS = 1500 };

static inline double gkl_most_inflation(size_t columns) {
  return columns <= GKL_AFFORDABLE_COLUMNS ? GKL_POOR_INFLATION : GKL_USELESS_INFLATION / 10;
}

typedef struct gkl_form gkl_form;
struct gkl_form {
  gkl_context *context;
  gkl_model *model;
  size_t mean_size, curvature_size;

  /* What the form's work costs. These change the way to the answer, and never the answer. */
  bool is_costly; /* variances cost far more than a gradient, and a pass can reuse them */
  bool can_thin;  /* a thinned pass is far cheaper, and would give a good start */
  /* `solve` is dear and inexact, and uses the curvature of the last pass in place of S. */
  bool solves_iteratively;

  /* Set by `factor`: */
  double log_volume; /* log|S| / 2 - log|Sigma| / 2, with 2 pi for each dimension not in Sigma */
  double trace_term; /* (dimensions - tr(Sigma^-1 S)) / 2; may instead be set by the next pass */
  double noise;     /* the rounding error of those two, and of the variances' effect on the value */
  double inflation; /* the sparse form's alone */

  /* Writes the prior mean. */
  void (*begin)(gkl_form *form, double *mean);
  /* Makes S current. False if the curvature gives no covariance, or none to working precision;
   * S is then undefined. */
  bool (*factor)(gkl_form *form, const double *curvature);
  /* Sums the rule over the sites, and adds the Gaussian prior's -(m - mu)' Sigma^-1 (m - mu) / 2
   * with its gradient. Writes the curvature that the sites now ask for, if the pass wants it.
   * GKL_RULE_START and GKL_RULE_POINT need no current S. GKL_RULE_SPREAD visits only the spread
   * block, and may leave junk in the gradient. */
  gkl_totals (*pass)(gkl_form *form, const gkl_pass *pass, double *gradient, double *curvature);
  /* step = A^-1 gradient, or a fair positive definite approximation of that. The dot product of a
   * gradient and a step must be the first-order change in the value. */
  void (*solve)(gkl_form *form, const double *gradient, double *step);
  /* The Fisher metric, or a fair approximation: change . weighed = tr((S dA)^2) / 2. */
  void (*weigh)(gkl_form *form, const double *change, double *weighed);
  /* Writes the mean of w, and returns a copy of the current S. */
  const gkl_factor *(*result)(gkl_form *form, const double *mean, double *coefficients);
  /* May be NULL. Called after `factor`, even one that failed at the start. If other coordinates
   * would be better conditioned, rewrites both vectors in them, makes S current, and returns true.
   */
  bool (*recondition)(gkl_form *form, double *mean, double *curvature);

  /* The sparse form's alone, whose mean is that of w itself. Both read the current S. */
  /* S at the places of a prior term's `precision`. */
  void (*covariances)(gkl_form *form, const gkl_prior_term *term, double *out);
  /* (S h)_j for each row h of the first block, and each of the effects j of its level: `width`
   * numbers for each row in turn. */
  void (*effect_covariances)(gkl_form *form, const gkl_group_layout *group, double *out);
};

enum { GKL_FULL_SQUARES = 16 }; /* the full form's memory, with the loop's, in matrices like S */
gkl_form *gkl_new_full_form(gkl_context *context, gkl_model *model);
/* The Cholesky factor of S has `rank` dense columns and a diagonal, or else a band of that width.
 */
gkl_form *gkl_new_structured_form(gkl_context *context, gkl_model *model, size_t width,
                                  size_t rank);
/* For priors without `prior_root`. Its curvature leaves out the Gaussian prior and Gaussian sites,
 * which `factor` reads from the model. So does a pass, unless it has `reuse_variances`: it first
 * makes S current if they have changed. NULL if an iteration would take more than about that many
 * nanoseconds. */
gkl_form *gkl_new_sparse_form(gkl_context *context, gkl_model *model, double most_nanoseconds);

#endif
