#include "posterior/sample.h"
#include "base/simd.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

enum { RUN = 256 };
/* The parts end at evenly spaced normal scores within these. */
static const double PART_REACH = 3.1;
/* In normal scores. Below this, the density of 4,000 points had visible ripples. */
static const double SMOOTHING = 0.28;

GKL_INLINE void project(const gkl_node_sample *sample, const double *loadings, size_t stride,
                        size_t first, size_t count, double *x) {
  memset(x, 0, count * sizeof *x);
  for (size_t j = 0; j < sample->dimension; j++) {
    const double *column = sample->points + first + j * sample->count,
                 loading = loadings[j * stride];
#pragma omp simd
    for (size_t i = 0; i < count; i++) x[i] += loading * column[i];
  }
}

/* The cells are even in x / (unit + |x|). The unit is the mean deviation of the first points, which
 * stays near the bulk where heavy tails inflate the sd. */
GKL_CLONES static void fill_cells(const gkl_node_sample *sample, const double *loadings,
                                  size_t stride, double (*sums)[4]) {
  double x[RUN], unit = 0;
  int cell[RUN];
  for (size_t first = 0; first < sample->count; first += RUN) {
    const size_t count = sample->count - first < RUN ? sample->count - first : RUN;
    const double *weight = sample->weight + first;
    project(sample, loadings, stride, first, count, x);
    if (first == 0) {
      double total = 1e-300;
      for (size_t i = 0; i < count; i++) unit += weight[i] * fabs(x[i]), total += weight[i];
      unit = 2 * unit / total + 1e-300;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++)
      cell[i] = (int)(0.5 * (GKL_CELLS - 1) * (1 + gkl_max(x[i] / (unit + fabs(x[i])), -1)));
    for (size_t i = 0; i < count; i++) {
      double *sum = sums[cell[i]];
      sum[0] += weight[i];
      sum[1] += weight[i] * x[i];
      sum[2] += weight[i] * x[i] * x[i];
    }
  }
}

void gkl_project_sample(const gkl_node_sample *sample, const double *loadings, size_t stride,
                        gkl_projection *histogram) {
  double sums[GKL_CELLS][4] = {{0}};
  fill_cells(sample, loadings, stride, sums);
  histogram->count = 0;
  for (size_t c = 0; c < GKL_CELLS; c++) {
    if (sums[c][0] == 0) continue;
    const size_t at = histogram->count++;
    const double mean = histogram->mean[at] = sums[c][1] / sums[c][0];
    histogram->weight[at] = sums[c][0];
    histogram->variance[at] = gkl_max(sums[c][2] / sums[c][0] - mean * mean, 0);
  }
}

size_t gkl_part_count(double node_weight) {
  return (size_t)gkl_max(1, round(GKL_MOST_PARTS * pow(gkl_min(node_weight, 1), 0.6)));
}

void gkl_part_shares(size_t parts, double *share) {
  double below = 0;
  for (size_t b = 1; b <= parts; b++) {
    const double end =
        b == parts ? 1 : gsl_cdf_ugaussian_P(PART_REACH * (2 * (double)b / (double)parts - 1));
    share[b - 1] = end - below;
    below = end;
  }
}

/* Each part takes its share of the cells, in order. */
static void cut_parts(const gkl_projection *histogram, size_t parts, const double *share,
                      double *mean, double *variance) {
  size_t c = 0;
  double left = histogram->weight[0];
  for (size_t b = 0; b < parts; b++) {
    const double origin = histogram->mean[c];
    double first = 0, second = 0;
    for (double wanted = share[b]; wanted > 0;) {
      const double taken = c + 1 < histogram->count ? gkl_min(wanted, left) : wanted;
      const double gap = histogram->mean[c] - origin;
      first += taken * gap;
      second += taken * (gap * gap + histogram->variance[c]);
      wanted -= taken;
      left -= taken;
      if (left <= 0 && c + 1 < histogram->count) left = histogram->weight[++c];
    }
    mean[b] = origin + first / share[b];
    variance[b] = gkl_max(second / share[b] - pow(first / share[b], 2), 0);
  }
}

/* The mean gap between the parts near part b. The outermost may lie far off, and are left out. */
static double local_gap(const double *centre, size_t parts, size_t b) {
  const size_t margin = parts > 3, reach = 1 + parts / 16;
  const size_t from = b > margin + reach ? b - reach : margin;
  const size_t to = b + reach < parts - 1 - margin ? b + reach : parts - 1 - margin;
  return to > from ? (centre[to] - centre[from]) / (double)(to - from) : 0;
}

/* Normals no wider than their parts would show the sample's noise as ripples. Each is widened in
 * proportion to the local gap, which keeps the skewness to first order, and the whole is then
 * shrunk to keep its variance. */
void gkl_histogram_parts(const gkl_projection *histogram, size_t parts, const double *share,
                         size_t stride, double *mean, double *variance) {
  double centre[GKL_MOST_PARTS], own[GKL_MOST_PARTS], middle = 0, before = 0, after = 0;
  cut_parts(histogram, parts, share, centre, own);
  for (size_t b = 0; b < parts; b++) middle += share[b] * centre[b];
  for (size_t b = 0; b < parts; b++) {
    const double gap = local_gap(centre, parts, b);
    const double offset = pow(centre[b] - middle, 2);
    before += share[b] * (offset + own[b]);
    own[b] += gkl_max(0.5, pow(SMOOTHING * (double)parts / (2 * PART_REACH), 2)) * gap * gap;
    after += share[b] * (offset + own[b]);
  }
  const double shrinkage = after > 0 ? before / after : 1;
  for (size_t b = 0; b < parts; b++) {
    mean[b * stride] = middle + sqrt(shrinkage) * (centre[b] - middle);
    variance[b * stride] = shrinkage * own[b];
  }
}
