/* Draws of a quantity of each row. */
#include "posterior/marginal.h"
#include "predict/group_rows.h"
#include "predict/predictors.h"
#include "predict/prior_draws.h"
#include "predict/sampling.h"

#include <gsl/gsl_sort_double.h>

enum { RUN = GKL_SITE_BLOCK, BATCH = 64 };

typedef struct {
  const gkl_layout *layout;
  gkl_quantity quantity;
  gkl_joint_likelihood likelihood;
  gsl_rng *random;
  double *cuts; /* of an ordinal model, as users see them */
  double *eta, *out;
} job;

/* The site of category y, from the latent predictor in the first run of `work->eta`. */
static void ordinal_at(const job *work, gkl_quantity quantity, size_t count, const double *y,
                       double *out) {
  _Alignas(64) double eta[2 * RUN];
  const size_t last = work->layout->categories - 1;
  for (size_t i = 0; i < count; i++) {
    const size_t k = (size_t)y[i] - 1;
    const double below = work->cuts[k > 0 ? k - 1 : 0], above = work->cuts[k < last ? k : last - 1];
    eta[i] = 0.5 * (below + above) - work->eta[i];
    eta[i + RUN] = above - below;
  }
  gkl_quantity_at(&work->likelihood, quantity, (gkl_response){count, y, NULL, NULL}, eta, out);
}

static void of_categories(const job *work, gkl_response rows) {
  const size_t categories = work->layout->categories;
  double y[RUN];
  for (size_t k = 0; work->cuts && k < categories; k++) {
    gkl_fill(y, rows.count, (double)k + 1);
    ordinal_at(work, GKL_OF_RESPONSE, rows.count, y, work->out + k * RUN);
  }
  if (!work->cuts) gkl_quantity_at(&work->likelihood, GKL_OF_RESPONSE, rows, work->eta, work->out);
  for (size_t i = 0; work->quantity != GKL_OF_RESPONSE && i < rows.count; i++) {
    double below = 0;
    size_t k = 0;
    if (work->quantity == GKL_OF_OBSERVATION) {
      const double u = gsl_rng_uniform(work->random);
      while (k + 1 < categories && (below += work->out[i + k * RUN]) <= u) k++;
      work->out[i] = (double)k + 1;
    } else {
      while (k + (work->quantity == GKL_OF_BELOW) < (size_t)rows.y[i])
        below += work->out[i + k++ * RUN];
      work->out[i] = gkl_min(below, 1);
    }
  }
}

static void transform(const job *work, gkl_response rows) {
  const gkl_quantity quantity = work->quantity;
  if (work->layout->categories > 0 && quantity != GKL_OF_LINK && quantity != GKL_OF_LOG_LIK)
    of_categories(work, rows);
  else if (work->cuts && quantity == GKL_OF_LOG_LIK)
    ordinal_at(work, quantity, rows.count, rows.y, work->out);
  else if (quantity == GKL_OF_OBSERVATION)
    for (size_t i = 0; i < rows.count; i++)
      work->out[i] = gkl_joint_draw(&work->likelihood, work->random,
                                    rows.weights ? rows.weights[i] : 1, work->eta, i);
  else
    gkl_quantity_at(&work->likelihood, quantity, rows, work->eta, work->out);
}

/* Gives the effects a column for each of a new level, and returns how many each term has. */
static const size_t *add_new_levels(gkl_context *context, const gkl_posterior *posterior,
                                    const gkl_joint_query *query, gkl_effect_columns *effects) {
  const gkl_block block = {*effects->design, .offset = NULL};
  gkl_widened_rows *widened = gkl_alloc(context, 1, sizeof *widened);
  *widened =
      gkl_add_new_levels(context, posterior, (gkl_rows){&block, 1, query->count, query->groups});
  effects->design = &widened->block.design;
  if (!effects->predictor) return widened->levels;
  size_t *predictor = gkl_alloc(context, effects->design->cols, sizeof *predictor);
  effects->predictor = memcpy(predictor, effects->predictor, posterior->size * sizeof *predictor);
  for (size_t g = 0, j = posterior->size; g < posterior->terms.group_count; g++) {
    const size_t width = posterior->terms.groups[g].layout.width;
    for (size_t k = 0; k < widened->levels[g] * width; k++)
      predictor[j++] = k % width * gkl_mean_copies(posterior->layout) / width;
  }
  return widened->levels;
}

static double *draw_coefficients(gkl_context *context, const gkl_posterior *posterior,
                                 const gkl_joint_draws *draws, const size_t *levels, size_t whole) {
  const size_t size = posterior->size, unknowns = posterior->hyper_count;
  gkl_require_memory(context, (double)whole * (double)draws->count, "n", "Ask for fewer draws.");
  double *w = gkl_zeros(context, whole, draws->count);
  if (draws->at_mean) {
    for (size_t j = 0; j < unknowns; j++)
      draws->hyper[j] = gkl_hyper_quantile(posterior->hyper + j, 0.5);
    return memcpy(w, gkl_mixture_mean(context, posterior), size * sizeof *w);
  }
  (draws->of_prior ? gkl_draw_prior : gkl_draw_coefficients)(context, posterior, draws->count, w,
                                                             draws->hyper);
  for (size_t d = draws->count; whole > size && d-- > 0;) {
    memmove(w + d * whole, w + d * size, size * sizeof *w);
    gkl_draw_new_levels(context, posterior, levels, draws->hyper + d * unknowns,
                        w + d * whole + size);
  }
  return w;
}

/* The thresholds of a Gaussian draw may cross, and are then put in order. */
static void find_cuts(const gkl_layout *layout, const double *w, double *cuts) {
  const gkl_intercept first = gkl_intercept_at(layout, 0);
  double shift = 0;
  for (size_t j = 0; j < first.count; j++) shift += first.centre[j] * w[first.first + j];
  for (size_t k = 0; k + 1 < layout->categories; k++) cuts[k] = w[k] + shift;
  gsl_sort(cuts, 1, layout->categories - 1);
}

void gkl_make_joint_draws(gkl_context *context, const gkl_posterior *posterior,
                          const gkl_joint_query *query, gkl_joint_draws draws) {
  const gkl_layout *layout = posterior->layout;
  gkl_joint_rows rows = query->rows;
  const gkl_response response = rows.response;
  if (!draws.hyper) draws.hyper = gkl_doubles(context, posterior->hyper_count, draws.count);
  const size_t *levels =
      query->groups ? add_new_levels(context, posterior, query, &rows.effects) : NULL;
  rows.response.y = NULL;
  const gkl_predictors *sites =
      gkl_new_predictors(context, layout, posterior->likelihood, &rows, false);
  const double *w = draw_coefficients(context, posterior, &draws, levels, sites->size);
  const size_t predictors = layout->is_ordinal ? 1 : sites->likelihood.count;
  const size_t columns = gkl_quantity_columns(layout, draws.quantity);
  job work = {layout,
              draws.quantity,
              sites->likelihood,
              draws.quantity == GKL_OF_OBSERVATION ? gkl_random(context) : NULL,
              layout->is_ordinal ? gkl_doubles(context, layout->categories, 1) : NULL,
              gkl_doubles(context, RUN, predictors),
              gkl_doubles(context, RUN, 1 + layout->categories)};
  double *batch = gkl_doubles(context, (size_t)RUN * BATCH, predictors);
  const gkl_hyper_posterior *aux = gkl_unknown_aux(posterior);
  for (size_t row = 0; row < query->count; row += RUN) {
    const size_t count = query->count - row < RUN ? query->count - row : RUN;
    const gkl_response run = gkl_response_rows(response, row, count);
    const gkl_mark mark = gkl_mark_now(context);
    gkl_block *blocks = gkl_alloc(context, predictors, sizeof *blocks);
    for (size_t a = 0; a < predictors; a++)
      blocks[a] = gkl_unfold_predictor(context, sites, a, row, count);
    for (size_t d = 0; d < draws.count; d++) {
      for (size_t a = 0; a < predictors; a++) {
        double *own = batch + a * RUN * BATCH;
        if (d % BATCH == 0)
          gkl_linear_predictors(context, blocks + a, 0, count,
                                draws.count - d < BATCH ? draws.count - d : BATCH,
                                w + d * sites->size, own);
        memcpy(work.eta + a * RUN, own + d % BATCH * count, count * sizeof *own);
      }
      if (aux)
        work.likelihood = gkl_joint_likelihood_at(
            sites, (draws.hyper + d * posterior->hyper_count)[aux - posterior->hyper]);
      if (work.cuts) find_cuts(layout, w + d * sites->size, work.cuts);
      transform(&work, run);
      for (size_t i = 0; i < count; i++) {
        const bool is_missing =
            (query->is_missing && query->is_missing[row + i]) ||
            (run.weights && isnan(run.weights[i]) &&
             (draws.quantity == GKL_OF_OBSERVATION || draws.quantity >= GKL_OF_NOISE));
        for (size_t c = 0; c < columns; c++)
          draws.values[d + (row + i + c * query->count) * draws.count] =
              is_missing ? gkl_missing() : work.out[i + c * RUN];
      }
      if (d % BATCH == 0) gkl_progress(context, "Row %zu of %zu", row + count, query->count);
    }
    gkl_release(context, mark);
  }
}
