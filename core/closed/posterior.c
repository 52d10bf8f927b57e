/* The posterior's moments, density and distribution function. */
#include "closed/posterior.h"

enum { X, PRIOR_MEAN, PRIOR_SD, LIK_MEAN, LIK_SD, LOWER, UPPER };

GKL_INLINE void place_whole(gkl_conjugate *posterior, const double *const *in, size_t i) {
  const gkl_product_normal normal = gkl_multiply_normals(in, i);
  posterior->origin[i] = normal.centre;
  posterior->correction[i] = normal.correction;
  posterior->cut.sd[i] = normal.sd;
  posterior->per_base[i] = 1 / normal.sd;
}

GKL_CLONES static void describe(gkl_conjugate *posterior, size_t count, bool is_cut,
                                const double *const *in) {
  GKL_EACH (i, count) place_whole(posterior, in, i);
  if (!is_cut) return;
  gkl_cut *cut = &posterior->cut;
  GKL_EACH (i, count) {
    const double lower = in[4][i], upper = in[5][i];
    const double centre = posterior->origin[i] + posterior->correction[i];
    const double correction = gkl_sum_error(posterior->origin[i], posterior->correction[i]);
    gkl_place_cut(cut, i, lower, upper, centre, correction, cut->sd[i]);
    const double below = cut->below[i], above = cut->above[i];
    posterior->origin[i] = below > 0 ? lower : above < 0 ? upper : centre;
    posterior->correction[i] = gkl_max(below, -above) > 0 ? 0 : correction;
  }
  gkl_describe_cut(cut, count);
  GKL_EACH (i, count) {
    posterior->per_base[i] = 1 / cut->base[i];
    posterior->stretch[i] = gkl_min(cut->reach[i] * posterior->per_base[i], DBL_MAX);
  }
}

void gkl_describe_conjugate(gkl_conjugate *posterior, const gkl_batch *batch,
                            const double *const *in) {
  describe(posterior, batch->count, batch->is_cut, in);
}

GKL_INLINE void whole_moments(const gkl_batch *batch, size_t i) {
  const gkl_product_normal normal = gkl_multiply_normals(batch->in, i);
  batch->out[0][i] = normal.centre + normal.correction;
  batch->out[1][i] = normal.sd;
}

GKL_CLONES static void moments(const gkl_batch *batch) {
  if (!batch->is_cut) {
    GKL_EACH (i, batch->count) whole_moments(batch, i);
    return;
  }
  gkl_conjugate posterior;
  const gkl_cut *cut = &posterior.cut;
  gkl_describe_conjugate(&posterior, batch, batch->in);
  GKL_EACH (i, batch->count) {
    const double mean =
        posterior.origin[i] + (posterior.correction[i] + cut->unit[i] * cut->mean[i]);
    batch->out[0][i] = gkl_clamp(mean, batch->in[4][i], batch->in[5][i]);
    batch->out[1][i] = cut->unit[i] * sqrt(cut->variance[i]);
  }
}

void gkl_posterior_moments(gkl_batch *batch) { moments(batch); }

typedef struct {
  gkl_conjugate posterior;
  gkl_reals peak; /* the density at the mode, or its logarithm */
} density_state;
_Static_assert(sizeof(density_state) <= GKL_STATE_ARRAYS * sizeof(gkl_reals), "state too large");

GKL_CLONES static void prepare_density(const gkl_batch *batch, density_state *state) {
  const gkl_cut *cut = &state->posterior.cut;
  const double *per_base = state->posterior.per_base;
  const size_t count = batch->count;
  gkl_describe_conjugate(&state->posterior, batch, batch->in + PRIOR_MEAN);
  /* NOLINTBEGIN(bugprone-branch-clone): the check cannot see into simd loops */
  if (batch->is_cut && batch->flags & GKL_LOG) {
    GKL_EACH (i, count) state->peak[i] = gkl_cut_log_peak(cut, i, 1);
  } else if (batch->is_cut) {
    GKL_EACH (i, count) state->peak[i] = per_base[i] / cut->mass[i];
  } else if (batch->flags & GKL_LOG) {
    GKL_EACH (i, count) state->peak[i] = gkl_log_quotient(GKL_INV_SQRT_2PI, cut->sd[i]);
  } else {
    GKL_EACH (i, count) state->peak[i] = GKL_INV_SQRT_2PI * per_base[i];
  }
  /* NOLINTEND(bugprone-branch-clone) */
}

GKL_CLONES static void density(const gkl_batch *batch) {
  density_state *state = batch->state;
  const gkl_conjugate *posterior = &state->posterior;
  const size_t count = batch->count;
  const double *x = batch->in[X];
  double *out = batch->out[0];
  gkl_reals exponent;
  if (!batch->is_repeat) prepare_density(batch, state);
  if (batch->is_cut) {
    GKL_EACH (i, count) {
      const double inside =
          gkl_cut_exponent(&posterior->cut, i, gkl_conjugate_u(posterior, i, x[i]));
      const double held = gkl_clamp(x[i], batch->in[LOWER][i], batch->in[UPPER][i]);
      exponent[i] = held == x[i] ? inside : -INFINITY;
    }
  } else {
    GKL_EACH (i, count) {
      const double z = gkl_conjugate_z(posterior, i, x[i]);
      exponent[i] = -0.5 * z * z;
    }
  }
  if (batch->flags & GKL_LOG) {
    GKL_EACH (i, count) out[i] = exponent[i] + state->peak[i];
    return;
  }
  GKL_EACH (i, count) out[i] = gkl_exp_times(exponent[i], state->peak[i]);
  if (batch->is_cut)
    GKL_EACH (i, count) out[i] *= posterior->stretch[i];
}

void gkl_posterior_pdf(gkl_batch *batch) { density(batch); }

/* The smaller tail at x is factor * exp(exponent), and lies to the right if side is 1. */
typedef struct {
  gkl_reals side, exponent, factor;
} smaller_tail;

GKL_INLINE void whole_tail(smaller_tail *tail, const gkl_conjugate *posterior, size_t i, double x) {
  const double z = gkl_conjugate_z(posterior, i, x);
  tail->side[i] = z > 0 ? 1 : -1;
  tail->exponent[i] = -0.5 * z * z;
  tail->factor[i] = z == 0 ? 0.5 : GKL_INV_SQRT_2PI * gkl_mills(fabs(z));
}

/* Either side of its mean, a log-concave density has at least 1/e of its mass. */
GKL_INLINE void cut_tail(smaller_tail *tail, const gkl_conjugate *posterior, const gkl_batch *batch,
                         size_t i) {
  const gkl_cut *cut = &posterior->cut;
  const double lower = batch->in[LOWER][i], upper = batch->in[UPPER][i];
  const double x = gkl_clamp(batch->in[X][i], lower, upper), u = gkl_conjugate_u(posterior, i, x);
  const double side = u > cut->mean[i] ? 1 : -1, end = side > 0 ? upper : lower;
  const double span = x == end ? 0 : gkl_conjugate_units(posterior, i, side * (end - x));
  tail->side[i] = side;
  tail->exponent[i] = gkl_cut_exponent(cut, i, u);
  tail->factor[i] = gkl_area_beyond(cut, i, u, side, span) / cut->mass[i];
}

GKL_CLONES static void distribution(const gkl_batch *batch) {
  gkl_conjugate *posterior = batch->state;
  const size_t count = batch->count;
  const double asked = batch->flags & GKL_LOWER_TAIL ? -1 : 1;
  double *out = batch->out[0];
  smaller_tail tail;
  if (!batch->is_repeat) gkl_describe_conjugate(posterior, batch, batch->in + PRIOR_MEAN);
  if (batch->is_cut) { /* NOLINT(bugprone-branch-clone) */
    GKL_EACH (i, count) cut_tail(&tail, posterior, batch, i);
  } else {
    GKL_EACH (i, count) whole_tail(&tail, posterior, i, batch->in[X][i]);
  }
  if (!(batch->flags & GKL_LOG)) {
    GKL_EACH (i, count) {
      const double small = gkl_exp_times(tail.exponent[i], tail.factor[i]);
      out[i] = tail.side[i] == asked ? small : 1 - small;
    }
    return;
  }
  /* One logarithm serves both sides: log(1 - t) is corrected for the rounding of 1 - t. */
  GKL_EACH (i, count) {
    const double factor = tail.factor[i], small = gkl_exp_times(tail.exponent[i], factor);
    const double large = 1 - small, exponent = factor > 0 ? tail.exponent[i] : -INFINITY;
    const double rest = tail.side[i] == asked ? exponent : (1 - large) - small;
    out[i] = log(tail.side[i] != asked ? large : factor > 0 ? factor : 1) + rest;
  }
}

void gkl_posterior_cdf(gkl_batch *batch) { distribution(batch); }

GKL_CLONES static void cdf_slopes(const gkl_batch *batch) {
  GKL_EACH (i, batch->count) {
    const double per_sd = 1 / batch->in[2][i];
    const double z = gkl_clamp((batch->in[0][i] - batch->in[1][i]) * per_sd, -100, 100);
    const double height = gkl_exp_times(-0.5 * z * z, GKL_INV_SQRT_2PI * per_sd);
    batch->out[0][i] = height;
    batch->out[1][i] = -height;
    batch->out[2][i] = -z * height;
  }
}

void gkl_normal_cdf_grad(gkl_batch *batch) { cdf_slopes(batch); }
