# Student-t against Gaussian noise on Boston housing, over ten folds of held-out rows.
# Run: Rscript bench/gp_robust.R. Needs MASS.
library(gausskl)
x <- scale(MASS::Boston[names(MASS::Boston) != "medv"])
y <- MASS::Boston$medv
set.seed(1)
fold <- sample(rep_len(1:10, length(y)))

# The log density of each held-out response, by quadrature over the function's posterior there.
held_out <- function(family, density) {
  scores <- matrix(NA, length(y), 2, dimnames = list(NULL, c("log_density", "absolute_error")))
  z <- seq(-8, 8, by = 0.01)
  for (k in 1:10) {
    test <- fold == k
    fit <- gkl_gp(x[!test, ], y[!test], family, kernel_se(ard = TRUE), method = "kl")
    f <- predict(fit, x[test, ], se.fit = TRUE)
    residuals <- (y[test] - f$fit - outer(f$se.fit, z)) / fit$aux
    scores[test, ] <- cbind(
      log(density(residuals) %*% dnorm(z) * 0.01 / fit$aux), abs(y[test] - f$fit)
    )
  }
  scores
}

normal <- held_out(gaussian(), dnorm)
student <- held_out(family_student(4), function(r) dt(r, 4))
gain <- student - normal
print(round(rbind(
  gaussian = colMeans(normal), student = colMeans(student), difference = colMeans(gain),
  standard_error = apply(gain, 2, sd) / sqrt(length(y))
), 3))
stopifnot(mean(gain[, "log_density"]) > 0)
