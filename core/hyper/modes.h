/* The search for modes that a fit from the usual start has missed. */
#ifndef GKL_HYPER_MODES_H
#define GKL_HYPER_MODES_H

#include "hyper/fitter.h"
#include "hyper/integral.h"

/* `integral` is the one about the first peak. Returns the peaks that matter, or none if that
 * integral stands. A log-concave model whose data outweigh its prior is not fitted again. */
gkl_peaks gkl_find_peaks(gkl_fitter *fitter, gkl_joint_peak first, const gkl_integral *integral);

#endif
