/* A model as the sparse form reads it: its coordinates, and each block's rows in them. */
#ifndef GKL_FORMS_SPARSE_ROWS_H
#define GKL_FORMS_SPARSE_ROWS_H

#include "forms/sparse_system.h"
#include "linalg/bordered_rows.h"
#include "model/model.h"

typedef struct {
  gkl_sparse_coordinates coordinates;
  gkl_bordered_rows *blocks;
} gkl_sparse_rows;

/* NULL if the rows have more pairs of sparse entries than that. */
gkl_sparse_rows *gkl_split_rows(gkl_context *context, const gkl_model *model, double most_pairs);
/* Reads a block's values again, after a term has assembled it with the same pattern. */
void gkl_reload_rows(gkl_context *context, const gkl_sparse_rows *self, const gkl_model *model,
                     size_t block);

#endif
