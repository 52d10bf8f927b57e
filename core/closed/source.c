#include "closed/source.h"
#include "base/context.h"

#include <limits.h>

GKL_CLONES static void convert(const gkl_array *array, size_t first, size_t count, double *to) {
  if (array->storage == GKL_DOUBLES) {
    const double *from = (const double *)array->data + first;
#pragma omp simd
    for (size_t i = 0; i < count; i++) to[i] = from[i];
  } else if (array->storage == GKL_FLOATS) {
    const float *from = (const float *)array->data + first;
#pragma omp simd
    for (size_t i = 0; i < count; i++) to[i] = from[i];
  } else {
    const int *from = (const int *)array->data + first;
    const double missing = gkl_missing();
#pragma omp simd
    for (size_t i = 0; i < count; i++) to[i] = from[i] == INT_MIN ? missing : from[i];
  }
}

double gkl_element(const gkl_array *array, size_t index) {
  if (array->storage == GKL_DOUBLES) return ((const double *)array->data)[index];
  double element;
  convert(array, index, 1, &element);
  return element;
}

GKL_CLONES static void fill(double *lanes, size_t count, double value) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) lanes[i] = value;
}

void gkl_repeat(double *lanes, size_t count, double value) { fill(lanes, count, value); }

/* The output's leading dimensions make runs, along which the array either advances or stands still.
 */
static const double *read_stretched(const gkl_closed_call *call, const gkl_array *array,
                                    size_t first, size_t count, double *buffer) {
  size_t steps[GKL_MAX_RANK], run = 1, outer = 0;
  for (size_t d = 0, step = 1; d < call->rank; d++) {
    const size_t extent = d < array->rank ? array->dims[d] : 1;
    steps[d] = extent == 1 ? 0 : step;
    step *= extent;
  }
  bool advances = false;
  for (; outer < call->rank; run *= call->dims[outer++]) {
    if (call->dims[outer] == 1) continue;
    if (run > 1 && advances != (steps[outer] > 0)) break;
    advances = steps[outer] > 0;
  }
  if (run == 0) return buffer;
  for (size_t done = 0, length; done < count; done += length) {
    size_t along = (first + done) % run, start = 0;
    for (size_t d = outer, rest = (first + done) / run; d < call->rank; rest /= call->dims[d++])
      start += rest % call->dims[d] * steps[d];
    length = run - along < count - done ? run - along : count - done;
    if (advances)
      convert(array, start + along, length, buffer + done);
    else
      fill(buffer + done, length, gkl_element(array, start));
  }
  return buffer;
}

const double *gkl_read_batch(const gkl_closed_call *call, const gkl_array *array, size_t first,
                             size_t count, double *buffer) {
  const double *lanes = buffer;
  if (array->length != call->length)
    lanes = read_stretched(call, array, first, count, buffer);
  else if (array->storage == GKL_DOUBLES && count % GKL_VECTOR == 0)
    lanes = (const double *)array->data + first;
  else
    convert(array, first, count, buffer);
  /* The processor's own prefetching loses track of streams that are read in turns. */
  if (lanes != buffer &&
      (size_t)(lanes - (const double *)array->data) + 2 * (size_t)GKL_BATCH <= array->length)
    for (size_t i = 0; i < GKL_BATCH; i += GKL_VECTOR) __builtin_prefetch(lanes + GKL_BATCH + i);
  for (size_t i = count; i % GKL_VECTOR; i++) buffer[i] = buffer[0];
  return lanes;
}
