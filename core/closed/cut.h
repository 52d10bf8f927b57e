/* A normal distribution cut to a range, described so that nothing cancels or overflows.
 *
 * The mode is the point of the range nearest the mean, where the density peaks. The unit is the
 * distribution's own scale: the sd near the mean, sd^2 / distance in a tail, and half the width of
 * a narrow range. At u units from the mode the density is
 *
 *     exp(-slope u - (ratio u)^2 / 2) / (mass unit),      ratio = unit / sd,
 *
 * with slope and ratio at most about 1, and mass and the moments of u of the order of 1. */
#ifndef GKL_CLOSED_CUT_H
#define GKL_CLOSED_CUT_H

#include "closed/batch.h"

typedef struct {
  /* Given: lower - mean, upper - mean, upper - lower, and the sd, which is Inf if flat. */
  gkl_reals below, above, width, sd;
  /* unit = base^2 / reach, in factors because it can underflow. */
  gkl_reals base, reach, unit;
  gkl_reals slope, ratio, mass;
  gkl_reals mean, variance, third, fourth; /* of u; the last three are central */
} gkl_cut;

/* For the mean centre + correction, where `correction` is below the rounding of `centre`. */
GKL_INLINE void gkl_place_cut(gkl_cut *cut, size_t i, double lower, double upper, double centre,
                              double correction, double sd) {
  cut->below[i] = (lower - centre) - correction;
  cut->above[i] = (upper - centre) - correction;
  cut->width[i] = upper - lower;
  cut->sd[i] = sd;
}

/* Fills in all that is not given. */
void gkl_describe_cut(gkl_cut *cut, size_t count);

/* mode - mean. */
GKL_INLINE double gkl_cut_offset(const gkl_cut *cut, size_t i) {
  return gkl_clamp(0, cut->below[i], cut->above[i]);
}

/* lower - mode and upper - mode. */
GKL_INLINE double gkl_cut_start(const gkl_cut *cut, size_t i) {
  const double width = cut->width[i], inside = gkl_min(cut->below[i], 0);
  return cut->above[i] < 0 ? -width : inside;
}
GKL_INLINE double gkl_cut_end(const gkl_cut *cut, size_t i) {
  const double width = cut->width[i], inside = gkl_max(cut->above[i], 0);
  return cut->below[i] > 0 ? width : inside;
}

GKL_INLINE double gkl_cut_units(const gkl_cut *cut, size_t i, double distance) {
  const double per_base = 1 / cut->base[i];
  return gkl_scale(distance * per_base, cut->reach[i] * per_base);
}

/* The logarithm of the density at u, over that at the mode. */
GKL_INLINE double gkl_cut_exponent(const gkl_cut *cut, size_t i, double u) {
  const double z = gkl_scale(cut->ratio[i], u);
  return -gkl_scale(cut->slope[i], u) - 0.5 * z * z;
}

/* Its mean. */
GKL_INLINE double gkl_cut_mean_exponent(const gkl_cut *cut, size_t i) {
  const double mean = cut->mean[i], ratio = cut->ratio[i];
  return -cut->slope[i] * mean - 0.5 * ratio * ratio * (mean * mean + cut->variance[i]);
}

/* log(length / (mass unit)). */
GKL_INLINE double gkl_cut_log_peak(const gkl_cut *cut, size_t i, double length) {
  return gkl_log_quotient(length, cut->base[i] * cut->mass[i]) +
         gkl_log_quotient(cut->reach[i], cut->base[i]);
}

#endif
