#include "linalg/structure.h"
#include "base/simd.h"
#include "linalg/blas.h"
#include "linalg/sparse.h"

#include <string.h>

gkl_centred_structure gkl_centre_structure(gkl_context *context, const gkl_structure *covariance,
                                           const gkl_design *design) {
  const double *centre = gkl_pending_centre(design);
  if (!centre) return (gkl_centred_structure){covariance, .base = 0};
  const gkl_band band = covariance->band;
  double *linear = gkl_zeros(context, band.size, 1);
  for (size_t j = 0; j < band.size; j++) {
    const double *column = covariance->entries + j * band.stride;
    linear[j] -= 2 * column[j] * centre[j];
    for (size_t i = j + 1; i < j + gkl_band_reach(band, j); i++) {
      linear[i] -= 2 * column[i] * centre[j];
      linear[j] -= 2 * column[i] * centre[i];
    }
  }
  return (gkl_centred_structure){
      covariance, linear, gkl_centre_shift(context, design, covariance->rank, covariance->columns),
      -0.5 * gkl_dot(band.size, linear, centre)};
}

void gkl_strip_variances(const gkl_strip *strip, const gkl_centred_structure *marginals,
                         double *variance) {
  const gkl_structure *covariance = marginals->covariance;
  const size_t rank = covariance->rank;
  if (marginals->linear)
    gkl_strip_apply(strip, 1, marginals->linear, &marginals->base, variance);
  else
    memset(variance, 0, strip->count * sizeof *variance);
  gkl_strip_quadratic(strip, covariance->band, covariance->entries, variance);
  for (size_t i = 0; i < strip->count; i++) variance[i] = gkl_max(0, variance[i]);
  if (rank == 0) return;
  gkl_strip_apply(strip, rank, covariance->columns, marginals->shift, strip->scratch);
  for (size_t i = 0; i < strip->count; i++)
    variance[i] += gkl_dot(rank, strip->scratch + i * rank, strip->scratch + i * rank);
}

typedef struct {
  gkl_centred_structure marginals;
  double *variance;
} variance_job;

static void write_variances(const void *data, const gkl_strip *strip, double *sums) {
  const variance_job *job = data;
  double variance[GKL_PANEL_ROWS];
  gkl_strip_variances(strip, &job->marginals, variance);
  memcpy(job->variance + strip->first, variance, strip->count * sizeof *variance);
  (void)sums;
}

void gkl_structure_variances(gkl_context *context, const gkl_structure *covariance,
                             const gkl_design *design, double *variance) {
  const gkl_mark mark = gkl_mark_now(context);
  const gkl_design rows = gkl_fill_full_columns(context, design);
  const variance_job job = {gkl_centre_structure(context, covariance, &rows), variance};
  gkl_run_sweep(context,
                &(gkl_sweep){&rows, write_variances, &job, 0,
                             gkl_band_products(&rows, covariance->band.width) + covariance->rank,
                             .scratch_per_row = covariance->rank});
  gkl_release(context, mark);
}
