#include "hyper/modes.h"
#include "base/simd.h"
#include "hyper/conflict.h"
#include "hyper/flips.h"
#include "hyper/robust.h"

#include <stdlib.h>
#include <string.h>

/* A mode matters if its share of the mass, or of the variance in some direction, is above 0.1%. No
 * node of a mode lighter than 1e-8 would be kept. */
static const double LEAST_LOG_SHARE = -7, NEGLIGIBLE_LOG_SHARE = -18;
/* In sds: two peaks this near are one. Fits to many rows are each rough by up to 0.7. */
static const double SAME_PEAK = 1, SAME_ROUGH_PEAK = 2, SAME_T = 0.03;
/* The weight that takes a site out of a start; and that of a prior which the rows cannot replace.
 */
static const double NO_WEIGHT = 1e-8, LITTLE_WEIGHT = 1e-4;
/* The log sd of 8 or more normal rows is negligible this many sds from its mode. */
static const double SHELF_SDS = 8;
/* Flips are tried until they have cost about this many multiplications in each iteration. */
static const double FLIP_BUDGET = 2e7;
enum { FEWEST_FLIPS = 3 };

typedef struct {
  gkl_fitter fitter; /* by KL in place of EP, which may fail, or change its fraction */
  gkl_context *context;
  const gkl_model *model;
  gkl_joint_peak *peaks; /* the first is that of the usual start */
  size_t count;
  gkl_start start;
  double highest;
  gkl_conflict conflict;
  bool has_failed;
} search;

static bool is_known(const search *self, const gkl_joint_peak *peak) {
  const double sds = self->fitter.form->can_thin ? SAME_ROUGH_PEAK : SAME_PEAK;
  for (const gkl_joint_peak *other = self->peaks; other < self->peaks + self->count; other++)
    if (fabs(peak->t - other->t) < SAME_T + sds * gkl_min(gkl_peak_sd(peak), gkl_peak_sd(other)) &&
        gkl_are_within(self->context, peak->fit, other->fit, sds))
      return true;
  return false;
}

static void climb(gkl_context *context, void *data) {
  search *self = data;
  gkl_joint_peak peak = gkl_climb_to_peak(&self->fitter, self->start);
  gkl_node node = {.theta = self->model->hyper_count ? gkl_copy(context, &peak.t, 1) : NULL};
  gkl_fit_node(&self->fitter, &node, 0);
  peak.fit = node.fit;
  peak.log_mass = node.log_density + (node.theta ? GKL_LOG_SQRT_2PI + log(gkl_peak_sd(&peak)) : 0);
  const double least = self->highest + (node.converged ? NEGLIGIBLE_LOG_SHARE : 1);
  if (!(peak.log_mass > least) || is_known(self, &peak)) return;
  self->peaks[self->count++] = peak;
  self->highest = gkl_max(self->highest, peak.log_mass);
}

/* A start far from the data may be beyond double precision, which ends the search but not the fit.
 */
static void attempt(search *self, void (*body)(gkl_context *context, void *data)) {
  if (self->has_failed || self->count == GKL_MOST_PEAKS) return;
  const gkl_status status = gkl_guard(self->context, body, self);
  if (status == GKL_NUMERIC ||
      (status == GKL_IMPROPER && strcmp(gkl_error(self->context)->topic, "prior") == 0))
    self->has_failed = true;
  else
    gkl_pass_on(self->context, status);
}

static void try_start(search *self, double t, const double *weights) {
  self->start = (gkl_start){t, weights};
  attempt(self, climb);
}

/* Without the sites of the prior, or those of the data, that are not log-concave. */
static void try_without(search *self, bool is_prior, double weight, double t) {
  const gkl_model *model = self->model;
  double *weights = gkl_doubles(self->context, model->site_count, 1);
  bool has_any = false;
  for (const gkl_block *block = model->blocks; block < model->blocks + model->block_count;
       block++) {
    const bool goes = block->is_prior == is_prior && !block->likelihood.log_concave;
    has_any = has_any || (goes && !block->remote);
    for (size_t i = 0; i < block->design.rows; i++)
      weights[block->first_site + i] = goes ? weight : 1;
  }
  if (has_any) try_start(self, t, weights);
}

static void scan(gkl_context *context, void *data) {
  search *self = data;
  double starts[GKL_MOST_SCANNED];
  const size_t count = gkl_scan_spread(&self->fitter, self->conflict, self->peaks->t, starts);
  for (size_t k = 0; k < count; k++) try_start(self, starts[k], NULL);
  (void)context;
}

/* Best first, from every peak that is found. */
static void try_flips(search *self) {
  const gkl_model *model = self->model;
  double rows = (double)model->site_count;
  if (model->blocks->remote) rows += model->blocks->remote->count;
  const double affordable = FLIP_BUDGET / (rows * (double)model->size * (double)model->size);
  gkl_flips *flips = gkl_new_flips(self->context, model, self->fitter.control.method);
  size_t seen = 0;
  for (int tries = 0; tries < gkl_max(FEWEST_FLIPS, gkl_min(affordable, GKL_MOST_PEAKS)); tries++) {
    for (; seen < self->count; seen++) gkl_propose_flips(flips, &self->peaks[seen]);
    const gkl_start start = gkl_next_flip(flips, self->highest + LEAST_LOG_SHARE - 2);
    if (!start.weights) return;
    try_start(self, start.t, start.weights);
  }
}

static int compare_masses(const void *left, const void *right) {
  const double a = ((const gkl_joint_peak *)left)->log_mass,
               b = ((const gkl_joint_peak *)right)->log_mass;
  return (a < b) - (a > b);
}

static void keep_weighty(search *self) {
  gkl_joint_peak *peaks = self->peaks;
  qsort(peaks, self->count, sizeof *peaks, compare_masses);
  /* A structure understates each mode's volume by many nats, and unequally. */
  if (!peaks->fit->factor->has_exact_variances && !gkl_is_log_concave(self->model)) self->count = 1;
  size_t kept = 1;
  for (size_t k = 1; k < self->count; k++) {
    const double log_share = peaks[k].log_mass - peaks->log_mass;
    const double distance = gkl_squared_distance(self->context, peaks->fit, peaks[k].fit->mean);
    if (log_share > NEGLIGIBLE_LOG_SHARE && log_share + log1p(distance) > LEAST_LOG_SHARE)
      peaks[kept++] = peaks[k];
  }
  self->count = kept;
}

/* A mode that has only just vanished leaves a shelf, which the line's long steps cross too fast. */
static bool has_shelf(const search *self, const gkl_joint_peak *first,
                      const gkl_integral *integral) {
  const gkl_node *nodes = integral->nodes;
  if (integral->count <= 3 || !(self->conflict.may_fall || self->conflict.may_rise)) return false;
  if (gkl_observations(gkl_spread_block(self->model)) < 2 * (double)self->model->size) return false;
  const double reach =
      gkl_max(first->t - *nodes[1].theta, *nodes[integral->count - 2].theta - first->t);
  return reach > SHELF_SDS * gkl_peak_sd(first);
}

gkl_peaks gkl_find_peaks(gkl_fitter *fitter, gkl_joint_peak first, const gkl_integral *integral) {
  gkl_context *context = fitter->form->context;
  const gkl_model *model = fitter->form->model;
  const bool is_concave = gkl_is_log_concave(model), has_spread = model->hyper_count > 0;
  if (is_concave && !has_spread) return (gkl_peaks){0};
  const gkl_node *nearest = integral->nodes;
  for (const gkl_node *node = nearest; has_spread && node < integral->nodes + integral->count;
       node++)
    if (fabs(*node->theta - first.t) < fabs(*nearest->theta - first.t)) nearest = node;
  first.fit = nearest->fit;
  first.log_mass = integral->log_mass;
  search self = {*fitter,
                 context,
                 model,
                 gkl_alloc(context, GKL_MOST_PEAKS, sizeof first),
                 1,
                 .highest = first.log_mass,
                 .conflict = gkl_judge_conflict(context, model, &first)};
  *self.peaks = first;
  if (fitter->control.method == GKL_METHOD_EP) self.fitter.control.method = GKL_METHOD_KL;
  if (fitter->control.method == GKL_METHOD_EP && !is_concave) {
    /* EP's evidence can be far above KL's bound, so all are weighed by the bound. */
    self.count = 0;
    self.highest = -INFINITY;
    try_start(&self, first.start.t, NULL);
    if (self.count == 0) return (gkl_peaks){0};
  }
  const gkl_node_fit *usual = self.peaks->fit;

  for (size_t b = 0; b < model->block_count; b++) {
    gkl_start starts[GKL_MOST_ROBUST_STARTS];
    const size_t count = gkl_robust_starts(context, model, &model->blocks[b], &first, starts);
    for (size_t k = 0; k < count; k++) try_start(&self, starts[k].t, starts[k].weights);
  }
  if (self.conflict.is_strained) try_without(&self, false, NO_WEIGHT, first.t);
  if (self.conflict.may_be_trapped) {
    const bool has_rows = gkl_observations(model->blocks) >= 2 * (double)model->size;
    try_without(&self, true, has_rows ? NO_WEIGHT : LITTLE_WEIGHT, first.t);
  }
  if (has_spread) attempt(&self, scan);
  if (has_spread && model->hyper->prior.location > exp(model->hyper->least + 1)) {
    try_start(&self, log(model->hyper->prior.location), NULL);
    /* The usual start may itself have been caught by that peak. */
    if (fabs(first.t - log(model->hyper->prior.location)) < 3 * gkl_peak_sd(&first))
      for (int side = -1; side <= 1; side += 2) try_start(&self, first.t + side, NULL);
  }
  if (self.conflict.may_be_trapped) try_flips(&self);

  keep_weighty(&self);
  const bool is_drawn_out = has_spread && has_shelf(&self, &first, integral);
  const bool stands = self.count == 1 && self.peaks->fit == usual && !is_drawn_out;
  return (gkl_peaks){stands ? 0 : self.count, self.peaks, is_drawn_out};
}
