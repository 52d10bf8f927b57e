# Methods for marginaleffects, ggeffects and ggplot2.
# nolint start: object_name_linter.

# NAMESPACE can register a method only if every version of its package has the generic.
hooked_methods <- list(
  ggplot2 = "predictdf", ggeffects = "get_predictions",
  marginaleffects = c("get_coef", "set_coef", "get_predict", "sanitize_model_specific")
)

register_hooked_methods <- function(package, ...) {
  home <- asNamespace(package)
  for (generic in intersect(hooked_methods[[package]], names(home))) {
    for (class in c("gkl_glm", "gkl_gp")) {
      method <- get0(paste0(generic, ".", class), topenv(), inherits = FALSE)
      if (!is.null(method)) registerS3method(generic, class, method, home)
    }
  }
  if (package == "marginaleffects") {
    known <- getOption("marginaleffects_model_classes")
    options(marginaleffects_model_classes = union(known, "gkl_glm"))
  }
}

hook_packages <- function() {
  for (package in names(hooked_methods)) {
    setHook(packageEvent(package, "onLoad"), register_hooked_methods)
    if (isNamespaceLoaded(package)) register_hooked_methods(package)
  }
}

# ---- ggplot2 ----

predictdf.gkl_glm <- function(model, xseq, se, level) {
  table <- prediction_table(model, data.frame(x = xseq), "response", level = level, re_form = NA)
  if (!is.null(table[["column"]])) {
    abort("unsupported", "family", "A smooth is one curve, but this family has one a category.")
  }
  curve <- data.frame(
    x = xseq, y = table$fit, ymin = table$lower, ymax = table$upper, se = table$se
  )
  if (se) curve else curve[1:2]
}

predictdf.gkl_gp <- predictdf.gkl_glm

# ---- ggeffects ----

get_predictions.gkl_glm <- function(model, data_grid = NULL, terms = NULL, ci_level = 0.95,
                                    type = NULL, vcov = NULL, condition = NULL,
                                    interval = "confidence", bias_correction = FALSE,
                                    link_inverse = NULL, ...) {
  if (!is.null(vcov)) {
    abort("unsupported", "vcov", "For a sandwich covariance use ggemmeans(), or marginaleffects.")
  }
  types <- c(
    fixed = "response", random = "response", zero_inflated = "response", zi_prob = "zero",
    zero_inflated_random = "response"
  )
  type <- pick_option(c(type, "fixed")[1], names(types), "type")
  # For ggeffects, "fixed" leaves out the zeros of a zero-inflated model.
  has_zeros <- !is.null(model[["parts"]][["predictors"]][["zi"]])
  if (has_zeros) types[c("fixed", "random")] <- "conditional"
  asked <- c(sub(" *\\[.*", "", terms), names(condition))
  has_level <- !is.null(ci_level) && !is.na(ci_level)
  is_corrected <- isTRUE(bias_correction)
  if (is_corrected && (has_predictors(model) || identical(interval, "prediction"))) {
    abort("unsupported", "bias_correction", paste(
      "`bias_correction` needs a fit with one linear predictor, and no prediction interval."
    ))
  }
  table <- prediction_table(model, data_grid, if (is_corrected) "link" else types[[type]], interval,
    level = if (has_level) ci_level else 0.95, re_form = group_terms_of(model, asked)
  )
  places <- c("fit", "lower", "upper")
  if (is_corrected) table[places] <- lapply(table[places], link_inverse)
  rows <- data_grid[table$row, , drop = FALSE]
  rows$response.level <- table[["column"]]
  rows$predicted <- table$fit
  rows[c("conf.low", "conf.high")] <- if (has_level) table[c("lower", "upper")] else NA_real_
  attr(rows, "prediction.interval") <- identical(interval, "prediction")
  rows
}

get_predictions.gkl_gp <- get_predictions.gkl_glm

# ---- marginaleffects ----

# It gets draws from the posterior, unless its `vcov` asks for another covariance. It then uses the
# delta method, at the coefficients that a fit's copy holds as `plugged_in`.
sanitize_model_specific.gkl_glm <- function(model, vcov = NULL, ...) {
  if (is.null(vcov) || is.logical(vcov)) return(model)
  if (!is.null(model[["parts"]]) || !is.null(model[["predictors"]])) {
    abort("unsupported", "vcov", paste(
      "`vcov` needs a fit with one linear predictor, and no group terms or smooths. Leave it out",
      "for the posterior's own intervals."
    ))
  }
  set_coef.gkl_glm(model, coef(model))
}

get_coef.gkl_glm <- function(model, ...) {
  if (is.null(model[["plugged_in"]])) coef(model) else model$plugged_in
}

set_coef.gkl_glm <- function(model, coefs, ...) {
  model$plugged_in <- coefs
  model
}

# A contrast subtracts the draws of two calls, so every call makes the same draws.
get_predict.gkl_glm <- function(model, newdata = insight::get_data(model), type = "response",
                                ndraws = 4000, seed = 1, re.form = NULL, allow.new.levels = FALSE,
                                ...) {
  newdata <- as.data.frame(newdata)
  # ggeffects asks in the words of pscl.
  synonyms <- c(prediction = "observation", count = "conditional")
  if (isTRUE(type %in% names(synonyms))) type <- synonyms[[type]]
  rows <- rows_for(model, newdata, list(), needs_of(type), na.pass, re.form, allow.new.levels)
  rows <- rows$arguments
  ids <- if (is.null(newdata[["rowid"]])) seq_len(nrow(newdata)) else newdata$rowid
  if (!is.null(model[["plugged_in"]])) {
    eta <- as.vector(rows$newdata %*% model$plugged_in)
    if (!is.null(rows[["offset"]])) eta <- eta + rows$offset
    is_link <- pick_option(type, c("response", "link"), "type") == "link"
    estimate <- if (is_link) eta else link_part(model, "linkinv")(eta)
    return(data.frame(rowid = ids, estimate = estimate))
  }
  found <- with_seed(seed, call_core("draws", c(rows, list(n = ndraws, type = type))))
  table <- data.frame(rowid = ids, estimate = apply(found$values, 2, stats::median))
  columns <- found[["columns"]]
  if (!is.null(columns)) table$group <- factor(rep(columns, each = length(ids)), columns)
  structure(table, posterior_draws = t(found$values))
}
# nolint end
