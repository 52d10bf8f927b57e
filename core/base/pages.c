#include "base/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <time.h>

#ifdef MADV_HUGEPAGE

enum { HUGE_PAGE = 2 << 20 };
/* Small pages fill the same memory in about a millisecond. */
static const double SLOW_SECONDS = 1.5e-3, PAUSE_SECONDS = 5;

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void gkl_take_huge_pages(void *start, size_t bytes) {
  static _Thread_local double paused_until;
  for (size_t at = -(uintptr_t)start % HUGE_PAGE; at + HUGE_PAGE <= bytes; at += HUGE_PAGE) {
    if (seconds_on(CLOCK_MONOTONIC) < paused_until) return;
    /* This clock leaves out any wait for a core. */
    const double before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    madvise((char *)start + at, HUGE_PAGE, MADV_HUGEPAGE);
    ((volatile char *)start)[at] = 0;
    if (seconds_on(CLOCK_THREAD_CPUTIME_ID) - before > SLOW_SECONDS)
      paused_until = seconds_on(CLOCK_MONOTONIC) + PAUSE_SECONDS;
  }
}
#else
void gkl_take_huge_pages(void *start, size_t bytes) { (void)start, (void)bytes; }
#endif
