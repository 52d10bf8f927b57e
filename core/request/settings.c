#include "request/settings.h"

#include <limits.h>

static const double DEFAULT_TOLERANCE = 5e-7;
enum { DEFAULT_ITERATIONS = 2000 };

gkl_control gkl_read_control(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *control = gkl_get(arguments, "control");
  if (control)
    gkl_check_names(context, gkl_read_kind(context, arguments, "control", GKL_LIST), "control",
                    "tolerance maxit");
  const int method = gkl_read_choice(context, arguments, "method", "auto " GKL_METHOD_NAMES, 0);
  return (gkl_control){
      method == 0 ? GKL_METHOD_KL : (gkl_method)(method - 1),
      gkl_read_number(context, control, "tolerance", GKL_PROBABILITY, DEFAULT_TOLERANCE),
      gkl_read_count(context, control, "maxit", 1, 1000000, DEFAULT_ITERATIONS),
      .is_auto = method == 0};
}

const char *gkl_method_name(gkl_context *context, gkl_control control) {
  return control.is_auto ? "auto" : gkl_word_at(context, GKL_METHOD_NAMES, control.method);
}

const gkl_value *gkl_control_record(gkl_context *context, gkl_control control) {
  gkl_value *record = gkl_list(context);
  gkl_set_number(context, record, "tolerance", control.tolerance);
  gkl_set_number(context, record, "maxit", (double)control.max_iterations);
  return record;
}

gkl_settings gkl_read_settings(gkl_context *context, const gkl_value *arguments) {
  const gkl_settings settings = {gkl_read_control(context, arguments),
                                 (gkl_covariance)gkl_read_choice(context, arguments, "covariance",
                                                                 GKL_COVARIANCE_NAMES, GKL_FULL),
                                 gkl_read_count(context, arguments, "width", 1, INT_MAX, 0)};
  const bool has_width = settings.covariance == GKL_BANDED || settings.covariance == GKL_CHEVRON;
  if (has_width != (settings.width > 0))
    gkl_fail(context, GKL_ARGUMENT, "width",
             "`width` is needed for a banded or chevron `covariance`, and for no other.");
  if (settings.covariance != GKL_FULL && settings.control.method == GKL_METHOD_EP)
    gkl_fail(context, GKL_UNSUPPORTED, "method",
             "`method` = \"ep\" needs the full `covariance`: a structured one understates the "
             "marginal variances, so the cavities would be wrong. Use \"kl\".");
  return settings;
}

enum { NAME_ROOM = 12 }; /* "x", ten digits and the end */

/* Written backwards from `end`. For many columns, printf would be a large part of the fit. */
static const char *numbered_name(size_t number, char *end) {
  *--end = '\0';
  for (; number > 0; number /= 10) *--end = (char)('0' + number % 10);
  *--end = 'x';
  return end;
}

const gkl_value *gkl_read_names(gkl_context *context, const gkl_value *arguments, size_t size,
                                bool adds_intercept) {
  const size_t added = adds_intercept;
  const gkl_value *given = gkl_get(arguments, "names");
  if (given && given->rows == 0) given = NULL;
  if (given && gkl_read_kind(context, arguments, "names", GKL_TEXT)->rows != size - added)
    gkl_fail(context, GKL_SHAPE, "names", "`names` must name %zu columns, not %zu.", size - added,
             given->rows);
  gkl_value *names = gkl_strings(context, size);
  char *room = gkl_alloc(context, size, NAME_ROOM);
  if (adds_intercept) names->text[0] = "(Intercept)";
  for (size_t k = 0; k < size - added; k++)
    names->text[k + added] = given && *given->text[k]
                                 ? given->text[k]
                                 : numbered_name(k + 1, room + (k + 1) * NAME_ROOM);
  return names;
}
