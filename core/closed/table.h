/* The element-wise closed forms: what each takes and gives. */
#ifndef GKL_CLOSED_TABLE_H
#define GKL_CLOSED_TABLE_H

#include "closed/batch.h"

typedef enum {
  GKL_IS_POINT,
  GKL_IS_MEAN,
  GKL_IS_POSITIVE,
  GKL_IS_PRIOR_SD,
  GKL_IS_PROBABILITY,
  GKL_IS_LOG_PROBABILITY, /* what the last becomes under GKL_LOG */
  GKL_IS_LOWER,           /* the upper bound is the next argument */
  GKL_IS_UPPER,
  GKL_IS_FINITE_LOWER,
  GKL_IS_FINITE_UPPER,
  /* The rest are options, which hold for every element. */
  GKL_IS_FLAG,
  GKL_IS_WRT
} gkl_role;

typedef struct {
  const char *name;
  gkl_role role;
  double fallback; /* NaN for an argument that follows another */
  unsigned flag;   /* GKL_IS_FLAG: its bit */
} gkl_parameter;

typedef enum {
  GKL_GIVES_VALUES,
  GKL_GIVES_GRADIENT,  /* output k is the derivative for argument k, and `wrt` picks outputs */
  GKL_GIVES_DERIVATIVE /* `wrt` picks the one argument that all outputs are derivatives for */
} gkl_yield;

typedef struct gkl_formula {
  const char *name;
  gkl_batch_function *evaluate;
  size_t required;
  gkl_parameter parameters[GKL_MAX_ARGUMENTS + 1]; /* up to the first with no name */
  gkl_yield yield;
  size_t output_count;
  const char *outputs[GKL_MAX_OUTPUTS];
} gkl_formula;

/* NULL if there is none of that name. */
const gkl_formula *gkl_find_formula(const char *name);

GKL_INLINE bool gkl_is_number(const gkl_parameter *parameter) {
  return parameter->name && parameter->role < GKL_IS_FLAG;
}

GKL_INLINE bool gkl_is_bound(gkl_role role) { return role >= GKL_IS_LOWER && role < GKL_IS_FLAG; }

#endif
