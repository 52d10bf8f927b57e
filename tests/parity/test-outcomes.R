outcomes <- withr::with_seed(15, {
  data <- data.frame(x = rnorm(80), z = runif(80), g = factor(sample(letters[1:5], 80, TRUE)))
  time <- rweibull(80, 2, exp(0.5 * data$x))
  grade <- cut(data$x + rlogis(80), c(-Inf, -1, 0, 1, Inf), c("poor", "fair", "good", "a 1"))
  transform(
    data,
    grade = grade, y = x + rnorm(80, sd = exp(z)), count = rpois(80, exp(1 + x)) * (runif(80) > z),
    k = rbinom(80, 9, rbeta(80, 2, 3)), time = time, event = runif(80) < 0.7, entry = time * z / 2,
    from = ifelse(z < 0.2, NA, time), to = ifelse(z > 0.8, NA, time + z)
  )
})
rows <- outcomes[c(5, 60), ]

expect_same_fit <- function(made, fit) {
  expect_identical(made$names, fit$names)
  expect_agreement(made$moments, c(fit$mean, fit$sd, fit$log_evidence))
  expect_agreement(made$scores, gkl_loo(fit)$pointwise)
}
read_fit <- "
  names = fit.names; moments = [fit.mean; fit.sd; fit.log_evidence];
  scores = gkl_loo(fit).pointwise;
"

test_that("censored responses and their survival curves agree with R", {
  skip_if_not_installed("survival")
  Surv <- survival::Surv # nolint: object_name_linter.
  cases <- list(
    list(Surv(time, event) ~ x + (1 | g), family_weibull(), "'weibull'"),
    list(Surv(entry, time, event + 1) ~ x, family_lognormal(), "'lognormal'"),
    list(Surv(from, to, type = "interval2") ~ x, family_loglogistic(), "'loglogistic'"),
    list(Surv(y, event, type = "left") ~ x, gaussian(), "'gaussian'")
  )
  for (case in cases) {
    fit <- gkl_glm(case[[1]], case[[2]], outcomes)
    made <- with_octave_fit(case[[1]], outcomes, case[[3]], paste(read_fit, "
      [s, bounds] = gkl_survival(fit, new, 'times', [0.5 1 2]); lower = bounds(:, 1, :)(:);
      medians = gkl_survival(fit, new, 'p', 0.5)"), new = as_struct(rows))
    expect_same_fit(made, fit)
    curves <- gkl_survival(fit, rows, times = c(0.5, 1, 2))
    expect_agreement(made[c("s", "lower")], curves[order(curves$time), c("survival", "lower")])
    expect_agreement(made$medians, gkl_survival(fit, rows, p = 0.5)$time)
  }
})

test_that("ordinal and multinomial responses agree with R", {
  cases <- list(
    list(grade ~ x + z, family_ordinal(), "'ordinal'"),
    list(grade ~ x + (1 | g), family_ordinal("probit"), "'ordinal', 'link', 'probit'"),
    list(grade ~ x, family_multinomial(), "'multinomial'")
  )
  for (case in cases) {
    fit <- gkl_glm(case[[1]], case[[2]], outcomes)
    made <- with_octave_fit(case[[1]], outcomes, case[[3]], paste(read_fit, "
      [p, ~, ~, columns] = gkl_predict(fit, new); likeliest = gkl_predict(fit, new, 'type', 'class')
    "), new = as_struct(rows))
    expect_same_fit(made, fit)
    expect_identical(made$columns, levels(outcomes$grade))
    expect_agreement(made$p, predict(fit, rows, "response"))
    expect_agreement(made$likeliest, as.integer(predict(fit, rows, "class")))
  }
})

test_that("models of the zeros and the spread, and the further families, agree with R", {
  cases <- list(
    list(count ~ x, poisson(), "'poisson', 'ziformula', '~ z + offset(x / 9)'",
      ziformula = ~ z + offset(x / 9)
    ),
    list(count ~ x, family_negbin(), "'negbin', 'ziformula', '~ 1', 'prior_zi', prior_normal(0, 1)",
      ziformula = ~1, prior_zi = prior_normal(0, 1)
    ),
    list(y ~ x, gaussian(), "'gaussian', 'dispformula', '~ poly(z, 2)'",
      dispformula = ~ poly(z, 2)
    ),
    list(cbind(k, 9 - k) ~ x, family_betabinomial(), "'betabinomial'"),
    list(event ~ x, binomial("cauchit"), "'binomial', 'link', 'cauchit'"),
    list(time ~ x, gaussian("log"), "'gaussian', 'link', 'log'"),
    list(y ~ x, family_student(NULL), "'student', 'df', 'unknown'"),
    list(
      cbind(k, 9 - k) ~ x,
      family_custom(function(eta, y, n) y * eta - n * log1p(exp(eta)), plogis),
      "@(eta, y, n) y .* eta - n .* log1p(exp(eta)), 'linkinv', @(eta) 1 ./ (1 + exp(-eta))"
    )
  )
  for (case in cases) {
    fit <- do.call(gkl_glm, c(case[1:2], list(outcomes), case[-(1:3)]))
    made <- with_octave_fit(
      case[[1]], outcomes, case[[3]], paste(read_fit, "[p, bounds] = gkl_predict(fit, new)"),
      new = as_struct(rows)
    )
    expect_same_fit(made, fit)
    expect_agreement(made[c("p", "bounds")], predict(fit, rows, "response", interval = "credible"))
  }
})
