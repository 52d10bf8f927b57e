# Plain sampling of the box, through each model's own predict(), is the reference.
expect_brute_force <- function(model, probabilities, data, classes = levels(data$Species)) {
  inversion <- gkl_invert(model, data = data, prior = prior_flat(), tolerance = 0.02)
  expect_equal(inversion$classes, classes)
  expect_equal(inversion$features, c("Sepal.Width", "Petal.Length"))
  grid <- expand.grid(lapply(data[inversion$features], function(x) {
    min(x) + diff(range(x)) * ppoints(150, 0.5)
  }))
  p <- probabilities(grid)
  expect_lt(max(abs(inversion$share - colMeans(p))), 0.01)
  for (k in seq_along(classes)) {
    truth <- cov.wt(grid, p[, k], method = "ML")
    sd <- sqrt(diag(truth$cov))
    expect_lt(max(abs(c(inversion$mean[, k] - truth$center, inversion$sd[, k] - sd)) / sd), 0.04)
  }
}

flowers <- iris[c("Sepal.Width", "Petal.Length", "Species")]
pair <- droplevels(flowers[51:150, ])
reversed <- flowers[2:1]
indicators <- function(class) outer(as.integer(class), seq_len(nlevels(class)), "==") + 0

test_that("a random forest is inverted as it is", {
  skip_if_not_installed("randomForest")
  set.seed(1)
  by_formula <- randomForest::randomForest(Species ~ ., flowers, ntree = 10)
  expect_brute_force(by_formula, function(x) predict(by_formula, x, type = "prob"), flowers)
  unnamed <- randomForest::randomForest(unname(as.matrix(pair[1:2])), pair$Species, ntree = 10)
  expect_brute_force(
    unnamed, function(x) predict(unnamed, unname(as.matrix(x)), type = "prob"), pair
  )
  regression <- randomForest::randomForest(mpg ~ wt, mtcars, ntree = 2)
  expect_error(gkl_invert(regression, data = mtcars, prior = prior_flat()), "for regression")
})

test_that("ranger's probabilities and votes are inverted", {
  skip_if_not_installed("ranger")
  set.seed(2)
  forest <- ranger::ranger(Species ~ ., flowers, num.trees = 5, probability = TRUE, num.threads = 1)
  expect_brute_force(forest, function(x) predict(forest, x, num.threads = 1)$predictions, flowers)
  tree <- ranger::ranger(Species ~ ., pair[100:1, ], num.trees = 1, num.threads = 1)
  expect_brute_force(
    tree, function(x) indicators(predict(tree, x, num.threads = 1)$predictions), pair
  )
})

test_that("a support vector machine gives its probabilities, or else its decisions", {
  skip_if_not_installed("e1071")
  set.seed(3)
  soft <- e1071::svm(Species ~ ., pair[100:1, ], probability = TRUE)
  expect_brute_force(soft, function(x) {
    attr(predict(soft, x, probability = TRUE), "probabilities")[, levels(pair$Species)]
  }, pair)
  hard <- e1071::svm(pair[2:1], pair$Species)
  expect_brute_force(hard, function(x) indicators(predict(hard, x[2:1])), pair)
})

test_that("trees, networks and discriminants are inverted as they are", {
  for (package in c("rpart", "nnet", "MASS")) skip_if_not_installed(package)
  set.seed(4)
  tree <- rpart::rpart(Species ~ ., flowers)
  expect_brute_force(tree, function(x) predict(tree, x), flowers)
  network <- nnet::nnet(Species ~ ., flowers, size = 3, decay = 0.1, trace = FALSE)
  expect_brute_force(network, function(x) predict(network, x), flowers)
  single <- nnet::nnet(
    pair[1:2], as.integer(pair$Species) - 1, size = 2, decay = 0.01, trace = FALSE
  )
  expect_brute_force(
    single, function(x) cbind(1 - predict(single, x), predict(single, x)), pair, c("0", "1")
  )
  logit <- nnet::multinom(Species ~ ., flowers, decay = 0.1, trace = FALSE)
  expect_brute_force(logit, function(x) predict(logit, x, type = "probs"), flowers)
  ordinal <- MASS::polr(
    Species ~ Sepal.Width + I(Petal.Length > 4), flowers[c(1:150, 1), ], start = c(0, 1, 0, 1)
  )
  expect_brute_force(ordinal, function(x) predict(ordinal, x, type = "probs"), flowers)
  linear <- MASS::lda(Species ~ ., flowers)
  expect_brute_force(linear, function(x) predict(linear, x)$posterior, flowers)
  unnamed <- MASS::lda(unname(as.matrix(pair[1:2])), pair$Species)
  expect_brute_force(unnamed, function(x) predict(unnamed, unname(as.matrix(x)))$posterior, pair)
  quadratic <- MASS::qda(reversed, flowers$Species)
  expect_brute_force(quadratic, function(x) predict(quadratic, x[2:1])$posterior, flowers)

  refused <- function(model, data = flowers, ...) {
    gkl_invert(model, data = data, prior = prior_flat(), ...)
  }
  expect_error(refused(rpart::rpart(mpg ~ wt, mtcars)), "anova", class = "gausskl_error_type")
  expect_error(refused(linear, flowers[-1]), "no column `Sepal.Width`")
  expect_error(refused(single, iris), "takes 2 features by position")
  expect_error(refused(linear, log = TRUE), "`log`")
  expect_error(gkl_invert(linear, flowers, prior = prior_flat()), "Name the argument `data`")
})

test_that("any other model needs only `predict`", {
  set.seed(5)
  model <- lm(as.integer(Species) - 1 ~ ., pair)
  score <- function(model, newdata) {
    p <- plogis(4 * predict(model, newdata) - 2)
    cbind(versicolor = 1 - p, virginica = p)
  }
  expect_error(gkl_invert(model, data = pair, prior = prior_flat()), "Give `predict`")
  found <- gkl_invert(
    model, data = pair, prior = prior_flat(), predict = score, upper = c(Sepal.Width = 5)
  )
  expect_equal(found$upper, c(5, 6.9))
  grid <- expand.grid(
    Sepal.Width = 2 + 3 * ppoints(99, 0.5), Petal.Length = 3 + 3.9 * ppoints(99, 0.5)
  )
  p <- score(model, grid)
  expect_equal(found$mean, t(crossprod(p, as.matrix(grid)) / colSums(p)), tolerance = 1e-3)
})

test_that("our ordinal, multinomial, multilevel and smooth fits are inverted as they are", {
  set.seed(6)
  # Classes that overlap have narrow posteriors, whose predictions are quick.
  flowers <- flowers[rep(1:150, 4), ]
  flowers$Species[1:300] <- sample(flowers$Species[1:300])
  pair <- droplevels(flowers[flowers$Species != "setosa", ])
  for (family in list(family_ordinal(), family_multinomial())) {
    fit <- gkl_glm(Species ~ Sepal.Width + Petal.Length, family, flowers, method = "kl")
    expect_brute_force(fit, function(x) predict(fit, x, type = "response"), flowers)
  }
  smooth <- gkl_glm(
    Species ~ Sepal.Width + s(Petal.Length, k = 5), binomial, pair, method = "laplace"
  )
  expect_brute_force(smooth, function(x) {
    p <- predict(smooth, x, type = "response")
    cbind(1 - p, p)
  }, pair)

  data <- data.frame(x = runif(300), g = rep(1:3, 100), h = rep(1:2, each = 150))
  data$y <- runif(300) < plogis(3 * data$x - data$g)
  fit <- gkl_glm(y ~ x + (1 | g), binomial, data, method = "laplace")
  found <- gkl_invert(fit, 0, 1, prior_flat(), tolerance = 0.02, data = data)
  p <- matrix(predict(fit, expand.grid(x = ppoints(100, 0.5), g = 1:3), type = "response"), 100)
  expect_equal(unname(found$level_share[, 2]), colSums(p) / sum(p), tolerance = 0.005)
  custom <- gkl_glm(x ~ h, family_custom(function(y, eta) -(y - eta)^2), data, method = "kl")
  expect_error(gkl_invert(custom, 0, 1, prior_flat()), "not binomial", class = "gausskl_error_type")
  fit$likelihood <- "text"
  expect_error(gkl_invert(fit, data = data, prior = prior_flat()), "damaged")
  nested <- gkl_glm(y ~ x + (1 | g:h), binomial, data, method = "laplace")
  expect_error(gkl_invert(nested, data = data, prior = prior_flat()), "`g:h`")
})
