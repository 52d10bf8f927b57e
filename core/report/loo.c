#include "report/loo.h"

#include <math.h>

enum { NAMED_ROWS = 10 };

static const char *list_unreliable(gkl_context *context, const gkl_loo *loo, const gkl_group *group,
                                   gkl_value *result) {
  const char *unit = group ? "level" : "row";
  size_t count = 0, found = 0;
  for (size_t i = 0; i < loo->rows; i++) count += loo->is_unreliable[i] && loo->weights[i] > 0;
  double *rows = gkl_set_vector(context, result, "unreliable", count);
  const char *named = "";
  for (size_t i = 0; i < loo->rows; i++) {
    if (!loo->is_unreliable[i] || loo->weights[i] == 0) continue;
    if (found < NAMED_ROWS)
      named = gkl_format(context, "%s%s%.60s", named, found ? ", " : "",
                         group ? group->labels[i] : gkl_format(context, "%zu", i + 1));
    rows[found++] = (double)(i + 1);
  }
  if (count == 0)
    return gkl_format(context, "No %s sways the fit enough to make this unreliable.", unit);
  return gkl_format(context, "Unreliable for %zu %s%s the fit too much: %s%s. Refit without %s.",
                    count, unit, count > 1 ? "s that sway" : " that sways", named,
                    count > NAMED_ROWS ? ", ..." : "", count > 1 ? "each in turn" : "it");
}

const gkl_value *gkl_loo_result(gkl_context *context, const gkl_loo *loo, const gkl_group *group) {
  double elpd, error, fitted, unused;
  gkl_total_and_error(loo->rows, loo->elpd, loo->weights, &elpd, &error);
  gkl_total_and_error(loo->rows, loo->fitted_density, loo->weights, &fitted, &unused);
  if (!isfinite(elpd))
    gkl_warn(context, "unreliable",
             "Leave-one-out has no finite value: without some row, the posterior is improper or "
             "beyond double precision.");
  gkl_value *result = gkl_list(context);
  gkl_set_string(context, result, "kind", "loo");
  gkl_set_view(context, result, "pointwise", loo->elpd, loo->rows);
  gkl_set_view(context, result, "weights", loo->weights, loo->rows);
  if (group) {
    gkl_set_string(context, result, "group", group->name);
    gkl_set(context, result, "levels", gkl_texts(context, group->labels, loo->rows));
  } else {
    gkl_set_view(context, result, "mean", loo->mean, loo->rows);
    gkl_set_view(context, result, "sd", loo->sd, loo->rows);
  }
  gkl_set_view(context, result, "leverage", loo->leverage, loo->rows);
  gkl_set_number(context, result, "elpd", elpd);
  gkl_set_number(context, result, "se", error);
  gkl_set_number(context, result, "p_loo", fitted - elpd);
  gkl_value *report = gkl_strings(context, 3);
  report->text[0] =
      gkl_format(context, "Leave-one-out log predictive density%s (elpd): %.2f%s",
                 group ? gkl_format(context, " of whole levels of %s", group->name) : "", elpd,
                 isnan(error) ? "" : gkl_format(context, ", se %.2f", error));
  report->text[1] =
      gkl_format(context, "Effective number of parameters (p_loo): %.2f", fitted - elpd);
  report->text[2] = list_unreliable(context, loo, group, result);
  gkl_set(context, result, "report", report);
  return result;
}
