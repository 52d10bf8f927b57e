#include "base/context.h"
#include "base/threads.h"

#include <gsl/gsl_errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

enum { ALIGNMENT = 64 };
static const double POLL_SECONDS = 0.05, QUIET_SECONDS = 2, PROGRESS_SECONDS = 1;

struct gkl_allocation {
  struct gkl_allocation *previous;
  void (*release)(void *);
  void *object;
};

struct gkl_context {
  gkl_host host;
  struct gkl_allocation *newest;
  jmp_buf *guard;
  gkl_status status;
  gkl_message error, warnings[GKL_MAX_WARNINGS];
  size_t warning_count, failure_countdown;
  gsl_error_handler_t *host_handler;
  int host_blas_threads;
  double next_poll, next_progress;
  bool showing_progress;
  bool starved;       /* an allocation failed outside a guard, so an argument may be incomplete */
  bool is_running;    /* an operation */
  unsigned long seed; /* the caller's plus 1, as GSL takes 0 for 1; or 0 if none was set */
  gsl_rng random;
};

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

const char *gkl_status_name(gkl_status status) {
  static const char *const names[] = {"ok",          "type",     "shape",   "domain",   "argument",
                                      "unsupported", "improper", "numeric", "callback", "size"};
  return names[status];
}

gkl_context *gkl_open(const gkl_host *host) {
  gkl_context *context = calloc(1, sizeof *context);
  if (!context) return NULL;
  if (host) context->host = *host;
  context->host_handler = gsl_set_error_handler_off();
  context->host_blas_threads = gkl_blas_threads();
  const double now = seconds_now();
  context->next_poll = now + POLL_SECONDS;
  context->next_progress = now + QUIET_SECONDS;
  return context;
}

void gkl_close(gkl_context *context) {
  if (!context) return;
  gkl_release(context, NULL);
  gsl_set_error_handler(context->host_handler);
  gkl_set_blas_threads(context->host_blas_threads);
  free(context->random.state);
  free(context);
}

gkl_status gkl_guard(gkl_context *context, void (*body)(gkl_context *context, void *data),
                     void *data) {
  jmp_buf *const outer = context->guard;
  jmp_buf here;
  context->guard = &here;
  if (setjmp(here) == 0) {
    if (context->starved) gkl_fail(context, GKL_TOO_LARGE, "", "There is not enough memory.");
    body(context, data);
    context->status = GKL_OK;
  }
  context->guard = outer;
  if (!outer && context->showing_progress) {
    context->showing_progress = false;
    context->host.poll(context->host.data, "");
  }
  return context->status;
}

gkl_status gkl_guard_run(gkl_context *context, void (*body)(gkl_context *context, void *data),
                         void *data) {
  const bool is_inner = context->is_running;
  if (!is_inner) context->warning_count = 0;
  context->is_running = true;
  const gkl_status status = gkl_guard(context, body, data);
  context->is_running = is_inner;
  return status;
}

/* printf shortens text by bytes, which can leave the first part of a UTF-8 character. */
static void drop_cut_characters(char *text) {
  char *kept = text;
  while (*text) {
    const unsigned char first = (unsigned char)*text;
    const size_t wanted = first < 0xC0 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    size_t length = 1;
    while (length < wanted && ((unsigned char)text[length] & 0xC0) == 0x80) length++;
    if (length == wanted) kept = (char *)memmove(kept, text, length) + length;
    text += length;
  }
  *kept = '\0';
}

static void write_message(gkl_message *message, const char *topic, const char *format,
                          va_list values) __attribute__((format(GKL_FORMAT_STYLE, 3, 0)));
static void write_message(gkl_message *message, const char *topic, const char *format,
                          va_list values) {
  gkl_message written; /* the values may point into `message` */
  snprintf(written.topic, sizeof written.topic, "%s", topic);
  vsnprintf(written.text, sizeof written.text, format, values);
  drop_cut_characters(written.topic);
  drop_cut_characters(written.text);
  *message = written;
}

void gkl_fail(gkl_context *context, gkl_status status, const char *argument, const char *format,
              ...) {
  va_list values;
  va_start(values, format);
  write_message(&context->error, argument, format, values);
  va_end(values);
  context->status = status;
  longjmp(*context->guard, 1);
}

void gkl_pass_on(gkl_context *context, gkl_status status) {
  if (status != GKL_OK) gkl_fail(context, status, context->error.topic, "%s", context->error.text);
}

void gkl_warn(gkl_context *context, const char *class_name, const char *format, ...) {
  for (size_t i = 0; i < context->warning_count; i++)
    if (strcmp(context->warnings[i].topic, class_name) == 0) return;
  if (context->warning_count == GKL_MAX_WARNINGS) return;
  va_list values;
  va_start(values, format);
  write_message(&context->warnings[context->warning_count++], class_name, format, values);
  va_end(values);
}

size_t gkl_warning_count(const gkl_context *context) { return context->warning_count; }

void gkl_keep_warnings(gkl_context *context, size_t count) {
  if (count < context->warning_count) context->warning_count = count;
}

const gkl_message *gkl_error(const gkl_context *context) { return &context->error; }

const gkl_message *gkl_warning(const gkl_context *context, size_t index) {
  return index < context->warning_count ? &context->warnings[index] : NULL;
}

size_t gkl_product(gkl_context *context, size_t a, size_t b) {
  size_t product;
  if (__builtin_mul_overflow(a, b, &product))
    gkl_fail(context, GKL_TOO_LARGE, "", "An array of %zu by %zu is too large.", a, b);
  return product;
}

static double machine_bytes(void) {
#ifdef _WIN32
  MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
  GlobalMemoryStatusEx(&memory);
  return (double)memory.ullTotalPhys;
#else
  return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
#endif
}

bool gkl_has_memory(double bytes) {
  if (bytes < 1e8) return true;
  /* The trial allocation touches no page; it finds a cap on the address space. */
  void *volatile trial = bytes < machine_bytes() ? malloc((size_t)bytes) : NULL;
  const bool fits = trial != NULL;
  free(trial);
  return fits;
}

void gkl_require_memory(gkl_context *context, double doubles, const char *argument,
                        const char *advice) {
  const double bytes = doubles * sizeof(double);
  if (gkl_has_memory(bytes)) return;
  const char *quote = *argument ? "`" : "";
  gkl_fail(context, GKL_TOO_LARGE, argument,
           "%s%s%s needs about %.3g GB, which is more memory than there is. %s", quote,
           *argument ? argument : "The result", quote, bytes / 1e9, advice);
}

void gkl_take_huge_pages(void *start, size_t bytes) {
  const size_t page = 2 << 20, skipped = -(uintptr_t)start % page;
  if (bytes < skipped + page) return;
#ifdef MADV_HUGEPAGE
  madvise((char *)start + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
#endif
}

static struct gkl_allocation *new_block(gkl_context *context, size_t bytes) {
  if (context->failure_countdown && --context->failure_countdown == 0) return NULL;
  if (bytes > 100000000 && (double)bytes > machine_bytes()) return NULL;
  struct gkl_allocation *block = malloc(sizeof *block + bytes);
  if (!block) return NULL;
  *block = (struct gkl_allocation){.previous = context->newest};
  return context->newest = block;
}

void *gkl_alloc(gkl_context *context, size_t count, size_t size) {
  const size_t bytes = gkl_product(context, count, size);
  struct gkl_allocation *block =
      bytes < SIZE_MAX / 2 ? new_block(context, bytes + ALIGNMENT) : NULL;
  if (!block && !context->guard) {
    context->starved = true;
    return NULL;
  }
  if (!block)
    gkl_fail(context, GKL_TOO_LARGE, "", "There is not enough memory for %.3g GB more.",
             (double)bytes / 1e9);
  char *start = (char *)(block + 1);
  start += -(uintptr_t)start % ALIGNMENT;
#ifdef __SANITIZE_ADDRESS__
  /* The slack left by aligning would hide a short overrun. */
  ASAN_POISON_MEMORY_REGION(start + bytes, (size_t)((char *)(block + 1) + ALIGNMENT - start));
#endif
  gkl_take_huge_pages(start, bytes);
  return start;
}

double *gkl_doubles(gkl_context *context, size_t rows, size_t cols) {
  return gkl_alloc(context, gkl_product(context, rows, cols), sizeof(double));
}

void *gkl_cleared(gkl_context *context, size_t count, size_t size) {
  return memset(gkl_alloc(context, count, size), 0, count * size);
}

double *gkl_zeros(gkl_context *context, size_t rows, size_t cols) {
  return gkl_cleared(context, gkl_product(context, rows, cols), sizeof(double));
}

double *gkl_copy(gkl_context *context, const double *source, size_t count) {
  double *copy = gkl_doubles(context, count, 1);
  return count ? memcpy(copy, source, count * sizeof(double)) : copy;
}

void *gkl_own(gkl_context *context, void *object, void (*release)(void *)) {
  struct gkl_allocation *block = object ? new_block(context, 0) : NULL;
  if (!block) {
    if (object) release(object);
    gkl_fail(context, GKL_TOO_LARGE, "", "There is not enough memory.");
  }
  block->release = release;
  return block->object = object;
}

gkl_mark gkl_mark_now(gkl_context *context) { return context->newest; }

void gkl_release(gkl_context *context, gkl_mark mark) {
  while (context->newest != mark) {
    struct gkl_allocation *block = context->newest;
    context->newest = block->previous;
    if (block->release) block->release(block->object);
    free(block);
  }
}

const gkl_host *gkl_host_of(const gkl_context *context) { return &context->host; }

const gkl_value *gkl_call(gkl_context *context, const gkl_value *function, size_t count,
                          const gkl_value *const *arguments) {
  if (!context->host.call)
    gkl_fail(context, GKL_CALLBACK, "", "The host gave no way to call a function.");
  /* The user's code runs under the host's own settings. */
  const int blas_threads = gkl_blas_threads();
  gkl_set_blas_threads(context->host_blas_threads);
  gsl_set_error_handler(context->host_handler);
  const gkl_value *result =
      context->host.call(context->host.data, context, function, count, arguments);
  gsl_set_error_handler_off();
  gkl_set_blas_threads(blas_threads);
  return result;
}

void gkl_progress(gkl_context *context, const char *format, ...) {
  const double now = seconds_now();
  if (!context->host.poll || now < context->next_poll) return;
  context->next_poll = now + POLL_SECONDS;
  if (now < context->next_progress) {
    context->host.poll(context->host.data, NULL);
    return;
  }
  gkl_message line;
  va_list values;
  va_start(values, format);
  write_message(&line, "", format, values);
  va_end(values);
  context->next_progress = now + PROGRESS_SECONDS;
  context->showing_progress = true;
  context->host.poll(context->host.data, line.text);
}

void gkl_set_seed(gkl_context *context, unsigned seed) {
  context->seed = seed + 1UL;
  if (context->random.state) gsl_rng_set(&context->random, context->seed);
}

gsl_rng *gkl_random(gkl_context *context) {
  if (!context->random.state) {
    context->random = (gsl_rng){gsl_rng_taus2, malloc(gsl_rng_taus2->size)};
    if (!context->random.state) gkl_fail(context, GKL_TOO_LARGE, "", "There is not enough memory.");
    const bool asks_host = !context->seed && context->host.uniform;
    const double draw = asks_host ? context->host.uniform(context->host.data) : 0.5;
    gsl_rng_set(&context->random,
                context->seed ? context->seed : (unsigned long)(draw * UINT32_MAX));
  }
  return &context->random;
}

size_t gkl_fail_allocation(gkl_context *context, size_t countdown) {
  const size_t left = context->failure_countdown;
  context->failure_countdown = countdown;
  return left;
}
