/* Whether the prior and the data of a fit may be in conflict, and the scan of the spread if so. */
#ifndef GKL_HYPER_CONFLICT_H
#define GKL_HYPER_CONFLICT_H

#include "hyper/fitter.h"

typedef struct {
  bool is_strained;        /* the mean is far out in the prior */
  bool may_be_trapped;     /* a Student prior is not outweighed by the data */
  bool may_fall, may_rise; /* an unknown spread may have a mode below the peak, or above */
  double share; /* of the posterior precision that is the prior's, summed over directions */
} gkl_conflict;

/* From the peak's fit alone, with no pass over the rows. */
gkl_conflict gkl_judge_conflict(gkl_context *context, const gkl_model *model,
                                const gkl_joint_peak *peak);

enum { GKL_MOST_SCANNED = 8 };

/* Follows the slope of the density of t on either side of a peak, and writes a start near each
 * other mode. Returns their number. */
size_t gkl_scan_spread(gkl_fitter *fitter, gkl_conflict conflict, double peak, double *starts);

#endif
