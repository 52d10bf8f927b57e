/* The threads of the host's BLAS, and whether ours may call it at once. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for RTLD_DEFAULT */
#endif
#include "base/threads.h"

static int (*get_openblas_threads)(void);
static void (*set_openblas_threads)(int);

#ifdef _WIN32
/* Windows has no search of all loaded libraries, so the BLAS is unknown and gets no trust. */
static const bool is_reentrant = false;
#else
#include <dlfcn.h>

static bool is_reentrant;

__attribute__((constructor)) static void find_openblas(void) {
  int (*threading_model)(void);
  *(void **)&get_openblas_threads = dlsym(RTLD_DEFAULT, "openblas_get_num_threads");
  *(void **)&set_openblas_threads = dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
  *(void **)&threading_model = dlsym(RTLD_DEFAULT, "openblas_get_parallel");
  /* Model 0 is the serial build. By default it hands out its work buffers without a lock. */
  is_reentrant = !threading_model || threading_model() != 0;
}
#endif

bool gkl_blas_is_reentrant(void) { return is_reentrant; }

int gkl_blas_threads(void) { return get_openblas_threads ? get_openblas_threads() : 0; }

void gkl_set_blas_threads(int count) {
  if (set_openblas_threads && count != gkl_blas_threads()) set_openblas_threads(count);
}
