#include "fit/joint_prior.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

/* Where a coefficient of the model comes from. Coefficients of different copies are independent,
 * unless they have a multinomial's default. */
typedef struct {
  gkl_part_kind kind;
  size_t copy, column;
  bool is_default;
} origin;

static const origin *origins(gkl_context *context, const gkl_joint_prior *self) {
  const gkl_layout *layout = self->layout;
  origin *all = gkl_alloc(context, gkl_part_start(layout, GKL_PART_COUNT), sizeof *all), *at = all;
  for (gkl_part_kind kind = GKL_MEAN_PART; kind < GKL_PART_COUNT; kind++) {
    const gkl_glm_prior *part = self->part[kind];
    const size_t copies = kind == GKL_MEAN_PART ? gkl_mean_copies(layout) : 1;
    for (size_t copy = 0; part && copy < copies; copy++)
      for (size_t j = 0, k = 0; j < part->whole.size; j++) {
        const bool is_default = k < part->count && part->columns[k] == j;
        k += is_default;
        for (size_t cut = 1; layout->is_ordinal && j == 0 && cut < layout->categories; cut++)
          *at++ = (origin){kind, cut, 0, is_default};
        if (!layout->is_ordinal || j > 0) *at++ = (origin){kind, copy, j, is_default};
      }
  }
  return all;
}

/* The covariance of a part and the root of its precision, side by side, with unit rows where the
 * prior is not normal. */
static const double *matrices_of(gkl_context *context, const gkl_prior *prior) {
  const size_t size = prior->size;
  double *cov = gkl_zeros(context, size, 2 * size), *root = cov + size * size;
  if (prior->cov) {
    memcpy(cov, prior->cov, size * size * sizeof *cov);
    memcpy(root, gkl_prior_root(context, prior), size * size * sizeof *root);
  }
  for (size_t j = 0; j < size; j++) {
    const bool is_normal = gkl_is_fixed_normal(prior, j);
    if (prior->cov && is_normal) continue;
    const double sd = is_normal ? prior->scale[j] : 1;
    cov[j + j * size] = sd * sd;
    root[j + j * size] = 1 / sd;
  }
  return cov;
}

static void correlate(gkl_context *context, const gkl_joint_prior *self, const origin *from,
                      gkl_prior *whole) {
  const size_t size = whole->size, copies = gkl_mean_copies(self->layout);
  gkl_require_memory(context, 4 * (double)size * (double)size, "x", "Use fewer columns.");
  whole->cov = gkl_zeros(context, size, size);
  whole->root = gkl_zeros(context, size, size);
  const gkl_mark mark = gkl_mark_now(context);
  double *shared_root = gkl_doubles(context, copies, copies);
  for (size_t k = 0; k < copies * copies; k++) shared_root[k] = k % (copies + 1) ? 0.5 : 1;
  gkl_cholesky(copies, shared_root);
  gkl_invert_triangle(copies, shared_root);
  const double *matrices[GKL_PART_COUNT];
  for (size_t kind = 0; kind < GKL_PART_COUNT; kind++)
    matrices[kind] = self->part[kind] ? matrices_of(context, &self->part[kind]->whole) : NULL;
  for (size_t j = 0; j < size; j++)
    for (size_t i = 0; i < size; i++) {
      const origin a = from[i], b = from[j];
      const bool is_shared = copies > 1 && a.is_default && b.is_default;
      if (a.kind != b.kind || (a.copy != b.copy && !is_shared)) continue;
      const size_t columns = self->layout->part[a.kind].columns;
      const double *entry = matrices[a.kind] + a.column + b.column * columns;
      whole->cov[i + j * size] = (a.copy == b.copy ? 1 : 0.5) * *entry;
      whole->root[i + j * size] =
          (is_shared ? shared_root[a.copy + b.copy * copies] : 1) * entry[columns * columns];
    }
  gkl_release(context, mark);
}

/* A scale that is unknown is shared by all the copies of its columns, and not between parts. */
static void number_unknown_scales(gkl_context *context, const gkl_joint_prior *self,
                                  const origin *from, gkl_prior *whole) {
  size_t before[GKL_PART_COUNT + 1] = {0};
  for (size_t kind = 0; kind < GKL_PART_COUNT; kind++)
    before[kind + 1] =
        before[kind] + (self->part[kind] ? gkl_unknown_scale_count(&self->part[kind]->whole) : 0);
  if (before[GKL_PART_COUNT] == 0) return;
  whole->unknown_scale = gkl_zeros(context, whole->size, 1);
  for (size_t j = 0; j < whole->size; j++) {
    const gkl_prior *part = &self->part[from[j].kind]->whole;
    if (gkl_has_unknown_scale(part, from[j].column))
      whole->unknown_scale[j] = part->unknown_scale[from[j].column] + (double)before[from[j].kind];
  }
}

gkl_prior gkl_whole_prior(gkl_context *context, const gkl_joint_prior *self) {
  const origin *from = origins(context, self);
  gkl_prior whole = gkl_new_prior(context, gkl_part_start(self->layout, GKL_PART_COUNT));
  bool is_correlated = false;
  for (size_t j = 0; j < whole.size; j++) {
    const gkl_prior *part = &self->part[from[j].kind]->whole;
    whole.kind[j] = part->kind[from[j].column];
    whole.location[j] = part->location[from[j].column];
    whole.scale[j] = part->scale[from[j].column];
    whole.df[j] = part->df[from[j].column];
    is_correlated =
        is_correlated || part->cov || (from[j].is_default && gkl_mean_copies(self->layout) > 1);
  }
  number_unknown_scales(context, self, from, &whole);
  if (is_correlated) correlate(context, self, from, &whole);
  return whole;
}

/* The thresholds' priors are alike, so each of their orders is as likely as any other. */
double gkl_log_order_factor(const gkl_layout *layout) {
  return layout->is_ordinal ? lgamma((double)layout->categories) : 0;
}

static double squared_length(const gkl_glm_prior *part, const double *w, double *room) {
  const gkl_prior *prior = &part->whole;
  memset(room, 0, prior->size * sizeof *room);
  for (const size_t *j = part->columns; j < part->columns + part->count; j++)
    room[*j] = w[*j] / (prior->root ? 1 : prior->scale[*j]);
  if (prior->root) gkl_trmm('L', 'N', prior->size, 1, prior->root, prior->size, room, prior->size);
  return gkl_dot(prior->size, room, room);
}

/* The coefficients that strain the default most: those of the two categories that lie farthest
 * apart, or the slopes with the outermost threshold. */
static const double *most_strained(gkl_context *context, const gkl_joint_prior *self,
                                   const double *mean) {
  const gkl_layout *layout = self->layout;
  const size_t columns = layout->part[GKL_MEAN_PART].columns;
  if (layout->categories == 0) return mean;
  double *worst = gkl_zeros(context, columns, 3), *gap = worst + columns, longest = 0;
  if (layout->is_ordinal) {
    memcpy(worst, mean + layout->categories - 2, columns * sizeof *worst);
    if (fabs(*mean) > fabs(*worst)) *worst = *mean;
    return worst;
  }
  for (size_t a = 0; a + 1 < layout->categories; a++)
    for (size_t b = 0; b <= a; b++) {
      for (size_t j = 0; j < columns; j++)
        gap[j] = mean[j + a * columns] - (b < a ? mean[j + b * columns] : 0);
      const double length = squared_length(self->part[GKL_MEAN_PART], gap, gap + columns);
      if (length > longest) longest = length, memcpy(worst, gap, columns * sizeof *gap);
    }
  return worst;
}

bool gkl_parts_give_way(gkl_context *context, const gkl_joint_prior *self, const double *mean) {
  bool has_changed = gkl_give_way(self->part[GKL_MEAN_PART], most_strained(context, self, mean));
  for (gkl_part_kind kind = GKL_ZERO_PART; kind < GKL_PART_COUNT; kind++)
    if (self->part[kind] &&
        gkl_give_way(self->part[kind], mean + gkl_part_start(self->layout, kind)))
      has_changed = true;
  return has_changed;
}

/* The figures are those of the first part that has a default. */
gkl_default_prior gkl_describe_parts(gkl_context *context, const gkl_joint_prior *self) {
  const origin *from = origins(context, self);
  const size_t size = gkl_part_start(self->layout, GKL_PART_COUNT);
  gkl_default_prior about = {0};
  size_t count = 0, *columns = gkl_alloc(context, size, sizeof *columns);
  for (size_t j = 0; j < size; j++) {
    if (!from[j].is_default) continue;
    if (count == 0) about = gkl_describe_default(self->part[from[j].kind]);
    columns[count++] = j;
  }
  about.count = count;
  about.columns = columns;
  return about;
}
