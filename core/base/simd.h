/* Vector code from one source: mark a function GKL_CLONES, its loops `#pragma omp simd`, and what
 * they call GKL_INLINE. Include this header in place of <math.h>. */
#ifndef GKL_BASE_SIMD_H
#define GKL_BASE_SIMD_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#define GKL_INLINE static inline __attribute__((always_inline))

/* One copy per instruction set, chosen when the library loads. Use it on static functions only:
 * GCC exports any other from the library, whatever its visibility.
 * Defining GKL_NO_AVX512 shows how a CPU without those instructions performs. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#ifdef GKL_NO_AVX512
#define GKL_CLONES __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define GKL_CLONES __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#endif
#elif defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define GKL_CLONES __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define GKL_CLONES
#endif

#ifdef GKL_HAVE_LIBMVEC
#pragma omp declare simd notinbranch
double exp(double) __attribute__((const));
#pragma omp declare simd notinbranch
double log(double) __attribute__((const));
#pragma omp declare simd notinbranch
double log1p(double) __attribute__((const));
#pragma omp declare simd notinbranch
double expm1(double) __attribute__((const));
#pragma omp declare simd notinbranch
double erfc(double) __attribute__((const));
#endif

#define GKL_LOG_SQRT_2PI 0.91893853320467274178
#define GKL_INV_SQRT_2PI 0.39894228040143267794

/* Unlike fmin and fmax, these compile to one vector instruction. A NaN on either side gives b. */
GKL_INLINE double gkl_min(double a, double b) { return a < b ? a : b; }
GKL_INLINE double gkl_max(double a, double b) { return a > b ? a : b; }

/* gkl_dot and gkl_axpy, for vectors so short that a call would cost more than the work. */
GKL_INLINE double gkl_short_dot(size_t count, const double *x, const double *y) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < count; i++) sum += x[i] * y[i];
  return sum;
}

GKL_INLINE void gkl_short_axpy(size_t count, double alpha, const double *x, double *y) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) y[i] += alpha * x[i];
}

#endif
