#include "model/hyperparameter.h"

#include <math.h>

gkl_hyperparameter gkl_new_hyperparameter(const char *group, const char *name, double power,
                                          double *value) {
  return (gkl_hyperparameter){group,
                              name,
                              "",
                              power,
                              .least = -INFINITY,
                              .most = INFINITY,
                              .value = value,
                              .is_free = isnan(*value),
                              .given = *value};
}

double gkl_given_theta(const gkl_hyperparameter *hyper) {
  return hyper->power == 0 ? hyper->given : log(hyper->given) / hyper->power;
}

double gkl_hyper_value(const gkl_hyperparameter *hyper, double theta) {
  if (hyper->power == 0) return theta;
  return theta == gkl_given_theta(hyper) ? hyper->given : exp(hyper->power * theta);
}
