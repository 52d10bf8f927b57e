/* Copying the rows of a response, with all that they carry. */
#include "sites/likelihood.h"

gkl_response gkl_new_response_like(gkl_context *context, gkl_response like, size_t count) {
  return (gkl_response){count, gkl_doubles(context, count, 1),
                        like.weights ? gkl_doubles(context, count, 1) : NULL,
                        like.censoring ? gkl_alloc(context, count, sizeof(gkl_censoring)) : NULL};
}

void gkl_copy_response_row(gkl_response to, size_t at, gkl_response from, size_t row) {
  ((double *)to.y)[at] = from.y[row];
  if (from.weights) ((double *)to.weights)[at] = from.weights[row];
  if (from.censoring) ((gkl_censoring *)to.censoring)[at] = from.censoring[row];
}
