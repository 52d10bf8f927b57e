#include "predict/goodness.h"
#include "sites/family.h"
#include "special/extremes.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>

enum { MOST_NEWTON_STEPS = 25 };
static const double LEAST_GAIN = 1e-9;

static double copies_of(const gkl_block *block, size_t i) {
  return block->frequency ? block->frequency[i] : 1;
}

static double weight_of(const gkl_block *block, size_t i) {
  return block->response.weights ? block->response.weights[i] : 1;
}

/* Newton's steps in log(spread), each at most 1. The maximum may lie at a spread of 0, as for
 * counts that are no wider than Poisson's, and the gains then die away. */
static void maximise_aux(const gkl_block *block, const double *eta, gkl_likelihood *likelihood) {
  for (int k = 0; k < MOST_NEWTON_STEPS; k++) {
    double slopes[2];
    gkl_site_spread_slopes(likelihood, block->response, block->frequency, eta, NULL, slopes);
    const double step = slopes[0] / gkl_max(-slopes[1], fabs(slopes[0]));
    if (!(step * slopes[0] > LEAST_GAIN)) return;
    likelihood->aux *= exp(likelihood->spread_power * step);
  }
}

double gkl_log_likelihood(gkl_context *context, const gkl_block *block, const double *eta,
                          bool is_profiled) {
  gkl_likelihood likelihood = block->likelihood;
  if (is_profiled) maximise_aux(block, eta, &likelihood);
  double *value = gkl_doubles(context, block->response.count, 1);
  gkl_site_at(&likelihood, block->response, eta, (gkl_site_terms){.value = value});
  double total = gkl_site_constant_sum(&likelihood, block->response, block->frequency);
  for (size_t i = 0; i < block->response.count; i++)
    total += gkl_times(copies_of(block, i), value[i]);
  return total;
}

static double cdf_at(const gkl_likelihood *likelihood, double y, double mu, double weight) {
  if (y == INFINITY || (likelihood->has_trials && y >= weight)) return 1;
  if (y == -INFINITY || (likelihood->is_discrete && y < 0)) return 0;
  return likelihood->family->cdf(likelihood, y, mu, weight);
}

/* A cdf resolves no more of the upper tail, so both tails end at a score of 8.1. */
double gkl_normal_score(gkl_context *context, double below, double up_to) {
  const double p =
      below < up_to ? below + (up_to - below) * gsl_rng_uniform(gkl_random(context)) : up_to;
  return gsl_cdf_ugaussian_Pinv(gkl_min(gkl_max(p, GSL_DBL_EPSILON), 1 - GSL_DBL_EPSILON));
}

double gkl_quantile_residual(gkl_context *context, const gkl_block *block, size_t row, double eta) {
  const double y = block->response.y[row], weight = weight_of(block, row);
  if (weight == 0) return gkl_missing();
  const gkl_likelihood likelihood = gkl_at_precision(&block->likelihood, weight);
  const gkl_censoring seen = block->response.censoring
                                 ? block->response.censoring[row]
                                 : (gkl_censoring){y - likelihood.is_discrete, y, -INFINITY};
  double mu;
  gkl_inverse_link(&likelihood, 1, &eta, &mu);
  if (likelihood.is_gaussian && !block->response.censoring) return (y - mu) / likelihood.aux;
  const double up_to = cdf_at(&likelihood, seen.upper, mu, weight);
  const double below =
      seen.lower < seen.upper ? cdf_at(&likelihood, seen.lower, mu, weight) : up_to;
  const double unseen = cdf_at(&likelihood, seen.entry, mu, weight), left = 1 - unseen;
  return left > 0 ? gkl_normal_score(context, (below - unseen) / left, (up_to - unseen) / left)
                  : gkl_normal_score(context, 0, 1);
}

/* A squared Pearson residual has the variance 2 + its excess kurtosis, which is 1 / mu for Poisson
 * counts and (1 - 6 p q) / (n p q) for binomial ones. */
gkl_pearson gkl_pearson_statistic(const gkl_block *block, const double *eta) {
  const gkl_likelihood *likelihood = &block->likelihood;
  const gkl_noise noise = gkl_noise_of(likelihood);
  gkl_pearson sums = {0, 0, 0};
  for (size_t i = 0; i < block->response.count; i++) {
    const double trials = likelihood->has_trials ? weight_of(block, i) : 1;
    if (likelihood->has_trials && trials < 2) continue;
    double mu;
    gkl_inverse_link(likelihood, 1, eta + i, &mu);
    const double unit = gkl_variance_function(noise, mu), copies = copies_of(block, i);
    if (!(unit > 0) || copies == 0) continue;
    sums.statistic += copies * gsl_pow_2(block->response.y[i] - trials * mu) / (trials * unit);
    sums.variance += copies * (2 + (1 + 6 * noise.square * unit) / (trials * unit));
    sums.count += copies;
  }
  return sums;
}

/* As in lm(), a row counts by its weight, and a binomial one as its share of successes. */
static double share_of(const gkl_block *block, size_t i, double *y) {
  const double weight = weight_of(block, i);
  *y = block->response.y[i] / (block->likelihood.has_trials && weight > 0 ? weight : 1);
  return weight * copies_of(block, i);
}

/* West's update of a weighted mean and sum of squares. `share` is the weight over the new total. */
static void add_point(double x, double weight, double share, double *mean, double *squares) {
  const double gap = x - *mean;
  *mean += share * gap;
  *squares += weight * gap * (x - *mean);
}

void gkl_bayes_r2(gkl_context *context, const gkl_block *block, size_t draws, const double *mean,
                  double *r2) {
  double *centre = gkl_zeros(context, draws, 4), *explained = centre + draws;
  double *bias = explained + draws, *left = bias + draws, total = 0;
  for (size_t i = 0; i < block->response.count; i++, mean += draws) {
    double y;
    const double weight = share_of(block, i, &y);
    if (weight == 0) continue;
    total += weight;
    for (size_t d = 0; d < draws; d++) {
      add_point(mean[d], weight, weight / total, centre + d, explained + d);
      add_point(y - mean[d], weight, weight / total, bias + d, left + d);
    }
  }
  for (size_t d = 0; d < draws; d++) r2[d] = explained[d] / (explained[d] + left[d]);
}

double gkl_explained_share(const gkl_block *block, const double *mean, double *rmse) {
  double total = 0, centre = 0, squares = 0, left = 0;
  for (size_t i = 0; i < block->response.count; i++) {
    double y;
    const double weight = share_of(block, i, &y);
    if (weight == 0) continue;
    total += weight;
    add_point(y, weight, weight / total, &centre, &squares);
    left += weight * gsl_pow_2(y - mean[i]);
  }
  *rmse = sqrt(left / total);
  return squares > 0 ? 1 - left / squares : NAN;
}

gkl_waic_sums gkl_new_waic_sums(gkl_context *context, size_t rows) {
  double *room = gkl_zeros(context, rows, 4);
  gkl_fill(room, rows, -INFINITY);
  return (gkl_waic_sums){rows, 0, room, room + rows, room + 2 * rows, room + 3 * rows};
}

void gkl_add_waic_draws(gkl_waic_sums *sums, size_t draws, const double *log_lik) {
  for (size_t i = 0; i < sums->rows; i++, log_lik += draws) {
    double top = sums->top[i];
    for (size_t d = 0; d < draws; d++) {
      top = gkl_max(top, log_lik[d]);
      add_point(log_lik[d], 1, 1 / (double)(sums->draws + d + 1), sums->mean + i,
                sums->squares + i);
    }
    sums->scaled[i] *= exp(sums->top[i] - top);
    sums->top[i] = top;
    for (size_t d = 0; d < draws; d++) sums->scaled[i] += exp(log_lik[d] - top);
  }
  sums->draws += draws;
}

void gkl_waic_terms(const gkl_waic_sums *sums, double *elpd, double *penalty) {
  const double draws = (double)sums->draws;
  for (size_t i = 0; i < sums->rows; i++) {
    penalty[i] = sums->squares[i] / (draws - 1);
    elpd[i] = sums->top[i] + log(sums->scaled[i] / draws) - penalty[i];
  }
}
