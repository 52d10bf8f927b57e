#include "predict/rows.h"
#include "base/simd.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "linalg/panel.h"

#include <string.h>

/* A run is long enough to repay threads and a factor's set-up, and short enough for the cache. */
enum { RUN_ROWS = 1 << 15, RUN_DOUBLES = 1 << 21, SPARSE_TASK_ROWS = 1024 };

gkl_rows gkl_own_rows(gkl_context *context, const gkl_value *fit, const gkl_posterior *posterior) {
  const gkl_model *model = gkl_model_of(context, fit, posterior);
  gkl_rows rows = {.blocks = model->blocks};
  for (; rows.block_count < model->block_count; rows.block_count++) {
    if (model->blocks[rows.block_count].is_prior) break;
    rows.count += model->blocks[rows.block_count].design.rows;
  }
  return rows;
}

typedef struct {
  const gkl_value *arguments;
  const gkl_posterior *posterior;
  gkl_design *design;
} reading;

static void read_design(gkl_context *context, void *data) {
  const reading *state = data;
  *state->design = gkl_read_rows(context, state->arguments, "newdata", state->posterior);
}

/* A copy of the matrix with 0 for each NaN, whose rows get a NaN offset. */
static const gkl_value *without_missing(gkl_context *context, const gkl_value *x, double *offset) {
  const bool is_sparse = x->kind == GKL_SPARSE;
  const size_t count = is_sparse ? (size_t)x->col_start[x->cols] : x->rows * x->cols;
  gkl_value *copy = gkl_new_value(context, x->kind, 0, 0);
  *copy = *x;
  copy->real = gkl_copy(context, x->real, count);
  for (size_t k = 0; k < count; k++)
    if (isnan(x->real[k])) {
      copy->real[k] = 0;
      offset[is_sparse ? (size_t)x->row_index[k] : k % x->rows] = NAN;
    }
  return copy;
}

static void read_new_design(gkl_context *context, const gkl_value *arguments,
                            const gkl_posterior *posterior, gkl_block *block) {
  const gkl_value *x = gkl_get(arguments, "newdata");
  reading state = {arguments, posterior, &block->design};
  /* For a model with one column, a row holds one value for each case. */
  const bool is_turned = x->kind != GKL_SPARSE && x->real && x->rows == 1 &&
                         posterior->size - posterior->adds_intercept == 1;
  gkl_value *holder = gkl_list(context);
  if (is_turned) x = gkl_view(context, x->real, x->cols, 1);
  gkl_set(context, holder, "newdata", x);
  state.arguments = holder;
  const gkl_status status = gkl_guard(context, read_design, &state);
  if (status != GKL_DOMAIN) gkl_pass_on(context, status);
  block->offset = gkl_read_recycled(context, arguments, "offset", x->rows, GKL_ANY_NUMBER);
  for (size_t i = 0; block->offset && i < x->rows; i++)
    if (isinf(block->offset[i]))
      gkl_fail(context, GKL_DOMAIN, "offset", "`offset` must be finite, but row %zu is not.",
               i + 1);
  if (status == GKL_OK) return;
  double *offset =
      block->offset ? gkl_copy(context, block->offset, x->rows) : gkl_zeros(context, x->rows, 1);
  gkl_set(context, holder, "newdata", without_missing(context, x, offset));
  read_design(context, &state);
  block->offset = offset;
}

/* `trials` beside a binomial `y` make it a proportion. Precisions are left to the caller. */
static gkl_response read_new_response(gkl_context *context, const gkl_value *arguments,
                                      const gkl_block *block) {
  const size_t count = block->design.rows;
  gkl_likelihood likelihood = block->likelihood;
  likelihood.has_known_sd = false;
  gkl_value *data = gkl_list(context);
  const gkl_value *y = gkl_get(arguments, "y");
  const double *trials = gkl_read_recycled(context, arguments, "trials", count, GKL_NON_NEGATIVE);
  if (trials && likelihood.link_kind == GKL_LINK_BINARY) {
    double *pairs = gkl_doubles(context, count, 2);
    const double *share = gkl_read_vector(context, arguments, "y", &(size_t){count}, GKL_FINITE);
    for (size_t i = 0; i < count; i++) pairs[i] = share[i] * (pairs[count + i] = trials[i]);
    y = gkl_view(context, pairs, count, 2);
  }
  gkl_set(context, data, "y", y);
  return gkl_read_response(context, &likelihood, data, count, NULL);
}

gkl_rows gkl_asked_rows(gkl_context *context, const gkl_value *arguments,
                        const gkl_posterior *posterior) {
  const gkl_value *fit = gkl_get(arguments, "fit");
  if (!gkl_get(arguments, "newdata")) {
    if (gkl_get(arguments, "offset") || gkl_get(arguments, "y"))
      gkl_fail(context, GKL_ARGUMENT, "newdata",
               "`offset` and `y` describe new rows, so they need `newdata`.");
    return gkl_own_rows(context, fit, posterior);
  }
  gkl_block *block = gkl_alloc(context, 1, sizeof *block);
  *block =
      (gkl_block){.likelihood = posterior->has_likelihood
                                    ? posterior->likelihood
                                    : gkl_model_of(context, fit, posterior)->blocks->likelihood};
  read_new_design(context, arguments, posterior, block);
  const size_t count = block->design.rows;
  if (posterior->has_offset && !gkl_get(arguments, "offset") && count > 0)
    gkl_fail(context, GKL_ARGUMENT, "offset",
             "The fit has an offset, so new rows need their own `offset`. Give 0 for none.");
  if (gkl_get(arguments, "y")) block->response = read_new_response(context, arguments, block);
  return (gkl_rows){block, 1, count};
}

typedef struct {
  const gkl_design *design;
  const double *offset, *coefficients;
  size_t first, count, vectors, task_rows;
  gkl_panel *panels;     /* dense */
  const double *origins; /* sparse: -centre' w */
  double *eta;
} product;

GKL_CLONES static void multiply_rows(void *data, size_t index, int worker) {
  const product *job = data;
  const gkl_design *design = job->design;
  const size_t done = index * job->task_rows, row = job->first + done;
  const size_t count = job->count - done < job->task_rows ? job->count - done : job->task_rows;
  if (design->dense) gkl_panel_load(&job->panels[worker], design, row, count);
  for (size_t v = 0; v < job->vectors; v++) {
    const double *w = job->coefficients + v * design->cols;
    double *eta = job->eta + done + v * job->count, part[GKL_PANEL_ROWS];
    if (design->dense) {
      gkl_panel_apply(&job->panels[worker], w, part);
      memcpy(eta, part, count * sizeof *eta);
    }
    for (size_t i = 0; !design->dense && i < count; i++) {
      double sum = job->origins[v];
      for (size_t k = design->row_start[row + i]; k < design->row_start[row + i + 1]; k++)
        sum += design->nonzero[k] * w[design->col_index[k]];
      eta[i] = sum;
    }
    if (job->offset)
#pragma omp simd
      for (size_t i = 0; i < count; i++) eta[i] += job->offset[row + i];
  }
}

void gkl_linear_predictors(gkl_context *context, const gkl_block *block, size_t first, size_t count,
                           size_t vectors, const double *coefficients, double *eta) {
  const gkl_design *design = gkl_rows_of(block);
  const size_t size = design->cols;
  const double entries =
      design->dense ? 0.2 * (double)(count * size)
                    : (double)(design->row_start[first + count] - design->row_start[first]);
  const int threads = gkl_threads_for((entries + (double)count) * (double)(vectors + 2));
  const gkl_mark mark = gkl_mark_now(context);
  product job = {design, block->offset, coefficients,     first,
                 count,  vectors,       SPARSE_TASK_ROWS, .eta = eta};
  if (design->dense) {
    job.task_rows = gkl_panel_capacity(count, size);
    job.panels = gkl_alloc(context, (size_t)threads, sizeof *job.panels);
    for (int t = 0; t < threads; t++) job.panels[t] = gkl_new_panel(context, job.task_rows, size);
  } else {
    double *origins = gkl_zeros(context, vectors, 1);
    for (size_t v = 0; design->centre && v < vectors; v++)
      origins[v] = -gkl_dot(size, design->centre, coefficients + v * size);
    job.origins = origins;
  }
  gkl_parallel((count + job.task_rows - 1) / job.task_rows, threads, multiply_rows, &job);
  gkl_release(context, mark);
}

/* Part of a design, as a design of its own. Dense rows have to be copied, into `room`. */
static gkl_design slice(const gkl_design *design, size_t first, size_t count, double *room) {
  gkl_design part = *design;
  part.rows = count;
  if (!design->dense) part.row_start += first;
  if (!design->dense || count == design->rows) return part;
  for (size_t j = 0; j < design->cols - design->adds_intercept; j++)
    memcpy(room + j * count, design->dense + first + j * design->rows, count * sizeof *room);
  part.dense = room;
  return part;
}

static size_t run_length(const gkl_design *design, size_t nodes, bool with_variances) {
  size_t length = RUN_ROWS;
  /* Sparse rows are cheap beside the set-up of a factor with many columns. */
  if (!design->dense && design->cols > RUN_ROWS / 256) length *= 8;
  /* With one node the marginals are no larger than the results, and one run saves the copying. */
  if (nodes == 1 && with_variances && design->cols > 8) length = design->rows;
  while (nodes > 1 && design->dense && length > 1024 && length * design->cols > RUN_DOUBLES)
    length /= 2;
  return length < design->rows ? length : design->rows;
}

void gkl_visit_marginals(gkl_context *context, const gkl_posterior *posterior, gkl_rows rows,
                         bool with_variances, gkl_marginal_visitor *visit, void *data) {
  const size_t nodes = posterior->count;
  for (const gkl_block *block = rows.blocks; block < rows.blocks + rows.block_count; block++) {
    const gkl_design *design = &block->design;
    const size_t length = run_length(design, nodes, with_variances);
    const gkl_mark mark = gkl_mark_now(context);
    double *mean = gkl_doubles(context, length, nodes);
    double *variance = (with_variances ? gkl_doubles : gkl_zeros)(context, length, nodes);
    const bool copies = with_variances && design->dense && length < design->rows;
    double *room = copies ? gkl_doubles(context, length, design->cols) : NULL;
    const bool is_spread_block = block->likelihood.aux_name && isnan(block->likelihood.aux);
    gkl_marginals marginals = {block->likelihood,
                               0,
                               nodes,
                               posterior->weight,
                               is_spread_block ? gkl_unknown_aux(posterior)->at_nodes : NULL,
                               mean,
                               variance};
    for (size_t first = 0; first < design->rows; first += length) {
      const size_t count = design->rows - first < length ? design->rows - first : length;
      marginals.rows = count;
      gkl_linear_predictors(context, block, first, count, nodes, posterior->mean, mean);
      if (with_variances) {
        const gkl_design part = slice(design, first, count, room);
        posterior->factor[0]->variances(context, posterior->factor, nodes, &part, variance);
      }
      visit(context, data, block, first, &marginals);
      gkl_progress(context, "Row %zu of %zu", block->first_site + first + count, rows.count);
    }
    gkl_release(context, mark);
  }
}
