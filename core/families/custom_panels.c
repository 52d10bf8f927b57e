/* Adaptive Clenshaw-Curtis quadrature of a custom site, in z = (eta - mean) / sd. Each round calls
 * the host once for all unfinished panels, and quarters those that it cannot resolve. The rule
 * includes a panel's ends, so a kink cannot hide between two panels. */
#include "families/custom.h"

#include <float.h>
#include <gsl/gsl_math.h>

enum { ORDER = 16, NODES = ORDER + 1, PARTS = 4, ROUNDS = 30 };
enum { CHUNK_ROWS = 2048, PANELS_PER_ROW = 48 };
/* Bounds the last Chebyshev coefficients, which a kink's error about equals. A smooth panel's is
 * far smaller. */
static const double TOLERANCE = 2e-8;
static const double SECOND_MODE_REACH = 20, FURTHEST = 1e7;
static const double EDGES[] = {-7.5, -4.5, -1.5, 1.5, 4.5, 7.5};
enum { FIRST_PANELS = sizeof EDGES / sizeof *EDGES - 1 };

typedef struct {
  size_t row;
  double from, to;
} panel;

typedef struct {
  double y, trials, mean, sd;
  double low, high; /* the range of z covered so far */
  /* The integrand is (f - level) phi(z), or exp(power f - z^2 / 2 - level). */
  double level;
  /* For the expectations, the integrals of 1, z and z^2 - 1. For the tilted distribution, its
   * mass, its mean, and its mass times its variance. */
  double sums[3];
  double size, finished_size; /* integrals of the absolute integrand: over all, and over the done */
} integral;

typedef struct {
  double power;
  double node[NODES], weight[NODES], last_terms[2][NODES];
  integral *rows;
  panel *next;
  size_t next_count, capacity;
} workspace;

static void fill_rule(workspace *work) {
  for (int j = 0; j < NODES; j++) {
    const double angle = M_PI * j / ORDER, share = (j % ORDER ? 1.0 : 0.5) / ORDER;
    double sum = 1;
    for (int k = 2; k <= ORDER; k += 2) sum -= (k < ORDER ? 2 : 1) * cos(k * angle) / (k * k - 1);
    work->node[j] = 0.5 - 0.5 * cos(angle);
    work->weight[j] = share * sum;
    for (int k = 0; k < 2; k++) work->last_terms[k][j] = share * cos((ORDER - k) * angle);
  }
}

static void add_panel(workspace *work, size_t row, double from, double to) {
  work->next[work->next_count++] = (panel){row, from, to};
}

/* Kinks and sharp peaks are most often at eta = y or eta = 0, so those start as edges. */
static void add_first_panels(workspace *work, size_t row) {
  integral *own = &work->rows[row];
  const double cuts[] = {(gkl_min(0, own->y) - own->mean) / own->sd,
                         (gkl_max(0, own->y) - own->mean) / own->sd};
  for (size_t k = 0; k < FIRST_PANELS; k++) {
    double from = EDGES[k];
    for (size_t c = 0; c < 2; c++)
      if (cuts[c] > from && cuts[c] < EDGES[k + 1]) {
        add_panel(work, row, from, cuts[c]);
        from = cuts[c];
      }
    add_panel(work, row, from, EDGES[k + 1]);
  }
  /* A heavy-tailed site can put a second mode out there. */
  const double far = (own->y - own->mean) / own->sd;
  if (work->power == 0 || fabs(far) > SECOND_MODE_REACH) return;
  if (far < own->low) add_panel(work, row, far, own->low);
  if (far > own->high) add_panel(work, row, own->high, far);
  own->low = gkl_min(far, own->low);
  own->high = gkl_max(far, own->high);
}

static double z_at(const workspace *work, panel part, size_t j) {
  return part.from + (part.to - part.from) * work->node[j];
}

/* For the tilted distribution: turns f into its log density, and keeps `level` at the highest. */
static void raise_level(const workspace *work, panel part, double *values) {
  integral *own = &work->rows[part.row];
  double top = own->level;
  for (size_t j = 0; j < NODES; j++) {
    const double z = z_at(work, part, j);
    values[j] = work->power * values[j] - 0.5 * z * z;
    top = gkl_max(top, values[j]);
  }
  if (top == own->level) return;
  const double factor = exp(own->level - top);
  own->sums[0] *= factor;
  own->sums[2] *= factor;
  own->finished_size *= factor;
  own->level = top;
}

/* Replaces `values` by the integrand, and adds its size to the row's. */
GKL_CLONES static void make_integrand(const workspace *work, panel part, double *values) {
  integral *own = &work->rows[part.row];
  const double level = work->power > 0 ? gkl_max(-DBL_MAX, own->level) : own->level;
  if (work->power > 0) {
#pragma omp simd
    for (size_t j = 0; j < NODES; j++) values[j] = gkl_exp_finite(values[j] - level);
  } else {
#pragma omp simd
    for (size_t j = 0; j < NODES; j++)
      values[j] = (values[j] - level) * gkl_gaussian_density(z_at(work, part, j));
  }
  for (size_t j = 0; j < NODES; j++)
    own->size += (part.to - part.from) * work->weight[j] * fabs(values[j]);
}

static void accept(const workspace *work, panel part, const double *values) {
  integral *own = &work->rows[part.row];
  const double length = part.to - part.from;
  double mass = 0, first = 0, second = 0;
  for (size_t j = 0; j < NODES; j++) {
    const double term = length * work->weight[j] * values[j], t = length * work->node[j];
    mass += term;
    first += term * t;
    second += term * t * t;
    own->finished_size += fabs(term);
  }
  if (work->power == 0) {
    own->sums[0] += mass;
    own->sums[1] += first + part.from * mass;
    own->sums[2] += second + part.from * (2 * first + part.from * mass) - mass;
  } else if (mass > 0) {
    const double gap = part.from + first / mass - own->sums[1];
    const double share = mass / (own->sums[0] + mass);
    own->sums[2] += second - first * (first / mass) + gap * gap * own->sums[0] * share;
    own->sums[1] += gap * share;
    own->sums[0] += mass;
  }
}

/* A steep site can move the integrand out of the range, which then grows to follow it. */
static void widen(workspace *work, panel part, const double *values) {
  integral *own = &work->rows[part.row];
  const bool unseen = work->power > 0 && own->level == -INFINITY;
  const double negligible = unseen ? -1 : 1e-9 * own->size + 1e-20;
  if (part.from == own->low && fabs(values[0]) > negligible && own->low > -FURTHEST) {
    own->low *= gkl_max(2, -own->low / 15);
    add_panel(work, part.row, own->low, part.from);
  }
  if (part.to == own->high && fabs(values[ORDER]) > negligible && own->high < FURTHEST) {
    own->high *= gkl_max(2, own->high / 15);
    add_panel(work, part.row, part.to, own->high);
  }
}

/* The highest node becomes an edge, or else a sharp peak could fall between the new nodes. */
static void split(workspace *work, panel part, const double *values) {
  size_t edges[PARTS + 1] = {0, 5, 8, 11, ORDER}, top = 0;
  for (size_t j = 1; j < NODES; j++)
    if (values[j] > values[top]) top = j;
  if (work->power > 0 && top > 0 && top < ORDER) edges[top < 7 ? 1 : top < 10 ? 2 : 3] = top;
  for (size_t k = 0; k < PARTS; k++)
    add_panel(work, part.row, z_at(work, part, edges[k]),
              k + 1 < PARTS ? z_at(work, part, edges[k + 1]) : part.to);
}

static void settle(workspace *work, panel part, const double *values, bool last_round) {
  const integral *own = &work->rows[part.row];
  const double length = part.to - part.from;
  const double error = fabs(gkl_short_dot(NODES, work->last_terms[0], values)) +
                       fabs(gkl_short_dot(NODES, work->last_terms[1], values));
  /* The curvature magnifies an error by z^2. */
  const double middle = part.from + length / 2,
               leverage = work->power > 0 ? 1 : 1 + middle * middle;
  const double rounding = 1e-14 * (1 + fabs(own->level)) * (work->power > 0 ? own->size : 1);
  const bool may_grow = !last_round && work->next_count + PARTS + 2 <= work->capacity;
  if (may_grow) widen(work, part, values);
  if (!may_grow || !(error * length > TOLERANCE * own->size / leverage + rounding)) {
    accept(work, part, values);
    return;
  }
  split(work, part, values);
}

static void run_round(const gkl_likelihood *likelihood, workspace *work, size_t rows, int round) {
  gkl_context *context = likelihood->context;
  const gkl_mark mark = gkl_mark_now(context);
  const size_t count = work->next_count;
  panel *parts =
      memcpy(gkl_alloc(context, count, sizeof *parts), work->next, count * sizeof *parts);
  double *eta = gkl_doubles(context, count, NODES), *y = gkl_doubles(context, count, NODES);
  double *trials = likelihood->has_trials ? gkl_doubles(context, count, NODES) : NULL;
  for (size_t k = 0; k < count; k++) {
    const integral *own = &work->rows[parts[k].row];
    for (size_t j = 0; j < NODES; j++) {
      eta[k * NODES + j] = own->mean + own->sd * z_at(work, parts[k], j);
      y[k * NODES + j] = own->y;
      if (trials) trials[k * NODES + j] = own->trials;
    }
  }
  double *values = gkl_doubles(context, count, NODES);
  gkl_call_log_density(likelihood, count * NODES, eta, y, trials, values);
  for (size_t k = 0; k < count; k++) {
    if (work->power > 0)
      raise_level(work, parts[k], values + k * NODES);
    else if (round == 0 && parts[k].from <= 0)
      work->rows[parts[k].row].level = values[k * NODES + ORDER / 2];
  }
  for (size_t i = 0; i < rows; i++) work->rows[i].size = work->rows[i].finished_size;
  for (size_t k = 0; k < count; k++) make_integrand(work, parts[k], values + k * NODES);
  work->next_count = 0;
  for (size_t k = 0; k < count; k++)
    settle(work, parts[k], values + k * NODES, round + 1 == ROUNDS);
  gkl_release(context, mark);
}

static void write_terms(const integral *own, double power, size_t i, gkl_site_terms out) {
  const double *sums = own->sums, precision = 1 / (own->sd * own->sd);
  if (power > 0)
    gkl_store_terms(out, i, own->level + log(sums[0]) - GKL_LOG_SQRT_2PI, sums[1] / own->sd,
                    (sums[0] / sums[2] - 1) * precision);
  else
    gkl_store_terms(out, i, own->level + sums[0], sums[1] / own->sd, -sums[2] * precision);
  if (!isfinite(out.value[i] + out.curvature[i])) gkl_store_terms(out, i, -INFINITY, 0, 0);
}

void gkl_custom_by_panels(const gkl_likelihood *likelihood, size_t count, const size_t *listed,
                          gkl_response response, const double *mean, const double *variance,
                          double power, gkl_site_terms out) {
  gkl_context *context = likelihood->context;
  workspace work = {.power = power};
  if (count > 0) fill_rule(&work);
  for (size_t first = 0; first < count; first += CHUNK_ROWS) {
    const size_t rows = count - first < CHUNK_ROWS ? count - first : CHUNK_ROWS;
    const gkl_mark mark = gkl_mark_now(context);
    work.capacity = rows * PANELS_PER_ROW;
    work.rows = gkl_alloc(context, rows, sizeof *work.rows);
    work.next = gkl_alloc(context, work.capacity, sizeof *work.next);
    for (size_t k = 0; k < rows; k++) {
      const size_t i = listed[first + k];
      work.rows[k] = (integral){.y = response.y[i],
                                .trials = response.weights ? response.weights[i] : 1,
                                .mean = mean[i],
                                .sd = sqrt(variance[i]),
                                .low = EDGES[0],
                                .high = EDGES[FIRST_PANELS],
                                .level = -INFINITY};
      add_first_panels(&work, k);
    }
    for (int round = 0; work.next_count > 0; round++) run_round(likelihood, &work, rows, round);
    for (size_t k = 0; k < rows; k++) write_terms(&work.rows[k], power, listed[first + k], out);
    gkl_release(context, mark);
  }
}
