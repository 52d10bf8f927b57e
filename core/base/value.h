/* Building the results of operations. */
#ifndef GKL_BASE_VALUE_H
#define GKL_BASE_VALUE_H

#include "base/context.h"

gkl_value *gkl_new_value(gkl_context *context, gkl_kind kind, size_t rows, size_t cols);
/* Uninitialised arrays in the host's own memory. They stay until the call ends, so use gkl_view of
 * context memory for a temporary, such as the argument of a user's function. */
gkl_value *gkl_vector(gkl_context *context, size_t count);
gkl_value *gkl_matrix(gkl_context *context, size_t rows, size_t cols);
/* Views of `count` strings, and of numbers as a plain vector or a matrix. */
gkl_value *gkl_texts(gkl_context *context, const char *const *text, size_t count);
void gkl_set_view(gkl_context *context, gkl_value *list, const char *name, const double *real,
                  size_t count);
void gkl_set_matrix_view(gkl_context *context, gkl_value *list, const char *name,
                         const double *real, size_t rows, size_t cols);
/* `count` empty strings, for the caller to replace. */
gkl_value *gkl_strings(gkl_context *context, size_t count);

/* These add a field to a list. The first two return its uninitialised storage. */
double *gkl_set_vector(gkl_context *context, gkl_value *list, const char *name, size_t count);
double *gkl_set_matrix(gkl_context *context, gkl_value *list, const char *name, size_t rows,
                       size_t cols);
void gkl_set_number(gkl_context *context, gkl_value *list, const char *name, double number);
void gkl_set_flag(gkl_context *context, gkl_value *list, const char *name, bool flag);
void gkl_set_string(gkl_context *context, gkl_value *list, const char *name, const char *text);

#endif
