/* An inversion, its uses and the multivariate forms, with allocations failing in turn. */
#include "base/value.h"
#include "check.h"

/* Two classes, the second a bump in the first feature. */
static const gkl_value *classify(void *data, gkl_context *context, const gkl_value *function,
                                 size_t count, const gkl_value *const *arguments) {
  (void)data, (void)function, (void)count;
  const size_t rows = arguments[0]->rows;
  double *scores = gkl_doubles(context, rows, 2);
  for (size_t i = 0; i < rows; i++) {
    scores[rows + i] = exp(-8 * pow(arguments[0]->real[i] - 1, 2));
    scores[i] = 1 - scores[rows + i];
  }
  return gkl_view(context, scores, rows, 2);
}

static const gkl_value *run(gkl_context *context, const char *operation, size_t count,
                            const gkl_value *const *items) {
  gkl_value *arguments = gkl_list(context);
  for (size_t k = 0; k < count; k++) gkl_set(context, arguments, NULL, items[k]);
  const gkl_value *result = NULL;
  gkl_pass_on(context, gkl_run_pairs(context, operation, arguments, &result));
  return result;
}

#define RUN(operation, ...)                                                                        \
  run(context, operation, sizeof(const gkl_value *[]){__VA_ARGS__} / sizeof(const gkl_value *),    \
      (const gkl_value *[]){__VA_ARGS__})

static const double LOWER[] = {-3, -3}, UPPER[] = {3, 3}, TIED[] = {1, 0.5, 0.5, 1};
static const double POINTS[] = {-1, 0, 0.9, 1.2, 0, 1, -1, 2}, LABELS[] = {1, 1, 2, 2};

static void invert_and_use(gkl_context *context, void *data) {
  gkl_value *prior = gkl_list(context);
  gkl_set_string(context, prior, "distribution", "normal");
  gkl_set(context, prior, "cov", gkl_view(context, TIED, 2, 2));
  const gkl_value *inversion =
      RUN("invert", gkl_new_value(context, GKL_FUNCTION, 1, 1), gkl_view(context, LOWER, 2, 1),
          gkl_view(context, UPPER, 2, 1), prior);
  RUN("inversion_report", inversion);
  RUN("inversion_draws", inversion, gkl_number(context, 30000));
  RUN("recovery", inversion, gkl_view(context, POINTS, 4, 2), gkl_view(context, LABELS, 4, 1));
  *(double *)data = gkl_get(inversion, "lik_sd")->real[2];
}

static void closed_forms(gkl_context *context, void *data) {
  (void)data;
  const gkl_value *mean = gkl_view(context, LOWER, 2, 1), *cov = gkl_view(context, TIED, 2, 2);
  const gkl_value *one = gkl_number(context, 1);
  RUN("kl_mvnormal", mean, cov, mean, cov);
  RUN("kl_mvnormal_grad", mean, cov, mean, cov);
  RUN("posterior_mvnormal", mean, cov, mean, cov);
  RUN("mvnormal_fit", gkl_view(context, POINTS, 4, 2));
  RUN("posterior_curves", one);
  RUN("kl_curves", one);
  RUN("error_curves", one);
}

int main(void) {
  check_each_allocation(closed_forms, NULL);
  /* An inversion makes thousands of allocations, so only some of them are failed. */
  double bump_sd = 0;
  gkl_status status = GKL_TOO_LARGE;
  for (size_t failing = 1; status == GKL_TOO_LARGE; failing += 1 + failing / 2) {
    gkl_context *context = gkl_open(&(gkl_host){.call = classify});
    gkl_fail_allocation(context, failing);
    status = gkl_guard(context, invert_and_use, &bump_sd);
    gkl_close(context);
  }
  CHECK(status == GKL_OK);
  CHECK_CLOSE(bump_sd, 0.25, 0.01);
  return check_report();
}
