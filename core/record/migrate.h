/* Fits that earlier releases saved. docs/fit-format.md says how each format differs. */
#ifndef GKL_RECORD_MIGRATE_H
#define GKL_RECORD_MIGRATE_H

#include "base/arguments.h"

/* The value itself, unless it is a fit in an earlier format or a list that holds one. It is then a
 * copy in today's format. Nothing is checked here: the readers do that. */
const gkl_value *gkl_migrate(gkl_context *context, const gkl_value *value);

#endif
