#include "base/pages.h"
#include "base/threads.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>

#ifdef MADV_HUGEPAGE

enum { HUGE_PAGE = 2 << 20 };
/* In nanoseconds: what small pages take to fill a huge one, and what a quick huge page takes. */
static const int64_t SMALL_COST = 600000, HUGE_COST = 100000;
/* Slow huge pages may lose this much at a stretch, and one part in PATIENCE of all time. */
static const int64_t ALLOWANCE = 10000000, PATIENCE = 10;

/* The time by which the losses so far are made good. */
static _Atomic int64_t clear_at;

static int64_t nanoseconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

typedef struct {
  char *start;
  _Atomic int64_t credit;
} region;

static void touch_huge(void *data, size_t index, int worker) {
  (void)worker;
  region *pages = data;
  if (pages->credit <= 0) return;
  /* This clock leaves out any wait for a core. */
  const int64_t before = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
  ((volatile char *)pages->start)[index * HUGE_PAGE] = 0;
  const int64_t spent = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - before;
  /* A page that was already there, or that came small, saves nothing. */
  if (spent > HUGE_COST / 5) pages->credit += SMALL_COST - spent;
}

/* One request for many small pages is a third cheaper than a fault for each. */
static void touch_small(void *data, size_t index, int worker) {
  (void)data, (void)index, (void)worker;
#ifdef MADV_POPULATE_WRITE
  madvise(((region *)data)->start + index * HUGE_PAGE, HUGE_PAGE, MADV_POPULATE_WRITE);
#endif
}

void gkl_take_huge_pages(void *start, size_t bytes) {
  const size_t skipped = -(uintptr_t)start % HUGE_PAGE;
  if (bytes < skipped + HUGE_PAGE) return;
  const size_t count = (bytes - skipped) / HUGE_PAGE;
  const int threads = gkl_threads_for((double)count * (double)HUGE_COST / 4);
  const int64_t now = nanoseconds_on(CLOCK_MONOTONIC), owed = (clear_at - now) / PATIENCE;
  region pages = {(char *)start + skipped, ALLOWANCE - (owed > 0 ? owed : 0)};
  if (pages.credit > 0) {
    madvise(pages.start, count * HUGE_PAGE, MADV_HUGEPAGE);
    gkl_parallel(count, threads, touch_huge, &pages);
    clear_at = now + (ALLOWANCE - pages.credit) * PATIENCE;
    if (pages.credit > 0) return;
  }
  madvise(pages.start, count * HUGE_PAGE, MADV_NOHUGEPAGE);
  gkl_parallel(count, threads, touch_small, &pages);
}
#else
void gkl_take_huge_pages(void *start, size_t bytes) { (void)start, (void)bytes; }
#endif
