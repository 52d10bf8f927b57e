/* Adaptive importance sampling of the prior times one class's probability. */
#ifndef GKL_INVERT_SAMPLER_H
#define GKL_INVERT_SAMPLER_H

#include "invert/classifier.h"
#include "invert/tally.h"

typedef struct gkl_sampler gkl_sampler;

/* Scores a first batch, which serves every class and shows how many there are. */
gkl_sampler *gkl_new_sampler(gkl_context *context, const gkl_region *region,
                             gkl_classifier *classifier);

/* Samples until the tally's worst error is below `tolerance`, using at most `budget` more rows. The
 * tally's weight is 0 if the class was never found. */
void gkl_sample_class(gkl_sampler *sampler, size_t class_index, size_t budget, double tolerance,
                      gkl_tally *tally);

/* The log of the prior's mass in the box, on the scale of the tallies' masses. */
gkl_estimate gkl_prior_log_mass(gkl_sampler *sampler, double tolerance, gkl_tally *scratch);

#endif
