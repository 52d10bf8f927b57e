#include "invert/draws.h"

#include <gsl/gsl_randist.h>

static void free_discrete(void *table) { gsl_ran_discrete_free(table); }

void gkl_deal_draws(gkl_context *context, const gkl_draw_pool *pool, size_t n, double *x,
                    double *label) {
  const size_t classes = pool->classes, each = pool->rows / classes;
  size_t *pack = gkl_alloc(context, pool->rows, sizeof *pack);
  size_t *dealt = gkl_alloc(context, classes, sizeof *dealt);
  for (size_t k = 0; k < pool->rows; k++) pack[k] = k;
  for (size_t c = 0; c < classes; c++) dealt[c] = 0;
  gsl_rng *random = gkl_random(context);
  const gsl_ran_discrete_t *table =
      gkl_own(context, gsl_ran_discrete_preproc(classes, pool->share), free_discrete);
  for (size_t i = 0; i < n; i++) {
    const size_t c = gsl_ran_discrete(random, table), next = dealt[c]++ % each;
    size_t *cards = pack + c * each + next,
           *picked = cards + gsl_rng_uniform_int(random, each - next);
    const size_t row = *picked;
    *picked = *cards;
    *cards = row;
    label[i] = (double)(c + 1);
    for (size_t j = 0; j < pool->cols; j++) x[i + j * n] = pool->draws[row + j * pool->rows];
  }
}
