#include "inference/natural.h"
#include "linalg/blas.h"

void gkl_chart_iterate(const gkl_chart *chart, const gkl_iterate *at) {
  for (size_t j = 0; j < chart->size; j++) {
    at->state[chart->natural_at + j] = 0;
    at->step[chart->natural_at + j] = at->gradient[chart->mean_at + j];
    at->gradient[chart->natural_at + j] = at->step[chart->mean_at + j];
  }
}

static void find_move(const gkl_chart *chart, const gkl_iterate *from, const gkl_iterate *to) {
  for (size_t j = 0; j < chart->size; j++)
    chart->move[j] = to->state[chart->mean_at + j] - from->state[chart->mean_at + j];
}

/* About one end's mean, nu changes by the other end's A times the move. */
static double slope_at(const gkl_chart *chart, const gkl_iterate *end, const gkl_iterate *other) {
  const size_t size = chart->size;
  gkl_gemv('N', size, size, 1, other->state + chart->matrix_at, size, chart->move, 0, chart->pull);
  return gkl_dot(size, end->gradient + chart->natural_at, chart->pull);
}

void gkl_chart_slopes(const gkl_chart *chart, const gkl_iterate *from, const gkl_iterate *to,
                      double *start_slope, double *end_slope) {
  find_move(chart, from, to);
  *start_slope = slope_at(chart, from, to);
  *end_slope = slope_at(chart, to, from);
}

static void shift_origin(const gkl_chart *chart, const gkl_iterate *at) {
  const size_t size = chart->size, matrix = chart->matrix_at, natural = chart->natural_at;
  const double *move = chart->move, *slope = at->gradient + natural;
  gkl_gemv('N', size, size, -1, at->state + matrix, size, move, 1, at->state + natural);
  gkl_gemv('N', size, size, -1, at->step + matrix, size, move, 1, at->step + natural);
  for (size_t j = 0; j < size; j++) {
    double *column = at->gradient + matrix + j * size;
#pragma omp simd
    for (size_t i = 0; i < size; i++) column[i] += 0.5 * (slope[i] * move[j] + move[i] * slope[j]);
  }
}

void gkl_chart_follow(const gkl_chart *chart, const gkl_iterate *from, const gkl_iterate *to,
                      const gkl_secant *secant) {
  find_move(chart, from, to);
  shift_origin(chart, from);
  for (size_t k = 0; k < secant->count; k++) shift_origin(chart, &secant->changes[k]);
}
