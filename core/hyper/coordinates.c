/* With M the covariance plus its floor, L its Cholesky factor and W = L^-1 L(mode), the evidence of
 * n levels is n sum log W_ii - n |W|^2 / 2. So x_ij = W_ij / sqrt(2) below the diagonal, and on it
 * x = sign(t) sqrt(t + (exp(-2 t) - 1) / 2), with t = -log W_ii. */
#include "hyper/coordinates.h"
#include "linalg/blas.h"
#include "sites/joint.h"

#include <gsl/gsl_math.h>

/* The share of a direction's variance that the data settle is kept within these. */
static const double LEAST_RELIABILITY = 0.01, MOST_RELIABILITY = 0.999;
static const double STEP = 1e-3; /* of the central differences */
enum { RUN = 64 };

/* Its matrices are held by pairs. */
struct gkl_correlated_term {
  size_t first, width;
  double *floor, *root_at_mode;
};

GKL_INLINE double signed_root(double t) {
  const double square = 0.5 * (gkl_exp_finite(-2 * t) - 1) + t;
  return fabs(t) < 1e-4 ? t * (1 - t / 3) : copysign(sqrt(fabs(square)), t);
}

GKL_INLINE double lone_coordinate(double least, double from_mode) {
  const double ratio = gkl_exp_finite(gkl_min(2 * from_mode, 700));
  return signed_root(0.5 * gkl_log((ratio + least) / (1 + least)));
}

double gkl_lone_coordinate(const gkl_hyper_coordinates *self, size_t k, double theta,
                           double *stretch) {
  const double least = self->floor[k], gap = theta - self->mode[k];
  *stretch = (lone_coordinate(least, gap + STEP) - lone_coordinate(least, gap - STEP)) / (2 * STEP);
  return lone_coordinate(least, gap);
}

/* Among the term's hyperparameters, as in model/group.h. */
static size_t place_of(size_t width, size_t i, size_t j) {
  return i == j ? i : width + j * (2 * width - j - 1) / 2 + i - j - 1;
}

/* The Cholesky factor of the effects' covariance, from their sds and partial correlations. */
GKL_INLINE void find_root(size_t width, size_t count, const double *theta, size_t stride,
                          double *root) {
  for (size_t i = 0; i < width; i++) {
    double *left = root + gkl_pair_at(i, i) * RUN;
#pragma omp simd
    for (size_t n = 0; n < count; n++)
      left[n] = gkl_exp_finite(gkl_min(theta[n + i * stride], 350));
    for (size_t j = 0; j < i; j++) {
      const double *own = theta + place_of(width, i, j) * stride;
      double *entry = root + gkl_pair_at(i, j) * RUN;
#pragma omp simd
      for (size_t n = 0; n < count; n++) {
        const double fall = gkl_exp_finite(-fabs(own[n])), share = 1 / (1 + fall * fall);
        entry[n] = left[n] * copysign((1 - fall * fall) * share, own[n]);
        left[n] *= 2 * fall * share;
      }
    }
  }
}

GKL_INLINE void eliminate(size_t count, const double *a, const double *b, double *out) {
#pragma omp simd
  for (size_t n = 0; n < count; n++) out[n] -= a[n] * b[n];
}

/* `lower` gets L. */
GKL_INLINE void factor_with_floor(const gkl_correlated_term *term, size_t count, const double *root,
                                  double *lower) {
  for (size_t i = 0; i < term->width; i++)
    for (size_t j = 0; j <= i; j++) {
      const size_t row = gkl_pair_at(i, 0) * RUN, column = gkl_pair_at(j, 0) * RUN;
      double *entry = lower + row + j * RUN;
      const double *pivot = lower + column + j * RUN;
      gkl_fill(entry, count, term->floor[gkl_pair_at(i, j)]);
      for (size_t k = 0; k <= j * RUN; k += RUN)
#pragma omp simd
        for (size_t n = 0; n < count; n++) entry[n] += root[row + k + n] * root[column + k + n];
      for (size_t k = 0; k < j * RUN; k += RUN)
        eliminate(count, lower + row + k, lower + column + k, entry);
#pragma omp simd
      for (size_t n = 0; n < count; n++)
        entry[n] = i == j ? sqrt(fabs(entry[n])) : entry[n] / pivot[n];
    }
}

GKL_CLONES static void place_term(const gkl_correlated_term *term, size_t count,
                                  const double *theta, size_t stride, double *room, double *x) {
  const size_t width = term->width;
  double *w = room, *lower = room + gkl_pair_count(width) * RUN;
  find_root(width, count, theta, stride, w);
  factor_with_floor(term, count, w, lower);
  for (size_t i = 0; i < width; i++)
    for (size_t j = 0; j <= i; j++) {
      double *entry = w + gkl_pair_at(i, j) * RUN, *out = x + place_of(width, i, j) * stride;
      const double *pivot = lower + gkl_pair_at(i, i) * RUN;
      gkl_fill(entry, count, term->root_at_mode[gkl_pair_at(i, j)]);
      for (size_t k = j; k < i; k++)
        eliminate(count, lower + gkl_pair_at(i, k) * RUN, w + gkl_pair_at(k, j) * RUN, entry);
#pragma omp simd
      for (size_t n = 0; n < count; n++) out[n] = M_SQRT1_2 * (entry[n] /= pivot[n]);
      if (i > j) continue;
#pragma omp simd
      for (size_t n = 0; n < count; n++) out[n] = signed_root(-gkl_log(entry[n]));
    }
}

GKL_CLONES static void place_lone(double least, double mode, size_t count, const double *theta,
                                  double *x) {
#pragma omp simd
  for (size_t n = 0; n < count; n++) x[n] = lone_coordinate(least, theta[n] - mode);
}

void gkl_to_hyper_coordinates(const gkl_hyper_coordinates *self, size_t count, const double *theta,
                              double *x) {
  for (size_t k = 0; k < self->d; k++)
    if (!isnan(self->floor[k]))
      place_lone(self->floor[k], self->mode[k], count, theta + k * count, x + k * count);
  const gkl_mark mark = gkl_mark_now(self->context);
  for (const gkl_correlated_term *term = self->terms; term < self->terms + self->term_count;
       term++) {
    double *room = gkl_doubles(self->context, RUN, 2 * gkl_pair_count(term->width));
    for (size_t n = 0, at = term->first * count; n < count; n += RUN)
      place_term(term, count - n < RUN ? count - n : RUN, theta + at + n, count, room, x + at + n);
  }
  gkl_release(self->context, mark);
}

void gkl_differentiate_coordinates(const gkl_hyper_coordinates *self, const double *theta,
                                   double *x, double *jacobian, double *bend) {
  const size_t d = self->d, count = 2 * d + 1;
  const gkl_mark mark = gkl_mark_now(self->context);
  double *points = gkl_doubles(self->context, count, 2 * d), *at = points + count * d;
  for (size_t j = 0; j < d; j++) {
    gkl_fill(points + j * count, count, theta[j]);
    points[2 * j + j * count] -= STEP;
    points[2 * j + 1 + j * count] += STEP;
  }
  gkl_to_hyper_coordinates(self, count, points, at);
  for (size_t i = 0; i < d; i++, at += count) {
    x[i] = at[2 * d];
    for (size_t j = 0; j < d; j++) {
      jacobian[i + j * d] = (at[2 * j + 1] - at[2 * j]) / (2 * STEP);
      if (bend) bend[i + j * d] = (at[2 * j + 1] - 2 * x[i] + at[2 * j]) / (STEP * STEP);
    }
  }
  gkl_release(self->context, mark);
}

/* Where the prior is standard, a level's posterior variance in a direction is 1 - r, and the floor
 * is (1 - r) / r. The population's coefficients take up about one level's worth of r. */
static void find_floor(gkl_form *form, const gkl_prior_term *prior, const double *root,
                       const gkl_correlated_term *term) {
  const size_t width = term->width, levels = (prior->end - prior->first) / width;
  const gkl_entries *entries = &prior->precision;
  double *within = gkl_doubles(form->context, entries->count, 1);
  double *mean = gkl_zeros(form->context, width, width + 1), *values = mean + width * width;
  form->covariances(form, prior, within);
  for (size_t e = 0; e < entries->count; e++)
    mean[(entries->row[e] - prior->first) % width +
         (entries->column[e] - prior->first) % width * width] += within[e] / (double)levels;
  gkl_symmetrise(width, mean);
  gkl_trsm('L', 'N', width, width, root, width, mean, width);
  gkl_trsm('R', 'T', width, width, root, width, mean, width);
  gkl_eigen(form->context, width, mean, values);
  gkl_trmm('L', 'N', width, width, root, width, mean, width);
  for (size_t k = 0; k < width; k++) {
    const double found = (1 - values[k]) * (double)levels / ((double)levels - 1);
    const double reliability = gkl_min(gkl_max(found, LEAST_RELIABILITY), MOST_RELIABILITY);
    for (size_t i = 0; i < width; i++)
      for (size_t j = 0; j <= i; j++)
        term->floor[gkl_pair_at(i, j)] +=
            (1 / reliability - 1) * mean[i + k * width] * mean[j + k * width];
  }
}

static gkl_correlated_term new_term(gkl_form *form, const gkl_prior_term *prior,
                                    const double *mode) {
  const size_t pairs = prior->hyper_count, width = (size_t)sqrt(2 * (double)pairs);
  double *kept = gkl_zeros(form->context, pairs, 2);
  const gkl_correlated_term term = {prior->first_hyper, width, kept, kept + pairs};
  const gkl_mark mark = gkl_mark_now(form->context);
  double *root = gkl_doubles(form->context, RUN, 2 * pairs), *lower = root + RUN * pairs;
  double *square = gkl_zeros(form->context, width, width);
  find_root(width, 1, mode + term.first, 1, root);
  for (size_t i = 0; i < width; i++)
    for (size_t j = 0; j <= i; j++) square[i + j * width] = root[gkl_pair_at(i, j) * RUN];
  find_floor(form, prior, square, &term);
  factor_with_floor(&term, 1, root, lower);
  for (size_t k = 0; k < pairs; k++) term.root_at_mode[k] = lower[k * RUN];
  gkl_release(form->context, mark);
  return term;
}

gkl_hyper_coordinates gkl_new_hyper_coordinates(gkl_form *form, const double *mode) {
  const gkl_model *model = form->model;
  gkl_correlated_term *terms = gkl_alloc(form->context, model->term_count, sizeof *terms);
  gkl_hyper_coordinates self = {
      form->context, model->hyper_count, 0, mode, gkl_doubles(form->context, model->hyper_count, 1),
      terms};
  gkl_fill(self.floor, self.d, 1);
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++) {
    if (!term->constrain) continue;
    gkl_fill(self.floor + term->first_hyper, term->hyper_count, NAN);
    terms[self.term_count++] = new_term(form, term, mode);
  }
  return self;
}
