# A full posterior against the fastest point estimates.

regression <- function(rows, cols, family) {
  x <- matrix(rnorm(rows * cols), rows)
  x[, 1] <- 1
  eta <- drop(x %*% rnorm(cols)) / sqrt(cols)
  y <- switch(family$family,
    binomial = rbinom(rows, 1, family$linkinv(eta)),
    poisson = rpois(rows, exp(eta)),
    negbin = rnbinom(rows, size = 3, mu = exp(eta)),
    Gamma = rgamma(rows, 3, 3 / exp(eta)),
    eta + rt(rows, 4)
  )
  list(x = x, y = as.double(y), family = family, prior = prior_normal(0, 2.5))
}

fit_to <- function(d, ...) gkl_fit(d$x, d$y, d$family, d$prior, ...)

glm_peers <- alist(
  fastglm = fastglm::fastglm(d$x, d$y, d$family, method = 2),
  speedglm = speedglm::speedglm.wfit(d$y, d$x, family = d$family)
)

shapes <- list(
  `532 x 8` = c(532, 8, 2), `1e4 x 20` = c(1e4, 20, 2), `1e5 x 100` = c(1e5, 100, 3),
  `1e6 x 50` = c(1e6, 50, 5), `2e4 x 500` = c(2e4, 500, 1.5)
)
for (size in names(shapes)) {
  bench("fit", "gkl_fit, logit", size,
    setup = d <- regression(shapes[[size]][1], shapes[[size]][2], binomial()),
    ours = fit_to(d), peers = glm_peers, limit = crossprod(d$x), target = shapes[[size]][3]
  )
}

# The same fitter without its checks and its summary, which matter only when the data are small.
for (size in names(shapes)[1:2]) {
  bench("fit", "gkl_fit, logit (bare peer)", size,
    setup = d <- regression(shapes[[size]][1], shapes[[size]][2], binomial()),
    ours = fit_to(d),
    peers = alist(fastglmPure = fastglm::fastglmPure(d$x, d$y, d$family, method = 2))
  )
}

families <- list(
  gaussian = list(gaussian(), alist(.lm.fit = .lm.fit(d$x, d$y))),
  logit = list(binomial(), glm_peers),
  probit = list(binomial("probit"), glm_peers),
  cloglog = list(binomial("cloglog"), glm_peers),
  poisson = list(poisson(), glm_peers),
  gamma = list(Gamma("log"), glm_peers),
  negbin = list(family_negbin(), alist(
    glm.nb = MASS::glm.nb(d$y ~ d$x - 1), fastglm = fastglm::fastglm_nb(d$x, d$y)
  )),
  student = list(family_student(), alist(rlm = MASS::rlm(d$x, d$y))),
  laplace = list(family_laplace(), alist(rq = quantreg::rq.fit.fnb(d$x, d$y)))
)
for (name in names(families)) {
  bench("families", paste("gkl_fit,", name), "1e5 x 50",
    setup = d <- regression(1e5, 50, families[[name]][[1]]),
    ours = fit_to(d), peers = families[[name]][[2]], target = 2
  )
  bench("methods", paste("gkl_fit, ep,", name), "1e5 x 50",
    setup = d <- regression(1e5, 50, families[[name]][[1]]),
    ours = fit_to(d, method = "ep"), peers = alist(kl = fit_to(d, method = "kl")), target = 0.5
  )
}

bench("methods", "gkl_fit, laplace, logit", "1e5 x 50",
  setup = d <- regression(1e5, 50, binomial()),
  ours = fit_to(d, method = "laplace"), peers = glm_peers, target = 2
)

bench("fit", "gkl_fit, custom logit", "1e4 x 20",
  setup = {
    d <- regression(1e4, 20, binomial())
    custom <- family_custom(function(eta, y) y * eta - log1p(exp(eta)))
  },
  ours = gkl_fit(d$x, d$y, custom, d$prior),
  peers = alist(glm.fit = glm.fit(d$x, d$y, family = d$family))
)

priors <- list(prior_laplace = prior_laplace(0, 0.2), prior_student = prior_student(3, 0, 1))
for (name in names(priors)) {
  bench("fit", paste("gkl_fit, logit,", name), "1e5 x 50",
    setup = d <- replace(regression(1e5, 50, binomial()), "prior", priors[name]),
    ours = fit_to(d),
    peers = alist(glmnet = glmnet::glmnet(d$x[, -1], d$y, "binomial", lambda = 5e-5)), target = 2
  )
}

bench("fit", "gkl_fit, 10,000 tiny fits", "30 x 3",
  setup = d <- regression(30, 3, binomial()),
  ours = for (k in 1:1e4) fit_to(d),
  peers = alist(fastglm = for (k in 1:1e4) fastglm::fastglmPure(d$x, d$y, d$family, method = 2)),
  target = 2
)

bench("fit", "gkl_bound", "1e5 x 50",
  setup = {
    d <- regression(1e5, 50, poisson())
    fit <- fit_to(d)
    cov <- vcov(fit)
  },
  ours = gkl_bound(fit, fit$mean, cov),
  peers = alist(formula = {
    rate <- exp(drop(d$x %*% fit$mean) + rowSums((d$x %*% cov) * d$x) / 2)
    list(sum(rate, lgamma(d$y + 1)), crossprod(d$x, d$y - rate), crossprod(d$x * sqrt(rate)))
  }),
  target = 2
)

bench("fit", "gkl_latent, total variation", "200 points",
  setup = {
    noisy <- rep(0:1, each = 100) + rnorm(200) / 4
    sites <- list(
      gkl_site(Matrix::Diagonal(200), noisy, gaussian(), aux = 0.25),
      gkl_site(Matrix::diff(Matrix::Diagonal(200)), 0, family_laplace(), aux = 0.05)
    )
    square <- crossprod(matrix(rnorm(4e4), 200)) + diag(200)
  },
  ours = gkl_latent(sites, prior_normal(0, 10)), peers = alist(`one inverse` = solve(square))
)

for (count in c(10, 100)) {
  bench("fit", "gkl_fit_shards", paste(count, "of 1e4 x 50"),
    setup = {
      d <- regression(1e4, 50, binomial())
      whole <- list(x = d$x[rep(1:1e4, count), ], y = rep(d$y, count))
    },
    ours = gkl_fit_shards(seq_len(count), function(k) d[c("x", "y")], d$family, d$prior),
    peers = alist(fastglm = fastglm::fastglmPure(whole$x, whole$y, d$family, method = 2)),
    target = 2
  )
}

for (name in c("logit", "gaussian", "negbin")) {
  bench("scaling", paste("gkl_fit,", name), "1e6 x 20",
    setup = {
      d <- regression(1e6, 20, families[[name]][[1]])
      tenth <- regression(1e5, 20, d$family)
    },
    ours = fit_to(d), peers = alist(`a tenth of the rows` = fit_to(tenth)), target = 1 / 12
  )
}
