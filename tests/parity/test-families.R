test_that("both hosts give each family the same expected log-likelihood", {
  y <- c(1, 4, 2, 7)
  m <- c(-1, 0.5, 2, 3)
  s <- c(0, 0.1, 1, 8)
  same <- function(in_r, arguments) {
    code <- sprintf("[value, d_mean, d_sd] = expected_loglik(%s);", arguments)
    other <- in_octave(code, y = y, m = m, s = s)
    expect_equal(other[names(in_r)], as.list(in_r), tolerance = 1e-13, label = arguments)
  }
  both <- function(family, aux, words) {
    same(expected_loglik(y, m, s, family, aux), paste("y, m, s,", words))
  }
  both(gaussian(), 2, "'normal', 'aux', 2")
  both(poisson(), NULL, "'poisson'")
  both(family_negbin(), 3, "'negbin', 'aux', 3")
  both(Gamma("log"), 3, "'gamma', 'link', 'log', 'aux', 3")
  both(family_student(2), 3, "'student', 'df', 2, 'aux', 3")
  both(family_laplace(0.9), 3, "'laplace', 'quantile', 0.9, 'aux', 3")
  both(function(eta, y) -abs(y - eta), NULL, "@(eta, y) -abs(y - eta)")
  same(expected_loglik(y / 8, m, s, family_beta(), 3), "y / 8, m, s, 'beta', 'aux', 3")
  for (link in c("logit", "probit", "cloglog")) {
    same(
      expected_loglik(cbind(y, 3), m, s, binomial(link)),
      sprintf("[y, y + 3], m, s, 'binomial', 'link', '%s'", link)
    )
  }
})
