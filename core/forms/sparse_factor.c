#include "forms/factor.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

/* Room to factor the nodes of a fit again, one at a time. It is made at first use. */
typedef struct {
  gkl_context *context;
  const gkl_sparse_factor *node; /* the one that `system` holds, or NULL */
  gkl_sparse_system system;
  double *entries;
} workshop;

static const gkl_sparse_system *system_of(workshop *shop, const gkl_sparse_factor *node,
                                          bool with_inverse) {
  if (shop->node == node) return &shop->system;
  gkl_context *context = shop->context;
  const gkl_sparse_shared *shared = node->shared;
  const gkl_pattern *pattern = &shared->coordinates.pattern;
  const size_t count = gkl_entry_count(pattern);
  if (!shop->node) {
    const gkl_supernodes *layout =
        shared->layout ? shared->layout : gkl_analyse(context, pattern, INFINITY);
    shop->system = gkl_new_sparse_system(context, &shared->coordinates, layout);
    shop->entries = gkl_doubles(context, count, 1);
  }
  shop->node = node;
  memset(shop->entries, 0, count * sizeof(double));
  for (size_t k = 0; k < shared->varying_count; k++)
    shop->entries[shared->varying ? (size_t)shared->varying[k] : k] = node->added[k];
  if (shared->gram) gkl_axpy(count, node->gram_scale, shared->gram, shop->entries);
  if (!gkl_factor_system(&shop->system, shop->entries))
    gkl_fail(context, GKL_DOMAIN, "fit",
             "`fit` is damaged: its precision is not positive definite.");
  if (with_inverse) gkl_invert_system(&shop->system, shop->entries);
  return &shop->system;
}

static void each_column(gkl_context *context, const gkl_factor *factor, size_t count, double *z,
                        void (*apply)(const gkl_sparse_system *, double *)) {
  const gkl_mark mark = gkl_mark_now(context);
  workshop shop = {.context = context};
  for (size_t k = 0; k < count; k++) {
    apply(system_of(&shop, (const gkl_sparse_factor *)factor, false), z + k * factor->size);
    gkl_progress(context, "Solving with the covariance: %zu of %zu", k + 1, count);
  }
  gkl_release(context, mark);
}

static void multiply(gkl_context *context, const gkl_factor *factor, size_t count, double *z) {
  each_column(context, factor, count, z, gkl_colour);
}

static void solve(gkl_context *context, const gkl_factor *factor, size_t count, double *z) {
  each_column(context, factor, count, z, gkl_solve_system);
}

static void diagonal(const gkl_factor *factor, double *variance) {
  memcpy(variance, ((const gkl_sparse_factor *)factor)->variance, factor->size * sizeof *variance);
}

/* S at two coordinates of the border. */
static double border_entry(const gkl_sparse_factor *self, size_t i, size_t j) {
  const gkl_pattern *pattern = &self->shared->coordinates.pattern;
  const size_t at = i < j ? pattern->start[i] + j - i : pattern->start[j] + i - j;
  return self->border[at - pattern->start[pattern->size - pattern->border]];
}

static void corner(gkl_context *context, const gkl_factor *factor, size_t count, double *out) {
  const gkl_sparse_factor *self = (const gkl_sparse_factor *)factor;
  const gkl_sparse_coordinates *coordinates = &self->shared->coordinates;
  const size_t inner = coordinates->pattern.size - coordinates->pattern.border;
  bool is_kept = true;
  for (size_t j = 0; j < count; j++)
    is_kept = is_kept && gkl_coordinate_of(coordinates, j) >= inner;
  const gkl_mark mark = gkl_mark_now(context);
  workshop shop = {.context = context};
  double *column = gkl_doubles(context, factor->size, 1);
  for (size_t j = 0; j < count; j++) {
    if (is_kept) {
      for (size_t i = 0; i < count; i++) column[i] = border_entry(self, inner + i, inner + j);
    } else {
      for (size_t i = 0; i < factor->size; i++) column[i] = i == j;
      gkl_solve_system(system_of(&shop, self, false), column);
      gkl_progress(context, "Solving with the covariance: %zu of %zu", j + 1, count);
    }
    memcpy(out + j * count, column, count * sizeof *out);
  }
  gkl_release(context, mark);
}

/* Turns the rows h of a design into x with x' u = h' w. That is what the design stores, plus a
 * background h_0 * (the coordinates' centre) - (the design's). For the fit's own kind of rows, that
 * is 0 outside the border. */
typedef struct {
  const gkl_sparse_coordinates *coordinates;
  const gkl_design *design;
  gkl_row_room room;
  double intercept; /* the h_0 of the background */
  size_t count;
  gkl_nonzero *background, *x;
} reader;

static void find_background(reader *self, double intercept) {
  const double *own = self->coordinates->centre, *given = self->design->centre;
  self->intercept = intercept;
  self->count = 0;
  for (size_t j = 0; j < self->coordinates->size; j++) {
    const double value = (own ? intercept * own[j] : 0) - (given ? given[j] : 0);
    if (value != 0) self->background[self->count++] = (gkl_nonzero){(int)j, value};
  }
}

static size_t read_row(reader *self, size_t i) {
  const gkl_row row = gkl_row_of(self->design, i, self->room);
  const double intercept = row.count > 0 && row.column[0] == 0 ? row.value[0] : 0;
  if (self->coordinates->centre && intercept != self->intercept) find_background(self, intercept);
  size_t count = 0;
  for (size_t k = 0, b = 0; k < row.count || b < self->count;) {
    const bool is_stored =
        b == self->count || (k < row.count && row.column[k] <= self->background[b].index);
    const int j = is_stored ? row.column[k] : self->background[b].index;
    double value = is_stored ? row.value[k++] : 0;
    if (b < self->count && self->background[b].index == j) value += self->background[b++].value;
    if (value != 0) self->x[count++] = (gkl_nonzero){self->coordinates->place[j], value};
  }
  return count;
}

static double row_variance(workshop *shop, const gkl_sparse_factor *self, size_t count,
                           gkl_nonzero *x) {
  const gkl_pattern *pattern = &self->shared->coordinates.pattern;
  for (size_t k = 0; k < count; k++)
    if ((size_t)x[k].index < pattern->size - pattern->border)
      return gkl_system_variance(system_of(shop, self, true), count, x);
  double sum = 0;
  for (size_t b = 0; b < count; b++)
    for (size_t a = b; a < count; a++)
      sum += (a > b ? 2 : 1) * x[a].value * x[b].value *
             border_entry(self, (size_t)x[a].index, (size_t)x[b].index);
  return sum;
}

static void variances(gkl_context *context, const gkl_factor *const *factors, size_t count,
                      const gkl_design *design, double *variance) {
  enum { ROWS_PER_REPORT = 256 };
  const gkl_sparse_coordinates *coordinates =
      &((const gkl_sparse_factor *)factors[0])->shared->coordinates;
  const gkl_mark mark = gkl_mark_now(context);
  workshop shop = {.context = context};
  reader rows = {coordinates, design, gkl_new_row_room(context, design->cols),
                 .background = gkl_alloc(context, coordinates->size, sizeof(gkl_nonzero)),
                 gkl_alloc(context, 2 * coordinates->pattern.size, sizeof(gkl_nonzero))};
  find_background(&rows, 1);
  for (size_t k = 0; k < count; k++)
    for (size_t i = 0; i < design->rows; i++) {
      const size_t length = read_row(&rows, i);
      const double found =
          row_variance(&shop, (const gkl_sparse_factor *)factors[k], length, rows.x);
      *variance++ = found < 0 ? 0 : found;
      if (i % ROWS_PER_REPORT == 0)
        gkl_progress(context, "Variances: node %zu of %zu", k + 1, count);
    }
  gkl_release(context, mark);
}

const gkl_factor *gkl_new_sparse_factor(gkl_context *context, gkl_sparse_factor parts,
                                        double log_determinant) {
  gkl_sparse_factor *self = gkl_alloc(context, 1, sizeof *self);
  *self = parts;
  self->factor = (gkl_factor){
      GKL_SPARSE_FACTOR, parts.shared->coordinates.size, log_determinant, multiply, variances,
      diagonal,          .has_exact_variances = true,    solve,           corner};
  return &self->factor;
}
