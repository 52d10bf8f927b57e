#include "model/predictors.h"

static gkl_design centred(const gkl_layout *layout, const gkl_joint_rows *rows,
                          gkl_part_kind kind) {
  gkl_design design = rows->design[kind];
  design.centre = layout->part[kind].centre;
  return design;
}

static const gkl_design *kept(gkl_context *context, gkl_design design) {
  return memcpy(gkl_alloc(context, 1, sizeof design), &design, sizeof design);
}

/* Adds a barrier for each inner category that needs one, and returns the counts of all. */
static const double *add_barriers(gkl_context *context, size_t categories, gkl_predictors *self) {
  double *counts = gkl_zeros(context, categories, 1);
  double *y = gkl_doubles(context, self->rows + categories, 1);
  double *frequency = self->frequency ? gkl_doubles(context, self->rows + categories, 1) : NULL;
  for (size_t i = 0; i < self->rows; i++) {
    y[i] = self->response.y[i];
    counts[(size_t)y[i] - 1] += frequency ? frequency[i] = self->frequency[i] : 1;
  }
  for (size_t k = 1; k + 1 < categories; k++) {
    if (!gkl_needs_barrier(counts[k])) continue;
    if (frequency) frequency[self->response.count] = 1;
    y[self->response.count++] = -(double)(k + 1);
  }
  self->response.y = y;
  self->frequency = frequency;
  return counts;
}

/* The middle of a row's two thresholds less x'b, and the width between them. Rows without a y have
 * x'b itself, uncentred, and no width. */
static void set_ordinal(gkl_context *context, const gkl_layout *layout, const gkl_joint_rows *rows,
                        gkl_predictors *self, gkl_predictor *predictor) {
  const bool is_latent = !self->response.y;
  const double sign = self->effect_sign = is_latent ? 1 : -1;
  const gkl_design x = is_latent ? *rows->design : centred(layout, rows, GKL_MEAN_PART);
  const size_t cuts = layout->categories - 1, sites = self->response.count;
  const size_t columns = cuts + x.cols - 1;
  gkl_require_memory(context, (double)sites * (double)(columns + cuts), "y",
                     "Merge some of its categories.");
  double *middle = gkl_doubles(context, sites, columns), *width = gkl_zeros(context, sites, cuts);
  gkl_load_rows(&x, 0, x.rows, middle + (cuts - 1) * sites, sites);
  memset(middle, 0, sites * cuts * sizeof *middle);
  for (double *column = middle + cuts * sites; column < middle + columns * sites; column += sites) {
    for (size_t i = 0; i < x.rows; i++) column[i] *= sign;
    for (size_t i = x.rows; i < sites; i++) column[i] = 0;
  }
  for (size_t i = 0; !is_latent && i < sites; i++) {
    const size_t k = (size_t)fabs(self->response.y[i]) - 1;
    const size_t below = k > 0 ? k - 1 : 0, above = k < cuts ? k : cuts - 1;
    middle[i + below * sites] += i < x.rows ? 0.5 : 0;
    middle[i + above * sites] += i < x.rows ? 0.5 : 0;
    width[i + below * sites] -= 1;
    width[i + above * sites] += 1;
  }
  const double *given = rows->offset[GKL_MEAN_PART];
  double *offset = given ? gkl_zeros(context, sites, 1) : NULL;
  for (size_t i = 0; given && i < x.rows; i++) offset[i] = sign * given[i];
  predictor[0] =
      (gkl_predictor){kept(context, (gkl_design){sites, columns, .dense = middle}), 0, offset, 1};
  predictor[1] =
      (gkl_predictor){kept(context, (gkl_design){sites, cuts, .dense = width}), 0, NULL, 1};
}

static gkl_predictor part_predictor(gkl_context *context, const gkl_layout *layout,
                                    const gkl_joint_rows *rows, gkl_part_kind kind) {
  return (gkl_predictor){kept(context, centred(layout, rows, kind)), gkl_part_start(layout, kind),
                         rows->offset[kind], 1};
}

static void set_multinomial(gkl_context *context, const gkl_layout *layout,
                            const gkl_joint_rows *rows, gkl_predictor *predictor) {
  const gkl_predictor first = part_predictor(context, layout, rows, GKL_MEAN_PART);
  for (size_t a = 0; a + 1 < layout->categories; a++)
    predictor[a] = (gkl_predictor){first.design, a * first.design->cols,
                                   first.offset ? first.offset + a * first.design->rows : NULL, 1};
}

static gkl_joint_likelihood set_parts(gkl_context *context, const gkl_layout *layout,
                                      gkl_likelihood base, const gkl_joint_rows *rows,
                                      gkl_predictor *predictor) {
  gkl_joint_likelihood likelihood = {.count = 1, .base = base};
  predictor[0] = part_predictor(context, layout, rows, GKL_MEAN_PART);
  if (layout->part[GKL_SPREAD_PART].columns > 0) {
    likelihood = gkl_dispersion_likelihood(base, layout->usual_spread);
    predictor[1] = part_predictor(context, layout, rows, GKL_SPREAD_PART);
    if (base.scales.in_units_of_y) predictor[0].unit = layout->usual_spread;
  }
  if (layout->part[GKL_ZERO_PART].columns == 0) return likelihood;
  predictor[likelihood.count] = part_predictor(context, layout, rows, GKL_ZERO_PART);
  return gkl_zero_inflated_likelihood(likelihood);
}

gkl_predictors *gkl_new_predictors(gkl_context *context, const gkl_layout *layout,
                                   gkl_likelihood likelihood, const gkl_joint_rows *rows,
                                   bool for_fitting) {
  gkl_predictors *self = gkl_alloc(context, 1, sizeof *self);
  gkl_predictor *predictor = gkl_alloc(context, GKL_MOST_PREDICTORS, sizeof *predictor);
  *self = (gkl_predictors){.predictor = predictor,
                           .size = rows->effects.design ? rows->effects.design->cols
                                                        : gkl_part_start(layout, GKL_PART_COUNT),
                           .response = rows->response,
                           .frequency = rows->frequency,
                           .rows = rows->design[GKL_MEAN_PART].rows,
                           .effects = rows->effects,
                           .effect_sign = 1};
  self->response.count = self->rows;
  if (layout->is_ordinal) {
    const double *counts = for_fitting ? add_barriers(context, layout->categories, self) : NULL;
    self->likelihood = gkl_ordinal_likelihood(context, likelihood.link, layout->categories, counts);
    set_ordinal(context, layout, rows, self, predictor);
  } else if (layout->categories > 0) {
    self->likelihood = gkl_multinomial_likelihood(layout->categories);
    set_multinomial(context, layout, rows, predictor);
  } else {
    self->likelihood = set_parts(context, layout, likelihood, rows, predictor);
  }
  self->cubature = gkl_new_cubature(context, self->likelihood.count);
  self->need = gkl_zeros(context, self->response.count, 1);
  return self;
}

gkl_joint_likelihood gkl_joint_likelihood_at(const gkl_predictors *self, double aux) {
  gkl_joint_likelihood likelihood = self->likelihood;
  if (likelihood.base.aux_name) likelihood.base.aux = aux;
  return likelihood;
}

gkl_joint_likelihood gkl_joint_likelihood_of(const gkl_block *block) {
  return gkl_joint_likelihood_at(block->predictors, block->likelihood.aux);
}
