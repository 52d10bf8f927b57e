/* Each allocation of a fit fails in turn: the outcome is an error, and nothing leaks. */
#include "check.h"

#include "base/value.h"

typedef struct {
  const char *family, *method, *covariance;
} model;

static void fit(gkl_context *context, void *data) {
  static const double x[] = {1, 1, 1, 1, 1, 1, -2, -1, 0, 0.5, 1, 2}, y[] = {0, 1, 0, 0, 1, 1};
  const model *chosen = data;
  const gkl_value *prior, *result;
  gkl_value *spread = gkl_list(context), *arguments = gkl_list(context);
  gkl_set_number(context, spread, "mean", 0);
  gkl_set_number(context, spread, "sd", 2);
  gkl_pass_on(context, gkl_run(context, "prior_normal", spread, &prior));
  gkl_set(context, arguments, "x", gkl_view(context, x, 6, 2));
  gkl_set(context, arguments, "y", gkl_view(context, y, 6, 1));
  gkl_set(context, arguments, "prior", prior);
  gkl_set_string(context, arguments, "family", chosen->family);
  gkl_set_string(context, arguments, "method", chosen->method);
  gkl_set_string(context, arguments, "covariance", chosen->covariance);
  gkl_pass_on(context, gkl_run(context, "fit", arguments, &result));
  CHECK(gkl_get(result, "converged")->real[0] == 1);
}

int main(void) {
  model models[] = {{"binomial", "kl", "full"},
                    {"binomial", "ep", "full"},
                    {"binomial", "laplace", "full"},
                    {"poisson", "kl", "diagonal"},
                    {"gaussian", "kl", "full"}};
  for (size_t i = 0; i < sizeof models / sizeof *models; i++)
    check_each_allocation(fit, &models[i]);
  return check_report();
}
