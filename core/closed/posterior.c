/* The posterior's moments, density and distribution function. */
#include "closed/posterior.h"

enum { X, PRIOR_MEAN, PRIOR_SD, LIK_MEAN, LIK_SD, LOWER, UPPER };

GKL_INLINE void place_whole(gkl_posterior *posterior, const double *const *in, size_t i) {
  const gkl_product_normal normal = gkl_multiply_normals(in, i);
  posterior->origin[i] = normal.centre;
  posterior->nudge[i] = normal.pull;
  posterior->cut.sd[i] = normal.sd;
  posterior->per_base[i] = 1 / normal.sd;
}

GKL_CLONES static void describe(gkl_posterior *posterior, size_t count, bool is_cut,
                                const double *const *in) {
  GKL_EACH(i, count) place_whole(posterior, in, i);
  if (!is_cut) return;
  gkl_cut *cut = &posterior->cut;
  GKL_EACH(i, count) {
    const double lower = in[4][i], upper = in[5][i];
    const double centre = posterior->origin[i], pull = posterior->nudge[i];
    gkl_place_cut(cut, i, lower, upper, centre, pull, cut->sd[i]);
    const double below = cut->below[i], above = cut->above[i];
    posterior->origin[i] = below > 0 ? lower : above < 0 ? upper : centre;
    posterior->nudge[i] = gkl_max(below, -above) > 0 ? 0 : pull;
  }
  gkl_describe_cut(cut, count);
  GKL_EACH(i, count) {
    posterior->per_base[i] = 1 / cut->base[i];
    posterior->stretch[i] = gkl_min(cut->reach[i] * posterior->per_base[i], DBL_MAX);
  }
}

void gkl_describe_posterior(gkl_posterior *posterior, const gkl_block *block,
                            const double *const *in) {
  describe(posterior, block->count, block->is_cut, in);
}

GKL_INLINE void whole_moments(const gkl_block *block, size_t i) {
  const gkl_product_normal normal = gkl_multiply_normals(block->in, i);
  block->out[0][i] = normal.centre + normal.pull;
  block->out[1][i] = normal.sd;
}

GKL_CLONES static void moments(const gkl_block *block) {
  if (!block->is_cut) {
    GKL_EACH(i, block->count) whole_moments(block, i);
    return;
  }
  gkl_posterior posterior;
  const gkl_cut *cut = &posterior.cut;
  gkl_describe_posterior(&posterior, block, block->in);
  GKL_EACH(i, block->count) {
    const double mean = posterior.origin[i] + (posterior.nudge[i] + cut->unit[i] * cut->mean[i]);
    block->out[0][i] = gkl_clamp(mean, block->in[4][i], block->in[5][i]);
    block->out[1][i] = cut->unit[i] * sqrt(cut->variance[i]);
  }
}

void gkl_posterior_moments(gkl_block *block) { moments(block); }

typedef struct {
  gkl_posterior posterior;
  gkl_lanes peak; /* the density at the anchor, or its logarithm */
} density_state;
_Static_assert(sizeof(density_state) <= GKL_STATE_ARRAYS * sizeof(gkl_lanes), "state too large");

GKL_CLONES static void prepare_density(const gkl_block *block, density_state *state) {
  const gkl_cut *cut = &state->posterior.cut;
  const double *per_base = state->posterior.per_base;
  const size_t count = block->count;
  gkl_describe_posterior(&state->posterior, block, block->in + PRIOR_MEAN);
  if (block->is_cut && block->flags & GKL_LOG) {
    GKL_EACH(i, count) state->peak[i] = gkl_cut_log_peak(cut, i, 1);
  } else if (block->is_cut) {
    GKL_EACH(i, count) state->peak[i] = per_base[i] / cut->mass[i];
  } else if (block->flags & GKL_LOG) {
    GKL_EACH(i, count) state->peak[i] = gkl_log_ratio(GKL_INV_SQRT_2PI, cut->sd[i]);
  } else {
    GKL_EACH(i, count) state->peak[i] = GKL_INV_SQRT_2PI * per_base[i];
  }
}

GKL_CLONES static void density(const gkl_block *block) {
  density_state *state = block->state;
  const gkl_posterior *posterior = &state->posterior;
  const size_t count = block->count;
  const double *x = block->in[X];
  double *out = block->out[0];
  gkl_lanes exponent;
  if (!block->is_repeat) prepare_density(block, state);
  if (block->is_cut) {
    GKL_EACH(i, count) {
      const double inside = gkl_cut_exponent(&posterior->cut, i, gkl_posterior_u(posterior, i, x[i]));
      const double held = gkl_clamp(x[i], block->in[LOWER][i], block->in[UPPER][i]);
      exponent[i] = held == x[i] ? inside : -INFINITY;
    }
  } else {
    GKL_EACH(i, count) {
      const double z = gkl_posterior_z(posterior, i, x[i]);
      exponent[i] = -0.5 * z * z;
    }
  }
  if (block->flags & GKL_LOG) {
    GKL_EACH(i, count) out[i] = exponent[i] + state->peak[i];
    return;
  }
  GKL_EACH(i, count) out[i] = gkl_exp_times(exponent[i], state->peak[i]);
  if (block->is_cut) GKL_EACH(i, count) out[i] *= posterior->stretch[i];
}

void gkl_posterior_pdf(gkl_block *block) { density(block); }

/* The smaller tail at x is factor * exp(exponent), and lies to the right if side is 1. */
typedef struct {
  gkl_lanes side, exponent, factor;
} smaller_tail;

GKL_INLINE void whole_tail(smaller_tail *tail, const gkl_posterior *posterior, size_t i, double x) {
  const double z = gkl_posterior_z(posterior, i, x);
  tail->side[i] = z > 0 ? 1 : -1;
  tail->exponent[i] = -0.5 * z * z;
  tail->factor[i] = z == 0 ? 0.5 : GKL_INV_SQRT_2PI * gkl_mills(fabs(z));
}

/* Either side of its mean, a log-concave density has at least 1/e of its mass. */
GKL_INLINE void cut_tail(smaller_tail *tail, const gkl_posterior *posterior, const gkl_block *block,
                         size_t i) {
  const gkl_cut *cut = &posterior->cut;
  const double lower = block->in[LOWER][i], upper = block->in[UPPER][i];
  const double x = gkl_clamp(block->in[X][i], lower, upper), u = gkl_posterior_u(posterior, i, x);
  const double side = u > cut->mean[i] ? 1 : -1, end = side > 0 ? upper : lower;
  const double span = x == end ? 0 : gkl_posterior_units(posterior, i, side * (end - x));
  tail->side[i] = side;
  tail->exponent[i] = gkl_cut_exponent(cut, i, u);
  tail->factor[i] = gkl_area_beyond(cut, i, u, side, span) / cut->mass[i];
}

GKL_CLONES static void distribution(const gkl_block *block) {
  gkl_posterior *posterior = block->state;
  const size_t count = block->count;
  const double asked = block->flags & GKL_LOWER_TAIL ? -1 : 1;
  double *out = block->out[0];
  smaller_tail tail;
  if (!block->is_repeat) gkl_describe_posterior(posterior, block, block->in + PRIOR_MEAN);
  if (block->is_cut) {
    GKL_EACH(i, count) cut_tail(&tail, posterior, block, i);
  } else {
    GKL_EACH(i, count) whole_tail(&tail, posterior, i, block->in[X][i]);
  }
  if (!(block->flags & GKL_LOG)) {
    GKL_EACH(i, count) {
      const double small = gkl_exp_times(tail.exponent[i], tail.factor[i]);
      out[i] = tail.side[i] == asked ? small : 1 - small;
    }
    return;
  }
  /* One logarithm serves both sides: log(1 - t) is corrected for the rounding of 1 - t. */
  GKL_EACH(i, count) {
    const double factor = tail.factor[i], small = gkl_exp_times(tail.exponent[i], factor);
    const double large = 1 - small, exponent = factor > 0 ? tail.exponent[i] : -INFINITY;
    const double rest = tail.side[i] == asked ? exponent : (1 - large) - small;
    out[i] = log(tail.side[i] != asked ? large : factor > 0 ? factor : 1) + rest;
  }
}

void gkl_posterior_cdf(gkl_block *block) { distribution(block); }

GKL_CLONES static void cdf_slopes(const gkl_block *block) {
  GKL_EACH(i, block->count) {
    const double per_sd = 1 / block->in[2][i];
    const double z = gkl_clamp((block->in[0][i] - block->in[1][i]) * per_sd, -100, 100);
    const double height = gkl_exp_times(-0.5 * z * z, GKL_INV_SQRT_2PI * per_sd);
    block->out[0][i] = height;
    block->out[1][i] = -height;
    block->out[2][i] = -z * height;
  }
}

void gkl_normal_cdf_grad(gkl_block *block) { cdf_slopes(block); }
