#include "special/sobol.h"

#include <gsl/gsl_qrng.h>

static void free_sequence(void *sequence) { gsl_qrng_free(sequence); }

double *gkl_sobol_points(gkl_context *context, size_t dimension, size_t count) {
  double *points = gkl_zeros(context, dimension, count);
  const gsl_qrng *sequence =
      gkl_own(context, gsl_qrng_alloc(gsl_qrng_sobol, (unsigned)dimension), free_sequence);
  for (size_t i = 1; i < count; i++) gsl_qrng_get(sequence, points + i * dimension);
  return points;
}
