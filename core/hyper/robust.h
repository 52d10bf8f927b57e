/* Starts for rows that are not log-concave, which resist outliers in y and bad leverage points.
 * They are deterministic, and do not depend on how the columns are coded. */
#ifndef GKL_HYPER_ROBUST_H
#define GKL_HYPER_ROBUST_H

#include "hyper/fitter.h"

enum { GKL_MOST_ROBUST_STARTS = 6 };

/* Writes a start for each mode of the block's likelihood that may rival the peak, and returns their
 * number. There are none for a prior, for a log-concave block, or for rows held elsewhere. */
size_t gkl_robust_starts(gkl_context *context, const gkl_model *model, const gkl_block *block,
                         const gkl_joint_peak *peak, gkl_start *starts);

#endif
