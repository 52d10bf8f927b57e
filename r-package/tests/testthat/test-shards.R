shard_data <- function(family) {
  set.seed(3)
  x <- cbind(one = 1, a = rnorm(600), b = runif(600))
  eta <- drop(x %*% c(0.3, 0.8, -0.5))
  y <- switch(family,
    binomial = rbinom(600, 1, plogis(eta)),
    negbin = rnbinom(600, size = 2, mu = exp(eta)),
    eta + rt(600, 5)
  )
  list(x = x, y = y, weights = rep(1:3, 200), offset = sin(1:600) / 4)
}

reader_of <- function(data) {
  force(data)
  function(rows) lapply(data, function(v) if (is.matrix(v)) v[rows, , drop = FALSE] else v[rows])
}

thirds <- list(1, 2:250, integer(), 251:600)

expect_same_fit <- function(fit, whole) {
  expect_lt(max(abs(fit$mean - whole$mean) / whole$sd), 1e-6)
  expect_lt(max(abs(fit$sd / whole$sd - 1)), 1e-6)
  expect_equal(fit$log_evidence, whole$log_evidence, tolerance = 1e-9)
  expect_identical(names(fit$mean), names(whole$mean))
}

test_that("shards give the in-memory fit, with an unknown spread too", {
  for (family in c("binomial", "gaussian", "negbin", "student")) {
    for (method in c("kl", "laplace")) {
      data <- shard_data(family)
      settings <- list(family = family, prior = prior_student(3, 0, 2), method = method)
      fit <- do.call(gkl_fit_shards, c(list(thirds, reader_of(data)), settings))
      expect_same_fit(fit, do.call(gkl_fit, c(data, settings)))
    }
  }
})

test_that("shards may be sparse or ill-conditioned", {
  data <- shard_data("binomial")
  data$x[, "b"] <- data$x[, "b"] + 1e6
  whole <- do.call(gkl_fit, c(data, list(binomial(), prior = prior_flat())))
  read <- function(rows) within(reader_of(data)(rows), x <- Matrix::Matrix(x, sparse = TRUE))
  expect_same_fit(gkl_fit_shards(thirds[-3], read, binomial(), prior_flat()), whole)
})

test_that("a failed or faulty read names the shard", {
  data <- shard_data("binomial")
  fit_with <- function(spoil) {
    read <- function(name) if (name == "b.csv") spoil(data) else data
    gkl_fit_shards(c("a.csv", "b.csv"), read, binomial(), prior_normal(0, 1))
  }
  expect_error(fit_with(function(d) stop("disk is full")), "shard 2 \\(b.csv\\): disk is full",
    class = "gausskl_error_callback"
  )
  expect_error(fit_with(function(d) within(d, y[5] <- 2)), "shard 2 .*`y`.*row 5")
  expect_error(fit_with(function(d) within(d, x <- x[, 1:2])), "shard 2 .*columns")
  expect_error(fit_with(function(d) within(d, x <- x[, 3:1])), "shard 2 .*Column 1")
  expect_error(fit_with(function(d) 1), "shard 2 .*list")
  expect_error(fit_with(function(d) within(d, weights <- runif(600))), "same rows")
  expect_error(
    gkl_fit_shards(1, function(k) data, binomial(), prior_normal(0, 1), method = "ep"),
    class = "gausskl_error_unsupported"
  )
})

test_that("a cluster gives the in-memory fit, and a lost worker names its shards", {
  cluster <- parallel::makeCluster(2)
  on.exit(parallel::stopCluster(cluster[1]))
  on.exit(close(cluster[[2]]$con), add = TRUE)
  parallel::clusterCall(cluster, function(paths) .libPaths(paths), .libPaths())
  data <- shard_data("negbin")
  prior <- prior_normal(0, 5)
  fit <- gkl_fit_shards(thirds, reader_of(data), family_negbin(), prior, cluster)
  expect_same_fit(fit, do.call(gkl_fit, c(data, list(family_negbin(), prior = prior))))

  failing <- function(k) if (k == 1) stop("no such file") else data
  expect_error(gkl_fit_shards(1:2, failing, poisson(), prior, cluster), "shard 1: no such file")
  expect_identical(parallel::clusterEvalQ(cluster, 7), list(7, 7))

  dying <- function(k) if (k == 4) quit(save = "no") else data
  expect_error(gkl_fit_shards(1:4, dying, poisson(), prior, cluster), "worker 2 .* shard 3, 4")
  expect_identical(parallel::clusterEvalQ(cluster[1], 7), list(7))
})

test_that("the workers after a lost one are left idle and empty", {
  cluster <- parallel::makeCluster(2)
  on.exit(parallel::stopCluster(cluster[2]))
  on.exit(close(cluster[[1]]$con), add = TRUE)
  parallel::clusterCall(cluster, function(paths) .libPaths(paths), .libPaths())
  data <- shard_data("binomial")
  dying <- function(k) if (k == 1) quit(save = "no") else data
  expect_error(
    gkl_fit_shards(1:4, dying, binomial(), prior_normal(0, 1), cluster), "worker 1 .* shard 1, 2",
    class = "gausskl_error_callback"
  )
  expect_identical(parallel::clusterEvalQ(cluster[2], length(gausskl:::kept)), list(0L))
})

test_that("an interrupt leaves no reply unread", {
  skip_on_os("windows")
  cluster <- parallel::makeCluster(2)
  on.exit(parallel::stopCluster(cluster))
  parallel::clusterCall(cluster, function(paths) .libPaths(paths), .libPaths())
  data <- shard_data("binomial")
  caller <- Sys.getpid()
  interrupting <- function(k) {
    if (k == 1) tools::pskill(caller, tools::SIGINT)
    data
  }
  outcome <- tryCatch(interrupt = function(condition) "interrupted", {
    gkl_fit_shards(1:2, interrupting, binomial(), prior_normal(0, 1), cluster)
    Sys.sleep(10) # R may put an interrupt off until it next waits
  })
  expect_identical(outcome, "interrupted")
  expect_identical(parallel::clusterEvalQ(cluster, length(gausskl:::kept)), list(0L, 0L))
})

test_that("the package calls only what other packages export", {
  functions <- Filter(is.function, as.list(asNamespace("gausskl"), all.names = TRUE))
  used <- unlist(lapply(functions, function(f) all.names(body(f))))
  expect_identical(intersect(used, c(":::", "getFromNamespace")), character())
})

test_that("the default prior of an sd under the log link does not depend on the split", {
  set.seed(1)
  x <- cbind(1, sort(rnorm(400)))
  y <- exp(3 + x[, 2]) + rnorm(400, 0, 5)
  whole <- gkl_fit(x, y, gaussian("log"), prior_normal(0, 5))
  read <- function(rows) list(x = x[rows, ], y = y[rows])
  shards <- split(1:400, rep(1:4, each = 100))
  parts <- gkl_fit_shards(shards, read, gaussian("log"), prior_normal(0, 5))
  expect_equal(parts$log_evidence, whole$log_evidence, tolerance = 1e-8)
})
