/* Each mode integrates its own share of the posterior. The shares sum to 1 at every theta, so modes
 * that overlap count nothing twice. */
#include "gp/mixture.h"
#include "base/simd.h"
#include "gp/importance.h"
#include "gp/peak.h"
#include "linalg/blas.h"
#include "posterior/marginal.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_sort_double.h>
#include <string.h>

/* A mode or a node with less than this share of the mass is dropped. */
static const double LEAST_MODE = 0.01, LEAST_NODE = 1e-5;
/* In posterior sds. A fit that only serves a marginal loses about 0.001 nats. */
static const double NODE_TOLERANCE = 1e-4, LINE_TOLERANCE = 0.05;
/* In nats below the mode: where theta cannot be fitted. The rules need a finite density. */
static const double FAILED_DROP = 30;
/* The shares follow Student densities, whose tails make them change slowly between the modes. */
static const double SHARE_DF = 4;
static const double TABLE_REACH = 5; /* in sds: beyond it lies 3e-7 */
enum { MIXED_TABLE = 512 };
/* The hyperparameters are sampled if the fewest draws stay within this many operations, as they do
 * for a regression on about 150 points. EP takes the fewest, since its fits cost ten times those of
 * KL on few rows. */
static const double SAMPLE_BUDGET = 1.6e9;
enum { LEAST_DRAWS = 256, MOST_DRAWS = 1024, MOST_SAMPLED = 12 };

typedef struct {
  gkl_gp_node node;
  double edf, constant, constant_sd; /* the last two are the posterior of the mean */
} node_fit;

typedef struct {
  gkl_process *process;
  gkl_peak *peaks, *peak; /* all, and the one at hand */
  size_t count;
} mixing;

static node_fit *keep_fit(gkl_process *process) {
  gkl_context *context = process->context;
  gkl_dual *dual = &process->dual;
  const size_t size = dual->size;
  const double *f = gkl_loop_status_of(process->loop).state, *variance = gkl_dual_marginals(dual);
  double *mean = gkl_doubles(context, size, 2), *sd = mean + size, total = 0;
  double *cross = gkl_doubles(context, size, 1), spread = process->kernel->constant;
  for (size_t i = 0; i < size; i++) {
    mean[i] = dual->prior_mean[i] + f[i];
    sd[i] = sqrt(variance[i]);
    cross[i] = spread;
    total += f[size + i];
  }
  if (spread > 0) gkl_dual_explain(context, &dual->system, 1, cross, &spread);
  node_fit *fit = gkl_alloc(context, 1, sizeof *fit);
  *fit = (node_fit){{1, process->block.likelihood.aux,
                     gkl_copy(context, process->kernel->values, process->kernel->count),
                     gkl_copy(context, f + size, size), gkl_copy(context, dual->curvature, size),
                     mean, sd},
                    2 * dual->form.trace_term,
                    process->mean + process->kernel->constant * total,
                    sqrt(spread)};
  return fit;
}

static double log_student(const gkl_peak *peak, const double *theta) {
  return peak->mode->log_density -
         0.5 * (SHARE_DF + (double)peak->count) * log1p(gkl_peak_distance(peak, theta) / SHARE_DF);
}

static double log_share(const mixing *self, const double *theta) {
  const double own = log_student(self->peak, theta);
  double sum = 0;
  for (size_t m = 0; m < self->count; m++) sum += exp(log_student(&self->peaks[m], theta) - own);
  return -log(sum);
}

static void fit_node(void *data, gkl_node *node, double share) {
  const mixing *self = data;
  gkl_process *process = self->process;
  const double *theta = gkl_peak_theta(process, self->peak, node->theta);
  gkl_progress(process->context, "Integrating over the hyperparameters");
  const double density = gkl_process_try(
      process, theta, process->control.method,
      gkl_max(process->control.tolerance, share > 0 ? NODE_TOLERANCE : LINE_TOLERANCE));
  node->converged = isfinite(density);
  node->log_density =
      gkl_max(density + gkl_log_hyperpriors(&process->model, theta) + log_share(self, theta),
              self->peak->mode->log_density - FAILED_DROP);
  node->fit = node->converged && share > 0 ? keep_fit(process) : NULL;
}

static gkl_integrand integrand_of(const gkl_process *process, size_t d, const size_t *axes) {
  gkl_hyperparameter *hyper = gkl_alloc(process->context, d, sizeof *hyper);
  for (size_t j = 0; j < d; j++) hyper[j] = process->model.hyper[axes[j]];
  return (gkl_integrand){process->context, d, hyper, .fit = fit_node};
}

static double *pick(gkl_context *context, const double *theta, size_t d, const size_t *axes) {
  double *part = gkl_doubles(context, d, 1);
  for (size_t j = 0; j < d; j++) part[j] = theta[axes[j]];
  return part;
}

/* The process is fitted at the mode. */
static gkl_integral integrate_peak(mixing *self) {
  gkl_process *process = self->process;
  gkl_context *context = process->context;
  const gkl_peak *peak = self->peak;
  const size_t d = peak->integrated, *axes = peak->order + peak->count - d;
  if (d == 0) {
    gkl_node *node = gkl_alloc(context, 1, sizeof *node);
    *node = (gkl_node){.weight = 1, .fit = keep_fit(process)};
    const double density =
        gkl_loop_evidence(process->loop) + gkl_log_hyperpriors(&process->model, process->theta);
    return (gkl_integral){1, node, density + gkl_peak_log_volume(peak), .converged = true};
  }
  const gkl_integrand integrand = integrand_of(process, d, axes);
  gkl_integral integral = gkl_integrate(&integrand, self, pick(context, peak->mode->theta, d, axes),
                                        gkl_peak_information(context, peak));
  integral.log_mass += gkl_peak_log_volume(peak);
  return integral;
}

/* All the modes at once, in the coordinates of the first, whose peak then stands for them all. No
 * node is returned if that is too costly or fails. A lone mode in one dimension needs only a grid.
 */
static gkl_integral sample_peaks(mixing *self) {
  gkl_process *process = self->process;
  gkl_context *context = process->context;
  gkl_peak whole = self->peaks[0];
  const size_t d = whole.count;
  size_t draws = process->control.method == GKL_METHOD_EP ? LEAST_DRAWS : MOST_DRAWS, count = 1;
  while (draws >= LEAST_DRAWS && (double)draws * gkl_process_work(process) > SAMPLE_BUDGET)
    draws /= 2;
  if (draws < LEAST_DRAWS || d == 0 || d > MOST_SAMPLED || (d == 1 && self->count == 1))
    return (gkl_integral){0};
  gkl_gp_proposal *proposals = gkl_alloc(context, self->count + 1, sizeof *proposals);
  double *centre = gkl_zeros(context, d, d + 1), *cov = centre + d;
  for (size_t j = 0; j < d; j++) {
    const gkl_hyperprior prior = process->model.hyper[whole.order[j]].prior;
    const bool is_normal = prior.kind == GKL_LOG_NORMAL;
    centre[j] = is_normal ? prior.location : -log(prior.rate);
    cov[j + j * d] = is_normal ? 1 / gsl_pow_2(prior.rate) : M_PI * M_PI / 6;
  }
  proposals[0] = (gkl_gp_proposal){centre, cov};
  for (const gkl_peak *at = self->peaks; at < self->peaks + self->count; at++) {
    if (at->count != d || memcmp(at->order, whole.order, d * sizeof *at->order) != 0)
      return (gkl_integral){0};
    proposals[count++] = (gkl_gp_proposal){pick(context, at->mode->theta, d, at->order), at->cov};
  }
  whole.integrated = d;
  const gkl_integrand integrand = integrand_of(process, d, whole.order);
  const gkl_integral integral = gkl_sample_integral(
      &integrand, &(mixing){process, &whole, &whole, 1}, count, proposals, draws);
  if (integral.count > 0) {
    self->peaks[0] = whole;
    self->count = 1;
  }
  return integral;
}

/* Of the value, for a normal theta. */
static gkl_cdf_table normal_table(gkl_context *context, double power, double mean, double sd) {
  double *value = gkl_doubles(context, GKL_LINE_TABLE, 2), *cdf = value + GKL_LINE_TABLE;
  const double tail = gsl_cdf_ugaussian_Q(TABLE_REACH);
  sd = gkl_max(sd, 1e-12 * (fabs(mean) + fabs(power))); /* so that the values differ */
  for (size_t i = 0; i < GKL_LINE_TABLE; i++) {
    const double z = TABLE_REACH * (2 * (double)i / (GKL_LINE_TABLE - 1) - 1);
    value[i] = power == 0 ? mean + sd * z : exp(power * mean + fabs(power) * sd * z);
    cdf[i] = (gsl_cdf_ugaussian_P(z) - tail) / (1 - 2 * tail);
  }
  return (gkl_cdf_table){GKL_LINE_TABLE, value, cdf};
}

/* On the parts' own values, thinned. */
static gkl_cdf_table mix_tables(gkl_context *context, size_t count, const gkl_cdf_table *parts,
                                const double *weight) {
  size_t total = 0, kept = 0;
  for (size_t p = 0; p < count; p++) total += parts[p].count;
  double *value = gkl_doubles(context, total, 1), *cdf = gkl_zeros(context, total, 1);
  for (size_t p = 0, at = 0; p < count; p++)
    for (size_t i = 0; i < parts[p].count; i++) value[at++] = parts[p].value[i];
  gsl_sort(value, 1, total);
  for (size_t i = 0; i < total; i++)
    if ((i % (1 + total / MIXED_TABLE) == 0 || i + 1 == total) &&
        (kept == 0 || value[i] > value[kept - 1]))
      value[kept++] = value[i];
  for (size_t i = 1; i < kept; i++) {
    for (size_t p = 0; p < count; p++)
      cdf[i] += weight[p] * gkl_marginal_cdf(&(gkl_marginal){.table = parts[p]}, value[i]);
    cdf[i] = gkl_max(cdf[i], cdf[i - 1]);
  }
  for (size_t i = 0; i < kept; i++) cdf[i] /= cdf[kept - 1];
  return (gkl_cdf_table){kept, value, cdf};
}

static gkl_cdf_table peak_marginal(const gkl_process *process, const gkl_peak *peak,
                                   const gkl_integral *integral, size_t k) {
  const size_t d = peak->count, held = d - peak->integrated;
  size_t j = 0;
  while (j < d && peak->order[j] != k) j++;
  if (j >= held && j < d) return integral->marginals[j - held];
  return normal_table(process->context, process->model.hyper[k].power, peak->mode->theta[k],
                      j < d ? sqrt(peak->cov[j + j * d]) : 0);
}

static void find_marginals(const mixing *self, const gkl_integral *integrals, const double *masses,
                           const node_fit *fits, gkl_gp_mixture *mixture) {
  const gkl_process *process = self->process;
  gkl_context *context = process->context;
  gkl_cdf_table *parts = gkl_alloc(context, mixture->count + self->count, sizeof *parts);
  mixture->marginals = gkl_alloc(context, process->count, sizeof *parts);
  for (size_t k = 0; k < process->count; k++) {
    mixture->marginals[k] = (gkl_cdf_table){0};
    if (!process->model.hyper[k].is_free) continue;
    for (size_t m = 0; m < self->count; m++)
      parts[m] = peak_marginal(process, &self->peaks[m], &integrals[m], k);
    mixture->marginals[k] = mix_tables(context, self->count, parts, masses);
  }
  if (process->kernel->constant == 0) return;
  double *weight = gkl_doubles(context, mixture->count, 1);
  for (size_t n = 0; n < mixture->count; n++) {
    parts[n] = normal_table(context, 0, fits[n].constant, fits[n].constant_sd);
    weight[n] = mixture->nodes[n].weight;
  }
  mixture->marginals[process->mean_at] = mix_tables(context, mixture->count, parts, weight);
}

static gkl_gp_mixture gather(const mixing *self, const gkl_integral *integrals) {
  gkl_context *context = self->process->context;
  gkl_node *modes = gkl_alloc(context, self->count, sizeof *modes);
  size_t room = 0;
  for (size_t m = 0; m < self->count; m++) {
    modes[m] = (gkl_node){.log_density = integrals[m].log_mass, .weight = 1};
    room += integrals[m].count;
  }
  gkl_gp_mixture mixture = {.nodes = gkl_alloc(context, room, sizeof(gkl_gp_node)),
                            .log_evidence = gkl_weigh_nodes(self->count, modes),
                            .converged = true};
  node_fit *fits = gkl_alloc(context, room, sizeof *fits);
  double *masses = gkl_doubles(context, self->count, 1), total = 0;
  for (size_t m = 0; m < self->count; m++) {
    masses[m] = modes[m].weight;
    if (!integrals[m].converged && masses[m] > LEAST_MODE) mixture.converged = false;
    for (size_t n = 0; n < integrals[m].count; n++) {
      const node_fit *fit = integrals[m].nodes[n].fit;
      const double weight = masses[m] * integrals[m].nodes[n].weight;
      if (!fit || weight < LEAST_NODE) continue;
      fits[mixture.count] = *fit;
      mixture.nodes[mixture.count] = fit->node;
      total += mixture.nodes[mixture.count++].weight = weight;
    }
  }
  if (mixture.count == 0)
    gkl_fail(context, GKL_NUMERIC, "method",
             "No node of the hyperparameters could be fitted. Use `method` = \"kl\".");
  for (size_t n = 0; n < mixture.count; n++)
    mixture.edf += (mixture.nodes[n].weight /= total) * fits[n].edf;
  if (self->process->has_priors) find_marginals(self, integrals, masses, fits, &mixture);
  return mixture;
}

/* A climb that ended within one sd of an earlier one found the same mode. */
static void add_peak(mixing *self, const gkl_mode *mode) {
  if (!mode->converged) return;
  for (size_t m = 0; m < self->count; m++)
    if (gkl_peak_distance(&self->peaks[m], mode->theta) < 1) return;
  const gkl_peak peak = gkl_new_peak(self->process, mode);
  if (peak.log_mass > self->peaks->log_mass + log(LEAST_MODE)) self->peaks[self->count++] = peak;
}

/* Returns whether the fit converged. */
static bool move_to(gkl_process *process, const gkl_mode *mode) {
  process->is_fitted = false;
  if (!isfinite(gkl_process_try(process, mode->theta, process->control.method, NODE_TOLERANCE)))
    return false;
  double *room = gkl_doubles(process->context, process->count, process->count + 1);
  gkl_process_gradient(process, room, room + process->count);
  return true;
}

/* `first` is the first peak, with its choice of what to integrate. */
static void integrate_peaks(mixing *self, gkl_peak first, gkl_integral *integrals) {
  integrals[0] = sample_peaks(self);
  if (integrals->count > 0) return;
  self->peaks[0] = first;
  for (size_t m = 0; m < self->count; m++) {
    self->peak = &self->peaks[m];
    if (!move_to(self->process, self->peak->mode) && m > 0) {
      self->count = m;
      return;
    }
    if (m > 0) gkl_choose_integrated(self->process, self->peak);
    integrals[m] = integrate_peak(self);
  }
}

gkl_gp_mixture gkl_mix_process(gkl_process *process, size_t count, const gkl_mode *modes) {
  gkl_peak *peaks = gkl_alloc(process->context, count, sizeof *peaks);
  gkl_integral *integrals = gkl_alloc(process->context, count, sizeof *integrals);
  gkl_peak first = peaks[0] =
      process->has_priors ? gkl_new_peak(process, modes) : (gkl_peak){.mode = modes};
  mixing self = {process, peaks, peaks, 1};
  if (process->has_priors && process->is_fitted && modes->converged) {
    for (size_t m = 1; m < count; m++) add_peak(&self, &modes[m]);
    gkl_choose_integrated(process, &first);
  }
  const size_t mode_count = self.count;
  if (mode_count == 1 && first.integrated == 0) {
    integrals[0] = integrate_peak(&self);
  } else {
    integrate_peaks(&self, first, integrals);
    gkl_process_fit(process, modes->theta, process->control);
  }
  gkl_gp_mixture mixture = gather(&self, integrals);
  mixture.mode_count = mode_count;
  return mixture;
}
