/* A sum of exponentials that cannot overflow. */
#ifndef GKL_SPECIAL_LOG_SUM_H
#define GKL_SPECIAL_LOG_SUM_H

#include "base/simd.h"

/* It is exp(top) * scaled, and starts as all zeros. */
typedef struct {
  double top, scaled;
} gkl_log_sum;

/* Adds weight * exp(term). */
static inline void gkl_add_exp(gkl_log_sum *sum, double weight, double term) {
  if (term == -INFINITY || weight == 0) return;
  if (sum->scaled == 0)
    *sum = (gkl_log_sum){term, weight};
  else if (term > sum->top)
    *sum = (gkl_log_sum){term, sum->scaled * exp(sum->top - term) + weight};
  else
    sum->scaled += weight * exp(term - sum->top);
}

/* Weights of both signs can leave nothing. */
static inline double gkl_log_of(gkl_log_sum sum) { return sum.top + log(gkl_max(0, sum.scaled)); }

#endif
