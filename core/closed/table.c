#include "closed/table.h"

#include <string.h>

/* clang-format off */
#define POINT(name) {name, GKL_IS_POINT, NAN, 0}
#define MEAN(name, fallback) {name, GKL_IS_MEAN, fallback, 0}
#define POSITIVE(name, fallback) {name, GKL_IS_POSITIVE, fallback, 0}
#define FLAG(name, fallback, bit) {name, GKL_IS_FLAG, fallback, bit}
#define WRT {"wrt", GKL_IS_WRT, NAN, 0}

#define PRIOR MEAN("prior_mean", NAN), {"prior_sd", GKL_IS_PRIOR_SD, NAN, 0}
#define LIKELIHOOD MEAN("lik_mean", NAN), POSITIVE("lik_sd", NAN)
#define RANGE {"lower", GKL_IS_LOWER, -INFINITY, 0}, {"upper", GKL_IS_UPPER, INFINITY, 0}
#define TAILS FLAG("lower_tail", 1, GKL_LOWER_TAIL), FLAG("log_p", 0, GKL_LOG)

#define KL_NORMAL MEAN("mean1", NAN), POSITIVE("sd1", NAN), \
                  MEAN("mean2", NAN), POSITIVE("sd2", NAN), RANGE
#define KL_PRIOR PRIOR, {"lower", GKL_IS_FINITE_LOWER, -3, 0}, \
                 {"upper", GKL_IS_FINITE_UPPER, 3, 0}, FLAG("published", 0, GKL_PUBLISHED)
#define KL_POSTERIOR PRIOR, LIKELIHOOD, MEAN("shift", 0), POSITIVE("assumed_sd", NAN), RANGE
#define ERROR_RATES LIKELIHOOD, MEAN("shift", NAN), POSITIVE("threshold", 0.5), \
                    POSITIVE("assumed_sd", NAN), MEAN("population_mean", NAN), \
                    POSITIVE("population_sd", NAN)

#define NAMED(name) #name, gkl_##name
#define VALUE GKL_GIVES_VALUES, 1, {"value"}
#define GRADIENT(count) GKL_GIVES_GRADIENT, count, {NULL}

static const gkl_formula FORMULAS[] = {
    {NAMED(kl_normal), 4, {KL_NORMAL}, VALUE},
    {NAMED(kl_prior), 2, {KL_PRIOR}, VALUE},
    {NAMED(kl_posterior), 4, {KL_POSTERIOR}, VALUE},
    {NAMED(kl_normal_grad), 4, {KL_NORMAL, WRT}, GRADIENT(4)},
    {NAMED(kl_prior_grad), 2, {KL_PRIOR, WRT}, GRADIENT(2)},
    {NAMED(kl_posterior_grad), 4, {KL_POSTERIOR, WRT}, GRADIENT(6)},
    {NAMED(normal_cdf_grad), 3, {POINT("x"), MEAN("mean", NAN), POSITIVE("sd", NAN), WRT},
     GRADIENT(3)},
    {NAMED(posterior_moments), 4, {PRIOR, LIKELIHOOD, RANGE},
     GKL_GIVES_VALUES, 2, {"mean", "sd"}},
    {NAMED(posterior_pdf), 5, {POINT("x"), PRIOR, LIKELIHOOD, RANGE, FLAG("log", 0, GKL_LOG)},
     VALUE},
    {NAMED(posterior_cdf), 5, {POINT("x"), PRIOR, LIKELIHOOD, RANGE, TAILS}, VALUE},
    {NAMED(posterior_quantile), 5,
     {{"p", GKL_IS_PROBABILITY, NAN, 0}, PRIOR, LIKELIHOOD, RANGE, TAILS}, VALUE},
    {NAMED(threshold_points), 2, {LIKELIHOOD, POSITIVE("threshold", 0.5)},
     GKL_GIVES_VALUES, 2, {"left", "right"}},
    {NAMED(error_rates), 3, {ERROR_RATES}, GKL_GIVES_VALUES, 4, {"fp", "fn", "tp", "tn"}},
    {NAMED(error_rates_grad), 3, {ERROR_RATES, WRT}, GKL_GIVES_DERIVATIVE, 2, {"fp", "fn"}},
};
/* clang-format on */

const gkl_formula *gkl_find_formula(const char *name) {
  for (size_t i = 0; i < sizeof FORMULAS / sizeof *FORMULAS; i++)
    if (strcmp(FORMULAS[i].name, name) == 0) return &FORMULAS[i];
  return NULL;
}

bool gkl_is_closed_form(const char *name) { return gkl_find_formula(name) != NULL; }
