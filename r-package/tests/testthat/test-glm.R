# The formula interface, and data as users hold it.

same_fit <- function(a, b, tolerance = 1e-6) {
  expect_equal(unname(coef(a)), unname(coef(b)), tolerance = tolerance)
  expect_equal(unname(a$sd), unname(b$sd), tolerance = tolerance)
  expect_equal(a$log_evidence, b$log_evidence, tolerance = tolerance)
}

# Under flat priors Laplace's method is maximum likelihood.
like_glm <- function(fit) {
  call <- fit$call
  call[[1]] <- quote(gkl_glm)
  call[c("prior", "prior_intercept", "method")] <- list(prior_flat(), prior_flat(), "laplace")
  eval(call, parent.frame())
}

test_that("formulas mean what they do in glm, for old and new rows", {
  cars <- transform(mtcars, cyl = factor(cyl), gear = ordered(gear), manual = am == 1)
  exact <- glm.control(1e-13)
  references <- list(
    glm(carb ~ cyl * wt + gear, poisson, cars, control = exact),
    glm(carb ~ poly(wt, 2) + scale(hp) + manual, poisson, cars, subset = mpg > 14, control = exact),
    glm(carb ~ splines::ns(wt, 3) + offset(log(hp)), "poisson", cars, control = exact),
    glm(vs ~ wt, binomial("probit"), cars, weights = carb, offset = qsec / 10, control = exact),
    glm(carb ~ cyl, poisson(), cars, contrasts = list(cyl = "contr.sum"), control = exact)
  )
  for (reference in references) {
    fit <- like_glm(reference)
    expect_equal(coef(fit), coef(reference), tolerance = 1e-5)
    expect_equal(model.matrix(fit), model.matrix(reference))
    expect_equal(model.frame(fit), model.frame(reference), ignore_formula_env = TRUE)
    expect_equal(formula(fit), formula(reference), ignore_formula_env = TRUE)
    expect_equal(family(fit)[c("family", "link")], family(reference)[c("family", "link")])
    expect_equal(predict(fit), predict(reference), tolerance = 1e-5)
    expect_equal(predict(fit, cars[3:5, ]), predict(reference, cars[3:5, ]), tolerance = 1e-5)
  }
  fit <- like_glm(references[[2]])
  expect_equal(vcov(fit), vcov(references[[2]]), tolerance = 1e-5)
  expect_equal(confint(fit, 2:3, 0.9), confint.default(references[[2]], 2:3, 0.9), tolerance = 1e-5)
})

test_that("the data may be missing, a tibble or a list, and a fit can be updated", {
  fit <- gkl_glm(mpg ~ wt, data = mtcars)
  same_fit(with(mtcars, gkl_glm(mpg ~ wt)), fit)
  same_fit(gkl_glm("mpg ~ wt", data = as.list(mtcars)), fit)
  same_fit(gkl_glm(mpg ~ wt, data = mtcars, control = glm.control()), fit)
  same_fit(update(fit, . ~ . + hp), gkl_glm(mpg ~ wt + hp, data = mtcars))
  expect_named(coef(gkl_glm(mpg ~ 0 + wt, data = mtcars)), "wt")
  expect_identical(fit$format, 2)
  skip_if_not_installed("tibble")
  same_fit(gkl_glm(mpg ~ wt, data = tibble::as_tibble(mtcars)), fit)
})

test_that("every form of a binomial response gives one posterior", {
  counts <- data.frame(x = 1:4, yes = c(0, 1, 3, 4), n = c(3, 4, 4, 5))
  fit <- gkl_glm(cbind(yes, n - yes) ~ x, binomial, counts)
  same_fit(gkl_glm(yes / n ~ x, binomial, counts, weights = n), fit)
  rows <- data.frame(x = rep(1:4, counts$n), y = sequence(counts$n) <= rep(counts$yes, counts$n))
  single <- gkl_glm(y ~ x, binomial, rows)
  expect_equal(coef(single), coef(fit), tolerance = 1e-6)
  same_fit(gkl_glm(factor(y) ~ x, binomial, rows), single)
  same_fit(gkl_glm(ifelse(y, "yes", "no") ~ x, binomial, rows), single)
})

test_that("all methods give the conjugate posterior, for the uncentred column", {
  data <- data.frame(x = 101:106, y = c(3, 5, 4, 8, 9, 9))
  x <- cbind(1, data$x - 103.5)
  prior <- (2.5 * sd(data$y))^2 * solve(crossprod(x) / 6)
  spread <- x %*% prior %*% t(x) + diag(1.5^2, 6)
  gain <- prior %*% t(x) %*% solve(spread)
  gap <- data$y - mean(data$y)
  back <- rbind(c(1, -103.5), c(0, 1))
  evidence <- -0.5 * (sum(gap * solve(spread, gap)) + log(det(2 * pi * spread)))
  for (method in c("kl", "ep", "laplace")) {
    fit <- gkl_glm(y ~ x, data = data, aux = 1.5, method = method)
    expect_equal(unname(coef(fit)), drop(back %*% (c(mean(data$y), 0) + gain %*% gap)))
    expect_equal(unname(vcov(fit)), back %*% (prior - gain %*% x %*% prior) %*% t(back))
    expect_equal(fit$log_evidence, evidence)
  }
})

test_that("default fits agree with importance sampling of the exact posterior", {
  # log_density(y, eta, spread); the spread has an exponential prior with mean `unit`.
  check <- function(fit, centre, unit, log_density) {
    x <- model.matrix(fit)
    has_spread <- !is.null(fit$prior_spread)
    spread <- if (has_spread) fit$aux_interval^(if (fit$aux_name == "size") -0.5 else 1)
    size <- ncol(x) + has_spread
    root <- diag(size)
    root[seq_len(ncol(x)), seq_len(ncol(x))] <- chol(vcov(fit))
    if (has_spread) root[size, size] <- abs(diff(log(spread))) / 4
    z <- matrix(rt(4e4 * size, 6), ncol = size)
    draws <- sweep(z %*% root, 2, c(coef(fit), if (has_spread) mean(log(spread))), "+")
    w <- draws[, seq_len(ncol(x))]
    basis <- chol(crossprod(x) / nrow(x)) / (2.5 * unit)
    t <- if (has_spread) draws[, size] else 0
    log_weight <- sum(log(diag(root))) - rowSums(dt(z, 6, log = TRUE)) +
      rowSums(log_density(t(array(fit$data$y, c(nrow(x), 4e4))), w %*% t(x), exp(t))) +
      colSums(dnorm(basis %*% (t(w) - centre * (seq_len(ncol(x)) == 1)), log = TRUE)) +
      sum(log(diag(basis))) +
      has_spread * (dexp(exp(t), 1 / unit, log = TRUE) + t)
    exact <- cov.wt(w, exp(log_weight))
    expect_lt(max(abs(coef(fit) - exact$center) / fit$sd), 0.03)
    expect_lt(max(abs(fit$sd / sqrt(diag(exact$cov)) - 1)), 0.03)
    expect_lt(abs(fit$log_evidence - log(mean(exp(log_weight)))), 0.1)
  }
  set.seed(1)
  few <- women[c(1, 3, 4, 7, 8, 10, 12, 14, 15), ]
  check(gkl_glm(weight ~ height, data = few), mean(few$weight), sd(few$weight), \(y, eta, s) {
    dnorm(y, eta, s, log = TRUE)
  })
  sprays <- droplevels(InsectSprays[13:48, ])
  check(gkl_glm(count ~ spray, family_negbin(), sprays), log(mean(sprays$count)), 1, \(y, eta, s) {
    dnbinom(y, s^-2, mu = exp(eta), log = TRUE)
  })
  check(gkl_glm(case ~ spontaneous, binomial, infert[c(TRUE, FALSE), ]), 0, 1, function(y, eta, s) {
    y * eta - log1p(exp(eta))
  })
})

test_that("separation gives a finite fit, or under flat priors an error that names it", {
  for (y in list(c(0, 0, 1, 1), c(1, 1, 1, 1))) {
    data <- data.frame(x = c(-2, -1, 1, 2), y = y)
    expect_no_warning(fit <- gkl_glm(y ~ x, binomial, data))
    expect_true(all(is.finite(confint(fit))))
    expect_error(
      gkl_glm(y ~ x, binomial, data, prior = prior_flat(), prior_intercept = prior_flat()),
      "separat"
    )
  }
})

test_that("equal columns share a mean, and their difference keeps its prior variance", {
  set.seed(2)
  for (size in c(1, 1e7)) {
    data <- data.frame(a = size * rnorm(1000), y = rnorm(1000))
    fit <- gkl_glm(y ~ a + I(a), data = data, prior = prior_normal(0, 10))
    expect_lt(abs(diff(coef(fit)[2:3])), 1e-4)
    expect_equal(sum(vcov(fit)[2:3, 2:3] * c(1, -1, -1, 1)), 200, tolerance = 1e-4)
  }
  wide <- gkl_glm(y ~ ., data = data.frame(y = c(1, 4, 2), matrix(rnorm(24), 3)))
  expect_true(wide$converged && all(is.finite(confint(wide))))
  expect_error(gkl_glm(y ~ x, data = data.frame(x = 1:9, y = 2 * 1:9)), "`aux`")
})

test_that("a column of timestamps loses no digits", {
  set.seed(3)
  data <- data.frame(seconds = runif(200, 0, 60), y = rnorm(200))
  data$time <- as.POSIXct(1.7e9 + data$seconds, origin = "1970-01-01")
  late <- predict(gkl_glm(y ~ time, data = data), data, se.fit = TRUE)
  expect_equal(late, predict(gkl_glm(y ~ seconds, data = data), se.fit = TRUE), tolerance = 1e-6)
})

test_that("frequencies are copies, in the priors and the evidence too", {
  weighted <- gkl_glm(y ~ 1, data = data.frame(y = c(1, 4, 9)), frequency = c(3, 1, 0))
  copied <- gkl_glm(y ~ 1, data = data.frame(y = c(1, 1, 1, 4)))
  same_fit(weighted, copied)
  expect_equal(weighted$prior, copied$prior)
  expect_identical(nobs(weighted), 4)
  totals <- c("elpd", "se")
  expect_equal(gkl_loo(weighted)[totals], gkl_loo(copied)[totals], tolerance = 1e-6)
})

test_that("an offset reaches new rows, by formula or by argument", {
  data <- data.frame(y = c(2, 5, 9, 20), t = c(1, 2, 5, 9))
  new <- data.frame(t = c(1, 10))
  by_formula <- gkl_glm(y ~ offset(log(t)), poisson, data)
  for (fit in list(by_formula, gkl_glm(y ~ 1, poisson, data, offset = log(t)))) {
    means <- predict(fit, new, type = "response")
    expect_equal(means[[2]] / means[[1]], 10)
    expect_error(predict(fit, data.frame(u = 1:4)), "`t`|log\\(t\\)", class = "gausskl_error")
  }
  detached <- gkl_glm(y ~ 1, poisson, data, offset = log(data$t))
  expect_error(predict(detached, data[4:1, ]), "offset", class = "gausskl_error_argument")
  expect_equal(predict(detached, new, offset = log(new$t)), predict(by_formula, new))
  from_matrix <- gkl_fit(matrix(1, 4), data$y, poisson, prior_normal(0, 5), offset = log(data$t))
  expect_error(predict(from_matrix, matrix(1)), "offset", class = "gausskl_error_argument")
})

test_that("new rows may hold any of the known levels, and no other", {
  for (sparse in c(FALSE, if (requireNamespace("Matrix", quietly = TRUE)) TRUE)) {
    fit <- gkl_glm(breaks ~ wool + tension, poisson, warpbreaks, sparse = sparse)
    same_fit(fit, gkl_glm(breaks ~ wool + tension, poisson, warpbreaks))
    new <- data.frame(wool = "B", tension = c("H", NA))
    expect_equal(unname(predict(fit, new)), c(predict(fit)[[54]], NA))
    expect_error(predict(fit, data.frame(wool = "C", tension = "H")), "`wool`.*\"C\"")
    expect_length(predict(fit, warpbreaks[0, ]), 0)
  }
  expect_error(predict(gkl_glm(mpg ~ wt, data = mtcars), data.frame(wt = "3")), "`wt`")
})

test_that("a sparse design is the dense one, whatever the terms are called", {
  skip_if_not_installed("Matrix")
  cars <- transform(mtcars, cyl = factor(cyl), manual = am == 1, gear = letters[gear])
  cars$`top speed` <- cars$qsec
  formulas <- c(
    mpg ~ poly(wt, 2) * cyl, mpg ~ splines::ns(wt, 3) + manual + cyl, mpg ~ scale(hp) + wt:cyl,
    mpg ~ 0 + gear:wt + `top speed` + cyl + offset(log(hp))
  )
  for (formula in formulas) {
    dense <- gkl_glm(formula, data = cars, contrasts = list(cyl = "contr.sum"))
    sparse <- update(dense, sparse = TRUE)
    expect_s4_class(model.matrix(sparse), "dgCMatrix")
    expect_equal(coef(sparse), coef(dense), tolerance = 1e-6)
    expect_equal(predict(sparse, cars[3, ]), predict(dense, cars[3, ]), tolerance = 1e-6)
  }
})

test_that("rows with missing values are dropped, counted, and padded under na.exclude", {
  fit <- gkl_glm(Ozone ~ Wind, data = airquality, na.action = na.exclude)
  same_fit(fit, gkl_glm(Ozone ~ Wind, data = airquality[!is.na(airquality$Ozone), ]))
  expect_output(print(fit), "37 rows with missing values")
  padded <- list(
    fitted(fit), residuals(fit), predict(fit, interval = "credible")[, "upr"],
    predict(fit, se.fit = TRUE)$se.fit, simulate(fit)$sim_1
  )
  for (values in padded) expect_identical(unname(is.na(values)), is.na(airquality$Ozone))
  expect_length(fitted(update(fit, na.action = na.omit)), 116)
  expect_error(update(fit, na.action = na.fail), "missing values")
  expect_error(update(fit, na.action = na.pass), "`Ozone`.*row 5")
  expect_error(gkl_glm(mpg ~ log(am), data = mtcars), "`log\\(am\\)`.*Hornet 4 Drive")
})

test_that("terms of other packages are refused by name", {
  for (term in c("ar1(0 + wt | cyl)", "mgcv::te(wt, hp)", "Error(cyl)")) {
    formula <- reformulate(c("wt", term), "mpg")
    expect_error(gkl_glm(formula, data = mtcars), term, fixed = TRUE)
  }
  s <- function(x) x^2
  expect_length(coef(gkl_glm(mpg ~ s(wt) + I(am | vs), data = mtcars)), 3)
  expect_error(gkl_glm(~wt, data = mtcars), "response")
  expect_error(gkl_glm(mpg ~ wt, mtcars), "`data`")
})

test_that("priors go to coefficients and terms by name, and the rest keep their defaults", {
  fit <- gkl_glm(breaks ~ wool + tension, poisson, warpbreaks)
  named <- update(fit, prior = list(tension = prior_laplace(0, 2), tensionH = prior_normal(1, 3)))
  expect_equal(
    unname(summary(named)$prior),
    c(unname(summary(fit)$prior[1:2]), "laplace(0, 2)", "normal(1, 3)")
  )
  expect_error(update(fit, prior = list(woolen = prior_flat())), "woolen")
})

test_that("a band on the scale of the linear predictor is labelled so", {
  words_in <- function(drawing) {
    file <- tempfile()
    on.exit(unlink(file))
    grDevices::pdf(file, compress = FALSE, useKerning = FALSE)
    tryCatch(drawing, finally = grDevices::dev.off())
    lines <- grep("[)] Tj", readLines(file, warn = FALSE), useBytes = TRUE, value = TRUE)
    intersect(c("Linear predictor", "carb", "Data"), sub(".*[(](.*)[)] Tj", "\\1", lines))
  }
  density <- function(eta, y) y * eta - exp(eta)
  band <- function(family) words_in(plot(gkl_glm(carb ~ wt, family, mtcars), "prediction"))
  process <- function(model, family) words_in(plot(gkl_gp(model, mtcars, family)))
  expect_identical(band(family_custom(density)), "Linear predictor")
  expect_identical(band(family_custom(density, exp)), c("carb", "Data"))
  expect_identical(process(carb ~ wt, family_custom(density)), "Linear predictor")
  expect_identical(process(carb ~ wt + hp, family_custom(density)), "Linear predictor")
  expect_identical(process(carb ~ wt, family_custom(density, exp)), "carb")
})

test_that("the model frame is that of lm, however the rows are chosen", {
  air <- transform(airquality, Month = factor(month.abb[Month]), hot = Temp > 80, w = Day / 10)
  air$`the sky` <- ifelse(air$Solar.R > 200, "clear", "dull")
  named <- setNames(air$Ozone, paste0("day", 1:153))
  wind <- air$Wind
  first_rows <- function(frame) head(na.omit(frame), 40)
  calls <- expression(
    lm(Ozone ~ ., air), lm(Ozone ~ 1, air), lm(Wind ~ Temp, air[c(9, 4), ]),
    lm(log(Ozone) ~ poly(Wind, 2) + scale(Temp) + `the sky` * hot, air, weights = w),
    lm(Ozone ~ splines::ns(Wind, 2) + Month, air, subset = Solar.R > 100 & Month != "May"),
    lm(Ozone ~ Wind + offset(Day), air, subset = c(1:9, 1:9), offset = Temp, weights = NULL),
    lm(Ozone ~ Wind, air, subset = -(1:20), na.action = na.exclude),
    lm(Ozone ~ Wind, air, subset = as.character(30:90), na.action = "na.exclude"),
    lm(Ozone ~ cbind(Wind, Temp), air, na.action = first_rows),
    lm(Temp ~ Wind, air, na.action = NULL),
    lm(Ozone ~ Wind, structure(air, na.action = "na.exclude")), lm(Ozone ~ Wind, na.omit(air)),
    lm(named ~ wind), lm(Ozone ~ Wind, as.list(air)), lm(Ozone ~ Wind, list2env(air)),
    lm(terms(lm(mpg ~ poly(wt, 2), mtcars)), mtcars[1:9, ]),
    lm(Temp ~ I(Wind > 9) + sapply(Day, function(day) {
      day^2
    }), air)
  )
  for (call in calls) {
    reference <- eval(call)
    call <- reference$call
    call[[1]] <- quote(gkl_glm)
    fit <- eval(call)
    label <- deparse1(call)
    frames <- lapply(list(fit, reference), function(x) structure(model.frame(x), terms = NULL))
    expected <- frames[[2]][names(frames[[1]])]
    expect_equal(frames[[1]], expected, ignore_attr = "na.action", label = label)
    expect_identical(fit$na.action, reference$na.action, label = label)
    expect_equal(model.matrix(fit), model.matrix(reference), label = label)
    classes <- attr(terms(reference), "dataClasses")
    expect_mapequal(attr(terms(fit), "dataClasses"), classes)
  }
})

test_that("what cannot become a model frame is blamed on its argument", {
  refused <- function(code, argument, message) {
    expect_identical(expect_error(code, message, class = "gausskl_error")$argument, argument)
  }
  refused(gkl_glm(dist ~ absent, data = cars), "formula", "absent")
  refused(gkl_glm(dist ~ I(1:3), data = cars), "formula", "3 rows, but the response has 50")
  refused(gkl_glm(dist ~ as.list(speed), data = cars), "formula", "type list")
  refused(gkl_glm(dist ~ speed, data = cars, weights = 1:3), "weights", "3 rows")
  refused(gkl_glm(dist ~ speed, data = cars, subset = absent), "subset", "absent")
  refused(gkl_glm(Ozone ~ Wind, data = airquality, na.action = na.fail), "na.action", "missing")
  refused(gkl_glm(dist ~ speed, data = cars, na.action = nrow), "na.action", "model frame")
})
