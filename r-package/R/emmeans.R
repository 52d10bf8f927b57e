# Methods for emmeans, which are registered when it is loaded.
# nolint start: object_name_linter.

# The rows come from the fit, never from the workspace, and count by their weights.
recover_data.gkl_glm <- function(object, data = NULL, params = NULL, ...) {
  check_fields(check_fit(object), list(model = Negate(anyNA)), "object")
  terms <- grid_terms(object)
  variables <- fitted_variables(object)
  variables <- variables[names(variables) %in% all.vars(terms)]
  frame <- object[["model"]]
  is_own <- is.null(data)
  if (is_own) data <- structure(variables, row.names = seq_len(nrow(frame)), class = "data.frame")
  # emmeans would take Surv() for a transformation of the response.
  model <- formula(object[["terms"]])
  if (inherits(frame[[1]], "Surv")) model[[2]] <- quote(response)
  rows <- emmeans::recover_data(
    call("gkl_glm", formula = model), terms, NULL,
    data = data, params = c(params, setdiff(spelt_names(terms[[2]]), names(variables))),
    frame = frame, ...
  )
  if (is_own && is.data.frame(rows) && nrow(rows) == nrow(frame)) {
    rows[["(weights)"]] <- row_shares(object)
  }
  rows
}

# The population-level terms, and the variables of any smooths. Group effects are held at 0.
grid_terms <- function(object) {
  terms <- stats::delete.response(object[["terms"]])
  labels <- design_labels(list(smooths = object[["parts"]][["smooths"]]))
  if (length(labels) == 0) return(terms)
  is_plain <- vapply(fitted_codes(object)[labels], is.name, NA)
  codes <- c(lapply(labels[is_plain], as.name), lapply(labels[!is_plain], str2lang))
  right <- Reduce(function(left, code) call("+", left, code), codes, terms[[2]])
  stats::terms(stats::as.formula(call("~", right), environment(terms)))
}

# emmeans takes `settings$knots` for one name.
spelt_names <- function(code) {
  if (call_name(code) %in% c("$", "[[")) {
    return(deparse1(code))
  }
  if (is.call(code)) unlist(lapply(as.list(code)[-1], spelt_names)) else all.vars(code)
}

emm_basis.gkl_glm <- function(object, trms, xlev, grid, ...) {
  basis <- if (length(object[["parts"]][["smooths"]]) > 0) {
    smooth_basis(object, grid, ...)
  } else {
    frame <- stats::model.frame(trms, grid, na.action = na.pass, xlev = xlev)
    linear_basis(object, stats::model.matrix(trms, frame, object[["contrasts"]]), ...)
  }
  unseen <- unseen_directions(object)
  if (!anyNA(unseen)) unseen <- rbind(unseen, matrix(0, ncol(basis$X) - nrow(unseen), ncol(unseen)))
  c(basis, list(
    nbasis = unseen, dffun = function(k, dfargs) Inf, dfargs = list(),
    misc = link_labels(family(object))
  ))
}

# The predictor of the mean. That of an ordinal model is its latent scale, about the mean threshold.
linear_basis <- function(object, x, ...) {
  cov <- emmeans::.my.vcov(object, ...)
  if (nrow(cov) != length(coef(object))) {
    abort("shape", "vcov.", "`vcov.` must have a row and a column for each coefficient.")
  }
  family <- object[["likelihood"]][["family"]]
  if (identical(family, "multinomial")) {
    abort("unsupported", "object", paste(
      "A multinomial fit has no single linear predictor to average. Use predict(), ggeffects or",
      "marginaleffects."
    ))
  }
  map <- diag(1, ncol(x), nrow(cov))
  if (identical(family, "ordinal")) {
    cuts <- length(object[["predictors"]][["categories"]]) - 1
    map <- cbind(matrix(0, ncol(x), cuts), diag(ncol(x))[, -1, drop = FALSE])
    map[1, seq_len(cuts)] <- -1 / cuts
  }
  list(X = x, bhat = drop(map %*% coef(object)), V = map %*% cov %*% t(map))
}

smooth_basis <- function(object, grid, vcov. = NULL, ...) {
  if (!is.null(vcov.) || !is.null(object[["predictors"]])) {
    abort("unsupported", "object", paste(
      "With smooths, emmeans needs a fit with one linear predictor, and takes no `vcov.`. Use",
      "predict(), ggeffects or marginaleffects."
    ))
  }
  rows <- rows_for(object, grid, list(offset = 0), re.form = NA)$arguments
  found <- call_core("smooth_basis", rows)
  list(X = cbind(as.matrix(rows$newdata), found$x), bhat = found$mean, V = found$cov)
}

# Along these only the prior speaks, so a mean that involves them is not estimable.
unseen_directions <- function(object) {
  x <- model.matrix(object)
  counts <- row_shares(object) > 0
  if (!all(counts)) x <- x[counts, , drop = FALSE]
  if (isS4(x)) x <- as.matrix(Matrix::crossprod(x))
  estimability::nonest.basis(qr(x, tol = 1e-11))
}

link_labels <- function(family) {
  if (family$family == "ordinal") {
    return(list(initMesg = "Results are on the latent scale"))
  }
  if (family$family != "custom") {
    return(emmeans::.std.link.labels(family, list()))
  }
  inverse <- family[["linkinv"]]
  if (is.null(inverse)) {
    return(list(initMesg = "The family has no `linkinv`, so results are on the link scale"))
  }
  slope <- function(eta) {
    step <- 1e-5 * pmax(abs(eta), 1)
    (inverse(eta + step) - inverse(eta - step)) / (2 * step)
  }
  list(tran = list(linkinv = inverse, mu.eta = slope, name = "custom"), inv.lbl = "response")
}
# nolint end
