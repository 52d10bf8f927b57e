#include "forms/sparse_system.h"
#include "linalg/blas.h"

#include <math.h>
#include <string.h>

void gkl_to_coordinates(const gkl_sparse_coordinates *self, const double *w, double *u) {
  for (size_t j = 0; j < self->size; j++) u[self->place[j]] = w[j];
  if (!self->centre) return;
  u[0] = w[0];
  u[self->place[0]] -= gkl_dot(self->size, self->centre, w);
}

void gkl_add_gradient(const gkl_sparse_coordinates *self, const double *in_u, double *in_w) {
  for (size_t j = 0; j < self->size; j++) in_w[j] += in_u[self->place[j]];
  if (!self->centre) return;
  in_w[0] += in_u[0];
  gkl_axpy(self->size, -in_u[self->place[0]], self->centre, in_w);
}

/* The x with x' u = h' w that leaves out the extra coordinate. */
static void to_row(const gkl_sparse_coordinates *self, const double *h, double *x) {
  x[0] = 0;
  for (size_t j = 0; j < self->size; j++)
    x[self->place[j]] = h[j] + (self->centre ? h[0] * self->centre[j] : 0);
}

static void to_coefficients(const gkl_sparse_coordinates *self, const double *u, double *w) {
  for (size_t j = 0; j < self->size; j++) w[j] = u[self->place[j]];
  if (self->centre) w[0] += gkl_dot(self->size, self->centre, w);
}

gkl_sparse_system gkl_new_sparse_system(gkl_context *context,
                                        const gkl_sparse_coordinates *coordinates,
                                        const gkl_supernodes *layout) {
  const size_t size = coordinates->pattern.size;
  double *vectors = gkl_doubles(context, size, 3);
  return (gkl_sparse_system){coordinates, gkl_new_sparse_cholesky(context, layout),
                             .vector = vectors, vectors + size, vectors + 2 * size};
}

bool gkl_factor_system(gkl_sparse_system *self, double *entries) {
  const gkl_sparse_coordinates *coordinates = self->coordinates;
  const size_t size = coordinates->pattern.size;
  const double curvature = entries[0];
  if (coordinates->centre) entries[0] = 1;
  const bool is_definite = gkl_factor_sparse(&self->cholesky, entries);
  entries[0] = curvature;
  self->log_determinant = self->cholesky.log_determinant;
  if (!is_definite || !coordinates->centre) return is_definite;
  memset(self->vector, 0, size * sizeof(double));
  self->vector[0] = 1;
  to_row(coordinates, self->vector, self->half);
  gkl_sparse_forward(&self->cholesky, self->half);
  gkl_sparse_backward(&self->cholesky, memcpy(self->solved, self->half, size * sizeof(double)));
  self->spread = gkl_dot(size, self->half, self->half);
  self->share = curvature / (1 + curvature * self->spread);
  self->log_determinant += log1p(curvature * self->spread);
  /* S loses this factor to cancellation. */
  self->cholesky.inflation = fmax(self->cholesky.inflation, curvature * self->spread);
  return isfinite(self->log_determinant);
}

void gkl_invert_system(gkl_sparse_system *self, double *entries) {
  const gkl_pattern *pattern = &self->coordinates->pattern;
  gkl_invert_sparse(&self->cholesky, entries);
  if (!self->coordinates->centre) return;
  for (size_t j = 1; j < pattern->size; j++)
    for (size_t k = pattern->start[j]; k < pattern->start[j + 1]; k++)
      entries[k] -= self->share * self->solved[j] * self->solved[pattern->row[k]];
  entries[0] = self->spread * (1 - self->share * self->spread);
}

/* u = F (I - scale * half half') u, and from that to w. */
static void finish(const gkl_sparse_system *self, double scale, double *w) {
  const size_t size = self->coordinates->pattern.size;
  if (self->coordinates->centre)
    gkl_axpy(size, -scale * gkl_dot(size, self->half, self->vector), self->half, self->vector);
  gkl_sparse_backward(&self->cholesky, self->vector);
  to_coefficients(self->coordinates, self->vector, w);
}

void gkl_solve_system(const gkl_sparse_system *self, double *x) {
  to_row(self->coordinates, x, self->vector);
  gkl_sparse_forward(&self->cholesky, self->vector);
  finish(self, self->share, x);
}

void gkl_colour(const gkl_sparse_system *self, double *z) {
  self->vector[0] = 0;
  for (size_t j = 0; j < self->coordinates->size; j++)
    self->vector[self->coordinates->place[j]] = z[j];
  finish(self, self->share / (1 + sqrt(1 - self->share * self->spread)), z);
}

double gkl_system_variance(const gkl_sparse_system *self, size_t count, gkl_nonzero *x) {
  double product = 0;
  for (size_t k = 0; self->coordinates->centre && k < count; k++)
    product += x[k].value * self->solved[x[k].index];
  return gkl_sparse_quadratic(&self->cholesky, count, x) - self->share * product * product;
}
