# Requests that are too large, in sessions with 2 GB of address space.

requests <- list(
  R = list(
    start = c(
      "x <- cbind(1, sin(1:2e4)); y <- as.numeric(cos(1:2e4) > 0); prior <- prior_normal(0, 1)",
      "eye <- Matrix::Diagonal(2e4); fit <- gkl_fit(x, y, 'binomial', prior)",
      "wide <- gkl_fit(eye, y, 'binomial', prior, covariance = 'diagonal')",
      "gp <- gkl_gp(x[1:9, 2], y[1:9], kernel = kernel_se(1, 1), aux = 1)",
      "inversion <- gkl_invert(function(x) exp(-x^2), -3, 3, prior, tolerance = 0.05)",
      "set.seed(1); web <- Matrix::rsparsematrix(2e4, 2e4, nnz = 2e5)",
      "long <- seq(0, 1, length.out = 7e7)"
    ),
    attempt = paste(
      "used <- system.time(said <- tryCatch(%s, error = function(e) c(class(e)[1], e$message)));",
      "cat(said[1:2], 'seconds', used[[1]] + used[[2]], '\\n')"
    ),
    refusal = "gausskl_error_size",
    calls = c(
      "kl_normal(1:3e9, 1, 0, 1)", "error_rates(1:3e9, 1, 0)", "kl_normal(1:1e9, 1, 0, 1)",
      "error_rates(long, 1, 0)", "gkl_fit(x, 1:3e9, 'poisson', prior)", "mvnormal_fit(1:3e9)",
      "expected_loglik(0, 1:1e9, 1, 'poisson')", "mvnormal_fit(t(x))",
      "gkl_fit(web, y, 'binomial', prior)", "vcov(wide)",
      "gkl_fit(eye, y, 'binomial', prior, covariance = 'banded', width = 1e4)",
      "gkl_fit_shards(1, function(k) list(x = eye, y = y), 'binomial', prior)",
      "gkl_draws(fit, 1e5, 'link')", "gkl_draws(wide, 1e5)", "gkl_check(wide, 1e5)",
      "gkl_gp(x[1:9000, 2], y[1:9000])", "gkl_draws(gp, 1e9)",
      "predict(gp, long, se.fit = TRUE, interval = 'credible')", "predict(fit, 1:3e9)",
      "predict(fit, new('dgCMatrix', Dim = c(1e9L, 2L), p = integer(3)))",
      "simulate(inversion, 1e9)", "gkl_invert(sum, -(1:1e5), 1:1e5, prior)",
      "gkl_invert(function(x) matrix(1e-6, nrow(x), 1001), -1, 1, prior)"
    ),
    left_to_host = "gkl_gp(eye, y)"
  ),
  Octave = list(
    start = c(
      "x = [ones(2e4, 1), sin(1:2e4)']; y = cos(1:2e4)' > 0; prior = prior_normal(0, 1);",
      "eye = speye(2e4); fit = gkl_fit(x, y, 'binomial', 'prior', prior);",
      "wide = gkl_fit(eye, y, 'binomial', 'prior', prior, 'covariance', 'diagonal');",
      "gp = gkl_gp(x(1:9, 2), y(1:9), 'gaussian', 'kernel', kernel_se(1, 1), 'aux', 1);",
      "rand('seed', 1); web = sparse(repmat(1:2e4, 1, 10), randi(2e4, 1, 2e5), 1);",
      "inversion = gkl_invert(@(x) exp(-x .^ 2), -3, 3, prior, 'tolerance', 0.05);"
    ),
    attempt = paste(
      "start = cputime(); try, said = %s; catch e, disp([e.identifier, e.message]); end;",
      "printf('seconds %%g\\n', cputime() - start)"
    ),
    refusal = "gausskl:size",
    calls = c(
      "kl_normal(1:3e9, 1, 0, 1)", "kl_normal(y, 1, y', 1)", "kl_normal_grad(y, 1, y(1:4e3)', 1)",
      "kl_normal(eye, 1, 0, 1)", "gkl_fit(x, 1:3e9, 'poisson', 'prior', prior)",
      "mvnormal_fit(x')", "expected_loglik(0, 1:3e9, 1, 'poisson')",
      "gkl_fit(web, y, 'binomial', 'prior', prior)", "gkl_vcov(wide)",
      "gkl_fit_shards(1, @(k) struct('x', eye, 'y', y), 'binomial', prior)",
      "gkl_draws(fit, 1e5, 'type', 'link')", "gkl_draws(wide, 1e5)", "gkl_check(wide, 1e5)",
      "gkl_gp(x(1:9000, 2), y(1:9000), 'gaussian')",
      "gkl_draws(gp, 1e9)", "gkl_predict(fit, sparse(1e9, 2))", "gkl_predict(gp, 1:3e9)",
      "gkl_draws(inversion, 1e9)", "gkl_invert(@sum, -(1:1e5), 1:1e5, prior)",
      "gkl_invert(@(x) 1e-6 * ones(rows(x), 1001), -1, 1, prior)"
    ),
    left_to_host = c("gkl_gp(eye, y, 'gaussian')", "mvnormal_fit(1:3e9)", "gkl_predict(gp, 1:1e9)")
  )
)

for (host in names(requests)) {
  test_that(paste(host, "refuses each within a second of work, and lives"), {
    asked <- requests[[host]]
    session <- new_session(host, cap = "2000000")
    expect_no_match(session$ask(asked$start), "[Ee]rror")
    for (call in c(asked$calls, asked$left_to_host)) {
      shown <- session$ask(sprintf(asked$attempt, call))
      # The host itself expands these, and fails in its own words.
      expect_match(shown, if (call %in% asked$calls) asked$refusal else "alloc", label = call)
      expect_lt(numbers_after("seconds", shown), 1, label = call)
    }
  })
}

test_that("a long sequence is not expanded only to be refused for its length", {
  expect_error(kl_normal(1:3e9, 1:2, 0, 1), class = "gausskl_error_shape")
  shown <- new_session("Octave", "2000000")$ask("kl_normal(1:3e9, 1:2, 0, 1)")
  expect_match(shown, "error: kl_normal: `sd1`")
})
