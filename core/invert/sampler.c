/* A class is sampled in two stages. First the proposal follows prior * p^power as the power rises
 * from 0 to 1, and gains components for any peaks that rows of data reveal. Then it is held fixed,
 * and only those later rows enter the estimates. */
#include "invert/sampler.h"
#include "base/simd.h"
#include "invert/starts.h"
#include "linalg/blas.h"

#include <float.h>
#include <gsl/gsl_roots.h>

enum { PRIOR_ROWS = 500000 };
enum { LEAST_REPLICATES = 16, TALLY_ROWS = 4 * GKL_REPLICATE, MOST_WAITS = 3, SEARCH_BATCHES = 12 };
static const size_t PRIOR_ALONE = SIZE_MAX; /* the class whose probability is 1 everywhere */
/* Round choices, which change the Monte Carlo error and not what is estimated. */
static const double PRIOR_SHARE = 0.0625; /* of every batch, to find what the proposal misses */
static const double ADAPTING_SHARE = 0.6; /* of the budget, at most */
static const double ESS_KEPT = 0.2;       /* by each rise of the power */
static const double MOST_KEPT = 0.7;      /* of the effective rows, so that tempering moves on */
static const double GOOD_SHARE = 0.5, USEFUL_GAIN = 1.2; /* of effective rows, to stop adapting */
static const double LEAST_INSIDE = 0.02;   /* of a correlated prior, for it to be drawn uncut */
static const double SEARCHING_SHARE = 0.8; /* of the budget, for adapting and searching together */
static const double LEAST_SHARE = 0.02;    /* of the proposal, for what a search finds */
/* Weights, as multiples of their mean. A peak whose weights are below MISSED gets a draw among the
 * fewest that are ever tallied, 65,536, if it holds 0.3% of the class. */
static const double MISSED = 200, COVERED = 10;

struct gkl_sampler {
  gkl_context *context;
  const gkl_region *region;
  gkl_classifier *classifier;
  const uint16_t *net;
  gkl_component prior;
  double log_prior_mass; /* if the features are independent */
  gkl_copulas search, fitted;
  gkl_scored_points probe, batch;
  double *probe_logs; /* a column for each class */
  size_t start_batches;
  gkl_scored_points *starts;
  double *start_logs; /* the same for each batch of starts in turn */

  /* The class in hand. */
  size_t class_index, used;
  gkl_copulas proposal;
  const gkl_scored_points *latest;
  const double *log_p;
  double *batch_logs, *weights;
  /* During a search, the target is only the mass that this proposal leaves out. */
  const gkl_copulas *covering;
  double log_mass; /* of the class, as far as it is known */
};

static bool is_normal(const gkl_axis *axis) {
  return axis->kind == GKL_PRIOR_NORMAL && axis->rate > 0;
}

/* The prior itself; and the first proposal, which adds the whole box, however unlikely its corners.
 */
static void make_search(gkl_sampler *self) {
  const size_t d = self->region->features;
  gkl_component uniform = gkl_new_component(self->context, d);
  self->prior = gkl_new_component(self->context, d);
  bool flat = true;
  double log_inside = 0; /* of the normal features' mass in the box, were they independent */
  for (size_t j = 0; j < d; j++) {
    gkl_axis axis = self->region->axis[j];
    double edges[GKL_AXIS_CELLS + 1], mass[GKL_AXIS_CELLS];
    const double log_mass = gkl_prior_cells(&axis, axis.lower, axis.upper, edges, mass);
    self->log_prior_mass += log_mass;
    if (is_normal(&axis)) log_inside += log_mass + log(axis.rate) - GKL_LOG_SQRT_2PI;
    gkl_set_marginal(&self->prior, j, edges, mass);
    flat = flat && axis.rate == 0;
    axis.rate = 0;
    gkl_prior_cells(&axis, axis.lower, axis.upper, edges, mass);
    gkl_set_marginal(&uniform, j, edges, mass);
  }
  self->prior.correlated = self->region->correlation != NULL;
  if (self->prior.correlated) self->prior.factor = self->region->correlation;
  /* Cutting the marginals would blur the correlations, so do without if the box keeps enough. */
  for (size_t j = 0; self->prior.correlated && log_inside > log(LEAST_INSIDE) && j < d; j++) {
    const gkl_axis *axis = &self->region->axis[j];
    if (is_normal(axis))
      gkl_set_normal_marginal(&self->prior, j, -axis->z0 / axis->rate, 1 / axis->rate);
  }
  self->search = (gkl_copulas){flat ? 1 : 2, {self->prior, uniform}};
  self->search.part[0].searching = true;
  self->search.part[0].share = flat ? 1 : 0.875;
  self->search.part[1].share = 0.125;
  self->prior.share = PRIOR_SHARE;
}

gkl_sampler *gkl_new_sampler(gkl_context *context, const gkl_region *region,
                             gkl_classifier *classifier) {
  const size_t d = region->features;
  const size_t rows = (d <= 25 ? 2 : GKL_MOST_REPLICATES) * (size_t)GKL_REPLICATE;
  const size_t most_rows = rows > TALLY_ROWS ? rows : TALLY_ROWS;
  gkl_sampler *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_sampler){.context = context,
                        .region = region,
                        .classifier = classifier,
                        .net = gkl_new_net(context, d),
                        .probe = gkl_new_batch(context, d, rows),
                        .batch = gkl_new_batch(context, d, most_rows),
                        .batch_logs = gkl_doubles(context, most_rows, 1),
                        .weights = gkl_doubles(context, most_rows, 1)};
  for (size_t m = 0; m < GKL_MOST_FITTED; m++) self->fitted.part[m] = gkl_new_component(context, d);
  make_search(self);
  gkl_draw_batch(context, region, self->net, &self->search, &self->probe);
  const double *scores = gkl_classify(context, classifier, &self->probe);
  self->probe_logs = gkl_doubles(context, rows, classifier->classes);
  gkl_log_scores(classifier, rows * classifier->classes, scores, self->probe_logs);
  return self;
}

size_t gkl_start_from(gkl_sampler *self, size_t rows, const double *x) {
  gkl_context *context = self->context;
  const size_t each = GKL_REPLICATE * self->classifier->classes;
  self->starts = gkl_start_batches(context, self->region, rows, x, &self->start_batches);
  self->start_logs = gkl_doubles(context, each, self->start_batches);
  for (size_t b = 0; b < self->start_batches; b++) {
    const gkl_mark mark = gkl_mark_now(context);
    gkl_complete_batch(context, self->region, &self->search, &self->starts[b]);
    gkl_log_scores(self->classifier, each,
                   gkl_classify(context, self->classifier, &self->starts[b]),
                   self->start_logs + b * each);
    gkl_release(context, mark);
    gkl_progress(context, "Scoring the data: %zu rows", (b + 1) * GKL_REPLICATE);
  }
  return self->start_batches * GKL_REPLICATE;
}

/* The logs of the weights that `proposal` would give these points. They last until the next weigh.
 */
static const double *weights_under(const gkl_sampler *self, const gkl_copulas *proposal,
                                   gkl_scored_points points, const double *log_p) {
  points.log_ratio = self->weights;
  gkl_complete_batch(self->context, self->region, proposal, &points);
  /* The far tails of a correlated prior are never drawn. They count as drawn from the prior. */
  const double *factor = self->region->correlation;
  const double unreached = self->log_prior_mass - log(PRIOR_SHARE) +
                           (factor ? gkl_log_determinant(self->region->features, factor) / 2 : 0);
  for (size_t i = 0; i < points.rows; i++)
    self->weights[i] = log_p[i] + (self->weights[i] > -INFINITY ? self->weights[i] : unreached);
  return self->weights;
}

static void score(gkl_sampler *self) {
  const gkl_mark mark = gkl_mark_now(self->context);
  const size_t rows = self->batch.rows;
  if (self->class_index == PRIOR_ALONE) {
    for (size_t i = 0; i < rows; i++) self->batch_logs[i] = 0;
  } else {
    const double *scores = gkl_classify(self->context, self->classifier, &self->batch);
    gkl_log_scores(self->classifier, rows, scores + self->class_index * rows, self->batch_logs);
  }
  if (self->covering) {
    const double *logs = weights_under(self, self->covering, self->batch, self->batch_logs);
    const double bar = self->log_mass + log(COVERED);
    for (size_t i = 0; i < rows; i++)
      if (logs[i] < bar) self->batch_logs[i] = -INFINITY;
  }
  self->latest = &self->batch;
  self->log_p = self->batch_logs;
  self->used += rows;
  gkl_release(self->context, mark);
  gkl_progress(self->context, "Inverting the classifier: %zu rows scored", self->classifier->rows);
}

static void draw(gkl_sampler *self, size_t rows) {
  self->batch.rows = rows;
  gkl_draw_batch(self->context, self->region, self->net, &self->proposal, &self->batch);
  score(self);
}

/* Sets the weights to (ratio * p^power)^damping, normalised, and returns their effective number. */
static double weigh(const gkl_sampler *self, double power, double damping, double *log_total) {
  const size_t rows = self->latest->rows;
  const double *log_ratio = self->latest->log_ratio, *log_p = self->log_p;
  double *weights = self->weights;
#pragma omp simd
  for (size_t i = 0; i < rows; i++) weights[i] = damping * (log_ratio[i] + power * log_p[i]);
  const double total = gkl_normalise_logs(rows, weights);
  if (log_total) *log_total = total;
  return total > -INFINITY ? 1 / gkl_dot(rows, weights, weights) : 0;
}

typedef struct {
  const gkl_sampler *sampler;
  bool in_power;
  double power, wanted;
} tempering;

static double surplus_rows(double log_tried, void *data) {
  const tempering *self = data;
  const double tried = exp(log_tried);
  return weigh(self->sampler, self->in_power ? tried : self->power, self->in_power ? 1 : tried,
               NULL) -
         self->wanted;
}

static void free_solver(void *solver) { gsl_root_fsolver_free(solver); }

/* Raises the power, or else the damping, from `least` towards 1 for as long as the effective number
 * of rows stays above `wanted`. */
static double raise_until(const gkl_sampler *self, bool in_power, double power, double least,
                          double wanted) {
  gsl_function surplus = {surplus_rows, &(tempering){self, in_power, power, wanted}};
  if (GSL_FN_EVAL(&surplus, 0) >= 0) return 1;
  const gkl_mark mark = gkl_mark_now(self->context);
  gsl_root_fsolver *solver =
      gkl_own(self->context, gsl_root_fsolver_alloc(gsl_root_fsolver_bisection), free_solver);
  double low = log(least);
  /* GSL refuses the bracket if even `least` leaves too few rows. The answer is good to 2%. */
  int status = gsl_root_fsolver_set(solver, &surplus, low, 0);
  while (!status && gsl_root_fsolver_x_upper(solver) - low >= 0.02) {
    status = gsl_root_fsolver_iterate(solver);
    low = gsl_root_fsolver_x_lower(solver);
  }
  gkl_release(self->context, mark);
  return exp(low);
}

static gkl_copulas with_prior(const gkl_sampler *self, gkl_copulas mixture) {
  for (size_t m = 0; m < mixture.count; m++) mixture.part[m].share *= 1 - PRIOR_SHARE;
  mixture.part[mixture.count++] = self->prior;
  return mixture;
}

/* Fits the proposal to the latest batch. Weights that a few rows dominate are damped first, so that
 * it moves towards those rows without collapsing on them. */
static void refit(gkl_sampler *self, double power, double enough) {
  const double least = 1e-12, found = weigh(self, power, least, NULL);
  weigh(self, power, raise_until(self, false, power, least, fmin(enough, MOST_KEPT * found)), NULL);
  gkl_fit_copulas(self->context, self->region, self->latest, self->weights, &self->fitted);
  self->proposal = with_prior(self, self->fitted);
}

/* Adapts, starting from the latest batch, until that stops paying. Returns the share of rows that
 * were effective at the end, which is 0 if no row had any weight. */
static double adapt(gkl_sampler *self, double power, size_t limit) {
  const size_t rows = self->probe.rows;
  const double enough = fmin(10 * (double)self->region->features + 50, (double)rows / 8);
  double efficiency = 0, best = 0;
  for (int waited = 0;; draw(self, rows)) {
    const double before = weigh(self, power, 1, NULL);
    if (before > 0) {
      /* While few rows count, the proposal gets some rounds to catch up with the power. */
      waited = before < 2 * enough && waited < MOST_WAITS ? waited + 1 : 0;
      const double wanted = waited ? 0.95 * before : fmin(MOST_KEPT * before, 2 * enough);
      power = raise_until(self, true, power, power, fmax(wanted, ESS_KEPT * before));
      const double ess = weigh(self, power, 1, NULL);
      efficiency = ess / (double)self->latest->rows;
      refit(self, power, enough);
      if (power == 1 && ess >= enough &&
          (efficiency > GOOD_SHARE || efficiency < USEFUL_GAIN * best))
        break;
      if (power == 1) best = fmax(best, efficiency);
    }
    if (self->used + rows > limit) break;
  }
  return efficiency;
}

/* ---- Searching from rows of data ---- */

static double latest_log_mass(const gkl_sampler *self) {
  double log_total;
  weigh(self, 1, 1, &log_total);
  return log_total - log((double)self->latest->rows);
}

/* The start, of those not yet tried, to which the proposal would give the heaviest weight; or
 * SIZE_MAX if none is MISSED. A row counts as tried once its log probability is NaN. */
static size_t most_missed_start(gkl_sampler *self) {
  const size_t each = GKL_REPLICATE * self->classifier->classes;
  double *log_p = self->start_logs + self->class_index * GKL_REPLICATE;
  double heaviest = self->log_mass + log(MISSED);
  size_t found = SIZE_MAX;
  for (size_t b = 0; b < self->start_batches; b++) {
    const double *logs = weights_under(self, &self->proposal, self->starts[b], log_p + b * each);
    for (size_t i = 0; i < GKL_REPLICATE; i++) {
      if (!(logs[i] > heaviest)) continue;
      heaviest = logs[i];
      found = b * GKL_REPLICATE + i;
    }
  }
  return found;
}

/* Marks a start as tried, and with it every row that repeats it. */
static void mark_tried(gkl_sampler *self, const gkl_scored_points *batch, size_t row) {
  const size_t d = self->region->features, classes = self->classifier->classes;
  for (size_t b = 0; b < self->start_batches; b++)
    for (size_t i = 0; i < GKL_REPLICATE; i++) {
      size_t at = 0;
      while (at < d * GKL_REPLICATE && self->starts[b].t[i + at] == batch->t[row + at])
        at += GKL_REPLICATE;
      if (at == d * GKL_REPLICATE)
        self->start_logs[i + (b * classes + self->class_index) * GKL_REPLICATE] = NAN;
    }
}

/* Fits components to the mass around a start that the proposal leaves out, and returns its log. The
 * first of them has the shapes that show on lines through the start. */
static double search_from(gkl_sampler *self, size_t start, size_t limit) {
  const gkl_mark mark = gkl_mark_now(self->context);
  const gkl_region *region = self->region;
  const gkl_scored_points *starts = &self->starts[start / GKL_REPLICATE];
  const size_t rows = self->batch.rows = self->probe.rows;
  const gkl_copulas covering = self->proposal;
  self->covering = &covering;
  mark_tried(self, starts, start % GKL_REPLICATE);
  gkl_lay_lines(region, starts, start % GKL_REPLICATE, &self->batch);
  gkl_complete_batch(self->context, region, &self->search, &self->batch);
  score(self);
  gkl_add_joint_prior(region, rows, self->batch.t, rows,
                      gkl_doubles(self->context, rows, region->features), self->batch_logs);
  gkl_component first = gkl_new_component(self->context, region->features);
  gkl_follow_lines(region, &self->batch, self->batch_logs, &first);
  first.share = 1;
  first.searching = true;
  self->proposal = (gkl_copulas){1, {first}};
  /* The lines understate an oblique peak, so go on for as long as more of it comes to light. */
  double log_mass = -INFINITY, before;
  do {
    before = log_mass;
    draw(self, rows);
    adapt(self, 1, limit);
    log_mass = latest_log_mass(self);
  } while (log_mass > before + log(USEFUL_GAIN) && self->used + rows <= limit);
  self->covering = NULL;
  gkl_release(self->context, mark);
  return log_mass;
}

/* Moves the fitted components, whose mass is e^log_mass, into the mixture `kept`. */
static void keep_fitted(gkl_sampler *self, double log_mass, gkl_copulas *kept) {
  double shares[2] = {self->log_mass, log_mass};
  self->log_mass = gkl_normalise_logs(2, shares);
  const double share = kept->count ? fmin(1 - LEAST_SHARE, fmax(LEAST_SHARE, shares[1])) : 1;
  for (size_t m = 0; self->fitted.count && m < kept->count; m++) kept->part[m].share *= 1 - share;
  for (size_t m = 0; m < self->fitted.count; m++) {
    self->fitted.part[m].share *= share;
    kept->part[kept->count++] = self->fitted.part[m];
    self->fitted.part[m] = gkl_new_component(self->context, self->region->features);
  }
  self->fitted.count = 0;
  self->proposal = with_prior(self, *kept);
}

/* Extends the proposal until it misses no start. False if `limit` comes first. A proposal that was
 * extended must not be refitted, so `expected` efficiency then becomes next to nothing. */
static bool cover_starts(gkl_sampler *self, size_t limit, double *expected) {
  if (self->class_index == PRIOR_ALONE || self->start_batches == 0) return true;
  gkl_copulas kept = {0};
  self->log_mass = latest_log_mass(self);
  size_t start = most_missed_start(self);
  if (start == SIZE_MAX) return true;
  keep_fitted(self, -INFINITY, &kept);
  for (; start != SIZE_MAX; start = most_missed_start(self)) {
    if (self->used + 2 * self->probe.rows > limit ||
        kept.count + GKL_MOST_FITTED >= GKL_MOST_COMPONENTS)
      break;
    const size_t enough = self->used + SEARCH_BATCHES * self->probe.rows;
    keep_fitted(self, search_from(self, start, enough < limit ? enough : limit), &kept);
  }
  *expected = kept.count ? DBL_MIN : 0;
  return start == SIZE_MAX;
}

/* ---- One class ---- */

bool gkl_sample_class(gkl_sampler *self, size_t class_index, size_t budget, double tolerance,
                      gkl_tally *tally) {
  const size_t limit = (size_t)(ADAPTING_SHARE * (double)budget);
  const size_t search_limit =
      (size_t)fmax(0, fmin(SEARCHING_SHARE * (double)budget, (double)budget - TALLY_ROWS));
  self->class_index = class_index;
  self->used = self->fitted.count = 0;
  self->proposal = self->search;
  if (class_index == PRIOR_ALONE) {
    draw(self, self->probe.rows);
  } else {
    self->latest = &self->probe;
    self->log_p = self->probe_logs + class_index * self->probe.rows;
  }
  gkl_clear_tally(tally);
  /* Rows of data are a better lead than blind draws to a class that the first batch missed. */
  const bool is_blind = self->start_batches && latest_log_mass(self) == -INFINITY;
  double expected = adapt(self, DBL_MIN, is_blind ? limit / 2 : limit);
  bool covered = cover_starts(self, search_limit, &expected);
  while (expected > 0 && self->used + TALLY_ROWS <= budget) {
    draw(self, TALLY_ROWS);
    double log_total;
    const double efficiency = weigh(self, 1, 1, &log_total) / TALLY_ROWS;
    if (efficiency > 0 && efficiency < expected / 4 && self->used < limit) {
      /* Heavy weights have shown mass that the proposal missed. */
      gkl_clear_tally(tally);
      expected = adapt(self, 1, limit);
      covered = cover_starts(self, search_limit, &expected);
      continue;
    }
    gkl_add_to_tally(self->context, self->region, &self->batch, self->weights, log_total, tally);
    if (tally->replicates >= LEAST_REPLICATES && gkl_tally_worst_error(tally) < tolerance) break;
  }
  return covered;
}

gkl_estimate gkl_prior_log_mass(gkl_sampler *self, double tolerance, gkl_tally *scratch) {
  if (!self->region->correlation) return (gkl_estimate){self->log_prior_mass, 0};
  gkl_sample_class(self, PRIOR_ALONE, PRIOR_ROWS, tolerance, scratch);
  return gkl_tally_log_mass(scratch);
}
