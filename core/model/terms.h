/* The smooths and group terms of a model. Their coefficients follow the population-level ones, in
 * that order, so the design is [X B Z]. */
#ifndef GKL_MODEL_TERMS_H
#define GKL_MODEL_TERMS_H

#include "model/group.h"
#include "model/smooth.h"

typedef struct {
  size_t size; /* of all their coefficients; 0 if there are no terms */
  size_t smooth_count, group_count;
  gkl_smooth *smooths;
  gkl_group *groups;
} gkl_terms;

/* What some rows hold for each term. */
typedef struct {
  const gkl_smooth_rows *smooths;
  gkl_group_rows *groups;
} gkl_term_rows;

/* Sets each term's `first`, and `size`. */
void gkl_place_terms(gkl_context *context, gkl_terms *terms, size_t population);
/* Of the groups, which are the last coefficients. */
size_t gkl_effect_count(const gkl_terms *terms);
size_t gkl_terms_hyper_count(const gkl_terms *terms);

/* The sparse design [X B Z]. A dense X is stored centred and whole; a sparse one keeps its centre
 * apart. A row has no entries for a term that it leaves out, or of which its level is new. */
gkl_design gkl_join_design(gkl_context *context, const gkl_design *x, const gkl_terms *terms,
                           gkl_term_rows rows);
/* The block to fit, with that design. Its rows are sorted by the group with the most levels, so
 * that a pass meets those effects in turn. On a million shuffled rows that saves a quarter of the
 * time. */
gkl_block gkl_join_block(gkl_context *context, const gkl_block *block, const gkl_terms *terms,
                         gkl_term_rows rows);
/* A copy of the values, followed by `filler` up to `size`. NULL stays NULL. */
const double *gkl_padded(gkl_context *context, const double *values, size_t count, size_t size,
                         double filler);

#endif
