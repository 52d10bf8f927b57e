/* Huge pages for large arrays. */
#ifndef GKL_BASE_PAGES_H
#define GKL_BASE_PAGES_H

#include <stddef.h>

/* Puts huge pages under an array that is about to be overwritten, and faults them in on all
 * threads. That is several times cheaper than small pages. A virtual machine that must first fetch
 * the memory from its host makes one call slower, and falling back to small pages then costs more
 * than it saves. */
void gkl_take_huge_pages(void *start, size_t bytes);

#endif
