#include "predict/cdf_surface.h"
#include "base/simd.h"

#include <gsl/gsl_poly.h>
#include <stdbool.h>
#include <string.h>

enum { PLACES = GKL_PLACE_TERMS, SHARES = GKL_SHARE_TERMS, LANES = GKL_SURFACE_LANES };
enum { BLOCK = GKL_MIXTURE_BLOCK, MOST_STEPS = 6 };

/* Halley's method leaves about the cube of a step, on the scale of the density. */
static const double LAST_STEP = 5e-3;

static double chebyshev_point(double index, size_t count) {
  return -cos(acos(-1) * index / (double)(count - 1));
}

/* Turns values at the Chebyshev points into the coefficients of their polynomial. */
static void interpolate(size_t count, size_t stride, double *values) {
  double points[PLACES], terms[PLACES], differences[PLACES], work[PLACES];
  for (size_t j = 0; j < count; j++) {
    points[j] = chebyshev_point((double)j, count);
    terms[j] = values[j * stride];
  }
  gsl_poly_dd_init(differences, points, terms, count);
  gsl_poly_dd_taylor(terms, 0, differences, points, count, work);
  for (size_t j = 0; j < count; j++) values[j * stride] = terms[j];
}

static double cdf_at(const gkl_cdf_surface *surface, double (*cdf)(void *, double, double),
                     void *data, double u, double t) {
  const double s = surface->scale / (surface->most_share -
                                     0.5 * (surface->most_share - surface->least_share) * (1 - t));
  return cdf(data, s * (surface->middle + surface->reach * u),
             gkl_max(0, (s - surface->scale) * (s + surface->scale)));
}

double gkl_fit_surface(gkl_cdf_surface *surface, double (*cdf)(void *, double, double),
                       void *data) {
  double grid[PLACES * SHARES], worst = 0;
  for (size_t a = 0; a < PLACES; a++) {
    for (size_t b = 0; b < SHARES; b++)
      grid[b + a * SHARES] = cdf_at(surface, cdf, data, chebyshev_point((double)a, PLACES),
                                    chebyshev_point((double)b, SHARES));
    interpolate(SHARES, 1, grid + a * SHARES);
  }
  for (size_t b = 0; b < SHARES; b++) interpolate(PLACES, SHARES, grid + b);
  memcpy(surface->terms, grid, sizeof grid);
  for (size_t b = 0; b + 1 < SHARES; b++) {
    const double t = chebyshev_point((double)b + 0.5, SHARES);
    double terms[PLACES];
    for (size_t a = 0; a < PLACES; a++) terms[a] = gsl_poly_eval(surface->terms[a], SHARES, t);
    for (size_t a = 0; a + 1 < PLACES; a += 2) {
      const double u = chebyshev_point((double)a + 0.5, PLACES);
      const double error = fabs(gsl_poly_eval(terms, PLACES, u) - cdf_at(surface, cdf, data, u, t));
      worst = isnan(error) ? INFINITY : gkl_max(worst, error);
    }
  }
  return worst;
}

/* One node's cdf for a few rows, as polynomials in u = (x - origin) slope. */
typedef struct {
  double origin[LANES], slope[LANES], terms[PLACES][LANES];
} curves;

/* Also adds the node's part of a first guess, and raises `extent` past 1 for a row not covered. */
GKL_INLINE void slice(const gkl_cdf_surface *surface, const double *mean, const double *variance,
                      double weight, curves *out, double *guess, double *extent) {
  const double scale = surface->scale, most = surface->most_share,
               stretch = 2 / (most - surface->least_share);
  const double middle = surface->middle, narrowing = 1 / surface->reach;
  _Alignas(64) double t[LANES];
#pragma omp simd
  for (size_t l = 0; l < LANES; l++) {
    const double s = sqrt(scale * scale + variance[l]), inverse = 1 / s;
    t[l] = 1 - stretch * (most - scale * inverse);
    out->origin[l] = mean[l] + middle * s;
    out->slope[l] = narrowing * inverse;
    guess[l] += weight * out->origin[l];
    extent[l] = gkl_max(extent[l], fabs(t[l]) - 1e-9);
  }
  for (size_t a = 0; a < PLACES; a++)
#pragma omp simd
    for (size_t l = 0; l < LANES; l++) {
      double sum = surface->terms[a][SHARES - 1];
#pragma GCC unroll 16
      for (size_t b = 2; b <= SHARES; b++) sum = sum * t[l] + surface->terms[a][SHARES - b];
      out->terms[a][l] = weight * sum;
    }
}

/* Adds the cdf, its slope and half its second derivative, and raises `extent` to |u|. */
GKL_INLINE void add_node(const curves *node, const double *x, double f[3][LANES], double *extent) {
#pragma omp simd
  for (size_t l = 0; l < LANES; l++) {
    const double slope = node->slope[l], u = (x[l] - node->origin[l]) * slope;
    double value = node->terms[PLACES - 1][l], first = 0, second = 0;
#pragma GCC unroll 16
    for (size_t a = 2; a <= PLACES; a++) {
      second = second * u + first;
      first = first * u + value;
      value = value * u + node->terms[PLACES - a][l];
    }
    f[0][l] += value;
    f[1][l] += first * slope;
    f[2][l] += second * slope * slope;
    extent[l] = gkl_max(extent[l], fabs(u));
  }
}

GKL_CLONES static void solve_lanes(const gkl_cdf_surface *surfaces, const gkl_normal_mixtures *eta,
                                   const size_t *rows, double probability, curves *nodes,
                                   double *out) {
  _Alignas(64) double x[LANES] = {0}, share_extent[LANES] = {0}, extent[LANES], f[3][LANES];
  for (size_t k = 0; k < eta->nodes; k++) {
    _Alignas(64) double mean[LANES], variance[LANES];
    const double *m = eta->mean + k * BLOCK, *v = eta->variance + k * BLOCK;
    const bool is_run = rows[LANES - 1] == rows[0] + LANES - 1;
    for (size_t l = 0; !is_run && l < LANES; l++) mean[l] = m[rows[l]], variance[l] = v[rows[l]];
    slice(surfaces + k, is_run ? m + rows[0] : mean, is_run ? v + rows[0] : variance,
          eta->weight[k], nodes + k, x, share_extent);
  }
  const double per_tail = 1 / gkl_min(probability, 1 - probability);
  double unfinished = 1;
  for (int step = 0; unfinished > 0 && step < MOST_STEPS; step++) {
    memset(f, 0, sizeof f);
    memcpy(extent, share_extent, sizeof extent);
    for (size_t k = 0; k < eta->nodes; k++) add_node(nodes + k, x, f, extent);
    unfinished = 0;
#pragma omp simd reduction(+ : unfinished)
    for (size_t l = 0; l < LANES; l++) {
      const double gap = probability - f[0][l], length = fabs(gap) * per_tail;
      x[l] += gap * f[1][l] / (f[1][l] * f[1][l] + gap * f[2][l]);
      out[l] = (length < LAST_STEP) & (extent[l] <= 1) ? x[l] : NAN;
      unfinished += (length >= LAST_STEP) & (share_extent[l] <= 1) ? 1.0 : 0;
    }
  }
}

void gkl_surface_quantiles(const gkl_cdf_patches *patches, const gkl_normal_mixtures *eta,
                           double probability, double *room, double *quantiles) {
  size_t rows[BLOCK], count = eta->count;
  for (size_t i = 0; i < count; i++) rows[i] = i, quantiles[i] = NAN;
  for (size_t patch = 0; patch < patches->count; patch++) {
    for (size_t i = count; i % LANES > 0; i++) rows[i] = rows[0];
    size_t left = 0;
    for (size_t first = 0; first < count; first += LANES) {
      double found[LANES];
      solve_lanes(patches->surfaces[patch], eta, rows + first, probability, (curves *)room, found);
      for (size_t i = first; i < first + LANES && i < count; i++) {
        quantiles[rows[i]] = found[i - first];
        if (isnan(found[i - first])) rows[left++] = rows[i];
      }
    }
    count = left;
  }
}
