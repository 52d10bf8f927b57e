/* Checks for the C tests. Each test is one program, whose main ends with `return check_report()`.
 */
#ifndef GKL_TESTS_CHECK_H
#define GKL_TESTS_CHECK_H

#include "base/context.h"

#include <math.h>
#include <stdio.h>

static int checks_passed, checks_failed;

static inline bool check_at(bool holds, const char *claim, const char *file, int line) {
  if (!holds) printf("%s:%d: failed: %s\n", file, line, claim);
  ++*(holds ? &checks_passed : &checks_failed);
  return holds;
}

static inline bool is_close(double found, double wanted, double tolerance) {
  if (found == wanted || fabs(found - wanted) <= tolerance * fabs(wanted)) return true;
  printf("found %.17g, wanted %.17g\n", found, wanted);
  return false;
}

#define CHECK(claim) check_at(claim, #claim, __FILE__, __LINE__)
/* The tolerance is relative. */
#define CHECK_CLOSE(found, wanted, tolerance) CHECK(is_close(found, wanted, tolerance))

/* Runs `body` in a new context, in which that allocation (from 1; 0 for none) fails. */
static inline gkl_status status_of(void (*body)(gkl_context *context, void *data), void *data,
                                   size_t failing_allocation) {
  gkl_context *context = gkl_open(NULL);
  gkl_fail_allocation(context, failing_allocation);
  const gkl_status status = gkl_guard(context, body, data);
  gkl_close(context);
  return status;
}

/* Fails each allocation of `body` in turn, until it succeeds. Under ASan this also finds leaks. */
static inline void check_each_allocation(void (*body)(gkl_context *context, void *data),
                                         void *data) {
  size_t failing = 1;
  gkl_status status;
  while ((status = status_of(body, data, failing)) == GKL_TOO_LARGE && failing < 100000) failing++;
  CHECK(failing > 1);
  CHECK(status == GKL_OK);
}

static inline int check_report(void) {
  printf("%d checks passed, %d failed\n", checks_passed, checks_failed);
  return checks_failed > 0 || checks_passed == 0;
}

#endif
