#include "request/region.h"
#include "request/prior.h"

enum { MOST_FEATURES = 1000 };

size_t gkl_count_features(gkl_context *context, const gkl_value *list) {
  size_t d = GKL_ANY_LENGTH;
  gkl_read_vector(context, list, "lower", &d, GKL_NOT_NAN);
  if (d == 0 || d > MOST_FEATURES)
    gkl_fail(context, d ? GKL_TOO_LARGE : GKL_SHAPE, "lower",
             "`lower` must have an entry for each of 1 to %d features, not %zu.", MOST_FEATURES, d);
  return d;
}

gkl_region gkl_read_region(gkl_context *context, const gkl_value *list, const gkl_value *features) {
  size_t d = gkl_count_features(context, list);
  if (features->rows != d)
    gkl_fail(context, GKL_SHAPE, "features", "`features` must have length %zu.", d);
  const double *lower = gkl_read_vector(context, list, "lower", &d, GKL_NOT_NAN);
  const double *upper = gkl_read_vector(context, list, "upper", &d, GKL_NOT_NAN);
  if (!gkl_get(list, "prior"))
    gkl_fail(context, GKL_ARGUMENT, "prior",
             "`prior` is required, because it decides the answer. Use prior_flat() for a uniform "
             "prior on the box, or prior_normal().");
  const gkl_prior prior = gkl_read_matched_prior(context, list, "prior", features);
  const gkl_region region = gkl_new_region(context, &prior, d, lower, upper);
  if (gkl_get(list, "prior_cut")) {
    const double *cut =
        gkl_read_matrix(context, list, "prior_cut", GKL_CUT_LENGTH, d, GKL_FINITE)->real;
    for (size_t j = 0; j < d; j++) region.axis[j].cut = cut + j * GKL_CUT_LENGTH;
  }
  return region;
}
