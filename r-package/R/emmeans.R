# Methods for emmeans, which are registered when it is loaded.
# nolint start: object_name_linter.

# The rows come from the fit, never from the workspace, and count by their weights.
recover_data.gkl_glm <- function(object, data = NULL, params = NULL, ...) {
  check_fields(check_fit(object), list(model = Negate(anyNA)), "object")
  terms <- stats::delete.response(object[["terms"]])
  variables <- fitted_variables(object)
  frame <- object[["model"]]
  is_own <- is.null(data)
  if (is_own) data <- structure(variables, row.names = seq_len(nrow(frame)), class = "data.frame")
  rows <- emmeans::recover_data(
    call("gkl_glm", formula = formula(object)), terms, NULL,
    data = data, params = c(params, setdiff(spelt_names(terms[[2]]), names(variables))),
    frame = frame, ...
  )
  if (is_own && is.data.frame(rows) && nrow(rows) == nrow(frame)) {
    rows[["(weights)"]] <- row_shares(object)
  }
  rows
}

# emmeans takes `settings$knots` for one name.
spelt_names <- function(code) {
  if (call_name(code) %in% c("$", "[[")) {
    return(deparse1(code))
  }
  if (is.call(code)) unlist(lapply(as.list(code)[-1], spelt_names)) else all.vars(code)
}

emm_basis.gkl_glm <- function(object, trms, xlev, grid, ...) {
  frame <- stats::model.frame(trms, grid, na.action = na.pass, xlev = xlev)
  mean <- unname(coef(object))
  cov <- emmeans::.my.vcov(object, ...)
  if (nrow(cov) != length(mean)) {
    abort("shape", "vcov.", "`vcov.` must have a row and a column for each coefficient.")
  }
  list(
    X = stats::model.matrix(trms, frame, object[["contrasts"]]), bhat = mean,
    nbasis = unseen_directions(object), V = cov, dffun = function(k, dfargs) Inf, dfargs = list(),
    misc = link_labels(family(object))
  )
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
