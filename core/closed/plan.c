/* Checking a call to a closed form: its arguments' names, types and shapes, and its options. */
#include "base/context.h"
#include "closed/source.h"
#include "closed/table.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static gkl_status refuse(gkl_closed_call *call, gkl_status status, const char *argument,
                         const char *format, ...) GKL_PRINTF(4);
static gkl_status refuse(gkl_closed_call *call, gkl_status status, const char *argument,
                         const char *format, ...) {
  va_list values;
  va_start(values, format);
  snprintf(call->error.topic, sizeof call->error.topic, "%s", argument);
  vsnprintf(call->error.text, sizeof call->error.text, format, values);
  va_end(values);
  return status;
}

static const char *describe(const gkl_array *array) {
  return array->kind == GKL_OTHER     ? array->data
         : array->kind == GKL_TEXT    ? "text"
         : array->kind == GKL_NULL    ? "NULL"
         : array->kind == GKL_LOGICAL ? "logical"
                                      : "numeric";
}

typedef struct {
  char text[200];
} phrase;

/* The names of the parameters whose bits are set. */
static phrase list_names(const gkl_formula *formula, unsigned which) {
  phrase list = {""};
  for (size_t k = 0, used = 0; formula->parameters[k].name; k++)
    if (which >> k & 1)
      used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? ", " : "",
                               formula->parameters[k].name);
  return list;
}

/* The position of a parameter, in any letter case and with `.` for `_`; else past the last. */
static size_t find_parameter(const gkl_formula *formula, const char *word) {
  size_t k = 0;
  for (const char *name; (name = formula->parameters[k].name); k++) {
    size_t at = 0;
    while (name[at] && name[at] == (word[at] == '.' ? '_' : tolower((unsigned char)word[at]))) at++;
    if (!name[at] && !word[at]) break;
  }
  return k;
}

static const char *word_at(const gkl_array *text, size_t index) {
  return ((const char *const *)text->data)[index];
}

static bool is_absent(const gkl_array *array) {
  return array->kind == GKL_NULL || (array->rank == 2 && array->dims[0] == 0 &&
                                     array->dims[1] == 0 && array->kind == GKL_REAL);
}

static gkl_status match_pairs(gkl_closed_call *call, size_t count, const gkl_array *arguments,
                              size_t at) {
  const gkl_formula *formula = call->formula;
  for (; at < count; at += 2) {
    if (arguments[at].kind != GKL_TEXT || arguments[at].length != 1)
      return refuse(call, GKL_ARGUMENT, "", "Argument %zu must be the name of an option, not %s.",
                    at + 1, describe(&arguments[at]));
    const char *name = word_at(&arguments[at], 0);
    const size_t k = find_parameter(formula, name);
    if (!formula->parameters[k].name || k < formula->required)
      return refuse(call, GKL_ARGUMENT, name, "`%.60s` is not an option of `%s`, which has: %s.",
                    name, formula->name, list_names(formula, ~0U << formula->required).text);
    if (at + 1 == count)
      return refuse(call, GKL_ARGUMENT, name, "The option `%s` has no value.", name);
    if (call->arguments[k]) return refuse(call, GKL_ARGUMENT, name, "`%s` is given twice.", name);
    if (!is_absent(&arguments[at + 1])) call->arguments[k] = &arguments[at + 1];
  }
  return GKL_OK;
}

static gkl_status match_arguments(gkl_closed_call *call, size_t count, const gkl_array *arguments) {
  const gkl_formula *formula = call->formula;
  const bool has_pairs = call->convention == GKL_BROADCAST;
  if (count < formula->required)
    return refuse(call, GKL_ARGUMENT, formula->parameters[count].name, "`%s` is required.",
                  formula->parameters[count].name);
  size_t at = 0;
  for (; at < count && formula->parameters[at].name; at++) {
    const bool optional = at >= formula->required;
    if (optional && has_pairs && arguments[at].kind == GKL_TEXT) break;
    const bool absent = has_pairs ? is_absent(&arguments[at]) : arguments[at].kind == GKL_NULL;
    if (!optional || !absent) call->arguments[at] = &arguments[at];
  }
  return match_pairs(call, count, arguments, at);
}

static gkl_status check_number(gkl_closed_call *call, const gkl_parameter *parameter,
                               const gkl_array *array) {
  const char *name = parameter->name;
  if (array->kind != GKL_REAL && array->kind != GKL_LOGICAL)
    return refuse(call, GKL_TYPE, name, "`%s` must be numeric, not %s.", name, describe(array));
  if (array->storage == GKL_FLOATS) call->storage = GKL_FLOATS;
  if (array->kind == GKL_LOGICAL && gkl_is_bound(parameter->role))
    for (size_t i = 0; i < array->length; i++)
      if (!isnan(gkl_element(array, i)))
        return refuse(
            call, GKL_TYPE, name,
            "`%s` is a bound of the range, so it must be a number, not true or false.%s", name,
            !call->formula->parameters[find_parameter(call->formula, "lower_tail")].name ? ""
            : call->convention == GKL_RECYCLE ? " For the upper tail, write `lower.tail = FALSE`."
                                              : " For the upper tail, set `lower_tail` to false.");
  return GKL_OK;
}

static gkl_status read_flag(gkl_closed_call *call, const gkl_parameter *parameter,
                            const gkl_array *array) {
  double value = parameter->fallback;
  if (array) {
    const bool is_number = array->kind == GKL_REAL || array->kind == GKL_LOGICAL;
    value = is_number && array->length == 1 ? gkl_element(array, 0) : NAN;
    if (value != 0 && value != 1) {
      char name[32];
      snprintf(name, sizeof name, "%s", parameter->name);
      char *joint = strchr(name, '_');
      if (joint && call->convention == GKL_RECYCLE) *joint = '.';
      return refuse(call,
                    !is_number           ? GKL_TYPE
                    : array->length != 1 ? GKL_SHAPE
                                         : GKL_DOMAIN,
                    name, "`%s` must be one value, true or false.", name);
    }
  }
  if (value == 1) call->flags |= parameter->flag;
  return GKL_OK;
}

static void add_output(gkl_closed_call *call, size_t slot) {
  const gkl_formula *formula = call->formula;
  call->output_names[call->output_count] =
      call->is_gradient ? formula->parameters[slot].name : formula->outputs[slot];
  call->output_slots[call->output_count++] = slot;
}

static bool follows(const gkl_closed_call *call, size_t k) {
  return !call->arguments[k] && isnan(call->formula->parameters[k].fallback);
}

static gkl_status read_wrt(gkl_closed_call *call, const gkl_array *wrt, size_t position) {
  const gkl_formula *formula = call->formula;
  const size_t choices = call->is_gradient ? formula->output_count : position;
  if (wrt->kind != GKL_TEXT)
    return refuse(call, GKL_TYPE, "wrt", "`wrt` must be text, not %s.", describe(wrt));
  if (wrt->length == 0 || (wrt->length > 1 && !call->is_gradient))
    return refuse(call, GKL_SHAPE, "wrt", "`wrt` must hold %s name, not %zu.",
                  call->is_gradient ? "at least one" : "one", wrt->length);
  unsigned seen = 0;
  for (size_t i = 0; i < wrt->length; i++) {
    const char *word = word_at(wrt, i);
    const size_t k = find_parameter(formula, word);
    if (k >= choices)
      return refuse(call, GKL_DOMAIN, "wrt", "`wrt` must be among %s; not \"%.60s\".",
                    list_names(formula, (1U << choices) - 1).text, word);
    if (seen >> k & 1) return refuse(call, GKL_DOMAIN, "wrt", "`wrt` names `%s` twice.", word);
    if (follows(call, k))
      return refuse(call, GKL_DOMAIN, "wrt",
                    "`wrt` names `%s`, which follows another argument. Give it a value of its own.",
                    word);
    seen |= 1U << k;
    call->wrt = k;
    if (call->is_gradient) add_output(call, k);
  }
  return GKL_OK;
}

static phrase show_size(const gkl_array *array) {
  phrase size = {""};
  for (size_t d = 0, used = 0; d < array->rank && used < sizeof size.text - 32; d++)
    used += (size_t)snprintf(size.text + used, 32, "%s%zu", d ? " by " : "", array->dims[d]);
  return size;
}

static gkl_status refuse_sizes(gkl_closed_call *call, size_t k, size_t other) {
  const gkl_parameter *parameters = call->formula->parameters;
  return refuse(call, GKL_SHAPE, parameters[k].name, "`%s` is %s, which does not match `%s`, %s.",
                parameters[k].name, show_size(call->arguments[k]).text, parameters[other].name,
                show_size(call->arguments[other]).text);
}

static gkl_status recycle(gkl_closed_call *call) {
  const gkl_parameter *parameters = call->formula->parameters;
  size_t longest = 0, shaped = GKL_MAX_ARGUMENTS;
  for (size_t k = 0; gkl_is_number(&parameters[k]); k++) {
    const gkl_array *array = call->arguments[k];
    if (!array || array->length == 1) continue;
    if (call->length == 1) call->length = array->length, longest = k;
    if (array->length != call->length)
      return refuse(call, GKL_SHAPE, parameters[k].name,
                    "`%s` must have length 1 or %zu, as `%s` has, not %zu.", parameters[k].name,
                    call->length, parameters[longest].name, array->length);
    if (array->rank < 2) continue;
    if (shaped == GKL_MAX_ARGUMENTS) shaped = k;
    const gkl_array *first = call->arguments[shaped];
    if (first->rank != array->rank ||
        memcmp(first->dims, array->dims, array->rank * sizeof(size_t)) != 0)
      return refuse_sizes(call, k, shaped);
  }
  return GKL_OK;
}

static gkl_status broadcast(gkl_closed_call *call) {
  const gkl_parameter *parameters = call->formula->parameters;
  size_t set_by[GKL_MAX_RANK];
  for (size_t k = 0; gkl_is_number(&parameters[k]); k++) {
    const gkl_array *array = call->arguments[k];
    if (!array) continue;
    if (array->rank > GKL_MAX_RANK)
      return refuse(call, GKL_TOO_LARGE, parameters[k].name, "`%s` has more than %d dimensions.",
                    parameters[k].name, GKL_MAX_RANK);
    for (size_t d = 0; d < array->rank; d++) {
      if (d == call->rank) call->dims[call->rank++] = 1;
      if (call->dims[d] == 1) call->dims[d] = array->dims[d], set_by[d] = k;
      if (array->dims[d] != 1 && array->dims[d] != call->dims[d])
        return refuse_sizes(call, k, set_by[d]);
    }
  }
  double length = 1;
  for (size_t d = 0; d < call->rank; d++) length = gkl_scale((double)call->dims[d], length);
  if (length > 0x1p48)
    return refuse(call, GKL_TOO_LARGE, "", "The arguments broadcast to %.3g elements.", length);
  call->length = (size_t)length;
  return GKL_OK;
}

gkl_status gkl_closed_plan(gkl_closed_call *call, const char *name, gkl_convention convention,
                           size_t count, const gkl_array *arguments) {
  const gkl_formula *formula = call->formula = gkl_find_formula(name);
  if (!formula) return refuse(call, GKL_ARGUMENT, "", "There is no closed form \"%.60s\".", name);
  call->convention = convention;
  call->length = 1;
  call->rank = call->output_count = call->warning_count = call->flags = 0;
  call->is_gradient = formula->yield == GKL_GIVES_GRADIENT;
  call->wrt = formula->yield == GKL_GIVES_DERIVATIVE ? find_parameter(formula, "shift") : 0;
  call->storage = GKL_DOUBLES;
  memset(call->arguments, 0, sizeof call->arguments);

  gkl_status status = match_arguments(call, count, arguments);
  for (size_t k = 0; status == GKL_OK && formula->parameters[k].name; k++) {
    const gkl_parameter *parameter = &formula->parameters[k];
    const gkl_array *array = call->arguments[k];
    if (parameter->role == GKL_IS_FLAG)
      status = read_flag(call, parameter, array);
    else if (array)
      status = parameter->role == GKL_IS_WRT ? read_wrt(call, array, k)
                                             : check_number(call, parameter, array);
  }
  if (status != GKL_OK) return status;
  if (call->output_count == 0)
    for (size_t slot = 0; slot < formula->output_count; slot++)
      if (!call->is_gradient || !follows(call, slot)) add_output(call, slot);
  return convention == GKL_RECYCLE ? recycle(call) : broadcast(call);
}

gkl_status gkl_closed(const char *name, size_t count, size_t given, const double *const *arguments,
                      double *const *outputs) {
  const gkl_formula *formula = gkl_find_formula(name);
  if (!formula || given > GKL_MAX_ARGUMENTS) return GKL_ARGUMENT;
  gkl_array arrays[GKL_MAX_ARGUMENTS];
  for (size_t k = 0; k < given; k++)
    arrays[k] = (gkl_array){.kind = arguments[k] ? GKL_REAL : GKL_NULL,
                            .data = arguments[k],
                            .length = gkl_is_number(&formula->parameters[k]) ? count : 1};
  gkl_closed_call call;
  const gkl_status status = gkl_closed_plan(&call, name, GKL_RECYCLE, given, arrays);
  if (status != GKL_OK) return status;
  void *chosen[GKL_MAX_OUTPUTS];
  for (size_t j = 0; j < call.output_count; j++) chosen[j] = outputs[call.output_slots[j]];
  gkl_closed_run(&call, chosen);
  return GKL_OK;
}

gkl_status gkl_closed_reserve(gkl_closed_call *call, size_t arrays) {
  const size_t size = call->storage == GKL_FLOATS ? sizeof(float) : sizeof(double);
  const double bytes = (double)call->length * (double)(arrays * size);
  if (gkl_has_memory(bytes)) return GKL_OK;
  return refuse(call, GKL_TOO_LARGE, "",
                "The result needs about %.3g GB, which is more memory than there is.", bytes / 1e9);
}
