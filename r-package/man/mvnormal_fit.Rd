\name{mvnormal_fit}
\alias{mvnormal_fit}
\title{The Normal Closest to Weighted Draws}
\description{
The normal q that minimises KL(draws, q): it has the draws' weighted mean and covariance.
}
\usage{
mvnormal_fit(draws, weights = NULL)
}
\arguments{
\item{draws}{A numeric matrix or data frame with a row for each draw, or a vector of draws of one
variable. Missing values are an error.}
\item{weights}{One weight for each draw, on any scale, none negative. \code{NULL} weighs them
equally.}
}
\value{
A list of \code{mean} and \code{cov}. The covariance divides by the total weight (by \eqn{n}, not
\eqn{n - 1}), and is singular if the draws lie in a subspace.
}
\seealso{\code{\link{kl_mvnormal}}}
\examples{
versicolor <- mvnormal_fit(iris[1:4], weights = iris$Species == "versicolor")
virginica <- mvnormal_fit(iris[1:4], weights = iris$Species == "virginica")
versicolor$mean
kl_mvnormal(versicolor$mean, versicolor$cov, virginica$mean, virginica$cov)
}
