# The rows of the table. Each has `setup`, which makes `data` and `formula`; `ours` and `peers`; and
# the `target` for the fastest peer's time over ours. gpboost has a target of its own.

weak_priors <- list(
  prior = prior_normal(0, 2.5), prior_intercept = prior_normal(0, 5),
  prior_group = prior_exponential(1)
)

glmm <- function(setup, family, target, gpboost = NULL, gpboost_target = NA,
                 peers = c("lme4", "glmmTMB")) {
  list(
    setup = substitute(setup), target = target, gpboost_target = gpboost_target,
    ours = bquote(gkl_glm(formula, .(family), data,
      prior = weak_priors$prior, prior_intercept = weak_priors$prior_intercept,
      prior_group = weak_priors$prior_group
    )),
    peers = c(list(
      lme4 = bquote(lme4::glmer(formula, data, .(family))),
      glmmTMB = bquote(glmmTMB::glmmTMB(formula, data, .(family)))
    )[peers], gpboost = gpboost)
  )
}

# gpboost takes a design and a table of groups, which are made outside the timing.
gpboost_call <- function(likelihood) {
  bquote(gpboost::fitGPModel(group_data = groups, y = y, X = x, likelihood = .(likelihood)))
}

logistic_groups <- function(count) {
  x <- cbind(1, matrix(rnorm(40 * count), ncol = 4))
  groups <- sample(count, 10 * count, TRUE)
  y <- rbinom(10 * count, 1, plogis(x %*% c(-0.5, 1, -1, 0.5, 0) + rnorm(count)[groups]))
  list(
    data = data.frame(y, x[, -1], g = groups), formula = y ~ X1 + X2 + X3 + X4 + (1 | g),
    x = x, y = y, groups = groups
  )
}

# The peers' inputs for a data set whose response is numeric.
with_matrices <- function(data, formula, population, groups) {
  list(
    data = data, formula = formula, x = model.matrix(population, data),
    y = data[[all.vars(formula)[1]]], groups = as.data.frame(lapply(data[groups], as.integer))
  )
}

four_smooths <- function(rows) {
  data <- data.frame(x1 = runif(rows), x2 = runif(rows), x3 = runif(rows), x4 = runif(rows))
  truth <- with(data, sin(2 * pi * x1) + 2 * (x2 - 0.5)^2 + dnorm(x3, 0.3, 0.08) / 4 + x4 - 1)
  data$y <- rbinom(rows, 1, plogis(truth))
  formula <- y ~ s(x1, k = 20) + s(x2, k = 20) + s(x3, k = 20) + s(x4, k = 20)
  list(data = data, formula = formula, truth = truth)
}

linear_peers <- alist(lme4 = lme4::lmer(formula, data), glmmTMB = glmmTMB::glmmTMB(formula, data))

models <- list(
  sleepstudy = list(
    setup = quote(list(
      data = lme4::sleepstudy, formula = Reaction ~ Days + (Days | Subject),
      slope = prior_normal(0, 50), intercept = prior_normal(300, 150), sd = prior_exponential(0.02)
    )),
    ours = quote(gkl_glm(formula, gaussian, data,
      prior = slope, prior_intercept = intercept, prior_spread = sd, prior_group = sd
    )),
    peers = linear_peers, target = 2
  ),
  cbpp = glmm(
    list(data = lme4::cbpp, formula = cbind(incidence, size - incidence) ~ period + (1 | herd)),
    quote(binomial), 5
  ),
  toenail = glmm(
    with_matrices(mice::toenail, outcome ~ treatment * month + (1 | ID), ~ treatment * month, "ID"),
    quote(binomial), 5, gpboost_call("bernoulli_logit")
  ),
  grouseticks = glmm(
    with_matrices(
      transform(lme4::grouseticks, HEIGHT = c(scale(HEIGHT))),
      TICKS ~ YEAR + HEIGHT + (1 | BROOD) + (1 | INDEX) + (1 | LOCATION), ~ YEAR + HEIGHT,
      c("BROOD", "INDEX", "LOCATION")
    ),
    quote(poisson), 5, gpboost_call("poisson"), 5
  ),
  VerbAgg = glmm(
    with_matrices(
      transform(lme4::VerbAgg, r2 = as.integer(r2 == "Y"), Anger = c(scale(Anger))),
      r2 ~ Anger + Gender + btype + situ + (1 | id) + (1 | item), ~ Anger + Gender + btype + situ,
      c("id", "item")
    ),
    quote(binomial), NA, gpboost_call("bernoulli_logit"), 2
  ),
  InstEval = list(
    setup = quote(with_matrices(
      lme4::InstEval, y ~ service + (1 | s) + (1 | d) + (1 | dept), ~service, c("s", "d", "dept")
    )),
    ours = quote(gkl_glm(formula, gaussian, data)),
    peers = c(linear_peers, gpboost = gpboost_call("gaussian")), target = NA, gpboost_target = 3
  ),
  # lme4 and glmmTMB are left out, as they take minutes.
  million = glmm(
    logistic_groups(1e5), quote(binomial), NA, gpboost_call("bernoulli_logit"), 2, peers = NULL
  ),
  smooths = list(
    setup = quote(four_smooths(1e5)), ours = quote(gkl_glm(formula, binomial, data)),
    peers = alist(bam = mgcv::bam(formula, binomial, data, discrete = TRUE)), target = 2
  )
)
