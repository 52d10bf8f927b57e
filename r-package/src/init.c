#include "glue.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

/* Any function pointer may be cast through void (*)(void) without a warning. */
#define ENTRY(name, count)                                                                         \
  { #name, (DL_FUNC)(void (*)(void))(name), count }

static const R_CallMethodDef ENTRIES[] = {
    ENTRY(call_core, 2),
    ENTRY(closed_form, 10),
    ENTRY(column_view, 2),
    {NULL, NULL, 0},
};

attribute_visible void R_init_gausskl(DllInfo *library);

void R_init_gausskl(DllInfo *library) {
  R_registerRoutines(library, NULL, ENTRIES, NULL, NULL);
  glue_register_views(library);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
}
