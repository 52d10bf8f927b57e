#include "forms/factor.h"
#include "forms/wide.h"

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

const gkl_factor **gkl_read_factors(gkl_context *context, const gkl_value *posterior, size_t size) {
  const gkl_value *records = gkl_read_kind(context, posterior, "factor", GKL_LIST);
  const gkl_value *shared = gkl_get(posterior, "columns");
  const gkl_columns columns = shared ? gkl_read_columns(context, shared, size) : (gkl_columns){0};
  const gkl_factor **factors = gkl_alloc(context, records->rows, sizeof(const gkl_factor *));
  for (size_t k = 0; k < records->rows; k++)
    factors[k] = shared ? gkl_read_wide_factor(context, records->items[k], &columns)
                        : gkl_read_factor(context, records->items[k], size);
  return factors;
}

void gkl_node_variances(gkl_context *context, const gkl_factor *const *factors, size_t count,
                        const gkl_design *design, double *variance) {
  if (gkl_is_wide_factor(factors[0]))
    gkl_wide_variances(context, factors, count, design, variance);
  else if (!gkl_full_variances(context, factors, count, design, variance))
    for (size_t k = 0; k < count; k++)
      factors[k]->variances(context, factors[k], design, variance + k * design->rows);
}
