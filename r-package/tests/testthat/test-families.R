binomial_density <- function(log_p, log_q) {
  function(eta) lchoose(5, 2) + 2 * log_p(eta) + 3 * log_q(eta)
}
symmetric <- function(cdf) {
  binomial_density(function(x) cdf(x, log.p = TRUE), function(x) cdf(-x, log.p = TRUE))
}

# The response, the family, aux, and the log density from R's own functions.
cases <- list(
  gaussian = list(1, gaussian(), 2, function(eta) dnorm(1, eta, 2, log = TRUE)),
  logit = list(cbind(2, 3), binomial(), NULL, symmetric(plogis)),
  probit = list(cbind(2, 3), binomial("probit"), NULL, symmetric(pnorm)),
  cloglog = list(
    cbind(2, 3), binomial("cloglog"), NULL,
    binomial_density(function(x) log(-expm1(-exp(x))), function(x) -exp(x))
  ),
  poisson = list(3, poisson(), NULL, function(eta) dpois(3, exp(eta), log = TRUE)),
  negbin = list(3, family_negbin(), 1.5, function(eta) dnbinom(3, 1.5, mu = exp(eta), log = TRUE)),
  gamma = list(3, Gamma("log"), 1.5, function(eta) dgamma(3, 1.5, 1.5 / exp(eta), log = TRUE)),
  student = list(1, family_student(3), 0.5, function(eta) dt(2 - 2 * eta, 3, log = TRUE) + log(2)),
  laplace = list(1, family_laplace(0.3), 0.5, function(eta) {
    log(0.84) - 4 * (1 - eta) * (0.3 - (eta > 1))
  })
)

integrated <- function(density, mean, sd) {
  edges <- sort(c(-12, 0, 12, min(11, max(-11, (1 - mean) / sd))))
  moment <- function(weight) {
    integrand <- function(z) weight(z) * density(mean + sd * z) * dnorm(z)
    piece <- function(k) integrate(integrand, edges[k], edges[k + 1], rel.tol = 1e-11)$value
    sum(vapply(1:3, piece, 0))
  }
  c(moment(function(z) 1), moment(identity) / sd, moment(function(z) z^2 - 1) / sd)
}

test_that("each family, built in and as a custom one, matches integrate()", {
  for (name in names(cases)) {
    case <- cases[[name]]
    custom <- family_custom(function(eta, y) case[[4]](eta))
    for (mean in c(-2, 0.7)) {
      for (sd in c(0.02, 0.2, 0.8, 3)) {
        wanted <- integrated(case[[4]], mean, sd)
        off <- function(found) max(abs(unlist(found) - wanted) / (1 + abs(wanted)))
        expect_lt(off(expected_loglik(case[[1]], mean, sd, case[[2]], case[[3]])), 1e-9, name)
        expect_lt(off(expected_loglik(0, mean, sd, custom)), 1e-7, name)
      }
    }
  }
})

test_that("with sd = 0 the value is the log density, even at huge counts and sizes", {
  value <- function(...) expected_loglik(..., sd = 0)$value
  y <- c(0, 1, 9, 10, 11, 5000, 3e6, 1e12)
  eta <- log(y + 1)
  expect_equal(value(y, eta, poisson), dpois(y, exp(eta), log = TRUE), tolerance = 1e-10)
  for (aux in c(1e-3, 1, 12, 1e4)) {
    wanted <- dnbinom(y, aux, mu = y + 1, log = TRUE)
    expect_equal(value(y, eta, "negbin", aux), wanted, tolerance = 1e-10)
    wanted <- dgamma(y + 2, aux, aux / (y + 1), log = TRUE)
    expect_equal(value(y + 2, eta, Gamma("log"), aux), wanted, tolerance = 1e-10)
    expect_equal(value(y, 0, family_student(aux), 1), dt(y, aux, log = TRUE), tolerance = 1e-12)
  }
  expect_equal(value(0:5, 1, "negbin", 1e14), dpois(0:5, exp(1), log = TRUE), tolerance = 1e-12)
  wanted <- dbinom(3e5, 1e6, 0.3, log = TRUE)
  expect_equal(value(cbind(3e5, 7e5), qlogis(0.3), binomial), wanted, tolerance = 1e-9)
  expect_equal(value(cbind(0, 0), 1, binomial), 0)
})

test_that("far tails keep their digits, and overflow gives -Inf", {
  wrong_side <- expected_loglik(1, -50, 0, binomial("probit"))
  expect_equal(wrong_side$value, -1254.831361139, tolerance = 1e-12)
  expect_equal(wrong_side$d_mean, 50.01998403191, tolerance = 1e-11)
  # Under so wide a normal the logistic site is a hinge.
  wide <- expected_loglik(1, 8e9, 1e9, binomial)
  expect_equal(c(wide$d_mean / pnorm(-8), wide$d_sd / dnorm(8)), c(1, -1), tolerance = 1e-10)
  expect_identical(expected_loglik(2, 0, 100, poisson)$value, -Inf)
})

test_that("a family is taken as glm takes it", {
  wanted <- expected_loglik(1, 0.3, 2, binomial())
  for (family in list(binomial, "binomial", "BINOMIAL")) {
    expect_identical(expected_loglik(1, 0.3, 2, family), wanted)
  }
  expect_equal(expected_loglik(1, 0.3, 2, function(eta, y) plogis(eta, log.p = TRUE)), wanted)
  wanted <- expected_loglik(1, 0, 1, "Student", 1)
  expect_identical(expected_loglik(1, 0, 1, family_student, 1), wanted)
  skip_if_not_installed("MASS")
  expect_identical(
    expected_loglik(4, 1, 1, MASS::negative.binomial(2.123456789)),
    expected_loglik(4, 1, 1, family_negbin(), aux = 2.123456789)
  )
})

test_that("every form of a binomial response gives the same result", {
  wanted <- expected_loglik(c(0, 1, 1), 0.3, 2, binomial)
  forms <- list(
    c(FALSE, TRUE, TRUE), c(0L, 1L, 1L), factor(c("no", "yes", "yes")),
    cbind(c(0, 1, 1), c(1, 0, 0)), data.frame(won = c(0, 1, 1), lost = c(1, 0, 0))
  )
  for (y in forms) expect_identical(expected_loglik(y, 0.3, 2, binomial), wanted)
})

test_that("arguments recycle, and threads do not change the result", {
  mean <- seq(-5, 5, length.out = 30001)
  before <- gkl_threads(1)
  alone <- expected_loglik(cbind(2, 5), mean, 0.4, binomial)
  gkl_threads(2)
  expect_identical(expected_loglik(cbind(rep(2, 30001), 5), mean, rep(0.4, 30001), binomial), alone)
  gkl_threads(before)
  expect_identical(dim(expected_loglik(numeric(), 0, 1, poisson)), c(0L, 3L))
})

test_that("bad families and responses are refused with the reason", {
  refused <- function(status, pattern, ...) {
    expect_error(expected_loglik(...), pattern, class = paste0("gausskl_error_", status))
  }
  refused("unsupported", "no likelihood", 1, 0, 1, quasipoisson)
  refused("unsupported", "not built in", 1, 0, 1, inverse.gaussian())
  refused("unsupported", "log link", 1, 0, 1, Gamma(), 1)
  refused("unsupported", "log link", 1, 0, 1, "Gamma", 1)
  refused("unsupported", "logit, probit, cloglog, loglog or cauchit", 1, 0, 1, binomial("log"))
  refused("domain", "`family` must be", 1, 0, 1, "gompertz")
  refused("type", "`family`", 1, 0, 1, 3)
  refused("type", "`family`", 1, 0, 1, gamma)
  refused("argument", "`aux` is required", 1, 0, 1, gaussian)
  refused("argument", "`aux` has no meaning", 1, 0, 1, poisson, 2)
  refused("domain", "`y`.*row 2 has 2.5", c(1, 2.5), 0, 1, poisson)
  refused("domain", "`y`.*row 3 has -1", c(1, 2, -1), 0, 1, "negbin", 1)
  refused("domain", "`y`.*row 2 is 0", c(1, 0), 0, 1, Gamma("log"), 1)
  refused("domain", "`y`.*row 2 is missing", c(1, NA), 0, 1, binomial)
  refused("domain", "`y`.*row 1 is 2", 2, 0, 1, binomial)
  refused("domain", "more successes than trials", cbind(3, -1), 0, 1, binomial)
  refused("type", "factor", factor(1:2), 0, 1, poisson)
  refused("domain", "`sd`", 1, 0, -1, poisson)
  refused("shape", "`mean` must have length 1 or 3", 1:3, 1:2, 1, poisson)
  expect_error(family_student(0), "`df`", class = "gausskl_error_domain")
  expect_error(family_laplace(1), "`quantile`", class = "gausskl_error_domain")
  expect_error(family_custom(function(eta) eta), class = "gausskl_error_type")
})

test_that("a custom family is called once for smooth rows, and its result is checked", {
  calls <- 0
  counted <- function(eta, y) {
    calls <<- calls + 1
    plogis((2 * y - 1) * eta, log.p = TRUE)
  }
  arguments <- list(rep(0:1, 400), seq(-4, 4, length.out = 800), rep(c(0, 1e-7, 0.01, 0.3), 200))
  found <- do.call(expected_loglik, c(arguments, family = counted))
  expect_equal(found, do.call(expected_loglik, c(arguments, family = binomial)), tolerance = 1e-10)
  expect_identical(calls, 1)

  attempt <- function(density) expected_loglik(1, 0, 1, family_custom(density))
  expect_error(attempt(function(eta, y) stop("my own words")), "my own words")
  expect_error(attempt(function(eta, y) sum(eta)), "vectorised", class = "gausskl_error_callback")
  expect_error(attempt(function(eta, y) "a"), "real numbers", class = "gausskl_error_callback")
  expect_error(attempt(function(eta, y) eta * NaN), "NaN", class = "gausskl_error_callback")
  expect_identical(attempt(function(eta, y) ifelse(eta > 0, 0, -Inf))$value, -Inf)
})

test_that("families print their settings", {
  expect_output(print(family_student(3)), "Family: student.*Degrees of freedom: 3.*aux\\): scale")
  expect_output(print(family_custom(function(eta, y) y * eta)), "y \\* eta")
})
