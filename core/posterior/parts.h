/* The marginals of a sampled posterior, as mixtures of normals. Each node is cut into parts along
 * its sample, so that whatever reads a mixture of nodes can read these. */
#ifndef GKL_POSTERIOR_PARTS_H
#define GKL_POSTERIOR_PARTS_H

#include "posterior/marginals.h"

/* The columns of all the nodes' `directions`, side by side. */
double *gkl_all_directions(gkl_context *context, const gkl_posterior *posterior, size_t *columns);

/* `nodes` has the mean and variance of each row under each node, and `loadings` has each row's
 * product with gkl_all_directions. The moments of the response are found only if asked for. */
gkl_marginals gkl_cut_into_parts(gkl_context *context, const gkl_posterior *posterior,
                                 const gkl_marginals *nodes, const double *loadings,
                                 bool with_response);

#endif
