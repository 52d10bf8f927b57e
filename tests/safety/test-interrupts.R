# A call that ends early must leave the session as it was.

folder <- withr::local_tempdir()
processx::run("cc", c("-shared", "-fPIC", "probe.c", "-lgsl", "-o", file.path(folder, "probe.so")))
file.copy("probe.c", folder)
processx::run("mkoctfile", c("--mex", "-DAS_MEX", "probe.c", "-lgsl"), wd = folder)

# Each fit holds well over ten megabytes when it is stopped.
scripts <- list(
  R = list(
    start = c(
      sprintf("dyn.load('%s/probe.so')", folder),
      "state <- function() { gc(); cat('state', .C('probe', double(3))[[1]], '\\n') }",
      "x <- cbind(1, sin(1:1e6)); y <- as.numeric(cos(1:1e6) > 0); prior <- prior_normal(0, 1)",
      "fit <- function(family) gkl_fit(x, y, family, prior, method = 'ep')$converged",
      "inputs <- matrix(sin((1:12500)^2), 2500)"
    ),
    sound = "cat('converged', +fit('binomial'), '\\n')",
    slow = "gkl_gp(inputs, y[1:2500], binomial(), kernel_se(ard = TRUE), method = 'ep')",
    waiting = "fit(function(eta, y) { cat('in', 'callback\\n'); Sys.sleep(60) })",
    failing = c("fit(function(eta, y) stop('mine'))", "mvnormal_entropy(cbind(1:2, 2:1))")
  ),
  Octave = list(
    start = c(
      sprintf("addpath('%s')", folder), "state = @() printf('state %g %g %g\\n', probe());",
      "x = [ones(1e6, 1), sin(1:1e6)']; y = cos(1:1e6)' > 0; prior = prior_normal(0, 1);",
      "fit = @(family) gkl_fit(x, y, family, 'prior', prior, 'method', 'ep').converged;",
      "inputs = reshape(sin((1:12500) .^ 2), 2500, 5);",
      "function out = waits(eta, y), printf('in %s\\n', 'callback'); pause(60); end"
    ),
    sound = "printf('converged %d\\n', fit('binomial'))",
    slow = "gkl_gp(inputs, y(1:2500), 'binomial', 'kernel', kernel_se('ard', 1), 'method', 'ep');",
    waiting = "fit(@waits)",
    failing = c("fit(@(eta, y) 1 + error('mine'))", "mvnormal_entropy([1 2; 2 1])")
  )
)

for (host in names(scripts)) {
  test_that(paste("errors and interrupts leave", host, "intact, and progress shows"), {
    script <- scripts[[host]]
    session <- new_session(host)
    before <- numbers_after("state", session$ask(script$start, script$sound, "state()"))
    expect_intact <- function() {
      after <- numbers_after("state", session$ask("state()"))
      expect_identical(after[1:2], before[1:2])
      expect_lt(after[3] - before[3], 5)
    }
    expect_match(session$ask(script$failing), "mine.*positive definite")
    expect_intact()
    for (cue in list(c(script$waiting, "in callback"), c(script$slow, "\r(Iteration|Hyper)"))) {
      session$send(cue[1])
      session$await(cue[2])
      session$interrupt()
      session$await(">\\s*$")
      expect_intact()
    }
    expect_identical(numbers_after("converged", session$ask(script$sound)), 1)
  })
}
