#include "request/kernel.h"

#include <math.h>
#include <string.h>

/* Kernels square their hyperparameters, and multiply the results. */
static const double LARGEST_SD = 1e50, LARGEST_LENGTH = 1e150;

static const char *const FIELDS[] = {"kernel lengthscale sd ard columns",
                                     "kernel nu lengthscale sd ard columns",
                                     "kernel period lengthscale sd columns",
                                     "kernel sd centre ard columns",
                                     "kernel parts",
                                     "kernel parts"};

typedef struct {
  gkl_context *context;
  gkl_kernel *kernel;
  size_t inputs; /* GKL_ANY_LENGTH while the data are unknown */
} reader;

static void read_columns(const reader *self, const gkl_value *record, gkl_kernel_term *term) {
  size_t count = GKL_ANY_LENGTH;
  term->has_columns = gkl_get(record, "columns") != NULL;
  const double *columns = NULL;
  if (term->has_columns)
    columns = gkl_read_vector(self->context, record, "columns", &count, GKL_POSITIVE);
  if (count == 0) gkl_fail(self->context, GKL_SHAPE, "columns", "`columns` must not be empty.");
  term->input_count = columns ? count : self->inputs;
  if (term->input_count == GKL_ANY_LENGTH) return;
  term->inputs = gkl_alloc(self->context, term->input_count, sizeof *term->inputs);
  for (size_t d = 0; d < term->input_count; d++) {
    if (columns && (columns[d] != floor(columns[d]) || columns[d] >= (double)self->inputs + 1))
      gkl_fail(self->context, GKL_DOMAIN, "columns",
               "`columns` of the kernel must be positions of inputs, but holds %g.", columns[d]);
    term->inputs[d] = columns ? (size_t)columns[d] - 1 : d;
  }
}

/* One number, or one per input if `most` allows it. With `ard` there are always that many. */
static void read_values(const reader *self, const gkl_value *record, const char *name, size_t most,
                        bool ard) {
  gkl_context *context = self->context;
  gkl_kernel *kernel = self->kernel;
  size_t given = gkl_get(record, name) ? GKL_ANY_LENGTH : 0;
  const double *numbers =
      given ? gkl_read_vector(context, record, name, &given, GKL_POSITIVE) : NULL;
  if (numbers && (given == 0 || (given != 1 && given != most && most != GKL_ANY_LENGTH)))
    gkl_fail(context, GKL_SHAPE, name, "`%s` of the kernel must be one number%s, not %zu.", name,
             most > 1 ? ", or one for each input" : "", given);
  const double largest = strcmp(name, "sd") == 0 ? LARGEST_SD : LARGEST_LENGTH;
  for (size_t k = 0; k < given; k++)
    if (numbers[k] > largest || numbers[k] < 1 / largest)
      gkl_fail(context, GKL_NUMERIC, name, "`%s` must lie between %g and %g. Rescale the data.",
               name, 1 / largest, largest);
  const size_t count = given > 1 ? given : ard && most != GKL_ANY_LENGTH ? most : 1;
  double *values = gkl_doubles(context, kernel->count + count, 1);
  for (size_t k = 0; k < kernel->count; k++) values[k] = kernel->values[k];
  for (size_t k = 0; k < count; k++) values[kernel->count++] = numbers ? numbers[k % given] : NAN;
  kernel->values = values;
}

static void read_leaf(const reader *self, const gkl_value *record, gkl_kernel_term *term) {
  gkl_context *context = self->context;
  gkl_kernel *kernel = self->kernel;
  const bool ard = gkl_read_flag(context, record, "ard", false);
  const bool is_linear = term->kind == GKL_KERNEL_LINEAR;
  const bool is_periodic = term->kind == GKL_KERNEL_PERIODIC;
  read_columns(self, record, term);
  read_values(self, record, "sd", is_linear ? term->input_count : 1, ard);
  term->lengths_at = kernel->count;
  if (!is_linear)
    read_values(self, record, "lengthscale", is_periodic ? 1 : term->input_count, ard);
  term->period_at = kernel->count;
  if (is_periodic) {
    read_values(self, record, "period", 1, false);
    term->waves_at = kernel->wave_count;
    kernel->wave_count += 2 * term->input_count;
  }
  if (gkl_get(record, "centre")) {
    size_t count = term->input_count;
    term->centre = count == GKL_ANY_LENGTH
                       ? gkl_read_vector(context, record, "centre", &count, GKL_FINITE)
                       : gkl_read_recycled(context, record, "centre", count, GKL_FINITE);
  }
  term->nu = gkl_read_number(context, record, "nu", GKL_NOT_NAN, 2.5);
  if (term->nu != 0.5 && term->nu != 1.5 && term->nu != 2.5)
    gkl_fail(context, GKL_DOMAIN, "nu",
             "`nu` must be 0.5, 1.5 or 2.5, not %g. For a smoother function, use kernel_se.",
             term->nu);
  kernel->leaves[kernel->leaf_count++] = term;
}

static gkl_kernel_term *read_term(const reader *self, const gkl_value *record) {
  gkl_context *context = self->context;
  if (!gkl_get(record, "kernel"))
    gkl_fail(context, GKL_TYPE, "kernel",
             "`kernel` must come from kernel_se, kernel_matern, kernel_periodic, kernel_linear, "
             "kernel_sum or kernel_product.");
  if (++self->kernel->term_count > GKL_MOST_TERMS)
    gkl_fail(context, GKL_TOO_LARGE, "kernel", "`kernel` must have at most %d terms.",
             GKL_MOST_TERMS);
  gkl_kernel_term *term = gkl_alloc(context, 1, sizeof *term);
  *term = (gkl_kernel_term){
      .kind = (gkl_kernel_kind)gkl_read_choice(context, record, "kernel", GKL_KERNEL_NAMES, 0),
      .first = self->kernel->count};
  gkl_check_names(context, record, "this kernel", FIELDS[term->kind]);
  if (term->kind < GKL_KERNEL_SUM) {
    read_leaf(self, record, term);
  } else {
    const gkl_value *parts = gkl_read_kind(context, record, "parts", GKL_LIST);
    if (parts->rows == 0)
      gkl_fail(context, GKL_SHAPE, "kernel", "A sum or product needs at least one kernel.");
    for (size_t k = 0; k < parts->rows; k++) {
      gkl_kernel_term *part = read_term(self, parts->items[k]);
      term->parts[term->part_count++] = part;
    }
  }
  term->end = self->kernel->count;
  return term;
}

static gkl_kernel *read_record(gkl_context *context, const gkl_value *record, size_t inputs) {
  gkl_kernel *kernel = gkl_cleared(context, 1, sizeof *kernel);
  kernel->root = read_term(&(reader){context, kernel, inputs}, record);
  return kernel;
}

gkl_kernel *gkl_read_kernel(gkl_context *context, const gkl_value *list, const char *name,
                            size_t inputs) {
  return read_record(context, gkl_required(context, list, name), inputs);
}

static void record_values(gkl_context *context, gkl_value *record, const char *name,
                          const double *values, size_t count) {
  if (count > 0)
    memcpy(gkl_set_vector(context, record, name, count), values, count * sizeof *values);
}

static const char *kind_name(gkl_context *context, const gkl_kernel_term *term) {
  return gkl_word_at(context, GKL_KERNEL_NAMES, term->kind);
}

static const gkl_value *term_record(gkl_context *context, const double *values,
                                    const gkl_kernel_term *term) {
  gkl_value *record = gkl_list(context), *parts = gkl_list(context);
  gkl_set_string(context, record, "kernel", kind_name(context, term));
  if (term->part_count > 0) {
    for (size_t k = 0; k < term->part_count; k++)
      gkl_set(context, parts, NULL, term_record(context, values, term->parts[k]));
    gkl_set(context, record, "parts", parts);
    return record;
  }
  if (term->kind == GKL_KERNEL_MATERN) gkl_set_number(context, record, "nu", term->nu);
  record_values(context, record, "period", values + term->period_at, term->end - term->period_at);
  record_values(context, record, "lengthscale", values + term->lengths_at,
                term->period_at - term->lengths_at);
  record_values(context, record, "sd", values + term->first, term->lengths_at - term->first);
  if (term->centre) record_values(context, record, "centre", term->centre, term->input_count);
  if (term->has_columns) {
    double *columns = gkl_set_vector(context, record, "columns", term->input_count);
    for (size_t d = 0; d < term->input_count; d++) columns[d] = (double)term->inputs[d] + 1;
  }
  return record;
}

const gkl_value *gkl_kernel_record(gkl_context *context, const gkl_kernel *kernel) {
  return term_record(context, kernel->values, kernel->root);
}

static const char *term_formula(gkl_context *context, const gkl_kernel_term *term,
                                bool in_product) {
  if (term->kind == GKL_KERNEL_MATERN) return gkl_format(context, "matern(%g/2)", 2 * term->nu);
  if (term->part_count == 0) return kind_name(context, term);
  const bool is_product = term->kind == GKL_KERNEL_PRODUCT;
  const char *text = term_formula(context, term->parts[0], is_product);
  for (size_t k = 1; k < term->part_count; k++)
    text = gkl_format(context, "%s %c %s", text, is_product ? '*' : '+',
                      term_formula(context, term->parts[k], is_product));
  return in_product && !is_product ? gkl_format(context, "(%s)", text) : text;
}

const char *gkl_kernel_formula(gkl_context *context, const gkl_kernel *kernel) {
  return term_formula(context, kernel->root, false);
}

static const char *leaf_prefix(gkl_context *context, const gkl_kernel *kernel, size_t leaf) {
  if (kernel->leaf_count == 1) return "";
  size_t alike = 0, place = 0;
  for (size_t l = 0; l < kernel->leaf_count; l++) {
    alike += kernel->leaves[l]->kind == kernel->leaves[leaf]->kind;
    if (l == leaf) place = alike;
  }
  const char *name = kind_name(context, kernel->leaves[leaf]);
  return alike > 1 ? gkl_format(context, "%s%zu.", name, place) : gkl_format(context, "%s.", name);
}

void gkl_kernel_labels(gkl_context *context, const gkl_kernel *kernel, const char *const *inputs,
                       const char **labels) {
  static const char *const roles[] = {"sd", "lengthscale", "period"};
  for (size_t l = 0; l < kernel->leaf_count; l++) {
    const gkl_kernel_term *term = kernel->leaves[l];
    const char *prefix = leaf_prefix(context, kernel, l);
    const size_t edges[] = {term->first, term->lengths_at, term->period_at, term->end};
    for (size_t role = 0; role < 3; role++)
      for (size_t k = edges[role]; k < edges[role + 1]; k++) {
        labels[k] = gkl_format(context, "%s%s", prefix, roles[role]);
        if (edges[role + 1] - edges[role] == 1) continue;
        const size_t d = k - edges[role];
        labels[k] = inputs ? gkl_format(context, "%s[%s]", labels[k], inputs[term->inputs[d]])
                           : gkl_format(context, "%s[%zu]", labels[k], d + 1);
      }
  }
}

const gkl_value *gkl_given_kernel(gkl_context *context, const gkl_value *arguments,
                                  const char *kind) {
  gkl_value *record = gkl_list(context);
  gkl_set_string(context, record, "kernel", kind);
  const char *fields = FIELDS[gkl_find_word(GKL_KERNEL_NAMES, kind)], *name;
  for (size_t k = 1; (name = gkl_word_at(context, fields, k)); k++)
    if (gkl_get(arguments, name)) gkl_set(context, record, name, gkl_get(arguments, name));
  read_record(context, record, GKL_ANY_LENGTH);
  return record;
}
