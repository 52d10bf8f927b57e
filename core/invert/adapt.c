/* Fitting the proposal to weighted points. Planes cut the cloud for as long as two normals describe
 * a piece better than one; each piece then becomes a component. */
#include "base/simd.h"
#include "invert/proposal.h"
#include "linalg/blas.h"
#include "linalg/covariance.h"

#include <string.h>

enum { FEW_FEATURES = 6, CUT_BINS = 32, MOST_BLURS = 32 };
enum { SHAPE_BINS = 64, CELLS_PER_BIN = GKL_AXIS_CELLS / SHAPE_BINS };
/* These are round choices. They shape only the proposal, so they change the Monte Carlo error,
 * which is reported, and not what is estimated. */
static const double WINDOW = 8;        /* a component's reach from its mean, in sds */
static const double LEAST_GAIN = 0.03; /* nats per point, for a cut to be worth its cost */
static const double EVEN_SHARE = 0.2;  /* is dealt out equally, so that small modes survive */
static const double FEW_POINTS = 8;    /* effective ones, below which a component keeps searching */
static const double LEAST_SIDE = 1e-4; /* of a piece's mass, on each side of a cut */
static const double LEAST_VARIANCE = 1e-3; /* added to each side's, so that no gain is infinite */

typedef struct {
  gkl_context *context;
  const gkl_region *region;
  const gkl_scored_points *batch;
  gkl_copulas *proposal;
} adaptation;

typedef struct {
  const double *weights; /* 0 for the rows outside the piece */
  double mass, ess, *mean, *cov;
} piece;

static piece measure(const adaptation *job, const double *weights) {
  const size_t d = job->region->features, rows = job->batch->rows;
  piece part = {.weights = weights,
                .mean = gkl_doubles(job->context, d, 1),
                .cov = gkl_doubles(job->context, d, d)};
  double mass = 0;
#pragma omp simd reduction(+ : mass)
  for (size_t i = 0; i < rows; i++) mass += weights[i];
  part.mass = mass;
  if (mass > 0)
    part.ess = gkl_weighted_moments(job->context, rows, d, job->batch->t, rows, weights, part.mean,
                                    part.cov);
  return part;
}

static void fill_correlation(size_t d, const double *cov, double *correlation) {
  for (size_t j = 0; j < d; j++)
    for (size_t i = 0; i < d; i++)
      correlation[i + j * d] = cov[i + j * d] / (sqrt(cov[i + i * d]) * sqrt(cov[j + j * d]));
}

/* Half the log determinant of a piece's covariance, which borrows from `outer` if its points are
 * few. NaN if it is singular. */
static double log_volume(const adaptation *job, const piece *part, const piece *outer) {
  const size_t d = job->region->features;
  double *cov = gkl_copy(job->context, part->cov, d * d);
  gkl_axpy(d * d, fmin(1, (double)d / (part->ess * part->ess)), outer->cov, cov);
  return gkl_cholesky(d, cov) ? gkl_log_determinant(d, cov) / 2 : NAN;
}

/* ---- One component ---- */

/* Effective numbers of points in each bin. */
typedef struct {
  double seen[SHAPE_BINS], expected[SHAPE_BINS];
} counts;

static void blur(double *bins) {
  double left = bins[0];
  for (size_t b = 0; b < SHAPE_BINS; b++) {
    const double own = bins[b];
    bins[b] = (left + 2 * own + bins[b + 1 < SHAPE_BINS ? b + 1 : b]) / 4;
    left = own;
  }
}

/* Mallows's Cp for scaling the expected counts by the ratio of the blurred ones. */
static double correction_risk(const counts *raw, const counts *blurred, double leverage) {
  double risk = 0;
  for (size_t b = 0; b < SHAPE_BINS; b++) {
    const double ratio = leverage > 0 ? (blurred->seen[b] + 1) / (blurred->expected[b] + 1) : 1;
    const double fitted = raw->expected[b] * ratio, level = (raw->seen[b] + fitted) / 2;
    risk += (pow(raw->seen[b] - fitted, 2) + 3 * leverage * level) / (level + 1);
  }
  return risk;
}

/* Moves the cells' shares to the points' histogram, blurred as much as predicts it best. */
static void follow_histogram(const piece *part, size_t rows, const double *t, double from,
                             double to, double *mass) {
  counts raw = {{0}, {0}}, best;
  const double per_unit = SHAPE_BINS / (to - from), per_weight = part->ess / part->mass;
  for (size_t i = 0; i < rows; i++)
    raw.seen[(int)gkl_min(SHAPE_BINS - 1, gkl_max(0, (t[i] - from) * per_unit))] +=
        part->weights[i] * per_weight;
  for (size_t k = 0; k < GKL_AXIS_CELLS; k++)
    raw.expected[k / CELLS_PER_BIN] += mass[k] * part->ess;

  const double untouched = correction_risk(&raw, &raw, 0);
  double least = untouched, leverage = 1, total = 0;
  counts blurred = raw;
  for (int passes = 1; passes <= MOST_BLURS; passes++) {
    const double risk = correction_risk(&raw, &blurred, leverage);
    if (risk < least) best = blurred;
    least = fmin(least, risk);
    blur(blurred.seen);
    blur(blurred.expected);
    leverage *= 1 - 0.5 / passes; /* the middle weight of the binomial kernel */
  }
  if (least == untouched) return;
  for (size_t k = 0; k < GKL_AXIS_CELLS; k++) {
    /* Counts far above those expected are added, as no ratio can raise an empty tail. */
    const double seen = best.seen[k / CELLS_PER_BIN], expected = best.expected[k / CELLS_PER_BIN];
    const double surplus = fmax(0, seen - 2 * expected - 2);
    mass[k] *= 0.02 + (seen - surplus + 1) / (expected + 1);
    total += mass[k] += surplus / (part->ess * CELLS_PER_BIN);
  }
  for (size_t k = 0; k < GKL_AXIS_CELLS; k++) mass[k] /= total;
}

/* The normal, cut to the box, that has the piece's mean and variance; then the histogram's say. */
static void fit_marginal(const adaptation *job, const piece *part, double outer_variance, size_t j,
                         gkl_component *component) {
  static const double level[GKL_AXIS_CELLS] = {0};
  const gkl_axis *axis = &job->region->axis[j];
  const size_t d = job->region->features, rows = job->batch->rows;
  /* A few points understate the spread, and one point has none. */
  const double variance =
      part->cov[j + j * d] * (1 + 2 / part->ess) + outer_variance * exp(-fmin(part->ess, 60)) / 2;
  double sd = fmin(fmax(sqrt(variance), 1e-13 * fabs(part->mean[j]) + 1e-100),
                   0.4 * (axis->upper - axis->lower));
  const double mean = fmin(axis->upper - sd / 2, fmax(axis->lower + sd / 2, part->mean[j]));
  sd = fmin(sd, 0.9 * sqrt((mean - axis->lower) * (axis->upper - mean)));
  const double from = fmax(axis->lower, mean - WINDOW * sd);
  const double to = fmin(axis->upper, mean + WINDOW * sd);
  double z[GKL_AXIS_CELLS], mass[GKL_AXIS_CELLS], edges[GKL_AXIS_CELLS + 1];
  gkl_midpoints((from - mean) / sd, (to - mean) / sd, GKL_AXIS_CELLS, z);
  gkl_match_tilt(z, level, (gkl_tilt){0, 1}, mass);
  follow_histogram(part, rows, job->batch->t + j * rows, from, to, mass);
  gkl_equal_edges(from, to, edges);
  gkl_set_marginal(component, j, edges, mass);
}

/* Factors the covariance of u. The eigenvalues that independent features would give by chance (the
 * Marchenko-Pastur range) become 1. False if that is all of them. */
static bool factor_without_noise(gkl_context *context, size_t d, double ess, double *cov) {
  double *vectors = gkl_copy(context, cov, d * d), *values = gkl_doubles(context, d, 1);
  gkl_eigen(context, d, vectors, values);
  const double noise = sqrt((double)d / ess) + 1 / sqrt(ess);
  bool any = false;
  for (size_t k = 0; k < d; k++) {
    double sd = sqrt(fmax(values[k], 1e-12));
    const bool real = fabs(sd - 1) > noise;
    sd = real ? sd * (1 + noise * noise) : 1;
    any |= real;
    for (size_t j = 0; j < d; j++) vectors[j + k * d] *= sd;
  }
  gkl_syrk('N', d, d, 1, vectors, d, 0, cov, d);
  return any && gkl_cholesky(d, cov);
}

/* Bent marginals blur a thin, oblique ridge. If a plain normal fits the piece better than the
 * copula, whose `factor` is still the covariance of u, it takes the copula's place. */
static void prefer_normal(const adaptation *job, const piece *part, const double *log_jacobian,
                          gkl_component *component) {
  const size_t d = job->region->features;
  double stretch = 0;
  for (size_t i = 0; i < job->batch->rows; i++)
    stretch += log_jacobian[i] > -INFINITY ? part->weights[i] * log_jacobian[i] : 0;
  const piece mapped = {.ess = part->ess, .cov = component->factor};
  const double gain =
      log_volume(job, &mapped, &mapped) - stretch / part->mass - log_volume(job, part, part);
  if (!(gain > LEAST_GAIN)) return;
  for (size_t j = 0; j < d; j++) {
    gkl_set_normal_marginal(component, j, part->mean[j], sqrt(part->cov[j + j * d]));
    component->centre[j] = 0;
  }
  fill_correlation(d, part->cov, component->factor);
}

static void add_component(const adaptation *job, const piece *part, const double *outer_cov) {
  gkl_context *context = job->context;
  const size_t d = job->region->features, rows = job->batch->rows;
  gkl_component *component = &job->proposal->part[job->proposal->count++];
  double *u = gkl_doubles(context, rows, d), *log_jacobian = gkl_zeros(context, rows, 1);
  for (size_t j = 0; j < d; j++) {
    fit_marginal(job, part, outer_cov[j + j * d], j, component);
    gkl_map_back(component, j, rows, job->batch->t + j * rows, u + j * rows, log_jacobian);
  }
  gkl_weighted_moments(context, rows, d, u, rows, part->weights, component->centre,
                       component->factor);
  component->share = part->mass;
  component->searching = part->ess < FEW_POINTS;
  const bool has_cov = part->ess > 2 * (double)d + 10;
  if (has_cov) prefer_normal(job, part, log_jacobian, component);
  component->correlated = has_cov && factor_without_noise(context, d, part->ess, component->factor);
}

/* ---- Cutting ---- */

/* The rows whose (score - mean) / sd is below `at` go to one side. */
typedef struct {
  const double *score;
  double mean, sd, at, gain;
} cut;

/* Kittler and Illingworth's threshold: the one at which two normals fit the scores best. */
static cut best_threshold(const piece *part, size_t rows, const double *score, double mean,
                          double sd) {
  const double width = 0.25, first = -width * CUT_BINS / 2, per_sd = 1 / sd;
  double bins[CUT_BINS][3] = {{0}}, below[3] = {0};
  for (size_t i = 0; i < rows; i++) {
    const double z = (score[i] - mean) * per_sd, weight = part->weights[i];
    double *bin = bins[(int)gkl_min(CUT_BINS - 1, gkl_max(0, (z - first) / width))];
    bin[0] += weight;
    bin[1] += weight * z;
    bin[2] += weight * z * z;
  }
  cut best = {score, mean, sd, 0, -INFINITY};
  for (int b = 0; b < CUT_BINS - 1; b++) {
    for (int power = 0; power < 3; power++) below[power] += bins[b][power] / part->mass;
    if (below[0] < LEAST_SIDE || below[0] > 1 - LEAST_SIDE) continue;
    const double sides[2][3] = {{below[0], below[1], below[2]},
                                {1 - below[0], -below[1], 1 - below[2]}};
    double gain = 0;
    for (int side = 0; side < 2; side++) {
      const double share = sides[side][0], centre = sides[side][1] / share;
      gain +=
          share * (log(share) - log(sides[side][2] / share - centre * centre + LEAST_VARIANCE) / 2);
    }
    if (gain > best.gain) best = (cut){score, mean, sd, first + (b + 1) * width, gain};
  }
  return best;
}

/* A cut through the mean, across the first principal axis of the standardised features. */
static cut principal_cut(const adaptation *job, const piece *part) {
  const size_t d = job->region->features, rows = job->batch->rows;
  double *vectors = gkl_doubles(job->context, d, d), *values = gkl_doubles(job->context, d, 1);
  double *score = gkl_doubles(job->context, rows, 1), *direction = vectors + (d - 1) * d;
  fill_correlation(d, part->cov, vectors);
  gkl_eigen(job->context, d, vectors, values);
  for (size_t j = 0; j < d; j++) direction[j] /= sqrt(part->cov[j + j * d]);
  gkl_gemv('N', rows, d, 1, job->batch->t, rows, direction, 0, score);
  return (cut){score, gkl_dot(d, direction, part->mean), sqrt(values[d - 1]), 0, 0};
}

/* Makes the two sides, and returns the rise in the mean log-likelihood. */
static double try_cut(const adaptation *job, const piece *part, cut plane, piece sides[2]) {
  const size_t rows = job->batch->rows;
  const double threshold = plane.mean + plane.at * plane.sd;
  double gain = log_volume(job, part, part), *weights = gkl_doubles(job->context, rows, 2);
#pragma omp simd
  for (size_t i = 0; i < rows; i++) {
    weights[i] = (plane.score[i] < threshold ? 1 : 0) * part->weights[i];
    weights[rows + i] = part->weights[i] - weights[i];
  }
  for (size_t side = 0; side < 2; side++) {
    sides[side] = measure(job, weights + side * rows);
    const double share = sides[side].mass / part->mass;
    if (share == 0) return NAN;
    gain += share * (log(share) - log_volume(job, &sides[side], part));
  }
  return gain;
}

static bool find_cut(const adaptation *job, const piece *part, piece sides[2]) {
  const size_t d = job->region->features, rows = job->batch->rows;
  if (part->ess < 4 * (double)(d + 2) || isnan(log_volume(job, part, part))) return false;
  const cut central = principal_cut(job, part);
  cut sharpest = best_threshold(part, rows, central.score, central.mean, central.sd);
  /* A gap across the principal axis shows long before two covariances can be estimated. */
  if (d > FEW_FEATURES && sharpest.gain > LEAST_GAIN + 2 / sqrt(part->ess))
    return !isnan(try_cut(job, part, sharpest, sides));
  for (size_t j = 0; j < d; j++) {
    const cut along = best_threshold(part, rows, job->batch->t + j * rows, part->mean[j],
                                     sqrt(part->cov[j + j * d]));
    if (along.gain > sharpest.gain) sharpest = along;
  }
  /* Each new parameter costs 1.5 / ess, a little more than under Akaike's criterion. */
  double bar = LEAST_GAIN + 0.75 * (double)((d + 1) * (d + 2)) / part->ess;
  bool found = false;
  const cut planes[] = {sharpest, central};
  for (size_t k = 0; k < 2; k++) {
    piece tried[2];
    /* With many features, rows are too scarce to spend on what one marginal's shape can do. */
    const double gain =
        try_cut(job, part, planes[k], tried) - (d > FEW_FEATURES ? fmax(0, sharpest.gain) : 0);
    if (!(gain > bar)) continue;
    memcpy(sides, tried, sizeof tried);
    bar = gain;
    found = true;
  }
  return found;
}

static void cover(const adaptation *job, const piece *part, const double *outer_cov, int depth) {
  const gkl_mark mark = gkl_mark_now(job->context);
  piece sides[2];
  if (depth < GKL_SPLIT_DEPTH && find_cut(job, part, sides))
    for (size_t side = 0; side < 2; side++) cover(job, &sides[side], part->cov, depth + 1);
  else
    add_component(job, part, outer_cov);
  gkl_release(job->context, mark);
}

void gkl_fit_copulas(gkl_context *context, const gkl_region *region, const gkl_scored_points *batch,
                     const double *weights, gkl_copulas *proposal) {
  const gkl_mark mark = gkl_mark_now(context);
  const adaptation job = {context, region, batch, proposal};
  const size_t d = region->features;
  double *prior_cov = gkl_zeros(context, d, d); /* its order of size, in the sampler's units */
  for (size_t j = 0; j < d; j++) prior_cov[j + j * d] = 0.5;
  const piece whole = measure(&job, weights);
  proposal->count = 0;
  cover(&job, &whole, prior_cov, 0);
  for (size_t m = 0; m < proposal->count; m++) {
    double *share = &proposal->part[m].share;
    *share = (1 - EVEN_SHARE) * *share / whole.mass + EVEN_SHARE / (double)proposal->count;
  }
  gkl_release(context, mark);
}
