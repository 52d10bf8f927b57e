/* The symbolic analysis of a sparse Cholesky factor L: an ordering, and the places of its entries.
 *
 * A supernode is a run of columns that is stored as one dense block: a square for its own rows, and
 * under that the rows below, which all its columns share. */
#ifndef GKL_LINALG_SUPERNODES_H
#define GKL_LINALG_SUPERNODES_H

#include "linalg/pattern.h"

typedef struct {
  int first, width, height;
  const int *below; /* height - width rising rows */
  /* For each later supernode that owns some of them: where in it lie the rows from its first on. */
  const int *map;
  size_t at; /* of its block among L's values */
} gkl_supernode;

typedef struct {
  const gkl_pattern *pattern;
  size_t count, value_count;
  size_t work_count;  /* the doubles of scratch that the numerical routines need */
  double nanoseconds; /* of a factorisation, roughly */
  const gkl_supernode *nodes;
  const int *rank;     /* of each of the pattern's columns in L; the border stays last */
  const int *owner;    /* the supernode of each column of L */
  const size_t *place; /* of each of the pattern's entries among L's values */
} gkl_supernodes;

/* NULL if a factorisation would take more than that many nanoseconds. Refuses a factor that would
 * not fit in memory. */
const gkl_supernodes *gkl_analyse(gkl_context *context, const gkl_pattern *pattern,
                                  double most_nanoseconds);

/* The position of a row in a supernode's block, or -1 if it has none. The row is not before it. */
static inline int gkl_position_in(const gkl_supernode *node, int row) {
  if (row < node->first + node->width) return row - node->first;
  int count = node->height - node->width, low = 0;
  if (count == 0) return -1;
  /* The last rows are often a run without gaps. */
  const int guess = count - 1 - (node->below[count - 1] - row);
  if (guess >= 0 && guess < count && node->below[guess] == row) return node->width + guess;
  for (; count > 1; count -= count / 2) low += node->below[low + count / 2] <= row ? count / 2 : 0;
  return node->below[low] == row ? node->width + low : -1;
}

#endif
