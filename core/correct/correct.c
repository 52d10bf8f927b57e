#include "correct/correct.h"
#include "correct/adopt.h"
#include "correct/calibrate.h"
#include "correct/population.h"
#include "correct/skewness.h"
#include "fit/settings.h"
#include "hyper/mixture.h"
#include "model/predictors.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

/* In sds, at the end of a 95% interval. The first is the error of about 1,000 independent draws,
 * and the second that of 100. */
static const double VISIBLE_ERROR = 0.08, GROSS_ERROR = 0.27;
/* The foreseen error is of first order, and on few sites the true one was up to a quarter more. A
 * correction is then so quick that it is made at half the error. */
enum { FEW_SITES = 150 };
/* The standard error of such an end, times the root of the number of draws. */
static const double END_ERROR = 2.67;
/* A site costs a sample about 0.15 ms, and ten times that if it is averaged over other directions.
 * So a slight error is given half a second, and a gross one fifteen. */
static const double AVERAGING_COST = 10, QUICK_WORK = 3000, MOST_WORK = 1e5;
/* Among many sites, each direction takes about as long to find as a pass of the fit, and more than
 * these few leave too many sites for that half second. */
enum { QUICK_DIRECTIONS = 8 };
/* The square root of S is formed, and copied for each node. */
enum { MOST_COEFFICIENTS = 1000 };

/* The nodes no longer cover a hyperparameter's posterior if an outer one has gained this much
 * weight. */
static bool has_run_to_edge(const gkl_posterior *gaussian, const gkl_posterior *corrected) {
  for (size_t j = 0; j < gaussian->hyper_count; j++) {
    size_t ends[2];
    gsl_stats_minmax_index(ends, ends + 1, gaussian->hyper[j].at_nodes, 1, gaussian->count);
    for (size_t e = 0; e < 2; e++)
      if (corrected->weight[ends[e]] > 1.5 * gaussian->weight[ends[e]] + 0.01) return true;
  }
  return false;
}

static bool sample(gkl_context *context, gkl_model *model, gkl_chosen_sites *sites,
                   gkl_site_shapes *shapes, gkl_posterior *posterior) {
  size_t pivots[GKL_MOST_DIRECTIONS];
  double *outside = gkl_doubles(context, sites->count, 1);
  const bool is_slight = posterior->correction.error < GROSS_ERROR;
  const size_t most =
      is_slight && (double)sites->count > QUICK_WORK && sites->size > GKL_MOST_DIRECTIONS
          ? QUICK_DIRECTIONS
          : GKL_MOST_DIRECTIONS;
  const size_t dimension = gkl_span_skewness(context, shapes, most, VISIBLE_ERROR, pivots, outside);
  if (dimension == 0 || !sites->is_complete) return false;
  if (posterior->mode && sites->size > GKL_MOST_DIRECTIONS) return false;
  gkl_narrow_sites(context, sites, outside, dimension, pivots);
  const double work = (double)sites->joint.rows +
                      (double)sites->joint.first * (dimension < sites->size ? AVERAGING_COST : 1);
  if (work > (is_slight ? QUICK_WORK : MOST_WORK)) return false;
  gkl_node_target *targets = gkl_alloc(context, posterior->count, sizeof *targets);
  for (size_t k = 0; k < posterior->count; k++) {
    gkl_move_to_node(posterior, k, model);
    targets[k] = gkl_new_node_target(context, sites, posterior, k, pivots, dimension);
  }
  const gkl_weighted_points points =
      gkl_sample_targets(context, targets, posterior->weight, posterior->count);
  /* The sample's standard error at an interval's end must be below the error that it mends. Points
   * as even as Sobol's do better than that formula. */
  const double error = fmax(fmin(posterior->correction.error, GROSS_ERROR), VISIBLE_ERROR);
  if (!(END_ERROR / sqrt(points.effective) < 0.7 * error)) return false;
  gkl_posterior corrected = *posterior;
  gkl_adopt_sample(context, targets, &points, &corrected);
  if (has_run_to_edge(posterior, &corrected)) return false;
  *posterior = corrected;
  posterior->correction.effective = points.effective;
  return true;
}

/* By a named method, and so without any correction. Its warnings are dropped. */
static bool refit(gkl_context *context, gkl_model *model, gkl_method method,
                  const gkl_posterior *posterior, gkl_posterior *again) {
  *again = *posterior;
  again->trace = NULL;
  again->effect_variance = again->effect_skewness = NULL;
  gkl_control control = again->settings.control;
  again->settings.control.method = control.method = method;
  control.is_auto = false;
  const size_t warnings = gkl_warning_count(context);
  gkl_fit_mixture(gkl_new_form(context, model, &again->settings), control, again);
  gkl_keep_warnings(context, warnings);
  if (!again->converged || !isfinite(again->log_evidence)) return false;
  if (isnan(posterior->log_evidence)) again->log_evidence = gkl_missing();
  again->iterations += posterior->iterations;
  return true;
}

/* EP matches each site's moments, which mends the means, the sds and the evidence, but no skewness.
 */
static bool propagate(gkl_context *context, gkl_model *model, gkl_posterior *posterior) {
  gkl_posterior again;
  if (!gkl_is_log_concave(model) || model->blocks->predictors ||
      !refit(context, model, GKL_METHOD_EP, posterior, &again))
    return false;
  *posterior = again;
  return true;
}

static gkl_remedy remedy_skewness(gkl_context *context, gkl_model *model, size_t heaviest,
                                  gkl_posterior *posterior) {
  gkl_chosen_sites sites = gkl_choose_sites(context, model, posterior, heaviest);
  if (sites.count == 0) return GKL_GAUSSIAN_ENOUGH;
  gkl_site_shapes shapes = gkl_find_shapes(context, &sites, posterior, heaviest);
  const gkl_predictors *joint = model->blocks->predictors;
  const size_t count = joint ? joint->response.count : model->site_count;
  const double enough = count <= FEW_SITES ? VISIBLE_ERROR / 2 : VISIBLE_ERROR;
  const double error = posterior->correction.error = gkl_interval_error(context, &shapes, enough);
  if (error < enough) return GKL_GAUSSIAN_ENOUGH;
  if (sample(context, model, &sites, &shapes, posterior)) return GKL_SAMPLED;
  if (error < VISIBLE_ERROR) return GKL_GAUSSIAN_ENOUGH;
  return propagate(context, model, posterior) ? GKL_PROPAGATED : GKL_NO_REMEDY;
}

static void warn_of_skewness(gkl_context *context, const gkl_correction *correction) {
  const bool is_by_ep = correction->remedy == GKL_PROPAGATED;
  if (correction->remedy == GKL_NO_REMEDY || (is_by_ep && correction->error > GROSS_ERROR))
    gkl_warn(
        context, "uncorrected",
        "The posterior is too far from Gaussian, in too many directions, for a correction that "
        "can be trusted. %sThe ends of some intervals may be off by %.1g sd or more. Use a "
        "narrower normal prior, or MCMC.",
        is_by_ep ? "EP has mended its means and sds, but not its skewness. " : "",
        fmin(correction->error, 1));
}

static size_t move_to_heaviest(const gkl_posterior *posterior) {
  const size_t heaviest = gsl_stats_max_index(posterior->weight, 1, posterior->count);
  gkl_move_to_node(posterior, heaviest, posterior->model);
  return heaviest;
}

/* In place of the factorised correction, if every direction can be sampled. */
static bool sample_multilevel(gkl_context *context, gkl_posterior *posterior) {
  gkl_model *model = posterior->model;
  gkl_posterior *gaussian = gkl_alloc(context, 1, sizeof *gaussian);
  if (model->size > GKL_MOST_DIRECTIONS ||
      !refit(context, model, GKL_METHOD_KL, posterior, gaussian))
    return false;
  gkl_find_overall_moments(context, gaussian);
  gkl_posterior corrected = *gaussian;
  const size_t heaviest = move_to_heaviest(gaussian);
  gkl_chosen_sites sites = gkl_choose_sites(context, model, gaussian, heaviest);
  if (sites.count == 0) return false;
  gkl_site_shapes shapes = gkl_find_shapes(context, &sites, gaussian, heaviest);
  if (!sample(context, model, &sites, &shapes, &corrected)) return false;
  *posterior = corrected;
  posterior->correction.remedy = GKL_SAMPLED;
  posterior->uncorrected = gaussian;
  gkl_find_overall_moments(context, posterior);
  return true;
}

/* A skewness of s moves the ends of a 95% interval by s / 2 sds, which is mended. What is left is
 * of second order: against exact integrals with 0 to 6 events in one arm, it was about 1.6 s^2. */
static void finish_multilevel(gkl_context *context, gkl_posterior *posterior) {
  if (!posterior->converged) return;
  const double skewness = gkl_skew_population(context, posterior, move_to_heaviest(posterior));
  posterior->correction.error = 1.6 * skewness * skewness;
  if (posterior->correction.error > 1.5 * VISIBLE_ERROR && sample_multilevel(context, posterior))
    return;
  if (posterior->correction.error > GROSS_ERROR)
    gkl_warn(context, "uncorrected",
             "A coefficient's posterior is very skewed, as when a level of a factor has no events. "
             "With group terms that is only partly corrected, so its interval may be too short by "
             "%.1g sd or more. Use a narrower normal prior, or MCMC.",
             fmin(posterior->correction.error, 1));
}

void gkl_correct(gkl_context *context, gkl_posterior *posterior) {
  if (!posterior->settings.control.is_auto) return;
  if (posterior->correction.remedy == GKL_FACTORISED) {
    finish_multilevel(context, posterior);
    return;
  }
  gkl_model *model = posterior->model;
  gkl_correction *correction = &posterior->correction;
  const bool is_whole = posterior->settings.covariance == GKL_FULL,
             is_exact = gkl_is_gaussian(model);
  /* Sites with several predictors have no EP to fall back on, so with terms they are judged only if
   * every direction can be sampled. */
  const bool can_judge = model->blocks->predictors
                             ? posterior->terms.size == 0 || model->size <= GKL_MOST_DIRECTIONS
                             : !model->blocks->remote;
  correction->remedy = is_whole && is_exact ? GKL_GAUSSIAN_EXACT : GKL_NOT_JUDGED;
  if (!is_whole || is_exact || !posterior->converged || !can_judge ||
      model->size > MOST_COEFFICIENTS)
    return;
  gkl_posterior *gaussian =
      memcpy(gkl_alloc(context, 1, sizeof *gaussian), posterior, sizeof *gaussian);
  const gkl_remedy remedy = remedy_skewness(context, model, move_to_heaviest(posterior), posterior);
  correction->remedy = remedy;
  /* As after EP, a slight error that is left is only reported by the summary. */
  if (!model->blocks->predictors || correction->error > GROSS_ERROR)
    warn_of_skewness(context, correction);
  if (remedy == GKL_PROPAGATED) *gaussian = *posterior;
  if (posterior->has_likelihood && posterior->likelihood.is_working_model) {
    const size_t node = move_to_heaviest(gaussian);
    correction->is_calibrated = gkl_calibrate(context, model, gaussian, node, posterior);
  }
  if (remedy == GKL_SAMPLED || correction->is_calibrated) posterior->uncorrected = gaussian;
  if (remedy != GKL_GAUSSIAN_ENOUGH || correction->is_calibrated)
    gkl_find_overall_moments(context, posterior);
}
