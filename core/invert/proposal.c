#include "invert/proposal.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "special/normal.h"
#include "special/sobol.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_interp.h>
#include <gsl/gsl_randist.h>

/* The maps have equal segments on [-REACH, REACH]. A draw beyond that gets no weight. */
enum { SEGMENTS = 128, KNOTS = SEGMENTS + 1, REACH = 6 };
enum { BLOCK = 256, MOST_SPREADS = 5, EXACT_STRATA = 16 };
static const double SEGMENT_WIDTH = 2.0 * REACH / SEGMENTS;

gkl_component gkl_new_component(gkl_context *context, size_t features) {
  return (gkl_component){.knots = gkl_doubles(context, KNOTS, features),
                         .log_slopes = gkl_doubles(context, SEGMENTS, features),
                         .centre = gkl_zeros(context, features, 1),
                         .factor = gkl_doubles(context, features, features)};
}

void gkl_set_marginal(gkl_component *part, size_t j, const double *edges, const double *mass) {
  double *knots = part->knots + j * KNOTS, below = 0;
  knots[0] = edges[0];
  knots[SEGMENTS] = edges[GKL_AXIS_CELLS];
  for (size_t k = 1, cell = 0; k < SEGMENTS; k++) {
    const double level = gkl_normal_cdf((double)k * SEGMENT_WIDTH - REACH);
    while (cell < GKL_AXIS_CELLS - 1 && below + mass[cell] < level) below += mass[cell++];
    const double within = fmin(1, (level - below) / mass[cell]);
    knots[k] = edges[cell] + within * (edges[cell + 1] - edges[cell]);
  }
  for (size_t k = 0; k < SEGMENTS; k++)
    part->log_slopes[k + j * SEGMENTS] = log(SEGMENT_WIDTH / fmax(knots[k + 1] - knots[k], 1e-300));
}

void gkl_set_normal_marginal(gkl_component *part, size_t j, double mean, double sd) {
  for (size_t k = 0; k < KNOTS; k++)
    part->knots[k + j * KNOTS] = mean + sd * ((double)k * SEGMENT_WIDTH - REACH);
  for (size_t k = 0; k < SEGMENTS; k++) part->log_slopes[k + j * SEGMENTS] = -log(sd);
}

/* The binary searches of a block advance together, so that no load waits for the one before. */
GKL_CLONES static void map_back(const double *knots, const double *log_slopes, const double *t,
                                double *u, double *sum) {
  const double first = knots[0], last = knots[SEGMENTS];
  int64_t segment[BLOCK] = {0};
  for (int64_t half = SEGMENTS / 2; half > 0; half /= 2) {
#pragma omp simd
    for (size_t i = 0; i < BLOCK; i++) segment[i] += knots[segment[i] + half] <= t[i] ? half : 0;
  }
#pragma omp simd
  for (size_t i = 0; i < BLOCK; i++) {
    const int64_t k = segment[i];
    const double inside = gkl_min(last, gkl_max(first, t[i]));
    const double within = (inside - knots[k]) / gkl_max(knots[k + 1] - knots[k], 1e-300);
    u[i] = ((double)(int32_t)k + within) * SEGMENT_WIDTH - REACH;
    sum[i] += log_slopes[k] + (inside == t[i] ? 0 : -INFINITY);
  }
}

void gkl_map_back(const gkl_component *part, size_t j, size_t count, const double *t, double *u,
                  double *sum) {
  for (size_t i = 0; i < count; i += BLOCK)
    map_back(part->knots + j * KNOTS, part->log_slopes + j * SEGMENTS, t + i, u + i, sum + i);
}

GKL_CLONES static void map_forward(const double *knots, size_t count, double centre, double spread,
                                   const double *z, double *t, double *log_ratio) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const double place = (centre + spread * z[i] + REACH) / SEGMENT_WIDTH;
    const double inside = gkl_min(SEGMENTS - 1e-9, gkl_max(0, place));
    const int32_t k = (int32_t)inside;
    t[i] = gkl_min(knots[k + 1], knots[k] + (inside - k) * (knots[k + 1] - knots[k]));
    log_ratio[i] += inside == place ? 0 : -INFINITY;
  }
}

/* Sobol's first coordinate orders the rows, and picks their component. Features beyond his last
 * coordinate form a Latin hypercube. */
const uint16_t *gkl_new_net(gkl_context *context, size_t features) {
  uint16_t *net = gkl_alloc(context, GKL_REPLICATE * features, sizeof *net);
  const size_t covered = features < GKL_SOBOL_DIMENSIONS ? features : GKL_SOBOL_DIMENSIONS - 1;
  const double *point = gkl_sobol_points(context, covered + 1, GKL_REPLICATE);
  for (size_t i = 0; i < GKL_REPLICATE; i++, point += covered + 1) {
    const size_t row = (size_t)(point[0] * GKL_REPLICATE);
    for (size_t j = 0; j < features; j++)
      net[row + j * GKL_REPLICATE] =
          j < covered ? (uint16_t)(point[j + 1] * GKL_REPLICATE) : (uint16_t)row;
  }
  for (size_t j = covered; j < features; j++)
    gsl_ran_shuffle(gkl_random(context), net + j * GKL_REPLICATE, GKL_REPLICATE, sizeof *net);
  return net;
}

gkl_scored_points gkl_new_batch(gkl_context *context, size_t features, size_t rows) {
  return (gkl_scored_points){.rows = rows,
                             .t = gkl_doubles(context, rows, features),
                             .x = gkl_doubles(context, rows, features),
                             .log_ratio = gkl_doubles(context, rows, 1)};
}

/* Within a component, u is a mixture over spreads, which keeps the weights bounded in its tails. */
typedef struct {
  size_t count;
  double spread[MOST_SPREADS], share[MOST_SPREADS];
} spreads;

static spreads spreads_of(const gkl_component *part, size_t features) {
  if (part->searching)
    return (spreads){5, {1.5, 1, 0.55, 0.2, 0.04}, {0.08, 0.52, 0.25, 0.1, 0.05}};
  return (spreads){2, {1, sqrt(1 + 3 / sqrt((double)features))}, {0.875, 0.125}};
}

typedef struct {
  const gkl_region *region;
  const uint16_t *net; /* NULL if the points are given */
  const gkl_copulas *proposal;
  const gkl_scored_points *batch;
  const double *quantiles; /* of the standard normal, at the strata's edges */
  const uint32_t *keys;    /* for each replicate, one per feature and one for the components */
  double *scratch;
} draw_job;

/* A hash of the stratum places the point within it. */
GKL_INLINE double jitter(uint32_t stratum, uint32_t key) {
  uint32_t bits = (stratum + key) * 0x9E3779B1U;
  bits = (bits ^ (bits >> 15)) * 0x85EBCA6BU;
  bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U;
  return ((double)(int32_t)(bits >> 1) + 0.5) / 2147483648.0;
}

/* Standard normals from digitally shifted strata. Away from the tails, a stratum is so narrow that
 * the quantile function is straight within it. */
GKL_CLONES static void fill_normals(const uint16_t *strata, uint32_t key, const double *quantiles,
                                    double *z) {
  const uint32_t shift = key % GKL_REPLICATE;
#pragma omp simd
  for (size_t i = 0; i < BLOCK; i++) {
    const int32_t k = (int32_t)(strata[i] ^ shift);
    z[i] = quantiles[k] + jitter((uint32_t)k, key) * (quantiles[k + 1] - quantiles[k]);
  }
  for (size_t i = 0; i < BLOCK; i++) {
    const uint32_t k = strata[i] ^ shift;
    if ((k + EXACT_STRATA) % GKL_REPLICATE < 2 * EXACT_STRATA)
      z[i] = gsl_cdf_ugaussian_Pinv((k + jitter(k, key)) / GKL_REPLICATE);
  }
}

/* Runs of consecutive rows go to each component and spread, by systematic sampling. */
static void place_rows(const draw_job *job, size_t first, double offset, double *z) {
  const size_t d = job->region->features, stride = job->batch->rows;
  const double before = (double)(first % GKL_REPLICATE) + offset;
  double cumulative = 0;
  for (size_t m = 0, from = 0; m < job->proposal->count; m++) {
    const gkl_component *part = &job->proposal->part[m];
    const spreads scales = spreads_of(part, d);
    for (size_t s = 0; s < scales.count; s++) {
      cumulative += part->share * scales.share[s];
      const bool last = m + 1 == job->proposal->count && s + 1 == scales.count;
      const size_t to =
          last ? BLOCK : (size_t)fmin(BLOCK, fmax(0, ceil(cumulative * GKL_REPLICATE - before)));
      if (to == from) continue;
      if (part->correlated) gkl_trmm('R', 'T', to - from, d, part->factor, d, z + from, BLOCK);
      for (size_t j = 0; j < d; j++)
        map_forward(part->knots + j * KNOTS, to - from, part->centre[j], scales.spread[s],
                    z + from + j * BLOCK, job->batch->t + first + from + j * stride,
                    job->batch->log_ratio + first + from);
      from = to;
    }
  }
}

/* The proposal's density so far is total e^top. This adds one component's. */
GKL_CLONES static void add_density(const gkl_component *part, size_t d, const double *t,
                                   size_t stride, double *u, double *top, double *total) {
  double jacobian[BLOCK] = {0}, squares[BLOCK] = {0};
  for (size_t j = 0; j < d; j++) {
    gkl_map_back(part, j, BLOCK, t + j * stride, u + j * BLOCK, jacobian);
#pragma omp simd
    for (size_t i = 0; i < BLOCK; i++) u[i + j * BLOCK] -= part->centre[j];
  }
  if (part->correlated) gkl_trsm('R', 'T', BLOCK, d, part->factor, d, u, BLOCK);
  for (size_t j = 0; j < d; j++)
#pragma omp simd
    for (size_t i = 0; i < BLOCK; i++) squares[i] += u[i + j * BLOCK] * u[i + j * BLOCK];
  const double log_volume = part->correlated ? gkl_log_determinant(d, part->factor) / 2 : 0;
  const spreads scales = spreads_of(part, d);
  for (size_t s = 0; s < scales.count; s++) {
    const double spread = scales.spread[s], precision = 1 / (spread * spread);
    const double constant = log(part->share * scales.share[s]) - log_volume -
                            (double)d * (log(spread) + GKL_LOG_SQRT_2PI);
#pragma omp simd
    for (size_t i = 0; i < BLOCK; i++) {
      const double term = constant + jacobian[i] - precision * squares[i] / 2;
      const double lesser = exp(gkl_max(-fabs(term - top[i]), -300));
      total[i] = term > top[i] ? total[i] * lesser + 1 : total[i] + lesser;
      top[i] = gkl_max(term, top[i]);
    }
  }
}

GKL_CLONES static void finish_rows(const draw_job *job, size_t first, const double *top,
                                   const double *total) {
  double *log_ratio = job->batch->log_ratio + first;
#pragma omp simd
  for (size_t i = 0; i < BLOCK; i++) {
    const double ratio = log_ratio[i] - top[i] - log(total[i]);
    log_ratio[i] = top[i] > -DBL_MAX ? ratio : -INFINITY;
  }
  for (size_t j = 0; j < job->region->features; j++) {
    const gkl_axis axis = job->region->axis[j];
    const double *t = job->batch->t + first + j * job->batch->rows;
    double *x = job->batch->x + first + j * job->batch->rows;
#pragma omp simd
    for (size_t i = 0; i < BLOCK; i++) {
      x[i] = gkl_min(axis.most, gkl_max(axis.least, axis.origin + axis.unit * t[i]));
      log_ratio[i] += (t[i] >= axis.lower) & (t[i] <= axis.upper) ? 0 : -INFINITY;
    }
    for (size_t i = 0; axis.levels && i < BLOCK; i++)
      x[i] = 1 + (double)gsl_interp_bsearch(axis.level_ends, x[i], 0, axis.levels);
  }
}

static void draw_block(void *data, size_t block, int worker) {
  const draw_job *job = data;
  const size_t d = job->region->features, first = block * BLOCK, stride = job->batch->rows;
  const double *t = job->batch->t + first;
  double *scratch = job->scratch + (size_t)worker * BLOCK * d, top[BLOCK], total[BLOCK];
  for (size_t i = 0; i < BLOCK; i++) {
    job->batch->log_ratio[first + i] = total[i] = 0;
    top[i] = -DBL_MAX;
  }
  if (job->net) {
    const uint32_t *keys = job->keys + first / GKL_REPLICATE * (d + 1);
    for (size_t j = 0; j < d; j++)
      fill_normals(job->net + first % GKL_REPLICATE + j * GKL_REPLICATE, keys[j], job->quantiles,
                   scratch + j * BLOCK);
    place_rows(job, first, jitter(0, keys[d]), scratch);
  }
  for (size_t m = 0; m < job->proposal->count; m++)
    add_density(&job->proposal->part[m], d, t, stride, scratch, top, total);
  gkl_add_joint_prior(job->region, BLOCK, t, stride, scratch, job->batch->log_ratio + first);
  finish_rows(job, first, top, total);
}

static void run_blocks(gkl_context *context, draw_job job) {
  const gkl_mark mark = gkl_mark_now(context);
  const size_t d = job.region->features, rows = job.batch->rows;
  const int threads = gkl_threads_for(6 * (double)(rows * d * (job.proposal->count + 1)));
  job.scratch = gkl_doubles(context, BLOCK * d, (size_t)threads);
  gkl_parallel(rows / BLOCK, threads, draw_block, &job);
  gkl_release(context, mark);
}

void gkl_complete_batch(gkl_context *context, const gkl_region *region, const gkl_copulas *proposal,
                        gkl_scored_points *batch) {
  run_blocks(context, (draw_job){.region = region, .proposal = proposal, .batch = batch});
}

void gkl_draw_batch(gkl_context *context, const gkl_region *region, const uint16_t *net,
                    const gkl_copulas *proposal, gkl_scored_points *batch) {
  const gkl_mark mark = gkl_mark_now(context);
  const size_t d = region->features, key_count = batch->rows / GKL_REPLICATE * (d + 1);
  uint32_t *keys = gkl_alloc(context, key_count, sizeof *keys);
  for (size_t k = 0; k < key_count; k++) keys[k] = (uint32_t)gsl_rng_get(gkl_random(context));
  double *quantiles = gkl_zeros(context, GKL_REPLICATE + 1, 1);
  for (size_t k = EXACT_STRATA; k < GKL_REPLICATE / 2; k++) {
    quantiles[k] = gsl_cdf_ugaussian_Pinv((double)k / GKL_REPLICATE);
    quantiles[GKL_REPLICATE - k] = -quantiles[k];
  }
  run_blocks(context, (draw_job){region, net, proposal, batch, quantiles, keys, NULL});
  gkl_release(context, mark);
}
