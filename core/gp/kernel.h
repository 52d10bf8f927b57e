/* Kernels: sums and products of a few kinds, each on some of the inputs. */
#ifndef GKL_GP_KERNEL_H
#define GKL_GP_KERNEL_H

#include "base/context.h"

#define GKL_KERNEL_NAMES "se matern periodic linear sum product"
typedef enum {
  GKL_KERNEL_SE,
  GKL_KERNEL_MATERN,
  GKL_KERNEL_PERIODIC,
  GKL_KERNEL_LINEAR,
  GKL_KERNEL_SUM,
  GKL_KERNEL_PRODUCT
} gkl_kernel_kind;

enum { GKL_MOST_TERMS = 64, GKL_KERNEL_CHUNK = 256 };

typedef struct gkl_kernel_term gkl_kernel_term;
struct gkl_kernel_term {
  gkl_kernel_kind kind;
  /* Its hyperparameters: the sds from `first`, the lengthscales, and any period, up to `end`. */
  size_t first, lengths_at, period_at, end;
  size_t part_count;
  gkl_kernel_term *parts[GKL_MOST_TERMS];
  size_t input_count, *inputs;
  bool has_columns;
  double nu;
  const double *centre; /* a linear kernel's, per input; NULL until it is chosen */
  size_t waves_at;      /* a periodic kernel's first column of waves */
};

typedef struct {
  gkl_kernel_term *root, *leaves[GKL_MOST_TERMS];
  size_t leaf_count, term_count, wave_count;
  size_t count;    /* of the hyperparameters */
  double *values;  /* NaN until they are learned */
  double constant; /* added to every covariance: the variance of a mean that is integrated out */
} gkl_kernel;

typedef enum { GKL_ROLE_SD, GKL_ROLE_LENGTHSCALE, GKL_ROLE_PERIOD } gkl_kernel_role;
gkl_kernel_role gkl_role_of(const gkl_kernel *kernel, size_t k);

typedef struct {
  size_t count, stride;
  const double *x; /* by columns, `stride` apart */
  double *waves;   /* the cosines and sines of the periodic kernels' phases */
} gkl_points;

gkl_points gkl_new_points(gkl_context *context, const gkl_kernel *kernel, const double *x,
                          size_t count, size_t stride);
/* Brings the waves up to date with the periods. */
void gkl_place_points(const gkl_kernel *kernel, const gkl_points *points);

/* Between up to GKL_KERNEL_CHUNK points of `a` from `first`, and point j of `b`. Unless it is NULL,
 * `slopes` gets a chunk of derivatives for the logarithm of each hyperparameter. */
void gkl_kernel_chunk(const gkl_kernel *kernel, const gkl_points *a, size_t first, size_t count,
                      const gkl_points *b, size_t j, double *value, double *slopes);
/* The matrix between two sets of points; only its lower triangle if a == b. */
void gkl_kernel_matrix(const gkl_kernel *kernel, const gkl_points *a, const gkl_points *b,
                       double *matrix);
void gkl_kernel_diagonal(const gkl_kernel *kernel, const gkl_points *points, double *variance);

#endif
