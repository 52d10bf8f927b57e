#include "report/fitted.h"
#include "api/operations.h"
#include "predict/predictors.h"
#include "record/gp.h"
#include "record/predictors.h"
#include "record/rows.h"
#include "special/extremes.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_randist.h>
#include <string.h>

enum { BATCH_DOUBLES = 1 << 22, LEAST_BATCH = 16 };

/* A row whose leverage is within this of 1 is fitted exactly, as lm.influence() also rules. */
static const double LEAST_SPARE = 1e-9;

/* `aux` comes last in a process's table. */
static bool learned_aux(gkl_context *context, const gkl_value *fit) {
  size_t count = GKL_ANY_LENGTH;
  const double *learned =
      gkl_read_vector(context, gkl_read_kind(context, fit, "hyperparameters", GKL_LIST), "learned",
                      &count, GKL_FINITE);
  return count > 0 && learned[count - 1] != 0;
}

static gkl_fitted with_joint_rows(gkl_context *context, const gkl_value *fit,
                                  const gkl_posterior *posterior) {
  gkl_joint_query *query = gkl_alloc(context, 1, sizeof *query);
  *query = gkl_own_joint_rows(context, fit, posterior);
  gkl_block *block = gkl_alloc(context, 1, sizeof *block);
  *block = (gkl_block){{.rows = query->count},
                       posterior->likelihood,
                       query->rows.response,
                       .frequency = query->rows.frequency};
  return (gkl_fitted){fit,
                      posterior,
                      NULL,
                      (gkl_rows){block, 1, .count = query->count},
                      gkl_unknown_aux(posterior) != NULL,
                      query};
}

gkl_fitted gkl_read_fitted(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *fit = gkl_required(context, arguments, "fit");
  if (gkl_is_process(fit)) {
    gkl_gp *gp = gkl_alloc(context, 1, sizeof *gp);
    *gp = gkl_read_gp(context, arguments);
    return (gkl_fitted){fit,
                        NULL,
                        gp,
                        (gkl_rows){&gp->data, 1, .count = gp->data.design.rows},
                        gp->data.likelihood.aux_name && learned_aux(context, fit),
                        NULL};
  }
  gkl_posterior *posterior = gkl_alloc(context, 1, sizeof *posterior);
  *posterior = gkl_read_posterior(context, arguments);
  if (posterior->layout) return with_joint_rows(context, fit, posterior);
  gkl_fitted self = {fit, posterior, NULL, gkl_own_rows(context, fit, posterior), 0, NULL};
  for (size_t b = 0; b < self.rows.block_count; b++) {
    if (gkl_aux_of(posterior, self.rows.blocks + b)) self.family_unknowns++;
    if (gkl_shape_of(posterior, self.rows.blocks + b)) self.family_unknowns++;
  }
  return self;
}

bool gkl_learns_prior(const gkl_fitted *fitted) {
  return fitted->gp || fitted->posterior->hyper_count > fitted->family_unknowns;
}

gkl_block gkl_fitted_block(const gkl_fitted *fitted, size_t index) {
  const gkl_block *own = fitted->rows.blocks + index;
  gkl_block block = *own;
  if (fitted->gp || fitted->joint) return block;
  const gkl_hyper_posterior *aux = gkl_aux_of(fitted->posterior, own);
  const gkl_hyper_posterior *shape = gkl_shape_of(fitted->posterior, own);
  if (aux) block.likelihood.aux = gkl_hyper_quantile(aux, 0.5);
  if (shape) block.likelihood.shape = gkl_hyper_quantile(shape, 0.5);
  return block;
}

static gkl_value *new_request(gkl_context *context, const gkl_fitted *fitted, const char *type) {
  gkl_value *request = gkl_list(context);
  gkl_set(context, request, "fit", fitted->fit);
  if (type) gkl_set_string(context, request, "type", type);
  return request;
}

static const double *predict(gkl_context *context, const gkl_fitted *fitted, const char *type) {
  const gkl_value *request = new_request(context, fitted, type);
  return gkl_get((fitted->gp ? gkl_op_gp_predict : gkl_op_predict)(context, request), "fit")->real;
}

const double *gkl_fitted_eta(gkl_context *context, const gkl_fitted *fitted) {
  return predict(context, fitted, "link");
}

const double *gkl_fitted_response(gkl_context *context, const gkl_fitted *fitted) {
  return predict(context, fitted, "response");
}

const double *gkl_fitted_residuals(gkl_context *context, const gkl_fitted *fitted,
                                   const char *type) {
  return gkl_op_residuals(context, new_request(context, fitted, type))->real;
}

const double *gkl_joint_at_mean(gkl_context *context, const gkl_fitted *fitted,
                                gkl_quantity quantity) {
  const gkl_joint_draws one = {quantity, 1, true,
                               .values = gkl_doubles(context, fitted->rows.count, 1)};
  gkl_make_joint_draws(context, fitted->posterior, fitted->joint, one);
  return one.values;
}

bool gkl_has_influence(const gkl_fitted *fitted) {
  return fitted->gp || (!fitted->joint && fitted->posterior->factor[0]->has_exact_variances);
}

typedef struct {
  gkl_loo loo;
  double *mean, *variance;
} cavities;

static void leave_run_out(gkl_context *context, void *data, const gkl_block *block, size_t first,
                          const gkl_marginals *marginals) {
  cavities *self = data;
  const size_t at = block->first_site + first;
  gkl_row_moments(marginals, self->mean + at, self->variance + at);
  gkl_loo_rows(context, &self->loo, marginals,
               gkl_response_rows(block->response, first, marginals->rows),
               block->frequency ? block->frequency + first : NULL, at);
}

static gkl_marginals process_marginals(gkl_context *context, const gkl_gp *gp) {
  const gkl_gp_rows rows = gkl_gp_rows_of(context, gp, &gp->data, true);
  return gkl_gp_marginals(context, gp, &rows);
}

static cavities find_cavities(gkl_context *context, const gkl_fitted *fitted) {
  const size_t count = fitted->rows.count;
  const gkl_posterior *posterior = fitted->posterior;
  cavities self = {.mean = gkl_doubles(context, count, 1),
                   .variance = gkl_doubles(context, count, 1)};
  if (posterior) {
    self.loo = gkl_new_loo(context, count, posterior->settings.control.method, posterior->ep_power);
    gkl_visit_marginals(context, gkl_uncorrected(posterior), fitted->rows, true, leave_run_out,
                        &self);
  } else {
    const gkl_marginals marginals = process_marginals(context, fitted->gp);
    self.loo = gkl_new_loo(context, count, fitted->gp->method, fitted->gp->ep_power);
    leave_run_out(context, &self, fitted->rows.blocks, 0, &marginals);
  }
  return self;
}

/* A cavity lacks one copy of a row. Removing a site of leverage h moves its eta in proportion to
 * h / (1 - h), and the coefficients by as many posterior sds as it moves eta. */
gkl_influence gkl_find_influence(gkl_context *context, const gkl_fitted *fitted) {
  if (fitted->joint)
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "A row with several linear predictors has no single leverage. gkl_loo names the rows "
             "that sway the fit, and quantile residuals show those that it misses.");
  if (!gkl_has_influence(fitted))
    gkl_fail(context, GKL_UNSUPPORTED, "fit",
             "A structured covariance does not give the rows' leverages. Refit with `covariance` "
             "= \"full\".");
  const cavities found = find_cavities(context, fitted);
  gkl_influence self = {found.loo.leverage, found.loo.sd, 0};
  for (size_t i = 0; i < fitted->rows.count; i++) {
    const double copies = gkl_max(found.loo.weights[i], 1), one = found.loo.leverage[i];
    const double spare = 1 - copies * one;
    const double move = copies * (1 - one) / spare * (found.mean[i] - found.loo.mean[i]);
    self.leverage[i] = spare > LEAST_SPARE ? copies * one : 1;
    self.shift[i] = found.variance[i] > 0 ? move * move / found.variance[i] : 0;
    if (!(spare > LEAST_SPARE)) self.shift[i] = gkl_missing();
    self.edf += self.leverage[i];
  }
  return self;
}

static void draw_process_log_lik(gkl_context *context, const gkl_gp *gp, size_t count,
                                 double *values) {
  const gkl_marginals marginals = process_marginals(context, gp);
  const size_t rows = marginals.rows;
  gsl_rng *random = gkl_random(context);
  double *eta = gkl_doubles(context, rows, 2), *value = eta + rows;
  for (size_t d = 0; d < count; d++) {
    size_t node = 0;
    double left = gsl_rng_uniform(random);
    while (node + 1 < marginals.nodes && (left -= marginals.weight[node]) > 0) node++;
    const gkl_likelihood likelihood = gkl_node_likelihood(&marginals, node);
    for (size_t i = 0, at = node * rows; i < rows; i++, at++)
      eta[i] = marginals.mean[at] + gsl_ran_gaussian_ziggurat(random, sqrt(marginals.variance[at]));
    gkl_site_at(&likelihood, gp->data.response, eta, (gkl_site_terms){.value = value});
    gkl_site_constants(&likelihood, gp->data.response, eta);
    for (size_t i = 0; i < rows; i++) values[d + i * count] = value[i] + eta[i];
    gkl_progress(context, "Draw %zu of %zu", d + 1, count);
  }
}

/* All at once, as each call factors the kernel matrices again. */
static const double *draw_process(gkl_context *context, const gkl_fitted *fitted, gkl_drawn type,
                                  size_t count) {
  if (type == GKL_DRAW_RESPONSE) {
    gkl_value *request = new_request(context, fitted, "response");
    gkl_set_number(context, request, "n", (double)count);
    return gkl_op_gp_draws(context, request)->real;
  }
  gkl_require_memory(context, (double)count * (double)fitted->rows.count, "n",
                     "Ask for fewer draws.");
  double *values = gkl_doubles(context, count, fitted->rows.count);
  draw_process_log_lik(context, fitted->gp, count, values);
  return values;
}

void gkl_visit_draws(gkl_context *context, const gkl_fitted *fitted, gkl_drawn type, size_t count,
                     gkl_draw_visitor *visit, void *data) {
  if (fitted->gp) {
    visit(context, data, 0, count, draw_process(context, fitted, type, count));
    return;
  }
  const size_t width = fitted->rows.count + fitted->posterior->size;
  const size_t batch = GSL_MIN(count, LEAST_BATCH + BATCH_DOUBLES / width);
  gkl_draws draws = {type, .rows = fitted->rows,
                     .values = gkl_doubles(context, batch, fitted->rows.count),
                     .aux = fitted->posterior->aux_name ? gkl_doubles(context, batch, 1) : NULL};
  gkl_random(context); /* The generator must outlive the batches' memory. */
  for (size_t first = 0; first < count; first += batch) {
    const gkl_mark mark = gkl_mark_now(context);
    draws.count = GSL_MIN(batch, count - first);
    if (fitted->joint)
      gkl_make_joint_draws(
          context, fitted->posterior, fitted->joint,
          (gkl_joint_draws){type == GKL_DRAW_LOG_LIK ? GKL_OF_LOG_LIK : GKL_OF_RESPONSE,
                            draws.count, .values = draws.values});
    else
      gkl_make_draws(context, fitted->posterior, &draws);
    visit(context, data, first, draws.count, draws.values);
    gkl_release(context, mark);
  }
}
