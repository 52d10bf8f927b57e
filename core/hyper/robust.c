/* The search is a Student regression of the peak's residuals on an orthonormal basis of the
 * columns, for a sample of the rows, by iterated least squares. It sets out from the peak itself,
 * from the halves of the rows with the least and the most leverage, and from exact fits to a few
 * rows (Rousseeuw and Van Driessen, 2006). A custom family stands in as the Student about each
 * row's own best eta. */
#include "hyper/robust.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_rng.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

/* The sample has this many rows, this many for each column, or one in so many: whichever is most.
 */
enum { LEAST_ROWS = 250, ROWS_PER_COLUMN = 20, ONE_ROW_IN = 100, MOST_COLUMNS = 300 };
/* With 30% of the rows bad, 40 exact fits include a clean one 99.9% of the time for 5 columns, but
 * only 43% for 12. The best are climbed, as many as make CLIMBED_ROWS rows, and at least a few. */
enum { EXACT_FITS = 40, EXACT_FIT_COLUMNS = 12, CLIMBED_ROWS = 1200, FEW_CLIMBS = 5 };
enum { CONCENTRATIONS = 4, MOST_ITERATIONS = 30, MOST_FITS = 3 + EXACT_FITS };
static const double CUSTOM_DF = 3;
/* A mode this many nats below the best may still matter, if it is wider or the prior favours it. */
static const double MARGIN = 15;
static const double SETTLED = 0.1, SAME_MODE = 1.5; /* in sds */
/* Keeps a direction that the chosen rows do not span where the peak has it. */
static const double RIDGE = 1e-9;

typedef struct {
  double *shift; /* from the peak, in the basis */
  double scale, log_likelihood;
} trial;

typedef struct {
  gkl_context *context;
  size_t count, rank, *rows;
  double *basis, *target; /* both times the root of each row's precision and frequency */
  double *frequency, total, df, peak_scale;
  bool is_scale_known;
  double *weights, *square, *scratch, *weighted, *gram; /* `square`: each row's squared residual */
} sample;

/* One row from each stretch, at a place that follows the golden ratio, so no period is favoured. */
static void choose_rows(sample *self, const gkl_block *block) {
  const double rows = (double)block->design.rows;
  const double wanted =
      gkl_max(gkl_max(LEAST_ROWS, ROWS_PER_COLUMN * (double)block->design.cols), rows / ONE_ROW_IN);
  const size_t stretch = (size_t)gkl_max(rows / wanted, 1);
  self->rows = gkl_alloc(self->context, block->design.rows / stretch, sizeof *self->rows);
  for (size_t k = 0; k < block->design.rows / stretch; k++) {
    const size_t i =
        k * stretch + (size_t)(fmod(0.618033988749895 * (double)k, 1) * (double)stretch);
    if (block->frequency && block->frequency[i] == 0) continue;
    if (!block->response.weights || block->response.weights[i] > 0) self->rows[self->count++] = i;
  }
}

/* Returns the rows of the design, or NULL for a custom family that is concave at every row. */
static double *load(sample *self, const gkl_block *block, const double *mean) {
  gkl_context *context = self->context;
  const size_t count = self->count, size = block->design.cols;
  double *x = gkl_zeros(context, count, size), *y = gkl_doubles(context, count, 6);
  double *precision = y + count, *eta = y + 2 * count, *spare = y + 3 * count;
  for (size_t k = 0; k < count; k++) {
    const size_t i = self->rows[k];
    double *row = memset(self->gram, 0, size * sizeof *row);
    gkl_load_rows(&block->design, i, 1, row, 1);
    for (size_t j = 0; j < size; j++) x[k + j * count] = row[j];
    eta[k] = gkl_dot(size, row, mean) + (block->offset ? block->offset[i] : 0);
    y[k] = block->response.y[i];
    precision[k] = block->response.weights ? block->response.weights[i] : 1;
    self->total += self->frequency[k] = block->frequency ? block->frequency[i] : 1;
  }
  if (block->likelihood.calls_host) {
    const gkl_response rows = {count, y, block->response.weights ? precision : NULL, NULL};
    gkl_site_at(&block->likelihood, rows, eta,
                (gkl_site_terms){spare, spare + count, spare + 2 * count});
    const double *curvature = spare + 2 * count;
    if (gsl_stats_min(curvature, 1, count) >= -1e-3 * gsl_stats_max(curvature, 1, count))
      return NULL;
    gkl_site_start(&block->likelihood, rows, spare, spare + count);
    y = spare;
    precision = spare + count;
  }
  for (size_t k = 0; k < count; k++) {
    const double root = sqrt(precision[k] * self->frequency[k]);
    self->target[k] = root * (y[k] - eta[k]);
    for (size_t j = 0; j < size; j++) x[k + j * count] *= root;
  }
  return x;
}

static void find_basis(sample *self, const double *x, size_t size) {
  const size_t count = self->count;
  double *gram = self->gram, *length = gkl_doubles(self->context, size, 1);
  size_t *order = gkl_alloc(self->context, size, sizeof *order);
  gkl_syrk('T', size, count, 1, x, count, 0, gram, size);
  for (size_t j = 0; j < size; j++) length[j] = gkl_max(sqrt(gram[j + j * size]), 1e-150);
  for (size_t j = 0; j < size; j++)
    for (size_t i = j; i < size; i++) gram[i + j * size] /= length[i] * length[j];
  self->rank = gkl_pivoted_cholesky(self->context, size, gram, 1e-13, order);
  for (size_t j = 0; j < self->rank; j++)
    for (size_t k = 0; k < count; k++)
      self->basis[k + j * count] = x[k + order[j] * count] / length[order[j]];
  if (self->rank > 0) gkl_trsm('R', 'T', count, self->rank, gram, size, self->basis, count);
}

/* Least squares under `weights`. Leaves the Cholesky factor in `gram`. */
static void solve(const sample *self, double *shift) {
  const size_t count = self->count, rank = self->rank;
  size_t used = 0;
  for (size_t k = 0; k < count; k++) {
    if (self->weights[k] == 0) continue;
    const double root = sqrt(self->weights[k]);
    for (size_t j = 0; j < rank; j++)
      self->weighted[j + used * rank] = root * self->basis[k + j * count];
    self->scratch[used++] = root * self->target[k];
  }
  gkl_syrk('N', rank, used, 1, self->weighted, rank, 0, self->gram, rank);
  for (size_t j = 0; j < rank; j++) self->gram[j + j * rank] += RIDGE;
  gkl_gemv('N', rank, used, 1, self->weighted, rank, self->scratch, 0, shift);
  if (!gkl_cholesky(rank, self->gram))
    memset(shift, 0, rank * sizeof *shift);
  else
    gkl_solve_lanes(rank, 1, self->gram, shift);
}

static void find_residuals(const sample *self, const double *shift) {
  double *square = memcpy(self->square, self->target, self->count * sizeof *square);
  gkl_gemv('N', self->count, self->rank, -1, self->basis, self->count, shift, 1, square);
  for (size_t k = 0; k < self->count; k++) square[k] *= square[k] / self->frequency[k];
}

/* A quantile of `square`, leaving out as many of the least as a fit can make 0. */
static double quantile(const sample *self, double probability) {
  const size_t place = self->rank + (size_t)(probability * (double)(self->count - self->rank));
  memcpy(self->scratch, self->square, self->count * sizeof *self->scratch);
  return gsl_stats_select(self->scratch, 1, self->count, place);
}

/* Rounding must not decide between rows that are equal. */
static void keep_half(const sample *self, bool lower) {
  const double limit = quantile(self, 0.5);
  for (size_t k = 0; k < self->count; k++)
    self->weights[k] =
        lower ? self->square[k] <= limit * (1 + 1e-6) : self->square[k] >= limit * (1 - 1e-6);
}

static void set_scale(const sample *self, trial *at, double variance) {
  at->scale =
      self->is_scale_known ? self->peak_scale : gkl_max(sqrt(variance), 1e-8 * self->peak_scale);
}

/* From the residuals. The coefficients' volume is scale^rank. */
static void score(const sample *self, trial *at) {
  const double unit = 1 / (self->df * at->scale * at->scale);
  double sum = 0;
  for (size_t k = 0; k < self->count; k++)
    sum += self->frequency[k] * log1p(unit * self->square[k]);
  at->log_likelihood =
      -0.5 * (self->df + 1) * sum - (self->total - (double)self->rank) * log(at->scale);
}

/* The fit to the rows that `weights` picks. A mode may fit fewer than half of the rows, so its
 * scale comes from the lower quartile of the squares, which is 0.1 for a normal. */
static trial fit_chosen(const sample *self) {
  trial at = {.shift = gkl_doubles(self->context, self->rank, 1)};
  solve(self, at.shift);
  find_residuals(self, at.shift);
  at.scale = sqrt(quantile(self, 0.25) / 0.1);
  return at;
}

/* Each row's leverage, under the rows that `weights` picks. */
static void find_leverages(const sample *self) {
  const size_t count = self->count, rank = self->rank;
  solve(self, self->square);
  memcpy(self->weighted, self->basis, count * rank * sizeof *self->weighted);
  gkl_trsm('R', 'T', count, rank, self->gram, rank, self->weighted, count);
  memset(self->square, 0, count * sizeof *self->square);
  for (size_t j = 0; j < rank; j++)
    for (size_t k = 0; k < count; k++)
      self->square[k] += gsl_pow_2(self->weighted[k + j * count]) / self->frequency[k];
}

/* Bad rows mask each other, so the half is chosen again under itself. Among many columns a tight
 * cluster has the least leverage, wherever it is, so the other half is tried too. */
static trial fit_by_leverage(const sample *self, bool lower) {
  for (size_t k = 0; k < self->count; k++) self->weights[k] = 1;
  for (int round = 0; round < (lower ? CONCENTRATIONS : 1); round++) {
    find_leverages(self);
    keep_half(self, lower);
  }
  return fit_chosen(self);
}

static void free_generator(void *generator) { gsl_rng_free(generator); }

/* Writes the best of the exact fits. Their rows come from a generator with a fixed seed. */
static size_t fit_exactly(const sample *self, trial *best) {
  gsl_rng *generator = gkl_own(self->context, gsl_rng_alloc(gsl_rng_taus2), free_generator);
  gsl_rng_set(generator, 1);
  trial all[EXACT_FITS];
  double scales[EXACT_FITS];
  for (size_t f = 0; f < EXACT_FITS; f++) {
    memset(self->weights, 0, self->count * sizeof *self->weights);
    for (size_t chosen = 0; chosen < self->rank;) {
      const size_t k = gsl_rng_uniform_int(generator, self->count);
      chosen += self->weights[k] == 0;
      self->weights[k] = 1;
    }
    all[f] = fit_chosen(self);
    scales[f] = all[f].scale;
  }
  const size_t count =
      (size_t)gkl_max(FEW_CLIMBS, gkl_min(CLIMBED_ROWS / (double)self->count, EXACT_FITS));
  size_t order[EXACT_FITS];
  gsl_sort_smallest_index(order, count, scales, 1, EXACT_FITS);
  for (size_t f = 0; f < count; f++) best[f] = all[order[f]];
  return count;
}

static double squared_gap(const sample *self, const trial *a, const double *shift) {
  double sum = 0;
  for (size_t j = 0; j < self->rank; j++) sum += gsl_pow_2(a->shift[j] - shift[j]);
  return sum / (a->scale * a->scale);
}

/* Sets the weights of iterated least squares from the residuals, and returns the next variance. */
static double reweigh(const sample *self, const trial *at) {
  double squares = 0, total = 0;
  for (size_t k = 0; k < self->count; k++) {
    self->weights[k] = (self->df + 1) / (self->df + self->square[k] / (at->scale * at->scale));
    squares += self->frequency[k] * self->weights[k] * self->square[k];
    total += self->frequency[k] * self->weights[k];
  }
  return squares / (total * gkl_max(1 - (double)self->rank / self->total, 0.5));
}

/* Returns whether it came to a mode that is not among those found. */
static bool settle(const sample *self, trial *at, const trial *found, size_t found_count) {
  double *last = gkl_doubles(self->context, self->rank, 1);
  set_scale(self, at, at->scale * at->scale);
  find_residuals(self, at->shift);
  for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
    const double last_scale = at->scale;
    memcpy(last, at->shift, self->rank * sizeof *last);
    set_scale(self, at, reweigh(self, at));
    solve(self, at->shift);
    for (size_t f = 0; f < found_count; f++)
      if (squared_gap(self, &found[f], at->shift) < SAME_MODE * SAME_MODE) return false;
    find_residuals(self, at->shift);
    if (squared_gap(self, at, last) + self->total * gsl_pow_2(at->scale / last_scale - 1) <
        SETTLED * SETTLED)
      break;
  }
  score(self, at);
  return isfinite(at->log_likelihood);
}

/* The sample's rows stand for all, and the others keep just enough weight to span the columns. */
static gkl_start start_at(const sample *self, const gkl_model *model, const gkl_block *block,
                          const trial *at, double t) {
  double *weights = gkl_doubles(self->context, model->site_count, 1);
  for (size_t i = 0; i < model->site_count; i++) weights[i] = 1;
  for (size_t i = 0; i < block->design.rows; i++) weights[block->first_site + i] = RIDGE;
  find_residuals(self, at->shift);
  reweigh(self, at);
  const double copies = gkl_observations(block) / self->total;
  for (size_t k = 0; k < self->count; k++)
    weights[block->first_site + self->rows[k]] = copies * self->weights[k];
  return (gkl_start){block->spread ? gkl_max(log(at->scale), block->spread->least + 1) : t,
                     weights};
}

static bool prepare(sample *self, const gkl_block *block, const gkl_joint_peak *peak) {
  const size_t size = block->design.cols;
  choose_rows(self, block);
  if (self->count <= size) return false;
  double **const vectors[] = {&self->target, &self->frequency, &self->weights, &self->square,
                              &self->scratch};
  for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
    *vectors[k] = gkl_doubles(self->context, self->count, 1);
  self->gram = gkl_doubles(self->context, size, size);
  self->weighted = load(self, block, peak->fit->mean);
  if (!self->weighted) return false;
  self->basis = gkl_doubles(self->context, self->count, size);
  find_basis(self, self->weighted, size);
  const bool is_custom = block->likelihood.calls_host;
  self->df = is_custom ? CUSTOM_DF : block->likelihood.shape;
  self->is_scale_known = !is_custom && !block->spread;
  self->peak_scale = block->spread ? exp(peak->t) : is_custom ? 1 : block->likelihood.aux;
  return self->rank > 0;
}

size_t gkl_robust_starts(gkl_context *context, const gkl_model *model, const gkl_block *block,
                         const gkl_joint_peak *peak, gkl_start *starts) {
  if (block->is_prior || block->likelihood.log_concave || block->remote ||
      model->size > MOST_COLUMNS)
    return 0;
  if (!block->likelihood.calls_host && !block->likelihood.scales.in_units_of_y) return 0;
  sample self = {.context = context};
  if (!prepare(&self, block, peak)) return 0;
  trial fits[MOST_FITS] = {{gkl_zeros(context, self.rank, 1), self.peak_scale, 0},
                           fit_by_leverage(&self, true)};
  fits[2] = fit_by_leverage(&self, false);
  const size_t count = 3 + (self.rank <= EXACT_FIT_COLUMNS ? fit_exactly(&self, fits + 3) : 0);
  size_t found = 0;
  for (size_t f = 0; f < count; f++)
    if (settle(&self, &fits[f], fits, found)) fits[found++] = fits[f];
  double heights[MOST_FITS];
  size_t order[MOST_FITS], written = 0;
  for (size_t f = 0; f < found; f++) heights[f] = fits[f].log_likelihood;
  if (found > 0) gsl_sort_largest_index(order, found, heights, 1, found);
  /* A sample's own error is a chi-square on `rank` degrees of freedom, times about 1.5. */
  const bool is_whole = self.total > 0.999 * gkl_observations(block);
  const double near = is_whole ? SAME_MODE * SAME_MODE : 3 * (double)self.rank + 20;
  const double *origin = gkl_zeros(context, self.rank, 1);
  for (size_t f = 0; f < found && written < GKL_MOST_ROBUST_STARTS; f++) {
    const trial *at = &fits[order[f]];
    if (at->log_likelihood > heights[order[0]] - MARGIN && squared_gap(&self, at, origin) > near)
      starts[written++] = start_at(&self, model, block, at, peak->t);
  }
  return written;
}
