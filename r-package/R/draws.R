# Random draws from a fit.

gkl_draws <- function(fit, ...) UseMethod("gkl_draws")

gkl_draws.default <- function(fit, ...) refuse_other_object()

gkl_draws.gkl_fit <- function(fit, n = 4000, type = NULL, newdata = NULL, offset = NULL,
                              trials = NULL, y = NULL, weights = NULL, ...) {
  refuse_dots(...)
  if (is.null(type)) type <- if (is.null(newdata)) "coefficients" else "response"
  is_type <- function(name) is.character(type) && identical(tolower(type), name)
  given <- list(offset = offset, trials = trials, weights = weights, y = y)
  rows <- rows_for(fit, newdata, given, needs_of(type))
  draws <- call_core("draws", c(rows$arguments, list(n = n, type = type)))
  colnames(draws$values) <- if (is_type("coefficients")) fit[["names"]] else rows$names
  if (is_type("coefficients") && !is.null(fit[["prior_spread"]])) {
    draws$values <- cbind(draws$values, draws$aux)
    colnames(draws$values) <- make.unique(c(fit[["names"]], "aux"))
  }
  draws$values
}

# As ?simulate asks: a given seed is used and recorded, and the generator is then put back.
with_seed <- function(seed, code) {
  if (!exists(".Random.seed", globalenv(), inherits = FALSE)) stats::runif(1)
  state <- get(".Random.seed", globalenv())
  if (is.null(seed)) {
    return(structure(code, seed = state))
  }
  check_number(seed, "seed", -.Machine$integer.max, .Machine$integer.max)
  on.exit(assign(".Random.seed", state, globalenv())) # nolint: object_name_linter.
  set.seed(seed)
  structure(code, seed = structure(seed, kind = as.list(RNGkind())))
}

simulate.gkl_fit <- function(object, nsim = 1, seed = NULL, ...) {
  refuse_dots(...)
  with_seed(seed, {
    counts <- unname(gkl_draws(object, nsim, "observation"))
    columns <- lapply(seq_len(nrow(counts)), function(k) {
      stats::naresid(object[["na.action"]], like_response(counts[k, ], object))
    })
    rows <- own_row_names(object)
    names(rows) <- rows
    rows <- names(stats::naresid(object[["na.action"]], rows))
    structure(columns,
      names = paste0("sim_", seq_along(columns)), class = "data.frame",
      row.names = if (is.null(rows)) seq_len(NROW(columns[[1]])) else make.unique(rows)
    )
  })
}

# Simulated successes, in the form that the binomial response was given in.
like_response <- function(values, object) {
  if (!is_binomial(object)) {
    return(values)
  }
  given <- object[["model"]][[1]]
  if (is.factor(given)) {
    return(factor(levels(given)[1 + values], levels(given)))
  }
  trials <- call_core("observed", list(fit = object))[["weights"]]
  if (NCOL(object[["data"]][["y"]]) == 2) {
    return(matrix(c(values, trials - values), ncol = 2, dimnames = list(NULL, colnames(given))))
  }
  values / pmax(trials, 1)
}
