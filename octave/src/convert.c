/* Octave's arrays to the core's values, and back. */
#include "glue.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>

enum { DEEPEST_LIST = 32 };

/* The stored elements of a real numeric or logical array: its own if double, else a copy. */
static const double *read_doubles(gkl_context *context, const mxArray *array) {
  const size_t count =
      mxIsSparse(array) ? (size_t)mxGetJc(array)[mxGetN(array)] : mxGetNumberOfElements(array);
  if (count == 0) return gkl_doubles(context, 0, 1);
  const void *stored = mxGetData(array);
  if (mxIsDouble(array)) return stored;
  double *real = gkl_doubles(context, count, 1);
#define CONVERT(class, type)                                                                       \
  case class:                                                                                      \
    for (size_t i = 0; i < count; i++) real[i] = (double)((const type *)stored)[i];                \
    break;
  switch (mxGetClassID(array)) {
    CONVERT(mxSINGLE_CLASS, float)
    CONVERT(mxLOGICAL_CLASS, mxLogical)
    CONVERT(mxINT8_CLASS, int8_t)
    CONVERT(mxUINT8_CLASS, uint8_t)
    CONVERT(mxINT16_CLASS, int16_t)
    CONVERT(mxUINT16_CLASS, uint16_t)
    CONVERT(mxINT32_CLASS, int32_t)
    CONVERT(mxUINT32_CLASS, uint32_t)
    CONVERT(mxINT64_CLASS, int64_t)
    CONVERT(mxUINT64_CLASS, uint64_t)
  default:
    gkl_fail(context, GKL_TYPE, "", "Expected numbers, not %s.", mxGetClassName(array));
  }
#undef CONVERT
  return real;
}

static void read_other(gkl_context *context, const char *description, gkl_value *value) {
  value->kind = GKL_OTHER;
  value->text = gkl_alloc(context, 1, sizeof *value->text);
  value->text[0] = description;
}

static const int *read_indices(gkl_context *context, const mwIndex *wide, size_t count) {
  int *narrow = gkl_alloc(context, count, sizeof *narrow);
  for (size_t i = 0; i < count; i++) narrow[i] = (int)wide[i];
  return narrow;
}

static void read_array(gkl_context *context, const mxArray *array, gkl_value *value) {
  value->rows = mxGetM(array);
  value->cols = mxGetN(array);
  value->is_matrix = value->cols != 1;
  if (mxIsSparse(array)) {
    const size_t count = (size_t)mxGetJc(array)[value->cols];
    if (value->rows > INT_MAX || value->cols >= INT_MAX || count > INT_MAX)
      gkl_fail(context, GKL_TOO_LARGE, "",
               "A sparse matrix may have at most %d rows, columns and non-zeros.", INT_MAX - 1);
    value->kind = GKL_SPARSE;
    value->col_start = read_indices(context, mxGetJc(array), value->cols + 1);
    value->row_index = read_indices(context, count ? mxGetIr(array) : NULL, count);
  } else if (value->rows > INT_MAX || value->cols > INT_MAX) {
    /* The core refuses it by its size, so a range stays a range. */
    read_other(context, "an array of 2^31 or more rows or columns", value);
    return;
  } else if (value->rows > 0 || value->cols > 0) {
    value->kind = mxIsLogical(array) ? GKL_LOGICAL : GKL_REAL;
  }
  value->real = (double *)read_doubles(context, array);
}

static bool is_string(const mxArray *array) {
  return array && mxIsChar(array) && mxGetNumberOfDimensions(array) == 2 && mxGetM(array) <= 1;
}

static const char *read_string(gkl_context *context, const mxArray *array) {
  const size_t size = mxGetNumberOfElements(array) + 1;
  char *text = gkl_alloc(context, size, 1);
  if (size == 1 || mxGetString(array, text, (mwSize)size) != 0) text[0] = '\0';
  return text;
}

static void read_object(gkl_context *context, const mxArray *array, gkl_value *value, int depth);

/* Cells are read row by row, so that a table of names and values is a list of pairs. */
static void read_list(gkl_context *context, const mxArray *list, gkl_value *value, int depth) {
  const bool named = mxIsStruct(list);
  const size_t rows = mxGetM(list), cols = mxGetN(list);
  const size_t count = named ? (size_t)mxGetNumberOfFields(list) : rows * cols;
  gkl_value *items = gkl_alloc(context, count, sizeof *items);
  value->rows = count;
  value->items = gkl_alloc(context, count, sizeof(const gkl_value *));
  if (named) value->names = gkl_alloc(context, count, sizeof *value->names);
  bool all_strings = !named && count > 0;
  for (size_t i = 0; i < count; i++) {
    const mxArray *item = named ? mxGetFieldByNumber(list, 0, (int)i)
                                : mxGetCell(list, (mwIndex)(i / cols + i % cols * rows));
    if (named) value->names[i] = mxGetFieldNameByNumber(list, (int)i);
    all_strings = all_strings && is_string(item);
    read_object(context, item, &items[i], depth + 1);
    value->items[i] = &items[i];
  }
  value->kind = all_strings ? GKL_TEXT : GKL_LIST;
  if (!all_strings) return;
  value->text = gkl_alloc(context, count, sizeof *value->text);
  for (size_t i = 0; i < count; i++) value->text[i] = items[i].text[0];
}

/* Why the core cannot read an array, or NULL if it can. */
static const char *obstacle(gkl_context *context, const mxArray *array, int depth) {
  switch (mxGetClassID(array)) {
  case mxUNKNOWN_CLASS:
  case mxVOID_CLASS:
    return gkl_format(context, "an object of class %.60s", mxGetClassName(array));
  case mxFUNCTION_CLASS:
    return NULL;
  case mxCHAR_CLASS:
    return is_string(array) ? NULL : "a character matrix";
  case mxSTRUCT_CLASS:
  case mxCELL_CLASS:
    if (mxIsStruct(array) && mxGetNumberOfElements(array) != 1) return "a struct array";
    return depth < DEEPEST_LIST ? NULL : "a list nested too deeply";
  default:
    if (mxIsComplex(array)) return "complex";
    return mxGetNumberOfDimensions(array) > 2 ? "an array of more than two dimensions" : NULL;
  }
}

static void read_object(gkl_context *context, const mxArray *array, gkl_value *value, int depth) {
  *value = (gkl_value){.kind = GKL_NULL, .cols = 1, .handle = (void *)array};
  if (!array) return;
  const char *description = obstacle(context, array, depth);
  if (description) {
    read_other(context, description, value);
  } else if (mxGetClassID(array) == mxFUNCTION_CLASS) {
    value->kind = GKL_FUNCTION;
  } else if (mxIsChar(array)) {
    *value = *gkl_string(context, read_string(context, array));
  } else if (mxIsStruct(array) || mxIsCell(array)) {
    read_list(context, array, value, depth);
  } else {
    read_array(context, array, value);
  }
}

void glue_read(gkl_context *context, const mxArray *array, gkl_value *value) {
  read_object(context, array, value, 0);
}

static mxArray *new_doubles(const gkl_value *shape) {
  return mxCreateUninitNumericMatrix((mwSize)shape->rows, (mwSize)shape->cols, mxDOUBLE_CLASS,
                                     mxREAL);
}

void glue_allocate(glue_pool *pool, gkl_value *result) {
  pool->arrays = mxRealloc(pool->arrays, (pool->count + 1) * sizeof(mxArray *));
  result->handle = pool->arrays[pool->count++] = new_doubles(result);
  result->real = mxGetData(result->handle);
}

static bool take(glue_pool *pool, const mxArray *array) {
  for (size_t i = 0; pool && i < pool->count; i++)
    if (pool->arrays[i] == array) {
      pool->arrays[i] = pool->arrays[--pool->count];
      return true;
    }
  return false;
}

static mxArray *write_array(glue_pool *pool, const gkl_value *value) {
  const size_t count = value->rows * value->cols;
  if (value->kind == GKL_LOGICAL) {
    mxArray *array = mxCreateLogicalMatrix((mwSize)value->rows, (mwSize)value->cols);
    mxLogical *flags = mxGetLogicals(array);
    for (size_t i = 0; i < count; i++) flags[i] = value->real[i] > 0;
    return array;
  }
  /* The handle is out of date if the core shortened its result. */
  mxArray *own = value->handle;
  if (take(pool, own) && mxGetM(own) == value->rows && mxGetN(own) == value->cols) return own;
  mxArray *array = new_doubles(value);
  if (count > 0) memcpy(mxGetData(array), value->real, count * sizeof(double));
  return array;
}

static mxArray *write_list(glue_pool *pool, const gkl_value *value) {
  mxArray *list = value->names ? mxCreateStructMatrix(1, 1, (int)value->rows, value->names)
                               : mxCreateCellMatrix((mwSize)value->rows, 1);
  for (size_t i = 0; i < value->rows; i++) {
    mxArray *item = value->kind == GKL_TEXT ? mxCreateString(value->text[i])
                                            : glue_write(pool, value->items[i]);
    if (value->names)
      mxSetFieldByNumber(list, 0, (int)i, item);
    else
      mxSetCell(list, (mwIndex)i, item);
  }
  return list;
}

mxArray *glue_write(glue_pool *pool, const gkl_value *value) {
  if (!value || value->kind == GKL_NULL) return mxCreateDoubleMatrix(0, 0, mxREAL);
  if (value->kind == GKL_REAL || value->kind == GKL_LOGICAL) return write_array(pool, value);
  if (value->handle) return mxDuplicateArray(value->handle);
  if (value->kind == GKL_TEXT && value->rows == 1) return mxCreateString(value->text[0]);
  if (value->kind == GKL_TEXT || value->kind == GKL_LIST) return write_list(pool, value);
  glue_abort(GKL_UNSUPPORTED, "The core made a value that Octave cannot hold.");
}
