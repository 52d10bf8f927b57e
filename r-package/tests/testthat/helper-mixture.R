# The normal of eta at one row under each node of a fit from gkl_glm.
nodes_at <- function(fit, x) {
  posterior <- fit$posterior
  h <- x - posterior$centre
  list(
    weight = posterior$weight, aux = posterior$aux, mean = drop(h %*% posterior$mean),
    sd = vapply(posterior$factor, function(factor) sqrt(sum((factor$root %*% h)^2)), 0)
  )
}

# E f(eta, aux), by a fine trapezoid rule.
expectation <- function(nodes, f) {
  z <- seq(-9, 15, by = 0.002)
  sum(nodes$weight * mapply(
    function(mean, sd, aux) sum(f(mean + sd * z, aux) * dnorm(z)) * 0.002,
    nodes$mean, nodes$sd, nodes$aux
  ))
}
