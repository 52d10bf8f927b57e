study <- withr::with_seed(14, {
  data <- expand.grid(visit = 1:4, class = c("c1", "c2", "c3"), school = c("z", "a", "m", "k", "b"))
  data$item <- sample(c(10, 2, -1, 33), 60, TRUE)
  data$x <- rnorm(60)
  data$age <- runif(60, 20, 60)
  data$arm <- factor(sample(c("drug", "placebo"), 60, TRUE))
  eta <- rnorm(5)[data$school] + 0.5 * data$x + sin(data$age / 8)
  transform(data, y = eta + rnorm(60), count = rpois(60, exp(eta)), k = rbinom(60, 5, plogis(eta)))
})

test_that("group terms and smooths agree with R", {
  cases <- list(
    list(y ~ x + (x | school), "gaussian"), list(y ~ x + (x + arm || school), "gaussian"),
    list(count ~ x + (1 | school / class), "poisson"),
    list(cbind(k, 5 - k) ~ arm + (1 | school) + (1 | item), "binomial"),
    list(y ~ arm + s(age, k = 8, by = arm), "gaussian"),
    list(count ~ s(log(age), k = 6) + s(visit, k = 4, by = x) + (0 + x | item), "poisson")
  )
  rows <- study[c(41, 2, 17), ]
  for (case in cases) {
    fit <- gkl_glm(case[[1]], case[[2]], study)
    made <- with_octave_fit(case[[1]], study, "family", "
      names = fit.names; moments = [fit.mean; fit.sd; fit.log_evidence];
      hyper = gkl_hyper(fit); effects = gkl_effects(fit); scores = gkl_loo(fit).pointwise;
      [p, bounds] = gkl_predict(fit, new); population = gkl_predict(fit, new, 're.form', NaN);
      own = gkl_predict(fit, [], 're.form', '~ 0')", family = case[[2]], new = as_struct(rows))
    expect_identical(made$names, fit$names)
    expect_agreement(made$moments, c(fit$mean, fit$sd, fit$log_evidence))
    for (table in list(list(made$hyper, gkl_hyper(fit)), list(made$effects, gkl_effects(fit)))) {
      labels <- lapply(table, function(columns) as.character(unlist(columns[1:3])))
      expect_identical(labels[[1]], labels[[2]])
      expect_agreement(table[[1]][c("lower", "upper")], table[[2]][c("lower", "upper")])
    }
    expect_agreement(made$scores, gkl_loo(fit)$pointwise)
    expect_agreement(made[c("p", "bounds")], predict(fit, rows, "response", interval = "credible"))
    expect_agreement(made$population, predict(fit, rows, "response", re.form = NA))
    expect_agreement(made$own, predict(fit, type = "response", re.form = NA))
  }
})

test_that("priors on groups, new levels, some effects and whole groups left out agree with R", {
  formula <- y ~ x + (x | school) + (1 | item)
  fit <- gkl_glm(
    formula, gaussian(), study,
    prior_group = list(school = prior_normal(0, 0.5)), prior_cor = prior_lkj(4)
  )
  rows <- data.frame(x = 1:3, school = c("a", "new", "k"), item = c(2, 2, 7))
  made <- with_octave_fit(
    formula, study, "'prior_group', {'school', prior_normal(0, 0.5)}, 'prior_cor', prior_lkj(4)", "
    [p, bounds] = gkl_predict(fit, new, 'allow.new.levels', true);
    some = gkl_predict(fit, [], 're.form', '~ (1 | school)');
    scores = gkl_loo(fit, 'group', 'school').pointwise", new = as_struct(rows)
  )
  expect_agreement(
    made[c("p", "bounds")], predict(fit, rows, interval = "credible", allow.new.levels = TRUE)
  )
  expect_agreement(made$some, predict(fit, re.form = ~ (1 | school)))
  expect_agreement(made$scores, gkl_loo(fit, group = "school")$pointwise)
})

test_that("priors and penalties with an unknown scale agree with R", {
  x <- scale(as.matrix(mtcars[2:7]))
  y <- as.vector(Nile)[1:40] / 100
  steps <- diff(diag(40))
  made <- in_octave("
    ridge = gkl_glm(x, mpg, 'prior', prior_normal(0, [])).mean;
    lasso = gkl_glm(x, mpg, 'prior', prior_laplace(0, [])).mean;
    fit = gkl_latent({gkl_site(eye(40), y, 'gaussian'), gkl_penalty(steps)}, prior_normal(10, 10));
    signal = [fit.mean; gkl_hyper(fit).median; fit.log_evidence]; clear fit
  ", x = x, mpg = mtcars$mpg, y = y, steps = steps)
  expect_agreement(made$ridge, coef(gkl_glm(mtcars$mpg ~ x, prior = prior_normal(0, NULL))))
  expect_agreement(made$lasso, coef(gkl_glm(mtcars$mpg ~ x, prior = prior_laplace(0, NULL))))
  sites <- list(gkl_site(diag(40), y, gaussian()), gkl_penalty(steps))
  fit <- gkl_latent(sites, prior_normal(10, 10))
  expect_agreement(made$signal, c(fit$mean, gkl_hyper(fit)$median, fit$log_evidence))
})
