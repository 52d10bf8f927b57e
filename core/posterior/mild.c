#include "posterior/mild.h"
#include "base/simd.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

/* A shape is mild if its kurtosis is near 1.5 skewness^2, as a gamma's is. By Cornish and Fisher's
 * expansion, this much more moves the end of a 95% interval by 0.02 sd, which bounds the error
 * however the kurtosis arose. A lighter node may have more, up to the second figure. */
static const double MOST_SKEWNESS = 0.8, USUAL_EXCESS = 0.3, MOST_EXCESS = 1;
/* The cubic must rise this far on both sides, which is past the outer slices' means. */
static const double RISING_REACH = 3.4;
enum { FLEISHMAN_ROUNDS = 4 };

/* Single precision leaves the moments four digits. Each lane is a row. */
enum { LANES = 8, VECTORS = GKL_SHAPE_ROWS / LANES };
typedef float lanes __attribute__((vector_size(4 * LANES)));
typedef struct {
  lanes part[VECTORS];
} for_rows;

GKL_CLONES static void sum_powers(const gkl_node_sample *sample, const for_rows *unit,
                                  for_rows *cubes, for_rows *fourths) {
  for (size_t i = 0; i < sample->count; i++) {
    lanes x[VECTORS] = {{0}};
    for (size_t j = 0; j < sample->dimension; j++) {
      const float coordinate = (float)sample->points[i + j * sample->count];
#pragma GCC unroll 4
      for (size_t v = 0; v < VECTORS; v++) x[v] += coordinate * unit[j].part[v];
    }
    const float weight = (float)sample->weight[i];
#pragma GCC unroll 4
    for (size_t v = 0; v < VECTORS; v++) {
      const lanes cube = weight * x[v] * x[v] * x[v];
      cubes->part[v] += cube;
      fourths->part[v] += cube * x[v];
    }
  }
}

void gkl_find_projected_shapes(const gkl_node_sample *sample, size_t count, const double *loadings,
                               size_t stride, gkl_cumulants *shapes) {
  for (size_t r = 0; r < count; r++) shapes[r] = (gkl_cumulants){0, NAN, NAN};
  if (sample->dimension > GKL_SHAPE_DIMENSIONS) return;
  for_rows unit[GKL_SHAPE_DIMENSIONS] = {0}, cubes = {0}, fourths = {0};
  for (size_t r = 0; r < count; r++) {
    double square = 0;
    for (size_t j = 0; j < sample->dimension; j++)
      square += loadings[r + j * stride] * loadings[r + j * stride];
    shapes[r].sd = sqrt(square);
    for (size_t j = 0; j < sample->dimension; j++)
      unit[j].part[r / LANES][r % LANES] = (float)(loadings[r + j * stride] / shapes[r].sd);
  }
  sum_powers(sample, unit, &cubes, &fourths);
  for (size_t r = 0; r < count; r++) {
    shapes[r].skewness = cubes.part[r / LANES][r % LANES];
    shapes[r].kurtosis = fourths.part[r / LANES][r % LANES] - 3;
  }
}

void gkl_slice_normal(size_t count, const double *share, gkl_normal_slice *slices) {
  double below = 0, before[3] = {0};
  for (size_t b = 0; b < count; b++) {
    below += share[b];
    const double z = b + 1 < count ? gsl_cdf_ugaussian_Pinv(below) : 0;
    const double density = b + 1 < count ? gsl_ran_ugaussian_pdf(z) : 0;
    const double up_to[3] = {-density, below - z * density, -(z * z + 2) * density};
    slices[b].share = share[b];
    for (size_t k = 0; k < 3; before[k] = up_to[k], k++)
      slices[b].power[k] = (up_to[k] - before[k]) / share[b];
  }
}

/* b z + c (z^2 - 1) + d z^3 */
typedef struct {
  double b, c, d;
} cubic;

static cubic fleishman(double skewness, double kurtosis) {
  double b = 1, c = 0, d = 0;
  for (int round = 0; round < FLEISHMAN_ROUNDS; round++) {
    c = skewness / (2 * (b * b + 24 * b * d + 105 * d * d + 2));
    b = sqrt(1 - 2 * c * c - 6 * d * d) - 3 * d;
    const double found = b * d + c * c * (1 + b * b + 28 * b * d) +
                         d * d * (12 + 48 * b * d + 141 * c * c + 225 * d * d);
    d += (kurtosis / 24 - found) / (1 + 18 * d);
  }
  return (cubic){sqrt(1 - 2 * c * c - 6 * d * d) - 3 * d, c, d};
}

static double slope_of(cubic h, double z) { return h.b + z * (2 * h.c + 3 * h.d * z); }

bool gkl_mild_projection(gkl_cumulants shape, double node_weight, size_t count,
                         const gkl_normal_slice *slices, gkl_projection *cells) {
  const double excess = fabs(shape.kurtosis - 1.5 * shape.skewness * shape.skewness);
  if (!(fabs(shape.skewness) < MOST_SKEWNESS &&
        excess < gkl_min(USUAL_EXCESS / sqrt(node_weight), MOST_EXCESS)))
    return false;
  const cubic h = fleishman(shape.skewness, shape.kurtosis);
  if (!(slope_of(h, -RISING_REACH) > 0 && slope_of(h, RISING_REACH) > 0)) return false;
  double total = 0;
  for (size_t b = 0; b < count; b++) {
    const double *z = slices[b].power, slope = slope_of(h, z[0]);
    cells->weight[b] = slices[b].share;
    cells->mean[b] = h.b * z[0] + h.c * (z[1] - 1) + h.d * z[2];
    cells->variance[b] = slope * slope * (z[1] - z[0] * z[0]);
    total += slices[b].share * (cells->mean[b] * cells->mean[b] + cells->variance[b]);
  }
  const double scale = shape.sd / sqrt(total);
  for (size_t b = 0; b < count; b++) cells->mean[b] *= scale, cells->variance[b] *= scale * scale;
  cells->count = count;
  return true;
}
