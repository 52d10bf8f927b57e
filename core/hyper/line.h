/* The integral along a line through the mode, on which one hyperparameter, t, sets the others. */
#ifndef GKL_HYPER_LINE_H
#define GKL_HYPER_LINE_H

#include "model/hyperparameter.h"

/* Of theta. A posterior wider than this has an exponential tail, which a wider grid would step
 * over. */
#define GKL_WIDEST_SD 1.5

typedef struct {
  double *theta;
  double log_density, weight;
  bool converged;
  void *fit; /* whatever the integrand keeps */
} gkl_node;

typedef struct {
  gkl_context *context;
  size_t count;
  const gkl_hyperparameter *hyper; /* all free */
  /* Fits the model at the node's theta, and sets its `log_density`, `converged` and `fit`. It will
   * weigh about `share` of the heaviest. With 0, it only serves a marginal, and `fit` is not read.
   */
  void (*fit)(void *data, gkl_node *node, double share);
  /* Whether the fit just made at the mode of a lone hyperparameter will serve for all its values.
   * May be NULL. */
  bool (*is_enough)(void *data, double mode, double sd);
} gkl_integrand;

enum { GKL_LINE_NODES = 64, GKL_LINE_TABLE = 129 };

typedef struct {
  const gkl_integrand *integrand;
  void *data;
  size_t axis;
  const double *origin, *direction; /* the direction is 1 on the axis */
  double mode, sd;                  /* of t: guesses, which gkl_integrate_line corrects */

  /* t is a smooth function of an evenly spaced `place`, and the nodes' densities are of that. */
  bool is_stretched, converged;
  size_t count;
  gkl_node nodes[GKL_LINE_NODES]; /* in rising t */
  double places[GKL_LINE_NODES];
  double log_mass;
  /* The table of the marginal, in rising value, and the log of the mass that it found. */
  double table_places[GKL_LINE_TABLE], values[GKL_LINE_TABLE], cdf[GKL_LINE_TABLE], table_log_mass;
} gkl_line;

/* Multiplies a rule's weights by the densities, scales them to sum to 1, and returns the log sum.
 */
double gkl_weigh_nodes(size_t count, gkl_node *nodes);
void gkl_integrate_line(gkl_line *line);
/* The t at which the value has that cdf, and the log of the normalised density of t there. */
double gkl_line_quantile(const gkl_line *line, double probability, double *log_density);

#endif
