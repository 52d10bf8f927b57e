#include "families/table.h"

#include <strings.h>

extern const gkl_family gkl_gaussian_family, gkl_logit_family, gkl_probit_family,
    gkl_cloglog_family, gkl_poisson_family, gkl_negbin_family, gkl_gamma_family, gkl_student_family,
    gkl_laplace_family, gkl_beta_family, gkl_gaussian_log_family, gkl_loglog_family,
    gkl_cauchit_family, gkl_betabinomial_family, gkl_weibull_family, gkl_lognormal_family,
    gkl_loglogistic_family, gkl_ordinal_logit_family, gkl_ordinal_probit_family,
    gkl_ordinal_cloglog_family, gkl_multinomial_family;

/* A family's links are adjacent, and its default comes first. */
static const gkl_family *const FAMILIES[] = {
    &gkl_gaussian_family,       &gkl_gaussian_log_family,    &gkl_logit_family,
    &gkl_probit_family,         &gkl_cloglog_family,         &gkl_loglog_family,
    &gkl_cauchit_family,        &gkl_poisson_family,         &gkl_negbin_family,
    &gkl_gamma_family,          &gkl_student_family,         &gkl_laplace_family,
    &gkl_beta_family,           &gkl_betabinomial_family,    &gkl_weibull_family,
    &gkl_lognormal_family,      &gkl_loglogistic_family,     &gkl_ordinal_logit_family,
    &gkl_ordinal_probit_family, &gkl_ordinal_cloglog_family, &gkl_multinomial_family};
enum { FAMILY_COUNT = sizeof FAMILIES / sizeof(const gkl_family *) };

static bool matches(const char *word, const char *known) {
  return known && strcasecmp(word, known) == 0;
}

static bool is_named(const gkl_family *family, const char *name) {
  return matches(name, family->traits.name) || matches(name, family->other_names[0]) ||
         matches(name, family->other_names[1]);
}

static _Noreturn void refuse_family(gkl_context *context, const char *name) {
  if (strncasecmp(name, "quasi", 5) == 0)
    gkl_fail(context, GKL_UNSUPPORTED, "family",
             "`family` \"%.60s\" has no likelihood, so it gives no posterior. For overdispersed "
             "counts use the negbin family.",
             name);
  if (strncasecmp(name, "inverse", 7) == 0)
    gkl_fail(context, GKL_UNSUPPORTED, "family",
             "`family` \"%.60s\" is not built in. Use the gamma family with the log link, or give "
             "the log density as a custom family.",
             name);
  const char *names = FAMILIES[0]->traits.name;
  for (size_t i = 1; i < FAMILY_COUNT; i++)
    if (!is_named(FAMILIES[i - 1], FAMILIES[i]->traits.name))
      names = gkl_format(context, "%s, %s", names, FAMILIES[i]->traits.name);
  gkl_fail(context, GKL_DOMAIN, "family",
           "`family` must be %s or a log density function; not \"%.60s\".", names, name);
}

const gkl_family *gkl_find_family(gkl_context *context, const char *name, const char *link) {
  size_t first = 0;
  while (first < FAMILY_COUNT && !is_named(FAMILIES[first], name)) first++;
  if (first == FAMILY_COUNT) refuse_family(context, name);
  const gkl_family *named = FAMILIES[first];
  if (link && matches(link, "reciprocal")) link = "inverse"; /* glmfit's word for it */
  if (named->usual_link && (!link || matches(link, named->usual_link)))
    gkl_fail(context, GKL_UNSUPPORTED, "link", "%s", named->usual_link_refusal);
  size_t end = first;
  for (; end < FAMILY_COUNT && is_named(FAMILIES[end], name); end++)
    if (!link || matches(link, FAMILIES[end]->traits.link) ||
        matches(link, FAMILIES[end]->other_link_name))
      return FAMILIES[end];
  const char *links = named->traits.link;
  for (size_t i = first + 1; i < end; i++)
    links =
        gkl_format(context, "%s%s%s", links, i + 1 < end ? ", " : " or ", FAMILIES[i]->traits.link);
  gkl_fail(context, GKL_UNSUPPORTED, "link",
           "`link` must be %s for the %s family, not \"%.60s\". For another link, give the log "
           "density as a custom family.",
           links, named->traits.name, link);
}

gkl_likelihood gkl_named_likelihood(gkl_context *context, const char *name, double shape,
                                    double aux) {
  gkl_likelihood likelihood = gkl_new_likelihood(context, gkl_find_family(context, name, NULL));
  likelihood.shape = shape;
  likelihood.aux = aux;
  return likelihood;
}
