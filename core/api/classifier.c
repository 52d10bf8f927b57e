#include "api/classifier.h"
#include "record/gp.h"
#include "request/likelihood.h"

#include <string.h>

typedef struct {
  const gkl_value *model; /* a function or a fit */
  size_t features;
  size_t ones; /* the column of ones that a fit's rows need, or SIZE_MAX */
} source;

/* The labels of an ordinal or multinomial fit's categories, or NULL. */
static const gkl_value *categories_of(const gkl_value *fit) {
  const gkl_value *labels = gkl_get(gkl_get(fit, "predictors"), "categories");
  return labels && labels->kind == GKL_TEXT && labels->rows > 0 ? labels : NULL;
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
  const gkl_value *categories = categories_of(fit);
  if (!categories &&
      !(gkl_get(fit, "likelihood") && gkl_is_binary(gkl_saved_likelihood(context, fit))))
    gkl_fail(context, GKL_TYPE, "classifier",
             "`classifier` must be a function, or a binomial, ordinal or multinomial fit, not %s.",
             gkl_get(fit, "likelihood") ? "a fit of another family" : gkl_describe(fit));
  if (gkl_get(gkl_get(fit, "data"), "groups") || gkl_get(gkl_get(fit, "data"), "smooths"))
    gkl_fail(context, GKL_UNSUPPORTED, "classifier",
             "`classifier` has groups or smooths beside its matrix. Fit it from a formula, or give "
             "`predict`.");
  if (gives_logs)
    gkl_fail(context, GKL_ARGUMENT, "log", "`log` is for a function, but `classifier` is a fit.");
  const size_t ones = x ? find_ones(x) : SIZE_MAX;
  if (x && x->cols != d + (ones != SIZE_MAX) && x->cols != d)
    gkl_fail(context, GKL_SHAPE, "lower",
             "`lower` or `data` must give each of the fit's %zu features, not %zu.",
             x->cols - (ones != SIZE_MAX), d);
  if (x && x->cols > d) self->ones = ones;

  const gkl_value *names = gkl_get(fit, "names");
  if (!names || names->kind != GKL_TEXT || names->rows < d + (self->ones != SIZE_MAX)) return NULL;
  /* The slopes come last. A multinomial fit's last are named after its last category. */
  const char *prefix =
      categories ? gkl_format(context, "%s:", categories->text[categories->rows - 1]) : "";
  gkl_value *kept = gkl_strings(context, d);
  for (size_t j = 0; j < d; j++) {
    const char *name =
        names->text[names->rows - d + j - (self->ones != SIZE_MAX && j < self->ones)];
    kept->text[j] = name + (strncmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0);
  }
  return kept;
}

/* The posterior mean probabilities. A binomial fit's follows its complement. */
static gkl_scores predict_classes(gkl_context *context, const void *data, size_t rows,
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
  const gkl_status status = gkl_run(context, gkl_is_process(self->model) ? "gp_predict" : "predict",
                                    request, &prediction);
  if (status != GKL_OK)
    gkl_fail(context, status, "classifier",
             "`classifier` cannot predict from the features alone, so wrap it in a function: %s",
             gkl_error(context)->text);
  const gkl_value *mean = gkl_get(prediction, "fit");
  if (mean->cols > 1) return (gkl_scores){rows, mean->cols, mean->real};
  double *both = gkl_doubles(context, rows, 2);
  for (size_t i = 0; i < rows; i++) {
    both[i] = 1 - mean->real[i];
    both[rows + i] = mean->real[i];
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
                                   size_t features, gkl_classifier_labels *labels) {
  source *self = gkl_alloc(context, 1, sizeof *self);
  *self = (source){gkl_required(context, arguments, "classifier"), features, SIZE_MAX};
  const bool gives_logs = gkl_read_flag(context, arguments, "log", false);
  const bool is_function = self->model->kind == GKL_FUNCTION;
  *labels = (gkl_classifier_labels){NULL, NULL};
  if (!is_function) {
    static const char *const binary[] = {"0", "1"};
    labels->features = read_fit(context, self, gives_logs);
    labels->classes = categories_of(self->model);
    if (!labels->classes) labels->classes = gkl_texts(context, binary, 2);
  }
  return (gkl_classifier){is_function ? call_function : predict_classes, self, features, gives_logs,
                          .exhaustive = true};
}
