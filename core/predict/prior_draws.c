#include "predict/prior_draws.h"
#include "linalg/blas.h"
#include "model/assemble.h"
#include "special/extremes.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

static _Noreturn void refuse_flat(gkl_context *context, const char *name) {
  gkl_fail(context, GKL_IMPROPER, "prior",
           "The prior of %.100s is flat, so nothing can be drawn from it. Refit with a proper one.",
           name);
}

/* A standardised prior, above `cut`, by inverting its upper tail. */
static double draw_above(gsl_rng *random, gkl_hyperprior prior, double cut) {
  const double u = gsl_rng_uniform_pos(random);
  if (prior.kind == GKL_CUT_NORMAL)
    return cut > 0 ? gsl_ran_ugaussian_tail(random, cut)
                   : gsl_cdf_ugaussian_Qinv(u * gsl_cdf_ugaussian_Q(cut));
  if (prior.kind == GKL_CUT_LAPLACE)
    return cut > 0 ? cut - log(u) : gsl_cdf_laplace_Qinv(u * gsl_cdf_laplace_Q(cut, 1), 1);
  return gsl_cdf_tdist_Qinv(u * gsl_cdf_tdist_Q(cut, prior.df), prior.df);
}

static double draw_theta(gkl_context *context, const gkl_hyperparameter *about) {
  gsl_rng *random = gkl_random(context);
  const gkl_hyperprior prior = about->prior;
  if (prior.kind == GKL_CUT_FLAT) refuse_flat(context, *about->group ? about->group : about->name);
  if (prior.kind == GKL_PARTIAL_CORRELATION)
    return atanh(2 * gsl_ran_beta(random, prior.df, prior.df) - 1);
  if (prior.kind == GKL_EXPONENTIAL) return log(-log(gsl_rng_uniform_pos(random)) / prior.rate);
  const double z = draw_above(random, prior, -prior.location / prior.scale);
  return log(gkl_max(prior.location + prior.scale * z, GKL_LEAST_SCALE));
}

/* `factor` is that of the covariance of a correlated prior, or NULL. `scales` are the unknown ones.
 */
static void draw_population(gsl_rng *random, const gkl_prior *prior, const double *factor,
                            const double *scales, double *w) {
  const size_t size = prior->size;
  for (size_t j = 0; j < size; j++)
    w[j] = prior->kind[j] == GKL_PRIOR_NORMAL    ? gsl_ran_gaussian_ziggurat(random, 1)
           : prior->kind[j] == GKL_PRIOR_LAPLACE ? gsl_ran_laplace(random, 1)
                                                 : gsl_ran_tdist(random, prior->df[j]);
  if (factor) gkl_trmm('L', 'N', size, 1, factor, size, w, size);
  for (size_t j = 0; j < size; j++) {
    double scale = factor && gkl_is_fixed_normal(prior, j) ? 1 : prior->scale[j];
    if (gkl_has_unknown_scale(prior, j)) scale = scales[(size_t)prior->unknown_scale[j] - 1];
    w[j] = prior->location[j] + scale * w[j];
  }
}

/* The term's precision has equal blocks of `width`, each held as its lower triangle by columns. */
static void draw_term(gkl_context *context, const gkl_prior_term *term, size_t width, double *root,
                      double *w) {
  gsl_rng *random = gkl_random(context);
  const double *value = term->precision.value;
  for (size_t j = 0; j < width; j++)
    for (size_t i = j; i < width; i++) root[i + j * width] = *value++;
  if (!gkl_cholesky(width, root))
    gkl_fail(context, GKL_NUMERIC, "prior", "A draw from the prior is beyond double precision.");
  for (size_t j = term->first; j < term->end; j++) w[j] = gsl_ran_gaussian_ziggurat(random, 1);
  for (size_t j = term->first; j < term->end; j += width) gkl_trsv('T', width, root, w + j);
}

/* `model` has the smooths and group terms alone, as its last terms. */
static void draw_terms(gkl_context *context, const gkl_terms *terms, gkl_model *model, double *w,
                       double *values) {
  const gkl_mark mark = gkl_mark_now(context);
  double *theta = gkl_doubles(context, model->hyper_count, 1);
  for (size_t j = 0; j < model->hyper_count; j++)
    theta[j] = gkl_min(gkl_max(draw_theta(context, model->hyper + j), model->hyper[j].least),
                       model->hyper[j].most);
  gkl_hyper_values(model, theta, values);
  gkl_set_hyper_values(context, model, values);
  const size_t count = terms->smooth_count + terms->group_count;
  for (size_t t = 0; t < count; t++) {
    const size_t width = t < terms->smooth_count
                             ? gkl_smooth_size(terms->smooths + t)
                             : terms->groups[t - terms->smooth_count].layout.width;
    draw_term(context, model->terms + model->term_count - count + t, width,
              gkl_doubles(context, width, width), w);
  }
  gkl_release(context, mark);
}

void gkl_draw_prior(gkl_context *context, const gkl_posterior *posterior, size_t count, double *w,
                    double *hyper) {
  const gkl_prior *prior = &posterior->prior;
  for (size_t j = 0; j < prior->size; j++)
    if (prior->kind[j] == GKL_PRIOR_FLAT) refuse_flat(context, posterior->names[j]);
  gsl_rng *random = gkl_random(context);
  const gkl_mark mark = gkl_mark_now(context);
  const double *factor = prior->cov ? gkl_prior_factor(context, prior) : NULL;
  const gkl_prior no_prior = gkl_new_prior(context, prior->size);
  gkl_model *model =
      gkl_new_model_with_terms(context, &(gkl_block){0}, 0, &no_prior, &posterior->terms);
  const size_t others = posterior->hyper_count - model->hyper_count;
  const size_t scales = gkl_unknown_scale_count(prior);
  if (model->hyper_count + scales > posterior->hyper_count)
    gkl_fail(context, GKL_DOMAIN, "fit", "`fit` is damaged: `prior` does not match `posterior`.");
  for (size_t d = 0; d < count; d++, w += posterior->size, hyper += posterior->hyper_count) {
    for (size_t j = 0; j < others; j++) {
      const gkl_hyperparameter *about = &posterior->hyper[j].about;
      hyper[j] = exp(about->power * draw_theta(context, about));
    }
    draw_population(random, prior, factor, hyper + others - scales, w);
    if (posterior->layout && posterior->layout->is_ordinal)
      gsl_sort(w, 1, posterior->layout->categories - 1);
    if (model->hyper_count > 0) draw_terms(context, &posterior->terms, model, w, hyper + others);
    gkl_progress(context, "Drawing from the prior");
  }
  gkl_release(context, mark);
}
