# The multivariate closed forms against the plain formulas, by Cholesky factors.
two_covariances <- function(n) replicate(2, crossprod(matrix(rnorm(2 * n * n), ncol = n)), FALSE)

plain_inverse <- function(s) chol2inv(chol(s))

plain_cross_entropy <- function(gap, lp, lq) {
  sum(backsolve(lq, cbind(t(lp), gap), transpose = TRUE)^2) / 2 + sum(log(sqrt(2 * pi) * diag(lq)))
}

plain_entropy <- function(l) sum(log(sqrt(2 * pi) * diag(l)) + 0.5)

multivariate_cases <- list(
  alist(kl_mvnormal(m, p, -m, q), {
    lp <- chol(p)
    plain_cross_entropy(2 * m, lp, chol(q)) - plain_entropy(lp)
  }),
  alist(kl_mvnormal_grad(m, p, -m, q), {
    precision <- plain_inverse(q)
    v <- precision %*% (2 * m)
    list(
      v, (precision - plain_inverse(p)) / 2, -v,
      (precision - precision %*% p %*% precision - tcrossprod(v)) / 2
    )
  }),
  alist(mvnormal_entropy(p), plain_entropy(chol(p))),
  alist(mvnormal_cross_entropy(m, p, -m, q), plain_cross_entropy(2 * m, chol(p), chol(q))),
  alist(posterior_mvnormal(m, p, -m, q), {
    precisions <- lapply(list(p, q), solve)
    cov <- solve(precisions[[1]] + precisions[[2]])
    cov %*% (precisions[[1]] %*% m - precisions[[2]] %*% m)
  })
)

for (case in multivariate_cases) {
  for (n in c(5, 500)) {
    eval(bquote(bench("multivariate", .(as.character(case[[1]][[1]])), .(paste(n)),
      setup = {
        list2env(setNames(two_covariances(.(n)), c("p", "q")), environment())
        m <- rnorm(.(n))
      },
      ours = .(case[[1]]), peers = alist(formula = .(case[[2]]))
    )))
  }
}

for (power in c(2, 6)) {
  eval(bquote(bench("multivariate", "mvnormal_fit", .(sprintf("1e%d x 20", power)),
    setup = {
      x <- matrix(rnorm(20 * 10^.(power)), ncol = 20)
      w <- rexp(nrow(x))
    },
    ours = mvnormal_fit(x, w),
    peers = alist(cov.wt = cov.wt(x, w, method = "ML")),
    limit = crossprod(x),
    target = .(if (power == 6) 2 else NA)
  )))
}

others <- list(
  kl_mvnormal_grad = alist(ours = kl_mvnormal_grad(m, s[[1]], -m, s[[2]]), formula = {
    inverses <- lapply(s, function(cov) chol2inv(chol(cov)))
    q <- inverses[[2]]
    list(q - inverses[[1]], q - q %*% (s[[1]] + 4 * tcrossprod(m)) %*% q, q %*% m)
  }),
  mvnormal_entropy = alist(
    ours = mvnormal_entropy(s[[1]]), formula = sum(log(2 * pi * exp(1) * diag(chol(s[[1]]))^2)) / 2
  ),
  mvnormal_cross_entropy = alist(ours = mvnormal_cross_entropy(m, s[[1]], -m, s[[2]]), formula = {
    q <- chol(s[[2]])
    sum(chol2inv(q) * (s[[1]] + 4 * tcrossprod(m))) / 2 + sum(log(sqrt(2 * pi) * diag(q)))
  })
)
for (name in names(others)) {
  eval(bquote(bench("multivariate", .(name), "200",
    setup = {
      s <- two_covariances(200)
      m <- rnorm(200)
    },
    ours = .(others[[name]]$ours), peers = .(others[[name]][-1])
  )))
}
