#include "request/fit.h"

gkl_fit_request gkl_read_fit_request(gkl_context *context, const gkl_value *arguments,
                                     const gkl_block *blocks, size_t count,
                                     const gkl_value *names) {
  return (gkl_fit_request){blocks, count,
                           .prior_spread = gkl_read_hyperprior(context, arguments, "prior_spread"),
                           .settings = gkl_read_settings(context, arguments), .names = names->text};
}
