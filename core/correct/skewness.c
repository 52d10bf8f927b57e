#include "correct/skewness.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <string.h>

/* In sds. The derivatives need only one digit. */
static const double DIFFERENCE_STEP = 0.25;
/* Cornish and Fisher's expansion at z = 1.96: (z^2 - 1) / 6 and (z^3 - 3 z) / 24. */
static const double PER_SKEWNESS = 0.474, PER_KURTOSIS = 0.0687;
/* On four logistic regressions, further steps raised the first value by at most 22%, and the second
 * by at most 8%. */
static const double MOST_GAINS[] = {1.5, 1.15, 1.05, 1};
/* A site with less of its variance than this outside the span lies in it, to rounding. */
static const double LEAST_SHARE = 1e-10;
/* Scores this close are equal, and the earlier site wins, whatever the rounding. */
static const double TIE = 1e-4;
/* Up to this many directions all are sampled; beyond, the rest are judged after each so many. */
enum { ALWAYS_WHOLE = 24, JUDGED_EVERY = 4 };

gkl_site_shapes gkl_find_shapes(gkl_context *context, const gkl_chosen_sites *sites,
                                const gkl_node_sites *node) {
  const size_t count = sites->count;
  const double *middle = gkl_expect_sites(context, sites, node, 0).curvature;
  const gkl_site_terms above = gkl_expect_sites(context, sites, node, DIFFERENCE_STEP);
  const gkl_site_terms below = gkl_expect_sites(context, sites, node, -DIFFERENCE_STEP);
  const gkl_site_shapes shapes = {count, sites->size, above.curvature, below.curvature,
                                  node->loadings};
  double *inverse_sd = above.value;
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double up = above.curvature[i], down = below.curvature[i], variance = node->variance[i];
    const double scale = -sites->frequency[i] * variance / DIFFERENCE_STEP;
    shapes.third[i] = 0.5 * scale * (up - down);
    shapes.fourth[i] = scale / DIFFERENCE_STEP * (up - 2 * middle[i] + down);
    inverse_sd[i] = (variance > 0 ? 1 : 0) / sqrt(gkl_max(variance, 1e-300));
  }
  for (double *column = node->loadings; column < node->loadings + count * sites->size;
       column += count)
#pragma omp simd
    for (size_t i = 0; i < count; i++) column[i] *= inverse_sd[i];
  return shapes;
}

/* The share of each site's variance that its unit loadings still hold. */
static void find_shares(const gkl_site_shapes *shapes, double *share) {
  memset(share, 0, shapes->count * sizeof *share);
  for (size_t j = 0; j < shapes->size; j++) {
    const double *column = shapes->unit_loadings + j * shapes->count;
#pragma omp simd
    for (size_t i = 0; i < shapes->count; i++) share[i] += column[i] * column[i];
  }
}

/* The site that is least Gaussian along its own loadings; `count` if none has any. */
static size_t worst_site(const gkl_site_shapes *shapes, const double *share) {
  size_t worst = shapes->count;
  double highest = -1;
  for (size_t i = 0; i < shapes->count; i++) {
    const double score = (fabs(shapes->third[i]) + fabs(shapes->fourth[i])) * share[i];
    if (share[i] > LEAST_SHARE && score > highest * (1 + TIE)) highest = score, worst = i;
  }
  return worst;
}

static void copy_loadings(const gkl_site_shapes *shapes, size_t site, double *direction) {
  for (size_t j = 0; j < shapes->size; j++)
    direction[j] = shapes->unit_loadings[site + j * shapes->count];
}

/* The power method for the tensor of third derivatives, from `direction`. */
static double climb(const gkl_site_shapes *shapes, double enough, double *direction, double *r) {
  const size_t count = shapes->count, size = shapes->size;
  double worst = 0;
  for (const double *gain = MOST_GAINS;; gain++) {
    const double length = sqrt(gkl_dot(size, direction, direction));
    if (!(length > 0)) return worst;
    gkl_gemv('N', count, size, 1 / length, shapes->unit_loadings, count, direction, 0, r);
    double skewness = 0, kurtosis = 0;
#pragma omp simd reduction(+ : skewness, kurtosis)
    for (size_t i = 0; i < count; i++) {
      const double square = r[i] * r[i];
      skewness += shapes->third[i] * square * r[i];
      kurtosis += shapes->fourth[i] * square * square;
      r[i] = shapes->third[i] * square;
    }
    const double error = PER_SKEWNESS * fabs(skewness) + PER_KURTOSIS * fabs(kurtosis);
    worst = isnan(error) ? INFINITY : gkl_max(worst, error);
    if (*gain == 1 || (worst * *gain < enough && gain > MOST_GAINS)) return worst;
    gkl_gemv('T', count, size, 1, shapes->unit_loadings, count, r, 0, direction);
  }
}

/* Skewness comes from many sites that agree, as along the shift of the mean from the mode, or from
 * a few that stand alone. */
double gkl_interval_error(gkl_context *context, const gkl_site_shapes *shapes, double enough) {
  const gkl_mark mark = gkl_mark_now(context);
  double *direction = gkl_doubles(context, shapes->size, 1),
         *r = gkl_doubles(context, shapes->count, 1);
  find_shares(shapes, r);
  const size_t alone = worst_site(shapes, r);
  for (size_t i = 0; i < shapes->count; i++) r[i] *= shapes->third[i];
  gkl_gemv('T', shapes->count, shapes->size, 1, shapes->unit_loadings, shapes->count, r, 0,
           direction);
  double error = climb(shapes, enough, direction, r);
  if (alone < shapes->count) {
    copy_loadings(shapes, alone, direction);
    error = gkl_max(error, climb(shapes, enough, direction, r));
  }
  gkl_release(context, mark);
  return error;
}

/* Gram and Schmidt's method, with pivoting. */
size_t gkl_span_skewness(gkl_context *context, gkl_site_shapes *shapes, size_t most,
                         double bearable, size_t *pivots) {
  const size_t count = shapes->count, size = shapes->size;
  double *share = gkl_doubles(context, count, 2), *along = share + count;
  double *direction = gkl_doubles(context, size, 1);
  for (size_t found = 0;; found++) {
    find_shares(shapes, share);
    const size_t site = worst_site(shapes, share);
    if (site == count) return found;
    if (found == most) return gkl_interval_error(context, shapes, bearable) < bearable ? found : 0;
    const bool is_judged = size > ALWAYS_WHOLE && count > ALWAYS_WHOLE && found % JUDGED_EVERY == 0;
    if (found > 0 && is_judged && gkl_interval_error(context, shapes, bearable / 2) < bearable / 2)
      return found;
    copy_loadings(shapes, pivots[found] = site, direction);
    gkl_gemv('N', count, size, 1 / share[site], shapes->unit_loadings, count, direction, 0, along);
    gkl_gemm('N', 'N', count, size, 1, -1, along, count, direction, 1, 1, shapes->unit_loadings,
             count);
  }
}
