#include "record/terms.h"
#include "request/prior.h"

#include <math.h>

static const gkl_value *write_smooth(gkl_context *context, const gkl_smooth *smooth) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "name", smooth->name);
  gkl_set_number(context, record, "k", (double)smooth->k);
  gkl_set_flag(context, record, "has_by", smooth->has_by);
  gkl_set_flag(context, record, "centred", smooth->is_centred);
  gkl_set_number(context, record, "lower", smooth->lower);
  gkl_set_number(context, record, "upper", smooth->upper);
  gkl_set_number(context, record, "x_sd", smooth->x_sd);
  gkl_set_number(context, record, "scale", smooth->scale);
  if (smooth->share) gkl_set_view(context, record, "share", smooth->share, smooth->k);
  return record;
}

static const gkl_value *write_group(gkl_context *context, const gkl_group *group) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "name", group->name);
  gkl_set(context, record, "levels", gkl_texts(context, group->labels, group->layout.levels));
  gkl_set(context, record, "terms", gkl_texts(context, group->columns, group->layout.width));
  gkl_set_view(context, record, "scale", group->scale, group->layout.width);
  gkl_set_number(context, record, "eta", group->eta);
  if (!group->origin) return record;
  gkl_set_view(context, record, "origin", group->origin, group->layout.width);
  gkl_value *names = gkl_strings(context, group->layout.width);
  for (size_t k = 0; k < names->rows; k++) names->text[k] = gkl_effect_name(context, group, k);
  gkl_set(context, record, "effects", names);
  return record;
}

void gkl_write_terms(gkl_context *context, const gkl_terms *terms, gkl_value *fit) {
  gkl_value *smooths = gkl_list(context), *groups = gkl_list(context);
  for (size_t s = 0; s < terms->smooth_count; s++)
    gkl_set(context, smooths, NULL, write_smooth(context, &terms->smooths[s]));
  for (size_t g = 0; g < terms->group_count; g++)
    gkl_set(context, groups, NULL, write_group(context, &terms->groups[g]));
  if (smooths->rows > 0) gkl_set(context, fit, "smooths", smooths);
  if (groups->rows > 0) gkl_set(context, fit, "groups", groups);
}

static double number(gkl_context *context, const gkl_value *record, const char *name,
                     gkl_range range) {
  return *gkl_read_vector(context, record, name, &(size_t){1}, range);
}

static gkl_smooth read_smooth(gkl_context *context, const gkl_value *record) {
  gkl_required(context, record, "name");
  gkl_required(context, record, "k");
  gkl_smooth smooth = {gkl_read_string(context, record, "name", ""),
                       0,
                       gkl_read_count(context, record, "k", GKL_LEAST_SPLINES, GKL_MOST_SPLINES, 0),
                       number(context, record, "has_by", GKL_FINITE) != 0,
                       number(context, record, "centred", GKL_FINITE) != 0,
                       number(context, record, "lower", GKL_FINITE),
                       number(context, record, "upper", GKL_FINITE),
                       .x_sd = number(context, record, "x_sd", GKL_POSITIVE),
                       .scale = number(context, record, "scale", GKL_POSITIVE),
                       .prior.rate = NAN};
  gkl_check_scales(context, "upper", &(double){smooth.upper - smooth.lower}, 1, false);
  if (smooth.is_centred)
    smooth.share = gkl_read_vector(context, record, "share", &smooth.k, GKL_NON_NEGATIVE);
  return smooth;
}

gkl_terms gkl_terms_of(gkl_context *context, const gkl_value *fit, size_t population) {
  gkl_terms terms = {0};
  const gkl_value *const *items = gkl_read_term_list(context, fit, "smooths", &terms.smooth_count);
  terms.smooths = gkl_alloc(context, terms.smooth_count, sizeof *terms.smooths);
  for (size_t s = 0; s < terms.smooth_count; s++) terms.smooths[s] = read_smooth(context, items[s]);
  items = gkl_read_term_list(context, fit, "groups", &terms.group_count);
  terms.groups = gkl_alloc(context, terms.group_count, sizeof *terms.groups);
  for (size_t g = 0; g < terms.group_count; g++) {
    gkl_required(context, items[g], "terms");
    gkl_group *group = &terms.groups[g];
    *group = gkl_read_group(context, items[g]);
    group->scale = gkl_read_vector(context, items[g], "scale", &group->layout.width, GKL_POSITIVE);
    group->eta = gkl_read_lkj(context, items[g]);
    if (gkl_get(items[g], "origin") || gkl_get(items[g], "effects"))
      group->origin =
          gkl_read_vector(context, items[g], "origin", &group->layout.width, GKL_FINITE);
  }
  gkl_place_terms(context, &terms, population);
  return terms;
}

static void copy_rows(gkl_context *context, const gkl_value *arguments, const char *name,
                      const char *needed, const char *optional, gkl_value *data) {
  size_t count;
  const gkl_value *const *items = gkl_read_term_list(context, arguments, name, &count);
  gkl_value *list = gkl_list(context);
  for (size_t t = 0; t < count; t++) {
    gkl_value *rows = gkl_list(context);
    gkl_set(context, rows, needed, gkl_get(items[t], needed));
    if (gkl_get(items[t], optional)) gkl_set(context, rows, optional, gkl_get(items[t], optional));
    gkl_set(context, list, NULL, rows);
  }
  if (count > 0) gkl_set(context, data, name, list);
}

void gkl_write_term_rows(gkl_context *context, const gkl_value *arguments, gkl_value *data) {
  copy_rows(context, arguments, "smooths", "x", "by", data);
  copy_rows(context, arguments, "groups", "level", "z", data);
}
