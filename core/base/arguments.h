/* Reading the items of a named list. Each reader fails with a message that names the item. */
#ifndef GKL_BASE_ARGUMENTS_H
#define GKL_BASE_ARGUMENTS_H

#include "base/value.h"

#define GKL_ANY_LENGTH ((size_t)-1)

typedef enum {
  GKL_ANY_NUMBER, /* NaN and Inf too */
  GKL_NOT_NAN,
  GKL_FINITE,
  GKL_NON_NEGATIVE, /* and finite */
  GKL_POSITIVE,     /* and finite */
  GKL_PROBABILITY   /* strictly between 0 and 1 */
} gkl_range;

/* "a list", "text" and so on, for messages. */
const char *gkl_describe(const gkl_value *value);
/* Fails at the first element outside the range, naming its row. */
void gkl_check_range(gkl_context *context, const char *name, const double *real, size_t count,
                     gkl_range range);
/* Fails on an item whose name is not among the space-separated words. */
void gkl_check_names(gkl_context *context, const gkl_value *list, const char *owner,
                     const char *words);
/* A list of the same items, less those named among the words. If there are words, items without a
 * name go too, so that named ones may be added. */
gkl_value *gkl_copy_list(gkl_context *context, const gkl_value *list, const char *words);

const gkl_value *gkl_required(gkl_context *context, const gkl_value *list, const char *name);
/* A required item of that kind. Logical passes for real. */
const gkl_value *gkl_read_kind(gkl_context *context, const gkl_value *list, const char *name,
                               gkl_kind kind);
/* A required dense matrix, with the given sizes unless they are GKL_ANY_LENGTH. */
const gkl_value *gkl_read_matrix(gkl_context *context, const gkl_value *list, const char *name,
                                 size_t rows, size_t cols, gkl_range range);
/* A required row or column. If *count is GKL_ANY_LENGTH, it receives the length. */
const double *gkl_read_vector(gkl_context *context, const gkl_value *list, const char *name,
                              size_t *count, gkl_range range);
/* `count` numbers, or one that is repeated. NULL if the item is absent. */
const double *gkl_read_recycled(gkl_context *context, const gkl_value *list, const char *name,
                                size_t count, gkl_range range);

/* These return `fallback` if the item is absent. */
double gkl_read_number(gkl_context *context, const gkl_value *list, const char *name,
                       gkl_range range, double fallback);
size_t gkl_read_count(gkl_context *context, const gkl_value *list, const char *name, size_t least,
                      size_t most, size_t fallback);
bool gkl_read_flag(gkl_context *context, const gkl_value *list, const char *name, bool fallback);
const char *gkl_read_string(gkl_context *context, const gkl_value *list, const char *name,
                            const char *fallback);
/* The position of a word, in any letter case, among the space-separated words. */
int gkl_read_choice(gkl_context *context, const gkl_value *list, const char *name,
                    const char *words, int fallback);
/* The position among `size` names of each item of `which`, a name or a number from 1; or NULL if it
 * is absent. `count` then keeps its value. A message calls each of the names `kind`. */
const size_t *gkl_read_which(gkl_context *context, const gkl_value *list, const char *const *names,
                             size_t size, const char *kind, size_t *count);

/* The position of `word` among the words, or -1; and the word at a position, or NULL. */
int gkl_find_word(const char *words, const char *word);
const char *gkl_word_at(gkl_context *context, const char *words, size_t position);

#endif
