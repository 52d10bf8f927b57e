/* A fitted covariance S = F F', as a fit saves it and as prediction and sampling use it.
 * A kind of factor is a struct that starts with gkl_factor, and a row of the table in factor.c. */
#ifndef GKL_FORMS_FACTOR_H
#define GKL_FORMS_FACTOR_H

#include "linalg/row_products.h"

typedef struct gkl_factor gkl_factor;
struct gkl_factor {
  size_t size;
  double log_determinant; /* of S */
  /* Z = F Z, for Z of `size` by `count`. */
  void (*multiply)(gkl_context *context, const gkl_factor *factor, size_t count, double *z);
  /* h' S h for each row of the design. */
  void (*variances)(gkl_context *context, const gkl_factor *factor, const gkl_design *design,
                    double *variance);
  /* The diagonal of S. */
  void (*diagonal)(const gkl_factor *factor, double *variance);
};

/* Checks the record, which may have been damaged. */
const gkl_factor *gkl_read_factor(gkl_context *context, const gkl_value *record, size_t size);
/* Each item of `factor` in a fit's posterior. Those of the wide form share its `columns`. */
const gkl_factor **gkl_read_factors(gkl_context *context, const gkl_value *posterior, size_t size);
/* h' S h for each row of the design, in a column for each of a posterior's factors. */
void gkl_node_variances(gkl_context *context, const gkl_factor *const *factors, size_t count,
                        const gkl_design *design, double *variance);

/* The kind "full": `root` is lower triangular, and F is its transpose. The caller fills it. */
const gkl_value *gkl_full_factor_record(gkl_context *context, size_t size, double **root);
const gkl_factor *gkl_read_full_factor(gkl_context *context, const gkl_value *record, size_t size);
/* gkl_node_variances in one sweep, if the factors are full and so small that loading a row costs as
 * much as its product. False otherwise. */
bool gkl_full_variances(gkl_context *context, const gkl_factor *const *factors, size_t count,
                        const gkl_design *design, double *variance);

/* The kind "structured": `rank` dense columns, as lanes, and then those of a banded `root`. */
const gkl_value *gkl_structured_factor_record(gkl_context *context, gkl_band band,
                                              const double *root, size_t rank,
                                              const double *columns);
const gkl_factor *gkl_read_structured_factor(gkl_context *context, const gkl_value *record,
                                             size_t size);

#endif
