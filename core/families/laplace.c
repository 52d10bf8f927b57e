/* The asymmetric Laplace density 2 q (1 - q) / aux exp(f), whose quantile q = `shape` is eta.
 * f falls from 0 at eta = y with one slope on each side, so every rule has a closed form. */
#include "families/censored.h"
#include "families/truncated.h"

/* How fast f falls for eta below y, and above it. */
typedef struct {
  double below, above;
} rates;

static rates rates_of(const gkl_likelihood *likelihood, double power) {
  const double unit = 2 * power / likelihood->aux;
  return (rates){unit * likelihood->shape, unit * (1 - likelihood->shape)};
}

GKL_INLINE double slope_at(rates rate, double gap) {
  return (gap < 0 ? rate.below : 0) - (gap > 0 ? rate.above : 0);
}

GKL_CLONES static void at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                          gkl_site_terms out) {
  const rates rate = rates_of(likelihood, 1);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double gap = eta[i] - rows.y[i], slope = slope_at(rate, gap);
    gkl_store_terms(out, i, slope * gap, slope, 0);
  }
}

/* The line on the mean's side of the kink, corrected by the normal's tail on the other side. */
GKL_CLONES static void expected(const gkl_likelihood *likelihood, gkl_response rows,
                                const double *mean, const double *variance, gkl_site_terms out) {
  const rates rate = rates_of(likelihood, 1);
  const double jump = rate.below + rate.above;
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    const double gap = mean[i] - rows.y[i], sd = sqrt(gkl_max(1e-300, variance[i]));
    const double inverse_sd = 1 / sd, z = gkl_min(40, fabs(gap) * inverse_sd);
    const gkl_tail_terms tail = gkl_tail_terms_at(z);
    const double density = (variance[i] > 0 ? jump : 0) * gkl_gaussian_density(z);
    const double unit = density / (z * tail.n0 + tail.n1);
    const double line = gap > 0 ? -rate.above : rate.below;
    gkl_store_terms(out, i, line * gap - sd * unit * tail.n1,
                    variance[i] > 0 ? line + (gap > 0 ? 1 : -1) * unit * tail.n0
                                    : slope_at(rate, gap),
                    density * inverse_sd);
  }
}

/* The tilted distribution is a mixture of two truncated normals, one on each side of the kink. */
GKL_INLINE void tilted_row(rates rate, double gap, double variance, size_t i, gkl_site_terms out) {
  const double sd = sqrt(variance), inverse_sd = 1 / sd;
  const double z = gkl_max(-1e100, gkl_min(1e100, gap * inverse_sd));
  const double a = rate.above * sd - z, b = rate.below * sd + z;
  const gkl_upper_tail upper = gkl_upper_tail_at(a), lower = gkl_upper_tail_at(b);
  /* Each side's log mass is (min(a, 0)^2 - z^2) / 2 + log_scaled_mass; a or b is positive. */
  const double in_a = gkl_min(0, a), in_b = gkl_min(0, b);
  const double lead =
      0.5 * (in_a * in_a - in_b * in_b) + upper.log_scaled_mass - lower.log_scaled_mass;
  const double odds = gkl_exp_finite(-fabs(lead)), larger = 1 / (1 + odds), smaller = odds * larger;
  const double p = lead > 0 ? larger : smaller, q = lead > 0 ? smaller : larger;
  const double line = lead > 0 ? -rate.above : rate.below, cut = lead > 0 ? a : b;
  const double whole = line * (gap + 0.5 * line * variance), at_kink = -0.5 * z * z;
  const double value = gkl_max(at_kink, whole - (cut < 0 ? 0 : INFINITY)) +
                       (lead > 0 ? upper.log_scaled_mass : lower.log_scaled_mass) + gkl_log1p(odds);
  const double apart = upper.excess + lower.excess, mixing = p * q * apart;
  const double spread = p * upper.variance + q * lower.variance + mixing * apart;
  const double by_mean = (p * upper.excess - q * lower.excess - z) * inverse_sd;
  const double by_score = q * rate.below - p * rate.above, sharp = spread < 0.5 ? 1 : 0;
  gkl_store_terms(out, i, value, sharp * by_mean + (1 - sharp) * by_score,
                  (rate.below + rate.above) * mixing * inverse_sd / spread);
}

GKL_CLONES static void tilted(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *mean, const double *variance, double power,
                              gkl_site_terms out) {
  const rates rate = rates_of(likelihood, power);
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++)
    tilted_row(rate, mean[i] - rows.y[i], variance[i], i, out);
  for (size_t i = 0; i < rows.count; i++) {
    const double gap = mean[i] - rows.y[i], line = slope_at(rate, gap);
    if (variance[i] == 0) gkl_store_terms(out, i, line * gap, line, 0);
  }
}

static gkl_standard_noise standard(double q) {
  return (gkl_standard_noise){log(2 * q * (1 - q)), 4 * q * (1 - q)};
}

GKL_CLONES static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows,
                                     const double *mean, const double *variance, double *first,
                                     double *second) {
  gkl_block_terms terms;
  expected(likelihood, rows, mean, variance, gkl_terms_in(&terms));
#pragma omp simd
  for (size_t i = 0; i < rows.count; i++) {
    first[i] = -terms.value[i] - 1;
    second[i] = terms.value[i];
  }
}

static double draw(const gkl_likelihood *likelihood, gsl_rng *random, double mu, double trials) {
  (void)trials;
  const rates rate = rates_of(likelihood, 1);
  const double u = gsl_rng_uniform_pos(random), q = likelihood->shape;
  return u < q ? mu + log(u / q) / rate.above : mu - log((1 - u) / (1 - q)) / rate.below;
}

static double cdf(const gkl_likelihood *likelihood, double y, double mu, double trials) {
  (void)trials;
  const double q = likelihood->shape,
               tail = exp(slope_at(rates_of(likelihood, 1), mu - y) * (mu - y));
  return y < mu ? q * tail : 1 - (1 - q) * tail;
}

/* E[exp(-rate (z - Z)); Z < z], for a standard normal Z. */
static double expected_decay(double rate, double z) {
  return rate > z ? gkl_normal_pdf(z) * gkl_mills(rate - z)
                  : gkl_exp_finite(rate * (0.5 * rate - z)) * gkl_normal_cdf(z - rate);
}

static double expected_cdf(const gkl_likelihood *likelihood, double y, double mean, double sd) {
  const rates rate = rates_of(likelihood, sd);
  const double q = likelihood->shape, z = (y - mean) / sd;
  return gkl_normal_cdf(z) - (1 - q) * expected_decay(rate.below, z) +
         q * expected_decay(rate.above, -z);
}

static gkl_noise noise(const gkl_likelihood *likelihood) {
  const rates rate = rates_of(likelihood, 1);
  const double up = 1 / rate.below, down = 1 / rate.above;
  return (gkl_noise){.shift = up - down, .dispersion = up * up + down * down, .constant = 1};
}

/* On standardised rows. The tail that lies away from eta is exponential. */
static void tail_at(const gkl_likelihood *likelihood, gkl_response rows, const double *eta,
                    gkl_site_terms out) {
  const rates rate = rates_of(likelihood, 1);
  const double q = likelihood->shape;
  for (size_t i = 0; i < rows.count; i++) {
    const bool is_above = eta[i] > 0;
    const double slope = is_above ? -rate.above : rate.below;
    gkl_log_mass tail = {log(is_above ? q : 1 - q) + slope * eta[i], slope, 0};
    if (is_above == (likelihood->tail_side > 0)) tail = gkl_log_complement(tail);
    gkl_store_terms(out, i, tail.value, tail.slope, tail.curvature);
  }
}

static gkl_landmarks tail_landmarks(const gkl_likelihood *likelihood, double y, double weight) {
  (void)likelihood, (void)y, (void)weight;
  return (gkl_landmarks){0, 0, 1};
}

static size_t tail_breaks(const gkl_likelihood *likelihood, double y, double weight,
                          double *places) {
  (void)likelihood, (void)y, (void)weight;
  *places = 0;
  return 1;
}

/* Continued past the kink, either piece of f is singular at least 1/2 from it. */
static const gkl_family tail_family = {GKL_BY_QUADRATURE(tail_at), .width = 0.5,
                                       .landmarks = tail_landmarks, .breaks = tail_breaks};

const gkl_family gkl_laplace_family = {.traits = {.name = "laplace",
                                                  .link = "identity",
                                                  .aux_name = "scale",
                                                  .shape_name = "quantile",
                                                  .scales = GKL_SCALES_OF_Y,
                                                  .log_concave = true,
                                                  .has_kink = true,
                                                  .is_working_model = true,
                                                  .has_precisions = true,
                                                  .spread_power = 1,
                                                  .shape = 0.5},
                                       .shape_is_probability = true,
                                       .at = at,
                                       .expected = expected,
                                       .tilted = tilted,
                                       .standard = standard,
                                       .spread_slopes = spread_slopes,
                                       GKL_CENSORED_BY(tail_family),
                                       .draw = draw,
                                       .cdf = cdf,
                                       .noise = noise,
                                       .deviance = gkl_squared_error,
                                       .expected_cdf = expected_cdf};
