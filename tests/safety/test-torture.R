# R's glue, with a collection at every allocation. That is slow, so the calls go to it directly.

tortured <- compiler::cmpfun(function(entry, ...) {
  force(list(...))
  gctorture(TRUE)
  on.exit(gctorture(FALSE))
  .Call(entry, ...)
})

test_that("the gateway of the operations survives", {
  x <- Matrix::Matrix(examples$x, sparse = TRUE)
  latin <- iconv("caf\u00e9", "UTF-8", "latin1")
  shard <- function(request) list(call_core("add_shard", list(request = request, x = x, y = 1:12)))
  calls <- list(
    fit = list(
      x = x, y = examples$y > 0, family = "binomial", prior = examples$prior, names = c(latin, "b")
    ),
    predict = list(fit = examples$model, interval = "prediction", se = TRUE),
    fit_shards = list(gather = shard, family = "gaussian", prior = examples$prior, aux = 1L),
    expected_loglik = list(y = 0:1, mean = 0.5, sd = 1L, family = `-`),
    inversion_draws = list(inversion = examples$inversion, n = 2L)
  )
  for (operation in names(calls)) {
    wanted <- withr::with_seed(1, call_core(operation, calls[[operation]]))
    found <- withr::with_seed(1, tortured(C_call_core, operation, calls[[operation]]))
    expect_identical(found, wanted)
  }
})

test_that("the gateway of the closed forms survives", {
  grid <- matrix(1:4, 2, dimnames = list(c("a", "b"), NULL))
  for (mean in list(c(a = 1, a = 2), grid, I(1:3))) {
    found <- tortured(C_closed_form, "kl_normal_grad", mean, 1L, TRUE, 2, -9, 9, NULL, NULL, NULL)
    expect_identical(found, kl_normal_grad(mean, 1L, TRUE, 2, -9, 9))
  }
})

test_that("conditions survive", {
  caught <- function(...) tryCatch(tortured(...), condition = identity)
  expect_s3_class(caught(C_call_core, "threads", list(n = "a")), "gausskl_error_type")
  expect_s3_class(
    caught(C_closed_form, "kl_prior", 0, -1, -3, 3, FALSE, NULL, NULL, NULL, NULL),
    "gausskl_warning"
  )
})
