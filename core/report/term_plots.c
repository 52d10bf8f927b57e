/* The numbers behind the plots of group effects and of smooths. Each is a list of panels. */
#include "api/operations.h"
#include "posterior/marginal.h"
#include "record/record.h"
#include "request/prediction.h"

#include <gsl/gsl_sort.h>
#include <string.h>

enum { MOST_PANELS = 9 };

/* Which of `count` terms are in `which`, by name or by number from 1. By default all are. */
static const bool *read_terms(gkl_context *context, const gkl_value *arguments,
                              const char *const *names, size_t count, const char *kind) {
  if (count == 0) gkl_fail(context, GKL_UNSUPPORTED, "type", "The fit has no %ss to draw.", kind);
  size_t asked = 0;
  const size_t *which =
      gkl_read_which(context, arguments, names, count, gkl_format(context, "a %s", kind), &asked);
  const bool by_name = which && gkl_get(arguments, "which")->kind == GKL_TEXT;
  bool *is_chosen = gkl_cleared(context, count, sizeof *is_chosen);
  for (size_t j = 0; j < count; j++) {
    is_chosen[j] = !which;
    for (size_t k = 0; k < asked; k++) /* Terms of one group share its name. */
      is_chosen[j] |= by_name ? strcmp(names[j], names[which[k]]) == 0 : j == which[k];
  }
  return is_chosen;
}

static const gkl_value *effects_panel(gkl_context *context, const gkl_group *group, size_t column,
                                      const gkl_marginal *marginals, double tail) {
  const size_t levels = group->layout.levels, width = group->layout.width;
  double *unsorted = gkl_doubles(context, levels, 1);
  size_t *order = gkl_alloc(context, levels, sizeof *order);
  for (size_t l = 0; l < levels; l++)
    unsorted[l] = gkl_moments_of(marginals + l * width + column).mean;
  gsl_sort_index(order, unsorted, 1, levels);
  gkl_value *panel = gkl_list(context), *labels = gkl_strings(context, levels);
  gkl_set_string(context, panel, "group", group->name);
  gkl_set_string(context, panel, "term", gkl_effect_name(context, group, column));
  gkl_set(context, panel, "levels", labels);
  double *mean = gkl_set_vector(context, panel, "mean", levels);
  double *bounds = gkl_set_matrix(context, panel, "credible", levels, 2);
  for (size_t k = 0; k < levels; k++) {
    labels->text[k] = group->labels[order[k]];
    mean[k] = unsorted[order[k]];
    gkl_marginal_interval(marginals + order[k] * width + column, tail, bounds + k,
                          bounds + k + levels);
    gkl_progress(context, "Level %zu of %zu", k + 1, levels);
  }
  gkl_set_string(context, panel, "label",
                 gkl_format(context, "%s by %s (%g%%)", gkl_effect_name(context, group, column),
                            group->name, 100 * (1 - 2 * tail)));
  return panel;
}

/* A panel for each effect of each group term, with its `levels` in the order of their means. */
const gkl_value *gkl_op_plot_effects(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_terms *terms = &posterior.terms;
  const char **names = gkl_alloc(context, terms->group_count, sizeof *names);
  for (size_t g = 0; g < terms->group_count; g++) names[g] = terms->groups[g].name;
  const bool *is_chosen = read_terms(context, arguments, names, terms->group_count, "group term");
  const double tail = gkl_read_tail(context, arguments);
  gkl_value *panels = gkl_list(context);
  for (size_t g = 0; g < terms->group_count && panels->rows < MOST_PANELS; g++) {
    const gkl_group_layout layout = terms->groups[g].layout;
    if (!is_chosen[g]) continue;
    const gkl_marginal *marginals = gkl_marginals_between(
        context, &posterior, layout.first, layout.first + layout.levels * layout.width);
    for (size_t k = 0; k < layout.width && panels->rows < MOST_PANELS; k++)
      gkl_set(context, panels, NULL, effects_panel(context, terms->groups + g, k, marginals, tail));
  }
  return panels;
}

/* The values of the smooth's variable in the rows that it bears on, if the fit holds them. */
static void write_rug(gkl_context *context, const gkl_value *fit, size_t index, gkl_value *panel) {
  const gkl_value *all = gkl_get(gkl_get(fit, "data"), "smooths");
  if (!all || all->kind != GKL_LIST || index >= all->rows) return;
  size_t rows = GKL_ANY_LENGTH, count = 0;
  const double *x = gkl_read_vector(context, all->items[index], "x", &rows, GKL_FINITE);
  const double *by = gkl_read_recycled(context, all->items[index], "by", rows, GKL_FINITE);
  double *kept = gkl_doubles(context, rows, 1);
  for (size_t i = 0; i < rows; i++)
    if (!by || by[i] != 0) kept[count++] = x[i];
  gkl_set_view(context, panel, "x", kept, count);
}

/* A panel for each smooth: its part of the linear predictor on a `grid`, with a pointwise band. */
const gkl_value *gkl_op_plot_smooths(gkl_context *context, const gkl_value *arguments) {
  const gkl_posterior posterior = gkl_read_posterior(context, arguments);
  const gkl_terms *terms = &posterior.terms;
  const char **names = gkl_alloc(context, terms->smooth_count, sizeof *names);
  for (size_t s = 0; s < terms->smooth_count; s++) names[s] = terms->smooths[s].name;
  const bool *is_chosen = read_terms(context, arguments, names, terms->smooth_count, "smooth");
  const double tail = gkl_read_tail(context, arguments);
  gkl_value *panels = gkl_list(context);
  for (size_t s = 0; s < terms->smooth_count && panels->rows < MOST_PANELS; s++) {
    const gkl_smooth *smooth = terms->smooths + s;
    if (!is_chosen[s]) continue;
    gkl_value *request = gkl_list(context), *panel = gkl_list(context);
    gkl_set(context, request, "fit", gkl_get(arguments, "fit"));
    gkl_set(context, request, "level", gkl_get(arguments, "level"));
    gkl_set_number(context, request, "which", (double)s + 1);
    const gkl_value *curve = gkl_op_smooth(context, request), *grid = gkl_get(curve, "x");
    gkl_set_string(context, panel, "name", smooth->name);
    gkl_set(context, panel, "grid", grid);
    gkl_set(context, panel, "mean", gkl_get(curve, "mean"));
    double *bounds = gkl_set_matrix(context, panel, "credible", grid->rows, 2);
    memcpy(bounds, gkl_get(curve, "lower")->real, grid->rows * sizeof *bounds);
    memcpy(bounds + grid->rows, gkl_get(curve, "upper")->real, grid->rows * sizeof *bounds);
    write_rug(context, gkl_get(arguments, "fit"), s, panel);
    gkl_set_string(context, panel, "label",
                   gkl_format(context, "%s (%g%%)", smooth->name, 100 * (1 - 2 * tail)));
    gkl_set(context, panels, NULL, panel);
  }
  return panels;
}
