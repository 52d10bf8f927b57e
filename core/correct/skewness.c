#include "correct/skewness.h"
#include "base/simd.h"
#include "linalg/blas.h"

/* In sds. The derivatives need only one digit. */
static const double DIFFERENCE_STEP = 0.25;
/* Cornish and Fisher's expansion at z = 1.96: (z^2 - 1) / 6 and (z^3 - 3 z) / 24. */
static const double PER_SKEWNESS = 0.474, PER_KURTOSIS = 0.0687;
/* On four logistic regressions, further steps raised the first value by at most 22%, and the second
 * by at most 8%. The first has a wide margin, since a start may be nearly symmetric. */
static const double MOST_GAINS[] = {4, 1.15, 1.05, 1};
/* A site with less of its variance than this outside the span lies in it, to rounding. */
static const double LEAST_SHARE = 1e-10;
/* Scores this close are equal, and the earlier site wins, whatever the rounding. */
static const double TIE = 1e-4;
/* Up to this many directions all are sampled; beyond, the rest are judged after each so many. */
enum { ALWAYS_WHOLE = 24, JUDGED_EVERY = 4 };

/* The mean of the two curvatures exceeds the slopes' difference quotient by a third of the step
 * squared times the curvature's second derivative. That saves a pass at the middle. */
gkl_site_shapes gkl_find_shapes(gkl_context *context, const gkl_chosen_sites *sites,
                                const gkl_posterior *posterior, size_t node) {
  const double *mean = gkl_site_means(context, sites, posterior, node), step = DIFFERENCE_STEP;
  const gkl_site_terms above = gkl_expect_sites(context, sites, mean, sites->variance, step);
  const gkl_site_terms below = gkl_expect_sites(context, sites, mean, sites->variance, -step);
  gkl_site_shapes shapes = {sites, above.curvature, below.curvature, above.value,
                            .square_root = gkl_square_root(context, posterior->factor[node])};
#pragma omp simd
  for (size_t i = 0; i < sites->joint.first; i++) {
    const double up = above.curvature[i], down = below.curvature[i];
    const double inverse_sd = shapes.inverse_sd[i] = 1 / sqrt(sites->variance[i]);
    const double scale = -0.5 * sites->frequency[i] * sites->variance[i] / step;
    shapes.third[i] = scale * (up - down);
    shapes.fourth[i] =
        3 * scale / step * (up + down + (above.slope[i] - below.slope[i]) * inverse_sd / step);
  }
  if (sites->joint.rows == 0) return shapes;
  /* These rows' `third` only points to where the search for a direction should start. */
  shapes.joint = gkl_find_joint_shapes(context, sites, mean,
                                       gkl_site_loadings(context, sites, shapes.square_root),
                                       shapes.third + sites->joint.first);
  for (size_t i = sites->joint.first; i < sites->count; i++) {
    shapes.inverse_sd[i] = 1 / sqrt(sites->variance[i]);
    shapes.third[i] /= shapes.inverse_sd[i];
    shapes.fourth[i] = 0;
  }
  return shapes;
}

/* The share of each site's variance that lies outside the span. */
static void find_shares(const gkl_site_shapes *shapes, double *share) {
  if (shapes->loadings) gkl_squared_lengths(shapes->sites, shapes->loadings, share);
  for (size_t i = 0; i < shapes->sites->count; i++)
    share[i] = shapes->loadings ? share[i] / shapes->sites->variance[i] : 1;
}

/* The site that is least Gaussian along its own loadings; the number of sites if none has any. */
static size_t worst_site(const gkl_site_shapes *shapes, const double *share) {
  size_t worst = shapes->sites->count;
  double highest = -1;
  for (size_t i = 0; i < shapes->sites->count; i++) {
    const double score = (fabs(shapes->third[i]) + fabs(shapes->fourth[i])) * share[i];
    if (score > highest && share[i] > LEAST_SHARE) highest = score * (1 + TIE), worst = i;
  }
  return worst;
}

/* The loadings of `count` sites from `first`, summed with the weights r. `direction` has room for
 * two vectors, here and below. */
static void sum_loadings(const gkl_site_shapes *shapes, size_t first, size_t count, const double *r,
                         double *direction) {
  const size_t size = shapes->sites->size, stride = shapes->sites->count;
  if (shapes->loadings) {
    gkl_gemv('T', count, size, 1, shapes->loadings + first, stride, r, 0, direction);
    return;
  }
  gkl_gemv('T', count, size, 1, shapes->sites->rows + first, stride, r, 0, direction + size);
  gkl_gemv('T', size, size, 1, shapes->square_root, size, direction + size, 0, direction);
}

static void apply_loadings(const gkl_site_shapes *shapes, double scale, double *direction,
                           double *r) {
  const size_t size = shapes->sites->size, count = shapes->sites->count;
  if (shapes->loadings) {
    gkl_gemv('N', count, size, scale, shapes->loadings, count, direction, 0, r);
    return;
  }
  gkl_gemv('N', size, size, scale, shapes->square_root, size, direction, 0, direction + size);
  gkl_gemv('N', count, size, 1, shapes->sites->rows, count, direction + size, 0, r);
}

/* The power method for the tensor of third derivatives, from `direction`. */
GKL_CLONES static double climb(const gkl_site_shapes *shapes, double enough, double *direction,
                               double *r) {
  const size_t count = shapes->sites->count;
  double worst = 0;
  for (const double *gain = MOST_GAINS;; gain++) {
    const double length = sqrt(gkl_dot(shapes->sites->size, direction, direction));
    if (!(length > 0)) return worst;
    apply_loadings(shapes, 1 / length, direction, r);
    double skewness = 0, kurtosis = 0;
#pragma omp simd reduction(+ : skewness, kurtosis)
    for (size_t i = 0; i < shapes->sites->joint.first; i++) {
      const double correlation = r[i] * shapes->inverse_sd[i], square = correlation * correlation;
      skewness += shapes->third[i] * square * correlation;
      kurtosis += shapes->fourth[i] * square * square;
      r[i] = shapes->third[i] * square * shapes->inverse_sd[i];
    }
    if (shapes->joint)
      gkl_add_joint_shapes(shapes->joint, r + shapes->sites->joint.first, &skewness, &kurtosis);
    const double error = PER_SKEWNESS * fabs(skewness) + PER_KURTOSIS * fabs(kurtosis);
    worst = isnan(error) ? INFINITY : gkl_max(worst, error);
    if (*gain == 1 || worst * *gain < enough) return worst;
    sum_loadings(shapes, 0, count, r, direction);
  }
}

/* Skewness comes from many sites that agree, as along the shift of the mean from the mode, or from
 * a few that stand alone. */
double gkl_interval_error(gkl_context *context, const gkl_site_shapes *shapes, double enough) {
  const size_t count = shapes->sites->count;
  const gkl_mark mark = gkl_mark_now(context);
  double *direction = gkl_doubles(context, shapes->sites->size, 2),
         *r = gkl_doubles(context, count, 1);
  find_shares(shapes, r);
  const size_t alone = worst_site(shapes, r);
  for (size_t i = 0; i < count; i++) r[i] *= shapes->third[i] * shapes->inverse_sd[i];
  sum_loadings(shapes, 0, count, r, direction);
  double error = climb(shapes, enough, direction, r);
  if (alone < count) {
    sum_loadings(shapes, alone, 1, shapes->inverse_sd + alone, direction);
    error = gkl_max(error, climb(shapes, enough, direction, r));
  }
  gkl_release(context, mark);
  return error;
}

/* Gram and Schmidt's method, with pivoting. */
size_t gkl_span_skewness(gkl_context *context, gkl_site_shapes *shapes, size_t most,
                         double bearable, size_t *pivots, double *share) {
  const size_t count = shapes->sites->count, size = shapes->sites->size;
  double *along = gkl_doubles(context, count, 1);
  double *direction = gkl_doubles(context, size, 2);
  shapes->loadings = gkl_site_loadings(context, shapes->sites, shapes->square_root);
  for (size_t found = 0;; found++) {
    find_shares(shapes, share);
    const size_t site = worst_site(shapes, share);
    if (site == count) return found;
    if (found == most) return gkl_interval_error(context, shapes, bearable) < bearable ? found : 0;
    const bool is_judged = size > ALWAYS_WHOLE && count > ALWAYS_WHOLE && found % JUDGED_EVERY == 0;
    if (found > 0 && is_judged && gkl_interval_error(context, shapes, bearable / 2) < bearable / 2)
      return found;
    pivots[found] = site;
    sum_loadings(shapes, site, 1, shapes->inverse_sd + site, direction);
    apply_loadings(shapes, 1 / share[site], direction, along);
    gkl_gemm('N', 'N', count, size, 1, -1, along, count, direction, 1, 1, shapes->loadings, count);
  }
}
