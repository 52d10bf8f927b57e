# Judging terms by evidence and leave-one-out, with a refit for each.

anova.gkl_fit <- function(object, ..., test = NULL) {
  refuse_test(test)
  if (...length() > 0) {
    fits <- list(object, ...)
    given <- as.list(substitute(list(object, ...)))[-1]
    labels <- vapply(given, function(code) if (is.language(code)) deparse1(code) else "", "")
    if (!is.null(names(fits))) labels <- ifelse(nzchar(names(fits)), names(fits), labels)
    return(gkl_compare(stats::setNames(fits, labels)))
  }
  labels <- term_labels(object)
  caller <- parent.frame()
  has_intercept <- attr(object[["terms"]], "intercept") == 1 && !inherits(object, "gkl_gp")
  counts <- seq_along(labels) - 1
  if (!has_intercept) counts <- counts[-1]
  fits <- lapply(counts, function(count) {
    refit_without(object, labels[seq_along(labels) > count], caller)
  })
  fits <- stats::setNames(c(fits, list(object)), c(if (has_intercept) "NULL", labels))
  term_table(fits, c(NA, seq_along(counts)), "the row above", "Terms are added in turn.")
}

drop1.gkl_fit <- function(object, scope = NULL, test = NULL, ...) {
  refuse_dots(...)
  refuse_test(test)
  labels <- term_labels(object)
  if (is.null(scope)) scope <- stats::drop.scope(stats::terms(formula(object)))
  if (inherits(scope, "formula")) {
    scope <- blaming("scope", labels(stats::terms(stats::update(formula(object), scope))))
  }
  if (!is.character(scope) || length(scope) == 0 || !all(as_written(scope) %in% labels)) {
    abort("domain", "scope", paste0(
      "`scope` must name terms of the fit: ", toString(labels, width = 200), "."
    ))
  }
  scope <- unique(as_written(scope))
  caller <- parent.frame()
  fits <- lapply(stats::setNames(nm = scope), refit_without, object = object, caller = caller)
  term_table(
    c(list(`<none>` = object), fits), c(NA, rep(1, length(fits))), "the whole model",
    "Each row drops one term."
  )
}

anova.gkl_gp <- anova.gkl_fit
drop1.gkl_gp <- drop1.gkl_fit

# Code written for glm() names a test, and gets the table that stands in its place.
refuse_test <- function(test) {
  if (!is.null(test) && !identical(test, "none")) {
    warn("ignored", "`test` is ignored: fits are compared by evidence and leave-one-out.")
  }
}

# terms() strips the brackets of a group term.
as_written <- function(labels) {
  is_group <- vapply(labels, function(label) {
    call_name(tryCatch(str2lang(label), error = function(error) NULL)) %in% c("|", "||")
  }, NA)
  replace(labels, is_group, paste0("(", labels[is_group], ")"))
}

term_labels <- function(object) {
  if (is.null(check_fit(object)[["terms"]])) {
    abort("unsupported", "object", paste(
      "`object` has no formula, and so no terms to drop. Fit each model, and give them all to",
      "anova() or gkl_compare()."
    ))
  }
  labels <- as_written(labels(stats::terms(formula(object))))
  if (length(labels) < 1 + (inherits(object, "gkl_gp") || !attr(object$terms, "intercept"))) {
    abort("unsupported", "object", "`object` has no term that can be dropped.")
  }
  labels
}

# On the same rows, though the dropped variables may be why others were left out.
refit_without <- function(object, labels, caller) {
  change <- Reduce(function(rest, label) call("-", rest, str2lang(label)), labels, quote(.))
  request <- as.call(list(stats::update, object, call("~", quote(.), change), evaluate = FALSE))
  call <- eval(request, caller)
  omitted <- object[["na.action"]]
  if (!is.null(omitted)) {
    call$na.action <- function(frame) {
      structure(frame[-omitted, , drop = FALSE], na.action = omitted)
    }
  }
  # The priors of group terms go with the terms that they belong to.
  kept <- as_written(labels(stats::terms(call$formula)))
  if (!any(startsWith(kept, "("))) call$prior_cor <- NULL
  if (!any(grepl("^s?[(]", kept))) call$prior_group <- NULL
  withCallingHandlers(eval(call, caller), error = function(error) {
    abort("argument", "object", paste0(
      "`object` could not be refitted without ", toString(labels, width = 100), ": ",
      conditionMessage(error)
    ))
  })
}

# Each fit beside the one that `against` names.
term_table <- function(fits, against, rival, heading) {
  arguments <- list(fits = unname(fits), names = names(fits))
  if (call_core("comparable", arguments)) arguments$loos <- lapply(unname(fits), gkl_loo)
  found <- call_core("compare_pairs", c(arguments, list(against = against, rival = rival)))
  table <- as.data.frame(found$table, row.names = make.unique(names(fits)))
  structure(table, notes = c(heading, found$notes), class = c("gkl_compare", "data.frame"))
}
