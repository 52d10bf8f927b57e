/* Every built-in family and link, by number. */
#ifndef SITE_FAMILIES_H
#define SITE_FAMILIES_H

#include "request/likelihood.h"

enum { FAMILY_COUNT = 17 };

static gkl_likelihood family_number(gkl_context *context, size_t number) {
  static const char *const names[FAMILY_COUNT][2] = {
      {"binomial", "logit"},     {"binomial", "probit"},  {"binomial", "cloglog"},
      {"poisson", "log"},        {"negbin", "log"},       {"gamma", "log"},
      {"student", "identity"},   {"laplace", "identity"}, {"gaussian", "identity"},
      {"beta", "logit"},         {"binomial", "loglog"},  {"binomial", "cauchit"},
      {"betabinomial", "logit"}, {"gaussian", "log"},     {"weibull", "log"},
      {"lognormal", "log"},      {"loglogistic", "log"}};
  gkl_value *arguments = gkl_list(context);
  gkl_set_string(context, arguments, "family", names[number][0]);
  gkl_set_string(context, arguments, "link", names[number][1]);
  return gkl_read_likelihood(context, arguments);
}

#endif
