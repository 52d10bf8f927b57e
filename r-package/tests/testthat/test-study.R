# One real study, from its data file to a table and a figure.
#
# Children with otitis media were given a placebo, a drug, or the drug with help to take it, and
# were tested for H. influenzae over eleven weeks (Leach, 2000; the data are MASS::bacteria).

test_that("a trial goes from its file to a table and a figure", {
  needed <- c("parameters", "performance", "emmeans", "ggeffects", "ggplot2", "bayesplot", "lme4")
  for (package in needed) skip_if_not_installed(package)
  set.seed(1)
  folder <- tempfile()
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))

  trial <- utils::read.csv(test_path("fixtures", "bacteria.csv"))
  trial$trt <- factor(trial$trt, c("placebo", "drug", "drug+"))
  model <- y ~ trt + week + (1 | ID)
  fit <- gkl_glm(model, binomial, trial)
  expect_output(print(fit), "Groups: ID, 50 levels")

  # Is the model sound, and which terms matter?
  expect_gt(ks.test(residuals(fit, "quantile"), pnorm)$p.value, 0.01)
  shares <- bayesplot::pp_check(fit, function(y, replicates) rowMeans(replicates) - mean(y), 500)
  expect_lt(abs(mean(shares)), sd(shares))
  expect_lt(drop1(fit)["week", "elpd_diff"], -2)

  # The table, beside maximum likelihood by adaptive quadrature.
  table <- parameters::model_parameters(fit, exponentiate = TRUE, effects = "fixed")
  utils::write.csv(table, file.path(folder, "table.csv"), row.names = FALSE)
  table <- utils::read.csv(file.path(folder, "table.csv"))
  peer <- lme4::glmer(model, transform(trial, y = y == "y"), binomial, nAGQ = 10)
  peer <- coef(summary(peer))
  expect_identical(table$Parameter, rownames(peer))
  expect_lt(max(abs(log(table$Coefficient) - peer[, "Estimate"]) / peer[, "Std. Error"]), 0.4)
  expect_lt(table$CI_high[4], 1)
  means <- emmeans::emmeans(fit, "trt")
  contrasts <- summary(emmeans::contrast(means, "trt.vs.ctrl"), type = "response")
  expect_equal(contrasts$odds.ratio, table$Coefficient[2:3])
  expect_gt(performance::icc(fit)$ICC_adjusted, 0.15)

  # The figure.
  curves <- ggeffects::ggpredict(fit, c("week [0:11]", "trt"), verbose = FALSE)
  expect_true(all(curves$conf.low > 0 & curves$conf.low < curves$predicted & curves$conf.high < 1))
  expect_true(all(tapply(curves$predicted, curves$group, function(risk) all(diff(risk) < 0))))
  figure <- ggplot2::ggplot(as.data.frame(curves), ggplot2::aes(x, predicted, fill = group)) +
    ggplot2::geom_ribbon(ggplot2::aes(ymin = conf.low, ymax = conf.high), alpha = 0.2) +
    ggplot2::geom_line()
  ggplot2::ggsave(file.path(folder, "figure.pdf"), figure, width = 6, height = 4)
  expect_gt(file.size(file.path(folder, "figure.pdf")), 4000)
})
