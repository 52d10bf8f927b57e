#include "linalg/threaded.h"
#include "base/threads.h"
#include "linalg/blas.h"

#include <string.h>

/* Wide enough for the BLAS to near its peak, and narrow enough to waste little on the diagonal. */
static size_t slab_width(size_t n) { return n < 200 ? 24 : n < 800 ? 64 : n < 3000 ? 128 : 256; }

typedef struct {
  size_t n, lda, width, count;
  const double *l;
  double *a;
  size_t done; /* the columns that are finished */
  size_t positives;
  bool *is_definite;
} job;

static size_t width_at(const job *work, size_t first) {
  return work->count - first < work->width ? work->count - first : work->width;
}

static void run(void (*task)(void *, size_t, int), job work, size_t first, double operations) {
  gkl_set_blas_threads(1);
  gkl_parallel((work.count - first + work.width - 1) / work.width,
               gkl_threads_for(0.005 * operations), task, &work);
}

/* Subtracts the last finished slab from a later one. The next in line is then factored, while the
 * other threads go on. */
static void update_slab(void *data, size_t index, int worker) {
  const job *work = data;
  const size_t lda = work->lda, first = work->done + index * work->width;
  const size_t width = width_at(work, first), below = work->n - first - width;
  double *corner = work->a + first * (lda + 1);
  if (work->done > 0) {
    const double *panel = work->a + first + (work->done - work->width) * lda;
    gkl_syrk('N', width, work->width, -1, panel, lda, 1, corner, lda);
    gkl_gemm('N', 'T', below, width, work->width, -1, panel + width, lda, panel, lda, 1,
             corner + width, lda);
  }
  if (index > 0) return;
  *work->is_definite = gkl_cholesky_block(width, corner, lda);
  if (*work->is_definite) gkl_trsm('R', 'T', below, width, corner, lda, corner + width, lda);
  (void)worker;
}

bool gkl_threaded_cholesky(size_t n, double *a, size_t lda) {
  bool is_definite = true;
  job work = {n, lda, n < 200 ? 200 : slab_width(n), n, .a = a, .is_definite = &is_definite};
  gkl_set_blas_threads(1);
  update_slab(&work, 0, 0);
  while (is_definite && (work.done += work.width) < n) {
    const double left = (double)(n - work.done);
    run(update_slab, work, work.done, left * left * (double)work.width);
  }
  return is_definite;
}

static void invert_slab(void *data, size_t index, int worker) {
  const job *work = data;
  const size_t n = work->n, first = index * work->width, width = width_at(work, first);
  double *corner = work->a + first * (n + 1);
  for (size_t j = 0; j < width; j++)
    for (size_t i = 0; i < n - first; i++) corner[i + j * n] = i == j;
  gkl_trsm('L', 'N', n - first, width, work->l + first * (n + 1), n, corner, n);
  (void)worker;
}

/* One block of the slab from `done`. The rows of X above that block are zero in its columns. */
static void square_block(void *data, size_t index, int worker) {
  const job *work = data;
  const size_t n = work->n, first = work->done + index * work->width;
  const size_t split = work->positives > first ? work->positives : first;
  const size_t edges[] = {first, split, n};
  for (int part = 0; part < 2; part++) {
    const double *rows = work->l + edges[part];
    gkl_gemm('T', 'N', width_at(work, first), width_at(work, work->done),
             edges[part + 1] - edges[part], part ? -1 : 1, rows + first * n, n,
             rows + work->done * n, n, part, work->a + first, n);
  }
  (void)worker;
}

static void solve_slab(void *data, size_t index, int worker) {
  const job *work = data;
  const size_t n = work->n, first = index * work->width;
  gkl_trsm('L', 'N', n, width_at(work, first), work->l, n, work->a + first * n, n);
  (void)worker;
}

static double cube(size_t n) { return (double)n * (double)n * (double)n; }

void gkl_threaded_invert(size_t n, const double *l, double *x) {
  run(invert_slab, (job){n, n, slab_width(n), n, l, .a = x}, 0, cube(n) / 3);
}

void gkl_threaded_square(gkl_context *context, size_t n, size_t positives, double *x) {
  const gkl_mark mark = gkl_mark_now(context);
  job work = {
      n, n, slab_width(n), n, x, gkl_doubles(context, n, slab_width(n)), .positives = positives};
  for (; work.done < n; work.done += work.width) {
    const size_t left = n - work.done;
    run(square_block, work, work.done, (double)(left * left * work.width));
    for (size_t j = 0; j < width_at(&work, work.done); j++)
      memcpy(x + work.done + (work.done + j) * n, work.a + work.done + j * n, left * sizeof *x);
  }
  gkl_release(context, mark);
}

void gkl_threaded_solve(size_t n, const double *l, size_t count, double *b) {
  run(solve_slab, (job){n, n, 256, count, l, .a = b}, 0, (double)(n * n) * (double)count);
}
