/* What the installed header promises: whole fits, sparse input, warnings, seeds and the list of
 * operations. */
#include <gausskl.h>
#include <stdio.h>
#include <string.h>

static int failures;
#define CHECK(claim) ((claim) ? 0 : (failures++, printf("line %d failed: %s\n", __LINE__, #claim)))

enum { ROWS = 6, COLS = 2 };
static const double X[] = {1, 1, 1, 1, 1, 1, -2, 0, 0, 1, 0, 2}, Y[] = {0, 1, 0, 0, 1, 1};
static const double NONZERO[] = {1, 1, 1, 1, 1, 1, -2, 1, 2};
static const int ROW_INDEX[] = {0, 1, 2, 3, 4, 5, 0, 3, 5}, COL_START[] = {0, 6, 9};

static gkl_context *context;

static gkl_value *list_of(const char *name, const gkl_value *item) {
  gkl_value *list = gkl_list(context);
  gkl_set(context, list, name, item);
  return list;
}

static const gkl_value *run(const char *operation, const gkl_value *arguments) {
  const gkl_value *result = NULL;
  if (CHECK(gkl_run(context, operation, arguments, &result) == GKL_OK))
    printf("%s: %s\n", operation, gkl_error(context)->text);
  return result;
}

static gkl_value *logistic(const char *design_name, const gkl_value *design) {
  gkl_value *arguments = list_of(design_name, design);
  gkl_set(context, arguments, "y", gkl_view(context, Y, ROWS, 1));
  gkl_set(context, arguments, "family", gkl_string(context, "binomial"));
  return arguments;
}

static gkl_value *with_prior(gkl_value *arguments) {
  gkl_value *prior = list_of("distribution", gkl_string(context, "normal"));
  gkl_set(context, prior, "scale", gkl_number(context, 2.5));
  gkl_set(context, arguments, "prior", prior);
  return arguments;
}

static bool is_near(const gkl_value *a, const gkl_value *b) {
  const double gap = a->real[1] - b->real[1];
  return gap * gap < 1e-10;
}

static const gkl_value *d_mean(const gkl_value *fit) {
  return gkl_get(run("sensitivity", list_of("fit", fit)), "d_mean");
}

static void test_fits_hold_their_data(const gkl_value *x, const gkl_value *fit) {
  CHECK(gkl_get(gkl_get(fit, "data"), "x")->real == X);
  run("loo", list_of("fit", fit));
  gkl_value *glm = logistic("x", x);
  gkl_set(context, glm, "intercept", gkl_string(context, "first"));
  run("loo", list_of("fit", run("glm", glm)));
  const gkl_value *sites = list_of(NULL, run("site", logistic("h", x)));
  CHECK(is_near(d_mean(run("latent", with_prior(list_of("sites", sites)))), d_mean(fit)));
}

static void test_sparse_input(const gkl_value *dense_fit) {
  const gkl_value *x = gkl_sparse_view(context, NONZERO, ROW_INDEX, COL_START, ROWS, COLS);
  const gkl_value *fit = run("fit", with_prior(logistic("x", x)));
  CHECK(is_near(gkl_get(fit, "mean"), gkl_get(dense_fit, "mean")));
  CHECK(is_near(d_mean(fit), d_mean(dense_fit)));

  static const int FALLING[] = {0, 1, 2, 3, 4, 5, 3, 0, 5}, FROM_ONE[] = {1, 7, 10};
  const gkl_value *bad[] = {
      gkl_sparse_view(context, NONZERO, FALLING, COL_START, ROWS, COLS),
      gkl_sparse_view(context, NONZERO, ROW_INDEX, FROM_ONE, ROWS, COLS),
      gkl_sparse_view(context, NONZERO, ROW_INDEX, COL_START, ROWS - 1, COLS)};
  for (size_t k = 0; k < 3; k++) {
    CHECK(gkl_run(context, "fit", with_prior(logistic("x", bad[k])), &fit) == GKL_TYPE);
    CHECK(strstr(gkl_error(context)->text, "indices"));
  }
}

static void test_warnings_belong_to_one_run(const gkl_value *x) {
  gkl_value *hurried = with_prior(logistic("x", x));
  gkl_set(context, hurried, "control", list_of("maxit", gkl_number(context, 1)));
  for (int round = 0; round < 2; round++) {
    run("fit", hurried);
    CHECK(gkl_warning(context, 0) && !gkl_warning(context, 1));
    run("fit", with_prior(logistic("x", x)));
    CHECK(!gkl_warning(context, 0));
  }
}

static double draw(const gkl_value *fit) {
  gkl_value *arguments = list_of("fit", fit);
  gkl_set(context, arguments, "n", gkl_number(context, 1));
  return gkl_get(run("draws", arguments), "values")->real[0];
}

static void test_seeds(const gkl_value *fit) {
  gkl_set_seed(context, 0);
  const double first = draw(fit);
  CHECK(draw(fit) != first);
  gkl_set_seed(context, 1);
  CHECK(draw(fit) != first);
  gkl_set_seed(context, 0);
  CHECK(draw(fit) == first);
}

static void test_the_list_of_operations(void) {
  bool has_fit = false;
  const gkl_operation *next;
  for (size_t k = 0; (next = gkl_operation_at(k)); k++) {
    if (strcmp(next->name, "fit") == 0)
      has_fit = strcmp(next->positional, "x y family") == 0 && strstr(next->named, "offset");
    const gkl_value *unused;
    gkl_run(context, next->name, list_of("nonsense", gkl_number(context, 1)), &unused);
    CHECK(strcmp(gkl_error(context)->topic, "nonsense") == 0);
  }
  CHECK(has_fit);
}

int main(void) {
  if (!(context = gkl_open(NULL))) return 1;
  const gkl_value *x = gkl_view(context, X, ROWS, COLS);
  const gkl_value *fit = run("fit", with_prior(logistic("x", x)));
  test_fits_hold_their_data(x, fit);
  test_sparse_input(fit);
  test_warnings_belong_to_one_run(x);
  test_seeds(fit);
  test_the_list_of_operations();
  gkl_close(context);
  return failures > 0;
}
