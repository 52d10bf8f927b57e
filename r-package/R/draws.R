# Random draws from a fit.

gkl_draws <- function(fit, ...) UseMethod("gkl_draws")

gkl_draws.default <- function(fit, ...) refuse_other_object()

gkl_draws.gkl_fit <- function(fit, n = 4000, type = NULL, newdata = NULL, offset = NULL,
                              trials = NULL, y = NULL, weights = NULL,
                              re.form = NULL, # nolint: object_name_linter.
                              allow.new.levels = FALSE, # nolint: object_name_linter.
                              effects = FALSE, prior = FALSE, ...) {
  refuse_dots(...)
  if (is.null(type)) type <- if (is.null(newdata)) "coefficients" else "response"
  is_type <- function(name) is.character(type) && identical(tolower(type), name)
  given <- list(offset = offset, trials = trials, weights = weights, y = y)
  rows <- rows_for(fit, newdata, given, needs_of(type), na.pass, re.form, allow.new.levels)
  request <- list(n = n, type = type, effects = effects, prior = prior)
  draws <- call_core("draws", c(rows$arguments, request))
  if (is_type("coefficients")) return(named_draws(fit, draws))
  if (!is.null(draws[["columns"]])) return(category_draws(draws, rows$names))
  colnames(draws$values) <- rows$names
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

simulate.gkl_fit <- function(object, nsim = 1, seed = NULL, newdata = NULL,
                             re.form = NULL, allow.new.levels = FALSE, # nolint: object_name_linter.
                             ...) {
  refuse_dots(...)
  groups <- chosen_groups(check_fit(object), re.form)
  is_redrawn <- !is.null(re.form) && length(groups) > 0
  if (!is.null(newdata)) {
    refuse_absent_groups(object, new_table(newdata), groups, "It tells which rows share an effect.")
  }
  # A group that is drawn anew need not be one that the fit has seen.
  allow_new <- is_flag(allow.new.levels, "allow.new.levels") ||
    is_redrawn && length(wanted_groups(groups)) == 0
  rows <- rows_for(object, newdata, list(), "noise", allow.new.levels = allow_new)
  request <- c(rows$arguments, list(n = nsim, type = "observation"))
  if (is_redrawn) {
    if (is.null(newdata)) request$groups <- own_groups(object, chosen_groups(object, NULL))
    request$groups <- redrawn_groups(request$groups, groups)
  }
  trials <- if (is.null(request[["trials"]])) 1 else request[["trials"]]
  if (is.null(newdata) && is_binomial(object)) {
    trials <- call_core("observed", list(fit = object))[["weights"]]
  }
  with_seed(seed, {
    counts <- call_core("draws", request)$values
    columns <- lapply(seq_len(nrow(counts)), function(k) {
      stats::naresid(rows$omitted, like_response(counts[k, ], object, trials))
    })
    labels <- names(stats::naresid(rows$omitted, stats::setNames(nm = rows$names)))
    structure(columns,
      names = paste0("sim_", seq_along(columns)), class = "data.frame",
      row.names = if (is.null(labels)) seq_len(NROW(columns[[1]])) else make.unique(labels)
    )
  })
}

# Simulated successes, in the form that the binomial response was given in.
like_response <- function(values, object, trials) {
  if (!is.null(categories_of(object))) return(as_categories(object, values))
  if (!is_binomial(object)) {
    return(values)
  }
  given <- object[["model"]][[1]]
  if (is.factor(given)) {
    return(factor(levels(given)[1 + values], levels(given)))
  }
  if (NCOL(object[["data"]][["y"]]) == 2) {
    return(matrix(c(values, trials - values), ncol = 2, dimnames = list(NULL, colnames(given))))
  }
  values / pmax(trials, 1)
}
