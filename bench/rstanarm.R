# Rscript bench/rstanarm.R: logistic regression on Pima through the formula interface, under the
# default priors that gausskl and rstanarm share. Errors are against a long run of Stan's sampler.
library(gausskl)

pima <- rbind(MASS::Pima.tr, MASS::Pima.te)
model <- type ~ .
stan <- function(...) as.matrix(rstanarm::stan_glm(model, binomial(), pima, refresh = 0, ...))
from_draws <- function(draws) cbind(colMeans(draws), apply(draws, 2, sd))
seconds <- function(code) system.time(code)[["elapsed"]]
quietly <- function(code) suppressMessages(suppressWarnings(code))

reference <- stan(chains = 1, warmup = 1000, iter = 101000, seed = 1)
exact <- from_draws(reference)
noise <- max(apply(reference, 2, posterior::mcse_mean) / exact[, 2])

# Each tool gives means and sds. Those that draw random numbers run under five seeds.
tools <- list(
  gkl_glm = function(seed) with(gkl_glm(model, binomial(), pima), cbind(mean, sd)),
  glm = function(seed) coef(summary(glm(model, binomial(), pima)))[, 1:2],
  `stan_glm, sampling` = function(seed) from_draws(stan(seed = seed)),
  `stan_glm, meanfield` = function(seed) from_draws(stan(algorithm = "meanfield", seed = seed)),
  `stan_glm, fullrank` = function(seed) from_draws(stan(algorithm = "fullrank", seed = seed))
)

rows <- t(vapply(names(tools), function(name) {
  repeats <- if (startsWith(name, "stan")) 1 else 200
  runs <- vapply(2:6, function(seed) {
    time <- seconds(for (k in seq_len(repeats)) found <- quietly(tools[[name]](seed)))
    c(
      ms = 1000 * time / repeats,
      mean_error_in_sds = max(abs(found[, 1] - exact[, 1]) / exact[, 2]),
      sd_relative_error = max(abs(found[, 2] / exact[, 2] - 1))
    )
  }, numeric(3))
  apply(runs, 1, median)
}, numeric(3)))

print(signif(cbind(rows, times_gkl_glm = rows[, "ms"] / rows["gkl_glm", "ms"]), 3))
cat(sprintf("Worst coefficient; median of five runs. The reference is good to %.3f sd.\n", noise))
