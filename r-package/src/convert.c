/* R objects to the core's values, and back. */
#include "glue.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { DEEPEST_LIST = 32 };

/* Classes whose storage would be misread as plain numbers or a plain list. */
static const char *const OPAQUE_CLASSES[][2] = {
    {"factor", "a factor"},    {"data.frame", "a data frame"},    {"Date", "a date"},
    {"POSIXt", "a date-time"}, {"difftime", "a time difference"}, {"integer64", "an integer64"},
    {"formula", "a formula"}};

static const char *read_string(gkl_context *context, SEXP string) {
  const void *const mark = vmaxget();
  const char *text = Rf_translateCharUTF8(string);
  if (text != CHAR(string)) text = gkl_format(context, "%s", text);
  vmaxset(mark);
  return text;
}

static const char **read_strings(gkl_context *context, SEXP strings) {
  const R_xlen_t count = XLENGTH(strings);
  const char **text = gkl_alloc(context, (size_t)count, sizeof *text);
  for (R_xlen_t i = 0; i < count; i++) text[i] = read_string(context, STRING_ELT(strings, i));
  return text;
}

const double *glue_doubles(gkl_context *context, SEXP vector) {
  const size_t count = (size_t)XLENGTH(vector);
  if (!DATAPTR_OR_NULL(vector))
    gkl_require_memory(context, 1.5 * (double)count, "", "A sequence is too long to expand.");
  if (TYPEOF(vector) == REALSXP && count > 0) return REAL_RO(vector);
  double *real = gkl_doubles(context, count, 1);
  if (count == 0) return real;
  const int *whole = TYPEOF(vector) == LGLSXP ? LOGICAL_RO(vector) : INTEGER_RO(vector);
  const int missing_whole = NA_INTEGER;
  const double missing_real = NA_REAL;
#pragma omp simd
  for (size_t i = 0; i < count; i++) real[i] = whole[i] == missing_whole ? missing_real : whole[i];
  return real;
}

static void read_other(gkl_context *context, const char *description, gkl_value *value) {
  value->kind = GKL_OTHER;
  value->text = gkl_alloc(context, 1, sizeof *value->text);
  value->text[0] = description;
}

static bool is_compressed(const int *start, const int *row, int rows, int cols, R_xlen_t count) {
  if (start[0] != 0 || start[cols] > count) return false;
  for (int j = 0; j < cols; j++)
    if (start[j] > start[j + 1]) return false;
  /* A row may fail to rise only where a column starts. Counting needs no branch for each entry. */
  const int stored = start[cols];
  int falls = 0;
#pragma omp simd reduction(+ : falls)
  for (int k = 1; k < stored; k++) falls += row[k] <= row[k - 1];
  for (int j = 0; j < cols; j++) {
    const int first = start[j], end = start[j + 1];
    if (first == end) continue;
    if (row[first] < 0 || row[end - 1] >= rows) return false;
    falls -= first > 0 && row[first] <= row[first - 1];
  }
  return falls == 0;
}

static bool read_sparse(gkl_context *context, SEXP matrix, gkl_value *value) {
  const SEXP dim_name = Rf_install("Dim"), p_name = Rf_install("p"), i_name = Rf_install("i"),
             x_name = Rf_install("x");
  const SEXP dim = Rf_getAttrib(matrix, dim_name), start = Rf_getAttrib(matrix, p_name),
             row = Rf_getAttrib(matrix, i_name), real = Rf_getAttrib(matrix, x_name);
  if (TYPEOF(dim) != INTSXP || TYPEOF(start) != INTSXP || TYPEOF(row) != INTSXP ||
      TYPEOF(real) != REALSXP || XLENGTH(dim) != 2 || XLENGTH(row) != XLENGTH(real))
    return false;
  const int rows = INTEGER_ELT(dim, 0), cols = INTEGER_ELT(dim, 1);
  if (rows < 0 || cols < 0 || XLENGTH(start) - 1 != cols ||
      !is_compressed(INTEGER_RO(start), INTEGER_RO(row), rows, cols, XLENGTH(row)))
    return false;
  *value = (gkl_value){.kind = GKL_SPARSE,
                       .rows = (size_t)rows,
                       .cols = (size_t)cols,
                       .is_matrix = true,
                       .real = (double *)glue_doubles(context, real),
                       .row_index = INTEGER_RO(row),
                       .col_start = INTEGER_RO(start),
                       .handle = matrix};
  return true;
}

static void read_array(gkl_context *context, SEXP array, gkl_value *value) {
  const SEXP dim = Rf_getAttrib(array, R_DimSymbol);
  const int rank = Rf_length(dim);
  if (rank > 2) {
    read_other(context, gkl_format(context, "an array of %d dimensions", rank), value);
    return;
  }
  value->kind = TYPEOF(array) == LGLSXP ? GKL_LOGICAL : GKL_REAL;
  value->is_matrix = rank == 2;
  value->rows = rank == 2 ? (size_t)INTEGER_ELT(dim, 0) : (size_t)XLENGTH(array);
  value->cols = rank == 2 ? (size_t)INTEGER_ELT(dim, 1) : 1;
  value->real = (double *)glue_doubles(context, array);
}

static void read_object(gkl_context *context, SEXP object, gkl_value *value, int depth);

static void read_list(gkl_context *context, SEXP list, gkl_value *value, int depth) {
  value->kind = GKL_LIST;
  value->rows = (size_t)XLENGTH(list);
  const SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  if (TYPEOF(names) == STRSXP) value->names = read_strings(context, names);
  gkl_value *items = gkl_alloc(context, value->rows, sizeof *items);
  value->items = gkl_alloc(context, value->rows, sizeof(const gkl_value *));
  for (size_t i = 0; i < value->rows; i++) {
    read_object(context, VECTOR_ELT(list, (R_xlen_t)i), &items[i], depth + 1);
    value->items[i] = &items[i];
  }
}

static const char *describe(gkl_context *context, SEXP object) {
  const SEXP classes = Rf_getAttrib(object, R_ClassSymbol);
  if (TYPEOF(classes) == STRSXP && XLENGTH(classes) > 0)
    return gkl_format(context, "an object of class %.60s",
                      read_string(context, STRING_ELT(classes, 0)));
  switch (TYPEOF(object)) {
  case ENVSXP:
    return "an environment";
  case LANGSXP:
    return "a call";
  case SYMSXP:
    return "a symbol";
  default:
    return Rf_type2char((SEXPTYPE)TYPEOF(object));
  }
}

static void read_object(gkl_context *context, SEXP object, gkl_value *value, int depth) {
  *value = (gkl_value){.kind = GKL_NULL, .cols = 1, .handle = object};
  if (Rf_isObject(object))
    for (size_t i = 0; i < sizeof OPAQUE_CLASSES / sizeof *OPAQUE_CLASSES; i++)
      if (Rf_inherits(object, OPAQUE_CLASSES[i][0])) {
        read_other(context, OPAQUE_CLASSES[i][1], value);
        return;
      }
  /* The core refuses it by its length, so a compact sequence stays compact. */
  if (Rf_isVector(object) && XLENGTH(object) > INT_MAX && !Rf_isMatrix(object)) {
    read_other(context, "a vector of 2^31 or more elements", value);
    value->rows = (size_t)XLENGTH(object);
    return;
  }
  switch (TYPEOF(object)) {
  case NILSXP:
    break;
  case REALSXP:
  case INTSXP:
  case LGLSXP:
    read_array(context, object, value);
    break;
  case STRSXP:
    value->kind = GKL_TEXT;
    value->rows = (size_t)XLENGTH(object);
    value->text = read_strings(context, object);
    break;
  case VECSXP:
    if (depth < DEEPEST_LIST)
      read_list(context, object, value, depth);
    else
      read_other(context, "a list nested too deeply", value);
    break;
  case CLOSXP:
  case BUILTINSXP:
  case SPECIALSXP:
    value->kind = GKL_FUNCTION;
    break;
  default:
    if (!Rf_inherits(object, "dgCMatrix"))
      read_other(context, describe(context, object), value);
    else if (!read_sparse(context, object, value))
      read_other(context, "a damaged sparse matrix", value);
  }
}

void glue_read(gkl_context *context, SEXP object, gkl_value *value) {
  read_object(context, object, value, 0);
}

SEXP glue_allocate(SEXPTYPE type, const gkl_value *shape) {
  return shape->is_matrix ? Rf_allocMatrix(type, (int)shape->rows, (int)shape->cols)
                          : Rf_allocVector(type, (R_xlen_t)(shape->rows * shape->cols));
}

static SEXP write_array(const gkl_value *value) {
  const size_t count = value->rows * value->cols;
  const SEXPTYPE type = value->kind == GKL_LOGICAL ? LGLSXP : REALSXP;
  /* The handle is out of date if the core shortened its result, or made it logical. */
  const SEXP own = value->handle;
  if (own && (size_t)XLENGTH(own) == count && (type == REALSXP || TYPEOF(own) == LGLSXP))
    return own;
  const SEXP array = glue_allocate(type, value);
  if (type == LGLSXP) {
    int *flags = LOGICAL(array);
    for (size_t i = 0; i < count; i++)
      flags[i] = isnan(value->real[i]) ? NA_LOGICAL : value->real[i] != 0;
  } else if (count > 0) {
    memcpy(REAL(array), value->real, count * sizeof(double));
  }
  return array;
}

static SEXP write_strings(const char *const *text, size_t count) {
  const SEXP strings = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)count));
  for (size_t i = 0; i < count; i++)
    SET_STRING_ELT(strings, (R_xlen_t)i,
                   i > 0 && text[i] == text[i - 1] ? STRING_ELT(strings, (R_xlen_t)i - 1)
                                                   : Rf_mkCharCE(text[i], CE_UTF8));
  UNPROTECT(1);
  return strings;
}

static SEXP write_list(const gkl_value *value) {
  const SEXP list = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)value->rows));
  for (size_t i = 0; i < value->rows; i++)
    SET_VECTOR_ELT(list, (R_xlen_t)i, glue_write(value->items[i]));
  if (value->names) Rf_setAttrib(list, R_NamesSymbol, write_strings(value->names, value->rows));
  UNPROTECT(1);
  return list;
}

SEXP glue_write(const gkl_value *value) {
  if (!value || value->kind == GKL_NULL) return R_NilValue;
  if (value->kind == GKL_REAL || value->kind == GKL_LOGICAL) return write_array(value);
  if (value->handle) return value->handle;
  if (value->kind == GKL_TEXT) return write_strings(value->text, value->rows);
  if (value->kind == GKL_LIST) return write_list(value);
  glue_abort(GKL_UNSUPPORTED, "", "The core made a value that R cannot hold.");
}
