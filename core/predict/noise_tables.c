/* What is worked out once for many rows: the cdf of the noise, and the patches near each bound. */
#include "base/simd.h"
#include "predict/large_counts.h"
#include "predict/quantile_search.h"

enum { ROWS_FOR_TABLE = 64 };

/* Variances of eta, as multiples of the noise's. The first patch ends at the first of these that
 * holds. Each later one starts at PATCH_OVERLAP of the last one's end. */
static const double FIRST_PATCH_ENDS[] = {4, 1.5, 0.6, 0.2, 0.05, 0.01};
static const double PATCH_OVERLAP = 0.3, PATCH_GROWTH = 4;
static const double PATCH_ERROR = 4e-5; /* in the cdf, as a share of the tail */
static const double MOST_PATCH_ERROR = 1e-6;

static double centred_cdf(void *self, double x, double variance) {
  return gkl_node_cdf(self, x, 0, variance);
}

/* A bound when eta has mean 0 and, at each node, an sd of `multiple` times the noise's scale. */
static double probe(gkl_quantile_search *self, double side, double multiple) {
  const gkl_marginals *rows = self->marginals;
  double mean[GKL_PATCH_NODES] = {0}, variance[GKL_PATCH_NODES];
  for (size_t k = 0; k < rows->nodes; k++) {
    gkl_choose_node(self, k);
    variance[k] = pow(multiple * self->noise, 2);
  }
  gkl_quantile_search copy = *self;
  copy.marginals =
      &(gkl_marginals){rows->likelihood, 1, rows->nodes, rows->weight, rows->aux, mean, variance};
  copy.row = 0;
  double run = gkl_noise_scale(&self->typical) * hypot(1, multiple);
  return gkl_find_quantile(&copy, side, side * self->score * run, &run);
}

/* `multiple` turns a noise's scale into the sd of a normal with bounds as far apart. The margin
 * allows for means and variances that differ among the nodes. Light nodes differ most, and can
 * bear the most error, so they get more slack. */
static bool fit_patch(gkl_quantile_search *self, double side, double multiple, double start,
                      double end, gkl_cdf_surface *surfaces) {
  const size_t nodes = self->marginals->nodes;
  const double least = 1 / sqrt(1 + end), most = 1 / sqrt(1 + start);
  const double near = most * probe(self, side, multiple * sqrt(start));
  const double far = least * probe(self, side, multiple * sqrt(end));
  const double margin = nodes > 1 ? 0.05 + 0.45 * least * sqrt(end) : 0.05;
  double allowed = gkl_min(PATCH_ERROR * self->tail, MOST_PATCH_ERROR);
  for (size_t k = 0; k < nodes && allowed > 0; k++) {
    gkl_choose_node(self, k);
    const double scale = multiple * self->noise;
    const double slack = 1 + 0.3 * gkl_max(0, -log10(self->weight) - 1.2);
    const double widening = slack * gkl_max(1, gkl_noise_scale(&self->typical) / self->noise);
    surfaces[k] = (gkl_cdf_surface){
        scale, 0.5 * (near + far) / scale, 0.5 * fabs(near - far) / scale + widening * margin,
        1 / sqrt(1 + end * pow(slack, 3)), .most_share = 1 / sqrt(1 + start / pow(slack, 3))};
    allowed -= self->weight * gkl_fit_surface(surfaces + k, centred_cdf, self);
  }
  return allowed > 0;
}

gkl_noise_tables *gkl_new_noise_tables(gkl_context *context, size_t rows) {
  if (rows < ROWS_FOR_TABLE) return NULL;
  gkl_noise_tables *tables = gkl_alloc(context, 1, sizeof *tables);
  tables->is_filled = false;
  return tables;
}

/* The rows whose variance is over this multiple of the noise's squared scale, at the middle node.
 */
static size_t rows_past(const gkl_quantile_search *self, double multiple) {
  const gkl_marginals *marginals = self->marginals;
  const double *variance = marginals->variance + marginals->nodes / 2 * marginals->rows;
  const double limit = multiple * pow(gkl_noise_scale(&self->typical), 2);
  size_t count = 0;
  for (size_t i = 0; i < marginals->rows; i++) count += variance[i] > limit;
  return count;
}

static void fill_tables(gkl_quantile_search *self, gkl_noise_tables *tables) {
  const gkl_marginals *marginals = self->marginals;
  tables->is_filled = true;
  for (size_t k = 0; k < marginals->nodes; k++) {
    gkl_choose_node(self, k);
    gkl_tabulate_noise(&self->likelihood, tables->cdf[k]);
  }
  const double multiple = (probe(self, 1, 0) - probe(self, -1, 0)) /
                          (2 * self->score * gkl_noise_scale(&self->typical));
  for (int k = 0; k < 2; k++) {
    gkl_cdf_patches *patches = tables->patches + k;
    double end = 0;
    patches->count = 0;
    for (size_t r = 0;
         multiple > 0 && patches->count == 0 && r < sizeof FIRST_PATCH_ENDS / sizeof end; r++)
      patches->count =
          fit_patch(self, 2 * k - 1, multiple, 0, end = FIRST_PATCH_ENDS[r], patches->surfaces[0]);
    while (patches->count > 0 && patches->count < GKL_MOST_PATCHES &&
           rows_past(self, multiple * multiple * end / 2) >= ROWS_FOR_TABLE &&
           fit_patch(self, 2 * k - 1, multiple, PATCH_OVERLAP * end, PATCH_GROWTH * end,
                     patches->surfaces[patches->count])) {
      patches->count++;
      end *= PATCH_GROWTH;
    }
  }
}

void gkl_fill_noise_tables(gkl_context *context, gkl_quantile_search *search,
                           gkl_noise_tables *tables) {
  gkl_marginals marginals = *search->marginals;
  tables->is_filled = false;
  if (marginals.rows < ROWS_FOR_TABLE || marginals.nodes > GKL_PATCH_NODES) return;
  if (!search->is_discrete) fill_tables(search, tables);
  if (!search->is_discrete || !search->typical.aux_name ||
      !gkl_has_large_counts(marginals.mean, marginals.rows))
    return;
  /* The negative binomial takes the tables of the gamma that it is made from. */
  gkl_quantile_search gamma = *search;
  gamma.typical = marginals.likelihood =
      gkl_named_likelihood(context, "gamma", 0, search->typical.aux);
  gamma.marginals = &marginals;
  gamma.is_discrete = false;
  gamma.steepness = gkl_noise_steepness(&gamma.typical);
  fill_tables(&gamma, tables);
}
