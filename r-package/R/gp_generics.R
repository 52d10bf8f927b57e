# The generics of a linear model that a Gaussian process shares, and those that it cannot.

family.gkl_gp <- function(object, ...) family.gkl_fit(object)

sigma.gkl_gp <- function(object, ...) sigma.gkl_fit(object)

formula.gkl_gp <- function(x, ...) formula.gkl_fit(x)

model.frame.gkl_gp <- function(formula, ...) model.frame.gkl_fit(formula)

model.matrix.gkl_gp <- function(object, ...) model.matrix.gkl_fit(object)

with_formula <- function(fit, name) {
  if (is.null(check_fit(fit)[["terms"]])) {
    abort("unsupported", name, "A fit made from matrices has no formula. Use model.matrix().")
  }
  fit
}

simulate.gkl_gp <- function(object, nsim = 1, seed = NULL, ...) {
  refuse_dots(...)
  trials <- call_core("observed", list(fit = check_fit(object)))[["weights"]]
  with_seed(seed, {
    values <- unname(gkl_draws(object, nsim, "observation"))
    columns <- lapply(seq_len(nrow(values)), function(k) {
      stats::naresid(object[["na.action"]], like_response(values[k, ], object, trials))
    })
    labels <- names(by_own_row(object, trials))
    structure(columns,
      names = paste0("sim_", seq_along(columns)), class = "data.frame",
      row.names = if (is.null(labels)) seq_len(NROW(columns[[1]])) else make.unique(labels)
    )
  })
}

refuse_process <- function(name) {
  abort("unsupported", name, paste(
    "A Gaussian process has no coefficients. gkl_hyper() gives its kernel's parameters with",
    "intervals, and predict() and gkl_draws() its function."
  ))
}

vcov.gkl_gp <- function(object, ...) refuse_process("object")

confint.gkl_gp <- function(object, parm, level = 0.95, ...) refuse_process("object")

as.matrix.gkl_gp <- function(x, ...) refuse_process("x")

as.array.gkl_gp <- as.matrix.gkl_gp

as_draws.gkl_gp <- as.matrix.gkl_gp

log_lik.gkl_gp <- function(object, ...) {
  abort("unsupported", "object", "For the densities of a Gaussian process use gkl_loo() or waic().")
}

loo.gkl_gp <- function(x, ...) log_lik.gkl_gp(x)

posterior_interval.gkl_gp <- function(object, ...) refuse_process("object")

prior_summary.gkl_gp <- function(object, ...) {
  abort("unsupported", "object", paste(
    "The prior of a Gaussian process is its kernel. summary() gives that, and ?gkl_gp the priors",
    "of its parameters."
  ))
}
