#include "record/migrate.h"
#include "record/record.h"

static bool is_format_1(const gkl_value *value) {
  const gkl_value *format = gkl_get(value, "format"), *kind = gkl_get(value, "kind");
  return format && format->kind == GKL_REAL && format->rows * format->cols == 1 &&
         format->real[0] == 1 && kind && kind->kind == GKL_TEXT && kind->rows == 1 &&
         gkl_find_word("fit gp", kind->text[0]) >= 0;
}

/* In format 1, `weights` were frequencies for every family. */
static const gkl_value *migrate_rows(gkl_context *context, const gkl_value *rows,
                                     const gkl_value *family) {
  gkl_value *holder = gkl_list(context);
  gkl_set(context, holder, "family", family);
  if (!gkl_get(rows, "weights") || !gkl_read_likelihood(context, holder).has_precisions)
    return rows;
  gkl_value *copy = gkl_copy_list(context, rows, "");
  gkl_set(context, copy, "frequency", gkl_get(rows, "weights"));
  gkl_set(context, copy, "weights", NULL);
  return copy;
}

static const gkl_value *migrate_sites(gkl_context *context, const gkl_value *sites) {
  if (sites->kind != GKL_LIST) return sites;
  if (gkl_get(sites, "h")) return migrate_rows(context, sites, gkl_get(sites, "family"));
  gkl_value *copy = gkl_copy_list(context, sites, "");
  for (size_t k = 0; k < copy->rows; k++)
    if (gkl_get(sites->items[k], "h")) copy->items[k] = migrate_sites(context, sites->items[k]);
  return copy;
}

/* Two columns, or proportions, with some row of other than one trial. */
static bool had_trials(gkl_context *context, const gkl_value *rows, const gkl_value *family) {
  const gkl_value *y = gkl_get(rows, "y");
  if (!y || y->rows * y->cols <= 1) return false;
  gkl_value *holder = gkl_list(context);
  gkl_set(context, holder, "family", family);
  gkl_likelihood likelihood = gkl_read_likelihood(context, holder);
  return gkl_read_response(context, &likelihood, rows, GKL_ANY_LENGTH, NULL).weights != NULL;
}

/* The one unknown of format 1 was the family's own. */
static void list_hyperparameter(gkl_context *context, gkl_value *fit) {
  const char *name = gkl_read_string(context, fit, "aux_name", "");
  gkl_value *posterior =
      gkl_copy_list(context, gkl_read_kind(context, fit, "posterior", GKL_LIST), "");
  gkl_value *aux = gkl_list(context), *hyper = gkl_list(context);
  gkl_set_string(context, aux, "parameter", name);
  gkl_set_number(context, aux, "power", gkl_find_word("size shape", name) < 0 ? 1 : -2);
  gkl_set(context, aux, "prior", gkl_get(fit, "prior_spread"));
  gkl_set(context, aux, "nodes", gkl_get(posterior, "aux"));
  gkl_set(context, aux, "marginal", gkl_get(fit, "aux_posterior"));
  gkl_set(context, hyper, NULL, aux);
  gkl_set(context, posterior, "hyper", hyper);
  gkl_set(context, fit, "posterior", posterior);
}

static void from_format_1(gkl_context *context, void *data) {
  gkl_value *fit = data;
  const gkl_value *rows = gkl_get(fit, "data"), *sites = gkl_get(rows, "sites");
  const gkl_value *family = gkl_get(fit, "likelihood");
  if (sites) {
    gkl_value *copy = gkl_copy_list(context, rows, "");
    gkl_set(context, copy, "sites", sites = migrate_sites(context, sites));
    gkl_set(context, fit, "data", copy);
    const bool is_several = sites->kind == GKL_LIST && sites->rows > 0 && !gkl_get(sites, "h");
    rows = is_several ? sites->items[0] : sites;
    family = gkl_get(rows, "family");
  } else if (rows) {
    gkl_set(context, fit, "data", rows = migrate_rows(context, rows, family));
  }
  gkl_record_row_inputs(context, gkl_get(rows, "offset"), had_trials(context, rows, family), fit);
  if (gkl_get(fit, "prior_spread")) list_hyperparameter(context, fit);
  gkl_set_number(context, fit, "format", GKL_FORMAT);
}

const gkl_value *gkl_migrate(gkl_context *context, const gkl_value *value) {
  if (!value || value->kind != GKL_LIST) return value;
  gkl_value *copy = NULL;
  if (is_format_1(value)) {
    gkl_read_checked(context, "fit", from_format_1, copy = gkl_copy_list(context, value, ""));
    return copy;
  }
  for (size_t k = 0; !gkl_get(value, "format") && k < value->rows; k++) {
    const gkl_value *item = gkl_migrate(context, value->items[k]);
    if (item == value->items[k]) continue;
    if (!copy) copy = gkl_copy_list(context, value, "");
    copy->items[k] = item;
  }
  return copy ? copy : value;
}
