/* The fields that each kind of result must have, so that a damaged one is refused as a whole. */
#ifndef GKL_RECORD_FIELDS_H
#define GKL_RECORD_FIELDS_H

#include "base/arguments.h"

/* Runs `body`, which reads the argument `name`. If it fails, that argument is called damaged. */
void gkl_read_checked(gkl_context *context, const char *name,
                      void (*body)(gkl_context *context, void *state), void *state);
/* Checks the types, sizes and ranges of the fields at the top of a result. */
void gkl_check_fields(gkl_context *context, const gkl_value *result, const char *kind,
                      const char *name);

#endif
