\name{priors}
\alias{priors}
\alias{prior_normal}
\alias{prior_laplace}
\alias{prior_student}
\alias{prior_cauchy}
\alias{prior_flat}
\alias{prior_exponential}
\alias{prior_lkj}
\title{Priors}
\description{
Priors on coefficients, on an unknown spread, and on the correlations of group effects. They are on the scale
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
prior_lkj(eta = 2)
}
\arguments{
\item{mean, location}{The centre.}
\item{sd, cov}{Give one: standard deviations, of which \code{Inf} is flat, or a positive definite
  covariance matrix. An \code{sd} given as \code{NULL} is learned.}
\item{scale}{Required, but that of the Laplace is learned if it is given as \code{NULL}. The Laplace
  density is \code{exp(-abs(w - location) / scale) / (2 * scale)}.}
\item{df}{Degrees of freedom; 1 is the Cauchy.}
\item{rate}{One over the prior mean of the spread.}
\item{eta}{At least 0.5. The density of a correlation matrix is its determinant to the power
  \code{eta - 1}, so 1 is uniform and larger values favour weak correlations.}
}
\details{
Names on a prior's vectors, or on \code{cov}, are matched to the coefficients, in any order. An
unknown name is an error. In \code{\link{gkl_glm}}, coefficients that are not named keep the default
prior; elsewhere, all must be named. Vectors without names are taken in order.

A flat prior leaves a fit with no evidence, and is an error where the data do not identify the
coefficients.

\code{prior_normal(0, NULL)} and \code{prior_laplace(0, NULL)} are ridge and lasso with no tuning. The
coefficients share one unknown scale, so standardise their columns first. The scale is integrated out
and shown by \code{\link{gkl_hyper}}. Its prior is exponential, with the mean at which the narrowest
column moves the linear predictor by one unit. In a list of priors, each has its own scale.

\code{prior_lkj} serves only as \code{prior_cor}. As \code{prior_spread} or \code{prior_group}, any other is
 cut to the positive half, so \code{prior_cauchy(0, 2.5)} is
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
gkl_hyper(gkl_glm(mpg ~ ., data = data.frame(scale(mtcars)), prior = prior_laplace(0, NULL)))
}
