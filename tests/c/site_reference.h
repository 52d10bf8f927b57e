/* Site rules by brute force in long double, from the textbook densities. */
#ifndef SITE_REFERENCE_H
#define SITE_REFERENCE_H

#include "sites/likelihood.h"

#include <gsl/gsl_integration.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef long double wide;
#define LOG_ROOT_2PI 0.918938533204672741780329736406L

typedef struct {
  gkl_likelihood likelihood;
  double y, trials, mean, sd;
} site;

/* The log density without its constant, and its first two derivatives. */
typedef struct {
  wide f, g, h;
} jet;

static jet log_logistic(wide x) {
  const wide p = 1 / (1 + expl(-x)), q = 1 / (1 + expl(x));
  return (jet){fminl(x, 0) - log1pl(expl(-fabsl(x))), q, -p * q};
}

static jet log_normal_cdf(wide x) {
  if (x < -8) {
    wide excess = 0;
    for (int k = 40; k > 0; k--) excess = k / (excess - x);
    return (jet){-x * x / 2 - LOG_ROOT_2PI - logl(excess - x), excess - x, (x - excess) * excess};
  }
  const wide tail = erfcl(fabsl(x) / sqrtl(2)) / 2, f = x < 0 ? logl(tail) : log1pl(-tail);
  const wide g = expl(-x * x / 2 - LOG_ROOT_2PI - f);
  return (jet){f, g, -g * (x + g)};
}

static jet log_gumbel_cdf(wide x) {
  const wide u = expl(fminl(x, 9));
  if (u < 1e-5L) return (jet){x - u / 2 + u * u / 24, 1 - u / 2 + u * u / 12, u * u / 6 - u / 2};
  const wide g = u / expm1l(u);
  return (jet){u < 1 ? logl(-expm1l(-u)) : log1pl(-expl(-u)), g, g * (1 - u - g)};
}

static jet log_cauchy_cdf(wide x) {
  const wide pi = acosl(-1), angle = atan2l(1, -x), g = 1 / ((1 + x * x) * angle);
  return (jet){x < 0 ? logl(angle / pi) : log1pl(-atan2l(1, x) / pi), g,
               -g * (g + 2 * x / (1 + x * x))};
}

static jet mix(wide a, jet up, wide b, jet down) {
  if (b == 0) down = (jet){0, 0, 0};
  return (jet){a * up.f + b * down.f, a * up.g - b * down.g, a * up.h + b * down.h};
}

/* log Gamma(1 + x), and x and x^2 times its first two derivatives. */
static jet log_factorial(wide x) {
  wide digamma = 0, trigamma = 0, z = 1 + x;
  while (z < 40) digamma -= 1 / z, trigamma += 1 / (z * z), z++;
  const wide u = 1 / (z * z);
  digamma +=
      logl(z) - 1 / (2 * z) - u * (1 / 12.0L - u * (1 / 120.0L - u * (1 / 252.0L - u / 240)));
  trigamma += u / 2 + (1 + u * (1 / 6.0L - u * (1 / 30.0L - u * (1 / 42.0L - u / 30)))) / z;
  return (jet){lgammal(1 + x), x * digamma, x * x * trigamma};
}

/* a log y - log Gamma(a) - log(precision), where a = precision / (1 + exp(-t)). */
static jet beta_half(wide precision, wide log_y, wide t) {
  const jet p = log_logistic(t);
  const wide a = precision * expl(p.f);
  const jet factorial = log_factorial(a);
  const wide first = a * log_y - factorial.g, second = first - factorial.h; /* in log a */
  return (jet){a * log_y - factorial.f + p.f, (first + 1) * p.g,
               second * p.g * p.g + (first + 1) * p.h};
}

/* log(a (a + 1) ... (a + count - 1)), where a = precision / (1 + exp(-t)). */
static jet rising_half(wide precision, wide count, wide t) {
  if (count == 0) return (jet){0, 0, 0};
  const jet p = log_logistic(t);
  const wide a = precision * expl(p.f), share = a > 0 ? a / (a + count - 1) : 0;
  const jet top = log_factorial(a + count - 1), bottom = log_factorial(a);
  const wide first = count == 1 ? 0 : share * top.g - bottom.g;
  const wide second = count == 1 ? 0 : first + share * share * top.h - bottom.h; /* in log a */
  return (jet){top.f - bottom.f + logl(precision) + p.f, (first + 1) * p.g,
               second * p.g * p.g + (first + 1) * p.h};
}

static bool is(const site *s, const char *word) {
  return strcmp(s->likelihood.name, word) == 0 || strcmp(s->likelihood.link, word) == 0;
}

static bool is_of_log_time(const site *s) { return s->likelihood.scales.in_units_of_log_y; }

/* The scale of eta. */
static double unit_of(const site *s) {
  return is(s, "identity") || is_of_log_time(s) ? s->likelihood.aux : 1;
}

static jet log_time_density(const site *s, wide t) {
  const wide aux = s->likelihood.aux, z = t / aux, v = expl(fminl(-z, 5000));
  const jet at = is(s, "weibull")     ? (jet){1 - z - v, v - 1, -v}
                 : is(s, "lognormal") ? (jet){-z * z / 2, -z, -1}
                                      : mix(1, log_logistic(z), 1, log_logistic(-z));
  return (jet){at.f, at.g / aux, at.h / (aux * aux)};
}

/* Where the density bends. The reference works in t = eta - origin. */
static wide origin_of(const site *s) {
  if (is(s, "identity")) return s->y;
  return is(s, "negbin") ? logl(s->likelihood.aux) : is(s, "log") && s->y > 0 ? logl(s->y) : 0;
}

static jet density(const site *s, wide t) {
  const wide aux = s->likelihood.aux, shape = s->likelihood.shape, y = s->y, rest = s->trials - y;
  if (is(s, "beta")) {
    jet both = mix(1, beta_half(aux, logl(y), t), 1, beta_half(aux, log1pl(-y), -t));
    both.f += (aux + 1) * logl(aux) - aux + 2 * LOG_ROOT_2PI;
    return both;
  }
  if (is(s, "betabinomial")) {
    jet both = mix(1, rising_half(aux, y, t), 1, rising_half(aux, rest, -t));
    both.f -= lgammal(aux + s->trials) - lgammal(aux);
    if (fabsl(t) > 18 && (t > 0 ? rest : y) == 0)
      both.f = -fabsl(both.g); /* it decays as exp(-|t|) */
    return both;
  }
  if (is_of_log_time(s)) return log_time_density(s, t);
  if (is(s, "cauchit")) return mix(y, log_cauchy_cdf(t), rest, log_cauchy_cdf(-t));
  if (is(s, "logit")) return mix(y, log_logistic(t), rest, log_logistic(-t));
  if (is(s, "negbin")) return mix(y, log_logistic(t), aux, log_logistic(-t));
  if (is(s, "probit")) return mix(y, log_normal_cdf(t), rest, log_normal_cdf(-t));
  const wide u = expl(fminl(t, 5000)), v = expl(fminl(-t, 5000));
  if (is(s, "cloglog")) return mix(y, log_gumbel_cdf(t), rest, (jet){-u, u, -u});
  if (is(s, "loglog"))
    return mix(y, y > 0 ? (jet){-v, v, -v} : (jet){0, 0, 0}, rest, log_gumbel_cdf(-t));
  if (is(s, "gaussian") && is(s, "log")) {
    const wide mu = (y > 0 ? y : 1) * expl(fminl(t, 2000)) / aux, gap = y / aux - mu;
    return (jet){-gap * gap / 2, gap * mu, (gap - mu) * mu};
  }
  if (is(s, "poisson"))
    return y > 0 ? (jet){y * (t + 1 - u), y * (1 - u), -y * u} : (jet){-u, -u, -u};
  if (is(s, "gamma")) return (jet){aux * (1 - t - v), aux * (v - 1), -aux * v};
  if (is(s, "gaussian")) return (jet){-t * t / (2 * aux * aux), -t / (aux * aux), -1 / (aux * aux)};
  if (is(s, "laplace")) {
    const wide slope = 2 * (shape - (t > 0)) / aux;
    return (jet){slope * t, slope, 0};
  }
  const wide square = shape * aux * aux, total = square + t * t;
  return (jet){-(shape + 1) / 2 * log1pl(t * t / square), -(shape + 1) * t / total,
               (shape + 1) * (t * t - square) / (total * total)};
}

enum { MOST_EDGES = 4000, PANEL_NODES = 12 };
typedef struct {
  wide edge[MOST_EDGES];
  size_t count;
} mesh;

static int by_size(const void *a, const void *b) {
  return (*(const wide *)a > *(const wide *)b) - (*(const wide *)a < *(const wide *)b);
}

static void refine(mesh *grid, wide centre, wide shortest, wide longest) {
  grid->edge[grid->count++] = centre;
  for (int k = 0; k < 400 && shortest * powl(1.35L, k) < longest; k++)
    for (int side = -1; side <= 1; side += 2)
      grid->edge[grid->count++] = centre + side * shortest * powl(1.35L, k);
  qsort(grid->edge, grid->count, sizeof(wide), by_size);
}

static wide tilted_height(const site *s, wide power, wide t) {
  const wide z = (t - (s->mean - origin_of(s))) / s->sd;
  return power * density(s, t).f - z * z / 2;
}

/* The highest edge, polished by ternary search. */
static wide find_mode(const site *s, wide power, const mesh *grid) {
  size_t best = 1;
  wide top = -INFINITY;
  for (size_t k = 1; k + 1 < grid->count; k++) {
    const wide height = tilted_height(s, power, grid->edge[k]);
    if (height > top) top = height, best = k;
  }
  wide low = grid->edge[best - 1], high = grid->edge[best + 1];
  for (int step = 0; step < 90; step++) {
    const wide a = (2 * low + high) / 3, b = (low + 2 * high) / 3;
    if (tilted_height(s, power, a) < tilted_height(s, power, b))
      low = a;
    else
      high = b;
  }
  return low;
}

/* The value, slope and curvature, and the size against which each one's error is measured. */
typedef struct {
  wide term[3], size[3];
} reference;

/* A power of 0 asks for the expectations. */
static reference by_brute_force(const site *s, wide power) {
  static mesh grid;
  const wide centre = s->mean - origin_of(s), sd = s->sd, v = sd * sd;
  const wide fine = unit_of(s) / 8, far = fabsl(centre) + 45 * sd;
  grid.count = 0;
  for (int k = -40; k <= 40; k++) grid.edge[grid.count++] = centre + k * sd;
  refine(&grid, 0, fminl(fine, sd), far + 30 * fine);
  for (int k = -20; k <= 20 && power > 0; k++) grid.edge[grid.count++] = 0.77L * k;
  refine(&grid, centre, 50 * sd, far);
  const wide mode = power > 0 ? find_mode(s, power, &grid) : centre;
  const jet top = density(s, mode);
  if (power > 0) refine(&grid, mode, 1e-3L / sqrtl(1 / v + fabsl(top.h) + top.g * top.g), 45 * sd);

  gsl_integration_glfixed_table *table = gsl_integration_glfixed_table_alloc(PANEL_NODES);
  wide mass = 0, f = 0, g = 0, h = 0, d1 = 0, d2 = 0, dg = 0, abs_g = 0, abs_h = 0, abs_dg = 0;
  for (size_t k = 0; k + 1 < grid.count; k++)
    for (size_t j = 0; j < PANEL_NODES; j++) {
      double node, weight;
      gsl_integration_glfixed_point(0, 1, j, &node, &weight, table);
      const wide length = grid.edge[k + 1] - grid.edge[k],
                 d = (grid.edge[k] - mode) + length * node;
      const wide log_normal = -d * (d / 2 + (mode - centre)) / v;
      if (power == 0 && log_normal < -1000) continue;
      const jet at = density(s, grid.edge[k] + length * node);
      const wide w = weight * length * expl(log_normal + power * (at.f - top.f));
      mass += w, f += w * at.f, g += w * at.g, h += w * at.h, d1 += w * d, d2 += w * d * d;
      dg += w * d * (at.g - top.g), abs_dg += w * fabsl(d * at.g);
      abs_g += w * fabsl(at.g), abs_h += w * fabsl(at.h);
    }
  gsl_integration_glfixed_table_free(table);
  f /= mass, g /= mass, h /= mass, d1 /= mass, d2 /= mass, dg /= mass;
  abs_g /= mass, abs_h /= mass, abs_dg /= mass;
  if (power == 0) {
    const bool by_parts = is(s, "laplace") || abs_dg / v < abs_h / 10;
    const wide c = by_parts ? -dg / v : -h;
    return (reference){{f, g, c}, {fabsl(f), abs_g, by_parts ? fabsl(c) + abs_dg / v / 10 : abs_h}};
  }
  const wide spread = d2 - d1 * d1,
             value = tilted_height(s, power, mode) + logl(mass / sd) - LOG_ROOT_2PI;
  const bool sharp = spread < v / 2;
  const wide c = sharp ? 1 / spread - 1 / v : power * (d1 * (g - top.g) - dg) / spread;
  const wide slope = sharp ? (mode - centre + d1) / v : power * g;
  return (reference){{value, slope, c},
                     {1 + fabsl(value), sharp ? fabsl(slope) + sqrtl(spread) / v : power * abs_g,
                      fabsl(c) + fminl(power * abs_h, 1 / v) + (sharp ? 0 : 1e-5L * abs_g / sd)}};
}

#endif
