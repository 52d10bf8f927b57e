/* The built-in families, by name. */
#ifndef GKL_FAMILIES_TABLE_H
#define GKL_FAMILIES_TABLE_H

#include "sites/family.h"

/* Names may be in any letter case. `link` is NULL for the default. Fails if there is none. */
const gkl_family *gkl_find_family(gkl_context *context, const char *name, const char *link);

#endif
