# Whole posteriors of survival times and proportions, beside other packages' point estimates.
outcome_rows <- function(n, p) {
  x <- matrix(rnorm(n * (p - 1)), n)
  eta <- drop(x %*% rnorm(p - 1, 0, 0.2))
  time <- exp(1 + eta) * rexp(n)^0.7
  end <- rexp(n, 0.2)
  list(
    times = data.frame(y = survival::Surv(pmin(time, end), time < end), x),
    shares = data.frame(y = rbeta(n, 20 * plogis(eta), 20 * plogis(-eta)), x)
  )
}

for (family in c("weibull", "lognormal", "loglogistic")) {
  eval(bquote(bench("outcomes", "gkl_glm", .(paste0(family, ", 1e5 x 20")),
    setup = rows <- outcome_rows(1e5, 20)$times,
    ours = gkl_glm(y ~ ., .(family), rows),
    peers = alist(survreg = survival::survreg(y ~ ., rows, dist = .(family))),
    target = 3
  )))
}

bench("outcomes", "gkl_glm", "beta, 1e5 x 20",
  setup = rows <- outcome_rows(1e5, 20)$shares,
  ours = gkl_glm(y ~ ., family_beta(), rows),
  peers = alist(betareg = betareg::betareg(y ~ ., rows)),
  target = 5
)

small_outcomes <- list(
  ovarian = survival::Surv(futime, fustat) ~ ecog.ps + rx,
  lung = survival::Surv(time, status) ~ age + sex
)
for (name in names(small_outcomes)) {
  eval(bquote(bench("outcomes", "gkl_glm", .(paste0("weibull, ", name)),
    setup = rows <- getExportedValue("survival", .(name)),
    ours = gkl_glm(.(small_outcomes[[name]]), family_weibull(), rows),
    peers = alist(survreg = survival::survreg(.(small_outcomes[[name]]), rows)),
    target = 1
  )))
}

if (requireNamespace("betareg", quietly = TRUE)) {
  bench("outcomes", "gkl_glm", "beta, GasolineYield",
    setup = rows <- get(data("GasolineYield", package = "betareg", envir = environment())),
    ours = gkl_glm(yield ~ batch + temp, family_beta(), rows),
    peers = alist(betareg = betareg::betareg(yield ~ batch + temp, rows)),
    target = 1
  )
}
