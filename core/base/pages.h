/* Huge pages for large results, where they pay. */
#ifndef GKL_BASE_PAGES_H
#define GKL_BASE_PAGES_H

#include <stddef.h>

/* Puts huge pages under an array that is about to be overwritten, for as long as they repay their
 * cost. They are usually ten times cheaper than small pages, but ten times dearer if the kernel
 * must compact memory, or a virtual machine must fetch them from its host. */
void gkl_take_huge_pages(void *start, size_t bytes);

#endif
