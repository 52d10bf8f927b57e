/* result = gkl_core(operation, positional arguments, name-value pairs) */
#include "glue.h"

typedef struct {
  const char *operation;
  size_t count;
  const mxArray **inputs;
  mxArray **output;
} request;

static void run_operation(gkl_context *context, void *data) {
  const request *asked = data;
  gkl_value *arguments = gkl_list(context);
  gkl_value *items = gkl_alloc(context, asked->count, sizeof *items);
  for (size_t i = 0; i < asked->count; i++) {
    glue_read(context, asked->inputs[i], &items[i]);
    gkl_set(context, arguments, NULL, &items[i]);
  }
  const gkl_value *result = NULL;
  gkl_pass_on(context, gkl_run_pairs(context, asked->operation, arguments, &result));
  *asked->output = glue_write(glue_pool_of(context), result);
}

void mexFunction(int output_count, mxArray *outputs[], int input_count, const mxArray *inputs[]) {
  /* Unloading this file would lose the thread count, and pull the code from under idle threads. */
  static bool locked;
  if (!locked) mexLock();
  locked = true;

  char name[64];
  if (input_count < 1 || !mxIsChar(inputs[0]) || mxGetString(inputs[0], name, sizeof name) != 0)
    glue_abort(GKL_ARGUMENT, "The first argument must name an operation.");
  if (gkl_is_closed_form(name)) {
    closed_form(name, (size_t)output_count, outputs, (size_t)input_count - 1, inputs + 1);
    return;
  }
  if (output_count > 1) glue_abort(GKL_ARGUMENT, "An operation has one output.");
  glue_run(run_operation, &(request){name, (size_t)input_count - 1, inputs + 1, outputs});
}
