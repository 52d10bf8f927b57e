/* A program that uses the installed library:
 *   cc example.c $(pkg-config --cflags --libs gausskl) */
#include <gausskl.h>
#include <stdio.h>

int main(void) {
  gkl_context *context = gkl_open(NULL);
  if (!context) return 1;
  gkl_value *arguments = gkl_list(context);
  gkl_set(context, arguments, "y", gkl_number(context, 1));
  gkl_set(context, arguments, "mean", gkl_number(context, -0.5));
  gkl_set(context, arguments, "sd", gkl_number(context, 1));
  gkl_set(context, arguments, "family", gkl_string(context, "poisson"));

  const gkl_value *result = NULL;
  double found = 0;
  if (gkl_run(context, "expected_loglik", arguments, &result) == GKL_OK) {
    found = gkl_get(result, "value")->real[0];
    printf("The expected log-likelihood is %g.\n", found);
  } else {
    fprintf(stderr, "%s\n", gkl_error(context)->text);
  }
  gkl_close(context);

  /* It is y mean - exp(mean + sd^2 / 2) - log y! */
  const double miss = found + 1.5;
  return miss * miss > 1e-24;
}
