# Ten times the rows may take twelve times as long.

scaling_model <- function(rows) {
  data <- data.frame(matrix(rnorm(rows * 7), rows))
  data$y <- rbinom(rows, 1, plogis(data$X1))
  list(data = data, fit = gkl_glm(y ~ ., binomial, data))
}

linear_in_rows <- alist(
  gkl_glm = gkl_glm(y ~ ., binomial, data),
  predict = predict(fit, data, "response", interval = "credible"),
  gkl_loo = gkl_loo(fit),
  gkl_check = gkl_check(fit),
  gkl_draws = gkl_draws(fit, 100, "observation")
)
for (name in names(linear_in_rows)) {
  rows <- if (name %in% c("gkl_check", "gkl_draws")) 3e4 else 3e5
  eval(bquote(bench("scaling", .(name), .(sprintf("3e%d x 8", floor(log10(rows)))),
    setup = {
      whole <- scaling_model(.(rows))
      tenth <- scaling_model(.(rows / 10))
    },
    ours = with(whole, .(linear_in_rows[[name]])),
    peers = alist(`a tenth of the rows` = with(tenth, .(linear_in_rows[[name]]))),
    target = 1 / 12
  )))
}
