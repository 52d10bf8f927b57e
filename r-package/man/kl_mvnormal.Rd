\name{kl_mvnormal}
\alias{kl_mvnormal}
\alias{kl_mvnormal_grad}
\alias{mvnormal_entropy}
\alias{mvnormal_cross_entropy}
\title{Divergence and Entropy of Multivariate Normals}
\description{
The Kullback-Leibler divergence KL(first, second) between two multivariate normals and its
gradient; the entropy of one; and the cross-entropy, the mean of minus the second's log density
under the first. All are in nats.
}
\usage{
kl_mvnormal(mean1, cov1, mean2, cov2)
kl_mvnormal_grad(mean1, cov1, mean2, cov2, wrt = NULL)
mvnormal_entropy(cov)
mvnormal_cross_entropy(mean1, cov1, mean2, cov2)
}
\arguments{
\item{mean1, mean2}{Vectors with an entry for each variable.}
\item{cov, cov1, cov2}{Covariance matrices. One that is not symmetric and positive definite is an
error.}
\item{wrt}{The names of the arguments to differentiate by. \code{NULL} means all four.}
}
\details{
The divergence is never negative, is exactly 0 for equal arguments, and keeps its relative accuracy
for nearly equal ones. The variables may be on very different scales.

The gradient in a covariance is the symmetric matrix \code{G} for which a small symmetric change
\code{D} moves the divergence by \code{sum(G * D)}. So changing entries \code{[i, j]} and
\code{[j, i]} together has the slope \code{2 * G[i, j]}.
}
\value{
A number. \code{kl_mvnormal_grad} gives a list of \code{mean1}, \code{cov1}, \code{mean2} and
\code{cov2}, each shaped like its argument; or, for one name in \code{wrt}, that item alone.
}
\seealso{\code{\link{posterior_mvnormal}}, \code{\link{mvnormal_fit}}}
\examples{
# What it costs to take two variables with correlation 0.8 as independent
correlated <- matrix(c(1, 0.8, 0.8, 1), 2)
kl_mvnormal(c(0, 0), correlated, c(0, 0), diag(2))
mvnormal_cross_entropy(c(0, 0), correlated, c(0, 0), diag(2)) - mvnormal_entropy(correlated)

kl_mvnormal_grad(c(1, 0), correlated, c(0, 0), diag(2), wrt = "cov2")
}
