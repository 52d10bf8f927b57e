/* Quantiles of a new count, by adding up the probabilities of 0, 1, 2 and so on. */
#ifndef GKL_PREDICT_COUNT_SUMS_H
#define GKL_PREDICT_COUNT_SUMS_H

#include "posterior/marginals.h"

enum { GKL_COUNT_LANES = 8, GKL_LONGEST_SUM = 3000, GKL_MOST_POINTS = 128 };

/* Points and weights for an expectation under N(0, 1). */
typedef struct {
  size_t count;
  double point[GKL_MOST_POINTS], weight[GKL_MOST_POINTS];
} gkl_normal_rule;

/* Rows that share a rule, side by side in vector lanes. */
typedef struct {
  size_t row[GKL_COUNT_LANES];
  double trials[GKL_COUNT_LANES];
  double top[GKL_COUNT_LANES]; /* the probability at `upper`, where the sum stops */
  double lower[GKL_COUNT_LANES], upper[GKL_COUNT_LANES]; /* `upper` is NaN if it was out of reach */
} gkl_count_lanes;

/* `room` holds 3 GKL_COUNT_LANES numbers for each point and node. */
void gkl_sum_counts(const gkl_marginals *marginals, const gkl_normal_rule *rule, double tail,
                    double *room, gkl_count_lanes *lanes);

#endif
