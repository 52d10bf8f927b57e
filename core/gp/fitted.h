/* A fitted Gaussian process, and what follows from it. */
#ifndef GKL_GP_FITTED_H
#define GKL_GP_FITTED_H

#include "forms/dual_system.h"
#include "gp/kernel.h"
#include "inference/control.h"
#include "model/model.h"
#include "predict/loo.h"
#include "predict/prediction.h"

/* The fit at one value of the hyperparameters. */
typedef struct {
  double weight, aux;
  const double *values;            /* of the kernel */
  const double *alpha, *curvature; /* at the points */
  const double *mean, *sd;         /* of the function there; not saved for a lone node */
} gkl_gp_node;

typedef struct {
  gkl_block data;
  const double *mean, *sd; /* of the function at the data's rows */
  gkl_kernel *kernel;
  gkl_points points;
  double prior_mean, ep_power;
  size_t count;
  const gkl_gp_node *nodes;
  gkl_method method;
} gkl_gp;

/* New rows, or the fit's own. Missing inputs are 0. */
typedef struct {
  size_t count;
  const double *x;
  double *base; /* the constant mean and the offset; NaN for a row with a missing value */
  bool are_own;
} gkl_gp_rows;
gkl_gp_rows gkl_gp_rows_of(gkl_context *context, const gkl_gp *gp, const gkl_block *block,
                           bool are_own);

/* Gives the kernel the values of a node. */
void gkl_gp_move(const gkl_gp *gp, const gkl_gp_node *node);
/* A fit holds nothing of the size of K, so variances start by factoring it again, after a move. */
gkl_dual_system gkl_gp_system(gkl_context *context, const gkl_gp *gp, const gkl_gp_node *node);
/* For the fit's own rows. */
gkl_marginals gkl_gp_marginals(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows);
void gkl_gp_loo(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows,
                const gkl_loo *loo);

void gkl_gp_predict(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows,
                    const gkl_prediction *prediction);
/* Joint draws, with a row of `result` for each. `weights` are trials or precisions, or NULL. */
void gkl_gp_draw(gkl_context *context, const gkl_gp *gp, const gkl_gp_rows *rows,
                 gkl_predicted type, const double *weights, size_t draws, double *result);

#endif
