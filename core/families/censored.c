/* The sites of censored rows, for any family that has tails. A row's f is the log of its density,
 * of one tail, or of the difference of two, less the log of the tail above its entry.
 *
 * A block is sorted into parts of one kind, and each part goes back through the site rules, so that
 * it keeps their closed forms and series. Expectations add over a row's factors. What is left, an
 * interval or the tilt of a row with an entry, is integrated as one site. */
#include "families/censored.h"

typedef enum { OBSERVED, ABOVE, BELOW, JOINT, ANYWHERE, KINDS } kind;

/* The arguments of gkl_site_rule. */
typedef struct {
  const gkl_likelihood *likelihood;
  gkl_response rows;
  const double *mean, *variance;
  double power;
} request;

typedef struct {
  size_t count;
  unsigned char row[GKL_SITE_BLOCK];
} selection;

typedef struct {
  _Alignas(64) double y[GKL_SITE_BLOCK], weights[GKL_SITE_BLOCK], mean[GKL_SITE_BLOCK],
      variance[GKL_SITE_BLOCK];
  gkl_censoring censoring[GKL_SITE_BLOCK];
} packed;

static kind kind_of(gkl_censoring row) {
  const bool is_open_above = row.upper == INFINITY, is_open_below = row.lower == -INFINITY;
  static const kind kinds[2][2] = {{JOINT, BELOW}, {ABOVE, ANYWHERE}};
  return row.lower == row.upper ? OBSERVED : kinds[is_open_above][is_open_below];
}

static void choose(selection *chosen, size_t row, bool is_chosen) {
  if (is_chosen) chosen->row[chosen->count++] = (unsigned char)row;
}

typedef enum { AT_Y, AT_LOWER, AT_UPPER, AT_ENTRY, WHOLE } place;

/* The chosen rows as plain ones whose y is at that place, or `WHOLE` with their censoring. */
static request pack(const request *all, const selection *chosen, place where, packed *room) {
  const bool has_weights = all->rows.weights != gkl_block_of_ones();
  for (size_t k = 0; k < chosen->count; k++) {
    const size_t i = chosen->row[k];
    const gkl_censoring *row = all->rows.censoring + i;
    room->y[k] = where == AT_LOWER   ? row->lower
                 : where == AT_UPPER ? row->upper
                 : where == AT_ENTRY ? row->entry
                                     : all->rows.y[i];
    room->mean[k] = all->mean[i];
    if (all->variance) room->variance[k] = all->variance[i];
    if (has_weights) room->weights[k] = all->rows.weights[i];
    if (where == WHOLE) room->censoring[k] = *row;
  }
  return (request){all->likelihood,
                   {chosen->count, room->y, has_weights ? room->weights : gkl_block_of_ones(),
                    where == WHOLE ? room->censoring : NULL},
                   room->mean,
                   all->variance ? room->variance : NULL,
                   all->power};
}

/* The densities of plain rows if `side` is 0, or else their tails. */
static void evaluate_plain(request part, int side, gkl_site_terms out) {
  const gkl_likelihood likelihood =
      side ? gkl_tail_likelihood(part.likelihood, side) : *part.likelihood;
  part.rows.censoring = NULL;
  gkl_site_rule(&likelihood, part.rows, part.mean, part.variance, part.power, out);
}

static void evaluate(const request *all, const selection *chosen, place where, int side,
                     gkl_block_terms *terms) {
  packed room;
  if (chosen->count > 0) evaluate_plain(pack(all, chosen, where, &room), side, gkl_terms_in(terms));
}

static void scatter(const selection *chosen, const gkl_block_terms *terms, gkl_site_terms out) {
  for (size_t k = 0; k < chosen->count; k++)
    gkl_store_terms(out, chosen->row[k], terms->value[k], terms->slope[k], terms->curvature[k]);
}

/* ---- Intervals, at a point ---- */

/* Where two tails differ by a smaller share than this, their difference has lost five digits, and
 * the density at the middle is right to ten. */
static const double NARROW = 1e-5;
/* Upper tails whose logs are nearer 0 than this may underflow, so the lower ones serve. */
static const double ALL_BUT_CERTAIN = -1e-30;

GKL_INLINE void subtract_row(const gkl_block_terms *near, const gkl_block_terms *far, size_t k,
                             gkl_block_terms *out) {
  const gkl_log_mass share = gkl_log_complement(
      (gkl_log_mass){far->value[k] - near->value[k], far->slope[k] - near->slope[k],
                     far->curvature[k] - near->curvature[k]});
  gkl_store_terms(gkl_terms_in(out), k, near->value[k] + share.value, near->slope[k] + share.slope,
                  near->curvature[k] + share.curvature);
}

/* Takes the tail beyond the far end from that beyond the near one. Lists the rows that are too
 * narrow, and for upper tails those that need the lower. */
GKL_CLONES static void subtract_tails(const request *all, const selection *chosen, int side,
                                      selection *narrow, selection *other_side,
                                      gkl_site_terms out) {
  gkl_block_terms near, far, between;
  evaluate(all, chosen, side > 0 ? AT_LOWER : AT_UPPER, side, &near);
  evaluate(all, chosen, side > 0 ? AT_UPPER : AT_LOWER, side, &far);
  const size_t count = chosen->count;
#pragma omp simd
  for (size_t k = 0; k < count; k++) subtract_row(&near, &far, k, &between);
  scatter(chosen, &between, out);
  for (size_t k = 0; k < count; k++) {
    const bool is_on_other_side = side > 0 && far.value[k] > ALL_BUT_CERTAIN;
    const bool is_wide = near.value[k] - far.value[k] > NARROW * gkl_min(1, -far.value[k]);
    choose(is_on_other_side ? other_side : narrow, chosen->row[k], is_on_other_side || !is_wide);
  }
}

static void intervals_at(const request *all, const selection *chosen, gkl_site_terms out) {
  selection low = {0}, narrow = {0};
  subtract_tails(all, chosen, 1, &narrow, &low, out);
  subtract_tails(all, &low, -1, &narrow, NULL, out);
  gkl_block_terms terms;
  evaluate(all, &narrow, AT_Y, 0, &terms);
  for (size_t k = 0; k < narrow.count; k++) {
    const size_t i = narrow.row[k];
    double constant;
    gkl_site_constants(all->likelihood,
                       (gkl_response){1, all->rows.y + i, all->rows.weights + i, NULL}, &constant);
    terms.value[k] += constant + log(all->rows.censoring[i].upper - all->rows.censoring[i].lower);
  }
  scatter(&narrow, &terms, out);
}

/* ---- A whole row as one site, for the quadrature. Its y is the row's number. ---- */

typedef struct {
  gkl_likelihood as_site;
  const request *all;
  bool with_entry;
} joint;

static void joint_at(const gkl_likelihood *as_site, gkl_response numbers, const double *eta,
                     gkl_site_terms out) {
  const joint *self = (const joint *)as_site;
  const gkl_response rows = self->all->rows;
  packed room;
  for (size_t k = 0; k < numbers.count; k++) {
    const size_t i = (size_t)numbers.y[k];
    room.y[k] = rows.y[i];
    room.censoring[k] = rows.censoring[i];
    if (!self->with_entry) room.censoring[k].entry = -INFINITY;
  }
  gkl_site_at(self->all->likelihood,
              (gkl_response){numbers.count, room.y, numbers.weights, room.censoring}, eta, out);
}

/* Where the tail at one of a row's ends changes, and on what scale, in the units of eta. */
typedef struct {
  double place;
  gkl_smoothness smoothness;
} step;

static step step_at(const gkl_likelihood *likelihood, double end, double weight) {
  const gkl_likelihood tail = gkl_tail_likelihood(likelihood, 1);
  if (!gkl_is_standardised(likelihood))
    return (step){tail.family->landmarks(&tail, end, weight).singularity,
                  gkl_block_smoothness(&tail, (gkl_response){1, &end, &weight, NULL})};
  const double unit = likelihood->aux / sqrt(weight), one = 1;
  const gkl_smoothness standard = gkl_block_smoothness(&tail, (gkl_response){1, &one, &one, NULL});
  return (step){likelihood->scales.in_units_of_log_y ? log(end) : end,
                {.width = unit * standard.width}};
}

static size_t joint_breaks(const gkl_likelihood *as_site, double number, double weight,
                           double *places) {
  const joint *self = (const joint *)as_site;
  const gkl_censoring row = self->all->rows.censoring[(size_t)number];
  const double ends[GKL_MOST_BREAKS] = {row.lower, row.upper,
                                        self->with_entry ? row.entry : -INFINITY};
  size_t count = 0;
  for (size_t k = 0; k < GKL_MOST_BREAKS; k++)
    if (isfinite(ends[k])) places[count++] = step_at(self->all->likelihood, ends[k], weight).place;
  return count;
}

/* The zeros of a difference of tails lie a little nearer than a tail's own. A site that is not
 * concave is given a convexity of 8 / width^2: no tail's curvature exceeds it. */
static gkl_smoothness joint_smoothness(const gkl_likelihood *as_site, double number,
                                       double weight) {
  const joint *self = (const joint *)as_site;
  const gkl_censoring row = self->all->rows.censoring[(size_t)number];
  const gkl_smoothness tail =
      step_at(self->all->likelihood, isfinite(row.upper) ? row.upper : row.lower, weight)
          .smoothness;
  const double width = 0.9 * tail.width;
  return (gkl_smoothness){
      width, as_site->log_concave ? 0 : gkl_max(tail.convexity, 8 / (width * width)), 0};
}

static gkl_landmarks joint_landmarks(const gkl_likelihood *as_site, double number, double weight) {
  const joint *self = (const joint *)as_site;
  const request *all = self->all;
  const size_t i = (size_t)number;
  double places[GKL_MOST_BREAKS] = {0};
  const size_t count = joint_breaks(as_site, number, weight, places);
  const step middle = step_at(all->likelihood, all->rows.y[i], weight);
  /* An exponential hazard takes hold further out, the shorter the row was at risk. */
  double delay = 0;
  if (all->likelihood->family->exponential_sign != 0 && self->with_entry &&
      all->rows.censoring[i].entry > -INFINITY) {
    const double at_risk = (*places - places[count - 1]) / gkl_site_unit(all->likelihood);
    if (at_risk > 0 && at_risk < 1) delay = log(at_risk) * gkl_site_unit(all->likelihood);
  }
  return (gkl_landmarks){*places, middle.place + delay, middle.smoothness.width};
}

static void integrate_jointly(const request *all, const selection *chosen, gkl_site_terms out) {
  static const gkl_family whole = {GKL_BY_QUADRATURE(joint_at), .row_smoothness = joint_smoothness,
                                   .landmarks = joint_landmarks, .breaks = joint_breaks};
  joint self = {*all->likelihood, all, !isnan(all->power)};
  self.as_site.family = &whole;
  if (!self.with_entry) self.as_site.log_concave = all->likelihood->family->traits.log_concave;
  packed room;
  const request part = pack(all, chosen, AT_Y, &room);
  for (size_t k = 0; k < chosen->count; k++) room.y[k] = chosen->row[k];
  gkl_block_terms terms;
  if (self.with_entry)
    whole.tilted(&self.as_site, part.rows, part.mean, part.variance, part.power,
                 gkl_terms_in(&terms));
  else
    whole.expected(&self.as_site, part.rows, part.mean, part.variance, gkl_terms_in(&terms));
  scatter(chosen, &terms, out);
}

/* ---- The rules ---- */

static void divide_by_entry(const request *all, const selection *chosen, gkl_site_terms out) {
  const double least = all->likelihood->log_concave ? 0 : -INFINITY;
  gkl_block_terms terms;
  evaluate(all, chosen, AT_ENTRY, 1, &terms);
  for (size_t k = 0; k < chosen->count; k++) {
    const size_t i = chosen->row[k];
    gkl_store_terms(out, i, out.value[i] - terms.value[k], out.slope[i] - terms.slope[k],
                    gkl_max(least, out.curvature[i] - terms.curvature[k]));
    if (!isfinite(out.value[i] + out.slope[i] + out.curvature[i]))
      gkl_store_terms(out, i, -INFINITY, 0, 0);
  }
}

/* `entered` lists the rows whose entry is a factor of its own. */
static void sort_rows(const request *all, selection parts[KINDS], selection *entered) {
  const bool is_tilt = !isnan(all->power);
  kind kinds[GKL_SITE_BLOCK];
  unsigned present = 0;
  size_t late = 0;
  for (size_t i = 0; i < all->rows.count; i++) {
    const bool has_entry = all->rows.censoring[i].entry > -INFINITY;
    kinds[i] = has_entry && is_tilt ? JOINT : kind_of(all->rows.censoring[i]);
    present |= 1U << kinds[i];
    entered->row[late] = (unsigned char)i;
    late += has_entry && !is_tilt;
  }
  entered->count = late;
  for (kind k = 0; k < KINDS; k++) {
    size_t count = 0;
    for (size_t i = 0; (present >> k & 1) && i < all->rows.count; i++) {
      parts[k].row[count] = (unsigned char)i;
      count += kinds[i] == k;
    }
    parts[k].count = count;
  }
}

static void any_rule(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                     const double *variance, double power, gkl_site_terms out) {
  const request *all = &(request){likelihood, rows, mean, variance, power};
  selection parts[KINDS], entered;
  sort_rows(all, parts, &entered);
  static const int sides[] = {[OBSERVED] = 0, [ABOVE] = 1, [BELOW] = -1};
  for (int k = OBSERVED; k <= BELOW; k++) {
    if (parts[k].count == all->rows.count) {
      evaluate_plain(*all, sides[k], out);
      continue;
    }
    gkl_block_terms terms;
    evaluate(all, &parts[k], AT_Y, sides[k], &terms);
    scatter(&parts[k], &terms, out);
  }
  if (parts[JOINT].count > 0)
    (all->variance ? integrate_jointly : intervals_at)(all, &parts[JOINT], out);
  for (size_t k = 0; k < parts[ANYWHERE].count; k++)
    gkl_store_terms(out, parts[ANYWHERE].row[k], 0, 0, 0);
  divide_by_entry(all, &entered, out);
}

/* A plain row has the family's own slopes, and any other takes differences. */
static void spread_slopes(const gkl_likelihood *likelihood, gkl_response rows, const double *mean,
                          const double *variance, double *first, double *second) {
  const request all = {likelihood, rows, mean, variance, NAN};
  selection parts[2] = {{0}};
  for (size_t i = 0; i < rows.count; i++)
    choose(&parts[kind_of(rows.censoring[i]) == OBSERVED && rows.censoring[i].entry == -INFINITY],
           i, true);
  for (int is_plain = 0; is_plain < 2; is_plain++) {
    const selection *chosen = &parts[is_plain];
    if (chosen->count == 0) continue;
    packed room;
    double slopes[2][GKL_SITE_BLOCK];
    const request part = pack(&all, chosen, is_plain ? AT_Y : WHOLE, &room);
    (is_plain ? gkl_block_spread_slopes : gkl_spread_slopes_by_differences)(
        likelihood, part.rows, part.mean, part.variance, slopes[0], slopes[1]);
    for (size_t k = 0; k < chosen->count; k++) {
      first[chosen->row[k]] = slopes[0][k];
      second[chosen->row[k]] = slopes[1][k];
    }
  }
}

const gkl_censored_sites gkl_censored_rules = {any_rule, spread_slopes};
