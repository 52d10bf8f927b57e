\name{priors}
\alias{priors}
\alias{prior_normal}
\alias{prior_laplace}
\alias{prior_student}
\alias{prior_cauchy}
\alias{prior_flat}
\alias{prior_exponential}
\title{Priors}
\description{
Priors on coefficients, and on an unknown spread. They are on the scale
of the columns as given, and are never rescaled. Each number may be one for all the coefficients, or
one for each.
}
\usage{
prior_normal(mean = 0, sd = NULL, cov = NULL)
prior_laplace(location = 0, scale = NULL)
prior_student(df, location = 0, scale = NULL)
prior_cauchy(location = 0, scale = NULL)
prior_flat()
prior_exponential(rate)
}
\arguments{
\item{mean, location}{The centre.}
\item{sd, cov}{Give one: standard deviations, of which \code{Inf} is flat, or a positive definite
  covariance matrix.}
\item{scale}{Required. The Laplace density is \code{exp(-abs(w - location) / scale) / (2 * scale)}.}
\item{df}{Degrees of freedom; 1 is the Cauchy.}
\item{rate}{One over the prior mean of the spread.}
}
\details{
Names on a prior's vectors, or on \code{cov}, are matched to the coefficients, in any order. An
unknown name is an error. In \code{\link{gkl_glm}}, coefficients that are not named keep the default
prior; elsewhere, all must be named. Vectors without names are taken in order.

A flat prior leaves a fit with no evidence, and is an error where the data do not identify the
coefficients.

As \code{prior_spread}, any of these is cut to the positive half, so \code{prior_cauchy(0, 2.5)} is
the half-Cauchy. It is a prior on the sd or the scale, or on one over the root of a size or a shape.
A flat one also leaves no evidence, and is an error if the rows are too few to make the posterior
proper. \code{prior_exponential} serves only for a spread.
}
\value{A list of class \code{"gkl_prior"}.}
\seealso{\code{\link{gkl_fit}}, \code{\link{gkl_glm}}, \code{\link{gkl_hyper}},
  \code{\link{gkl_sensitivity}}}
\examples{
prior_normal(0, c(10, 1, 1))
coef(gkl_glm(mpg ~ wt + hp, data = mtcars, prior = prior_normal(c(wt = -3), 0.5)))
prior_normal(0, cov = matrix(c(2, 1, 1, 2), 2))
gkl_fit(cbind(1, cars$speed), cars$dist, gaussian(), prior_student(3, 0, c(50, 5)),
        prior_spread = prior_exponential(1 / 20))$mean
gkl_hyper(gkl_glm(dist ~ speed, data = cars, prior_spread = prior_cauchy(0, 2.5)))
}
