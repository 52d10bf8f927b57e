/* The operations that invert a classifier, and that draw a data set from the result. */
#include "invert/invert.h"
#include "api/classifier.h"
#include "api/operations.h"
#include "invert/draws.h"
#include "request/region.h"

#include <math.h>

static const gkl_value *read_labels(gkl_context *context, const gkl_value *arguments,
                                    const char *name, const gkl_value *usual, const char *prefix,
                                    size_t count) {
  if (gkl_get(arguments, name)) {
    const gkl_value *given = gkl_read_kind(context, arguments, name, GKL_TEXT);
    if (given->rows != count)
      gkl_fail(context, GKL_SHAPE, name, "`%s` must have length %zu, not %zu.", name, count,
               given->rows);
    return given;
  }
  if (usual && usual->rows == count) return usual;
  gkl_value *labels = gkl_strings(context, count);
  for (size_t k = 0; k < count; k++) labels->text[k] = gkl_format(context, "%s%zu", prefix, k + 1);
  return labels;
}

/* An unseen peak fills under about 1e-4 of the box, or the first batch would have met it. Being no
 * higher than 1, it then holds a tenth of a class only if the class's share is below this. */
static const double TINY_SHARE = 1e-3;

static void write_inversion(gkl_context *context, const gkl_inversion *out,
                            const gkl_region *region, size_t classes, gkl_value *result) {
  const size_t d = region->features;
  gkl_set_view(context, result, "share", out->share, classes);
  gkl_set_matrix_view(context, result, "mean", out->mean, d, classes);
  gkl_set_matrix_view(context, result, "sd", out->sd, d, classes);
  gkl_set_matrix_view(context, result, "cov", out->cov, d, d * classes);
  gkl_set_matrix_view(context, result, "lik_mean", out->lik_mean, d, classes);
  gkl_set_matrix_view(context, result, "lik_sd", out->lik_sd, d, classes);
  gkl_set(context, result, "reason", gkl_texts(context, out->reason, d * classes));
  gkl_set_view(context, result, "share_se", out->share_se, classes);
  gkl_set_matrix_view(context, result, "mean_se", out->mean_se, d, classes);
  gkl_set_matrix_view(context, result, "sd_se", out->sd_se, d, classes);
  gkl_set_matrix_view(context, result, "cov_se", out->cov_se, d, d * classes);
  gkl_set_view(context, result, "ess", out->ess, classes);
  gkl_set_view(context, result, "log_share", out->log_share, classes);
  gkl_set_matrix_view(context, result, "grid", out->grid, GKL_BINS, d * classes);
  gkl_set_matrix_view(context, result, "density", out->density, GKL_BINS, d * classes);
  gkl_set_matrix_view(context, result, "draws", out->draws, out->pool_rows * classes, d);
  if (region->levels) {
    gkl_set_matrix_view(context, result, "level_share", out->level_share, region->levels, classes);
    gkl_set_matrix_view(context, result, "level_share_se", out->level_share_se, region->levels,
                        classes);
  }
  gkl_set_flag(context, result, "converged", out->converged);
  gkl_set_number(context, result, "error", out->error);
}

const gkl_value *gkl_op_invert(gkl_context *context, const gkl_value *arguments) {
  const size_t d = gkl_count_features(context, arguments);
  gkl_classifier_labels own;
  gkl_classifier classifier = gkl_read_classifier(context, arguments, d, &own);
  const double tolerance =
      gkl_read_number(context, arguments, "tolerance", GKL_NON_NEGATIVE, GKL_INVERSION_TOLERANCE);
  gkl_value *result = gkl_list(context);
  gkl_set_string(context, result, "kind", "inversion");
  gkl_set(context, result, "features",
          read_labels(context, arguments, "features", own.features, "x", d));
  const gkl_value *data = gkl_record_region(context, arguments, result);
  const gkl_region region = gkl_read_region(context, result);

  gkl_sampler *sampler = gkl_new_sampler(context, &region, &classifier);
  const size_t classes = classifier.classes;
  const size_t budget = gkl_read_count(context, arguments, "rows", 100000 * classes, 1000000000,
                                       gkl_usual_budget(d, classes));
  gkl_set(context, result, "classes",
          read_labels(context, arguments, "classes", own.classes, "", classes));
  const size_t starts = data ? gkl_start_from(sampler, data->rows, data->real) : 0;
  const gkl_inversion out =
      gkl_invert(context, sampler, &region, &classifier, budget + starts, tolerance);
  write_inversion(context, &out, &region, classes, result);
  if (classifier.log_excess > 0) gkl_set_view(context, result, "integral", out.share, 1);
  gkl_set_number(context, result, "rows", (double)classifier.rows);
  gkl_value *may_hide = gkl_view(context, gkl_doubles(context, classes, 1), classes, 1);
  may_hide->kind = GKL_LOGICAL;
  for (size_t c = 0; c < classes; c++)
    may_hide->real[c] =
        !starts && out.ess[c] > 0 && out.log_share[c] - classifier.log_excess < log(TINY_SHARE);
  gkl_set(context, result, "may_hide_peak", may_hide);
  return result;
}

const gkl_value *gkl_op_inversion_draws(gkl_context *context, const gkl_value *arguments) {
  const gkl_value *source = gkl_read_kind(context, arguments, "inversion", GKL_LIST);
  size_t classes = GKL_ANY_LENGTH;
  const double *log_share = gkl_read_vector(context, source, "log_share", &classes, GKL_NOT_NAN);
  const gkl_value *pool = gkl_read_points(context, source, "draws", source);
  double *share = gkl_copy(context, log_share, classes);
  if (!isfinite(gkl_normalise_logs(classes, share)) || pool->rows == 0 || pool->rows % classes)
    gkl_fail(context, GKL_SHAPE, "inversion", "`inversion` is damaged: its draws are not whole.");
  const size_t n = gkl_read_count(context, arguments, "n", 0, 2000000000, 1000);

  gkl_value *result = gkl_list(context);
  double *x = gkl_set_matrix(context, result, "x", n, pool->cols);
  double *label = gkl_set_vector(context, result, "class", n);
  gkl_deal_draws(context, &(gkl_draw_pool){classes, pool->rows, pool->cols, share, pool->real}, n,
                 x, label);
  return result;
}
