/* The C interface of gausskl.
 *
 * Every model and diagnostic is an operation that maps a named list of values to a value. The R
 * and Octave packages translate their own objects to values and back, and do nothing else. */
#ifndef GAUSSKL_H
#define GAUSSKL_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The shared library exports this file's functions and no others. */
#ifdef GKL_SHARED
#pragma GCC visibility push(default)
#endif

typedef enum {
  GKL_OK,
  GKL_TYPE,        /* an argument of the wrong kind */
  GKL_SHAPE,       /* sizes that do not match */
  GKL_DOMAIN,      /* a value outside what the argument allows */
  GKL_ARGUMENT,    /* a missing, repeated or unknown argument */
  GKL_UNSUPPORTED, /* a pairing of options that has no meaning */
  GKL_IMPROPER,    /* the posterior does not exist */
  GKL_NUMERIC,     /* the problem is beyond double precision */
  GKL_CALLBACK,    /* a user's function returned something unusable */
  GKL_TOO_LARGE    /* past a size limit, or out of memory */
} gkl_status;

/* The status as one lower-case word, from which the hosts make condition classes and identifiers.
 */
const char *gkl_status_name(gkl_status status);

/* ---- Values ---- */

typedef enum {
  GKL_NULL,
  GKL_REAL,
  GKL_LOGICAL, /* held in `real` as 0, 1 or NaN */
  GKL_SPARSE,
  GKL_TEXT,
  GKL_LIST,
  GKL_FUNCTION,
  GKL_OTHER /* a host object that the core cannot read; `text[0]` names its type */
} gkl_kind;

typedef struct gkl_value gkl_value;
struct gkl_value {
  gkl_kind kind;
  size_t rows, cols;       /* a vector, a text or a list has cols = 1 */
  bool is_matrix;          /* keeps both dimensions in R, even if one of them is 1 */
  double *real;            /* by columns; the non-zeros of a sparse matrix */
  const int *row_index;    /* sparse: the row of each non-zero, from 0, rising within a column */
  const int *col_start;    /* sparse: cols + 1 offsets into `real` */
  const char **text;       /* UTF-8 */
  const char **names;      /* of a list's items; NULL if they have none */
  const gkl_value **items; /* of a list */
  void *handle;            /* the host's own object for this value, if there is one */
};

/* ---- Contexts ---- */

typedef struct gkl_context gkl_context;

/* What the core may ask of its host, always from the calling thread. Any member may be NULL. A
 * callback may leave by longjmp or by an exception, provided that the host then closes the context.
 */
typedef struct {
  void *data;
  /* Sets `real` and `handle` for a GKL_REAL result of the given shape, so that it needs no copy. */
  void (*allocate)(void *data, gkl_value *result);
  /* Calls a GKL_FUNCTION. The result need only last until the next call. */
  const gkl_value *(*call)(void *data, gkl_context *context, const gkl_value *function,
                           size_t count, const gkl_value *const *arguments);
  /* Called often during long work: the place to honour an interrupt. `progress` is a line to show,
   * or NULL. It comes at most once a second, and an empty line ends the display. */
  void (*poll)(void *data, const char *progress);
  /* One uniform draw on [0, 1), which seeds the core's generator. */
  double (*uniform)(void *data);
} gkl_host;

/* A context owns all the memory of its calls, their results included. NULL if memory is short. */
gkl_context *gkl_open(const gkl_host *host);
void gkl_close(gkl_context *context);
/* Restarts the context's random numbers from `seed`, in place of the host's `uniform`. With
 * neither, every context gives the same sequence. */
void gkl_set_seed(gkl_context *context, unsigned seed);

/* Runs `body`, and returns the status of the first failure inside it. The constructors below
 * may fail for lack of memory: outside a guard they then return NULL, and every later guard or run
 * in that context fails. */
gkl_status gkl_guard(gkl_context *context, void (*body)(gkl_context *context, void *data),
                     void *data);

/* The arguments' names are separated by spaces. Any of them may be given by name. */
typedef struct {
  const char *name, *positional, *named;
} gkl_operation;

/* Lists the operations: NULL past the last. */
const gkl_operation *gkl_operation_at(size_t index);

/* Runs an operation on a named list of arguments. The result may refer to them, as a fit does to
 * its data, so they must last as long as it is used. */
gkl_status gkl_run(gkl_context *context, const char *operation, const gkl_value *arguments,
                   const gkl_value **result);

/* The same, for an unnamed list: the positional arguments, then pairs of a name and a value. */
gkl_status gkl_run_pairs(gkl_context *context, const char *operation, const gkl_value *arguments,
                         const gkl_value **result);

enum { GKL_MESSAGE_SIZE = 640, GKL_MAX_WARNINGS = 4 };

typedef struct {
  char topic[32]; /* an error's argument at fault (may be empty), or a warning's class */
  char text[GKL_MESSAGE_SIZE];
} gkl_message;

const gkl_message *gkl_error(const gkl_context *context);
/* The warnings of the latest run: NULL past the last. */
const gkl_message *gkl_warning(const gkl_context *context, size_t index);

/* ---- Making and reading values ---- */

/* Views do not copy, and the core never writes to an argument. */
gkl_value *gkl_view(gkl_context *context, const double *real, size_t rows, size_t cols);
/* A view of compressed columns, with the members that gkl_value describes. Indices that break those
 * rules give a GKL_OTHER, which every operation refuses. */
gkl_value *gkl_sparse_view(gkl_context *context, const double *real, const int *row_index,
                           const int *col_start, size_t rows, size_t cols);
gkl_value *gkl_number(gkl_context *context, double number);
gkl_value *gkl_flag(gkl_context *context, bool flag);
gkl_value *gkl_string(gkl_context *context, const char *text);
gkl_value *gkl_list(gkl_context *context);
/* Appends an item, or replaces the one of that name. Either all names are NULL or none is. */
void gkl_set(gkl_context *context, gkl_value *list, const char *name, const gkl_value *item);
/* The item of that name in any letter case; NULL if it is absent or GKL_NULL. */
const gkl_value *gkl_get(const gkl_value *list, const char *name);

/* ---- Element-wise closed forms ----
 *
 * These need no context and allocate nothing. An invalid element gives NaN. */

/* Evaluates a closed form, such as "kl_normal", at `count` elements. `arguments` holds its first
 * `given` arguments in the documented order: `count` numbers each, one number for a flag, or NULL
 * for the default. `outputs` has an array, or NULL, for every result that the form can give.
 * No output may overlap an argument. */
gkl_status gkl_closed(const char *name, size_t count, size_t given, const double *const *arguments,
                      double *const *outputs);

/* The hosts take two steps: gkl_closed_plan checks a call and says what to allocate, and
 * gkl_closed_run fills it. */

enum { GKL_MAX_ARGUMENTS = 9, GKL_MAX_OUTPUTS = 6, GKL_MAX_RANK = 32 };

typedef enum { GKL_DOUBLES, GKL_FLOATS, GKL_INTS /* INT_MIN is missing */ } gkl_storage;

typedef struct {
  gkl_kind kind;
  gkl_storage storage;
  const void *data; /* numbers by columns; `length` strings; for GKL_OTHER, the name of the type */
  size_t length, rank; /* rank 0 is a plain vector */
  const size_t *dims;
} gkl_array;

typedef enum {
  GKL_RECYCLE,  /* R: arguments in order, each of length 1 or the common length */
  GKL_BROADCAST /* Octave: arguments in order, then name-value pairs; sizes of 1 stretch */
} gkl_convention;

typedef struct {
  /* The outputs: their common shape, and their names. Broadcasting alone sets `dims`. */
  size_t length, rank, dims[GKL_MAX_RANK];
  size_t output_count;
  const char *output_names[GKL_MAX_OUTPUTS];
  bool is_gradient;    /* the outputs are derivatives, and belong together */
  gkl_storage storage; /* floats if any argument has them, else doubles */

  gkl_message error, warnings[2];
  size_t warning_count;

  /* Private. */
  const struct gkl_formula *formula;
  gkl_convention convention;
  const gkl_array *arguments[GKL_MAX_ARGUMENTS];
  size_t output_slots[GKL_MAX_OUTPUTS], wrt;
  unsigned flags;
} gkl_closed_call;

bool gkl_is_closed_form(const char *name);
/* On failure `error` says why. The arrays must last until the run, and those of more than one
 * number need no `data` before it. */
gkl_status gkl_closed_plan(gkl_closed_call *call, const char *name, gkl_convention convention,
                           size_t count, const gkl_array *arguments);
/* Fails unless there is memory for this many more arrays of the outputs' length. */
gkl_status gkl_closed_reserve(gkl_closed_call *call, size_t arrays);
/* Writes `length` elements to each output that is not NULL, and sets the warnings. */
void gkl_closed_run(gkl_closed_call *call, void *const *outputs);

/* ---- Threads ---- */

int gkl_threads(void);
/* A count below 1 restores the default. */
void gkl_set_threads(int count);

#ifdef GKL_SHARED
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
