# The multivariate closed forms.

kl_mvnormal <- function(mean1, cov1, mean2, cov2) {
  call_core("kl_mvnormal", two_normals(mean1, cov1, mean2, cov2))
}

kl_mvnormal_grad <- function(mean1, cov1, mean2, cov2, wrt = NULL) {
  slopes <- call_core("kl_mvnormal_grad", c(two_normals(mean1, cov1, mean2, cov2), list(wrt = wrt)))
  labels <- variable_names(mean1, cov1, mean2, cov2)
  if (is.list(slopes)) lapply(slopes, name_variables, labels) else name_variables(slopes, labels)
}

posterior_mvnormal <- function(prior_mean, prior_cov, lik_mean, lik_cov) {
  posterior <- call_core("posterior_mvnormal", list(
    prior_mean = prior_mean, prior_cov = base_matrix(prior_cov),
    lik_mean = lik_mean, lik_cov = base_matrix(lik_cov)
  ))
  labels <- variable_names(prior_mean, prior_cov, lik_mean, lik_cov)
  names(posterior$mean) <- labels
  posterior$cov <- name_variables(posterior$cov, labels)
  posterior
}

mvnormal_entropy <- function(cov) call_core("mvnormal_entropy", list(cov = base_matrix(cov)))

mvnormal_cross_entropy <- function(mean1, cov1, mean2, cov2) {
  call_core("mvnormal_cross_entropy", two_normals(mean1, cov1, mean2, cov2))
}

mvnormal_fit <- function(draws, weights = NULL) {
  fit <- call_core("mvnormal_fit", list(draws = base_matrix(draws), weights = weights))
  lapply(fit, name_variables, colnames(draws))
}

two_normals <- function(mean1, cov1, mean2, cov2) {
  list(mean1 = mean1, cov1 = base_matrix(cov1), mean2 = mean2, cov2 = base_matrix(cov2))
}

# Data frames and the Matrix package's classes become base matrices.
base_matrix <- function(x) {
  if (!is.object(x)) x else if (is.data.frame(x)) as.matrix(x) else core_dense(x)
}

# The first names that any of the vectors and matrices carries.
variable_names <- function(...) {
  for (x in list(...)) {
    labels <- if (is.null(dim(x))) names(x) else dimnames(x)[[which.max(dim(x))]]
    if (!is.null(labels)) {
      return(labels)
    }
  }
}

name_variables <- function(x, labels) {
  if (is.null(labels)) {
    return(x)
  }
  if (is.matrix(x)) dimnames(x) <- list(labels, labels) else names(x) <- labels
  x
}
