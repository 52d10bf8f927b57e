#include "forms/dual.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/threaded.h"

#include <float.h>
#include <string.h>

/* Below this size, a factorisation costs no more than the sites. */
enum { COSTLY_SIZE = 100 };
/* In the metric, no curvature counts as less than this share of their mean. */
static const double NEIGHBOURS_SHARE = 0.1;
static const double MOST_DRIFT = 1e-8; /* of f from K alpha, in sds */

static double prior_variance(const gkl_dual *self, size_t i) {
  return self->kernel[i * (self->size + 1)];
}

static void begin(gkl_form *form, double *mean) { memset(mean, 0, form->mean_size * sizeof *mean); }

void gkl_dual_renew(gkl_dual *dual) { dual->known = GKL_DUAL_STALE; }

static bool is_factored_at(const gkl_dual *self, const double *curvature) {
  if (self->known == GKL_DUAL_STALE) return false;
  for (size_t i = 0; i < self->size; i++)
    if (!(fabs(curvature[i] - self->curvature[i]) <= 4 * DBL_EPSILON * fabs(curvature[i])))
      return false;
  return true;
}

static bool factor(gkl_form *form, const double *curvature) {
  gkl_dual *self = (gkl_dual *)form;
  if (is_factored_at(self, curvature)) return true;
  self->known = GKL_DUAL_STALE;
  if (!gkl_dual_factor(&self->system, self->kernel, curvature)) return false;
  self->known = GKL_DUAL_FACTORED;
  memcpy(self->curvature, curvature, self->size * sizeof *curvature);
  form->log_volume = -0.5 * gkl_log_determinant(self->size, self->system.lower);
  /* A pivot is rounded in proportion to the entry of B that it came from. */
  form->noise = 0;
  for (size_t j = 0; j < self->size; j++) {
    const size_t i = self->system.order[j];
    const double pivot = self->system.lower[j * (self->size + 1)];
    form->noise += 4 * DBL_EPSILON * fabs(curvature[i]) * prior_variance(self, i) / (pivot * pivot);
  }
  return true;
}

const double *gkl_dual_marginals(gkl_dual *dual) {
  if (dual->known < GKL_DUAL_VARIANCES) {
    gkl_dual_variances(&dual->system, dual->kernel, dual->inverse, dual->variance);
    dual->form.trace_term = 0.5 * gkl_dot(dual->size, dual->curvature, dual->variance);
    dual->known = GKL_DUAL_VARIANCES;
  }
  return dual->variance;
}

const double *gkl_dual_inverse(gkl_dual *dual) {
  gkl_dual_marginals(dual);
  if (dual->known < GKL_DUAL_INVERTED)
    gkl_threaded_square(dual->form.context, dual->size, dual->system.positives, dual->inverse);
  dual->known = GKL_DUAL_INVERTED;
  return dual->inverse;
}

static gkl_totals pass_sites(gkl_form *form, const gkl_pass *pass, double *gradient,
                             double *curvature) {
  gkl_dual *self = (gkl_dual *)form;
  const gkl_block *block = form->model->blocks;
  const size_t size = self->size, rows = block->response.count;
  const double *f = pass->mean, *alpha = f + size;
  const double *marginal = gkl_rule_needs_variances(pass->rule) ? gkl_dual_marginals(self) : NULL;
  double *eta = self->by_row, *variance = eta + rows, *slope = variance + rows,
         *site_curvature = slope + rows;
  for (size_t n = 0; n < rows; n++) {
    const size_t i = self->latent ? self->latent[n] : n;
    eta[n] = self->prior_mean[i] + f[i];
    variance[n] = marginal ? marginal[i] : 0;
  }
  gkl_totals totals = {.value = -0.5 * gkl_dot(size, f, alpha)};
  gkl_apply_rule(pass, block, 0, rows, eta, variance, slope, site_curvature, &totals);
  if (pass->rule == GKL_RULE_SPREAD) return totals;
  for (size_t i = 0; i < size; i++) {
    /* f = K alpha holds only to the rounding of K, which is far finer than a quadrature. */
    totals.magnitude +=
        fabs(f[i] * alpha[i]) + 1e-4 * alpha[i] * prior_variance(self, i) * alpha[i];
    gradient[i] = -alpha[i];
    gradient[size + i] = 0;
    if (pass->with_curvature) curvature[i] = 0;
  }
  for (size_t n = 0; n < rows; n++) {
    const size_t i = self->latent ? self->latent[n] : n;
    gradient[i] += slope[n];
    if (pass->with_curvature) curvature[i] += site_curvature[n];
  }
  return totals;
}

/* The step in alpha is (I + C K)^-1 r, and that in f is S r. Split r into r1, where the sites are
 * weak, and r2, where they outweigh the prior. With z = B^-1 (D K r1 - J D^-1 r2), the steps are
 * r1 - D z and J D^-1 (z + D^-1 r2), in which nothing cancels however large c is. */
static void solve(gkl_form *form, const double *gradient, double *step) {
  const gkl_dual *self = (const gkl_dual *)form;
  const gkl_dual_system *system = &self->system;
  const size_t size = self->size;
  double *weak = step + size, *z = self->by_latent, *strong = z + size;
  bool any_weak = false;
  for (size_t i = 0; i < size; i++) {
    const bool is_weak = fabs(self->curvature[i]) * prior_variance(self, i) < 1;
    weak[i] = is_weak ? gradient[i] : 0;
    any_weak = any_weak || is_weak;
    step[i] = 0;
  }
  if (any_weak) gkl_symv(size, self->kernel, weak, step);
  for (size_t j = 0; j < size; j++) {
    const size_t i = system->order[j];
    strong[j] = (gradient[i] - weak[i]) / system->scale[j];
    z[j] = system->scale[j] * step[i] - (j < system->positives ? strong[j] : -strong[j]);
  }
  gkl_trsv('N', size, system->lower, z);
  for (size_t j = system->positives; j < size; j++) z[j] = -z[j];
  gkl_trsv('T', size, system->lower, z);
  for (size_t j = 0; j < size; j++) {
    const size_t i = system->order[j];
    weak[i] -= system->scale[j] * z[j];
    step[i] = (j < system->positives ? 1 : -1) * (z[j] + strong[j]) / system->scale[j];
  }
}

/* The metric is S o S / 2, which would need all of S. Neighbouring curvatures change in proportion,
 * and the sum of S_ij^2 c_j over j is near S_ii, so a diagonal of S_ii / (2 c_i) takes as few
 * iterations. Laplace's method has no other use for the variances, so an upper bound stands in. */
static void weigh(gkl_form *form, const double *change, double *weighed) {
  const gkl_dual *self = (const gkl_dual *)form;
  double neighbours = DBL_MIN;
  for (size_t i = 0; i < self->size; i++)
    neighbours += NEIGHBOURS_SHARE * fabs(self->curvature[i]) / (double)self->size;
  for (size_t i = 0; i < self->size; i++) {
    const double prior = prior_variance(self, i), curvature = self->curvature[i];
    const double variance = self->known >= GKL_DUAL_VARIANCES
                                ? self->variance[i]
                                : prior / (1 + prior * fabs(curvature));
    const double level = gkl_max(fabs(curvature), fabs(curvature + change[i])) + neighbours;
    weighed[i] = 0.5 * variance * (gkl_max(variance, 1 / level) * change[i]);
  }
}

void gkl_dual_recombine(gkl_dual *dual, double mean_change, double *mean) {
  const size_t size = dual->size;
  double *shift = dual->by_row;
  for (size_t i = 0; i < size; i++)
    shift[i] = mean[size + i] + dual->curvature[i] * (mean[i] - mean_change);
  solve(&dual->form, shift, mean);
}

/* Steps keep f = K alpha only to their own rounding, so a wild one leaves a lasting error. */
static bool recondition(gkl_form *form, double *mean, double *curvature) {
  gkl_dual *self = (gkl_dual *)form;
  if (!is_factored_at(self, curvature)) return false;
  const size_t size = self->size;
  const double *alpha = mean + size;
  double *product = self->by_latent, reach = 0;
  gkl_symv(size, self->kernel, alpha, product);
  for (size_t i = 0; i < size; i++) reach += sqrt(prior_variance(self, i)) * fabs(alpha[i]);
  for (size_t i = 0; i < size; i++) {
    const double prior = prior_variance(self, i), drift = fabs(product[i] - mean[i]);
    const double rounding = (1e3 * DBL_EPSILON + self->system.jitter) * sqrt(prior) * reach;
    if (drift <= rounding + MOST_DRIFT * sqrt(prior / (1 + prior * fabs(curvature[i])))) continue;
    gkl_dual_recombine(self, 0, mean);
    return true;
  }
  return false;
}

void gkl_init_dual(gkl_dual *dual, gkl_context *context, gkl_model *model, size_t size,
                   const size_t *latent) {
  *dual = (gkl_dual){.form = {.context = context,
                              .model = model,
                              .mean_size = 2 * size,
                              .curvature_size = size,
                              .is_costly = size >= COSTLY_SIZE,
                              .begin = begin,
                              .factor = factor,
                              .pass = pass_sites,
                              .solve = solve,
                              .weigh = weigh,
                              .recondition = recondition},
                     .size = size,
                     .kernel = gkl_doubles(context, size, size),
                     .prior_mean = gkl_zeros(context, size, 1),
                     .latent = latent,
                     .system = gkl_new_dual_system(context, size, gkl_doubles(context, size, size)),
                     .curvature = gkl_doubles(context, size, 1),
                     .variance = gkl_doubles(context, size, 1),
                     .inverse = gkl_doubles(context, size, size),
                     .by_latent = gkl_doubles(context, size, 2),
                     .by_row = gkl_doubles(context, model->site_count, 4)};
}
