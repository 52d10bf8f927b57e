/* Joint sites as ordinary sparse rows. */
#include "model/predictors.h"

enum { RUN = 64 };

typedef struct {
  const gkl_predictors *sites;
  size_t run_first;
  const double *loaded[GKL_MOST_PREDICTORS]; /* a run of each predictor's rows */
  size_t *row_start, rows, entries;
  int *col_index;
  double *nonzero;
} builder;

/* The level of a group term is read from the columns that a row stores, so every row stores all of
 * its site's effects. A barrier has no level, and stores those of the first row, as zeros. */
static void add_effects(builder *self, size_t site, const double *scale) {
  const gkl_effect_columns effects = self->sites->effects;
  const bool is_barrier = site >= self->sites->rows;
  const size_t *start = effects.design->row_start + (is_barrier ? 0 : site);
  for (size_t k = start[0]; k < start[1]; k++) {
    const int j = self->col_index[self->entries] = effects.design->col_index[k];
    const double factor = scale[effects.predictor ? effects.predictor[j] : 0];
    self->nonzero[self->entries++] =
        is_barrier ? 0 : self->sites->effect_sign * factor * effects.design->nonzero[k];
  }
}

static double entry_of(const builder *self, size_t a, size_t site, size_t j) {
  const gkl_predictor *own = self->sites->predictor + a;
  const bool is_inside = j >= own->first && j < own->first + own->design->cols;
  return is_inside ? self->loaded[a][site - self->run_first + (j - own->first) * RUN] : 0;
}

static void add_row(builder *self, size_t site, size_t a, size_t b) {
  const gkl_predictor *predictor = self->sites->predictor;
  const size_t order[] = {predictor[a].first < predictor[b].first ? a : b,
                          predictor[a].first < predictor[b].first ? b : a};
  double scale[GKL_MOST_PREDICTORS] = {0};
  scale[a] = a == b ? 1 : 1 / predictor[a].unit;
  scale[b] = a == b ? 1 : 1 / predictor[b].unit;
  for (size_t k = 0, j = 0; k < 2; k++) {
    const gkl_predictor *own = predictor + order[k];
    for (j = j > own->first ? j : own->first; j < own->first + own->design->cols; j++) {
      const double x = scale[a] * entry_of(self, a, site, j) +
                       (a == b ? 0 : scale[b] * entry_of(self, b, site, j));
      if (x == 0) continue;
      self->col_index[self->entries] = (int)j;
      self->nonzero[self->entries++] = x;
    }
  }
  if (self->sites->effects.design) add_effects(self, site, scale);
  self->row_start[++self->rows] = self->entries;
}

static size_t most_entries(const gkl_predictors *sites, size_t first, size_t count) {
  const gkl_design *effects = sites->effects.design;
  size_t widest = 0, most = 0;
  for (size_t a = 0; a < sites->likelihood.count; a++)
    if (sites->predictor[a].design->cols > widest) widest = sites->predictor[a].design->cols;
  for (size_t site = first; site < first + count; site++) {
    const size_t row = site < sites->rows ? site : 0;
    most += 2 * widest + (effects ? effects->row_start[row + 1] - effects->row_start[row] : 0);
  }
  return most;
}

/* The pairs of the predictors from `least` up to `end`. */
static gkl_design unfold(gkl_context *context, const gkl_predictors *sites, size_t first,
                         size_t count, size_t least, size_t end) {
  const size_t pairs = gkl_pair_count(end - least);
  const size_t room = gkl_product(context, most_entries(sites, first, count), pairs);
  gkl_require_memory(context, 2 * (double)room, "x", "Use fewer columns or categories.");
  builder self = {sites, .row_start = gkl_alloc(context, count * pairs + 1, sizeof(size_t)),
                  .col_index = gkl_alloc(context, room, sizeof(int)),
                  .nonzero = gkl_doubles(context, room, 1)};
  self.row_start[0] = 0;
  const gkl_mark mark = gkl_mark_now(context);
  for (size_t a = least; a < end; a++)
    self.loaded[a] = gkl_doubles(context, RUN, sites->predictor[a].design->cols);
  for (self.run_first = first; self.run_first < first + count; self.run_first += RUN) {
    const size_t left = first + count - self.run_first, run = left < RUN ? left : RUN;
    for (size_t a = least; a < end; a++)
      gkl_load_rows(sites->predictor[a].design, self.run_first, run, (double *)self.loaded[a], RUN);
    for (size_t site = self.run_first; site < self.run_first + run; site++)
      for (size_t a = least; a < end; a++)
        for (size_t b = least; b <= a; b++) add_row(&self, site, a, b);
  }
  gkl_release(context, mark);
  return (gkl_design){self.rows, sites->size, .row_start = self.row_start,
                      .col_index = self.col_index, .nonzero = self.nonzero};
}

gkl_design gkl_unfold_pairs(gkl_context *context, const gkl_predictors *self, size_t first,
                            size_t count) {
  return unfold(context, self, first, count, 0, self->likelihood.count);
}

gkl_block gkl_unfold_predictor(gkl_context *context, const gkl_predictors *self, size_t a,
                               size_t first, size_t count) {
  const double *offset = self->predictor[a].offset;
  return (gkl_block){unfold(context, self, first, count, a, a + 1),
                     .offset = offset ? offset + first : NULL};
}

void gkl_fold_variances(const gkl_predictors *self, size_t count, const double *variance,
                        size_t stride, double *covariance) {
  const size_t pairs = gkl_pair_count(self->likelihood.count);
  for (size_t a = 0; a < self->likelihood.count; a++)
    for (size_t b = 0; b <= a; b++) {
      const double u = self->predictor[a].unit, v = self->predictor[b].unit;
      for (size_t i = 0; i < count; i++) {
        const double *own = variance + i * pairs, sum = own[gkl_pair_at(a, b)];
        covariance[i + gkl_pair_at(a, b) * stride] =
            a == b ? sum
                   : 0.5 * (sum * u * v - own[gkl_pair_at(a, a)] * v / u -
                            own[gkl_pair_at(b, b)] * u / v);
      }
    }
}
