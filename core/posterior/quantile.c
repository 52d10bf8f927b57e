/* Brent's method on the normal score of the cdf, which is nearly a line. */
#include "posterior/quantile.h"
#include "base/simd.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_roots.h>

/* Bisection alone would exhaust a double's digits several times over. */
enum { MOST_STEPS = 300 };

typedef struct {
  double x, gap;
} bracket_end;

typedef struct {
  gkl_distribution distribution;
  double probability, score;
  bracket_end below, above; /* the closest so far on each side */
} search;

static double score_of(double probability) {
  return gsl_cdf_ugaussian_Pinv(gkl_max(DBL_MIN, gkl_min(probability, 1 - DBL_EPSILON / 2)));
}

/* Never 0, so that its sign gives the side. Only a point inside the bracket costs an evaluation. */
static double score_gap(double t, void *data) {
  search *self = data;
  const double x = self->distribution.is_discrete ? round(expm1(t)) : t;
  if (x <= self->below.x) return self->below.gap;
  if (x >= self->above.x) return self->above.gap;
  const double cdf = GSL_FN_EVAL(&self->distribution.cdf, x);
  const double size = gkl_max(fabs(score_of(cdf) - self->score), DBL_EPSILON);
  bracket_end *end = cdf < self->probability ? &self->below : &self->above;
  *end = (bracket_end){x, cdf < self->probability ? -size : size};
  return end->gap;
}

static bool is_finished(const search *self) {
  const double width = self->above.x - self->below.x;
  /* exp(t) resolves a count only to |t| roundings, and |t| is at most 710. */
  if (self->distribution.is_discrete) return width <= 1 + 1e-12 * self->below.x;
  /* The chord between the ends is off by about the product of their gaps. */
  return -self->below.gap * self->above.gap < self->distribution.tolerance ||
         width < 4 * DBL_EPSILON * fabs(self->above.x);
}

double gkl_find_quantile(gkl_distribution distribution, double probability, double start,
                         double *scale) {
  const double score = score_of(probability);
  search self = {distribution,
                 probability,
                 score,
                 {distribution.is_discrete ? -1 : -INFINITY, score_of(0) - score},
                 {INFINITY, -score_of(0) - score}};
  /* Newton's step and a tenth, which usually just passes the root; then ever longer steps. */
  const double first = score_gap(start, &self);
  double near = start, far = start, step = -1.1 * first * gkl_max(*scale, DBL_MIN / DBL_EPSILON);
  while (!is_finished(&self) && isfinite(far) && (score_gap(far, &self) < 0) == (first < 0)) {
    near = far;
    far += step;
    step *= 3;
  }
  if (!is_finished(&self) && isfinite(far)) {
    gsl_root_fsolver *solver = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
    if (!solver) return NAN;
    gsl_function gap = {score_gap, &self};
    int status = gsl_root_fsolver_set(solver, &gap, gkl_min(near, far), gkl_max(near, far));
    for (int k = 0; status == 0 && k < MOST_STEPS && !is_finished(&self); k++)
      status = gsl_root_fsolver_iterate(solver);
    gsl_root_fsolver_free(solver);
  }
  const bracket_end below = self.below, above = self.above;
  const double width =
      distribution.is_discrete ? log1p(above.x) - log1p(below.x) : above.x - below.x;
  if (!isfinite(width) && distribution.is_discrete) return above.x;
  /* An end at infinity is the answer, unless the other is as good as the root. */
  if (below.x == -INFINITY) return is_finished(&self) ? above.x : below.x;
  if (above.x == INFINITY) return is_finished(&self) ? below.x : above.x;
  *scale = width / (above.gap - below.gap);
  return distribution.is_discrete ? above.x : above.x - above.gap * *scale;
}
