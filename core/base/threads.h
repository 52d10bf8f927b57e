/* The core's threads, and those of the host's BLAS. */
#ifndef GKL_BASE_THREADS_H
#define GKL_BASE_THREADS_H

#include "gausskl.h"

/* How many threads a job of about that many nanoseconds on one core should get. Small jobs get one:
 * on a busy machine, waiting for a second thread costs more than it saves. */
int gkl_threads_for(double nanoseconds);

/* Runs task(data, index, worker) for each index below `count`, in any order. `worker` is below
 * `threads` and picks the task's scratch space. A task must not use the context. */
void gkl_parallel(size_t count, int threads, void (*task)(void *data, size_t index, int worker),
                  void *data);

/* Set this to 1 before calling the BLAS from tasks, and to gkl_threads_for() before one large call.
 * Closing the context restores the host's setting. Only OpenBLAS is steered; others report 0. */
int gkl_blas_threads(void);
void gkl_set_blas_threads(int count);
/* For work on a square matrix between sweeps. The BLAS's threads and OpenMP's both spin while they
 * wait, so taking turns pays only for a call of milliseconds. */
static inline void gkl_set_blas_threads_for_square(size_t size) {
  gkl_set_blas_threads(size < 600 ? 1 : gkl_threads());
}
/* Whether two threads may be inside the BLAS at once. If not, linalg/blas.c has them take turns. */
bool gkl_blas_is_reentrant(void);

#endif
