/* The moments of cavity times site, for any smooth family.
 *
 * With g = power f', Stein's identity gives slope = E g and curvature = -Cov(eta, g) / Var(eta)
 * under the tilted distribution. Neither cancels, however weak or sharp the site. */
#include "sites/quadrature.h"
#include "special/normal.h"

enum { MOST_STEPS = 200 };
enum { MASS, T, TT, G, TG, SUMS };

/* A point of high tilted density, from which t and g are measured. */
typedef struct {
  double eta, value, slope; /* of power f */
  double sd;                /* of the normal that fits there */
} peak;

typedef struct {
  const gkl_likelihood *likelihood;
  gkl_response rows;
  const double *mean, *variance;
  double power;
  gkl_smoothness smoothness;
  peak peaks[GKL_SITE_BLOCK];
  double sums[GKL_SITE_BLOCK][SUMS];
  gkl_batch batch;
} workspace;

GKL_CLONES static void flush(workspace *work) {
  gkl_batch *batch = &work->batch;
  const double power = work->power;
  gkl_batch_evaluate(batch, work->likelihood);
  for (size_t first = 0; first < batch->count; first += GKL_LANES) {
    const size_t row = batch->row[first / GKL_LANES];
    const peak top = work->peaks[row];
    const double precision = 1 / work->variance[row], gap = top.eta - work->mean[row];
#pragma omp simd
    for (size_t j = first; j < first + GKL_LANES; j++) {
      const double t = batch->offset[j];
      batch->value[j] = power * batch->value[j] - top.value - t * (0.5 * t + gap) * precision;
      batch->slope[j] = power * batch->slope[j] - top.slope;
    }
  }
#pragma omp simd
  for (size_t j = 0; j < batch->count; j++) {
    batch->weight[j] *= gkl_exp(gkl_min(600, batch->value[j]));
    batch->slope[j] = gkl_times(batch->weight[j], batch->slope[j]);
  }
  for (size_t first = 0; first < batch->count;) {
    const size_t row = batch->row[first / GKL_LANES];
    double lanes[SUMS][GKL_LANES] = {{0}};
    do {
#pragma omp simd
      for (size_t j = 0; j < GKL_LANES; j++) {
        const double weight = batch->weight[first + j], t = batch->offset[first + j];
        lanes[MASS][j] += weight;
        lanes[T][j] += weight * t;
        lanes[TT][j] += weight * t * t;
        lanes[G][j] += batch->slope[first + j];
        lanes[TG][j] += batch->slope[first + j] * t;
      }
      first += GKL_LANES;
    } while (first < batch->count && batch->row[first / GKL_LANES] == row);
    for (size_t k = 0; k < SUMS; k++) work->sums[row][k] += gkl_lane_sum(lanes[k]);
  }
  batch->count = 0;
}

/* Nodes at origin + shift + scale * node, with offsets from the row's peak. */
GKL_INLINE void add_nodes(workspace *work, size_t row, const gkl_rule *rule, double origin,
                          double shift, double scale) {
  gkl_batch *batch = &work->batch;
  if (batch->count + rule->count > GKL_BATCH_NODES) flush(work);
  gkl_batch_add(batch, row, work->rows.y[row], work->rows.trials[row], rule, rule->plain_weight,
                origin, shift, scale);
  const double moved = origin - work->peaks[row].eta;
  if (moved != 0)
    for (size_t j = batch->count - rule->count; j < batch->count; j++) batch->offset[j] += moved;
}

static void clear_sums(workspace *work, size_t row) {
  for (size_t k = 0; k < SUMS; k++) work->sums[row][k] = 0;
}

/* Writes the row's terms. Returns how far the sums are from two identities that any density
 * satisfies: its score has mean 0, and covariance -1 with eta. */
static double finish(const workspace *work, size_t row, gkl_site_terms out) {
  const double *sums = work->sums[row], inverse = 1 / sums[MASS], v = work->variance[row];
  const peak top = work->peaks[row];
  const double precision = 1 / v, gap = top.eta - work->mean[row];
  const double t = sums[T] * inverse, g = sums[G] * inverse;
  const double spread = sums[TT] * inverse - t * t, covariance = sums[TG] * inverse - t * g;
  const double by_mean = (gap + t) * precision, by_score = top.slope + g;
  const double log_mass = log(sums[MASS] * GKL_INV_SQRT_2PI * sqrt(precision));
  const bool sharp = spread < 0.5 * v;
const double curvature = sharp ? 1 / spread - precision : -covariance / spread;
  gkl_store_terms(out, row, top.value - 0.5 * gap * gap * precision + log_mass,
                  sharp ? by_mean : by_score, curvature < 0 && work->likelihood->log_concave ? 0 : curvature);
  return fabs(by_score - by_mean) * top.sd + fabs(1 + covariance - spread * precision);
}

/* ---- Nearly normal rows: a Gauss-Hermite rule, one Newton step from the cavity's mean ---- */

static void evaluate(const workspace *work, size_t count, const size_t *rows, const double *eta,
                     gkl_block_terms *terms) {
  double y[GKL_SITE_BLOCK], trials[GKL_SITE_BLOCK];
  for (size_t k = 0; k < count; k++) {
    y[k] = work->rows.y[rows[k]];
    trials[k] = work->rows.trials[rows[k]];
  }
  work->likelihood->family->at(work->likelihood, (gkl_response){count, y, trials}, eta,
                               gkl_terms_in(terms));
}

GKL_CLONES static void try_hermite(workspace *work, const gkl_taylor *taylor, double most_variance,
                                   gkl_site_terms out) {
  const double power = work->power, inverse_width = 1 / work->smoothness.width;
  size_t rows[GKL_SITE_BLOCK], count = 0;
  double eta[GKL_SITE_BLOCK];
  for (size_t i = 0; i < work->rows.count; i++) {
    const double v = work->variance[i];
    if (!isnan(out.curvature[i]) || !(v <= most_variance)) continue;
    eta[count] =
        work->mean[i] + v * power * taylor->term[1][i] / (1 - 2 * v * power * taylor->term[2][i]);
    rows[count++] = i;
  }
  if (count == 0) return;
  gkl_block_terms terms;
  evaluate(work, count, rows, eta, &terms);
  size_t tried = 0;
  for (size_t k = 0; k < count; k++) {
    const size_t i = rows[k];
    const double v = work->variance[i], curvature = power * terms.curvature[k];
    const double sd = sqrt(v / (1 + v * curvature));
    const peak top = {eta[k], power * terms.value[k], power * terms.slope[k], sd};
    if (sd * inverse_width < 1e-6 && v * fabs(curvature) < 1e-3) {
      /* Differences of f' would be rounding error, and Laplace's method is exact. */
      const double linear = power * taylor->term[1][i];
      gkl_store_terms(out, i,
                      power * taylor->term[0][i] +
                          0.5 * (linear * linear * sd * sd - log1p(v * curvature)),
                      top.slope, curvature);
      continue;
    }
    const gkl_rule *rule = gkl_hermite_rule(1.15 * sd * inverse_width);
    if (!rule) continue;
    work->peaks[i] = top;
    clear_sums(work, i);
    add_nodes(work, i, rule, top.eta, 0, sd);
    rows[tried++] = i;
  }
  flush(work);
  for (size_t k = 0; k < tried; k++)
    if (!(finish(work, rows[k], out) < 1e-9)) out.curvature[rows[k]] = NAN;
}

/* ---- Other rows: panels graded towards the modes and the site's landmarks ---- */

/* Climbs from `eta` by Newton's method inside a bracket, which is halved on the scale
 * asinh((eta - bend) / width) whenever Newton's steps leave it or stop shrinking. */
static peak climb(const workspace *work, size_t row, double eta, double low, double high,
                  double bend) {
  const double mean = work->mean[row], precision = 1 / work->variance[row];
  const double power = work->power, width = work->smoothness.width;
  const gkl_response one = {1, work->rows.y + row, work->rows.trials + row};
  double last = INFINITY;
  for (int step = 0;; step++) {
    double value, slope, curvature;
    work->likelihood->family->at(work->likelihood, one, &eta,
                                 (gkl_site_terms){&value, &slope, &curvature});
    const double score = power * slope - (eta - mean) * precision;
    const double sharpness = precision + gkl_max(0, power * curvature);
    const double move = score / sharpness, sd = 1 / sqrt(sharpness);
    if (score > 0) low = eta;
    if (score < 0) high = eta;
    const double near = 0.2 * gkl_min(sd, gkl_max(width, 0.25 * fabs(eta - bend)));
    if (fabs(move) < near || high - low <= 1e-15 * fabs(eta) || step == MOST_STEPS)
      return (peak){eta, power * value, power * slope, sd};
    eta += move;
    if (!(eta > low && eta < high && fabs(move) < 0.5 * last)) {
      eta = bend + width * sinh(0.5 * (asinh((low - bend) / width) + asinh((high - bend) / width)));
      if (!(eta > low && eta < high)) eta = 0.5 * (low + high);
    }
    last = fabs(move);
  }
}

static double height(const workspace *work, size_t row, peak top) {
  const double gap = top.eta - work->mean[row];
  return top.value - 0.5 * gap * gap / work->variance[row];
}

GKL_CLONES static void add_panels(workspace *work, size_t row) {
  const gkl_likelihood *likelihood = work->likelihood;
  const gkl_landmarks marks =
      likelihood->family->landmarks(likelihood, work->rows.y[row], work->rows.trials[row]);
  const double mean = work->mean[row], sd = sqrt(work->variance[row]);
  const double width = work->smoothness.width;
  /* Every mode lies between the cavity's mean and the site's peak. A site with no peak is flat
   * within 1500 of its bend. */
  const double flat = likelihood->link_kind == GKL_LINK_IDENTITY ? width : 1500;
  const double low = gkl_min(mean, marks.bend) - flat, high = gkl_max(mean, marks.bend) + flat;
  peak top = climb(work, row, mean, low, high, marks.bend), other = top;
  if (!likelihood->log_concave) {
    other = climb(work, row, marks.bend, low, high, marks.bend);
    if (height(work, row, other) > height(work, row, top)) {
      const peak lower = top;
      top = other;
      other = lower;
    }
    if (height(work, row, other) < height(work, row, top) - 100) other = top;
  }
  work->peaks[row] = top;
  clear_sums(work, row);

  const double reach = GKL_NORMAL_REACH * sd;
  double from = gkl_min(top.eta, other.eta) - reach, to = gkl_max(top.eta, other.eta) + reach;
  const bool in_reach = fabs(marks.bend - top.eta) < GKL_NORMAL_END * sd;
  if (in_reach) {
    from = gkl_min(from, marks.bend - 4 * sd);
    to = gkl_max(to, marks.bend + 4 * sd);
  }
  const double origin = in_reach && top.sd > width ? marks.bend : top.eta;
  const gkl_anchor anchors[] = {
      {top.eta - origin, 4 * top.sd},
      {other.eta - origin, 4 * other.sd},
      {marks.bend - origin, width},
      {marks.cliff - origin, marks.cliff_width}};
  double edges[GKL_MOST_PANELS + 1];
  const size_t panels = gkl_graded_panels(anchors, 4, from - origin, to - origin, edges);
  for (size_t k = 0; k < panels; k++)
    add_nodes(work, row, gkl_panel_rule(), origin, edges[k], edges[k + 1] - edges[k]);
}

static void integrate_the_rest(workspace *work, gkl_site_terms out) {
  bool pending[GKL_SITE_BLOCK];
  for (size_t i = 0; i < work->rows.count; i++) {
    const double v = work->variance[i];
    pending[i] = isnan(out.curvature[i]) && v > 0 && v < INFINITY && isfinite(work->mean[i]);
    if (pending[i]) add_panels(work, i);
  }
  flush(work);
  for (size_t i = 0; i < work->rows.count; i++) {
    if (pending[i]) finish(work, i, out);
    if (isnan(out.value[i] + out.slope[i] + out.curvature[i]))
      gkl_store_terms(out, i, -INFINITY, 0, 0);
  }
}

void gkl_tilted_by_quadrature(const gkl_likelihood *likelihood, gkl_response rows,
                              const double *mean, const double *variance, double power,
                              gkl_site_terms out) {
  const gkl_smoothness smoothness = likelihood->family->smoothness(likelihood);
  /* Below this variance the tilted distribution is log-concave, with room to spare. */
  const double one_mode = 0.5 / (power * smoothness.convexity);
  const double reach = 1.5 * GKL_SERIES_REACH * smoothness.width;
  gkl_taylor taylor;
  likelihood->family->taylor(likelihood, rows, mean, &taylor);
  if (gkl_tilted_series(rows.count, &taylor, variance, gkl_min(one_mode, reach * reach), power,
                        out) == 0)
    return;
  workspace work;
  work.likelihood = likelihood;
  work.rows = rows;
  work.mean = mean;
  work.variance = variance;
  work.power = power;
  work.smoothness = smoothness;
  work.batch.count = 0;
  try_hermite(&work, &taylor, one_mode, out);
  integrate_the_rest(&work, out);
}
