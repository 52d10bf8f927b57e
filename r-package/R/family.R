# Families and responses as R users give them, and as the core reads them.

family_negbin <- function() new_family("negbin", "log")

family_beta <- function() new_family("beta", "logit")

family_betabinomial <- function() new_family("betabinomial", "logit")

family_weibull <- function() new_family("weibull", "log")

family_lognormal <- function() new_family("lognormal", "log")

family_loglogistic <- function() new_family("loglogistic", "log")

# stats::binomial() has no loglog link of its own.
family_binomial <- function(link = "logit") {
  known <- call_core("family", list(family = "binomial", link = link))
  stats::binomial(if (known$link == "loglog") loglog_link() else known$link)
}

loglog_link <- function() {
  mirror <- stats::make.link("cloglog")
  structure(class = "link-glm", list(
    linkfun = function(mu) -log(-log(mu)),
    linkinv = function(eta) 1 - mirror$linkinv(-eta),
    mu.eta = function(eta) mirror$mu.eta(-eta), valideta = mirror$valideta, name = "loglog"
  ))
}

family_student <- function(df = 4) {
  new_family("student", "identity", df = if (is.null(df)) "unknown" else df)
}

family_laplace <- function(quantile = 0.5) new_family("laplace", "identity", quantile = quantile)

family_custom <- function(log_density, linkinv = NULL) {
  if (missing(log_density) || !is_log_density(log_density)) {
    abort("type", "log_density", "`log_density` must be a function of two vectors, eta and y.")
  }
  if (!is.null(linkinv) && !is.function(linkinv)) {
    abort("type", "linkinv", "`linkinv` must be a function of one vector, eta.")
  }
  # Only the user knows the link, so none of make.link()'s functions would be true.
  family <- list(family = "custom", link = "custom", log_density = log_density)
  family$linkinv <- linkinv
  structure(family, class = c("gkl_family", "family"))
}

new_family <- function(name, link, ...) {
  inverse <- stats::make.link(link)[c("linkfun", "linkinv", "mu.eta", "valideta")]
  family <- c(list(family = name, link = link, ...), inverse)
  class(family) <- c("gkl_family", "family")
  call_core("family", list(family = core_family(family)))
  family
}

# The object for a family, from its constructor in this package or else in stats.
family_from_record <- function(record) {
  if (is.function(record$family)) {
    family <- family_custom(record$family, record[["linkinv"]])
    family$has_trials <- record[["has_trials"]]
    return(family)
  }
  known <- call_core("family", list(family = record))
  own <- get0(paste0("family_", known$name), topenv(), inherits = FALSE)
  if (!is.null(own)) {
    return(do.call(own, record[intersect(names(record), names(formals(own)))]))
  }
  makers <- getNamespaceExports("stats")
  getExportedValue("stats", makers[match(known$name, tolower(makers))])(known$link)
}

is_log_density <- function(x) {
  arguments <- if (is.function(x)) names(formals(args(x)))
  length(arguments) >= 2 || "..." %in% arguments
}

# A third argument without a default is for the trials.
takes_trials <- function(log_density) {
  third <- formals(args(log_density))[-(1:2)][1]
  !is.null(names(third)) && !names(third) %in% c("...", NA) && identical(as.character(third), "")
}

print.gkl_family <- function(x, ...) {
  check_fields(x, list(family = is.character))
  known <- call_core("family", list(family = core_family(x)))
  lines <- c(
    Family = x$family, `Link function` = if (is.null(x$log_density)) x$link,
    `Degrees of freedom` = x$df, Quantile = x$quantile, `Spread parameter (aux)` = known$aux_name,
    `Log density` = if (!is.null(x$log_density)) paste(deparse(x$log_density), collapse = "\n")
  )
  cat("\n", paste0(names(lines), ": ", lines, "\n"), "\n", sep = "")
  invisible(x)
}

# The list that gkl_read_likelihood reads, from a family object, a function that makes one, a name,
# a log density, or such a list itself.
core_family <- function(family) {
  if (is.function(family)) {
    # A maker of families has a default for every argument; a log density has none for its first.
    first <- formals(args(family))[1]
    if (length(first) == 1 && identical(as.character(first), "")) family <- from_function(family)
    if (is.function(family)) family <- family()
  }
  if (!inherits(family, "family")) {
    return(if (is.list(family)) family else list(family = family))
  }
  if (is.function(family[["log_density"]])) {
    record <- list(family = family[["log_density"]])
    # A family saved by the first release holds an identity that its user never gave.
    if (identical(family[["link"]], "custom")) record$linkinv <- family[["linkinv"]]
    if (takes_trials(record$family)) record$takes_trials <- TRUE
    if (isTRUE(family[["has_trials"]])) record$has_trials <- TRUE
    return(record)
  }
  record <- unclass(family)[match(c("family", "link", "df", "quantile"), names(family), 0)]
  if (is.character(record$family) && isTRUE(startsWith(record$family, "Negative Binomial("))) {
    # MASS::negative.binomial() fixes the size.
    record$family <- "negbin"
    record$aux <- environment(family$variance)$.Theta
  }
  record
}

# The record that a fit keeps, whose functions no longer depend on the workspace.
fitted_family <- function(family) {
  record <- core_family(family)
  if (is.function(record[["family"]])) portable(record) else record
}

is_binomial_family <- function(family) {
  call_core("family", list(family = core_family(family)))$has_trials
}

from_function <- function(family) {
  if (!is_log_density(family) || identical(names(formals(family))[1], "theta")) {
    abort("type", "family", paste(
      "`family` is a function that needs an argument. Call it, as in Gamma(\"log\"), or give a",
      "log density of eta and y to family_custom()."
    ))
  }
  family_custom(family)
}

# The `y` that gkl_read_response reads. Two binomial columns become successes and trials.
core_response <- function(y, family) {
  if (is.null(attributes(y))) {
    return(y)
  }
  if (inherits(y, "Surv")) {
    return(censored_response(y))
  }
  if (is.data.frame(y)) y <- if (ncol(y) == 1) y[[1]] else core_matrix(y, "y")
  y <- plain_values(y)
  if (!is.factor(y) && !(is.matrix(y) && ncol(y) == 2)) {
    return(y)
  }
  binomial <- is_binomial_family(family)
  if (is.factor(y)) {
    if (!binomial) abort("type", "y", "`y` is a factor, which only the binomial family takes.")
    if (nlevels(y) == 1) {
      abort("domain", "y", paste0(
        "The response has the one level \"", levels(y), "\", which may be failure or success. ",
        "Give the factor both levels, failure first."
      ))
    }
    return(as.integer(y) != 1L)
  }
  has_trials <- binomial || is.function(core_family(family)[["family"]])
  is_counts <- has_trials && (is.numeric(y) || is.logical(y))
  if (is_counts) cbind(y[, 1], y[, 1] + as.double(y[, 2])) else y
}

# The ends of each row of a survival::Surv object. An interval's status is 0 for right-censored, 1
# for observed, 2 for left-censored and 3 for between its two times.
censored_response <- function(y) {
  type <- attr(y, "type")
  columns <- c(right = 2, left = 2, counting = 3, interval = 3)
  if (!is.character(type) || length(type) != 1 || !isTRUE(columns[type] == ncol(y))) {
    abort("unsupported", "y", paste(
      "`y` must be a Surv object with one kind of event. For competing risks, fit each cause with",
      "the others censored."
    ))
  }
  y <- unname(unclass(y))
  if (anyNA(y)) {
    row <- which(rowSums(is.na(y)) > 0)[1]
    abort("domain", "y", paste0("`y` must not be missing, but row ", row, " is."))
  }
  switch(type,
    right = list(time = y[, 1], event = y[, 2]),
    counting = list(time = y[, 2], event = y[, 3], entry = y[, 1]),
    left = list(lower = ifelse(y[, 2] == 1, y[, 1], -Inf), upper = y[, 1]),
    interval = list(
      lower = ifelse(y[, 3] == 2, -Inf, y[, 1]),
      upper = ifelse(y[, 3] == 0, Inf, ifelse(y[, 3] == 3, y[, 2], y[, 1]))
    )
  )
}
