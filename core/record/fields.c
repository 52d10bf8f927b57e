#include "record/fields.h"

#include <string.h>

/* `shape` has a letter for each dimension, whose size is set by the first field that uses it. No
 * letters mean one item, and "*" any number. Dimensions past the first are held as the columns.
 * A field marked with ? may be absent. */
typedef struct {
  const char *owners, *fields, *shape;
  gkl_kind kind;
  gkl_range range;
} rule;

#define TEXT(owners, fields, shape)                                                                \
  { owners, fields, shape, GKL_TEXT, GKL_ANY_NUMBER }
#define REAL(owners, fields, shape, range)                                                         \
  { owners, fields, shape, GKL_REAL, range }

static const rule RULES[] = {
    TEXT("fit check", "names", "p"),
    REAL("fit", "mean", "p", GKL_FINITE),
    REAL("fit", "sd", "p", GKL_NON_NEGATIVE),
    TEXT("fit", "covariance", ""),
    TEXT("fit gp", "method", ""),
    REAL("fit gp", "converged iterations nobs has_offset has_weights", "", GKL_NON_NEGATIVE),
    REAL("fit gp", "log_evidence", "", GKL_ANY_NUMBER),

    REAL("check", "fit_mean mean lower upper", "p", GKL_FINITE),
    REAL("check", "fit_sd sd", "p", GKL_NON_NEGATIVE),
    REAL("check", "mean_se sd_se lower_se upper_se", "p", GKL_ANY_NUMBER),
    REAL("check", "weights", "n", GKL_NON_NEGATIVE),
    REAL("check", "draws", "np", GKL_FINITE),
    REAL("check", "level", "", GKL_PROBABILITY),
    REAL("check", "reliable", "", GKL_NON_NEGATIVE),
    REAL("check", "pareto_k", "", GKL_ANY_NUMBER),
    TEXT("check", "verdict", ""),
    TEXT("check loo", "report", "*"),
    REAL("loo", "unreliable", "*", GKL_ANY_NUMBER),

    TEXT("sensitivity", "term verdict", "p"),
    REAL("sensitivity", "mean", "p", GKL_FINITE),
    REAL("sensitivity", "sd", "p", GKL_POSITIVE),
    REAL("sensitivity", "lik_mean lik_sd kl d_mean d_sd d_evidence", "p", GKL_ANY_NUMBER),

    TEXT("sensitivity comparison", "notes", "*"),
    TEXT("comparison", "names", "n"),
    REAL("comparison", "?elpd ?elpd_diff ?se_diff ?p_loo", "n", GKL_ANY_NUMBER),
    REAL("comparison", "log_evidence bayes_factor probability", "n", GKL_NOT_NAN),

    TEXT("inversion", "features", "p"),
    TEXT("inversion", "classes", "c"),
    REAL("inversion", "share ess", "c", GKL_NON_NEGATIVE),
    REAL("inversion", "mean sd lik_mean lik_sd", "pc", GKL_ANY_NUMBER),
    TEXT("inversion", "reason", "pc"),
    REAL("inversion", "grid density", "gpc", GKL_ANY_NUMBER),
    REAL("inversion", "draws", "np", GKL_ANY_NUMBER),

    TEXT("recovery", "class feature", "n"),
    REAL("recovery", "n data_mean data_sd mean sd kl alpha beta fp fn", "n", GKL_ANY_NUMBER)};

void gkl_read_checked(gkl_context *context, const char *name,
                      void (*body)(gkl_context *context, void *state), void *state) {
  const gkl_status status = gkl_guard(context, body, state);
  if (status == GKL_TOO_LARGE) gkl_pass_on(context, status);
  if (status != GKL_OK)
    gkl_fail(context, status, name, "`%s` is damaged: %s", name, gkl_error(context)->text);
}

typedef struct {
  const gkl_value *result;
  const char *kind;
  size_t sizes['z' - 'a' + 1];
} inspection;

static void check_field(gkl_context *context, inspection *self, const rule *asked,
                        const char *field) {
  if (*field == '?' && !gkl_get(self->result, ++field)) return;
  const gkl_value *value = gkl_read_kind(context, self->result, field, asked->kind);
  if (*asked->shape == '*') return;
  size_t rows = 1, cols = 1;
  if (*asked->shape) {
    size_t *first = &self->sizes[*asked->shape - 'a'];
    rows = *first = *first ? *first : value->rows;
    for (const char *letter = asked->shape + 1; *letter; letter++)
      cols = gkl_product(context, cols, self->sizes[*letter - 'a']);
  }
  if (value->rows == 0) gkl_fail(context, GKL_SHAPE, "", "`%s` is empty.", field);
  if (asked->kind == GKL_REAL)
    gkl_read_matrix(context, self->result, field, rows, cols, asked->range);
  else if (value->rows != rows * cols)
    gkl_fail(context, GKL_SHAPE, "", "`%s` must have length %zu, not %zu.", field, rows * cols,
             value->rows);
}

static void check_fields(gkl_context *context, void *data) {
  inspection *self = data;
  for (const rule *asked = RULES; asked < RULES + sizeof RULES / sizeof *RULES; asked++) {
    if (gkl_find_word(asked->owners, self->kind) < 0) continue;
    for (const char *rest = asked->fields; *rest;) {
      char field[32] = "";
      const size_t length = strcspn(rest, " ");
      check_field(context, self, asked, memcpy(field, rest, length));
      rest += length + (rest[length] == ' ');
    }
  }
  if (gkl_find_word("fit gp", self->kind) < 0) return;
  if (gkl_read_string(context, self->result, "aux_name", NULL))
    gkl_read_matrix(context, self->result, "aux", 1, 1, GKL_POSITIVE);
  /* Without this, the family's default link would stand in for a lost one. */
  const gkl_value *likelihood = gkl_get(self->result, "likelihood");
  if (likelihood && gkl_required(context, likelihood, "family")->kind == GKL_TEXT)
    gkl_required(context, likelihood, "link");
}

void gkl_check_fields(gkl_context *context, const gkl_value *result, const char *kind,
                      const char *name) {
  gkl_read_checked(context, name, check_fields, &(inspection){.result = result, .kind = kind});
}
