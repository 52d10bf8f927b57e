/* The one gateway to the element-wise closed forms. A plain call opens no context. */
#include "base/arguments.h"
#include "glue.h"

#include <limits.h>
#include <string.h>

/* NULL for a classed object that holds plain numbers or text; else what it is. */
static SEXP describe_obstacle(gkl_context *context, void *object) {
  gkl_value value;
  glue_read(context, object, &value);
  const bool is_plain = value.kind == GKL_REAL || value.kind == GKL_LOGICAL ||
                        value.kind == GKL_TEXT || (Rf_isNumeric(object) && Rf_isArray(object));
  return is_plain ? R_NilValue : Rf_mkCharCE(gkl_describe(&value), CE_UTF8);
}

static void read_argument(SEXP object, gkl_array *array) {
  *array = (gkl_array){.kind = GKL_NULL};
  if (object == R_NilValue) return;
  const int type = TYPEOF(object);
  if (Rf_isObject(object) ||
      (type != REALSXP && type != INTSXP && type != LGLSXP && type != STRSXP)) {
    const SEXP obstacle = PROTECT(glue_run(describe_obstacle, object));
    if (obstacle != R_NilValue) {
      array->kind = GKL_OTHER;
      array->data = memcpy(R_alloc((size_t)LENGTH(obstacle) + 1, 1), CHAR(obstacle),
                           (size_t)LENGTH(obstacle) + 1);
    }
    UNPROTECT(1);
    if (array->kind == GKL_OTHER) return;
  }
  array->length = (size_t)XLENGTH(object);
  if (type == STRSXP) {
    const char **words = (const char **)R_alloc(array->length, sizeof *words);
    for (size_t i = 0; i < array->length; i++)
      words[i] = Rf_translateCharUTF8(STRING_ELT(object, (R_xlen_t)i));
    array->kind = GKL_TEXT;
    array->data = words;
    return;
  }
  array->kind = type == LGLSXP ? GKL_LOGICAL : GKL_REAL;
  array->storage = type == REALSXP ? GKL_DOUBLES : GKL_INTS;
  /* A compact sequence is expanded only once the call is known to be sound. */
  array->data = array->length > 1 ? DATAPTR_OR_NULL(object) : DATAPTR_RO(object);
  const SEXP dim = Rf_getAttrib(object, R_DimSymbol);
  if (dim == R_NilValue) return;
  array->rank = (size_t)LENGTH(dim);
  size_t *dims = (size_t *)R_alloc(array->rank, sizeof *dims);
  for (size_t d = 0; d < array->rank; d++) dims[d] = (size_t)INTEGER(dim)[d];
  array->dims = dims;
}

/* What the results keep of the arguments that have their length: the first of each is taken. */
typedef struct {
  SEXP dim, dimnames, names;
} labels;

static labels find_labels(size_t count, const SEXP *given, const gkl_array *arrays, size_t length) {
  labels found = {R_NilValue, R_NilValue, R_NilValue};
  for (; count > 0; count--, arrays++) {
    const SEXP object = *given++;
    if (arrays->length != length || arrays->kind == GKL_TEXT || arrays->kind == GKL_NULL) continue;
    if (arrays->rank == 0) {
      if (found.names == R_NilValue) found.names = Rf_getAttrib(object, R_NamesSymbol);
      continue;
    }
    if (found.dim == R_NilValue) found.dim = Rf_getAttrib(object, R_DimSymbol);
    if (found.dimnames == R_NilValue && (size_t)LENGTH(found.dim) == arrays->rank)
      found.dimnames = Rf_getAttrib(object, R_DimNamesSymbol);
  }
  return found;
}

static SEXP new_output(size_t length, labels kept, bool takes_names) {
  const SEXP output = PROTECT(Rf_allocVector(REALSXP, (R_xlen_t)length));
  if (kept.dim != R_NilValue) {
    Rf_setAttrib(output, R_DimSymbol, kept.dim);
    Rf_setAttrib(output, R_DimNamesSymbol, kept.dimnames);
  } else if (takes_names && kept.names != R_NilValue) {
    Rf_setAttrib(output, R_NamesSymbol, kept.names);
  }
  UNPROTECT(1);
  return output;
}

static void make_data_frame(SEXP columns, size_t length, SEXP names) {
  SEXP rows;
  if (names == R_NilValue) {
    rows = PROTECT(Rf_allocVector(INTSXP, length ? 2 : 0));
    if (length) INTEGER(rows)[0] = NA_INTEGER, INTEGER(rows)[1] = -(int)length;
  } else {
    /* Row names may be neither missing nor repeated. */
    const SEXP text = PROTECT(Rf_lang2(Rf_install("paste"), names));
    const SEXP unique = PROTECT(Rf_lang2(Rf_install("make.unique"), text));
    rows = Rf_eval(unique, R_BaseEnv);
    UNPROTECT(2);
    PROTECT(rows);
  }
  Rf_setAttrib(columns, R_RowNamesSymbol, rows);
  Rf_setAttrib(columns, R_ClassSymbol, PROTECT(Rf_mkString("data.frame")));
  UNPROTECT(2);
}

static SEXP new_table(const gkl_closed_call *call, labels kept, void **outputs) {
  const bool is_frame = kept.dim == R_NilValue;
  if (is_frame && call->length > INT_MAX)
    glue_abort(GKL_TOO_LARGE, "",
               "The result would be a data frame, which holds at most 2^31 - 1 rows. Give the "
               "arguments as matrices.");
  const SEXP table = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)call->output_count));
  const SEXP names = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)call->output_count));
  for (size_t j = 0; j < call->output_count; j++) {
    outputs[j] = REAL(SET_VECTOR_ELT(table, (R_xlen_t)j, new_output(call->length, kept, false)));
    SET_STRING_ELT(names, (R_xlen_t)j, Rf_mkChar(call->output_names[j]));
  }
  Rf_setAttrib(table, R_NamesSymbol, names);
  if (is_frame) make_data_frame(table, call->length, kept.names);
  UNPROTECT(2);
  return table;
}

SEXP closed_form(SEXP name, SEXP a1, SEXP a2, SEXP a3, SEXP a4, SEXP a5, SEXP a6, SEXP a7, SEXP a8,
                 SEXP a9) {
  const SEXP given[GKL_MAX_ARGUMENTS] = {a1, a2, a3, a4, a5, a6, a7, a8, a9};
  size_t count = GKL_MAX_ARGUMENTS;
  while (count > 0 && given[count - 1] == R_NilValue) count--;
  gkl_array arrays[GKL_MAX_ARGUMENTS];
  for (size_t k = 0; k < count; k++) read_argument(given[k], &arrays[k]);
  gkl_closed_call call;
  gkl_status status = gkl_closed_plan(&call, CHAR(STRING_ELT(name, 0)), GKL_RECYCLE, count, arrays);
  size_t compact = 0;
  for (size_t k = 0; k < count; k++) compact += arrays[k].length > 1 && !arrays[k].data;
  if (status == GKL_OK) status = gkl_closed_reserve(&call, call.output_count + compact);
  if (status != GKL_OK) glue_abort(status, call.error.topic, call.error.text);
  for (size_t k = 0; k < count; k++)
    if (arrays[k].length > 1 && !arrays[k].data) arrays[k].data = DATAPTR_RO(given[k]);

  const labels kept = find_labels(count, given, arrays, call.length);
  void *outputs[GKL_MAX_OUTPUTS];
  const SEXP result = PROTECT(call.output_count == 1 ? new_output(call.length, kept, true)
                                                     : new_table(&call, kept, outputs));
  if (call.output_count == 1) outputs[0] = REAL(result);
  gkl_closed_run(&call, outputs);
  for (size_t i = 0; i < call.warning_count; i++)
    glue_warn(call.warnings[i].topic, call.warnings[i].text);
  UNPROTECT(1);
  return result;
}
