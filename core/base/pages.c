#include "base/pages.h"
#include "base/threads.h"

#include <stdint.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#ifdef MADV_HUGEPAGE
enum { HUGE_PAGE = 2 << 20, NANOSECONDS_PER_PAGE = 25000 };

static void touch(void *start, size_t index, int worker) {
  (void)worker;
  ((volatile char *)start)[index * HUGE_PAGE] = 0;
}

void gkl_take_huge_pages(void *start, size_t bytes) {
  const size_t skipped = -(uintptr_t)start % HUGE_PAGE;
  if (bytes < skipped + HUGE_PAGE) return;
  const size_t count = (bytes - skipped) / HUGE_PAGE;
  char *first = (char *)start + skipped;
  madvise(first, count * HUGE_PAGE, MADV_HUGEPAGE);
  gkl_parallel(count, gkl_threads_for((double)count * NANOSECONDS_PER_PAGE), touch, first);
}
#else
void gkl_take_huge_pages(void *start, size_t bytes) { (void)start, (void)bytes; }
#endif
