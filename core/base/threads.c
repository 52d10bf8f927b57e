#include "base/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

static const double NANOSECONDS_PER_THREAD = 5e4;

static int requested;
static pid_t threaded_process; /* the one that loaded this code, or 0 if that was a forked child */

/* Linux marks a process that has forked and not yet started a new program: see PF_FORKNOEXEC, and
 * the field `flags` in proc_pid_stat(5). Where the file is absent, this gives false. */
static bool was_forked(void) {
  enum { FORKED_WITHOUT_EXEC = 0x40, FIELDS_FROM_NAME_TO_FLAGS = 7 };
  FILE *file = fopen("/proc/self/stat", "r");
  if (!file) return false;
  char line[256];
  line[fread(line, 1, sizeof line - 1, file)] = '\0';
  fclose(file);
  /* The program's name is in brackets, and may itself hold brackets and spaces. */
  const char *field = strrchr(line, ')');
  for (size_t k = 0; field && k < FIELDS_FROM_NAME_TO_FLAGS; k++) field = strchr(field + 1, ' ');
  return field && (strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC);
}

__attribute__((constructor)) static void note_the_process(void) {
  threaded_process = was_forked() ? 0 : getpid();
}

int gkl_threads(void) {
#ifdef _OPENMP
  /* GNU OpenMP's pool does not survive a fork, and any library in the parent may have started it.
   * So a forked child works alone. */
  if (getpid() != threaded_process) return 1;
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
