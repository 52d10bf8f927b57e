/* Every operation, with each form, method and kind of callback, and its allocations failing
 * in turn. The outcome must be the error for lack of memory; the sanitizers watch for the rest. */
#include "base/arguments.h"
#include "check.h"

#include <string.h>

static const char *const OPERATIONS[] = {
#define GKL_OPERATION(name, positional, named) #name,
#include "api/operations.def"
#undef GKL_OPERATION
};
enum { OPERATION_COUNT = sizeof OPERATIONS / sizeof *OPERATIONS, ROWS = 8, WIDE = 101 };
static bool was_run[OPERATION_COUNT];

typedef const gkl_value *value;
/* Holds the arguments, and each operation's last result, until the end. */
static gkl_context *lasting;

static value list_of(gkl_context *context, size_t count, const value *items) {
  gkl_value *list = gkl_list(context);
  for (size_t k = 0; k < count; k++) gkl_set(context, list, NULL, items[k]);
  return list;
}

#define LIST_IN(context, ...)                                                                      \
  list_of(context, sizeof(value[]){__VA_ARGS__} / sizeof(value), (value[]){__VA_ARGS__})
#define LIST(...) LIST_IN(lasting, __VA_ARGS__)
#define RUN(operation, ...) run(operation, LIST(__VA_ARGS__))
#define N(number) gkl_number(lasting, number)
#define S(text) gkl_string(lasting, text)

static value x, y, sparse, prior;

/* ---- The user's functions ---- */

static const gkl_value LOG_DENSITY = {.kind = GKL_FUNCTION}, CLASSIFIER = {.kind = GKL_FUNCTION},
                       GATHER = {.kind = GKL_FUNCTION};

static value gather(gkl_context *context, value request) {
  value tally = NULL;
  for (size_t shard = 0; shard < 2; shard++) {
    value pairs = LIST_IN(context, request, tally, gkl_string(context, "x"), shard ? sparse : x,
                          gkl_string(context, "y"), y);
    gkl_pass_on(context, gkl_run_pairs(context, "add_shard", pairs, &tally));
  }
  return LIST_IN(context, tally);
}

static value call(void *data, gkl_context *context, value function, size_t count,
                  const value *given) {
  (void)data, (void)count;
  if (function == &GATHER) return gather(context, given[0]);
  const size_t rows = given[0]->rows;
  double *out = gkl_doubles(context, rows, 1);
  for (size_t i = 0; i < rows; i++) {
    const double at = given[0]->real[i];
    out[i] = function == &CLASSIFIER ? exp(-2 * at * at) : -pow(at - given[1]->real[i], 2);
  }
  return gkl_view(context, out, rows, 1);
}

static const gkl_host HOST = {.call = call};

/* ---- Running one operation ---- */

static value run(const char *operation, value arguments) {
  for (size_t k = 0; k < OPERATION_COUNT; k++) was_run[k] |= strcmp(OPERATIONS[k], operation) == 0;
  value result = NULL;
  if (!CHECK(gkl_run_pairs(lasting, operation, arguments, &result) == GKL_OK))
    gkl_fail(lasting, GKL_ARGUMENT, "", "%s: %s", operation, gkl_error(lasting)->text);
  /* Later allocations mostly repeat earlier ones, and each trial costs more, so they thin out. */
  for (size_t failing = 1;; failing += 1 + failing / 100) {
    gkl_context *context = gkl_open(&HOST);
    gkl_fail_allocation(context, failing);
    value unused;
    const gkl_status status = gkl_run_pairs(context, operation, arguments, &unused);
    const bool has_failed = gkl_fail_allocation(context, 0) == 0;
    gkl_close(context);
    if (!CHECK(status == (has_failed ? GKL_TOO_LARGE : GKL_OK)))
      printf("in %s, at allocation %zu\n", operation, failing);
    if (!has_failed) return result;
  }
}

static value converged(value fit) {
  CHECK(gkl_get(fit, "converged")->real[0] == 1);
  return fit;
}

#define FIT(rows, family, ...) converged(RUN("fit", rows, y, family, __VA_ARGS__))

static value waves(size_t cols) {
  double *real = gkl_doubles(lasting, ROWS, cols);
  for (size_t k = 0; k < ROWS * cols; k++) real[k] = sin((double)(k * k + 1));
  return gkl_view(lasting, real, ROWS, cols);
}

/* ---- The operations ---- */

static void closed_forms(void) {
  static const double TIED[] = {1, 0.5, 0.5, 1};
  value mean = gkl_view(lasting, TIED, 2, 1), cov = gkl_view(lasting, TIED, 2, 2);
  RUN("kl_mvnormal", mean, cov, mean, cov);
  RUN("kl_mvnormal_grad", mean, cov, mean, cov);
  RUN("posterior_mvnormal", mean, cov, mean, cov);
  RUN("mvnormal_cross_entropy", mean, cov, mean, cov);
  RUN("mvnormal_entropy", cov);
  RUN("mvnormal_fit", x);
  RUN("prior_normal", mean, S("cov"), cov);
  RUN("posterior_curves", N(1));
  RUN("kl_curves", N(1));
  RUN("error_curves", N(1));
  RUN("error_curves", S("against"), S("shift"), S("published"), N(1));
  RUN("threads", NULL);
  RUN("family", S("student"), S("df"), N(3));
  RUN("expected_loglik", y, N(0), N(1), S("binomial"));
  RUN("expected_loglik", y, N(0), N(1), &LOG_DENSITY);
}

static void read_fit(value fit, value rows) {
  RUN("summary", fit);
  RUN("vcov", fit);
  RUN("hyper", fit);
  RUN("predict", fit, rows, S("interval"), S("prediction"), S("se"), N(1));
  RUN("draws", fit, N(3), S("type"), S("observation"));
  RUN("residuals", fit);
}

static void audit_fit(value fit) {
  RUN("loo", fit);
  RUN("intact", RUN("sensitivity", fit), S("of"), S("sensitivity"));
  RUN("intact", RUN("check", fit, N(100)), S("of"), S("check"));
}

static void diagnose(value fit) {
  RUN("plot_residuals", fit);
  RUN("quantile_residuals", fit);
  RUN("standard_residuals", fit);
  RUN("influence", fit);
  RUN("loglik", fit);
  RUN("r2", fit, N(3));
  RUN("waic", fit, N(3));
}

static void full_fits(void) {
  value fit = NULL, laplace = RUN("prior_laplace", N(0), N(1)),
        flat = run("prior_flat", gkl_list(lasting));
  for (size_t k = 0; k < 3; k++) {
    value method = S(gkl_word_at(lasting, "ep laplace kl", k));
    fit = FIT(x, S("binomial"), S("prior"), prior, S("method"), method);
    audit_fit(fit);
    FIT(sparse, S("poisson"), S("prior"), prior, S("method"), method);
    FIT(x, &LOG_DENSITY, S("prior"), prior, S("method"), method);
  }
  read_fit(fit, x);
  RUN("observed", fit);
  RUN("plot_intervals", fit);
  RUN("plot_densities", fit);
  RUN("plot_band", fit);
  gkl_value *times = gkl_list(lasting);
  gkl_set(lasting, times, "time", y);
  gkl_set(lasting, times, "event", y);
  value censored =
      converged(RUN("fit", x, times, S("gaussian"), S("prior"), prior, S("aux"), N(1)));
  RUN("survival", censored, x, S("times"), N(1));
  RUN("survival_check", censored);
  RUN("plot_signal", fit);
  RUN("draws", fit, N(3), S("prior"), N(1));
  RUN("dispersion", FIT(x, S("poisson"), S("prior"), prior));
  RUN("prior_summary", fit);
  RUN("scores", fit);
  diagnose(fit);
  RUN("bound", fit, gkl_get(fit, "mean"), RUN("vcov", fit));
  value loo = RUN("loo", fit);
  RUN("comparable", LIST(fit, fit));
  RUN("compare", LIST(fit, fit), S("loos"), LIST(loo, loo));
  RUN("compare_pairs", LIST(fit, fit), gkl_view(lasting, (double[]){NAN, 1}, 2, 1), S("loos"),
      LIST(loo, loo));

  fit = FIT(x, S("poisson"), S("prior"), flat);
  CHECK(gkl_get(gkl_get(fit, "correction"), "sample") != NULL);
  read_fit(fit, x);
  FIT(x, S("student"), S("prior"), RUN("prior_student", N(3), N(0), N(1)), S("aux"), N(1));
  FIT(x, S("negbin"), S("prior"), prior, S("prior_spread"), RUN("prior_exponential", N(1)));
  fit = converged(RUN("glm", x, y, S("gaussian")));
  read_fit(fit, sparse);
  audit_fit(fit);
  value sites = LIST(RUN("site", x, y, S("binomial")), RUN("site", sparse, y, S("poisson")));
  audit_fit(converged(RUN("latent", sites, laplace)));
  RUN("fit_shards", &GATHER, S("binomial"), prior);
  RUN("fit_shards", &GATHER, S("gaussian"), laplace, S("aux"), N(1));
  gkl_value *request = gkl_list(lasting);
  gkl_set_string(lasting, request, "family", "poisson");
  RUN("add_shard", request, S("x"), x, S("y"), y);
}

static void other_forms(void) {
  for (size_t k = 0; k < 6; k++) {
    value rows = k % 2 ? sparse : x, width = k < 2 ? NULL : N(k < 4 ? 2 : 1);
    value covariance = S(gkl_word_at(lasting, "diagonal banded chevron", k / 2));
    read_fit(FIT(rows, S("binomial"), S("prior"), prior, S("covariance"), covariance, S("width"),
                 width, S("method"), S(k == 2 ? "laplace" : "kl")),
             rows);
  }
  value wide = waves(WIDE), fit = NULL;
  for (size_t k = 0; k < 3; k++)
    fit = FIT(wide, S("binomial"), S("prior"), prior, S("method"),
              S(gkl_word_at(lasting, "ep laplace kl", k)));
  read_fit(fit, wide);
  RUN("loo", fit);
  read_fit(FIT(wide, S("gaussian"), S("prior"), prior), wide);
}

static void terms_and_penalties(void) {
  static const double LEVEL[ROWS] = {1, 2, 3, 1, 2, 3, 1, 2}, NEW[ROWS] = {0, 4, 4, 5, 1, 2, 3, 1};
  static const char *const LABELS[] = {"a", "b", "c"};
  value column = waves(1);
  gkl_value *group = gkl_list(lasting), *later = gkl_list(lasting), *smooth = gkl_list(lasting);
  gkl_set_string(lasting, group, "name", "g");
  gkl_set_view(lasting, group, "level", LEVEL, ROWS);
  gkl_set(lasting, group, "levels", gkl_texts(lasting, LABELS, 3));
  gkl_set_view(lasting, later, "level", NEW, ROWS);
  gkl_set_string(lasting, smooth, "name", "s(x)");
  gkl_set(lasting, smooth, "x", column);
  gkl_set_number(lasting, smooth, "k", 5);
  value fit = converged(RUN("glm", column, y, S("poisson"), S("groups"), group));
  RUN("effects", fit);
  RUN("loo", fit, S("group"), S("g"));
  RUN("predict", fit, column, S("groups"), later, S("se"), N(1));
  RUN("draws", fit, N(3), S("newdata"), column, S("groups"), later);
  RUN("draws", fit, N(3), S("effects"), N(1));
  RUN("plot_effects", fit);
  RUN("variances", fit);
  fit = converged(RUN("glm", column, y, S("gaussian"), S("aux"), N(1), S("smooths"), smooth));
  RUN("smooth", fit);
  RUN("plot_smooths", fit);
  RUN("smooth_basis", fit, column, S("smooths"), smooth);
  gkl_set(lasting, group, "z", waves(2));
  fit = converged(RUN("glm", column, y, S("gaussian"), S("aux"), N(1), S("groups"), group,
                      S("prior_cor"), RUN("prior_lkj", N(2))));
  RUN("vcov", fit);
  RUN("draws", fit, N(3));
  value sites = LIST(RUN("site", x, y, S("gaussian"), S("aux"), N(1)), RUN("penalty", sparse));
  RUN("hyper", converged(RUN("latent", sites, prior)));
  RUN("hyper", FIT(x, S("gaussian"), S("aux"), N(1), S("prior"), RUN("prior_normal", N(0), NULL)));
}

static void several_predictors(void) {
  static const double CODE[ROWS] = {1, 2, 4, 4, 2, 1, 4, 2}, LEVEL[ROWS] = {1, 1, 2, 2, 1, 2, 1, 2};
  static const char *const LABELS[] = {"a", "b", "c", "d"};
  value codes = gkl_view(lasting, CODE, ROWS, 1), column = waves(1);
  gkl_value *part = gkl_list(lasting), *group = gkl_list(lasting);
  gkl_set(lasting, part, "x", column);
  gkl_set_string(lasting, group, "name", "g");
  gkl_set_view(lasting, group, "level", LEVEL, ROWS);
  gkl_set(lasting, group, "levels", gkl_texts(lasting, LABELS, 2));
  value fits[] = {
      RUN("glm", column, codes, S("ordinal"), S("categories"), gkl_texts(lasting, LABELS, 4)),
      RUN("glm", column, codes, S("multinomial"), S("method"), S("kl")),
      RUN("glm", column, y, S("poisson"), S("zi"), part, S("method"), S("laplace")),
      RUN("glm", column, codes, S("ordinal"), S("groups"), LIST(group), S("method"), S("laplace")),
      RUN("glm", column, codes, S("gaussian"), S("disp"), gkl_list(lasting), S("method"), S("kl"))};
  for (size_t k = 0; k < sizeof fits / sizeof(value); k++) {
    gkl_set(lasting, (gkl_value *)gkl_get(converged(fits[k]), "data"), "x", column);
    RUN("predict", fits[k], S("type"), S("response"), S("se"), N(1));
    RUN("draws", fits[k], N(3), S("type"), S("observation"));
    RUN("loo", fits[k]);
  }
  RUN("predict", fits[1], column, S("interval"), S("credible"));
  RUN("predict", fits[2], column, S("zi"), part, S("interval"), S("prediction"));
  RUN("residuals", fits[2]);
}

static void processes(void) {
  value one = N(1), inputs = waves(1), smooth = RUN("kernel_se", one, one);
  value rough = RUN("kernel_product", LIST(RUN("kernel_matern", N(1.5), one, one),
                                           RUN("kernel_periodic", one, one, one)));
  value kernel = RUN("kernel_sum", LIST(rough, RUN("kernel_linear", one, N(0)))), fit = NULL;
  RUN("describe_kernel", kernel);
  for (size_t k = 0; k < 3; k++) {
    value method = S(gkl_word_at(lasting, "ep laplace kl", k));
    fit = RUN("gp", inputs, y, S("binomial"), S("kernel"), kernel, S("mean"), N(0), S("method"),
              method);
    RUN("gp_gradient", x, y, S("poisson"), S("kernel"), smooth, S("method"), method);
    RUN("gp_loo", fit);
  }
  RUN("gp_hyper", RUN("gp", inputs, y, S("gaussian")));
  RUN("gp", x, y, &LOG_DENSITY, S("kernel"), smooth);
  RUN("gp_predict", fit, inputs, S("interval"), S("prediction"));
  RUN("gp_residuals", fit);
  RUN("gp_draws", fit, N(3), S("newdata"), inputs);
  RUN("gp_summary", fit);
  RUN("gp_plot", fit);
  diagnose(fit);
}

static void inversions(void) {
  value inputs = waves(1),
        fit = FIT(inputs, S("binomial"), S("prior"), prior, S("method"), S("kl"));
  RUN("invert", fit, N(-3), N(3), prior, S("tolerance"), N(0.05));
  value inversion = RUN("invert", &CLASSIFIER, N(-3), N(3), prior, S("tolerance"), N(0.05));
  CHECK_CLOSE(gkl_get(inversion, "lik_sd")->real[0], 0.5, 0.05);
  RUN("intact", inversion, S("of"), S("inversion"));
  RUN("inversion_report", inversion);
  RUN("inversion_draws", inversion, N(30000));
  RUN("intact", RUN("recovery", inversion, inputs, y), S("of"), S("recovery"));
  value levels = RUN("invert", &CLASSIFIER, S("prior"), prior, S("data"), N(1), S("level_count"),
                     N(1), S("levels"), S("a"), S("tolerance"), N(0.05));
  RUN("inversion_report", levels);
  run("recovery_note", gkl_list(lasting));
}

static void run_all(gkl_context *context, void *data) {
  static const double Y[ROWS] = {0, 1, 0, 0, 1, 1, 0, 1};
  static const int ROW_INDEX[] = {0, 1, 2, 3, 4, 5, 6, 7, 1, 4, 2, 6, 7};
  static const int COL_START[] = {0, 8, 10, 11, 13};
  (void)data;
  x = waves(4);
  y = gkl_view(context, Y, ROWS, 1);
  sparse = gkl_sparse_view(context, x->real, ROW_INDEX, COL_START, ROWS, 4);
  prior = RUN("prior_normal", N(0), N(2));
  closed_forms();
  full_fits();
  other_forms();
  terms_and_penalties();
  several_predictors();
  processes();
  inversions();
}

int main(void) {
  lasting = gkl_open(&HOST);
  if (!CHECK(gkl_guard(lasting, run_all, NULL) == GKL_OK)) puts(gkl_error(lasting)->text);
  gkl_close(lasting);
  for (size_t k = 0; k < OPERATION_COUNT; k++)
    if (!CHECK(was_run[k])) printf("%s was never run\n", OPERATIONS[k]);
  return check_report();
}
