#include "gp/peak.h"
#include "base/simd.h"
#include "linalg/blas.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

/* In sds of the latent function: how far a 95% interval's ends may move for want of nodes. */
static const double ALLOWED_ERROR = 0.1;
/* A normal whose log sd has variance v is like Student's t with 1 / (2 v) degrees of freedom. Its
 * 97.5% point, z, moves by (z^3 + z) v / 2. */
static const double STUDENT_SHIFT = 4.74;
/* Up to this many points the nodes take a fraction of a second, so intervals far from the data are
 * judged too. A design in 6 dimensions has 45 nodes, and one in 7 has 79. */
enum { FEW_POINTS = 250, MOST_INTEGRATED = 6 };

static void factor_information(const gkl_process *process, gkl_peak *peak) {
  const size_t d = peak->count;
  peak->root = gkl_doubles(process->context, d, d);
  for (size_t j = 0; j < d; j++)
    for (size_t i = 0; i < d; i++)
      peak->root[i + j * d] =
          peak->mode->information[peak->order[i] + peak->order[j] * process->count] *
          (i == j ? 1 + 1e-9 : 1); /* outweighs its rounding */
  if (d == 0) return;
  if (!gkl_cholesky(d, peak->root))
    gkl_fail(process->context, GKL_NUMERIC, "kernel",
             "The data cannot tell the hyperparameters of `kernel` apart. Fix some of them.");
  gkl_invert_cholesky(d, peak->cov = gkl_copy(process->context, peak->root, d * d));
}

gkl_peak gkl_new_peak(const gkl_process *process, const gkl_mode *mode) {
  gkl_peak peak = {mode, .order = gkl_alloc(process->context, process->count, sizeof(size_t))};
  for (size_t k = 0; isfinite(mode->log_density) && k < process->count; k++) {
    const gkl_hyperparameter *hyper = &process->model.hyper[k];
    if (hyper->is_free && mode->theta[k] > hyper->least && mode->theta[k] < hyper->most)
      peak.order[peak.count++] = k;
  }
  factor_information(process, &peak);
  peak.log_mass = mode->log_density + gkl_peak_log_volume(&peak);
  return peak;
}

/* The variance that the mean of f gains as theta moves along `direction`, as a share of its own:
 * the average over the points, weighted by their leverages c_i S_ii. The mean moves by
 * (I + K C)^-1 dK alpha, which is C^-1 (I + C K)^-1 C dK alpha. */
static double added_share(gkl_process *process, const gkl_peak *peak, const double *direction,
                          double edf) {
  const size_t size = process->dual.size;
  const double *curvature = process->dual.curvature;
  const gkl_mark mark = gkl_mark_now(process->context);
  double *change = gkl_zeros(process->context, size, 4), *step = change + 2 * size, sum = 0;
  for (size_t j = 0; j < peak->count; j++)
    if (peak->order[j] < process->kernel->count)
      gkl_axpy(size, direction[j], process->kernel_slopes + peak->order[j] * size, change);
  for (size_t i = 0; i < size; i++) change[i] *= curvature[i];
  process->dual.form.solve(&process->dual.form, change, step);
  for (size_t i = 0; i < size; i++)
    if (curvature[i] != 0) sum += gsl_pow_2(step[size + i]) / fabs(curvature[i]);
  gkl_release(process->context, mark);
  return sum / edf;
}

/* How far each hyperparameter's uncertainty moves an interval's ends, in sds. A share s of added
 * variance moves them by 1.96 s / 2. The width follows the spread in full, and so it does the
 * kernel's sd far from the data. Among the data it follows sqrt(edf), which a unit of log sd
 * changes by about 1 / edf of itself, unless the other hyperparameters make up for it. */
static double *foresee_errors(gkl_process *process, const gkl_peak *peak) {
  const size_t d = peak->count;
  gkl_dual_marginals(&process->dual);
  const double edf = gkl_max(2 * process->dual.form.trace_term, 1);
  double *error = gkl_doubles(process->context, d, 1);
  for (size_t j = 0; j < d; j++) {
    const double variance = peak->cov[j + j * d];
    const size_t k = peak->order[j];
    const bool is_direct = k == process->spread_at || process->dual.size <= FEW_POINTS;
    const double alone = 1 / peak->mode->information[k * (process->count + 1)];
    error[j] = added_share(process, peak, peak->cov + j * d, edf) / variance +
               STUDENT_SHIFT * (is_direct ? variance : alone / (edf * edf));
  }
  return error;
}

void gkl_choose_integrated(gkl_process *process, gkl_peak *peak) {
  const size_t d = peak->count;
  if (d == 0) return;
  const double *error = foresee_errors(process, peak);
  size_t *order = gkl_alloc(process->context, d, sizeof *order), held = 0;
  gsl_sort_index(order, error, 1, d);
  /* Once there are nodes, one more hyperparameter costs little. */
  const bool is_sharp = gsl_stats_mean(error, 1, d) * (double)d < ALLOWED_ERROR;
  for (double left = ALLOWED_ERROR / 10; held < d; held++) {
    left -= error[order[held]];
    if (!is_sharp && left < 0 && d - held <= MOST_INTEGRATED) break;
  }
  for (size_t j = 0; j < d; j++) order[j] = peak->order[order[j]];
  peak->order = order;
  peak->integrated = d - held;
  factor_information(process, peak);
}

double gkl_peak_distance(const gkl_peak *peak, const double *theta) {
  double sum = 0;
  for (size_t j = 0, d = peak->count; j < d; j++) {
    double z = 0;
    for (size_t i = j; i < d; i++)
      z += peak->root[i + j * d] * (theta[peak->order[i]] - peak->mode->theta[peak->order[i]]);
    sum += z * z;
  }
  return sum;
}

/* The offset x has L' x = 0 in the rows of those that follow. */
double *gkl_peak_theta(const gkl_process *process, const gkl_peak *peak, const double *part) {
  const size_t d = peak->count, held = d - peak->integrated;
  const double *mode = peak->mode->theta;
  double *theta = gkl_copy(process->context, mode, process->count);
  for (size_t j = held; j < d; j++) theta[peak->order[j]] = part[j - held];
  for (size_t j = held; j-- > 0;)
    for (size_t i = j + 1; i < d; i++)
      theta[peak->order[j]] -= (theta[peak->order[i]] - mode[peak->order[i]]) *
                               peak->root[i + j * d] / peak->root[j + j * d];
  return theta;
}

double *gkl_peak_information(gkl_context *context, const gkl_peak *peak) {
  const size_t d = peak->count, m = peak->integrated;
  const double *corner = peak->root + (d - m) * (d + 1);
  double *information = gkl_zeros(context, m, m);
  for (size_t j = 0; j < m; j++)
    for (size_t i = 0; i < m; i++)
      for (size_t k = 0; k <= GSL_MIN(i, j); k++)
        information[i + j * m] += corner[i + k * d] * corner[j + k * d];
  return information;
}

double gkl_peak_log_volume(const gkl_peak *peak) {
  double sum = 0;
  for (size_t j = 0; j < peak->count - peak->integrated; j++)
    sum += GKL_LOG_SQRT_2PI - log(peak->root[j * (peak->count + 1)]);
  return sum;
}
