/* The gradient of the log evidence in the hyperparameters.
 *
 * KL's bound and EP's evidence are stationary in the sites' parabolas, so a change in the kernel
 * acts as it would on a regression: alpha' dK alpha / 2 - tr(R dK) / 2. Laplace's evidence also
 * depends on the mode, through its log determinant, with slope s. That adds u' dK alpha, where
 * u = (I + C K)^-1 s. */
#include "base/simd.h"
#include "base/threads.h"
#include "gp/process.h"
#include "linalg/blas.h"

#include <string.h>

/* The columns are dealt to a fixed number of sums, so the result does not depend on the threads. */
enum { CHUNK = GKL_KERNEL_CHUNK, SHARES = 8 };

/* Sites give no derivatives beyond the second in eta, and none of EP's terms in the spread. Those
 * are central differences over this step, of functions of one variable. Their error is about step^2
 * + 1e-16 / step. */
static const double SITE_STEP = 1e-4;

typedef struct {
  const gkl_process *process;
  const double *alpha, *inverse;
  size_t *place, shares;
  double *sums;   /* per share: dK alpha for each hyperparameter, then each tr(R dK) */
  double *slopes; /* per share */
} sweep;

/* Part of column j of R, with the diagonal halved. */
GKL_INLINE void load_weights(const sweep *job, size_t first, size_t count, size_t j, double *out) {
  const gkl_dual_system *system = &job->process->dual.system;
  const size_t size = system->size, b = job->place[j];
  const double *scale = system->scale, *inverse = job->inverse;
  if (system->positives == size) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      out[i] = scale[first + i] * inverse[first + i + j * size] * scale[j];
  } else {
    for (size_t i = 0; i < count; i++) {
      const size_t a = job->place[first + i];
      out[i] = scale[a] * inverse[a > b ? a + b * size : b + a * size] * scale[b];
    }
  }
  if (first == j) out[0] /= 2;
}

GKL_CLONES static void sweep_columns(void *data, size_t share, int worker) {
  const sweep *job = data;
  const gkl_kernel *kernel = job->process->kernel;
  const gkl_points *points = &job->process->points;
  const size_t size = points->count;
  double *products = job->sums + share * (size + 1) * kernel->count;
  double *traces = products + size * kernel->count;
  double *slopes = job->slopes + share * CHUNK * kernel->count, value[CHUNK], weight[CHUNK];
  for (size_t j = share; j < size; j += job->shares)
    for (size_t first = j; first < size; first += CHUNK) {
      const size_t count = size - first < CHUNK ? size - first : CHUNK;
      const double *alpha = job->alpha + first, own = job->alpha[j];
      gkl_kernel_chunk(kernel, points, first, count, points, j, value, slopes);
      load_weights(job, first, count, j, weight);
      for (size_t k = 0; k < kernel->count; k++) {
        const double *slope = slopes + k * CHUNK;
        double trace = 0, along = first == j ? -slope[0] * own : 0;
        double *product = products + k * size + first;
#pragma omp simd reduction(+ : trace, along)
        for (size_t i = 0; i < count; i++) {
          trace += slope[i] * weight[i];
          along += slope[i] * alpha[i];
          product[i] += slope[i] * own;
        }
        traces[k] += 2 * trace;
        products[k * size + j] += along;
      }
    }
  (void)worker;
}

static const double *sweep_kernel(gkl_process *self, const double *alpha) {
  gkl_context *context = self->context;
  const size_t size = self->dual.size, count = self->kernel->count, length = (size + 1) * count;
  const size_t shares = size > 100 ? SHARES : 1;
  sweep job = {self,
               alpha,
               gkl_dual_inverse(&self->dual),
               gkl_alloc(context, size, sizeof(size_t)),
               shares,
               gkl_zeros(context, length, shares),
               gkl_doubles(context, CHUNK * count, shares)};
  for (size_t j = 0; j < size; j++) job.place[self->dual.system.order[j]] = j;
  gkl_parallel(shares, gkl_threads_for(0.25 * (double)(count * size * size)), sweep_columns, &job);
  for (size_t share = 1; share < shares; share++)
    gkl_axpy(length, 1, job.sums + share * length, job.sums);
  return job.sums;
}

/* The sites' terms under the method's own rule, at fixed parabolas and variances. */
typedef struct {
  double value, *gradient, *curvature;
} site_sums;

static site_sums sum_sites(gkl_process *self, double eta_change, double spread_change) {
  const size_t size = self->dual.size;
  gkl_pass pass = gkl_loop_status_of(self->loop).pass;
  double *mean = gkl_copy(self->context, pass.mean, 2 * size);
  for (size_t i = 0; i < size; i++) mean[i] += eta_change;
  pass.mean = mean;
  pass.with_curvature = true;
  gkl_block block = self->block;
  block.likelihood.aux *= exp(block.likelihood.spread_power * spread_change);
  gkl_model model = self->model;
  model.blocks = &block;
  gkl_dual dual = self->dual;
  dual.form.model = &model;
  site_sums sums = {gkl_model_constant(&model), gkl_doubles(self->context, size, 2),
                    gkl_doubles(self->context, size, 1)};
  sums.value += dual.form.pass(&dual.form, &pass, sums.gradient, sums.curvature).value;
  return sums;
}

/* [S s | u] */
static const double *implicit_term(gkl_process *self) {
  const size_t size = self->dual.size;
  const gkl_likelihood *likelihood = &self->block.likelihood;
  double *implicit = gkl_zeros(self->context, size, 2);
  if (gkl_loop_status_of(self->loop).method != GKL_METHOD_LAPLACE || likelihood->is_gaussian)
    return implicit;
  const double step = SITE_STEP * (likelihood->scales.in_units_of_y
                                       ? likelihood->aux / sqrt(gkl_mean_precision(&self->block))
                                       : 1);
  const double *variance = gkl_dual_marginals(&self->dual);
  const site_sums up = sum_sites(self, step, 0), down = sum_sites(self, -step, 0);
  for (size_t i = 0; i < size; i++)
    up.gradient[i] = -0.5 * variance[i] * (up.curvature[i] - down.curvature[i]) / (2 * step);
  self->dual.form.solve(&self->dual.form, up.gradient, implicit);
  return implicit;
}

/* Also gives minus the second derivative at fixed marginals. */
static double spread_slope(gkl_process *self, const double *implicit, double *curvature) {
  const double *variance = gkl_dual_marginals(&self->dual);
  const site_sums up = sum_sites(self, 0, SITE_STEP), down = sum_sites(self, 0, -SITE_STEP);
  double change = up.value - down.value;
  for (size_t i = 0;
       gkl_loop_status_of(self->loop).method == GKL_METHOD_LAPLACE && i < self->dual.size; i++)
    change += implicit[i] * (up.gradient[i] - down.gradient[i]) -
              0.5 * variance[i] * (up.curvature[i] - down.curvature[i]);
  const gkl_pass pass = {GKL_RULE_SPREAD, .reuse_variances = true};
  *curvature = -gkl_loop_probe(self->loop, pass, NULL).spread_slopes[1];
  return change / (2 * SITE_STEP);
}

/* The average of the observed and the expected information of a regression on the parabolas, which
 * needs no traces: (dK_j alpha)' R (dK_k alpha) / 2. Gaussian noise is the part 1 / c of K. */
static void average_information(gkl_process *self, const double *alpha, double *products,
                                double spread_curvature, double *information) {
  const gkl_dual *dual = &self->dual;
  const size_t size = dual->size, count = self->count;
  const bool is_gaussian = self->block.likelihood.is_gaussian;
  for (size_t i = 0; i < size; i++) {
    const double curvature = dual->curvature[i];
    products[i + self->mean_at * size] = sqrt(2);
    if (self->spread_at < count)
      products[i + self->spread_at * size] =
          is_gaussian && curvature > 0 ? 2 * alpha[i] / curvature : 0;
  }
  gkl_dual_whiten(self->context, &dual->system, count, products);
  gkl_syrk('T', count, dual->system.positives, 0.5, products, size, 0, information, count);
  gkl_symmetrise(count, information);
  for (size_t k = 0; k < count; k++)
    if (k != self->mean_at)
      information[k + self->mean_at * count] = information[self->mean_at + k * count] = 0;
  if (self->spread_at == count) return;
  /* Repeated observations measure the noise directly. */
  const double repeats = gkl_observations(&self->block) - (double)size;
  information[count * count - 1] += gkl_max(is_gaussian ? 2 * repeats : spread_curvature, 0);
}

void gkl_process_gradient(gkl_process *self, double *gradient, double *information) {
  gkl_context *context = self->context;
  const size_t size = self->dual.size, count = self->kernel->count;
  const double *alpha = gkl_loop_status_of(self->loop).state + size;
  const gkl_mark mark = gkl_mark_now(context);
  const double *implicit = implicit_term(self), *u = implicit + size,
               *sums = sweep_kernel(self, alpha);
  for (size_t k = 0; k < count; k++)
    gradient[k] = 0.5 * (gkl_dot(size, alpha, sums + k * size) - sums[size * count + k]) +
                  gkl_dot(size, u, sums + k * size);
  gradient[self->mean_at] = 0;
  for (size_t i = 0; i < size; i++) gradient[self->mean_at] += alpha[i] + u[i];
  double curvature = 0;
  if (self->spread_at < self->count)
    gradient[self->spread_at] = spread_slope(self, implicit, &curvature);
  double *products = gkl_doubles(context, size, self->count);
  memcpy(self->kernel_slopes, sums, size * count * sizeof *sums);
  average_information(self, alpha, memcpy(products, sums, size * count * sizeof *sums), curvature,
                      information);
  gkl_release(context, mark);
}
