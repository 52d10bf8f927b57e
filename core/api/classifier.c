#include "api/classifier.h"

#include <string.h>

typedef struct {
  const gkl_value *model; /* a function or a binomial fit */
  size_t features;
  size_t ones; /* the column of ones that a fit's rows need, or SIZE_MAX */
} source;

static bool has_text(const gkl_value *list, const char *name, const char *wanted) {
  const gkl_value *item = gkl_get(list, name);
  return item && item->kind == GKL_TEXT && item->rows == 1 && strcmp(item->text[0], wanted) == 0;
}

static size_t find_ones(const gkl_value *x) {
  for (size_t j = 0; x->kind == GKL_REAL && j < x->cols; j++) {
    size_t i = 0;
    while (i < x->rows && x->real[i + j * x->rows] == 1) i++;
    if (i == x->rows) return j;
  }
  return SIZE_MAX;
}

/* A fit's features are the columns that it was given, less one that serves as its intercept.
 * Returns their names, or NULL. */
static const gkl_value *read_fit(gkl_context *context, source *self, bool gives_logs) {
  const gkl_value *fit = self->model, *x = gkl_get(gkl_get(fit, "data"), "x");
  const size_t d = self->features;
  if (!has_text(gkl_get(fit, "likelihood"), "family", "binomial"))
    gkl_fail(context, GKL_TYPE, "classifier",
             "`classifier` must be a function or a binomial fit, not %s.",
             gkl_get(fit, "likelihood") ? "a fit of another family" : gkl_describe(fit));
  if (gives_logs)
    gkl_fail(context, GKL_ARGUMENT, "log", "`log` is for a function, but `classifier` is a fit.");
  const size_t ones = x ? find_ones(x) : SIZE_MAX;
  if (x && x->cols != d + (ones != SIZE_MAX) && x->cols != d)
    gkl_fail(context, GKL_SHAPE, "lower",
             "`lower` must have an entry for each of the fit's %zu features, not %zu.",
             x->cols - (ones != SIZE_MAX), d);
  if (x && x->cols > d) self->ones = ones;

  const gkl_value *names = gkl_get(fit, "names");
  if (!names || names->kind != GKL_TEXT || names->rows < d || names->rows > d + 1) return NULL;
  const size_t skipped = names->rows == d ? d : self->ones == SIZE_MAX ? 0 : self->ones;
  gkl_value *kept = gkl_strings(context, d);
  for (size_t j = 0; j < d; j++) kept->text[j] = names->text[j + (j >= skipped)];
  return kept;
}

/* The posterior mean of the response, and before it its complement. */
static gkl_scores predict_both(gkl_context *context, const void *data, size_t rows,
                               const double *x) {
  const source *self = data;
  const size_t d = self->features, ones = self->ones;
  if (ones != SIZE_MAX) {
    double *wider = gkl_doubles(context, rows, d + 1);
    for (size_t j = 0; j < d; j++)
      memcpy(wider + (j + (j >= ones)) * rows, x + j * rows, rows * sizeof *wider);
    for (size_t i = 0; i < rows; i++) wider[i + ones * rows] = 1;
    x = wider;
  }
  gkl_value *request = gkl_list(context);
  gkl_set(context, request, "fit", self->model);
  gkl_set_matrix_view(context, request, "newdata", x, rows, d + (ones != SIZE_MAX));
  gkl_set_string(context, request, "type", "response");
  const gkl_value *prediction;
  const gkl_status status =
      gkl_run(context, has_text(self->model, "kind", "gp") ? "gp_predict" : "predict", request,
              &prediction);
  if (status != GKL_OK)
    gkl_fail(context, status, "classifier",
             "`classifier` cannot predict from the features alone, so wrap it in a function: %s",
             gkl_error(context)->text);
  const double *event = gkl_get(prediction, "fit")->real;
  double *both = gkl_doubles(context, rows, 2);
  for (size_t i = 0; i < rows; i++) {
    both[i] = 1 - event[i];
    both[rows + i] = event[i];
  }
  return (gkl_scores){rows, 2, both};
}

static gkl_scores call_function(gkl_context *context, const void *data, size_t rows,
                                const double *x) {
  const source *self = data;
  gkl_value *points = gkl_view(context, x, rows, self->features);
  points->is_matrix = true;
  const gkl_value *scores = gkl_call(context, self->model, 1, (const gkl_value *[]){points});
  if (scores->kind != GKL_REAL && scores->kind != GKL_LOGICAL)
    gkl_fail(context, GKL_CALLBACK, "classifier",
             "`classifier` must return class probabilities as numbers, not %s.",
             gkl_describe(scores));
  return (gkl_scores){scores->rows, scores->cols, scores->real};
}

gkl_classifier gkl_read_classifier(gkl_context *context, const gkl_value *arguments,
                                   size_t features, const gkl_value **names) {
  source *self = gkl_alloc(context, 1, sizeof *self);
  *self = (source){gkl_required(context, arguments, "classifier"), features, SIZE_MAX};
  const bool gives_logs = gkl_read_flag(context, arguments, "log", false);
  const bool is_function = self->model->kind == GKL_FUNCTION;
  *names = is_function ? NULL : read_fit(context, self, gives_logs);
  return (gkl_classifier){is_function ? call_function : predict_both, self, features, gives_logs,
                          .exhaustive = true};
}
