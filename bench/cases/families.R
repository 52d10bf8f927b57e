# expected_loglik beside the plain vectorised formula: the closed form where there is one, and
# otherwise a 10-node Gauss-Hermite rule, which is as accurate only for sds up to about 0.4.
hermite_terms <- function(log_density, m, s) {
  jacobi <- diag(0, 10)
  jacobi[cbind(2:10, 1:9)] <- sqrt(1:9)
  rule <- eigen(jacobi, symmetric = TRUE)
  z <- rule$values
  terms <- log_density(m + outer(s, z)) %*% (rule$vectors[1, ]^2 * cbind(1, z, z^2 - 1))
  list(terms[, 1], terms[, 2] / s, terms[, 3] / s)
}

site_rows <- function(n, sd) {
  m <- rnorm(n)
  list(
    m = m, s = sd * runif(n, 0.5, 1.5), binary = as.double(runif(n) < plogis(m)),
    count = as.double(rpois(n, exp(m))), real = m + rt(n, 4)
  )
}

site_cases <- list(
  logit = alist(
    expected_loglik(binary, m, s, binomial()),
    hermite_terms(function(eta) binary * eta - log1p(exp(eta)), m, s)
  ),
  probit = alist(
    expected_loglik(binary, m, s, binomial("probit")),
    hermite_terms(function(eta) pnorm((2 * binary - 1) * eta, log.p = TRUE), m, s)
  ),
  cloglog = alist(
    expected_loglik(binary, m, s, binomial("cloglog")),
    hermite_terms(function(eta) binary * log(expm1(exp(eta))) - exp(eta), m, s)
  ),
  negbin = alist(
    expected_loglik(count, m, s, family_negbin(), aux = 2),
    hermite_terms(function(eta) {
      log(4 * count + 4) + count * eta - (count + 2) * log(2 + exp(eta))
    }, m, s)
  ),
  student = alist(
    expected_loglik(real, m, s, family_student(), aux = 1),
    hermite_terms(function(eta) log(0.375) - 2.5 * log1p((real - eta)^2 / 4), m, s)
  ),
  poisson = alist(
    expected_loglik(count, m, s, poisson()),
    {
      rate <- exp(m + s^2 / 2)
      list(count * m - rate - lgamma(count + 1), count - rate, -s * rate)
    }
  ),
  custom = alist(
    expected_loglik(binary, m, s, function(eta, y) y * eta - log1p(exp(eta))),
    hermite_terms(function(eta) binary * eta - log1p(exp(eta)), m, s)
  )
)

for (name in names(site_cases)) {
  for (size in list(c(1e3, 0.1), c(1e6, 0.1), c(1e5, 1))) {
    label <- sprintf("%s, 1e%d, sd %g", name, log10(size[1]), size[2])
    eval(bquote(bench("families", "expected_loglik", .(label),
      setup = rows <- site_rows(.(size[1]), .(size[2])),
      ours = with(rows, .(site_cases[[name]][[1]])),
      peers = alist(formula = with(rows, .(site_cases[[name]][[2]]))),
      target = .(if (name != "custom" && size[2] < 1) if (size[1] < 1e6) 1 else 5 else NA)
    )))
  }
}
