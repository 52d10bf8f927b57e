/* One dense system gives the feedback (I - B)^-1 B r for all the coefficients. M has too many
 * entries to be its unknown, so it is projected on the span of I and of a a' for some unit vectors
 * a, the inducing points of the kernel (z' a)^2. They are the u_j, which makes the first round of
 * feedback exact, and a sample of the rows. Outside that span a site still feels its own
 * answer, as in the FITC approximation of a Gaussian process. */
#include "audit/sensitivity_solve.h"
#include "base/threads.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

enum { ROWS = GKL_PANEL_ROWS };
/* A row is sampled for each LEAST_GAIN of feedback, a fifth of the 1% to which derivatives are
 * held. The cap bounds the cost; docs/methods/audit.md has the errors measured with both. */
static const double LEAST_GAIN = 2e-3;
/* Sites that each answer a relative change in their variance by less than this share of their
 * curvature return no more all together. Its square, which is what the span misses, is 0.25%. */
static const double WEAK_ANSWER = 0.05;
enum { MOST_SAMPLED = 500 };
/* A point is redundant within the root of this of the span: a hundredth of that 1%. */
static const double REDUNDANT = 1e-8;

/* The sites that are not Gaussian. */
typedef struct {
  size_t count, size;
  double *z, *variance; /* the whitened rows, count by size, and their squared lengths */
  double *curvature, *slope_by_mean, *slope_by_variance, *curvature_by_mean, *curvature_by_variance;
} sites;

/* An orthonormal basis for M: I / sqrt(size), and then the traceless parts of the a a', divided by
 * the Cholesky factor of their inner products. */
typedef struct {
  size_t size, rank;
  double *points; /* size by rank */
  double *lower;
  size_t stride; /* of `lower` */
} basis;

static void read_panel(gkl_context *context, const gkl_block *block, size_t first, size_t count,
                       gkl_site_method method, const double *mean, const double *u,
                       const sites *all, size_t at) {
  const size_t size = all->size, bytes = count * sizeof(double);
  const gkl_mark mark = gkl_mark_now(context);
  double eta[ROWS], *rows = gkl_doubles(context, count, size), *z = all->z + at;
  gkl_load_rows(&block->design, first, count, rows, count);
  gkl_gemv('N', count, size, 1, rows, count, mean, 0, eta);
  if (block->offset) gkl_axpy(count, 1, block->offset + first, eta);
  gkl_gemm('N', 'T', count, size, size, 1, rows, count, u, size, 0, z, all->count);
  for (size_t j = 0; j < size; j++, z += all->count)
#pragma omp simd
    for (size_t i = 0; i < count; i++) all->variance[at + i] += z[i] * z[i];
  gkl_site_response site;
  gkl_respond(method, block, first, count, eta, all->variance + at, &site);
  memcpy(all->curvature + at, site.curvature, bytes);
  memcpy(all->slope_by_mean + at, site.slope_by_mean, bytes);
  memcpy(all->slope_by_variance + at, site.slope_by_variance, bytes);
  memcpy(all->curvature_by_mean + at, site.curvature_by_mean, bytes);
  memcpy(all->curvature_by_variance + at, site.curvature_by_variance, bytes);
  gkl_release(context, mark);
  if (site.is_unsettled)
    gkl_warn(context, "convergence",
             "`fit` is not at a stable point of EP, so its sensitivity may be wrong. Use `method` "
             "= \"kl\".");
}

static sites read_sites(gkl_context *context, const gkl_model *model, gkl_site_method method,
                        const double *mean, const double *u) {
  const gkl_block *const end = model->blocks + model->block_count;
  size_t count = 0, at = 0;
  for (const gkl_block *block = model->blocks; block < end; block++)
    if (!block->likelihood.is_gaussian) count += block->design.rows;
  const sites all = {count,
                     model->size,
                     gkl_doubles(context, count, model->size),
                     gkl_zeros(context, count, 1),
                     gkl_doubles(context, count, 1),
                     gkl_doubles(context, count, 1),
                     gkl_doubles(context, count, 1),
                     gkl_doubles(context, count, 1),
                     gkl_doubles(context, count, 1)};
  for (const gkl_block *block = model->blocks; block < end; block++) {
    const size_t rows = block->likelihood.is_gaussian ? 0 : block->design.rows;
    for (size_t first = 0; first < rows; first += ROWS)
      read_panel(context, block, first, rows - first < ROWS ? rows - first : ROWS, method, mean, u,
                 &all, at + first);
    at += rows;
  }
  return all;
}

/* A site's gain is the share of a change in its variance that it returns to itself, directly or
 * through its mean. */
static double gain(const sites *all, size_t i) {
  const double v = all->variance[i], c = fabs(all->curvature[i]);
  const double loop = fabs(all->slope_by_variance[i] * all->curvature_by_mean[i]);
  if (v * (c * fabs(all->curvature_by_variance[i]) + loop) < WEAK_ANSWER * c * c) return 0;
  return v * v * (fabs(all->curvature_by_variance[i]) + v * loop);
}

/* Systematic sampling in proportion to gain, which takes each strong site, and also some of any
 * group of like rows that are strong together. Returns the number of indices written. */
static size_t sample_sites(const sites *all, size_t *index) {
  double total = 0, passed = 0;
  for (size_t i = 0; i < all->count; i++) total += gain(all, i);
  const double step = fmax(LEAST_GAIN, total / MOST_SAMPLED);
  size_t count = 0;
  for (size_t i = 0; i < all->count && count < MOST_SAMPLED; i++) {
    passed += gain(all, i);
    if (!(passed >= step)) continue;
    passed = fmod(passed, step);
    index[count++] = i;
  }
  return count;
}

static void set_point(size_t size, const double *from, size_t step, double *point) {
  for (size_t j = 0; j < size; j++) point[j] = from[j * step];
  const double length = sqrt(gkl_dot(size, point, point));
  for (size_t j = 0; length > 0 && j < size; j++) point[j] /= length;
}

static basis choose_basis(gkl_context *context, const sites *all, const double *u) {
  /* The rows themselves span all the feedback, so wide data need nothing else. */
  const size_t size = all->size;
  const bool is_wide = all->count <= size;
  size_t sampled[MOST_SAMPLED];
  const size_t count = is_wide ? all->count : size + sample_sites(all, sampled);
  double *points = gkl_doubles(context, size, count), *gram = gkl_zeros(context, count, count);
  for (size_t k = 0; k < count; k++)
    if (!is_wide && k < size)
      set_point(size, u + k * size, 1, points + k * size);
    else
      set_point(size, all->z + (is_wide ? k : sampled[k - size]), all->count, points + k * size);
  gkl_syrk('T', count, size, 1, points, size, 0, gram, count);
  /* A zero row has a negative diagonal here, so it is never a pivot. */
  for (size_t k = 0; k < count * count; k++) gram[k] = gram[k] * gram[k] - 1 / (double)size;
  size_t *order = gkl_alloc(context, count, sizeof *order);
  const size_t rank = gkl_pivoted_cholesky(context, count, gram, REDUNDANT, order);
  const basis span = {size, rank, gkl_doubles(context, size, rank), gram, count};
  for (size_t k = 0; k < rank; k++)
    memcpy(span.points + k * size, points + order[k] * size, size * sizeof *points);
  return span;
}

/* The coordinates of z z', count by 1 + rank, for rows z with those squared lengths. */
static void project(const basis *span, size_t count, const double *z, size_t stride,
                    const double *variance, double *out) {
  const double share = 1 / (double)span->size;
  for (size_t i = 0; i < count; i++) out[i] = variance[i] * sqrt(share);
  if (span->rank == 0) return;
  double *rest = out + count;
  gkl_gemm('N', 'N', count, span->rank, span->size, 1, z, stride, span->points, span->size, 0, rest,
           count);
  for (double *column = rest; column < rest + count * span->rank; column += count)
#pragma omp simd
    for (size_t i = 0; i < count; i++) column[i] = column[i] * column[i] - share * variance[i];
  gkl_trsm('R', 'T', count, span->rank, span->lower, span->stride, rest, count);
}

/* Adds a panel's part of B to `sums`, whose columns answer first the direct changes and then, if
 * there are more, each unknown: the entries of x, and the coordinates of M. */
static void add_answers(gkl_context *context, const sites *all, size_t first, const basis *span,
                        const gkl_direct *direct, size_t columns, double *sums) {
  const size_t size = all->size, terms = 1 + span->rank, unknowns = size + terms;
  const size_t count = all->count - first < ROWS ? all->count - first : ROWS;
  const double *z = all->z + first, *variance = all->variance + first;
  const gkl_mark mark = gkl_mark_now(context);
  double *square = gkl_doubles(context, count, terms), outside[ROWS], damping[ROWS];
  project(span, count, z, all->count, variance, square);
  for (size_t i = 0; i < count; i++) outside[i] = variance[i] * variance[i];
  for (const double *column = square; column < square + count * terms; column += count)
#pragma omp simd
    for (size_t i = 0; i < count; i++) outside[i] -= column[i] * column[i];
  for (size_t i = 0; i < count; i++)
    damping[i] = 1 / (1 + outside[i] * all->curvature_by_variance[first + i]);

  /* Each column holds the changes in the sites' means and variances, and then their answers. */
  double *slope = gkl_zeros(context, count, 2 * columns), *curvature = slope + count * columns;
  gkl_gemm('N', 'N', count, size, size, 1, z, all->count, direct->u, size, 0, slope, count);
  gkl_gemm('N', 'N', count, size, size, 1, z, all->count, direct->v, size, 0, curvature, count);
  for (size_t k = 0; k < columns; k++) {
    double *g = slope + k * count, *c = curvature + k * count;
    if (k < size)
#pragma omp simd
      for (size_t i = 0; i < count; i++) {
        const double on_u = g[i], on_v = c[i];
        g[i] = direct->along[k] * on_u + direct->across[k] * on_v;
        c[i] = 2 * on_u * on_v;
      }
    else if (k < 2 * size)
      memcpy(g, z + (k - size) * all->count, count * sizeof *g);
    else
      gkl_axpy(count, -1, square + (k - 2 * size) * count, c);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
      const size_t at = first + i;
      const double answer =
          damping[i] * (all->curvature_by_mean[at] * g[i] + all->curvature_by_variance[at] * c[i]);
      g[i] =
          all->slope_by_mean[at] * g[i] + all->slope_by_variance[at] * (c[i] - outside[i] * answer);
      c[i] = answer;
    }
  }
  gkl_gemm('T', 'N', size, columns, count, 1, z, all->count, slope, count, 1, sums, unknowns);
  gkl_gemm('T', 'N', terms, columns, count, 1, square, count, curvature, count, 1, sums + size,
           unknowns);
  gkl_release(context, mark);
}

/* (I - B)^-1 B r_j, in columns of size + 1 + rank. Under Laplace's method B B = 0. */
static const double *feed_back(gkl_context *context, const sites *all, const basis *span,
                               const gkl_direct *direct, bool is_laplace) {
  const size_t size = all->size, unknowns = size + 1 + span->rank;
  const size_t columns = is_laplace ? size : size + unknowns;
  double *sums = gkl_zeros(context, unknowns, columns), *system = sums + unknowns * size;
  for (size_t first = 0; first < all->count; first += ROWS) {
    gkl_progress(context, "Sensitivity: row %zu of %zu", first + 1, all->count);
    add_answers(context, all, first, span, direct, columns, sums);
  }
  if (is_laplace) return sums;
  for (size_t k = 0; k < unknowns * unknowns; k++) system[k] = -system[k];
  for (size_t k = 0; k < unknowns; k++) system[k + k * unknowns] += 1;
  if (!gkl_lu_solve(context, unknowns, size, system, sums))
    gkl_fail(context, GKL_NUMERIC, "fit",
             "`fit` is on the edge of stability, so it has no derivatives.");
  return sums;
}

gkl_settled *gkl_settle(gkl_context *context, const gkl_model *model, gkl_site_method method,
                        const double *mean, const gkl_direct *direct) {
  const size_t size = direct->size;
  gkl_settled *out = gkl_alloc(context, size, sizeof *out);
  for (size_t j = 0; j < size; j++) {
    const double *u = direct->u + j * size;
    const double own = gkl_dot(size, u, u), mixed = gkl_dot(size, u, direct->v + j * size);
    out[j] = (gkl_settled){direct->along[j] * own + direct->across[j] * mixed, -2 * own * mixed,
                           -2 * mixed};
  }
  gkl_set_blas_threads(gkl_threads_for(ROWS * (double)(size * size))); /* a panel's products */
  const sites all = read_sites(context, model, method, mean, direct->u);
  if (all.count == 0) return out;
  const basis span = choose_basis(context, &all, direct->u);
  const double *change =
      feed_back(context, &all, &span, direct, method.method == GKL_METHOD_LAPLACE);

  const size_t terms = 1 + span.rank;
  double *rows = gkl_doubles(context, size, size), *variance = gkl_zeros(context, size, 1);
  double *square = gkl_doubles(context, size, terms);
  for (size_t j = 0; j < size; j++)
    for (size_t k = 0; k < size; k++) {
      const double entry = rows[j + k * size] = direct->u[k + j * size];
      variance[j] += entry * entry;
    }
  project(&span, size, rows, size, variance, square);
  for (size_t j = 0; j < size; j++, change += size + terms) {
    out[j].mean += gkl_dot(size, direct->u + j * size, change);
    for (size_t k = 0; k < terms; k++) out[j].precision += square[j + k * size] * change[size + k];
    out[j].trace += sqrt((double)size) * change[size];
  }
  return out;
}
