/* Fitting a Gaussian process. */
#include "record/gp.h"
#include "api/operations.h"
#include "request/blocks.h"
#include "request/kernel.h"
#include "request/settings.h"

#include <math.h>

static gkl_process *read_process(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *x = gkl_read_matrix(context, arguments, "x", GKL_ANY_LENGTH, GKL_ANY_LENGTH,
                                       GKL_FINITE),
                  *y = gkl_required(context, arguments, "y");
  gkl_design design = {x->rows, x->cols, .dense = x->real};
  /* One input may come as a row. */
  if (x->rows == 1 && x->cols > 1 && (y->rows == x->cols || (y->rows == 1 && y->cols == x->cols)))
    design = (gkl_design){x->cols, 1, .dense = x->real};
  if (design.rows == 0 || design.cols == 0)
    gkl_fail(context, GKL_SHAPE, "x", "`x` has no %s.", design.rows ? "columns" : "rows");
  gkl_value *defaults = gkl_list(context), *se = gkl_list(context);
  gkl_set_string(context, se, "kernel", "se");
  gkl_set(context, se, "ard", gkl_flag(context, true));
  gkl_set(context, defaults, "kernel", se);
  gkl_set_string(context, defaults, "family", "gaussian");
  for (size_t k = 0; k < arguments->rows; k++)
    if (arguments->items[k]->kind != GKL_NULL)
      gkl_set(context, defaults, arguments->names[k], arguments->items[k]);
  const gkl_block block =
      gkl_read_block(context, arguments, design, gkl_read_likelihood(context, defaults));
  gkl_require_known_shape(context, &block.likelihood, "A Gaussian process");
  gkl_kernel *kernel = gkl_read_kernel(context, defaults, "kernel", design.cols);
  const gkl_control control = gkl_read_control(context, arguments);
  const double mean = gkl_read_number(context, arguments, "mean", GKL_FINITE, NAN);
  return gkl_new_process(context, block, kernel, mean, control);
}

const gkl_value *gkl_op_gp(gkl_context *context, const gkl_value *arguments) {
  gkl_process *process = read_process(context, arguments);
  const gkl_value *names = gkl_read_names(context, arguments, process->block.design.cols, false);
  const gkl_gp_mixture mixture = gkl_process_learn(process);
  return gkl_write_gp(process, &mixture, names, arguments);
}

/* The log evidence and its gradient, in the order and on the scales of gkl_process. */
const gkl_value *gkl_op_gp_gradient(gkl_context *context, const gkl_value *arguments) {
  gkl_process *process = read_process(context, arguments);
  gkl_process_learn(process);
  gkl_value *result = gkl_list(context);
  gkl_set_number(context, result, "log_evidence", gkl_loop_evidence(process->loop));
  gkl_process_gradient(process, gkl_set_vector(context, result, "gradient", process->count),
                       gkl_doubles(context, process->count, process->count));
  return result;
}
