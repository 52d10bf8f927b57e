/* Adaptive importance sampling of the prior times one class's probability. */
#ifndef GKL_INVERT_SAMPLER_H
#define GKL_INVERT_SAMPLER_H

#include "invert/classifier.h"
#include "invert/tally.h"

typedef struct gkl_sampler gkl_sampler;

/* Scores a first batch, which serves every class and shows how many there are. */
gkl_sampler *gkl_new_sampler(gkl_context *context, const gkl_region *region,
                             gkl_classifier *classifier);

/* Scores rows of data, and returns how many rows that took. Every class then searches around those
 * of them that its proposal would seldom reach. */
size_t gkl_start_from(gkl_sampler *sampler, size_t rows, const double *x);

/* Samples until the tally's worst error is below `tolerance`, using at most `budget` more rows. The
 * tally's weight is 0 if the class was never found. False if rows of data were left unsearched. */
bool gkl_sample_class(gkl_sampler *sampler, size_t class_index, size_t budget, double tolerance,
                      gkl_tally *tally);

/* The log of the prior's mass in the box, on the scale of the tallies' masses. */
gkl_estimate gkl_prior_log_mass(gkl_sampler *sampler, double tolerance, gkl_tally *scratch);

#endif
