/* The state of the host's process that a call must leave as it was. R loads this file as a library
 * and Octave as a MEX file. The first call installs a GSL handler, as another package might. */
#include <dlfcn.h>
#include <gsl/gsl_errno.h>
#include <malloc.h>
#include <stdbool.h>

void probe(double *state);

static void handler(const char *reason, const char *file, int line, int code) {
  (void)reason, (void)file, (void)line, (void)code;
}

/* Writes: whether the handler is in place, the BLAS's threads, and the megabytes allocated. */
void probe(double *state) {
  static bool is_installed;
  state[0] = gsl_set_error_handler(handler) == handler || !is_installed;
  is_installed = true;
  int (*blas_threads)(void);
  *(void **)&blas_threads = dlsym(dlopen(NULL, RTLD_LAZY), "openblas_get_num_threads");
  state[1] = blas_threads ? blas_threads() : 0;
  const struct mallinfo2 heap = mallinfo2();
  state[2] = (double)(heap.uordblks + heap.hblkhd) / 1e6;
}

#ifdef AS_MEX
#include <mex.h>

void mexFunction(int output_count, mxArray *outputs[], int input_count, const mxArray *inputs[]) {
  (void)output_count, (void)input_count, (void)inputs;
  outputs[0] = mxCreateDoubleMatrix(1, 3, mxREAL);
  probe(mxGetPr(outputs[0]));
}
#endif
