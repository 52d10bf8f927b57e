/* A fitted covariance S = F F', as a fit saves it and as prediction and sampling use it.
 * A kind of factor is a struct that starts with gkl_factor. */
#ifndef GKL_FORMS_FACTOR_H
#define GKL_FORMS_FACTOR_H

#include "forms/dual_system.h"
#include "forms/sparse_system.h"
#include "linalg/row_products.h"
#include "linalg/scaled_columns.h"

typedef enum {
  GKL_FULL_FACTOR,
  GKL_STRUCTURED_FACTOR,
  GKL_WIDE_FACTOR,
  GKL_SPARSE_FACTOR
} gkl_factor_kind;

typedef struct gkl_factor gkl_factor;
struct gkl_factor {
  gkl_factor_kind kind;
  size_t size;
  double log_determinant; /* of S */
  /* Z = F Z, for Z of `size` by `count`. */
  void (*multiply)(gkl_context *context, const gkl_factor *factor, size_t count, double *z);
  /* h' S h for each row of the design, in a column for each of `count` factors of one fit. */
  void (*variances)(gkl_context *context, const gkl_factor *const *factors, size_t count,
                    const gkl_design *design, double *variance);
  /* The diagonal of S. */
  void (*diagonal)(const gkl_factor *factor, double *variance);
  /* No structure was imposed on S, so h' S h is the method's own variance for every h. Otherwise it
   * runs low, and cannot give a cavity. */
  bool has_exact_variances;

  /* The sparse factor's alone, for which F is too large to write down. */
  /* Z = S Z. */
  void (*solve)(gkl_context *context, const gkl_factor *factor, size_t count, double *z);
  /* The covariance of the first `count` coefficients. */
  void (*corner)(gkl_context *context, const gkl_factor *factor, size_t count, double *out);
};

/* The constructors keep the arrays that they are given. */

/* `root` is lower triangular, and F is its transpose. */
typedef struct {
  gkl_factor factor;
  const double *root;
} gkl_full_factor;
const gkl_factor *gkl_new_full_factor(gkl_context *context, size_t size, const double *root);

/* F has `rank` dense `columns`, as lanes, whose top square is lower triangular. The others are
 * those of a banded `root`, which is zero before column `rank`. */
typedef struct {
  gkl_factor factor;
  gkl_band band;
  size_t rank;
  const double *root, *columns;
} gkl_structured_factor;
const gkl_factor *gkl_new_structured_factor(gkl_context *context, gkl_band band, const double *root,
                                            size_t rank, const double *columns);

/* Of a model with more columns than rows: see wide.h. */
typedef struct {
  gkl_factor factor;
  gkl_columns columns;     /* G, which all the factors of a fit share */
  const double *curvature; /* of the sites */
  double *root;            /* L */
  const double *variance;  /* the diagonal of S */
  const double *at_rows;   /* the prior and posterior variances of the fit's own rows */
  gkl_dual_system system;
} gkl_wide_factor;
/* From all but its first and last members. */
const gkl_factor *gkl_new_wide_factor(gkl_context *context, gkl_wide_factor parts);

/* What the sparse factors of one fit share. */
typedef struct {
  gkl_sparse_coordinates coordinates;
  const gkl_supernodes *layout; /* NULL if it is to be found when it is needed */
  const double *gram;           /* of the Gaussian data, at the pattern's entries; or NULL */
  size_t varying_count;
  const int *varying; /* the entries to which anything else adds; NULL for all */
} gkl_sparse_shared;

/* It holds the precision, and factors that again for each call that needs more than the diagonal of
 * S and the square of its border. */
typedef struct {
  gkl_factor factor;
  const gkl_sparse_shared *shared;
  double gram_scale;
  const double *added;    /* to the scaled `gram`, at the varying entries */
  const double *variance; /* the diagonal of S */
  const double *border;   /* S at the last entries of the pattern */
} gkl_sparse_factor;
/* From all but its first member. */
const gkl_factor *gkl_new_sparse_factor(gkl_context *context, gkl_sparse_factor parts,
                                        double log_determinant);

#endif
