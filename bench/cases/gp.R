# Gaussian processes, and linear models with more columns than rows.

gp_data <- function(rows, inputs) {
  x <- matrix(runif(rows * inputs, -3, 3), rows)
  f <- sin(2 * x[, 1]) + x[, inputs] / 3
  list(x = x, y = f + rnorm(rows, 0, 0.3), class = factor(f + rnorm(rows, 0, 0.5) > 0))
}

# One input gives a kernel matrix of low numerical rank, and ten give one of full rank.
for (inputs in c(1, 10)) {
  for (method in c("kl", "ep")) {
    eval(bquote(bench(
      "gaussian processes", .(paste("gkl_gp probit", method)), .(paste("2000 x", inputs)),
      setup = {
        d <- gp_data(2000, .(inputs))
        square <- tcrossprod(d$x) + diag(2000)
      },
      ours = gkl_gp(
        d$x, d$class, binomial("probit"), kernel_se(sqrt(.(inputs)), 2),
        mean = 0, method = .(method)
      ),
      peers = alist(`one Cholesky` = chol(square)),
      target = 1 / 30
    )))
  }
}

bench("gaussian processes", "gkl_gp logit laplace", "1000 x 10",
  setup = d <- gp_data(1000, 10),
  ours = gkl_gp(d$x, d$class, binomial(), kernel_se(3, 1), mean = 0, method = "laplace"),
  peers = alist(kernlab = kernlab::gausspr(
    d$x, d$class,
    scaled = FALSE, kpar = list(sigma = 1 / 18)
  )),
  target = 2
)

bench("gaussian processes", "gkl_gp gaussian", "2000 x 10",
  setup = {
    d <- gp_data(2000, 10)
    square <- tcrossprod(d$x) + diag(2000)
  },
  ours = gkl_gp(d$x, d$y, kernel = kernel_se(3, 1), mean = 0, aux = 0.3),
  peers = alist(kernlab = kernlab::gausspr(
    d$x, d$y,
    scaled = FALSE, kpar = list(sigma = 1 / 18), var = 0.09
  )),
  limit = chol(square),
  target = 2
)

bench("gaussian processes", "predict.gkl_gp", "1000 x 10, 5000 new",
  setup = {
    d <- gp_data(1000, 10)
    new <- gp_data(5000, 10)$x
    fit <- gkl_gp(d$x, d$y, kernel = kernel_se(3, 1), mean = 0, aux = 0.3)
    gram <- function(a, b) exp((tcrossprod(a, b) - outer(rowSums(a^2), rowSums(b^2), "+") / 2) / 9)
    root <- chol(gram(d$x, d$x) + diag(0.09, 1000))
    white <- backsolve(root, d$y, transpose = TRUE)
  },
  ours = predict(fit, new, se.fit = TRUE),
  peers = alist(formula = {
    v <- backsolve(root, gram(d$x, new), transpose = TRUE)
    list(crossprod(v, white), sqrt(1 - colSums(v^2)))
  }),
  target = 2
)

# The baseline is one start of L-BFGS-B on the exact evidence, with its analytic gradient.
learn_by_optim <- function(x, y) {
  squares <- as.matrix(dist(x))^2
  last <- NULL
  at <- function(t) {
    if (!identical(t, last$t)) {
      k <- exp(2 * t[1] - squares / (2 * exp(2 * t[2])))
      root <- chol(k + diag(exp(2 * t[4]), length(y)))
      inverse <- chol2inv(root)
      alpha <- drop(inverse %*% (y - t[3]))
      w <- inverse - tcrossprod(alpha)
      last <<- list(t = t, value = sum(alpha * (y - t[3])) / 2 + sum(log(diag(root))), slope = c(
        sum(w * k), sum(w * k * squares) / (2 * exp(2 * t[2])), -sum(alpha),
        sum(diag(w)) * exp(2 * t[4])
      ))
    }
    last
  }
  optim(c(0, 0, 0, -1), function(t) at(t)$value, function(t) at(t)$slope,
    method = "L-BFGS-B", lower = -5, upper = 5
  )
}

for (rows in c(100, 1000)) {
  eval(bquote(bench("gaussian processes", "gkl_gp learned gaussian", .(paste(rows, "x 2")),
    setup = d <- gp_data(.(rows), 2),
    ours = gkl_gp(d$x, d$y, kernel = kernel_se(), method = "kl"),
    peers = alist(optim = learn_by_optim(d$x, d$y)),
    target = 2
  )))
}

bench("gaussian processes", "gkl_gp learned probit ep ard", "500 x 10",
  setup = {
    d <- gp_data(500, 10)
    square <- tcrossprod(d$x) + diag(500)
  },
  ours = gkl_gp(d$x, d$class, binomial("probit"), kernel_se(ard = TRUE), method = "ep"),
  limit = chol(square)
)

bench("wide models", "gkl_fit logit", "100 x 50000",
  setup = {
    x <- matrix(rnorm(5e6), 100)
    y <- x[, 1] + rnorm(100) > 0
  },
  ours = gkl_fit(x, y, binomial(), prior_normal(0, 0.02)),
  peers = alist(glmnet = glmnet::glmnet(
    x, y, "binomial",
    alpha = 0, lambda = 25, standardize = FALSE, intercept = FALSE
  )),
  limit = tcrossprod(x),
  target = 2
)

bench("wide models", "gkl_fit gaussian, unknown sd", "100 x 50000",
  setup = {
    x <- matrix(rnorm(5e6), 100)
    y <- x[, 1] + rnorm(100)
  },
  ours = gkl_fit(x, y, gaussian(), prior_normal(0, 0.005)),
  limit = tcrossprod(x)
)

# The hyperparameters are sharp here, so the default needs one node.
bench("gaussian processes", "gkl_gp default", "1000 x 1",
  setup = {
    x <- runif(1000, 0, 6)
    y <- sin(5 * x) + rnorm(1000, 0, 0.3)
  },
  ours = gkl_gp(x, y),
  peers = alist(kl = gkl_gp(x, y, method = "kl")),
  target = 1 / 1.2
)
