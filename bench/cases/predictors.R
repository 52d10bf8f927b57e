# Whole posteriors of models with several linear predictors, beside other packages' point estimates.
predictor_rows <- function(kind, n = 1e5, p = 20) {
  x <- matrix(rnorm(n * p), n)
  eta <- x %*% matrix(rnorm(4 * p, 0, 0.25), p)
  y <- switch(kind,
    ordinal = cut(eta[, 1] + rlogis(n), c(-Inf, -1.5, -0.5, 0.5, 1.5, Inf), ordered_result = TRUE),
    multinomial = factor(max.col(cbind(0, eta) - log(matrix(rexp(5 * n), n)))),
    zeros = rpois(n, exp(0.5 + eta[, 1] / 3)) * (runif(n) > plogis(eta[, 2] / 2 - 1)),
    spread = rnbinom(n, 2 * exp(x[, 1] / 3), mu = exp(0.5 + eta[, 1] / 3))
  )
  data.frame(y, x)
}

all_columns <- reformulate(paste0("X", 1:20))

bench("predictors", "gkl_glm", "ordinal, 1e5 x 20",
  setup = rows <- predictor_rows("ordinal"),
  ours = gkl_glm(y ~ ., family_ordinal(), rows),
  peers = alist(clm = ordinal::clm(y ~ ., data = rows), polr = MASS::polr(y ~ ., rows)),
  target = 5
)

bench("predictors", "gkl_glm", "multinomial, 1e5 x 20",
  setup = rows <- predictor_rows("multinomial"),
  ours = gkl_glm(y ~ ., family_multinomial(), rows),
  peers = alist(multinom = nnet::multinom(y ~ ., rows, trace = FALSE)),
  target = 5
)

bench("predictors", "gkl_glm", "zero-inflated, 1e5 x 20",
  setup = rows <- predictor_rows("zeros"),
  ours = gkl_glm(y ~ ., poisson(), rows, ziformula = all_columns),
  peers = alist(
    zeroinfl = pscl::zeroinfl(y ~ ., rows),
    glmmTMB = glmmTMB::glmmTMB(update(all_columns, y ~ .), rows, poisson(), all_columns)
  ),
  target = 5
)

bench("predictors", "gkl_glm", "negbin with dispformula, 1e5 x 20",
  setup = rows <- predictor_rows("spread"),
  ours = gkl_glm(y ~ ., family_negbin(), rows, dispformula = ~X1),
  peers = alist(
    glmmTMB = glmmTMB::glmmTMB(update(all_columns, y ~ .), rows, glmmTMB::nbinom2(), ~0, ~X1)
  ),
  target = 5
)

# Each package's own example, by the default and without its importance sampling.
small_predictors <- list(
  "ordinal, wine" = alist(
    rows <- ordinal::wine, gkl_glm(rating ~ temp * contact, family_ordinal(), rows),
    clm = ordinal::clm(rating ~ temp * contact, data = rows)
  ),
  "ordinal, housing" = alist(
    rows <- MASS::housing, gkl_glm(Sat ~ Infl + Type + Cont, family_ordinal(), rows, Freq),
    polr = MASS::polr(Sat ~ Infl + Type + Cont, rows, Freq)
  ),
  "multinomial, birthwt" = alist(
    rows <- transform(MASS::birthwt[-10],
      race = factor(race), ptl = ptl > 0, ftv = factor(pmin(ftv, 2))
    ),
    gkl_glm(low ~ ., family_multinomial(), rows),
    multinom = nnet::multinom(low ~ ., rows, trace = FALSE)
  ),
  "zero-inflated, bioChemists" = alist(
    rows <- pscl::bioChemists,
    gkl_glm(art ~ ., poisson(), rows, ziformula = ~ fem + mar + kid5 + phd + ment),
    zeroinfl = pscl::zeroinfl(art ~ . | ., rows)
  ),
  "zero-inflated, Salamanders" = alist(
    rows <- glmmTMB::Salamanders,
    gkl_glm(count ~ mined + (1 | site), poisson(), rows, ziformula = ~mined),
    glmmTMB = glmmTMB::glmmTMB(count ~ mined + (1 | site), rows, poisson(), ~mined)
  )
)
for (name in names(small_predictors)) {
  for (method in c("auto", "kl")) {
    case <- small_predictors[[name]]
    case[[2]]$method <- method
    eval(bquote(bench("predictors", "gkl_glm", .(paste0(name, ", ", method)),
      setup = .(case[[1]]), ours = .(case[[2]]), peers = .(case[3]), target = 1
    )))
  }
}
