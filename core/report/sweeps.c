/* A closed form and its slope against one of its arguments, beside the published formula. */
#include "api/operations.h"
#include "report/curves.h"
#include "special/normal.h"

#include <float.h>

enum { POINTS = 201, MOST_CURVES = 2 };
/* Slopes are central differences, so that defaults tied to the varied argument move with it. A step
 * near the cube root of the rounding error gives them ten digits. */
static const double STEP = 1e-5;
static const double SAME =
    1e-6; /* of a curve's height: far below a pixel, and above those errors */

typedef struct {
  const char *title, *arguments, *labels[2], *curves[MOST_CURVES];
  size_t count;
  double usual_shift, usual_bound;
  void (*evaluate)(const gkl_scene *at, bool published, double *values);
} quantity;

static void prior_divergence(const gkl_scene *at, bool published, double *values) {
  gkl_closed("kl_prior", 1, 5,
             (const double *[]){&at->prior.mean, &at->prior.sd, &at->lower, &at->upper,
                                &(double){published}},
             &values);
}

/* The published form ignores the range, and takes every shift to lead away from the truth. */
static void posterior_divergence(const gkl_scene *at, bool published, double *values) {
  gkl_scene taken = *at;
  if (published) {
    taken.lower = -INFINITY;
    taken.upper = INFINITY;
    taken.shift = copysign(at->shift, at->lik.mean - at->prior.mean);
  }
  *values = gkl_scene_divergence(&taken);
}

/* The published areas are as wide as the shift, and begin where the assumed likelihood crosses the
 * threshold. They are NaN if it never does. */
static void error_areas(const gkl_scene *at, bool published, double *values) {
  double rates[4], edge;
  gkl_scene_errors(at, rates);
  gkl_closed("threshold_points", 1, 3,
             (const double *[]){&(double){0}, &at->lik.sd, &at->threshold},
             (double *[]){NULL, &edge});
  for (size_t k = 0; k < 2; k++) {
    const double from = (k ? edge : -edge) / at->lik.sd, to = from + fabs(at->shift) / at->lik.sd;
    values[k] = !published    ? rates[k]
                : isnan(edge) ? NAN
                              : gkl_normal_cdf(to) - gkl_normal_cdf(from);
  }
}

static const quantity PRIOR = {"True against uniform prior",
                               "prior_sd prior_mean lower upper",
                               {"KL (nats)", "Slope of KL"},
                               {"KL"},
                               1,
                               0,
                               3,
                               prior_divergence};
static const quantity POSTERIOR = {
    "True against assumed posterior",
    "prior_sd prior_mean lik_mean lik_sd shift assumed_sd lower upper",
    {"KL (nats)", "Slope of KL"},
    {"KL"},
    1,
    0,
    INFINITY,
    posterior_divergence};
static const quantity ERRORS = {
    "Errors from a wrong likelihood",
    "shift lik_mean lik_sd threshold assumed_sd population_mean population_sd",
    {"Error rate", "Slope of the rate"},
    {"FP", "FN"},
    2,
    0.3,
    INFINITY,
    error_areas};

typedef struct {
  const char *name, *label;
  double given, from, to;
  gkl_range range;
} variable;

static variable location(const char *name, const char *label, double given, double reach) {
  return (variable){name, label, given, given - reach, given + reach, GKL_FINITE};
}

static variable scale(const char *name, const char *label, double given, double usual) {
  return (variable){name, label, given, usual / 5, 3 * usual, GKL_POSITIVE};
}

static variable read_variable(gkl_context *context, const gkl_value *arguments,
                              const quantity *shown, const gkl_scene *at) {
  const char *name =
      gkl_word_at(context, shown->arguments,
                  (size_t)gkl_read_choice(context, arguments, "against", shown->arguments, 0));
  const double prior_sd = isinf(at->prior.sd) ? 2 * at->lik.sd : at->prior.sd;
  const double reach = fmax(3 * at->assumed.sd, 1.5 * fabs(at->shift));
  const double peak = exp(-GKL_LOG_SQRT_2PI) / fmin(at->lik.sd, at->assumed.sd);
  /* An end of the range runs from far out to just short of the middle. */
  const gkl_bell bulk = shown == &PRIOR ? (gkl_bell){at->prior.mean, prior_sd} : at->lik;
  const double inner_lower = fmin(bulk.mean, at->upper - bulk.sd),
               inner_upper = fmax(bulk.mean, at->lower + bulk.sd);
  const variable all[] = {
      location("prior_mean", "Prior mean", at->prior.mean, 3 * prior_sd),
      scale("prior_sd", "Prior sd", at->prior.sd, prior_sd),
      location("lik_mean", "Mean of the likelihood", at->lik.mean, 3 * fmax(prior_sd, at->lik.sd)),
      scale("lik_sd", "Sd of the likelihood", at->lik.sd, at->lik.sd),
      {"shift", "Shift of the likelihood", at->shift, -reach, reach, GKL_FINITE},
      scale("assumed_sd", "Sd of the assumed likelihood", at->assumed.sd, at->assumed.sd),
      {"lower", "Lower end of the range", at->lower, inner_lower - 5 * bulk.sd, inner_lower,
       GKL_FINITE},
      {"upper", "Upper end of the range", at->upper, inner_upper, inner_upper + 5 * bulk.sd,
       GKL_FINITE},
      {"threshold", "Threshold", at->threshold, peak / 50, 1.1 * peak, GKL_POSITIVE},
      location("population_mean", "Population mean", at->population.mean,
               3 * at->population.sd + reach),
      scale("population_sd", "Population sd", at->population.sd, at->population.sd)};
  const variable *found = all;
  while (gkl_find_word(found->name, name) < 0) found++;
  variable chosen = *found;
  if (gkl_get(arguments, "range")) {
    const double *range = gkl_read_vector(context, arguments, "range", &(size_t){2}, chosen.range);
    if (range[0] >= range[1]) gkl_fail(context, GKL_DOMAIN, "range", "`range` must rise.");
    chosen.from = range[0];
    chosen.to = range[1];
  }
  return chosen;
}

typedef struct {
  const quantity *shown;
  variable varied;
  gkl_value *arguments, *number; /* the user's, with `number` as the varied one */
} sweep;

static gkl_scene scene_at(gkl_context *context, const sweep *self, double x) {
  *self->number->real = x;
  return gkl_read_scene(context, self->arguments, self->shown->usual_shift,
                        self->shown->usual_bound);
}

/* Writes the curves' values and then their slopes, `stride` apart. */
static void fill_point(gkl_context *context, const sweep *self, double x, bool published,
                       size_t stride, double *out) {
  const size_t count = self->shown->count;
  const gkl_scene at = scene_at(context, self, x);
  const double width = self->shown == &PRIOR ? fmin(at.prior.sd, at.upper - at.lower)
                                             : fmin(at.lik.sd, at.assumed.sd);
  const double step =
      STEP * (self->varied.range == GKL_POSITIVE ? x : fmin(width, at.upper - at.lower));
  const gkl_scene before = scene_at(context, self, x - step),
                  after = scene_at(context, self, x + step);
  double value[MOST_CURVES], low[MOST_CURVES], high[MOST_CURVES];
  self->shown->evaluate(&at, published, value);
  self->shown->evaluate(&before, published, low);
  self->shown->evaluate(&after, published, high);
  /* The published slope by a positive shift is the height at the area's end: the threshold. */
  const bool is_threshold = published && self->shown == &ERRORS && x > 0 &&
                            gkl_find_word("shift", self->varied.name) == 0;
  for (size_t k = 0; k < count; k++) {
    const double rise = high[k] - low[k];
    double slope =
        fabs(rise) <= 16 * DBL_EPSILON * fabs(value[k]) ? 0 : rise / ((x + step) - (x - step));
    if (is_threshold && !isnan(value[k])) slope = at.threshold;
    out[k * stride] = value[k];
    out[(count + k) * stride] = slope;
  }
}

/* The published curves, missing wherever they are the same as ours. */
static void set_published(gkl_context *context, const sweep *self, const double *x, const double *y,
                          gkl_value *picture) {
  const size_t columns = 2 * self->shown->count;
  double *published = gkl_set_matrix(context, picture, "published", POINTS, columns);
  for (size_t i = 0; i < POINTS; i++) fill_point(context, self, x[i], true, POINTS, published + i);
  for (size_t k = 0; k < columns; k++, y += POINTS, published += POINTS) {
    double height = 0;
    for (size_t i = 0; i < POINTS; i++) height = fmax(height, fabs(y[i]));
    for (size_t i = 0; i < POINTS; i++)
      if (!(fabs(published[i] - y[i]) > SAME * height)) published[i] = gkl_missing();
  }
}

static const gkl_value *draw_sweep(gkl_context *context, const gkl_value *arguments,
                                   const quantity *shown) {
  const gkl_scene at = gkl_read_scene(context, arguments, shown->usual_shift, shown->usual_bound);
  if (shown == &PRIOR && !isfinite(at.upper - at.lower))
    gkl_fail(context, GKL_DOMAIN, "lower", "A uniform prior needs a finite `lower` and `upper`.");
  sweep self = {shown, read_variable(context, arguments, shown, &at), NULL, gkl_number(context, 0)};
  self.arguments = gkl_copy_list(context, arguments, self.varied.name);
  gkl_set(context, self.arguments, self.varied.name, self.number);

  gkl_value *picture = gkl_new_picture(context, arguments, shown->title, self.varied.label);
  double *x = gkl_set_vector(context, picture, "x", POINTS);
  double *y = gkl_set_matrix(context, picture, "y", POINTS, 2 * shown->count);
  for (size_t i = 0; i < POINTS; i++) {
    x[i] = self.varied.from + (self.varied.to - self.varied.from) * (double)i / (POINTS - 1);
    fill_point(context, &self, x[i], false, POINTS, y + i);
  }
  double *given = gkl_set_vector(context, picture, "given", 1 + 2 * shown->count);
  for (size_t k = 0; k <= 2 * shown->count; k++) given[k] = k ? NAN : self.varied.given;
  if (isfinite(given[0])) fill_point(context, &self, given[0], false, 1, given + 1);
  if (gkl_read_flag(context, arguments, "published", false)) {
    if (shown == &ERRORS &&
        (gkl_get(self.arguments, "assumed_sd") || gkl_get(self.arguments, "population_mean") ||
         gkl_get(self.arguments, "population_sd")))
      gkl_fail(context, GKL_UNSUPPORTED, "published",
               "The `published` error rates have no `assumed_sd` and no population.");
    set_published(context, &self, x, y, picture);
  }
  static const double panels[] = {1, 2};
  const int show = gkl_read_choice(context, arguments, "show", "both value slope", 0);
  gkl_set_view(context, picture, "panels", panels + (show == 2), show ? 1 : 2);
  gkl_set_labels(context, picture, "labels", 2, shown->labels);
  gkl_set_labels(context, picture, "curves", shown->count, shown->curves);
  return gkl_drawable(context, picture);
}

const gkl_value *gkl_op_kl_curves(gkl_context *context, const gkl_value *arguments) {
  const bool of_prior = gkl_read_choice(context, arguments, "of", "posterior prior", 0) == 1;
  const char *against = gkl_read_string(context, arguments, "against", "prior_sd");
  if (of_prior && gkl_find_word("lik_mean lik_sd shift assumed_sd", against) >= 0)
    gkl_fail(context, GKL_UNSUPPORTED, "against",
             "The prior's divergence has no likelihood, so `against` cannot be \"%s\".", against);
  return draw_sweep(context, arguments, of_prior ? &PRIOR : &POSTERIOR);
}

const gkl_value *gkl_error_sweep(gkl_context *context, const gkl_value *arguments) {
  return draw_sweep(context, arguments, &ERRORS);
}
