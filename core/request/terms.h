/* Reading smooths and group terms, as docs/c-api.md describes them. */
#ifndef GKL_REQUEST_TERMS_H
#define GKL_REQUEST_TERMS_H

#include "base/arguments.h"
#include "model/terms.h"

/* Reads `smooths`, `groups`, `prior_group` and `prior_cor`, for a model with these population-level
 * columns. What depends on the scale of the data is left to gkl_adapt_terms. */
gkl_terms gkl_read_terms(gkl_context *context, const gkl_value *arguments, size_t population);

/* The list of that name, which may be absent, as `count` lists. One alone stands for a list of it.
 */
const gkl_value *const *gkl_read_term_list(gkl_context *context, const gkl_value *list,
                                           const char *name, size_t *count);
/* What an item of `groups` says of its levels and effects. */
gkl_group gkl_read_group(gkl_context *context, const gkl_value *item);

/* The `count` rows in `smooths` and `groups`. New rows come with `is_missing`, which is raised for
 * each that has a missing value; they may also leave a group out, or be in a new level. */
gkl_term_rows gkl_read_term_rows(gkl_context *context, const gkl_value *list,
                                 const gkl_terms *terms, size_t count, bool *is_missing);

#endif
