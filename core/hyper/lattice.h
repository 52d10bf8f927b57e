/* The integral over t = log(spread) where one Gaussian is no guide to it: with several modes, or
 * under a prior with heavy tails or a sharp peak. */
#ifndef GKL_HYPER_LATTICE_H
#define GKL_HYPER_LATTICE_H

#include "hyper/fitter.h"
#include "hyper/integral.h"

bool gkl_prior_needs_lattice(gkl_hyperprior prior, const gkl_joint_peak *peak);

/* The nodes are in rising t, and their fits say which peak they came from. With a known spread
 * there is one for each distinct peak. `is_at_peak`: the loop has just climbed to the first. */
gkl_integral gkl_integrate_lattice(gkl_fitter *fitter, const gkl_peaks *peaks, bool is_at_peak);

#endif
