# The peer is plain sampling from the prior with the same budget of a million rows. It is no more
# accurate in 4 features, and finds nothing in 20. The limit is the classifier on the rows we use.
plain_sampling <- function(classifier, lower, upper) {
  x <- mapply(runif, 1e6, lower, upper)
  apply(cbind(classifier(x)), 2, function(p) cov.wt(x, p, method = "ML"))
}

bench("audit", "gkl_invert", "qda, 4 features",
  setup = {
    model <- MASS::qda(iris[1:4], iris$Species)
    classifier <- function(x) predict(model, unname(x))$posterior
    lower <- unname(sapply(iris[1:4], min))
    upper <- unname(sapply(iris[1:4], max))
    x <- mapply(runif, gkl_invert(classifier, lower, upper, prior_flat())$rows, lower, upper)
  },
  ours = gkl_invert(classifier, lower, upper, prior_flat()),
  peers = alist(sampling = plain_sampling(classifier, lower, upper)),
  limit = classifier(x),
  target = 2
)

bench("audit", "gkl_invert", "bumps, 20 features",
  setup = {
    centre <- runif(20, -1, 1)
    classifier <- function(x) exp(-2 * colSums((t(x) - centre)^2))
    box <- rep(3, 20)
    x <- mapply(runif, gkl_invert(classifier, -box, box, prior_flat())$rows, -box, box)
  },
  ours = gkl_invert(classifier, -box, box, prior_flat()),
  peers = alist(sampling = plain_sampling(classifier, -box, box)),
  limit = classifier(x),
  target = 2
)

bench("audit", "gkl_recovery", "1e5 rows",
  setup = {
    x <- rnorm(1e5)
    labels <- runif(1e5) < exp(-2 * (x - 1)^2)
    inversion <- gkl_invert(function(x) exp(-2 * (x - 1.2)^2), -3, 3, prior_flat())
  },
  ours = gkl_recovery(inversion, x, labels),
  peers = alist(moments = c(tapply(x, labels, mean), tapply(x, labels, var)))
)
