/* The coefficients of a model with several linear predictors.
 *
 * First come those of the mean's columns. An ordinal model has its thresholds in place of their
 * intercept, and a multinomial one has them all once for each category but the first. Those of the
 * extra zeros and of the spread follow. Each part that has an intercept is centred on its own. */
#ifndef GKL_MODEL_LAYOUT_H
#define GKL_MODEL_LAYOUT_H

#include "base/context.h"

#define GKL_PART_NAMES "mean zi disp"
typedef enum { GKL_MEAN_PART, GKL_ZERO_PART, GKL_SPREAD_PART, GKL_PART_COUNT } gkl_part_kind;

typedef struct {
  size_t columns; /* of its design, any intercept included; 0 if the model has no such part */
  bool adds_intercept, has_offset;
  const double *centre; /* of the columns; NULL if there is no intercept */
} gkl_part;

typedef struct gkl_layout {
  size_t categories; /* 0 unless the response is one of these */
  const char *const *labels;
  bool is_ordinal;
  gkl_part part[GKL_PART_COUNT];
  double usual_spread; /* near that of the rows, if it has a predictor */
} gkl_layout;

/* How many times the mean's columns have coefficients. */
size_t gkl_mean_copies(const gkl_layout *layout);
/* The first coefficient of a part. GKL_PART_COUNT gives the number of them all. */
size_t gkl_part_start(const gkl_layout *layout, gkl_part_kind kind);

/* The intercepts and thresholds that users see are those at 0, not at the columns' means. */
size_t gkl_intercept_count(const gkl_layout *layout);
typedef struct {
  size_t index, first, count; /* it is w[index] + sign centre' w[first...] */
  double sign;
  const double *centre;
} gkl_intercept;
gkl_intercept gkl_intercept_at(const gkl_layout *layout, size_t k);

#endif
