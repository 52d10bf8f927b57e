# The element-wise closed forms against the plain vectorised formulas, which name what they use
# twice. Each limit is one pass that reads the row's vectors and writes as many results.

plain_combine <- function(pm, ps, lm, ls) {
  prior <- ps^2
  lik <- ls^2
  total <- prior + lik
  list(mean = (pm * lik + lm * prior) / total, sd = sqrt(prior * lik / total))
}

# The mass on the range, and the raw moments of z there up to that order.
plain_cut <- function(m, s, lower, upper, order) {
  a <- (lower - m) / s
  b <- (upper - m) / s
  mass <- pnorm(b) - pnorm(a)
  left <- dnorm(a) / mass
  right <- dnorm(b) / mass
  found <- list(mass = mass, z1 = left - right)
  for (k in 2:order) {
    left <- left * a
    right <- right * b
    found[[k + 1]] <- (if (k == 2) 1 else (k - 1) * found[[k - 1]]) + left - right
  }
  setNames(found, c("mass", paste0("z", seq_len(order))))
}

plain_kl <- function(m1, s1, m2, s2) log(s2 / s1) + (s1^2 + (m1 - m2)^2) / (2 * s2^2) - 0.5

plain_kl_grad <- function(m1, s1, m2, s2) {
  precision <- 1 / s2^2
  gap <- m1 - m2
  mean1 <- gap * precision
  sd1 <- s1 * precision - 1 / s1
  list(mean1, sd1, -mean1, -(s1 * sd1 + gap * mean1) / s2)
}

plain_cut_kl <- function(m1, s1, m2, s2, lower, upper) {
  p <- plain_cut(m1, s1, lower, upper, 2)
  gap <- m1 - m2
  log(s2 * (pnorm(upper, m2, s2) - pnorm(lower, m2, s2)) / (s1 * p$mass)) +
    ((gap^2 + s1 * (2 * gap * p$z1 + s1 * p$z2)) / s2^2 - p$z2) / 2
}

plain_cut_kl_grad <- function(m1, s1, m2, s2, lower, upper) {
  p <- plain_cut(m1, s1, lower, upper, 4)
  q <- plain_cut(m2, s2, lower, upper, 2)
  gap <- (m1 - m2) / s2
  ratio <- s1 / s2
  tilt <- gap * ratio
  bend <- (ratio^2 - 1) / 2
  skew <- p$z3 - p$z1 * p$z2
  list(
    (tilt * (p$z2 - p$z1^2) + bend * skew) / s1, (tilt * skew + bend * (p$z4 - p$z2^2)) / s1,
    (q$z1 - gap - ratio * p$z1) / s2, (q$z2 - gap^2 - 2 * tilt * p$z1 - ratio^2 * p$z2) / s2
  )
}

plain_kl_prior <- function(m, s) {
  p <- plain_cut(m, s, -3, 3, 2)
  log(6 / sqrt(2 * pi) / (s * p$mass)) - p$z2 / 2
}

plain_kl_prior_grad <- function(m, s) {
  p <- plain_cut(m, s, -3, 3, 4)
  list((p$z1 * p$z2 - p$z3) / (2 * s), (p$z2^2 - p$z4) / (2 * s))
}

plain_kl_posterior <- function(pm, ps, lm, ls, kl = plain_kl, ...) {
  f <- plain_combine(pm, ps, lm, ls)
  kl(f$mean, f$sd, lm, ls, ...)
}

plain_kl_posterior_grad <- function(pm, ps, lm, ls, slopes = plain_kl_grad, ...) {
  weight <- ls^2 / (ps^2 + ls^2)
  pull <- weight * (pm - lm)
  sd <- ps * sqrt(weight)
  g <- slopes(lm + pull, sd, lm, ls, ...)
  rest <- 1 - weight
  moved <- 2 * rest * pull * g[[1]]
  spread <- sd * g[[2]]
  list(
    weight * g[[1]], (weight * spread - moved) / ps, rest * g[[1]] + g[[3]],
    (rest * spread + moved) / ls + g[[4]], g[[3]]
  )
}

plain_cut_moments <- function(pm, ps, lm, ls, lower, upper) {
  f <- plain_combine(pm, ps, lm, ls)
  p <- plain_cut(f$mean, f$sd, lower, upper, 2)
  list(f$mean + f$sd * p$z1, f$sd * sqrt(abs(p$z2 - p$z1^2)))
}

plain_at <- function(distribution, x, pm, ps, lm, ls, ...) {
  f <- plain_combine(pm, ps, lm, ls)
  distribution(x, f$mean, f$sd, ...)
}
cut_pdf <- function(x, m, s) (abs(x) <= 3) * dnorm(x, m, s) / (pnorm(3, m, s) - pnorm(-3, m, s))
cut_cdf <- function(x, m, s) {
  below <- pnorm(-3, m, s)
  (pnorm(pmin(pmax(x, -3), 3), m, s) - below) / (pnorm(3, m, s) - below)
}
cut_quantile <- function(p, m, s) {
  below <- pnorm(-3, m, s)
  qnorm(below + p * (pnorm(3, m, s) - below), m, s)
}

plain_cdf_grad <- function(x, m, s) {
  z <- (x - m) / s
  height <- dnorm(z) / s
  list(height, -height, -z * height)
}

plain_reach <- function(s) sqrt(-2 * log(s * (0.5 * sqrt(2 * pi))))

plain_points <- function(m, s) {
  half <- s * plain_reach(s)
  list(m - half, m + half)
}

plain_rates <- function(s, shift) {
  reach <- plain_reach(s)
  apart <- abs(shift) / s
  outside <- pnorm(-reach)
  assumed <- 1 - 2 * outside
  end <- pnorm(reach - apart)
  tp <- pmax(end - outside, 0)
  fn <- end - pnorm(-reach - apart) - tp
  list(assumed - tp, fn, tp, 1 - assumed - fn)
}

plain_rates_grad <- function(s, shift) {
  reach <- plain_reach(s)
  apart <- abs(shift) / s
  scale <- (2 * (shift >= 0) - 1) / s
  end <- dnorm(reach - apart)
  fp <- end * (apart < 2 * reach)
  list(fp * scale, (dnorm(reach + apart) - end + fp) * scale)
}

closed_data <- function(n) {
  list(
    x = rnorm(n), p = runif(n), pm = runif(n, -2, 2), ps = exp(runif(n, -1.5, 1.5)),
    lm = runif(n, -2, 2), ls = runif(n, 0.1, 0.75), shift = rnorm(n, 0, 0.5)
  )
}

# R fuses this sum into one result per output, but passes over memory once per term.
closed_limit <- function(call, outputs) {
  terms <- lapply(intersect(all.vars(call), names(closed_data(0))), as.name)
  sum <- Reduce(function(a, b) bquote(.(a) + .(b)), terms[-1], terms[[1]])
  if (length(terms) == 1) sum <- bquote(-.(sum))
  as.call(c(quote(list), sum, rep(list(bquote(-.(terms[[1]]))), outputs - 1)))
}

closed_row <- function(label, ours, plain, outputs = 1, large = NA) {
  ours <- substitute(ours)
  for (size in c(if (label %in% c("", "(cut)")) "1e3", "1e6", if (!is.na(large)) "1e7")) {
    do.call(bench, list(
      "closed forms", trimws(paste(ours[[1]], label)), size,
      setup = bquote(list2env(closed_data(.(as.numeric(size))), environment())),
      ours = ours, peers = list(formula = substitute(plain)), limit = closed_limit(ours, outputs),
      target = c("1e3" = 1, "1e6" = 5, "1e7" = large)[[size]]
    ))
  }
}

closed_row("", kl_normal(pm, ps, lm, ls), plain_kl(pm, ps, lm, ls), large = 8)
closed_row("", kl_posterior(pm, ps, lm, ls), plain_kl_posterior(pm, ps, lm, ls), large = 8)
closed_row("", kl_prior(pm, ps), plain_kl_prior(pm, ps), large = 15)
closed_row("", kl_prior_grad(pm, ps), plain_kl_prior_grad(pm, ps), 2, 15)
closed_row("", error_rates(lm, ls, shift), plain_rates(ls, shift), 4, 15)
closed_row("", error_rates_grad(lm, ls, shift), plain_rates_grad(ls, shift), 2)
closed_row("", kl_normal_grad(pm, ps, lm, ls), plain_kl_grad(pm, ps, lm, ls), 4)
closed_row("", kl_posterior_grad(pm, ps, lm, ls), plain_kl_posterior_grad(pm, ps, lm, ls), 5)
closed_row("", normal_cdf_grad(x, pm, ps), plain_cdf_grad(x, pm, ps), 3)
closed_row("", threshold_points(lm, ls), plain_points(lm, ls), 2)
closed_row("", posterior_moments(pm, ps, lm, ls), plain_combine(pm, ps, lm, ls), 2)
closed_row("", posterior_pdf(x, pm, ps, lm, ls), plain_at(dnorm, x, pm, ps, lm, ls))
closed_row("", posterior_cdf(x, pm, ps, lm, ls), plain_at(pnorm, x, pm, ps, lm, ls))
closed_row("", posterior_quantile(p, pm, ps, lm, ls), plain_at(qnorm, p, pm, ps, lm, ls))

closed_row("(cut)", kl_normal(pm, ps, lm, ls, -3, 3), plain_cut_kl(pm, ps, lm, ls, -3, 3))
closed_row(
  "(cut)", kl_normal_grad(pm, ps, lm, ls, -3, 3),
  plain_cut_kl_grad(pm, ps, lm, ls, -3, 3), 4
)
closed_row(
  "(cut)", kl_posterior(pm, ps, lm, ls, lower = -3, upper = 3),
  plain_kl_posterior(pm, ps, lm, ls, plain_cut_kl, -3, 3)
)
closed_row(
  "(cut)", kl_posterior_grad(pm, ps, lm, ls, lower = -3, upper = 3),
  plain_kl_posterior_grad(pm, ps, lm, ls, plain_cut_kl_grad, -3, 3), 5
)
closed_row(
  "(cut)", posterior_moments(pm, ps, lm, ls, -3, 3),
  plain_cut_moments(pm, ps, lm, ls, -3, 3), 2
)
closed_row("(cut)", posterior_pdf(x, pm, ps, lm, ls, -3, 3), plain_at(cut_pdf, x, pm, ps, lm, ls))
closed_row("(cut)", posterior_cdf(x, pm, ps, lm, ls, -3, 3), plain_at(cut_cdf, x, pm, ps, lm, ls))
closed_row(
  "(cut)", posterior_quantile(p, pm, ps, lm, ls, -3, 3),
  plain_at(cut_quantile, p, pm, ps, lm, ls)
)

closed_row("(scalars)", kl_normal(pm, 1, 0, 2), plain_kl(pm, 1, 0, 2))
closed_row("(scalars)", kl_prior(0, ps), plain_kl_prior(0, ps))
closed_row("(scalars)", error_rates(0, 0.5, shift), plain_rates(0.5, shift), 4)
closed_row("(scalars)", posterior_cdf(x, 0, 1, 1, 2), plain_at(pnorm, x, 0, 1, 1, 2))
closed_row("(scalars, cut)", posterior_cdf(x, 0, 1, 1, 2, -3, 3), plain_at(cut_cdf, x, 0, 1, 1, 2))
closed_row(
  "(scalars, cut)", posterior_quantile(p, 0, 1, 1, 2, -3, 3),
  plain_at(cut_quantile, p, 0, 1, 1, 2)
)

# Here the plain formulas lose some or all of their digits.
closed_row(
  "(far tail)", posterior_moments(pm, ps, lm, ls, -70, -60),
  plain_cut_moments(pm, ps, lm, ls, -70, -60), 2
)
closed_row(
  "(far tail)", kl_normal(pm, ps, lm, ls, -70, -60),
  plain_cut_kl(pm, ps, lm, ls, -70, -60)
)
closed_row(
  "(far tail)", posterior_cdf(x, -60, ps, -60, ls, lower.tail = FALSE, log.p = TRUE),
  plain_at(pnorm, x, -60, ps, -60, ls, lower.tail = FALSE, log.p = TRUE)
)
closed_row("(nearly flat)", kl_prior(pm, 1e3), plain_kl_prior(pm, 1e3))

for (call in alist(
  kl_normal(0.5, 1, 0, 2), kl_prior(0.5, 1), kl_posterior(0, 1, 1, 0.5), kl_prior_grad(0.5, 1),
  kl_posterior_grad(0, 1, 1, 0.5), posterior_moments(0, 1, 1, 0.5), error_rates(0, 0.5, 0.3),
  posterior_cdf(0.5, 0, 1, 1, 0.5), posterior_quantile(0.1, 0, 1, 1, 0.5, -3, 3)
)) {
  do.call(bench, list(
    "closed forms", as.character(call[[1]]), "scalar",
    ours = call, peers = alist(pnorm = pnorm(0.5, 0, 1))
  ))
}
