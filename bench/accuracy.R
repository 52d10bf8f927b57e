# Rscript bench/accuracy.R: each method against a million importance draws from the exact posterior,
# then the sweep of hard problems.
library(gausskl)
set.seed(1)

pima <- rbind(MASS::Pima.tr, MASS::Pima.te)
fits <- list(
  `Pima, logit` = gkl_glm(type ~ ., binomial(), pima),
  `quine, negative binomial` = gkl_glm(Days ~ Eth + Age, family_negbin(), MASS::quine),
  `stackloss, Student` = gkl_glm(stack.loss ~ ., family_student(), stackloss),
  `Four separated points, logit` =
    gkl_fit(cbind(1, c(-2, -1, 1, 2)), c(0, 0, 1, 1), binomial(), prior_normal(0, 2.5))
)
for (name in names(fits)) {
  exact <- gkl_check(fits[[name]], draws = 1e6)
  for (method in c("auto", "kl", "ep", "laplace")) {
    fit <- update(fits[[name]], method = method)
    cat(sprintf(
      "| %s | `%s` | %.3f | %.1f%% | %.3f |\n", name, method,
      max(abs(fit$mean - exact$mean) / exact$sd), 100 * max(abs(fit$sd / exact$sd - 1)),
      fit$log_evidence - exact$log_evidence
    ))
  }
}

source("r-package/tests/testthat/helper-sweep.R")
with(run_sweep(1:2000), print(table(log_concave, outcome)))
