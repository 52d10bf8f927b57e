#include "linalg/supernodes.h"

#if __has_include(<suitesparse/amd.h>)
#include <suitesparse/amd.h>
#else
#include <amd.h>
#endif

/* Orders of magnitude, in nanoseconds: a product that is scattered through a map, one in the BLAS,
 * and the calls of the BLAS for one supernode. */
static const double SCATTERED = 0.6, BLOCKED = 0.05, BLAS_CALLS = 800;
/* A form holds the factor and the selected inverse, and merging adds zeros to both. */
static const double DOUBLES_PER_ENTRY = 3;

static double products(double width, double below) {
  return width * (width * width / 6 + (width + below) * below / 2 + 1);
}

static double blocked_cost(double width, double below) {
  return BLAS_CALLS + BLOCKED * products(width, below) + SCATTERED * below * below / 2;
}

static bool is_blocked(int width, int below) {
  return blocked_cost(width, below) < SCATTERED * products(width, below);
}

static double cost(int width, int below) {
  return is_blocked(width, below) ? blocked_cost(width, below) : SCATTERED * products(width, below);
}

/* The approximate minimum degree ordering, with the border last. False if it is too costly. */
static bool find_order(gkl_context *context, const gkl_pattern *pattern, double most_nanoseconds,
                       int *order) {
  const size_t inner = pattern->size - pattern->border;
  int *start = gkl_filled_ints(context, inner + 1, 0), count = 0;
  int *row = gkl_alloc(context, gkl_entry_count(pattern) - inner * pattern->border, sizeof *row);
  for (size_t j = 0; j < inner; start[++j] = count)
    for (size_t k = pattern->start[j] + 1; k < pattern->start[j + 1] - pattern->border; k++)
      row[count++] = pattern->row[k];
  for (size_t j = 0; j < pattern->size; j++) order[j] = (int)j;
  double info[AMD_INFO] = {0};
  if (count > 0 && amd_order((int)inner, start, row, order, NULL, info) < AMD_OK)
    gkl_fail(context, GKL_TOO_LARGE, "", "There is not enough memory to order the coefficients.");
  if (BLOCKED * info[AMD_NMULTSUBS_LDL] > most_nanoseconds) return false;
  gkl_require_memory(
      context, DOUBLES_PER_ENTRY * (info[AMD_LNZ] + (double)gkl_entry_count(pattern)), "covariance",
      "Its sparse factor fills in, as when two large factors are crossed. Use fewer levels or, "
      "without group terms, `covariance` = \"diagonal\".");
  return true;
}

/* The pattern in the order of elimination, by rows, and its elimination tree. */
typedef struct {
  int size;
  size_t *start;
  int *earlier; /* the columns of each row, without the diagonal */
  int *parent;  /* -1 for a root */
  int *below;   /* how many entries a column of L has under its diagonal */
} tree;

static void list_rows(gkl_context *context, const gkl_pattern *pattern, const int *rank,
                      tree *self) {
  /* Shifted by one, so that filling a row moves its start into place. */
  size_t *start = self->start = gkl_zero_sizes(context, pattern->size + 2);
  self->earlier = gkl_alloc(context, gkl_entry_count(pattern), sizeof(int));
  for (int is_filling = 0; is_filling < 2; is_filling++) {
    for (size_t j = 0; j < pattern->size; j++)
      for (size_t k = pattern->start[j] + 1; k < pattern->start[j + 1]; k++) {
        const int a = rank[j], b = rank[pattern->row[k]], later = a > b ? a : b;
        if (is_filling)
          self->earlier[start[later + 1]++] = a > b ? b : a;
        else
          start[later + 2]++;
      }
    for (size_t i = 0; !is_filling && i < pattern->size; i++) start[i + 2] += start[i + 1];
  }
}

/* Row i of L has the columns on the paths up the tree from those of row i of the matrix. */
static tree grow_tree(gkl_context *context, const gkl_pattern *pattern, const int *rank) {
  tree self = {(int)pattern->size, .parent = gkl_filled_ints(context, pattern->size, -1),
               .below = gkl_filled_ints(context, pattern->size, 0)};
  list_rows(context, pattern, rank, &self);
  int *seen = gkl_filled_ints(context, pattern->size, -1);
  for (int i = 0; i < self.size; i++) {
    seen[i] = i;
    for (size_t k = self.start[i]; k < self.start[i + 1]; k++)
      for (int j = self.earlier[k]; seen[j] != i; j = self.parent[j]) {
        if (self.parent[j] < 0) self.parent[j] = i;
        self.below[j]++;
        seen[j] = i;
      }
  }
  return self;
}

/* Chains of columns with the same rows below are supernodes as they stand. From the root down, each
 * joins its parent's if that saves time in spite of the zeros. Returns the last column of each
 * column's supernode, and leaves the widths at those. */
static int *merge_chains(gkl_context *context, const tree *self, int *width) {
  const size_t size = (size_t)self->size;
  int *heir = gkl_filled_ints(context, size, -1), *top = gkl_alloc(context, size, sizeof *top);
  for (int j = 0; j < self->size; j++) {
    const int parent = self->parent[j];
    width[j] = 1 + (heir[j] < 0 ? 0 : width[heir[j]]);
    if (parent >= 0 && self->below[j] == self->below[parent] + 1) heir[parent] = j;
  }
  for (int j = self->size; j-- > 0;) {
    const int parent = self->parent[j], above = parent < 0 ? j : top[parent];
    top[j] = above;
    if (parent < 0 || heir[parent] == j) continue;
    const int below = self->below[above];
    if (cost(width[above] + width[j], below) <
        cost(width[above], below) + cost(width[j], self->below[j]))
      width[above] += width[j];
    else
      top[j] = j;
  }
  return top;
}

/* Makes each supernode's columns consecutive, and splits those too small for the BLAS into single
 * columns. Returns the new rank of each column, and writes each supernode's parent. */
static int *lay_out(gkl_context *context, const tree *self, gkl_supernodes *result,
                    gkl_supernode *nodes, int *owner, int *parent) {
  const size_t size = (size_t)self->size;
  int *width = gkl_alloc(context, size, sizeof *width),
      *next = gkl_alloc(context, size, sizeof(int));
  const int *top = merge_chains(context, self, width);
  int *rank = gkl_alloc(context, size, sizeof *rank), column = 0, count = 0;
  for (int j = 0; j < self->size; j++) {
    if (top[j] != j) continue;
    const int step = j == self->size - 1 || is_blocked(width[j], self->below[j]) ? width[j] : 1;
    result->nanoseconds += cost(width[j], self->below[j]);
    for (next[j] = column; column < next[j] + width[j]; count++) {
      nodes[count] = (gkl_supernode){column, step, .height = step};
      parent[count] = count + 1;
      for (int k = 0; k < step; k++) owner[column++] = count;
    }
  }
  for (int j = 0; j < self->size; j++) rank[j] = next[top[j]]++;
  for (int j = 0; j < self->size; j++)
    if (top[j] == j)
      parent[owner[rank[j]]] = self->parent[j] < 0 ? -1 : owner[rank[self->parent[j]]];
  result->count = (size_t)count;
  return rank;
}

/* As in grow_tree, on the tree of supernodes. Without `rows`, it only counts. */
static void deal_rows(gkl_context *context, const tree *self, const int *rank, const int *parent,
                      const gkl_supernodes *result, gkl_supernode *nodes, int *rows) {
  int *seen = gkl_filled_ints(context, result->count, -1);
  int *old = gkl_alloc(context, (size_t)self->size, sizeof *old);
  for (int j = 0; j < self->size; j++) old[rank[j]] = j;
  for (int i = 0; i < self->size; i++) {
    seen[result->owner[i]] = i;
    for (size_t k = self->start[old[i]]; k < self->start[old[i] + 1]; k++)
      for (int s = result->owner[rank[self->earlier[k]]]; seen[s] != i; s = parent[s]) {
        if (rows) rows[nodes[s].below - rows + nodes[s].height - nodes[s].width] = i;
        nodes[s].height++;
        seen[s] = i;
      }
  }
}

/* Returns its length. Without `map`, it only counts. */
static size_t write_map(const gkl_supernodes *result, const gkl_supernode *node, int *map) {
  const int count = node->height - node->width;
  size_t length = 0;
  for (int b = 0; b < count; b++) {
    const int target = result->owner[node->below[b]];
    if (b > 0 && target == result->owner[node->below[b - 1]]) continue;
    for (int a = b; map && a < count; a++)
      map[length + (size_t)(a - b)] = gkl_position_in(result->nodes + target, node->below[a]);
    length += (size_t)(count - b);
  }
  return length;
}

static void place_values(gkl_context *context, gkl_supernodes *result, gkl_supernode *nodes) {
  size_t length = 0;
  for (gkl_supernode *node = nodes; node < nodes + result->count; node++) {
    const size_t height = (size_t)node->height, width = (size_t)node->width;
    const size_t work = height + (width > 1 && height > width ? height * height : 0);
    node->at = result->value_count;
    result->value_count += height * width;
    if (work > result->work_count) result->work_count = work;
    length += write_map(result, node, NULL);
  }
  int *map = gkl_alloc(context, length, sizeof *map);
  for (gkl_supernode *node = nodes; node < nodes + result->count; node++) {
    node->map = map;
    map += write_map(result, node, map);
  }
  const gkl_pattern *pattern = result->pattern;
  size_t *place = gkl_alloc(context, gkl_entry_count(pattern), sizeof *place);
  for (size_t j = 0; j < pattern->size; j++)
    for (size_t k = pattern->start[j]; k < pattern->start[j + 1]; k++) {
      const int a = result->rank[j], b = result->rank[pattern->row[k]], column = a < b ? a : b;
      const gkl_supernode *node = nodes + result->owner[column];
      place[k] = node->at + (size_t)(column - node->first) * (size_t)node->height +
                 (size_t)gkl_position_in(node, a < b ? b : a);
    }
  result->place = place;
}

const gkl_supernodes *gkl_analyse(gkl_context *context, const gkl_pattern *pattern,
                                  double most_nanoseconds) {
  const size_t size = pattern->size;
  int *order = gkl_alloc(context, size, sizeof *order),
      *rank = gkl_alloc(context, size, sizeof(int));
  if (!find_order(context, pattern, most_nanoseconds, order)) return NULL;
  for (size_t k = 0; k < size; k++) rank[order[k]] = (int)k;
  const tree columns = grow_tree(context, pattern, rank);

  gkl_supernode *nodes = gkl_alloc(context, size, sizeof *nodes);
  int *owner = gkl_alloc(context, size, sizeof *owner),
      *parent = gkl_alloc(context, size, sizeof(int));
  gkl_supernodes *result = gkl_alloc(context, 1, sizeof *result);
  *result = (gkl_supernodes){pattern, .nodes = nodes, .rank = rank, .owner = owner};
  const int *new_rank = lay_out(context, &columns, result, nodes, owner, parent);
  if (result->nanoseconds > most_nanoseconds) return NULL;
  for (size_t j = 0; j < size; j++) rank[j] = new_rank[rank[j]];

  deal_rows(context, &columns, new_rank, parent, result, nodes, NULL);
  size_t count = 0;
  for (size_t s = 0; s < result->count; s++) count += (size_t)(nodes[s].height - nodes[s].width);
  int *rows = gkl_alloc(context, count, sizeof *rows), *next = rows;
  for (gkl_supernode *node = nodes; node < nodes + result->count; node++) {
    node->below = next;
    next += node->height - node->width;
    node->height = node->width;
  }
  deal_rows(context, &columns, new_rank, parent, result, nodes, rows);
  place_values(context, result, nodes);
  return result;
}
