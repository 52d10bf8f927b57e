/* The posterior of a normal prior and a normal likelihood, for the batch functions that start from
 * it. */
#ifndef GKL_CLOSED_POSTERIOR_H
#define GKL_CLOSED_POSTERIOR_H

#include "closed/cut.h"

/* The sharper of the two normals, and the correction that the other makes to it. Keeping these
 * apart preserves a correction that is below rounding. */
typedef struct {
  double centre, correction; /* mean = centre + correction */
  double sharp, loss;        /* sd = sharp - loss */
  double sd;
  double prior_root, lik_root; /* sd / prior_sd and sd / lik_sd: the roots of the two weights */
} gkl_product_normal;

/* `in` holds prior_mean, prior_sd, lik_mean and lik_sd. */
GKL_INLINE gkl_product_normal gkl_multiply_normals(const double *const *in, size_t i) {
  const double prior_mean = in[0][i], prior_sd = in[1][i], lik_mean = in[2][i], lik_sd = in[3][i];
  const double sharp = gkl_min(prior_sd, lik_sd), q = sharp / gkl_max(prior_sd, lik_sd);
  const double h = sqrt(1 + q * q), per_both = 1 / (h * (1 + h));
  const double major = per_both * (1 + h), minor = q * major;
  const double centre = prior_sd < lik_sd ? prior_mean : lik_mean;
  const double other = prior_sd < lik_sd ? lik_mean : prior_mean;
  const double loss = sharp * q * q * per_both;
  return (gkl_product_normal){centre,
                              (other * 0.5 - centre * 0.5) * minor * (2 * minor),
                              sharp,
                              loss,
                              sharp - loss,
                              prior_sd < lik_sd ? major : minor,
                              prior_sd < lik_sd ? minor : major};
}

/* A point x is (x - origin) - correction from the mode, which is the mean if nothing is cut. */
typedef struct {
  gkl_reals origin, correction;
  gkl_reals per_base, stretch; /* 1 / unit, in two factors */
  gkl_cut cut;                 /* if nothing is cut, only `sd` is set */
} gkl_conjugate;

/* `in` holds the four parameters, then the bounds. */
void gkl_describe_conjugate(gkl_conjugate *posterior, const gkl_batch *batch,
                            const double *const *in);

GKL_INLINE double gkl_conjugate_z(const gkl_conjugate *posterior, size_t i, double x) {
  return ((x - posterior->origin[i]) - posterior->correction[i]) * posterior->per_base[i];
}

/* The rest is for cut posteriors. */
GKL_INLINE double gkl_conjugate_u(const gkl_conjugate *posterior, size_t i, double x) {
  return gkl_conjugate_z(posterior, i, x) * posterior->stretch[i];
}

GKL_INLINE double gkl_conjugate_units(const gkl_conjugate *posterior, size_t i, double distance) {
  return distance * posterior->per_base[i] * posterior->stretch[i];
}

/* A smaller ratio changes no tail area by more than rounding. */
GKL_INLINE double gkl_sd_in_units(double ratio) { return 1 / gkl_max(ratio, 1 / GKL_TAIL_LIMIT); }

/* `sd` is in units. */
GKL_INLINE gkl_edge gkl_cut_edge(double slope, double height, double sd) {
  return (gkl_edge){slope, height, height * sd * gkl_mills(fabs(slope) * sd)};
}

/* The area over the `span` units beyond u, to the right (side 1) or the left (side -1), with the
 * height at u taken as 1. If it holds the peak, u must be within a few units of it. */
GKL_INLINE double gkl_area_beyond(const gkl_cut *cut, size_t i, double u, double side,
                                  double span) {
  const double ratio = cut->ratio[i], curvature = ratio * ratio, sd = gkl_sd_in_units(ratio);
  const double slope = gkl_min(side * (cut->slope[i] + gkl_scale(curvature, u)), 1e200);
  const double width = gkl_min(span, 1e100);
  const double fall = width * (slope + 0.5 * curvature * width);
  const double whole =
      sd * GKL_SQRT_2PI * gkl_exp_finite(gkl_min(-gkl_cut_exponent(cut, i, u), 50));
  return gkl_area_between(gkl_cut_edge(slope, 1, sd),
                          gkl_cut_edge(slope + curvature * width, gkl_exp_subnormal(-fall), sd),
                          width, ratio, whole);
}

#endif
