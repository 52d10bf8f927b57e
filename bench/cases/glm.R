# The formula interface, and what reads a fit.

pima <- function() rbind(MASS::Pima.tr, MASS::Pima.te)

# Three numbers and a factor, with a response for each family.
regression_rows <- function(count) {
  rows <- data.frame(a = rnorm(count), b = rnorm(count), c = runif(count))
  rows$group <- factor(sample(c("x", "y", "z"), count, TRUE))
  eta <- 0.5 + 0.4 * rows$a - 0.3 * rows$b + 0.2 * (rows$group == "y")
  cbind(rows,
    gaussian = rnorm(count, eta), binomial = rbinom(count, 1, plogis(eta)),
    poisson = rpois(count, exp(eta)), gamma = rgamma(count, 4, 4 / exp(eta))
  )
}

bench("formulas", "gkl_glm", "Pima",
  setup = data <- pima(),
  ours = gkl_glm(type ~ ., binomial, data),
  peers = alist(glm = glm(type ~ ., binomial, data)),
  target = 1
)

bench("formulas", "gkl_glm", "mtcars, unknown sd",
  ours = gkl_glm(mpg ~ wt + hp, data = mtcars),
  peers = alist(glm = glm(mpg ~ wt + hp, data = mtcars)),
  target = 1
)

bench("formulas", "gkl_glm", "1e6 x 6",
  setup = data <- regression_rows(1e6),
  ours = gkl_glm(binomial ~ a + b + c + group, binomial, data),
  peers = alist(glm = glm(binomial ~ a + b + c + group, binomial, data)),
  target = 2
)

# With 40 rows an unknown spread makes the posterior a mixture of about ten nodes.
predictions <- expand.grid(
  interval = c("credible", "prediction"), fitted = c(40, 1e4),
  family = c("gaussian", "binomial", "poisson", "gamma"), stringsAsFactors = FALSE
)
for (case in split(predictions, seq_len(nrow(predictions)))) {
  rows <- if (case$fitted > 40) 1e5 else 1e4
  eval(bquote(bench("prediction", .(paste("predict", case$family, case$interval)),
    .(sprintf("%g rows, fit of %d", rows, case$fitted)),
    setup = {
      data <- regression_rows(.(case$fitted))
      new <- regression_rows(.(rows))
      formula <- .(as.name(case$family)) ~ a + b + c + group
      family <- .(if (case$family == "gamma") quote(Gamma("log")) else case$family)
      fit <- gkl_glm(formula, family, data)
      reference <- glm(formula, family, data)
    },
    ours = predict(fit, new, "response", interval = .(case$interval)),
    peers = alist(predict.glm = predict(reference, new, "response", se.fit = TRUE)),
    target = .(if (case$fitted > 40 && case$interval == "credible") 2 else NA)
  )))
}

# The peer is a Gaussian or Poisson glm() on the same rows. Counts are in the thousands.
observations <- alist(
  student = list(family_student(4), gaussian(), data$gaussian),
  laplace = list(family_laplace(), gaussian(), data$gaussian),
  `large poisson` = list(poisson(), poisson(), rpois(40, 5000 * exp(data$a / 3))),
  `large negbin` = list(family_negbin(), poisson(), rnbinom(40, 5, mu = 5000 * exp(data$a / 3)))
)
for (name in names(observations)) {
  eval(bquote(bench("prediction", .(paste("predict", name, "prediction")), "1e4 rows, fit of 40",
    setup = {
      data <- regression_rows(40)
      new <- regression_rows(1e4)
      model <- .(observations[[name]])
      data$y <- model[[3]]
      fit <- gkl_glm(y ~ a + b + c + group, model[[1]], data)
      reference <- glm(y ~ a + b + c + group, model[[2]], data)
    },
    ours = predict(fit, new, "response", interval = "prediction"),
    peers = alist(predict.glm = predict(reference, new, "response", se.fit = TRUE))
  )))
}

bench("prediction", "predict", "one row",
  setup = {
    data <- pima()
    new <- data[1, ]
    fit <- gkl_glm(type ~ ., binomial, data)
    reference <- glm(type ~ ., binomial, data)
  },
  ours = predict(fit, new, "response", interval = "credible"),
  peers = alist(predict.glm = predict(reference, new, "response", se.fit = TRUE)),
  target = 1
)

bench("reading a fit", "gkl_draws", "1e5 x 8",
  setup = fit <- gkl_glm(type ~ ., binomial, pima()),
  ours = gkl_draws(fit, 1e5),
  peers = alist(mvrnorm = MASS::mvrnorm(1e5, coef(fit), vcov(fit))),
  target = 2
)

bench("reading a fit", "gkl_draws observation", "4000 x 532",
  setup = fit <- gkl_glm(type ~ ., binomial, pima()),
  ours = gkl_draws(fit, 4000, "observation"),
  peers = alist(formula = {
    eta <- tcrossprod(MASS::mvrnorm(4000, coef(fit), vcov(fit)), model.matrix(fit))
    rbinom(length(eta), 1, plogis(eta))
  }),
  target = 2
)

bench("reading a fit", "gkl_loo", "1e5 x 6",
  setup = {
    data <- regression_rows(1e5)
    fit <- gkl_glm(binomial ~ a + b + c + group, binomial, data)
    reference <- glm(binomial ~ a + b + c + group, binomial, data)
  },
  ours = gkl_loo(fit),
  peers = alist(hatvalues = hatvalues(reference)),
  target = 1
)

bench("reading a fit", "summary", "Pima",
  setup = {
    fit <- gkl_glm(type ~ ., binomial, pima())
    reference <- glm(type ~ ., binomial, pima())
  },
  ours = summary(fit),
  peers = alist(summary.glm = summary(reference)),
  target = 1
)

readers <- list(
  gkl_compare = alist(
    ours = gkl_compare(fit, smaller), hatvalues = lapply(references, hatvalues)
  ),
  residuals = alist(ours = residuals(fit), residuals.glm = residuals(references[[1]])),
  confint = alist(ours = confint(fit), confint.default = confint.default(references[[1]])),
  vcov = alist(ours = vcov(fit), vcov.glm = vcov(references[[1]]))
)
for (name in names(readers)) {
  eval(bquote(bench("reading a fit", .(name), "1e5 x 6",
    setup = {
      data <- regression_rows(1e5)
      formulas <- c(binomial ~ a + b + c + group, binomial ~ a + b)
      fit <- gkl_glm(formulas[[1]], binomial, data)
      smaller <- gkl_glm(formulas[[2]], binomial, data)
      references <- lapply(formulas, glm, binomial, data)
    },
    ours = .(readers[[name]]$ours), peers = .(readers[[name]][-1])
  )))
}
