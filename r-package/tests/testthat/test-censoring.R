skip_if_not_installed("survival")
surv <- survival::Surv
lung <- survival::lung
vague <- function(...) {
  gkl_glm(..., prior = prior_flat(), prior_intercept = prior_flat(), method = "laplace")
}
log_lik_at <- function(y, eta, family, aux = 1) expected_loglik(y, eta, 0, family, aux)$value

test_that("censoring far in a tail keeps its digits, on either side", {
  expect_equal(log_lik_at(surv(45, 0), 0, gaussian()), -1017.226094, tolerance = 1e-9)
  mirror <- surv(-45, 0, type = "left")
  expect_equal(log_lik_at(mirror, 0, gaussian()), -1017.226094, tolerance = 1e-9)
  between <- surv(c(45, -46), c(46, -45), type = "interval2")
  expect_equal(log_lik_at(between, 0, gaussian()), rep(-1017.226094, 2), tolerance = 1e-9)
  far <- surv(5000, 0)
  expect_equal(log_lik_at(far, 0, family_weibull(), 0.5), -5000^2)
  expect_equal(log_lik_at(far, 0, Gamma("log"), 3), pgamma(5000, 3, 3, lower = FALSE, log = TRUE))
  expect_equal(log_lik_at(far, 0, family_student(300)), pt(-5000, 300, log = TRUE))
  expect_equal(
    log_lik_at(surv(0.99, 0), 0, family_beta(), 800),
    pbeta(0.99, 400, 400, lower = FALSE, log = TRUE)
  )
})

test_that("delayed entry divides by the chance of reaching it", {
  before_two <- list(lower = -Inf, upper = 2, entry = 1)
  expect_equal(log_lik_at(before_two, 0, family_lognormal()), -0.669855, tolerance = 1e-6)
  expect_equal(
    log_lik_at(surv(c(1, 1), c(2, 2), 1:0), 0, family_lognormal()),
    log(c(dlnorm(2), 1 - plnorm(2)) / 0.5)
  )
  # Cutting each follow-up into pieces changes nothing.
  pieces <- survival::survSplit(data = lung, cut = c(100, 400), end = "time", event = "status")
  fit <- function(formula, data) vague(formula, family_weibull(), data, aux = 0.8)
  expect_equal(
    coef(fit(surv(tstart, time, status) ~ sex, pieces)), coef(fit(surv(time, status) ~ sex, lung)),
    tolerance = 1e-6
  )
})

test_that("the mode and its covariance are survreg's, for each kind of censoring", {
  month <- lung$time %/% 30 * 30
  end <- ifelse(lung$status == 1 & month > 0, NA, month + 30)
  responses <- list(
    surv(lung$time, lung$status), surv(lung$time, lung$status, type = "left"),
    surv(ifelse(month == 0, NA, month), end, type = "interval2")
  )
  scales <- c(weibull = 0.8, lognormal = 1, loglogistic = 0.6, gaussian = 240, t = 200)
  for (y in responses) {
    for (name in names(scales)) {
      theirs <- survival::survreg(y ~ age + sex, lung, dist = name, scale = scales[[name]])
      ours <- vague(y ~ age + sex, name, lung, aux = scales[[name]])
      expect_equal(coef(ours), coef(theirs), tolerance = 1e-4)
      expect_equal(vcov(ours), vcov(theirs), tolerance = 1e-3)
      expect_equal(sum(log_lik_at(y, predict(ours), name, scales[[name]])), theirs$loglik[2])
    }
  }
})

# The posterior of an intercept and a log scale on a grid, under N(6, 2) and exponential(1).
ovarian <- survival::ovarian
grid <- expand.grid(
  eta = seq(5, 13, length.out = 320), scale = exp(seq(-1.5, 1.6, length.out = 160))
)
row_terms <- mapply(function(time, event) {
  z <- (log(time) - grid$eta) / grid$scale
  event * (z - log(grid$scale * time)) - exp(z)
}, ovarian$futime, ovarian$fustat)
joint <- exp(rowSums(row_terms)) * dnorm(grid$eta, 6, 2) * dexp(grid$scale) * grid$scale
mass <- joint / sum(joint)
grid_quantiles <- function(x) {
  approx(cumsum(mass[order(x)]), sort(x), c(0.5, 0.025, 0.975), ties = min)$y
}
small <- gkl_glm(
  surv(futime, fustat) ~ 1, family_weibull(), ovarian,
  prior_intercept = prior_normal(6, 2)
)

test_that("a small Weibull posterior, its evidence and its leave-one-out match a grid", {
  expect_equal(coef(small)[[1]], sum(mass * grid$eta), tolerance = 2e-3)
  expect_equal(small$log_evidence, log(sum(joint) * 8 / 319 * 3.1 / 159), tolerance = 2e-4)
  left_out <- -log(colSums(mass * exp(-pmax(row_terms, -600))))
  expect_lt(abs(gkl_loo(small)$elpd - sum(left_out)), 0.15)
})

test_that("survival curves, quantiles and the mean time match the grid", {
  one <- data.frame(row = 1)
  survival <- exp(-(500 / exp(grid$eta))^(1 / grid$scale))
  found <- gkl_survival(small, one, times = c(0, 500, Inf))
  expect_equal(found$survival, c(1, sum(mass * survival), 0), tolerance = 3e-3)
  expect_equal(c(found$lower[2], found$upper[2]), grid_quantiles(survival)[-1], tolerance = 0.015)
  found <- predict(small, one, "quantile", p = 0.25, interval = "credible")
  wanted <- grid_quantiles(exp(grid$eta) * (-log(0.75))^grid$scale)
  expect_equal(found[1, ], wanted, tolerance = 0.03, ignore_attr = TRUE)

  known <- gkl_glm(surv(time, status) ~ 1, family_weibull(), lung, aux = 0.7)
  expect_equal(predict(known, one, "observation"), predict(known, one, "response") * gamma(1.7))
  set.seed(1)
  times <- gkl_draws(known, 20000, "observation", one)
  surviving <- predict(known, one, "survival", times = 300)
  expect_equal(mean(times > 300), surviving[[1]], tolerance = 0.02)
})

test_that("the bands of every continuous family are those of its posterior draws", {
  set.seed(2)
  rows <- data.frame(x = rnorm(150))
  rows$y <- rbeta(150, 12 * plogis(rows$x / 2), 12 * plogis(-rows$x / 2))
  above <- list(
    function(eta, aux) pgamma(0.7, aux, aux / exp(eta), lower = FALSE),
    function(eta, aux) pbeta(0.7, aux * plogis(eta), aux * plogis(-eta), lower = FALSE),
    function(eta, aux) pnorm(exp(eta), 0.7, aux), function(eta, aux) pt((eta - 0.7) / aux, 4)
  )
  families <- list(Gamma("log"), family_beta(), gaussian("log"), family_student())
  for (k in seq_along(families)) {
    fit <- gkl_glm(surv(pmin(y, 0.8), y < 0.8) ~ x, families[[k]], rows)
    draws <- gkl_draws(fit, 20000)
    drawn <- above[[k]](draws[, 1] + draws[, 2], draws[, 3])
    found <- predict(fit, data.frame(x = 1), "survival", times = 0.7, interval = "credible")
    wanted <- c(mean(drawn), quantile(drawn, c(0.025, 0.975)))
    expect_lt(max(abs(found - wanted)), 0.12 * sd(drawn))
  }
})

test_that("with a modelled spread, curves and quantiles are those of the posterior draws", {
  set.seed(5)
  woman <- data.frame(sex = c(2, NA))
  for (family in list(family_weibull(), Gamma("log"))) {
    fit <- gkl_glm(surv(time, status) ~ sex, family, lung, dispformula = ~sex)
    draws <- gkl_draws(fit, 20000)
    mu <- exp(draws[, 1] + 2 * draws[, 2])
    spread <- exp(draws[, 3] + 2 * draws[, 4])
    is_weibull <- family$family == "weibull"
    shape <- if (is_weibull) 1 / spread else 1 / spread^2
    time <- if (is_weibull) qweibull(0.2, shape, mu) else qgamma(0.2, shape, shape / mu)
    found <- predict(fit, woman, "quantile", p = 0.2, interval = "credible")
    expect_lt(max(abs(found[1, ] - quantile(time, c(0.5, 0.025, 0.975)))), 0.1 * sd(time))
    expect_true(all(is.na(found[2, ])))
    below <- if (is_weibull) pweibull(150, shape, mu) else pgamma(150, shape, shape / mu)
    found <- unlist(gkl_survival(fit, woman, times = 150)[1, 3:5])
    wanted <- 1 - c(mean(below), quantile(below, c(0.975, 0.025)))
    expect_lt(max(abs(found - wanted)), 0.1 * sd(below))
  }
})

test_that("a quantile's interval holds the scale's uncertainty, even with one node", {
  set.seed(3)
  y <- surv(rweibull(20000, 2), rep(1, 20000))
  theirs <- predict(survival::survreg(y ~ 1), data.frame(1), "uquantile", p = 0.01, se.fit = TRUE)
  ours <- gkl_survival(gkl_glm(y ~ 1, family_weibull()), data.frame(1), p = 0.01)
  expect_equal(log(ours$upper / ours$lower), 2 * 1.96 * theirs$se.fit[[1]], tolerance = 0.05)
})

test_that("residuals and the plot agree with the survival package", {
  fit <- gkl_glm(surv(time, status) ~ sex, family_weibull(), lung)
  theirs <- survival::survreg(surv(time, status) ~ sex, lung)
  expect_lt(max(abs(residuals(fit) - residuals(theirs, "deviance"))), 0.05)
  expect_error(residuals(fit, "pearson"), "censored", class = "gausskl_error_unsupported")
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  late <- surv(start + 0.5, stop + 0.5, event) ~ 1
  drawn <- plot(gkl_glm(late, family_lognormal(), survival::heart), "survival")
  steps <- survival::survfit(late, survival::heart)
  expect_equal(drawn$step_survival[-1], summary(steps, drawn$step_time[-1])$surv)
  drawn <- plot(fit, "survival")
  observed <- approx(drawn$step_time, drawn$step_survival, drawn$time)$y
  expect_lt(max(abs(observed - drawn$fitted)), 0.05)
  expect_s3_class(plot(fit, "survival", newdata = data.frame(sex = 1:2)), "gkl_survival")
})

test_that("weights, offsets, units and shards mean what they do without censoring", {
  y <- surv(lung$time, lung$status)
  x <- cbind(1, lung$sex)
  prior <- prior_normal(0, 1000)
  base <- gkl_fit(x, y, family_weibull(), prior)
  shifted <- gkl_fit(x, y, "weibull", prior, offset = 2)
  expect_equal(shifted$mean, base$mean - c(2, 0), tolerance = 1e-4)
  twice <- gkl_fit(rbind(x, x), c(y, y), "weibull", prior)
  expect_equal(gkl_fit(x, y, "weibull", prior, weights = 2)$mean, twice$mean, tolerance = 1e-5)
  # Each event's density has the Jacobian of its units.
  years <- gkl_glm(surv(time / 365, status) ~ sex, family_lognormal(), lung)
  days <- gkl_glm(surv(time, status) ~ sex, family_lognormal(), lung)
  expect_equal(years$log_evidence - days$log_evidence, 165 * log(365), tolerance = 1e-6)

  fields <- c("mean", "log_evidence")
  tobit <- gkl_fit(x, y, gaussian(), prior, aux = 100, method = "kl")
  precise <- gkl_fit(x, y, gaussian(), prior, weights = 4, aux = 200, method = "kl")
  expect_equal(precise[fields], tobit[fields])
  read <- function(k) list(x = x[lung$status == k, ], y = y[lung$status == k])
  sharded <- gkl_fit_shards(1:2, read, gaussian(), prior, aux = 100, method = "kl")
  expect_equal(sharded[fields], tobit[fields], tolerance = 1e-5)
})

test_that("group terms and smooths recover a censored truth", {
  set.seed(4)
  rows <- data.frame(g = factor(rep(1:40, 25)), x = runif(1000, 0, 6))
  time <- exp(sin(rows$x) + rnorm(40, 0, 0.5)[rows$g]) * rexp(1000)^0.5
  fit <- gkl_glm(surv(pmin(time, 2), time < 2) ~ s(x) + (1 | g), family_weibull(), rows)
  hyper <- gkl_hyper(fit)
  expect_equal(hyper$median[hyper$parameter == "scale"], 0.5, tolerance = 0.1)
  expect_equal(hyper$median[hyper$group == "g"], 0.5, tolerance = 0.25)
  medians <- predict(fit, data.frame(x = c(1.5, 4.5)), "quantile", re.form = NA)
  expect_equal(log(medians[[1]] / medians[[2]]), sin(1.5) - sin(4.5), tolerance = 0.1)
})

test_that("what cannot be censored, or lies outside the support, is refused with its row", {
  refused <- function(status, pattern, y, family = family_weibull(), aux = 1) {
    expect_error(log_lik_at(y, 0, family, aux), pattern, class = paste0("gausskl_error_", status))
  }
  refused("domain", "positive.*row 2", c(1, 0))
  refused("domain", "positive.*row 2", surv(c(1, 0), c(1, 1)))
  refused("domain", "positive.*row 3", surv(c(1, 0, -1), c(1, 0, 0)))
  refused("domain", "between 0 and 1.*row 1", surv(1, 0), family_beta())
  refused("domain", "above its upper end.*row 2", list(lower = 1:2, upper = c(2, 1)))
  refused("domain", "entry.*row 1", list(time = 1, event = 1, entry = 2))
  refused("domain", "`event`.*row 1", list(time = 1, event = 2))
  refused("domain", "missing.*row 2", surv(c(1, NA), c(1, 1)))
  refused("shape", "Surv", cbind(1:3, 1))
  refused("type", "`time` and `event`", list(time = 1))
  refused("unsupported", "continuous family", surv(1, 0), poisson(), NULL)
  refused("unsupported", "custom family", surv(1, 0), function(eta, y) -eta^2, NULL)
  refused("unsupported", "competing risks", surv(1:2, factor(c("none", "death"))))
  expect_error(gkl_survival(small, times = 1, p = 0.5), "not both")
  expect_error(gkl_survival(gkl_glm(am ~ 1, binomial(), mtcars)), "continuous family")
  expect_error(
    vague(surv(time, status * (sex == 1) == 2) ~ sex, family_weibull(), lung),
    class = "gausskl_error_improper"
  )
  expect_error(gkl_glm(surv(time, 0 * status) ~ 1, family_weibull(), lung), "Every row")
  ignored <- gkl_glm(futime ~ 1, family_weibull(), ovarian)
  expect_error(gkl_compare(small, ignored), "different responses")
})
