/* Copying the rows of a response, and what censoring does to its likelihood. */
#include "sites/family.h"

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

bool gkl_can_be_censored(const gkl_likelihood *likelihood) { return likelihood->family->tail; }

/* The probability of an interval is log-concave in a location if the density is (Prekopa). */
void gkl_adapt_to_censoring(gkl_likelihood *likelihood, gkl_response rows) {
  for (size_t i = 0; i < rows.count; i++) {
    const gkl_censoring *row = rows.censoring + i;
    if (row->entry > -INFINITY && !likelihood->family->is_concave_after_entry)
      likelihood->log_concave = false;
    if (row->lower == -INFINITY) likelihood->mixes_tails = true;
  }
  likelihood->is_gaussian = false;
  likelihood->can_separate = likelihood->log_concave;
  /* A censored row's site depends on the whole density, which must then be believed. */
  likelihood->is_working_model = false;
}

gkl_likelihood gkl_tail_likelihood(const gkl_likelihood *likelihood, int side) {
  gkl_likelihood tail = *likelihood;
  tail.family = likelihood->family->tail;
  tail.log_concave = likelihood->family->traits.log_concave;
  tail.tail_side = side;
  return tail;
}
