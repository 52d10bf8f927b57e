/* The standard normal's density and tails, free of branches so that they vectorise. */
#ifndef GKL_SPECIAL_NORMAL_H
#define GKL_SPECIAL_NORMAL_H

#include "base/simd.h"

/* c[0] + c[1] x + ..., for a degree known at compile time. */
GKL_INLINE double gkl_polynomial(const double *c, int degree, double x) {
  double sum = c[degree];
#pragma GCC unroll 24
  for (int k = degree - 1; k >= 0; k--) sum = sum * x + c[k];
  return sum;
}

/* exp(x), at full speed where it underflows: libmvec takes such lanes one at a time. */
GKL_INLINE double gkl_exp(double x) {
  const double lift = x < -700 ? 64 : 0, drop = x < -700 ? 1.6038108905486378e-28 : 1;
  return exp(gkl_max(-700, x + lift)) * drop;
}

GKL_INLINE double gkl_normal_pdf(double x) { return GKL_INV_SQRT_2PI * gkl_exp(-0.5 * x * x); }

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

/* The Mills ratio Phi(-x) / phi(x), for x in [0, Inf]. */
GKL_INLINE double gkl_mills(double x) {
  const gkl_tail_terms t = gkl_tail_terms_at(gkl_min(GKL_TAIL_LIMIT, x));
  const double shrink = x > GKL_TAIL_LIMIT ? 1e-120 : 1; /* keeps x n0 finite */
  return t.n0 * shrink / (x * (t.n0 * shrink) + t.n1 * shrink);
}

/* 1 / gkl_mills(x) - x without cancellation, for x in [0, Inf]: the mean of Z - x given Z > x. */
GKL_INLINE double gkl_mills_excess(double x) {
  const gkl_tail_terms t = gkl_tail_terms_at(gkl_min(GKL_TAIL_LIMIT, x));
  const double shrink = x > GKL_TAIL_LIMIT ? 1e-120 : 1;
  return t.n1 * shrink / (x * (t.n1 * shrink) + 2 * t.n2 * shrink);
}

/* Phi(-|x|). */
GKL_INLINE double gkl_normal_tail(double x) { return gkl_normal_pdf(x) * gkl_mills(fabs(x)); }

GKL_INLINE double gkl_normal_cdf(double x) {
  const double tail = gkl_normal_tail(x);
  return (x > 0 ? 1 : 0) - (x > 0 ? 1 : -1) * tail;
}

#endif
