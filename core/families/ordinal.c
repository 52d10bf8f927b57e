/* P(y <= k) = F(theta_k - eta), where F is the inverse link of a binomial family.
 *
 * A row of category k has two predictors: the middle c of theta_(k-1) - eta and theta_k - eta, and
 * the width d between them. The outer categories have one end, which is c, and d = 0.
 *
 * f is -Inf for d <= 0, to which every Gaussian gives some mass. So the loop sees the width
 * s log(1 + exp(d / s)), with s near the posterior sd of d. That is d itself wherever the posterior
 * is nearly Gaussian, and elsewhere the correction weighs its points by the exact f. */
#include "families/logistic.h"
#include "families/table.h"
#include "sites/joint.h"

/* Below this, a difference of two values of F has fewer than seven digits. */
static const double LEAST_WIDTH = 1e-9;
/* A soft width this many s below 0 is exp(d / s), and its logarithm goes on as a straight line. */
static const double STRAIGHT_FROM = 8;
/* Above this, it is d to rounding. */
static const double EXACT_FROM = 37;
/* The scale on which the links are smooth; the cloglog's failures have a term in exp(eta). */
static const double LINK_WIDTH = 2.6, EXPONENTIAL_LINK_WIDTH = 1.3;

typedef struct {
  _Alignas(64) double value[GKL_SITE_BLOCK], slope[GKL_SITE_BLOCK], bend[GKL_SITE_BLOCK];
  /* What the row adds to f, and the two derivatives of that by d. */
  _Alignas(64) double extra[GKL_SITE_BLOCK], extra_slope[GKL_SITE_BLOCK],
      extra_bend[GKL_SITE_BLOCK];
} soft_widths;

GKL_INLINE bool is_inner(double y, double categories) { return (y != 1) & (y != categories); }

static size_t category_of(double y) { return (size_t)fabs(y) - 1; }

/* Leaves each row's s in `bend`, and returns whether any width is soft. */
GKL_INLINE bool find_softness(const gkl_joint_likelihood *likelihood, gkl_response rows,
                              size_t period, const double *d, soft_widths *out) {
  if (!likelihood->softness) return false;
  const double categories = (double)likelihood->categories;
  for (size_t i = 0; i < rows.count; i++)
    out->bend[i] = period > 0 && i >= period ? out->bend[i - period]
                                             : likelihood->softness[category_of(rows.y[i])];
  size_t soft = 0;
#pragma omp simd reduction(+ : soft)
  for (size_t i = 0; i < rows.count; i++)
    soft += (size_t)(is_inner(rows.y[i], categories) & !(d[i] > EXACT_FROM * out->bend[i]));
  return soft > 0;
}

/* Each width with its two derivatives by d. A barrier adds log plogis(d / s). */
GKL_INLINE void soften(gkl_response rows, const double *d, soft_widths *out) {
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double s = out->bend[i], unit = 1 / s, x = d[i] * unit;
    const bool is_barrier = rows.y[i] < 0, is_straight = x < -STRAIGHT_FROM;
    const double held = gkl_max(x, -STRAIGHT_FROM);
    const gkl_logistic step = gkl_logistic_at(held, 1, 0);
    out->value[i] = s * (held - step.value);
    out->slope[i] = is_straight ? 0 : step.p;
    out->bend[i] = is_straight ? 0 : step.p * step.q * unit;
    out->extra[i] = x - held + (is_barrier ? step.value : 0);
    out->extra_slope[i] = unit * (is_straight ? 1 : is_barrier ? step.q : 0);
    out->extra_bend[i] = is_barrier ? -out->bend[i] * unit : 0;
  }
}

GKL_INLINE void keep_exact(gkl_response rows, double categories, const double *d,
                           soft_widths *out) {
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    out->value[i] = d[i];
    out->slope[i] = 1;
    out->extra[i] = is_inner(rows.y[i], categories) & !(d[i] > 0) ? -INFINITY : 0;
    out->bend[i] = out->extra_slope[i] = out->extra_bend[i] = 0;
  }
}

/* The probability is a difference of two masses in the nearer tail, so f = L(near) + log(1 -
 * e^gap), with L the log of that tail and gap = L(far) - L(near). */
GKL_CLONES static void at(const gkl_joint_likelihood *likelihood, gkl_response rows,
                          const double *eta, gkl_joint_terms out) {
  const size_t count = rows.count, stride = out.stride;
  const double categories = (double)likelihood->categories;
  soft_widths width;
  if (find_softness(likelihood, rows, out.period, eta + stride, &width))
    soften(rows, eta + stride, &width);
  else
    keep_exact(rows, categories, eta + stride, &width);
  _Alignas(64) double is_lower[GKL_SITE_BLOCK], ends[2][GKL_SITE_BLOCK], odds[GKL_SITE_BLOCK];
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const bool inner = is_inner(rows.y[i], categories), lower = inner ? eta[i] < 0 : rows.y[i] == 1;
    const double half = inner ? (lower ? 0.5 : -0.5) * gkl_max(width.value[i], LEAST_WIDTH) : 0;
    is_lower[i] = lower ? 1 : 0;
    ends[0][i] = eta[i] + half;
    ends[1][i] = eta[i] - half;
  }
  gkl_block_terms near, far;
  const gkl_response tails = {count, is_lower, gkl_block_of_ones(), NULL};
  likelihood->base.family->at(&likelihood->base, tails, ends[0], gkl_terms_in(&near));
  if (!out.slope && out.period == 1 && !is_inner(*rows.y, categories)) {
    memcpy(out.value, near.value, count * sizeof(double));
    return;
  }
  likelihood->base.family->at(&likelihood->base, tails, ends[1], gkl_terms_in(&far));
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const bool inner = is_inner(rows.y[i], categories);
    const double gap = gkl_min(far.value[i] - near.value[i], -1e-15);
    const double ratio = inner ? gkl_exp_finite(gap) : 0;
    odds[i] = ratio / (1 - ratio);
    out.value[i] =
        (rows.y[i] < 0 ? 0 : near.value[i] + gkl_log(1 - ratio)) + (inner ? width.extra[i] : 0);
  }
  if (!out.slope) return;
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const bool inner = is_inner(rows.y[i], categories);
    const double seen = rows.y[i] < 0 ? 0 : 1, half = inner ? is_lower[i] - 0.5 : 0;
    const double far_slope = odds[i] > 0 ? far.slope[i] : 0;
    const double far_bend = odds[i] > 0 ? far.curvature[i] : 0, both = odds[i] * (1 + odds[i]);
    const double by_c = far_slope - near.slope[i], by_d = -half * (far_slope + near.slope[i]);
    const double own = near.curvature[i] + odds[i] * (near.curvature[i] - far_bend);
    const double mixed = half * (near.curvature[i] + odds[i] * (near.curvature[i] + far_bend));
    const double slope = seen * (half * near.slope[i] - odds[i] * by_d), chain = width.slope[i];
    out.slope[i] = seen * (near.slope[i] - odds[i] * by_c);
    out.slope[i + stride] = slope * chain + (inner ? width.extra_slope[i] : 0);
    out.curvature[i] = seen * (own + both * by_c * by_c);
    out.curvature[i + stride] = seen * (mixed + both * by_c * by_d) * chain;
    out.curvature[i + 2 * stride] =
        seen * (half * half * own + both * by_d * by_d) * chain * chain - slope * width.bend[i] -
        (inner ? width.extra_bend[i] : 0);
  }
}

/* log d is smooth as far as 0, and the soft width has singularities at +- pi s i. An exact site is
 * averaged only as exp(f), which is nearly straight in d. */
static void widths(const gkl_joint_likelihood *likelihood, gkl_response rows, const double *eta,
                   size_t stride, double *width) {
  gkl_fill(width, rows.count,
           likelihood->base.family->exponential_sign != 0 ? EXPONENTIAL_LINK_WIDTH : LINK_WIDTH);
  for (size_t i = 0; i < rows.count; i++) {
    const double d = fabs(eta[i + stride]), *s = likelihood->softness;
    const double reach = s ? gkl_max(0.4 * d, 2 * s[category_of(rows.y[i])]) : 2 * d;
    width[i + stride] = gkl_min(gkl_max(reach, LEAST_WIDTH), 2 * width[i]);
  }
}

static void start(const gkl_joint_likelihood *likelihood, gkl_response rows, size_t stride,
                  double *eta, double *curvature) {
  const size_t last = likelihood->categories - 1;
  for (size_t i = 0; i < rows.count; i++) {
    const size_t k = category_of(rows.y[i]);
    const double below = likelihood->cuts[k > 0 ? k - 1 : 0];
    const double above = likelihood->cuts[k < last ? k : last - 1], d = above - below;
    eta[i] = 0.5 * (below + above);
    eta[i + stride] = d;
    curvature[i] = 0.5;
    curvature[i + stride] = d > 0 ? 1 / (d * d) : 1;
  }
}

static const gkl_joint_family ordinal_sites = {at, widths, start};

bool gkl_needs_barrier(double count) { return count < 1; }

/* The thresholds start where they suit the shares of the categories, each with one more row. A
 * width that n rows inform has about 1 / sqrt(n + 1) of itself as its sd. */
gkl_joint_likelihood gkl_ordinal_likelihood(gkl_context *context, const char *link,
                                            size_t categories, const double *counts) {
  gkl_joint_likelihood self = {
      &ordinal_sites, 2, gkl_new_likelihood(context, gkl_find_family(context, "binomial", link)),
      .categories = categories};
  if (!counts) return self;
  double *cuts = gkl_doubles(context, categories, 2), *softness = cuts + categories;
  double total = 0, below = 0, unused;
  for (size_t k = 0; k < categories; k++) total += counts[k] + 1;
  for (size_t k = 0; k < categories; k++) {
    below += counts[k] + 1;
    gkl_site_start(&self.base, (gkl_response){1, &below, &total, NULL}, cuts + k, &unused);
    const double width = k > 0 && k + 1 < categories ? cuts[k] - cuts[k - 1] : 1;
    softness[k] = gkl_max(width, 1e3 * LEAST_WIDTH) / (5 + 2 * sqrt(gkl_min(counts[k], 1e4)));
  }
  self.cuts = cuts;
  self.softness = softness;
  return self;
}

/* These only name the family: its sites are the joint ones above. */
#define ORDINAL(link_name)                                                                         \
  .traits = {.name = "ordinal",                                                                    \
             .link = (link_name),                                                                  \
             .scales = {.is_bounded = true},                                                       \
             .can_separate = true,                                                                 \
             .log_concave = true,                                                                  \
             .is_ordered = true,                                                                   \
             .is_discrete = true},                                                                 \
  .other_names = {"cumulative"}

const gkl_family gkl_ordinal_logit_family = {ORDINAL("logit"), .other_link_name = "logistic"};
const gkl_family gkl_ordinal_probit_family = {ORDINAL("probit")};
const gkl_family gkl_ordinal_cloglog_family = {ORDINAL("cloglog"), .other_link_name = "comploglog"};
