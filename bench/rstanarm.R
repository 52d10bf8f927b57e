# Rscript bench/rstanarm.R: the default, the plain Gaussian, and Stan's NUTS at its defaults, each
# against a long run of NUTS. All have the same priors.
library(gausskl)

standard <- function(data, columns) replace(data, columns, scale(data[columns]))
pima <- standard(rbind(MASS::Pima.tr, MASS::Pima.te), 1:7)
arms <- data.frame(arm = c("a", "b"), events = c(6, 0), n = 25)
sites <- data.frame(site = gl(3, 4), y = c(2, 0, 3, 1, 0, 0, 0, 0, 0, 1, 0, 0))
apart <- data.frame(x = c(-2, -1, -0.5, 0.5, 1, 2), y = c(0, 0, 0, 1, 1, 1))
wide <- list(prior_normal(0, 5), rstanarm::normal(0, 5))
cases <- list(
  Pima = list(type ~ ., binomial(), pima, wide),
  `No events in one arm` = list(cbind(events, n - events) ~ arm, binomial(), arms, wide),
  `An empty level` = list(y ~ site, poisson(), sites, wide),
  `mtcars, nearly separated` = list(am ~ wt + hp, binomial(), standard(mtcars, c(4, 6)), wide),
  `Separated, Student prior` = list(
    y ~ x, binomial(), apart, list(prior_student(7, 0, 2.5), rstanarm::student_t(7, 0, 2.5))
  ),
  `mtcars, lasso` = list(
    mpg ~ ., gaussian(), standard(mtcars, 1:11),
    list(prior_laplace(0, 0.1), rstanarm::laplace(0, 0.1))
  )
)

ours <- function(case, method) {
  gkl_glm(case[[1]], case[[2]], case[[3]],
    prior = case[[4]][[1]], prior_intercept = wide[[1]], method = method,
    prior_spread = if (case[[2]]$family == "gaussian") prior_exponential(1)
  )
}
stan <- function(case, ...) {
  suppressWarnings(rstanarm::stan_glm(case[[1]], case[[2]], case[[3]],
    prior = case[[4]][[2]], prior_intercept = wide[[2]], prior_aux = rstanarm::exponential(1),
    refresh = 0, ...
  ))
}
summarise <- function(fit) {
  if (inherits(fit, "gkl_fit")) {
    return(cbind(fit$mean, fit$sd, confint(fit)))
  }
  draws <- as.matrix(fit)[, names(coef(fit))]
  cbind(colMeans(draws), apply(draws, 2, sd), t(apply(draws, 2, quantile, c(0.025, 0.975))))
}

# Milliseconds, and the errors of the worst coefficient.
measure <- function(fitter, repeats, exact) {
  time <- system.time(for (k in seq_len(repeats)) fit <- fitter(), gcFirst = FALSE)[["elapsed"]]
  error <- abs(summarise(fit) - exact) / exact[, 2]
  c(1000 * time / repeats, max(error[, 1]), 100 * max(error[, 2]), max(error[, 3:4]))
}

set.seed(1)
for (name in names(cases)) {
  case <- cases[[name]]
  exact <- summarise(stan(case, chains = 1, warmup = 1000, iter = 101000))
  rows <- list(
    default = measure(function() ours(case, "auto"), 50, exact),
    "`kl`" = measure(function() ours(case, "kl"), 50, exact),
    NUTS = apply(replicate(3, measure(function() stan(case), 1, exact)), 1, median)
  )
  for (tool in names(rows)) {
    line <- "| %s | %s | %.1f ms | %.3f | %.1f%% | %.3f |\n"
    cat(do.call(sprintf, c(line, if (tool == "default") name else "", tool, as.list(rows[[tool]]))))
  }
}
