# Random small problems of every hard kind. The seed alone decides the problem.

sweep_kinds <- c(
  "plain", "separated", "collinear", "wide", "scales", "far", "huge_counts", "outliers"
)

sweep_families <- list(
  logit = binomial(), probit = binomial("probit"), cloglog = binomial("cloglog"),
  poisson = poisson(), negbin = family_negbin(), gamma = Gamma("log"), gaussian = gaussian(),
  student = family_student(4), laplace = family_laplace()
)

sweep_response <- function(family, eta, kind) {
  n <- length(eta)
  if (family %in% c("logit", "probit", "cloglog")) {
    trials <- if (kind == "huge_counts") rep(1e6, n) else sample(c(1, 1, 1, 7), 1) + numeric(n)
    chance <- if (kind == "separated") eta > 0 else sweep_families[[family]]$linkinv(eta)
    successes <- rbinom(n, trials, chance)
    return(cbind(successes, trials - successes))
  }
  level <- exp(eta + if (kind == "huge_counts") 14 else 0)
  y <- switch(family,
    poisson = rpois(n, level),
    negbin = rnbinom(n, size = 3, mu = level),
    gamma = rgamma(n, 3, 3 / level),
    eta + rnorm(n) + if (kind == "huge_counts") 1e6 else 0
  )
  if (kind == "separated" && family %in% c("poisson", "negbin")) y[eta < 0] <- 0
  if (kind == "outliers") y[seq_len(1 + n %/% 10)] <- 10^sample(2:6, 1)
  y
}

sweep_problem <- function(seed) {
  set.seed(seed)
  kind <- sample(sweep_kinds, 1)
  family <- sample(names(sweep_families), 1)
  n <- if (kind == "wide") sample(2:8, 1) else sample(8:80, 1)
  p <- if (kind == "wide") n + sample(1:12, 1) else sample(2:6, 1)
  x <- cbind(1, matrix(rnorm(n * (p - 1)), n))
  if (kind == "collinear") x <- cbind(x, x[, 2], x[, 1] - x[, p])
  y <- sweep_response(family, drop(x %*% rnorm(ncol(x))) / sqrt(ncol(x)), kind)
  if (kind == "scales") x[, -1] <- x[, -1] %*% diag(10^sample(c(-4, 0, 4, 8), p - 1, TRUE), p - 1)
  if (kind == "far") x[, p] <- x[, p] + 10^sample(c(3, 6, 9), 1)
  scale <- sample(c(1, 2.5, 10, 100), 1)
  if (kind == "huge_counts" && family %in% c("gaussian", "student", "laplace")) scale <- 1e6
  prior <- sample(c("normal", "laplace", "student"), 1, prob = c(4, 1, 1))
  has_kink <- "laplace" %in% c(family, prior)
  has_aux <- family %in% c("negbin", "gamma", "gaussian", "student", "laplace")
  list(
    kind = kind, log_concave = !"student" %in% c(family, prior),
    arguments = list(
      x = x, y = y, family = sweep_families[[family]],
      prior = switch(prior,
        normal = prior_normal(0, scale),
        laplace = prior_laplace(0, scale),
        student = prior_student(3, 0, scale)
      ),
      aux = if (has_aux && runif(1) < 0.5) sample(c(0.3, 1, 3), 1),
      method = sample(c("kl", "ep", if (!has_kink) "laplace"), 1)
    )
  )
}

# A row per seed. `outcome` is "converged", "warned", or what went wrong.
run_sweep <- function(seeds) {
  do.call(rbind, lapply(seeds, function(seed) {
    problem <- sweep_problem(seed)
    iterations <- NA
    outcome <- tryCatch(
      {
        fit <- do.call(gkl_fit, problem$arguments)
        iterations <- fit$iterations
        sound <- all(is.finite(c(fit$mean, fit$sd, fit$log_evidence)))
        if (!sound) "not finite" else if (fit$converged) "converged" else "failed in silence"
      },
      gausskl_warning_convergence = function(w) "warned",
      error = conditionMessage
    )
    with(problem$arguments, list2DF(list(
      seed = seed, kind = problem$kind, family = paste(family$family, family$link),
      prior = prior$distribution, method = method, log_concave = problem$log_concave,
      iterations = iterations, outcome = outcome
    )))
  }))
}
