#include "glue.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

/* Any function pointer may be cast through void (*)(void) without a warning. */
#define ENTRY(name, count)                                                                         \
  { #name, (DL_FUNC)(void (*)(void))(name), count }

static const R_CallMethodDef ENTRIES[] = {
    ENTRY(call_core, 2),
    {NULL, NULL, 0},
};

static const R_ExternalMethodDef VARIADIC_ENTRIES[] = {ENTRY(closed_form, -1), {NULL, NULL, 0}};

attribute_visible void R_init_gausskl(DllInfo *library);

void R_init_gausskl(DllInfo *library) {
  R_registerRoutines(library, NULL, ENTRIES, NULL, VARIADIC_ENTRIES);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
}
