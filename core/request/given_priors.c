/* The priors that the user gave for some of a GLM's coefficients. */
#include "request/prior.h"

#include <string.h>

typedef struct {
  gkl_context *context;
  gkl_prior *prior;
  const gkl_value *names, *terms;
  size_t *at;
  bool *is_given;
} placing;

/* On the first `count` coefficients of `at`. A prior for one named coefficient needs no matching,
 * and a name on its numbers is then a leftover, as from quantile(). */
static void place(const placing *self, const char *name, const gkl_value *given, size_t count,
                  bool matches_names) {
  gkl_value *holder = gkl_list(self->context);
  gkl_set(self->context, holder, name, given);
  if (matches_names)
    count = gkl_match_prior(self->context, given, name, self->names, count, self->at);
  const gkl_prior part = gkl_read_prior(self->context, holder, name, count);
  gkl_place_prior(self->context, self->prior, self->at, &part);
  for (size_t k = 0; k < count; k++) self->is_given[self->at[k]] = true;
}

static size_t find_columns(const placing *self, const gkl_value *labels, const char *name) {
  size_t count = 0;
  for (size_t j = 0; labels && j < labels->rows; j++)
    if (strcmp(labels->text[j], name) == 0) self->at[count++] = j;
  return count;
}

const gkl_value *gkl_priors_by_name(gkl_context *context, const gkl_value *list, const char *name,
                                    const char *owner) {
  const size_t stride = list->names ? 1 : 2, count = (list->rows + stride - 1) / stride;
  gkl_value *named = gkl_new_value(context, GKL_LIST, count, 1);
  named->names = gkl_alloc(context, count, sizeof *named->names);
  named->items = gkl_alloc(context, count, sizeof(const gkl_value *));
  for (size_t k = 0; k < count; k++) {
    const gkl_value *key = list->items[k * stride];
    if (!list->names && (key->kind != GKL_TEXT || key->rows != 1 || 2 * k + 1 == list->rows))
      gkl_fail(context, GKL_TYPE, name,
               "`%s` must be one prior, or priors that each follow the name of %s.", name, owner);
    named->names[k] = list->names ? list->names[k] : key->text[0];
    named->items[k] = list->items[(k + 1) * stride - 1];
    for (size_t l = 0; l < k; l++)
      if (strcmp(named->names[k], named->names[l]) == 0)
        gkl_fail(context, GKL_ARGUMENT, name, "`%s` names \"%.100s\" twice.", name,
                 named->names[k]);
  }
  return named;
}

/* Terms go first, so that a coefficient can override its term. */
static void place_by_name(const placing *self, const gkl_value *given) {
  gkl_context *context = self->context;
  const gkl_value *list = gkl_priors_by_name(context, given, "prior", "a coefficient or a term");
  for (int by_term = 1; by_term >= 0; by_term--)
    for (size_t k = 0; k < list->rows; k++) {
      const char *name = list->names[k];
      size_t count = find_columns(self, self->names, name);
      if ((count == 0) != by_term) continue;
      if (count == 0) count = find_columns(self, self->terms, name);
      if (count == 0)
        gkl_fail(
            context, GKL_DOMAIN, "prior",
            "`prior` names \"%.100s\", which is neither a coefficient nor a term of the model.",
            name);
      place(self, "prior", list->items[k], count, count > 1);
    }
}

const bool *gkl_place_given_priors(gkl_context *context, const gkl_value *arguments,
                                   bool has_intercept, const gkl_value *names,
                                   const gkl_value *terms, gkl_prior *whole) {
  const size_t size = whole->size;
  const placing self = {context,
                        whole,
                        names,
                        terms,
                        gkl_alloc(context, size, sizeof(size_t)),
                        gkl_cleared(context, size, sizeof(bool))};
  const gkl_value *slopes = gkl_get(arguments, "prior");
  const gkl_value *intercept = gkl_get(arguments, "prior_intercept");
  if (slopes && slopes->kind == GKL_LIST && !gkl_is_prior(slopes)) {
    place_by_name(&self, slopes);
  } else if (slopes) {
    const size_t first = has_intercept && !gkl_get(slopes, "names");
    for (size_t j = first; j < size; j++) self.at[j - first] = j;
    place(&self, "prior", slopes, size - first, true);
  }
  if (intercept && !has_intercept)
    gkl_fail(context, GKL_ARGUMENT, "prior_intercept",
             "`prior_intercept` is given, but the model has no intercept.");
  self.at[0] = 0;
  if (intercept) place(&self, "prior_intercept", intercept, 1, false);
  return self.is_given;
}
