/* G: a design with its columns centred and scaled, held by columns, for designs far wider than
 * they are long. A sparse one stays sparse: G is then what is stored, less `shift` in every row. */
#ifndef GKL_LINALG_SCALED_COLUMNS_H
#define GKL_LINALG_SCALED_COLUMNS_H

#include "linalg/design.h"

typedef struct {
  size_t rows, cols;
  const double *scale;
  const double *values; /* a dense G is held transposed, as a long design for the panel products */
  const double *start, *row, *shift; /* NULL if dense. Positions are doubles, as they are saved. */
} gkl_columns;

/* A sparse design must have its full columns filled. */
gkl_columns gkl_scale_columns(gkl_context *context, const gkl_design *design, const double *scale);

/* out = G V, for V of `cols` by `count`. */
void gkl_columns_apply(const gkl_columns *g, size_t count, const double *v, double *out);
/* V += factor G' Z, for Z of `rows` by `count`. */
void gkl_columns_add_back(const gkl_columns *g, size_t count, double factor, const double *z,
                          double *v);
/* For `count` rows of a design from `first`, each scaled like G to a vector v: G v and v' v. */
void gkl_columns_cross(gkl_context *context, const gkl_columns *g, const gkl_design *design,
                       size_t first, size_t count, double *cross, double *squares);
/* The lower triangle of G G'. */
void gkl_columns_gram(gkl_context *context, const gkl_columns *g, double *gram);
/* g' A g for each column g, given all of the symmetric A. */
void gkl_columns_quadratics(gkl_context *context, const gkl_columns *g, const double *a,
                            double *out);

#endif
