/* Memory, failure and warnings. */
#include "check.h"

#include "base/arguments.h"
#include "base/threads.h"

#include <gsl/gsl_errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void use_everything(gkl_context *context, void *data) {
  (void)data;
  gkl_value *list = gkl_list(context);
  for (int i = 0; i < 40; i++) gkl_set_number(context, list, gkl_format(context, "n%d", i), i);
  gkl_set_string(context, list, "word", "text");
  gkl_set_matrix(context, list, "matrix", 3, 2)[5] = 1;
  gkl_own(context, malloc(8), free);
  CHECK(gkl_zeros(context, 5, 5)[24] == 0);
  CHECK((uintptr_t)gkl_doubles(context, 3, 1) % 64 == 0);
  CHECK(list->rows == 42 && gkl_read_number(context, list, "N39", GKL_FINITE, 0) == 39);
}

static void allocate_shape(gkl_context *context, void *data) {
  const size_t *shape = data;
  gkl_doubles(context, shape[0], shape[1]);
}

static void test_huge_requests_are_refused(void) {
  CHECK(status_of(allocate_shape, (size_t[]){SIZE_MAX / 2, 3}, 0) == GKL_TOO_LARGE);
  CHECK(status_of(allocate_shape, (size_t[]){SIZE_MAX / 8, 1}, 0) == GKL_TOO_LARGE);
  CHECK(status_of(allocate_shape, (size_t[]){10000000, 10000000}, 0) == GKL_TOO_LARGE);
  CHECK(status_of(allocate_shape, (size_t[]){0, SIZE_MAX}, 0) == GKL_OK);
}

static void count_release(void *count) { ++*(int *)count; }

static void own_twice_and_fail(gkl_context *context, void *count) {
  gkl_own(context, count, count_release);
  const gkl_mark mark = gkl_mark_now(context);
  gkl_own(context, count, count_release);
  gkl_release(context, mark);
  CHECK(*(int *)count == 1);
  gkl_fail(context, GKL_DOMAIN, "x", "`x` is %d.", 3);
}

static void pass_on_inner_failure(gkl_context *context, void *count) {
  gkl_pass_on(context, gkl_guard(context, own_twice_and_fail, count));
}

static void host_handler(const char *reason, const char *file, int line, int code) {
  (void)reason, (void)file, (void)line, (void)code;
}

static void test_failure_restores_the_host(void) {
  gsl_set_error_handler(host_handler);
  const int blas_threads = gkl_blas_threads();
  int released = 0;
  gkl_context *context = gkl_open(NULL);
  gkl_set_blas_threads(1);
  CHECK(gkl_guard(context, pass_on_inner_failure, &released) == GKL_DOMAIN);
  CHECK(strcmp(gkl_error(context)->topic, "x") == 0);
  CHECK(strcmp(gkl_error(context)->text, "`x` is 3.") == 0);
  gkl_close(context);
  CHECK(released == 2);
  CHECK(gsl_set_error_handler(NULL) == host_handler);
  CHECK(gkl_blas_threads() == blas_threads);
}

static void test_each_class_warns_once(void) {
  gkl_context *context = gkl_open(NULL);
  gkl_warn(context, "a", "first");
  gkl_warn(context, "a", "second");
  gkl_warn(context, "b", "third");
  CHECK(strcmp(gkl_warning(context, 0)->text, "first") == 0);
  CHECK(strcmp(gkl_warning(context, 1)->topic, "b") == 0);
  CHECK(gkl_warning(context, 2) == NULL);
  gkl_close(context);
}

static void warn_and_run(gkl_context *context, void *data) {
  (void)data;
  gkl_warn(context, "kept", "first");
  const size_t before = gkl_warning_count(context);
  gkl_warn(context, "dropped", "second");
  gkl_keep_warnings(context, before);
  const gkl_value *result;
  gkl_pass_on(context, gkl_run(context, "threads", gkl_list(context), &result));
}

static void test_only_the_outer_run_clears_warnings(void) {
  gkl_context *context = gkl_open(NULL);
  gkl_warn(context, "stale", "from before");
  CHECK(gkl_guard_run(context, warn_and_run, NULL) == GKL_OK);
  CHECK(gkl_warning_count(context) == 1 && strcmp(gkl_warning(context, 0)->topic, "kept") == 0);
  gkl_close(context);
}

static void test_a_lost_argument_fails_the_run(void) {
  gkl_context *context = gkl_open(NULL);
  gkl_value *arguments = gkl_list(context);
  gkl_fail_allocation(context, 1);
  gkl_set(context, arguments, "n", gkl_number(context, 1));
  const gkl_value *result;
  CHECK(gkl_run(context, "threads", arguments, &result) == GKL_TOO_LARGE);
  gkl_close(context);
}

static void count_visit(void *visits, size_t index, int worker) {
  ((int *)visits)[index] += worker < 2;
}

static void test_each_task_runs_once(void) {
  int visits[1000] = {0}, once = 0;
  gkl_parallel(1000, 2, count_visit, visits);
  for (size_t i = 0; i < 1000; i++) once += visits[i] == 1;
  CHECK(once == 1000);
}

int main(void) {
  check_each_allocation(use_everything, NULL);
  test_huge_requests_are_refused();
  test_failure_restores_the_host();
  test_each_class_warns_once();
  test_only_the_outer_run_clears_warnings();
  test_a_lost_argument_fails_the_run();
  test_each_task_runs_once();
  return check_report();
}
