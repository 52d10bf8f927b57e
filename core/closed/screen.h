/* Keeping missing and invalid elements from the batch functions. */
#ifndef GKL_CLOSED_SCREEN_H
#define GKL_CLOSED_SCREEN_H

#include "closed/table.h"

/* A set of faults has a bit for each argument outside its domain, and these three. */
enum {
  GKL_EMPTY_RANGE = 1 << GKL_MAX_ARGUMENTS,
  GKL_UNREACHED = GKL_EMPTY_RANGE << 1,
  GKL_OVERFLOW = GKL_EMPTY_RANGE << 2
};

/* Whether every element of the batch is valid, judging only the arguments whose bits are set. */
bool gkl_all_valid(const gkl_formula *formula, const gkl_batch *batch, unsigned arguments);

/* Sets `verdict` to 0 for a valid element, and to its result otherwise: a missing argument's own
 * NaN, or a plain one. Returns the faults, which missing elements do not add to. */
unsigned gkl_judge(const gkl_formula *formula, const gkl_batch *batch, double *verdict);

void gkl_word_warnings(gkl_closed_call *call, unsigned faults);

#endif
