\name{posterior_mvnormal}
\alias{posterior_mvnormal}
\title{The Posterior of a Multivariate Normal Prior and Likelihood}
\description{
The joint posterior, and what it would cost to ignore the correlations and apply
\code{\link{posterior_moments}} to one variable at a time.
}
\usage{
posterior_mvnormal(prior_mean, prior_cov, lik_mean, lik_cov)
}
\arguments{
\item{prior_mean, lik_mean}{Vectors with an entry for each variable.}
\item{prior_cov, lik_cov}{Symmetric, positive definite matrices. For a flat prior on a variable,
give it a huge variance, such as \code{1e100}; that costs no accuracy.}
}
\value{
A list:
\item{mean, cov}{The posterior's moments.}
\item{kl_diagonal}{KL(posterior, diagonal answer) in nats, where the diagonal answer is the
posterior from the diagonals of both covariances. It is 0 if both are diagonal.}
}
\seealso{\code{\link{kl_mvnormal}}}
\examples{
# The likelihood says little about the second variable, but the prior ties it to the first
posterior_mvnormal(c(a = 0, b = 0), matrix(c(1, 0.9, 0.9, 1), 2), c(1, 0), diag(c(0.1, 100)))
}
