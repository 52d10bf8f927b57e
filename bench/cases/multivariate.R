two_covariances <- function(n) replicate(2, crossprod(matrix(rnorm(2 * n * n), ncol = n)), FALSE)

for (n in c(5, 500)) {
  eval(bquote({
    bench("multivariate", "kl_mvnormal", .(paste(n)),
      setup = {
        s <- two_covariances(.(n))
        m <- rnorm(.(n))
      },
      ours = kl_mvnormal(m, s[[1]], -m, s[[2]]),
      peers = alist(formula = {
        p <- chol(s[[1]])
        q <- chol(s[[2]])
        whitened <- backsolve(q, cbind(t(p), 2 * m), transpose = TRUE)
        (sum(whitened^2) - length(m)) / 2 + sum(log(diag(q) / diag(p)))
      }),
      limit = lapply(s, chol)
    )
    bench("multivariate", "posterior_mvnormal", .(paste(n)),
      setup = {
        s <- two_covariances(.(n))
        m <- rnorm(.(n))
      },
      ours = posterior_mvnormal(m, s[[1]], -m, s[[2]]),
      peers = alist(formula = {
        precisions <- lapply(s, solve)
        cov <- solve(precisions[[1]] + precisions[[2]])
        cov %*% (precisions[[1]] %*% m - precisions[[2]] %*% m)
      })
    )
  }))
}

bench("multivariate", "mvnormal_fit", "1e6 x 20",
  setup = {
    x <- matrix(rnorm(2e7), ncol = 20)
    w <- rexp(1e6)
  },
  ours = mvnormal_fit(x, w),
  peers = alist(cov.wt = cov.wt(x, w, method = "ML")),
  limit = crossprod(x),
  target = 2
)
