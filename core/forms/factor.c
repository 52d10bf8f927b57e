#include "forms/factor.h"

#include <string.h>

static const struct {
  const char *kind;
  const gkl_factor *(*read)(gkl_context *context, const gkl_value *record, size_t size);
} KINDS[] = {
    {"full", gkl_read_full_factor},
    {"structured", gkl_read_structured_factor},
};

const gkl_factor *gkl_read_factor(gkl_context *context, const gkl_value *record, size_t size) {
  const char *kind = gkl_read_string(context, record, "kind", "");
  for (size_t k = 0; k < sizeof KINDS / sizeof *KINDS; k++)
    if (strcmp(KINDS[k].kind, kind) == 0) return KINDS[k].read(context, record, size);
  gkl_fail(context, GKL_DOMAIN, "kind", "\"%.60s\" is not a kind of covariance.", kind);
}
