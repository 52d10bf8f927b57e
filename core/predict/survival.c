/* S(t) = P(Y > t) rises with eta. So at each node, S(t) <= s just when eta is below the value that
 * makes them equal, and that has a normal probability. Their mixture G(s, t) is the posterior cdf
 * of S(t) in s, and of the quantile that leaves s above it in t. Both are inverted. */
#include "predict/survival.h"
#include "base/threads.h"
#include "posterior/quantile.h"
#include "sites/family.h"
#include "special/normal.h"

#include <gsl/gsl_cdf.h>

/* In normal scores. The inner search is the finer, so that the outer sees a smooth function. */
static const double INNER_TOLERANCE = 1e-10, OUTER_TOLERANCE = 1e-7;
/* Beyond these scores, a probability is 0 or 1 in double precision. */
static const double LEAST_SCORE = -37, MOST_SCORE = 8;
enum { TASK_ROWS = 32 };

static bool is_outside(const gkl_likelihood *likelihood, double time) {
  const gkl_support support = likelihood->family->support;
  return isinf(time) || (support.words && (time <= support.above || time >= support.below));
}

void gkl_mean_survival(const gkl_marginals *marginals, const double *weights, size_t first,
                       size_t count, double time, double *out) {
  const bool is_certain = is_outside(&marginals->likelihood, time);
  double times[GKL_SURVIVAL_ROWS], precision[GKL_SURVIVAL_ROWS], mean[GKL_SURVIVAL_ROWS],
      variance[GKL_SURVIVAL_ROWS];
  gkl_fill(times, count, time);
  gkl_fill(out, count, is_certain && time <= 0);
  gkl_block_terms terms;
  for (size_t k = 0; k < marginals->nodes; k++) {
    for (size_t i = 0; i < count; i++) {
      mean[i] = marginals->mean[first + i + k * marginals->rows];
      variance[i] = marginals->variance[first + i + k * marginals->rows];
      precision[i] = weights ? weights[first + i] : 1;
      if (!isfinite(mean[i] + variance[i] + precision[i]))
        out[i] = NAN, mean[i] = 0, variance[i] = precision[i] = 1;
    }
    if (is_certain) return;
    const gkl_likelihood at_node = gkl_node_likelihood(marginals, k),
                         tail = gkl_tail_likelihood(&at_node, 1);
    gkl_site_tilted(&tail, (gkl_response){count, times, weights ? precision : NULL, NULL}, mean,
                    variance, 1, gkl_terms_in(&terms));
    for (size_t i = 0; i < count; i++)
      out[i] = gkl_min(1, out[i] + marginals->weight[k] * exp(terms.value[i]));
  }
}

typedef struct {
  const gkl_survival *survival;
  const gkl_marginals *marginals;
  const double *weights;
  size_t first, column;
} job;

typedef struct {
  const job *work;
  size_t row;
  double time, share; /* t and s */
  /* The last root for a standardised family, which serves every time and spread. */
  double known_share, known_shape, known_root;
} search;

typedef struct {
  gkl_likelihood tail;
  double time;
} curve;

static double survival_at(double eta, void *data) {
  const curve *self = data;
  double value;
  gkl_site_at(&self->tail, (gkl_response){1, &self->time, NULL, NULL}, &eta,
              (gkl_site_terms){&value, NULL, NULL});
  return exp(value);
}

static double solve(const gkl_likelihood *likelihood, double time, double share) {
  curve self = {gkl_tail_likelihood(likelihood, 1), time};
  double start, information;
  gkl_site_start(likelihood, (gkl_response){1, &time, NULL, NULL}, &start, &information);
  double scale = 1 / sqrt(information);
  return gkl_find_quantile((gkl_distribution){{survival_at, &self}, false, INNER_TOLERANCE}, share,
                           start + scale * gsl_cdf_ugaussian_Pinv(share), &scale);
}

/* The eta at which S(t) = s. */
static double matching_eta(search *self, gkl_likelihood likelihood) {
  if (!gkl_is_standardised(&likelihood)) return solve(&likelihood, self->time, self->share);
  const bool is_log = likelihood.scales.in_units_of_log_y;
  const double spread = likelihood.aux;
  likelihood.aux = 1;
  if (self->share != self->known_share || likelihood.shape != self->known_shape)
    self->known_root = solve(&likelihood, is_log, self->share);
  self->known_share = self->share;
  self->known_shape = likelihood.shape;
  return (is_log ? log(self->time) : self->time) + spread * self->known_root;
}

static double joint_cdf(search *self) {
  const gkl_marginals *marginals = self->work->marginals;
  const double unseen = self->work->survival->unseen_variance;
  double total = 0;
  for (size_t k = 0; k < marginals->nodes; k++) {
    const gkl_likelihood at_node = gkl_node_likelihood(marginals, k);
    gkl_likelihood likelihood =
        gkl_at_precision(&at_node, self->work->weights ? self->work->weights[self->row] : 1);
    const double eta = matching_eta(self, likelihood);
    double variance = marginals->variance[self->row + k * marginals->rows];
    if (unseen > 0) {
      likelihood.aux *= exp(sqrt(unseen));
      const double moved = matching_eta(self, likelihood) - eta;
      if (isfinite(moved)) variance += moved * moved;
    }
    total += marginals->weight[k] *
             gkl_normal_cdf((eta - marginals->mean[self->row + k * marginals->rows]) /
                            sqrt(gkl_max(variance, DBL_MIN)));
  }
  return total;
}

/* A search that ends against the lower limit has found 0. */
static double share_at(double score) {
  return score < LEAST_SCORE + 0.1 ? 0 : gkl_normal_cdf(score);
}

static double cdf_of_score(double score, void *data) {
  search *self = data;
  if (score < LEAST_SCORE || score > MOST_SCORE) return score > 0;
  self->share = gkl_normal_cdf(score);
  return joint_cdf(self);
}

/* A quantile is sought on the scale of the link, unless y can leave the link's range. */
static bool is_linked(const gkl_likelihood *likelihood) {
  return !likelihood->scales.has_noise_of_y;
}

static double time_at(const gkl_likelihood *likelihood, double x) {
  if (is_linked(likelihood)) gkl_inverse_link(likelihood, 1, &x, &x);
  return x;
}

static double cdf_of_quantile(double x, void *data) {
  search *self = data;
  const gkl_likelihood *likelihood = &self->work->marginals->likelihood;
  self->time = time_at(likelihood, x);
  return is_outside(likelihood, self->time) ? x > 0 : joint_cdf(self);
}

static void bound_survival(search *self, size_t place) {
  const gkl_survival *survival = self->work->survival;
  const double mean = survival->fit[place], start = gsl_cdf_ugaussian_Pinv(mean);
  survival->lower[place] = survival->upper[place] = mean;
  if (!(start > LEAST_SCORE && start < MOST_SCORE)) return;
  const gkl_distribution distribution = {{cdf_of_score, self}, false, OUTER_TOLERANCE};
  double scale = 0.1;
  const double low = gkl_find_quantile(distribution, survival->tail, start, &scale);
  survival->lower[place] = share_at(low);
  survival->upper[place] = share_at(gkl_find_quantile(distribution, 1 - survival->tail,
                                                      2 * start - gkl_max(low, start - 3), &scale));
}

static void find_quantile(search *self, size_t place) {
  const gkl_survival *survival = self->work->survival;
  const gkl_marginals *marginals = self->work->marginals;
  const gkl_likelihood *likelihood = &marginals->likelihood;
  const gkl_marginal marginal = gkl_row_marginal(marginals, self->row);
  const gkl_marginal_moments eta = gkl_moments_of(&marginal);
  const gkl_distribution distribution = {{cdf_of_quantile, self}, false, OUTER_TOLERANCE};
  const double start = is_linked(likelihood) ? eta.mean : exp(eta.mean),
               score = gsl_cdf_ugaussian_Qinv(survival->tail);
  double scale = gkl_max(sqrt(eta.variance), 1e-100) * (is_linked(likelihood) ? 1 : start);
  const double median = gkl_find_quantile(distribution, 0.5, start, &scale), half = score * scale;
  survival->fit[place] = time_at(likelihood, median);
  survival->lower[place] =
      time_at(likelihood, gkl_find_quantile(distribution, survival->tail, median - half, &scale));
  survival->upper[place] = time_at(
      likelihood, gkl_find_quantile(distribution, 1 - survival->tail, median + half, &scale));
}

static void run_task(void *data, size_t index, int worker) {
  (void)worker;
  const job *work = data;
  const gkl_survival *survival = work->survival;
  const size_t first = index * TASK_ROWS, left = work->marginals->rows - first,
               count = left < TASK_ROWS ? left : TASK_ROWS;
  const size_t place = work->first + first + work->column * survival->rows;
  const double at = survival->at[work->column];
  /* For quantiles this only marks the missing rows. */
  gkl_mean_survival(work->marginals, work->weights, first, count,
                    survival->of_quantiles ? INFINITY : at, survival->fit + place);
  search self = {work, .time = at, .share = 1 - at, .known_share = NAN};
  for (size_t i = 0; i < count; i++) {
    self.row = first + i;
    if (isnan(survival->fit[place + i]))
      survival->fit[place + i] = survival->lower[place + i] = survival->upper[place + i] =
          gkl_missing();
    else
      (survival->of_quantiles ? find_quantile : bound_survival)(&self, place + i);
  }
}

void gkl_survival_rows(gkl_context *context, const gkl_survival *survival,
                       const gkl_marginals *marginals, const double *weights, size_t first) {
  const size_t blocks = (marginals->rows + TASK_ROWS - 1) / TASK_ROWS;
  for (size_t column = 0; column < survival->count; column++) {
    job work = {survival, marginals, weights, first, column};
    gkl_parallel(blocks, gkl_threads_for(2000 * (double)(marginals->rows * marginals->nodes)),
                 run_task, &work);
    gkl_progress(context, "Point %zu of %zu", column + 1, survival->count);
  }
}

/* ---- At known parameters ---- */

typedef struct {
  gkl_likelihood likelihood;
  double eta;
} known;

static double known_survival(const known *self, double time) {
  if (is_outside(&self->likelihood, time)) return time <= 0;
  return survival_at(self->eta, &(curve){gkl_tail_likelihood(&self->likelihood, 1), time});
}

static double known_cdf(double x, void *data) {
  const known *self = data;
  return 1 - known_survival(self, time_at(&self->likelihood, x));
}

static double known_quantile(known *self, double probability) {
  const gkl_likelihood *likelihood = &self->likelihood;
  double scale = pow(likelihood->aux, 1 / likelihood->spread_power);
  const double centre = is_linked(likelihood) ? self->eta : exp(self->eta);
  return time_at(likelihood,
                 gkl_find_quantile((gkl_distribution){{known_cdf, self}, false, OUTER_TOLERANCE},
                                   probability,
                                   centre + scale * gsl_cdf_ugaussian_Pinv(probability), &scale));
}

void gkl_survival_at_points(gkl_likelihood likelihood, bool of_quantiles, double at, size_t count,
                            const double *eta, const double *aux, double *out) {
  const bool has_root = of_quantiles && gkl_is_standardised(&likelihood);
  likelihood.aux = 1;
  const double root =
      has_root ? solve(&likelihood, likelihood.scales.in_units_of_log_y, 1 - at) : 0;
  known self = {likelihood, 0};
  for (size_t j = 0; j < count; j++) {
    self.likelihood.aux = aux[j];
    self.eta = eta[j];
    if (!isfinite(eta[j]) || !isnormal(aux[j]))
      out[j] = NAN;
    else if (has_root)
      out[j] = time_at(&likelihood, eta[j] - aux[j] * root);
    else
      out[j] = of_quantiles ? known_quantile(&self, at) : known_survival(&self, at);
  }
}
