#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for RTLD_DEFAULT */
#endif
#include "base/threads.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

static const double NANOSECONDS_PER_THREAD = 5e4;

static int requested;
static pid_t loading_process;
static int (*get_openblas_threads)(void);
static void (*set_openblas_threads)(int);

__attribute__((constructor)) static void note_the_process(void) {
  loading_process = getpid();
  *(void **)&get_openblas_threads = dlsym(RTLD_DEFAULT, "openblas_get_num_threads");
  *(void **)&set_openblas_threads = dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
}

int gkl_threads(void) {
#ifdef _OPENMP
  /* GNU OpenMP's pool does not survive a fork, so a forked child works alone. */
  if (getpid() != loading_process) return 1;
  int count = requested;
  if (count < 1) {
    const char *setting = getenv("OMP_NUM_THREADS");
    const long asked = setting ? strtol(setting, NULL, 10) : 0;
    const int cores = omp_get_num_procs();
    count = asked > 0 && asked <= 1024 ? (int)asked : cores >= 4 ? cores / 2 : cores >= 2 ? 2 : 1;
  }
  return count < omp_get_thread_limit() ? count : omp_get_thread_limit();
#else
  return 1;
#endif
}

void gkl_set_threads(int count) { requested = count; }

int gkl_threads_for(double nanoseconds) {
  const double worthwhile = nanoseconds / NANOSECONDS_PER_THREAD;
  if (worthwhile < 2) return 1;
  const int available = gkl_threads();
  return worthwhile < available ? (int)worthwhile : available;
}

void gkl_parallel(size_t count, int threads, void (*task)(void *data, size_t index, int worker),
                  void *data) {
#ifdef _OPENMP
  /* On a busy machine, the wait for a thread that has lost its core can dwarf the job. After such
   * a loss, the tasks run on this thread for a while. They are the same tasks, so results keep. */
  static _Thread_local double alone_until;
  const double notable_loss = 5e-4, patience = 10; /* seconds, and a multiple of the loss */
  const double start = threads > 1 && count > 1 ? omp_get_wtime() : alone_until;
  if (start > alone_until) {
    double work = 0;
#pragma omp parallel num_threads(threads) reduction(+ : work)
    {
      const double arrival = omp_get_wtime();
#pragma omp for schedule(dynamic) nowait
      for (size_t index = 0; index < count; index++) task(data, index, omp_get_thread_num());
      work = omp_get_wtime() - arrival;
    }
    const double end = omp_get_wtime(), loss = end - start - work;
    if (loss > notable_loss) alone_until = end + patience * (loss < 0.02 ? loss : 0.02);
    return;
  }
#else
  (void)threads;
#endif
  for (size_t index = 0; index < count; index++) task(data, index, 0);
}

int gkl_blas_threads(void) { return get_openblas_threads ? get_openblas_threads() : 0; }

void gkl_set_blas_threads(int count) {
  if (set_openblas_threads && count != gkl_blas_threads()) set_openblas_threads(count);
}
