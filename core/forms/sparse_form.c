/* The sparse form: A = P + sum G / aux^2 + C has a sparse Cholesky factor, and the rows' variances
 * need only its selected inverse. P is the Gaussian prior's, each G that of a block of Gaussian
 * sites, and the curvature is C, the share of the other sites. So a Gaussian model has none, and is
 * solved by one factorisation. */
#include "base/simd.h"
#include "forms/form.h"
#include "forms/gaussian_sums.h"
#include "forms/sparse_rows.h"
#include "forms/sparse_sums.h"
#include "linalg/blas.h"

#include <float.h>
#include <string.h>

/* Orders of magnitude, in nanoseconds: a pass for each pair of a row's sparse entries, and for each
 * row. An iteration also takes a factor, and an inverse of twice its cost. */
static const double PER_PAIR = 2, PER_ROW = 30, FACTORS_PER_ITERATION = 3;

typedef struct {
  gkl_form form;
  gkl_sparse_rows *rows;
  const gkl_sparse_coordinates *coordinates;
  const gkl_pattern *pattern;
  gkl_sparse_system system;
  gkl_sparse_shared shared;
  gkl_sparse_frame frame;
  gkl_gaussian_sums **gaussian; /* per block; NULL unless it is Gaussian */
  double *block_precision;      /* and its 1 / aux^2, in the current A */
  /* The entries of P: a diagonal one for each coefficient, and then those of each term. */
  size_t prior_count, *prior_place;
  double *prior_value;
  double *curvature, *precision, *covariance; /* C, A and S */
  double *mean, *gradient, *gap, *packed, *squares;
  bool has_curvature, is_factored, is_inverted;
} sparse_form;

static double unit_precision(const gkl_block *block) {
  return 1 / (block->likelihood.aux * block->likelihood.aux);
}

static bool update(double *kept, double value) {
  const bool differs = *kept != value;
  *kept = value;
  return differs;
}

/* Takes P and the Gaussian blocks' scales from the model. Returns whether they have changed. */
static bool read_model(sparse_form *self) {
  const gkl_model *model = self->form.model;
  double *value = self->prior_value;
  bool has_changed = false;
  for (size_t j = 0; j < model->size; j++)
    has_changed |= update(value++, 1 / (model->prior_sd[j] * model->prior_sd[j]));
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++)
    for (size_t k = 0; k < term->precision.count; k++)
      has_changed |= update(value++, term->precision.value[k]);
  for (size_t b = 0; b < model->block_count; b++)
    if (self->gaussian[b])
      has_changed |= update(&self->block_precision[b], unit_precision(&model->blocks[b]));
  return has_changed;
}

/* All of A but the Gaussian blocks before that one. */
static void assemble(const sparse_form *self, size_t first_block, double *entries) {
  const size_t count = gkl_entry_count(self->pattern);
  memset(entries, 0, count * sizeof *entries);
  gkl_axpy(self->form.curvature_size, 1, self->curvature, entries);
  for (size_t k = 0; k < self->prior_count; k++)
    entries[self->prior_place[k]] += self->prior_value[k];
  for (size_t b = first_block; b < self->form.model->block_count; b++)
    if (self->gaussian[b])
      gkl_axpy(count, self->block_precision[b], self->gaussian[b]->at_origin.gram, entries);
}

static void refactor(sparse_form *self) {
  gkl_form *form = &self->form;
  assemble(self, 0, self->precision);
  self->is_factored = self->is_inverted = self->frame.has_variances = false;
  self->is_factored = gkl_factor_system(&self->system, self->precision) &&
                      self->system.cholesky.inflation < GKL_USELESS_INFLATION;
  form->log_volume = gkl_prior_volume(form->model) - 0.5 * self->system.log_determinant;
  form->inflation = self->system.cholesky.inflation;
  form->noise = 4 * DBL_EPSILON * form->inflation * (double)form->mean_size;
}

static bool factor(gkl_form *form, const double *curvature) {
  sparse_form *self = (sparse_form *)form;
  const size_t bytes = form->curvature_size * sizeof(double);
  if (read_model(self) || !self->is_factored || memcmp(curvature, self->curvature, bytes) != 0) {
    memcpy(self->curvature, curvature, bytes);
    refactor(self);
  }
  self->has_curvature = true;
  return self->is_factored;
}

/* The selected inverse is found only when something reads it. */
static const double *covariance(sparse_form *self) {
  if (self->is_inverted) return self->covariance;
  gkl_invert_system(&self->system, self->covariance);
  if (self->form.curvature_size > 0)
    gkl_pack_corner(self->pattern, self->covariance, self->squares, self->packed);
  self->is_inverted = true;
  return self->covariance;
}

static void begin(gkl_form *form, double *mean) {
  memcpy(mean, form->model->prior_mean, form->mean_size * sizeof *mean);
}

static void move_origin(sparse_form *self, size_t b, bool with_gram) {
  gkl_gaussian_sums *kept = self->gaussian[b];
  const size_t bytes = self->pattern->size * sizeof(double);
  gkl_block unit_noise = self->form.model->blocks[b];
  unit_noise.likelihood.aux = 1;
  memset(kept->at_origin.gradient, 0, bytes);
  kept->at_origin.totals = (gkl_totals){0};
  gkl_sum_bordered_rows(self->form.context, &unit_noise, &self->rows->blocks[b],
                        &(gkl_pass){GKL_RULE_POINT, memcpy(kept->origin, self->mean, bytes),
                                    .with_curvature = with_gram},
                        &self->frame, &kept->at_origin);
}

/* The trace term has -tr(G S) / 2 aux^2 as it was when A was factored, so that a Gaussian model's
 * evidence needs no inverse. */
static void sum_gaussian_rows(sparse_form *self, size_t b, gkl_rule rule, gkl_sums *sums) {
  const gkl_block *block = &self->form.model->blocks[b];
  gkl_gaussian_sums *kept = self->gaussian[b];
  if (!gkl_extrapolate_sums(kept, self->mean)) {
    move_origin(self, b, false);
    gkl_extrapolate_sums(kept, self->mean);
  }
  const double precision = unit_precision(block);
  const bool is_spread = rule == GKL_RULE_SPREAD;
  const double trace =
      is_spread || (rule == GKL_RULE_EXPECTED && precision != self->block_precision[b])
          ? gkl_pattern_trace(self->pattern, kept->at_origin.gram, covariance(self))
          : 0;
  const double expected = precision * (kept->value - 0.5 * trace);
  const gkl_totals term = {
      expected + 0.5 * self->block_precision[b] * trace,
      fabs(expected) + precision * kept->at_origin.totals.magnitude,
      .spread_slopes = {is_spread ? -2 * expected - kept->count : 0, 4 * expected}};
  gkl_add_totals(&sums->totals, &term, 1);
  gkl_axpy(self->pattern->size, precision, kept->slope, sums->gradient);
}

/* Writes the gradient of the Gaussian prior, and returns (m - mu)' P (m - mu) / 2. */
static double prior_distance(const sparse_form *self, const double *mean, double *gradient) {
  const gkl_model *model = self->form.model;
  double *gap = self->gap;
  for (size_t j = 0; j < model->size; j++) {
    gap[j] = model->prior_mean[j] - mean[j];
    gradient[j] = gap[j] / (model->prior_sd[j] * model->prior_sd[j]);
  }
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++)
    gkl_apply_entries(&term->precision, 1, gap, gradient);
  return 0.5 * gkl_dot(model->size, gap, gradient);
}

static gkl_totals pass_rows(gkl_form *form, const gkl_pass *pass, double *gradient,
                            double *curvature) {
  sparse_form *self = (sparse_form *)form;
  const gkl_model *model = form->model;
  const bool is_start = pass->rule == GKL_RULE_START;
  const bool needs_variances = gkl_rule_needs_variances(pass->rule);
  if (!is_start && self->has_curvature && !pass->reuse_variances && read_model(self))
    refactor(self);
  if (!is_start && self->has_curvature && !self->is_factored) return (gkl_totals){.value = NAN};
  if (needs_variances && form->curvature_size > 0)
    form->trace_term = 0.5 * gkl_pattern_trace(self->pattern, self->curvature, covariance(self));

  const double distance = prior_distance(self, pass->mean, gradient);
  gkl_sums sums = {{.value = -distance, .magnitude = distance}, self->gradient, curvature};
  gkl_pass inside = *pass;
  inside.mean = self->mean;
  gkl_to_coordinates(self->coordinates, pass->mean, self->mean);
  memset(self->gradient, 0, self->pattern->size * sizeof(double));
  if (pass->with_curvature) memset(curvature, 0, form->curvature_size * sizeof(double));
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_block *block = &model->blocks[b];
    if (pass->rule == GKL_RULE_SPREAD && !block->spread) continue;
    if (self->gaussian[b]) {
      sum_gaussian_rows(self, b, pass->rule, &sums);
      continue;
    }
    gkl_sparse_frame frame = self->frame;
    if (block->is_prior) { /* its scale may be a hyperparameter */
      gkl_reload_rows(form->context, self->rows, model, b);
      frame.has_variances = false;
    }
    gkl_sum_bordered_rows(form->context, block, &self->rows->blocks[b], &inside, &frame, &sums);
  }
  if (needs_variances && pass->rule != GKL_RULE_SPREAD) self->frame.has_variances = true;
  gkl_add_gradient(self->coordinates, self->gradient, gradient);
  return sums.totals;
}

static void solve(gkl_form *form, const double *gradient, double *step) {
  gkl_solve_system(&((sparse_form *)form)->system,
                   memcpy(step, gradient, form->mean_size * sizeof *step));
}

/* With the inverse of A's diagonal for S. A change in C is relatively as large in the directions
 * where that is wrong as in the others, so the two metrics differ little. */
static void weigh(gkl_form *form, const double *change, double *weighed) {
  const sparse_form *self = (const sparse_form *)form;
  const gkl_pattern *pattern = self->pattern;
  if (form->curvature_size == 0) return;
  double *scale = self->gap;
  for (size_t j = 0; j < pattern->size; j++) scale[j] = 1 / self->precision[pattern->start[j]];
  if (self->coordinates->centre)
    scale[0] = self->system.spread * (1 - self->system.share * self->system.spread);
  for (size_t j = 0; j < pattern->size; j++) {
    for (size_t k = pattern->start[j]; k < pattern->start[j + 1]; k++)
      weighed[k] = change[k] * scale[j] * scale[pattern->row[k]];
    weighed[pattern->start[j]] *= 0.5;
  }
}

static const gkl_factor *result(gkl_form *form, const double *mean, double *coefficients) {
  sparse_form *self = (sparse_form *)form;
  const gkl_pattern *pattern = self->pattern;
  const gkl_sparse_shared *shared = &self->shared;
  const size_t count = gkl_entry_count(pattern);
  const size_t border_at = pattern->start[pattern->size - pattern->border];
  const double *entries = covariance(self);
  memcpy(coefficients, mean, form->mean_size * sizeof *mean);
  double *variance = gkl_doubles(form->context, form->mean_size, 1);
  for (size_t j = 0; j < form->mean_size; j++)
    variance[j] = entries[pattern->start[gkl_coordinate_of(self->coordinates, j)]];
  double *added = gkl_doubles(form->context, shared->varying_count, 1);
  const gkl_mark mark = gkl_mark_now(form->context);
  double *rest = shared->varying ? gkl_doubles(form->context, count, 1) : added;
  assemble(self, 1, rest);
  for (size_t k = 0; shared->varying && k < shared->varying_count; k++)
    added[k] = rest[shared->varying[k]];
  gkl_release(form->context, mark);
  const gkl_sparse_factor parts = {.shared = shared,
                                   *self->block_precision,
                                   added,
                                   variance,
                                   gkl_copy(form->context, entries + border_at, count - border_at)};
  return gkl_new_sparse_factor(form->context, parts, -self->system.log_determinant);
}

static void covariances(gkl_form *form, const gkl_prior_term *term, double *out) {
  sparse_form *self = (sparse_form *)form;
  const double *entries = covariance(self);
  const size_t *place = self->prior_place + form->mean_size;
  for (const gkl_prior_term *before = form->model->terms; before < term; before++)
    place += before->precision.count;
  for (size_t k = 0; k < term->precision.count; k++) out[k] = entries[place[k]];
}

static void effect_covariances(gkl_form *form, const gkl_group_layout *group, double *out) {
  sparse_form *self = (sparse_form *)form;
  const gkl_bordered_rows *rows = self->rows->blocks;
  const double *entries = covariance(self);
  const int first = self->coordinates->place[group->first];
  for (size_t i = 0; i < rows->sparse.count; i++) {
    const int *member = rows->sparse.member + rows->sparse.start[i];
    size_t a = 0;
    while (member[a] < first) a++;
    for (size_t k = 0; k < group->width; k++)
      *out++ = gkl_bordered_covariance(rows, entries, i, a + k);
  }
}

static void place_prior(sparse_form *self) {
  const gkl_model *model = self->form.model;
  self->prior_count = model->size;
  for (size_t t = 0; t < model->term_count; t++)
    self->prior_count += model->terms[t].precision.count;
  self->prior_value = gkl_zeros(self->form.context, self->prior_count, 1);
  size_t *place = self->prior_place = gkl_zero_sizes(self->form.context, self->prior_count);
  for (size_t j = 0; j < model->size; j++)
    *place++ = self->pattern->start[gkl_coordinate_of(self->coordinates, j)];
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++)
    for (size_t k = 0; k < term->precision.count; k++)
      *place++ = gkl_pattern_place(self->pattern,
                                   gkl_coordinate_of(self->coordinates, term->precision.row[k]),
                                   gkl_coordinate_of(self->coordinates, term->precision.column[k]));
}

/* If the only data are Gaussian, the nodes of a fit differ only in a scale and in their priors. */
static void describe_shared(sparse_form *self, const gkl_supernodes *layout) {
  const gkl_model *model = self->form.model;
  const size_t count = gkl_entry_count(self->pattern);
  self->shared = (gkl_sparse_shared){*self->coordinates, layout,
                                     *self->gaussian ? (*self->gaussian)->at_origin.gram : NULL,
                                     .varying_count = count};
  if (!self->shared.gram || (model->block_count > 1 && !model->blocks[1].is_prior)) return;
  int *varying = gkl_filled_ints(self->form.context, count, false);
  for (size_t k = 0; k < self->prior_count; k++) varying[self->prior_place[k]] = true;
  self->shared.varying = varying;
  self->shared.varying_count = 0;
  for (size_t k = 0; k < count; k++)
    if (varying[k]) varying[self->shared.varying_count++] = (int)k;
}

/* Reads the Gaussian blocks' rows, and returns the time of a pass over the others. */
static double prepare_blocks(sparse_form *self) {
  gkl_context *context = self->form.context;
  const gkl_model *model = self->form.model;
  const size_t count = gkl_entry_count(self->pattern);
  double nanoseconds = 0;
  gkl_to_coordinates(self->coordinates, model->prior_mean, self->mean);
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_cliques *rows = &self->rows->blocks[b].sparse;
    if (model->blocks[b].likelihood.is_gaussian) {
      self->gaussian[b] = gkl_new_gaussian_sums(context, &model->blocks[b], self->pattern);
      move_origin(self, b, true);
    } else {
      self->form.curvature_size = count;
      nanoseconds += PER_ROW * (double)rows->count +
                     PER_PAIR * (double)(rows->pair_start[rows->count] - rows->pair_start[0]);
    }
  }
  return nanoseconds;
}

gkl_form *gkl_new_sparse_form(gkl_context *context, gkl_model *model, double most_nanoseconds) {
  if (model->prior_root)
    gkl_fail(context, GKL_UNSUPPORTED, "prior", "A correlated `prior` has no sparse covariance.");
  gkl_sparse_rows *rows = gkl_split_rows(context, model, most_nanoseconds / PER_PAIR);
  const gkl_pattern *pattern = rows ? &rows->coordinates.pattern : NULL;
  const gkl_supernodes *layout =
      rows ? gkl_analyse(context, pattern, most_nanoseconds / FACTORS_PER_ITERATION) : NULL;
  if (!layout) return NULL;
  const size_t size = pattern->size, count = gkl_entry_count(pattern), border = pattern->border;
  sparse_form *self = gkl_alloc(context, 1, sizeof *self);
  *self = (sparse_form){.form = {.context = context,
                                 .model = model,
                                 .mean_size = model->size,
                                 .begin = begin,
                                 .factor = factor,
                                 .pass = pass_rows,
                                 .solve = solve,
                                 .weigh = weigh,
                                 .result = result,
                                 .covariances = covariances,
                                 .effect_covariances = effect_covariances},
                        .rows = rows,
                        .coordinates = &rows->coordinates,
                        .pattern = pattern,
                        .system = gkl_new_sparse_system(context, &rows->coordinates, layout),
                        .gaussian =
                            gkl_cleared(context, model->block_count, sizeof(gkl_gaussian_sums *)),
                        .block_precision = gkl_zeros(context, model->block_count, 1),
                        .precision = gkl_doubles(context, count, 1),
                        .covariance = gkl_zeros(context, count + GKL_LONGEST_RUN, 1),
                        .packed = gkl_doubles(context, gkl_packed_size(border), 1),
                        .squares = gkl_doubles(context, border * border, 2)};
  double **const vectors[] = {&self->mean, &self->gradient, &self->gap};
  for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
    *vectors[k] = gkl_doubles(context, size, 1);
  self->frame = (gkl_sparse_frame){self->covariance, self->packed,
                                   .variances = gkl_zeros(context, model->site_count, 1)};
  place_prior(self);
  const double pass_nanoseconds = prepare_blocks(self);
  self->curvature = gkl_doubles(context, self->form.curvature_size, 1);
  self->form.is_costly = pass_nanoseconds > 0 && layout->nanoseconds > 3 * pass_nanoseconds;
  model->site_variances = self->frame.variances;
  describe_shared(self, layout);
  return &self->form;
}
