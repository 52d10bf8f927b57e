#include "predict/group_rows.h"
#include "base/simd.h"

#include <gsl/gsl_interp.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort_double.h>
#include <limits.h>
#include <string.h>

static bool is_new(const gkl_group *group, double level) {
  return level > (double)group->layout.levels;
}

static double z_at(const gkl_group_rows *rows, size_t count, size_t i, size_t k) {
  return rows->z ? rows->z[i + k * count] : 1;
}

void gkl_add_new_level_variances(gkl_context *context, const gkl_posterior *posterior,
                                 gkl_rows rows, size_t first, size_t count, double *variance) {
  for (size_t g = 0; rows.groups && g < posterior->terms.group_count; g++) {
    const gkl_group *group = &posterior->terms.groups[g];
    const size_t width = group->layout.width;
    double *root = gkl_doubles(context, width, width);
    for (size_t node = 0; node < posterior->count; node++) {
      gkl_node_group_root(posterior, g, node, root);
      for (size_t i = 0; i < count; i++)
        for (size_t j = 0; is_new(group, rows.groups[g].level[first + i]) && j < width; j++) {
          double part = 0;
          for (size_t k = j; k < width; k++)
            part += z_at(&rows.groups[g], rows.count, first + i, k) * root[k + j * width];
          variance[i + node * count] += part * part;
        }
    }
  }
}

void gkl_add_corrected_variances(gkl_context *context, const gkl_posterior *posterior,
                                 const gkl_design *design, double *variance) {
  if (!posterior->effect_variance || design->dense) return;
  double *own = gkl_doubles(context, posterior->size, 1);
  for (size_t node = 0; node < posterior->count; node++, variance += design->rows) {
    const double *corrected = posterior->effect_variance + node * posterior->size;
    posterior->factor[node]->diagonal(posterior->factor[node], own);
    for (size_t i = 0; i < design->rows; i++) {
      double change = 0, least_ratio = 1;
      for (size_t k = design->row_start[i]; k < design->row_start[i + 1]; k++) {
        const int j = design->col_index[k];
        if (isnan(corrected[j])) continue;
        change += design->nonzero[k] * design->nonzero[k] * (corrected[j] - own[j]);
        least_ratio = gkl_min(least_ratio, corrected[j] / own[j]);
      }
      /* A row that the data pin down better than its effects shrinks only in proportion. */
      variance[i] = gkl_max(variance[i] + change, least_ratio * variance[i]);
    }
  }
}

/* The codes of the new levels, each once and rising. Returns their number. */
static size_t list_new_levels(const gkl_group *group, size_t count, const double *level,
                              double *codes) {
  size_t found = 0, distinct = 0;
  for (size_t i = 0; i < count; i++)
    if (is_new(group, level[i])) codes[found++] = level[i];
  gsl_sort(codes, 1, found);
  for (size_t i = 0; i < found; i++)
    if (i == 0 || codes[i] != codes[distinct - 1]) codes[distinct++] = codes[i];
  return distinct;
}

gkl_widened_rows gkl_add_new_levels(gkl_context *context, const gkl_posterior *posterior,
                                    gkl_rows rows) {
  const gkl_terms *terms = &posterior->terms;
  const gkl_design *old = gkl_stored_design(rows.blocks);
  gkl_widened_rows self = {*rows.blocks, gkl_alloc(context, terms->group_count, sizeof(size_t))};
  double *codes = gkl_doubles(context, rows.count, terms->group_count);
  size_t cols = old->cols, room = old->row_start[rows.count], at = 0;
  for (size_t g = 0; g < terms->group_count; g++) {
    const gkl_group *group = &terms->groups[g];
    self.levels[g] =
        list_new_levels(group, rows.count, rows.groups[g].level, codes + g * rows.count);
    cols += self.levels[g] * group->layout.width;
    if (self.levels[g] > 0) room += rows.count * group->layout.width;
  }
  if (cols == old->cols) return self;
  if (cols >= INT_MAX)
    gkl_fail(context, GKL_TOO_LARGE, "groups", "`groups` has too many new levels.");
  size_t *start = gkl_alloc(context, rows.count + 1, sizeof *start);
  int *index = gkl_alloc(context, room, sizeof *index);
  double *nonzero = gkl_doubles(context, room, 1);
  start[0] = 0;
  for (size_t i = 0; i < rows.count; start[++i] = at) {
    for (size_t k = old->row_start[i]; k < old->row_start[i + 1]; k++)
      index[at] = old->col_index[k], nonzero[at++] = old->nonzero[k];
    for (size_t g = 0, first = old->cols; g < terms->group_count; g++) {
      const size_t width = terms->groups[g].layout.width;
      const double level = rows.groups[g].level[i];
      for (size_t k = 0; is_new(&terms->groups[g], level) && k < width; k++) {
        const size_t place = gsl_interp_bsearch(codes + g * rows.count, level, 0, self.levels[g]);
        index[at] = (int)(first + place * width + k);
        nonzero[at++] = z_at(&rows.groups[g], rows.count, i, k);
      }
      first += self.levels[g] * width;
    }
  }
  self.block.filled = NULL;
  self.block.design =
      (gkl_design){rows.count,          cols,
                   old->adds_intercept, gkl_padded(context, old->centre, old->cols, cols, 0),
                   .row_start = start,  .col_index = index,
                   .nonzero = nonzero};
  return self;
}

void gkl_draw_new_levels(gkl_context *context, const gkl_posterior *posterior, const size_t *levels,
                         const double *hyper, double *effects) {
  gsl_rng *random = gkl_random(context);
  double root[GKL_MOST_GROUP_WIDTH * GKL_MOST_GROUP_WIDTH];
  for (size_t g = 0; g < posterior->terms.group_count; g++) {
    const size_t width = posterior->terms.groups[g].layout.width;
    gkl_group_root(width, hyper + (gkl_group_hyper(posterior, g) - posterior->hyper), root);
    memset(effects, 0, levels[g] * width * sizeof *effects);
    for (size_t l = 0; l < levels[g]; l++, effects += width)
      for (size_t j = 0; j < width; j++) {
        const double score = gsl_ran_gaussian_ziggurat(random, 1);
        for (size_t k = j; k < width; k++) effects[k] += root[k + j * width] * score;
      }
  }
}
