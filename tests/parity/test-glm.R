test_that("gkl_glm and what reads it agree with R, for every family", {
  cases <- list(
    list(mpg ~ wt + hp, gaussian(), "'normal'"),
    list(am ~ wt, binomial("probit"), "'binomial', 'link', 'probit'"),
    list(carb ~ wt + factor(cyl), poisson(), "'poisson'"),
    list(hp ~ wt, family_negbin(), "'negbin'"),
    list(mpg ~ log(wt), Gamma("log"), "'gamma', 'link', 'log'"),
    list(mpg ~ wt, family_student(3), "'student', 'df', 3"),
    list(mpg ~ wt, family_laplace(0.7), "'laplace', 'quantile', 0.7")
  )
  for (case in cases) {
    fit <- gkl_glm(case[[1]], case[[2]], mtcars, weights = gear, offset = drat / 10)
    made <- in_octave(paste0(
      "new = {", if (fit$has_weights) "'weights', w", "};",
      "fit = gkl_glm(X, y, ", case[[3]], ", 'weights', w, 'offset', o);
      s = gkl_summary(fit); table = [s.mean s.sd s.lower s.upper s.p_sign]; C = gkl_vcov(fit);
      [p, b, se] = gkl_predict(fit, X, 'offset', o, 'interval', 'prediction', new{:});
      p = [p b se];
      l = gkl_loo(fit); r = gkl_residuals(fit); evidence = fit.log_evidence; clear fit"
    ), X = model.matrix(fit)[, -1], y = fit$data$y, w = mtcars$gear, o = mtcars$drat / 10)
    same <- function(a, b) expect_equal(a, b, tolerance = 1e-6, ignore_attr = TRUE)
    same(made$table, coef(summary(fit)))
    same(unlist(made$s$notes)[1], summary(fit)$notes[1])
    same(made$C, vcov(fit))
    same(made$p, do.call(cbind, predict(fit, mtcars, se.fit = TRUE, interval = "prediction")))
    same(made$l$pointwise, gkl_loo(fit)$pointwise)
    same(made$r, residuals(fit))
    same(made$evidence, fit$log_evidence)
  }
})

test_that("successes with trials, and comparisons, agree with R", {
  small <- gkl_glm(cbind(carb, gear) ~ wt, binomial, mtcars)
  large <- update(small, . ~ . + hp)
  made <- in_octave(
    "c = gkl_compare(gkl_glm(X(:, 1), y, 'binomial'), gkl_glm(X, y, 'binomial'));",
    X = cbind(mtcars$wt, mtcars$hp), y = cbind(mtcars$carb, mtcars$carb + mtcars$gear)
  )
  table <- gkl_compare(small, large)
  expect_equal(made$c[names(table)], as.list(table)[names(table)], tolerance = 1e-6)
})
