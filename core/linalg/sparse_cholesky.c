#include "linalg/sparse_cholesky.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"

#include <string.h>

gkl_sparse_cholesky gkl_new_sparse_cholesky(gkl_context *context, const gkl_supernodes *layout) {
  return (gkl_sparse_cholesky){context,
                               layout,
                               gkl_doubles(context, layout->value_count, 1),
                               gkl_doubles(context, layout->value_count, 1),
                               gkl_doubles(context, layout->work_count, 1),
                               .vector = gkl_doubles(context, layout->pattern->size, 1)};
}

/* A walk over the columns of the square that a supernode's rows below span in later supernodes.
 * Entry (a, b) of it, for a >= b, is value number `column` + at[a]. */
typedef struct {
  int b, count;
  size_t column;
  const int *at;
  const gkl_supernode *target;
} walk;

GKL_INLINE walk start_walk(const gkl_supernode *node) {
  return (walk){-1, node->height - node->width, .at = node->map};
}

GKL_INLINE bool walk_on(const gkl_supernodes *layout, const gkl_supernode *node, walk *to) {
  if (++to->b == to->count) return false;
  if (to->b == 0 || to->at[to->b] >= to->target->width) {
    if (to->b > 0) to->at += to->count - to->b;
    to->target = layout->nodes + layout->owner[node->below[to->b]];
  }
  to->column = to->target->at + (size_t)to->at[to->b] * (size_t)to->target->height;
  return true;
}

/* Column b of the square loses scale * x. */
GKL_INLINE void subtract(const walk *to, double *values, double scale, const double *x) {
  double *column = values + to->column;
  for (int a = to->b; a < to->count; a++) column[to->at[a]] -= scale * x[a];
}

GKL_INLINE bool eliminate_column(const gkl_sparse_cholesky *self, const gkl_supernode *node) {
  double *pivot = self->lower + node->at, *l = pivot + 1;
  if (!(*pivot > 0 && *pivot < INFINITY)) return false;
  const double scale = 1 / (*pivot = sqrt(*pivot));
  for (int a = 0; a < node->height - 1; a++) l[a] *= scale;
  for (walk to = start_walk(node); walk_on(self->layout, node, &to);)
    subtract(&to, self->lower, l[to.b], l);
  return true;
}

static void begin_block(const gkl_sparse_cholesky *self, const gkl_supernode *node) {
  const double height = node->height;
  gkl_progress(self->context, "Factoring the precision of %zu coefficients",
               self->layout->pattern->size);
  gkl_set_blas_threads(gkl_threads_for(0.01 * height * height * node->width));
}

static bool eliminate_block(const gkl_sparse_cholesky *self, const gkl_supernode *node) {
  const size_t width = (size_t)node->width, height = (size_t)node->height, count = height - width;
  double *block = self->lower + node->at;
  begin_block(self, node);
  if (!gkl_cholesky_block(width, block, height)) return false;
  if (count == 0) return true;
  gkl_trsm('R', 'T', count, width, block, height, block + width, height);
  gkl_syrk('N', count, width, 1, block + width, height, 0, self->work, count);
  for (walk to = start_walk(node); walk_on(self->layout, node, &to);)
    subtract(&to, self->lower, 1, self->work + (size_t)to.b * count);
  return true;
}

GKL_CLONES static bool factor(gkl_sparse_cholesky *self, const double *entries) {
  const gkl_supernodes *layout = self->layout;
  const gkl_pattern *pattern = layout->pattern;
  memset(self->lower, 0, layout->value_count * sizeof(double));
  for (size_t k = 0; k < gkl_entry_count(pattern); k++) self->lower[layout->place[k]] = entries[k];
  for (const gkl_supernode *node = layout->nodes; node < layout->nodes + layout->count; node++)
    if (!(node->width == 1 ? eliminate_column(self, node) : eliminate_block(self, node)))
      return false;
  double *pivot = self->vector, inflation = 1, sum = 0;
  for (size_t j = 0; j < pattern->size; j++) {
    pivot[j] = self->lower[layout->place[pattern->start[j]]];
    inflation = gkl_max(inflation, entries[pattern->start[j]] / (pivot[j] * pivot[j]));
  }
#pragma omp simd reduction(+ : sum)
  for (size_t j = 0; j < pattern->size; j++) sum += log(pivot[j]);
  self->log_determinant = 2 * sum;
  self->inflation = inflation;
  return true;
}

bool gkl_factor_sparse(gkl_sparse_cholesky *self, const double *entries) {
  return factor(self, entries);
}

/* With s a supernode's columns, r its rows below, and Y = L_rs L_ss^-1, the inverse has
 * S_rs = -S_rr Y and S_ss = (L_ss L_ss')^-1 - Y' S_rs. */
GKL_INLINE void invert_column(const gkl_sparse_cholesky *self, const gkl_supernode *node) {
  const double *l = self->lower + node->at + 1, scale = 1 / l[-1];
  double *s = self->inverse + node->at + 1, quadratic = 0;
  for (int a = 0; a < node->height - 1; a++) s[a] = 0;
  for (walk from = start_walk(node); walk_on(self->layout, node, &from);) {
    const double *column = self->inverse + from.column, held = l[from.b];
    double sum = s[from.b] + column[from.at[from.b]] * held;
    for (int a = from.b + 1; a < from.count; a++) {
      sum += column[from.at[a]] * l[a];
      s[a] += column[from.at[a]] * held;
    }
    quadratic += sum * held;
    s[from.b] = -scale * sum;
  }
  s[-1] = scale * scale * (1 + quadratic);
}

static void invert_block(const gkl_sparse_cholesky *self, const gkl_supernode *node) {
  const size_t width = (size_t)node->width, height = (size_t)node->height, count = height - width;
  const double *block = self->lower + node->at;
  double *s = self->inverse + node->at;
  begin_block(self, node);
  if (count == 0) {
    gkl_invert_cholesky(width, memcpy(s, block, width * width * sizeof *s));
    return;
  }
  double *own = self->work, *y = own + width * width, *square = y + count * width;
  for (size_t j = 0; j < width; j++) {
    memcpy(own + j * width, block + j * height, width * sizeof *own);
    memcpy(y + j * count, block + j * height + width, count * sizeof *y);
  }
  for (walk from = start_walk(node); walk_on(self->layout, node, &from);)
    for (int a = from.b; a < from.count; a++)
      square[(size_t)a + (size_t)from.b * count] = self->inverse[from.column + (size_t)from.at[a]];
  gkl_symmetrise(count, square);
  gkl_trsm('R', 'N', count, width, own, width, y, count);
  gkl_gemm('N', 'N', count, width, count, -1, square, count, y, count, 0, s + width, height);
  gkl_invert_cholesky(width, own);
  for (size_t j = 0; j < width; j++) memcpy(s + j * height, own + j * width, width * sizeof *s);
  gkl_gemm('T', 'N', width, width, count, -1, y, count, s + width, height, 1, s, height);
}

GKL_CLONES static void invert(const gkl_sparse_cholesky *self, double *entries) {
  const gkl_supernodes *layout = self->layout;
  for (const gkl_supernode *node = layout->nodes + layout->count; node-- > layout->nodes;)
    if (node->width == 1)
      invert_column(self, node);
    else
      invert_block(self, node);
  for (size_t k = 0; k < gkl_entry_count(layout->pattern); k++)
    entries[k] = self->inverse[layout->place[k]];
}

void gkl_invert_sparse(gkl_sparse_cholesky *self, double *entries) { invert(self, entries); }

/* y = L^-1 y, in L's order. */
GKL_CLONES static void forward(const gkl_sparse_cholesky *self, double *y) {
  const gkl_supernodes *layout = self->layout;
  for (const gkl_supernode *node = layout->nodes; node < layout->nodes + layout->count; node++) {
    const double *l = self->lower + node->at;
    double *own = y + node->first;
    for (int j = 0; j < node->width; j++, l += node->height) {
      if (own[j] == 0) continue;
      const double found = own[j] /= l[j];
#pragma omp simd
      for (int i = j + 1; i < node->width; i++) own[i] -= found * l[i];
      for (int i = node->width; i < node->height; i++)
        y[node->below[i - node->width]] -= found * l[i];
    }
  }
}

GKL_CLONES static void backward(const gkl_sparse_cholesky *self, double *y) {
  const gkl_supernodes *layout = self->layout;
  for (const gkl_supernode *node = layout->nodes + layout->count; node-- > layout->nodes;) {
    double *own = y + node->first;
    for (int j = node->width; j-- > 0;) {
      const double *l = self->lower + node->at + (size_t)j * (size_t)node->height;
      double sum =
          node->width > 1 ? gkl_dot((size_t)(node->width - j - 1), l + j + 1, own + j + 1) : 0;
      for (int i = node->width; i < node->height; i++)
        sum += l[i] * y[node->below[i - node->width]];
      own[j] = (own[j] - sum) / l[j];
    }
  }
}

static void in_order(const gkl_sparse_cholesky *self,
                     void (*solve)(const gkl_sparse_cholesky *, double *), double *x) {
  const int *rank = self->layout->rank;
  const size_t size = self->layout->pattern->size;
  for (size_t j = 0; j < size; j++) self->vector[rank[j]] = x[j];
  solve(self, self->vector);
  for (size_t j = 0; j < size; j++) x[j] = self->vector[rank[j]];
}

void gkl_sparse_forward(const gkl_sparse_cholesky *self, double *x) { in_order(self, forward, x); }
void gkl_sparse_backward(const gkl_sparse_cholesky *self, double *x) {
  in_order(self, backward, x);
}

/* From the selected inverse. NaN unless the first index's column has all the others, in which case
 * each later one's does too. */
static double selected_quadratic(const gkl_sparse_cholesky *self, size_t count,
                                 const gkl_nonzero *x) {
  double total = 0;
  for (size_t b = 0; b < count; b++) {
    const gkl_supernode *node = self->layout->nodes + self->layout->owner[x[b].index];
    const int own = x[b].index - node->first;
    const double *column = self->inverse + node->at + (size_t)own * (size_t)node->height;
    double sum = 0;
    for (size_t a = b + 1; a < count; a++) {
      const int position = gkl_position_in(node, x[a].index);
      if (position < 0) return NAN;
      sum += column[position] * x[a].value;
    }
    total += x[b].value * (column[own] * x[b].value + 2 * sum);
  }
  return total;
}

/* One step of forward substitution, from x to the shorter `rest`. Returns its length. */
static size_t substitute(const gkl_sparse_cholesky *self, size_t count, const gkl_nonzero *x,
                         gkl_nonzero *rest, double *found) {
  const gkl_supernode *node = self->layout->nodes + self->layout->owner[x->index];
  const int own = x->index - node->first;
  const double *l = self->lower + node->at + (size_t)own * (size_t)node->height;
  size_t length = 0, k = 1;
  *found = x->value / l[own];
  for (int i = own + 1; i < node->height; i++) {
    const int row = i < node->width ? node->first + i : node->below[i - node->width];
    while (k < count && x[k].index < row) rest[length++] = x[k++];
    const double given = k < count && x[k].index == row ? x[k++].value : 0;
    rest[length++] = (gkl_nonzero){row, given - *found * l[i]};
  }
  while (k < count) rest[length++] = x[k++];
  return length;
}

/* Substitutes only until the selected inverse has all the pairs that are left. */
double gkl_sparse_quadratic(const gkl_sparse_cholesky *self, size_t count, gkl_nonzero *x) {
  const gkl_supernodes *layout = self->layout;
  const size_t size = layout->pattern->size;
  if (count * count > 2 * layout->value_count) {
    memset(self->vector, 0, size * sizeof(double));
    for (size_t k = 0; k < count; k++) self->vector[layout->rank[x[k].index]] = x[k].value;
    forward(self, self->vector);
    return gkl_dot(size, self->vector, self->vector);
  }
  for (size_t k = 0, at; k < count; k++) {
    const gkl_nonzero next = {layout->rank[x[k].index], x[k].value};
    for (at = k; at > 0 && x[at - 1].index > next.index; at--) x[at] = x[at - 1];
    x[at] = next;
  }
  gkl_nonzero *const halves[] = {x, x + size};
  double total = 0, found;
  for (size_t step = 0; count > 0; step++) {
    const double left = selected_quadratic(self, count, halves[step % 2]);
    if (!isnan(left)) return total + left;
    count = substitute(self, count, halves[step % 2], halves[1 - step % 2], &found);
    total += found * found;
  }
  return total;
}
