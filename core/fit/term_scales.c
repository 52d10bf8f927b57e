#include "fit/term_scales.h"
#include "fit/defaults.h"

#include <math.h>

static void require_replication(gkl_context *context, const gkl_group *group, gkl_group_rows rows,
                                const gkl_block *block, const double *weights) {
  double *seen = gkl_zeros(context, group->layout.levels, 1), most = 0;
  size_t levels = 0;
  for (size_t i = 0; i < block->design.rows; i++) {
    if (weights && weights[i] == 0) continue;
    double *count = &seen[(size_t)rows.level[i] - 1];
    levels += *count == 0;
    *count += block->frequency ? block->frequency[i] : 1;
    if (*count > most) most = *count;
  }
  if (levels < 2)
    gkl_fail(context, GKL_DOMAIN, "groups",
             "The group %.100s has only one level in the data, so nothing shows how its levels "
             "vary. Leave its term out.",
             group->name);
  const gkl_likelihood *likelihood = &block->likelihood;
  if (most <= 1 && !rows.z && likelihood->is_gaussian && isnan(likelihood->aux) &&
      !block->response.weights)
    gkl_fail(context, GKL_DOMAIN, "groups",
             "The group %.100s has one row in each level, so its sd cannot be told from the "
             "noise. Leave its term out, or give the noise as `aux` or `se`.",
             group->name);
}

/* At 0, far outside a column such as the year, the levels' lines lie so far apart that the default
 * priors on the intercepts' sd and correlation would flatten them all. So the intercept then
 * applies at a round number near the mean. Within this many sds, they cost a clear slope under 0.3
 * sd. */
static const double FARTHEST_ORIGIN = 5;

static const double *find_origin(gkl_context *context, size_t width, const double *mean,
                                 const double *sd) {
  double *origin = NULL;
  for (size_t k = 1; *sd == 0 && fabs(*mean - 1) < 1e-9 && k < width; k++) {
    if (sd[k] == 0 || !(fabs(mean[k]) > FARTHEST_ORIGIN * sd[k])) continue;
    if (!origin) origin = gkl_zeros(context, width, 1);
    const double step = pow(10, floor(log10(sd[k])));
    origin[k] = step * round(mean[k] / step);
  }
  return origin;
}

/* Sets the origin, and the scales to unit / sd(column). A constant column counts by its size. */
static void adapt_group(gkl_context *context, gkl_group *group, const double *z, size_t count,
                        const double *weights, double unit) {
  const size_t width = group->layout.width;
  double *scale = gkl_zeros(context, width, 2), *mean = scale + width;
  if (z) gkl_column_moments(context, &(gkl_design){count, width, .dense = z}, weights, mean, scale);
  if (isnan(group->prior.rate)) group->origin = find_origin(context, width, mean, scale);
  for (size_t k = 0; k < width; k++) {
    const double size = !z ? 1 : scale[k] == 0 ? fabs(mean[k]) : scale[k];
    scale[k] = unit / size;
    if (!(scale[k] >= GKL_LEAST_SCALE && scale[k] <= GKL_MOST_SCALE))
      gkl_fail(context, GKL_DOMAIN, "groups", "In the group %.100s, the column %.100s is %s.",
               group->name, group->columns[k],
               size == 0 ? "0 in every row" : "beyond double precision");
  }
  group->scale = scale;
}

void gkl_adapt_terms(gkl_context *context, const gkl_terms *terms, const gkl_block *block,
                     gkl_term_rows rows, double unit) {
  if (terms->size == 0) return;
  const size_t count = block->design.rows;
  const double *weights = gkl_row_counts(context, block);
  for (size_t s = 0; s < terms->smooth_count; s++)
    gkl_adapt_smooth(context, &terms->smooths[s], count, rows.smooths[s], weights, unit);
  for (size_t g = 0; g < terms->group_count; g++) {
    gkl_group *group = &terms->groups[g];
    gkl_group_rows own = rows.groups[g];
    adapt_group(context, group, own.z, count, weights, unit);
    rows.groups[g].z = gkl_from_origin(context, group, count, own.z);
    if (group->layout.width > 1 || gkl_is_intercept(group)) own.z = NULL;
    require_replication(context, group, own, block, weights);
  }
}
