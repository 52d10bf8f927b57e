\name{normal_cdf_grad}
\alias{normal_cdf_grad}
\title{Derivatives of the Normal Distribution Function}
\description{
The derivatives of \code{pnorm(x, mean, sd)}.
}
\usage{
normal_cdf_grad(x, mean, sd, wrt = NULL)
}
\arguments{
\item{x}{Points.}
\item{mean, sd}{The distribution.}
\item{wrt}{The names of the arguments to differentiate for, or \code{NULL} for all.}
}
\details{
With \eqn{z = (x - m) / s} they are \eqn{\phi(z) / s} for \code{x}, minus that for \code{mean}, and
\eqn{-z \phi(z) / s} for \code{sd}.

See \link{closed_forms} for lengths, missing values, invalid elements and accuracy.
}
\value{
A data frame with a column for each name in \code{wrt}, or the derivative alone if there is one name.
}
\examples{
normal_cdf_grad(-1:1, mean = 0, sd = 2)
normal_cdf_grad(3, 0, 2, wrt = "sd")
}
