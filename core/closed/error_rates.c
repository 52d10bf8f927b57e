/* Where a likelihood exceeds a threshold, and the error rates when it is assumed wrongly.
 *
 * The true region A and the assumed region B have four ends between them. In order, these bound
 * three pieces. An outer piece belongs to one region, and the middle one to both or to neither. */
#include "closed/batch.h"

enum { LIK_MEAN, LIK_SD, SHIFT, THRESHOLD, ASSUMED_SD, POPULATION_MEAN, POPULATION_SD };
enum { FP, FN, TP, TN };

/* The square of the region's half width in sds, which is negative if the region is empty. */
GKL_INLINE double squared_reach(double sd, double threshold) {
  return 2 * gkl_log_quotient(GKL_INV_SQRT_2PI / threshold, sd);
}

static bool any_negative(const double *lanes, size_t count) {
  return gkl_count_between(lanes, count, 0, INFINITY) < count;
}

GKL_CLONES static void points(gkl_batch *batch) {
  gkl_reals square;
  GKL_EACH (i, batch->count) {
    const double mean = batch->in[0][i], sd = batch->in[1][i];
    square[i] = squared_reach(sd, batch->in[2][i]);
    const double half = square[i] < 0 ? NAN : sd * sqrt(fabs(square[i]));
    batch->out[0][i] = mean - half;
    batch->out[1][i] = mean + half;
  }
  batch->is_unreached |= any_negative(square, batch->count);
}

void gkl_threshold_points(gkl_batch *batch) { points(batch); }

/* Lengths are in the population's sds, and positions are its z values. */
typedef struct {
  const double *assumed_sd, *population_sd;
  gkl_reals true_reach, assumed_reach; /* half widths, in each likelihood's own sds */
  gkl_reals growth;                    /* B's half width less A's, in the feature's units */
  gkl_reals true_half, assumed_half, true_centre, assumed_centre;
  gkl_reals left_move, right_move, overlap; /* B's ends less A's; negative overlap is a gap */
  gkl_reals z[4], height[4];
} regions;

GKL_CLONES static void find_reaches(regions *both, gkl_batch *batch) {
  const size_t count = batch->count;
  const double *sd = batch->in[LIK_SD], *assumed_sd = batch->in[ASSUMED_SD];
  gkl_reals square;
  GKL_EACH (i, count) {
    square[i] = squared_reach(sd[i], batch->in[THRESHOLD][i]);
    both->true_reach[i] = both->assumed_reach[i] = sqrt(gkl_max(square[i], 0));
    both->growth[i] = 0;
  }
  batch->is_unreached |= any_negative(square, count);
  if (!assumed_sd) return;
  GKL_EACH (i, count) {
    square[i] = squared_reach(assumed_sd[i], batch->in[THRESHOLD][i]);
    const double own = both->true_reach[i], other = sqrt(gkl_max(square[i], 0));
    const double change = gkl_log_quotient(sd[i], assumed_sd[i]);
    const double close = (assumed_sd[i] - sd[i]) * other + 2 * sd[i] * change / (own + other);
    const double direct = assumed_sd[i] * other - sd[i] * own;
    both->assumed_reach[i] = other;
    both->growth[i] = fabs(change) < gkl_min(own * other, 0.5) ? close : direct;
  }
  batch->is_unreached |= any_negative(square, count);
}

/* Past 40 sds nothing is left, and the limit keeps infinities out of the sums. */
GKL_INLINE double hold(double z) { return gkl_clamp(z, -40, 40); }

GKL_INLINE void place_ends(regions *both, const gkl_batch *batch, size_t i) {
  const double a = batch->in[LIK_SD][i] * both->true_reach[i];
  const double b = both->assumed_sd[i] * both->assumed_reach[i];
  /* An empty region is put out of the way: A to the far left, B to the far right. */
  const double per_sd = 1 / both->population_sd[i], given = batch->in[SHIFT][i];
  const double a_given = both->true_centre[i], b_given = both->assumed_centre[i];
  const double a_centre = a > 0 ? a_given : -INFINITY, b_centre = b > 0 ? b_given : INFINITY;
  const double shift = gkl_min(a, b) > 0 ? given : INFINITY;
  const double inner_left = gkl_max(a_centre - a, b_centre - b);
  const double inner_right = gkl_min(a_centre + a, b_centre + b);
  both->z[0][i] = hold(gkl_min(a_centre - a, b_centre - b) * per_sd);
  both->z[1][i] = hold(gkl_min(inner_left, inner_right) * per_sd);
  both->z[2][i] = hold(gkl_max(inner_left, inner_right) * per_sd);
  both->z[3][i] = hold(gkl_max(a_centre + a, b_centre + b) * per_sd);
  both->true_half[i] = a * per_sd;
  both->assumed_half[i] = b * per_sd;
  both->left_move[i] = (shift - both->growth[i]) * per_sd;
  both->right_move[i] = (shift + both->growth[i]) * per_sd;
  both->overlap[i] = gkl_min(2 * gkl_min(a, b), a + b - fabs(shift)) * per_sd;
}

GKL_CLONES static void find_regions(regions *both, gkl_batch *batch) {
  const double *const *in = batch->in;
  const size_t count = batch->count;
  both->assumed_sd = in[ASSUMED_SD] ? in[ASSUMED_SD] : in[LIK_SD];
  both->population_sd = in[POPULATION_SD] ? in[POPULATION_SD] : both->assumed_sd;
  find_reaches(both, batch);
  const double *mean = in[POPULATION_MEAN] ? in[POPULATION_MEAN] : in[LIK_MEAN];
  const double follows = in[POPULATION_MEAN] ? 0 : 1;
  GKL_EACH (i, count) {
    const double apart = in[LIK_MEAN][i] - mean[i];
    both->true_centre[i] = apart - follows * in[SHIFT][i];
    both->assumed_centre[i] = apart + (1 - follows) * in[SHIFT][i];
  }
  GKL_EACH (i, count) place_ends(both, batch, i);
  for (int k = 0; k < 4; k++)
    GKL_EACH (i, count) both->height[k][i] = gkl_gaussian_density(both->z[k][i]);
}

/* An outer piece's width: how far that end has moved, or all of its region if the two are apart.
 * `outwards` is positive if B's end is the outer one. */
GKL_INLINE double outer_width(const regions *both, size_t i, double outwards) {
  const double a = both->true_half[i], b = both->assumed_half[i];
  return gkl_min(fabs(outwards), 2 * (outwards > 0 ? b : a));
}

GKL_INLINE double piece(const regions *both, gkl_reals tail[4], size_t i, int k, double width) {
  return gkl_area_between((gkl_edge){both->z[k][i], both->height[k][i], tail[k][i]},
                          (gkl_edge){both->z[k + 1][i], both->height[k + 1][i], tail[k + 1][i]},
                          width, 1, 1);
}

/* 1 if x is positive and 0 if it is negative. Weighing by this, in place of choosing on the same
 * test again and again, is what lets these long loops vectorise without AVX-512. */
GKL_INLINE double step(double x) { return 0.5 + copysign(0.5, x); }

GKL_INLINE double blend(double weight, double first, double second) {
  return weight * first + (1 - weight) * second;
}

GKL_INLINE void add_pieces(const regions *both, gkl_reals tail[4], const gkl_batch *batch,
                           size_t i) {
  const double left_out = -both->left_move[i], right_out = both->right_move[i];
  const double overlap = both->overlap[i], first = both->z[0][i], last = both->z[3][i];
  const double left = piece(both, tail, i, 0, outer_width(both, i, left_out));
  const double middle = piece(both, tail, i, 1, fabs(overlap));
  const double right = piece(both, tail, i, 2, outer_width(both, i, right_out));
  const double outside =
      (step(first) - copysign(tail[0][i], first)) + (step(-last) + copysign(tail[3][i], last));
  batch->out[FP][i] = step(left_out) * left + step(right_out) * right;
  batch->out[FN][i] = step(-left_out) * left + step(-right_out) * right;
  batch->out[TP][i] = step(overlap) * middle;
  batch->out[TN][i] = gkl_min(1, outside + step(-overlap) * middle);
}

GKL_CLONES static void rates(gkl_batch *batch) {
  regions both;
  gkl_reals tail[4];
  find_regions(&both, batch);
  for (int k = 0; k < 4; k++)
    GKL_EACH (i, batch->count) tail[k][i] = both.height[k][i] * gkl_near_mills(fabs(both.z[k][i]));
  GKL_EACH (i, batch->count) add_pieces(&both, tail, batch, i);
}

void gkl_error_rates(gkl_batch *batch) { rates(batch); }

/* How fast each argument moves with the one in `wrt`: 1 if it is that one or follows it, else 0.
 * For the threshold this is the speed of its logarithm. */
typedef struct {
  double lik_mean, lik_sd, shift, threshold, assumed_sd, population_mean, population_sd;
} speeds;

static speeds speeds_of(const gkl_batch *batch) {
  const size_t wrt = batch->wrt;
  speeds of = {wrt == LIK_MEAN,   wrt == LIK_SD,          wrt == SHIFT,        wrt == THRESHOLD,
               wrt == ASSUMED_SD, wrt == POPULATION_MEAN, wrt == POPULATION_SD};
  if (!batch->in[ASSUMED_SD]) of.assumed_sd = of.lik_sd;
  if (!batch->in[POPULATION_MEAN]) of.population_mean = of.lik_mean + of.shift;
  if (!batch->in[POPULATION_SD]) of.population_sd = of.assumed_sd;
  return of;
}

/* The speed of a half width, sd * reach. An empty region stays empty. */
GKL_INLINE double half_speed(double sd, double reach, double sd_speed, double log_threshold_speed) {
  const double speed = sd_speed * reach - (sd_speed + sd * log_threshold_speed) / reach;
  return reach > 0 ? speed : 0;
}

/* A quantity's step, or the one it is about to take if it is zero: derivatives are from the right.
 */
GKL_INLINE double heading(double value, double speed) { return step(value == 0 ? speed : value); }

/* The speed of a piece's area, times the population's sd. Its ends move at `from` and `to`, and its
 * width grows at `growth`, while the population's sd grows at `spread`. */
GKL_INLINE double piece_speed(const regions *both, size_t i, int k, double width, double from,
                              double to, double growth, double spread) {
  const double z0 = both->z[k][i], z1 = both->z[k + 1][i];
  const double height0 = both->height[k][i], height1 = both->height[k + 1][i];
  const double start = from - z0 * spread, fall = -0.5 * width * (z0 + z1);
  const double narrow =
      height1 * (growth - width * spread) + height0 * (fall + gkl_exp_excess(fall)) * start;
  const double wide = height1 * (to - z1 * spread) - height0 * start;
  return gkl_is_narrow(z0, 1, width) ? narrow : wide;
}

/* An outer piece runs from its own region's end to the other region's, if the regions meet, or else
 * across its own. `a` and `b` are the speeds of the half widths. */
GKL_INLINE void add_speeds(const regions *both, const gkl_batch *batch, size_t i, const speeds *of,
                           double a, double b, double scale) {
  const double shift = of->shift, spread = of->population_sd;
  const double a_centre = of->lik_mean - of->population_mean, b_centre = a_centre + shift;
  const double meets = heading(both->overlap[i], a + b - copysign(shift, batch->in[SHIFT][i]));

  const double left_out = -both->left_move[i], left_speed = (b - a) - shift;
  const double left_b = heading(left_out, left_speed); /* 1 if the piece is B's */
  const double left = piece_speed(
      both, i, 0, outer_width(both, i, left_out), blend(left_b, b_centre - b, a_centre - a),
      blend(meets, blend(left_b, a_centre - a, b_centre - b),
            blend(left_b, b_centre + b, a_centre + a)),
      blend(meets, (2 * left_b - 1) * left_speed, 2 * blend(left_b, b, a)), spread);

  const double right_out = both->right_move[i], right_speed = (b - a) + shift;
  const double right_b = heading(right_out, right_speed);
  const double right =
      piece_speed(both, i, 2, outer_width(both, i, right_out),
                  blend(meets, blend(right_b, a_centre + a, b_centre + b),
                        blend(right_b, b_centre - b, a_centre - a)),
                  blend(right_b, b_centre + b, a_centre + a),
                  blend(meets, (2 * right_b - 1) * right_speed, 2 * blend(right_b, b, a)), spread);

  const double per_sd = 1 / both->population_sd[i];
  batch->out[FP][i] = (left_b * left + right_b * right) * per_sd * scale;
  batch->out[FN][i] = ((1 - left_b) * left + (1 - right_b) * right) * per_sd * scale;
}

GKL_CLONES static void rate_slopes(gkl_batch *batch) {
  const speeds of = speeds_of(batch);
  regions both;
  gkl_reals a, b, scale;
  find_regions(&both, batch);
  GKL_EACH (i, batch->count) {
    a[i] = half_speed(batch->in[LIK_SD][i], both.true_reach[i], of.lik_sd, of.threshold);
    b[i] = half_speed(both.assumed_sd[i], both.assumed_reach[i], of.assumed_sd, of.threshold);
    scale[i] = 1 / blend(of.threshold, batch->in[THRESHOLD][i], 1);
  }
  GKL_EACH (i, batch->count) add_speeds(&both, batch, i, &of, a[i], b[i], scale[i]);
}

void gkl_error_rates_grad(gkl_batch *batch) { rate_slopes(batch); }
