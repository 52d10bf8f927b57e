#include "api/operations.h"
#include "base/threads.h"
#include "record/migrate.h"

#include <string.h>

typedef struct {
  gkl_operation about;
  const char *all;
  const gkl_value *(*run)(gkl_context *context, const gkl_value *arguments);
} operation;

static const operation OPERATIONS[] = {
#define GKL_OPERATION(name, positional, named)                                                     \
  {{#name, positional, named}, positional " " named, gkl_op_##name},
#include "api/operations.def"
#undef GKL_OPERATION
};
enum { OPERATION_COUNT = sizeof OPERATIONS / sizeof *OPERATIONS };

const gkl_operation *gkl_operation_at(size_t index) {
  return index < OPERATION_COUNT ? &OPERATIONS[index].about : NULL;
}

typedef struct {
  const char *name;
  const gkl_value *arguments, **result;
  bool in_pairs;
} request;

static const operation *find_operation(gkl_context *context, const char *name) {
  for (size_t i = 0; i < OPERATION_COUNT; i++)
    if (strcmp(OPERATIONS[i].about.name, name) == 0) return &OPERATIONS[i];
  gkl_fail(context, GKL_ARGUMENT, "", "There is no operation \"%.60s\".", name);
}

static const gkl_value *name_the_pairs(gkl_context *context, const operation *chosen,
                                       const gkl_value *given) {
  gkl_value *named = gkl_new_value(context, GKL_LIST, 0, 1);
  named->names = gkl_alloc(context, given->rows, sizeof *named->names);
  named->items = gkl_alloc(context, given->rows, sizeof(const gkl_value *));
  bool in_pairs = false;
  for (size_t at = 0; at < given->rows; at++) {
    const gkl_value *key = given->items[at];
    const bool is_word = key->kind == GKL_TEXT && key->rows == 1;
    /* The name of an argument ends the positional ones early. */
    in_pairs = in_pairs || (is_word && gkl_find_word(chosen->all, key->text[0]) >= 0);
    const char *name = in_pairs ? NULL : gkl_word_at(context, chosen->about.positional, at);
    if (!name) {
      if (!is_word)
        gkl_fail(context, GKL_ARGUMENT, "", "Argument %zu must be the name of an option, not %s.",
                 at + 1, gkl_describe(key));
      name = key->text[0];
      if (++at == given->rows)
        gkl_fail(context, GKL_ARGUMENT, name, "The option `%.60s` has no value.", name);
    }
    named->names[named->rows] = name;
    named->items[named->rows++] = given->items[at];
  }
  return named;
}

static const gkl_value *with_item(gkl_context *context, const gkl_value *list, const char *name,
                                  const gkl_value *item) {
  gkl_value *copy = gkl_list(context);
  for (size_t k = 0; list && k < list->rows; k++)
    gkl_set(context, copy, list->names[k], list->items[k]);
  gkl_set(context, copy, name, item);
  return copy;
}

/* A fit refers to its design, unless that is a host's own object. The host then adds it to the
 * fit's `data`, since Octave would copy whatever the core returned. */
static const gkl_value *with_design(gkl_context *context, const gkl_value *fit,
                                    const gkl_value *arguments, const char *name) {
  const gkl_value *design = gkl_get(arguments, name);
  if (design->handle) return fit;
  return with_item(context, fit, "data", with_item(context, gkl_get(fit, "data"), name, design));
}

static void serve(gkl_context *context, void *data) {
  const request *asked = data;
  const operation *chosen = find_operation(context, asked->name);
  const gkl_value *arguments = asked->arguments;
  if (!arguments || arguments->kind != GKL_LIST)
    gkl_fail(context, GKL_TYPE, "", "The arguments must be a list.");
  if (asked->in_pairs) arguments = name_the_pairs(context, chosen, arguments);
  gkl_check_names(context, arguments, chosen->about.name, chosen->all);
  /* Small BLAS calls are faster on one thread; code with a large one raises the count itself. */
  gkl_set_blas_threads(1);
  const gkl_value *result = chosen->run(context, gkl_migrate(context, arguments));
  if (chosen->run == gkl_op_fit || chosen->run == gkl_op_glm)
    result = with_design(context, result, arguments, "x");
  if (chosen->run == gkl_op_latent) result = with_design(context, result, arguments, "sites");
  *asked->result = result;
}

gkl_status gkl_run(gkl_context *context, const char *name, const gkl_value *arguments,
                   const gkl_value **result) {
  return gkl_guard_run(context, serve, &(request){name, arguments, result, false});
}

gkl_status gkl_run_pairs(gkl_context *context, const char *name, const gkl_value *arguments,
                         const gkl_value **result) {
  return gkl_guard_run(context, serve, &(request){name, arguments, result, true});
}

/* Sets the count if `n` is given (0 for the default), and returns the count from before. */
const gkl_value *gkl_op_threads(gkl_context *context, const gkl_value *arguments) {
  const int before = gkl_threads();
  if (gkl_get(arguments, "n"))
    gkl_set_threads((int)gkl_read_count(context, arguments, "n", 0, 1024, 0));
  return gkl_number(context, before);
}
