/* Running a batch function over all elements: in batches, which make up tasks, which threads share.
 *
 * No element's result depends on its neighbours, so the thread count cannot change a bit. */
#include "base/context.h"
#include "base/threads.h"
#include "closed/screen.h"
#include "closed/source.h"

#include <stdatomic.h>

/* The longest task fills one huge page of each output, so threads do not wait on each other's page
 * faults. */
enum { LEAST_TASK = 16 * GKL_BATCH, MOST_TASK = 1 << 18, TASKS_PER_THREAD = 8 };
/* The forms range from 1.5 to 13, and only the order of magnitude decides on threads. */
static const double NANOSECONDS_PER_ELEMENT = 4;

typedef struct {
  const gkl_closed_call *call;
  void *outputs[GKL_MAX_OUTPUTS]; /* by slot */
  size_t numbers, task_length;
  unsigned present, varying; /* a bit for each argument */
  double constants[GKL_MAX_ARGUMENTS];
  gkl_batch pattern;
  atomic_uint faults;
} job;

typedef struct {
  gkl_reals inputs[GKL_MAX_ARGUMENTS], results[GKL_MAX_OUTPUTS], state[GKL_STATE_ARRAYS];
  /* The doubted elements, until they fill a batch. */
  gkl_reals doubted[GKL_MAX_ARGUMENTS];
  size_t positions[GKL_BATCH], doubted_count;
  const job *shared;
  gkl_batch batch;
  unsigned faults;
  bool constants_valid;
} worker;

GKL_CLONES static void store(const job *shared, size_t slot, size_t first, size_t count,
                             const double *lanes) {
  if (shared->call->storage == GKL_FLOATS) {
    float *to = (float *)shared->outputs[slot] + first;
#pragma omp simd
    for (size_t i = 0; i < count; i++) to[i] = (float)lanes[i];
  } else {
    double *to = (double *)shared->outputs[slot] + first;
#pragma omp simd
    for (size_t i = 0; i < count; i++) to[i] = lanes[i];
  }
}

static void redo_doubted(worker *self) {
  const job *shared = self->shared;
  const size_t count = self->doubted_count;
  gkl_batch batch = shared->pattern;
  batch.count = gkl_whole_lanes(count);
  batch.is_careful = true;
  batch.state = self->state;
  for (size_t k = 0; k < shared->numbers; k++) {
    if (!(shared->present >> k & 1)) continue;
    batch.in[k] = shared->varying >> k & 1 ? self->doubted[k] : self->inputs[k];
    if (shared->varying >> k & 1)
      gkl_repeat(self->doubted[k] + count, batch.count - count, self->doubted[k][0]);
  }
  for (size_t slot = 0; slot < GKL_MAX_OUTPUTS; slot++) batch.out[slot] = self->results[slot];
  shared->call->formula->evaluate(&batch);
  self->batch.has_overflow |= batch.has_overflow;
  for (size_t slot = 0; slot < GKL_MAX_OUTPUTS; slot++) {
    void *output = shared->outputs[slot];
    if (output && shared->call->storage == GKL_FLOATS)
      for (size_t i = 0; i < count; i++)
        ((float *)output)[self->positions[i]] = (float)self->results[slot][i];
    else if (output)
      for (size_t i = 0; i < count; i++)
        ((double *)output)[self->positions[i]] = self->results[slot][i];
  }
  self->doubted_count = 0;
  self->batch.is_repeat = false;
}

/* `verdict` is NULL if every element is valid. */
static void keep_doubted(worker *self, size_t first, size_t count, const double *verdict) {
  const job *shared = self->shared;
  const gkl_batch *batch = &self->batch;
  if (!batch->doubt || !gkl_any_above(batch->doubt, batch->count, 0)) return;
  size_t lanes[GKL_BATCH], found = 0;
  for (size_t i = 0; i < count; i++) {
    lanes[found] = i;
    found += (size_t)(batch->doubt[i] > 0) & (size_t)(!verdict || verdict[i] == 0);
  }
  if (self->doubted_count + found > GKL_BATCH) redo_doubted(self);
  const size_t at = self->doubted_count;
  for (size_t j = 0; j < found; j++) self->positions[at + j] = first + lanes[j];
  for (size_t k = 0; k < shared->numbers; k++)
    if (shared->varying >> k & 1)
      for (size_t j = 0; j < found; j++) self->doubted[k][at + j] = batch->in[k][lanes[j]];
  self->doubted_count += found;
}

/* The batch function sees a valid element in place of each one that is not. */
GKL_CLONES static void run_screened(worker *self, double *verdict) {
  const job *shared = self->shared;
  gkl_batch *batch = &self->batch;
  self->faults |= gkl_judge(shared->call->formula, batch, verdict);
  size_t valid = 0;
  while (valid < batch->count && verdict[valid] != 0) valid++;
  if (valid < batch->count) {
    for (size_t k = 0; k < shared->numbers; k++) {
      if (!(shared->varying >> k & 1)) continue;
      const double *given = batch->in[k], stand_in = given[valid];
      GKL_EACH (i, batch->count) {
        const double own = given[i];
        self->inputs[k][i] = verdict[i] == 0 ? own : stand_in;
      }
      batch->in[k] = self->inputs[k];
    }
    shared->call->formula->evaluate(batch);
  }
  for (size_t slot = 0; slot < GKL_MAX_OUTPUTS; slot++) {
    if (!shared->outputs[slot]) continue;
    GKL_EACH (i, batch->count) {
      const double result = batch->out[slot][i];
      batch->out[slot][i] = verdict[i] == 0 ? result : verdict[i];
    }
  }
}

static void run_batch(worker *self, size_t first, size_t count) {
  const job *shared = self->shared;
  const gkl_closed_call *call = shared->call;
  gkl_batch *batch = &self->batch;
  batch->count = gkl_whole_lanes(count);
  batch->doubt = NULL;
  for (size_t k = 0; k < shared->numbers; k++)
    if (shared->varying >> k & 1)
      batch->in[k] = gkl_read_batch(call, call->arguments[k], first, count, self->inputs[k]);
  const bool in_place = call->storage == GKL_DOUBLES && count == batch->count;
  for (size_t slot = 0; slot < GKL_MAX_OUTPUTS; slot++)
    batch->out[slot] = in_place && shared->outputs[slot] ? (double *)shared->outputs[slot] + first
                                                         : self->results[slot];
  gkl_reals verdict;
  const bool all_valid =
      self->constants_valid && gkl_all_valid(call->formula, batch, shared->varying);
  if (all_valid)
    call->formula->evaluate(batch);
  else
    run_screened(self, verdict);
  batch->is_repeat = all_valid && shared->varying <= 1;
  for (size_t slot = 0; !in_place && slot < GKL_MAX_OUTPUTS; slot++)
    if (shared->outputs[slot]) store(shared, slot, first, count, self->results[slot]);
  keep_doubted(self, first, count, all_valid ? NULL : verdict);
}

static void run_task(void *data, size_t index, int thread) {
  (void)thread;
  job *shared = data;
  const size_t first = index * shared->task_length, rest = shared->call->length - first;
  const size_t length = rest < shared->task_length ? rest : shared->task_length;
  worker self;
  self.shared = shared;
  self.batch = shared->pattern;
  self.batch.state = self.state;
  self.faults = 0;
  self.doubted_count = 0;

  const unsigned constant = shared->present & ~shared->varying;
  for (size_t k = 0; k < shared->numbers; k++) {
    if (!(shared->present >> k & 1)) continue;
    self.batch.in[k] = self.inputs[k];
    if (constant >> k & 1)
      gkl_repeat(self.inputs[k], length < GKL_BATCH ? gkl_whole_lanes(length) : GKL_BATCH,
                 shared->constants[k]);
  }
  self.batch.count = GKL_VECTOR;
  self.constants_valid = gkl_all_valid(shared->call->formula, &self.batch, constant);

  for (size_t done = 0; done < length; done += GKL_BATCH)
    run_batch(&self, first + done, length - done < GKL_BATCH ? length - done : GKL_BATCH);
  if (self.doubted_count > 0) redo_doubted(&self);
  if (self.batch.is_unreached) self.faults |= GKL_UNREACHED;
  if (self.batch.has_overflow) self.faults |= GKL_OVERFLOW;
  if (self.faults) atomic_fetch_or(&shared->faults, self.faults);
}

static void sort_arguments(job *shared) {
  const gkl_closed_call *call = shared->call;
  const gkl_parameter *parameters = call->formula->parameters;
  for (size_t k = 0; gkl_is_number(&parameters[k]); shared->numbers = ++k) {
    const gkl_array *array = call->arguments[k];
    if (!array && isnan(parameters[k].fallback)) continue;
    const bool varies = array && array->length > 1;
    shared->present |= 1U << k;
    shared->varying |= (unsigned)varies << k;
    shared->constants[k] = array ? gkl_element(array, 0) : parameters[k].fallback;
    if (gkl_is_bound(parameters[k].role) && (varies || !isinf(shared->constants[k])))
      shared->pattern.is_cut = true;
  }
}

void gkl_closed_run(gkl_closed_call *call, void *const *outputs) {
  if (call->length == 0) return;
  job shared = {.call = call, .pattern = {.flags = call->flags, .wrt = call->wrt}};
  sort_arguments(&shared);
  for (size_t j = 0; j < call->output_count; j++) {
    if (!outputs[j]) continue;
    shared.outputs[call->output_slots[j]] = outputs[j];
    shared.pattern.wanted |= 1U << call->output_slots[j];
    gkl_take_huge_pages(
        outputs[j], call->length * (call->storage == GKL_FLOATS ? sizeof(float) : sizeof(double)));
  }
  const int threads = gkl_threads_for((double)call->length * NANOSECONDS_PER_ELEMENT);
  shared.task_length = threads > 1 ? LEAST_TASK : call->length;
  while (threads > 1 && shared.task_length < MOST_TASK &&
         shared.task_length * 2 * TASKS_PER_THREAD * (size_t)threads <= call->length)
    shared.task_length *= 2;
  gkl_parallel((call->length + shared.task_length - 1) / shared.task_length, threads, run_task,
               &shared);
  gkl_word_warnings(call, atomic_load(&shared.faults));
}
