/* The pattern of a sparse symmetric matrix whose last rows and columns, its border, are dense. */
#ifndef GKL_LINALG_PATTERN_H
#define GKL_LINALG_PATTERN_H

#include "base/context.h"

/* The lower triangle, by columns. Each has its diagonal first, rising rows, and all the rows of the
 * border that lie in the triangle. */
typedef struct {
  size_t size, border;
  const size_t *start;
  const int *row;
} gkl_pattern;

enum { GKL_LONGEST_RUN = 8 };

/* Sets of columns outside the border, each rising. Any two of a set meet in an entry.
 *
 * A set is cut into runs of consecutive columns, as a spline's rows have. A run's entries in an
 * earlier column are consecutive too, so one place serves them all. */
typedef struct {
  size_t count;
  const size_t *start;
  const int *member;
  const unsigned char *run; /* at the first member of each run, its length */
  /* From pair_start[set], for each run: its first places in the columns of all earlier members. */
  const size_t *pair_start;
  const int *pair;
} gkl_cliques;

/* The least pattern that has the cliques. It also fills in their runs and pairs. */
gkl_pattern gkl_pattern_of(gkl_context *context, size_t size, size_t border, gkl_cliques *cliques);

static inline size_t gkl_entry_count(const gkl_pattern *pattern) {
  return pattern->start[pattern->size];
}
/* The place of an entry that the pattern has, in either triangle. */
size_t gkl_pattern_place(const gkl_pattern *pattern, size_t i, size_t j);
/* y += alpha A x, and tr(A B), for matrices with this pattern. */
void gkl_pattern_apply(const gkl_pattern *pattern, double alpha, const double *a, const double *x,
                       double *y);
double gkl_pattern_trace(const gkl_pattern *pattern, const double *a, const double *b);

/* `count` integers, each set to `value`; and `count` sizes of 0. */
int *gkl_filled_ints(gkl_context *context, size_t count, int value);
size_t *gkl_zero_sizes(gkl_context *context, size_t count);

#endif
