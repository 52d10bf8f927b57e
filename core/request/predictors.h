/* Reading a model with several linear predictors, as docs/c-api.md describes it. */
#ifndef GKL_REQUEST_PREDICTORS_H
#define GKL_REQUEST_PREDICTORS_H

#include "base/arguments.h"
#include "fit/predictors.h"

/* Whether the arguments of `glm` ask for one. */
bool gkl_asks_for_predictors(gkl_context *context, const gkl_value *arguments);
/* `data` receives all that a fit keeps of the rows but `x`. */
gkl_joint_request gkl_read_joint_request(gkl_context *context, const gkl_value *arguments,
                                         gkl_value *data);

/* Refuses a layout that the family cannot have. */
void gkl_check_pairing(gkl_context *context, const gkl_layout *layout,
                       const gkl_likelihood *likelihood);
/* Reads `x`, `y`, `zi`, `disp` and what goes with them, but no terms. */
gkl_joint_rows gkl_read_joint_rows(gkl_context *context, const gkl_value *list,
                                   const gkl_layout *layout, gkl_likelihood *likelihood);

/* `y` as the numbers of categories, from 1. */
const double *gkl_read_codes(gkl_context *context, const gkl_value *list, size_t rows,
                             size_t categories);
/* A multinomial's `offset`, with a column for each predictor; NULL if there is none. */
const double *gkl_read_category_offsets(gkl_context *context, const gkl_value *list, size_t rows,
                                        size_t categories, gkl_range range);
/* A list of the `groups` and `smooths` in `list`, as gkl_effects_of_rows wants them. */
const gkl_value *gkl_terms_by_category(gkl_context *context, const gkl_value *list,
                                       const gkl_layout *layout);
/* Runs `body`, and has any failure name the part's argument. */
void gkl_read_within(gkl_context *context, gkl_part_kind kind,
                     void (*body)(gkl_context *context, void *data), void *data);

#endif
