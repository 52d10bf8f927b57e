#include "linalg/sweep.h"
#include "base/threads.h"
#include "linalg/blas.h"
#include "linalg/sparse.h"

#include <math.h>
#include <string.h>

/* Several shares per thread even out a busy machine, as long as their sums are this small. */
enum { SMALL_SUMS = 17000, SHARES_PER_THREAD = 4, CACHE_LINE_DOUBLES = 8 };
/* A thread has sums of its own to clear and add, so it needs this much work for each of them. */
static const double NANOSECONDS_PER_SUM = 6;
/* Orders of magnitude: for a row's site, a scattered read, one in order, and a product in tiles. */
static const double PER_ROW = 10, SCATTERED = 0.5, STREAMED = 0.15, TILED = 0.025;

double gkl_sweep_cost(const gkl_design *design, size_t products) {
  const double length = gkl_row_length(design);
  const double per_entry =
      design->dense ? STREAMED + TILED * (double)products : SCATTERED + STREAMED * (double)products;
  return products == 0 ? 0 : (double)design->rows * (PER_ROW + length * per_entry);
}

typedef struct {
  gkl_panel panel;
  double *scratch;
} workspace;

typedef struct {
  const gkl_sweep *sweep;
  size_t rows, capacity, spacing, strip_count, share_count;
  workspace *spaces; /* one per worker */
  double **shares;
} job;

static void sum_share(void *data, size_t share, int worker) {
  const job *work = data;
  const gkl_sweep *sweep = work->sweep;
  workspace *space = &work->spaces[worker];
  double *sums = memset(work->shares[share], 0, sweep->size * sizeof *sums);
  gkl_panel panel = space->panel;
  const size_t end = work->strip_count * (share + 1) / work->share_count;
  for (size_t k = work->strip_count * share / work->share_count; k < end; k++) {
    const size_t first = sweep->first + k * work->spacing, left = work->rows - k * work->spacing;
    const gkl_strip strip = {sweep->design, first, left < work->capacity ? left : work->capacity,
                             panel.x ? &panel : NULL, space->scratch};
    if (panel.x) gkl_panel_load(&panel, sweep->design, first, strip.count);
    sweep->add(sweep->data, &strip, sums);
  }
}

double *gkl_run_sweep(gkl_context *context, const gkl_sweep *sweep) {
  const size_t rows = sweep->count ? sweep->count : sweep->design->rows, cols = sweep->design->cols;
  if (rows == 0) return gkl_zeros(context, sweep->size, 1);
  const bool expands = sweep->expands || sweep->design->dense;
  const size_t room =
      sweep->multiple > 1 ? GKL_PANEL_ROWS : gkl_panel_capacity(rows, expands ? cols : 1);
  job work = {sweep, rows, .capacity = sweep->multiple > 1 ? room - room % sweep->multiple : room};
  work.spacing = work.capacity * (sweep->every > 1 ? sweep->every : 1);
  work.strip_count = (rows + work.spacing - 1) / work.spacing;
  const size_t last = rows - (work.strip_count - 1) * work.spacing;
  const size_t taken =
      (work.strip_count - 1) * work.capacity + (last < work.capacity ? last : work.capacity);
  const double nanoseconds =
      gkl_sweep_cost(sweep->design, sweep->products) * (double)taken / (double)sweep->design->rows;
  const double most = fmin(1 + nanoseconds / (NANOSECONDS_PER_SUM * (double)(sweep->size + 1)),
                           (double)work.strip_count);
  const int threads = (int)fmin(gkl_threads_for(nanoseconds), most);
  const size_t wanted =
      (size_t)threads * (threads > 1 && sweep->size <= SMALL_SUMS ? SHARES_PER_THREAD : 1);
  work.share_count = wanted < work.strip_count ? wanted : work.strip_count;

  work.spaces = gkl_alloc(context, (size_t)threads, sizeof *work.spaces);
  for (int t = 0; t < threads; t++)
    work.spaces[t] = (workspace){expands ? gkl_new_panel(context, room, cols) : (gkl_panel){0},
                                 sweep->scratch_per_row
                                     ? gkl_doubles(context, sweep->scratch_per_row, GKL_PANEL_ROWS)
                                     : NULL};
  work.shares = gkl_alloc(context, work.share_count, sizeof(double *));
  for (size_t s = 0; s < work.share_count; s++)
    work.shares[s] = gkl_doubles(context, sweep->size + CACHE_LINE_DOUBLES, 1);
  gkl_set_blas_threads(1);
  gkl_parallel(work.share_count, threads, sum_share, &work);

  double *sums = work.shares[0];
  for (size_t s = 1; s < work.share_count; s++) gkl_axpy(sweep->size, 1, work.shares[s], sums);
  const double scale = (double)rows / (double)taken;
  for (size_t k = 0; taken < rows && k < sweep->size; k++) sums[k] *= scale;
  return sums;
}
