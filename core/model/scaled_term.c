#include "model/scaled_term.h"

#include <math.h>

/* Times the usual scale. It only keeps the arithmetic finite. */
static const double MOST_SHARE = 1e10;

gkl_hyperparameter gkl_new_scale(const char *group, const char *term, gkl_hyperprior given,
                                 double usual, double least_share, double *value) {
  *value = NAN;
  gkl_hyperparameter hyper = gkl_new_hyperparameter(group, "sd", 1, value);
  hyper.term = term;
  hyper.prior = isnan(given.rate) ? (gkl_hyperprior){.rate = 1 / usual} : given;
  /* The data say how large the sd can be, and a narrow prior may hold it elsewhere. */
  const double width = 1 / hyper.prior.rate, centre = fmax(hyper.prior.location, 0);
  *value = fmin(fmax(usual / 2, centre - width), centre + width / 2);
  hyper.start = log(*value);
  hyper.least = log(least_share * fmin(usual, 2 * *value));
  hyper.most = log(MOST_SHARE * fmax(usual, *value));
  return hyper;
}

gkl_entries gkl_block_entries(gkl_context *context, size_t first, size_t count, size_t width) {
  const size_t total = gkl_product(context, count, width * (width + 1) / 2);
  size_t *row = gkl_alloc(context, total, sizeof *row), at = 0;
  size_t *column = gkl_alloc(context, total, sizeof *column);
  for (size_t start = first; start < first + count * width; start += width)
    for (size_t j = start; j < start + width; j++)
      for (size_t i = j; i < start + width; i++) {
        row[at] = i;
        column[at++] = j;
      }
  return (gkl_entries){total, row, column, gkl_doubles(context, total, 1)};
}
