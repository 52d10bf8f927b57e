/* The standard normal's density, tails and their inverse, free of branches. */
#ifndef GKL_SPECIAL_NORMAL_H
#define GKL_SPECIAL_NORMAL_H

#include "special/extremes.h"

#define GKL_SQRT_2PI 2.5066282746310005024

GKL_INLINE double gkl_normal_pdf(double x) {
  return GKL_INV_SQRT_2PI * gkl_exp_subnormal(-0.5 * x * x);
}

/* For x >= 0, N_k is the integral of t^k / k! exp(-x t - t^2 / 2) over t > 0. N_0 is the Mills
 * ratio, and k! N_k / N_0 is the k-th moment of Z - x given Z > x. */
typedef struct {
  double n0, n1, n2, n3, n4;
} gkl_tail_terms;

/* Past this point N_k = x^-(k + 1) to rounding. */
#define GKL_TAIL_LIMIT 1e9

/* The N_k times one common factor, for x up to GKL_TAIL_LIMIT. A rational function (from
 * fit_rational.py) gives N_4 / N_3, and N_(k-1) = x N_k + (k + 1) N_(k+1) adds only positive
 * terms. The factor is x n0 + n1. */
GKL_INLINE gkl_tail_terms gkl_tail_terms_at(double x) {
  static const double top[] = {0.46999280149331263,    0.49218620676119545,   0.2675583099216287,
                               0.09685233938580431,    0.025526848660008504,  0.005084594897966482,
                               0.0007731456375440504,  8.87025611099095e-05,  7.384872321894976e-06,
                               4.0716812900004537e-07, 1.1550059919480567e-08};
  static const double bottom[] = {1.0,
                                  1.2949416906074316,
                                  0.8557741774257951,
                                  0.3747994664422932,
                                  0.11977306268353524,
                                  0.029175534421371625,
                                  0.005515892673923185,
                                  0.0008097234971827635,
                                  9.073840175617848e-05,
                                  7.4426226214875525e-06,
                                  4.0716812900005246e-07,
                                  1.1550059919480565e-08};
  const double n4 = gkl_polynomial(top, 10, x), n3 = gkl_polynomial(bottom, 11, x);
  const double n2 = x * n3 + 4 * n4, n1 = x * n2 + 3 * n3;
  return (gkl_tail_terms){x * n1 + 2 * n2, n1, n2, n3, n4};
}

/* gkl_mills, in fewer steps, for x up to GKL_TAIL_LIMIT. */
GKL_INLINE double gkl_near_mills(double x) {
  const gkl_tail_terms t = gkl_tail_terms_at(x);
  return t.n0 / (x * t.n0 + t.n1);
}

/* The Mills ratio Phi(-x) / phi(x), for x in [0, Inf]. */
GKL_INLINE double gkl_mills(double x) {
  const gkl_tail_terms t = gkl_tail_terms_at(gkl_min(GKL_TAIL_LIMIT, x));
  const double shrink = x > GKL_TAIL_LIMIT ? 1e-120 : 1; /* keeps x n0 finite */
  return t.n0 * shrink / (x * (t.n0 * shrink) + t.n1 * shrink);
}

/* Phi(-|x|). */
GKL_INLINE double gkl_normal_tail(double x) { return gkl_normal_pdf(x) * gkl_mills(fabs(x)); }

GKL_INLINE double gkl_normal_cdf(double x) {
  const double tail = gkl_normal_tail(x);
  return (x > 0 ? 1 : 0) - (x > 0 ? 1 : -1) * tail;
}

/* The z >= 0 at which 2 Phi(-z) = exp(-y), for y from 0 to GKL_DEVIATE_LIMIT. */
#define GKL_DEVIATE_LIMIT 800.0
GKL_INLINE double gkl_deviate(double y) {
  static const double top[] = {1.2533141373155001,   9.171615890063164,     27.055656315231477,
                               41.74499327973101,    36.82090605226071,     19.233959143344094,
                               5.989508943429946,    1.0772267682539698,    0.10449800688213946,
                               0.004931725314426582, 9.620657304624241e-05, 5.470260874869301e-07};
  static const double bottom[] = {1.0,
                                  8.317890716295608,
                                  28.691316954746497,
                                  53.663274443804326,
                                  59.97475736827416,
                                  41.78778177569935,
                                  18.413178888998242,
                                  5.077015291344917,
                                  0.8407963543786724,
                                  0.07751492855006488,
                                  0.00355637084684836,
                                  6.841570105050084e-05,
                                  3.868051808557055e-07};
  const double r = sqrt(1 + y) - 1;
  return y * (gkl_polynomial(top, 11, r) / gkl_polynomial(bottom, 12, r));
}

/* The same past that limit: one Newton step on the tail's asymptotic series, in h = z^2 / 2. */
GKL_INLINE double gkl_far_deviate(double y) {
  static const double twice_log_mills[] = {-2, 5, -74.0 / 3, 176.5}; /* of z mills(z), in z^-2 */
  const double target = y - 0.57236494292470008707;                  /* log sqrt(pi) */
  const double h = target - 0.5 * log(target), v = 0.5 / h;
  const double miss = (h - target) + 0.5 * (log(h) - v * gkl_polynomial(twice_log_mills, 3, v));
  return 2 * sqrt(0.5 * (h - miss / (1 + v - 2 * v * v)));
}

/* One end of an interval under the curve exp(-slope t - (ratio t)^2 / 2): the curve's height
 * there, and its area from there away from its peak. For the standard normal, slope = z. */
typedef struct {
  double slope, height, tail;
} gkl_edge;

/* Across a narrow interval the tails nearly cancel, and the curve hardly changes. */
GKL_INLINE int gkl_is_narrow(double slope, double ratio, double width) {
  return width * (ratio + fabs(slope)) < 0.08;
}

/* One end's share of the two-point Hermite rule, which uses three derivatives. */
GKL_INLINE double gkl_hermite_share(double fall, double curvature) {
  const double square = fall * fall;
  return 0.5 + (square - curvature) * (1.0 / 84) -
         fall * (3.0 / 28 + (square - 3 * curvature) * (1.0 / 1680));
}

/* The area between two edges that are `width` apart. `whole` is the area under the entire curve. */
GKL_INLINE double gkl_area_between(gkl_edge left, gkl_edge right, double width, double ratio,
                                   double whole) {
  const double curvature = (ratio * width) * (ratio * width);
  const double narrow = width * (left.height * gkl_hermite_share(left.slope * width, curvature) +
                                 right.height * gkl_hermite_share(-right.slope * width, curvature));
  const double from = copysign(left.tail, left.slope), to = copysign(right.tail, right.slope);
  const double peak = copysign(0.5 * whole, right.slope) - copysign(0.5 * whole, left.slope);
  return gkl_is_narrow(left.slope, ratio, width) ? narrow : peak + (from - to);
}

GKL_INLINE gkl_edge gkl_normal_edge(double z) {
  const double height = gkl_normal_pdf(z);
  return (gkl_edge){z, height, height * gkl_mills(fabs(z))};
}

#endif
