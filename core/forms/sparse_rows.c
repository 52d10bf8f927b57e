#include "forms/sparse_rows.h"

#include <string.h>

/* Up to this many centred columns join the border however sparse they are, so that a fit's summary
 * finds their covariance there. Each costs a row two products for each of its sparse entries. */
enum { FEW_CENTRED = 24 };

/* Whether w_0 meets another coefficient only in the centred rows of the first block. */
static bool intercept_stands_alone(const gkl_model *model, gkl_row_room room) {
  for (const gkl_block *block = model->blocks + 1; block < model->blocks + model->block_count;
       block++)
    for (size_t i = 0; i < block->design.rows; i++) {
      const gkl_row row = gkl_row_of(&block->design, i, room);
      if (block->design.centre || (row.count > 1 && row.column[0] == 0)) return false;
    }
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++)
    for (size_t k = 0; k < term->precision.count; k++)
      if (term->precision.column[k] == 0 && term->precision.row[k] != 0) return false;
  return true;
}

/* The border has the columns that are more than half full, but no group's effects. */
static bool *choose_border(gkl_context *context, const gkl_model *model, gkl_row_room room) {
  size_t *filled = gkl_zero_sizes(context, model->size), rows = 0, centred = 0;
  bool *is_dense = gkl_alloc(context, model->size, sizeof *is_dense);
  const gkl_block *end = model->blocks + model->block_count;
  for (const gkl_block *block = model->blocks; block < end; block++)
    for (size_t i = 0; !block->is_prior && i < block->design.rows; i++, rows++) {
      const gkl_row row = gkl_row_of(&block->design, i, room);
      for (size_t k = 0; k < row.count; k++) filled[row.column[k]]++;
    }
  for (size_t j = 0; j < model->size; j++) is_dense[j] = 2 * filled[j] > rows;
  for (const gkl_group_layout *g = model->groups; g < model->groups + model->group_count; g++)
    memset(is_dense + g->first, 0, g->levels * g->width * sizeof *is_dense);
  for (const gkl_block *block = model->blocks; block < end; block++) {
    const double *centre = block->design.centre;
    if (!centre) continue;
    is_dense[0] = true;
    for (size_t j = 0; j < model->size; j++) centred += centre[j] != 0 && !is_dense[j];
    if (centred > FEW_CENTRED && intercept_stands_alone(model, room)) break;
    for (size_t j = 0; j < model->size; j++) is_dense[j] = is_dense[j] || centre[j] != 0;
  }
  return is_dense;
}

/* All but the pattern's entries. */
static gkl_sparse_coordinates choose_coordinates(gkl_context *context, const gkl_model *model,
                                                 gkl_row_room room) {
  const size_t size = model->size;
  const bool *is_dense = choose_border(context, model, room);
  const double *given = model->blocks->design.centre;
  double *centre = NULL;
  size_t border = 0;
  for (size_t j = 0; j < size; j++) {
    border += is_dense[j];
    if (is_dense[j] || !given || given[j] == 0) continue;
    if (!centre) centre = gkl_zeros(context, size, 1);
    centre[j] = given[j];
  }
  const size_t extra = centre != NULL;
  int *place = gkl_alloc(context, size, sizeof *place);
  int next[] = {(int)extra, (int)(size + extra - border)};
  for (size_t j = 0; j < size; j++) place[j] = next[is_dense[j]]++;
  return (gkl_sparse_coordinates){size, {size + extra, .border = border}, place, centre};
}

static size_t coordinate_in(const gkl_sparse_coordinates *self, const gkl_block *block,
                            int column) {
  return block->design.centre ? (size_t)self->place[column]
                              : gkl_coordinate_of(self, (size_t)column);
}

void gkl_reload_rows(gkl_context *context, const gkl_sparse_rows *self, const gkl_model *model,
                     size_t b) {
  const gkl_block *block = &model->blocks[b];
  const gkl_design *design = &block->design;
  const gkl_bordered_rows *rows = &self->blocks[b];
  const size_t inner = rows->pattern->size - rows->pattern->border;
  const gkl_mark mark = gkl_mark_now(context);
  const gkl_row_room room = gkl_new_row_room(context, design->dense ? design->cols : 0);
  double *dense = (double *)rows->border.dense, *value = rows->value + rows->sparse.start[0];
  int *member = (int *)rows->sparse.member + rows->sparse.start[0];
  for (size_t j = 0; rows->border.cols && j < model->size; j++) {
    const size_t at = (size_t)self->coordinates.place[j];
    for (size_t i = 0; at >= inner && i < design->rows; i++)
      dense[i + (at - inner) * design->rows] = design->centre ? -design->centre[j] : 0;
  }
  for (size_t i = 0; i < design->rows; i++) {
    const gkl_row row = gkl_row_of(design, i, room);
    for (size_t k = 0; k < row.count; k++) {
      const size_t at = coordinate_in(&self->coordinates, block, row.column[k]);
      if (at >= inner) {
        dense[i + (at - inner) * design->rows] += row.value[k];
      } else {
        *member++ = (int)at;
        *value++ = row.value[k];
      }
    }
  }
  gkl_release(context, mark);
}

/* Writes where each row's clique ends, and returns whether the block needs the border. */
static bool measure_rows(const gkl_sparse_coordinates *self, const gkl_block *block,
                         gkl_row_room room, size_t *start, double *pairs) {
  const size_t inner = self->pattern.size - self->pattern.border;
  bool has_border = block->design.centre != NULL;
  for (size_t i = 0; i < block->design.rows; i++) {
    const gkl_row row = gkl_row_of(&block->design, i, room);
    size_t count = 0;
    for (size_t k = 0; k < row.count; k++)
      count += coordinate_in(self, block, row.column[k]) < inner;
    has_border = has_border || count < row.count;
    start[i + 1] = start[i] + count;
    *pairs += (double)(count * count) / 2;
  }
  return has_border;
}

/* Each entry of a prior's precision outside the border and off the diagonal is a clique of two. */
static void add_prior_cliques(const gkl_sparse_coordinates *self, const gkl_model *model,
                              gkl_cliques *cliques, size_t *start, int *member) {
  const size_t inner = self->pattern.size - self->pattern.border;
  for (const gkl_prior_term *term = model->terms; term < model->terms + model->term_count; term++)
    for (size_t k = 0; k < term->precision.count; k++) {
      const size_t i = gkl_coordinate_of(self, term->precision.row[k]);
      const size_t j = gkl_coordinate_of(self, term->precision.column[k]);
      if (i == j || i >= inner || j >= inner) continue;
      const size_t at = start[cliques->count];
      member[at] = (int)j;
      member[at + 1] = (int)i;
      start[++cliques->count] = at + 2;
    }
}

gkl_sparse_rows *gkl_split_rows(gkl_context *context, const gkl_model *model, double most_pairs) {
  const gkl_row_room room = gkl_new_row_room(context, model->size);
  gkl_sparse_rows *self = gkl_alloc(context, 1, sizeof *self);
  *self = (gkl_sparse_rows){choose_coordinates(context, model, room),
                            gkl_alloc(context, model->block_count, sizeof *self->blocks)};
  gkl_pattern *pattern = &self->coordinates.pattern;
  size_t prior_entries = 0;
  for (size_t t = 0; t < model->term_count; t++) prior_entries += model->terms[t].precision.count;
  size_t *start = gkl_zero_sizes(context, model->site_count + prior_entries + 1);
  double pairs = 0;
  for (size_t b = 0; b < model->block_count; b++) {
    const gkl_block *block = &model->blocks[b];
    const bool has_border =
        measure_rows(&self->coordinates, block, room, start + block->first_site, &pairs);
    self->blocks[b] = (gkl_bordered_rows){
        pattern, .border = {block->design.rows, .cols = has_border ? pattern->border : 0}};
  }
  if (pairs > most_pairs) return NULL;

  int *member = gkl_alloc(context, start[model->site_count] + 2 * prior_entries, sizeof *member);
  double *value = gkl_zeros(context, start[model->site_count] + GKL_LONGEST_RUN, 1);
  for (size_t b = 0; b < model->block_count; b++) {
    gkl_bordered_rows *rows = &self->blocks[b];
    rows->border.dense = gkl_doubles(context, rows->border.rows, rows->border.cols);
    rows->sparse =
        (gkl_cliques){rows->border.rows, start + model->blocks[b].first_site, .member = member};
    rows->value = value;
    gkl_reload_rows(context, self, model, b);
  }
  gkl_cliques all = {model->site_count, start, .member = member};
  add_prior_cliques(&self->coordinates, model, &all, start, member);
  *pattern = gkl_pattern_of(context, pattern->size, pattern->border, &all);
  for (size_t b = 0; b < model->block_count; b++) {
    self->blocks[b].sparse.pair_start = all.pair_start + model->blocks[b].first_site;
    self->blocks[b].sparse.run = all.run;
    self->blocks[b].sparse.pair = all.pair;
  }
  return self;
}
