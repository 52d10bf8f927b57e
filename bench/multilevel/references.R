# Rscript bench/multilevel/references.R: writes references.csv, the posterior means and sds of the
# coefficients and the medians of the group sds, under the priors of models.R, without gausskl.
#
# The group effects are integrated out exactly, in closed form or on a grid. That leaves at most
# seven unknowns, which are sampled by importance from a Student's t fitted to their posterior.

# `log_density` takes one vector. Returns draws and their weights.
importance_sample <- function(log_density, start, count) {
  mode <- optim(start, function(p) -log_density(p), method = "BFGS", hessian = TRUE)
  proposal <- list(center = mode$par, cov = solve(mode$hessian))
  size <- length(start)
  for (n in c(count / 10, count)) {
    z <- matrix(rnorm(n / 2 * size), ncol = size) / sqrt(rchisq(n / 2, 7) / 7)
    z <- rbind(z, -z)
    draws <- sweep(z %*% chol(proposal$cov), 2, proposal$center, "+")
    log_weights <- apply(draws, 1, log_density) + (7 + size) / 2 * log1p(rowSums(z^2) / 7)
    log_weights[is.na(log_weights)] <- -Inf
    weights <- proportions(exp(log_weights - max(log_weights)))
    proposal <- cov.wt(draws, weights)
  }
  list(draws = draws, weights = weights)
}

# The first columns of the draws are the coefficients of `x`, and the next the logs of the `sds`.
summarise <- function(model, sample, x, sds) {
  values <- sample$draws[, seq_len(ncol(x) + length(sds))]
  is_sd <- seq_len(ncol(values)) > ncol(x)
  values[, is_sd] <- exp(values[, is_sd])
  moments <- cov.wt(values, sample$weights)
  median <- apply(values, 2, function(v) sort(v)[cumsum(sample$weights[order(v)]) >= 0.5][1])
  data.frame(
    model, name = c(colnames(x), sds), value = signif(ifelse(is_sd, median, moments$center), 5),
    sd = signif(sqrt(diag(moments$cov)), 4), effective_draws = round(1 / sum(sample$weights^2))
  )
}

# The intercept's prior applies at the columns' means.
coefficient_prior <- function(beta, x, slope_sd = 2.5, centre = 0, intercept_sd = 5) {
  sum(dnorm(beta[-1], 0, slope_sd, TRUE)) +
    dnorm(sum(colMeans(x) * beta), centre, intercept_sd, TRUE)
}

# An exponential prior on an sd, as a density of its log.
sd_prior <- function(log_sd, rate = 1) sum(log_sd - rate * exp(log_sd))

# The trapezoid rule, on a `grid` of standardised effects.
logistic_intercepts <- function(model, x, y, trials, group, sd_name, grid, count) {
  size <- ncol(x)
  successes <- drop(rowsum(y, group))
  log_density <- function(p) {
    eta <- drop(x %*% p[1:size])
    u <- exp(p[size + 1]) * grid
    by_group <- outer(successes, u) - rowsum(trials * log1p(outer(exp(eta), exp(u))), group)
    sum(y * eta) + sum(log(exp(by_group) %*% dnorm(grid))) + coefficient_prior(p[1:size], x) +
      sd_prior(p[size + 1])
  }
  summarise(model, importance_sample(log_density, numeric(size + 1), count), x, sd_name)
}

# Every subject has the same days, so all share one covariance.
sleepstudy <- function() {
  x <- model.matrix(~Days, lme4::sleepstudy)
  y <- matrix(lme4::sleepstudy$Reaction, 10)
  z <- x[1:10, ]
  log_density <- function(p) {
    sd <- exp(p[3:5])
    cor <- tanh(p[6])
    between <- matrix(c(1, cor, cor, 1), 2) * outer(sd[1:2], sd[1:2])
    cov <- z %*% between %*% t(z) + diag(sd[3]^2, 10)
    root <- tryCatch(chol(cov), error = function(error) NULL)
    if (is.null(root)) return(-Inf)
    # LKJ(2) and the Jacobian of tanh each give a factor 1 - cor^2.
    -sum(backsolve(root, y - drop(z %*% p[1:2]), transpose = TRUE)^2) / 2 -
      ncol(y) * sum(log(diag(root))) + coefficient_prior(p[1:2], x, 50, 300, 150) +
      sd_prior(p[3:5], 0.02) + 2 * log1p(-cor^2)
  }
  sample <- importance_sample(log_density, c(250, 10, 3, 2, 3, 0), 40000)
  summarise("sleepstudy", sample, x, c("Subject (Intercept)", "Subject Days"))
}

# Chicks lie within broods and broods within locations, so the integral is three nested sums. A
# row's likelihood is held on a grid of its linear predictor, where an effect is a convolution.
grouseticks <- function() {
  data <- transform(lme4::grouseticks, HEIGHT = c(scale(HEIGHT)))
  x <- model.matrix(~ YEAR + HEIGHT, data)
  first <- match(levels(data$BROOD), data$BROOD)
  step <- 0.1
  grid <- step * (0:255) - 15
  frequency <- 2 * pi * c(0:128, -127:-1) / (256 * step)
  # The likelihood of no ticks does not vanish to the left, so it is tapered far out.
  likelihood <- outer(exp(grid), data$TICKS, function(mean, y) dpois(y, mean))
  spectrum <- mvfft(likelihood * pnorm(grid, -12, 0.4))
  convolve <- function(spectrum, sd, shift = 1) {
    pmax(Re(mvfft(spectrum * exp(-(sd * frequency)^2 / 2) * shift, inverse = TRUE)) / 256, 1e-300)
  }
  # The product of the columns within each group, scaled to a largest value of 1.
  multiply <- function(values, group) {
    logs <- rowsum(t(log(values)), group)
    top <- logs[cbind(seq_len(nrow(logs)), max.col(logs, "first"))]
    list(spectrum = mvfft(t(exp(logs - top))), log_scale = sum(top))
  }
  log_density <- function(p) {
    sd <- exp(p[5:7])
    broods <- multiply(convolve(spectrum, sd[2]), data$BROOD)
    shift <- exp(1i * outer(frequency, drop(x[first, ] %*% p[1:4])))
    locations <- multiply(convolve(broods$spectrum, sd[1], shift), data$LOCATION[first])
    at_zero <- convolve(locations$spectrum, sd[3])[151, ]
    sum(log(at_zero)) + broods$log_scale + locations$log_scale + coefficient_prior(p[1:4], x) +
      sd_prior(p[5:7])
  }
  sample <- importance_sample(log_density, c(0.4, 1.2, -1, -0.8, -0.3, -0.6, -0.7), 6000)
  summarise("grouseticks", sample, x, paste(c("BROOD", "INDEX", "LOCATION"), "(Intercept)"))
}

set.seed(1)
references <- rbind(
  sleepstudy(),
  with(lme4::cbpp, logistic_intercepts(
    "cbpp", model.matrix(~period), incidence, size, herd, "herd (Intercept)",
    seq(-6, 6, 0.15), 20000
  )),
  with(mice::toenail, logistic_intercepts(
    "toenail", model.matrix(~ treatment * month), outcome, 1, ID, "ID (Intercept)",
    seq(-5.4, 5.4, 0.18), 6000
  )),
  grouseticks()
)
write.csv(references, "bench/multilevel/references.csv", row.names = FALSE)
