/* The closed forms through their C entries. The packages' tests cover their values. */
#include "check.h"

#include <stdlib.h>

static void check_plain_arrays(void) {
  const double zero[] = {0, 0}, one[] = {1, 1}, sd[] = {2, -1}, published = 1;
  double value[2], slope[2];
  CHECK(gkl_closed("kl_normal", 2, 4, (const double *[]){zero, one, one, sd},
                   (double *[]){value}) == GKL_OK);
  CHECK_CLOSE(value[0], log(2) - 0.25, 1e-15);
  CHECK(isnan(value[1]));

  gkl_closed("kl_normal_grad", 1, 4, (const double *[]){zero, one, one, sd},
             (double *[]){NULL, slope, NULL, NULL});
  CHECK_CLOSE(slope[0], -0.75, 1e-15);

  gkl_closed("kl_prior", 2, 5, (const double *[]){zero, one, NULL, NULL, &published},
             (double *[]){value});
  CHECK_CLOSE(value[1], 0.36798, 2e-5);

  CHECK(gkl_closed("kl_normal", 2, 1, (const double *[]){zero}, NULL) == GKL_ARGUMENT);
  CHECK(gkl_closed("no_such_form", 2, 0, NULL, NULL) == GKL_ARGUMENT);
}

/* Arrays of exactly the right size let the sanitizers see any access past a ragged end. */
static void check_length(size_t count) {
  double *p = malloc(count * sizeof *p), *sd = malloc(count * sizeof *sd);
  double *x = malloc(count * sizeof *x), *back = malloc(count * sizeof *back);
  for (size_t i = 0; i < count; i++) {
    p[i] = pow(10, -(double)(i % 9) - 1);
    sd[i] = 1 + (double)(i % 5);
  }
  gkl_closed("posterior_quantile", count, 6, (const double *[]){p, p, sd, p, sd, p}, &x);
  gkl_closed("posterior_cdf", count, 6, (const double *[]){x, p, sd, p, sd, p}, &back);
  size_t close = 0;
  for (size_t i = 0; i < count; i++) close += fabs(back[i] / p[i] - 1) < 1e-12;
  CHECK(close == count);
  free(p), free(sd), free(x), free(back);
}

int main(void) {
  check_plain_arrays();
  const size_t lengths[] = {1, 7, 8, 127, 128, 129, 256, 100003};
  for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++) check_length(lengths[k]);
  return check_report();
}
