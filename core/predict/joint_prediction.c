/* The posterior of a quantity of each row: its moments by cubature or from the sample, and its
 * quantiles from many equal points. */
#include "posterior/quantile.h"
#include "predict/joint_points.h"
#include "predict/predictors.h"

#include <gsl/gsl_statistics_double.h>

enum { MOMENT_POINTS = 1024, RUN = GKL_SITE_BLOCK, MOST_COLUMNS = GKL_MOST_PREDICTORS + 1 };
/* Up to this need, the skewness of a sample moves a probability by under 1e-3. */
static const double NEARLY_LINEAR = 0.2;
/* In the normal score of the cdf: far below the error of its cubature. */
static const double QUANTILE_TOLERANCE = 1e-9;
/* A cdf is dear, and is wanted at every step of the search, so it gets at most these points. */
enum { CDF_POINTS = 256 };

typedef struct {
  const gkl_posterior *posterior;
  const gkl_predictors *sites;
  gkl_joint_prediction asked;
  size_t columns, rows;
  const gkl_node_points *for_moments, *for_quantiles;
  double *values; /* GKL_QUANTILE_POINTS by columns */
  double *need;   /* RUN by nodes */
  gkl_run_marginals run;
  gkl_cubature_rule for_cdf;

  /* Of the site and the node in hand: */
  size_t site, stored;
  gkl_joint_likelihood likelihood;
  gkl_node_points points;
  double share, y, cdf, noise;
  bool has_origin;
  double origin[MOST_COLUMNS], sum[MOST_COLUMNS], squares[MOST_COLUMNS];
  _Alignas(64) double out[MOST_COLUMNS * RUN];
} job;

static void evaluate(job *work, gkl_quantity quantity, size_t count, const double *eta) {
  gkl_copies room;
  gkl_quantity_at(
      &work->likelihood, quantity,
      gkl_copies_of_row(work->sites->response, work->run.first + work->site, count, &room), eta,
      work->out);
}

static double weight_of(const job *work, size_t i) {
  return work->share *
         (work->points.weight ? work->points.weight[i] : 1 / (double)work->points.count);
}

static void add_moments(void *data, size_t first, size_t count, const double *eta) {
  job *work = data;
  double weight[RUN];
  for (size_t i = 0; i < count; i++) weight[i] = weight_of(work, first + i);
  evaluate(work, work->asked.quantity, count, eta);
  for (size_t c = 0; c < work->columns; c++) {
    const double *out = work->out + c * RUN;
    if (!work->has_origin) work->origin[c] = isfinite(*out) ? *out : 0;
    double sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares)
    for (size_t i = 0; i < count; i++) {
      const double gap = out[i] - work->origin[c];
      sum += weight[i] * gap;
      squares += weight[i] * gap * gap;
    }
    work->sum[c] += sum;
    work->squares[c] += squares;
  }
  work->has_origin = true;
  if (work->asked.quantity != GKL_OF_OBSERVATION || !work->asked.sd) return;
  evaluate(work, GKL_OF_NOISE, count, eta);
  for (size_t i = 0; i < count; i++) work->noise += weight[i] * work->out[i];
}

static void keep_values(void *data, size_t first, size_t count, const double *eta) {
  job *work = data;
  evaluate(work, work->asked.quantity, count, eta);
  for (size_t c = 0; c < work->columns; c++)
    memcpy(work->values + work->stored + c * GKL_QUANTILE_POINTS, work->out + c * RUN,
           count * sizeof(double));
  work->stored += count;
  (void)first;
}

static double row_weight(const job *work) {
  const double *weights = work->sites->response.weights;
  return weights ? weights[work->run.first + work->site] : 1;
}

static void add_cdf(void *data, size_t first, size_t count, const double *eta) {
  job *work = data;
  for (size_t i = 0; i < count; i++)
    work->cdf += weight_of(work, first + i) *
                 gkl_joint_cdf(&work->likelihood, work->y, row_weight(work), eta, i);
}

/* Narrow rows, and nodes that have no points, take their rule, unless they `are_all` the points
 * there are. */
static void visit_nodes(job *work, const gkl_node_points *points, bool are_all,
                        gkl_point_visitor *visit) {
  for (size_t k = 0; k < work->posterior->count; k++) {
    work->likelihood = gkl_likelihood_at_node(work->posterior, work->sites, k);
    work->share = work->posterior->weight[k];
    const double need = work->need[work->site + k * RUN];
    work->points = points && (are_all || (points[k].count > 0 && need > NEARLY_LINEAR))
                       ? points[k]
                       : gkl_points_of_rule(gkl_rule_for(&work->sites->cubature.round, need));
    if (visit == add_cdf && work->points.count > CDF_POINTS)
      work->points = gkl_points_of_rule(&work->for_cdf);
    gkl_visit_points(&work->run, work->likelihood.count, work->site, k, &work->points, visit, work);
  }
}

static double predictive_cdf(double y, void *data) {
  job *work = data;
  const gkl_likelihood *base = &work->sites->likelihood.base;
  const gkl_support support = base->family->support;
  work->y = y;
  if (support.words) gkl_inverse_link(base, 1, &y, &work->y);
  if (support.words && (work->y <= support.above || work->y >= support.below))
    return work->y > support.above;
  work->cdf = 0;
  visit_nodes(work, NULL, false, add_cdf);
  return work->cdf;
}

/* As in observation.c, a y with bounds is sought on the scale of its link. */
static double observation_quantile(job *work, double probability, double mean) {
  const gkl_likelihood *base = &work->sites->likelihood.base;
  const double *eta = work->run.node->mean + work->site;
  const bool is_bounded = base->family->support.words;
  const double start = base->is_discrete ? log1p(mean) : is_bounded ? *eta : mean;
  double scale = base->is_discrete || is_bounded ? 0.5 : exp(eta[work->run.node->stride]);
  if (!isfinite(start + scale)) return gkl_missing();
  double y = gkl_find_quantile(
      (gkl_distribution){{predictive_cdf, work}, base->is_discrete, QUANTILE_TOLERANCE},
      probability, start, &scale);
  if (is_bounded) gkl_inverse_link(base, 1, &y, &y);
  return y;
}

static void find_bounds(job *work, size_t row) {
  const gkl_joint_prediction *asked = &work->asked;
  if (asked->bounds_observation) {
    const bool is_share =
        work->sites->likelihood.base.has_trials && asked->quantity == GKL_OF_RESPONSE;
    const double unit = is_share ? row_weight(work) : 1, centre = asked->mean[row] * unit;
    asked->lower[row] = observation_quantile(work, asked->tail, centre) / unit;
    asked->upper[row] = observation_quantile(work, 1 - asked->tail, centre) / unit;
    return;
  }
  work->stored = 0;
  visit_nodes(work, work->for_quantiles, true, keep_values);
  const size_t rank = (size_t)(asked->tail * GKL_QUANTILE_POINTS), last = GKL_QUANTILE_POINTS - 1;
  for (size_t c = 0; c < work->columns; c++) {
    double *values = work->values + c * GKL_QUANTILE_POINTS;
    const size_t at = row + c * work->rows;
    if (isnan(asked->mean[at])) {
      asked->lower[at] = asked->upper[at] = NAN;
      continue;
    }
    asked->lower[at] = gsl_stats_select(values, 1, last + 1, rank);
    asked->upper[at] = gsl_stats_select(values, 1, last + 1, last - rank);
  }
}

static void predict_site(job *work) {
  const size_t row = work->run.first + work->site;
  work->has_origin = false;
  work->noise = 0;
  for (size_t c = 0; c < work->columns; c++) work->sum[c] = work->squares[c] = 0;
  visit_nodes(work, work->for_moments, false, add_moments);
  for (size_t c = 0; c < work->columns; c++) {
    const double variance = work->squares[c] - work->sum[c] * work->sum[c] + work->noise;
    work->asked.mean[row + c * work->rows] = work->origin[c] + work->sum[c];
    if (work->asked.sd) work->asked.sd[row + c * work->rows] = sqrt(variance < 0 ? 0 : variance);
  }
  if (work->asked.lower) find_bounds(work, row);
}

static void predict_sites(gkl_context *context, job *work, const gkl_joint_query *query,
                          const gkl_joint_rows *rows) {
  const gkl_posterior *posterior = work->posterior;
  const gkl_mark outer = gkl_mark_now(context);
  const gkl_predictors *sites = work->sites =
      gkl_new_predictors(context, posterior->layout, posterior->likelihood, rows, false);
  const size_t predictors = sites->likelihood.count;
  const bool is_link = work->asked.quantity == GKL_OF_LINK;
  const bool with_covariances = !is_link || work->asked.sd || work->asked.lower;
  if (with_covariances)
    work->for_moments = gkl_allot_points(context, posterior, predictors, MOMENT_POINTS, true);
  if (work->asked.bounds_observation)
    work->for_cdf = gkl_quasi_random_rule(context, predictors, CDF_POINTS);
  else if (work->asked.lower)
    work->for_quantiles =
        gkl_allot_points(context, posterior, predictors, GKL_QUANTILE_POINTS, false);
  double *room = gkl_doubles(context, GKL_JOINT_ROOM(predictors), 1);
  for (size_t first = 0; first < query->count; first += RUN) {
    const size_t count = query->count - first < RUN ? query->count - first : RUN;
    const gkl_mark mark = gkl_mark_now(context);
    work->run = gkl_marginals_of_run(context, posterior, sites, query->groups, first, count,
                                     with_covariances);
    for (size_t k = 0; !is_link && k < posterior->count; k++)
      gkl_joint_needs(&sites->likelihood, gkl_response_rows(sites->response, first, count),
                      work->run.node[k], room, work->need + k * RUN);
    for (work->site = 0; work->site < count; work->site++) {
      predict_site(work);
      if (work->asked.lower)
        gkl_progress(context, "Row %zu of %zu", first + work->site, query->count);
    }
    gkl_release(context, mark);
    gkl_progress(context, "Row %zu of %zu", first + count, query->count);
  }
  gkl_release(context, outer);
}

/* Each category is a site of its own. Where Gaussian thresholds may cross, the probabilities that
 * are left sum to a little over 1. */
static void predict_categories(gkl_context *context, job *work, const gkl_joint_query *query,
                               const gkl_joint_rows *rows, double *y) {
  const size_t count = query->count, categories = work->columns;
  double *const mean = work->asked.mean;
  work->columns = 1;
  for (size_t k = 0; k < categories; k++) {
    gkl_fill(y, count, (double)k + 1);
    predict_sites(context, work, query, rows);
    double **const results[] = {&work->asked.mean, &work->asked.sd, &work->asked.lower,
                                &work->asked.upper};
    for (size_t r = 0; r < 4; r++)
      if (*results[r]) *results[r] += count;
  }
  for (size_t i = 0; i < count; i++) {
    double total = 0;
    for (size_t k = 0; k < categories; k++) total += mean[i + k * count];
    for (size_t k = 0; k < categories; k++) mean[i + k * count] /= total;
  }
}

void gkl_predict_joint(gkl_context *context, const gkl_posterior *posterior,
                       const gkl_joint_query *query, gkl_joint_prediction asked) {
  const size_t count = query->count;
  if (count == 0) return;
  const size_t columns = gkl_quantity_columns(posterior->layout, asked.quantity);
  const gkl_mark mark = gkl_mark_now(context);
  job *work = gkl_alloc(context, 1, sizeof *work);
  *work = (job){posterior,
                NULL,
                asked,
                columns,
                count,
                .values = asked.lower ? gkl_doubles(context, GKL_QUANTILE_POINTS, columns) : NULL,
                .need = gkl_zeros(context, RUN, posterior->count)};
  gkl_joint_rows rows = query->rows;
  double *y = gkl_zeros(context, count, 1), *weights = NULL;
  const bool is_link = asked.quantity == GKL_OF_LINK;
  const bool reads_weights = asked.bounds_observation || asked.quantity == GKL_OF_OBSERVATION ||
                             asked.quantity == GKL_OF_NOISE;
  if (reads_weights && rows.response.weights)
    weights = gkl_copy(context, rows.response.weights, count);
  for (size_t i = 0; weights && i < count; i++)
    if (isnan(weights[i])) weights[i] = 1;
  rows.response = (gkl_response){count, is_link ? NULL : y, weights, NULL};
  if (posterior->layout->is_ordinal && !is_link)
    predict_categories(context, work, query, &rows, y);
  else
    predict_sites(context, work, query, &rows);
  double *const results[] = {asked.mean, asked.sd, asked.lower, asked.upper};
  for (size_t i = 0; i < count; i++) {
    const bool is_missing = (query->is_missing && query->is_missing[i]) ||
                            (weights && isnan(query->rows.response.weights[i]));
    for (size_t r = 0; is_missing && r < 4; r++)
      for (size_t c = 0; results[r] && c < columns; c++) results[r][i + c * count] = gkl_missing();
  }
  gkl_release(context, mark);
}
