same <- function(a, b) expect_equal(a, b, tolerance = 1e-6, ignore_attr = TRUE)

test_that("default priors agree with R, however the model is written", {
  set.seed(1)
  lake <- data.frame(y = c(LakeHuron), year = 1875:1972, decade = factor(1875:1972 %/% 10))
  long <- data.frame(x = rlnorm(2000, 0, 2.5))
  long$y <- rbinom(2000, 1, plogis(long$x - 2))
  fits <- list(
    gkl_glm(y ~ year + I(year^2), data = lake), gkl_glm(y ~ 0 + decade, data = lake),
    gkl_glm(y ~ 0 + I(year^0) + poly(year, 2), data = lake), gkl_glm(y ~ x, binomial, long),
    gkl_glm(breaks ~ wool * tension, poisson, warpbreaks)
  )
  for (fit in fits) {
    x <- model.matrix(fit)
    has_intercept <- colnames(x)[1] == "(Intercept)"
    made <- in_octave(
      "fit = gkl_glm(X, y, family, 'constant', constant); s = gkl_summary(fit); clear fit",
      X = if (has_intercept) x[, -1] else x, y = fit$data$y, family = family(fit)$family,
      constant = has_intercept
    )
    same(c(made$s$mean, made$s$sd, made$s$log_evidence), c(fit$mean, fit$sd, fit$log_evidence))
    same(unlist(made$s$legend), summary(fit)$legend)
  }
})

test_that("frequencies, known sds, named priors and inverse links agree with R", {
  fit <- gkl_glm(mpg ~ wt + hp,
    data = mtcars, se = drat, frequency = replace(gear, 1, NA),
    prior = prior_normal(c(hp = 0, wt = -3), c(0.1, 1))
  )
  logit <- family_custom(function(eta, y) y * eta - log1p(exp(eta)), plogis)
  made <- in_octave(
    "prior = prior_normal([0 -3], [0.1 1], 'names', {'hp', 'wt'});
    fit = gkl_glm(X, y, 'names', {'wt', 'hp'}, 'SE', se', 'frequency', n, 'prior', prior);
    m = fit.mean; [~, b] = gkl_predict(fit, X, 'interval', 'prediction', 'weights', se.^-2);
    f = @(eta, y) y .* eta - log1p(exp(eta));
    p = gkl_predict(gkl_glm(X(:, 1), am, f, 'linkinv', @(eta) 1 ./ (1 + exp(-eta)))); clear f fit",
    X = cbind(mtcars$wt, mtcars$hp), y = mtcars$mpg, se = mtcars$drat, am = mtcars$am,
    n = replace(mtcars$gear, 1, NA)
  )
  same(made$m, fit$mean)
  same(made$b, predict(fit, mtcars, interval = "prediction", weights = mtcars$drat^-2)[, -1])
  same(made$p, fitted(gkl_glm(am ~ wt, logit, mtcars)))
})
