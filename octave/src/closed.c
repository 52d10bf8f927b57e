/* The one gateway to the element-wise closed forms. Octave frees what is allocated here. */
#include "glue.h"

#include <stdio.h>

static mxArray *apply(const char *function, const mxArray *array) {
  mxArray *result = NULL;
  mexCallMATLAB(1, &result, 1, (mxArray *[]){(mxArray *)array}, function);
  return result;
}

static bool is_word(const mxArray *array) {
  return array && mxIsChar(array) && mxGetNumberOfDimensions(array) == 2 && mxGetM(array) <= 1;
}

/* A string, or a cell of them. */
static bool read_words(const mxArray *object, gkl_array *array) {
  const bool is_cell = mxIsCell(object);
  const size_t count = is_cell ? mxGetNumberOfElements(object) : 1;
  const char **words = mxCalloc(count + 1, sizeof *words);
  for (size_t i = 0; i < count; i++) {
    const mxArray *item = is_cell ? mxGetCell(object, (mwIndex)i) : object;
    if (!is_word(item)) return false;
    char *word = mxCalloc(mxGetN(item) + 1, 1);
    mxGetString(item, word, (mwSize)mxGetN(item) + 1);
    words[i] = word;
  }
  *array = (gkl_array){.kind = GKL_TEXT, .data = words, .length = count};
  return true;
}

/* This expands a range or a sparse matrix, so it waits until the call is known to be sound. */
static const void *elements(const mxArray *object) {
  if (mxIsSparse(object)) object = apply("full", object);
  if (!mxIsDouble(object) && !mxIsSingle(object)) object = apply("double", object);
  return mxGetData(object);
}

static void read_argument(const mxArray *object, gkl_array *array) {
  const bool is_logical = mxIsLogical(object), is_number = is_logical || mxIsNumeric(object);
  if (!is_number || mxIsComplex(object)) {
    if (read_words(object, array)) return;
    char *description = mxMalloc(80);
    snprintf(description, 80, is_number ? "complex %.60s" : "of class %.60s",
             mxGetClassName(object));
    *array = (gkl_array){.kind = GKL_OTHER, .data = description};
    return;
  }
  const size_t length = mxGetNumberOfElements(object);
  /* Expanding a range replaces what the array holds, its dimensions included. */
  const size_t rank = (size_t)mxGetNumberOfDimensions(object);
  size_t *dims = mxMalloc(rank * sizeof *dims);
  for (size_t d = 0; d < rank; d++) dims[d] = (size_t)mxGetDimensions(object)[d];
  *array = (gkl_array){.kind = is_logical ? GKL_LOGICAL : GKL_REAL,
                       .storage = mxIsSingle(object) ? GKL_FLOATS : GKL_DOUBLES,
                       .data = length == 1 ? elements(object) : NULL,
                       .length = length,
                       .rank = rank,
                       .dims = dims};
}

void closed_form(const char *name, size_t output_count, mxArray *outputs[], size_t input_count,
                 const mxArray *inputs[]) {
  gkl_array arrays[2 * GKL_MAX_ARGUMENTS];
  if (input_count > sizeof arrays / sizeof *arrays)
    glue_abort(GKL_ARGUMENT, "There are too many arguments.");
  for (size_t k = 0; k < input_count; k++) read_argument(inputs[k], &arrays[k]);
  gkl_closed_call call;
  const gkl_status status = gkl_closed_plan(&call, name, GKL_BROADCAST, input_count, arrays);
  if (status != GKL_OK) glue_abort(status, call.error.text);
  if (output_count > (call.is_gradient ? 1 : call.output_count))
    glue_abort(GKL_ARGUMENT, "There are too many outputs.");

  const size_t made = call.is_gradient ? call.output_count : output_count ? output_count : 1;
  if (gkl_closed_reserve(&call, made) != GKL_OK) glue_abort(GKL_TOO_LARGE, call.error.text);
  for (size_t k = 0; k < input_count; k++)
    if (arrays[k].length > 1 && !arrays[k].data) arrays[k].data = elements(inputs[k]);
  mxArray *results[GKL_MAX_OUTPUTS];
  void *storage[GKL_MAX_OUTPUTS] = {NULL};
  mwSize dims[GKL_MAX_RANK];
  for (size_t d = 0; d < call.rank; d++) dims[d] = (mwSize)call.dims[d];
  const mxClassID precision = call.storage == GKL_FLOATS ? mxSINGLE_CLASS : mxDOUBLE_CLASS;
  for (size_t j = 0; j < made; j++) {
    results[j] = mxCreateUninitNumericArray((mwSize)call.rank, dims, precision, mxREAL);
    storage[j] = mxGetData(results[j]);
  }
  gkl_closed_run(&call, storage);
  if (call.is_gradient && made > 1) {
    outputs[0] = mxCreateStructMatrix(1, 1, (int)made, call.output_names);
    for (size_t j = 0; j < made; j++) mxSetFieldByNumber(outputs[0], 0, (int)j, results[j]);
  } else {
    for (size_t j = 0; j < made; j++) outputs[j] = results[j];
  }
  for (size_t i = 0; i < call.warning_count; i++)
    glue_warn(call.warnings[i].topic, call.warnings[i].text);
}
