/* A model: p(w) = N(w | mu, Sigma) prod_n phi_n(h_n' w + offset_n)^frequency_n / Z. */
#ifndef GKL_MODEL_MODEL_H
#define GKL_MODEL_MODEL_H

#include "linalg/design.h"
#include "model/hyperparameter.h"
#include "sites/likelihood.h"

struct gkl_remote;
struct gkl_predictors;
struct gkl_penalty;

/* Sites that share a family. */
typedef struct {
  gkl_design design;
  gkl_likelihood likelihood;
  gkl_response response;
  const double *frequency, *offset; /* NULL for all 1 and for all 0 */
  size_t first_site;                /* its place among the sites of all blocks */
  bool is_prior;
  gkl_hyperparameter *spread; /* NULL if `aux` is known, or there is none */
  const gkl_design *filled;   /* the design after gkl_fill_full_columns; may be NULL */
  const double *gram;         /* X' W X, with the frequencies and precisions in W; may be NULL */
  struct gkl_remote
      *remote; /* rows that are summed elsewhere, and so are not in `design`; or NULL */
  /* NULL unless each site has several linear predictors: see model/predictors.h. */
  const struct gkl_predictors *predictors;
  const struct gkl_penalty *penalty; /* NULL unless its rows are no observations: see penalty.h */
  const char *name;                  /* for its `aux`, if another block's is unknown too; or NULL */
} gkl_block;

/* Stands for rows that this process does not hold. The forms define what it sums. */
struct gkl_pass;
struct gkl_frame;
struct gkl_sums;
typedef struct gkl_remote {
  double count; /* of the rows, by frequency */
  void (*sum)(const gkl_block *block, const struct gkl_pass *pass, const struct gkl_frame *frame,
              struct gkl_sums *sums);
  double (*constant)(const gkl_block *block);
} gkl_remote;

/* The rows as the sparse products should read them. */
static inline const gkl_design *gkl_stored_design(const gkl_block *block) {
  return block->filled ? block->filled : &block->design;
}

typedef struct gkl_model gkl_model;

/* Entries of a symmetric matrix, with row >= column. Their places never change, so some may be 0.
 */
typedef struct {
  size_t count;
  const size_t *row, *column;
  double *value;
} gkl_entries;

/* y += alpha A x, for the symmetric A that has these entries. */
static inline void gkl_apply_entries(const gkl_entries *a, double alpha, const double *x,
                                     double *y) {
  for (size_t k = 0; k < a->count; k++) {
    y[a->row[k]] += alpha * a->value[k] * x[a->column[k]];
    if (a->row[k] != a->column[k]) y[a->column[k]] += alpha * a->value[k] * x[a->row[k]];
  }
}

/* Effect k of level l is coefficient first + l * width + k. Each row of the first block is in one
 * level, and its design stores all `width` of those entries, zeros included. */
typedef struct {
  size_t first, levels, width;
} gkl_group_layout;

/* One factor of the prior: independent normals, a correlated normal, sites, a kernel or a mean. */
typedef struct gkl_prior_term {
  size_t first, end; /* its coefficients */
  /* Writes its part of what the forms read, from the values of its hyperparameters. */
  void (*assemble)(gkl_context *context, struct gkl_prior_term *term, gkl_model *model);
  void *data;
  size_t first_hyper, hyper_count; /* among the model's */
  double log_scale;                /* its share of the model's */
  bool is_assembled;
  /* It may be the factor exp(log_scale - w' precision w / 2), which only the sparse form reads. */
  gkl_entries precision;
  /* Writes the values of its hyperparameters, if one depends on several thetas; otherwise NULL. */
  void (*constrain)(const struct gkl_prior_term *term, const double *theta, double *values);
} gkl_prior_term;

struct gkl_model {
  size_t size; /* of w */
  /* The Gaussian factor that the terms assemble. It leaves out each coefficient whose sd is Inf. If
   * it is correlated, its precision is prior_root' prior_root: a lower triangle, with zero rows for
   * those coefficients.
   */
  const double *prior_mean, *prior_sd, *prior_root;
  const bool *is_flat; /* no prior at all, Gaussian or site; NULL if there is none such */
  gkl_block *blocks;   /* the data first, then the non-Gaussian priors */
  size_t block_count, site_count;
  const double *site_variances; /* as of the latest pass, if the form keeps them; or NULL */
  gkl_hyperparameter *hyper;
  size_t hyper_count;
  double log_scale; /* the Jacobian of the prior sites, which are standardised */
  gkl_prior_term *terms;
  size_t term_count;
  const gkl_group_layout *groups;
  size_t group_count;
};

/* (w - mean)' P (w - mean) under the normal priors, without the terms. `room` is as long as w. */
double gkl_prior_distance(const gkl_model *model, const double *w, double *room);
/* The values of all the hyperparameters at theta. */
void gkl_hyper_values(const gkl_model *model, const double *theta, double *values);
/* The log density of theta. */
double gkl_log_hyperpriors(const gkl_model *model, const double *theta);
/* Gives the hyperparameters these values, and assembles the terms that this changes. */
void gkl_set_hyper_values(gkl_context *context, gkl_model *model, const double *values);

/* Gives the hyperparameters their values at theta, and assembles the terms that this changes. With
 * NULL, it only assembles the new terms. */
void gkl_set_hyperparameters(gkl_context *context, gkl_model *model, const double *theta);

/* The block whose `aux` is unknown, or NULL. */
gkl_block *gkl_spread_block(const gkl_model *model);
/* The number of rows, each counted by its frequency. */
double gkl_observations(const gkl_block *block);
/* The mean of the observations' precisions; 1 if they have none. */
double gkl_mean_precision(const gkl_block *block);
/* The log of the Gaussian prior's normalising constant, with 2 pi for each coefficient left out of
 * it in place of each that is in it. */
double gkl_prior_volume(const gkl_model *model);
/* The part of the log joint density that the sites' values leave out. */
double gkl_model_constant(const gkl_model *model);
/* Whether every site is, so that the posterior is too. */
bool gkl_is_gaussian(const gkl_model *model);
bool gkl_is_log_concave(const gkl_model *model);
/* Log-concave with no kink, so that Newton's steps are safe. */
bool gkl_is_smooth(const gkl_model *model);

/* The sites (w_j - location_j) / scale_j with response 0, for j from `first` up to `end`. */
gkl_block gkl_prior_sites(gkl_context *context, gkl_likelihood likelihood, size_t size,
                          const double *location, const double *scale, size_t first, size_t end);

/* The rows from `first` of a response. */
gkl_response gkl_response_rows(gkl_response all, size_t first, size_t count);

#endif
