# Ten-fold errors of probit EP with a learned squared-exponential kernel, beside those of Kuss and
# Rasmussen (JMLR 2005). Run: Rscript bench/gp_classification.R [repeats]. Needs mlbench.
library(gausskl)
repeats <- as.integer(c(commandArgs(trailingOnly = TRUE), 3)[1])
published <- c(Ionosphere = 7.99, Sonar = 13.85)

ten_fold_error <- function(x, y) {
  fold <- sample(rep_len(1:10, length(y)))
  wrong <- vapply(1:10, function(k) {
    train <- fold != k
    fit <- gkl_gp(x[train, ], y[train], binomial("probit"), kernel_se(), mean = 0, method = "ep")
    sum((predict(fit, x[!train, ]) > 0) != y[!train])
  }, 0)
  100 * sum(wrong) / length(y)
}

set.seed(1)
results <- do.call(rbind, lapply(names(published), function(name) {
  data <- get(data(list = name, package = "mlbench", envir = environment()))
  x <- data.matrix(data[names(data) != "Class"])
  x <- scale(x[, apply(x, 2, sd) > 0])
  y <- data$Class == levels(data$Class)[1]
  seconds <- system.time(errors <- replicate(repeats, ten_fold_error(x, y)))[["elapsed"]]
  data.frame(
    data = name, error = mean(errors), published = published[[name]],
    standard_error = sqrt(published[[name]] * (100 - published[[name]]) / length(y)),
    seconds_per_fit = seconds / (10 * repeats)
  )
}))
print(results, digits = 3, row.names = FALSE)
stopifnot(abs(results$error - results$published) < 2 * results$standard_error)
