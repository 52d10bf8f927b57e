# The predictions of a model with several linear predictors along one variable, as plot_band() draws
# them. `rows` is from rows_along_variable().

band_of_predictors <- function(fit, rows, level) {
  grid <- with_mean_offsets(rows$grid, fit)
  along <- function(interval, ...) {
    request <- list(fit = fit, type = "response", interval = interval, level = level, ...)
    call_core("predict", c(grid, request))
  }
  mean <- along("credible")
  words <- paste0(format(100 * level), "% ", c("credible", "prediction"), " band")
  band <- list(fit = c(mean$fit), credible = matrix(mean$bounds, ncol = 2))
  if (!is.null(categories_of(fit))) {
    if (!is.null(rows$about[["by"]])) {
      abort("unsupported", "by", "`by` is not for categories, which each have a curve already.")
    }
    return(c(band, list(
      curves = categories_of(fit), curve = 1, by = names(fit[["model"]])[1], scale = "probability",
      legend = c("", "", words[1], "")
    )))
  }
  # Only where nothing is held at a typical value do the curves describe the data.
  offsets <- lapply(fit[["predictors"]], `[[`, "has_offset")
  shows_data <- !nzchar(rows$about$held) && !any(unlist(offsets))
  has_interval <- !isTRUE(fit[["has_weights"]])
  observed <- call_core("observed", list(fit = fit))
  c(band, list(
    y = if (shows_data) observed$y / if (is_binomial(fit)) pmax(observed$weights, 1) else 1,
    predictive = if (has_interval) along("prediction")$bounds, scale = "y",
    legend = ifelse(c(shows_data, TRUE, TRUE, has_interval), c("Data", "Posterior mean", words), "")
  ))
}

with_mean_offsets <- function(grid, fit) {
  count <- NROW(grid$newdata)
  mean_of <- function(offset) {
    if (!is.null(offset)) drop(t(colMeans(as.matrix(offset)))[rep(1, count), ])
  }
  grid$offset <- mean_of(fit[["data"]][["offset"]])
  for (part in intersect(c("zi", "disp"), names(grid))) {
    grid[[part]]$offset <- mean_of(fit[["data"]][[part]][["offset"]])
  }
  grid
}
