/* Reading fits of any kind, and tabulating their comparison. */
#include "api/operations.h"
#include "predict/comparison.h"
#include "predict/loo.h"
#include "record/record.h"

#include <math.h>
#include <string.h>

static void read_responses(gkl_context *context, const gkl_value *fit, gkl_candidate *self) {
  const gkl_value *data = gkl_get(fit, "data");
  if (!data)
    gkl_fail(context, GKL_UNSUPPORTED, "fits",
             "\"%.60s\" holds no data, so nothing shows that it was fitted to the same rows. "
             "Subtract the fits' `log_evidence` if you know that it was.",
             self->name);
  if (gkl_get(data, "sites")) {
    self->blocks = gkl_read_sites(context, data, &self->block_count);
    while (self->blocks[self->block_count - 1].penalty) self->block_count--;
  } else {
    gkl_block *block = gkl_alloc(context, 1, sizeof *block);
    block->likelihood = gkl_saved_likelihood(context, fit);
    block->response =
        gkl_read_response(context, &block->likelihood, data, GKL_ANY_LENGTH, &block->frequency);
    self->blocks = block;
    self->block_count = 1;
  }
  for (size_t b = 0; b < self->block_count; b++) self->rows += self->blocks[b].response.count;
}

static gkl_candidate read_candidate(gkl_context *context, const gkl_value *fit, const char *name) {
  if (fit->kind != GKL_LIST || !gkl_get(fit, "kind") || !gkl_get(fit, "log_evidence") ||
      !gkl_get(fit, "method"))
    gkl_fail(context, GKL_TYPE, "fits",
             "\"%.60s\" is not a fit from gkl_glm, gkl_fit, gkl_latent or gkl_gp.", name);
  gkl_value *settings = gkl_list(context);
  static const char *const fields[] = {"method", "covariance", "width"};
  for (size_t k = 0; k < sizeof fields / sizeof *fields; k++)
    gkl_set(context, settings, fields[k], gkl_get(fit, fields[k]));
  gkl_candidate self = {name, gkl_read_number(context, fit, "log_evidence", GKL_ANY_NUMBER, NAN),
                        gkl_read_settings(context, settings), .rows = 0};
  if (!isfinite(self.evidence))
    gkl_fail(context, GKL_UNSUPPORTED, "fits",
             "\"%.60s\" has no evidence, since it has a flat prior. Give it a proper one.", name);
  const gkl_value *dropped = gkl_get(fit, "dropped");
  if (dropped && dropped->kind == GKL_REAL) {
    self.dropped = dropped->real;
    self.dropped_count = dropped->rows * dropped->cols;
  }
  read_responses(context, fit, &self);
  return self;
}

static const gkl_candidate *read_candidates(gkl_context *context, const gkl_value *arguments,
                                            size_t *count) {
  const gkl_value *fits = gkl_read_kind(context, arguments, "fits", GKL_LIST);
  *count = fits->rows;
  if (*count < 2) gkl_fail(context, GKL_ARGUMENT, "fits", "Give two or more fits to compare.");
  const gkl_value *names =
      gkl_get(arguments, "names") ? gkl_read_kind(context, arguments, "names", GKL_TEXT) : NULL;
  if (names && names->rows != *count)
    gkl_fail(context, GKL_SHAPE, "names", "`names` must name %zu fits.", *count);
  gkl_candidate *all = gkl_alloc(context, *count, sizeof *all);
  for (size_t k = 0; k < *count; k++) {
    const bool is_named = names && *names->text[k];
    all[k] = read_candidate(context, fits->items[k],
                            is_named ? names->text[k] : gkl_format(context, "fit%zu", k + 1));
    gkl_require_comparable(context, all, all + k);
  }
  return all;
}

/* Refuses what gkl_op_compare would, and says whether the fits have leave-one-out estimates. */
const gkl_value *gkl_op_comparable(gkl_context *context, const gkl_value *arguments) {
  size_t count;
  return gkl_flag(context,
                  read_candidates(context, arguments, &count)->settings.covariance == GKL_FULL);
}

static bool have_same_levels(const gkl_value *loo, const gkl_value *other) {
  const gkl_value *a = gkl_get(loo, "levels"), *b = gkl_get(other, "levels");
  if (!a || !b) return a == b;
  bool are_same = a->kind == GKL_TEXT && b->kind == GKL_TEXT && a->rows == b->rows;
  for (size_t l = 0; are_same && l < a->rows; l++) are_same = strcmp(a->text[l], b->text[l]) == 0;
  return are_same;
}

static void subtract_loo(gkl_context *context, const gkl_value *own, const gkl_value *other,
                         size_t rows, double *gap, double *error) {
  const double *first = gkl_read_vector(context, own, "pointwise", &rows, GKL_ANY_NUMBER);
  const double *second = gkl_read_vector(context, other, "pointwise", &rows, GKL_ANY_NUMBER);
  double *gaps = gkl_doubles(context, rows, 1);
  for (size_t i = 0; i < rows; i++) gaps[i] = first[i] - second[i];
  gkl_total_and_error(rows, gaps, gkl_read_vector(context, own, "weights", &rows, GKL_FINITE), gap,
                      error);
}

/* Returns a note on the estimates' reliability, or NULL. */
static const char *compare_loo(gkl_context *context, const gkl_value *loos,
                               const gkl_candidate *all, size_t count, gkl_value *table) {
  if (loos->rows != count) gkl_fail(context, GKL_SHAPE, "loos", "Each fit needs one of `loos`.");
  double *elpd = gkl_set_vector(context, table, "elpd", count);
  double *gap = gkl_set_vector(context, table, "elpd_diff", count);
  double *error = gkl_set_vector(context, table, "se_diff", count);
  double *parameters = gkl_set_vector(context, table, "p_loo", count);
  size_t best = 0, rows = gkl_get(loos->items[0], "levels") ? GKL_ANY_LENGTH : all->rows;
  const char *doubtful = NULL;
  for (size_t k = 0; k < count; k++) {
    const gkl_value *loo = loos->items[k], *unreliable = gkl_get(loo, "unreliable");
    elpd[k] = gkl_read_number(context, loo, "elpd", GKL_ANY_NUMBER, NAN);
    parameters[k] = gkl_read_number(context, loo, "p_loo", GKL_ANY_NUMBER, NAN);
    if (elpd[k] > elpd[best]) best = k;
    if (!have_same_levels(loo, loos->items[0]))
      gkl_fail(context, GKL_DOMAIN, "group",
               "The fits must have the same levels of `group`, in the same order.");
    if (unreliable && unreliable->rows > 0)
      doubtful = doubtful ? gkl_format(context, "%s, %s", doubtful, all[k].name) : all[k].name;
  }
  for (size_t k = 0; k < count; k++)
    subtract_loo(context, loos->items[k], loos->items[best], rows, gap + k, error + k);
  return doubtful ? gkl_format(context,
                               "Leave-one-out is unreliable for some rows of: %s. "
                               "gkl_loo names them.",
                               doubtful)
                  : NULL;
}

const gkl_value *gkl_op_compare(gkl_context *context, const gkl_value *arguments) {
  size_t count;
  const gkl_candidate *all = read_candidates(context, arguments, &count);
  gkl_value *result = gkl_list(context), *table = gkl_list(context);
  gkl_value *names = gkl_strings(context, count), *notes = gkl_strings(context, 4);
  for (size_t k = 0; k < count; k++) names->text[k] = all[k].name;
  double *evidence = gkl_set_vector(context, table, "log_evidence", count);
  for (size_t k = 0; k < count; k++) evidence[k] = all[k].evidence;
  double *factor = gkl_set_vector(context, table, "bayes_factor", count);
  gkl_compare_evidence(context, all, count, factor,
                       gkl_set_vector(context, table, "probability", count));
  notes->text[0] = "bayes_factor is against the best fit, and probability takes equal prior odds.";
  notes->text[1] = "Both lean on the priors of the coefficients.";
  notes->text[2] = "A structured covariance has no leave-one-out estimate.";
  notes->text[3] = NULL;
  if (gkl_get(arguments, "loos")) {
    const gkl_value *loos = gkl_read_kind(context, arguments, "loos", GKL_LIST);
    notes->text[3] = compare_loo(context, loos, all, count, table);
    const char *group = gkl_read_string(context, loos->items[0], "group", NULL);
    notes->text[2] =
        gkl_format(context, "elpd is by %s%s. An elpd_diff within twice its se_diff is not clear.",
                   group ? "leaving out each level of " : "leave-one-out", group ? group : "");
  }
  notes->rows = notes->text[3] ? 4 : 3;
  gkl_set(context, result, "names", names);
  gkl_set(context, result, "table", table);
  gkl_set(context, result, "notes", notes);
  return result;
}

/* An analysis of terms: each fit beside one other. It takes the arguments of `compare`; `against`,
 * the number of each fit's rival, or NaN; and `rival`, the words for that. */
const gkl_value *gkl_op_compare_pairs(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *all = gkl_op_compare(context, arguments), *loos = gkl_get(arguments, "loos");
  const gkl_value *evidence = gkl_get(gkl_get(all, "table"), "log_evidence");
  size_t count = evidence->rows;
  const double *against = gkl_read_vector(context, arguments, "against", &count, GKL_ANY_NUMBER);
  gkl_value *result = gkl_list(context), *table = gkl_list(context);
  gkl_set(context, table, "log_evidence", evidence);
  double *factor = gkl_set_vector(context, table, "bayes_factor", count);
  if (loos) gkl_set(context, table, "elpd", gkl_get(gkl_get(all, "table"), "elpd"));
  double *gap = loos ? gkl_set_vector(context, table, "elpd_diff", count) : NULL;
  double *error = loos ? gkl_set_vector(context, table, "se_diff", count) : NULL;
  for (size_t k = 0; k < count; k++) {
    factor[k] = gkl_missing();
    if (loos) gap[k] = error[k] = gkl_missing();
    if (isnan(against[k])) continue;
    if (against[k] < 1 || against[k] > (double)count || against[k] != floor(against[k]))
      gkl_fail(context, GKL_DOMAIN, "against", "`against` must number fits from 1 to %zu.", count);
    const size_t rival = (size_t)against[k] - 1;
    factor[k] = exp(evidence->real[k] - evidence->real[rival]);
    if (loos)
      subtract_loo(context, loos->items[k], loos->items[rival], GKL_ANY_LENGTH, gap + k, error + k);
  }
  const gkl_value *notes = gkl_get(all, "notes");
  notes->text[0] = gkl_format(context, "%s against %s.",
                              loos ? "bayes_factor and elpd_diff are" : "bayes_factor is",
                              gkl_read_string(context, arguments, "rival", "each fit's rival"));
  notes->text[1] = "Bayes factors lean on the priors of the coefficients.";
  gkl_set(context, result, "names", gkl_get(all, "names"));
  gkl_set(context, result, "table", table);
  gkl_set(context, result, "notes", notes);
  return result;
}
