/* A column of a matrix as a vector that shares its memory. A fit's model frame may not share the
 * user's columns, and copying those that its design already holds would double a large fit. */
#include "glue.h"

#include <R_ext/Altrep.h>

/* data1 is the matrix, and data2 the column's number from 0. Once a view has been written to, data1
 * is its own copy of the column. A view is saved as an ordinary vector. */
static R_altrep_class_t view_class;

static R_xlen_t view_length(SEXP view) { return Rf_nrows(R_altrep_data1(view)); }

static const void *view_values(SEXP view) {
  return REAL_RO(R_altrep_data1(view)) + view_length(view) * INTEGER_ELT(R_altrep_data2(view), 0);
}

static double view_element(SEXP view, R_xlen_t i) { return ((const double *)view_values(view))[i]; }

static SEXP view_copy(SEXP view, Rboolean deep) {
  (void)deep;
  const R_xlen_t count = view_length(view);
  const SEXP copy = Rf_allocVector(REALSXP, count);
  const double *from = view_values(view);
  double *to = REAL(copy);
  for (R_xlen_t i = 0; i < count; i++) to[i] = from[i];
  return copy;
}

static void *view_pointer(SEXP view, Rboolean is_written) {
  if (is_written && Rf_isMatrix(R_altrep_data1(view))) {
    const SEXP copy = PROTECT(view_copy(view, FALSE)), first = PROTECT(Rf_ScalarInteger(0));
    /* Pointers that were taken for reading stay valid while the matrix lives. */
    Rf_setAttrib(first, Rf_install("matrix"), R_altrep_data1(view));
    R_set_altrep_data1(view, copy);
    R_set_altrep_data2(view, first);
    UNPROTECT(2);
  }
  return (void *)view_values(view);
}

void glue_register_views(DllInfo *library) {
  view_class = R_make_altreal_class("column_view", "gausskl", library);
  R_set_altrep_Length_method(view_class, view_length);
  R_set_altrep_Duplicate_method(view_class, view_copy);
  R_set_altvec_Dataptr_method(view_class, view_pointer);
  R_set_altvec_Dataptr_or_null_method(view_class, view_values);
  R_set_altreal_Elt_method(view_class, view_element);
}

SEXP column_view(SEXP matrix, SEXP number) {
  const int column = Rf_asInteger(number);
  if (TYPEOF(matrix) != REALSXP || !Rf_isMatrix(matrix) || column < 1 || column > Rf_ncols(matrix))
    glue_abort(GKL_SHAPE, "", "The design has no such column.");
  const SEXP view = R_new_altrep(view_class, matrix, PROTECT(Rf_ScalarInteger(column - 1)));
  UNPROTECT(1);
  return view;
}
