/* The closed forms' densities, and the areas of their errors. */
#include "report/curves.h"
#include "api/operations.h"
#include "base/simd.h"

#include <gsl/gsl_sort.h>

enum { PER_CURVE = 161 };
static const double REACH = 4; /* of a curve, in sds */

static gkl_bell read_normal(gkl_context *context, const gkl_value *arguments, const char *mean,
                            const char *sd, gkl_bell usual) {
  return (gkl_bell){gkl_read_number(context, arguments, mean, GKL_FINITE, usual.mean),
                    gkl_read_number(context, arguments, sd, GKL_POSITIVE, usual.sd)};
}

static double read_bound(gkl_context *context, const gkl_value *arguments, const char *name,
                         double usual) {
  const gkl_value *bound = gkl_get(arguments, name);
  if (bound && bound->kind == GKL_LOGICAL)
    gkl_fail(context, GKL_TYPE, name, "`%s` is an end of the range, so it must be a number.", name);
  return gkl_read_number(context, arguments, name, GKL_NOT_NAN, usual);
}

gkl_scene gkl_read_scene(gkl_context *context, const gkl_value *arguments, double usual_shift,
                         double usual_bound) {
  gkl_scene at = {.lik = read_normal(context, arguments, "lik_mean", "lik_sd", (gkl_bell){1, 0.5}),
                  .shift = gkl_read_number(context, arguments, "shift", GKL_FINITE, usual_shift),
                  .lower = read_bound(context, arguments, "lower", -usual_bound),
                  .upper = read_bound(context, arguments, "upper", usual_bound)};
  at.prior.mean = gkl_read_number(context, arguments, "prior_mean", GKL_FINITE, 0);
  at.prior.sd = gkl_read_number(context, arguments, "prior_sd", GKL_NOT_NAN, 1);
  if (at.prior.sd != INFINITY) gkl_check_range(context, "prior_sd", &at.prior.sd, 1, GKL_POSITIVE);
  at.assumed = (gkl_bell){at.lik.mean + at.shift, gkl_read_number(context, arguments, "assumed_sd",
                                                                  GKL_POSITIVE, at.lik.sd)};
  at.population = read_normal(context, arguments, "population_mean", "population_sd", at.assumed);
  at.threshold = gkl_read_number(context, arguments, "threshold", GKL_POSITIVE, 0.5);
  if (!(at.lower < at.upper))
    gkl_fail(context, GKL_DOMAIN, "lower", "`lower` must be below `upper`.");
  return at;
}

gkl_value *gkl_new_picture(gkl_context *context, const gkl_value *arguments, const char *title,
                           const char *x_label) {
  gkl_value *picture = gkl_list(context);
  gkl_set_string(context, picture, "title", gkl_read_string(context, arguments, "title", title));
  gkl_set_string(context, picture, "xlabel",
                 gkl_read_string(context, arguments, "xlabel", x_label));
  return picture;
}

void gkl_set_labels(gkl_context *context, gkl_value *picture, const char *name, size_t count,
                    const char *const *labels) {
  gkl_value *text = gkl_strings(context, count);
  for (size_t k = 0; k < count; k++) text->text[k] = labels[k];
  gkl_set(context, picture, name, text);
}

/* Points that resolve every curve however narrow, and a pair on either side of each jump. */
static const gkl_value *set_grid(gkl_context *context, gkl_value *picture, size_t curve_count,
                                 const gkl_bell *curves, size_t jump_count, const double *jumps) {
  double *x = gkl_doubles(context, curve_count * PER_CURVE + 2 * jump_count, 1);
  size_t count = 0;
  for (size_t c = 0; c < curve_count; c++)
    for (int k = 0; k < PER_CURVE; k++) {
      x[count] = curves[c].mean + curves[c].sd * REACH * (2.0 * k / (PER_CURVE - 1) - 1);
      count += isfinite(x[count]) != 0;
    }
  gsl_sort(x, 1, count);
  const double first = x[0], last = x[count - 1];
  for (size_t k = 0; k < jump_count; k++)
    if (jumps[k] >= first && jumps[k] <= last) {
      x[count++] = nextafter(jumps[k], -INFINITY);
      x[count++] = nextafter(jumps[k], INFINITY);
    }
  gsl_sort(x, 1, count);
  const gkl_value *grid = gkl_view(context, x, count, 1);
  gkl_set(context, picture, "x", grid);
  return grid;
}

static const gkl_bell FLAT = {0, INFINITY};

static void fill_density(const gkl_value *x, gkl_bell prior, gkl_bell lik, double lower,
                         double upper, double *density) {
  for (size_t i = 0; i < x->rows; i++)
    gkl_closed(
        "posterior_pdf", 1, 7,
        (const double *[]){x->real + i, &prior.mean, &prior.sd, &lik.mean, &lik.sd, &lower, &upper},
        (double *[]){density + i});
}

static gkl_bell posterior_of(gkl_bell prior, gkl_bell lik, double lower, double upper) {
  gkl_bell posterior;
  gkl_closed("posterior_moments", 1, 6,
             (const double *[]){&prior.mean, &prior.sd, &lik.mean, &lik.sd, &lower, &upper},
             (double *[]){&posterior.mean, &posterior.sd});
  return posterior;
}

double gkl_scene_divergence(const gkl_scene *at) {
  double kl;
  gkl_closed("kl_posterior", 1, 8,
             (const double *[]){&at->prior.mean, &at->prior.sd, &at->lik.mean, &at->lik.sd,
                                &at->shift, &at->assumed.sd, &at->lower, &at->upper},
             (double *[]){&kl});
  return kl;
}

void gkl_scene_errors(const gkl_scene *at, double rates[4]) {
  gkl_closed("error_rates", 1, 7,
             (const double *[]){&at->lik.mean, &at->lik.sd, &at->shift, &at->threshold,
                                &at->assumed.sd, &at->population.mean, &at->population.sd},
             (double *[]){rates, rates + 1, rates + 2, rates + 3});
}

/* The hosts' axes fail long before doubles do. */
const gkl_value *gkl_drawable(gkl_context *context, const gkl_value *picture) {
  const double largest = 1e100;
  const gkl_value *x = gkl_get(picture, "x"), *y = gkl_get(picture, "y");
  const double first = x->real[0], last = x->real[x->rows - 1];
  bool fits = fmax(-first, last) < largest && last - first > 1e-13 * fabs(last) + 1 / largest &&
              gkl_read_number(context, picture, "threshold", GKL_ANY_NUMBER, 0) < largest;
  for (size_t i = 0; i < y->rows * y->cols; i++) fits = fits && fabs(y->real[i]) < largest;
  if (!fits)
    gkl_fail(context, GKL_NUMERIC, "",
             "These values are too large, or too close together, to draw. Standardise them.");
  return picture;
}

const gkl_value *gkl_op_posterior_curves(gkl_context *context, const gkl_value *arguments) {
  const gkl_scene at = gkl_read_scene(context, arguments, 0, INFINITY);
  const double kl = gkl_scene_divergence(&at);
  gkl_value *picture = gkl_new_picture(
      context, arguments, gkl_format(context, "KL(true, assumed) = %.3g", kl), "Feature");
  const gkl_bell truth = posterior_of(at.prior, at.lik, at.lower, at.upper);
  /* A prior far wider than the likelihood would squeeze all else into a sliver. */
  gkl_bell prior_in_view =
      at.prior.sd < 5 * at.lik.sd ? at.prior : (gkl_bell){truth.mean, 2.5 * at.lik.sd};
  if (at.upper - at.lower < 2 * REACH * prior_in_view.sd)
    prior_in_view = (gkl_bell){at.lower / 2 + at.upper / 2, (at.upper - at.lower) / (1.9 * REACH)};
  const gkl_bell curves[] = {prior_in_view, at.lik, truth,
                             posterior_of(FLAT, at.assumed, at.lower, at.upper)};
  const gkl_value *x = set_grid(context, picture, 4, curves, 2, (double[]){at.lower, at.upper});
  double *y = gkl_set_matrix(context, picture, "y", x->rows, 4);
  fill_density(x, FLAT, (gkl_bell){at.prior.mean, fmin(at.prior.sd, 1e150)}, at.lower, at.upper, y);
  fill_density(x, FLAT, at.lik, -INFINITY, INFINITY, y + x->rows);
  fill_density(x, at.prior, at.lik, at.lower, at.upper, y + 2 * x->rows);
  fill_density(x, FLAT, at.assumed, at.lower, at.upper, y + 3 * x->rows);
  gkl_set_labels(context, picture, "labels", 4,
                 (const char *[]){"Prior", "Likelihood", "True posterior", "Assumed posterior"});
  return gkl_drawable(context, picture);
}

enum { FP, FN, TP, TN, OUTCOMES };
static const char *const OUTCOME_NAMES[] = {"FP", "FN", "TP", "TN"};

/* The height of each outcome's area under `density`; and the middle and name of each stretch of
 * errors, of which there are at most two. */
static void set_areas(gkl_context *context, const gkl_scene *at, const double cuts[4],
                      const gkl_value *x, const double *density, gkl_value *picture) {
  const size_t n = x->rows;
  double *areas = gkl_set_matrix(context, picture, "areas", n, OUTCOMES), rates[OUTCOMES];
  double *middles = gkl_doubles(context, n, 1), from = 0;
  const char **names = gkl_alloc(context, n, sizeof *names), *labels[OUTCOMES];
  size_t stretches = 0;
  for (size_t i = 0, last = TN; i < n; i++) {
    const bool truly = x->real[i] > cuts[0] && x->real[i] < cuts[1];
    const bool called = x->real[i] > cuts[2] && x->real[i] < cuts[3];
    const size_t outcome = called ? (truly ? TP : FP) : (truly ? FN : TN);
    for (size_t k = 0; k < OUTCOMES; k++) areas[i + k * n] = k == outcome ? density[i] : 0;
    if (outcome <= FN && outcome != last) {
      from = x->real[i];
      names[stretches++] = OUTCOME_NAMES[outcome];
    }
    if (outcome <= FN) middles[stretches - 1] = (from + x->real[i]) / 2;
    last = outcome;
  }
  gkl_set_view(context, picture, "error_at", middles, stretches);
  gkl_set(context, picture, "error_labels", gkl_texts(context, names, stretches));
  gkl_scene_errors(at, rates);
  for (size_t k = 0; k < OUTCOMES; k++)
    labels[k] = gkl_format(context, "%s %.3g", OUTCOME_NAMES[k], rates[k]);
  gkl_set_labels(context, picture, "area_labels", OUTCOMES, labels);
}

/* Distances between means, each with its two ends. The shift is beta; alpha runs from the true
 * posterior to the true likelihood, and gamma on to the assumed one. */
static void set_gaps(gkl_context *context, const gkl_scene *at, const gkl_bell *truth,
                     gkl_value *picture) {
  const size_t count = truth ? 3 : 1;
  const double start = truth ? truth->mean : 0;
  const double from[] = {at->lik.mean, start, start};
  const double to[] = {at->assumed.mean, at->lik.mean, at->assumed.mean};
  const char *labels[] = {truth ? "beta" : "shift", "alpha", "gamma"};
  double *ends = gkl_set_matrix(context, picture, "gaps", count, 2);
  for (size_t k = 0; k < count; k++) {
    ends[k] = from[k];
    ends[count + k] = to[k];
    labels[k] = gkl_format(context, "%s = %.3g", labels[k], to[k] - from[k]);
  }
  gkl_set_labels(context, picture, "gap_labels", count, labels);
}

const gkl_value *gkl_op_error_curves(gkl_context *context, const gkl_value *arguments) {
  const bool has_prior = gkl_get(arguments, "prior_mean") || gkl_get(arguments, "prior_sd");
  const bool is_sweep = gkl_get(arguments, "against");
  if (is_sweep && has_prior)
    gkl_fail(context, GKL_UNSUPPORTED, "against",
             "The error rates do not depend on the prior, so `against` cannot go with it.");
  if (is_sweep) return gkl_error_sweep(context, arguments);
  if (gkl_get(arguments, "range") || gkl_read_flag(context, arguments, "published", false) ||
      gkl_read_choice(context, arguments, "show", "both value slope", 0))
    gkl_fail(context, GKL_ARGUMENT, "against",
             "`range`, `show` and `published` need `against`, the argument to vary.");

  const gkl_scene at = gkl_read_scene(context, arguments, 0.3, INFINITY);
  const bool is_apart = at.population.mean != at.assumed.mean || at.population.sd != at.assumed.sd;
  const gkl_bell truth = posterior_of(at.prior, at.lik, at.lower, at.upper);
  const gkl_bell curves[] = {at.lik, at.assumed, is_apart ? at.population : truth, truth};
  const char *labels[] = {"True likelihood", "Assumed likelihood",
                          is_apart ? "Population" : "True posterior", "True posterior"};
  const char *columns[] = {"true", "assumed", is_apart ? "population" : "posterior", "posterior"};
  const size_t shown = 2U + is_apart + has_prior;
  double cuts[4];
  for (size_t c = 0; c < 2; c++)
    gkl_closed("threshold_points", 1, 3,
               (const double *[]){&curves[c].mean, &curves[c].sd, &at.threshold},
               (double *[]){cuts + 2 * c, cuts + 2 * c + 1});

  gkl_value *picture = gkl_new_picture(
      context, arguments, is_apart ? "Shares of the population" : "Shares of the recovered data",
      "Feature");
  const gkl_value *x = set_grid(context, picture, shown, curves, 4, cuts);
  double *y = gkl_set_matrix(context, picture, "y", x->rows, shown);
  for (size_t c = 0; c < shown; c++)
    fill_density(x, FLAT, curves[c], -INFINITY, INFINITY, y + c * x->rows);
  gkl_set_labels(context, picture, "labels", shown, labels);
  gkl_set_labels(context, picture, "columns", shown, columns);
  set_areas(context, &at, cuts, x, y + (is_apart ? 2 : 1) * x->rows, picture);
  set_gaps(context, &at, has_prior ? &truth : NULL, picture);
  gkl_set_number(context, picture, "threshold", at.threshold);
  return gkl_drawable(context, picture);
}
