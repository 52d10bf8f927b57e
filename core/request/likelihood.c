/* Choosing a family and its settings from what the user gave. */
#include "request/likelihood.h"
#include "api/operations.h"
#include "sites/family.h"

#include <math.h>
#include <strings.h>

/* A family's default link comes first. */
static const gkl_family *const FAMILIES[] = {
    &gkl_gaussian_family, &gkl_logit_family,   &gkl_probit_family,
    &gkl_cloglog_family,  &gkl_poisson_family, &gkl_negbin_family,
    &gkl_gamma_family,    &gkl_student_family, &gkl_laplace_family};
enum { FAMILY_COUNT = sizeof FAMILIES / sizeof(const gkl_family *) };

static const char *const SYNONYMS[][2] = {
    {"normal", "gaussian"},          {"bernoulli", "binomial"}, {"negative binomial", "negbin"},
    {"negative_binomial", "negbin"}, {"student_t", "student"},  {"t", "student"},
    {"comploglog", "cloglog"},       {"reciprocal", "inverse"}};

static const char *usual_name(const char *word) {
  for (size_t i = 0; i < sizeof SYNONYMS / sizeof *SYNONYMS; i++)
    if (strcasecmp(word, SYNONYMS[i][0]) == 0) return SYNONYMS[i][1];
  return word;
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
  gkl_fail(context, GKL_DOMAIN, "family",
           "`family` must be gaussian, binomial, poisson, negbin, gamma, student, laplace or a log "
           "density function; not \"%.60s\".",
           name);
}

/* `link` is NULL for the default. */
static const gkl_family *find_family(gkl_context *context, const char *name, const char *link) {
  const gkl_family *named = NULL;
  for (size_t i = 0; i < FAMILY_COUNT; i++) {
    if (strcasecmp(FAMILIES[i]->traits.name, usual_name(name)) != 0) continue;
    named = FAMILIES[i];
    if (!link || strcasecmp(named->traits.link, usual_name(link)) == 0) return named;
  }
  if (!named) refuse_family(context, name);
  if (named == &gkl_gamma_family && strcasecmp(usual_name(link), "inverse") == 0)
    gkl_fail(context, GKL_UNSUPPORTED, "link",
             "The gamma family's usual `link`, the inverse, needs a positive linear predictor, "
             "which a Gaussian posterior cannot promise. Ask for the log link: Gamma(\"log\") in "
             "R, or 'link', 'log' in Octave.");
  gkl_fail(context, GKL_UNSUPPORTED, "link",
           "`link` must be %s for the %s family, not \"%.60s\". For another link, give the log "
           "density as a custom family.",
           named->support == GKL_SUCCESSES ? "logit, probit or cloglog" : named->traits.link,
           named->traits.name, link);
}

static gkl_likelihood likelihood_of(gkl_context *context, const gkl_family *family) {
  gkl_likelihood likelihood = family->traits;
  likelihood.family = family;
  likelihood.context = context;
  likelihood.aux = NAN;
  return likelihood;
}

gkl_likelihood gkl_named_likelihood(gkl_context *context, const char *name, double shape,
                                    double aux) {
  gkl_likelihood likelihood = likelihood_of(context, find_family(context, name, NULL));
  likelihood.shape = shape;
  likelihood.aux = aux;
  return likelihood;
}

/* The list that holds a setting: the arguments if they have it, and otherwise the family's own. */
static const gkl_value *holder(const gkl_value *arguments, const gkl_value *record,
                               const char *name) {
  return gkl_get(arguments, name) ? arguments : record;
}

static double read_setting(gkl_context *context, const gkl_likelihood *likelihood,
                           const gkl_value *list, const char *name, bool applies, gkl_range range,
                           double fallback) {
  if (!applies && gkl_get(list, name))
    gkl_fail(context, GKL_ARGUMENT, name, "`%s` has no meaning for the %s family.", name,
             likelihood->name);
  return gkl_read_number(context, list, name, range, fallback);
}

gkl_likelihood gkl_read_likelihood(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *given = gkl_required(context, arguments, "family"), *record = arguments;
  if (given->kind == GKL_LIST) {
    record = given;
    gkl_check_names(context, record, "family", "family link linkinv df quantile aux known_sd");
    given = gkl_required(context, record, "family");
  }
  const char *link = gkl_read_string(context, holder(arguments, record, "link"), "link", NULL);
  gkl_likelihood likelihood;
  if (given->kind == GKL_FUNCTION) {
    if (link)
      gkl_fail(context, GKL_ARGUMENT, "link",
               "`link` has no meaning for a custom family: its function gets eta itself.");
    likelihood = likelihood_of(context, &gkl_custom_family);
    likelihood.log_density = given;
  } else if (given->kind == GKL_TEXT) {
    const char *name = gkl_read_string(context, record, "family", NULL);
    /* Elsewhere a gamma model with no link means the inverse link, so log is never assumed. */
    if (!link && strcasecmp(name, "gamma") == 0) link = "inverse";
    likelihood = likelihood_of(context, find_family(context, name, link));
  } else {
    gkl_fail(context, GKL_TYPE, "family", "`family` must be a name or a function, not %s.",
             gkl_describe(given));
  }
  const gkl_value *with_inverse = holder(arguments, record, "linkinv");
  if (gkl_get(with_inverse, "linkinv")) {
    if (!likelihood.calls_host)
      gkl_fail(context, GKL_ARGUMENT, "linkinv",
               "`linkinv` is for a custom family. The %s family takes a `link`.", likelihood.name);
    likelihood.inverse_link = gkl_read_kind(context, with_inverse, "linkinv", GKL_FUNCTION);
  }
  likelihood.shape =
      read_setting(context, &likelihood, holder(arguments, record, "df"), "df",
                   likelihood.family == &gkl_student_family, GKL_POSITIVE, likelihood.shape);
  likelihood.shape =
      read_setting(context, &likelihood, holder(arguments, record, "quantile"), "quantile",
                   likelihood.family == &gkl_laplace_family, GKL_PROBABILITY, likelihood.shape);
  likelihood.aux = read_setting(context, &likelihood, holder(arguments, record, "aux"), "aux",
                                likelihood.aux_name != NULL, GKL_POSITIVE, NAN);
  if (likelihood.is_gaussian && gkl_read_flag(context, record, "known_sd", false))
    gkl_fix_sd(&likelihood);
  return likelihood;
}

void gkl_fix_sd(gkl_likelihood *likelihood) {
  likelihood->has_known_sd = true;
  likelihood->aux_name = NULL;
  likelihood->aux = 1;
}

gkl_likelihood gkl_at_precision(const gkl_likelihood *likelihood, double precision) {
  gkl_likelihood scaled = *likelihood;
  if (scaled.has_precisions && precision != 1)
    scaled.aux *= pow(precision, -0.5 * scaled.spread_power);
  return scaled;
}

const gkl_value *gkl_likelihood_record(gkl_context *context, const gkl_likelihood *likelihood) {
  gkl_value *record = gkl_list(context);
  if (likelihood->calls_host) {
    gkl_set(context, record, "family", likelihood->log_density);
    if (likelihood->inverse_link) gkl_set(context, record, "linkinv", likelihood->inverse_link);
    return record;
  }
  gkl_set_string(context, record, "family", likelihood->name);
  gkl_set_string(context, record, "link", likelihood->link);
  if (likelihood->has_known_sd) gkl_set(context, record, "known_sd", gkl_flag(context, true));
  if (likelihood->family == &gkl_student_family)
    gkl_set_number(context, record, "df", likelihood->shape);
  if (likelihood->family == &gkl_laplace_family)
    gkl_set_number(context, record, "quantile", likelihood->shape);
  return record;
}

/* Checks a family and describes it, for the hosts' constructors and printing. */
const gkl_value *gkl_op_family(gkl_context *context, const gkl_value *arguments) {
  const gkl_likelihood likelihood = gkl_read_likelihood(context, arguments);
  gkl_value *result = gkl_list(context);
  gkl_set_string(context, result, "name", likelihood.name);
  gkl_set_string(context, result, "link", likelihood.link);
  if (likelihood.aux_name) gkl_set_string(context, result, "aux_name", likelihood.aux_name);
  return result;
}
