/* The numbers and wording of the closed forms' pictures. The hosts only draw them. */
#include "api/operations.h"
#include "base/simd.h"

#include <gsl/gsl_sort.h>

enum { PER_CURVE = 161, SWEEP = 201 };
static const double REACH = 4; /* of a curve, in sds */

typedef struct {
  double mean, sd;
} normal;

static normal read_normal(gkl_context *context, const gkl_value *arguments, const char *mean,
                          const char *sd, normal usual) {
  return (normal){gkl_read_number(context, arguments, mean, GKL_FINITE, usual.mean),
                  gkl_read_number(context, arguments, sd, GKL_POSITIVE, usual.sd)};
}

static double read_bound(gkl_context *context, const gkl_value *arguments, const char *name,
                         double usual) {
  const gkl_value *bound = gkl_get(arguments, name);
  if (bound && bound->kind == GKL_LOGICAL)
    gkl_fail(context, GKL_TYPE, name, "`%s` is an end of the range, so it must be a number.", name);
  return gkl_read_number(context, arguments, name, GKL_NOT_NAN, usual);
}

/* The prior, the true and the assumed likelihood, and the range. */
typedef struct {
  normal prior, lik, assumed;
  double shift, lower, upper;
} setting;

static setting read_setting(gkl_context *context, const gkl_value *arguments, double usual_shift,
                            double usual_bound) {
  setting at = {.lik = read_normal(context, arguments, "lik_mean", "lik_sd", (normal){1, 0.5}),
                .shift = gkl_read_number(context, arguments, "shift", GKL_FINITE, usual_shift),
                .lower = read_bound(context, arguments, "lower", -usual_bound),
                .upper = read_bound(context, arguments, "upper", usual_bound)};
  at.prior.mean = gkl_read_number(context, arguments, "prior_mean", GKL_FINITE, 0);
  at.prior.sd = gkl_read_number(context, arguments, "prior_sd", GKL_NOT_NAN, 1);
  if (at.prior.sd != INFINITY) gkl_check_range(context, "prior_sd", &at.prior.sd, 1, GKL_POSITIVE);
  at.assumed = (normal){at.lik.mean + at.shift,
                        gkl_read_number(context, arguments, "assumed_sd", GKL_POSITIVE, at.lik.sd)};
  if (!(at.lower < at.upper))
    gkl_fail(context, GKL_DOMAIN, "lower", "`lower` must be below `upper`.");
  return at;
}

static gkl_value *new_picture(gkl_context *context, const gkl_value *arguments, const char *title,
                              const char *x_label) {
  gkl_value *picture = gkl_list(context);
  gkl_set_string(context, picture, "title", gkl_read_string(context, arguments, "title", title));
  gkl_set_string(context, picture, "xlabel",
                 gkl_read_string(context, arguments, "xlabel", x_label));
  return picture;
}

static void set_labels(gkl_context *context, gkl_value *picture, const char *name, size_t count,
                       const char *const *labels) {
  gkl_value *text = gkl_strings(context, count);
  for (size_t k = 0; k < count; k++) text->text[k] = labels[k];
  gkl_set(context, picture, name, text);
}

/* Points that resolve every curve however narrow, and a pair on either side of each jump. */
static const gkl_value *set_grid(gkl_context *context, gkl_value *picture, size_t curve_count,
                                 const normal *curves, size_t jump_count, const double *jumps) {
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

static const normal FLAT = {0, INFINITY};

static void fill_density(const gkl_value *x, normal prior, normal lik, double lower, double upper,
                         double *density) {
  for (size_t i = 0; i < x->rows; i++)
    gkl_closed(
        "posterior_pdf", 1, 7,
        (const double *[]){x->real + i, &prior.mean, &prior.sd, &lik.mean, &lik.sd, &lower, &upper},
        (double *[]){density + i});
}

static normal posterior_of(normal prior, normal lik, double lower, double upper) {
  normal posterior;
  gkl_closed("posterior_moments", 1, 6,
             (const double *[]){&prior.mean, &prior.sd, &lik.mean, &lik.sd, &lower, &upper},
             (double *[]){&posterior.mean, &posterior.sd});
  return posterior;
}

static void posterior_divergence(const char *form, const setting *at, double *const *outputs) {
  gkl_closed(form, 1, 8,
             (const double *[]){&at->prior.mean, &at->prior.sd, &at->lik.mean, &at->lik.sd,
                                &at->shift, &at->assumed.sd, &at->lower, &at->upper},
             outputs);
}

/* The hosts' axes fail long before doubles do. */
static const gkl_value *drawable(gkl_context *context, const gkl_value *picture) {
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
  const setting at = read_setting(context, arguments, 0, INFINITY);
  double kl;
  posterior_divergence("kl_posterior", &at, (double *[]){&kl});
  gkl_value *picture = new_picture(context, arguments,
                                   gkl_format(context, "KL(true, assumed) = %.3g", kl), "Feature");
  const normal truth = posterior_of(at.prior, at.lik, at.lower, at.upper);
  /* A prior far wider than the likelihood would squeeze all else into a sliver. */
  normal prior_in_view =
      at.prior.sd < 5 * at.lik.sd ? at.prior : (normal){truth.mean, 2.5 * at.lik.sd};
  if (at.upper - at.lower < 2 * REACH * prior_in_view.sd)
    prior_in_view = (normal){at.lower / 2 + at.upper / 2, (at.upper - at.lower) / (1.9 * REACH)};
  const normal curves[] = {prior_in_view, at.lik, truth,
                           posterior_of(FLAT, at.assumed, at.lower, at.upper)};
  const gkl_value *x = set_grid(context, picture, 4, curves, 2, (double[]){at.lower, at.upper});
  double *y = gkl_set_matrix(context, picture, "y", x->rows, 4);
  fill_density(x, FLAT, (normal){at.prior.mean, fmin(at.prior.sd, 1e150)}, at.lower, at.upper, y);
  fill_density(x, FLAT, at.lik, -INFINITY, INFINITY, y + x->rows);
  fill_density(x, at.prior, at.lik, at.lower, at.upper, y + 2 * x->rows);
  fill_density(x, FLAT, at.assumed, at.lower, at.upper, y + 3 * x->rows);
  set_labels(context, picture, "labels", 4,
             (const char *[]){"Prior", "Likelihood", "True posterior", "Assumed posterior"});
  return drawable(context, picture);
}

static void divergence_and_slope(const setting *at, bool of_prior, bool by_shift, double *kl,
                                 double *slope) {
  if (of_prior) {
    const double *given[] = {&at->prior.mean, &at->prior.sd, &at->lower, &at->upper};
    gkl_closed("kl_prior", 1, 4, given, (double *[]){kl});
    gkl_closed("kl_prior_grad", 1, 4, given, (double *[]){NULL, slope});
    return;
  }
  posterior_divergence("kl_posterior", at, (double *[]){kl});
  posterior_divergence(
      "kl_posterior_grad", at,
      (double *[]){NULL, by_shift ? NULL : slope, NULL, NULL, by_shift ? slope : NULL, NULL});
}

const gkl_value *gkl_op_kl_curves(gkl_context *context, const gkl_value *arguments) {
  const bool of_prior = gkl_read_choice(context, arguments, "of", "posterior prior", 0) == 1;
  const bool by_shift = gkl_read_choice(context, arguments, "against", "prior_sd shift", 0) == 1;
  if (of_prior && by_shift)
    gkl_fail(context, GKL_UNSUPPORTED, "against",
             "The prior's divergence has no shift, so `against` must be \"prior_sd\".");
  setting at = read_setting(context, arguments, 0, of_prior ? 3 : INFINITY);
  if (of_prior && !isfinite(at.upper - at.lower))
    gkl_fail(context, GKL_DOMAIN, "lower", "A uniform prior needs a finite `lower` and `upper`.");
  double *varied = by_shift ? &at.shift : &at.prior.sd;
  const double reach = fmax(3 * at.assumed.sd, 1.5 * fabs(at.shift));
  const double scale = isinf(at.prior.sd) ? 2 * at.lik.sd : at.prior.sd;
  const double *range = by_shift ? (double[]){-reach, reach} : (double[]){scale / 5, 3 * scale};
  if (gkl_get(arguments, "range"))
    range = gkl_read_vector(context, arguments, "range", &(size_t){2},
                            by_shift ? GKL_FINITE : GKL_POSITIVE);
  if (range[0] >= range[1]) gkl_fail(context, GKL_DOMAIN, "range", "`range` must rise.");

  gkl_value *picture =
      new_picture(context, arguments,
                  of_prior ? "True against uniform prior" : "True against assumed posterior",
                  by_shift ? "Shift of the likelihood" : "Prior sd");
  double *given = gkl_set_vector(context, picture, "given", 3);
  given[0] = *varied;
  divergence_and_slope(&at, of_prior, by_shift, given + 1, given + 2);
  double *x = gkl_set_vector(context, picture, "x", SWEEP);
  double *y = gkl_set_matrix(context, picture, "y", SWEEP, 2);
  for (size_t i = 0; i < SWEEP; i++) {
    *varied = x[i] = range[0] + (range[1] - range[0]) * (double)i / (SWEEP - 1);
    divergence_and_slope(&at, of_prior, by_shift, y + i, y + SWEEP + i);
  }
  set_labels(context, picture, "labels", 2, (const char *[]){"KL (nats)", "Slope of KL"});
  return drawable(context, picture);
}

const gkl_value *gkl_op_error_curves(gkl_context *context, const gkl_value *arguments) {
  enum { FP, FN, TP, TN, OUTCOMES };
  const setting at = read_setting(context, arguments, 0.3, INFINITY);
  const double threshold = gkl_read_number(context, arguments, "threshold", GKL_POSITIVE, 0.5);
  const normal population =
      read_normal(context, arguments, "population_mean", "population_sd", at.assumed);
  const normal curves[] = {at.lik, at.assumed, population};
  double rates[OUTCOMES], cuts[4];
  gkl_closed("error_rates", 1, 7,
             (const double *[]){&at.lik.mean, &at.lik.sd, &at.shift, &threshold, &at.assumed.sd,
                                &population.mean, &population.sd},
             (double *[]){rates + FP, rates + FN, rates + TP, rates + TN});
  for (size_t c = 0; c < 2; c++)
    gkl_closed("threshold_points", 1, 3,
               (const double *[]){&curves[c].mean, &curves[c].sd, &threshold},
               (double *[]){cuts + 2 * c, cuts + 2 * c + 1});

  const bool is_apart = population.mean != at.assumed.mean || population.sd != at.assumed.sd;
  gkl_value *picture = new_picture(
      context, arguments, is_apart ? "Shares of the population" : "Shares of the recovered data",
      "Feature");
  const size_t shown = is_apart ? 3 : 2;
  const gkl_value *x = set_grid(context, picture, shown, curves, 4, cuts);
  const size_t n = x->rows;
  double *y = gkl_set_matrix(context, picture, "y", n, shown);
  for (size_t c = 0; c < shown; c++)
    fill_density(x, FLAT, curves[c], -INFINITY, INFINITY, y + c * n);
  set_labels(context, picture, "labels", shown,
             (const char *[]){"True likelihood", "Assumed likelihood", "Population"});

  double *areas = gkl_set_matrix(context, picture, "areas", n, OUTCOMES);
  for (size_t i = 0; i < n; i++) {
    const bool truly = x->real[i] > cuts[0] && x->real[i] < cuts[1];
    const bool called = x->real[i] > cuts[2] && x->real[i] < cuts[3];
    const size_t outcome = called ? (truly ? TP : FP) : (truly ? FN : TN);
    for (size_t k = 0; k < OUTCOMES; k++)
      areas[i + k * n] = k == outcome ? y[i + (shown - 1) * n] : 0;
  }
  const char *names[] = {"FP", "FN", "TP", "TN"};
  for (size_t k = 0; k < OUTCOMES; k++)
    names[k] = gkl_format(context, "%s %.3g", names[k], rates[k]);
  set_labels(context, picture, "area_labels", OUTCOMES, names);
  gkl_set_number(context, picture, "threshold", threshold);
  return drawable(context, picture);
}
